"""The ego-motion stage."""

import math
from collections.abc import Iterator

from roadwitness.graph import topics
from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.graph.topics import Published
from roadwitness.perception.ego.filters import LowPass, Mean, Pose
from roadwitness.perception.ego.gps import STALE_NS, GpsMotion, rates
from roadwitness.perception.ego.mount import Mount, dot
from roadwitness.perception.ego.params import EgoParams as EgoParams
from roadwitness.values import SECOND_NS, nanoseconds
from roadwitness.values.driving import Motion
from roadwitness.values.frames import Mounts
from roadwitness.values.sensors import BASE_FRAME, ODOMETRY_FRAME, Fix, Imu, Transform, Transforms, Velocity

SLOWEST_IMU_NS = nanoseconds(0.3)
IMU_GAP_NS = nanoseconds(0.5)
MAX_DRIVING_M_S2 = 20.0
INTERVAL_NS = nanoseconds(0.9)
DEAD_RECKONING_NS = nanoseconds(8.0)
WHEEL_STALE_NS = nanoseconds(1.2)  # A diagnostic port may give only one reading a second.
SPEED_TIME_S = 0.3
MOUNT_PERIOD_NS = nanoseconds(5.0)


class Ego(Stage[EgoParams]):
    """Each output depends only on samples up to its own stamp."""

    name = "ego"
    params_type = EgoParams
    inputs = (
        Input(topics.IMU, "on_imu"),
        Input(topics.WHEEL, "on_wheel", Timing.UNAWAITED),
        Input(topics.FIX, "on_fix", Timing.UNAWAITED),
        Input(topics.VELOCITY, "on_velocity", Timing.UNAWAITED),
        Input(topics.TF_STATIC, "on_static", Timing.IMMEDIATE),
    )
    outputs = (topics.MOTION, topics.TF, topics.IMU_MOUNT)

    def __init__(self, params: EgoParams) -> None:
        self._mounts = Mounts()
        self._period_ns = nanoseconds(0.9 / params.rate_hz)
        self._delay_ns = nanoseconds(params.imu_delay_s)
        super().__init__(params)

    def reset(self) -> None:
        self._gps, self._wheels = GpsMotion(), GpsMotion()
        self._mount: Mount | None = None
        self._has_gyro, self._imu_frame = False, ""
        self._announced_ns: int | None = None
        self._sample_ns = self._imu_ns = self._speed_ns = self._output_ns = -(2**62)
        self._wheel = Velocity(-(2**62), math.nan)
        self._speed_m_s = self._yaw_rate_rad_s = math.nan
        self._jolt_m_s2, self._pose = 0.0, Pose()
        self._forget_readings(-(2**62))

    def _forget_readings(self, stamp_ns: int) -> None:
        self._tick, self._interval, self._low_pass = Mean(), Mean(), LowPass(self.params.cutoff_hz)
        self._interval_start: Velocity | None = None
        self._interval_ns = stamp_ns

    def on_static(self, static: Transforms) -> None:
        self._mounts.add(static)
        if self._mount and self._mount.state == "converging":
            self._mount = None

    def on_imu(self, sample: Imu) -> Iterator[Published] | None:
        stamp_ns, accel, mount = sample.stamp_ns - self._delay_ns, sample.accel_m_s2, self._mount
        step_ns, self._sample_ns = stamp_ns - self._sample_ns, stamp_ns
        if step_ns > SLOWEST_IMU_NS:  # After a gap, or from a logger so slow that it shows only vibration.
            self._forget_readings(stamp_ns)
            return None
        if mount is None:
            self._imu_frame = sample.frame_id
            self._mount = mount = Mount(self.params.given_rotation(self._mounts, sample.frame_id))
        rest = mount.rest or accel
        shock_m_s2 = math.dist(accel, rest)
        if shock_m_s2 > self._jolt_m_s2:
            x, y, z = mount.up
            jolt_m_s2 = abs((accel[0] - rest[0]) * x + (accel[1] - rest[1]) * y + (accel[2] - rest[2]) * z)
            if jolt_m_s2 > self._jolt_m_s2:
                self._jolt_m_s2 = jolt_m_s2
        if not shock_m_s2 < MAX_DRIVING_M_S2:  # A knock, a crash or a bad reading; tyres cannot do this.
            return None
        self._imu_ns, self._has_gyro = stamp_ns, math.isfinite(sum(sample.gyro_rad_s))
        self._tick.add(accel, sample.gyro_rad_s if self._has_gyro else (0.0, 0.0, 0.0))
        return self._from_imu(stamp_ns, mount) if stamp_ns - self._output_ns >= self._period_ns else None

    def on_velocity(self, velocity: Velocity) -> Iterator[Published]:
        return self._from_gps(self._gps.add_velocity(velocity))

    def on_fix(self, fix: Fix) -> Iterator[Published]:
        return self._from_gps(self._gps.add_fix(fix))

    def on_wheel(self, wheel: Velocity) -> Iterator[Published]:
        if accepted := self._wheels.add_velocity(Velocity(wheel.stamp_ns, abs(wheel.speed_m_s))):
            self._wheel = accepted
            yield from self._from_speed(accepted)
            if not self._gps.is_fresh(wheel.stamp_ns):
                self._close_interval(accepted)

    def _has_wheels(self, stamp_ns: int) -> bool:
        return stamp_ns - self._wheel.stamp_ns <= WHEEL_STALE_NS

    def _from_gps(self, velocity: Velocity | None) -> Iterator[Published]:
        if velocity is None:
            return
        if self._has_wheels(velocity.stamp_ns):
            velocity = Velocity(velocity.stamp_ns, self._wheel.speed_m_s, velocity.heading_rad)
        else:
            yield from self._from_speed(velocity)
        self._close_interval(velocity)

    def _from_speed(self, velocity: Velocity) -> Iterator[Published]:
        stamp_ns = velocity.stamp_ns
        has_imu, has_wheels = stamp_ns - self._imu_ns <= IMU_GAP_NS, self._has_wheels(stamp_ns)
        if has_imu and not has_wheels and math.isfinite(self._speed_m_s):
            gain = -math.expm1((self._speed_ns - stamp_ns) / SECOND_NS / SPEED_TIME_S)
            self._speed_m_s += gain * (velocity.speed_m_s - self._speed_m_s)
        else:
            self._speed_m_s = velocity.speed_m_s
        self._speed_ns = stamp_ns
        if not has_imu and stamp_ns - self._output_ns >= self._period_ns:
            has_gps = not has_wheels or self._gps.is_fresh(stamp_ns)
            forward = (self._wheels if has_wheels else self._gps).accel_m_s2
            yaw_rate = self._gps.yaw_rate_rad_s if has_gps else math.nan
            left = self._gps.left_accel_m_s2 if has_gps else math.nan
            source = "wheel" + "+gps" * has_gps if has_wheels else "gps"
            accelerations = (forward, left, math.hypot(forward, left), math.nan)
            yield from self._output(stamp_ns, source, "none", accelerations, yaw_rate, yaw_rate)

    def _close_interval(self, velocity: Velocity) -> None:
        start = self._interval_start
        has_imu = velocity.stamp_ns - self._imu_ns <= IMU_GAP_NS
        if not has_imu or (start and velocity.stamp_ns - start.stamp_ns < INTERVAL_NS):
            return
        if self._interval and self._mount:
            means = self._interval.take()
            if start and velocity.stamp_ns - start.stamp_ns <= STALE_NS:
                speed_m_s = (start.speed_m_s + velocity.speed_m_s) / 2
                self._mount.observe(means[0], means[1] if self._has_gyro else None, speed_m_s, *rates(start, velocity))
        self._interval_start, self._interval_ns = velocity, velocity.stamp_ns

    def _from_imu(self, stamp_ns: int, mount: Mount) -> Iterator[Published]:
        accel, gyro = self._tick.take()
        self._interval.add(accel, gyro)
        has_gps, has_wheels = self._gps.is_fresh(stamp_ns), self._has_wheels(stamp_ns)
        if not (has_gps or has_wheels) and stamp_ns - self._interval_ns >= INTERVAL_NS:
            means = self._interval.take()
            mount.observe(means[0], means[1] if self._has_gyro else None, math.nan, math.nan, math.nan)
            self._interval_ns = stamp_ns
        elapsed_s = min(stamp_ns - self._output_ns, IMU_GAP_NS) / SECOND_NS
        ax, ay, az, gx, gy, gz = self._low_pass.update([*accel, *gyro], elapsed_s)

        forward = left = horizontal = jolt = math.nan
        yaw_rate = raw_yaw_rate = self._gps.yaw_rate_rad_s if has_gps else math.nan
        if mount.rest:
            linear = (ax - mount.rest[0], ay - mount.rest[1], az - mount.rest[2])
            horizontal = math.sqrt(max(dot(linear, linear) - dot(linear, mount.up) ** 2, 0.0))
            if self._has_gyro:
                yaw_rate = dot((gx, gy, gz), mount.up) - mount.yaw_bias_rad_s
                raw_yaw_rate = dot(gyro, mount.up) - mount.yaw_bias_rad_s
            jolt, self._jolt_m_s2 = self._jolt_m_s2, 0.0
            if mount.forward and mount.left:
                forward, left = dot(linear, mount.forward), dot(linear, mount.left)
        if stamp_ns - self._speed_ns > (DEAD_RECKONING_NS if math.isfinite(forward) else STALE_NS):
            self._speed_m_s = math.nan
        elif math.isfinite(forward):
            self._speed_m_s = max(self._speed_m_s + forward * elapsed_s, 0.0)
        elif has_gps or has_wheels:  # Until the mount is known, the speed gives the directions.
            forward, left = (self._wheels if has_wheels else self._gps).accel_m_s2, self._speed_m_s * yaw_rate
        if mount.state == "estimated" or self._announced_ns is not None:
            yield from self._announce(stamp_ns, mount)
        source = ("imu" if self._has_gyro else "accelerometer") + "+wheel" * has_wheels + "+gps" * has_gps
        yield from self._output(
            stamp_ns, source, mount.state, (forward, left, horizontal, jolt), yaw_rate, raw_yaw_rate
        )

    def _announce(self, stamp_ns: int, mount: Mount) -> Iterator[Published]:
        """The estimated mount now and then, or once none, to say that the sensor was moved."""
        if mount.state != "estimated":
            self._announced_ns = None
            yield topics.IMU_MOUNT, Transforms(stamp_ns, ())
        elif self._announced_ns is None or stamp_ns - self._announced_ns >= MOUNT_PERIOD_NS:
            self._announced_ns = stamp_ns
            yield topics.IMU_MOUNT, Transforms(stamp_ns, (mount.transform(self._imu_frame),))

    def _output(
        self,
        stamp_ns: int,
        source: str,
        mount: str,
        accelerations: tuple[float, float, float, float],
        yaw_rate_rad_s: float,
        raw_yaw_rate_rad_s: float,
    ) -> Iterator[Published]:
        if stamp_ns - self._output_ns <= STALE_NS:
            elapsed_s = (stamp_ns - self._output_ns) / SECOND_NS
            # The pose integrates the unfiltered rate, because the filter's delay would move every track in a turn.
            self._pose.advance(self._speed_m_s * elapsed_s, (raw_yaw_rate_rad_s + self._yaw_rate_rad_s) / 2 * elapsed_s)
        self._output_ns, self._yaw_rate_rad_s = stamp_ns, raw_yaw_rate_rad_s
        x, y, yaw = self._pose.x_m, self._pose.y_m, self._pose.yaw_rad
        yield topics.MOTION, Motion(stamp_ns, source, mount, self._speed_m_s, *accelerations, yaw_rate_rad_s, x, y, yaw)
        pose = Transform(ODOMETRY_FRAME, BASE_FRAME, (x, y, 0.0), (0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)))
        yield topics.TF, Transforms(stamp_ns, (pose,))
