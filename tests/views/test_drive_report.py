"""What report.html says about each kind of recording."""

import base64
import html
import math
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from browser import opened
from fleets import judge, save, trip
from helpers import T0, at, read_result, seconds

from roadwitness.graph import topics
from roadwitness.pipeline.settings import from_assignments
from roadwitness.recordings.find import open_recording
from roadwitness.replay import Replay
from roadwitness.results.folder import ResultFolder
from roadwitness.simulator.demo import demo_scenario
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.values.objects import View
from roadwitness.values.sensors import LEFT_FRAME, Frame
from roadwitness.views.html.drive.journal import MAX_LISTED
from roadwitness.views.html.drive.page import MAX_CARDS

METRES_PER_DEGREE = 111_195


class Report:
    def __init__(self, folder):
        self.folder, self.path = folder, folder / "report.html"
        self.html = self.path.read_text(encoding="utf-8")
        self.summary, self.events, _ = read_result(folder)
        self.text = words(self.html.partition("</style>")[2])
        self.tiles = {words(k): words(v) for k, v in re.findall(r'<dt>([^<]*)</dt><dd class="\w*">(.*?)<', self.html)}
        self.cards = re.findall(r"<article.*?</article>", self.html, re.DOTALL)


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def of_simulation(folder, edit=iter, listeners=()):
    drive = SimulatedDrive(demo_scenario())
    samples = drive.samples()
    drive.samples = lambda: edit(samples)
    replay = Replay(drive)
    replay.run(ResultFolder(folder), listeners=[listener(replay) for listener in listeners])
    return Report(folder)


def of_table(folder, header, rows, name="drive.csv"):
    (folder / name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    Replay(open_recording(folder / name)).run(ResultFolder(folder / "out"))
    return Report(folder / "out")


def until(end_s, *without):
    return lambda samples: (s for s in samples if s[1].stamp_ns <= at(end_s) and s[0] not in without)


def with_frames(samples, base=0):
    """Each frame's grey level tells its time, in fifths of a second."""
    for topic, value in samples:
        if topic is topics.MEASUREMENTS:
            pixels = np.full((352, 960), base + round(5 * seconds(value.stamp_ns)), np.uint8)
            yield topics.LEFT, Frame(value.stamp_ns, LEFT_FRAME, pixels, cv2.imencode(".png", pixels)[1].tobytes())
        yield topic, value


def grey_level(card):
    jpeg = base64.b64decode(re.search(r'base64,([^"]*)', card)[1])
    return np.median(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE))


def stops(count):
    """Ten seconds at 20 m/s, a stop at 5 m/s², and a gentle start. The last stop is harder."""
    speeds = [*[20] * 10, 15, 10, 5, 0, 0, *range(2, 20, 2)] * (count - 1) + [*[20] * 10, 12, 4, 0, 0, 0, 0]
    latitudes = 48 + np.cumsum(speeds) / METRES_PER_DEGREE
    return [
        (second, latitude, 9, speed) for second, (latitude, speed) in enumerate(zip(latitudes, speeds, strict=True))
    ]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return of_simulation(tmp_path_factory.mktemp("demo"), with_frames)


def test_the_story_and_figures_are_those_of_the_scripted_drive(demo):
    scenario = demo_scenario()
    assert "This drive is simulated" in demo.text
    assert "It had two hard stops and one swerve." in demo.text
    assert "The surroundings explain two: a crossing pedestrian and a red light." in demo.text
    assert float(demo.tiles["Distance"].split()[0]) == pytest.approx(scenario.ego.along_at(38.0), rel=0.03)
    assert float(demo.tiles["Top speed"].split()[0]) == pytest.approx(3.6 * scenario.ego.speed_m_s, abs=2)
    assert "unknown" not in demo.tiles.values()


def test_each_warning_and_maneuver_has_a_card_with_its_own_frame_sentence_and_factors(demo):
    events = sorted((e for e in demo.events if e["kind"] in ("warning", "explanation")), key=lambda e: e["start_s"])
    assert len(events) >= 4
    for event, card in zip(events, demo.cards, strict=True):
        assert event["text"] in words(card)
        assert grey_level(card) == pytest.approx(5 * event["start_s"], abs=1.5)
        assert "Bird&#39;s-eye view" in card
        weights = re.findall(r"<span>(\d\.\d\d)</span>", card)
        assert list(map(float, weights)) == pytest.approx([f["weight"] for f in event.get("factors", ())], abs=0.006)


def test_the_route_has_the_colour_of_the_score_where_it_was_earned(tmp_path):
    report = of_table(tmp_path, "time,lat,lon,speed", [*stops(1)[:13]])
    drawn = dict(map(reversed, re.findall(r'<path d="([^"]+)"[^>]*><title>Score ([^<]*)', report.html)))
    good_ys, *poor = ([float(y) for y in re.findall(r"[ML][\d.]+ ([\d.]+)", path)] for path in drawn.values())
    assert next(iter(drawn)) == "4.5 to 5"
    assert max(poor[-1]) <= min(good_ys) + 1  # It drives north, and stops at the top of the map.


def test_without_a_camera_risk_and_causes_are_unknown_rather_than_clear(tmp_path):
    report = of_simulation(tmp_path, until(12, topics.MEASUREMENTS))
    assert (report.tiles["Collision warnings"], report.tiles["Harsh maneuvers"]) == ("unknown", "1")
    assert "Collision probability unknown" in report.text
    assert "cause unknown" in words(report.cards[0])
    assert "<circle" not in re.search('id="som".*?</section>', report.html, re.DOTALL)[0]
    assert "<svg" not in report.cards[0]


def test_without_imu_and_gps_the_driving_is_not_judged(tmp_path):
    report = of_simulation(tmp_path, until(4, topics.IMU, topics.FIX, topics.VELOCITY))
    assert [report.tiles[name] for name in ("Distance", "Top speed", "Mean score, of 5", "Harsh maneuvers")] == [
        "unknown"
    ] * 4
    assert "No harsh maneuver" not in report.text
    assert "no GPS position" in report.text


def test_a_dark_picture_is_not_shown_as_an_empty_road(tmp_path):
    def dark(samples):
        for topic, value in until(4)(samples):
            yield topic, replace(value, view=View("dark"), objects=()) if topic is topics.MEASUREMENTS else value

    report = of_simulation(tmp_path, dark)
    assert report.tiles["Collision warnings"] == "unknown"
    assert "The picture was dark" in words(report.cards[0])
    assert "<svg" not in report.cards[0]


def test_one_frame_proves_nothing_but_is_shown(tmp_path):
    def uncompressed(samples):
        for topic, value in with_frames(until(0)(samples), base=90):
            yield topic, replace(value, encoded=b"") if topic is topics.LEFT else value

    report = of_simulation(tmp_path, uncompressed)
    assert set(report.tiles.values()) <= {"unknown", "0.0 s", report.tiles["Top speed"]}
    assert grey_level(report.cards[0]) == 90


def test_figures_from_part_of_a_drive_say_so(tmp_path):
    rows = [(second, 10) for second in (*range(21), *range(100, 121))]
    report = of_table(tmp_path, "time,speed", rows)
    assert re.search(r"covered at least (400|390|380) m", report.text)
    assert re.search(r"No harsh maneuver was found in the \d\d s that could be judged", report.text)


def test_an_interrupted_run_gets_a_report_that_says_so(tmp_path):
    def stopper(replay):
        return lambda _, value: replay.stop() if value.stamp_ns > at(3) else None

    report = of_simulation(tmp_path, listeners=[stopper])
    assert (report.summary["status"], report.tiles["Duration"]) == ("partial", "3.0 s")
    assert "The run was interrupted" in report.text


def test_when_time_starts_again_each_card_shows_a_frame_of_its_own_part(tmp_path):
    def twice(samples):
        once = list(until(12)(samples))
        return [*with_frames(once), *with_frames(once, base=100)]

    report = of_simulation(tmp_path, twice)
    assert report.tiles["Duration"] == "24 s"
    first, second = (card for card in report.cards if "Hard stop" in card)
    assert ("part 1, 0:07" in first, "part 2, 0:07" in second) == (True, True)
    assert grey_level(second) - grey_level(first) == pytest.approx(100, abs=1.5)


def test_a_pause_of_days_takes_no_room_on_the_timeline(tmp_path):
    rows = [(T0 // 10**9 + day * 86_400 + second, 10) for day in (0, 3) for second in range(31)]
    report = of_table(tmp_path, "time,speed", rows)
    assert report.tiles["Duration"] == "1 min"
    assert float(report.tiles["Distance"].split()[0]) == pytest.approx(600, abs=25)
    assert "The recording is in 2 parts" in report.text


@pytest.fixture(scope="module")
def long_drive(tmp_path_factory):
    return of_table(tmp_path_factory.mktemp("long"), "time,lat,lon,speed", stops(400), "<img src=x> & 'long'.csv")


def test_hours_of_events_give_a_small_page_that_counts_all_and_shows_the_worst(long_drive):
    total = long_drive.summary["events"]["explanation"]
    assert total >= 400
    assert long_drive.tiles["Harsh maneuvers"] == str(total)
    assert f"these and {total - MAX_LISTED} more" in long_drive.text
    assert len(long_drive.cards) == MAX_CARDS
    assert "abnormal minute" not in long_drive.text
    assert "8.0 m/s²" in words(long_drive.cards[-1])
    assert len(long_drive.html) < 400_000


def test_a_recordings_name_stays_text_and_its_folder_stays_private(long_drive):
    assert "<h1>&lt;img src=x&gt; &amp; &#39;long&#39;.csv</h1>" in long_drive.html
    assert "<img" not in long_drive.html
    assert str(long_drive.folder.parent) not in long_drive.html


def test_only_the_minutes_that_a_fleet_model_finds_abnormal_are_listed(tmp_path):
    log = save(tmp_path / "trip.csv", trip(3, aggressive=True, seconds=300))
    judge(tmp_path / "fleet", log)
    settings = from_assignments([f"fleet.model={tmp_path / 'fleet/model.json'}"])
    Replay(open_recording(log), settings).run(ResultFolder(tmp_path / "out"))
    report = Report(tmp_path / "out")
    abnormal = [event["text"] for event in report.events if event["name"] == "abnormal"]
    assert report.text.count("Abnormal minute") == len(abnormal) > 0
    assert all(words(text) in report.text for text in abnormal)
    assert "in the five that it could judge" in report.text


def crash_rows():
    """At 3 s, a haversine of 0.1 s takes 10 m/s off."""
    pulse = [100 * (1 - math.cos(math.tau * (n - 300) / 10)) * (300 <= n < 310) for n in range(500)]
    return [(n / 100, -force + 0.01 * (n % 3), 0, 9.81) for n, force in enumerate(pulse)]


def test_an_impact_leads_the_story_and_its_case_survives_once_edited(tmp_path):
    report = of_table(tmp_path, "time,ax,ay,az", crash_rows())
    assert "The IMU recorded 1 impact" in report.text
    assert "Delta-v 36 km/h" in words(report.cards[0])

    def cases_after_a_rerun():
        Replay(open_recording(tmp_path / "drive.csv")).run(ResultFolder(report.folder), force=True)
        named = [event["case"] for event in read_result(report.folder)[1] if event["kind"] == "impact"]
        return named, len(list(report.folder.glob("impacts/*")))

    assert cases_after_a_rerun() == (["impacts/impact-1.yaml"], 1)
    (report.folder / "impacts/impact-1.yaml").write_text("title: measured at the scene")
    assert cases_after_a_rerun() == cases_after_a_rerun() == (["impacts/impact-2.yaml"], 2)
    assert (report.folder / "impacts/impact-1.yaml").read_text() == "title: measured at the scene"


@pytest.mark.slow
def test_the_page_works_offline_at_desktop_and_phone_widths(demo, long_drive, tmp_path):
    with opened(demo.path) as page:
        page.locator("#timeline a").last.click()
        assert "Swerved" in page.locator("article:target").inner_text()
    with opened(long_drive.path) as page:
        assert page.title() == "<img src=x> & 'long'.csv"
    with opened(of_table(tmp_path, "time,ax,ay,az", crash_rows()).path) as page:
        page.locator("#story a").click()
        assert "Impact" in page.locator("article:target").inner_text()
