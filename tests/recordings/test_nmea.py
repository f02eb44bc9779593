import json
import math
from collections import defaultdict
from datetime import datetime
from functools import reduce

import pytest
from helpers import read
from hypothesis import given, settings
from hypothesis import strategies as st

from roadwitness.graph import topics

DAY_S = 86_400
CAPTURES = "bu353-glonass gp-320fw-2019-04-06-overflow gr601-w haicom-305N mtk-3301 neo-m8n ublox-lea-5q ublox-neo-m8l"


def sentence(body):
    return f"${body}*{reduce(int.__xor__, body.encode()):02X}\r\n"


def angle(degrees, digits, sides):
    minutes = round(abs(degrees) * 60, 5)
    return f"{int(minutes // 60):0{digits}}{minutes % 60:08.5f},{sides[degrees < 0]}"


def rmc(second, latitude=48.0, longitude=9.0, day="170524", talker="GP"):
    clock = f"{second // 3600:02}{second // 60 % 60:02}{second % 60:02}.00"
    return sentence(f"{talker}RMC,{clock},A,{angle(latitude, 2, 'NS')},{angle(longitude, 3, 'EW')},10.0,90.0,{day},,,A")


def fixes_of(tmp_path, text):
    (tmp_path / "log").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read(tmp_path / "log")


@pytest.mark.parametrize("name", CAPTURES.split())
def test_fixes_agree_with_gpsd(shared, name):
    """By time of day, because gpsd moves some old dates on by 1024 weeks."""
    values = read(shared / f"data/nmea/{name}.log")
    fixes, speeds = (
        {round(v.stamp_ns / 1e9 % DAY_S, 2): v for v in values[topic]} for topic in (topics.FIX, topics.VELOCITY)
    )
    reports = map(json.loads, (shared / f"data/nmea/{name}.expected.jsonl").read_text().splitlines())
    expected = defaultdict(list)  # gpsd may report an instant several times, as its sentences come in.
    for report in reports:
        if "lat" in report and "time" in report:
            expected[
                round(datetime.fromisoformat(report["time"].replace("Z", "+00:00")).timestamp() % DAY_S, 2)
            ].append(report)
    assert set(expected) <= set(fixes)
    assert len(fixes) <= len(expected) + 2  # gpsd gives no time for a fix that comes before the first date.
    for time_s, said in expected.items():
        place = pytest.approx((fixes[time_s].latitude_deg, fixes[time_s].longitude_deg), abs=1e-7)
        assert place in [(report["lat"], report["lon"]) for report in said]
        if reported := [report["speed"] for report in said if "speed" in report]:
            assert pytest.approx(speeds[time_s].speed_m_s, abs=0.06) in reported


def test_a_date_at_the_very_end_dates_a_log_across_midnight(shared):
    stamps = [fix.stamp_ns // 10**9 for fix in read(shared / "data/nmea/midnight-no-date.nmea")[topics.FIX]]
    start = int(datetime.fromisoformat("2019-03-08T23:56:00+00:00").timestamp())
    assert stamps == list(range(start, start + 500))


def test_a_bad_checksum_and_a_torn_line_each_cost_one_fix(tmp_path):
    lines = [rmc(n) for n in range(6)]
    lines[2], lines[4] = lines[2].replace("48", "49"), lines[4][:30]
    values = fixes_of(tmp_path, "N,009*12\n" + "".join(lines))
    assert [fix.stamp_ns // 10**9 % 60 for fix in values[topics.FIX]] == [0, 1, 3, 5]
    assert [sample.cause for sample in values["skipped"]] == ["unreadable"] * 2


def test_a_week_rollover_does_not_break_the_drive(tmp_path):
    values = fixes_of(tmp_path, rmc(DAY_S - 1, day="060419") + rmc(0, day="220899") + rmc(1, day="220899"))
    assert [fix.stamp_ns - values[topics.FIX][0].stamp_ns for fix in values[topics.FIX]] == [0, 1e9, 2e9]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.floats(-89, 89).filter(lambda degrees: abs(degrees) > 1e-3),
    st.floats(-179, 179),
    st.sampled_from(["GP", "GN", "GL"]),
    st.binary(max_size=40).filter(lambda junk: b"$" not in junk),
)
def test_any_place_is_read_back_whatever_lies_between_the_sentences(
    tmp_path_factory, latitude, longitude, talker, junk
):
    values = fixes_of(
        tmp_path_factory.mktemp("nmea"),
        junk.join(rmc(n, latitude, longitude, talker=talker).encode() for n in range(3)),
    )
    assert [(fix.latitude_deg, fix.longitude_deg) for fix in values[topics.FIX]] == [
        pytest.approx((latitude, longitude), abs=2e-7)
    ] * 3
    assert (values[topics.VELOCITY][0].speed_m_s, values[topics.VELOCITY][0].heading_rad) == pytest.approx(
        (5.144, 0), abs=1e-3
    )
    assert math.isnan(values[topics.FIX][0].altitude_m)


def test_no_sentence_is_lost_where_blocks_of_the_file_meet(tmp_path):
    assert len(fixes_of(tmp_path, "".join(rmc(n) for n in range(9000)))[topics.FIX]) == 9000


def test_a_log_without_any_checksums_is_read(tmp_path):
    (tmp_path / "log.nmea").write_text("".join(rmc(n).partition("*")[0] + "\n" for n in range(5)))
    assert [fix.latitude_deg for fix in read(tmp_path / "log.nmea")[topics.FIX]] == [48] * 5
