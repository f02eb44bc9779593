from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import at, run_stages

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.perception.depth.bias import combined, fit_bias
from roadwitness.perception.depth.footprint import SURFACE_SETBACK_M
from roadwitness.perception.depth.info_file import info_text
from roadwitness.perception.depth.stage import Depth, DepthParams
from roadwitness.perception.depth.stereo import dense_disparity, object_disparity
from roadwitness.simulator.rig import Rig
from roadwitness.values.objects import SIZES, Detection, Detections, View
from roadwitness.values.sensors import LEFT_FRAME, RIGHT_FRAME, Frame, Transforms

RIG = Rig()
FOCAL_PX = RIG.viewpoint.focal_px
INFOS = (RIG.camera_info(LEFT_FRAME), RIG.camera_info(RIGHT_FRAME))
NOTHING_HIDDEN = np.zeros((0, 4))


def wall(disparity_px, seed=0):
    """A stereo pair of a textured wall."""
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(RIG.height, RIG.width)), (0, 0), 1.6)
    shifted = cv2.warpAffine(
        noise, np.array([[1, 0, -disparity_px], [0, 1, 0]], float), noise.shape[::-1], flags=cv2.INTER_CUBIC
    )
    return [np.clip(128 + 220 * image, 0, 255).astype(np.uint8) for image in (noise, shifted)]


def box_at(range_m, lateral_m=0.0, label="car", height_m=None):
    view, size = RIG.viewpoint, SIZES[label]
    sides = [lateral_m + side * size.width_m / 2 for side in (1, -1)]
    columns = [view.ahead_column_px - FOCAL_PX * y / x for y in sides for x in (range_m, range_m + size.length_m)]
    top, bottom = (view.horizon_row_px + FOCAL_PX * (view.z_m - z) / range_m for z in (height_m or size.height_m, 0))
    return Detection(label, 0.9, (min(columns), top, max(columns), bottom))


def measure(objects, pair=(), infos=INFOS, frames=1, mounted=True, **params):
    samples = [(topics.TF_STATIC, Transforms(at(0), RIG.mounts()))] * mounted
    samples += zip((topics.LEFT_INFO, topics.RIGHT_INFO), infos, strict=False)
    for n in range(frames):
        samples += [
            (topic, Frame(at(n / 10), "", image, b""))
            for topic, image in zip((topics.LEFT, topics.RIGHT), pair, strict=False)
        ]
        samples.append(
            (topics.DETECTIONS, Detections(at(n / 10), RIG.width, RIG.height, View("clear"), tuple(objects)))
        )
    return run_stages([Depth(DepthParams(**params))], samples)


def only(values):
    (item,) = values[topics.MEASUREMENTS][-1].objects
    return item


@pytest.mark.parametrize("disparity_px", [6.25, 13.5, 21.8, 70.3])
def test_disparity_is_found_to_a_fraction_of_a_pixel(disparity_px):
    found, variance = object_disparity(
        *wall(disparity_px), np.array([400, 150, 520, 240]), 1.3 * disparity_px, NOTHING_HIDDEN, 0.2
    )
    assert found == pytest.approx(disparity_px, abs=0.1 + 0.003 * disparity_px)
    assert 0 < variance < 0.5**2


def test_a_nearer_object_in_front_does_not_take_over_the_match():
    (left, right), (near_left, near_right) = wall(10), wall(20, seed=1)
    left[:, 440:520], right[:, 420:500] = near_left[:, 440:520], near_right[:, 420:500]
    found, _ = object_disparity(left, right, np.array([380, 150, 520, 240]), 14, np.array([[440, 100, 520, 300]]), 0.2)
    assert found == pytest.approx(10, abs=0.3)


@pytest.mark.parametrize("box", [(0, 0, 9, 9), (950, 340, 960, 352), (0, 100, 960, 352), (300, 100, 303, 103)])
@pytest.mark.parametrize("expected_px", [0.5, 30, 300])
def test_a_blank_image_matches_nothing_wherever_the_box_is(box, expected_px):
    blank = np.full((RIG.height, RIG.width), 90, np.uint8)
    assert np.isnan(object_disparity(blank, blank, np.array(box, float), expected_px, NOTHING_HIDDEN, 0.2)).all()


def test_stereo_range_is_focal_length_times_baseline_over_disparity():
    near, far = (only(measure([box_at(1.1 * z)], wall(FOCAL_PX * RIG.baseline_m / z))) for z in (12, 36))
    assert (near.source, near.range_m) == ("stereo", pytest.approx(12 - SURFACE_SETBACK_M["car"], rel=0.01))
    assert far.range_m == pytest.approx(36 - SURFACE_SETBACK_M["car"], rel=0.015)
    assert far.range_variance_m2 > 4 * near.range_variance_m2


def test_unrectified_images_give_the_same_range():
    turn = cv2.Rodrigues(np.radians([0.6, -0.8, 0.5]))[0]
    infos = [
        replace(INFOS[0], d=(-0.25, 0.05, 0, 0, 0)),
        replace(INFOS[1], d=(-0.2, 0, 0, 0, 0), r=tuple(turn.ravel())),
    ]
    grid = np.dstack(np.meshgrid(np.arange(RIG.width), np.arange(RIG.height))).astype(np.float32)
    raw = []
    for image, info in zip(wall(FOCAL_PX * RIG.baseline_m / 15), infos, strict=True):
        k, r = np.reshape(info.k, (3, 3)), np.reshape(info.r, (3, 3))
        source = cv2.undistortPoints(grid.reshape(-1, 1, 2), k, np.array(info.d, float), R=r, P=k).reshape(grid.shape)
        raw.append(cv2.remap(image, source, None, cv2.INTER_CUBIC))
    assert only(measure([box_at(15, 5)], raw, infos)).range_m == pytest.approx(15 - SURFACE_SETBACK_M["car"], rel=0.015)


def test_dense_disparity_is_published_only_on_request():
    assert not measure([], wall(24))[topics.DISPARITY]
    (dense,) = measure([], wall(24), dense=True)[topics.DISPARITY]
    assert np.median(dense.pixels[:, 200:]) == pytest.approx(24, abs=0.25)
    assert (dense.pixels.shape, dense.baseline_m) == ((RIG.height, RIG.width), pytest.approx(RIG.baseline_m))


def test_dense_disparity_reaches_as_far_left_as_the_right_camera_sees():
    pixels = dense_disparity(*wall(24))
    assert np.mean(np.abs(pixels[:, 32:128] - 24) < 1) > 0.99
    assert (pixels <= np.arange(RIG.width)).all()


def still_points(forward_baselines, bias_rad=(0.001, 0.004), followed=0, seed=0):
    """Tangents before and after a move through a bend, and disparities that lack `bias_rad`; some points keep pace."""
    rng = np.random.default_rng(seed)
    before, depth = rng.uniform((-0.8, -0.2), (0.8, 0.25), (120, 2)), 1 / rng.uniform(0.005, 0.08, 120)
    places = np.column_stack([before, np.ones(120)]) * depth[:, None]
    places[followed:, 2] -= forward_baselines
    places = places @ cv2.Rodrigues(np.array([0.002, 0.03, 0]))[0]
    after = places[:, :2] / places[:, 2:] + rng.normal(0, 1e-4, (120, 2))
    return before, 1 / depth - bias_rad[0] - bias_rad[1] * before[:, 0] ** 2, after, 1e-4


@pytest.mark.parametrize(("forward_baselines", "followed"), [(2, 0), (-1, 0), (2, 25)])
def test_motion_shows_what_the_disparities_lack_even_among_moving_traffic(forward_baselines, followed):
    fit = fit_bias(*still_points(forward_baselines, followed=followed))
    assert fit.terms_rad == pytest.approx((0.001, 0.004), abs=4e-4)


def test_a_camera_that_only_turns_shows_no_bias():
    assert fit_bias(*still_points(0)) is None


def test_one_wild_fit_does_not_move_the_bias():
    fits = [fit_bias(*still_points(2, seed=seed)) for seed in range(3)] + [fit_bias(*still_points(2, (-0.01, 0)))]
    assert combined(fits).terms_rad == pytest.approx((0.001, 0.004), abs=4e-4)


def test_a_riders_wheel_is_nearer_than_the_rider_unless_the_bicycle_is_side_on():
    pair, rider = wall(FOCAL_PX * RIG.baseline_m / 12), box_at(12, 0, "cyclist")
    side_on = replace(rider, box=tuple(np.array(rider.box) + FOCAL_PX * 0.7 / 12 * np.array([-1, 0, 1, 0])))
    assert 12 - only(measure([rider], pair)).range_m == pytest.approx(SIZES["cyclist"].length_m / 2, abs=0.25)
    assert 12 - only(measure([side_on], pair)).range_m == pytest.approx(SIZES["cyclist"].width_m / 2, abs=0.15)


@pytest.mark.parametrize("label", ["car", "pedestrian", "truck"])
@pytest.mark.parametrize(("range_m", "lateral_m"), [(10, 0), (14, -4), (35, 6)])
def test_one_camera_places_a_typical_object(label, range_m, lateral_m):
    item = only(measure([box_at(range_m, lateral_m, label)]))
    assert (item.source, item.range_m) == ("mono", pytest.approx(range_m, rel=0.025))
    assert item.lateral_m == pytest.approx(lateral_m, abs=0.15)
    assert 0.03 < item.range_variance_m2**0.5 / range_m < 0.3


def test_the_ground_plane_corrects_the_size_prior_for_a_child():
    by_size_m = 10 * SIZES["pedestrian"].height_m / 1.3
    assert abs(only(measure([box_at(10, 0, "pedestrian", 1.3)])).range_m - 10) < (by_size_m - 10) / 3


def test_height_and_field_of_view_stand_in_for_calibration():
    values = measure([box_at(20)], infos=(), mounted=False, fov_deg=RIG.fov_deg, camera_height_m=RIG.camera_height_m)
    assert only(values).range_m == pytest.approx(20, rel=0.01)


def test_the_horizon_is_learned_when_the_camera_looks_down_unannounced():
    car = box_at(12)
    pitched = replace(car, box=tuple(np.array(car.box) - (0, 14, 0, 14)))
    first, *_, last = (frame.objects[0].range_m for frame in measure([pitched], frames=80)[topics.MEASUREMENTS])
    assert first > 13
    assert last == pytest.approx(12, rel=0.02)


def test_swapped_cameras_and_a_calibration_of_another_size_are_refused():
    with pytest.raises(InputError, match="swapped"):
        measure([], infos=(INFOS[0], replace(RIG, baseline_m=-0.5).camera_info(RIGHT_FRAME)))
    with pytest.raises(InputError, match=r"baseline of 0\.000 m"):
        measure([], infos=(INFOS[0], INFOS[0]))
    with pytest.raises(InputError, match="images are swapped"):
        measure([], wall(24)[::-1])
    with pytest.raises(InputError, match="the same picture"):
        measure([], wall(24)[:1] * 2)
    with pytest.raises(InputError, match="for 640x352, but its images are 960x352"):
        measure([], infos=(replace(INFOS[0], width=640),))


def test_a_person_behind_a_car_is_not_taken_for_a_small_far_one():
    person, car = box_at(12, 0, "pedestrian"), box_at(8)
    head = replace(person, box=(*person.box[:3], person.box[1] + (person.box[3] - person.box[1]) / 3))
    assert measure([head, car])[topics.MEASUREMENTS][0].objects[0].range_m == pytest.approx(12, rel=0.1)


def test_the_image_shows_how_far_the_camera_turned_and_when_it_froze():
    images = [*wall(-9), wall(-9)[1]]  # The distance moves right when the vehicle turns left.
    samples = [(topics.LEFT_INFO, INFOS[0])]
    for n, image in enumerate(images):
        samples += [
            (topics.LEFT, Frame(at(n / 10), "", image, b"")),
            (topics.DETECTIONS, Detections(at(n / 10), RIG.width, RIG.height, View(), ())),
        ]
    _, turned, frozen = run_stages([Depth(DepthParams())], samples)[topics.MEASUREMENTS]
    assert (turned.turn_rad, turned.unchanged_s) == (pytest.approx(9 / FOCAL_PX, rel=0.15), 0)
    assert frozen.unchanged_s == pytest.approx(0.1)


def test_a_calibration_file_stands_in_for_camera_info(tmp_path):
    (tmp_path / "left.yaml").write_text(info_text(INFOS[0], "left"))
    values = measure([box_at(20)], infos=(), fov_deg=120, calibration=str(tmp_path / "left.yaml"))
    assert only(values).range_m == pytest.approx(20, rel=0.01)


def test_a_camera_that_looks_to_the_left_sees_the_car_on_its_axis_to_the_left():
    assert only(measure([box_at(20)], camera_yaw_deg=2)).lateral_m == pytest.approx(20 * np.radians(2), abs=0.05)


def test_the_growth_of_its_texture_gives_a_steady_closing_speed_through_a_jittery_box():
    texture, view, rng = wall(0)[0], RIG.viewpoint, np.random.default_rng(0)
    true_m = np.r_[np.arange(12, 9, -0.1), np.full(20, 9.0)]
    samples = [(topics.LEFT_INFO, INFOS[0]), (topics.TF_STATIC, Transforms(at(0), RIG.mounts()))]
    for n, range_m in enumerate(true_m):
        zoom = cv2.getRotationMatrix2D((view.ahead_column_px, view.horizon_row_px), 0, 18 / range_m)
        car = replace(box_at(range_m), box=tuple(box_at(range_m).box + rng.normal(0, 3, 4)))
        samples += [
            (topics.LEFT, Frame(at(n / 10), "", cv2.warpAffine(texture, zoom, texture.shape[::-1]), b"")),
            (topics.DETECTIONS, Detections(at(n / 10), RIG.width, RIG.height, View("clear"), (car,))),
        ]
    found_m = [frame.objects[0].range_m for frame in run_stages([Depth(DepthParams())], samples)[topics.MEASUREMENTS]]
    # The boxes alone are 3 m/s off from one frame to the next.
    assert np.std(10 * np.diff(found_m - true_m)[15:]) < 0.3
