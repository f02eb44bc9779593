"""Playing stamped values in real time."""

from collections.abc import Iterator
from threading import Event
from time import monotonic

from roadwitness.graph.join import RESET_STEP_NS
from roadwitness.values import SECOND_NS, nanoseconds

TICK_S = 0.04
LONGEST_GAP_NS = 5 * SECOND_NS
LAP_PAUSE_S = 0.1
HOPELESS_S = 2.0


class Pacer:
    """A long gap in a recording is passed over, and so is a jump back."""

    def __init__(self, rate: float, stopping: Event) -> None:
        self.rate, self._stopping = rate, stopping
        self.now_ns, self._due_s, self._ticked_s = 0, 0.0, 0.0

    @property
    def late_s(self) -> float:
        return monotonic() - self._due_s

    def wait(self, stamp_ns: int) -> Iterator[int]:
        """Return when the stamp is due. Meanwhile yields the recording's time at a steady pace, for a clock."""
        step_ns = stamp_ns - self.now_ns
        if not -RESET_STEP_NS < step_ns < LONGEST_GAP_NS or self.late_s > HOPELESS_S:
            self._stopping.wait(LAP_PAUSE_S)
            self.now_ns, self._due_s, self._ticked_s = stamp_ns, monotonic(), 0.0
        elif step_ns > 0:
            self.now_ns, self._due_s = stamp_ns, self._due_s + step_ns / SECOND_NS / self.rate
        while True:
            now_s = monotonic()
            if now_s - self._ticked_s >= TICK_S:
                self._ticked_s = now_s
                yield self.now_ns - nanoseconds(max(0.0, self._due_s - now_s) * self.rate)
            elif now_s >= self._due_s or self._stopping.wait(min(self._due_s, self._ticked_s + TICK_S) - now_s):
                return
