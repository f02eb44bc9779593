import csv
import json
from pathlib import Path

import pytest
from browser import opened
from helpers import roadwitness

from roadwitness.casework.cases import to_case
from roadwitness.casework.table import read_sheets
from roadwitness.errors import InputError

EXAMPLE = Path(__file__).parents[2] / "config/crash/equal_arm_junction.yaml"
FRONT, LEFT = {"side": "front", "crush": "20 cm"}, {"side": "left", "crush": "25 cm"}
TABLE = """case,name,mass_kg,side,Crush (cm),speed_kmh,situation,role
A1,=Blue(),1250.5,front,20.5,45,turning,turns
A1,<b>Grey,1600,left,10 25 30 5,20,,
B2,Van,2100,front,12,,,
B2,Taxi,1500,rear,,,,
"""


@pytest.mark.parametrize(
    ("key", "text", "field", "expected"),
    [
        ("mass", "1,200 kg", "mass", (1200, None)),
        ("mass", "1.200kg", "mass", (1200, None)),
        ("mass", "1 200 ± 50 kg", "mass", (1200, 50)),
        ("mass", "1,2 t +/- 100 kg", "mass", (1200, 100)),
        ("Mass (lb)", "2645.547", "mass", (1200, None)),
        ("weight_kg", "1200 +- 10%", "mass", (1200, 120)),
        ("L", "1.250 m", "damage_width", (1.25, None)),
        ("damage offset", "\u22120,3 m", "damage_offset", (-0.3, None)),
        ("PDOF", "1 o'clock", "force_direction", (0.5236, None)),
        ("force_direction", "-30°", "force_direction", (-0.5236, None)),
        ("speed", "36 KPH", "speed", (10, None)),
    ],
)
def test_a_number_is_read_as_people_write_it(answer, key, text, field, expected):
    first = {"class": "car", key: text} | FRONT
    case = answer(json.dumps({"vehicles": [first, LEFT | {"class": "car"}]}, ensure_ascii=False)).case
    assert getattr(case.vehicles[0], field) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "written",
    [
        {"crush": "10 20 30 5 cm"},
        {"crush": "10, 20, 30, 5cm"},
        {"crush": "10,20,30,5 cm"},
        {"crush": "0,1; 0,2; 0,3; 0,05 m"},
        {"crush": ["10 cm", "200 mm", "0.3 m", "5 cm"]},
        {"crush_cm": [10, 20, 30, 5]},
        {"c1_cm": 10, "c2_cm": 20, "c3_cm": 30, "c4_cm": 5},
    ],
    ids=str,
)
def test_a_profile_is_read_however_its_depths_are_parted(answer, written):
    assert answer({"side": "front"} | written, LEFT).case.vehicles[0].crush.depths_m == pytest.approx(
        (0.1, 0.2, 0.3, 0.05)
    )


@pytest.mark.parametrize(
    ("first", "fields", "message"),
    [
        ({"mass": "-5 kg"}, {}, r"line \d+, vehicle 1, mass: '-5 kg' is impossible"),
        ({"mass": "1400"}, {}, "mass: '1400' needs a unit, such as kg"),
        ({"mass": "1400 cm"}, {}, "mass: .* is not in a unit that fits"),
        ({"mass": "heavy"}, {}, "mass: 'heavy' is not a number"),
        ({"mass": "1e999 kg"}, {}, "mass: .* is impossible"),
        ({"mass": "25.000 kg"}, {}, "mass: .* could be 25 or 25000"),
        ({"mass": ""}, {}, "mass: the value is missing"),
        ({"mass_t": 2}, {}, "mass: .* contradicts"),
        ({"crush": "10 20 30 cm"}, {}, "crush: .* has 3 depths"),
        ({"crush": "10,20 cm"}, {}, "crush: .* could be one depth or two"),
        ({"crush": "20 m"}, {}, "crush: .* is impossible"),
        ({"crush": {"left": 1}}, {}, "crush: it takes a value"),
        ({"c1_cm": 5}, {}, "crush: .* beside c1"),
        ({"damage_width": "4 m"}, {}, "damage_width: .* too much for a vehicle"),
        ({"speed": "-20 km/h"}, {}, "speed: .* is impossible"),
        ({"sped": "20 km/h"}, {}, "no field 'sped'. Did you mean speed"),
        ({"angle": 90}, {}, "belongs to the case"),
        ({"side": "roof"}, {}, "side: 'roof' is none of"),
        ({"stiffness_a": "500 N/cm"}, {}, "vehicle 1, stiffness_b: it is missing"),
        ({"force_direction": 180}, {}, "vehicle 1, force_direction: .* cannot press on the front"),
        ({}, {"angle": 90}, "angle: at 90 deg, the front .* square on, they meet at -90 deg"),
        ({}, {"restitution": 1.5}, "restitution: .* is impossible"),
        ({}, {"situation": "roundabout"}, "situation: the rule has no 'roundabout'"),
        ({}, {"situation": "turning"}, "vehicle 1, role: .* Write turns or goes_straight"),
        ({"role": "leader"}, {"situation": "turning"}, "vehicle 1, role: 'leader' is no role"),
    ],
)
def test_an_impossible_value_is_refused_by_its_field(answer, first, fields, message):
    with pytest.raises(InputError, match=message):
        answer(FRONT | first, LEFT, **fields)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no text"),
        ("vehicles: [", "line 1, is not valid YAML"),
        ("[" * 5000, "not valid YAML"),
        ("#" * 200_000, "larger than"),
        ("title: a\ntitle: b", "line 2: 'title' is given twice"),
        ("vehicles: [{side: front}]", "vehicles: a case lists two"),
        ("vehicles: [{side: front}, {side: rear}]", "vehicle 1, mass: it is missing"),
        ("vehicles: [{class: car, side: front}, {class: car}]", "vehicle 2, side: it is missing"),
        ("vehicles: [{class: car, side: front}, {class: car, side: rear}]", "crush: nothing tells how hard"),
        ("vehicles: [{class: car, side: front, speed: 0}, {class: car, side: rear, speed: 9 mph}]", "do not close"),
        ("vehicles: [{class: car, side: front, ees: 70 mph}, {class: animal, side: left}]", "vehicle 2, mass: 60 kg"),
        ("vehicles: [{class: bus, side: front, ees: 9 mph}, {class: car, side: rear}]", "vehicle 2, crush"),
    ],
    ids=lambda text: text[:40],
)
def test_a_file_that_is_no_whole_case_is_refused_with_the_cause(answer, text, message):
    with pytest.raises(InputError, match=message):
        answer(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_case_saved_on_windows_gives_the_same_answer(answer, encoding):
    text = EXAMPLE.read_text().replace("90 deg", "90° ± 10")
    assert answer(text.replace("\n", "\r\n").encode(encoding)).vehicles == answer(text).vehicles


def test_a_table_from_a_european_spreadsheet_gives_the_same_cases(tmp_path):
    (tmp_path / "plain.csv").write_text(TABLE)
    saved = "Claims, March\n\n" + TABLE.replace(",", ";").replace(".", ",").replace("B2;Taxi", ";;;;;;;\n;Taxi")
    (tmp_path / "saved.csv").write_text(saved, "utf-16")
    plain, saved = ([to_case(sheet) for sheet in read_sheets(tmp_path / name)] for name in ("plain.csv", "saved.csv"))
    assert (len(plain), plain) == (2, saved)


def test_units_may_have_a_row_of_their_own(tmp_path):
    (path := tmp_path / "cases.csv").write_text("case,mass,side,speed\n,[t],,mph\n1,1.5,front,10\n1,2,rear,0\n")
    (first, _) = to_case(read_sheets(path)[0]).vehicles
    assert (first.mass.value, first.speed.value) == pytest.approx((1500, 4.4704))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1600", "0", "line 3, mass: '0' is impossible"),
        ("B2,Taxi", "C3,Taxi", "line 4, case B2: it needs 2 rows, and has 1"),
        ("20,,", "20,rear_end,", "line 3, situation: 'rear_end' contradicts 'turning'"),
        ("case,", "claim,", "no column `case`"),
        ("(cm)", "(hands)", "line 2, crush: .* not in a unit that fits"),
    ],
)
def test_a_faulty_table_is_refused_by_line_and_field(tmp_path, old, new, message):
    (path := tmp_path / "cases.csv").write_text(TABLE.replace(old, new))
    with pytest.raises(InputError, match=message):
        list(map(to_case, read_sheets(path)))


def test_the_command_writes_the_example_and_replaces_nothing_unasked(tmp_path):
    done = roadwitness("crash", EXAMPLE, "--out", tmp_path)
    assert (done.returncode, done.stdout.count("not a legal finding")) == (0, 1)
    first, second = json.loads(written := (tmp_path / "crash.json").read_text())["vehicles"]
    assert (first["fault_pct"], second["fault_pct"], first["delta_v_kmh"]) == (20, 80, second["delta_v_kmh"])
    assert first["ees_kmh_interval"][0] < first["ees_kmh"] < first["ees_kmh_interval"][1]
    assert written.count("legal finding") == (tmp_path / "report.html").read_text().count("legal finding") == 1
    faster = ("crash", "equal_arm_junction", "--speed", "30km/h", "-", "--out", tmp_path)
    assert (roadwitness(*faster).returncode, (tmp_path / "crash.json").read_text()) == (2, written)
    assert roadwitness(*faster, "--force").returncode == 0
    assert json.loads((tmp_path / "crash.json").read_text())["vehicles"][0]["fault_pct"] == 26


def test_the_report_of_a_drive_is_never_replaced(tmp_path):
    (tmp_path / "report.html").write_text("a drive")
    done = roadwitness("crash", EXAMPLE, "--out", tmp_path, "--force")
    assert (done.returncode, (tmp_path / "report.html").read_text()) == (2, "a drive")


def test_options_alone_give_what_a_file_gives(answer):
    done = roadwitness(
        "crash", "--mass", "1t", "1t", "--side", "front", "left", "--crush", "20cm", "-", "--set", "2.crush=25cm"
    )
    assert f"delta-v {answer(FRONT, LEFT).vehicles[0].delta_v_kmh.value:.1f} km/h" in done.stdout


def test_a_table_gives_a_row_for_each_vehicle_in_which_names_stay_text(tmp_path):
    (path := tmp_path / "cases.csv").write_text(TABLE)
    assert roadwitness("crash", path, "--out", tmp_path).returncode == 0
    rows = list(csv.DictReader((tmp_path / "crash_vehicles.csv").read_text().splitlines()))
    assert [(row["name"], row["fault_pct"]) for row in rows[:3]] == [
        ("'=Blue()", "90.0"),
        ("<b>Grey", "10.0"),
        ("Van", ""),
    ]
    assert [own["case"] for own in json.loads((tmp_path / "crash.json").read_text())["vehicles"]] == ["A1"] * 2 + [
        "B2"
    ] * 2
    assert "&lt;b&gt;Grey" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(("options", "drawings"), [((), 0), (("--only", "A1"), 1)])
def test_the_page_opens_cleanly_and_prints_on_one_sheet(tmp_path, options, drawings):
    (path := tmp_path / "cases.csv").write_text(TABLE)
    assert roadwitness("crash", path, "--out", tmp_path, *options).returncode == 0
    with opened(tmp_path / "report.html") as page:
        assert page.get_by_role("img", name="The impact").count() == drawings
        assert "<b>Grey" in page.inner_text("main")
        assert b"/Count 1\n" in page.pdf(format="A4")
