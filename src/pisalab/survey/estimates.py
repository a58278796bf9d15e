"""What one estimate holds, and the rule that withholds it where it would rest on too few rows."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from pisalab.datasets.sample import FEWEST_SHOWN, Sample

Array = np.ndarray

# The OECD's rule for small cells.
FEWEST_STUDENTS = 30
FEWEST_SCHOOLS = 5

PENALIZED = "The model is fitted with Firth's penalty, which keeps its coefficients finite."


class Name(NamedTuple):
    """What is estimated."""

    quantity: str  # such as mean, percent, coefficient or r2
    meaning: str  # the same in words
    term: str = ""  # the predictor, level or group of which it is the quantity
    other: str = ""  # the second variable of a correlation
    event: str = ""  # of a logistic regression
    event_meaning: str = ""
    note: str = ""  # any reason to withhold the estimate or its standard error
    limits: tuple[float, float] = (-np.inf, np.inf)  # the values that it can take


class Estimate(NamedTuple):
    """One number of one population, with its standard error and 95% interval."""

    name: Name
    estimate: float
    se: float
    estimate_low: float
    estimate_high: float
    n: int | None  # the rows that it rests on, unless they are too few to show
    dropped: float = 0.0  # the weighted share of the rows that were left out for missing values
    note: str = ""  # why the estimate or its standard error is withheld, or how it was made
    df: float = np.inf  # of Student's t
    cautions: tuple[str, ...] = ()  # reasons to read its whole table with care


_NAME_COLUMNS = ["quantity", "meaning", "term", "other", "event", "event_meaning"]
_VALUE_COLUMNS = ["estimate", "se", "estimate_low", "estimate_high", "n", "dropped", "note", "df"]
_VALUE_COLUMNS += ["cautions"]
_FLOATS = ["estimate", "se", "estimate_low", "estimate_high", "dropped", "df"]


def estimates_table(by_population: Mapping[str, Iterable[Estimate]]) -> pd.DataFrame:
    """A row for each estimate: its population as ``country``, the parts of its name, its values.

    >>> list(estimates_table({}))[:4]
    ['country', 'quantity', 'meaning', 'term']
    """
    rows = []
    for country, estimates in by_population.items():
        for name, *values in estimates:
            parts = [getattr(name, column) for column in _NAME_COLUMNS]
            rows.append([country, *parts, *values])
    table = pd.DataFrame(rows, columns=["country", *_NAME_COLUMNS, *_VALUE_COLUMNS])
    return table.astype({"n": "Int64", **dict.fromkeys(_FLOATS, float)})


def too_few(sample: Sample, rows: Array, groups: Array | None = None) -> str:
    """Why nothing may be said of these rows alone, or nothing: the one rule for small cells.

    Pass the sample's ``groups`` if they are at hand.

    >>> from pisalab import load_sample
    >>> sample = load_sample("stand-in")
    >>> too_few(sample, sample.groups() < 4)
    'Fewer than 30 students or 5 schools: not reported.'
    """
    if not is_survey(sample):
        if rows.sum() < FEWEST_SHOWN:
            return f"Fewer than {FEWEST_SHOWN} rows: not reported."
        return ""
    if groups is None:
        groups = sample.groups()
    if rows.sum() < FEWEST_STUDENTS or count_groups(groups[rows]) < FEWEST_SCHOOLS:
        return f"Fewer than {FEWEST_STUDENTS} students or {FEWEST_SCHOOLS} schools: not reported."
    return ""


def is_survey(sample: Sample) -> bool:
    """Whether the file is an assessment's, under its own column names or others."""
    return sample.is_assessment or bool(sample.roles.replicates) or len(sample.roles.outcome) > 1


def count_groups(groups: Array) -> int:
    """How many different groups there are among these numbers."""
    return int(np.count_nonzero(np.bincount(groups)))
