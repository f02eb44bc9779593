"""Stretches of time in which a signal is high."""

from dataclasses import dataclass

from roadwitness.values import SECOND_NS, nanoseconds
from roadwitness.values.driving import Motion

EARLY_NS = nanoseconds(2.0)


@dataclass
class Episode:
    """From the last sample before the signal rose to the last one at which it was high."""

    first: Motion
    last: Motion
    peak: float
    early_peak: float = 0.0
    """The peak of its first EARLY_NS."""

    @property
    def duration_s(self) -> float:
        return (self.last.stamp_ns - self.first.stamp_ns) / SECOND_NS

    @property
    def turn_rad(self) -> float:
        return self.last.yaw_rad - self.first.yaw_rad


class EpisodeFinder:
    """An episode lasts while the signal is above `level`, across dips shorter than `hold_s`. NaN is not above."""

    def __init__(self, level: float, hold_s: float = 0.0) -> None:
        self._level, self._hold_ns = level, nanoseconds(hold_s)
        self.open: Episode | None = None

    def update(self, previous: Motion, motion: Motion, value: float) -> Episode | None:
        """The episode that this sample ends, if any."""
        episode = self.open
        if value > self._level:
            if episode:
                episode.last, episode.peak = motion, max(episode.peak, value)
                if motion.stamp_ns - episode.first.stamp_ns <= EARLY_NS:
                    episode.early_peak = episode.peak
            else:
                self.open = Episode(previous, motion, value, value)
        elif episode and motion.stamp_ns - episode.last.stamp_ns > self._hold_ns:
            self.open = None
            return episode
        return None
