"""What charts and maps share: colours, elements and paths."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from markupsafe import Markup, escape

from roadwitness.values import Array

BLUE, GREEN, YELLOW, AMBER, RED, PURPLE = "#2563a8", "#1f8a5b", "#c4a312", "#dd7a12", "#c6302b", "#7a4fb0"
INK, GREY, PALE = "#1c2530", "#8b95a1", "#e3e7ec"
ROUND_STEPS = (1, 2, 5, 10)


def element(name: str, *children: str, tip: str = "", **attributes: object) -> Markup:
    """Children that are not Markup are escaped. `stroke_width` becomes `stroke-width`, and `class_` `class`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(f"{value:.5g}" if isinstance(value, float) else value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    inside = (f"<title>{escape(tip)}</title>" if tip else "") + "".join(map(escape, children))
    return Markup(f"<{name}{written}>{inside}</{name}>")


def pin(x: float | str, y: float | str, text: str, colour: str, tip: str = "", anchor: str = "") -> Markup:
    """A dot, with up to two characters in it. It links to the element of this page whose id is `anchor`."""
    dot = element("circle", cx=x, cy=y, r=9 if text else 4.5, fill=colour, stroke="white")
    shape = element("g", dot, element("text", text, x=x, y=y, class_="pin") if text else "", tip=tip)
    return element("a", shape, href=f"#{anchor}") if anchor else shape


def path(xs: Array, ys: Array) -> str:
    """Path data through the points, broken at each NaN. A point alone shows as a dot, given round caps."""
    return "".join(_steps(np.round(xs, 1).tolist(), np.round(ys, 1).tolist()))


def _steps(xs: list[float], ys: list[float]) -> Iterator[str]:
    last = None
    for x, y in zip(xs, ys, strict=True):
        point = (x, y) if math.isfinite(x + y) else None
        if point and point != last:
            yield f"L{x:g} {y:g}" if last else f"M{x:g} {y:g}h0"
        last = point


def round_step(at_least: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on."""
    power = 10.0 ** math.floor(math.log10(at_least))
    return next(step * power for step in ROUND_STEPS if step * power >= at_least * (1 - 1e-9))


def legend(colours: Mapping[str, str]) -> Markup:
    """A row of swatches, from each label to its colour."""
    items = (element("li", element("i", style=f"background:{colour}"), label) for label, colour in colours.items())
    return element("ul", *items, class_="legend")
