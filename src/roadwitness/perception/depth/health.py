"""How far a stereo rig can be trusted: two USB cameras are not synchronised, and a mount can be knocked askew."""

import math
from collections import deque
from statistics import median

import numpy as np

from roadwitness.perception.depth.alignment import Matches, Misalignment, measure_misalignment
from roadwitness.perception.depth.bias import DisparityBias
from roadwitness.values import SECOND_NS, Array, nanoseconds

IN_STEP_S = 0.002
NOTABLE_SKEW_S = 0.005
UNPAIRED_NS = nanoseconds(0.5)
# What moves during the skew: an object across the road, the vehicle towards it, and the vehicle's heading.
SIDEWAYS_M_S, CLOSING_M_S, UNSEEN_TURN_RAD_S = 1.5, 15.0, 0.3

CHECK_NS, RECHECK_NS = nanoseconds(0.95), nanoseconds(0.15)
FEW_CHECKS, MANY_CHECKS = 3, 12
# Below these, a well calibrated rig on a real road shows as much. The yaw of many checks is the steadier one.
MIN_VERTICAL_RAD, MIN_BEYOND_RAD, MIN_YAW_RAD, MIN_STEADY_YAW_RAD = np.radians([0.1, 0.1, 0.4, 0.33]).tolist()
MAX_ERROR_RAD = math.radians(0.35)
NOTABLE_BIAS_DEG = 0.2
MIN_CARS, FEW_COMPARISONS, MANY_COMPARISONS = 3, 30, 300
MIN_RATIO, MAX_RATIO = 0.85, 1.25  # Of stereo to size. Vans that pass for cars raise it.
MONO = "so ranges come from the left camera alone"


class PairHealth:
    def __init__(self) -> None:
        self.skew_s = math.nan
        """How much later than the left image the nearest right one was taken."""
        self.yaw_rad = self.vertical_rad = self.error_rad = 0.0
        """The last is the likely error of every disparity, as an angle."""
        self.bias = DisparityBias()
        self._right_stamps_ns: deque[int] = deque(maxlen=32)
        self._checks: deque[Misalignment] = deque(maxlen=MANY_CHECKS)
        self._check_ns = 0
        self._ratios: deque[float] = deque(maxlen=MANY_COMPARISONS)
        self._paired_ns: int | None = None
        self._unpaired = False
        self._heard_ns: int | None = 0

    @property
    def aligned(self) -> bool:
        return self.error_rad < MAX_ERROR_RAD

    @property
    def faulty(self) -> bool:
        return self.error_rad > 0 or abs(self.skew_s) > IN_STEP_S

    @property
    def yawed(self) -> bool:
        return bool(self.error_rad) and abs(self.yaw_rad) > MIN_STEADY_YAW_RAD

    def hear_right(self, stamp_ns: int) -> None:
        """From the right CameraInfo, which also comes when the join finds no partner for a left image."""
        self._right_stamps_ns.append(stamp_ns)
        self._heard_ns = None

    def time_pair(self, left_ns: int, right_ns: int | None) -> None:
        self._heard_ns = left_ns if self._heard_ns is None else self._heard_ns
        self._paired_ns = left_ns if right_ns is not None or self._paired_ns is None else self._paired_ns
        self._unpaired = left_ns - self._paired_ns >= UNPAIRED_NS
        if right_ns is None and left_ns - self._heard_ns < UNPAIRED_NS:
            right_ns = min(self._right_stamps_ns, key=lambda stamp_ns: abs(stamp_ns - left_ns), default=None)
        self.skew_s = math.nan if right_ns is None else (right_ns - left_ns) / SECOND_NS

    def check_due(self, stamp_ns: int) -> bool:
        return stamp_ns >= self._check_ns or self.bias.learning

    def add_check(self, stamp_ns: int, matches: Matches | None, road_users: Array) -> None:
        """Medians decide, so a first check that finds a fault is repeated at once. `road_users` are boxes."""
        self._check_ns = stamp_ns + CHECK_NS
        if matches is None:
            return
        check = measure_misalignment(matches, self.bias.correction(matches.tangents()[0][:, 0])[0])
        self._checks.append(check)
        usual = Misalignment(*np.median(list(self._checks)[-FEW_CHECKS:], axis=0).tolist())
        steady = Misalignment(*np.median(self._checks, axis=0).tolist())
        lasting = (self.yawed and len(self._checks) > FEW_CHECKS) or (
            len(self._checks) == MANY_CHECKS and abs(steady.yaw_rad) - steady.yaw_sigma_rad / 2 > MIN_STEADY_YAW_RAD
        )
        self.yaw_rad, self.vertical_rad, self.error_rad = usual.yaw_rad, usual.vertical_rad, _error_rad(usual)
        if lasting and abs(steady.yaw_rad) > max(MIN_STEADY_YAW_RAD, self.error_rad):
            self.yaw_rad, self.error_rad = steady.yaw_rad, abs(steady.yaw_rad)
        if len(self._checks) < FEW_CHECKS or (_error_rad(check) and not self.error_rad):
            self._check_ns = stamp_ns + RECHECK_NS
        if self.aligned and abs(self.skew_s) <= NOTABLE_SKEW_S:  # In a bend, skew would pass for a bias.
            self.bias.suspect(steady)
            self.bias.start(stamp_ns, matches, road_users)

    def compare(self, stereo_m: Array, by_size_m: Array) -> None:
        """Take one frame's cars. A wrong baseline shows only here, but so does a town of large cars."""
        if len(stereo_m) >= MIN_CARS:
            self._ratios.append(median((stereo_m / by_size_m).tolist()))

    def variance_rad2(self, range_m: Array, bearing: Array, turn_rad_s: float) -> Array:
        """What the rig's faults add to each object's disparity. `bearing` is a tangent."""
        turn_rad_s = turn_rad_s if math.isfinite(turn_rad_s) else UNSEEN_TURN_RAD_S
        drift_rad2_s2 = (SIDEWAYS_M_S**2 + (bearing * CLOSING_M_S) ** 2) / range_m**2 + turn_rad_s**2
        return self.skew_s**2 * drift_rad2_s2 + self.error_rad**2

    def report(self) -> tuple[str, dict[str, str]]:
        """A warning, and details, for /diagnostics."""
        details = {"skew_ms": "unknown" if math.isnan(self.skew_s) else f"{1000 * self.skew_s:.1f}"}
        for name, angle_rad in (("yaw_error_deg", self.yaw_rad), ("vertical_error_deg", self.vertical_rad)):
            details[name] = f"{math.degrees(angle_rad):.2f}" if self._checks else "unknown"
        bias_deg = math.degrees(self.bias.ahead_rad)
        details["disparity_bias_deg"] = "unknown" if math.isnan(bias_deg) else f"{bias_deg:.2f}"
        apart = f"The cameras' stamps are {1000 * abs(self.skew_s):.0f} ms apart"
        if self._unpaired and math.isnan(self.skew_s):
            return f"The right camera is silent, {MONO}.", details
        if self._unpaired:
            return f"{apart} and no pair is made (depth.pair_tolerance_s), {MONO}.", details
        if self.error_rad:
            effect = "so ranges are less certain" if self.aligned else MONO
            return f"The cameras are out of alignment, {effect}. Calibrate them again.", details
        if abs(bias_deg) > NOTABLE_BIAS_DEG:
            return (
                f"Disparities are {abs(bias_deg):.1f}° off, which is made up for. Calibrate the cameras again.",
                details,
            )
        if len(self._ratios) >= FEW_COMPARISONS and not MIN_RATIO < (ratio := median(self._ratios)) < MAX_RATIO:
            return (
                f"Stereo ranges are {ratio:.2f} times what the sizes of cars suggest. Check the calibration.",
                details,
            )
        return f"{apart}, so ranges are less certain." if abs(self.skew_s) > NOTABLE_SKEW_S else "", details


def _error_rad(check: Misalignment) -> float:
    """Whatever moved the rows apart has probably moved the columns as far."""
    return max(
        abs(check.yaw_rad) * (abs(check.yaw_rad) - 2 * check.yaw_sigma_rad > MIN_YAW_RAD),
        check.vertical_rad - MIN_VERTICAL_RAD,
        check.beyond_infinity_rad * (check.beyond_infinity_rad > MIN_BEYOND_RAD),
    )
