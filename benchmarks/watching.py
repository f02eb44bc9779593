"""The time and memory of one command, with all its workers."""

import subprocess
import sys
import time
from contextlib import suppress
from threading import Event, Thread

import psutil


def watched(*arguments: object, statuses: tuple[int, ...] = (0,), until: str = "") -> tuple[float, float]:
    """Seconds, and the largest sum of resident sets in MB. A server is timed `until` it says this, and then stopped."""
    command, ended, peak_bytes = [sys.executable, "-m", "roadwitness", *map(str, arguments)], Event(), [0]

    def sample() -> None:
        while not ended.wait(0.05):
            with suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak_bytes.append(sum(each.memory_info().rss for each in family))

    started, notes = time.perf_counter(), ""
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        Thread(target=sample, daemon=True).start()
        for line in process.stderr:
            notes += line
            if until and until in line:
                break
        seconds = time.perf_counter() - started
        if until:
            process.terminate()
    ended.set()
    if process.returncode not in statuses:
        sys.exit(notes)
    return seconds, max(peak_bytes) / 1e6
