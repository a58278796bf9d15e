"""Statistics of a sample by its survey design, withheld where they would rest on too few rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.sample import Sample
from pisalab.stats.survey import Regressions, estimate, with_interval

FEWEST_ROWS = 5
FEWEST_STUDENTS, FEWEST_SCHOOLS = 30, 5  # the OECD's rule
UNSOLVABLE = "No estimate: a predictor is constant, repeats others or predicts perfectly."

Array = np.ndarray
Name = tuple[str, str]  # a statistic's name, and the same in words


def too_few(sample: Sample, rows: Array) -> str:
    """Why nothing may be said of these rows alone, or nothing. This is the one rule for small cells."""
    if not sample.is_pisa:
        return f"Fewer than {FEWEST_ROWS} rows: not reported." * bool(rows.sum() < FEWEST_ROWS)
    small = rows.sum() < FEWEST_STUDENTS or len(np.unique(sample.groups()[rows])) < FEWEST_SCHOOLS
    return (
        f"Fewer than {FEWEST_STUDENTS} students or {FEWEST_SCHOOLS} schools: not reported."
        * bool(small)
    )


def for_each(sample: Sample, tables: Callable[[Sample], Iterable[pd.DataFrame]]) -> pd.DataFrame:
    """The tables that a function yields for each country and cycle, as one."""
    parts = [
        table.assign(country=name)
        for name, part in sample.parts().items()
        for table in tables(part)
    ]
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=COLUMNS)
    return table[COLUMNS]


COLUMNS = [
    "country",
    "statistic",
    "estimate",
    "se",
    "estimate_low",
    "estimate_high",
    "meaning",
    "n",
    "dropped",
    "note",
]


def estimates(
    sample: Sample,
    statistic: Callable[[Any, Array], Mapping[Name, Array]],
    *groups: Array,
    draws: Iterable[Any] | None = None,
) -> pd.DataFrame:
    """``statistic(y, W)`` under all weightings, pooled over the plausible values: a row a name.

    With ``groups``, which are masks of rows, it gets the rows that are in any of them.
    """
    groups = groups or (np.ones(len(sample.frame), bool),)
    rows, (weightings, problem) = np.any(groups, axis=0), sample.replicated()
    scores = sample.frame[sample.roles.outcome].to_numpy(float)[rows].T
    with np.errstate(divide="ignore", invalid="ignore"):  # an empty group, which is not reported
        table = estimate(
            statistic, draws or scores, weightings._replace(weights=weightings.weights[rows])
        )
    table[["statistic", "meaning"]] = table.statistic.tolist()
    table = table.assign(n=rows.sum() if rows.sum() >= FEWEST_ROWS else pd.NA, dropped=0.0, note="")
    if problem := " ".join(filter(None, [problem, sample.missing_draws()])):
        table = table.assign(se=np.nan, note=f"No standard error. {problem}")
    if small := max(too_few(sample, group) for group in groups):
        table = table.assign(estimate=np.nan, se=np.nan, note=small)
    return with_interval(table, reach=weightings.reach).astype({"n": "Int64"})


def regression(
    sample: Sample,
    matrices: Sequence[Array],
    names: Sequence[Name | None],
    event: Callable[[Array], Array] | None = None,
) -> pd.DataFrame:
    """A linear regression on the complete rows, or a logistic one of an ``event`` of the score.

    There is one matrix of predictors, or one for each plausible value. ``names`` are those of the
    intercept, the slopes and R², with None for any that is not wanted.
    """
    rows = ~np.isnan(np.stack(matrices)).any(axis=(0, 2))
    models = [Regressions(X[rows]) if _solvable(X[rows]) else None for X in matrices]

    def coefficients(draw: tuple[Array, Regressions | None], W: Array) -> dict:
        (y, model), values = draw, np.full((len(names), W.shape[1]), np.nan)
        if model:
            values = model.logistic(event(y), W) if event else np.vstack(model.linear(y, W))
        return {name: value for name, value in zip(names, values) if name}

    scores, weight = sample.frame[sample.roles.outcome].to_numpy(float)[rows].T, sample.weights()
    table = estimates(sample, coefficients, rows, draws=zip(scores, cycle(models)))
    failed = table.estimate.isna() & (not too_few(sample, rows))
    return table.assign(
        note=table.note.mask(failed, UNSOLVABLE), dropped=weight[~rows].sum() / weight.sum()
    )


def on_predictors(sample: Sample) -> pd.DataFrame:
    """The linear regression on the sample's predictors, with each category set against its first."""
    varies = any(len(draws) > 1 for draws in sample.roles.predictors)
    coded = [
        _dummy_coded(sample, draw) for draw in range(len(sample.roles.outcome) if varies else 1)
    ]
    terms = {"intercept": ("Intercept", ""), **coded[0][1], "r2": ("R²", "")}
    names = [(f"linear:{term}", words) for term, (words, _) in terms.items()]
    table = regression(sample, [X for X, _ in coded], names)
    small = pd.Series([why for _, why in terms.values()])
    table.loc[small != "", ["estimate", "se", "estimate_low", "estimate_high"]] = np.nan
    return table.assign(note=table.note.mask(small != "", small))


def _solvable(X: Array) -> bool:
    if len(X) <= X.shape[1] or not np.ptp(X, axis=0).all():
        return False
    return np.linalg.matrix_rank((X - X.mean(axis=0)) / X.std(axis=0)) == X.shape[1]


def _dummy_coded(sample: Sample, draw: int) -> tuple[Array, dict[str, tuple[str, str]]]:
    """The predictors' columns, and for each its name, its words and any reason to withhold it."""
    X, columns, terms = sample.design(draw).X, [], {}
    complete = ~np.isnan(X).any(axis=1)
    for name, x in zip(sample.predictors, X.T):
        if not sample.is_categorical(name):
            columns.append(x)
            terms[name] = sample.label(name), ""
            continue
        levels = [
            (too_few(sample, complete & (x == code)), code, words)
            for code, words in enumerate(sample.levels(name).values())
        ]
        levels = [level for level in levels if (complete & (x == level[1])).any()] or [("", 0, "")]
        first = min(levels)  # the first that is large enough to be reported
        for small, code, words in [level for level in levels if level != first] or [first]:
            columns.append(np.where(np.isnan(x), np.nan, x == code))
            terms[f"{name}={words}"] = (
                f"{sample.label(name)}: {words}, against {first[2]}",
                small or first[0],
            )
    return np.column_stack(columns), terms
