"""The manual's pages, and the code in them."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "bags/README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def page_name(page):
    return str(page.relative_to(ROOT))


def blocks(page):
    """Language and code."""
    return [(language, textwrap.dedent(code)) for language, code in FENCE.findall(page.read_text("utf-8"))]


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def commands(code):
    """The lines of a shell block, joined where they continue and without comments."""
    lines = (re.sub(r"(^|\s+)#.*", "", line).strip() for line in code.replace("\\\n", " ").splitlines())
    return list(filter(None, lines))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ +(.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-") for heading in headings}
