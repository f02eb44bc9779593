"""One graph over a looping KITTI drive, with what viewers ask of it."""

import numpy as np
import pytest
from dds import Domain

from roadwitness.graph import topics
from roadwitness.messages import incoming
from roadwitness.values.frames import Mounts


@pytest.fixture(scope="module")
def graph(tmp_path_factory, kitti_drive, vehicle_model):
    with Domain(tmp_path_factory.mktemp("replay")) as domain:
        domain.tracks = domain.values(topics.TRACKS)
        domain.live("stereo_rig", "--replay", kitti_drive("0005"), "--model", vehicle_model, "--loop")
        domain.more(domain.tracks, 10)
        yield domain


def stamp_of(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def test_costly_views_are_made_only_while_somebody_subscribes(graph):
    assert [graph.says(node)[3]["rate_hz"] for node in ("cloud", "annotator", "markers")] == ["0.0"] * 3
    before = len(list(graph.node.subscriptions))
    graph.more(graph.listen(topics.CLOUD))
    graph.until(lambda: graph.reports["cloud"][-1][3]["rate_hz"] != "0.0")
    graph.node.destroy_subscription(list(graph.node.subscriptions)[before])
    graph.until(lambda: graph.reports["cloud"][-1][3]["rate_hz"] == "0.0")


@pytest.mark.parametrize("topic", [topics.ANNOTATED, topics.ANNOTATED_RAW, topics.OVERLAY, topics.DISPARITY])
def test_a_view_has_the_stamp_of_its_image(graph, topic):
    heard = graph.listen(topic)
    stamp_ns = stamp_of(graph.more(heard, 2)[0])
    graph.until(lambda: stamp_ns in [tracks.stamp_ns for tracks in graph.tracks])
    graph.node.destroy_subscription(list(graph.node.subscriptions)[-1])


def test_live_tf_puts_each_track_back_into_its_box(graph):
    static, moving, infos = graph.listen(topics.TF_STATIC), graph.listen(topics.TF), graph.listen(topics.LEFT_INFO)
    graph.until(lambda: static and moving and infos)
    assert (moving[0].transforms[0].header.frame_id, moving[0].transforms[0].child_frame_id) == ("odom", "base_link")
    mounts = Mounts()
    mounts.add(incoming.transforms(static[0]))
    project = infos[0].p.reshape(3, 4) @ np.linalg.inv(mounts.pose(infos[0].header.frame_id))
    inside = []
    for track in (track for frame in graph.tracks for track in frame.objects if track.x_m > 10 and not track.unseen_s):
        u, v, w = project @ (track.x_m, track.y_m, track.height_m / 2, 1)
        inside.append(track.box[0] < u / w < track.box[2] and track.box[1] < v / w < track.box[3])
    assert len(inside) > 20
    assert np.mean(inside) > 0.8


def test_sentences_and_the_trail_reach_tools_without_roadwitness_msgs(graph):
    texts, narration, trails = (
        graph.listen(topics.NARRATION_TEXT),
        graph.values(topics.NARRATION),
        graph.listen(topics.TRAIL),
    )
    graph.until(lambda: trails and texts and texts[-1].data in [value.text for value in narration])
    assert trails[-1].header.frame_id == "odom"


def test_a_loop_is_reported_and_the_results_go_on(graph):
    graph.until(lambda: any("time went backwards" in report[2] for report in graph.reports["tracker"]))
    first_ns = min(tracks.stamp_ns for tracks in graph.tracks)
    graph.until(lambda: sum(tracks.stamp_ns < first_ns + 3e9 and bool(tracks.objects) for tracks in graph.tracks) > 35)


def test_too_many_frames_are_shed_and_too_few_results_are_called_degraded(domain, kitti_drive, vehicle_model):
    options = ("--loop", "--rate", 30, "--set=live.min_rate_hz=100")
    domain.live("stereo_rig", "--replay", kitti_drive("0005"), "--model", vehicle_model, *options)
    domain.says("risk", "degraded", level=1)
    domain.until(lambda: int(domain.reports["detector"][-1][3]["dropped"]) > 0)
