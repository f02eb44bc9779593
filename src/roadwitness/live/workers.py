"""The threads on which drivers and sinks work."""

import logging
from collections.abc import Callable
from threading import Event, Thread
from time import monotonic
from typing import Any

from roadwitness.drivers.driver import DeviceError, Driver
from roadwitness.errors import InputError
from roadwitness.graph.bus import Listener
from roadwitness.graph.inbox import Inbox
from roadwitness.graph.meter import Meter
from roadwitness.graph.sink import Sink
from roadwitness.graph.source import DamagedSampleError, loaded
from roadwitness.graph.topics import Topic
from roadwitness.values.health import Level

RECONNECT_S, TICK_S = 0.5, 0.1
WAITING_IMAGES, WAITING_VALUES = 20, 5_000
log = logging.getLogger(__name__)


class DriverWorker(Thread):
    """Connects again and again. The thread ends when it is stopped, or when the driver has nothing more to give."""

    def __init__(self, driver: Driver[Any], publish: Listener, meter: Meter, prepare: Callable[[Event], None]) -> None:
        super().__init__(daemon=True)
        self.stopping = Event()
        self.failure = ""
        self._driver, self._publish, self._meter, self._prepare = driver, publish, meter, prepare

    def run(self) -> None:
        while not self.stopping.is_set():
            try:
                self._connect()
            except Exception as error:
                known = isinstance(error, DeviceError | InputError)
                if not known and self.failure != repr(error):
                    log.exception("%s failed.", self._driver.name)
                self.failure = str(error) if known else repr(error)
                if self._driver.reconnects:
                    self.stopping.wait(RECONNECT_S)
                    continue
            return

    def _connect(self) -> None:
        self._prepare(self.stopping)
        for topic, value in self._driver.samples(self.stopping):
            if self.failure:
                self.failure = ""
                self._meter.tell("connection", Level.OK, "connected again")
            self._publish(topic, value)


class SinkWorker(Thread):
    def __init__(self, sink: Sink[Any], meter: Meter) -> None:
        super().__init__(daemon=True)
        self.sink, self._meter = sink, meter
        self.inbox = Inbox(lambda topic: WAITING_IMAGES if topic.bulky else WAITING_VALUES)
        self.wants = frozenset(sink.wants())
        self.stopping = Event()

    def post(self, topic: Topic[Any], value: Any) -> None:
        if topic in self.wants:
            self.inbox.put(topic, self.sink.for_waiting(topic, value))

    def run(self) -> None:
        ticked_s = 0.0
        while (entry := self.inbox.get(TICK_S)) or not self.stopping.is_set():
            try:
                if (now_s := monotonic()) - ticked_s >= TICK_S:
                    ticked_s, self.wants = now_s, frozenset(self.sink.wants())
                    self.sink.tick(now_s)
                if entry:
                    self.sink.take(entry[0], loaded(entry[1]))
            except DamagedSampleError:
                self._meter.dropped["damaged"] += 1
            except Exception as error:
                self._meter.tell("failure", Level.ERROR, repr(error))
        self.sink.close()
