"""Routes seen from above, north up, with a scale bar. There is no background map, which would have to be fetched.

route = RouteMap("Route", latitudes, longitudes)  # Every point that must be in view.
route.line(latitudes, longitudes)  # Then {{ route }} in a template.
"""

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from roadwitness.values import Array
from roadwitness.values.geodesy import EARTH_RADIUS_M
from roadwitness.views.html import svg
from roadwitness.views.html.figures import number
from roadwitness.views.html.svg import element

WIDTH, LOWEST, HIGHEST, MARGIN = 440, 200, 330, 44
PIN_PLACES = (0, -19j, 19j, 19, -19)  # Tried in turn, so that one number does not hide another.
MIN_SPAN_M = 50.0  # Any closer, and a parked receiver's noise would look like a journey.


class RouteMap:
    """Later marks lie on top. NaN is unknown, and leaves a gap. `tip` shows on hover; `anchor` links to an id."""

    def __init__(self, title: str, latitudes_deg: ArrayLike, longitudes_deg: ArrayLike) -> None:
        points = np.column_stack([np.ravel(latitudes_deg), np.ravel(longitudes_deg)]).astype(float)
        known = points[np.isfinite(points).all(axis=1)]
        known = known if len(known) else np.zeros((1, 2))
        self.title, self._origin_deg = title, (known[:, 0].mean(), known[0, 1])
        east_m, north_m = self._metres(known[:, 0], known[:, 1])
        self._centre_m = ((east_m.min() + east_m.max()) / 2, (north_m.min() + north_m.max()) / 2)
        wide_m, high_m = float(np.ptp(east_m)), max(float(np.ptp(north_m)), MIN_SPAN_M)
        self._unit_m = max(wide_m / (WIDTH - 2 * MARGIN), high_m / (HIGHEST - 2 * MARGIN))
        self._height = max(round(high_m / self._unit_m) + 2 * MARGIN, LOWEST)
        self._pins: dict[complex, Markup] = {}
        self._marks: list[Markup] = []

    def _metres(self, latitudes_deg: ArrayLike, longitudes_deg: ArrayLike) -> tuple[Array, Array]:
        latitude_deg, longitude_deg = self._origin_deg
        east_deg = (np.asarray(longitudes_deg, float) - longitude_deg + 180) % 360 - 180
        north_deg = np.asarray(latitudes_deg, float) - latitude_deg
        east_m = EARTH_RADIUS_M * np.radians(east_deg) * np.cos(np.radians(latitude_deg))
        return east_m, EARTH_RADIUS_M * np.radians(north_deg)

    def _place(self, latitudes_deg: ArrayLike, longitudes_deg: ArrayLike) -> tuple[Array, Array]:
        east_m, north_m = self._metres(latitudes_deg, longitudes_deg)
        return (
            WIDTH / 2 + (east_m - self._centre_m[0]) / self._unit_m,
            self._height / 2 - (north_m - self._centre_m[1]) / self._unit_m,
        )

    def line(
        self,
        latitudes_deg: ArrayLike,
        longitudes_deg: ArrayLike,
        colour: str = svg.BLUE,
        *,
        width_px: float = 4.0,
        tip: str = "",
    ) -> None:
        data = svg.path(*self._place(latitudes_deg, longitudes_deg))
        self._marks.append(element("path", tip=tip, d=data, class_="line", stroke=colour, stroke_width=width_px))

    def pin(
        self,
        latitude_deg: float,
        longitude_deg: float,
        text: str = "",
        colour: str = svg.INK,
        *,
        tip: str = "",
        anchor: str = "",
    ) -> None:
        """A dot, with up to two characters in it while there is room for them."""
        x, y = map(float, self._place(latitude_deg, longitude_deg))
        if not np.isfinite(x + y):
            return
        tried = (complex(x, y) + offset for offset in PIN_PLACES if text)
        spot = next((place for place in tried if all(abs(place - taken) >= 16 for taken in self._pins)), None)
        if spot is None:
            self._marks.append(svg.pin(x, y, "", colour, tip, anchor))
        else:
            self._marks.append(element("line", x1=x, y1=y, x2=spot.real, y2=spot.imag, stroke=colour))
            self._pins[spot] = svg.pin(spot.real, spot.imag, text, colour, tip, anchor)

    def __html__(self) -> str:
        bar_m = svg.round_step(WIDTH / 8 * self._unit_m)
        length = number(bar_m, 0, "m") if bar_m < 1000 else number(bar_m / 1000, 0, "km")
        furniture = (
            element("path", d=f"M12 {self._height - 14}v5h{bar_m / self._unit_m:.1f}v-5", fill="none", stroke=svg.INK),
            element("text", length, x=17, y=self._height - 14),
            element("path", d=f"M{WIDTH - 16} 8l5 13l-5 -3l-5 3z", fill=svg.GREY),
            element("text", "N", x=WIDTH - 16, y=34, text_anchor="middle"),
        )
        view = f"0 0 {WIDTH} {self._height}"
        shapes = (*self._marks, *self._pins.values(), *furniture)
        return element("svg", *shapes, viewBox=view, class_="map", role="img", aria_label=self.title)
