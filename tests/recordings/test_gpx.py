import pytest
from helpers import read, replay
from hypothesis import given, settings
from hypothesis import strategies as st

from roadwitness.errors import InputError
from roadwitness.graph import topics


def gpx(places, step_s=1, zone="Z", more=""):
    points = "".join(
        f'<trkpt lat="{lat!r}" lon="{lon!r}">'
        f"<time>2024-05-17T08:{n * step_s // 60:02}:{n * step_s % 60:02}{zone}</time>{more}</trkpt>"
        for n, (lat, lon) in enumerate(places)
    )
    return f'<?xml version="1.0"?>\n<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{points}</trkseg></trk></gpx>'


def written(folder, text, encoding="utf-8"):
    (folder / "drive.gpx").write_bytes(text.encode(encoding))
    return folder / "drive.gpx"


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.floats(1, 89),
    st.floats(-180, 180),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([("Z", 0), ("", 0), ("+02:00", 2)]),
)
def test_any_track_is_read_back(tmp_path_factory, latitude, longitude, encoding, zone):
    fixes = read(written(tmp_path_factory.mktemp("gpx"), gpx([(latitude, longitude)] * 3, zone=zone[0]), encoding))[
        topics.FIX
    ]
    eight_o_clock_s = 1_715_932_800 - 3600 * zone[1]
    assert [(f.stamp_ns / 1e9, f.latitude_deg, f.longitude_deg) for f in fixes] == [
        (eight_o_clock_s + n, latitude, longitude) for n in range(3)
    ]


def test_speed_in_an_extension_is_used(tmp_path):
    more = '<extensions><t:TrackPointExtension xmlns:t="x"><t:speed>12.5</t:speed></t:TrackPointExtension></extensions>'
    assert read(written(tmp_path, gpx([(48, 9)] * 2, more=more)))[topics.VELOCITY][0].speed_m_s == 12.5


def test_a_sparse_track_gives_speeds_and_no_maneuver(tmp_path):
    values = replay(written(tmp_path, gpx([(48 + n * n * 2e-4, 9) for n in range(6)], step_s=10)))
    assert values[topics.MOTION][-1].speed_m_s == pytest.approx(9 * 2e-4 * 111_195 / 10, rel=0.01)
    assert not values[topics.MANEUVERS]
    assert not values["skipped"]


def test_a_track_that_was_cut_off_keeps_its_whole_points(tmp_path):
    values = read(written(tmp_path, gpx([(48, 9)] * 5)[:-45]))
    assert (len(values[topics.FIX]), len(values["skipped"])) == (4, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<gpx><rte><rtept lat="1" lon="2"/></rte></gpx>', "no track points"),
        ('<gpx><trk><trkseg><trkpt lat="1" lon="2"/></trkseg></trk></gpx>', "no readable time"),
        ("<gpx>" + "<a>" * 10_000, "nested deeper"),
    ],
)
def test_a_file_that_is_no_drive_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"drive.gpx.*{message}"):
        read(written(tmp_path, text))


def test_damage_in_the_middle_is_an_error_rather_than_a_shorter_drive(tmp_path):
    text = gpx([(48.0, 9.0)] * 9).replace("08:00:05Z</time>", "08:00:05Z</time><name>A & B</name>")
    with pytest.raises(InputError, match=r"not valid XML.*line 2"):
        read(written(tmp_path, text))
