"""From predictors with missing values and categories to the matrix of numbers that a model takes."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from pisalab.datasets.categories import is_merged, unmerged
from pisalab.datasets.sample import Arrays, Sample
from pisalab.errors import InputError

Array = np.ndarray
#: Each predictor's name, with its categories if it has any.
Columns = dict[str, list[str] | None]
#: The code of a missing value in a category, which sorts last.
MISSING = 10**9


class Preparer(NamedTuple):
    """Gives numbers with the mean in place of missing values, then indicators of those, then dummies.

    A missing value in a category is a category of its own.
    """

    categorical: Array  # for each predictor
    means: Array  # for each numeric predictor
    indicated: Array  # for each numeric predictor: whether its missing values get an indicator
    levels: list[Array]  # for each categorical predictor: the codes that get a dummy
    absent: int = 0  # a dummy's value outside its category; inside, it is one more

    @classmethod
    def learn(cls, training: Arrays, indicators: bool = True, absent: int = 0) -> Self:
        """The means and the categories of the training rows."""
        categorical = np.array(training.categorical, bool)
        numbers = np.asfortranarray(training.X[:, ~categorical])
        is_missing = np.isnan(numbers)
        counts = (~is_missing).sum(axis=0)
        means = np.nansum(numbers, axis=0) / np.maximum(counts, 1)
        indicated = is_missing.any(axis=0) & indicators
        levels = [np.unique(codes) for codes in _codes(training.X[:, categorical])]
        return cls(categorical, means, indicated, levels, absent)

    def __call__(self, X: Array) -> Array:
        numbers = np.asarray(X, float).compress(~self.categorical, axis=1)
        is_missing = np.isnan(numbers)
        np.copyto(numbers, self.means, where=is_missing)
        parts = [numbers, is_missing.compress(self.indicated, axis=1)]
        for codes, levels in zip(_codes(X[:, self.categorical]), self.levels):
            parts.append((codes[:, None] == levels) + self.absent)
        return np.hstack(parts)

    def sources(self) -> Array:
        """For each prepared column, the place of the predictor that it comes from."""
        numbers = np.flatnonzero(~self.categorical)
        categories = np.flatnonzero(self.categorical)
        dummies = categories.repeat([len(levels) for levels in self.levels])
        return np.concatenate([numbers, numbers[self.indicated], dummies])

    def marks_missing(self) -> Array:
        """For each prepared column, whether it tells that a value is missing."""
        numbers = np.zeros(len(self.means), bool)
        indicators = np.ones(self.indicated.sum(), bool)
        dummies = [levels == MISSING for levels in self.levels]
        return np.concatenate([numbers, indicators, *dummies])


def raw_columns(sample: Sample, plausible_value: int = 0) -> Columns:
    """The columns that a model of this sample needs, with the values of each category."""
    columns: Columns = {}
    for alternatives in sample.roles.predictors:
        name = alternatives[plausible_value % len(alternatives)]
        if sample.is_categorical(name):
            columns[name] = [_as_text(value) for value in sample.levels(name)]
        else:
            columns[name] = None
    return columns


def coded(frame: pd.DataFrame, columns: Columns) -> Array:
    """Raw columns as `Arrays` has them. A new category gets the code −1, which no dummy has.

    Where rare values were merged, a new category is one of those.
    """
    absent = [name for name in columns if name not in frame]
    if absent:
        raise InputError(f"The model needs the columns {', '.join(absent)}.")
    return np.column_stack([_coded(frame[name], levels) for name, levels in columns.items()])


def _coded(values: pd.Series, levels: list[str] | None) -> Array:
    if levels is None:
        return values.to_numpy(float, na_value=np.nan)
    texts = values.astype(object).map(_as_text, na_action="ignore")
    code_of = {unmerged(level): code for code, level in enumerate(levels)}
    code_of |= {level: code for code, level in enumerate(levels)}
    merged_codes = [code for code, level in enumerate(levels) if is_merged(level)]
    new_code = merged_codes[0] if merged_codes else -1
    codes = {}
    for text in texts.dropna().unique():
        codes[text] = code_of.get(text, code_of.get(unmerged(text), new_code))
    return texts.map(codes).to_numpy(float, na_value=np.nan)


def _codes(X: Array) -> Array:
    return np.nan_to_num(X.T, nan=MISSING)


def _as_text(value: Any) -> str:
    """One file holds a code as the number 1.0, and another as the text 1."""
    return value if isinstance(value, str) else f"{value:.15g}"
