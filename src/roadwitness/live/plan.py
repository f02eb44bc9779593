"""From a profile to the processes that make up a live graph. `roadwitness live` and the launch files share it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from platformdirs import user_data_path

from roadwitness.drivers.catalog import DRIVERS
from roadwitness.drivers.replay import ReplayParams
from roadwitness.errors import InputError
from roadwitness.perception.detection.card import CARD_FILE, ModelCard
from roadwitness.perception.detection.stage import DetectorParams
from roadwitness.pipeline.nodes import LiveParams
from roadwitness.pipeline.settings import Setting, from_assignments, from_mapping, from_profile, resolve, section
from roadwitness.pipeline.stages import STAGES
from roadwitness.recordings.params import InputParams

CONFIG = Path(__file__).with_name("config")


def default_model_folder() -> Path:
    return user_data_path("roadwitness") / "model"


@dataclass(frozen=True)
class Choices:
    """Parameter files, then assignments. A later one wins."""

    files: tuple[Path, ...]
    assignments: tuple[str, ...]

    @classmethod
    def of(cls, profile: str, config: Path | None = None, assignments: Sequence[str] = ()) -> "Choices":
        """`profile` is the name of a shipped one, or a path."""
        shipped = {path.stem: path for path in sorted(CONFIG.glob("*.yaml"))}
        if not (path := shipped.get(profile, Path(profile).expanduser())).is_file():
            raise InputError(f"There is no profile {profile}. Name a parameter file, or one of: {', '.join(shipped)}.")
        return cls(tuple(file.absolute() for file in (path, config) if file), tuple(assignments))

    @cached_property
    def settings(self) -> list[Setting]:
        return [
            *(setting for file in self.files for setting in from_profile(file)),
            *from_assignments(self.assignments),
        ]

    @property
    def arguments(self) -> list[str]:
        return [*(f"--config={file}" for file in self.files), *(f"--set={text}" for text in self.assignments)]


def vehicle_detector(params: DetectorParams) -> DetectorParams:
    """A vehicle may be offline or weak, so nothing is downloaded or exported, and no other model stands in."""
    folder = Path(params.model).expanduser() if params.model else default_model_folder()
    if not (folder / CARD_FILE).is_file():
        raise InputError(
            f"Live sensors need a prepared detector, and {folder} is none. Make one with `roadwitness model`, on any "
            "computer, and name its folder with --model or detector.model."
        )
    if params.backend == "onnxruntime" and not ModelCard.read(folder).file.endswith(".onnx"):
        raise InputError(
            f"{folder} was prepared for OpenVINO, but detector.backend is onnxruntime. Prepare it with this profile, "
            "as in `roadwitness model pi_dashcam`, or set detector.backend=auto."
        )
    return params.model_copy(update={"model": str(folder), "streams": 1})


def driver_names(live: LiveParams) -> list[str]:
    names = list(dict.fromkeys(live.drivers.replace(",", " ").split()))
    if unknown := [name for name in names if name not in DRIVERS]:
        raise InputError(f"live.drivers: there is no driver {unknown[0]}. There are: {', '.join(DRIVERS)}.")
    if {"camera", "stereo_camera"} <= set(names):
        raise InputError("live.drivers: camera and stereo_camera would both publish the left image. Choose one.")
    return names


def sink_names(live: LiveParams) -> list[str]:
    wanted = {"recorder": live.record, "foxglove": live.foxglove, "alert": live.alert}
    return [name for name, is_wanted in wanted.items() if is_wanted]


@dataclass(frozen=True)
class Plan:
    processes: list[list[str]]
    """The nodes of each."""
    arguments: list[str]
    live: LiveParams
    replaying: bool

    def arguments_for(self, nodes: Sequence[str]) -> list[str]:
        """A camera's URL may hold a password, so it goes only to the process that needs it."""
        own = tuple(f"--set={node}." for node in nodes)
        return [text for text in self.arguments if "://" not in text or text.startswith(("--config", *own))]

    @property
    def ros_arguments(self) -> list[str]:
        return ["--ros-args", "-p", "use_sim_time:=true"] if self.replaying else []


def plan(choices: Choices) -> Plan:
    """With `replay.recording`, that takes the drivers' place, and the detector is prepared as `run` would."""
    recording = section(choices.settings, ReplayParams).recording
    if replaying := bool(recording):
        known = _from_recording(Path(recording).expanduser(), choices.settings)
        # That a vehicle records is no reason to record its recordings again.
        choices = Choices(choices.files, ("live.record=false", *choices.assignments, *known))
    live, detector = section(choices.settings, LiveParams), section(choices.settings, DetectorParams)
    blind = replaying and not detector.model
    if not blind:
        vehicle_detector(detector)
    nodes = [
        *(["replay"] if replaying else driver_names(live)),
        *(name for name in STAGES if not (blind and name == "detector")),
        *sink_names(live),
    ]
    return Plan([[name] for name in nodes] if live.separate else [nodes], choices.arguments, live, replaying)


def _from_recording(recording: Path, settings: list[Setting]) -> list[str]:
    """What the recording says of itself, where the user has not spoken, and the detector prepared for its camera."""
    from roadwitness.models.cache import prepared_model
    from roadwitness.pipeline.preflight import check_cameras
    from roadwitness.recordings.find import open_recording

    source = open_recording(recording, section(settings, InputParams))
    given = {setting[:2] for setting in settings}
    known = [s for s in from_mapping(source.settings, source.description) if s[:2] not in given]
    model = ""
    if source.image_size:
        check_cameras(source, resolve(settings))
        model = str(prepared_model(section(settings, DetectorParams), source.image_size).absolute())
    return [*(f"{s.stage}.{s.name}={s.value}" for s in known), f"detector.model={model}"]
