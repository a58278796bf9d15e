"""What makes a sample unfit for analysis, each with the way out."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.datasets.names import all_present, distinct_names
from pisalab.datasets.request import Request
from pisalab.datasets.sample import OLDER_PLAUSIBLE_VALUES, Sample
from pisalab.errors import InputError

#: A category may have a level for every two rows, but never more than this many.
MOST_LEVELS = 100
#: So many levels are allowed however few the rows.
LEVELS_ALWAYS_ALLOWED = 5
_ADVICE_ON_STACKING = (
    "If the file stacks several cycles, add a column YEAR, so that they are reported apart."
)


def check_sample(sample: Sample, request: Request) -> None:
    """Refuse unusable columns, and the user's account of the design if the data contradict it."""
    check_finite(sample)
    _check_not_empty(sample)
    _check_categories(sample)
    _check_student_ids(sample)
    # Each of these raises an error if it cannot be worked out, which is better now than mid-run.
    if request.gender:
        _ = sample.boy
    if request.replicates or request.replication:
        sample.replicate_weights()


def check_numbers(sample: Sample, names: Iterable[str | None]) -> None:
    """Refuse text in these columns."""
    problems = []
    for name in distinct_names(names):
        column = sample.frame[name]
        is_class = name in sample.roles.outcome and name in sample.roles.categorical
        if not is_numeric_dtype(column) and not is_class:
            example = max(column.dropna(), key=len, default="")
            problems.append(
                f"Column {name} holds text, such as {example!r}, where numbers are needed. "
                "Choose another column, or save this one as numbers."
            )
    _refuse(problems)


def check_plausible_values(is_filled: pd.DataFrame, years: pd.Series) -> None:
    """Refuse rows with the five plausible values of an older cycle among rows with ten.

    ``is_filled`` has a column for each plausible value, which says whether the row has it.
    """
    has_first_five = is_filled.iloc[:, :OLDER_PLAUSIBLE_VALUES].all(axis=1)
    has_more = is_filled.iloc[:, OLDER_PLAUSIBLE_VALUES:].any(axis=1)
    cycle_has_more = has_more.groupby(years).transform("any")
    if (has_first_five & ~has_more & cycle_has_more).any():
        raise InputError(
            f"Some rows have five plausible values, and others more. {_ADVICE_ON_STACKING}"
        )


def _refuse(problems: list[str]) -> None:
    """Stop once, with a line for each column that has the problem."""
    if problems:
        raise InputError("\n".join(problems))


def check_finite(sample: Sample) -> None:
    """Refuse an infinite value in any column."""
    problems = []
    for name, column in sample.frame.select_dtypes("number").items():
        if np.isinf(column).any():
            problems.append(
                f"Column {name} holds an infinite value. Mend it or leave the cell empty."
            )
    _refuse(problems)


def _check_not_empty(sample: Sample) -> None:
    problems = []
    for name in distinct_names([*sample.predictors, *sample.roles.variables]):
        if sample.frame[name].isna().all():
            problems.append(f"Column {name} is empty in these rows. Leave it out.")
    _refuse(problems)


def most_levels(n_rows: int) -> float:
    """How many values a category may have in so many rows."""
    return float(np.clip(n_rows / 2, LEVELS_ALWAYS_ALLOWED, MOST_LEVELS))


def _check_categories(sample: Sample) -> None:
    """Refuse a category that may be a quantity saved as text, or that looks like an id."""
    categories = [name for name in sample.predictors if sample.is_categorical(name)]
    problems = []
    for name in distinct_names([*categories, sample.roles.by]):
        values = sample.frame[name].dropna()
        is_named = sample.is_named_category(name) or name == sample.roles.by
        n_levels = values.nunique()
        if not is_named and values.str.isdigit().all():
            problems.append(
                f"Column {name} holds digits as text, such as {values.min()}. "
                f"If they are codes, set categorical to {name}. "
                "If they are quantities, save them as numbers without leading zeros."
            )
        elif n_levels > most_levels(len(sample.frame)):
            problems.append(
                f"Column {name} has {n_levels:,} different values, too many for a category: "
                "it looks like an id or free text. Leave it out, or merge its values."
            )
    _refuse(problems)


def _check_student_ids(sample: Sample) -> None:
    """Ids start anew in each cycle, so they recur where cycles were stacked without their years."""
    ways_to_identify = {tuple(cycle.student) for cycle in sample.cycles if cycle.student}
    for id_names in ways_to_identify:
        id_columns = all_present(sample.frame, id_names)
        if len(id_columns) < len(id_names):
            continue
        ids = sample.frame[[*sample.population_columns, *id_columns]].dropna()
        if ids.duplicated().any():
            raise InputError(f"Some students' {id_columns[-1]} occurs twice. {_ADVICE_ON_STACKING}")
