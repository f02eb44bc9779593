"""What the notes of a result say of the stages' warnings."""

import pytest
from helpers import T0, tracks

from roadwitness.graph import topics
from roadwitness.perception.depth.stage import Depth, DepthParams
from roadwitness.results.troubles import Troubles


@pytest.mark.parametrize(
    ("warnings", "notes"),
    [
        (["", "Silent.", "Silent.", "Silent.", ""], ["depth, between 0.5 and 1.5 s: Silent."]),
        (["", "Silent.", "", "Silent.", ""], []),
        (["", "", "", "", "Silent."], ["depth: Silent."]),
        (["9 ms", "12 ms", "11 ms", "Silent.", "Silent."], ["depth, between 0.0 and 1.0 s: 11 ms", "depth: Silent."]),
    ],
)
def test_a_warning_that_lasted_is_noted_even_if_it_ended(warnings, notes):
    troubles = Troubles([depth := Depth(DepthParams())], T0)
    for number, depth.warning in enumerate(warnings):
        troubles(topics.TRACKS, tracks(number / 2))
    assert list(troubles.notes()) == notes
