"""A recorded impact as a sentence, and as a case for `roadwitness crash`, for a person to complete at the scene."""

import math

from roadwitness.crash.case import KMH, SIDES
from roadwitness.values import SECOND_NS
from roadwitness.values.crash import Impact
from roadwitness.values.objects import VEHICLES

# Half-widths of 90% intervals.
OWN_SPEED_KMH, TRACKED_SPEED_KMH, TRACKED_SHARE = 3.0, 5.0, 0.15
DIRECTION_DEG, TRACKED_ANGLE_DEG, GUESSED_ANGLE_DEG = 10, 20, 45
PULSE_SHARE = 0.05
TO_MEASURE = [
    "    # To measure:",
    "    # mass: 1400 kg",
    "    # crush: 0 0 0 0 0 0 cm    # one mean depth, or 2, 4 or 6 across the damage",
    "    # damage_width: 0 cm",
    "    # role:                    # in the situation above",
]


def _clockwise_deg(anticlockwise_rad: float) -> int:
    return round(-math.degrees(math.remainder(anticlockwise_rad, math.tau)))


def _side(direction_deg: float) -> str:
    return SIDES[round(direction_deg / 90) % 4]


def _lost(impact: Impact) -> str:
    """Why the delta-v is only a lower bound, if it is."""
    return "the accelerometer clipped" if impact.clipped else "samples are missing" if impact.cut_short else ""


def sentence(impact: Impact) -> str:
    """What happened, for a person."""
    known = math.isfinite(impact.direction_rad)
    side = f" from the {_side(_clockwise_deg(impact.direction_rad))}" if known else ""
    at = f" at {impact.speeds_m_s[0] * KMH:.0f} km/h" if math.isfinite(impact.speeds_m_s[0]) else ""
    party = "".join(f", probably with the {track.label} of track {track.track_id}" for track in impact.other)
    size = f"{impact.delta_v_m_s * KMH:.0f} km/h"
    return f"Impact{side}{at}{party}: delta-v " + (
        f"at least {size} ({why})." if (why := _lost(impact)) else f"{size}."
    )


def _own(impact: Impact, direction_deg: int) -> list[str]:
    lines = ["  - name: Recording vehicle", "    class: car                 # assumed"]
    if math.isnan(impact.direction_rad):
        lines.append("    side: front                # assumed: the IMU's mount was not known")
    else:
        lines += [f"    side: {_side(direction_deg)}", f"    force_direction: {direction_deg} +- {DIRECTION_DEG} deg"]
    speed_kmh, *earlier_kmh = (speed_m_s * KMH for speed_m_s in impact.speeds_m_s)
    if math.isfinite(speed_kmh):
        earlier = ", ".join(f"{kmh:.0f}" if math.isfinite(kmh) else "?" for kmh in earlier_kmh)
        lines.append(f"    speed: {speed_kmh:.1f} +- {OWN_SPEED_KMH:g} km/h   # each second before that: {earlier}")
    delta_v_kmh = impact.delta_v_m_s * KMH
    if why := _lost(impact):
        lines.append(f"    min_delta_v: {delta_v_kmh:.1f} km/h     # {why}")
    else:
        samples = max((impact.end_ns - impact.start_ns) / SECOND_NS * impact.sample_rate_hz, 2)
        lines.append(f"    delta_v: {delta_v_kmh:.1f} +- {delta_v_kmh * (PULSE_SHARE + 1 / samples):.1f} km/h")
    if impact.traffic_light != "unknown":
        lines.append(f"    light: {impact.traffic_light}")
    return lines


def _other(impact: Impact, side: str) -> list[str]:
    lines = ["  - name: Other party"]
    if not impact.other:
        return [*lines, "    class: car                 # assumed: the camera did not see it", f"    side: {side}"]
    (track,) = impact.other
    lines += [
        f"    # Track {track.track_id}, last seen {track.x_m:.1f} m ahead of base_link and {track.y_m:.1f} m left.",
        f"    class: {track.label}" + ("" if track.label in VEHICLES else "    # it has no crush stiffness"),
        f"    side: {side}",
    ]
    if math.isfinite(speed_kmh := impact.other_speed_m_s * KMH):
        lines.append(f"    speed: {speed_kmh:.1f} +- {TRACKED_SPEED_KMH + TRACKED_SHARE * speed_kmh:.1f} km/h")
    return lines


def case_text(impact: Impact, start_ns: int | None = None) -> str:
    """YAML that `roadwitness crash` reads as it is. `start_ns` is the start of the recording, if there is one."""
    direction_deg = 0 if math.isnan(impact.direction_rad) else _clockwise_deg(impact.direction_rad)
    heading_rad = impact.other[0].heading_rad if impact.other and math.isfinite(impact.other_speed_m_s) else math.nan
    if math.isfinite(heading_rad):
        angle_deg = _clockwise_deg(heading_rad)
        angle = f"{angle_deg} +- {TRACKED_ANGLE_DEG} deg"
    else:
        angle_deg = {"front": 0, "rear": 0, "right": -90, "left": 90}[_side(direction_deg)]
        angle = f"{angle_deg} +- {GUESSED_ANGLE_DEG} deg    # assumed, and with it the other party's damaged side"
    if start_ns is None:
        when = f"stamp {impact.start_ns / SECOND_NS:.2f}"
    else:
        when = f"{(impact.start_ns - start_ns) / SECOND_NS:.2f} s"
    lines = [
        "# Recorded by roadwitness. Correct what is assumed, add what you measure, and run:",
        "#   roadwitness crash THIS_FILE --out DIR",
        "format_version: 1",
        f"title: Impact at {when}",
        "# situation:    # for fault shares: equal_arm_junction, rear_end, lane_change, turning or red_light",
        f"angle: {angle}",
        "vehicles:",
        *_own(impact, direction_deg),
        *TO_MEASURE,
        *_other(impact, _side(direction_deg + 180 - angle_deg)),
        *TO_MEASURE,
    ]
    return "\n".join(lines) + "\n"
