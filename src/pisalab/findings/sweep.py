"""What notebook 04 says, and what it shares with notebook 05."""

import pandas as pd

from pisalab.datasets import published
from pisalab.display import counted, interval, listing, number
from pisalab.normalize import NORMALIZERS
from pisalab.parameters import Settings
from pisalab.stats.paired import FEWEST_REPEATS
from pisalab.studies import sweep_tables as tables
from pisalab.studies.sweep_tables import pick
from pisalab.words import word

_GROUPS = {
    "better": "Better",
    "equivalent": "Equivalent",
    "worse": "Worse",
    "undecided": "Undecided",
}


def design(settings: Settings, fits: pd.DataFrame) -> str:
    runs = pick(fits, subset="test", method=list(NORMALIZERS))
    left_out = "median" not in settings.methods and len(settings.methods) == len(NORMALIZERS) - 1
    failed = (
        f"{runs.diverged.sum():,} diverged or failed; a diverged fit is scored by its best weights."
    )
    return (
        f"We fitted {counted(len(runs), 'network')}: {counted(settings.repeats, 'repeat')} for "
        f"each method at "
        f"n = {listing(settings.sizes)}. {failed if runs.diverged.any() else 'None diverged.'}"
        + (
            " Median normalization is left out, as it must be when a variable's median is 0."
            if left_out
            else ""
        )
    )


def stalled(fits: pd.DataFrame) -> str:
    counts = tables.stalled(tables.at_largest(fits, protocol="paper")).groupby("method").size()
    runs = listing(f"{count} with {word(method)}" for method, count in counts.items())
    return runs and (
        f"Under the paper protocol some runs stalled, and fit even their training rows worse than "
        f"the mean does: {runs}. "
        "They stay in the averages, and widen the intervals."
    )


def coverage(table: pd.DataFrame, repeats: int) -> str:
    if repeats < FEWEST_REPEATS or table.empty:
        return "There are too few repeats to count how many printed values our runs cover."
    as_r, as_r2 = table.covered_as_r.sum(), table.covered_as_r2.sum()
    meaning = (
        f" So we infer that the column holds 100 × r: its mean of {table.printed_r2.mean():.0f} "
        f"stands for about "
        f"{((table.printed_r2 / 100) ** 2).mean():.0%} of the variance. The printed slopes, which "
        f"estimate that share too, average {table.printed_slope.mean():.2f}."
    )
    return (
        f"Read as 100 × r, {as_r} of the {len(table)} printed values lie in the central 95% of our "
        f"runs. Read as R², {as_r2} do." + (meaning if as_r > 2 * as_r2 else "")
    )


def methods(differences: pd.DataFrame, score: str, trainer: str = "lm") -> str:
    """The methods, sorted by how they compare with the reference under the sound protocol."""
    rows = pick(differences, protocol="sound", trainer=trainer, first=list(NORMALIZERS))
    if rows.empty:
        return ""
    rows = pick(rows, second=rows.second.iloc[0])
    groups = [
        f"{title}: {listing(map(word, names))}."
        for key, title in _GROUPS.items()
        if len(names := rows["first"][rows.verdict == key])
    ]
    groups = groups or [f"A verdict needs {FEWEST_REPEATS} repeats."]
    far = rows.loc[rows.difference.abs().fillna(0).idxmax()]
    return (
        f"With {word(trainer)}, the {'largest ' * (len(rows) > 1)}difference in held-out {score} "
        f"from {word(far.second)} "
        f"is that of "
        f"{word(far['first'])}, {interval(far, 'difference', 3)}. {' '.join(groups)}"
    )


def overfitting(table: pd.DataFrame) -> str:
    rows = pick(table, protocol="sound")
    if len(rows) < 2:
        return ""
    small, large = rows.iloc[0], rows.iloc[-1]
    return (
        f"A network's R² on its own training rows overstates its held-out R² by "
        f"{interval(small, 'gap', 2)} at "
        f"n = {small.n}, and by {interval(large, 'gap', 2)} at n = {large.n}."
    )


def luck(table: pd.DataFrame) -> str:
    row = table.iloc[0]
    return (
        f"On a test set of {row.test_rows:.0f} rows, r runs from {number(row.r_low, 2)} to "
        f"{number(row.r_high, 2)} by luck alone, "
        f"and tops the training r in {row.share:.0%} of the runs. A test score above the training "
        f"score is no sign of a good network."
    )


def against_regression(table: pd.DataFrame, repeats: int) -> str:
    row, sides = table.iloc[-1], {"ahead": table.gain_low > 0, "behind": table.gain_high < 0}
    clear = listing(
        f"{side} at n = {listing(table.n[at])}" for side, at in sides.items() if at.any()
    )
    meaning = (
        f" The network is clearly {clear}." if clear else " At no size is either clearly ahead."
    )
    return (
        f"At n = {row.n}, a single network reaches a held-out R² of {interval(row, 'network')}, "
        f"and linear "
        f"regression {interval(row, 'regression')}.{meaning if repeats >= FEWEST_REPEATS else ''}"
    )


def advice(settings: Settings, fits: pd.DataFrame) -> str:
    """To repeat, where chance moves a result more than the choice of method does."""
    rows = (
        pick(fits, protocol="paper", subset="test", n=fits.n.max(), method=published.METHODS)
        .groupby("method")
        .r
    )
    between, within = (
        rows.mean().max() - rows.mean().min(),
        (rows.quantile(0.975) - rows.quantile(0.025)).mean(),
    )
    if (
        not settings.sample.is_original
        or settings.repeats < FEWEST_REPEATS
        or len(rows) < 2
        or not within > between
    ):
        return ""
    return (
        f"Run every network many times before you compare anything: the mean test r of the "
        f"normalizations differs by "
        f"{between:.3f} at most, while repeats of any one of them spread over {within:.2f}."
    )
