"""report.html and annotated.mp4 among the files of a result."""

import av
import numpy as np
import pytest
from helpers import at, pictures, read_result, roadwitness, run_stages, write_video

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.results.folder import ResultFolder
from roadwitness.results.video import AnnotatedVideo
from roadwitness.values.sensors import LEFT_FRAME, Frame

FILES = {"bag", "events.jsonl", "report.html", "summary.json", "tracks.csv"}


def played(path):
    with av.open(path) as container:
        return [(frame.time, frame.to_ndarray(format="bgr24")) for frame in container.decode(video=0)]


def test_the_video_has_every_frame_at_its_time_and_goes_with_its_result(tmp_path, model):
    times_s = [0, 0.1, 0.2, 0.3, 0.45, 0.5, 0.6, 0.7]
    clip, out = write_video(tmp_path / "clip.mp4", pictures(8, 640, 320), times_s), tmp_path / "out"
    assert roadwitness("run", clip, "--model", model, "--out", out, "--video").returncode == 0
    assert {path.name for path in out.iterdir()} == FILES | {"annotated.mp4"}
    frames, row = played(out / "annotated.mp4"), read_result(out)[2][-1]
    assert [time_s for time_s, _ in frames] == pytest.approx(times_s, abs=1e-3)
    drawn = np.abs(frames[-1][1].astype(int) - pictures(8, 640, 320)[-1]).max(axis=2)
    left, right, bottom = (round(float(row[key])) for key in ("x1", "x2", "y2"))
    assert drawn[bottom, left:right].mean() > 40 > 4 * drawn[bottom + 12, left:right].mean()

    report = (out / "report.html").read_bytes()
    assert roadwitness("run", clip, "--model", model, "--out", out, "--force").returncode == 0
    assert {path.name for path in out.iterdir()} == FILES
    assert (out / "report.html").read_bytes() == report


@pytest.mark.parametrize("lacking", ["nothing", "libx264"])
def test_an_odd_size_a_long_pause_and_time_that_starts_again_all_play(tmp_path, monkeypatch, lacking):
    monkeypatch.setattr(av, "codecs_available", av.codecs_available - {lacking})
    video = AnnotatedVideo(tmp_path / "a.mp4", at(0), simulated=False)
    frames = [Frame(at(time_s), LEFT_FRAME, np.zeros((75, 131), np.uint8), b"") for time_s in (5, 5.2, 99, 0, 0.1)]
    run_stages([video], [(topics.LEFT, frame) for frame in frames])
    video.close()
    times_s, images = zip(*played(tmp_path / "a.mp4"), strict=True)
    assert times_s == pytest.approx((0, 0.2, 0.4, 0.6, 0.7))
    assert images[0].shape == (76, 132, 3)


def test_without_a_camera_the_run_says_why_there_is_no_video(tmp_path):
    (tmp_path / "log.csv").write_text("time,speed\n0,1\n1,1\n")
    done = roadwitness("run", tmp_path / "log.csv", "--out", tmp_path / "out", "--video")
    assert (done.returncode, "No video was written" in done.stderr) == (0, True)
    assert {path.name for path in (tmp_path / "out").iterdir()} == FILES


@pytest.mark.parametrize("name", ["report.html", "annotated.mp4"])
def test_somebody_elses_page_or_video_is_not_replaced_unasked(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"already holds {name}"), ResultFolder(tmp_path).claimed(force=False):
        pass
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]


@pytest.mark.parametrize("given", ["annotated.mp4", "."])
def test_a_result_is_not_written_over_the_video_that_it_reads(tmp_path, given):
    (tmp_path / "annotated.mp4").touch()
    with pytest.raises(InputError, match="is the input"):
        ResultFolder(tmp_path).check_apart_from(tmp_path / given)
