"""Files that are not as their format says, and can be read all the same."""

import shutil

import cv2
import numpy as np
import pytest
from fleets import judge
from helpers import pictures, read, write_kitti, write_video

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.recordings.find import open_recording
from roadwitness.recordings.logs.table.layout import CHUNK_ROWS


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_nmea_saved_as_utf_16_gives_the_same_fixes(tmp_path, encoding):
    text = "".join(f"$GPRMC,1200{n:02}.00,A,4800.{n:02}000,N,00900.00000,E,36.0,0.0,170524,,,A\r\n" for n in range(20))
    (tmp_path / "plain.nmea").write_bytes(text.encode())
    (tmp_path / "wide.nmea").write_bytes(text.encode(encoding))
    plain, wide = (read(tmp_path / name)[topics.FIX] for name in ("plain.nmea", "wide.nmea"))
    assert len(wide) == 20
    assert repr(wide) == repr(plain)
    assert judge(tmp_path / "out", tmp_path / "wide.nmea").summary["gps_fixes"] == 20


@pytest.mark.parametrize("count", [2, 40])
def test_a_bare_stream_of_jpegs_is_a_video_of_25_frames_a_second(tmp_path, count):
    (tmp_path / "clip.mjpeg").write_bytes(b"".join(cv2.imencode(".jpg", p)[1].tobytes() for p in pictures(count)))
    frames = read(tmp_path / "clip.mjpeg")[topics.LEFT]
    assert np.diff([frame.stamp_ns for frame in frames]).tolist() == [40_000_000] * (count - 1)


def test_imu_rows_that_share_a_rounded_time_are_spread_across_it_even_between_chunks(tmp_path):
    rows = CHUNK_ROWS + 103
    lines = [f"{n // 5 / 10},0,{n % 7},9.81" for n in range(2, rows)]
    (tmp_path / "imu.csv").write_text("\n".join(["time,ax,ay,az", *lines]))
    samples = read(tmp_path / "imu.csv")[topics.IMU]
    assert len(samples) == rows - 2
    assert set(np.diff([sample.stamp_ns for sample in samples[3:]])) == {20_000_000}
    assert any("rounded to 0.1 s" in note for note in open_recording(tmp_path / "imu.csv").notes)


def test_a_log_with_headings_alone_does_not_cost_the_video_beside_it(tmp_path):
    video = write_video(tmp_path / "clip.mp4", pictures(3))
    (tmp_path / "clip.csv").write_text("time,lat,lon,speed\n")
    assert len(read(video)[topics.LEFT]) == 3
    assert any("clip.csv has headings but no rows" in note for note in open_recording(video).notes)
    with pytest.raises(InputError, match="headings but no rows"):
        read(video, logs=str(tmp_path / "clip.csv"))


@pytest.mark.parametrize(("stream", "topic"), [("image_03", topics.RIGHT), ("oxts", topics.IMU)])
def test_an_emptied_kitti_stream_counts_as_absent(tmp_path, stream, topic):
    drive = write_kitti(tmp_path)
    shutil.rmtree(drive / stream / "data")
    (drive / stream / "data").mkdir()
    samples = read(drive)
    assert (len(samples[topics.LEFT]), samples[topic]) == (4, [])
