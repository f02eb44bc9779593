"""The nodes of one process, passing values in memory to each other and over DDS to everyone else."""

import gc
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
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
from roadwitness.graph.sink import Sink
from roadwitness.graph.stage import Stage
from roadwitness.graph.topics import Topic
from roadwitness.live.arrivals import Arrivals
from roadwitness.live.members import build_member
from roadwitness.live.workers import DriverWorker, SinkWorker
from roadwitness.pipeline.nodes import LiveParams
from roadwitness.pipeline.settings import Setting
from roadwitness.pipeline.stages import STAGES
from roadwitness.process import spare_memory
from roadwitness.ros.hosted import Hosted
from roadwitness.ros.intake import Intake
from roadwitness.ros.node import MemberNode
from roadwitness.ros.reporter import Reporter
from roadwitness.values.drawings import Text
from roadwitness.values.health import Level

TICK_S, ADAPT_TICKS, REPORT_TICKS = 0.2, 3, 2
FAREWELL_S = 3.0
_KEPT = ExitStack()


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


def _topic_names(hosted: Sequence[Hosted]) -> dict[Topic[Any], str]:
    """Values pass in memory by topic, so the nodes of a process have to agree on what each is called."""
    names: dict[Topic[Any], str] = {}
    for each in hosted:
        for topic, name in each.names.items():
            if names.setdefault(topic, name) != name:
                raise InputError(
                    f"{topic.name} is {name} for {each.member.name}, but {names[topic]} for another node of its "
                    "process. Remap it for all of them, or give the node a process of its own."
                )
    return {topic: hosted[0].node.name_of(topic) for topic in topics.TOPICS} | names


class Host:
    def __init__(self, nodes: dict[str, MemberNode], settings: Sequence[Setting], live: LiveParams) -> None:
        members = {node: build_member(name, node.params, settings) for name, node in nodes.items()}
        spare_memory()  # Loading the detector leaves much behind.
        self._first = next(iter(members))
        self._hosted = [Hosted(node, member, self._first.now_ns) for node, member in members.items()]
        self._arrivals, self._arriving = Arrivals(_topic_names(self._hosted)), Lock()
        self._writers = {topic: hosted for hosted in self._hosted for topic in hosted.outputs}
        self._readers: dict[Topic[Any], list[Hosted]] = defaultdict(list)
        self._drivers: dict[str, DriverWorker] = {}
        self._sinks: list[SinkWorker] = []
        for hosted in self._hosted:
            self._connect(hosted)

        stages = [member for member in members.values() if isinstance(member, Stage)]
        meters = {hosted.member.name: hosted.meter for hosted in self._hosted}
        self._runner = LiveRunner(stages, meters, self._from_stage, self._first.now_ns, list(STAGES))
        self._reporter = Reporter(self._hosted, self._runner, live.min_rate_hz)
        takers = {topic: readers[0].node for topic, readers in self._readers.items()}
        takers |= {topics.DIAGNOSTICS: self._first} if self._reporter.watch else {}
        self._intakes = {
            topic: Intake(node, topic, self._from_dds)
            for topic, node in takers.items()
            if topic is topics.TF_STATIC or topic not in self._writers  # Other programs give mounts too.
        }

    def _connect(self, hosted: Hosted) -> None:
        member = hosted.member
        for topic in hosted.inputs:
            self._readers[topic].append(hosted)
        if isinstance(member, Driver):
            publish = partial(self._from_driver, hosted)
            hosted.worker = self._drivers[member.name] = DriverWorker(member, publish, hosted.meter, hosted.prepare)
        elif isinstance(member, Sink):
            hosted.worker = SinkWorker(member, hosted.meter)
            self._sinks.append(hosted.worker)

    def run(self, stopping: Event) -> int:
        """Until it is stopped, or a replay has ended."""
        self._adapt(subscriptions=True)
        gc.freeze()  # What the libraries have loaded need not be searched for garbage again and again.
        spinners = [hosted.node.thread for hosted in self._hosted]
        lasting = [*self._runner.threads, *self._sinks, *spinners]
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
                self._reporter.report(self._intakes, due=tick % REPORT_TICKS == 0)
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
        for sink in self._sinks:
            sink.stopping.set()
            sink.join()

    def _from_dds(self, form: Topic[Any], data: bytes) -> None:
        try:
            with self._arriving:
                for topic, value in self._arrivals.convert(form, data, self._first.now_ns()):
                    if topic is topics.DIAGNOSTICS and self._reporter.watch:
                        self._reporter.watch.hear(value)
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
        hosted.send(topic, value)

    def _from_stage(self, topic: Topic[Any], value: Any) -> None:
        (hosted := self._writers[topic]).send(topic, value)
        self._tell_readers(topic, value)
        if isinstance(value, Text):
            hosted.node.get_logger().info(value.text)

    def _take_in(self, topic: Topic[Any], value: Any) -> None:
        self._runner.post(topic, value)
        self._tell_readers(topic, value)

    def _tell_readers(self, topic: Topic[Any], value: Any) -> None:
        for reader in self._readers.get(topic, ()):
            reader.hear(topic, value)

    def _is_read(self, topic: Topic[Any]) -> bool:
        return (topic is topics.DIAGNOSTICS and bool(self._reporter.watch)) or any(
            reader.wants(topic) for reader in self._readers.get(topic, ())
        )

    def _adapt(self, *, subscriptions: bool) -> None:
        """Demand travels upstream: a viewer wants the cloud, so the cloud's stage wants the disparity."""
        for hosted in reversed(self._hosted):
            if isinstance(stage := hosted.member, Stage):
                stage.wanted = {t for t in stage.outputs if self._is_read(t) or hosted.outlet.has_subscribers(t)}
        for topic, intake in self._intakes.items() if subscriptions else ():
            intake.adapt(wanted=self._is_read(topic))
