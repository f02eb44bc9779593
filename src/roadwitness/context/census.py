"""Who was around during a window."""

from collections import Counter, defaultdict
from statistics import median

from roadwitness.values import nanoseconds
from roadwitness.values.driving import Neighbour, Scene

MIN_PRESENCE_NS = nanoseconds(0.45)
LEAD_SHARE = 0.4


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
        role = "lead" if leads >= LEAD_SHARE * len(scenes) else max(roles, key=roles.__getitem__, default="nearby")
        gap_m, closing_m_s = map(median, zip(*((n.gap_m, n.closing_speed_m_s) for _, n in seen), strict=True))
        present.append(Neighbour(track_id, seen[-1][1].label, role, max(gap_m, 0.0), closing_m_s))
    return tuple(sorted(present, key=lambda neighbour: neighbour.gap_m))
