"""Maneuvers found in real recordings, against their labels, as Markdown tables.

python benchmarks/maneuvers.py

Needs the recordings in ../shared. Takes about half a minute.
"""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from measure import SHARED, heading, row

from roadwitness.context.maneuvers import ManeuverParams, Maneuvers
from roadwitness.graph import topics
from roadwitness.graph.bus import Bus
from roadwitness.graph.source import Skipped
from roadwitness.graph.topics import Published
from roadwitness.perception.ego.stage import Ego, EgoParams
from roadwitness.recordings.find import open_recording
from roadwitness.values import SECOND_NS
from roadwitness.values.driving import Maneuver, Motion
from roadwitness.values.sensors import GRAVITY_M_S2

DATA = SHARED / "data"
PHONE, CAN = DATA / "phone-and-can/dataset1_phone.csv", DATA / "phone-and-can/dataset1_car.csv"
BRAKING_CLIP = DATA / "bdd100k/info/06d54ae6-bf7ed032.json"
CALM = [*sorted(set(BRAKING_CLIP.parent.glob("*.json")) - {BRAKING_CLIP}), *sorted(DATA.glob("kitti-raw/*/*_sync"))]
NOISY_POSITIONS = DATA / "nmea/midnight-no-date.nmea"
SLACK_S = 1.0
ALONG, ACROSS = ("abrupt_stop", "harsh_acceleration", "severe_jerk"), ("sharp_turn", "swerving", "weaving", "side_slip")
# For each class: the maneuver that names it, those on its axis, and the words for it in the two sets' labels.
CLASSES = {
    "Braking": ("abrupt_stop", ALONG, ("freada", "sudden-brake")),
    "Turn": ("sharp_turn", ACROSS, ("curva", "-turn")),
    "Lane change": ("swerving", ACROSS, ("troca_faixa", "line-chg")),
    "Acceleration": ("harsh_acceleration", ALONG, ("aceleracao", "sudden-acc")),
    "Calm": ("", ALONG + ACROSS, ("nao_agressivo", "safe")),
}
Labels = Iterator[tuple[Path, str, float, float]]


class Found(NamedTuple):
    start_ns: int
    motions: list[Motion]
    maneuvers: list[Maneuver]
    bumps: list[Maneuver]

    def seconds(self, stamp_ns: int) -> float:
        return (stamp_ns - self.start_ns) / SECOND_NS

    def during(self, from_s: float, to_s: float) -> set[str]:
        return {m.name for m in self.maneuvers if self.seconds(m.start_ns) <= to_s and self.seconds(m.end_ns) >= from_s}


def _turned(samples: Iterable[Published], turn_rad: tuple[float, ...]) -> Iterator[Published]:
    rotation = cv2.Rodrigues(np.array(turn_rad, float))[0]
    for topic, value in samples:
        if topic is topics.IMU:
            accel, gyro = (np.array([value.accel_m_s2, value.gyro_rad_s]) @ rotation).tolist()
            value = replace(value, accel_m_s2=tuple(accel), gyro_rad_s=tuple(gyro))
        yield topic, value


@cache
def found(path: Path, *, imu: bool = True, turn_rad: tuple[float, ...] = (), sensitivity: float = 1.0) -> Found:
    recording, values = open_recording(path), defaultdict(list)
    wanted = (topics.FIX, topics.VELOCITY, topics.TF_STATIC, *[topics.IMU] * imu)
    samples = (sample for sample in recording.samples() if sample[0] in wanted and not isinstance(sample[1], Skipped))
    limits = {name: value / sensitivity for name, value in ManeuverParams() if name.endswith("_m_s2")}
    bus = Bus([Ego(EgoParams()), Maneuvers(ManeuverParams(**limits))])
    bus.listen(lambda topic, value: values[topic].append(value), topics.MOTION, topics.MANEUVERS, topics.ROAD_BUMPS)
    for sample in _turned(samples, turn_rad) if turn_rad else samples:
        bus.publish([sample])
    bus.flush()
    return Found(recording.start_ns, values[topics.MOTION], values[topics.MANEUVERS], values[topics.ROAD_BUMPS])


def ferreira() -> Labels:
    for path in sorted(DATA.glob("imu-ferreira/*/groundTruth.csv")):
        for label, from_s, to_s in list(csv.reader(path.read_text().splitlines()))[1:]:
            yield path.parent, label, float(from_s), float(to_s)


def mpu9250() -> Labels:
    """Each run of rows marked as an event, and each safe recording as a whole."""
    for path in sorted(DATA.glob("imu-mpu9250/*.csv")):
        marks = []
        for line in csv.DictReader(path.read_text().splitlines()):
            clock, _, microseconds = line["timestamp"].replace("_", " ").rpartition(":")
            time_s = datetime.strptime(clock, "%d-%m-%Y %H:%M:%S").timestamp() + int(microseconds) / 1e6
            marks.append((line["event_class"] == "1" or "safe" in path.name, time_s))
        for marked, run in groupby(marks, key=lambda mark: mark[0]):
            times_s = [time_s - marks[0][1] for _, time_s in run]
            if marked:
                yield path, "safe" if "safe" in path.name else path.name, times_s[0], times_s[-1]


def recall(labels: Labels) -> dict[str, list[int]]:
    """By class: its events, those with a maneuver on the right axis within a second, and those with the right name."""
    counts = {name: np.zeros(3, int) for name in CLASSES}
    for path, label, from_s, to_s in labels:
        name = next(name for name, (*_, words) in CLASSES.items() if any(word in label for word in words))
        slack_s = 0.0 if name == "Calm" else SLACK_S
        names = found(path).during(from_s - slack_s, to_s + slack_s)
        counts[name] += (1, not names.isdisjoint(CLASSES[name][1]), CLASSES[name][0] in names)
    return {name: count.tolist() for name, count in counts.items()}


def correlation_with_can(mean_over_s: float = 0.0) -> tuple[float, float]:
    """Forward and sideways, from when the mount is known. The car counts rightward as positive."""
    car, phone = pd.read_csv(CAN), found(PHONE)
    began = pd.Timestamp(pd.read_csv(PHONE, nrows=1).iloc[0, 0])
    motions = [motion for motion in phone.motions if motion.mount == "estimated"]
    times_s = np.array([phone.seconds(motion.stamp_ns) for motion in motions])
    table = pd.DataFrame([(m.forward_accel_m_s2, m.left_accel_m_s2) for m in motions], columns=["forward", "left"])
    for name, column in (("car forward", car["Acceleration Gs"]), ("car left", -car["Lateral Gs"])):
        table[name] = np.interp(times_s, (pd.to_datetime(car["Time"]) - began).dt.total_seconds(), column)
    table = table.groupby(times_s // mean_over_s).mean() if mean_over_s else table
    return table["forward"].corr(table["car forward"]), table["left"].corr(table["car left"])


def mountings_that_agree(count: int) -> tuple[int, int]:
    """Of so many random ones, and the events to agree on. The drive is gentle, so the thresholds are lowered."""

    def events(turn_rad: tuple[float, ...]) -> list[tuple[str, str, float]]:
        drive = found(PHONE, turn_rad=turn_rad, sensitivity=1.6)
        known_ns = next(motion.stamp_ns for motion in found(PHONE).motions if motion.mount == "estimated")
        return [(m.name, m.direction, drive.seconds(m.start_ns)) for m in drive.maneuvers if m.start_ns > known_ns]

    def same(a: list[tuple[str, str, float]], b: list[tuple[str, str, float]]) -> bool:
        return len(a) == len(b) and all(x[:2] == y[:2] and abs(x[2] - y[2]) < 0.5 for x, y in zip(a, b, strict=True))

    turns = np.random.default_rng(0).uniform(-2, 2, (count, 3)).tolist()
    return sum(same(events(()), events(tuple(turn))) for turn in turns), len(events(()))


def _listed(drive: Found, events: list[Maneuver]) -> str:
    return ", ".join(f"`{event.name}` at {drive.seconds(event.start_ns):.1f} s" for event in events) or "None"


def main() -> None:
    heading("Set", "Class", "Events", "Found", "With the right name")
    for title, labels in (("imu-ferreira", ferreira()), ("imu-mpu9250", mpu9250())):
        for name, (events, on_axis, named) in recall(labels).items():
            row(title, name, events, on_axis, named if name != "Calm" else "")
    heading("Recording", "Result")
    for title, span_s in (("each sample", 0.0), ("means over 1 s", 1.0)):
        row(f"phone-and-can, {title}", "{:.3f} forward, {:.3f} sideways".format(*correlation_with_can(span_s)))
    row("phone-and-can, 20 random mountings", "{} give the same {} events".format(*mountings_that_agree(20)))
    hardest_m_s2 = -pd.read_csv(CAN)["Acceleration Gs"].min() * GRAVITY_M_S2
    row(
        f"phone-and-can, whose car brakes at up to {hardest_m_s2:.1f} m/s²",
        _listed(found(PHONE), found(PHONE).maneuvers),
    )
    for title, drive in (
        (BRAKING_CLIP.stem, found(BRAKING_CLIP)),
        ("The same, GPS alone", found(BRAKING_CLIP, imu=False)),
    ):
        row(title, _listed(drive, drive.maneuvers + drive.bumps))
    for title, imu in (("Calm BDD100K clips and KITTI drives", True), ("The same, GPS alone", False)):
        row(title, f"{sum(len(found(path, imu=imu).maneuvers) for path in CALM)} maneuvers in {len(CALM)}")
    for path in (CAN, NOISY_POSITIONS):
        row(f"{path.name}, GPS alone", _listed(found(path), found(path).maneuvers))


if __name__ == "__main__":
    main()
