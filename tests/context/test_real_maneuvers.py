"""The targets of benchmarks/maneuvers.py. Labels are those of each set's authors."""

import maneuvers
import pytest

pytestmark = pytest.mark.usefixtures("shared")


def test_labelled_harsh_events_are_found_and_calm_ones_are_not():
    counts = maneuvers.recall(maneuvers.ferreira())
    assert sum(counts[name][1] for name in ("Braking", "Turn", "Lane change")) >= 19
    assert counts["Calm"][1] <= 1


def test_a_phone_on_the_dashboard_agrees_with_the_cars_own_accelerations_and_sees_no_maneuver():
    assert min(maneuvers.correlation_with_can()) >= 0.85
    assert not maneuvers.found(maneuvers.PHONE).maneuvers


def test_any_mounting_gives_the_same_events():
    agreeing, events = maneuvers.mountings_that_agree(2)
    assert agreeing == 2
    assert events > 5


@pytest.mark.parametrize(("imu", "tolerance_s"), [(True, 0.5), (False, 2.0)])
def test_the_abrupt_slowing_that_people_described_is_found_and_calm_drives_show_nothing(imu, tolerance_s):
    clip = maneuvers.found(maneuvers.BRAKING_CLIP, imu=imu)
    (stop,) = clip.maneuvers
    assert (stop.name, clip.seconds(stop.start_ns)) == ("abrupt_stop", pytest.approx(22.5, abs=tolerance_s))
    assert any(22.5 < clip.seconds(bump.start_ns) < 24 for bump in clip.bumps) == imu
    assert not any(maneuvers.found(path, imu=imu).maneuvers for path in maneuvers.CALM)


def test_noisy_positions_give_no_maneuver():
    assert not any(maneuvers.found(path).maneuvers for path in (maneuvers.NOISY_POSITIONS, maneuvers.CAN))
