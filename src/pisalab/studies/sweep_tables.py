"""The fits of notebooks 04 and 05, summed up: spreads, means and paired differences."""

from itertools import combinations

import numpy as np
import pandas as pd

from pisalab.datasets import published
from pisalab.display import number
from pisalab.parameters import Settings
from pisalab.stats.paired import FEWEST_REPEATS, compare, mean_interval
from pisalab.studies.sweep import PAPERS_METHODS

REFERENCE = "adjusted_minmax"


def pick(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows with these values; a list allows several."""
    for column, value in wanted.items():
        table = table[table[column].isin(value if isinstance(value, list) else [value])]
    return table


def held_out(fits: pd.DataFrame, protocol: str, trainer: str = "lm") -> pd.DataFrame:
    return pick(fits, protocol=protocol, trainer=trainer, subset="test")


def spread(fits: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """The median of a value over the repeats, with the central 95% as ``_low`` and ``_high``."""
    groups = fits.groupby(by, sort=False)[value]
    shares = {value: 0.5, f"{value}_low": 0.025, f"{value}_high": 0.975}
    return pd.DataFrame(
        {name: groups.quantile(share) for name, share in shares.items()}
    ).reset_index()


def printed_in_spread(settings: Settings, fits: pd.DataFrame) -> pd.DataFrame:
    """Each value of the paper's Tables 3–6, and whether our runs cover it read as r, or as R²."""
    if not settings.sample.is_original:
        return pd.DataFrame()
    keys, ours = ["method", "n", "subset"], pick(fits, protocol="paper")
    printed = published.published("aksu2019_regression")
    table = printed[[*keys, "printed_r2", "slope"]].merge(spread(ours, keys, "r"), on=keys)
    squared = table[keys].merge(spread(ours.assign(square=ours.r**2), keys, "square"), on=keys)
    share = table.printed_r2 / 100
    return table.rename(columns={"slope": "printed_slope"}).assign(
        covered_as_r=share.between(table.r_low, table.r_high),
        covered_as_r2=share.between(squared.square_low, squared.square_high),
    )


def as_printed(table: pd.DataFrame) -> pd.DataFrame:
    """That table in the paper's layout: a column for each subset, on the paper's scale of 100."""
    ours = table.assign(r_low=100 * table.r_low, r_high=100 * table.r_high)
    cells = [
        f"{row.printed_r2:.1f}{'' if row.covered_as_r else '*'} "
        f"[{number(row.r_low, 0)}, {number(row.r_high, 0)}]"
        for row in ours.itertuples()
    ]
    wide = table.assign(cell=cells).pivot_table(
        "cell", ["method", "n"], "subset", "first", sort=False
    )
    return wide.reindex(columns=["training", "validation", "test", "overall"]).reset_index()


def by_size(fits: pd.DataFrame, value: str) -> pd.DataFrame:
    """The mean held-out score of each arm, method and size, and how many fits diverged."""
    keys, rows = ["protocol", "trainer", "method", "n"], pick(fits, subset="test")
    return mean_interval(rows, keys, [value]).join(rows.groupby(keys).diverged.sum(), on=keys)


def sizes_across(table: pd.DataFrame) -> pd.DataFrame:
    """The sound protocol's mean R², with a column for each size."""
    rows = pick(table, protocol="sound").set_index(["trainer", "method"])
    columns = {
        f"n = {n}{end}": part[f"r2{end}"]
        for n, part in rows.groupby("n")
        for end in ("", "_low", "_high")
    }
    return pd.DataFrame(columns).reset_index()


def at_largest(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    return pick(table, n=table.n.max(), **wanted)


def differences(
    fits: pd.DataFrame, value: str, n: int | None = None, papers_pairs: bool = False
) -> pd.DataFrame:
    """Each method against the reference, by default at the largest size."""
    parts = {}
    for arm, rows in pick(fits, subset="test", n=n or fits.n.max()).groupby(
        ["protocol", "trainer"]
    ):
        scores, methods = (
            rows.pivot(index="repeat", columns="method", values=value),
            list(rows.method.unique()),
        )
        reference = REFERENCE if REFERENCE in methods else methods[0]
        others = [method for method in methods if method != reference]
        pairs = [(method, reference) for method in others]
        families = [pairs]
        if papers_pairs:  # adjusted apart, so that no verdict depends on which others were run
            theirs = [method for method in others if method in PAPERS_METHODS]
            families = [
                [(method, reference) for method in theirs] + list(combinations(theirs, 2)),
                [pair for pair in pairs if pair[0] not in theirs],
            ]
        table = pd.concat(
            [compare(scores, family) for family in families if family] or [compare(scores, [])]
        )
        table = table.sort_values("second", key=lambda names: names != reference, kind="stable")
        parts[arm] = table if len(scores) >= FEWEST_REPEATS else table.assign(verdict="not tested")
    return (
        pd.concat(parts, names=["protocol", "trainer"]).reset_index([0, 1]).reset_index(drop=True)
    )


def stalled(fits: pd.DataFrame) -> pd.DataFrame:
    """The fits that do worse on their own training rows than the mean would."""
    return fits[(fits.subset == "training") & (fits.r2 < 0)]


def size_effect(rows: pd.DataFrame, value: str, large: int, small: int) -> pd.Series:
    """The paired difference between two sizes, with the methods of a repeat averaged."""
    return compare(rows.pivot_table(value, "repeat", "n"), [(large, small)]).iloc[0]


def gaps(fits: pd.DataFrame) -> pd.DataFrame:
    """Training R² minus held-out R² for each repeat, averaged over the paper's methods."""
    rows = pick(fits, trainer="lm", subset=["training", "test"])
    rows = (
        rows[rows.method.isin(published.METHODS)]
        if rows.method.isin(published.METHODS).any()
        else rows
    )
    wide = rows.pivot_table("r2", ["protocol", "n", "repeat"], "subset").reset_index()
    return wide.assign(gap=wide.training - wide.test)


def overfitting(fits: pd.DataFrame) -> pd.DataFrame:
    return mean_interval(gaps(fits), ["protocol", "n"], ["training", "test", "gap"])


def luck(fits: pd.DataFrame) -> pd.DataFrame:
    """How far the test rows' r moves from run to run, and how often it tops the training rows'."""
    rows = pick(fits, protocol="paper", method=published.METHODS)
    if rows.empty:
        return rows
    wide = rows.pivot(index=["n", "method", "repeat"], columns="subset", values="r")
    above = (wide.test > wide.training).groupby("n").mean().rename("share")
    table = spread(pick(rows, subset="test"), ["n"], "r").join(above, on="n")
    return table.assign(test_rows=table.n // 5)[["n", "test_rows", "r", "r_low", "r_high", "share"]]


def steadiness(rows: pd.DataFrame, large: list[int], small: list[int]) -> dict[str, float]:
    """The run-to-run SD of r at the large sizes over that at the small, resampling the repeats."""
    wide = rows.pivot(index="repeat", columns=["n", "method"], values="r")
    draws = np.random.default_rng(0).integers(len(wide), size=(1000, len(wide)))
    draws[0] = np.arange(len(wide))
    above, below = (
        np.sqrt(np.nanvar(wide[sizes].to_numpy()[draws], axis=1).mean(axis=1))
        for sizes in (large, small)
    )
    low, high = np.quantile(above / below, [0.025, 0.975])
    return {"ratio": above[0] / below[0], "ratio_low": low, "ratio_high": high}


def against_regression(fits: pd.DataFrame, regression: pd.DataFrame) -> pd.DataFrame:
    """The reference method's network and linear regression on the same samples."""
    rows = held_out(fits, "sound")
    rows = pick(rows, method=REFERENCE if REFERENCE in set(rows.method) else rows.method.iloc[0])
    both = rows.merge(regression, on=["n", "repeat"], suffixes=("", "_linear"))
    both = both.assign(network=both.r2, regression=both.r2_linear, gain=both.r2 - both.r2_linear)
    return mean_interval(both, ["method", "n"], ["network", "regression", "gain"])
