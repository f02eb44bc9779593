"""The explainer stage."""

from collections.abc import Iterator

from roadwitness.context.text.explanations import explanation
from roadwitness.context.text.guidelines import Guidelines
from roadwitness.context.text.narration import narration, score_change
from roadwitness.graph import topics
from roadwitness.graph.params import Params
from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.graph.topics import Published
from roadwitness.values.driving import Cause, Explanation, Narration, Window


class Explainer(Stage[Params]):
    name = "explainer"
    inputs = (Input(topics.CAUSES, "explain", Timing.UNAWAITED), Input(topics.WINDOWS, "narrate", Timing.UNAWAITED))
    outputs = (topics.EXPLANATIONS, topics.NARRATION, topics.SCORE_CHANGES)

    def __init__(self, params: Params) -> None:
        super().__init__(params)
        self._guidelines = Guidelines.read()

    def explain(self, cause: Cause) -> Iterator[Published]:
        guideline = self._guidelines.best(cause.factors)
        yield topics.EXPLANATIONS, Explanation(cause.stamp_ns, explanation(cause), guideline, cause)

    def narrate(self, window: Window) -> Iterator[Published]:
        if window.calm:
            yield topics.NARRATION, Narration(window.stamp_ns, narration(window), window)
        if window.change:
            yield topics.SCORE_CHANGES, Narration(window.stamp_ns, score_change(window), window)
