"""What a user can choose about a result."""

from roadwitness.graph.params import Params, option


class OutputParams(Params):
    video: bool = option(False, "Also write an annotated MP4")
