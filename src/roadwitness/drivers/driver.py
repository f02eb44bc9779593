"""The driver protocol."""

from collections.abc import Iterator
from threading import Event
from typing import Any, ClassVar, Generic

from roadwitness.graph.params import Params
from roadwitness.graph.stage import P
from roadwitness.graph.topics import Published, Topic

SILENT_S = 1.0
"""How long a device that has been delivering may stay silent."""


class DeviceError(Exception):
    """The device is absent, unplugged or silent. The message names it and the cause; a host tries again."""


class Driver(Generic[P]):
    """Reads one device. Making one opens nothing, but raises InputError for what no reconnection can mend."""

    name: ClassVar[str]
    params_type: ClassVar[type[Params]]
    outputs: ClassVar[tuple[Topic[Any], ...]]
    reconnects: ClassVar[bool] = True

    def __init__(self, params: P) -> None:
        self.params = params
        self.warning = ""
        """What is amiss while the device still delivers, for /diagnostics."""
        self.details: dict[str, str] = {}

    def samples(self, stopping: Event) -> Iterator[Published]:
        """One connection: open the device, yield until `stopping` is set, and close it. Runs on its own thread."""
        raise NotImplementedError
