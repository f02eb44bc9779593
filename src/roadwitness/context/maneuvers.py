"""The maneuver stage: harsh driving, and jolts from the road, from the vehicle's own motion."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from roadwitness.context.episodes import Episode, EpisodeFinder
from roadwitness.context.glitches import GpsGlitches
from roadwitness.context.pushes import JERK_SPAN_NS, Roughness, pushes
from roadwitness.graph import topics
from roadwitness.graph.params import Params, number
from roadwitness.graph.stage import Input, Stage
from roadwitness.graph.topics import Published
from roadwitness.values import nanoseconds
from roadwitness.values.driving import Maneuver, Motion

ONSET_SHARE = 0.6
MIN_DURATION_S, MIN_GPS_DURATION_S = 0.55, 1.5
GRADUAL_MARGIN = 1.15  # Braking that builds up slowly has to be this much harder to count as abrupt.
LOBE_M_S2 = 1.0
MIN_LOBE_S = 0.3
LOBE_GAP_NS = nanoseconds(0.55)
WEAVING_LOBES = 4
CORNER_RAD = math.radians(30)
CORNER_S = 2.5
JERK_CLAIM_NS = nanoseconds(0.5)
GAP_NS = nanoseconds(2.5)


class ManeuverParams(Params):
    braking_m_s2: float = number(3.2, "m/s²", 0.5, 15, "Deceleration of an abrupt stop")
    acceleration_m_s2: float = number(3.0, "m/s²", 0.5, 15, "Harsh acceleration")
    turn_m_s2: float = number(3.8, "m/s²", 1, 15, "Sideways acceleration of a sharp turn")
    swerve_m_s2: float = number(2.6, "m/s²", 1, 15, "Sideways acceleration of a swerve")
    weave_m_s2: float = number(1.6, "m/s²", 1, 15, "Sideways acceleration that each swing of a weave reaches")
    slip_m_s2: float = number(3.0, "m/s²", 0.5, 15, "Excess of speed times rate of turn over sideways acceleration")
    jerk_m_s3: float = number(10.0, "m/s³", 1, 100, "Severe jerk")
    min_speed_m_s: float = number(1.5, "m/s", 0, 20, "Below this, what is felt is a door or a hand, not driving")
    bump_m_s2: float = number(5.0, "m/s²", 0.5, 50, "Vertical acceleration of a road bump")


class Maneuvers(Stage[ManeuverParams]):
    """Each maneuver is published within 0.7 s of its end."""

    name = "maneuvers"
    params_type = ManeuverParams
    inputs = (Input(topics.MOTION, "on_motion"),)
    outputs = (topics.MANEUVERS, topics.ROAD_BUMPS)

    def reset(self) -> None:
        p = self.params
        # By signal: the maneuver's name and its threshold.
        self._plain = {
            "braking": ("abrupt_stop", p.braking_m_s2),
            "speeding": ("harsh_acceleration", p.acceleration_m_s2),
            "undirected": ("severe_jerk", p.braking_m_s2),
            "slip": ("side_slip", p.slip_m_s2),
        }
        self._finders = {signal: EpisodeFinder(ONSET_SHARE * limit, 0.3) for signal, (_, limit) in self._plain.items()}
        self._finders |= {
            "undirected": EpisodeFinder(ONSET_SHARE * p.braking_m_s2, 0.6),
            "left": EpisodeFinder(LOBE_M_S2),
            "right": EpisodeFinder(LOBE_M_S2),
            "jerk": EpisodeFinder(p.jerk_m_s3, 0.4),
            "bump": EpisodeFinder(p.bump_m_s2, 0.3),
        }
        self._recent: deque[Motion] = deque()
        self._lobes: list[tuple[str, Episode]] = []
        self._jerk: Episode | None = None
        self._roughness = Roughness()
        self._glitches = GpsGlitches()
        self._claimed_until_ns = -(2**62)

    def on_motion(self, motion: Motion) -> Iterator[Published]:
        for confirmed in self._glitches.filter(motion):
            yield from self._step(confirmed)

    def _step(self, motion: Motion) -> Iterator[Published]:
        recent = self._recent
        if recent and motion.stamp_ns - recent[-1].stamp_ns > GAP_NS:
            yield from self.flush()
            recent.clear()
        previous = recent[-1] if recent else motion
        recent.append(motion)
        while len(recent) > 1 and motion.stamp_ns - recent[1].stamp_ns >= JERK_SPAN_NS:
            recent.popleft()
        for signal, value in pushes(recent[0], motion, self._roughness.update(previous, motion)).items():
            if episode := self._finders[signal].update(previous, motion, value):
                yield from self._on_episode(signal, episode, motion.stamp_ns)
        if (
            self._lobes
            and not self._any_open("left", "right")
            and motion.stamp_ns - self._lobes[-1][1].last.stamp_ns > LOBE_GAP_NS
        ):
            yield from self._on_lobes(motion.stamp_ns)
        if self._jerk and not self._lobes and not self._any_open(*self._plain, "left", "right"):
            yield from self._on_jerk(motion.stamp_ns)

    def flush(self) -> Iterable[Published]:
        if not self._recent:
            return
        now_ns = self._recent[-1].stamp_ns
        for signal, finder in self._finders.items():
            if episode := finder.open:
                finder.open = None
                yield from self._on_episode(signal, episode, now_ns)
        yield from self._on_lobes(now_ns)
        yield from self._on_jerk(now_ns)

    def _any_open(self, *signals: str) -> bool:
        return any(self._finders[signal].open for signal in signals)

    def _on_episode(self, signal: str, episode: Episode, now_ns: int) -> Iterator[Published]:
        speeds = (episode.first.speed_m_s, episode.last.speed_m_s)
        if all(speed < self.params.min_speed_m_s for speed in speeds):
            return
        # Positions catch up in a rush after a bad patch, so from GPS alone only braking may rest on a single fix.
        if episode.last.mount == "none" and signal != "braking" and episode.duration_s < MIN_GPS_DURATION_S:
            return
        if signal in self._plain:
            name, threshold = self._plain[signal]
            sudden = signal != "braking" or episode.early_peak >= threshold
            if episode.peak >= threshold * (1 if sudden else GRADUAL_MARGIN) and episode.duration_s >= MIN_DURATION_S:
                yield self._found(name, episode, threshold, now_ns)
        elif signal == "bump":
            yield topics.ROAD_BUMPS, _maneuver("road_bump", episode, self.params.bump_m_s2, now_ns)
        elif signal == "jerk":
            self._jerk = self._jerk if self._jerk and self._jerk.peak > episode.peak else episode
        elif abs(episode.turn_rad) >= CORNER_RAD or episode.duration_s >= CORNER_S:
            yield from self._on_lobes(now_ns)
            if episode.peak >= self.params.turn_m_s2:
                yield self._found("sharp_turn", episode, self.params.turn_m_s2, now_ns, signal)
        elif episode.duration_s >= MIN_LOBE_S and episode.last.mount != "none":  # A fix a second misses the shape.
            self._lobes.append((signal, episode))

    def _on_lobes(self, now_ns: int) -> Iterator[Published]:
        """Name a run of sideways pushes: a few make a swerve, and many in alternation a weave."""
        lobes, self._lobes, p = self._lobes, [], self.params
        if not lobes:
            return
        whole = Episode(lobes[0][1].first, lobes[-1][1].last, max(lobe.peak for _, lobe in lobes))
        swings = [side for side, lobe in lobes if lobe.peak >= p.weave_m_s2]
        alternations = sum(a != b for a, b in pairwise(swings))
        if alternations + 1 >= WEAVING_LOBES:
            yield self._found("weaving", whole, p.weave_m_s2, now_ns)
        elif whole.peak >= (p.swerve_m_s2 if len({side for side, _ in lobes}) == 2 else p.turn_m_s2):
            yield self._found("swerving", whole, p.swerve_m_s2, now_ns, lobes[0][0])

    def _on_jerk(self, now_ns: int) -> Iterator[Published]:
        """Every harsh maneuver starts and ends with a jerk; only one that stands alone is reported."""
        jerk, self._jerk = self._jerk, None
        if jerk and jerk.first.stamp_ns > self._claimed_until_ns:
            maneuver = _maneuver("severe_jerk", jerk, self.params.jerk_m_s3, now_ns)
            yield topics.MANEUVERS, replace(maneuver, unit="m/s³")

    def _found(self, name: str, episode: Episode, threshold: float, now_ns: int, direction: str = "") -> Published:
        self._claimed_until_ns = episode.last.stamp_ns + JERK_CLAIM_NS
        return topics.MANEUVERS, _maneuver(name, episode, threshold, now_ns, direction)


def _maneuver(name: str, episode: Episode, threshold: float, now_ns: int, direction: str = "") -> Maneuver:
    first, last, peak = episode.first, episode.last, episode.peak
    return Maneuver(
        now_ns,
        name,
        first.stamp_ns,
        last.stamp_ns,
        peak,
        "m/s²",
        peak / threshold,
        direction,
        last.source,
        first.speed_m_s,
        last.speed_m_s,
    )
