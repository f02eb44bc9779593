"""Telling /diagnostics and the log how the nodes of one process are doing."""

from collections.abc import Mapping, Sequence
from typing import Any

from roadwitness.drivers.replay import ReplayDriver
from roadwitness.graph import topics
from roadwitness.graph.live import LiveRunner
from roadwitness.graph.stage import Stage
from roadwitness.graph.topics import Topic
from roadwitness.live.status import Repeats, Watch, status_of
from roadwitness.live.workers import DriverWorker, SinkWorker
from roadwitness.pipeline.stages import STAGES
from roadwitness.ros.hosted import Hosted
from roadwitness.ros.intake import Intake
from roadwitness.ros.outlet import Outlet
from roadwitness.values.health import Diagnostics, Level, Status

WATCHERS = ("ego", "explainer")  # Two, so that each notices the other's death.


class Reporter:
    def __init__(self, hosted: Sequence[Hosted], runner: LiveRunner, min_rate_hz: float) -> None:
        self._hosted = {each.node.get_fully_qualified_name(): each for each in hosted}
        self._runner, self._min_rate_hz = runner, min_rate_hz
        self._node, self._said = hosted[0].node, Repeats()
        self._outlet = Outlet(self._node, [topics.DIAGNOSTICS])
        members = {each.member.name for each in hosted}
        watching = not members.isdisjoint(WATCHERS) and not members >= STAGES.keys()
        self.watch = Watch(self._node.get_namespace(), self._hosted.keys()) if watching else None
        """Where part of the graph runs in other processes, it has to hear their reports."""

    def report(self, intakes: Mapping[Topic[Any], Intake], *, due: bool) -> None:
        """A change is published at once, and logged."""
        statuses = [self._status(name, hosted, intakes) for name, hosted in self._hosted.items()]
        statuses += self.watch.stale() if self.watch else ()
        news = self._said.news(statuses)
        # Before and after a replay every input is silent, and only the replay has something to say.
        idle = [name for name, h in self._hosted.items() if isinstance(h.member, ReplayDriver) and h.member.warning]
        for status in self._said.worth_logging(news):
            if not idle or status.name in idle:
                self._node.log(status)
        if due or news:
            self._outlet.send(topics.DIAGNOSTICS, Diagnostics(self._node.now_ns(), tuple(statuses)))

    def _status(self, name: str, hosted: Hosted, intakes: Mapping[Topic[Any], Intake]) -> Status:
        member, worker, shed = hosted.member, hosted.worker, 0
        problems = [(Level.WARN, member.warning)] if member.warning else []
        awaited: dict[Topic[Any], str] = {}
        if isinstance(member, Stage):
            shed = self._runner.shed(member)
            if not (member.on_demand or member.live_only):
                awaited = {topic: hosted.names[topic].removesuffix("/compressed") for topic in hosted.meter.inputs}
            problems += [(Level.ERROR, i.problem) for topic in awaited if (i := intakes.get(topic)) and i.problem]
        elif isinstance(worker, SinkWorker):
            shed = sum(worker.inbox.dropped.copy().values())
        elif isinstance(worker, DriverWorker) and (failure := worker.failure):
            problems = [(Level.ERROR, failure)]
        details = member.details.copy()
        return status_of(name, hosted.meter, awaited, problems, details, shed=shed, min_rate_hz=self._min_rate_hz)
