"""What the scripts of several families of scenarios have in common."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from roadwitness.simulator.script import EGO_FRONT_M, Actor, Script, SpeedChange
from roadwitness.values.objects import SIZES

RATES_M_S2 = np.arange(0.5, 9, 0.1).tolist()
PLAYED_S = 20.0


def either_side(rng: Generator) -> int:
    return int(rng.choice((-1, 1)))


def braking_in_time(ego: Script, lead: Actor, at_s: float, margin_m: float) -> Script:
    """The driver brakes from then on, just hard enough to stay that far behind, or else as hard as can be."""
    script = lead.script
    limit_m = script.play(PLAYED_S)[0] - SIZES[lead.label].length_m / 2 - EGO_FRONT_M - margin_m
    final_m_s = script.changes[-1].to_m_s if script.changes else script.speed_m_s
    tries = [replace(ego, changes=(SpeedChange(at_s, final_m_s, rate),)) for rate in RATES_M_S2]
    return next((braking for braking in tries if (braking.play(PLAYED_S)[0] < limit_m).all()), tries[-1])
