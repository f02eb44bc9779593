"""The dynamic Bayesian network in pgmpy: its definition, and fitting it by expectation maximisation."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, DynamicBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator, DiscreteEM

from roadwitness.risk.evidence import Evidence
from roadwitness.risk.network import AXES, SIZES, Network, geometry
from roadwitness.training.examples import UNKNOWN, Examples
from roadwitness.values import Array

ROOTS = ("neighbours", "position", "miss", "distance")
EMITTED = ("velocity", "orientation", "travel")
CARDINALITY = SIZES | {"travel": 3}
EM_ITERATIONS = 8
COLLISION_ITERATIONS = 15
FORGETTING = (0.0, 0.5, 0.8, 0.9)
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


def fit(examples: Examples) -> Network:
    shape = [SIZES[axis] for axis in AXES["collision"]]
    network = fit_intention(examples, np.full(shape, 0.5))
    return replace(network, collision=_collision_table(examples, beliefs(network, examples)))


def beliefs(network: Network, examples: Examples) -> Array:
    """The filter's belief about intention in each row. All tracks take their n-th step together."""
    belief, follows = np.zeros((len(examples.travel), 3)), np.flatnonzero(examples.rows_back)
    next_row = np.full(len(belief), -1)
    next_row[follows - examples.rows_back[follows]] = follows
    rows = np.flatnonzero(examples.rows_back == 0)
    while len(rows):
        back, evidence = examples.rows_back[rows], Evidence(*(weights[rows] for weights in examples.evidence))
        belief[rows] = network.step(belief[rows - back], back == 0, evidence).sum(axis=1)
        rows = next_row[rows][next_row[rows] >= 0]
    return belief


def brier(network: Network, examples: Examples) -> float:
    """Of intention, against the travel that followed."""
    known = examples.travel != UNKNOWN
    return float(((beliefs(network, examples)[known] - np.eye(3)[examples.travel[known]]) ** 2).sum(axis=1).mean())


def fit_intention(examples: Examples, collision: Array) -> Network:
    """A network with that collision table, and the others fitted.

    The tracker's velocity already sums up the past, so a filter that took each slice as news would be too sure and
    too slow. Orientation repeats much of the velocity in the same way. Both tables are therefore mixed with one that
    knows nothing of that link, by the share that predicts the examples best.
    """
    rows = _pairs(examples)
    network = Network(*_intention_tables(rows), collision)
    counts = np.tile(BACKOFF_COUNT * network.prior, (SIZES["neighbours"], 1))
    np.add.at(counts, (rows["neighbours"], rows["travel"]), 1)
    afresh = (counts / counts.sum(axis=1, keepdims=True))[:, None]
    for name, plain in (("transition", afresh), ("orientation", network.prior @ network.orientation)):
        table = getattr(network, name)
        candidates = [replace(network, **{name: (1 - share) * table + share * plain}) for share in FORGETTING]
        network = min(candidates, key=lambda candidate: brier(candidate, examples))
    return network


def paired(examples: Examples) -> Array:
    """Which rows follow another, with the travel known in both."""
    known = examples.travel != UNKNOWN
    return (examples.rows_back > 0) & known & known[np.arange(len(known)) - examples.rows_back]


def _pairs(examples: Examples) -> pd.DataFrame:
    """The likeliest states of each paired row and, ending in 0, of the row before it."""
    states = {name: weights.argmax(axis=1) for name, weights in examples.evidence._asdict().items()}
    now = pd.DataFrame(states | {"travel": examples.travel})
    before = now.iloc[now.index - examples.rows_back].add_suffix("0").reset_index(drop=True)
    return now.join(before)[paired(examples)]


def _intention_tables(rows: pd.DataFrame) -> tuple[Array, Array, Array, Array]:
    """Prior, transition, velocity and orientation.

    Intention is hidden. `travel`, the side to which the object then really went, is one more of its effects: it
    exists only here, and keeps the hidden states meaning left, front and right.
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
    return tables["intention0"], tables["intention"], tables["velocity"], tables["orientation"]


def _collision_table(examples: Examples, intention: Array) -> Array:
    """The same for collision, whose outcome is known but whose parents are only weighted.

    A cell with few examples leans on the rate for its miss and distance.
    """
    axes, evidence = AXES["collision"], examples.evidence
    places = geometry(evidence).astype(np.float32)
    motions = (intention[:, :, None] * evidence.orientation[:, None]).reshape(len(places), -1).astype(np.float32)
    outcomes = [(places[rows], motions[rows]) for rows in (examples.collides, ~examples.collides)]
    table = np.full([SIZES[axis] for axis in axes], 0.5)
    pooled = tuple(axes.index(name) for name in ("position", "intention", "orientation"))
    for _ in range(COLLISION_ITERATIONS):
        counts = np.empty_like(table)
        for outcome, (place, motion) in enumerate(outcomes):
            cells = table[..., outcome].reshape(place.shape[1], -1).astype(np.float32)
            likelihood = ((place @ cells) * motion).sum(axis=1, keepdims=True)
            counts[..., outcome] = (cells * (place.T @ (motion / likelihood))).reshape(table.shape[:-1])
        broad = counts.sum(axis=pooled, keepdims=True)
        broad[..., 1] += 1
        counts += BACKOFF_COUNT * np.maximum(broad / broad.sum(axis=-1, keepdims=True), FLOOR)
        table = counts / counts.sum(axis=-1, keepdims=True)
    return table
