"""The stage that repeats each sentence as a plain string, for tools that lack roadwitness_msgs."""

from collections.abc import Iterator

from roadwitness.crash.recorded import sentence
from roadwitness.graph import topics
from roadwitness.graph.params import Params
from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.graph.topics import Published
from roadwitness.values.crash import Impact
from roadwitness.values.drawings import Text
from roadwitness.values.driving import Explanation, Narration
from roadwitness.values.objects import CollisionWarning


class Sentences(Stage[Params]):
    name = "sentences"
    inputs = (
        Input(topics.WARNINGS, "on_warning", Timing.IMMEDIATE),
        Input(topics.EXPLANATIONS, "on_explanation", Timing.IMMEDIATE),
        Input(topics.NARRATION, "on_narration", Timing.IMMEDIATE),
        Input(topics.SCORE_CHANGES, "on_narration", Timing.IMMEDIATE),
        Input(topics.IMPACTS, "on_impact", Timing.IMMEDIATE),
    )
    outputs = (topics.WARNING_TEXT, topics.EXPLANATION_TEXT, topics.NARRATION_TEXT)

    def on_warning(self, warning: CollisionWarning) -> Iterator[Published]:
        if warning.active:
            yield topics.WARNING_TEXT, Text(warning.stamp_ns, warning.text)

    def on_impact(self, impact: Impact) -> Iterator[Published]:
        yield topics.WARNING_TEXT, Text(impact.stamp_ns, sentence(impact))

    def on_explanation(self, explanation: Explanation) -> Iterator[Published]:
        yield topics.EXPLANATION_TEXT, Text(explanation.stamp_ns, explanation.text)

    def on_narration(self, narration: Narration) -> Iterator[Published]:
        yield topics.NARRATION_TEXT, Text(narration.stamp_ns, narration.text)
