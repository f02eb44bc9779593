"""The text on a video: time and speed, warnings while they last, and each explanation once it is known."""

import math
import textwrap
import unicodedata

from roadwitness.values import SECOND_NS, Array
from roadwitness.values.driving import Explanation
from roadwitness.values.objects import CollisionWarning, Tracks
from roadwitness.views.annotate import draw_tag, tag_size

DARK, ALARM = (28, 37, 48), (190, 25, 25)
EXPLAINED_FOR_NS = 4 * SECOND_NS
MARGIN_PX = 6


class Captions:
    def __init__(self, start_ns: int, *, simulated: bool) -> None:
        self._start_ns, self._simulated = start_ns, simulated
        self._warnings: dict[tuple[int, int], CollisionWarning] = {}
        self._explanation: Explanation | None = None

    def warn(self, warning: CollisionWarning) -> None:
        self._warnings[warning.track.track_id, warning.start_ns] = warning

    def explain(self, explanation: Explanation) -> None:
        self._explanation = explanation

    def _status(self, stamp_ns: int, tracks: Tracks | None) -> str:
        parts = ["SIMULATED"] * self._simulated + [f"{(stamp_ns - self._start_ns) / SECOND_NS:.1f} s"]
        if tracks is None:
            parts.append("not analysed")
        else:
            speed_m_s = tracks.ego_speed_m_s
            parts.append(f"{3.6 * speed_m_s:.0f} km/h" if math.isfinite(speed_m_s) else "speed unknown")
            parts += [] if tracks.view.usable else [f"picture {tracks.view.state}"]
        return "   ".join(parts)

    def draw(self, image: Array, stamp_ns: int, tracks: Tracks | None) -> None:
        line_px = tag_size(image, "")[1] + 1
        draw_tag(image, self._status(stamp_ns, tracks), MARGIN_PX, MARGIN_PX, DARK)
        self._warnings = {key: w for key, w in self._warnings.items() if w.active or w.stamp_ns > stamp_ns}
        if labels := [warning.track.label for warning in self._warnings.values() if warning.start_ns <= stamp_ns]:
            draw_tag(image, f"COLLISION WARNING: {', '.join(labels)}", MARGIN_PX, MARGIN_PX + line_px, ALARM)
        if self._explanation and 0 <= stamp_ns - self._explanation.stamp_ns < EXPLAINED_FOR_NS:
            # OpenCV 4 draws only ASCII.
            text = unicodedata.normalize("NFKD", self._explanation.text).encode("ascii", "ignore").decode()
            fitting = len(text) * 0.9 * image.shape[1] / tag_size(image, text)[0]
            for index, line in enumerate(reversed(textwrap.wrap(text, max(int(fitting), 1))), 1):
                draw_tag(image, line, MARGIN_PX, len(image) - MARGIN_PX - index * line_px, DARK)
