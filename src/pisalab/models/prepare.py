"""The one way in which any estimator is fitted to rows with gaps, categories and weights."""

from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from pisalab.compute.workers import run
from pisalab.datasets.sample import Arrays, Sample
from pisalab.errors import InputError, NotApplicable
from pisalab.network.base import BaseNetwork

Array = np.ndarray
Columns = dict[str, list[str] | None]  # each predictor's name, with its categories if it has any
_takes: Any = cache(has_fit_parameter)
COPY, FEWEST_TO_TELL = 0.999, 10
GAP = 10**9  # the code of a gap in a category, which sorts last


class Preparer(NamedTuple):
    """Numbers with their gaps set to the mean, then any indicators of gaps, then dummies.

    A gap in a category is a value of its own. ``absent`` is a dummy's value outside its category.
    """

    categorical: Array  # for each predictor
    means: Array  # for each quantity
    indicated: Array  # for each quantity
    levels: list[Array]  # for each category: the codes that get a dummy
    absent: int = 0

    @classmethod
    def learn(cls, training: Arrays, indicators: bool = True, absent: int = 0) -> Self:
        categorical = np.array(training.categorical, bool)
        numbers = np.asfortranarray(training.X[:, ~categorical])
        gaps = np.isnan(numbers)
        means = np.nansum(numbers, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
        levels = [np.unique(codes) for codes in _codes(training.X[:, categorical])]
        return cls(categorical, means, gaps.any(axis=0) & indicators, levels, absent)

    def __call__(self, X: Array) -> Array:
        gaps = np.isnan(numbers := X[:, ~self.categorical])
        codes = _codes(X[:, self.categorical])
        dummies = [(c[:, None] == known) + self.absent for c, known in zip(codes, self.levels)]
        return np.hstack([np.where(gaps, self.means, numbers), gaps[:, self.indicated], *dummies])

    def sources(self) -> tuple[Array, Array]:
        """For each prepared column: which predictor it comes from, and whether it marks a gap."""
        numbers, categories = np.flatnonzero(~self.categorical), np.flatnonzero(self.categorical)
        dummies = categories.repeat([len(known) for known in self.levels])
        marks = [False] * len(numbers) + [True] * int(self.indicated.sum())
        marks += [code == GAP for known in self.levels for code in known]
        return np.concatenate([numbers, numbers[self.indicated], dummies]), np.array(marks)


def _codes(X: Array) -> Array:
    return np.nan_to_num(X.T, nan=GAP)


class Fitted:
    """One pipeline: from raw columns, through filled gaps and dummies, to limited predictions.

    Everything in it is learned from ``training``, whose ``y`` may have a column for each plausible
    value. ``model`` is the fitted copy of the estimator. `fit` makes one from a sample.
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
        if self.classifies == (training.y.dtype.kind == "f"):
            raise InputError(
                f"{type(model).__name__} does not suit the outcome. A classifier needs "
                "sample.classes(cut), and a regressor the sample itself."
            )
        self.columns, self.prepare = columns or {}, Preparer.learn(training, **preparation)
        self.limits = float(training.y.min()), float(training.y.max())
        self.model = clone(model)
        seeds = [name for name in self.model.get_params() if name.endswith("random_state")]
        self.model.set_params(**dict.fromkeys(seeds, seed))
        rows, y, share = _targets(training.y, _takes(type(_last(model)[1]), "sample_weight"))
        extras = {name: v[rows] for name, v in _extras(self.model, training).items()}
        extras |= {name: v * share for name, v in extras.items() if name.endswith("sample_weight")}
        self.model.fit(self.prepare(training.X)[rows], y, **extras)

    def predict(self, X: Array | pd.DataFrame, limited: bool = True) -> Array:
        """The `outputs` for raw columns. Of two classes, only the chance of the second: a pass."""
        X = coded(X, self.columns) if isinstance(X, pd.DataFrame) else X
        outputs = self.outputs(self.prepare(X), limited)
        return outputs[:, 1] if outputs.shape[1:] == (2,) else outputs

    def outputs(self, prepared: Array, limited: bool = True) -> Array:
        """Each class's chance, or the prediction, held inside the range of the fitted outcomes.

        Now and then a model answers an unusual student with thousands of points. Nobody would
        report that, and one such answer would outweigh a hundred repeats.
        """
        if self.classifies:
            return self.model.predict_proba(prepared)
        predicted = np.ravel(self.model.predict(prepared))
        return np.clip(predicted, *self.limits) if limited else predicted


def coded(frame: pd.DataFrame, columns: Columns) -> Array:
    """Raw columns as `Arrays` has them. A new category gets the code −1, which no dummy has."""
    if absent := [name for name in columns if name not in frame]:
        raise InputError(f"The model needs the columns {', '.join(absent)}.")

    def codes(values: pd.Series, levels: list[str] | None) -> Array:
        if levels is None:
            return values.to_numpy(float, na_value=np.nan)
        found = pd.Index(levels).get_indexer(values.astype(object).map(_text, "ignore"))
        return np.where(values.isna(), np.nan, found)

    return np.column_stack([codes(frame[name], levels) for name, levels in columns.items()])


def _text(value: Any) -> str:
    """One file holds a code as the number 1.0, and another as the text 1."""
    return value if isinstance(value, str) else f"{value:.15g}"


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
    designs = draw_designs(sample)
    design = designs[0] if has_drawn_predictor(sample) else together(designs)
    return run(Fitted, [(model, design, seed, raw_columns(sample))], "models", jobs=1)[0]


def draw_designs(sample: Sample) -> list[Arrays]:
    first, draws = sample.arrays(), range(len(sample.roles.outcome))
    if has_drawn_predictor(sample):
        return [*map(sample.arrays, draws)]
    return [first._replace(y=sample.y(draw)) for draw in draws]


def together(designs: list[Arrays]) -> Arrays:
    return designs[0]._replace(y=np.column_stack([design.y for design in designs]))


def has_drawn_predictor(sample: Sample) -> bool:
    """Whether a predictor has plausible values, each of which belongs to one of the outcome's."""
    return any(len(draws) > 1 for draws in sample.roles.predictors)


def raw_columns(sample: Sample, draw: int = 0) -> Columns:
    names = [draws[draw % len(draws)] for draws in sample.roles.predictors]
    return {n: [*map(_text, sample.levels(n))] if sample.is_categorical(n) else None for n in names}


def _targets(y: Array, weighted: bool) -> tuple[Any, Array, Any]:
    """The rows, outcomes and shares of weight that make one fit to all the draws stacked.

    For squared error that is their mean. For classes it is a row for each class that some draw
    gives, weighted by its share of the draws.
    """
    if y.ndim == 1:
        return slice(None), y, 1
    if y.dtype.kind == "f":
        return slice(None), y.mean(axis=1), 1
    if not weighted:
        return np.arange(len(y)).repeat(y.shape[1]), y.ravel(), 1
    classes = np.unique(y)
    shares = (y[:, :, None] == classes).mean(axis=1)
    rows, labels = np.nonzero(shares)
    return rows, classes[labels], shares[rows, labels]


def _last(model: Any) -> tuple[str, Any]:
    return model.steps[-1] if isinstance(model, Pipeline) else ("", model)


def _extras(model: Any, training: Arrays) -> dict[str, Array]:
    """The weights and groups, if it takes them. Penalties assume weights with a mean of 1."""
    name, last = _last(model)
    if np.ptp(training.weight) and not _takes(type(last), "sample_weight"):
        raise InputError(
            f"{type(last).__name__} takes no weights, so it cannot be compared fairly. "
            "Choose another, or set weight to none."
        )
    scale = 1 if isinstance(last, BaseNetwork) else training.weight.mean()  # it scales its own
    extras = {"sample_weight": training.weight / scale, "groups": training.groups}
    return {
        f"{name}__{key}" if name else key: value
        for key, value in extras.items()
        if _takes(type(last), key)
    }


def check_predictable(sample: Sample) -> None:
    if not sample.predictors:
        raise NotApplicable(
            "No predictors were given, and the file lacks the usual five. Set predictors; "
            "`pisalab variables FILE WORD` finds their names."
        )
    if sample.frame[sample.outcome].nunique() < 2:
        raise InputError(f"outcome: {sample.outcome} is constant, so there is nothing to predict.")
    _refuse_copies(sample)


def _refuse_copies(sample: Sample) -> None:
    """A copy may be in other units or words, rounded or incomplete, and of any draw or of their mean."""
    design, scores = sample.arrays(), sample.frame[sample.roles.outcome].to_numpy(float)
    outcomes = np.column_stack([scores, scores.mean(axis=1), design.y])
    for name, x, is_category in zip(sample.predictors, design.X.T, design.categorical):
        known = ~np.isnan(x)
        if known.sum() < FEWEST_TO_TELL:
            continue
        with np.errstate(divide="ignore", invalid="ignore"):  # a constant copies nothing
            r = np.abs(np.corrcoef(x[known], outcomes[known].T)[0, 1:])
        may_rename = is_category or sample.class_names
        if (r > COPY).any() or (may_rename and _one_to_one(x[known], design.y[known])):
            raise InputError(
                f"predictors: {name} copies the outcome {sample.outcome}, so every model would "
                "seem perfect. Leave it out."
            )


def _one_to_one(x: np.ndarray, y: np.ndarray) -> bool:
    """Whether each value of one goes with one of the other. Values that seldom recur prove nothing."""
    return 1 < len({*x}) == len({*y}) == len({*zip(x, y)}) <= len(x) / 2
