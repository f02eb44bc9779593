"""What a run shows while it goes: the story on standard output, notes and progress on standard error."""

import logging
import os
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from roadwitness.crash.recorded import sentence
from roadwitness.errors import printable
from roadwitness.graph import topics
from roadwitness.graph.topics import Topic
from roadwitness.results.events import Events
from roadwitness.values.fleet import ABNORMAL


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Whoever was reading has seen enough, but the result is still wanted."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


notes = _Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
story = _Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notes.print(printable(record.getMessage()), style="yellow" if record.levelno > logging.INFO else None)


_logger = logging.getLogger("roadwitness")
_logger.addHandler(_Notes())
_logger.setLevel(logging.INFO)
_logger.propagate = False


def progress_bar() -> Progress:
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    return Progress(*columns, console=notes, transient=True, redirect_stdout=False, disable=not notes.is_terminal)


class Storyteller:
    """A listener that prints each warning and sentence, and moves the progress bar."""

    def __init__(self, start_ns: int, bar: Progress, frames: int) -> None:
        self._events, self._bar = Events(start_ns), bar
        self._task = bar.add_task("Frames", total=frames or None)

    def __call__(self, topic: Topic[Any], value: Any) -> None:
        if topic is topics.TRACKS:
            self._bar.advance(self._task)
        elif topic is topics.WARNINGS and value.active:
            self._say(value.start_ns, "WARNING", value.text, "bold red")
        elif topic is topics.IMPACTS:
            self._say(value.start_ns, "IMPACT", sentence(value), "bold red")
        elif topic is topics.EXPLANATIONS:
            self._say(value.cause.maneuver.start_ns, "why", value.text, "bold")
            self._say(None, "advice", value.guideline, "cyan")
        elif topic is topics.NARRATION:
            self._say(value.window.start_ns, "calm", value.text, None)
        elif topic is topics.MINUTES and value.label == ABNORMAL:
            self._say(value.start_ns, "minute", value.text, "yellow")
        elif topic is topics.SCORE_CHANGES:
            self._say(value.stamp_ns, "score", value.text, "dim")

    def _say(self, stamp_ns: int | None, kind: str, text: str, style: str | None) -> None:
        when = "" if stamp_ns is None else f"{self._events.seconds(stamp_ns):.1f} s"
        # On a terminal the line has to pass above the bar, which only the bar's own console can arrange.
        console = notes if notes.is_terminal and story.is_terminal else story
        console.print(f"{when:>8}  {kind:<7}  {text}", style=style)
