import sqlite3
from contextlib import closing
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
import zstandard
from helpers import at, pictures, read
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.messages import standard
from roadwitness.messages.typestore import header, ros, time
from roadwitness.recordings.bags.bag import Bag
from roadwitness.recordings.find import open_recording
from roadwitness.values.frames import OPTICAL_AXES, Mounts, pose_matrix, to_transform
from roadwitness.values.sensors import LEFT_FRAME, CameraInfo, Frame, Imu, Transforms

VIDEO = "foxglove_msgs/msg/CompressedVideo"
STORE = get_typestore(Stores.ROS2_JAZZY)
STORE.register(
    get_types_from_msg("builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format", VIDEO)
)
(PICTURE,) = pictures(1)
INFO = CameraInfo.pinhole("cam", 96, 64, 70)


def write_bag(path, messages, plugin=StoragePlugin.MCAP, compression=CompressionMode.NONE):
    """From (topic, seconds at which it was logged, message or its bytes)."""
    writer, connections = Writer(path, version=8, storage_plugin=plugin), {}
    writer.set_compression(compression, CompressionFormat.ZSTD)
    with writer:
        for topic, logged_s, message in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=STORE)
            data = message if isinstance(message, bytes) else STORE.serialize_cdr(message, message.__msgtype__)
            writer.write(connections[topic], at(logged_s), data)
    return path


def imus(numbers, topic="/imu", clock_s=0):
    return [
        (topic, n / 100, standard.imu(Imu(at(n / 100 + clock_s), (n / 1000, 0.0, 9.8), (0.0, 0.0, 0.0))))
        for n in numbers
    ]


def images(topic, count=2, delay_s=0.0):
    return [(topic, n / 10 + delay_s, standard.image(Frame(at(n / 10), "cam", PICTURE, b""))) for n in range(count)]


def raw(encoding, data, padding=0, big_endian=False, height=64):
    rows = np.pad(
        np.ascontiguousarray(data).reshape(len(data), -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=255
    )
    return ros("sensor_msgs/Image")(header(at(0), "cam"), height, 96, encoding, big_endian, rows.shape[1], rows.ravel())


def mosaic(pattern):
    planes = {"b": 0, "g": 1, "r": 2}
    result = np.zeros(PICTURE.shape[:2], np.uint8)
    for (row, column), colour in zip(np.ndindex(2, 2), pattern, strict=True):
        result[row::2, column::2] = PICTURE[row::2, column::2, planes[colour]]
    return result


def numbers(path):
    return [round(imu.accel_m_s2[0] * 1000) for imu in read(path)[topics.IMU]]


@pytest.mark.parametrize(
    ("plugin", "compression"),
    [
        (plugin, mode)
        for plugin in StoragePlugin
        for mode in CompressionMode
        if (plugin, mode) != (StoragePlugin.SQLITE3, CompressionMode.STORAGE)
    ],
)
def test_each_storage_is_read_as_a_folder_without_its_metadata_and_as_a_bare_file(tmp_path, plugin, compression):
    bag = write_bag(tmp_path / "drive.bag", imus(range(20)), plugin, compression)
    assert numbers(bag) == list(range(20))
    (bag / "metadata.yaml").unlink()
    assert numbers(bag) == numbers(next(bag.iterdir())) == list(range(20))


def test_messages_that_were_compressed_one_by_one_are_passed_on_unpacked(tmp_path):
    bags = [
        write_bag(tmp_path / mode, imus(range(3)), compression=CompressionMode[mode]) for mode in ("NONE", "MESSAGE")
    ]
    plain, packed = (list(Bag(bag, list(bag.glob("*.mcap"))).raw_messages(["/imu"])) for bag in bags)
    assert len(plain) == 3
    assert packed == plain


def test_the_parts_of_a_split_bag_are_read_in_order_even_if_the_last_is_empty(tmp_path):
    (tmp_path / "split").mkdir()
    for part in range(12):
        (write_bag(tmp_path / "part" / str(part), imus(range(5 * part, 5 * part + 5))) / f"{part}.mcap").rename(
            tmp_path / f"split/drive_{part}.mcap"
        )
    (tmp_path / "split/drive_12.mcap").touch()
    assert numbers(tmp_path / "split") == list(range(60))


@pytest.fixture(scope="module", params=list(StoragePlugin))
def long_file(request, tmp_path_factory):
    bag = write_bag(tmp_path_factory.mktemp("bag") / "long", imus(range(12_000)), request.param)
    return next(path for path in bag.iterdir() if path.suffix != ".yaml")


@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.floats(0.6, 0.9999))
def test_a_file_cut_off_at_any_byte_is_read_up_to_near_there(tmp_path_factory, long_file, share):
    data, cut = long_file.read_bytes(), tmp_path_factory.mktemp("cut") / long_file.name
    cut.write_bytes(data[: int(share * len(data))])
    found = numbers(cut)
    assert found == list(range(len(found)))
    assert len(found) > 12_000 * (share - 0.3)
    assert "cut off" in open_recording(cut).notes[0]


def test_a_write_ahead_log_left_by_a_power_cut_is_read(tmp_path):
    database = write_bag(tmp_path / "bag", imus(range(5)), StoragePlugin.SQLITE3) / "bag.db3"
    with closing(sqlite3.connect(database)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        data = bytes(STORE.serialize_cdr(imus([5])[0][2], "sensor_msgs/msg/Imu"))
        recorder.execute("INSERT INTO messages (topic_id, timestamp, data) VALUES (1, ?, ?)", (at(0.05), data))
        recorder.commit()
        for ending in ("", "-wal"):
            (tmp_path / f"left.db3{ending}").write_bytes(database.with_name(database.name + ending).read_bytes())
    assert numbers(tmp_path / "left.db3") == list(range(6))


def test_a_damaged_message_costs_only_itself(tmp_path):
    values = read(write_bag(tmp_path / "bag", [*imus(range(3)), ("/imu", 0.03, b"\0\1\0\0torn"), *imus(range(4, 6))]))
    assert (len(values[topics.IMU]), len(values["skipped"])) == (5, 1)


@pytest.mark.parametrize("padding", [0, 7])
@pytest.mark.parametrize(
    ("encoding", "data", "options"),
    [
        ("bgr8", PICTURE, {}),
        ("8UC3", PICTURE, {}),
        ("rgb8", PICTURE[:, :, ::-1], {}),
        ("rgba8", cv2.cvtColor(PICTURE, cv2.COLOR_BGR2RGBA), {}),
        ("rgb16", (PICTURE[:, :, ::-1] * np.uint16(257)).astype(">u2"), {"big_endian": True}),
        ("mono8", PICTURE[:, :, 0], {}),
        ("mono16", PICTURE[:, :, 0] * np.uint16(256), {}),
        ("yuv422", cv2.cvtColor(PICTURE, cv2.COLOR_BGR2YUV_UYVY), {}),
        ("yuv422_yuy2", cv2.cvtColor(PICTURE, cv2.COLOR_BGR2YUV_YUY2), {}),
        ("nv12", av.VideoFrame.from_ndarray(PICTURE, "bgr24").reformat(format="nv12").to_ndarray(), {}),
        *((f"bayer_{pattern}8", mosaic(pattern), {}) for pattern in ("rggb", "bggr", "gbrg", "grbg")),
        ("bayer_rggb16", mosaic("rggb") * np.uint16(257), {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_raw_encoding_gives_the_picture(tmp_path, encoding, data, options, padding):
    (frame,) = read(write_bag(tmp_path / "bag", [("/image", 0, raw(encoding, data, padding, **options))]))[topics.LEFT]
    assert np.abs(frame.pixels.astype(int) - (PICTURE[:, :, 0] if "mono" in encoding else PICTURE)).mean() < 2.5


@pytest.mark.parametrize(
    ("kind", "ending", "data"),
    [
        ("jpeg", ".jpg", PICTURE),
        ("rgb8; png compressed bgr8", ".png", PICTURE),
        ("bayer_grbg8; png compressed ", ".png", mosaic("grbg")),
    ],
)
def test_compressed_images_give_the_picture(tmp_path, kind, ending, data):
    message = ros("sensor_msgs/CompressedImage")(header(at(0), "cam"), kind, cv2.imencode(ending, data)[1].ravel())
    (frame,) = read(write_bag(tmp_path / "bag", [("/image/compressed", 0, message)]))[topics.LEFT]
    assert np.abs(frame.pixels.astype(int) - PICTURE).mean() < 2


@pytest.mark.parametrize("as_video", [False, True])
def test_h264_is_decoded_from_its_first_key_frame_with_each_frames_stamp(tmp_path, as_video):
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = 96, 64, "yuv420p", Fraction(1, 10)
    encoder.options = {"tune": "zerolatency", "x264-params": "keyint=5:scenecut=0", "crf": "10"}
    messages = []
    for n, picture in enumerate(pictures(12)):
        data = np.frombuffer(
            b"".join(map(bytes, encoder.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))), np.uint8
        )
        video = STORE.types[VIDEO](time(at(n / 10)), "cam", data, "h264")
        messages.append(
            (
                "/cam/h264",
                n / 10,
                video if as_video else ros("sensor_msgs/CompressedImage")(header(at(n / 10), "cam"), "h264", data),
            )
        )
    frames = read(write_bag(tmp_path / "bag", messages[2:]))[topics.LEFT]
    assert [frame.stamp_ns for frame in frames] == [at(n / 10) for n in range(5, 12)]
    assert [frame.pixels[:, :, 2].mean() for frame in frames] == pytest.approx(
        [40 + 5 * n for n in range(5, 12)], abs=3
    )


def test_an_encoding_that_is_no_picture_is_named(tmp_path):
    with pytest.raises(InputError, match=r"/image.*32FC1"):
        read(write_bag(tmp_path / "bag", [("/image", 0, raw("32FC1", np.zeros((64, 96), np.float32)))]))


@pytest.mark.parametrize(
    ("names", "stereo"),
    [
        ("/stereo/left/image_raw /stereo/right/image_raw /rear/image_raw", True),
        ("/cam0/image_raw /cam1/image_raw", True),
        (
            "/color_left/image_raw /color_right/image_raw /gray_left/image_raw /gray_right/image_raw",
            True,
        ),
        ("/camera/color/image_raw /camera/depth/image_rect_raw", False),
        ("/camera/image_raw /camera/image_rect /camera/image_rect_color", False),
    ],
)
def test_an_obvious_camera_or_pair_is_found(tmp_path, names, stereo):
    values = read(write_bag(tmp_path / "bag", [message for name in names.split() for message in images(name)]))
    assert (len(values[topics.LEFT]), len(values[topics.RIGHT])) == (2, 2 * stereo)


def test_other_cameras_are_listed_with_the_option_that_chooses(tmp_path):
    bag = write_bag(tmp_path / "bag", images("/front/image", 2) + images("/rear/image", 3))
    with pytest.raises(InputError, match=r"/front/image, /rear/image.*input\.camera"):
        read(bag)
    assert len(read(bag, camera="rear/image")[topics.LEFT]) == 3
    with pytest.raises(InputError, match="no such topic /side"):
        read(bag, camera="/side")


@pytest.mark.parametrize(("name", "distorted"), [("image_raw", True), ("image_rect", False)])
def test_calibration_reaches_the_first_frame_and_suits_the_topic(tmp_path, name, distorted):
    info = standard.camera_info(replace(INFO, d=(-0.2, 0, 0, 0, 0)))
    values = read(write_bag(tmp_path / "bag", [*images(f"/cam/{name}"), ("/cam/camera_info", 5, info)]))
    assert values[topics.LEFT_INFO][0].stamp_ns == values[topics.LEFT][0].stamp_ns
    assert any(values[topics.LEFT_INFO][0].d) == distorted


def test_binning_scales_the_calibration(tmp_path):
    info = replace(standard.camera_info(CameraInfo.pinhole("cam", 192, 128, 70)), binning_x=2, binning_y=2)
    (found, _) = read(write_bag(tmp_path / "bag", [*images("/cam/image"), ("/cam/camera_info", 0, info)]))[
        topics.LEFT_INFO
    ]
    assert (found.width, found.height, found.k[0]) == (96, 64, pytest.approx(INFO.k[0]))


def test_a_cameras_mount_is_followed_through_tf_down_to_the_road(tmp_path):
    links = (
        ("base_footprint", "base_link", np.eye(3), (0, 0, 0.3)),
        ("/base_link", "mast", np.eye(3), (1.5, 0, 1)),
        ("mast", "cam", OPTICAL_AXES, (0, 0, 0.1)),
    )
    static = standard.tf(Transforms(0, tuple(to_transform(a, b, pose_matrix(*pose)) for a, b, *pose in links)))
    mounts = Mounts()
    mounts.add(read(write_bag(tmp_path / "bag", [*images("/image"), ("/tf_static", 0, static)]))[topics.TF_STATIC][0])
    assert mounts.pose(LEFT_FRAME) == pytest.approx(pose_matrix(OPTICAL_AXES, (1.5, 0, 1.4)))


def test_a_camera_that_reaches_the_recorder_late_is_put_back_in_order(tmp_path):
    bag = write_bag(tmp_path / "bag", imus(range(200)) + images("/image", 15, delay_s=0.6))
    stamps = [value.stamp_ns for _, value in open_recording(bag).samples()]
    assert stamps == sorted(stamps)


def test_a_sensor_with_a_clock_of_its_own_is_lined_up_by_the_time_of_recording(tmp_path):
    values = read(write_bag(tmp_path / "bag", imus(range(20), clock_s=-1e6) + images("/image")))
    assert values[topics.IMU][10].stamp_ns == values[topics.LEFT][1].stamp_ns


def test_a_bag_of_nothing_useful_says_what_it_has(tmp_path):
    with pytest.raises(InputError, match="/chatter"):
        read(write_bag(tmp_path / "bag", [("/chatter", 0, ros("std_msgs/String")("hello"))]))
    (tmp_path / "other.mcap.zstd").write_bytes(zstandard.compress(b"hello"))
    with pytest.raises(InputError, match="not a ROS 1, MCAP or sqlite3 bag"):
        read(tmp_path / "other.mcap.zstd")


def test_an_imu_in_g_with_a_stuck_stamp_is_read_by_its_recording_times(tmp_path):
    message = standard.imu(Imu(at(0), (0.0, 0.0, 1.0), (0.0, 0.0, 0.0)))
    samples = read(write_bag(tmp_path / "bag", [("/imu", n / 100, message) for n in range(30)]))[topics.IMU]
    assert [(s.stamp_ns, s.accel_m_s2[2]) for s in samples] == [(at(n / 100), 9.80665) for n in range(30)]
