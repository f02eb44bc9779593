"""The time that drivers stamp with: it never jumps, and all of a user's processes on one machine agree on it."""

import os
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from roadwitness.values import SECOND_NS

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
# Linux's plain monotonic clock stands still during a suspend, which would make the offset stale.
STEADY_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
MAX_DRIFT = 1e-3
MAX_DELAY_NS = SECOND_NS


def now_ns() -> int:
    """Unix time as the wall clock had it when this boot's first caller asked, and steady from then on."""
    return _offset_ns() + time.clock_gettime_ns(STEADY_CLOCK)


def from_monotonic_ns(monotonic_ns: int) -> int:
    """A capture time that the kernel took. Where that cannot be a recent one, the present."""
    age_ns = time.monotonic_ns() - monotonic_ns
    return now_ns() - (age_ns if 0 <= age_ns < MAX_DELAY_NS else 0)


@cache
def _offset_ns() -> int:
    own_ns = time.time_ns() - time.clock_gettime_ns(STEADY_CLOCK)
    # Without a private folder each process keeps its own offset, and they agree unless the wall clock jumps.
    with suppress(OSError, ValueError):
        folder = Path(tempfile.gettempdir(), f"roadwitness-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o077:
            shared = folder / f"clock-{BOOT_ID.read_text().strip()}"
            with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
                print(own_ns, file=draft, flush=True)
                os.link(draft.name, shared)  # The first to ask wins, and no one sees half a file.
            return int(shared.read_text())
    return own_ns


class DeviceClock:
    """Places a device's own times on `now_ns`, by the sample that took the least time to arrive."""

    def __init__(self) -> None:
        self._device_ns = self._stamp_ns = 0

    def stamp_ns(self, device_ns: int, arrival_ns: int) -> int:
        expected_ns = self._stamp_ns + round((device_ns - self._device_ns) * (1 + MAX_DRIFT))
        follows = device_ns > self._device_ns and 0 < arrival_ns - expected_ns < MAX_DELAY_NS
        self._device_ns, self._stamp_ns = device_ns, expected_ns if follows else max(arrival_ns, self._stamp_ns + 1)
        return self._stamp_ns
