"""How a driver compares with their own past."""

import numpy as np
import pandas as pd

MIN_EARLIER, MOST_EARLIER = 3, 28
MOST_RECENT_DAYS = 7
CHANGE, LASTING_CHANGE = 1.5, 1.35
"""The ratios that count as a change: of one trip or day, and of several days together."""


def _described(ratio: pd.Series, limit: float) -> pd.DataFrame:
    words = np.select([ratio >= limit, ratio <= 1 / limit, ratio.notna()], ["harsher", "calmer", "steady"], "")
    return pd.DataFrame({"vs_own": ratio, "change": words})


def against_earlier(level: pd.Series, drivers: pd.Series) -> pd.DataFrame:
    """Each row over the median of that driver's rows before it. A level is NaN where it is not known or not dated."""
    known = level.dropna()
    before = known.groupby(drivers).shift().groupby(drivers).rolling(MOST_EARLIER, MIN_EARLIER).median()
    return _described(level / before.droplevel(0).reindex(level.index) if len(known) else level, CHANGE)


def lately(level: pd.Series, drivers: pd.Series) -> pd.DataFrame:
    """By driver: the last third of the days, or the last seven, over the ones before."""

    def ratio(days: pd.Series) -> float:
        levels = days.dropna().to_numpy()
        recent = min(len(levels) // 3, MOST_RECENT_DAYS)
        return float(np.median(levels[-recent:]) / np.median(levels[:-recent])) if recent >= 2 else np.nan

    return _described(level.groupby(drivers).agg(ratio), LASTING_CHANGE)
