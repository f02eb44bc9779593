"""What the reader of a fleet's result should know about its files and its model."""

from collections.abc import Sequence

from roadwitness.batch.gather import Fleet
from roadwitness.batch.reading import Read
from roadwitness.batch.sources import Source
from roadwitness.fleet.fit import PRIOR_TRIPS, USUAL_RANGE
from roadwitness.fleet.model import FleetModel
from roadwitness.views.html.figures import count

MOST_NAMED = 3


def some(names: Sequence[object]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(map(str, names[:MOST_NAMED])) + more


def reading_notes(reads: dict[Source, Read], fleet: Fleet) -> list[str]:
    """What a reader assumes about one file, it usually assumes about them all."""
    alike: dict[str, list[str]] = {}
    for source, read in reads.items():
        for note in read.contents.notes:
            alike.setdefault(note.removeprefix(source.place.name), []).append(note)
    notes = [
        first + (f" So too in {count(len(rest), 'other file')}." if rest else "") for first, *rest in alike.values()
    ]
    if empty := [source.place.name for source, read in reads.items() if not read.contents.trips]:
        notes.append(f"No GPS was found in {some(empty)}.")
    if any(not driver for read in reads.values() for driver, _ in read.contents.trips):
        notes.append(f"Drivers are named from the paths (see --drivers): {some(fleet.trips.driver.unique().tolist())}.")
    if undated := int((~fleet.trips.dated).sum()):
        notes.append(f"The day is unknown for {count(undated, 'trip')} without a date.")
    return notes


def model_notes(model: FleetModel, *, fitted: bool) -> list[str]:
    if not fitted or model.method == "paper":
        return []
    if model.trips < PRIOR_TRIPS:
        return ["With so few trips, what counts as usual is mostly the built-in level of ordinary driving."]
    if model.usual >= USUAL_RANGE[1]:
        return [f"The whole fleet drives harshly, so usual is held at {model.usual:g} times ordinary driving."]
    return []
