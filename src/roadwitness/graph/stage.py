"""The stage protocol."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, ClassVar, Generic, TypeVar

from roadwitness.graph.params import Params
from roadwitness.graph.topics import Published, Topic

P = TypeVar("P", bound=Params)


class Timing(Enum):
    AWAITED = auto()
    """In stamp order; later messages on the other inputs wait for it, up to the stage's `wait_s`."""
    UNAWAITED = auto()
    """In stamp order, but nothing waits for it: GPS and rare events."""
    IMMEDIATE = auto()
    """At once, whatever its stamp: calibration and mounts."""


@dataclass(frozen=True, eq=False)
class Input:
    """A topic, and the method that takes its values.

    The method also gets one argument for each of `companions`: that topic's value with the same stamp, or None.
    """

    topic: Topic[Any]
    method: str
    timing: Timing = Timing.AWAITED
    companions: tuple[Topic[Any], ...] = ()


class Stage(Generic[P]):
    """Turns stamped inputs into stamped outputs. It imports no ROS, reads no clock and assumes no frame rate.

    An input's method yields (topic, value) pairs, or returns None. Inputs with equal stamps are delivered in the
    order in which they are declared.
    """

    name: ClassVar[str]
    params_type: ClassVar[type[Params]] = Params
    inputs: ClassVar[tuple[Input, ...]]
    outputs: ClassVar[tuple[Topic[Any], ...]] = ()
    stateless: ClassVar[bool] = False
    """The stage has one input, whose method keeps nothing between values, so a host may run several at once.

    What does need the past goes in `is_due` and `follow`, which a host calls in order.
    """
    live_only: ClassVar[bool] = False
    """The stage draws for a live viewer, so a run over a recording leaves it out."""
    on_demand: ClassVar[bool] = False
    """A live host feeds the stage only while one of its outputs is `wanted`."""
    wait_s = 0.3
    tolerance_s = 0.0
    """How far a companion's stamp may be from its input's."""

    def __init__(self, params: P) -> None:
        self.params = params
        self.wanted: set[Topic[Any]] = set()
        """The outputs for which a live host has a reader. A costly one need not be made otherwise."""
        self.warning = ""
        """What is amiss, for /diagnostics."""
        self.details: dict[str, str] = {}
        self.reset()

    def reset(self) -> None:
        """Forget the past: called at the start, and when time jumps backwards."""

    def is_due(self, stamp_ns: int) -> bool:
        """Whether a stateless stage's method is to be run on the value with this stamp."""
        return True

    def follow(self, value: Any, made: list[Published]) -> Iterable[Published]:
        """What a stateless stage publishes, given what its method made of this value: nothing, if it was not due."""
        return made

    def flush(self) -> Iterable[Published]:
        """Finish whatever is under way, because no more input will follow."""
        return ()
