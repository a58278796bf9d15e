"""Choosing a few predictors from many, inside each training fold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pisalab.datasets.sample import Arrays
from pisalab.display import counted, listing
from pisalab.evaluate.context import Context
from pisalab.models.prepare import Preparer
from pisalab.presentation import Layout, Result
from pisalab.stats.forward import forward_selection

Array = np.ndarray
MOST_NAMED = 10  # predictors in a sentence


def select_predictors(arrays: Arrays, rows: Any, count: int) -> list[int]:
    """The places of the predictors that forward selection chooses on these rows, in rising order.

    A category enters with all its dummies, and a number with the indicator of its missing values.
    """
    training = arrays.rows(rows)
    prepare = Preparer.learn(training)
    y = training.y.reshape(len(training.y), -1)  # a column for each plausible value
    if y.dtype.kind == "f":
        targets = y.mean(axis=1, keepdims=True)
    else:
        targets = (y[:, :, None] == np.unique(y)).mean(axis=1)
    X = prepare(training.X)
    return sorted(forward_selection(X, targets, training.weight, prepare.sources(), count))


def with_predictors(arrays: Arrays, places: Sequence[int]) -> Arrays:
    """The same rows with only these predictors."""
    categorical = tuple(arrays.categorical[place] for place in places)
    return arrays._replace(X=arrays.X[:, places], categorical=categorical)


class SelectingPreparer(NamedTuple):
    """A `Preparer` of the chosen predictors, which is given the columns of all."""

    places: list[int]
    prepare: Preparer

    def __call__(self, X: Array) -> Array:
        return self.prepare(X[:, self.places])

    def sources(self) -> Array:
        """For each prepared column, the place of its predictor among all."""
        return np.take(self.places, self.prepare.sources())

    def marks_missing(self) -> Array:
        """For each prepared column, whether it tells that a value is missing."""
        return self.prepare.marks_missing()


def selection_shares(predictors: Sequence[str], choices: Sequence[Sequence[int]]) -> pd.DataFrame:
    """Each ``variable`` that some fold chose, with the ``share`` of the folds that did."""
    counts = Counter(predictors[place] for places in choices for place in places)
    table = pd.DataFrame(counts.most_common(), columns=["variable", "share"])
    return table.assign(share=table.share / len(choices))


@dataclass(repr=False)
class Selection(Result):
    """How often each predictor was among those that a training fold chose for itself."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)
    reason: str = "Every model got all the predictors. Set select to let each fold choose some."

    def layout(self) -> Layout:
        note = "The folds share most of their rows, so a new sample would agree less than they do."
        return Layout("How often each predictor was chosen", note, headings={"share": "Chosen in"})

    def sentence(self) -> str:
        """How many predictors were ever chosen, and which were chosen every time."""
        if not self:
            return ""
        context = self.context
        always = [context.variable(name) for name in self.table.variable[self.table.share == 1]]
        ever = (
            f"Of the {counted(len(context.predictors), 'predictor')}, {len(self.table)} were chosen "
            "at least once"
        )
        if not always:
            return f"{ever}, and none every time."
        if len(always) > MOST_NAMED:
            return f"{ever}, and {len(always)} every time."
        return f"{ever}. Every fold chose {listing(always)}."
