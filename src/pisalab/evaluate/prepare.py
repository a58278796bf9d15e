"""The one way in which any estimator is fitted to rows with gaps, categories and weights."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from pisalab.datasets.sample import Design, Sample
from pisalab.errors import InputError, NotApplicable
from pisalab.network.base import BaseNetwork

Array = np.ndarray


class Preparer:
    """Numbers with their gaps set to the mean, then any indicators of gaps, then dummies.

    A gap in a category is a value of its own. ``absent`` is a dummy's value outside its category.
    """

    def __init__(self, training: Design, indicators: bool = True, absent: int = 0) -> None:
        self.categorical, self.absent = np.array(training.categorical, bool), absent
        numbers = np.asfortranarray(training.X[:, ~self.categorical])
        gaps = np.isnan(numbers)
        self.means = np.nansum(numbers, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
        self.indicated = gaps.any(axis=0) & indicators
        self.levels = [np.unique(codes) for codes in self._codes(training.X)]

    def __call__(self, X: Array) -> Array:
        gaps = np.isnan(numbers := X[:, ~self.categorical])
        dummies = [
            (c[:, None] == known) + self.absent for c, known in zip(self._codes(X), self.levels)
        ]
        return np.hstack([np.where(gaps, self.means, numbers), gaps[:, self.indicated], *dummies])

    def _codes(self, X: Array) -> Array:
        return np.nan_to_num(X[:, self.categorical].T, nan=np.inf)


class Fitted:
    """A copy of an estimator, seeded and fitted, together with the preparation of its rows."""

    def __init__(self, model: Any, training: Design, seed: int, **preparation: Any) -> None:
        if is_classifier(model) != (training.y.dtype == bool):
            raise InputError(
                f"{type(model).__name__} does not suit the outcome. A classifier needs "
                "sample.classes(cut), and a regressor the sample itself."
            )
        self.prepare = Preparer(training, **preparation)
        self.limits = float(training.y.min()), float(training.y.max())
        self.model = clone(model)
        seeds = [name for name in self.model.get_params() if name.endswith("random_state")]
        self.model.set_params(**dict.fromkeys(seeds, seed))
        self.model.fit(self.prepare(training.X), training.y, **_extras(self.model, training))

    def predict(self, X: Array, limited: bool = True) -> Array:
        """The chance of a pass, or the prediction, held inside the range of the fitted outcomes.

        Now and then a model answers an unusual student with thousands of points. Nobody would
        report that, and one such answer would outweigh a hundred repeats.
        """
        if is_classifier(self.model):
            return self.model.predict_proba(self.prepare(X)) @ self.model.classes_
        predicted = np.ravel(self.model.predict(self.prepare(X)))
        return np.clip(predicted, *self.limits) if limited else predicted


def _extras(model: Any, training: Design) -> dict[str, Array]:
    """The weights and groups, if it takes them. Penalties assume weights with a mean of 1."""
    name, last = model.steps[-1] if isinstance(model, Pipeline) else ("", model)
    if np.ptp(training.weight) and not has_fit_parameter(last, "sample_weight"):
        raise InputError(
            f"{type(last).__name__} takes no weights, so it cannot be compared fairly. "
            "Choose another, or set weight to none."
        )
    scale = 1 if isinstance(last, BaseNetwork) else training.weight.mean()  # it scales its own
    extras = {"sample_weight": training.weight / scale, "groups": training.groups}
    return {
        f"{name}__{key}" if name else key: value
        for key, value in extras.items()
        if has_fit_parameter(last, key)
    }


def check_predictable(sample: Sample) -> None:
    if not sample.predictors:
        raise NotApplicable(
            "No predictors were given, and the file lacks the usual five. Set predictors; "
            "`pisalab variables FILE WORD` finds their names."
        )
    if sample.frame[sample.outcome].nunique() < 2:
        raise InputError(f"outcome: {sample.outcome} is constant, so there is nothing to predict.")
