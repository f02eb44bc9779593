"""Filling a template from `templates/`. Every page extends base.html."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from roadwitness import __version__
from roadwitness.stored import write_text
from roadwitness.views.html import figures


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=figures.number, clock=figures.clock, duration=figures.duration, words=figures.words, count=figures.count
    )
    environment.tests["known"] = figures.is_known
    environment.globals["version"] = __version__
    return environment


def write_page(path: Path, template: str, **context: Any) -> None:
    """Replace `path` in one step. Text in the context is escaped; charts and maps go in as they are."""
    write_text(path, _environment().get_template(template).render(context))
