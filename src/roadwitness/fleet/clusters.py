"""Two components and two clusters, with no random numbers."""

import numpy as np

from roadwitness.fleet.model import BLOCK_ROWS, along, normalised
from roadwitness.values import Array

FIRST_CUTS = (0.05, 0.5, 0.95)
MAX_ROUNDS = 300


def two_components(rows: Array, mean: Array, scale: Array) -> Array:
    """The first two right singular vectors. Those of M'M are the same, and that can be summed block by block."""
    gram = np.zeros((rows.shape[1],) * 2)
    for start in range(0, len(rows), BLOCK_ROWS):
        block = normalised(rows[start : start + BLOCK_ROWS], mean, scale)
        gram += block.T @ block
    axes = np.linalg.svd(gram, hermitian=True)[2][:2]
    return axes * np.sign(axes[(0, 1), np.abs(axes).argmax(axis=1)])[:, None]


def _settled(points: Array, second: Array) -> tuple[float, Array]:
    """Lloyd's rounds from one split. Gives the centres, after the sum of squares that they explain."""
    total = points.sum(axis=0)
    for _ in range(MAX_ROUNDS):
        count, summed = int(second.sum()), second @ points
        centres = np.array([(total - summed) / (len(points) - count), summed / count])
        earlier, second = second, along(points, centres) > 0.5
        if (earlier == second).all() or not second.any():
            break
    return count * (len(points) - count) * float(np.square(centres[1] - centres[0]).sum()), centres


def two_means(points: Array) -> Array:
    """The best centres from a fixed set of starts: cuts across each axis. They coincide if all the points do."""
    if not len(points):
        return np.zeros((2, 2))
    splits = (values > cut for values in points.T for cut in np.quantile(values, FIRST_CUTS))
    found = [_settled(points, second) for second in splits if second.any()]
    return max(found, key=lambda result: result[0])[1] if found else points[[0, 0]]
