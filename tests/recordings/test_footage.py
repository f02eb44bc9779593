import json
import shutil
import zipfile

import av
import cv2
import numpy as np
import pytest
from helpers import pictures, read, write_video
from hypothesis import given, settings
from hypothesis import strategies as st

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.recordings.find import find_recordings, open_recording
from roadwitness.recordings.params import InputParams

CLIP, START_MS = "0a1b2c3d-4e5f6a7b", 1_500_000_000_000
LOG = "time,speed\n" + "".join(f"{1_700_000_000 + n},10\n" for n in range(9))


def info(**changes):
    motion = [{"timestamp": START_MS + 20 * n, "x": -1.0, "y": 0.0, "z": 0.1} for n in range(50)]
    place = {"timestamp": START_MS + 300, "latitude": 40.7, "longitude": -74.0, "speed": 5.0, "course": 0.0}
    content = {"startTime": START_MS, "endTime": START_MS + 1000, "timelapse": False, "locations": [place]}
    return json.dumps(content | {"accelerometer": motion, "gyro": motion} | changes)


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def seconds(values, zero_ns=None):
    return [(value.stamp_ns - (zero_ns or values[0].stamp_ns)) / 1e9 for value in values]


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_video_is_turned_upright_by_its_metadata(tmp_path, rotation):
    (picture,) = pictures(1)
    stored = np.rot90(picture, -rotation // 90)
    frame = read(write_video(tmp_path / "clip.mov", [stored] * 2, rotation=rotation))[topics.LEFT][0]
    assert frame.pixels.shape == picture.shape
    assert np.abs(frame.pixels - picture.astype(int)).mean() < 3


def test_a_variable_frame_rate_keeps_each_frames_own_time(tmp_path):
    times_s = [0, 0.033, 0.066, 0.2, 0.233, 0.7]
    assert seconds(read(write_video(tmp_path / "clip.mov", pictures(6), times_s))[topics.LEFT]) == pytest.approx(
        times_s
    )


def test_a_damaged_packet_costs_few_frames_and_a_cut_off_file_is_named(tmp_path):
    path = write_video(tmp_path / "clip.mp4", pictures(30))
    with av.open(path) as container:
        last = [packet.pos for packet in container.demux() if packet.size][-1]
    data = bytearray(path.read_bytes())
    data[last : last + 8] = b"\xff" * 8
    path.write_bytes(data)
    values = read(path)
    assert (len(values[topics.LEFT]), len(values["skipped"])) == (29, 1)
    path.write_bytes(data[:last])
    with pytest.raises(InputError, match=r"clip\.mp4 is not a video.*cut off"):
        read(path)


def test_a_playlist_that_calls_itself_a_video_is_not_followed(tmp_path):
    write_video(tmp_path / "other.mp4", pictures(2))
    with pytest.raises(InputError, match="not a video"):
        read(put(tmp_path / "clip.mp4", f"ffconcat version 1.0\nfile '{tmp_path}/other.mp4'\n"))


@pytest.mark.parametrize("log_name", ["clip.csv", "CLIP_gps.CSV"])
@pytest.mark.parametrize("offset_s", [0, 2.5, -1])
def test_a_log_beside_a_video_starts_with_it_unless_an_offset_says_otherwise(tmp_path, log_name, offset_s):
    video = write_video(tmp_path / "clip.mp4", pictures(3))
    put(tmp_path / log_name, LOG)
    put(tmp_path / "clip_2.csv", LOG)
    values = read(video, time_offset_s=offset_s)
    assert seconds(values[topics.LEFT], values[topics.VELOCITY][0].stamp_ns)[0] == offset_s


def test_a_log_of_another_name_is_found_in_the_folder_or_named_but_never_guessed(tmp_path):
    video, log = write_video(tmp_path / "clip.mp4", pictures(3)), put(tmp_path / "trip.csv", LOG)
    assert [len(values[topics.VELOCITY]) for values in (read(video), read(tmp_path), read(video, logs=str(log)))] == [
        0,
        9,
        9,
    ]
    put(tmp_path / "other trip.csv", LOG)
    with pytest.raises(InputError, match="Several logs could belong"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("names", "listed", "times_s"),
    [
        (["f1.jpg", "f2.JPG", "f10.png"], None, [0, 0.2, 0.4]),
        (["1700000000.25.png", "1700000000.5.png", "1700000001.png"], None, [0, 0.25, 0.75]),
        (["cam_1700000000000.jpg", "cam_1700000000040.jpg", "cam_1700000000100.jpg"], None, [0, 0.04, 0.1]),
        (["0.png", "1.png", "2.png"], "5.0\n5.5\n5.6\n", [0, 0.5, 0.6]),
    ],
)
def test_frames_are_read_in_order_with_the_best_times_to_be_had(tmp_path, names, listed, times_s):
    for name, picture in zip(names, pictures(3), strict=True):
        cv2.imwrite(str(tmp_path / name), picture)
    if listed:
        put(tmp_path / "timestamps.txt", listed)
    frames = read(tmp_path, frame_rate_hz=5)[topics.LEFT]
    assert seconds(frames) == pytest.approx(times_s)
    assert [int(frame.pixels[9, 9, 2]) for frame in frames] == pytest.approx([40, 45, 50], abs=2)


def test_a_first_frame_of_another_size_is_the_one_that_is_skipped(tmp_path):
    for n, picture in enumerate([*pictures(1, 50), *pictures(3)]):
        cv2.imwrite(str(tmp_path / f"{n}.png"), picture)
    assert [frame.number for frame in read(tmp_path)[topics.LEFT]] == [1, 2, 3]


def test_a_bdd_info_file_is_put_into_ros_units_and_signs(tmp_path):
    values = read(put(tmp_path / "info.json", info()))
    assert values[topics.IMU][0].accel_m_s2 == pytest.approx((9.80665, 0, -0.980665))
    assert values[topics.IMU][0].gyro_rad_s == (-1, 0, 0.1)
    assert values[topics.VELOCITY][0].heading_rad == pytest.approx(np.pi / 2)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.permutations(range(8)),
    st.sets(st.integers(0, 7), max_size=3),
    st.sampled_from([-1, None, "", "n/a"]),
    st.sampled_from([[], None]),
)
def test_unordered_lists_unknown_speeds_and_empty_lists_are_ordinary(tmp_path_factory, order, unknown, sign, empty):
    places = [
        {
            "timestamp": START_MS + 1000 * n,
            "latitude": 40.7,
            "longitude": -74,
            "speed": sign if n in unknown else 0,
            "course": -1,
        }
        for n in order
    ]
    values = read(put(tmp_path_factory.mktemp("info") / "a.json", info(locations=places, gyro=empty)))
    assert seconds(values[topics.FIX]) == list(range(8))
    assert seconds(values[topics.VELOCITY], START_MS * 10**6) == [n for n in range(8) if n not in unknown]
    assert np.isnan(values[topics.IMU][0].gyro_rad_s).all()


@pytest.fixture
def dataset(tmp_path):
    root = tmp_path / "bdd100k"
    for name in (CLIP, "ffffffff-00000001"):
        put(root / f"info/100k/train/{name}.json", info())
    (root / "videos/train").mkdir(parents=True)
    for name in (CLIP, "ffffffff-00000002"):
        write_video(root / f"videos/train/{name}.mov", pictures(5))
    labels = [
        {"name": f"{name}.jpg", "attributes": {"weather": weather, "scene": "city street"}}
        for name, weather in (("x", "foggy"), (CLIP, "rainy"))
    ]
    put(root / "labels/det_20/det_train.json", json.dumps(labels))
    return root


@pytest.mark.parametrize("given", [f"videos/train/{CLIP}.mov", f"info/100k/train/{CLIP}.json"])
def test_a_bdd_clip_finds_its_other_half_and_its_labels(dataset, given):
    values = read(dataset / given)
    assert (len(values[topics.LEFT]), len(values[topics.IMU])) == (5, 50)
    assert values[topics.LEFT][0].stamp_ns == START_MS * 10**6
    assert open_recording(dataset / given).settings == {"scene": {"weather": "rain", "road_type": "city_street"}}


def test_a_bdd_folder_gives_each_clip_once_with_whatever_it_has(dataset):
    found = {item.name: item.open() for item in find_recordings(dataset, InputParams())}
    assert len(find_recordings(dataset, InputParams())) == 3
    assert {name: (recording.frame_count, len(recording.streams)) for name, recording in found.items()} == {
        CLIP: (5, 3),
        "ffffffff-00000001": (0, 2),
        "ffffffff-00000002": (5, 1),
    }


def test_a_time_lapse_is_stretched_to_the_time_that_it_took(tmp_path):
    put(tmp_path / "clip.json", info(timelapse=True, endTime=START_MS + 5000))
    frames = read(write_video(tmp_path / "clip.mov", pictures(5)))[topics.LEFT]
    assert seconds(frames)[-1] == pytest.approx(4, abs=1)


def test_input_past_a_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="nested too deeply"):
        read(put(tmp_path / "deep.json", '{"gyro":' + "[" * 100_000))
    with pytest.raises(InputError, match="deeper than the limit"):
        read(put(tmp_path / ("a/" * 12 + "log.csv"), LOG).parents[11])
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("log.csv", bytes(120_000_000))
    with pytest.raises(InputError, match="unpacks to more than"):
        read(tmp_path / "bomb.zip")
    (tmp_path / "huge").mkdir()
    cv2.imwrite(str(tmp_path / "huge/0.png"), np.zeros((7000, 7000), np.uint8))
    with pytest.raises(InputError, match="limit of 40 million pixels"):
        read(tmp_path / "huge")


def test_a_zipped_export_and_a_link_that_loops_are_read_once(tmp_path):
    put(tmp_path / "export/Location.csv", LOG)
    assert (
        len(read(type(tmp_path)(shutil.make_archive(tmp_path / "export", "zip", tmp_path / "export")))[topics.VELOCITY])
        == 9
    )
    (tmp_path / "export/again").symlink_to(tmp_path / "export")
    assert len(find_recordings(tmp_path / "export", InputParams())) == 1


@pytest.mark.parametrize("listed", ["", "0.0 0.1 0.2 0.3 0.4 0.5", "time 0 100 200 400 500", "0 .1 .2 nan .4 .5"])
def test_a_missing_frame_shifts_no_other(tmp_path, listed):
    for number, picture in zip((0, 1, 2, 4, 5), pictures(5), strict=True):
        cv2.imwrite(tmp_path / f"{number:03}.png", picture)
    if listed:
        put(tmp_path / "timestamps.txt", listed.replace(" ", "\n"))
    assert seconds(read(tmp_path)[topics.LEFT]) == pytest.approx([0, 0.1, 0.2, 0.4, 0.5])
