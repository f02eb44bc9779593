"""The nodes of one process, passing values in memory to each other and over DDS to everyone else."""

import gc
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import count
from threading import Event, Lock
from typing import Any

import cv2
import rclpy
from rclpy.exceptions import InvalidNamespaceException
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.signals import SignalHandlerOptions

from roadwitness.drivers.driver import Driver
from roadwitness.drivers.replay import ReplayDriver
from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.live import LiveRunner
from roadwitness.graph.meter import Meter
from roadwitness.graph.sink import Sink
from roadwitness.graph.stage import Stage
from roadwitness.graph.topics import Topic
from roadwitness.live.arrivals import Arrivals
from roadwitness.live.members import build_member, inputs_of, outputs_of
from roadwitness.live.status import Repeats, Watch, status_of
from roadwitness.live.workers import DriverWorker, SinkWorker
from roadwitness.pipeline.nodes import LiveParams, Member
from roadwitness.pipeline.settings import Setting
from roadwitness.pipeline.stages import STAGES
from roadwitness.process import spare_memory
from roadwitness.ros.intake import Intake
from roadwitness.ros.node import MemberNode
from roadwitness.ros.outlet import Outlet
from roadwitness.values.drawings import Text
from roadwitness.values.health import Diagnostics, Level, Status

TICK_S, ADAPT_TICKS, REPORT_TICKS = 0.2, 3, 2
FAREWELL_S = 3.0
WATCHERS = ("ego", "explainer")  # Two, so that each notices the other's death.
_KEPT = ExitStack()


@dataclass
class Hosted:
    node: MemberNode
    member: Member
    meter: Meter
    outlet: Outlet


def run_host(
    names: Sequence[str], settings: Sequence[Setting], live: LiveParams, ros_arguments: Sequence[str], stopping: Event
) -> int:
    cv2.setNumThreads(1)  # The detector has the other cores.
    try:
        rclpy.init(args=["roadwitness", *ros_arguments], signal_handler_options=SignalHandlerOptions.NO)
        nodes = {name: MemberNode(name, settings) for name in names}
    except (
        rclpy_implementation.RCLError,
        rclpy_implementation.UnknownROSArgsError,
        InvalidNamespaceException,
    ) as error:
        raise InputError(f"ROS cannot start: {' '.join(str(error).split())}") from error
    try:
        return Host(nodes, settings, live).run(stopping)
    finally:
        # The endpoints say goodbye, but one handle is kept until the process leaves. With the last of them Fast DDS
        # would destroy its participant, and it spins for ever if a peer leaves at that moment.
        _KEPT.enter_context(next(iter(nodes.values())).handle)
        for node in nodes.values():
            node.destroy_node()


class Host:
    def __init__(self, nodes: dict[str, MemberNode], settings: Sequence[Setting], live: LiveParams) -> None:
        self._live, self._first = live, next(iter(nodes.values()))
        members = {name: build_member(name, node.params, settings) for name, node in nodes.items()}
        spare_memory()  # Loading the detector leaves much behind.
        self._names: dict[Topic[Any], str] = {}
        self._readers: dict[Topic[Any], list[Hosted]] = defaultdict(list)
        self._hosted = [self._host(nodes[name], member) for name, member in members.items()]
        self._arrivals = Arrivals({topic: self._first.name_of(topic) for topic in topics.TOPICS} | self._names)
        self._arriving = Lock()

        stages = [member for member in members.values() if isinstance(member, Stage)]
        meters = {hosted.member.name: hosted.meter for hosted in self._hosted}
        self._writers = {topic: hosted for hosted in self._hosted for topic in outputs_of(hosted.member)}
        self._runner = LiveRunner(stages, meters, self._from_stage, self._first.now_ns, list(STAGES))
        self._sinks = {m.name: SinkWorker(m, meters[m.name]) for m in members.values() if isinstance(m, Sink)}
        self._drivers = {
            h.member.name: DriverWorker(h.member, partial(self._from_driver, h), h.meter, partial(self._prepare, h))
            for h in self._hosted
            if isinstance(h.member, Driver)
        }

        own = [node.get_fully_qualified_name() for node in nodes.values()]
        watching = not nodes.keys().isdisjoint(WATCHERS) and not nodes.keys() >= STAGES.keys()
        self._watch = Watch(self._first.get_namespace(), own) if watching else None
        self._diagnostics, self._said = Outlet(self._first, [topics.DIAGNOSTICS]), Repeats()
        takers = {topic: readers[0].node for topic, readers in self._readers.items()}
        takers |= {topics.DIAGNOSTICS: self._first} if watching else {}
        self._intakes = {
            topic: Intake(node, topic, self._from_dds)
            for topic, node in takers.items()
            if topic is topics.TF_STATIC or topic not in self._writers  # Other programs give mounts too.
        }

    def _host(self, node: MemberNode, member: Member) -> Hosted:
        inputs, outputs = inputs_of(member), outputs_of(member)
        meter = Meter(inputs if isinstance(member, Stage) else (), outputs, self._first.now_ns)
        hosted = Hosted(node, member, meter, Outlet(node, outputs))
        for topic in inputs:
            self._readers[topic].append(hosted)
        for topic in (*inputs, *outputs):
            if self._names.setdefault(topic, name := node.name_of(topic)) != name:
                raise InputError(
                    f"{topic.name} is {name} for {member.name}, but {self._names[topic]} for another node of its "
                    "process. Remap it for all of them, or give the node a process of its own."
                )
        return hosted

    def run(self, stopping: Event) -> int:
        """Until it is stopped, or a replay has ended."""
        self._adapt(subscriptions=True)
        gc.freeze()  # What the libraries have loaded need not be searched for garbage again and again.
        spinners = [hosted.node.thread for hosted in self._hosted]
        lasting = [*self._runner.threads, *self._sinks.values(), *spinners]
        for thread in (*lasting, *self._drivers.values()):
            thread.start()
        replay = self._drivers.get(ReplayDriver.name)
        try:
            for tick in count():
                if stopping.wait(TICK_S) or (replay and not replay.is_alive()):
                    break
                if not all(thread.is_alive() for thread in lasting):
                    return 1  # Whatever started the process starts it again.
                self._adapt(subscriptions=tick % ADAPT_TICKS == 0)
                self._report(due=tick % REPORT_TICKS == 0)
            if replay and replay.failure:
                raise InputError(f"The replay broke off: {replay.failure}")
            return 0
        finally:
            self._finish()

    def _finish(self) -> None:
        """Upstream first, so that the recorder gets what the stages still held."""
        for driver in self._drivers.values():
            driver.stopping.set()
        for hosted in self._hosted:
            hosted.node.stop()
        for thread in (*self._drivers.values(), *(hosted.node.thread for hosted in self._hosted)):
            thread.join(FAREWELL_S)
        self._runner.close()
        for sink in self._sinks.values():
            sink.stopping.set()
            sink.join()

    def _prepare(self, hosted: Hosted, stopping: Event) -> None:
        """A replay starts once the graph is listening."""
        if isinstance(hosted.member, ReplayDriver):
            for topic in hosted.member.image_topics():
                hosted.outlet.advertise(topic)
            awaited = {stage.name: stage.outputs[0] for stage in hosted.member.stages(STAGES.values())}
            for missing in hosted.outlet.await_listeners(awaited, stopping):
                hosted.member.details["missing_nodes"] = ", ".join(missing)
                hosted.member.warning = "waits up to a minute for the other nodes" if missing else ""
            hosted.member.warning = ""

    def _from_dds(self, form: Topic[Any], data: bytes) -> None:
        try:
            with self._arriving:
                for topic, value in self._arrivals.convert(form, data, self._first.now_ns()):
                    if self._watch and topic is topics.DIAGNOSTICS:
                        self._watch.hear(value)
                    self._take_in(topic, value)
        except Exception as error:  # Whatever another program sends must not end the graph.
            for reader in self._readers.get(topics.OTHER_FORMS.get(form, form), ()):
                reader.meter.dropped["damaged"] += 1
                reader.meter.tell("damaged", Level.WARN, f"cannot decode {reader.node.name_of(form)}: {error}")

    def _from_driver(self, hosted: Hosted, topic: Topic[Any], value: Any) -> None:
        if topic is topics.TF_STATIC:
            with self._arriving:
                self._take_in(topic, self._arrivals.with_mounts(value))
        else:
            self._take_in(topic, value)
        self._send(hosted, topic, value)

    def _from_stage(self, topic: Topic[Any], value: Any) -> None:
        self._send(hosted := self._writers[topic], topic, value)
        self._tell_readers(topic, value)
        if isinstance(value, Text):
            hosted.node.get_logger().info(value.text)

    def _send(self, hosted: Hosted, topic: Topic[Any], value: Any) -> None:
        hosted.outlet.send(topic, value)
        hosted.meter.produced(topic, value.stamp_ns)

    def _take_in(self, topic: Topic[Any], value: Any) -> None:
        self._runner.post(topic, value)
        self._tell_readers(topic, value)

    def _tell_readers(self, topic: Topic[Any], value: Any) -> None:
        for reader in self._readers.get(topic, ()):
            reader.meter.heard(topic, value.stamp_ns)
            if sink := self._sinks.get(reader.member.name):
                sink.post(topic, value)
            elif isinstance(reader.member, ReplayDriver):
                reader.member.answered.set()

    def _is_read(self, topic: Topic[Any]) -> bool:
        return any(
            topic in self._sinks[member.name].wants
            if isinstance(member, Sink)
            else not (isinstance(member, Stage) and member.on_demand and not member.wanted)
            for member in (reader.member for reader in self._readers.get(topic, ()))
        )

    def _adapt(self, *, subscriptions: bool) -> None:
        """Demand travels upstream: a viewer wants the cloud, so the cloud's stage wants the disparity."""
        for hosted in reversed(self._hosted):
            if isinstance(stage := hosted.member, Stage):
                stage.wanted = {t for t in stage.outputs if self._is_read(t) or hosted.outlet.has_subscribers(t)}
        for topic, intake in self._intakes.items() if subscriptions else ():
            intake.adapt(wanted=self._is_read(topic) or (topic is topics.DIAGNOSTICS and bool(self._watch)))

    def _report(self, *, due: bool) -> None:
        """A change is published at once, and logged."""
        statuses = [*map(self._status, self._hosted), *(self._watch.stale() if self._watch else ())]
        news = self._said.news(statuses)
        # Before and after a replay every input is silent, and only the replay has something to say.
        idle = ReplayDriver.name in self._drivers and self._hosted[0].member.warning
        for status in self._said.worth_logging(news):
            if not idle or status is statuses[0]:
                self._first.log(status)
        if due or news:
            self._diagnostics.send(topics.DIAGNOSTICS, Diagnostics(self._first.now_ns(), tuple(statuses)))

    def _status(self, hosted: Hosted) -> Status:
        member, shed = hosted.member, 0
        problems = [(Level.WARN, member.warning)] if member.warning else []
        awaited: dict[Topic[Any], str] = {}
        if isinstance(member, Stage):
            shed = self._runner.shed(member)
            if not (member.on_demand or member.live_only):
                awaited = {t: self._names[t].removesuffix("/compressed") for t in hosted.meter.inputs}
            problems += [(Level.ERROR, i.problem) for t in awaited if (i := self._intakes.get(t)) and i.problem]
        elif isinstance(member, Sink):
            shed = sum(self._sinks[member.name].inbox.dropped.copy().values())
        elif failure := self._drivers[member.name].failure:
            problems = [(Level.ERROR, failure)]
        name, least_hz = hosted.node.get_fully_qualified_name(), self._live.min_rate_hz
        return status_of(name, hosted.meter, awaited, problems, member.details.copy(), shed=shed, min_rate_hz=least_hz)
