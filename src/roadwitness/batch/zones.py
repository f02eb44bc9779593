"""The time zone in which a fleet's days begin."""

import re
from datetime import timedelta, timezone, tzinfo
from difflib import get_close_matches
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from roadwitness.errors import InputError
from roadwitness.values import Array
from roadwitness.values.fleet import UNKNOWN_DAY


def find_zone(name: str) -> tzinfo:
    if match := re.fullmatch(r"(?i)(?:UTC|GMT)?(?:([-+])([01]?\d)(?::?([0-5]\d))?)?", name) if name else None:
        return timezone(int(f"{match[1] or ''}1") * timedelta(hours=int(match[2] or 0), minutes=int(match[3] or 0)))
    zones = {zone.casefold(): zone for zone in available_timezones()}
    if name.casefold() in zones:
        return ZoneInfo(zones[name.casefold()])
    by_city = [key for key in zones if key.endswith(f"/{name.casefold()}")]
    close = by_city or get_close_matches(name.casefold(), zones, 1)
    hint = f"Did you mean {zones[close[0]]}?" if close else "Give one such as Europe/Madrid, or +02:00."
    raise InputError(f"--time-zone {name}: there is no such zone. {hint}")


def local_times(time_s: Array, dated: Array, zone: tzinfo) -> tuple[Array, Array]:
    """Each as ISO 8601 with its offset, and its day."""
    utc = np.floor(time_s + 1e-3).astype(np.int64).astype("datetime64[s]")
    local = pd.DatetimeIndex(utc, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy("datetime64[s]")
    codes, minutes = pd.factorize((local - utc).astype(np.int64) // 60)
    offsets = np.array([f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in minutes], object)[codes]
    codes, days = pd.factorize(local.astype("datetime64[D]").astype(np.int64))
    day = np.datetime_as_string(days.astype("datetime64[D]")).astype(object)[codes]
    return np.where(dated, local.astype("U19").astype(object) + offsets, ""), np.where(dated, day, UNKNOWN_DAY)
