"""One recording through the whole graph, into a result folder."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, TextIO

from roadwitness.context.som import SHIPPED, Som
from roadwitness.graph.bus import Listener
from roadwitness.graph.offline import OfflineRunner
from roadwitness.graph.source import Source
from roadwitness.graph.stage import Stage
from roadwitness.graph.topics import IMPACTS, TOPICS, Topic
from roadwitness.models.cache import prepared_model
from roadwitness.models.shape import shape_notes
from roadwitness.perception.depth.stage import DEFAULT_HEIGHT_M
from roadwitness.perception.detection.stage import Detector, DetectorParams
from roadwitness.pipeline.preflight import check_cameras
from roadwitness.pipeline.settings import Setting, from_mapping, resolve
from roadwitness.pipeline.stages import build_stages
from roadwitness.recordings.bags.writer import BagWriter
from roadwitness.results import troubles
from roadwitness.results.cases import Cases
from roadwitness.results.events import EVENT_TOPICS, Events, plain
from roadwitness.results.folder import ResultFolder
from roadwitness.results.stills import stills
from roadwitness.results.tally import Tally
from roadwitness.results.tracks import TracksTable
from roadwitness.views.html.drive.clock import Clock
from roadwitness.views.html.drive.journal import Journal
from roadwitness.views.html.drive.page import write_report


class Replay:
    """Making one loads the models, so that whatever is wrong with them shows before anything is written."""

    def __init__(self, source: Source, settings: Iterable[Setting] = ()) -> None:
        self.source = source
        self._params = resolve([*from_mapping(source.settings, source.description), *settings])
        params, wanted = dict(self._params), self._params["detector"]
        assert isinstance(wanted, DetectorParams)
        if source.image_size:
            check_cameras(source, params)
            params["detector"] = wanted.model_copy(update={"model": str(prepared_model(wanted, source.image_size))})
        self.stages = build_stages(params, with_detector=source.image_size is not None)
        detector = next((stage for stage in self.stages if isinstance(stage, Detector)), None)
        self.detector = _describe(detector) if detector else None
        self._shape_notes = [*shape_notes(detector.card, source.image_size)] if detector and source.image_size else []
        self._troubles = troubles.Troubles(self.stages, source.start_ns)
        self._som = Som.read(Path(params["context"].model_dump()["model"] or SHIPPED).expanduser())
        self._wants_video: bool = params["output"].model_dump()["video"]
        self._runner: OfflineRunner | None = None
        self._events, self._tally = Events(source.start_ns), Tally(source.start_ns)
        self._event_counts: Counter[str] = Counter()

    def stop(self) -> None:
        """End the run early, with a partial result. Safe in a signal handler."""
        if self._runner:
            self._runner.stop()

    def run(self, folder: ResultFolder, *, force: bool = False, listeners: Sequence[Listener] = ()) -> dict[str, Any]:
        """Write the result, and return its summary. Listeners hear every topic."""
        with folder.claimed(force=force):
            started, complete = perf_counter(), False
            try:
                with ExitStack() as files:
                    runner, journal = self._wire(folder, files)
                    for listener in listeners:
                        runner.bus.listen(listener, *TOPICS)
                    reached_end = runner.run(self.source.samples())
                reporting = perf_counter()
                self._report(folder, journal, self._summary(reached_end, reporting - started))
                runner.bus.seconds["report"] = perf_counter() - reporting
                complete = reached_end
            finally:
                summary = self._summary(complete, perf_counter() - started)
                folder.write_summary(summary)
        return summary

    def _wire(self, folder: ResultFolder, files: ExitStack) -> tuple[OfflineRunner, Journal]:
        bag = files.enter_context(closing(BagWriter(folder.bag, self.source)))
        tracks = files.enter_context(folder.tracks.open("w", encoding="utf-8", newline=""))
        events = files.enter_context(folder.events.open("w", encoding="utf-8", buffering=1))
        writers: list[Stage[Any]] = [TracksTable(tracks, self.source.start_ns)]
        if self._wants_video:
            from roadwitness.results.video import AnnotatedVideo  # PyAV is slow to import.

            video = AnnotatedVideo(folder.video, self.source.start_ns, simulated=self.source.simulated)
            writers.append(files.enter_context(closing(video)))
        self._runner = runner = OfflineRunner([*self.stages, *writers])

        def record(topic: Topic[Any], value: Any) -> None:
            started = perf_counter()
            bag.write(topic, value)
            self._tally.add(topic, value)
            runner.bus.seconds["bag"] += perf_counter() - started

        runner.bus.listen(record, *TOPICS)
        runner.bus.listen(self._troubles, *troubles.TOPICS)
        journal = Journal(Clock(self.source.start_ns, bag.logged_ns), runner.bus)
        cases = Cases(folder.impacts, self.source.start_ns)
        runner.bus.listen(partial(self._write_event, events, cases, journal), *EVENT_TOPICS)
        runner.on_skip = self._tally.skip
        return runner, journal

    def _write_event(self, file: TextIO, cases: Cases, journal: Journal, topic: Topic[Any], value: Any) -> None:
        if event := self._events.describe(topic, value):
            if topic is IMPACTS:
                event["case"] = cases.write(value)
            self._event_counts[event["kind"]] += 1
            file.write(json.dumps(event, allow_nan=False) + "\n")
            journal.add(event, value)

    def _report(self, folder: ResultFolder, journal: Journal, summary: dict[str, Any]) -> None:
        with stills(folder.bag, has_frames=summary["frames"] > 0) as find_still:
            write_report(folder.report, journal, summary, self._som, find_still)

    def _caveats(self, counted: dict[str, Any]) -> Iterator[str]:
        depth, ranges = self._params["depth"].model_dump(), counted["ranges_by_source"]
        if counted["ranges_approximate"]:
            yield (
                f"Ranges are approximate: without calibration, a field of view of {depth['fov_deg']:g}° and a camera "
                f"{depth['camera_height_m'] or DEFAULT_HEIGHT_M:g} m up are assumed "
                "(depth.fov_deg, depth.camera_height_m)."
            )
        if (
            "right_camera" not in counted["missing"]
            and depth["stereo"]
            and ranges.get("stereo", 0) < ranges.get("mono", 0) / 3  # Faint, far boxes are never matched.
        ):
            yield "Most ranges come from the left camera alone. Check the calibration and depth.pair_tolerance_s."
        yield from self._shape_notes
        yield from self._troubles.notes()
        if self._wants_video and counted["first_frame_s"] is None:
            yield "No video was written, because the recording has no pictures."

    def _summary(self, complete: bool, seconds: float) -> dict[str, Any]:
        joins = self._runner.bus.joins if self._runner else []
        counted = self._tally.summary()
        measured = {
            **counted,
            "time_resets": max((join.resets for join in joins), default=0),
            "events": self._event_counts,
            "fps": counted["frames"] / seconds,
            "seconds": seconds,
            "stage_seconds": self._runner.bus.seconds if self._runner else {},
        }
        return {
            "status": "complete" if complete else "partial",
            "input": self.source.description,
            "simulated": self.source.simulated,
            **plain(measured),
            "notes": [*self.source.notes, *self._caveats(counted)],
            "detector": self.detector,
            "parameters": {name: params.model_dump() for name, params in self._params.items()},
        }


def _describe(detector: Detector) -> dict[str, Any]:
    card = detector.card
    return {
        "name": card.name,
        "backend": detector.backend.description,
        "precision": card.precision,
        "calibration": card.calibration,
        "input_size": [card.width, card.height],
    }
