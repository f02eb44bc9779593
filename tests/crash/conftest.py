import sys
from pathlib import Path

import pytest
import yaml

from roadwitness.casework import RULE
from roadwitness.casework.documents import read_rule, read_sheet
from roadwitness.casework.work import reconstruct_all
from roadwitness.crash.networks import Networks

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))


@pytest.fixture(scope="session")
def answer(tmp_path_factory):
    """Reconstructs a case from its text, or from the fields of its two vehicles and its own."""
    path, networks, shipped = tmp_path_factory.mktemp("case") / "case.yaml", Networks.read(), read_rule(RULE)

    def answer(first, second=None, *, rule=shipped, **fields):
        if second is not None:
            first = yaml.safe_dump({**fields, "vehicles": [{"mass": "1000 kg"} | own for own in (first, second)]})
        path.write_bytes(first.encode() if isinstance(first, str) else first)
        return next(reconstruct_all([read_sheet(path)], rule, networks))

    return answer
