"""How each class of road user moves, as arrays with a row for each label."""

from typing import NamedTuple

import numpy as np

from roadwitness.values.objects import SIZES


class Mode(NamedTuple):
    """Each is a pair: along the direction of travel, and across it."""

    accel_density: tuple[float, float]
    jerk_density: tuple[float, float]
    first_speed_sigma_m_s: tuple[float, float]


class Gait(NamedTuple):
    steady: Mode
    agile: Mode
    stop_m_s: float
    """From about this speed it can stand at once."""


class Kind(NamedTuple):
    """A track may change its label only within its family."""

    family: int
    vote: float
    gait: Gait


STANDING = Mode((0, 0), (0, 0), (0, 0))
DRIVING = Gait(Mode((0.05, 0.01), (0.1, 0.02), (9, 0.4)), Mode((0.3, 0.1), (8, 1), (9, 2.5)), 1.3)
RIDING = Gait(Mode((0.05, 0.05), (0.05, 0.03), (4, 2)), Mode((0.5, 1), (1, 0.5), (4, 3.5)), 1.0)
WALKING = Gait(Mode((0.01, 0.01), (0.001, 0.001), (1.3, 1)), Mode((0.25, 0.25), (0.01, 0.01), (2, 2)), 0.9)
KINDS = {
    "car": Kind(0, 1.0, DRIVING),
    "truck": Kind(0, 1.0, DRIVING),
    "bus": Kind(0, 1.0, DRIVING),
    "motorcycle": Kind(1, 1.5, DRIVING),
    # Detectors often miss the bicycle under a rider, but seldom invent one.
    "cyclist": Kind(1, 5.0, RIDING),
    "pedestrian": Kind(1, 1.0, WALKING),
    "animal": Kind(2, 1.0, RIDING),
}

LABELS = tuple(KINDS)
FAMILY, VOTE, STOP_M_S = np.array([(kind.family, kind.vote, kind.gait.stop_m_s) for kind in KINDS.values()]).T
LENGTH_M, WIDTH_M, HEIGHT_M, _ = np.array([SIZES[label] for label in LABELS]).T
_MODES = np.array([(STANDING, kind.gait.steady, kind.gait.agile) for kind in KINDS.values()], float)
DENSITIES, FIRST_SPEED_SIGMA_M_S = _MODES[:, :, :2], _MODES[:, :, 2]
