import os
import socket
import subprocess
import sys
import threading
import time
import traceback
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

import cv2
import numpy as np
import pytest
from devices import Host
from helpers import pictures, write_video

from roadwitness.drivers.camera.sources import shown
from roadwitness.drivers.catalog import DRIVERS
from roadwitness.drivers.clock import now_ns
from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.perception.depth.info_file import info_text
from roadwitness.values.sensors import LEFT_FRAME, RIGHT_FRAME, CameraInfo

JPEG = cv2.imencode(".jpg", pictures(1)[0])[1].tobytes()


def make(name="camera", **params):
    given = {key: str(value) if isinstance(value, os.PathLike) else value for key, value in params.items()}
    return DRIVERS[name](DRIVERS[name].params_type(**given))


def calibration(folder, frame_id=LEFT_FRAME, width=96):
    info = CameraInfo.pinhole(frame_id, width, 64, 60, 0.3 * (frame_id == RIGHT_FRAME))
    (folder / f"{frame_id}.yaml").write_text(info_text(info, "test"))
    return folder / f"{frame_id}.yaml"


def rig(folder, **params):
    files = {"left_calibration": calibration(folder), "right_calibration": calibration(folder, RIGHT_FRAME)}
    return make("stereo_camera", loop=True, rate_hz=50, **files, **params)


def video(path, count=10, edit=lambda picture: picture):
    return write_video(path, [edit(picture) for picture in pictures(count)], [n / 25 for n in range(count)])


def test_the_drivers_import_no_heavy_library():
    code = "import sys, roadwitness.drivers.catalog; print({'av', 'pandas', 'scipy', 'rosbags'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_file_plays_once_in_real_time_with_its_calibration_before_each_frame(tmp_path):
    camera = make(source=video(tmp_path / "a.mp4"), calibration=calibration(tmp_path), rate_hz=25)
    with Host(camera) as host:
        host.until(lambda: "played to its end" in camera.warning)
    infos, frames = host.published[::2], host.published[1::2]
    assert [(topic, info.stamp_ns) for topic, info in infos] == [(topics.LEFT_INFO, f.stamp_ns) for _, f in frames]
    assert infos[0][1].k[0] == pytest.approx(48 / np.tan(np.radians(30)))
    shown_s = [(np.median(frame.pixels[..., 2]) - 40) / 5 / 25 for _, frame in frames]
    assert np.ptp(np.array([frame.stamp_ns - frames[0][1].stamp_ns for _, frame in frames]) / 1e9 - shown_s) < 0.03
    assert (frames[-1][1].stamp_ns < now_ns(), host.errors) == (True, [])


def test_a_slow_reader_gets_the_newest_frame_and_a_loop_keeps_time_going(tmp_path):
    (tmp_path / "0.jpg").write_bytes(JPEG)
    (tmp_path / "1.jpg").write_bytes(JPEG)
    camera = make(source=tmp_path, loop=True)
    with closing(camera.samples(threading.Event())) as samples:
        (_, info), (_, first) = islice(samples, 2)
        time.sleep(0.8)
        _, (_, second) = islice(samples, 2)
    assert second.stamp_ns - first.stamp_ns >= 0.5e9
    assert (second.encoded, info.k[0], "Not calibrated" in camera.warning) == (JPEG, 0, True)


def test_a_fast_camera_is_thinned_to_the_rate_and_comes_back_after_unplugging(tmp_path):
    path = video(tmp_path / "a.mp4")
    with Host(make(source=path, loop=True, rate_hz=10)) as host:
        frames = host.more(topics.LEFT, 8)
        assert frames[-1].stamp_ns - frames[0].stamp_ns >= 0.64e9
        path.rename(tmp_path / "away")
        assert str(path) in host.failure()
        (tmp_path / "away").rename(path)
        host.more(topics.LEFT, 2)
    assert np.diff([frame.stamp_ns for frame in host.on(topics.LEFT)]).min() > 0


def test_a_calibration_for_another_size_is_not_published(tmp_path):
    with Host(make(source=video(tmp_path / "a.mp4"), calibration=calibration(tmp_path, width=128))) as host:
        assert "calibrated for 128x64, but the camera gives 96x64" in host.failure()
    assert not host.published


def test_side_by_side_is_cut_into_a_pair_with_one_stamp(tmp_path):
    path = video(tmp_path / "both.mp4", edit=lambda picture: np.hstack([picture, 255 - picture]))
    with closing(rig(tmp_path, left_source=path).samples(threading.Event())) as samples:
        order, (_, left, right_info, right) = zip(*islice(samples, 4), strict=True)
    assert order == (topics.LEFT_INFO, topics.LEFT, topics.RIGHT_INFO, topics.RIGHT)
    assert (left.stamp_ns, right.size, -right_info.p[3] / right_info.p[0]) == (
        right.stamp_ns,
        (96, 64),
        pytest.approx(0.3),
    )
    assert np.abs(255 - left.pixels.astype(int) - right.pixels).mean() < 5


def test_the_left_camera_goes_on_while_the_right_one_is_unplugged(tmp_path):
    right = video(tmp_path / "right.mp4")
    with Host(rig(tmp_path, left_source=video(tmp_path / "left.mp4"), right_source=right)) as host:

        def paired():
            return host.more(topics.RIGHT, 1)[0].stamp_ns in [frame.stamp_ns for frame in host.on(topics.LEFT)]

        host.until(paired)
        right.rename(tmp_path / "away")
        host.until(lambda: "Only the left camera works" in host.driver.warning)
        host.more(topics.LEFT, 3)
        (tmp_path / "away").rename(right)
        host.until(paired)
        host.until(lambda: not host.driver.warning)
    assert not host.errors


def test_a_right_camera_that_gives_only_torn_frames_is_reported(tmp_path):
    (right := tmp_path / "right").mkdir()
    for number in range(40):
        (right / f"{number}.jpg").write_bytes(JPEG[:50] if number else JPEG)
    with Host(rig(tmp_path, left_source=video(tmp_path / "left.mp4"), right_source=right)) as host:
        host.until(lambda: "The right camera gives only damaged frames" in host.driver.warning)
        host.more(topics.LEFT, 1)
    assert not host.errors


@pytest.fixture
def network_camera():
    """Motion JPEG over HTTP, on loopback."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if server.welcoming else 401)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(JPEG), JPEG)
            with suppress(ConnectionError):
                while server.welcoming:
                    self.wfile.write(b"" if server.silent else part)
                    time.sleep(0.03)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.welcoming, server.silent = True, False
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.welcoming = False
        server.shutdown()


def test_a_stream_keeps_its_jpeg_recovers_and_never_shows_its_password(network_camera):
    address = f"127.0.0.1:{network_camera.server_port}"
    with Host(make(source=f"http://admin:hunter2@{address}/video?token=hunter2")) as host:
        assert host.more(topics.LEFT, 2)[1].encoded == JPEG
        network_camera.silent = True
        assert f"http://{address}" in host.failure()
        network_camera.silent = False
        host.more(topics.LEFT, 2)
        network_camera.welcoming = False
        host.until(lambda: any("401" in str(error) for error in host.errors))
    assert "hunter2" not in str([host.driver.details, *map(traceback.format_exception, host.errors)])


def test_an_h264_stream_is_decoded_and_its_end_is_an_error(tmp_path):
    data = video(tmp_path / "a.ts", 30).read_bytes()
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(20)
        with Host(make(source=f"tcp://127.0.0.1:{server.getsockname()[1]}", rate_hz=100)) as host:
            with server.accept()[0] as connection:
                for start in range(0, len(data), 188):
                    connection.sendall(data[start : start + 188])
                    time.sleep(0.004)
            server.close()
            assert "has ended" in host.failure()
    frame = host.on(topics.LEFT)[0]
    assert (frame.encoded, np.abs(frame.pixels - pictures(1)[0].astype(int))[..., :2].mean() < 4) == (b"", True)


@pytest.mark.parametrize(
    "rest", ["me:se@cret@cam/live", "me:se/cret@cam", "cam/user=me&password=secret", "cam?p=se@cret"]
)
def test_no_way_of_writing_a_password_is_shown(rest):
    assert shown(f"rtsp://{rest}") in ("rtsp://cam", "rtsp://...")


def test_the_csi_camera_is_stamped_with_its_sensors_time(tmp_path, monkeypatch):
    """A script writes what rpicam-vid's source says that it does."""
    (tmp_path / "rpicam-vid").write_text(
        f"""#!{sys.executable}
import pathlib, sys, time
while not pathlib.Path({str(tmp_path / "unplugged")!r}).exists():
    metadata = b"Lux=80.5\\nSensorTimestamp=%d\\n\\n" % (time.monotonic_ns() - 300_000_000)
    sys.stdout.buffer.write({JPEG!r} + metadata)
    sys.stdout.flush()
    time.sleep(0.03)
sys.exit("ERROR: *** no cameras available ***")
"""
    )
    (tmp_path / "rpicam-vid").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with Host(make(source="csi")) as host:
        (frame,) = host.more(topics.LEFT, 1)
        assert (frame.encoded, now_ns() - frame.stamp_ns >= 0.3e9) == (JPEG, True)
        (tmp_path / "unplugged").touch()
        assert "no cameras available" in host.failure()
        (tmp_path / "unplugged").unlink()
        host.more(topics.LEFT, 2)


def test_a_v4l2_camera_keeps_its_jpeg_and_the_kernels_stamp_and_skips_torn_frames(tmp_path, monkeypatch):
    """No V4L2 device can be made without a kernel module, so this stands in for OpenCV's capture."""

    class Device(dict):
        plugged, count = True, 0
        isOpened = release = lambda self: True

        def set(self, name, value):
            self[name] = value
            return True

        def read(self):
            time.sleep(0.02)
            self.count += 1
            self[cv2.CAP_PROP_POS_MSEC] = time.monotonic() * 1000 - 300
            return self.plugged, np.frombuffer(JPEG if self.count % 3 else JPEG[:50], np.uint8)[None]

    device = Device()
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: device)
    with Host(make(source="/dev/null", calibration=calibration(tmp_path), rate_hz=100)) as host:
        frame = host.more(topics.LEFT, 12)[-1]
        assert (frame.encoded, now_ns() - frame.stamp_ns >= 0.3e9, host.errors) == (JPEG, True, [])
        assert (device[cv2.CAP_PROP_FRAME_WIDTH], int(host.driver.details["damaged_frames"]) > 0) == (96, True)
        device.plugged = False
        assert "gives no more frames" in host.failure()
        device.plugged = True
        host.more(topics.LEFT, 1)


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("camera", {"source": ""}, "source is empty"),
        ("camera", {"source": "gopher://cam"}, "starts with one of rtsp"),
        ("camera", {"width": 640}, "go together"),
        ("camera", {"calibration": "absent.yaml"}, "Cannot read the calibration absent.yaml"),
        ("stereo_camera", {"right_source": "/dev/video0"}, "are the same"),
        ("stereo_camera", {"left_calibration": "left.yaml"}, "go together"),
    ],
)
def test_what_no_reconnection_can_mend_is_refused_at_once(name, params, message):
    with pytest.raises(InputError, match=message):
        make(name, **params)
