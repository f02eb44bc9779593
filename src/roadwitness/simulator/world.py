"""A scenario played out: where everything truly is, at any time."""

import math

import numpy as np

from roadwitness.simulator.script import EGO_FRONT_M, EGO_REAR_M, EGO_WIDTH_M, STEP_S, Scenario, smoothed
from roadwitness.values import Array
from roadwitness.values.objects import SIZES

LOOK_AHEAD_S = 5.0
ROAD_MARGIN_M = 400.0
ROAD_STEP_M = 0.05
BEND_ENTRY_M = 8.0
SKID_S, SKID_RAD = 1.6, 0.22
BRAKE_LIGHTS_M_S2 = -0.8
SIGNAL_BASE_M = {"traffic_light": 2.7, "stop_sign": 1.9}


class World:
    """Points in the plane are complex numbers, x + iy, so that a rotation is a product."""

    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self.scenario = scenario
        played_s = scenario.duration_s + LOOK_AHEAD_S
        self.ego_along_m, self.ego_across_m = scenario.ego.play(played_s)
        self.time_s = np.arange(len(self.ego_along_m)) * STEP_S
        self._lay_road()

        self.ego = self.on_road(self.ego_along_m, self.ego_across_m)
        self.ego_velocity = np.gradient(self.ego, STEP_S)
        self.ego_yaw_rad = self._yaw(self.ego_along_m, self.ego_across_m, 0)
        for at_s in scenario.skids_s:  # The body turns while the vehicle slides on.
            self.ego_yaw_rad += SKID_RAD * np.sin(np.pi * np.clip((self.time_s - at_s) / SKID_S, 0, 1)) ** 2

        actors = scenario.actors
        played = np.array([actor.script.play(played_s) for actor in actors]).reshape(len(actors), 2, len(self.time_s))
        self.along_m, self.across_m = played[:, 0], played[:, 1]
        self.centres = self.on_road(self.along_m, self.across_m)
        self.yaw_rad = np.array(
            [self._yaw(along, across, actor.facing_deg) for actor, (along, across) in zip(actors, played, strict=True)]
        )
        typical = np.array([SIZES[actor.label] for actor in actors]).reshape(-1, 4)
        self.sizes_m = typical[:, :3] * np.exp(np.clip(rng.normal(0, 0.5, (len(actors), 1)), -1, 1) * typical[:, 3:])
        self.base_m = np.array([SIGNAL_BASE_M.get(actor.label, 0.0) for actor in actors])

        touching = self._touching(self.ego_along_m, slice(None)).any(axis=0) & (self.time_s <= scenario.duration_s)
        self.impact_s = float(self.time_s[touching.argmax()]) if touching.any() else None
        self.duration_s = self.impact_s or scenario.duration_s

    def _lay_road(self) -> None:
        self._road_m = np.arange(-ROAD_MARGIN_M, self.ego_along_m.max() + ROAD_MARGIN_M, ROAD_STEP_M)
        curvature, before = np.zeros_like(self._road_m), 0.0
        for from_m, value in self.scenario.bends:
            curvature += (value - before) * np.clip((self._road_m - from_m) / BEND_ENTRY_M, 0, 1)
            before = value
        self._road_rad = np.cumsum(curvature) * ROAD_STEP_M
        self._road = np.cumsum(np.exp(1j * self._road_rad)) * ROAD_STEP_M

    def on_road(self, along_m: Array, across_m: Array | float) -> Array:
        heading = np.interp(along_m, self._road_m, self._road_rad)
        return np.interp(along_m, self._road_m, self._road) + 1j * across_m * np.exp(1j * heading)

    def _yaw(self, along_m: Array, across_m: Array, facing_deg: int) -> Array:
        forward, sideways = np.gradient(along_m, STEP_S), np.gradient(across_m, STEP_S)
        steering = np.arctan(sideways / np.where(np.abs(forward) > 1, forward, np.inf)) if facing_deg % 180 == 0 else 0
        return np.interp(along_m, self._road_m, self._road_rad) + math.radians(facing_deg) + steering

    def index(self, time_s: float) -> int:
        return round(time_s / STEP_S)

    def in_ego_axes(self, points: Array, time_s: float) -> Array:
        now = self.index(time_s)
        return (points - self.ego[now]) * np.exp(-1j * self.ego_yaw_rad[now])

    def corners(self, time_s: float) -> Array:
        """The four corners of each actor's footprint, in base_link."""
        now = self.index(time_s)
        offsets = (self.sizes_m[:, :1] * (1, 1, -1, -1) + 1j * self.sizes_m[:, 1:2] * (1, -1, -1, 1)) / 2
        return self.in_ego_axes(self.centres[:, now, None] + offsets * np.exp(1j * self.yaw_rad[:, now, None]), time_s)

    def lamp(self, actor: int, time_s: float) -> str:
        script = self.scenario.actors[actor]
        if script.label == "traffic_light":
            return [colour for from_s, colour in script.phases if from_s <= time_s][-1]
        now = max(self.index(time_s), 1)
        earlier, present, later = self.along_m[actor, now - 1 : now + 2]
        slowing = (earlier - 2 * present + later) / STEP_S**2 < BRAKE_LIGHTS_M_S2
        waiting = present > self.along_m[actor, 0] and later - present < 0.1 * STEP_S
        return "braking" if slowing or waiting else "unlit"

    def sideways_travel_m(self, time_s: float, span_s: float = 1.0) -> Array:
        """How far each actor itself will move to the left, in the ego's present axes."""
        ends = self.in_ego_axes(self.centres[:, [self.index(time_s), self.index(time_s + span_s)]], time_s)
        return np.diff(ends.imag)[:, 0]

    def on_collision_course(self, time_s: float, horizon_s: float) -> Array:
        return np.isfinite(self.time_to_collision_s(time_s, horizon_s))

    def time_to_collision_s(self, time_s: float, horizon_s: float) -> Array:
        """With each actor, if the driver steers as scripted but brakes no harder; infinite beyond the horizon."""
        now = max(self.index(time_s), 1)
        earlier, present, later = self.ego_along_m[now - 1 : now + 2]
        speed, accel = (later - earlier) / (2 * STEP_S), min((earlier - 2 * present + later) / STEP_S**2, -1e-9)
        moving_s = np.minimum(np.arange(self.index(horizon_s)) * STEP_S, speed / -accel)
        along_m = present + speed * moving_s + accel * moving_s**2 / 2
        touching = self._touching(along_m, slice(now, now + len(along_m)))
        return np.where(touching.any(axis=1), touching.argmax(axis=1) * STEP_S, np.inf)

    def _touching(self, ego_along_m: Array, span: slice) -> Array:
        side_on = np.array([actor.facing_deg % 180 != 0 for actor in self.scenario.actors], bool)
        long_m, wide_m = np.where(side_on, self.sizes_m[:, 1::-1].T, self.sizes_m[:, :2].T)[:, :, None]
        ahead_m = self.along_m[:, span] - ego_along_m
        beside_m = np.abs(self.across_m[:, span] - self.ego_across_m[span])
        level = (ahead_m - long_m / 2 < EGO_FRONT_M) & (ahead_m + long_m / 2 > -EGO_REAR_M)
        return level & (beside_m < (wide_m + EGO_WIDTH_M) / 2) & (self.base_m == 0)[:, None]

    def ego_felt(self) -> tuple[Array, Array]:
        """The ego's acceleration in its own axes (forward + i left), and its rate of turn."""
        accel = np.gradient(self.ego_velocity, STEP_S) * np.exp(-1j * self.ego_yaw_rad)
        return smoothed(accel, 0.05), smoothed(np.gradient(self.ego_yaw_rad, STEP_S), 0.05)
