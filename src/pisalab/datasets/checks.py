"""What makes a sample unfit for analysis, each with the way out."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.datasets.conventions import first
from pisalab.datasets.roles import Request
from pisalab.datasets.sample import Sample
from pisalab.errors import InputError

MOST_LEVELS = 100
_STACKED = "If the file stacks several cycles, add a column YEAR, so that they are reported apart."


def check_numbers(sample: Sample, names: Iterable[str | None]) -> None:
    """Refuse text in these columns."""
    for name in filter(None, names):
        if not is_numeric_dtype(column := sample.frame[name]):
            raise InputError(
                f"Column {name} holds text, such as {max(column.dropna(), key=len, default='')!r}, "
                "where numbers are needed. Choose another column, or save this one as numbers."
            )


def check_draws(filled: pd.DataFrame, cycle: pd.Series) -> None:
    """Refuse rows with the five plausible values of an older cycle among rows with ten."""
    later = filled.iloc[:, 5:].any(axis=1)
    if (filled.iloc[:, :5].all(axis=1) & ~later & later.groupby(cycle).transform("any")).any():
        raise InputError(f"Some rows have five plausible values, and others more. {_STACKED}")


def check(sample: Sample, request: Request) -> None:
    """Refuse unusable columns, and what the user said of the design if the data contradict it."""
    _check_values(sample)
    _check_categories(sample)
    _check_students(sample)
    if request.gender:
        _ = sample.boy
    if request.replicates or request.replication:
        sample.replicate_weights()


def _check_values(sample: Sample) -> None:
    for name, column in sample.frame.select_dtypes("number").items():
        if np.isinf(column).any():
            raise InputError(
                f"Column {name} holds an infinite value. Mend it or leave the cell empty."
            )
    for name in [*sample.predictors, *sample.roles.variables]:
        if sample.frame[name].isna().all():
            raise InputError(f"Column {name} is empty in these rows. Leave it out.")


def _check_categories(sample: Sample) -> None:
    for name in filter(None, [*filter(sample.is_categorical, sample.predictors), sample.roles.by]):
        values = sample.frame[name].dropna()
        is_named = sample.is_named_category(name) or name == sample.roles.by
        if not is_named and values.str.isdigit().all():
            raise InputError(
                f"Column {name} holds digits as text, such as {values.min()}. "
                f"If they are codes, set categorical to {name}. "
                "If they are quantities, save them as numbers without leading zeros."
            )
        if (levels := values.nunique()) > min(MOST_LEVELS, max(len(sample.frame) / 2, 5)):
            raise InputError(
                f"Column {name} has {levels:,} different values, too many for a category: "
                "it looks like an id or free text. Leave it out, or merge its values."
            )


def _check_students(sample: Sample) -> None:
    """Ids start anew in each cycle, so they recur where cycles were stacked without a word."""
    for student in {tuple(cycle.student) for cycle in sample.cycles if cycle.student}:
        ids = [first(sample.frame, name) for name in student]
        if (
            all(ids)
            and sample.frame[[*sample.population_columns, *ids]].dropna().duplicated().any()
        ):
            raise InputError(f"Some students' {ids[-1]} occurs twice. {_STACKED}")
