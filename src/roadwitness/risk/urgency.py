"""Whether a slow camera's frame is the last from which a warning would be in time: a small network, run with NumPy.

At a few frames a second the tracker lags behind a change, and a warning that waits for it comes a whole frame late.
So this network also reads how the box has grown and moved. `roadwitness.training.urgency` fits it.
"""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadwitness.risk.glimpses import Recent, features
from roadwitness.risk.warnings import SLOW_PERIOD_S
from roadwitness.stored import read_json
from roadwitness.values import Array
from roadwitness.values.objects import Risk

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("urgency.json")
# What it is fitted for: the time between frames, and the latency plus the time to collision from which to warn.
PERIODS_S, NOTICES_S = (SLOW_PERIOD_S, 0.4), (2.1, 2.7)
MIN_PROBABILITY, MIN_CLOSING_M_S = 0.0005, 1.0
MAX_SIGMAS = 5.0


def is_candidate(risk: Risk) -> bool:
    nearing = math.isfinite(risk.ttc_s) or (risk.closing_speed_m_s > MIN_CLOSING_M_S and risk.gap_m > 0)
    return nearing and risk.collision_probability >= MIN_PROBABILITY


@dataclass
class _File:
    centre: list[float]
    spread: list[float]
    layers: list[list[list[list[float]]]]


class Urgency(NamedTuple):
    """The mean of several networks of one shape. A layer is (networks, inputs and the bias, outputs)."""

    centre: Array
    spread: Array
    layers: list[Array]

    @classmethod
    def read(cls, path: Path) -> "Urgency":
        stored = read_json(path, FORMAT_VERSION, _File)
        return cls(np.array(stored.centre), np.array(stored.spread), [np.array(layer) for layer in stored.layers])

    def standard(self, rows: Array) -> Array:
        return np.clip((rows - self.centre) / self.spread, -MAX_SIGMAS, MAX_SIGMAS)

    def __call__(self, rows: Array) -> Array:
        values = self.standard(rows)
        for number, layer in enumerate(self.layers):
            values = (np.maximum(values, 0) if number else values) @ layer[:, :-1] + layer[:, -1:]
        return (1 + np.tanh(values[..., 0].mean(axis=0) / 2)) / 2


@cache
def shipped() -> Urgency:
    return Urgency.read(SHIPPED)


def urgencies(network: Urgency, recent: Recent, notice_s: float) -> dict[int, float] | None:
    """By track, for the newest frame's candidates. None for a camera or a notice that the network is not fitted for."""
    (frame, risks), period_s = recent.frames[-1], recent.period_s
    fitted = PERIODS_S[0] <= period_s <= PERIODS_S[1] and NOTICES_S[0] <= round(notice_s, 6) <= NOTICES_S[1]
    if not fitted or math.isnan(frame.ego_speed_m_s):
        return None
    if not (keys := [risk.track_id for risk in risks if is_candidate(risk)]):
        return {}
    rows = features(np.array([recent.past(key) for key in keys]), *np.full((len(keys), 2), (period_s, notice_s)).T)
    return dict(zip(keys, network(rows).tolist(), strict=True))
