"""The parameters of ego motion."""

from typing import Literal

from roadwitness.graph.params import Params, number, option
from roadwitness.values import Array
from roadwitness.values.frames import Mounts, from_degrees


class EgoParams(Params):
    rate_hz: float = number(20.0, "Hz", 5, 200, "Highest rate of the output; IMU samples in between are averaged")
    cutoff_hz: float = number(1.6, "Hz", 0.2, 20, "Corner of each of the two first-order low-pass sections")
    mount: Literal["auto", "estimate"] = option("auto", "`auto` takes the IMU's mount from the angles below, or TF")
    imu_roll_deg: float | None = number(
        None, "deg", -180, 180, "The IMU's mount; without any of the three, from TF or estimated"
    )
    imu_pitch_deg: float | None = number(None, "deg", -180, 180, "About the vehicle's left axis, after the roll")
    imu_yaw_deg: float | None = number(None, "deg", -180, 180, "About the vertical, after the pitch")
    imu_delay_s: float = number(0.0, "s", -0.5, 0.5, "How much later than the camera the IMU stamps the same instant")

    def given_rotation(self, mounts: Mounts, frame_id: str) -> Array | None:
        """From the IMU's axes to the vehicle's, unless it has to be estimated."""
        if self.mount == "estimate":
            return None
        angles_deg = (self.imu_roll_deg, self.imu_pitch_deg, self.imu_yaw_deg)
        if any(angle is not None for angle in angles_deg):
            return from_degrees(*angles_deg)
        pose = mounts.pose(frame_id)
        return None if pose is None else pose[:3, :3]
