"""The sensors' mounts and timing, from a recording of ordinary driving."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import cv2
import numpy as np

from roadwitness.calibration.camera_mount import MIN_STRAIGHT_S, find_camera_mount
from roadwitness.calibration.delay import MAX_DELAY_S, find_delay
from roadwitness.calibration.egomotion import Step
from roadwitness.graph import topics
from roadwitness.graph.bus import Bus
from roadwitness.graph.laps import Laps
from roadwitness.graph.source import DamagedSampleError, Skipped, loaded
from roadwitness.graph.topics import Published
from roadwitness.perception.depth.camera import Rectifier
from roadwitness.perception.depth.checks import check_image_size
from roadwitness.perception.depth.flow import follow, grid_corners
from roadwitness.perception.depth.info_file import read_info
from roadwitness.perception.depth.stage import DepthParams
from roadwitness.perception.ego.stage import Ego, EgoParams
from roadwitness.values import SECOND_NS, Array, nanoseconds
from roadwitness.values.frames import to_degrees, to_pose
from roadwitness.values.sensors import LEFT_FRAME, CameraInfo, Frame, Transforms

MAX_DRIVE_S = 900
MIN_STEP_NS, MAX_STEP_NS = nanoseconds(0.06), nanoseconds(0.35)
WORKING_WIDTH, CELLS, MIN_POINTS = 800, (20, 10), 25
FIXED_PX, MOVING_PX = 0.2, 1.5
MIN_MOUNT_ESTIMATES = 4


@dataclass
class Findings:
    parameters: dict[str, float] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    """What was found and how surely, or why it was not."""

    def add(self, line: str, **parameters: float) -> None:
        self.lines.append(line)
        self.parameters |= {name: round(value, 3) + 0.0 for name, value in parameters.items()}


class _Follower:
    """Follows corners from frame to frame."""

    def __init__(self, params: DepthParams) -> None:
        self.steps: list[Step] = []
        self.info = read_info(params.calibration, LEFT_FRAME) if params.calibration else None
        self.fov_deg = params.fov_deg
        self.stamp_ns = -MAX_STEP_NS
        self._grey: Array | None = None

    def add(self, frame: Frame) -> None:
        info = self.info or CameraInfo.pinhole(LEFT_FRAME, *frame.size, self.fov_deg)
        check_image_size(info, frame.size)
        shrink = max(1, round(frame.size[0] / WORKING_WIDTH))
        small = cv2.resize(frame.pixels, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY) if small.ndim == 3 else small
        if self._grey is not None and frame.stamp_ns - self.stamp_ns <= MAX_STEP_NS:
            seen = np.array(follow(self._grey, grey, grid_corners(self._grey, CELLS)))
            moved_px = np.linalg.norm(seen[1] - seen[0], axis=1)
            if len(moved_px) and np.quantile(moved_px, 0.75) > MOVING_PX:
                seen = seen[:, moved_px > FIXED_PX]  # The bonnet, a date stamp and dirt on the glass.
            if seen.shape[1] >= MIN_POINTS:
                before, after = Rectifier(info).tangents((seen + 0.5) * shrink - 0.5).reshape(seen.shape)
                self.steps.append(Step(self.stamp_ns, frame.stamp_ns, before, after))
        self._grey, self.stamp_ns = grey, frame.stamp_ns


def _first_stretch(samples: Iterable[Published], findings: Findings) -> Iterator[Published]:
    laps, start_ns = Laps(), None
    for topic, sample in samples:
        if isinstance(sample, Skipped) or topic is topics.TF_STATIC:
            continue
        start_ns = sample.stamp_ns if start_ns is None else start_ns
        if laps.of(topic, sample.stamp_ns) or sample.stamp_ns - start_ns > MAX_DRIVE_S * SECOND_NS:
            findings.add(f"Only the first {MAX_DRIVE_S // 60} minutes are read, up to any step back in time.")
            return
        yield topic, sample


def calibrate_drive(samples: Iterable[Published], depth: DepthParams) -> Findings:
    """Whatever the recording or the parameters say of the mounts is ignored."""
    findings, follower, gyro = Findings(), _Follower(depth), []
    estimates: list[Array] = []
    bus = Bus([Ego(EgoParams(mount="estimate"))])

    def on_mount(_: object, value: Transforms) -> None:
        if value.transforms:
            estimates.append(to_pose(value.transforms[0])[:3, :3])
        else:  # The sensor was moved.
            estimates.clear()

    bus.listen(on_mount, topics.IMU_MOUNT)
    for topic, sample in _first_stretch(samples, findings):
        if topic is topics.LEFT_INFO and sample.k[0] > 0:
            follower.info = sample
        elif topic is topics.LEFT and sample.stamp_ns - follower.stamp_ns >= MIN_STEP_NS:
            with suppress(DamagedSampleError):
                follower.add(loaded(sample))
        elif topic in bus.joins[0].topics:
            bus.publish([(topic, sample)])
            if topic is topics.IMU and math.isfinite(sum(sample.gyro_rad_s)):
                gyro.append((sample.stamp_ns, sample.gyro_rad_s))
    bus.flush()
    heading = _add_camera(findings, follower)
    _add_imu(findings, estimates)
    stamps_ns, rates = np.array([stamp_ns for stamp_ns, _ in gyro]), np.array([rate for _, rate in gyro])
    if delay := find_delay(follower.steps, heading, stamps_ns, rates):
        line = f"IMU delay: {1000 * delay.seconds:+.0f} ms against the camera, give or take {1000 * delay.sigma_s:.0f}."
        findings.add(line, imu_delay_s=delay.seconds)
    else:
        findings.add(
            f"IMU delay: unknown. It needs a camera, a gyro, some turns, and clocks within {MAX_DELAY_S:g} s of each "
            "other (input.time_offset_s moves a video against its logs)."
        )
    return findings


def _add_camera(findings: Findings, follower: _Follower) -> Array:
    mount = find_camera_mount(follower.steps)
    if mount is None:
        findings.add(f"Camera: unknown. It needs at least {MIN_STRAIGHT_S:g} s of straight driving with a clear view.")
        return np.zeros(2)
    line = (
        f"Camera: pitch {mount.pitch_deg:+.2f}° (down), yaw {mount.yaw_deg:+.2f}° (left), give or take "
        f"{mount.sigma_deg:.2f}°, from {mount.straight_s:.0f} s of straight driving."
    )
    findings.add(line, camera_pitch_deg=mount.pitch_deg, camera_yaw_deg=mount.yaw_deg)
    if follower.info is None:
        findings.add(f"The camera is not calibrated, so these hold only with depth.fov_deg={follower.fov_deg:g}.")
    return mount.heading


def _add_imu(findings: Findings, estimates: list[Array]) -> None:
    if len(estimates) < MIN_MOUNT_ESTIMATES:
        findings.add("IMU mount: unknown. It needs an IMU, and a few minutes of driving with stops and corners.")
        return
    # Each estimate of up follows the slope of the road at the time; the last one of forward knows the whole drive.
    up = np.median([axes[2] for axes in estimates], axis=0)
    left = np.cross(up, estimates[-1][0])
    axes = np.array([np.cross(left, up), left, up])
    roll, pitch, yaw = to_degrees(axes / np.linalg.norm(axes, axis=1, keepdims=True))
    line = f"IMU mount: roll {roll:+.1f}°, pitch {pitch:+.1f}°, yaw {yaw:+.1f}°."
    findings.add(line, imu_roll_deg=roll, imu_pitch_deg=pitch, imu_yaw_deg=yaw)
