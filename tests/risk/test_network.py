import numpy as np
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import DBNInference, VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

from roadwitness.errors import InputError
from roadwitness.risk.evidence import STATE_COUNTS, Evidence
from roadwitness.risk.network import AXES, SHIPPED, SIZES, Network
from roadwitness.training.dbn import to_pgmpy

OBJECTS = 4


def random_network(rng):
    shapes = {name: [SIZES[axis] for axis in axes] for name, axes in AXES.items()}
    return Network(**{name: rng.dirichlet(np.ones(shape[-1]), shape[:-1]) for name, shape in shapes.items()})


@pytest.fixture(params=["shipped", "random"])
def network(request):
    return Network.read(SHIPPED) if request.param == "shipped" else random_network(np.random.default_rng(1))


def filtered(network, slices):
    table = np.zeros((OBJECTS, 2, 3))
    for t, evidence in enumerate(slices):
        table = network.step(table.sum(axis=1), np.full(OBJECTS, t == 0), evidence)
    return table


def unrolled(network, slices):
    """The two-slice network's own tables, repeated as a plain Bayesian network."""

    def name(node, t):
        return f"{node[0]}{node[1] + max(t - 1, 0)}"

    cpds = [
        TabularCPD(
            name(cpd.variable, t),
            cpd.variable_card,
            cpd.get_values(),
            [name(parent, t) for parent in cpd.variables[1:]] or None,
            cpd.cardinality[1:] if len(cpd.variables) > 1 else None,
        )
        for t in range(slices)
        for cpd in to_pgmpy(network).cpds
        if cpd.variable[1] == min(t, 1)
    ]
    model = DiscreteBayesianNetwork([(parent, cpd.variable) for cpd in cpds for parent in cpd.variables[1:]])
    model.add_cpds(*cpds)
    return model


def scaled(network, evidence):
    """pgmpy wants a likelihood of at most 1; its scale does not matter."""
    likelihood = network.velocity_likelihood(evidence)
    return likelihood / likelihood.sum(axis=1, keepdims=True)


def test_the_filter_equals_pgmpys_dbn_inference(network):
    rng = np.random.default_rng(2)
    states = [{name: rng.integers(count, size=OBJECTS) for name, count in STATE_COUNTS.items()} for _ in range(2)]
    table = filtered(network, [Evidence(**{n: np.eye(STATE_COUNTS[n])[s] for n, s in now.items()}) for now in states])
    inference = DBNInference(to_pgmpy(network))
    for i in range(OBJECTS):
        evidence = {(name, t): int(state[i]) for t, now in enumerate(states) for name, state in now.items()}
        answer = inference.forward_inference([("intention", 1), ("collision", 1)], evidence)
        assert table[i].sum(axis=0) == pytest.approx(answer["intention", 1].values, abs=1e-6)
        assert table[i].sum(axis=1) == pytest.approx(answer["collision", 1].values, abs=1e-6)


def test_all_six_cells_equal_pgmpys_after_four_slices_of_soft_evidence(network):
    rng = np.random.default_rng(3)
    slices = [
        Evidence(**{n: rng.dirichlet(np.full(c, 0.5), OBJECTS) for n, c in STATE_COUNTS.items()}) for _ in range(4)
    ]
    table = filtered(network, slices)
    for i in range(OBJECTS):
        virtual = [
            TabularCPD(f"{name}{t}", weights.shape[1], weights[i][:, None])
            for t, evidence in enumerate(slices)
            for name, weights in (evidence._asdict() | {"velocity": scaled(network, evidence)}).items()
        ]
        inference = VariableElimination(unrolled(network, 4))
        answer = inference.query(["collision3", "intention3"], virtual_evidence=virtual, show_progress=False)
        assert answer.variables == ["collision3", "intention3"]
        assert table[i] == pytest.approx(answer.values, abs=1e-6)


def test_a_frame_three_slices_later_equals_three_steps_with_nothing_seen_between():
    rng = np.random.default_rng(4)
    network, belief, old = random_network(rng), rng.dirichlet(np.ones(3), OBJECTS), np.zeros(OBJECTS, bool)
    seen = Evidence(**{name: np.eye(count)[[1] * OBJECTS] for name, count in STATE_COUNTS.items()})
    unseen = seen._replace(
        velocity=np.tile(network.prior @ network.velocity, (OBJECTS, 1)), orientation=np.ones_like(seen.orientation)
    )
    stepped = belief
    for _ in range(2):
        stepped = network.step(stepped, old, unseen).sum(axis=1)
    assert network.step(belief, old, seen, 0.3) == pytest.approx(network.step(stepped, old, seen))


def test_a_network_is_stored_and_read_back(tmp_path):
    network = random_network(np.random.default_rng(5))
    network.write(tmp_path / "dbn.json", {})
    assert Network.read(tmp_path / "dbn.json").collision == pytest.approx(network.collision, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ('{"format_version": 9}', "format version 9"),
        ('{"format_version": 1, "tables": {}}', "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_named(tmp_path, text, message):
    (tmp_path / "dbn.json").write_text(text)
    with pytest.raises(InputError, match=f"dbn.json.*{message}"):
        Network.read(tmp_path / "dbn.json")
