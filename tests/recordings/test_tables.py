import csv
import io
import math
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from helpers import read, replay
from hypothesis import given, settings
from hypothesis import strategies as st

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.recordings.find import find_recordings, open_recording
from roadwitness.recordings.logs.find import open_log
from roadwitness.recordings.logs.table.layout import CHUNK_ROWS
from roadwitness.recordings.params import InputParams

START = datetime(2024, 5, 17, 23, 59, 50, tzinfo=timezone.utc)
ROWS, SPEED_M_S, TURN_RAD_S = 200, 12.0, 0.1
TIME_S = np.arange(ROWS) / 10
CLEAN = {
    "time": START.timestamp() + TIME_S,
    "ax": np.full(ROWS, 0.25),
    "ay": np.where(TIME_S > 12, 1.2, 0),
    "az": np.full(ROWS, 9.75),
    "gx": np.zeros(ROWS),
    "gy": np.zeros(ROWS),
    "gz": np.where(TIME_S > 12, TURN_RAD_S, 0),
    "lat": 48 + np.round(SPEED_M_S * TIME_S / 111_195, 7),
    "lon": np.full(ROWS, -9.5),
    "speed": np.full(ROWS, SPEED_M_S),
    "course": np.round(180 - np.degrees(TURN_RAD_S * np.maximum(TIME_S - 12, 0)), 3),
}


def table(folder, columns=CLEAN, *, name="log.csv", delimiter=",", decimal=".", before="", encoding="utf-8", **dialect):
    text = io.StringIO(newline="")
    cells = (
        [cell if isinstance(cell, str) else f"{cell:.15g}".replace(".", decimal) for cell in row]
        for row in zip(*columns.values(), strict=True)
    )
    ending = dialect.pop("lineterminator", "\r\n")  # Python 3.13's writer refuses one that holds the delimiter.
    writer = csv.writer(text, delimiter=delimiter, lineterminator="", **dialect)
    for row in [list(columns), *cells]:
        writer.writerow(row)
        text.write(ending)
    (folder / name).write_bytes((before + text.getvalue()).encode(encoding))
    return folder / name


def swapped(**changes):
    """CLEAN with some columns replaced by a heading and its cells."""
    return dict(changes.get(name, (name, cells)) for name, cells in CLEAN.items())


def numbers(path, **params):
    values = read(path, **params)
    first_ns = values[topics.IMU][0].stamp_ns
    streams = zip(values[topics.IMU], values[topics.FIX], values[topics.VELOCITY], strict=True)
    return np.array(
        [
            (
                (i.stamp_ns - first_ns) / 1e9,
                *i.accel_m_s2,
                *i.gyro_rad_s,
                f.latitude_deg,
                f.longitude_deg,
                v.speed_m_s,
                v.heading_rad,
            )
            for i, f, v in streams
        ]
    )


EXPECTED = np.transpose([TIME_S, *list(CLEAN.values())[1:-1], np.radians(90 - CLEAN["course"])])


def is_clean(path, **params):
    return numbers(path, **params) == pytest.approx(EXPECTED, abs=1e-5)


@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    style=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), ("|", "."), (",", ",")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    before=st.sampled_from(
        ["", "\n\n", "Fahrt über Köln, Mai; Export\n\n", "sep=;\n", "# logger 2.1\n# speed, time\n"]
    ),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n", "\r\n,,,\r\n"]),
    case=st.sampled_from([str.lower, str.upper, str.title, " {} ".format]),
    order=st.permutations(list(CLEAN)),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_a_table_reads_the_same_however_it_was_saved(
    tmp_path_factory, style, encoding, before, ending, case, order, quoting
):
    columns = {"Bemerkung": ["läuft; gut"] * ROWS} | {case(name): CLEAN[name] for name in order}
    options = {
        "before": before,
        "encoding": encoding,
        "lineterminator": ending.replace(",", style[0]),
        "quoting": quoting,
    }
    if len(ending) > 2:
        options["quoting"] = csv.QUOTE_ALL
    assert is_clean(table(tmp_path_factory.mktemp("día 1"), columns, delimiter=style[0], decimal=style[1], **options))


def times(spell):
    return [spell(START + timedelta(seconds=float(second))) for second in TIME_S]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("timestamp", CLEAN["time"] * 1000),
        ("Time (ns)", [str(int(START.timestamp()) * 10**9 + n * 10**8) for n in range(ROWS)]),
        ("time", CLEAN["time"] / 86_400 + 25_569),
        ("time_utc", times(datetime.isoformat)),
        ("time", times(lambda t: t.astimezone(timezone(timedelta(hours=-5))).isoformat(" "))),
        ("time", times(lambda t: f"{t:%d.%m.%Y %H:%M:%S,%f}")),
        ("time", times(lambda t: f"{t:%m/%d/%Y %I:%M:%S.%f %p}")),
        ("time", times(lambda t: f"{t:%Y/%m/%d %H:%M:%S.%f}")),
        ("Device Time", times(lambda t: f"{t:%d-%b-%Y %H:%M:%S.%f}")),
        ("time", times(lambda t: f"{t + timedelta(hours=8):%a %b %d %H:%M:%S.%f} GMT+08:00 {t.year}")),
        ("timestamp", times(lambda t: f"{t.day}-{t.month}-{t.year}_{t.hour}:{t.minute}:{t.second}:{t.microsecond}")),
    ],
)
def test_every_spelling_of_a_date_gives_the_same_stamps(tmp_path, heading, cells):
    stamps = [imu.stamp_ns / 1e9 for imu in read(table(tmp_path, swapped(time=(heading, cells))))[topics.IMU]]
    assert stamps == pytest.approx(CLEAN["time"], abs=1e-4, rel=0)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("time", TIME_S),
        ("time", TIME_S * 1000),
        ("millis", TIME_S * 1000 + 52),
        ("time", times(lambda t: f"{t:%H:%M:%S.%f}")),
    ],
)
def test_time_without_a_date_keeps_its_pace_even_across_midnight(tmp_path, heading, cells):
    assert is_clean(table(tmp_path, swapped(time=(heading, cells))))


def test_date_and_time_may_be_two_columns(tmp_path):
    columns = {"Date": times(lambda t: f"{t:%d/%m/%Y}")} | swapped(time=("Time", times(lambda t: f"{t:%H:%M:%S.%f}")))
    assert read(table(tmp_path, columns))[topics.IMU][0].stamp_ns == START.timestamp() * 1e9


def test_an_ambiguous_date_is_refused_until_its_order_is_given(tmp_path):
    path = table(tmp_path, swapped(time=("time", [f"01/02/2024 10:00:{second:06.3f}" for second in TIME_S])))
    with pytest.raises(InputError, match=r"log\.csv, column 'time': 01/02/2024 is ambiguous.*date_order"):
        read(path)
    february, january = (read(path, date_order=order)[topics.IMU][0].stamp_ns for order in ("dmy", "mdy"))
    assert february - january == 30 * 86_400e9


def scaled(names, heading, factor):
    return {name: (heading.format(name[-1]), CLEAN[name] * factor) for name in names.split()}


@pytest.mark.parametrize(
    "changes",
    [
        scaled("speed", "Speed (km/h)", 3.6),
        scaled("speed", "speed_mph", 1 / 0.44704),
        scaled("speed", "speed", 3.6),
        scaled("speed", "Speed", 3600 / 1852),
        scaled("speed", "velocity", 1 / 0.44704),
        scaled("ax ay az", "Acceleration {} (m/s²)", 1),
        scaled("ax ay az", "acc_{} [g]", 1 / 9.80665),
        scaled("ax ay az", "a{}", 1 / 9.80665),
        scaled("ax ay az", "accel{}", -1 / 9.80665),
        scaled("gx gy gz", "Gyroscope {} (°/s)", 180 / math.pi),
        scaled("gx gy gz", "gyro_{}", 180 / math.pi),
        {"lon": ("Longitude", ["9.5° W"] * ROWS)},
    ],
    ids=lambda changes: next(iter(changes.values()))[0],
)
def test_units_come_from_the_heading_or_from_the_data(tmp_path, changes):
    assert is_clean(table(tmp_path, swapped(**changes)))


def test_an_option_maps_other_names_and_units(tmp_path):
    path = table(
        tmp_path, swapped(time=("Zeit", TIME_S), lat=("Breite", CLEAN["lat"]), speed=("Tempo", CLEAN["speed"] * 3.6))
    )
    assert is_clean(path, columns="time=Zeit; lat=Breite; speed=Tempo [km/h]")
    with pytest.raises(InputError, match="'Tempi', which is not a heading"):
        read(path, columns="time=Zeit; speed=Tempi")


def test_a_row_of_units_under_the_headings_is_used(tmp_path):
    path = table(tmp_path, {"time": ["s", 0, 1, 2], "speed": ["km/h", 36, 36, 36]})
    assert [velocity.speed_m_s for velocity in read(path)[topics.VELOCITY]] == pytest.approx([10] * 3)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (swapped(speed=("speed (m/s)", CLEAN["speed"] * 3.6)), "does not agree with the positions"),
        (swapped(**scaled("ax ay az", "a{} (g)", 1)), "neither gravity nor zero"),
        (swapped(lat=("lat", CLEAN["lat"] * 1e7)), "not a latitude"),
        (swapped(lat=("Breite", CLEAN["lat"])), "only one of latitude and longitude"),
        (swapped(time=("Zeit", TIME_S)), "no column is the time"),
        (swapped(time=("time", times(lambda t: f"{t:%Y-%m-%d %H:%M:%S}"))), "fractions of a second lost"),
        (swapped(time=("time (us)", np.arange(ROWS))), "faster than the limit"),
        (swapped(speed=("speed", ["fast"] * ROWS)), "line 2: 'fast' in column 'speed'"),
        ({name: cells[::-1] for name, cells in CLEAN.items()}, "not in the order of time"),
        ({name: [] for name in CLEAN}, "no rows"),
    ],
)
def test_what_cannot_be_read_safely_is_refused_with_its_place(tmp_path, columns, message):
    with pytest.raises(InputError, match=rf"log\.csv.*{message}"):
        read(table(tmp_path, columns))


def test_decimal_commas_among_commas_are_refused(tmp_path):
    (tmp_path / "log.csv").write_text("time,lat,lon\n0,48,1,9,5\n1,48,2,9,5\n")
    with pytest.raises(InputError, match="line 2: the rows have more fields"):
        read(tmp_path / "log.csv")


@pytest.mark.parametrize(
    ("name", "cell"), [("ax", "nan"), ("ax", "#VALUE!"), ("gz", "1e200"), ("time", "soon"), ("time", "17")]
)
def test_a_bad_cell_costs_only_its_sample_and_is_counted(tmp_path, name, cell):
    values = replay(
        table(tmp_path, swapped(**{name: (name, [cell if n == 50 else x for n, x in enumerate(CLEAN[name])])}))
    )
    assert len(values[topics.IMU]) == ROWS - 1
    assert all(math.isfinite(sum(imu.gyro_rad_s)) for imu in values[topics.IMU])
    assert values["skipped"]
    assert not values[topics.MANEUVERS]


def test_a_fix_that_is_repeated_on_every_row_counts_once(tmp_path):
    held = {name: (name, np.repeat(CLEAN[name][::10], 10)) for name in ("lat", "course")}
    assert len(read(table(tmp_path, swapped(**held)))[topics.FIX]) == ROWS // 10


def test_the_files_of_one_export_are_one_recording_by_their_names(tmp_path):
    for name, prefix, shift_s in (("TotalAcceleration", "a", 0), ("Gyroscope", "g", 0.05), ("Magnetometer", "g", 0)):
        table(
            tmp_path,
            {"time": CLEAN["time"] + shift_s} | {axis: CLEAN[prefix + axis] for axis in "zyx"},
            name=f"{name}.csv",
        )
    table(tmp_path, {"time": CLEAN["time"]} | dict.fromkeys("zyx", np.zeros(ROWS)), name="Accelerometer.csv")
    table(tmp_path, {name: CLEAN[name] for name in ("time", "lat", "lon", "speed", "course")}, name="Location.csv")
    (tmp_path / "notes.txt").write_text("a fine day")
    assert numbers(tmp_path)[130:] == pytest.approx(EXPECTED[130:], abs=1e-5)


def test_accelerations_without_gravity_or_gyro_still_show_braking_when_their_axes_are_given(tmp_path):
    path = table(
        tmp_path, {"time": TIME_S, "ax": np.zeros(ROWS), "ay": -5.0 * (abs(TIME_S - 10) < 1), "az": np.zeros(ROWS)}
    )
    assert "no gravity" in open_recording(path).notes[-1]
    assert [maneuver.name for maneuver in replay(path, "input.imu_axes=y,-x,z")[topics.MANEUVERS]] == ["abrupt_stop"]
    with pytest.raises(InputError, match="right-handed"):
        read(path, imu_axes="y,x,z")


def test_trips_are_kept_apart_or_chosen_and_never_mixed(tmp_path):
    columns = {"trip": ["a"] * 3 + ["b"] * 3, "time": [0, 1, 2] * 2, "speed": [20] * 3 + [12] * 3}
    values = replay(table(tmp_path, columns))
    assert np.diff([velocity.stamp_ns for velocity in values[topics.VELOCITY]]).tolist() == [1e9, 1e9, 60e9, 1e9, 1e9]
    assert not values[topics.MANEUVERS]
    mixed = table(tmp_path, {name: cells[::3] + cells[1::3] + cells[2::3] for name, cells in columns.items()})
    assert [velocity.speed_m_s for velocity in read(mixed, trip="b")[topics.VELOCITY]] == [12] * 3
    with pytest.raises(InputError, match="line 4: the rows of 'a' are mixed"):
        read(mixed)


@pytest.mark.parametrize(
    "cells",
    [
        times(lambda t: f"{t:%M:%S.%f}"),
        times(lambda t: f"{t - timedelta(hours=5):%H%M%S.%f}"),
        times(lambda t: f"{t:%Y%m%d%H%M%S.%f}"),
        times(lambda t: f"{t:%Y%m%dT%H%M%S.%fZ}"),
        times(lambda t: f"{t:%Y-%m-%d %H-%M-%S.%f}"),
        times(lambda t: f"{t:%d.%m.%Y %H.%M.%S,%f}"),
        np.where(TIME_S < 12, TIME_S, CLEAN["time"]),
        np.where(TIME_S < 19.65, TIME_S, CLEAN["time"]),
    ],
    ids=lambda cells: str(cells[0]),
)
def test_times_without_colons_and_a_clock_that_is_set_late_keep_their_pace(tmp_path, cells):
    assert is_clean(table(tmp_path, swapped(time=("time", cells))))


def test_a_named_zone_is_applied(tmp_path):
    cells = times(lambda t: f"{t + timedelta(hours=2):%Y-%m-%d %H:%M:%S.%f} CEST")
    assert read(table(tmp_path, swapped(time=("time", cells))))[topics.IMU][0].stamp_ns == START.timestamp() * 1e9


@pytest.mark.parametrize("step_s", [0.05, 50])
def test_the_positions_tell_milliseconds_from_seconds(tmp_path, step_s):
    rows = np.arange(50)
    path = table(tmp_path, {"time": 50 * rows, "lat": 48 + rows * step_s / 1e4, "lon": np.ones(50)})
    assert np.diff([fix.stamp_ns for fix in read(path)[topics.FIX]]) == pytest.approx(step_s * 1e9)


@pytest.mark.parametrize("flagged", [False, True])
def test_losing_the_fix_is_no_stop(tmp_path, flagged):
    lost = range(8, 14)
    columns = {"time": range(20), "speed": [0 if n in lost else 20 for n in range(20)]}
    columns |= {"lat": ["" if n in lost and not flagged else 48 + n * 1.8e-4 for n in range(20)], "lon": [9] * 20}
    values = replay(table(tmp_path, columns | ({"fix": [str(n not in lost) for n in range(20)]} if flagged else {})))
    assert [sample.cause for sample in values["skipped"]] == ["no_fix"] * 6
    assert not values[topics.MANEUVERS]


@pytest.mark.parametrize("unit", [1, 9.80665])
def test_the_changes_of_speed_give_the_unit_of_accelerations_without_gravity(tmp_path, unit):
    columns = {"time": TIME_S, "speed": 30 - np.clip(TIME_S - 5, 0, 8) * 3, "ax": -3 * (abs(TIME_S - 9) < 4) / unit}
    values = read(table(tmp_path, columns | dict.fromkeys(("ay", "az"), np.zeros(ROWS))))
    assert values[topics.IMU][90].accel_m_s2[0] == pytest.approx(-3)


def test_a_stray_quote_loses_no_row_and_a_cell_may_hold_lines(tmp_path):
    path = table(tmp_path, {"note": ["two\nlines" if n == 9 else "x" for n in range(ROWS)]} | CLEAN)
    lines = path.read_text().split("\n")
    path.write_text("\n".join(f'"{line}' if n in (50, 150) else line for n, line in enumerate(lines)))
    assert is_clean(path)


def test_the_speed_of_the_wheels_goes_before_that_of_gps(tmp_path):
    path = table(tmp_path, {"time": [0, 1], "GPS Speed (m/s)": [1, 1], "Speed (OBD)(kilometers/hour)": [36, 36]})
    assert read(path)[topics.VELOCITY][0].speed_m_s == pytest.approx(10)


def test_logs_in_a_folder_are_joined_by_name_and_only_when_they_overlap(tmp_path):
    for name, late_s in (("a", 0), ("b", 0), ("c", 7200)):
        table(tmp_path, {n: CLEAN[n] for n in ("time", "ax", "ay", "az")}, name=f"{name}_imu.csv")
        table(tmp_path, {"time": CLEAN["time"] + late_s, "speed": CLEAN["speed"]}, name=f"{name}_gps.csv")
    (tmp_path / "broken.zip").write_text("PK")
    broken, *others = find_recordings(tmp_path, InputParams())
    assert [found.name for found in others] == ["a", "b", "c_gps", "c_imu"]
    with pytest.raises(InputError, match="not a complete zip"):
        broken.open()


def spoiled(names, cell, row=50):
    return swapped(**{n: (n, [cell if i == row else x for i, x in enumerate(CLEAN[n])]) for n in names.split()})


@pytest.mark.parametrize(
    ("names", "cell"), [("ax ay az", "NaN"), ("ax ay az", ""), ("gy", "#VALUE!"), ("gx gy gz", "x")]
)
def test_a_row_without_accelerations_or_with_a_garbled_gyro_is_counted_once(tmp_path, names, cell):
    values = read(table(tmp_path, spoiled(names, cell)))
    assert len(values[topics.IMU]) == ROWS - 1
    assert ["line 52" in sample.reason for sample in values["skipped"]] == [True]


def test_sensors_that_take_turns_on_the_rows_lose_nothing(tmp_path):
    turns = {"ax ay az": 0, "gx gy gz": 1, "lat lon speed course": 2}
    columns = {"time": TIME_S} | {
        name: [cell if row % 3 == turn else "NaN" for row, cell in enumerate(CLEAN[name])]
        for names, turn in turns.items()
        for name in names.split()
    }
    values = read(table(tmp_path, columns))
    assert (len(values[topics.IMU]), values["skipped"]) == (67, [])


@pytest.mark.parametrize("spell", ["{:%Y-%m-%d %H:%M}".format, "{:%H:%M}".format, lambda t: t.timestamp() // 60 * 60])
def test_positions_whose_times_are_cut_to_whole_minutes_are_refused(tmp_path, spell):
    def log(step_s):
        cells = [spell(START + timedelta(seconds=step_s * row)) for row in range(ROWS)]
        return table(tmp_path, {"time": cells, "lat": CLEAN["lat"], "lon": CLEAN["lon"]})

    with pytest.raises(InputError, match="cut to whole minutes"):
        read(log(1))
    assert len(read(log(60))[topics.FIX]) == ROWS


@pytest.mark.parametrize("early_rows", [CHUNK_ROWS - 5, CHUNK_ROWS, CHUNK_ROWS + 5])
def test_a_clock_that_is_set_where_a_chunk_ends_keeps_its_pace(tmp_path, early_rows):
    rows = np.arange(CHUNK_ROWS + 50)
    path = table(tmp_path, {"time": rows + START.timestamp() * (rows >= early_rows), "speed": np.ones(len(rows))})
    assert set(np.diff(list(open_log(path, InputParams()).stamps()))) == {10**9}


def test_a_garbled_cell_in_a_gyro_file_of_its_own_is_counted(tmp_path):
    table(tmp_path, {name: CLEAN[name] for name in ("time", "ax", "ay", "az")}, name="accel.csv")
    table(tmp_path, {name: spoiled("gy", "x")[name] for name in ("time", "gx", "gy", "gz")}, name="gyro.csv")
    assert ["gyro.csv, line 52" in sample.reason for sample in read(tmp_path)["skipped"]] == [True]
