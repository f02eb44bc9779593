"""Numbers and names as a person reads them. Templates have these as filters, and the test `is known`."""

import math

UNKNOWN = "unknown"


def is_known(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def number(value: float | None, digits: int = 0, unit: str = "") -> str:
    """1,234.5 m, or "unknown" for None and NaN."""
    if value is None or not math.isfinite(value):
        return UNKNOWN
    text = f"{round(value, digits) + 0.0:,.{digits}f}".replace("-", "\N{MINUS SIGN}")
    return text + (unit if unit in ("", "%", "°") else f"\N{NO-BREAK SPACE}{unit}")


def clock(seconds: float) -> str:
    """0:07, 12:07, 1:12:07 or 3 d 1:12:07."""
    minutes, second = divmod(int(abs(seconds)), 60)
    hours, minute = divmod(minutes, 60)
    days, hour = divmod(hours, 24)
    lead = ("\N{MINUS SIGN}" if seconds <= -1 else "") + (f"{days} d " if days else "")
    return f"{lead}{hour}:{minute:02}:{second:02}" if hours else f"{lead}{minute}:{second:02}"


def duration(seconds: float) -> str:
    """4.2 s, 3 min 20 s or 2 h 5 min."""
    if seconds < 59.5:
        return number(seconds, 1 if seconds < 9.95 else 0, "s")
    units, smaller = (("min", "s"), round(seconds)) if seconds < 3599.5 else (("h", "min"), round(seconds / 60))
    return " ".join(number(part, 0, unit) for part, unit in zip(divmod(smaller, 60), units, strict=True) if part)


def words(name: str) -> str:
    return name.replace("_", " ")


def count(how_many: int, noun: str, plural: str = "") -> str:
    """1 trip, 2,000 trips."""
    return f"{how_many:,} {noun if how_many == 1 else plural or noun + 's'}"
