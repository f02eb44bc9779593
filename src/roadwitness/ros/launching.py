"""What the launch files share."""

from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown, TimerAction
from launch_ros.actions import Node

from launch import LaunchDescription
from roadwitness.errors import InputError
from roadwitness.graph.topics import NAMESPACE
from roadwitness.live.network import confined
from roadwitness.live.plan import CONFIG, Choices, plan
from roadwitness.live.supervisor import FAREWELL_S, RESTART_S, ends_the_graph
from roadwitness.pipeline.settings import PARAMS_TYPES

# Each stands for a parameter, and has no default of its own: left empty, the profile decides.
SWITCHES = {
    "model": "detector.model",
    **{name: f"live.{name}" for name in ("foxglove", "record", "alert", "separate", "network")},
}
REPLAY_SWITCHES = {"input": "replay.recording", "rate": "replay.rate", "loop": "replay.loop"}


def describe(profile: str, *, replaying: bool = False) -> LaunchDescription:
    switches = (REPLAY_SWITCHES if replaying else {}) | SWITCHES
    arguments = [
        DeclareLaunchArgument(name, default_value=None if name == "input" else "", description=_meaning(parameter))
        for name, parameter in switches.items()
    ]
    arguments += [
        DeclareLaunchArgument("profile", default_value=profile, description="A shipped profile's name, or a path"),
        DeclareLaunchArgument("config", default_value="", description="A parameter file to lay over the profile"),
        DeclareLaunchArgument("namespace", default_value=NAMESPACE, description="Of every node"),
        DeclareLaunchArgument("rviz", default_value="false", choices=["true", "false"], description="Start RViz"),
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_start, args=[switches])])


def _meaning(parameter: str) -> str:
    section, _, name = parameter.partition(".")
    return f"{PARAMS_TYPES[section].model_fields[name].description} ({parameter})"


def _start(context: Any, switches: dict[str, str]) -> list[Any]:
    given = context.launch_configurations
    assignments = [f"{parameter}={given[name]}" for name, parameter in switches.items() if given[name]]
    if "input" in switches and not given["input"]:
        raise InputError("input is empty. Name a recording to play.")
    graph = plan(
        Choices.of(given["profile"], Path(given["config"]).expanduser() if given["config"] else None, assignments)
    )
    actions = [
        _process(nodes, [*graph.arguments_for(nodes), *graph.ros_arguments], given["namespace"])
        for nodes in graph.processes
    ]
    if given["rviz"] == "true":
        arguments = ["-d", str(CONFIG / "roadwitness.rviz"), *graph.ros_arguments]
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=given["namespace"],
                arguments=arguments,
                env=confined(graph.live),
            )
        )
    return actions


def _process(nodes: list[str], arguments: list[str], namespace: str) -> Node:
    """launch's own `respawn` would also repeat a refusal for ever, and a replay that has ended."""

    def ended(event: Any, context: Any) -> Any:
        if context.is_shutdown:
            return None
        if ends_the_graph(nodes, event.returncode):
            return Shutdown(reason=f"{nodes[0]} has ended")
        return TimerAction(period=RESTART_S, actions=[_process(nodes, arguments, namespace)])

    return Node(
        package="roadwitness",
        executable=nodes[0] if len(nodes) == 1 else "graph",
        namespace=namespace,
        arguments=[*(nodes if len(nodes) > 1 else ()), *arguments],
        output="screen",
        sigterm_timeout=str(FAREWELL_S),
        on_exit=ended,
    )
