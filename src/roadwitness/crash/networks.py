"""The paper's two kinds of network, applied with NumPy alone."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from roadwitness.errors import InputError
from roadwitness.stored import read_json
from roadwitness.values import Array

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("networks.json")
Rows = list[list[float]]
EDGE = 0.01  # Of a predictor's range: the stored patterns are rounded.


def squared_distances(a: Array, b: Array) -> Array:
    return np.maximum((a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * a @ b.T, 0)


def grnn(distances2: Array, targets: Array, spread: float) -> Array:
    """The mean of the targets, in which a pattern at a distance of `spread` counts half."""
    weights = np.exp2((distances2.min(axis=1, keepdims=True) - distances2) / spread**2)
    return weights @ targets / weights.sum(axis=1, keepdims=True)


def with_bias(inputs: Array) -> Array:
    return np.column_stack([inputs, np.ones(len(inputs))])


@dataclass(frozen=True)
class Network:
    """A feed-forward network and a GRNN for one task. The last row of each layer is its bias."""

    predictors: list[str]
    centre: list[float]
    axes: Rows
    """From the centred predictors to the networks' inputs."""
    hidden: Rows
    output: Rows
    patterns: Rows
    targets: Rows
    spread: float
    spread_is_raw: bool
    """Whether the GRNN measures distance in the predictors' own units."""
    reach: float
    """The furthest that any training pattern lies from all others."""
    errors: list[float]
    """90% of held-out errors of the feed-forward network, and of the GRNN, were smaller than these."""

    @cached_property
    def _patterns(self) -> Array:
        return np.array(self.patterns)

    def inputs(self, rows: Array) -> Array:
        return (rows - self.centre) @ np.array(self.axes)

    def feed_forward(self, rows: Array) -> Array:
        return with_bias(np.tanh(with_bias(self.inputs(rows)) @ np.array(self.hidden))) @ np.array(self.output)

    def grnn(self, rows: Array) -> Array:
        points = (rows, self._patterns) if self.spread_is_raw else (self.inputs(rows), self.inputs(self._patterns))
        return grnn(squared_distances(*points), np.array(self.targets), self.spread)

    def outside(self, rows: Array) -> str:
        """How these rows leave the range of the training data; empty if they do not."""
        low, high = self._patterns.min(axis=0), self._patterns.max(axis=0)
        for row, n in np.argwhere(np.abs(rows - (low + high) / 2) > (0.5 + EDGE) * (high - low)):
            return f"{self.predictors[n]} is {rows[row, n]:.4g}, and it learned on {low[n]:.4g} to {high[n]:.4g}"
        nearest2 = squared_distances(self.inputs(rows), self.inputs(self._patterns)).min(axis=1)
        return "it learned on no collision like this one" if nearest2.max() > self.reach**2 else ""


@dataclass(frozen=True)
class Networks:
    ees_paper: Network
    ees_scene: Network
    fault: Network
    fault_base_pct: float
    fault_points_per_kmh: float
    """The rule that the fault network learned, for the vehicle that comes first in its predictors."""

    @classmethod
    def read(cls, path: Path = SHIPPED) -> "Networks":
        networks = read_json(path, FORMAT_VERSION, cls)
        for network, shape in ((networks.ees_paper, (14, 1)), (networks.ees_scene, (11, 1)), (networks.fault, (4, 2))):
            try:
                row = np.zeros((1, shape[0]))
                whole = network.feed_forward(row).shape == network.grnn(row).shape == (1, shape[1])
            except ValueError:
                whole = False
            if not whole or (len(network.predictors), len(network.errors)) != (shape[0], 2):
                raise InputError(f"{path} is damaged: the sizes of a network's tables do not fit together.")
        return networks
