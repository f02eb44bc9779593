"""Starting nodes, and listening and talking to them over DDS as any other ROS program would."""

import itertools
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import AbstractContextManager, suppress
from importlib import import_module
from pathlib import Path

from roadwitness.graph import topics
from roadwitness.messages.codec import decode_result, encode

PATIENCE_S = 90
LIVE = [sys.executable, "-m", "roadwitness", "live"]
NODE = [sys.executable, "-m", "roadwitness.ros"]
DOMAINS = itertools.cycle(range(20 + os.getpid() % 40, 100))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition, what="it"):
    """The condition's first true value. The wait is generous: how long things take is for the benchmarks."""
    last_s = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < last_s, f"waited in vain for {what() if callable(what) else what}"
        time.sleep(0.02)
    return value


def message_class(message_type):
    return getattr(import_module(message_type.split("/")[0] + ".msg"), message_type.split("/")[-1])


def children(pid):
    """Command lines by process id."""
    found = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return {int(child): Path(f"/proc/{child}/cmdline").read_text().split("\0") for child in found}


class Domain(AbstractContextManager):
    """A DDS domain of its own with one typed node in it, and the programs that were started there."""

    def __init__(self, folder):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        self.folder, number = Path(folder), next(DOMAINS)
        self.env = os.environ | {"ROS_DOMAIN_ID": str(number), "ROS_LOG_DIR": str(folder), "XDG_DATA_HOME": str(folder)}
        self._context = rclpy.Context()
        self._context.init(domain_id=number, initialize_logging=False)
        self.node = rclpy.create_node("observer", context=self._context, enable_rosout=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._processes, self._stopping = [], False
        self.reports = defaultdict(list)
        """By node: when it was heard, the level, the message and the values."""
        self.listen(topics.DIAGNOSTICS, callback=self._note)
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self):
        while not self._stopping:
            self._executor.spin_once(0.1)

    def _note(self, message):
        for status in message.status:
            values = {pair.key: pair.value for pair in status.values}
            self.reports[status.name.rpartition("/")[2]].append(
                (time.monotonic(), status.level[0], status.message, values)
            )

    def start(self, *command, env=None):
        log = self.folder / f"output-{len(self._processes)}.txt"
        with log.open("w") as file:
            process = subprocess.Popen(
                list(map(str, command)), env=self.env | (env or {}), stdout=file, stderr=file, start_new_session=True
            )
        process.output = log.read_text
        self._processes.append(process)
        return process

    def live(self, *arguments):
        return self.start(*LIVE, "--no-foxglove", *arguments)

    def _qos(self, topic, reliable=True):
        from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

        return QoSProfile(
            depth=500,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if topic.qos.latched else DurabilityPolicy.VOLATILE,
        )

    def listen(self, topic, name=None, *, callback=None, raw=False):
        """A list that grows with each message."""
        heard = []
        kind = message_class(topic.message_type)
        self.node.create_subscription(
            kind, name or topic.full_name, callback or heard.append, self._qos(topic), raw=raw
        )
        return heard

    def values(self, topic, name=None):
        """The same, as the stages' values."""
        heard = []
        self.listen(topic, name, callback=lambda data: heard.append(decode_result(topic, data)), raw=True)
        return heard

    def talk(self, topic, name=None, *, reliable=True):
        """A function that publishes a value or a message."""
        kind = message_class(topic.message_type)
        publisher = self.node.create_publisher(kind, name or topic.full_name, self._qos(topic, reliable))

        def publish(value):
            publisher.publish(value if isinstance(value, kind) else bytes(encode(topic, value)))

        publish.publisher = publisher
        return publish

    def until(self, condition, meanwhile=lambda: None):
        def outputs():
            states = {name: reports[-1][1:] for name, reports in list(self.reports.items()) if reports}
            return "\n".join([str(states), *(process.output()[-3000:] for process in self._processes)])

        def met():
            meanwhile()
            value = condition()
            assert value or all(process.poll() not in (1, 2) for process in self._processes), outputs()
            return value

        return until(met, outputs)

    def says(self, node, text="", *, level=None, meanwhile=lambda: None):
        """The node's next report with these words and this level."""
        start = len(self.reports[node])

        def found():
            return next((r for r in self.reports[node][start:] if text in r[2] and level in (None, r[1])), None)

        return self.until(found, meanwhile)

    def more(self, heard, count=3, meanwhile=lambda: None):
        start = len(heard)
        self.until(lambda: len(heard) >= start + count, meanwhile)
        return heard[start:]

    def __exit__(self, *error):
        for process in self._processes:
            with suppress(ProcessLookupError):  # Its children may have outlived it.
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        self._stopping = True
        self._thread.join()
        self.node.destroy_node()
        self._context.shutdown()
