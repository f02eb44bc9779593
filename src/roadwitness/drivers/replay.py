"""A recording, played in real time as if it came from sensors."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from threading import Event
from time import monotonic
from typing import Any

from roadwitness.drivers.driver import Driver
from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.pacing import LAP_PAUSE_S, TICK_S, Pacer
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.source import DamagedSampleError, Deferred, Skipped
from roadwitness.graph.stage import Stage
from roadwitness.graph.topics import Published, Topic
from roadwitness.messages.codec import wire_form
from roadwitness.recordings.params import InputParams
from roadwitness.values.health import Clock

LATE_S, LONGEST_FRAME_S = 0.3, 10.0
PEEKED_SAMPLES = 500
AFTERWARDS_S = 7.0


class ReplayParams(Params):
    recording: str = option("", "What to play: anything that `roadwitness run` reads")
    rate: float = number(1.0, "", 0.01, 100, "Speed, as a multiple of real time")
    loop: bool = option(False, "Start again at the end")
    every_frame: bool = option(False, "Hold each frame back until the last has its risks, so that none is dropped")


class ReplayDriver(Driver[ReplayParams]):
    """It keeps the recording's stamps and publishes /clock. Like a camera, it drops frames that it is too late for."""

    name = "replay"
    params_type = ReplayParams
    reconnects = False
    outputs = (
        *(topics.LEFT, topics.LEFT_INFO, topics.RIGHT, topics.RIGHT_INFO),
        *(topics.IMU, topics.FIX, topics.VELOCITY, topics.WHEEL, topics.TF_STATIC, topics.CLOCK),
    )

    def __init__(self, params: ReplayParams, reading: InputParams) -> None:
        from roadwitness.recordings.find import open_recording

        super().__init__(params)
        if not params.recording:
            raise InputError("replay.recording is empty. Name a recording to play.")
        self._source = open_recording(Path(params.recording).expanduser(), reading)
        self._skipped = 0
        self.answered = Event()
        """A host sets it at each value on `inputs`."""
        self.answered.set()
        self.inputs = [topics.RISKS] if params.every_frame else []

    def stages(self, known: Iterable[type[Stage[Any]]]) -> list[type[Stage[Any]]]:
        """Those that have to be listening before it starts."""
        return [stage for stage in known if self._source.image_size or not stage.stateless]

    def image_topics(self) -> set[Topic[Any]]:
        """Raw or compressed, so that they can be advertised in time for the first frame to be received."""
        forms: dict[Topic[Any], Topic[Any]] = {}
        for topic, value in islice(self._source.samples(), PEEKED_SAMPLES):
            if topic.bulky and topic not in forms and isinstance(value, Deferred):
                with suppress(DamagedSampleError):
                    forms[topic] = wire_form(topic, value.load())
        return set(forms.values())

    def samples(self, stopping: Event) -> Iterator[Published]:
        pacer = Pacer(self.params.rate, stopping)
        while True:
            for topic, value in self._source.samples():
                if stopping.is_set():
                    return
                if not isinstance(value, Skipped):
                    if topic is topics.LEFT and self.params.every_frame:
                        self._await_answer(stopping)
                    yield from self._play(topic, value, pacer)
            if not self.params.loop or stopping.wait(LAP_PAUSE_S):  # A recording may be over at once.
                break
        # The clock runs on, so that the stages notice the silence and finish what is under way.
        self.warning, ended_s = "the recording has ended", monotonic()
        pacer.rate = 1.0
        while monotonic() - ended_s < AFTERWARDS_S and not stopping.is_set():
            yield from ((topics.CLOCK, Clock(now_ns)) for now_ns in pacer.wait(pacer.now_ns + 10**8))

    def _await_answer(self, stopping: Event) -> None:
        last_s = monotonic() + LONGEST_FRAME_S
        while not (self.answered.wait(TICK_S) or stopping.is_set() or monotonic() > last_s):
            pass

    def _play(self, topic: Topic[Any], value: Any, pacer: Pacer) -> Iterator[Published]:
        if not topic.qos.latched:
            yield from ((topics.CLOCK, Clock(now_ns)) for now_ns in pacer.wait(value.stamp_ns))
        if not isinstance(value, Deferred):
            yield topic, value
            return
        if pacer.late_s < LATE_S or self.params.every_frame:
            with suppress(DamagedSampleError):
                frame = value.load()
                if topic is topics.LEFT:
                    self.answered.clear()
                yield topic, frame
                return
        self._skipped += 1
        self.details["skipped_frames"] = str(self._skipped)
