"""The stage that draws tracks on the live image."""

from collections.abc import Iterator
from dataclasses import replace

from roadwitness.graph import topics
from roadwitness.graph.params import Params
from roadwitness.graph.stage import Input, Stage
from roadwitness.graph.topics import Published
from roadwitness.messages.standard import compressed
from roadwitness.values.objects import Risks, Tracks
from roadwitness.values.sensors import Frame
from roadwitness.views.annotate import annotate


class Annotator(Stage[Params]):
    name = "annotator"
    inputs = (Input(topics.RISKS, "draw", companions=(topics.TRACKS, topics.LEFT)),)
    outputs = (topics.ANNOTATED, topics.ANNOTATED_RAW)
    live_only = on_demand = True

    def draw(self, risks: Risks, tracks: Tracks | None, frame: Frame | None) -> Iterator[Published]:
        if tracks and frame:
            drawn = replace(frame, pixels=annotate(frame.pixels, tracks, risks), encoded=b"")
            if topics.ANNOTATED_RAW in self.wanted:
                yield topics.ANNOTATED_RAW, drawn
            if topics.ANNOTATED in self.wanted:
                yield topics.ANNOTATED, compressed(drawn)
