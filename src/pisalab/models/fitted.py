"""The one way in which any estimator is fitted to rows with missing values, categories and weights."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from pisalab.compute.workers import run
from pisalab.datasets.sample import Arrays, Sample
from pisalab.errors import InputError
from pisalab.models.checks import check_predictable
from pisalab.models.prepare import Columns, Preparer, coded, raw_columns
from pisalab.network.base import BaseNetwork

Array = np.ndarray
_fit_takes: Any = cache(has_fit_parameter)


class Fitted:
    """One pipeline: from raw columns, through filled values and dummies, to limited predictions.

    Everything in it is learned from ``training``, whose ``y`` may have a column for each plausible
    value. ``model`` is the fitted copy of the estimator. `fit` makes one from a sample.
    An estimator that takes no weights is fitted without them: see `takes_weights`.
    """

    def __init__(
        self,
        model: Any,
        training: Arrays,
        seed: int,
        columns: Columns | None = None,
        **preparation: Any,
    ) -> None:
        self.classifies = is_classifier(model)
        _check_suits(model, outcome_is_classes=training.y.dtype.kind != "f")
        self.columns = columns or {}
        self.prepare = Preparer.learn(training, **preparation)
        self.limits = float(training.y.min()), float(training.y.max())
        self.model = _seeded_copy(model, seed)

        targets = _targets(training.y, takes_weights(model))
        X = self.prepare(training.X)[targets.rows]
        self.model.fit(X, targets.y, **_weights_and_groups(self.model, training, targets))

    def predict(self, X: Array | pd.DataFrame, limited: bool = True) -> Array:
        """The `outputs` for raw columns. Of two classes, only the chance of the second: a pass."""
        if isinstance(X, pd.DataFrame):
            X = coded(X, self.columns)
        outputs = self.outputs(self.prepare(X), limited)
        has_two_classes = outputs.shape[1:] == (2,)
        return outputs[:, 1] if has_two_classes else outputs

    def outputs(self, prepared: Array, limited: bool = True) -> Array:
        """Each class's chance, or the prediction, held inside the range of the fitted outcomes.

        Now and then a model answers an unusual student with thousands of points. Nobody would
        report that, and one such answer would outweigh a hundred repeats.
        """
        if self.classifies:
            return self.model.predict_proba(prepared)
        predicted = np.ravel(self.model.predict(prepared))
        return np.clip(predicted, *self.limits) if limited else predicted


def fit(model: Any, sample: Sample, seed: int = 0) -> Fitted:
    """A copy of an estimator, fitted to all rows and all plausible values of a sample.

    >>> from sklearn.linear_model import LinearRegression
    >>> from pisalab import load_sample
    >>> rows = pd.DataFrame({"hours": np.arange(40) % 10, "grade": np.arange(40) % 20})
    >>> line = fit(LinearRegression(), load_sample(rows, outcome="grade", predictors=["hours"]))
    >>> line.predict(pd.DataFrame({"hours": [2, None, 99]})).round(1)
    array([ 7. ,  9.5, 19. ])
    """
    check_predictable(sample)
    each = arrays_of_each_value(sample)
    training = each[0] if has_plausible_predictor(sample) else joined_outcomes(each)
    [fitted] = run(Fitted, [(model, training, seed, raw_columns(sample))], "models", jobs=1)
    return fitted


def arrays_of_each_value(sample: Sample) -> list[Arrays]:
    """The sample's arrays for each plausible value of the outcome."""
    numbers = range(len(sample.roles.outcome))
    if has_plausible_predictor(sample):
        return [sample.arrays(number) for number in numbers]
    first = sample.arrays()
    return [first._replace(y=sample.y(number)) for number in numbers]


def joined_outcomes(each: list[Arrays]) -> Arrays:
    """The first arrays, with a column of ``y`` for each plausible value."""
    return each[0]._replace(y=np.column_stack([arrays.y for arrays in each]))


def has_plausible_predictor(sample: Sample) -> bool:
    """Whether a predictor has plausible values, each of which belongs to one of the outcome's."""
    return any(len(columns) > 1 for columns in sample.roles.predictors)


def last_step(model: Any) -> Any:
    """The estimator at the end of a pipeline, or the model itself if it is none."""
    return model.steps[-1][1] if isinstance(model, Pipeline) else model


def takes_weights(model: Any) -> bool:
    """Whether an estimator can be fitted with weights. If not, they only count when it is scored.

    >>> from pisalab import rivals
    >>> [name for name, model in rivals(["knn", "svm"]).items() if not takes_weights(model)]
    ['knn']
    """
    return _fit_takes(type(last_step(model)), "sample_weight")


def _check_suits(model: Any, outcome_is_classes: bool) -> None:
    """Refuse a regressor for classes, a classifier for a quantity, and one without chances."""
    name = type(last_step(model)).__name__
    if is_classifier(model) and not outcome_is_classes:
        raise InputError(
            f"{name} does not suit the outcome: it predicts classes, and the outcome is a "
            "quantity. Use a regressor, or make classes with sample.classes(cut)."
        )
    if outcome_is_classes and not is_classifier(model):
        raise InputError(
            f"{name} does not suit the outcome: it predicts a quantity, and the outcome has "
            "classes. Use a classifier."
        )
    if outcome_is_classes and not hasattr(model, "predict_proba"):
        raise InputError(
            f"{name} does not suit the outcome: it gives no chance for each class. Wrap it in "
            "scikit-learn's CalibratedClassifierCV."
        )


def _seeded_copy(model: Any, seed: int) -> Any:
    """An unfitted copy, with this seed in each of its parts that draws random numbers."""
    copy = clone(model)
    if isinstance(copy, BaseNetwork) and isinstance(copy.normalizer, str | None):
        copy.random_state = seed  # `set_params` would add a twentieth to each fit of a sweep
        return copy
    seeds = [name for name in copy.get_params() if name.endswith("random_state")]
    return copy.set_params(**dict.fromkeys(seeds, seed))


class _Targets(NamedTuple):
    rows: Any  # an index, which may repeat rows
    y: Array
    share: Any  # of each row's weight


def _targets(y: Array, weighted: bool) -> _Targets:
    """What makes one fit the same as a fit to all the plausible values stacked.

    For squared error that is their mean. For classes it is a row for each class that some plausible
    value gives, weighted by its share of them.
    """
    every_row = slice(None)
    if y.ndim == 1:
        return _Targets(every_row, y, 1)
    if y.dtype.kind == "f":
        return _Targets(every_row, y.mean(axis=1), 1)
    if not weighted:
        return _Targets(np.arange(len(y)).repeat(y.shape[1]), y.ravel(), 1)
    classes = np.unique(y)
    shares = (y[:, :, None] == classes).mean(axis=1)
    rows, labels = np.nonzero(shares)
    return _Targets(rows, classes[labels], shares[rows, labels])


def _weights_and_groups(model: Any, training: Arrays, targets: _Targets) -> dict[str, Array]:
    """The further arguments of the model's ``fit``, as far as it takes them."""
    last = last_step(model)
    prefix = f"{model.steps[-1][0]}__" if isinstance(model, Pipeline) else ""
    arguments = {}
    if takes_weights(model):
        # Penalties assume weights with a mean of 1. A network scales its own.
        scale = 1 if isinstance(last, BaseNetwork) else training.weight.mean()
        weight = (training.weight / scale)[targets.rows]
        arguments[f"{prefix}sample_weight"] = weight * targets.share
    if _fit_takes(type(last), "groups"):
        arguments[f"{prefix}groups"] = training.groups[targets.rows]
    return arguments
