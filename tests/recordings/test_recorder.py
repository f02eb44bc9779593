import errno
import json
import math
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import yaml
from helpers import at, pictures, read, seconds, track
from rosbags.rosbag2 import Reader

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.messages.standard import compressed
from roadwitness.recordings.bags.bag import Bag
from roadwitness.recordings.bags.metadata import offered_qos
from roadwitness.recordings.recorder.sink import Recorder, RecorderParams
from roadwitness.values.crash import Impact
from roadwitness.values.objects import CollisionWarning, Risk
from roadwitness.values.sensors import LEFT_FRAME, Frame, Imu, Transform, Transforms, Velocity

NOISE = np.random.default_rng(0).integers(0, 255, (64, 96, 3), np.uint8)


def recorder(folder, **params):
    return Recorder(RecorderParams(folder=str(folder), **{"part_s": 2, "before_s": 2, "after_s": 2} | params))


def drive(sink, start_s, end_s, pixels=NOISE):
    """Ten frames and IMU samples a second, with the wall clock keeping step."""
    for n in range(round(10 * start_s), round(10 * end_s)):
        sink.tick(n / 10)
        sink.take(topics.IMU, Imu(at(n / 10), (0.0, 0.0, 9.8), (0.0, 0.0, 0.0)))
        if pixels is not None:
            sink.take(topics.LEFT, Frame(at(n / 10), LEFT_FRAME, pixels, b""))


def warning(time_s):
    risk = Risk(0, "front", (0, 1, 0), 0.9, (0,) * 6, *[1.0] * 8, ())
    return topics.WARNINGS, CollisionWarning(at(time_s), at(time_s), True, "Look out.", 0.9, track(10, 0), risk)


def impact(time_s):
    stamps = (at(time_s), at(time_s - 0.2), at(time_s - 0.1))
    return topics.IMPACTS, Impact(*stamps, 5.0, 0.0, 120.0, False, False, 100.0, (9.0,), "none", (), math.nan)


def times(bag):
    return [round(seconds(sample.stamp_ns), 1) for sample in read(bag)[topics.IMU]]


def failing(number):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    return fail


def only(folder, kind):
    (found,) = (folder / kind).iterdir()
    return found


def test_a_drive_is_one_bag_of_several_files_that_other_readers_open(tmp_path):
    sink = recorder(tmp_path)
    sink.take(topics.TF_STATIC, Transforms(0, (Transform("base_link", "imu_link", (1, 0, 0), (0, 0, 0, 1)),)))
    drive(sink, 0, 7, pictures(1)[0])
    sink.take(topics.WHEEL, Velocity(at(7), 3.0))
    sink.close()
    bag = only(tmp_path, "drives")
    assert len(list(bag.glob("*.mcap"))) == 4
    assert yaml.safe_load((bag / "metadata.yaml").read_text())["rosbag2_bagfile_information"]["version"] == 8
    with Reader(bag) as reader:
        assert sum(c.topic == topics.LEFT.full_name for c, _, _ in reader.messages()) == 70
        assert reader.topics["/tf_static"].connections[0].ext.offered_qos_profiles == [offered_qos(topics.TF_STATIC)]
        assert reader.duration == pytest.approx(7e9, abs=1e6)
    last = read(bag / "part_000003.mcap")
    assert (len(last[topics.LEFT]), len(last[topics.WHEEL]), len(last[topics.TF_STATIC])) == (10, 1, 1)


def test_it_syncs_every_second_and_a_file_cut_at_any_byte_opens_up_to_its_last_sync(tmp_path, monkeypatch):
    sink, synced, real = recorder(tmp_path, part_s=60), [], os.fsync
    drive(sink, 0, 0.1, None)
    part = only(tmp_path, "drives") / "part_000000.mcap"
    monkeypatch.setattr(os, "fsync", lambda descriptor: (real(descriptor), synced.append((part.stat().st_size, n))))
    for n in range(1, 20):
        drive(sink, n / 10, (n + 1) / 10, None)
    whole = part.read_bytes()
    assert max(np.diff([0, *(count for _, count in synced), 20])) <= 10

    for size in range(synced[0][0], len(whole) + 1):
        (cut := tmp_path / "cut.mcap").write_bytes(whole[:size])
        assert Bag(cut, [cut]).channels[topics.IMU.full_name].count >= max(n for end, n in synced if end <= size)


@pytest.mark.parametrize("tail", [b"", bytes(4096), b"\x06" + b"\xff" * 100])
def test_after_a_power_cut_at_an_impact_the_next_start_repairs_the_drive_and_collects_the_clip(tmp_path, tail):
    sink = recorder(tmp_path / "before")
    drive(sink, 0, 9.5)
    sink.take(*impact(9.4))
    shutil.copytree(tmp_path / "before", folder := tmp_path / "after")
    with max(only(folder, "drives").glob("*.mcap")).open("ab") as file:
        file.write(tail)
    recorder(folder).close()
    clip = only(folder, "clips")
    assert times(clip) == [n / 10 for n in range(60, 95)]
    assert "delta_v" in (clip / "impact-1.yaml").read_text()
    with Reader(only(folder, "drives")) as reader:
        assert reader.topics[topics.IMU.full_name].msgcount == 95


def test_calm_footage_goes_first_oldest_first_and_clips_stay(tmp_path):
    (tmp_path / "drives/holiday").mkdir(parents=True)
    (mine := tmp_path / "drives/holiday/part_000000.mcap").write_text("not the recorder's")
    sink = recorder(tmp_path, quota_gb=0.003)
    drive(sink, 0, 5)
    sink.take(*warning(4.9))
    drive(sink, 5, 120)
    sink.close()
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.mcap")) <= 3e6 * 1.01
    kept, clip = times(next(tmp_path.glob("drives/0*"))), only(tmp_path, "clips")
    assert kept == [n / 10 for n in range(1200 - len(kept), 1200)]
    assert 200 < len(kept) < 1000
    assert times(clip) == [n / 10 for n in range(20, 80)]
    assert json.loads((clip / "clip.json").read_text())["events"][0]["text"] == "Look out."
    assert mine.exists()


def test_when_clips_fill_the_quota_the_oldest_go_but_never_an_impact(tmp_path):
    sink = recorder(tmp_path, quota_gb=0.004)
    for start_s in range(0, 150, 10):
        drive(sink, start_s, start_s + 10)
        sink.take(*(impact if start_s == 0 else warning)(start_s + 9.9))
    sink.close()
    events = [json.loads(path.read_text())["events"][0] for path in sorted(tmp_path.glob("clips/*/clip.json"))]
    assert events[0]["kind"] == "impact"
    assert 2 < len(events) < 10
    assert [round(seconds(event["unix_ns"])) for event in events[1:]] == list(range(170 - 10 * len(events), 151, 10))


def test_events_that_overlap_share_a_clip(tmp_path):
    sink = recorder(tmp_path)
    for start_s in (0, 3):
        drive(sink, start_s, start_s + 3)
        sink.take(*warning(start_s + 2.9))
    drive(sink, 6, 14)
    sink.close()
    assert times(only(tmp_path, "clips"))[-1] == 7.9


def test_time_going_back_starts_a_new_drive(tmp_path):
    sink = recorder(tmp_path)
    drive(sink, 0, 3)
    drive(sink, 0, 2)
    sink.close()
    assert [len(times(bag)) for bag in sorted((tmp_path / "drives").iterdir())] == [30, 20]


def test_a_failing_disk_is_reported_and_recording_resumes(tmp_path, monkeypatch):
    sink = recorder(tmp_path)
    drive(sink, 0, 3)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", failing(errno.ENOSPC))
        drive(sink, 3, 5)
    assert "No space left" in sink.warning
    drive(sink, 5, 12)
    assert not sink.warning
    sink.close()
    assert {0.0, 2.9, 11.9} <= set(times(only(tmp_path, "drives")))
    with Reader(only(tmp_path, "drives")) as reader:
        assert reader.topics[topics.IMU.full_name].msgcount == len(times(only(tmp_path, "drives")))


def test_a_disk_that_fails_at_the_start_does_not_keep_the_graph_from_starting(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(type(tmp_path), "mkdir", failing(errno.EROFS))  # Python 3.10 keeps its own os.mkdir.
        sink = recorder(tmp_path / "card")
    assert "not recording" in sink.warning
    drive(sink, 0, 7)
    sink.close()
    assert times(only(tmp_path / "card", "drives"))[-1] == 6.9


def test_a_folder_that_cannot_be_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot record to"):
        recorder(tmp_path / "file/recordings")


def test_a_part_that_cannot_be_read_just_now_is_not_lost(tmp_path, monkeypatch):
    drive(recorder(tmp_path / "before"), 0, 1.5)
    shutil.copytree(tmp_path / "before", folder := tmp_path / "after")
    with monkeypatch.context() as patch:
        patch.setattr("mcap.stream_reader.read_magic", failing(errno.EIO))
        recorder(folder).close()
    assert times(only(folder, "drives"))[0] == 0


@pytest.mark.parametrize("offset_s", [-3600, -3, 3, 3600])
@pytest.mark.parametrize("topic", [topics.WHEEL, topics.IMU])
def test_a_sensor_on_another_clock_changes_neither_the_parts_nor_the_clip(tmp_path, topic, offset_s):
    sink = recorder(tmp_path, before_s=1, after_s=1, part_s=10)
    for n in range(400):
        sink.tick(n / 10)
        sink.take(topics.LEFT, Frame(at(n / 10), LEFT_FRAME, NOISE, b""))
        odd_ns = at(n / 10 + offset_s)
        sink.take(topic, Velocity(odd_ns, 3.0) if topic is topics.WHEEL else Imu(odd_ns, (0, 0, 9.8), (0, 0, 0)))
        if n == 250:
            sink.take(*warning(25))
    sink.close()
    assert len(list(only(tmp_path, "drives").glob("*.mcap"))) == 4
    assert [path.name for path in only(tmp_path, "clips").glob("*.mcap")] == ["part_000002.mcap"]


def test_gps_alone_is_recorded(tmp_path):
    sink = recorder(tmp_path)
    for now_s, time_s in enumerate([*range(6), *range(3)]):
        sink.tick(now_s)
        sink.take(topics.VELOCITY, Velocity(at(time_s), 3.0))
    sink.close()
    assert [len(list(bag.glob("*.mcap"))) for bag in sorted((tmp_path / "drives").iterdir())] == [3, 2]


@pytest.mark.parametrize("pattern", ["card", "card/drives", "card/drives/*", "card/clips/*", "card/drives/*/*0.mcap"])
def test_recording_goes_on_when_the_user_moves_files_away(tmp_path, pattern):
    sink = recorder(tmp_path / "card")
    drive(sink, 0, 5)
    sink.take(*warning(4.9))
    next(tmp_path.glob(pattern)).rename(tmp_path / "moved")
    drive(sink, 5, 20)
    sink.take(*warning(19.9))
    assert not sink.warning
    with pytest.raises(InputError, match="Another recorder"):
        recorder(tmp_path / "card")
    sink.close()
    assert set(times(only(tmp_path / "card", "drives"))) >= {n / 10 for n in range(60, 200)}
    for bag in tmp_path.glob("card/*/0*"):
        if list(bag.glob("*.mcap")):
            with Reader(bag) as reader:
                assert sum(1 for _ in reader.messages()) == reader.message_count
    assert times(max(tmp_path.glob("card/clips/*")))[-1] == 19.9


def test_a_jpeg_waits_for_a_slow_disk_without_its_pixels(tmp_path):
    sink, frame = recorder(tmp_path), compressed(Frame(at(0), LEFT_FRAME, NOISE, b""))
    waiting = sink.for_waiting(topics.LEFT, frame)
    assert not hasattr(waiting, "pixels")
    sink.take(topics.LEFT, waiting)
    sink.close()
    assert read(only(tmp_path, "drives"))[topics.LEFT][0].encoded == frame.encoded


def test_a_vehicle_does_not_load_the_bag_readers():
    code = "import sys, roadwitness.pipeline.nodes, roadwitness.live.arrivals; print('rosbags.rosbag2' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_two_recorders_cannot_share_a_folder(tmp_path):
    first = recorder(tmp_path)
    with pytest.raises(InputError, match="Another recorder"):
        recorder(tmp_path)
    first.close()
