"""One frame's road users, seen from above."""

import math
from collections.abc import Collection, Iterator

import numpy as np
from markupsafe import Markup

from roadwitness.context.signals import governing
from roadwitness.values.objects import INTENTIONS, SIZES, Risk, Risks, Track, Tracks
from roadwitness.views.annotate import LAMP_COLOURS, colour_of
from roadwitness.views.html import svg
from roadwitness.views.html.figures import number, words
from roadwitness.views.html.svg import element

WIDTH, HEIGHT, BUMPER_Y = 240, 300, 262
NEAREST_M, FURTHEST_M = 30.0, 100.0
PATH_S, PATH_STEPS = 2.0, 10
MIN_SIZE = 8.0


def _css(colour: tuple[int, int, int]) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)


class BirdsEye:
    """Forward is up, and distances count from the bumper. Only the lighter wedge was in the camera's view."""

    def __init__(self, tracks: Tracks, risks: Risks, focus: Collection[int], front_m: float, width_m: float) -> None:
        self._tracks, self._risks, self._focus = tracks, risks, focus
        self._front_m, self._width_m = front_m, width_m
        wanted_m = [track.x_m - front_m for track in tracks.objects if track.track_id in focus or not focus]
        wanted_m += [signal.range_m for signal in governing(tracks)]
        self._reach_m = min(max([NEAREST_M, *(distance_m + 8 for distance_m in wanted_m)]), FURTHEST_M)
        self._scale = BUMPER_Y / self._reach_m

    def _at(self, x_m: float, y_m: float) -> tuple[float, float]:
        return WIDTH / 2 - y_m * self._scale, BUMPER_Y - (x_m - self._front_m) * self._scale

    def _ground(self) -> Iterator[Markup]:
        camera, far_m = self._tracks.viewpoint, 2 * self._reach_m
        edges_px = (camera.ahead_column_px, camera.ahead_column_px - camera.width)
        corners = [(camera.x_m + far_m, camera.y_m + far_m * edge_px / camera.focal_px) for edge_px in edges_px]
        points = " ".join("{:.0f},{:.0f}".format(*self._at(*point)) for point in [(camera.x_m, camera.y_m), *corners])
        yield element("polygon", points=points, fill="white")
        step_m = round(svg.round_step(self._reach_m / 5))
        for distance_m in range(step_m, math.ceil(0.94 * self._reach_m), step_m):
            y = BUMPER_Y - distance_m * self._scale
            yield element("line", x2=WIDTH, y1=y, y2=y, class_="rule")
            yield element("text", number(distance_m, 0, "m"), x=5, y=y - 3)
        width, length = self._width_m * self._scale, SIZES["car"].length_m * self._scale
        shape = {"x": (WIDTH - width) / 2, "y": BUMPER_Y, "width": width, "height": length, "rx": 3}
        yield element("rect", tip="This vehicle", fill=svg.BLUE, **shape)

    def _own_path(self) -> Iterator[Markup]:
        """At the present speed and rate of turn."""
        speed_m_s, rate_rad_s = self._tracks.ego_speed_m_s, self._tracks.ego_yaw_rate_rad_s
        if math.isfinite(speed_m_s + rate_rad_s):
            steps_m = speed_m_s * PATH_S / PATH_STEPS * np.exp(1j * rate_rad_s * np.linspace(0, PATH_S, PATH_STEPS))
            points_m = np.cumsum([self._front_m, *steps_m])
            xs, ys = np.transpose([self._at(point.real, point.imag) for point in points_m])
            width = self._width_m * self._scale
            yield element("path", d=svg.path(xs, ys), fill="none", stroke=svg.BLUE, stroke_width=width, opacity=0.13)

    def _road_user(self, track: Track, risk: Risk) -> Iterator[Markup]:
        colour, moving = _css(colour_of(risk)), math.isfinite(track.heading_rad)
        length_m, width_m = SIZES[track.label][:2]
        yaw_rad = track.heading_rad if moving else 0.0
        depth_m = abs(math.cos(yaw_rad)) * length_m + abs(math.sin(yaw_rad)) * width_m
        x, y = self._at(track.x_m + depth_m / 2, track.y_m)
        if moving and risk.intention in INTENTIONS:
            paths_m = np.reshape(risk.paths_m, (len(INTENTIONS), -1, 2))
            ahead_m = paths_m[INTENTIONS.index(risk.intention), : round(PATH_S / self._risks.path_step_s)]
            xs, ys = np.transpose([(x, y), *(self._at(x_m + depth_m / 2, y_m) for x_m, y_m in ahead_m)])
            yield element(
                "path", d=svg.path(xs, ys), class_="line", stroke=colour, stroke_width=2, stroke_dasharray="3 4"
            )
        width, length = (max(size_m * self._scale, MIN_SIZE) for size_m in (width_m, length_m))
        probability = number(100 * risk.collision_probability, 0, "%")
        yield element(
            "rect",
            tip=f"{track.label} {track.track_id}: {number(risk.gap_m, 0, 'm')}, collision probability {probability}",
            **{"x": -width / 2, "y": -length / 2, "width": width, "height": length, "rx": 2, "fill": colour},
            stroke=svg.INK if track.track_id in self._focus else None,
            transform=f"translate({x:.1f} {y:.1f}) rotate({-math.degrees(yaw_rad):.0f})",
        )
        if track.track_id in self._focus:
            below = y + depth_m * self._scale / 2 + 15
            yield element("text", track.label, x=x, y=below, text_anchor="middle", class_="named")

    def _signals(self) -> Iterator[Markup]:
        camera = self._tracks.viewpoint
        for signal in governing(self._tracks):
            seen = signal.detection
            x, y = self._at(camera.x_m + signal.range_m, camera.y_m + signal.lateral_m)
            tip = f"{words(seen.label)}: {number(signal.range_m, 0, 'm')} from the camera"
            yield element("rect", x=x - 5, y=y - 8, width=10, height=16, rx=3, fill=svg.INK)
            yield element("circle", tip=tip, cx=x, cy=y, r=3.5, fill=_css(LAMP_COLOURS[seen.lamp]))

    def __html__(self) -> str:
        pairs = zip(self._tracks.objects, self._risks.objects, strict=True)
        users = (shape for track, risk in pairs for shape in self._road_user(track, risk))
        shapes = (*self._ground(), *self._own_path(), *self._signals(), *users)
        view = f"0 0 {WIDTH} {HEIGHT}"
        return element("svg", *shapes, viewBox=view, class_="birdseye", role="img", aria_label="Bird's-eye view")
