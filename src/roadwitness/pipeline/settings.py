"""Parameters from a recording, a ROS 2 parameter file and the command line."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, cast

import yaml
from pydantic import ValidationError

from roadwitness.errors import InputError
from roadwitness.graph.params import Params
from roadwitness.graph.stage import P
from roadwitness.pipeline.nodes import NODES, LiveParams
from roadwitness.pipeline.stages import RECORDING_STAGES
from roadwitness.recordings.params import InputParams
from roadwitness.results.params import OutputParams

PARAMS_TYPES: dict[str, type[Params]] = {"input": InputParams, "output": OutputParams, "live": LiveParams}
PARAMS_TYPES |= {name: node.params_type for name, node in NODES.items()}
RECORDING_SECTIONS = ("input", "output", *RECORDING_STAGES)
PARAMETERS_KEY = "ros__parameters"
ROS_OWN_PARAMETERS = ("use_sim_time", "start_type_description_service")
MAX_PROFILE_BYTES = 1_000_000
MAX_NAMESPACE_DEPTH = 4


class Setting(NamedTuple):
    stage: str
    name: str
    value: Any
    origin: str
    """Where the user wrote it."""


def from_mapping(values: Mapping[str, Mapping[str, Any]], origin: str) -> list[Setting]:
    return [Setting(stage, name, value, origin) for stage, given in values.items() for name, value in given.items()]


def from_assignments(assignments: Iterable[str]) -> Iterator[Setting]:
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        stage, dot, name = key.strip().partition(".")
        if not (equals and dot):
            raise InputError(f"--set {assignment}: expected stage.name=value, such as risk.width_m=2.1.")
        yield Setting(stage, name, value.strip(), "--set")


def from_profile(path: Path) -> list[Setting]:
    """Nodes are known by the last part of their name. `/**` sets a parameter in each stage that has it."""
    try:
        if path.stat().st_size > MAX_PROFILE_BYTES:
            raise InputError(f"{path} is larger than {MAX_PROFILE_BYTES:,} bytes, so it is no parameter file.")
        with path.open("rb") as file:
            tree = yaml.safe_load(file)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    settings = []
    for node, given in _nodes({} if tree is None else tree, "", path, MAX_NAMESPACE_DEPTH):
        for name, value in given.items():
            if name not in ROS_OWN_PARAMETERS:
                having = [key for key, params_type in PARAMS_TYPES.items() if name in params_type.model_fields]
                if node in ("*", "**") and not having:
                    raise InputError(f"{path}: no stage has a parameter {name}.")
                settings += [
                    Setting(s, str(name), value, str(path)) for s in (having if node in ("*", "**") else [node])
                ]
    return settings


def _nodes(tree: Any, node: str, path: Path, depth: int) -> Iterator[tuple[str, dict[Any, Any]]]:
    if not isinstance(tree, dict) or depth < 0:
        where = f" at {node}" if node else ""
        raise InputError(f"{path}{where}: expected a stage's name, then `{PARAMETERS_KEY}:`, then its parameters.")
    for key, branch in tree.items():
        if key == PARAMETERS_KEY and node and isinstance(branch, dict | None):
            yield node, branch or {}
        else:
            yield from _nodes(branch, str(key).rpartition("/")[2], path, depth - 1)


def resolve(settings: Iterable[Setting], sections: Iterable[str] = RECORDING_SECTIONS) -> dict[str, Params]:
    """The parameters of these sections. Every setting is validated, and a later one wins."""
    values: dict[str, dict[str, Any]] = {name: {} for name in PARAMS_TYPES}
    for stage, name, value, origin in settings:
        if stage not in PARAMS_TYPES:
            raise InputError(f"{origin}: there is no stage {stage}. {_suggestion(stage, PARAMS_TYPES)}")
        params_type = PARAMS_TYPES[stage]
        if name not in params_type.model_fields:
            raise InputError(
                f"{origin}: {stage} has no parameter {name}. {_suggestion(name, params_type.model_fields)}"
            )
        try:
            params_type.model_validate({name: value})
        except ValidationError as error:
            shown = (
                repr(value) if isinstance(value, str | int | float) else "empty" if value is None else "not one value"
            )
            raise InputError(f"{origin}: {stage}.{name} is {shown}. {error.errors()[0]['msg']}.") from error
        values[stage][name] = value
    return {name: PARAMS_TYPES[name].model_validate(values[name]) for name in sections}


def section(settings: Iterable[Setting], params_type: type[P]) -> P:
    """One section's parameters, by their type."""
    name = next(name for name, known in PARAMS_TYPES.items() if known is params_type)
    return cast(P, resolve(settings, [name])[name])


def _suggestion(given: str, known: Iterable[str]) -> str:
    close = get_close_matches(given.lower(), list(known), 1)
    return f"Did you mean {close[0]}?" if close else f"There are: {', '.join(known) or 'none'}."
