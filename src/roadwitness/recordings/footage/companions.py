"""Finding the sensor logs that go with a video or a folder of frames."""

import re
from collections.abc import Sequence
from pathlib import Path

from roadwitness.errors import InputError
from roadwitness.recordings import bdd
from roadwitness.recordings.files import Place, children, parent, stem, suffix
from roadwitness.recordings.footage.footage import Footage, with_logs
from roadwitness.recordings.logs.find import LOG_SUFFIXES, open_log
from roadwitness.recordings.logs.log import EmptyLogError, Log, are_one_recording, overlap
from roadwitness.recordings.logs.sensors import Sensors
from roadwitness.recordings.params import InputParams
from roadwitness.recordings.recording import Recording

# Files in a phone's export that repeat one of its sensors.
SECOND_SENSOR = re.compile("uncalibrated|^watch[a-z]|^headphone", re.IGNORECASE)


def owners(log: Place) -> list[str]:
    """The names that a log can belong to: clip.csv and clip_imu.csv do to clip.mp4, and clip_2.csv does not."""
    name = stem(log).lower()
    return [name, re.sub(r"(?<=.)[._ -][^\W\d_]+$", "", name)]


class Companions:
    """Those that the user names; else those offered, or beside the pictures with their name, or their BDD100K info."""

    def __init__(self, pictures: Place, offered: Sequence[Place] | None, params: InputParams) -> None:
        self._params = params
        self._notes: dict[str, None] = {}
        self.logs = self._named() if params.logs else self._found(pictures, offered)

    def filmed(self, footage: Footage) -> Recording:
        sensors = Sensors(self.logs, self._params) if any(log.gives for log in self.logs) else None
        recording = with_logs(footage, sensors, self._params)
        recording.notes += self._notes
        return recording

    def _named(self) -> list[Log]:
        given = self._params.logs
        named = [Path(name.strip()).expanduser() for name in given.split(";") if name.strip()]
        places = [place for path in named for place in (children(path) if path.is_dir() else [path])]
        logs = [log for place in places if not place.is_dir() and (log := open_log(place, self._params))]
        if not logs:
            raise InputError(f"input.logs: {given} is no sensor log.")
        if not overlap(logs):
            raise InputError(f"input.logs: one of {given} ends before another starts.")
        return logs

    def _found(self, pictures: Place, offered: Sequence[Place] | None) -> list[Log]:
        name = (pictures.name if pictures.is_dir() else stem(pictures)).lower()
        beside = [p for p in children(parent(pictures)) if suffix(p) in LOG_SUFFIXES and name in owners(p)]
        places = [p for p in offered or beside if p.name != "timestamps.txt" and not SECOND_SENSOR.search(p.name)]
        places = places or beside or list(filter(None, [bdd.counterpart(pictures, "info", (".json",))]))
        logs = [log for place in places if (log := self._unless_empty(place)) and (log.gives or log.zero_ns)]
        if not are_one_recording(logs):
            if offered and beside:
                return self._found(pictures, None)
            names = ", ".join(log.place.name for log in logs[:4])
            raise InputError(
                f"Several logs could belong to {pictures}: {names}. Name the right ones with --set input.logs=PATH."
            )
        return logs

    def _unless_empty(self, place: Place) -> Log | None:
        try:
            return open_log(place, self._params)
        except EmptyLogError as error:
            self._notes[f"{error} The pictures are read without it."] = None
            return None
