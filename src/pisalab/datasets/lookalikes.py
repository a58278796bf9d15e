"""Numbers that look like missing codes. They are grounds for a question, and never for a gap."""

import re

import numpy as np
import pandas as pd

_NINES = r"9+[4-9]|9{2,}\.9+"
_CODE = re.compile(rf"{_NINES}|66+|77+|88+")


def lookalikes(column: pd.Series, labelled: list[float], is_assessment: bool) -> list[float]:
    """The suspects in a column without gaps. Labelled values count as part of its scale.

    >>> lookalikes(pd.Series([14.0, 15, 16, 98, 99]), [], False)
    [98.0, 99.0]
    >>> lookalikes(pd.Series([45.0, 72, 88, 99]), [], False)
    []
    """
    held = np.unique(column)
    if is_assessment and all(re.fullmatch(_NINES, f"{value:.15g}") for value in held):
        return held.tolist()  # a question that was not put to these students
    scale = np.union1d(held, labelled)
    found = [*_negative(column, scale), *-_far(-column, -scale[::-1]), *_far(column, scale)]
    return np.intersect1d([*found, *_nine(column, scale, is_assessment)], held).tolist()


def _far(column: pd.Series, scale: np.ndarray) -> np.ndarray:
    """The highest values, if they read like 99 or 888 and lie far above the others."""
    start, found = len(scale) - 1, scale[:0]
    while start > 0 and _CODE.fullmatch(f"{(code := scale[start]):.15g}"):
        gap, spread = code - scale[start - 1], column[column < code].std()
        has_nines = re.fullmatch(_NINES, f"{scale[-1]:.15g}")
        if gap > code / 2 or (has_nines and gap > code / 5 and gap > 3 * spread):
            found = scale[start:]
        start -= 1
    return found


def _negative(column: pd.Series, scale: np.ndarray) -> np.ndarray:
    """−9 well below the others, or −1 below a scale that has no zero and no matching +1 end."""
    codes = scale[np.isin(scale, range(-9, 0))]
    if not len(codes) or not len(rest := np.setdiff1d(scale, codes)):
        return scale[:0]
    if rest[0] >= 0:
        apart = rest[0] >= 1 and codes[-1] == -1 and -codes[0] != rest[-1]
        is_nine = codes[0] == -9 and np.diff([*codes, rest[0]]).max() > 4
        return codes if apart or is_nine else scale[:0]
    is_far = scale[0] == -9 and scale[1] + 9 > max(3, 3 * column[column > -9].std())
    return scale[: int(is_far)]


def _nine(column: pd.Series, scale: np.ndarray, is_assessment: bool) -> np.ndarray:
    """7, 8 or 9 above a short scale. A count has a thin tail instead, and may reach 9 by chance."""
    breaks = np.flatnonzero((np.diff(scale) > 1) & (scale[1:] >= (6 if is_assessment else 7)))
    if not len(breaks) or scale[-1] != 9 or scale[0] not in (0, 1) or (scale % 1).any():
        return scale[:0]
    rest, codes = np.split(scale, [breaks[0] + 1])
    is_short = 1 < len(rest) == np.ptp(rest) + 1 and rest[-1] <= 5
    has_end = len(column) >= 10 and (column[column < 7] == rest[-1]).mean() >= 0.1
    is_apart = codes[0] > rest[-1] + 2 or (column >= 7).mean() < 0.2
    return codes if is_assessment or (is_short and has_end and is_apart) else scale[:0]
