"""The network's tables, and one step of filtering for all objects at once.

    neighbours ─► intention ─► velocity, orientation
    intention in the slice before ─► intention
    intention, orientation, position, miss, distance ─► collision

`roadwitness.training.dbn` builds the same network in pgmpy, to fit it and to check this step.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from roadwitness.errors import InputError
from roadwitness.risk.evidence import STATE_COUNTS, Evidence
from roadwitness.stored import read_json, write_json
from roadwitness.values import Array

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("dbn.json")
SLICE_S = 0.1
HORIZON_S = 2.5
MAX_SLICES = 50
SIZES = {"intention": 3, "previous": 3, "collision": 2, **STATE_COUNTS}
# Each table's axes: its parents, then the variable itself. Collision's states are yes, no.
AXES = {
    "prior": ("intention",),
    "transition": ("neighbours", "previous", "intention"),
    "velocity": ("intention", "velocity"),
    "orientation": ("intention", "orientation"),
    "collision": ("position", "miss", "distance", "intention", "orientation", "collision"),
}


def geometry(evidence: Evidence) -> Array:
    """The weight on each combination of position, miss and distance."""
    joint = evidence.position[:, :, None, None] * evidence.miss[:, None, :, None] * evidence.distance[:, None, None]
    return joint.reshape(len(joint), -1)


@dataclass
class _File:
    tables: dict[str, list[float]]


@dataclass(frozen=True)
class Network:
    prior: Array
    transition: Array
    velocity: Array
    orientation: Array
    collision: Array

    @classmethod
    def read(cls, path: Path) -> "Network":
        stored, tables = read_json(path, FORMAT_VERSION, _File).tables, {}
        for name, axes in AXES.items():
            table, shape = np.array(stored.get(name, [])), [SIZES[axis] for axis in axes]
            if table.size != np.prod(shape) or not ((table > 0) & (table <= 1)).all():
                raise InputError(f"{path} is damaged: {name} should hold {np.prod(shape)} probabilities above 0.")
            tables[name] = table.reshape(shape) / table.reshape(shape).sum(axis=-1, keepdims=True)
        return cls(**tables)

    def write(self, path: Path, fitted_on: dict[str, Any]) -> None:
        tables = {name: [float(f"{value:.5g}") for value in getattr(self, name).ravel()] for name in AXES}
        write_json(path, FORMAT_VERSION, {"fitted_on": fitted_on, "axes": AXES, "tables": tables})

    def velocity_likelihood(self, evidence: Evidence) -> Array:
        """The tracker's weights are already a posterior, so each band's prior is divided out (Jeffrey's rule)."""
        return evidence.velocity / (self.prior @ self.velocity)

    def step(self, belief: Array, is_new: Array, evidence: Evidence, elapsed_s: float = SLICE_S) -> Array:
        """P(collision, intention | all evidence so far), as (objects, 2, 3), from the belief about intention before.

        Frames further apart than a slice take several transitions. Frames closer together each count for a part
        of one, so a faster camera does not make the filter surer.
        """
        slices = min(elapsed_s / SLICE_S, MAX_SLICES)
        whole, part = divmod(slices, 1)
        transition = np.linalg.matrix_power(self.transition, int(whole)) @ (
            part * self.transition + (1 - part) * np.eye(3)
        )
        predicted = np.einsum("nk,np,kpi->ni", evidence.neighbours, belief, transition)
        predicted[is_new] = self.prior

        oriented = evidence.orientation[:, None, :] * self.orientation
        orientation_likelihood = oriented.sum(axis=2)
        likelihood = (self.velocity_likelihood(evidence) @ self.velocity.T) * orientation_likelihood
        intention = predicted * likelihood ** np.where(is_new, 1.0, min(slices, 1.0))[:, None]
        intention /= intention.sum(axis=1, keepdims=True)

        places = geometry(evidence)
        given = (places @ self.collision[..., 0].reshape(places.shape[1], -1)).reshape(oriented.shape)
        hit = (given * oriented).sum(axis=2) / orientation_likelihood
        return np.stack([intention * hit, intention * (1 - hit)], axis=1)
