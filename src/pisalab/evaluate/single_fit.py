"""One model, fitted once and scored on held-out rows: a first look, before a sweep."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pisalab import words
from pisalab.datasets.sample import Sample
from pisalab.display import counted, listing, number
from pisalab.evaluate.sweep import usable_sizes, whole_groups
from pisalab.models.fitted import Fitted
from pisalab.presentation import Layout, Result
from pisalab.stats.metrics import regression_scores


@dataclass(repr=False)
class SingleFit(Result):
    """A fitted ``model``, with the ``outcome`` and the ``predicted`` value of each held-out row.

    ``scores`` holds ``r``, ``r2``, ``mse``, ``slope`` and ``intercept``, or ``accuracy``.
    """

    model: Any
    n: int
    outcome: np.ndarray
    predicted: np.ndarray
    scores: dict[str, float]
    cases: str = "rows"

    def __post_init__(self) -> None:
        self.table = pd.DataFrame([{"n": self.n, **self.scores}])

    def layout(self) -> Layout:
        """The caption of the scores."""
        return Layout(f"One fit, scored on held-out {self.cases}")

    def sentence(self) -> str:
        """What was fitted, and how well it does on the held-out rows."""
        if "accuracy" in self.scores:
            accuracy = number(self.scores["accuracy"], "%")
            return f"{self._training()} It classifies {accuracy} of the held-out ones correctly."
        r = number(self.scores["r"], 2)
        r2 = number(self.scores["r2"], 2)
        return f"{self._training()} On the held-out ones, r = {r} and R² = {r2}."

    def _training(self) -> str:
        model = self.model
        rows = f"{self.n:,} {self.cases}"
        if not hasattr(model, "trainer"):
            return f"{type(model).__name__} was fitted to {rows}."
        neurons = f"{listing(model.hidden_layer_sizes)} {words.word(model.transfer)} neurons"
        return (
            f"This network of {neurons} was trained by {words.word(model.trainer)} for "
            f"{counted(model.n_epochs_, 'epoch')} on {rows}."
        )


def fit_once(model: Any, sample: Sample, n: int, seed: int = 0) -> SingleFit:
    """Hold out whole groups, fit a copy of the model to n of the other rows, and score it.

    Missing values get the training rows' mean, and categories become dummies.

    >>> from sklearn.linear_model import LinearRegression
    >>> from pisalab import load_sample
    >>> list(fit_once(LinearRegression(), load_sample("stand-in"), 500).scores)
    ['r', 'r2', 'mse', 'slope', 'intercept']
    """
    [n] = usable_sizes(sample, [n])
    training, held_out = whole_groups(sample.arrays(), n, seed)
    fitted = Fitted(model, training, seed, indicators=False)
    if sample.class_names:
        probabilities = fitted.outputs(fitted.prepare(held_out.X))
        predicted = fitted.model.classes_[probabilities.argmax(axis=1)]
        scores = {"accuracy": np.average(predicted == held_out.y, weights=held_out.weight)}
    else:
        predicted = fitted.predict(held_out.X)
        scores = regression_scores(held_out.y, predicted, held_out.weight)
    return SingleFit(fitted.model, n, held_out.y, predicted, scores, sample.cases)
