"""Prints reference.md from the topic table and the stages' parameters. `make reference` runs it."""

from typing import get_args

from pydantic.fields import FieldInfo

from roadwitness.graph.topics import CLOCK, DIAGNOSTICS, TOPICS, Topic
from roadwitness.pipeline.settings import PARAMS_TYPES
from roadwitness.pipeline.stages import STAGES

INTRODUCTION = """# Topics and parameters

`make reference` writes this page from the code.

## Topics

Names without a leading slash are under `/roadwitness`. The fields of `roadwitness_msgs` are described in
[`msg/`](../msg). Units are SI, axes follow REP 103, and an unknown number is NaN. Every publisher is reliable,
and a subscriber adapts to one that is not."""
PARAMETERS = """
## Parameters

Each belongs to the node of its first name, but for `input`, `output` and `live`.
Set one with `--set stage.name=value`, or several with `--config FILE`, a ROS 2 parameter file that holds only what
differs. `--set` wins over the file, and the file over what the recording says of itself.

```yaml
/**/risk:
  ros__parameters:
    width_m: 2.1
    front_m: 4.2
```"""


def table(heading: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    return "\n" + "\n".join(f"| {' | '.join(row)} |" for row in (heading, ("---",) * len(heading), *rows))


def qos(topic: Topic) -> str:
    return f"{'latched, ' * topic.qos.latched}depth {topic.depth}"


def allowed(field: FieldInfo) -> str:
    if field.metadata:
        return f"{field.metadata[0].ge:g} to {field.metadata[1].le:g} {field.json_schema_extra['unit']}".strip()
    return ", ".join(get_args(field.annotation)) or {bool: "true, false", str: "text"}[field.annotation]


def default(field: FieldInfo) -> str:
    return "" if field.default in (None, "") else f"`{str(field.default).lower()}`"


def main() -> None:
    publisher = {topic: name for name, stage in STAGES.items() for topic in stage.outputs}
    publisher |= {DIAGNOSTICS: "every node", CLOCK: "replay"}
    topics = [(f"`{t.name}`", f"`{t.message_type}`", publisher.get(t, "input"), qos(t), t.description) for t in TOPICS]
    parameters = [
        (f"`{stage_name}.{name}`", default(field), allowed(field), field.description)
        for stage_name, params_type in PARAMS_TYPES.items()
        for name, field in params_type.model_fields.items()
    ]
    print(INTRODUCTION, table(("Topic", "Type", "From", "QoS", "Holds"), topics), sep="\n")
    print(PARAMETERS, table(("Parameter", "Default", "Allowed", "Meaning"), parameters), sep="\n")


if __name__ == "__main__":
    main()
