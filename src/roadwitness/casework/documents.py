"""Cases and rules in YAML. Values stay the text that was typed, with their line."""

from collections.abc import Collection
from pathlib import Path

import yaml
from charset_normalizer import from_bytes

from roadwitness.casework.cases import Entries, Sheet, enter, identifier, text_of
from roadwitness.casework.fields import CASE_FIELDS, RATIO, SPEED, VEHICLE_FIELDS, Fields, Quantity, field_of
from roadwitness.casework.quantities import Entry, measured
from roadwitness.crash.case import KMH
from roadwitness.crash.fault import Role, Rule, Situation
from roadwitness.errors import InputError
from roadwitness.recordings.files import read_head

FORMAT_VERSION = "1"
MAX_BYTES = 100_000
PERCENT = Quantity(RATIO, "", 0, 100)
Nodes = dict[str, yaml.Node]


class _Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        data = read_head(path, MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes, so it is no case or rule.")
        readings = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
        text = str(min(readings, key=lambda reading: reading.encoding == "cp1252", default=""))  # Any bytes are that.
        try:
            root = yaml.compose(text.replace("\N{NO-BREAK SPACE}", " ").expandtabs(2), yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None) or "it is not text"
            raise InputError(
                f"{path}{f', line {mark.line + 1},' if mark else ''} is not valid YAML: {problem}."
            ) from error
        if root is None:
            raise InputError(f"{path} holds no text.")
        self.root, self.top = root, self.mapping(root, "the file")
        if (version := self.top.pop("format_version", None)) and version.value != FORMAT_VERSION:
            self.entry("format_version", version).refuse(f"is not {FORMAT_VERSION}, which this roadwitness reads.")

    def where(self, node: yaml.Node) -> str:
        return f"{self.path}, line {node.start_mark.line + 1}"

    def mapping(self, node: yaml.Node, what: str, keys: Collection[str] = (), needed: Collection[str] = ()) -> Nodes:
        if not isinstance(node, yaml.MappingNode) or not all(isinstance(key.value, str) for key, _ in node.value):
            raise InputError(f"{self.where(node)}: {what} should be lines of `name: value`.")
        found: Nodes = {}
        for key, value in node.value:
            name = key.value if "(" in key.value or "[" in key.value else identifier(key.value)
            if name in found or (keys and name not in keys):
                why = "is given twice." if name in found else f"is none of {', '.join(keys)}."
                raise InputError(f"{self.where(key)}: {key.value[:40]!r} {why}")
            found[name] = value
        for name in (name for name in needed if name not in found):
            raise InputError(f"{self.where(node)}, {name}: it is missing from {what}.")
        return found

    def entry(self, field: str, node: yaml.Node, unit: str = "", whose: str = "") -> Entry:
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        if not all(isinstance(item, yaml.ScalarNode) for item in items):
            raise InputError(f"{self.where(node)}, {field}: it takes a value, with no fields under it.")
        return Entry(field, "; ".join(item.value.strip() for item in items), self.where(node) + whose, unit)

    def entries(self, nodes: Nodes, fields: Fields, whose: str = "") -> Entries:
        entries: Entries = {}
        for label, node in nodes.items():
            field, unit = field_of(label, fields, self.where(node))
            enter(entries, self.entry(field, node, unit, whose))
        return entries


def read_sheet(path: Path) -> Sheet:
    document = _Document(path)
    listed = document.top.pop("vehicles", None)
    if not isinstance(listed, yaml.SequenceNode) or len(listed.value) != 2:
        raise InputError(f"{document.where(listed) if listed else path}, vehicles: a case lists two, each after `- `.")
    first, second = (
        document.entries(document.mapping(node, "a vehicle"), VEHICLE_FIELDS, f", vehicle {number}")
        for number, node in enumerate(listed.value, 1)
    )
    return Sheet(str(path), path.stem, document.entries(document.top, CASE_FIELDS), (first, second))


def _role(document: _Document, name: str, node: yaml.Node) -> Role:
    nodes = document.mapping(node, name, ("share", "description", "side", "light"), ("share",))
    entries = {field: document.entry(field, value) for field, value in nodes.items()}
    share = measured(entries.pop("share"), PERCENT).value
    return Role(name, share, **{field: text_of(entry) for field, entry in entries.items()})


def _situation(document: _Document, name: str, node: yaml.Node, top: Nodes) -> Situation:
    nodes = top | document.mapping(node, name, ("description", "roles", "points", "per_speed"), ("roles",))
    roles = [_role(document, *item) for item in document.mapping(nodes["roles"], "roles").items()]
    if len(roles) != 2 or abs(roles[0].share + roles[1].share - 100) > 1e-9:
        raise InputError(f"{document.where(nodes['roles'])}, roles: {name} needs two, whose shares sum to 100.")
    points = measured(document.entry("points", nodes["points"]), PERCENT).value
    per_m_s = measured(document.entry("per_speed", nodes["per_speed"]), Quantity(SPEED, "km/h", 0.1, 300)).value
    description = document.entry("description", nodes["description"]).text if "description" in nodes else name
    return Situation(description, (roles[0], roles[1]), round(points / (KMH * per_m_s), 12))


def read_rule(path: Path) -> Rule:
    document, needed = _Document(path), ("points", "per_speed", "situations")
    top = document.mapping(document.root, "the rule", ("format_version", "name", *needed), needed)
    situations = document.mapping(top["situations"], "situations")
    return Rule(
        document.entry("name", top["name"]).text if "name" in top else path.stem,
        {name: _situation(document, name, node, top) for name, node in situations.items()},
    )
