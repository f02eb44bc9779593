"""The dynamic Bayesian network in pgmpy: its definition, and fitting it by expectation maximisation."""

from typing import Any

import numpy as np
import pandas as pd
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, DynamicBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator, DiscreteEM

from roadwitness.risk.network import AXES, SIZES, Network
from roadwitness.values import Array

ROOTS = ("neighbours", "position", "miss", "distance")
EMITTED = ("velocity", "orientation", "travel")
CARDINALITY = SIZES | {"travel": 3}
EM_ITERATIONS = 8
BACKOFF_COUNT = 20.0
FLOOR = 1e-5


def _cpd(variable: Any, table: Array, parents: list[Any]) -> TabularCPD:
    """`table` has an axis for each parent, then one for the variable."""
    states = table.shape[-1]
    return TabularCPD(variable, states, table.reshape(-1, states).T, parents or None, table.shape[:-1] or None)


def _table(cpd: TabularCPD, parents: list[Any]) -> Array:
    return np.transpose(cpd.values, [cpd.variables.index(name) for name in (*parents, cpd.variable)])


def to_pgmpy(network: Network) -> DynamicBayesianNetwork:
    """The two-slice network with these tables. The roots are always observed, so their own tables are uniform."""
    cpds = [
        _cpd(("intention", 0), np.tile(network.prior, (SIZES["neighbours"], 1)), [("neighbours", 0)]),
        _cpd(("intention", 1), network.transition, [("neighbours", 1), ("intention", 0)]),
    ]
    for t in (0, 1):
        cpds += [_cpd((name, t), np.full(SIZES[name], 1 / SIZES[name]), []) for name in ROOTS]
        for name in ("velocity", "orientation", "collision"):
            cpds.append(_cpd((name, t), getattr(network, name), [(parent, t) for parent in AXES[name][:-1]]))
    model = DynamicBayesianNetwork(
        [(parent, cpd.variable) for cpd in cpds for parent in cpd.variables[1:] if parent[1] == 0]
    )
    model.add_cpds(*cpds)
    return model


def fit(rows: pd.DataFrame) -> Network:
    """Fit to one row for each track and frame, with the observed states of that slice and, ending in 0, the last.

    Intention is hidden. `travel`, the side to which the object then really went, is one more of its effects: it
    exists only here, and keeps the hidden states meaning left, front and right. Collision is known from the truth.
    """
    parents = {"intention0": [], "intention": ["neighbours", "intention0"]}
    parents |= {name + t: ["intention" + t] for name in EMITTED for t in ("0", "")}
    edges = [(parent, child) for child, given in parents.items() for parent in given]
    model = DiscreteBayesianNetwork(edges, latents={"intention0", "intention"})
    states = {name: list(range(CARDINALITY[name.removesuffix("0")])) for name in model.nodes}

    # EM starts from the tables that would hold if intention were travel itself.
    smoothed = DiscreteBayesianEstimator(state_names=states, prior_type="BDeu", equivalent_sample_size=30)
    observed = rows[[name for name in states if name not in model.latents]]
    guessed = observed.assign(intention0=rows["travel0"], intention=rows["travel"])
    start = smoothed.fit(DiscreteBayesianNetwork(edges), guessed).parameters_
    estimator = DiscreteEM(
        state_names=states,
        latent_card=dict.fromkeys(sorted(model.latents), SIZES["intention"]),
        m_step_estimator=smoothed,
        max_iter=EM_ITERATIONS,
        atol=1e-3,
        init_cpds={cpd.variable: cpd for cpd in start},
        show_progress=False,
    )
    tables = {
        cpd.variable: _table(cpd, parents[cpd.variable])
        for cpd in estimator.fit(model, observed).parameters_
        if cpd.variable in parents
    }

    def likelihood(t: str) -> Array:
        return np.prod([tables[name + t][:, rows[name + t]] for name in EMITTED], axis=0).T

    before = tables["intention0"] * likelihood("0")
    posterior = np.einsum("np,npi->ni", before, tables["intention"][rows["neighbours"]]) * likelihood("")
    collision = _collision_table(rows, posterior / posterior.sum(axis=1, keepdims=True))
    return Network(tables["intention0"], tables["intention"], tables["velocity"], tables["orientation"], collision)


def _collision_table(rows: pd.DataFrame, intention: Array) -> Array:
    """The maximisation step for collision. A cell with few examples leans on the rate for its miss and distance."""
    axes = AXES["collision"]
    counts = np.zeros([SIZES[axis] for axis in axes])
    for state, weights in enumerate(intention.T):
        np.add.at(counts, tuple(state if axis == "intention" else rows[axis].to_numpy() for axis in axes), weights)
    broad = counts.sum(axis=tuple(axes.index(name) for name in ("position", "intention", "orientation")), keepdims=True)
    broad[..., 1] += 1
    counts += BACKOFF_COUNT * np.maximum(broad / broad.sum(axis=-1, keepdims=True), FLOOR)
    return counts / counts.sum(axis=-1, keepdims=True)
