"""The context stage: a cause for each maneuver, and a score for each window."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from roadwitness.context.causes import find_cause, strongest, weighted
from roadwitness.context.census import census
from roadwitness.context.history import History
from roadwitness.context.score import Fluctuation, score, score_terms
from roadwitness.context.som import SHIPPED, Som
from roadwitness.graph import topics
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.graph.topics import Published
from roadwitness.values import nanoseconds
from roadwitness.values.driving import Cause, Factor, Maneuver, Motion, Scene, Window

MIN_LAST_WINDOW_NS = nanoseconds(1.0)
UNSETTLED_NS, UNSETTLED_M_S2 = nanoseconds(1.2), 2.0
MIN_COVERAGE = 0.4


class ContextParams(Params):
    window_s: float = number(5.0, "s", 1, 60, "Length of a window")
    max_factors: int = number(5, "", 1, 23, "Most factors in an explanation")
    score_change: float = number(1.0, "", 0.1, 4, "Distance from the mean score so far that counts as a change")
    model: str = option("", "A som.json from `roadwitness train`; empty is the shipped one")


class Context(Stage[ContextParams]):
    name = "context"
    params_type = ContextParams
    inputs = (
        Input(topics.SCENE, "on_scene"),
        Input(topics.MOTION, "on_motion"),
        Input(topics.ROAD_BUMPS, "on_bump", Timing.UNAWAITED),
        Input(topics.MANEUVERS, "on_maneuver", Timing.UNAWAITED),
    )
    outputs = (topics.CAUSES, topics.WINDOWS)
    wait_s = 0.45

    def __init__(self, params: ContextParams) -> None:
        super().__init__(params)
        self._som = Som.read(Path(params.model or SHIPPED).expanduser())

    def reset(self) -> None:
        self._history = History(self.params.window_s)
        self._fluctuation = Fluctuation(self.params.score_change)
        self._start_ns = self._newest_ns = 0
        self._motions: list[Motion] = []
        self._causes: list[Cause] = []
        self._unsure: Window | None = None
        """A window that ended in the middle of what may turn out to be a maneuver."""

    def on_scene(self, scene: Scene) -> Iterator[Published]:
        yield from self._advance(scene.stamp_ns)
        self._history.add_scene(scene)

    def on_motion(self, motion: Motion) -> Iterator[Published]:
        yield from self._advance(motion.stamp_ns)
        self._motions.append(motion)

    def on_bump(self, bump: Maneuver) -> None:
        self._history.add_felt(bump)

    def on_maneuver(self, maneuver: Maneuver) -> Iterator[Published]:
        if self._unsure:
            yield from self._release(calm=maneuver.start_ns >= self._unsure.stamp_ns)
        self._history.add_felt(maneuver)
        self._causes.append(find_cause(maneuver, self._history, self._som, self.params.max_factors))
        yield topics.CAUSES, self._causes[-1]

    def flush(self) -> Iterable[Published]:
        yield from self._release(calm=True)
        if self._causes or self._newest_ns - self._start_ns >= MIN_LAST_WINDOW_NS:
            yield topics.WINDOWS, self._close(self._newest_ns)

    def _release(self, *, calm: bool) -> Iterator[Published]:
        window, self._unsure = self._unsure, None
        if window:
            yield topics.WINDOWS, replace(window, calm=calm)

    def _advance(self, stamp_ns: int) -> Iterator[Published]:
        window_ns = self._history.window_ns
        if self._history.start_ns is None:
            self._history.start_ns = self._start_ns = stamp_ns
        elif stamp_ns >= self._start_ns + window_ns:
            yield from self._release(calm=True)
            last = [motion for motion in self._motions if stamp_ns - motion.stamp_ns <= UNSETTLED_NS]
            window = self._close(self._start_ns + window_ns)
            if window.calm and any(motion.horizontal_accel_m_s2 > UNSETTLED_M_S2 for motion in last):
                self._unsure = window
            else:
                yield topics.WINDOWS, window
            self._start_ns += (stamp_ns - self._start_ns) // window_ns * window_ns  # Windows with no data are left out.
        self._newest_ns = max(self._newest_ns, stamp_ns)

    def _close(self, end_ns: int) -> Window:
        start_ns, motions, causes = self._start_ns, self._motions, self._causes
        self._start_ns, self._motions, self._causes = end_ns, [], []
        scenes = self._history.scenes(start_ns, end_ns)
        terms = score_terms(causes, scenes)
        measured = [
            motion
            for motion in motions
            if math.isfinite(motion.horizontal_accel_m_s2) or math.isfinite(motion.forward_accel_m_s2)
        ]
        felt = bool(causes) or _covers(measured, end_ns - start_ns)
        value = score(terms) if felt else math.nan
        earlier_mean, change = self._fluctuation.update(value)
        timed = [motion for motion in motions if math.isfinite(motion.speed_m_s)]
        speeds = [motion.speed_m_s for motion in timed] if _covers(timed, end_ns - start_ns) else [math.nan]
        turning = [motion.yaw_rad for motion in motions if math.isfinite(motion.yaw_rate_rad_s)] or [math.nan]
        lights = [scene.traffic_light for scene in scenes if scene.traffic_light != "unknown"]
        return Window(
            stamp_ns=end_ns,
            start_ns=start_ns,
            score=value,
            terms=terms,
            earlier_mean=earlier_mean,
            change=change,
            calm=not causes,
            camera=self._history.camera(start_ns, end_ns),
            start_speed_m_s=speeds[0],
            end_speed_m_s=speeds[-1],
            lowest_speed_m_s=min(speeds),
            highest_speed_m_s=max(speeds),
            turn_rad=turning[-1] - turning[0],
            traffic_light=lights[-1] if lights else "unknown",
            neighbours=census(scenes),
            factors=self._changed_factors(start_ns, end_ns, causes) if change else (),
        )

    def _changed_factors(self, start_ns: int, end_ns: int, causes: list[Cause]) -> tuple[Factor, ...]:
        """Those of the window's maneuvers; without any, what the map supports among all that was observed."""
        factors = [factor for cause in causes for factor in cause.factors]
        if not factors:
            _, support = self._som.match(self._history.grid(end_ns))
            observed = strongest(self._history.factors(start_ns, end_ns), end_ns)
            factors = sorted((weighted(factor, 1.0, support) for factor in observed), key=lambda factor: -factor.weight)
        first_of_each: dict[str, Factor] = {}
        for factor in factors:
            first_of_each.setdefault(factor.name, factor)
        return tuple(first_of_each.values())[: self.params.max_factors]


def _covers(motions: list[Motion], span_ns: int) -> bool:
    """Whether they can speak for a window. A lone one from GPS is the mean since a fix long before."""
    if len(motions) == 1:
        return motions[0].source == "gps" and math.isnan(motions[0].forward_accel_m_s2)
    return bool(motions) and motions[-1].stamp_ns - motions[0].stamp_ns >= MIN_COVERAGE * span_ns
