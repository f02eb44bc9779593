"""`live`, `view`, `model` and `doctor`. They print plainly, because a vehicle has no memory to spare for more."""

import logging
import re
import signal
from pathlib import Path
from threading import Event
from typing import NoReturn

from roadwitness.errors import InputError, printable
from roadwitness.live.plan import Choices, default_model_folder, plan
from roadwitness.live.requirements import require_ros
from roadwitness.pipeline.settings import from_assignments, section

log = logging.getLogger(__name__)
logging.basicConfig(format="%(message)s")
logging.getLogger("roadwitness").setLevel(logging.INFO)


def run_live(profile: str, config: Path | None, assignments: list[str], ros_arguments: list[str]) -> NoReturn:
    from roadwitness.live.supervisor import supervise
    from roadwitness.ros.program import leave, main
    from roadwitness.views.foxglove import FoxgloveParams

    if ros_arguments and ros_arguments[0] != "--ros-args":
        raise InputError(f"Unexpected argument {ros_arguments[0]}. A recording is given with --replay.")
    choices = Choices.of(profile, config, assignments)
    require_ros()
    graph = plan(choices)
    if graph.live.foxglove:
        log.info("Foxglove: %s", section(choices.settings, FoxgloveParams).url)
    if graph.live.separate:
        leave(supervise(graph, ros_arguments))
    main([*graph.processes[0], *graph.arguments, *graph.ros_arguments, *ros_arguments])


def run_view(result: Path, rate: float, start_s: float, assignments: list[str]) -> None:
    from roadwitness.live.viewer import Viewer
    from roadwitness.views.foxglove import FoxgloveParams

    params = section(list(from_assignments(assignments)), FoxgloveParams)
    viewer, stopping = Viewer(result, params, start_s), Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    log.info("In Foxglove, open a connection to %s. Ctrl-C ends it.", params.url)
    viewer.serve(rate, stopping)


def run_model(
    profile: str, config: Path | None, assignments: list[str], size: str | None, out: Path | None, *, force: bool
) -> None:
    from roadwitness.live.members import camera_size
    from roadwitness.models.cache import copy_prepared
    from roadwitness.perception.detection.card import ModelCard
    from roadwitness.perception.detection.stage import DetectorParams
    from roadwitness.recordings.images import check_size

    settings, out = Choices.of(profile, config, assignments).settings, out or default_model_folder()
    given = re.fullmatch(r"([1-9]\d{1,4})[xX\u00d7]([1-9]\d{1,4})", size.strip()) if size else None
    image_size = (int(given[1]), int(given[2])) if given else None if size else camera_size(settings)
    if not image_size:
        cause = f"--size {size} is no size" if size else "The profile does not say how large the camera's images are"
        raise InputError(f"{cause}. Give one such as --size 1280x720.")
    copy_prepared(section(settings, DetectorParams), check_size("The image", *image_size), out, force=force)
    card = ModelCard.read(out)
    log.info("%s (%s, %dx%d) is in %s.", card.name, card.precision, card.width, card.height, out)


def run_doctor(profile: str, config: Path | None, assignments: list[str]) -> int:
    from roadwitness.live.doctor import FAULT, examine

    status = 0
    for verdict, subject, text in examine(Choices.of(profile, config, assignments).settings):
        print(f"{verdict:<5} {subject:<14} {printable(text)}", flush=True)
        status |= verdict == FAULT
    return status
