"""What notebook 03 says."""

import pandas as pd

from pisalab.display import interval, number
from pisalab.words import word


def outlier(table: pd.DataFrame) -> str:
    worst, best = (
        table.loc[table.share.idxmin()],
        table[table.method != "none"].nlargest(1, "share").iloc[0],
    )
    return (
        f"After one wrong value, {word(worst.method)} leaves ordinary values {worst.share:.1%} of "
        f"the room that "
        f"they had, and {word(best.method)} leaves {best.share:.0%}. Check extremes before you "
        f"normalize."
    )


def medians(table: pd.DataFrame) -> str:
    zero, rows = table.variable[table["median"] == 0], table.dropna()
    text = "".join(
        f"The median of {name} is 0, so it cannot be normalized this way. " for name in zero
    )
    if rows.empty:
        return text
    wide = rows.loc[rows.range_after.idxmax()]
    meaning = (
        " A median near zero makes a variable huge, the opposite of what was wanted."
        if wide.range_after > 50
        else ""
    )
    return (
        f"{text}{wide.variable} has a median of {wide['median']:.3g}, and spans "
        f"{number(wide.range_after)} units after the division.{meaning}"
    )


def dilution(table: pd.DataFrame) -> str:
    r2 = table.pivot(index="trainer", columns="method", values="r2")
    loss = r2.zscore - r2.none
    return (
        f"Leaving the scales as they are costs {word(loss.idxmax())} {number(loss.max(), 2)} of "
        f"R², and "
        f"{word(loss.idxmin())} {number(loss.min(), 2)}. How much normalization matters depends on "
        f"the trainer."
    )


def narrow_band(table: pd.DataFrame) -> str:
    rows = table.set_index("method")
    return (
        f"With the same training, held-out R² is {interval(rows.loc['none'], 'r2', 2)} on the "
        f"targets as they are, and "
        f"{interval(rows.loc['qnet'], 'r2', 2)} once they are spread out. Below 0 is worse than "
        f"guessing the mean."
    )


def extrapolation(table: pd.DataFrame) -> str:
    error = (table.predicted - table.truth).abs()
    last = table.dependants == table.dependants.max()
    return (
        f"Inside the training range the networks are off by {error[~table.flagged].mean():,.0f} on "
        f"average. At "
        f"{table.dependants.max():.0f} dependants they are off by {error[last].min():,.0f} to "
        f"{error[last].max():,.0f}, "
        "and nothing in the answer itself gives that away."
    )


def added_rows(table: pd.DataFrame) -> str:
    stale, mended = table.largest_jump
    return (
        f"With the weights left as they were, predictions jump by up to {stale:,.0f} before any "
        f"training. "
        f"With the weights re-expressed they move by "
        f"{'less than a billionth' if mended < 1e-9 else number(mended)}."
    )
