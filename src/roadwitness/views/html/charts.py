"""Charts as inline SVG. One stretches to any width while its text and dots keep their size.

chart = Chart("Speed, km/h", Axis.of_time(0, 60), Axis.around(speeds, 0))
chart.line(times, speeds)  # Then {{ chart }} in a template.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from roadwitness.values import Array
from roadwitness.views.html import svg
from roadwitness.views.html.figures import clock, number
from roadwitness.views.html.svg import element

UNITS = 1000  # Across and up the plot, whatever its size on the page.
TIME_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Mapping[float, str] = field(default_factory=dict)
    title: str = ""

    @classmethod
    def around(cls, *values: ArrayLike, title: str = "", steps: int = 4) -> "Axis":
        """Round limits that hold every known value. Add a constant, such as 0, to keep it in view."""
        every = np.concatenate([np.ravel(np.asarray(part, float)) for part in values])
        known = every[np.isfinite(every)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        step = svg.round_step((high - low if high - low > 1e-9 else 1.0) / steps)
        first = math.floor(low / step + 1e-9)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        digits = max(0, -math.floor(math.log10(step)))
        ticks = {index * step: number(index * step, digits) for index in range(first, last + 1)}
        return cls(first * step, last * step, ticks, title)

    @classmethod
    def of_time(cls, low_s: float, high_s: float, label: Callable[[float], str] = clock, title: str = "") -> "Axis":
        high_s = max(high_s, low_s + 1)
        wanted_s = (high_s - low_s) / 6
        step_s = next((step for step in TIME_STEPS_S if step >= wanted_s), 0) or 3600 * svg.round_step(wanted_s / 3600)
        marks = (index * step_s for index in range(math.ceil(low_s / step_s), math.floor(high_s / step_s) + 1))
        return cls(low_s, high_s, {mark: label(mark) for mark in marks}, title)

    def share(self, values: ArrayLike) -> Array:
        """From 0 at `low` to 1 at `high`."""
        return np.clip((np.asarray(values, float) - self.low) / (self.high - self.low), 0, 1)


class Chart:
    """Later marks lie on top. NaN is unknown, and leaves a gap. `tip` shows on hover; `anchor` links to an id."""

    def __init__(self, title: str, x: Axis, y: Axis, *, height_px: int = 160) -> None:
        self.title, self.x, self.y, self._height_px = title, x, y, height_px
        self.legend: Mapping[str, str] = {}
        """From each label to its colour."""
        self._marks: list[Markup] = []

    def _across(self, x: float) -> str:
        return f"{100 * self.x.share(x):.2f}%"

    def _down(self, y: float) -> str:
        return f"{100 - 100 * self.y.share(y):.2f}%"

    def line(
        self, xs: ArrayLike, ys: ArrayLike, colour: str = svg.BLUE, *, width_px: float = 1.8, dashed: bool = False
    ) -> None:
        data = svg.path(UNITS * self.x.share(xs), UNITS * (1 - self.y.share(ys)))
        dashes = "5 5" if dashed else None
        line = element("path", d=data, class_="line", stroke=colour, stroke_width=width_px, stroke_dasharray=dashes)
        self._marks.append(element("svg", line, viewBox=f"0 0 {UNITS} {UNITS}", preserveAspectRatio="none"))

    def dots(self, xs: ArrayLike, ys: ArrayLike, colour: str = svg.BLUE, *, size_px: float = 4.0) -> None:
        """Many points in few bytes, without tips."""
        apart = [np.column_stack([np.ravel(v), np.full(np.size(v), np.nan)]).ravel() for v in (xs, ys)]
        self.line(apart[0], apart[1], colour, width_px=size_px)

    def pin(self, x: float, y: float, text: str, colour: str = svg.INK, *, tip: str = "", anchor: str = "") -> None:
        if math.isfinite(x + y):
            self._marks.append(svg.pin(self._across(x), self._down(y), text, colour, tip, anchor))

    def band(self, xs: tuple[float, float], colour: str, *, opacity: float) -> None:
        """Of the chart's full height. However thin, it stays visible."""
        left, right = np.sort(self.x.share(xs))
        place = {"x": f"{100 * left:.2f}%", "width": f"{100 * max(right - left, 1e-4):.2f}%", "height": "100%"}
        self._marks.append(element("rect", tip="", fill=colour, stroke=colour, opacity=opacity, **place))

    def _axes(self) -> Iterator[Markup]:
        for value, label in self.y.ticks.items():
            y = self._down(value)
            yield element("line", x2="100%", y1=y, y2=y, class_="rule")
            yield element("text", label, x=-7, y=y, dy=4, text_anchor="end")
        for value, label in self.x.ticks.items():
            x = self._across(value)
            yield element("line", x1=x, x2=x, y2="100%", class_="rule")
            yield element("text", label, x=x, y="100%", dy=16, text_anchor="middle")

    def __html__(self) -> str:
        plot = element("svg", *self._axes(), *self._marks, height=self._height_px, role="img", aria_label=self.title)
        unit = element("span", f", {self.y.title}") if self.y.title else ""
        caption = element(
            "figcaption", element("div", self.title, unit), svg.legend(self.legend) if self.legend else ""
        )
        below = element("p", self.x.title) if self.x.title else ""
        return element("figure", caption, plot, below, class_="chart")
