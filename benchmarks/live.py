"""The live graph over DDS on loopback: latency, overload, how soon faults show, and memory. Needs `make ros`."""

import argparse
import os
import signal
import sys
import time
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
from measure import MODEL, SHARED, heading, row

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path.insert(0, str(TESTS))
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

from dds import NODE, Domain, children, free_port  # noqa: E402
from devices import Receiver, bursts  # noqa: E402
from helpers import roadwitness  # noqa: E402

from roadwitness.graph import topics  # noqa: E402
from roadwitness.graph.topics import Topic  # noqa: E402
from roadwitness.live.plan import Choices, plan  # noqa: E402

DRIVE = SHARED / "data/kitti-raw/2011_09_26/2011_09_26_drive_0005_sync"


def publication_times(domain: Domain, topic: Topic) -> list[tuple[bytes, int]]:
    """Each message's stamp, as its bytes, and when DDS says that it was published."""
    times: list[tuple[bytes, int]] = []
    domain.listen(topic, callback=lambda data, info: times.append((data[4:12], info["source_timestamp"])), raw=True)
    return times


def latency(folder: Path, *, separate: bool, rate: int) -> None:
    """The player is always a process of its own. It publishes a frame's calibration, decodes it, and publishes it."""
    settings = [
        f"replay.recording={DRIVE}",
        f"detector.model={MODEL}",
        f"replay.rate={rate}",
        f"replay.loop={rate > 1}",
    ]
    graph = plan(Choices.of("stereo_rig", None, [*settings, "live.foxglove=false"]))
    stages = graph.processes[0][1:]
    with Domain(folder) as domain:
        sent, made = publication_times(domain, topics.LEFT_INFO), publication_times(domain, topics.RISKS)
        for nodes in [*([[name] for name in stages] if separate else [stages]), ["replay"]]:
            player = domain.start(*NODE, *nodes, *graph.arguments, *graph.ros_arguments)
        if rate > 1:
            domain.until(lambda: made)
            time.sleep(30)
        else:
            player.wait()
        results, latest, spans_ms = len(made), {}, []
        frames = len(sent) if rate > 1 else len(list((DRIVE / "image_02/data").iterdir()))
        for time_ns, is_result, stamp in sorted(
            [(t, False, s) for s, t in sent[:]] + [(t, True, s) for s, t in made[:]]
        ):
            if not is_result:
                latest[stamp] = time_ns
            elif stamp in latest:
                spans_ms.append((time_ns - latest[stamp]) / 1e6)
    median, p95 = np.percentile(spans_ms, (50, 95))
    thirds = " / ".join(f"{np.percentile(part, 95):.0f}" for part in np.array_split(spans_ms, 3))
    processes = "separate" if separate else "one"
    row(
        processes,
        10 * rate,
        f"{results} of {frames}",
        f"{median:.0f}",
        f"{p95:.0f}",
        f"{max(spans_ms):.0f}",
        thirds,
    )


def seconds_until(domain: Domain, node: str, words: str, level: int) -> str:
    started_s = time.monotonic()
    return f"{domain.says(node, words, level=level)[0] - started_s:.1f}"


def kills(folder: Path) -> None:
    with Domain(folder) as domain:
        risks, stamps = domain.values(topics.RISKS), []
        domain.listen(topics.LEFT_INFO, callback=lambda info: stamps.append((info.header.stamp.sec, time.monotonic())))
        options = ("--replay", DRIVE, "--model", MODEL, "--separate", "--loop", "--record", "--foxglove")
        graph = domain.live("stereo_rig", *options, f"--set=foxglove.port={free_port()}")
        noticed_s = domain.says("tracker", "time went backwards")[0]
        looped_s = next(later[1] for earlier, later in pairwise(stamps[:]) if later[0] < earlier[0])
        row("The bag loops", f"{noticed_s - looped_s:.1f}", "")
        shown, back = [], []
        for name in [command[3] for command in children(graph.pid).values()]:
            domain.more(risks, 10)
            os.kill(next(pid for pid, command in children(graph.pid).items() if command[3] == name), signal.SIGKILL)
            killed_s = time.monotonic()
            shown.append(seconds_until(domain, name, "stopped reporting", 3))
            domain.until(lambda name=name: domain.reports[name][-1][1] < 3)
            domain.more(risks, 1)
            back.append(time.monotonic() - killed_s)
        row(f"Each of {len(shown)} nodes is killed, at worst", max(shown, key=float), f"{max(back):.1f}")


def dashcam(folder: Path, minutes: float) -> None:
    """The profile as shipped, with the chip's model and a receiver's capture. The camera gives 720p JPEG."""
    (video := folder / "road").mkdir()
    with av.open(SHARED / "data/dashcam/highway.mp4") as container:
        for number, frame in enumerate(islice(container.decode(video=0), None, None, 3)):
            cv2.imwrite(str(video / f"{number:04}.jpg"), frame.to_ndarray(width=1280, height=720, format="bgr24"))
    model = folder / "model"
    roadwitness("model", "pi_dashcam", "--model", MODEL, "--out", model).check_returncode()
    capture = bursts((SHARED / "data/nmea/drive-25-min.log").read_bytes())
    settings = [f"camera.source={video}", "camera.loop=true", f"gps.device={folder}/gps", "recorder.quota_gb=0.5"]
    options = [
        "pi_dashcam",
        "--model",
        model,
        *(f"--set={text}" for text in (*settings, f"foxglove.port={free_port()}")),
    ]
    with Domain(folder) as domain, Receiver(folder / "gps", capture) as receiver:
        flag = folder / "unplugged"
        graph = domain.start(sys.executable, TESTS / "devices.py", flag, "roadwitness", "live", *options)
        domain.says("risk", level=0)

        def memory_mb(key: str) -> str:
            status = dict(line.split(":", 1) for line in Path(f"/proc/{graph.pid}/status").read_text().splitlines())
            return f"{int(status[key].split()[0]) * 1024 / 1e6:.0f}"

        heading("Dashcam, minute", "Resident, MB", "Peak, MB", "Results a second")
        started_s = time.monotonic()
        for share in (0.05, 0.25, 0.5, 0.75, 1.0):
            time.sleep(max(0.0, started_s + 60 * minutes * share - time.monotonic()))
            row(f"{minutes * share:g}", memory_mb("VmRSS"), memory_mb("VmHWM"), domain.says("risk")[3]["rate_hz"])
        heading("Fault", "Shown after, s", "Working again after plugging in, s")
        gone = video.with_suffix(".gone")
        for name, stage, unplug, plug in (
            ("camera", "detector", lambda: video.rename(gone), lambda: gone.rename(video)),
            ("imu", "ego", flag.touch, flag.unlink),
            ("gps", "ego", receiver.unplug, receiver.plug),
        ):
            unplug()
            shown = seconds_until(domain, name, "", 2)
            domain.says(stage, "silent")
            plug()
            row(f"{name} is unplugged", shown, seconds_until(domain, stage, "", 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["latency", "kills", "dashcam"])
    parser.add_argument("--minutes", type=float, default=20, help="Of the dashcam's run")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if "latency" in options.parts:
            heading(
                "Processes", "Fed at, Hz", "Frames", "Median, ms", "95%, ms", "Worst, ms", "95% by third of the run"
            )
            for rate in (1, 10):
                for separate in (False, True):
                    latency(Path(scratch), separate=separate, rate=rate)
        if "kills" in options.parts:
            heading("Fault", "Shown after, s", "Results again after, s")
            kills(Path(scratch))
        if "dashcam" in options.parts:
            dashcam(Path(scratch), options.minutes)


if __name__ == "__main__":
    main()
