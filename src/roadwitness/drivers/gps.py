"""An NMEA receiver on a serial port, such as the NEO-6M."""

import math
import os
from collections import deque
from collections.abc import Iterator
from threading import Event

import serial

from roadwitness.drivers.clock import DeviceClock, now_ns
from roadwitness.drivers.driver import DeviceError, Driver
from roadwitness.graph import topics
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.topics import Published
from roadwitness.recordings.logs.sentences import LONGEST_MESSAGE, MESSAGE, Epoch, parse
from roadwitness.values import SECOND_NS, nanoseconds
from roadwitness.values.sensors import Fix

COMMON_BAUDS = (9600, 38400, 115200, 4800, 57600, 19200)
BITS_PER_BYTE = 10
QUIET_S = 0.1
SILENT_NS = nanoseconds(1.1)  # Receivers speak once a second.
GARBLED_NS = nanoseconds(2.5)
NO_FIX_PERIOD_NS = nanoseconds(0.9)


class GpsParams(Params):
    device: str = option("/dev/serial0", "The serial port; a name under /dev/serial/by-id survives replugging")
    baud: int = number(0, "Bd", 0, 921_600, "0 tries the common rates, 9600 first")
    delay_s: float = number(0.0, "s", 0, 1, "How long after a fix the receiver starts to send it")


class Listener:
    """Gathers the bytes of one connection into epochs, and publishes each as soon as it is complete."""

    def __init__(self, baud: int, delay_ns: int) -> None:
        self.understood = self.broken = 0
        self.has_fix = False
        self._byte_ns, self._delay_ns = BITS_PER_BYTE * SECOND_NS // baud, delay_ns
        self._clock, self._buffer = DeviceClock(), b""
        self._epoch: Epoch | None = None
        self._stamp_ns = self._published_ns = 0

    def hear(self, data: bytes, arrival_ns: int) -> Iterator[Published]:
        """`data` is empty when the line has gone quiet."""
        buffer, done = self._buffer + data, 0
        for match in MESSAGE.finditer(buffer):
            if data and match[0].startswith(b"$") and match[0][-3:-2] != b"*" and len(buffer) - match.end() < 3:
                break  # Its checksum is still on the wire.
            done, said = match.end(), parse(match[0])
            if said is None:
                self.broken += 1
                continue
            self.understood += 1
            if self._epoch and 0 < self._epoch.time_ns - said.get("time_ns", math.inf) < SECOND_NS:
                continue  # A receiver with dead reckoning sends its slower solution after a newer, fast one.
            sent_ns = arrival_ns - (len(buffer) - match.start()) * self._byte_ns - self._delay_ns
            if not said:
                self._epoch = None
                if sent_ns - max(self._stamp_ns, self._published_ns) >= NO_FIX_PERIOD_NS:
                    yield self._no_fix(sent_ns)
            elif "time_ns" in said and (self._epoch is None or said["time_ns"] != self._epoch.time_ns):
                yield from self._publish()
                self._epoch = Epoch(said["time_ns"])
                self._stamp_ns = max(self._clock.stamp_ns(said["time_ns"], sent_ns), self._published_ns + 1)
            if self._epoch:
                self._epoch.learn(said)
                if math.isfinite(self._epoch.altitude_m + self._epoch.speed_m_s):
                    yield from self._publish()
        self._buffer = buffer[done:][-LONGEST_MESSAGE:]
        if not data:
            yield from self._publish()

    def _no_fix(self, stamp_ns: int) -> Published:
        self.has_fix, self._published_ns = False, stamp_ns
        return topics.FIX, Fix(stamp_ns, math.nan, math.nan)

    def _publish(self) -> Iterator[Published]:
        epoch = self._epoch
        if epoch is None or epoch.valid is None or self._stamp_ns <= self._published_ns:
            return
        if epoch.valid and math.isfinite(epoch.latitude + epoch.longitude):
            self.has_fix, self._published_ns = True, self._stamp_ns
            yield from epoch.values(self._stamp_ns)
        else:
            yield self._no_fix(self._stamp_ns)


class GpsDriver(Driver[GpsParams]):
    name = "gps"
    params_type = GpsParams
    outputs = (topics.FIX, topics.VELOCITY)

    def __init__(self, params: GpsParams) -> None:
        super().__init__(params)
        self._bauds = deque([params.baud] if params.baud else COMMON_BAUDS)

    def samples(self, stopping: Event) -> Iterator[Published]:
        try:
            with serial.Serial(self.params.device, self._bauds[0], timeout=QUIET_S, exclusive=True) as port:
                yield from self._listen(port, stopping)
        except (OSError, ValueError) as error:
            code = getattr(error, "errno", None)
            raise DeviceError(f"No GPS on {self.params.device}: {os.strerror(code) if code else error}.") from error

    def _listen(self, port: serial.Serial, stopping: Event) -> Iterator[Published]:
        device, baud = self.params.device, self._bauds[0]
        listener = Listener(baud, nanoseconds(self.params.delay_s))
        heard_ns = understood_ns = now_ns()
        while not stopping.is_set():
            data = port.read(1)
            data += port.read(port.in_waiting)
            arrival_ns, before = now_ns(), listener.understood
            heard_ns = arrival_ns if data else heard_ns
            yield from listener.hear(data, heard_ns)
            understood_ns = arrival_ns if listener.understood > before else understood_ns
            if arrival_ns - heard_ns > SILENT_NS:
                raise DeviceError(f"The GPS on {device} is silent.")
            if arrival_ns - understood_ns > GARBLED_NS:
                self._bauds.rotate(-1)
                raise DeviceError(f"What {device} sends at {baud} baud is not NMEA.")
            self.warning = "" if listener.has_fix else "No fix."
            self.details.update(baud=str(baud), broken_sentences=str(listener.broken))
