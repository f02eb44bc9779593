"""Traffic lights and brake lights in real pictures, as a Markdown table.

python benchmarks/lights.py

Needs the recordings and the checkpoint in ../shared. Takes about half a minute.
"""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import cv2
from measure import MODEL, SHARED, heading, row

from roadwitness.graph import topics
from roadwitness.graph.offline import OfflineRunner
from roadwitness.graph.topics import Topic
from roadwitness.models.cache import prepared_model
from roadwitness.perception.lights import COLOURS, light_colour
from roadwitness.pipeline.settings import from_assignments, from_mapping, resolve
from roadwitness.pipeline.stages import build_stages
from roadwitness.recordings.find import open_recording
from roadwitness.values.objects import VEHICLES

LEAD_CAR = SHARED / "data/kitti-lead-car"
# Model-labelled: in these drives no traffic light shines towards the camera, and no vehicle shows brake lights.
UNLIT_DRIVES = sorted(SHARED.glob("data/kitti-raw/*/*_sync"))
Values = dict[Topic[Any], list[Any]]


def colours_read() -> Counter[tuple[str, str]]:
    """By true colour and reading."""
    paths = (path for colour in COLOURS for path in (SHARED / "data/traffic-lights" / colour).iterdir())
    return Counter((path.parent.name, light_colour(cv2.imread(str(path)))) for path in paths)


def seen(path: Path, *assignments: str) -> Values:
    recording = open_recording(path)
    given = from_assignments([f"detector.model={MODEL}", *assignments])
    params = dict(resolve([*from_mapping(recording.settings, path.name), *given]))
    folder = prepared_model(params["detector"], recording.image_size)
    params["detector"] = params["detector"].model_copy(update={"model": str(folder)})
    runner, values = OfflineRunner(build_stages(params, with_detector=True)), defaultdict(list)
    runner.bus.listen(lambda topic, value: values[topic].append(value), topics.DETECTIONS, topics.TRACKS, topics.SCENE)
    runner.run(recording.samples())
    return values


def lead_car() -> tuple[int, int, int]:
    """Frames, those with a lead vehicle, and those in which its track has lit brake lights."""
    values = seen(LEAD_CAR, "depth.fov_deg=81.4", "depth.camera_height_m=1.65")
    lamps = [
        track.lamp
        for tracks, scene in zip(values[topics.TRACKS], values[topics.SCENE], strict=True)
        for track in tracks.objects
        if any(other.role == "lead" and other.track_id == track.track_id for other in scene.neighbours)
    ]
    return len(values[topics.SCENE]), len(lamps), lamps.count("braking")


def unlit(path: Path) -> Counter[str]:
    values = seen(path)
    boxes = [item for frame in values[topics.DETECTIONS] for item in frame.objects]
    return Counter(
        vehicles=sum(item.label in VEHICLES for item in boxes),
        braking=sum(item.lamp == "braking" for item in boxes),
        lights=sum(item.label == "traffic_light" for item in boxes),
        coloured=sum(item.lamp in COLOURS for item in boxes),
        frames=len(values[topics.SCENE]),
        governed=sum(scene.traffic_light != "unknown" for scene in values[topics.SCENE]),
    )


def main() -> None:
    heading("Measure", "Result")
    read = colours_read()
    right = sum(read[colour, colour] for colour in COLOURS)
    row("Traffic lights read right", f"{right} of {read.total()}, {right / read.total():.1%}")
    row("Read as another colour", sum(n for (true, said), n in read.items() if said not in (true, "unknown")))
    row("Red read as green", read["red", "green"])
    row("kitti-lead-car: frames, with a lead, with its brake lights lit", "{}, {}, {}".format(*lead_car()))
    counts = sum(map(unlit, UNLIT_DRIVES), Counter())
    for title, part, whole in (
        ("vehicle boxes read as braking", "braking", "vehicles"),
        ("boxes taken for a light and given a colour", "coloured", "lights"),
        ("frames in which a light is believed", "governed", "frames"),
    ):
        row(f"KITTI drives: {title}", f"{counts[part]} of {counts[whole]}")


if __name__ == "__main__":
    main()
