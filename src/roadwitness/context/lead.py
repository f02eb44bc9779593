"""Micro-events of the vehicle ahead, and of the traffic around it."""

import math
from collections.abc import Iterator

from roadwitness.context.strengths import MOTORISED, STATIONARY_M_S, nearness, ramp, track_factor
from roadwitness.values.driving import Factor
from roadwitness.values.objects import Risk, Track

SLOW_M_S = 5.0
QUEUE_M, QUEUE_OFFSET_M, ABREAST_M = 25.0, 5.5, 6.0


def lead_events(now_ns: int, track: Track, risk: Risk, speed: float) -> Iterator[Factor]:
    gap_m, closing = max(risk.gap_m, 0.5), risk.closing_speed_m_s
    if speed > SLOW_M_S:
        yield track_factor("lead_close", ramp(gap_m / speed, 1.2, 0.5), now_ns, track, risk, closing)
    if closing > 2 * math.sqrt(track.covariance[12]):
        yield track_factor("lead_closing", ramp(closing**2 / (2 * gap_m), 0.5, 1.8), now_ns, track, risk, closing)
    # Without the vehicle's speed the deceleration is a relative one, and only the lamps count.
    slowing = -track.ax_m_s2 if math.isfinite(speed) and -track.ax_m_s2 > math.sqrt(track.covariance[24]) else math.nan
    lit = track.lamp == "braking" and not speed - closing < STATIONARY_M_S
    braking = min(ramp(slowing, 1.2, 3.0) + 0.7 * lit, 1.0) * nearness(risk, speed)
    yield track_factor("lead_braking", braking, now_ns, track, risk, closing, -slowing)


def congestion(
    now_ns: int, lead: tuple[Track, Risk], pairs: list[tuple[Track, Risk]], speed: float
) -> Iterator[Factor]:
    """Slow traffic around a lead that is slow or braking.

    A vehicle that stands unlit outside the lane is parked, unless it is part of a row right across the road.
    """
    lead_gap_m, lead_is_slow = lead[1].gap_m, speed - lead[1].closing_speed_m_s < SLOW_M_S
    if not lead_is_slow and lead[0].lamp != "braking":
        return
    slow = [
        (track, risk)
        for track, risk in pairs
        if track.label in MOTORISED
        and -1 < speed - risk.closing_speed_m_s < SLOW_M_S
        and risk.gap_m < lead_gap_m + QUEUE_M
        and abs(risk.path_offset_m) < QUEUE_OFFSET_M
    ]
    abreast = [risk for _, risk in slow if abs(risk.gap_m - lead_gap_m) < ABREAST_M and risk.path_clearance_m > 0]
    row = abreast if lead_is_slow and len({risk.path_offset_m > 0 for risk in abreast}) == 2 else []
    queueing = [
        risk
        for track, risk in slow
        if track.lamp == "braking"
        or risk.path_clearance_m < 0
        or (speed - risk.closing_speed_m_s > 1 and math.isfinite(track.heading_rad))
        or risk in row
    ]
    if queueing:
        tail = lead if lead_is_slow else min((pair for pair in slow if pair[1] in queueing), key=lambda p: p[1].gap_m)
        strength = ramp(len(queueing), 2, 3.5) * nearness(lead[1], speed)
        yield track_factor("congestion", strength, now_ns, *tail, max(speed - tail[1].closing_speed_m_s, 0.0))
