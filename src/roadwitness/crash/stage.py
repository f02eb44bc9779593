"""The impact stage."""

import math
from collections import deque
from collections.abc import Iterable
from itertools import islice, takewhile
from typing import TypeVar

import numpy as np

from roadwitness.crash.pulse import Pulse, find_pulse, is_loose
from roadwitness.crash.witness import SECONDS_BEFORE, last_light, other_party, speeds_before
from roadwitness.graph import topics
from roadwitness.graph.params import Params, number
from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.graph.topics import Published
from roadwitness.values import SECOND_NS, Array, nanoseconds
from roadwitness.values.crash import Impact
from roadwitness.values.driving import Motion, Scene
from roadwitness.values.frames import Mounts
from roadwitness.values.objects import Tracks
from roadwitness.values.sensors import GRAVITY_M_S2, Imu, Transforms, Vector

LOUD_M_S2 = 1.9 * GRAVITY_M_S2  # With gravity, so just within reach of a 2 g sensor.
LEAD_NS, QUIET_NS, LONGEST_NS = nanoseconds(0.03), nanoseconds(0.1), nanoseconds(1.0)
BEFORE_NS, SLOWEST_NS, DEAD_NS = nanoseconds(0.2), nanoseconds(0.3), nanoseconds(1.0)
RECENT_SAMPLES, LEAD_UP_SAMPLES, KEPT_MOTIONS = 2048, 100, 1400
REST_STEP_NS, REST_SAMPLES, MIN_REST_SAMPLES = nanoseconds(0.25), 240, 8
KEPT_NS = (SECONDS_BEFORE + 3) * SECOND_NS
STUCK_SHARE = 0.9
V = TypeVar("V", Tracks, Scene)


class ImpactParams(Params):
    min_delta_v_kmh: float = number(
        8.0, "km/h", 3, 50, "Change of velocity within 150 ms that counts as an impact; half of it if the sensor clips"
    )


class ImpactStage(Stage[ImpactParams]):
    """A calm sample costs one comparison and is put aside. The work is done once a loud spell has ended."""

    name = "impact"
    params_type = ImpactParams
    # The rest is looked up by stamp afterwards, so the IMU never has to queue behind it.
    inputs = (
        Input(topics.IMU, "on_imu"),
        Input(topics.MOTION, "on_motion", Timing.IMMEDIATE),
        Input(topics.TRACKS, "on_tracks", Timing.IMMEDIATE),
        Input(topics.SCENE, "on_scene", Timing.IMMEDIATE),
        Input(topics.TF_STATIC, "on_static", Timing.IMMEDIATE),
        Input(topics.IMU_MOUNT, "on_estimated_mount", Timing.IMMEDIATE),
    )
    outputs = (topics.IMPACTS,)

    def __init__(self, params: ImpactParams) -> None:
        self._given = Mounts()
        super().__init__(params)

    def reset(self) -> None:
        self._estimated = Mounts()
        self._recent: deque[Imu] = deque(maxlen=RECENT_SAMPLES)
        self._rests: deque[Vector] = deque(maxlen=REST_SAMPLES)
        self._spell: list[Imu] = []
        self._loud_ns = self._rest_ns = 0
        self._motions: deque[Motion] = deque(maxlen=KEPT_MOTIONS)
        self._frames: deque[Tracks] = deque()
        self._scenes: deque[Scene] = deque()

    def on_imu(self, sample: Imu) -> Iterable[Published] | None:
        force_m_s2 = math.hypot(*sample.accel_m_s2)
        if force_m_s2 < LOUD_M_S2 and not self._spell:
            self._recent.append(sample)
            if sample.stamp_ns >= self._rest_ns:
                self._rests.append(sample.accel_m_s2)
                self._rest_ns = sample.stamp_ns + REST_STEP_NS
            return None
        if not math.isfinite(force_m_s2):
            return None
        if self._spell and sample.stamp_ns - self._spell[-1].stamp_ns > SLOWEST_NS:
            return [*self.flush(), *(self.on_imu(sample) or ())]
        self._spell.append(sample)
        if force_m_s2 >= LOUD_M_S2:
            self._loud_ns = sample.stamp_ns
        ended = sample.stamp_ns - self._loud_ns >= QUIET_NS or sample.stamp_ns - self._spell[0].stamp_ns >= LONGEST_NS
        return self.flush() if ended else None

    def on_motion(self, motion: Motion) -> Iterable[Published] | None:
        self._motions.append(motion)
        return self._if_imu_died(motion.stamp_ns) if self._spell else None

    def on_tracks(self, tracks: Tracks) -> Iterable[Published] | None:
        _keep(self._frames, tracks)
        return self._if_imu_died(tracks.stamp_ns) if self._spell else None

    def on_scene(self, scene: Scene) -> None:
        _keep(self._scenes, scene)

    def on_static(self, static: Transforms) -> None:
        self._given.add(static)

    def on_estimated_mount(self, mount: Transforms) -> None:
        self._estimated = Mounts()
        self._estimated.add(mount)

    def _if_imu_died(self, now_ns: int) -> Iterable[Published] | None:
        return self.flush() if now_ns - self._spell[-1].stamp_ns > DEAD_NS else None

    def flush(self) -> Iterable[Published]:
        spell, self._spell = self._spell, []
        if not spell:
            return ()
        impact = self._judge(spell)
        self._recent.extend(spell)
        return [(topics.IMPACTS, impact)] if impact else ()

    def _judge(self, spell: list[Imu]) -> Impact | None:
        onset_ns = spell[0].stamp_ns
        before = list(takewhile(lambda sample: onset_ns - sample.stamp_ns <= BEFORE_NS, reversed(self._recent)))[::-1]
        loud = sum(math.hypot(*sample.accel_m_s2) >= LOUD_M_S2 for sample in spell)
        stuck = spell[-1].stamp_ns - onset_ns >= LONGEST_NS and loud > STUCK_SHARE * len(spell)
        self.warning = "The accelerometer has read 2 g or more for a second, so impacts cannot be told." * stuck
        if stuck or not before or is_loose(before):
            return None
        driving = np.median([sample.accel_m_s2 for sample in before], axis=0)
        if np.linalg.norm(driving) >= LOUD_M_S2:  # The tail of a stuck spell.
            return None
        poses = (mounts.pose(spell[0].frame_id) for mounts in (self._estimated, self._given))
        axes = next((pose[:3, :3] for pose in poses if pose is not None), None)
        if axes is not None:
            gravity = axes[2] * GRAVITY_M_S2
        else:
            gravity = np.median(self._rests, axis=0) if len(self._rests) >= MIN_REST_SAMPLES else driving
        lead = [sample for sample in before if onset_ns - sample.stamp_ns <= LEAD_NS] or before[-1:]
        kept = lead + [sample for sample in spell if sample.stamp_ns <= self._loud_ns + LEAD_NS]
        kept += spell[len(kept) - len(lead) :][:1]
        lead_up = np.array([sample.accel_m_s2 for sample in islice(reversed(self._recent), LEAD_UP_SAMPLES)])[::-1]
        pulse = find_pulse(kept, gravity, lead_up, self.params.min_delta_v_kmh / 3.6) if gravity.any() else None
        return self._describe(pulse, axes, spell[-1].stamp_ns) if pulse else None

    def _describe(self, pulse: Pulse, axes: Array | None, now_ns: int) -> Impact:
        direction_rad = math.nan if axes is None else math.atan2(*(-axes @ pulse.delta_v_m_s)[1::-1])
        other, other_speed_m_s = other_party(self._frames, pulse.start_ns, direction_rad)
        return Impact(
            stamp_ns=now_ns,
            start_ns=pulse.start_ns,
            end_ns=pulse.end_ns,
            delta_v_m_s=float(np.linalg.norm(pulse.delta_v_m_s)),
            direction_rad=direction_rad,
            peak_m_s2=pulse.peak_m_s2,
            clipped=pulse.clipped,
            cut_short=pulse.has_gap or (now_ns == self._loud_ns and now_ns - pulse.end_ns < LEAD_NS),
            sample_rate_hz=pulse.sample_rate_hz,
            speeds_m_s=speeds_before(self._motions, pulse.start_ns),
            traffic_light=last_light(self._scenes, pulse.start_ns),
            other=other,
            other_speed_m_s=other_speed_m_s,
        )


def _keep(history: deque[V], value: V) -> None:
    history.append(value)
    while abs(value.stamp_ns - history[0].stamp_ns) > KEPT_NS:
        history.popleft()
