"""Putting report.html together."""

import base64
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from functools import partial
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import cv2

from roadwitness.context.som import Som
from roadwitness.values import SECOND_NS, Array
from roadwitness.values.objects import Risks, Tracks
from roadwitness.views.annotate import annotate
from roadwitness.views.html import svg
from roadwitness.views.html.drive import kinds, som_map, timeline
from roadwitness.views.html.drive.birdseye import BirdsEye
from roadwitness.views.html.drive.journal import Entry, Journal
from roadwitness.views.html.drive.story import Totals, story
from roadwitness.views.html.page import write_page

MAX_CARDS, PICTURE_THREADS = 24, 2
PICTURE_SIZE, JPEG_QUALITY = (900, 540), 75
FIRST_DATED_YEAR = 2001  # Recordings without a date are stamped from 2000, and clocks that were never set from 1970.


class Still(NamedTuple):
    """One frame, with what was made of it."""

    pixels: Array | None
    tracks: Tracks
    risks: Risks


class Card(NamedTuple):
    entry: Entry
    jpeg_base64: str = ""
    birdseye: BirdsEye | None = None
    seen_s: float = 0.0


StillFinder = Callable[[int], Still | None]
"""The last still up to a time in the bag, unless that is too old to show the same scene. For any thread."""


def _card(find_still: StillFinder, summary: dict[str, Any], entry: Entry) -> Card:
    still, event = find_still(entry.logged_ns), entry.event
    if still is None:
        return Card(entry)
    evidence = [event.get("evidence"), event.get("other"), *(factor["evidence"] for factor in event.get("factors", ()))]
    focus = {item["track_id"] for item in evidence if item and "track_id" in item}
    picture = ""
    if still.pixels is not None:
        image = annotate(still.pixels, still.tracks, still.risks, within=PICTURE_SIZE, focus=focus)
        jpeg = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1]
        picture = base64.b64encode(jpeg.tobytes()).decode()
    # An empty plan from a dark or blocked picture would show the road as clear.
    seen = still.tracks.view.usable or still.tracks.objects
    vehicle = summary["parameters"]["risk"]
    birdseye = BirdsEye(still.tracks, still.risks, focus, vehicle["front_m"], vehicle["width_m"]) if seen else None
    return Card(entry, picture, birdseye, (still.tracks.stamp_ns - summary["start_unix_ns"]) / SECOND_NS)


def _name(recording: str) -> str:
    """Without the folders above it, which are nobody's business once the page is forwarded."""
    parts = PurePath(recording).parts
    return "/".join(parts[-2:] if parts[-1:] == ("bag",) else parts[-1:]) or recording


def _in_order(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.start_place_s)


def write_report(path: Path, journal: Journal, summary: dict[str, Any], som: Som, find_still: StillFinder) -> None:
    journal.settle()
    listed = journal.worst_first()
    carded = _in_order([entry for entry in listed if kinds.KINDS[entry.event["kind"]].has_card][:MAX_CARDS])
    for number, entry in enumerate(carded, 1):
        entry.number = number
    shown = carded or list(filter(None, [journal.riskiest]))
    with ThreadPoolExecutor(PICTURE_THREADS) as pool:
        cards = list(pool.map(partial(_card, find_still, summary), shown))
    totals = Totals.of(journal, summary)
    started = datetime.fromtimestamp(summary["start_unix_ns"] // SECOND_NS, timezone.utc)
    write_page(
        path,
        "drive.html",
        name=_name(summary["input"]),
        started=None if summary["simulated"] or started.year < FIRST_DATED_YEAR else started,
        summary=summary,
        journal=journal,
        totals=totals,
        story=list(story(journal, totals, summary)),
        strips=list(timeline.Timeline(journal, carded, totals.length_s).strips()),
        route=timeline.route_map(journal, carded),
        route_legend=svg.legend(timeline.SCORE_LEGEND),
        som=som_map.som_map(som, journal.som_cells, carded),
        som_legend=svg.legend(som_map.LEGEND),
        cards=cards,
        others=_in_order([entry for entry in listed if not entry.number]),
        unlisted=sum(map(journal.total, kinds.KINDS)) - len(listed),
        kinds=kinds,
    )
