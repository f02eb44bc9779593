"""From files to tables: who drove what and when, and what a rerun does."""

import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from browser import opened
from fleets import NOON_S, TABLES, judge, save, trip, write_fleet, written
from helpers import roadwitness

from roadwitness.convert import convert
from roadwitness.errors import InputError
from roadwitness.recordings.find import open_recording
from roadwitness.recordings.logs.table import traces


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def fleet(tmp_path):
    return write_fleet(tmp_path / "fleet")


def test_the_command_writes_the_tables_and_names_a_bad_file_without_stopping(fleet, out):
    (fleet / "calm/torn.gpx").write_text("<gpx></gpx>")
    (fleet / "notes.txt").write_text("a fine day")
    done = roadwitness("fleet", fleet, "--out", out)
    assert (done.returncode, "torn.gpx" in done.stderr, "No GPS was found in notes.txt" in done.stderr) == (
        2,
        True,
        True,
    )
    assert "rash, day" in done.stdout
    for name in TABLES:
        assert {"abnormality", "label", "reason"} <= set(pd.read_csv(out / name))
    drivers = pd.read_csv(out / "drivers.csv")
    assert (drivers.driver[0], drivers.label.tolist()) == ("rash", ["abnormal", "normal", "normal"])
    assert pd.read_csv(out / "trips.csv").trip.tolist() == ["day0", "day1"] * 3


def test_a_small_fleet_or_one_recording_does_not_load_dask(fleet, out):
    code = "import atexit, sys; atexit.register(lambda: print('dask' in sys.modules)); import roadwitness.__main__"
    for command in (["fleet", fleet, "--out", out / "a"], ["run", fleet / "calm/day0.csv", "--out", out / "b"]):
        assert subprocess.check_output([sys.executable, "-c", code, *command], text=True).endswith("False\n")


@pytest.mark.parametrize("order", ["by trip", "by time", "backwards", "shuffled", "in piles"])
def test_one_export_in_any_order_gives_what_a_file_for_each_trip_does(tmp_path, fleet, out, order, monkeypatch):
    table = pd.concat(pd.read_csv(p).assign(driver=p.parent.name, trip=p.stem) for p in sorted(fleet.glob("*/*")))
    if order == "in piles":
        monkeypatch.setattr(traces, "PILE_BYTES", 50_000)
        monkeypatch.setattr(traces, "CHUNK_ROWS", 333)
    orders = {"by trip": table, "backwards": table[::-1], "shuffled": table.sample(frac=1, random_state=0)}
    table = orders.get(order, table.sort_values("time")).assign(speed=lambda t: t.speed * 3.6)
    together, apart = judge(out, save(tmp_path / "all.csv", table)), judge(tmp_path / "apart", fleet)
    for ours, theirs in zip(together.tables, apart.tables, strict=True):
        ours, theirs = (each.drop(columns="file", errors="ignore") for each in (ours, theirs))
        pd.testing.assert_frame_equal(ours, theirs, atol=0.002)


def test_neither_the_order_of_the_paths_nor_an_archive_changes_a_byte(tmp_path, fleet, out):
    judge(out, fleet)
    files = sorted(fleet.glob("*/*"), reverse=True)
    judge(tmp_path / "files", *files, files[0], fleet / "calm")
    judge(tmp_path / "zip", tmp_path / shutil.make_archive(tmp_path / "fleet", "zip", fleet))
    assert written(out) == written(tmp_path / "files") == written(tmp_path / "zip")


@pytest.mark.parametrize(
    ("paths", "rule", "drivers"),
    [
        ("x/north/may/1 x/south/may/1", "auto", "north south"),
        ("x/north/may/1 x/south/may/1", "folder", "may"),
        ("north_1 north_2 South-1 south-2", "auto", "South north"),
        ("driver_01_trip_1 driver_02_trip_1", "auto", "driver_01 driver_02"),
        ("van/trip_1 van/2024-05-17", "auto", "van"),
        ("a_1 a_2", "file", "a_1 a_2"),
        ("2024-D1-x 2024-D2-x", r"-(D\d)-x", "D1 D2"),
    ],
)
def test_drivers_come_from_folders_or_file_names(tmp_path, out, paths, rule, drivers):
    for path in paths.split():
        save(tmp_path / f"in/{path}.csv", trip(0, seconds=30))
    assert sorted(judge(out, tmp_path / "in", drivers=rule).tables.drivers.driver) == drivers.split()


@pytest.mark.parametrize(
    ("zone", "start", "days"),
    [
        ("UTC", "2024-05-17T21:57:00+00:00", {"2024-05-17": 8}),
        ("europe/madrid", "2024-05-17T23:57:00+02:00", {"2024-05-17": 3, "2024-05-18": 5}),
        ("UTC+5:30", "2024-05-18T03:27:00+05:30", {"2024-05-18": 8}),
    ],
)
def test_days_follow_the_time_zone(tmp_path, out, zone, start, days):
    tables = judge(out, save(tmp_path / "a.csv", trip(0, start_s=NOON_S + 35_820)), time_zone=zone).tables
    assert (tables.trips.start[0], dict(zip(tables.days.day, tables.days.minutes, strict=True))) == (start, days)


def test_a_clock_without_a_date_gives_no_day_and_may_start_again(tmp_path, out):
    tables = judge(out, save(tmp_path / "a.csv", pd.concat([trip(0, start_s=0), trip(1, start_s=0)]))).tables
    assert (tables.days.day.tolist(), tables.trips.start[0], tables.trips.label[0]) == (["unknown"], "", "normal")
    assert tables.trips.minutes[0] >= 16


def test_a_driver_who_changes_is_set_against_their_own_past(tmp_path, out):
    days = [
        trip(
            7,
            aggressive=name == "changed" and day >= 6,
            seconds=900 - 30 * day,
            start_s=NOON_S + day * 86_400,
            driver=name,
        )
        for name in ("changed", "same")
        for day in range(9)
    ]
    tables = judge(out, save(tmp_path / "a.csv", pd.concat(days))).tables
    assert tables.drivers.change.tolist() == ["harsher", "steady"]
    assert tables.days.index[tables.days.change == "harsher"].tolist() == [6, 7, 8]
    assert tables.days.vs_own[:3].isna().all()


@pytest.mark.parametrize("method", ["statistics", "paper"])
def test_a_saved_model_scores_a_new_driver_as_it_would_have_in_the_fleet(tmp_path, fleet, out, method):
    whole = judge(out, fleet, method=method).tables.trips
    alone = judge(tmp_path / "new", fleet / "rash", model=out / "model.json").tables.trips
    assert alone.abnormality.tolist() == whole.abnormality[whole.driver == "rash"].tolist()


def test_a_rerun_reads_only_what_is_new_or_changed(tmp_path, fleet):
    out = fleet / "result"
    assert judge(out, fleet).summary["files_reused"] == 0
    save(fleet / "calm/day0.csv", trip(77, aggressive=True))
    save(fleet / "calm/day2.csv", trip(78))
    assert judge(out, fleet).summary["files_reused"] == 5
    torn = max((out / ".cache").glob("*.segments"))
    torn.write_bytes(torn.read_bytes()[:-9])
    assert judge(out, fleet).summary["files_reused"] == 6
    judge(tmp_path / "fresh", fleet)
    assert written(out) == written(tmp_path / "fresh")


def test_another_result_or_somebody_elses_table_is_replaced_only_with_force(tmp_path, fleet, out):
    judge(out, fleet)
    before = written(out)
    for paths, options in (([fleet / "calm"], {}), ([fleet], {"method": "paper"})):
        with pytest.raises(InputError, match=r"other paths or options.*--force"):
            judge(out, *paths, **options)
    assert written(out) == before
    assert len(judge(out, fleet / "calm", force=True).tables.drivers) == 1
    own = save(tmp_path / "mine/trips.csv", trip(0))
    with pytest.raises(InputError, match=r"already holds trips\.csv"):
        judge(own.parent, fleet)
    for path in (own, own.parent):
        with pytest.raises(InputError, match="is an input"):
            judge(own.parent, path, force=True)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (trip(0), {"time_zone": "Madrid"}, "Did you mean Europe/Madrid"),
        (trip(0), {"drivers": "(x"}, "not a regular expression"),
        (trip(0), {"drivers": "(nobody)"}, "finds no name"),
        (trip(0), {"params": {"trip": "z"}}, "no trip or driver 'z'"),
        (trip(0)[["time"]].assign(ax=0, ay=0), {}, "holds no GPS"),
        (trip(0).assign(lat=np.nan, lon=np.nan, speed=np.nan), {}, "no usable GPS fix"),
        (pd.concat([trip(0, unit=1), trip(1, unit=2)]), {}, "several places at one time.*driver=HEADING"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_writes_nothing(tmp_path, out, table, options, message):
    with pytest.raises(InputError, match=message):
        judge(out, save(tmp_path / "a.csv", table), **options)
    assert not out.exists()


def test_bad_rows_are_counted_and_a_wild_stamp_starts_no_trip(tmp_path, out):
    table = trip(0).astype(object)
    table.loc[0, "time"], table.loc[100, "lat"], table.loc[200, "time"] = NOON_S - 1e6, "#VALUE!", "soon"
    tables, summary, _ = judge(out, save(tmp_path / "a.csv", table))
    assert (summary["skipped"], tables.trips.day[0], len(tables.segments)) == (2, "2024-05-17", 8)


def test_a_bag_gives_what_its_log_does(tmp_path, out):
    log = save(tmp_path / "in/log.csv", trip(0, aggressive=True))
    convert(open_recording(log), tmp_path / "in/bag", [])
    trips = judge(out, tmp_path / "in").tables.trips
    assert (trips.trip.tolist(), trips.abnormality[0]) == (
        ["bag", "log"],
        pytest.approx(trips.abnormality[1], abs=1e-3),
    )


def test_real_logs_of_every_kind_are_read(shared, out):
    folders = (shared / "data" / name for name in ("nmea", "logger-exports", "bdd100k", "gps-trips"))
    trips = judge(out, *folders).tables.trips
    assert {"json", "gpx", "csv"} <= {file.rpartition(".")[2] for file in trips.file}
    assert (trips.driver == "gps-trips").sum() == 78
    assert (trips.label[trips.driver == "nmea"] == "normal").any()
    assert (trips.label == "abnormal").mean() <= 0.05


def test_names_stay_text_in_the_tables_and_the_page(tmp_path, out):
    judge(out, save(tmp_path / "a.csv", trip(0, aggressive=True, driver="=1+1", trip="<script>x</script>")))
    assert pd.read_csv(out / "drivers.csv").driver[0] == "'=1+1"
    page = (out / "report.html").read_text()
    assert ("<script>" in page, "&lt;script&gt;" in page) == (False, True)


@pytest.mark.slow
def test_the_page_ranks_the_drivers_and_shows_days_plane_and_places(tmp_path, out):
    judge(out, write_fleet(tmp_path / "fleet", days=6))
    with opened(out / "report.html") as page:
        assert "describes driving and diagnoses nobody" in page.inner_text("main")
        assert page.inner_text("#drivers tbody th >> nth=0") == "rash"
        assert page.locator("#calendar tbody td[title]").count() == 18
        assert page.locator("#plane svg path").count() == 3
        assert page.locator("#places .map .pin").count() > 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_name_keeps_its_accents(tmp_path, out, encoding):
    path = save(tmp_path / "a.csv", trip(0, seconds=2, driver="Köln Süd"), encoding=encoding)
    assert judge(out, path).tables.drivers.driver.tolist() == ["Köln Süd"]
