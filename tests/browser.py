"""Opening a page in headless Chromium. Tests that do are marked slow."""

import os
import shutil
from contextlib import contextmanager

import pytest

DESKTOP_PX, PHONE_PX = 1280, 360
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
OVERFLOW_PX = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
BROKEN = """[
    ...[...document.images].filter(image => !image.naturalWidth).map(image => `image ${image.alt}`),
    ...[...document.querySelectorAll('a[href^="#"]')].map(link => link.getAttribute('href'))
        .filter(href => !document.getElementById(href.slice(1))).map(href => `link ${href}`),
]"""


@contextmanager
def opened(path, screenshots=None):
    """Playwright's page at desktop width. Fails on a console error, any request, a broken image or link, or sideways
    overflow at either width. Given a folder, leaves desktop.png and phone.png in it."""
    from playwright.sync_api import sync_playwright

    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on PATH")
    address, faults = path.resolve().as_uri(), []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser:
        page = browser.new_context(offline=True).new_page()
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: request.url == address or faults.append(f"requested {request.url}"))
        page.goto(address)
        faults += page.evaluate(BROKEN)
        for name, width_px in (("phone", PHONE_PX), ("desktop", DESKTOP_PX)):
            page.set_viewport_size({"width": width_px, "height": 900})
            if overflow_px := page.evaluate(OVERFLOW_PX):
                faults.append(f"{overflow_px} px too wide on a {name}")
            if screenshots:
                page.screenshot(path=screenshots / f"{name}.png", full_page=True)
        yield page
    assert not faults, faults
