"""Every model on the same samples and seeds, at each sample size, many times over."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier

from pisalab.compute.workers import run, seed_for
from pisalab.datasets.sample import Arrays, Sample
from pisalab.errors import InputError, NotApplicable
from pisalab.models.checks import check_predictable
from pisalab.models.fitted import Fitted
from pisalab.network import StallWarning
from pisalab.normalize import ZeroMedian
from pisalab.stats.metrics import agreement, classification_scores, confusion, regression_scores

HELD_OUT = 0.2  # the share of the rows
SMALLEST_SIZE = 20
FEWEST_GROUPS = 3
DEFAULT_SIZES = [250, 500, 1000, 1500, 2000]

#: Chooses a repeat's rows: from the arrays, a size and a seed, those to fit and those held out.
#: A smaller size gets the first of them.
Rows = Callable[[Arrays, int, int], tuple[Arrays, Arrays]]


def whole_groups(arrays: Arrays, n: int, seed: int) -> tuple[Arrays, Arrays]:
    """n rows drawn at random, and the whole groups that were held out first: up to a fifth."""
    rng = np.random.default_rng(seed)
    shuffled_groups = rng.permutation(arrays.groups.max() + 1)
    rows_so_far = np.cumsum(np.bincount(arrays.groups)[shuffled_groups])
    n_held_out = max(1, np.sum(rows_so_far <= HELD_OUT * len(arrays.y)))
    place_of_group = np.argsort(shuffled_groups)
    is_held_out = place_of_group[arrays.groups] < n_held_out
    drawn = rng.permutation(np.flatnonzero(~is_held_out))[:n]
    return arrays.rows(drawn), arrays.rows(np.flatnonzero(is_held_out))


def sweep(
    models: Mapping[str, Any],
    sample: Sample,
    sizes: Sequence[int],
    repeats: int,
    seed: int = 0,
    *,
    rows: Rows = whole_groups,
    jobs: int = -1,
    scheduler: str = "",
) -> pd.DataFrame:
    """Fit each scikit-learn estimator to ``repeats`` samples of each size, and score it.

    The table has a row for each ``model``, ``n``, ``repeat`` and ``subset``: the ``training``
    rows, a network's ``validation`` rows, the held-out ``test`` rows, and all of them
    (``overall``). Scores are ``r``, ``r2`` and ``mse``, or for ``sample.classes(cut)``
    ``accuracy``, ``kappa`` and, of two classes, ``auc``. Other columns say whether a network
    ``diverged`` or ``stalled``. The outcome is the first plausible value.

    >>> from sklearn.linear_model import LinearRegression
    >>> from pisalab import load_sample
    >>> fits = sweep({"line": LinearRegression()}, load_sample("stand-in"), [500], 1, jobs=1)
    >>> fits.subset.tolist()
    ['training', 'test', 'overall']
    """
    sizes = usable_sizes(sample, sizes, holding_out=rows is whole_groups)
    arrays = sample.arrays()
    cases = list(product(range(repeats), models))
    tasks = [(models[name], arrays, rows, sizes, seed, repeat) for repeat, name in cases]
    results = run(_repeat, tasks, "sweep", jobs, scheduler)
    records = []
    for (_, name), scored in zip(cases, results):
        records += [{"model": name, **record} for record in scored]
    return pd.DataFrame(records)


def usable_sizes(sample: Sample, sizes: Sequence[int] = (), holding_out: bool = True) -> list[int]:
    """The sizes in order, checked to fit into the rows that are not held out.

    If none is given, they are 250 to 2000, or four that suit a smaller table.
    """
    check_predictable(sample)
    n_rows = len(sample.frame)
    group_sizes = np.bincount(sample.groups())
    largest = n_rows
    held_out = "none"
    if holding_out:
        largest -= max(int(HELD_OUT * n_rows), int(group_sizes.max()))
        held_out = "a fifth"
    if largest < SMALLEST_SIZE or (holding_out and len(group_sizes) < FEWEST_GROUPS):
        raise NotApplicable(
            f"{n_rows} rows in {len(group_sizes)} groups are too few to hold some out and draw "
            f"samples of {SMALLEST_SIZE} from the rest."
        )
    for size in sizes:
        if not SMALLEST_SIZE <= size <= largest:
            raise InputError(
                f"sizes: {size} is not possible. With {held_out} of the {n_rows:,} rows held out, "
                f"a size can be from {SMALLEST_SIZE} to {largest}."
            )
    if len(sizes) == 0:
        sizes = _default_sizes(largest)
    return sorted({int(size) for size in sizes})


def _default_sizes(largest: int) -> list[int]:
    """`DEFAULT_SIZES` if they fit, or else the quarters of the largest size, rounded down."""
    if largest >= max(DEFAULT_SIZES):
        return DEFAULT_SIZES
    step = 10 ** max(1, int(math.log10(largest)) - 1)
    quarters = [largest * part // 4 for part in (1, 2, 3, 4)]
    return [max(SMALLEST_SIZE, size - size % step) for size in quarters]


def _repeat(
    model: Any, arrays: Arrays, rows: Rows, sizes: list[int], seed: int, repeat: int
) -> list[dict]:
    """One model's scores in one repeat. Each sample is part of the next larger one."""
    drawn, held_out = rows(arrays, max(sizes), seed_for(seed, repeat))
    records = []
    for n in sizes:
        training = drawn.rows(slice(n))
        by_subset = _fit_and_score(model, training, held_out, seed_for(seed, repeat, n))
        for subset, scores in by_subset.items():
            records.append({"n": n, "repeat": repeat, "subset": subset, **scores})
    return records


def _fit_and_score(model: Any, training: Arrays, held_out: Arrays, seed: int) -> dict[str, dict]:
    """For each subset of the rows: its scores, and how the training went."""
    has_classes = training.y.dtype.kind != "f"
    if has_classes and (training.y == training.y[0]).all():
        model = DummyClassifier()  # most classifiers refuse a single class
    try:
        with warnings.catch_warnings(action="ignore", category=StallWarning):  # a column says it
            # Dummies of 1 and 2 have a median to divide by.
            fitted = Fitted(model, training, seed, indicators=False, absent=1)
    except ZeroMedian:  # in this sample alone, so it counts as a failed fit
        return {"test": {"diverged": True, "stalled": False}}
    X = np.concatenate([training.X, held_out.X])
    y = np.concatenate([training.y, held_out.y])
    weight = np.concatenate([training.weight, held_out.weight])
    if y.dtype.kind == "i":
        outputs = _class_probabilities(fitted, X, n_classes=y.max() + 1)
    else:
        # A replica holds out rows by itself, and like its original does not limit its predictions.
        outputs = fitted.predict(X, limited=len(held_out.y) > 0)
    training_record = _training_record(fitted.model)
    by_subset = {}
    for subset, rows in _subsets(fitted.model, len(training.y), len(y)).items():
        if len(rows):
            by_subset[subset] = _scores(y[rows], outputs[rows], weight[rows]) | training_record
    return by_subset


def _subsets(model: Any, n_fitted: int, n_rows: int) -> dict[str, np.ndarray]:
    """The row numbers of each subset. A network splits the rows that it is given further."""
    subsets = dict(getattr(model, "split_", {"training": np.arange(n_fitted)}))
    if n_rows > n_fitted:
        subsets["test"] = np.arange(n_fitted, n_rows)
    subsets["overall"] = np.arange(n_rows)
    return subsets


def _training_record(model: Any) -> dict[str, Any]:
    """How a network's training went. Any other model neither diverges nor stalls."""
    record = {
        "diverged": getattr(model, "diverged_", False),
        "stalled": getattr(model, "stalled_", False),
        "epochs": getattr(model, "n_epochs_", np.nan),
    }
    if "gradient" in getattr(model, "history_", ()):
        # It is the last column, and NumPy gets at it faster than pandas.
        record["first_gradient"] = model.history_.to_numpy()[0, -1]
    return record


def _class_probabilities(fitted: Fitted, X: np.ndarray, n_classes: int) -> np.ndarray:
    """A column for each of several classes, also for one that the fitted rows lacked."""
    probabilities = np.zeros((len(X), n_classes))
    probabilities[:, fitted.model.classes_] = fitted.outputs(fitted.prepare(X))
    return probabilities


def _scores(y: np.ndarray, outputs: np.ndarray, weight: np.ndarray) -> dict[str, Any]:
    """The scores that suit the outcome: a quantity, two classes or several."""
    if y.dtype.kind == "f":
        return regression_scores(y, outputs, weight)
    if y.dtype.kind == "b":
        return classification_scores(y, outputs, weight)
    return agreement(confusion(y, outputs, weight))
