"""What `roadwitness run` does with its output folder, bad input and interruption."""

import json
import os
import signal
import subprocess
import time

import pytest
from helpers import COMMAND, pictures, read_result, roadwitness, write_kitti, write_video
from rosbags.highlevel import AnyReader

from roadwitness.graph import topics


@pytest.fixture
def drive(tmp_path):
    return write_kitti(tmp_path / "día 1", frames=6, oxts=6, suffix=".jpg")


@pytest.fixture
def run(tmp_path, drive, model):
    return lambda *more: roadwitness("run", drive, "--model", model, "--out", tmp_path / "out", *more)


def refused(done, *words):
    return done.returncode == 2 and len(done.stderr.splitlines()) == 1 and all(word in done.stderr for word in words)


def test_a_finished_result_is_replaced_only_with_force_and_other_files_stay(tmp_path, run):
    out = tmp_path / "out"
    assert run().returncode == 0
    (out / "notes.txt").write_text("mine")
    before = (out / "summary.json").read_bytes()
    assert refused(run(), "finished result", "--force")
    assert refused(run("--force", "--set", "risk.model=nowhere.json"), "nowhere.json")
    assert (out / "summary.json").read_bytes() == before
    assert run("--force", "--set", "risk.width_m=2.4").returncode == 0
    assert read_result(out)[0]["parameters"]["risk"]["width_m"] == 2.4
    assert (out / "notes.txt").read_text() == "mine"


def test_somebody_elses_bag_is_not_taken_for_a_partial_result(tmp_path, run):
    (tmp_path / "out/bag").mkdir(parents=True)
    (tmp_path / "out/summary.json").write_text('{"status": "partial"}')
    assert refused(run(), "already holds summary.json")


def test_bad_input_gets_one_line_that_names_it_and_writes_nothing(tmp_path, drive, run):
    assert refused(roadwitness("run", tmp_path / "nowhere", "--out", tmp_path / "out"), "nowhere does not exist")
    assert refused(run("--config", "nowhere.yaml"), "nowhere.yaml")
    assert refused(run("--model", "nowhere.pt"), "nowhere.pt")
    (drive.parent / "calib_velo_to_cam.txt").write_bytes(b"\xff\xfe\x00")
    assert refused(run(), "calib_velo_to_cam.txt")
    assert not (tmp_path / "out").exists()


def test_a_corrupt_frame_is_named_once_counted_and_shifts_no_frame_number(tmp_path, drive, run):
    (drive / "image_02/data/0000000002.jpg").write_text("torn")
    done = run()
    summary, _, rows = read_result(tmp_path / "out")
    assert (done.returncode, done.stderr.count("0000000002.jpg")) == (0, 1)
    assert (summary["frames"], summary["skipped"]) == (5, {topics.LEFT.name: 1})
    assert sorted({(row["frame"], row["time_s"]) for row in rows}) == [(str(n), str(n / 10)) for n in (0, 1, 3, 4, 5)]


def test_missing_sensors_are_listed_and_what_they_would_tell_is_empty(tmp_path, model):
    drive = write_kitti(tmp_path, frames=15, oxts=0, cameras=("02",))
    assert roadwitness("run", drive, "--model", model, "--out", tmp_path / "out").returncode == 0
    summary, events, rows = read_result(tmp_path / "out")
    assert summary["missing"] == ["right_camera", "imu", "gps"]
    assert {(row["range_source"], row["vx_m_s"]) for row in rows} == {("mono", "")}
    assert events[0]["score"] is None


def test_inputs_with_the_same_name_get_a_folder_each(tmp_path, model):
    drives = [write_kitti(tmp_path / day) for day in ("monday", "tuesday")]
    assert roadwitness("run", *drives, "--model", model, "--out", tmp_path / "out").returncode == 0
    inputs = {json.loads(path.read_text())["input"] for path in tmp_path.glob("out/*/summary.json")}
    assert inputs == set(map(str, drives))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_says_that_it_is_partial_and_leaves_its_bag(tmp_path, model, number):
    drive, out = write_kitti(tmp_path, frames=3000, oxts=0, cameras=("02",)), tmp_path / "out"
    arguments = ["run", drive, "--model", model, "--out", out]
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (
            (out / "bag/bag.mcap").exists() and (out / "bag/bag.mcap").stat().st_size > 1e6
        ):
            time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)
        assert "Another run is writing" in roadwitness(*arguments).stderr
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        _, notes = process.communicate()
    summary = json.loads((out / "summary.json").read_text())
    assert summary["status"] == "partial"
    if number != signal.SIGKILL:
        assert (process.returncode, "partial result" in notes) == (1, True)
        with AnyReader([out / "bag"]) as bag:
            assert 0 < bag.topics[topics.TRACKS.full_name].msgcount == summary["frames"] < 3000
    assert roadwitness("run", write_kitti(tmp_path / "short"), *arguments[2:]).returncode == 0


def test_a_reader_that_stops_listening_or_knows_only_ascii_does_not_end_the_run(tmp_path):
    log = tmp_path / "stops.csv"
    log.write_text("time,speed\n" + "".join(f"{n},{max(20 - 5 * (n % 10), 0)}\n" for n in range(300)))
    assert (
        "m/s?"
        in roadwitness("run", log, "--out", tmp_path / "a", env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout
    )
    with subprocess.Popen([*COMMAND, "run", log, "--out", tmp_path / "b"], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert (process.returncode, read_result(tmp_path / "b")[0]["status"]) == (0, "complete")


def test_swapped_cameras_are_refused_before_the_old_result_is_touched(tmp_path, drive, run):
    assert run().returncode == 0
    calibration = drive.parent / "calib_cam_to_cam.txt"
    calibration.write_text(calibration.read_text().replace("-25", "25"))
    assert refused(run("--force"), "swapped")
    assert read_result(tmp_path / "out")[0]["status"] == "complete"


def test_one_bad_recording_among_several_is_named_and_the_rest_are_run(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a\x1b[2J.gpx").write_text("<gpx></gpx>")
    (tmp_path / "in/b.csv").write_text("time,speed\n0,1\n1,1\n")
    done = roadwitness("run", tmp_path / "in", "--out", tmp_path / "out")
    assert (done.returncode, "holds no track points" in done.stderr, "\x1b" in done.stdout + done.stderr) == (
        2,
        True,
        False,
    )
    assert read_result(tmp_path / "out/b")[0]["status"] == "complete"


def test_a_result_is_not_written_over_its_own_input(tmp_path, model, run):
    assert run().returncode == 0
    for given in ("out", "out/bag", "out/bag/bag.mcap"):
        assert refused(
            roadwitness("run", tmp_path / given, "--model", model, "--out", tmp_path / "out", "--force"), "input"
        )
    assert (tmp_path / "out/bag/bag.mcap").exists()


def test_the_notes_say_when_the_model_has_quite_another_shape_than_the_camera(tmp_path, model):
    drive = write_video(tmp_path / "square.mp4", pictures(3, 64, 64))
    assert roadwitness("run", drive, "--model", model, "--out", tmp_path / "out").returncode == 0
    assert any("fill only 50%" in note for note in read_result(tmp_path / "out")[0]["notes"])
