"""One time axis for a recording whose time may start again, or pause for days."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from roadwitness.values import SECOND_NS

LONG_PAUSE_NS = 600 * SECOND_NS
SEAM_S = 1.0


@dataclass(slots=True)
class Stretch:
    first_ns: int
    last_ns: int
    shift_ns: int
    """From a stamp to its time in the bag. It changes when time starts again."""
    place_s: float

    @property
    def length_s(self) -> float:
        return (self.last_ns - self.first_ns) / SECOND_NS


class Clock:
    """Lays the stretches end to end. A `place` is seconds along that axis; `own` seconds are those of events.jsonl."""

    def __init__(self, start_ns: int, logged_ns: Callable[[int], int]) -> None:
        self.start_ns, self.logged_ns = start_ns, logged_ns
        self.stretches = [Stretch(start_ns, start_ns, 0, 0.0)]

    @property
    def end_s(self) -> float:
        return self.stretches[-1].place_s + self.stretches[-1].length_s

    def place_s(self, stamp_ns: int) -> float:
        """Of a stamp that has just passed through the graph."""
        stretch, shift_ns = self.stretches[-1], self.logged_ns(stamp_ns) - stamp_ns
        if shift_ns != stretch.shift_ns or stamp_ns - stretch.last_ns > LONG_PAUSE_NS:
            stretch = Stretch(stamp_ns, stamp_ns, shift_ns, self.end_s + SEAM_S)
            self.stretches.append(stretch)
        elif stamp_ns > stretch.last_ns:
            stretch.last_ns = stamp_ns
        elif stamp_ns < stretch.first_ns:
            return self._late_place_s(stamp_ns, shift_ns)
        return stretch.place_s + (stamp_ns - stretch.first_ns) / SECOND_NS

    def _late_place_s(self, stamp_ns: int, shift_ns: int) -> float:
        """What was under way when a pause began comes out after it."""
        place_s = 0.0
        for stretch in reversed(self.stretches):
            if stretch.shift_ns != shift_ns or stamp_ns > stretch.last_ns + LONG_PAUSE_NS:
                break
            place_s = stretch.place_s
            if stamp_ns >= stretch.first_ns:
                return place_s + min((stamp_ns - stretch.first_ns) / SECOND_NS, stretch.length_s)
        return place_s

    def part(self, place_s: float) -> int:
        """The number of its stretch, from 1."""
        return max(bisect_right(self.stretches, place_s, key=attrgetter("place_s")), 1)

    def own_s(self, place_s: float) -> float:
        stretch = self.stretches[self.part(place_s) - 1]
        return (stretch.first_ns - self.start_ns) / SECOND_NS + place_s - stretch.place_s
