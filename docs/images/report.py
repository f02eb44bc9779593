"""Make report.webp from the simulated demo.

roadwitness demo --out DIR && PYTHONPATH=tests python docs/images/report.py DIR
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from browser import opened

WIDTH_PX, QUALITY = 1000, 80
# Two columns side by side: the top of the page, and then the route, the map and one card.
HIDDEN = "article:not(#event-4), #calm, #data, footer { display: none }"

with opened(Path(sys.argv[1], "report.html")) as page:
    page.set_viewport_size({"width": WIDTH_PX, "height": 600})
    page.add_style_tag(content=HIDDEN)
    cut_px = round(page.locator("#route").bounding_box()["y"]) - 8
    whole = cv2.imdecode(np.frombuffer(page.screenshot(full_page=True), np.uint8), cv2.IMREAD_COLOR)
halves = (whole[:cut_px], np.pad(whole[cut_px:], ((16, 0), (0, 0), (0, 0)), "edge")[:, 24:])
height_px = max(map(len, halves)) + 8
picture = np.hstack([np.pad(half, ((0, height_px - len(half)), (0, 0), (0, 0)), "edge") for half in halves])
cv2.imwrite(str(Path(__file__).with_suffix(".webp")), picture, (cv2.IMWRITE_WEBP_QUALITY, QUALITY))
