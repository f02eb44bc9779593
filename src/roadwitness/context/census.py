"""Who was around during a window."""

from collections import Counter, defaultdict
from statistics import median

from roadwitness.values import nanoseconds
from roadwitness.values.driving import Neighbour, Scene

MIN_PRESENCE_NS = nanoseconds(0.45)
LEAD_SHARE = 0.4
SURE_SHARE, SURE_PRESENCE_NS = 0.7, nanoseconds(1.0)


def census(scenes: list[Scene]) -> tuple[Neighbour, ...]:
    """Each track that stayed a moment, nearest first, in its usual role and at its median distance."""
    sightings: dict[int, list[tuple[int, Neighbour]]] = defaultdict(list)
    for scene in scenes:
        for neighbour in scene.neighbours:
            sightings[neighbour.track_id].append((scene.stamp_ns, neighbour))
    present = []
    for track_id, seen in sightings.items():
        if seen[-1][0] - seen[0][0] < MIN_PRESENCE_NS:
            continue
        roles = Counter(neighbour.role for _, neighbour in seen)
        leads = roles.pop("lead", 0)
        role, count = (roles.most_common(1) or [("nearby", 0)])[0]
        # A brief or wavering impression of movement is more often noise than traffic.
        sure = count >= SURE_SHARE * roles.total() and seen[-1][0] - seen[0][0] >= SURE_PRESENCE_NS
        role = "lead" if leads >= LEAD_SHARE * len(scenes) else role if sure or role == "stationary" else "nearby"
        gap_m, closing_m_s = map(median, zip(*((n.gap_m, n.closing_speed_m_s) for _, n in seen), strict=True))
        present.append(Neighbour(track_id, seen[-1][1].label, role, max(gap_m, 0.0), closing_m_s))
    return tuple(sorted(present, key=lambda neighbour: neighbour.gap_m))
