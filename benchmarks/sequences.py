"""The KITTI tracking sequences as truth, and as input for the graph."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from measure import SHARED

from roadwitness.graph import topics
from roadwitness.graph.topics import Published
from roadwitness.recordings.kitti.calibration import FIRST_CAMERA_PLACE_M
from roadwitness.values import nanoseconds
from roadwitness.values.driving import Motion
from roadwitness.values.objects import Detection, Detections, Measurement, Measurements, View, Viewpoint
from roadwitness.values.sensors import LEFT_FRAME, CameraInfo

FOLDER = SHARED / "data/kitti-tracking"
FRAME_S = 0.1
BASELINE_M = 0.54
DISPARITY_SIGMA_PX, LATERAL_SIGMA_M = 0.4, 0.12
CLASSES = {"Car": "car", "Van": "car", "Truck": "truck", "Tram": "bus", "Cyclist": "cyclist"}
CLASSES |= dict.fromkeys(("Pedestrian", "Person", "Person_sitting"), "pedestrian")
CAMERA_X_M, _, CAMERA_Z_M = FIRST_CAMERA_PLACE_M
SIZE_PX = (1242, 375)
DAY = View("clear", "day")


@dataclass
class Labelled:
    """One object in one frame. Places are complex numbers, forward + i left, from the camera."""

    label: str
    box: tuple[float, ...]
    place: complex
    world: np.ndarray
    """Its centre in the axes of the poses."""
    nearest_m: float
    """From its centre back to its nearest corner."""
    noise: complex
    range_sigma_m: float


class Sequence:
    def __init__(self, name: str, seed: int = 0) -> None:
        self.name = name
        self.poses = np.loadtxt(FOLDER / f"poses/{name}.txt").reshape(-1, 3, 4)
        self._projection = np.array((FOLDER / f"calib/{name}.txt").read_text().split()[1:13], float)
        focal_px, column_px, row_px = self._projection[[0, 2, 6]].tolist()
        self.viewpoint = Viewpoint(CAMERA_X_M, 0.0, CAMERA_Z_M, focal_px, column_px, row_px, *SIZE_PX)
        self.frames: list[dict[int, Labelled]] = [{} for _ in self.poses]
        rng = np.random.default_rng((seed, int(name)))
        for frame, key, kind, *numbers in map(str.split, (FOLDER / f"label_02/{name}.txt").read_text().splitlines()):
            *box, _, width_m, length_m, x, y, z, yaw = map(float, numbers[3:])
            if kind in CLASSES and z > 1:
                disparity_px = focal_px * BASELINE_M / z
                range_error_m = focal_px * BASELINE_M / (disparity_px + rng.normal(0, DISPARITY_SIGMA_PX)) - z
                self.frames[int(frame)][int(key)] = Labelled(
                    CLASSES[kind],
                    tuple(box),
                    complex(z, -x),
                    self.poses[int(frame)] @ (x, y, z, 1),
                    (abs(math.sin(yaw)) * length_m + abs(math.cos(yaw)) * width_m) / 2,
                    complex(range_error_m, rng.normal(0, LATERAL_SIGMA_M) - range_error_m * x / z),
                    z / disparity_px * DISPARITY_SIGMA_PX,
                )

    def in_axes_of(self, frame: int, world: np.ndarray) -> complex:
        x, _, z = (world - self.poses[frame, :, 3]) @ self.poses[frame, :, :3]
        return complex(z, -x)

    def measured_world(self, frame: int, key: int) -> np.ndarray:
        item = self.frames[frame][key]
        return item.world + self.poses[frame, :, :3] @ (-item.noise.imag, 0, item.noise.real)

    def travel(self, frame: int, key: int, span_s: float) -> complex:
        """The object's own travel from that frame on, in that frame's axes. NaN where its labels end."""
        later = frame + round(span_s / FRAME_S)
        if later >= len(self.frames) or key not in self.frames[later]:
            return complex(math.nan, math.nan)
        return self.in_axes_of(frame, self.frames[later][key].world) - self.frames[frame][key].place

    def _motions(self) -> Iterator[Motion]:
        """What an IMU and a GPS would tell, taken from the estimated poses."""
        turns = np.einsum("nji,njk->nik", self.poses[:-1, :, :3], self.poses[1:, :, :3])
        yaw = np.append(0, np.cumsum(-np.arctan2(turns[:, 0, 2], turns[:, 2, 2])))
        velocity = np.gradient(self.poses[:, :, 3], FRAME_S, axis=0)
        speed = np.maximum((velocity * self.poses[:, :, 2]).sum(axis=1), 0)
        for n in range(len(yaw)):
            accel, rate = ((x[n] - x[max(n - back, 0)]) / (back * FRAME_S) for x, back in ((speed, 4), (yaw, 2)))
            felt = (accel, speed[n] * rate, math.hypot(accel, speed[n] * rate), 0.0)
            yield Motion(stamp_ns(n), "imu+gps", "given", speed[n], *felt, rate, 0.0, 0.0, yaw[n])

    def noisy_labels(self) -> Iterator[Published]:
        """The tracker gets no identities, and like the depth stage the range of each object's nearest point."""
        for motion, labelled in zip(self._motions(), self.frames, strict=True):
            objects = []
            for item in labelled.values():
                place = item.place + item.noise
                range_m = max(place.real - item.nearest_m, 0.5)
                numbers = (range_m, item.range_sigma_m**2, place.imag, LATERAL_SIGMA_M**2)
                objects.append(Measurement(Detection(item.label, 0.9, item.box), "stereo", *numbers))
            yield topics.MOTION, motion
            yield topics.MEASUREMENTS, Measurements(motion.stamp_ns, self.viewpoint, DAY, tuple(objects))

    def detected_boxes(self) -> Iterator[Published]:
        """The public RRC detections, for the depth stage to range with one camera."""
        boxes = defaultdict(list)
        for label in ("car", "pedestrian"):
            for frame, *box, score in csv.reader((FOLDER / f"detections/{label}/{self.name}.txt").open()):
                boxes[int(frame)].append(Detection(label, float(score), tuple(map(float, box))))
        fov_deg = math.degrees(2 * math.atan(SIZE_PX[0] / 2 / self.viewpoint.focal_px))
        info = CameraInfo.pinhole(LEFT_FRAME, *SIZE_PX, fov_deg)
        k = tuple(self._projection.reshape(3, 4)[:, :3].ravel().tolist())
        yield topics.LEFT_INFO, replace(info, k=k, p=tuple(self._projection.tolist()))
        for n, motion in enumerate(self._motions()):
            yield topics.MOTION, motion
            yield topics.DETECTIONS, Detections(motion.stamp_ns, *SIZE_PX, DAY, tuple(boxes[n]))


def stamp_ns(frame: int) -> int:
    return nanoseconds(1000 + frame * FRAME_S)
