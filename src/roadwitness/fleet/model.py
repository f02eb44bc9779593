"""A fitted model: what is usual in a fleet, and from where on driving is abnormal."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, FiniteFloat

from roadwitness.errors import InputError
from roadwitness.fleet import paper
from roadwitness.fleet.seconds import Seconds
from roadwitness.fleet.statistics import FEATURES, MIN_MOVING_S, Statistics, harshness
from roadwitness.stored import read_json, write_json
from roadwitness.values import Array
from roadwitness.values.fleet import ABNORMAL, NORMAL, TOO_LITTLE_DATA

FORMAT_VERSION = 1
BLOCK_ROWS = 8192
Method = Literal["statistics", "paper"]
Positive = Annotated[FiniteFloat, Field(gt=0)]
Point = tuple[FiniteFloat, FiniteFloat]


def rows_of(method: Method, seconds: Seconds, statistics: Statistics) -> Array:
    """What the SVD is given. The logarithm keeps a few wild minutes from becoming a cluster of their own."""
    return paper.flattened(seconds) if method == "paper" else np.log1p(statistics.features)


def normalised(rows: Array, mean: Array, scale: Array) -> Array:
    return np.nan_to_num((rows - mean) / scale)


def projected(rows: Array, mean: Array, scale: Array, axes: Array) -> Array:
    blocks = np.split(rows, range(BLOCK_ROWS, len(rows), BLOCK_ROWS))
    return np.vstack([normalised(block, mean, scale) @ axes.T for block in blocks])


def along(points: Array, centres: Array) -> Array:
    """0 at the first centre and 1 at the second, so that from a half on the second is the nearer."""
    between = centres[1] - centres[0]
    return (points - centres[0]) @ between / (between @ between or 1.0)


@dataclass(frozen=True)
class FleetModel:
    method: Method
    mean: list[FiniteFloat]
    scale: list[Positive]
    axes: tuple[list[FiniteFloat], list[FiniteFloat]]
    centres: tuple[Point, Point]
    """The second cluster is the harsher one; by the paper's method, the smaller one."""
    clusters_differ: bool | None
    """None by the paper's method, which does not ask."""
    contrast: FiniteFloat | None
    """How many times as harsh the trips of the second cluster are as those of the first."""
    usual: Positive
    """The harshness that has an abnormality of 1."""
    segment_threshold: Positive
    threshold: Positive
    """For trips, days and drivers."""
    minutes: int
    trips: int

    def points(self, rows: Array) -> Array:
        """In the plane of the two components."""
        return projected(rows, np.array(self.mean), np.array(self.scale), np.array(self.axes))

    def side(self, points: Array) -> Array:
        return along(points, np.array(self.centres))

    def abnormality(self, statistics: Statistics, points: Array) -> Array:
        """NaN with too little data."""
        values = self.side(points) if self.method == "paper" else harshness(statistics.features) / self.usual
        return np.where(statistics.moving_s >= MIN_MOVING_S, values, np.nan)

    def save(self, path: Path) -> None:
        write_json(path, FORMAT_VERSION, asdict(self))

    @classmethod
    def load(cls, path: Path) -> "FleetModel":
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name the model itself, such as {path / 'model.json'}.")
        model = read_json(path, FORMAT_VERSION, cls)
        width = paper.WIDTH if model.method == "paper" else len(FEATURES)
        if any(len(values) != width for values in (model.mean, model.scale, *model.axes)):
            raise InputError(f"{path} is damaged: its mean, scale and axes should each hold {width} numbers.")
        return model


def labels(abnormality: Array, threshold: float) -> Array:
    codes = np.where(np.isnan(abnormality), 2, np.round(abnormality, 3) >= threshold)  # As the tables show it.
    return np.array([NORMAL, ABNORMAL, TOO_LITTLE_DATA], object)[codes]
