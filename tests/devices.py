"""Stand-ins for hardware: a GPS on a pseudo-terminal, and an MPU-9250 at the level of its registers.

`python tests/devices.py FLAG MODULE [ARGUMENT...]` runs `python -m MODULE ARGUMENT...` with the chip on every I2C bus.
The chip is unplugged for as long as the file FLAG exists. In one process, use `with Chip().on_the_bus():`.
"""

import errno
import itertools
import os
import re
import runpy
import select
import sys
import threading
import time
import tty
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from unittest import mock

import numpy as np

from roadwitness.drivers.driver import DeviceError

G = 9.80665
TIMED_SENTENCE = re.compile(rb"\$[A-Z]{2}(?:RMC|GGA),([0-9.]*),")


def at_rest(_time_s):
    return (0.0, 0.0, G), (0.0, 0.0, 0.0)


class Chip(AbstractContextManager):
    """An MPU-9250 behind smbus2's interface. `motion` gives m/s2 and rad/s for a time on the monotonic clock."""

    def __init__(self, motion=at_rest, *, identity=0x71, bias_deg_s=(2.0, -1.0, 3.0), clock_error=0.0, flag=None):
        self.motion, self.identity, self.bias_deg_s, self.clock_error = motion, identity, bias_deg_s, clock_error
        self.address, self.plugged, self.flag = 0x68, True, flag
        self._noise = np.random.default_rng(0)
        self.power_on()

    def on_the_bus(self):
        return mock.patch("smbus2.SMBus", return_value=self)

    def power_on(self):
        self.registers = bytearray(128)
        self.registers[0x6B], self.registers[0x75] = 0x01, self.identity
        self._fifo, self._sampled_s, self._ready_s = bytearray(), time.monotonic(), 0.0

    def open(self, device):
        pass

    def __exit__(self, *error):
        pass

    def _transfer(self, address):
        if not self.plugged or (self.flag and self.flag.exists()):
            self.power_on()
        elif address == self.address and time.monotonic() >= self._ready_s:
            return self._sample()
        raise OSError(errno.EREMOTEIO, os.strerror(errno.EREMOTEIO))

    def _sample(self):
        registers, now_s = self.registers, time.monotonic()
        # The divider counts only with the low-pass filter on.
        period_s = (1 + registers[0x19]) / 1000 if 1 <= registers[0x1A] & 7 <= 6 else 1 / 8000
        period_s *= 1 + self.clock_error
        if registers[0x6B] & 0x40 or not registers[0x6A] & 0x40 or registers[0x23] != 0x78:
            self._sampled_s = now_s
        while self._sampled_s + period_s <= now_s:
            self._sampled_s += period_s
            accel, gyro = self.motion(self._sampled_s)
            accel = (np.array(accel) / G + self._noise.normal(0, 0.002, 3)) * (16384 >> (registers[0x1C] >> 3 & 3))
            gyro = np.degrees(gyro) + self.bias_deg_s + self._noise.normal(0, 0.06, 3)
            gyro *= (131, 65.5, 32.8, 16.4)[registers[0x1B] >> 3 & 3]
            self._fifo += np.clip([*accel, *gyro], -32768, 32767).round().astype(">i2").tobytes()
            if len(self._fifo) > 512:  # The oldest bytes go, in the middle of a frame.
                del self._fifo[:-512]
                registers[0x3A] |= registers[0x38] & 0x10

    def write_byte_data(self, address, register, value):
        self._transfer(address)
        self.registers[register] = value
        if register == 0x6B and value & 0x80:
            self.power_on()
            self._ready_s = time.monotonic() + 0.099
        elif register == 0x6A and value & 0x04:
            self._fifo.clear()
            self.registers[0x6A] &= ~0x04

    def read_byte_data(self, address, register):
        return self.read_i2c_block_data(address, register, 1)[0]

    def read_i2c_block_data(self, address, register, length):
        if length > 32:
            raise ValueError("Desired block length over 32 bytes")
        self._transfer(address)
        if register == 0x74:
            data, self._fifo = self._fifo[:length], self._fifo[length:]
            return list(data.ljust(length, b"\xff"))
        self.registers[0x72:0x74] = len(self._fifo).to_bytes(2, "big")
        data = list(self.registers[register : register + length])
        if register <= 0x3A < register + length:
            self.registers[0x3A] = 0
        return data


def bursts(capture):
    """A receiver's output, cut where its time of day changes."""
    starts, last = [0], None
    for match in TIMED_SENTENCE.finditer(capture):
        if match[1] != last:
            starts.append(match.start())
        last = match[1]
    return [capture[start:end] for start, end in itertools.pairwise([*starts, len(capture)])]


class Receiver(AbstractContextManager):
    """Sends one of `messages` every `period_s` through a pseudo-terminal, to which `path` links while plugged in."""

    def __init__(self, path, messages, period_s=1.0, *, loop=True):
        self.path, self.period_s, self.silent = Path(path), period_s, False
        self._messages = itertools.cycle(messages) if loop else iter(messages)
        self._thread = None
        self.plug()

    def plug(self):
        self._ends, self._unplugged = os.openpty(), threading.Event()
        tty.setraw(self._ends[1])
        os.set_blocking(self._ends[0], False)
        self.path.symlink_to(os.ttyname(self._ends[1]))
        self._thread = threading.Thread(target=self._send, daemon=True)
        self._thread.start()

    def _send(self):
        while not self._unplugged.wait(self.period_s):
            if not self.silent:
                with suppress(BlockingIOError):  # As on a wire, what no one reads is lost.
                    os.write(self._ends[0], next(self._messages, b""))

    def send(self, data):
        """All of it, as fast as it is read."""
        while data and select.select([], self._ends[:1], [], 10)[1]:
            data = data[os.write(self._ends[0], data) :]

    def unplug(self):
        if self._thread:
            self._unplugged.set()
            self._thread.join()
            self._thread = None
            self.path.unlink()
            for end in self._ends:
                os.close(end)

    def __exit__(self, *error):
        self.unplug()


class Host(AbstractContextManager):
    """Runs a driver as a node does: on a thread, and again after each DeviceError."""

    def __init__(self, driver):
        self.driver, self.published, self.errors = driver, [], []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def _run(self):
        while not self._stopping.is_set():
            try:
                for published in self.driver.samples(self._stopping):
                    self.published.append(published)
            except DeviceError as error:
                self.errors.append(error)
                self._stopping.wait(0.05)

    def on(self, topic):
        return [value for published_topic, value in list(self.published) if published_topic is topic]

    def until(self, condition):
        deadline_s = time.monotonic() + 20
        while not condition():
            assert self._thread.is_alive()
            assert time.monotonic() < deadline_s, self.errors[-1:]
            time.sleep(0.01)

    def more(self, topic, count):
        """The next `count` values."""
        start = len(self.on(topic))
        self.until(lambda: len(self.on(topic)) >= start + count)
        return self.on(topic)[start : start + count]

    def failure(self):
        """The first error since the last call."""
        self.until(lambda: self.errors)
        error, self.errors = self.errors[0], []
        return str(error)

    def __exit__(self, *error):
        self._stopping.set()
        self._thread.join(10)
        assert not self._thread.is_alive()


if __name__ == "__main__":
    flag, module, *arguments = sys.argv[1:]
    sys.argv = [module, *arguments]
    with Chip(flag=Path(flag)).on_the_bus():
        runpy.run_module(module, run_name="__main__", alter_sys=True)
