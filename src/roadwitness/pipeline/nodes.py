"""Everything that can be a ROS node: the drivers, the stages, and what takes results out of the graph."""

from typing import Any, Literal

from roadwitness.drivers.catalog import DRIVERS
from roadwitness.drivers.driver import Driver
from roadwitness.drivers.replay import ReplayDriver
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.sink import Sink
from roadwitness.graph.stage import Stage
from roadwitness.pipeline.stages import STAGES
from roadwitness.recordings.recorder.sink import Recorder
from roadwitness.views.alert import Alert
from roadwitness.views.foxglove import Foxglove

Member = Driver[Any] | Stage[Any] | Sink[Any]
NODES: dict[str, type[Member]] = {
    **DRIVERS,
    ReplayDriver.name: ReplayDriver,
    **STAGES,
    **{sink.name: sink for sink in (Recorder, Foxglove, Alert)},
}


class LiveParams(Params):
    drivers: str = option("", f"Those to start, of: {', '.join(DRIVERS)}. Other programs may publish the rest")
    record: bool = option(False, "Start the recorder; a replay ignores what a profile says of this")
    foxglove: bool = option(True, "Serve Foxglove")
    alert: bool = option(False, "Sound an alert at each collision warning")
    separate: bool = option(False, "Give each node a process of its own")
    network: Literal["local", "open"] = option(
        "local", "`open` leaves DDS to ROS's own settings, and so to the network"
    )
    min_rate_hz: float = number(3.0, "Hz", 0, 100, "With fewer results a second, the graph reports itself degraded")
