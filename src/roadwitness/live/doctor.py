"""Trying each thing that a profile needs, before the graph is started."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from threading import Event, Timer
from time import perf_counter
from typing import Any

import numpy as np

from roadwitness.drivers.driver import DeviceError, Driver
from roadwitness.errors import InputError
from roadwitness.graph.sink import Sink
from roadwitness.live.members import build_member
from roadwitness.live.plan import driver_names, sink_names
from roadwitness.live.requirements import require_ros
from roadwitness.perception.detection.stage import Detector
from roadwitness.pipeline.nodes import LiveParams, Member
from roadwitness.pipeline.settings import Setting, resolve, section
from roadwitness.pipeline.stages import STAGES
from roadwitness.recordings.recorder.sink import RecorderParams

FINE, DOUBT, FAULT = "ok", "note", "FIX"
LISTEN_S, ENOUGH_SAMPLES = 7.0, 4
TIMED_FRAMES = 5
RECEIVE_BUFFER, NEEDED_BUFFER_BYTES = Path("/proc/sys/net/core/rmem_max"), 4_194_304
Finding = tuple[str, str]
Maker = Callable[[str], Member]


def examine(settings: Sequence[Setting]) -> Iterator[tuple[str, str, str]]:
    """Verdict, subject and what was found."""
    live = section(settings, LiveParams)

    def member(name: str) -> Member:
        return build_member(name, resolve(settings, [name])[name], settings)

    checks: dict[str, Callable[[], Finding]] = {
        "ROS": _ros,
        "network": partial(_network, live),
        "detector": lambda: _detector(member("detector"), live),
        "stages": partial(_stages, member),
    }
    checks |= {name: partial(_driver, name, member) for name in driver_names(live)}
    checks |= {name: partial(_sink, name, member) for name in sink_names(live)}
    for subject, check in checks.items():
        try:
            verdict, text = check()
        except (InputError, DeviceError) as error:
            verdict, text = FAULT, str(error)
        yield verdict, subject, text


def _ros() -> Finding:
    require_ros()
    return FINE, "rclpy and every message package are there."


def _network(live: LiveParams) -> Finding:
    if live.network == "open":
        return DOUBT, "DDS is open: whoever is on the network can subscribe to the camera."
    with suppress(OSError):
        if int(RECEIVE_BUFFER.read_text()) < NEEDED_BUFFER_BYTES:
            advice = f"sysctl -w net.core.rmem_max={NEEDED_BUFFER_BYTES} net.core.wmem_max={NEEDED_BUFFER_BYTES}"
            return DOUBT, f"Socket buffers are small, so raw images between processes may be late or lost: {advice}"
    return FINE, "DDS stays on this machine."


def _detector(detector: Member, live: LiveParams) -> Finding:
    assert isinstance(detector, Detector)
    card, started_s = detector.card, perf_counter()
    for _ in range(TIMED_FRAMES):
        detector.backend(np.zeros((card.height, card.width, 3), np.uint8))
    rate_hz = TIMED_FRAMES / (perf_counter() - started_s)
    text = f"{card.name} ({card.precision}, {card.width}x{card.height}) runs {rate_hz:.1f} times a second."
    if rate_hz < live.min_rate_hz:
        return FAULT, f"{text} Prepare a smaller one, with detector.input_kilopixels."
    return FINE, text


def _stages(member: Maker) -> Finding:
    for name in STAGES:
        if name != Detector.name:
            member(name)
    return FINE, "Their parameters and fitted models load."


def _driver(name: str, member: Maker) -> Finding:
    driver = member(name)
    assert isinstance(driver, Driver)
    stopping, heard = Event(), 0
    timer = Timer(0 if all(topic.qos.latched for topic in driver.outputs) else LISTEN_S, stopping.set)
    timer.start()
    try:
        samples: Any = driver.samples(stopping)
        with closing(samples):
            for heard, _ in enumerate(samples, 1):
                if heard >= ENOUGH_SAMPLES:
                    break
    finally:
        timer.cancel()
    found = ", ".join(f"{key}: {value}" for key, value in driver.details.items())
    if not heard and not driver.outputs[0].qos.latched:
        return FAULT, f"Nothing came in {LISTEN_S:g} s. {driver.warning}"
    return (DOUBT, f"{driver.warning} ({found})") if driver.warning else (FINE, found)


def _sink(name: str, member: Maker) -> Finding:
    sink = member(name)
    assert isinstance(sink, Sink)
    sink.close()
    if sink.warning:
        return FAULT, sink.warning
    if isinstance(sink.params, RecorderParams):
        return _room(sink.params)
    return FINE, ", ".join(sink.details.values()) or "ready"


def _room(params: RecorderParams) -> Finding:
    free_gb = shutil.disk_usage(params.path).free / 1e9
    text = f"{params.path} has {free_gb:.1f} GB free, for a quota of {params.quota_gb:g}."
    return FINE if free_gb >= params.quota_gb else DOUBT, text
