"""Keeping a process running for each node, where `ros2 launch` is not there to do it."""

import logging
import signal
import subprocess
import sys
from collections.abc import Sequence
from threading import Event
from time import monotonic

from roadwitness.live.plan import Plan

POLL_S, RESTART_S, FAREWELL_S = 0.1, 1.0, 15.0
BAD_INPUT = 2
log = logging.getLogger(__name__)


def ends_the_graph(nodes: Sequence[str], status: int) -> bool:
    """A node refused its settings, or a replay has ended."""
    return status == BAD_INPUT or (status == 0 and "replay" in nodes)


def supervise(plan: Plan, ros_arguments: Sequence[str]) -> int:
    """The exit status. A process that dies is started again."""

    def start(nodes: list[str]) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", "roadwitness.ros", *nodes, "--until-stdin-closes"]
        arguments = [*plan.arguments_for(nodes), *plan.ros_arguments, *ros_arguments]
        return subprocess.Popen([*command, *arguments], stdin=subprocess.PIPE)

    stopping = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    children = [start(nodes) for nodes in plan.processes]
    started_s = [monotonic()] * len(children)
    try:
        while not stopping.wait(POLL_S):
            for index, (nodes, child) in enumerate(zip(plan.processes, children, strict=True)):
                status = child.poll()
                if status is not None and ends_the_graph(nodes, status):
                    return status
                if status is not None and monotonic() - started_s[index] > RESTART_S and not stopping.is_set():
                    log.warning("%s ended with status %d, and is started again.", nodes[0], status)
                    child.communicate()
                    children[index], started_s[index] = start(nodes), monotonic()
        return 0
    finally:
        for child in children:
            child.terminate()
        for child in children:
            try:
                child.communicate(timeout=FAREWELL_S)
            except subprocess.TimeoutExpired:
                child.kill()
