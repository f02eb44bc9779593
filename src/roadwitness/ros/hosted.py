"""A driver, a stage or a sink, with what its process keeps for it."""

from collections.abc import Callable
from threading import Event
from typing import Any

from roadwitness.drivers.replay import ReplayDriver
from roadwitness.graph.meter import Meter
from roadwitness.graph.stage import Stage
from roadwitness.graph.topics import Topic
from roadwitness.live.members import inputs_of, outputs_of
from roadwitness.live.workers import DriverWorker, SinkWorker
from roadwitness.pipeline.nodes import Member
from roadwitness.pipeline.stages import STAGES
from roadwitness.ros.node import MemberNode
from roadwitness.ros.outlet import Outlet


class Hosted:
    def __init__(self, node: MemberNode, member: Member, now_ns: Callable[[], int]) -> None:
        self.node, self.member = node, member
        self.inputs, self.outputs = inputs_of(member), outputs_of(member)
        self.names = {topic: node.name_of(topic) for topic in (*self.inputs, *self.outputs)}
        self.meter = Meter(self.inputs if isinstance(member, Stage) else (), self.outputs, now_ns)
        self.outlet = Outlet(node, self.outputs)
        self.worker: DriverWorker | SinkWorker | None = None
        """None for a stage, which works on the runner's threads."""

    def wants(self, topic: Topic[Any]) -> bool:
        """Whether it has a use for this input now."""
        if isinstance(self.worker, SinkWorker):
            return topic in self.worker.wants
        return not (isinstance(self.member, Stage) and self.member.on_demand and not self.member.wanted)

    def hear(self, topic: Topic[Any], value: Any) -> None:
        """A stage is only metered here: the runner gives it the value."""
        self.meter.heard(topic, value.stamp_ns)
        if isinstance(self.worker, SinkWorker):
            self.worker.post(topic, value)
        elif isinstance(self.member, ReplayDriver):
            self.member.answered.set()

    def send(self, topic: Topic[Any], value: Any) -> None:
        self.outlet.send(topic, value)
        self.meter.produced(topic, value.stamp_ns)

    def prepare(self, stopping: Event) -> None:
        """A replay starts once the graph is listening."""
        if isinstance(replay := self.member, ReplayDriver):
            for topic in replay.image_topics():
                self.outlet.advertise(topic)
            awaited = {stage.name: stage.outputs[0] for stage in replay.stages(STAGES.values())}
            for missing in self.outlet.await_listeners(awaited, stopping):
                replay.details["missing_nodes"] = ", ".join(missing)
                replay.warning = "waits up to a minute for the other nodes" if missing else ""
            replay.warning = ""
