"""The protocol of what takes values out of a live graph: the recorder, a viewer's socket, a loudspeaker."""

from collections.abc import Collection
from typing import Any, ClassVar, Generic

from roadwitness.graph.params import Params
from roadwitness.graph.stage import P
from roadwitness.graph.topics import Topic


class Sink(Generic[P]):
    """A host calls it on one thread of its own, so it may be slow without delaying a warning.

    An OSError from it is reported, and it is called again.
    """

    name: ClassVar[str]
    params_type: ClassVar[type[Params]]
    inputs: ClassVar[tuple[Topic[Any], ...]]

    def __init__(self, params: P) -> None:
        self.params = params
        self.warning = ""
        self.details: dict[str, str] = {}

    def wants(self) -> Collection[Topic[Any]]:
        """The inputs that it has a use for now. Called on any thread."""
        return self.inputs

    def for_waiting(self, topic: Topic[Any], value: Any) -> Any:
        """The value as `take` will get it, without what would only take memory in a queue. Called on any thread."""
        return value

    def take(self, topic: Topic[Any], value: Any) -> None:
        raise NotImplementedError

    def tick(self, now_s: float) -> None:
        """Called about ten times a second, with a monotonic time."""

    def close(self) -> None:
        """Finish."""
