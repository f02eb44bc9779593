"""The ROS face of a stage, a driver or a sink: its name, its parameters and its clock."""

from collections.abc import Sequence
from importlib import import_module
from threading import Event, Thread
from time import monotonic
from typing import Any, get_args

from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from roadwitness.drivers.camera.sources import shown
from roadwitness.drivers.clock import now_ns
from roadwitness.errors import printable
from roadwitness.graph import topics
from roadwitness.graph.params import Params
from roadwitness.graph.topics import Topic
from roadwitness.pipeline.settings import PARAMS_TYPES, ROS_OWN_PARAMETERS, Setting, resolve
from roadwitness.values import nanoseconds
from roadwitness.values.health import Status

CLOCK_PERIOD_S = 0.2
KNOWN_PARAMETERS = {name for params_type in PARAMS_TYPES.values() for name in params_type.model_fields}


def message_class(message_type: str) -> Any:
    package, _, name = message_type.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def qos_profile(topic: Topic[Any], *, reliable: bool = True, depth: int = 0) -> QoSProfile:
    return QoSProfile(
        depth=depth or topic.depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if topic.qos.latched else DurabilityPolicy.VOLATILE,
    )


class _Seldom(ReentrantCallbackGroup):  # type: ignore[misc]
    """Lets a callback run five times a second. rclpy would spend a core on every message of a fast /clock."""

    ran_s = 0.0

    def can_execute(self, entity: Any) -> bool:
        return monotonic() - self.ran_s >= CLOCK_PERIOD_S

    def ending_execution(self, entity: Any) -> None:
        self.ran_s = monotonic()


class MemberNode(Node):  # type: ignore[misc]
    """Its one thread serves parameters and takes messages. The work is done elsewhere, from the messages' stamps."""

    def __init__(self, name: str, settings: Sequence[Setting]) -> None:
        self._clock_group = _Seldom()
        super().__init__(name, namespace=topics.NAMESPACE, automatically_declare_parameters_from_overrides=True)
        self.params = self._declare(name, settings)
        self.uses_sim_time = self.get_parameter("use_sim_time").value is True
        self._stopping = Event()
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)
        self.thread = Thread(target=self._spin, daemon=True)

    def _declare(self, name: str, settings: Sequence[Setting]) -> Params:
        fields, given = PARAMS_TYPES[name].model_fields, []
        for key, parameter in self.get_parameters_by_prefix("").items():
            if key not in ROS_OWN_PARAMETERS:
                self.undeclare_parameter(key)
                # One that another node has may come from a file's `/**`.
                if key in fields or not (key in KNOWN_PARAMETERS or key.startswith("qos_overrides.")):
                    given.append(Setting(name, key, parameter.value, "ROS parameters"))
        params = resolve([*settings, *given], [name])[name]
        for key, field in fields.items():
            value = getattr(params, key)
            if key.endswith("source"):  # A camera's URL may hold a password.
                value = shown(value)
            self.declare_parameter(key, value, _descriptor(field, value), ignore_override=True)
        return params

    def create_subscription(self, message_type: Any, topic: str, *rest: Any, **options: Any) -> Any:
        if topic == topics.CLOCK.name:
            options["callback_group"] = self._clock_group
        return super().create_subscription(message_type, topic, *rest, **options)

    def name_of(self, topic: Topic[Any]) -> str:
        """With the namespace and remappings. A compressed image follows its raw one, as with image_transport."""
        name: str = self.resolve_topic_name(topic.name)
        base, _, last = topic.name.rpartition("/")
        if last == "compressed" and name == self.resolve_topic_name(topic.name, only_expand=True):
            return f"{self.resolve_topic_name(base)}/{last}"
        return name

    def now_ns(self) -> int:
        if not self.uses_sim_time:
            return now_ns()
        since_s = min(monotonic() - self._clock_group.ran_s, 2 * CLOCK_PERIOD_S)
        return self.get_clock().now().nanoseconds + nanoseconds(since_s)

    def log(self, status: Status) -> None:
        text = f"{status.name}: {printable(status.message)}"
        if status.level:
            get_logger("roadwitness").warning(text)
        else:
            get_logger("roadwitness").info(text)

    def _spin(self) -> None:
        while not self._stopping.is_set():
            self._spinner.spin_once(CLOCK_PERIOD_S if self.uses_sim_time else None)

    def stop(self) -> None:
        self._stopping.set()
        self._spinner.shutdown()


def _descriptor(field: FieldInfo, value: Any) -> ParameterDescriptor:
    """Read-only: a stage is built from its parameters once. One that may be left out has no type until it is given."""
    descriptor = ParameterDescriptor(description=field.description, read_only=True, dynamic_typing=value is None)
    if field.metadata and isinstance(field.json_schema_extra, dict):
        low, high = field.metadata[0].ge, field.metadata[1].le
        descriptor.additional_constraints = f"{low:g} to {high:g} {field.json_schema_extra['unit']}".strip()
        if Parameter.Type.from_parameter_value(value) is Parameter.Type.INTEGER:
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    elif choices := [choice for choice in get_args(field.annotation) if isinstance(choice, str)]:
        descriptor.additional_constraints = f"One of: {', '.join(choices)}"
    return descriptor
