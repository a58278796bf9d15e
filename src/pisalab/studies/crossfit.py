"""Held-out predictions: the same folds, filled values and indicators for every model."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from pisalab.datasets.sample import Design
from pisalab.errors import InputError
from pisalab.parameters import Settings
from pisalab.studies.learners import NAMES, fitted, learners, output
from pisalab.studies.prepare import folds, preparer
from pisalab.studies.repeats import run_blocks, seed_for

EXPLAINED = ("regression", "network")
GRID_POINTS, GRID_ROWS = 15, 500

Array = np.ndarray


class HeldOut(NamedTuple):
    """For one plausible value. The last two are for the first assignment to folds, if asked for."""

    y: Array
    predicted: dict[str, Array]  # by model: assignments × rows
    shuffled: dict[tuple[str, int], Array]  # by model and the predictor that was shuffled
    curves: dict[tuple[str, int], Array]  # by model and predictor: folds × grid


def cross_predict(
    designs: Sequence[Design],
    settings: Settings,
    names: Sequence[str] = tuple(NAMES),
    extra: Mapping[str, Any] | None = None,
    explain: bool = False,
) -> list[HeldOut]:
    """One fit for each plausible value, assignment and fold. A true or false ``y`` is classified."""
    groups, extra = designs[0].groups, dict(extra or {})
    fold = [
        folds(groups, settings.folds, seed_for(settings.seed, a))
        for a in range(settings.assignments)
    ]
    places = list(product(range(len(designs)), range(settings.assignments), range(settings.folds)))
    points = grids(designs[0]) if explain else []
    tasks = [
        (
            designs[d].rows(fold[a] != k),
            designs[d].X[fold[a] == k],
            designs[d].weight[fold[a] == k],
            names,
            extra,
            [] if a else points,
            seed_for(settings.seed, d, a, k) // 2,
        )
        for d, a, k in places
    ]
    # A user's estimator may change without the cache key noticing.
    blocks = run_blocks(_fold, tasks, settings, "models", cached=not extra)
    results = [HeldOut(design.y, {}, {}, {}) for design in designs]
    for (d, a, k), (predicted, shuffled, curves) in zip(places, blocks):
        for name, values in predicted.items():
            results[d].predicted.setdefault(name, np.empty((len(fold), len(groups))))[
                a, fold[a] == k
            ] = values
        for key, values in shuffled.items():
            results[d].shuffled.setdefault(key, np.empty(len(groups)))[fold[a] == k] = values
            results[d].curves.setdefault(key, np.empty((settings.folds, len(curves[key]))))[k] = (
                curves[key]
            )
    return results


def grids(design: Design) -> list[Array]:
    """Where to draw each predictor's curve: at each of a few values, or over its central 95%."""
    observed = [x[~np.isnan(x)] for x in design.X.T]
    return [
        np.unique(x)
        if categorical or len(np.unique(x)) <= GRID_POINTS
        else np.unique(np.linspace(np.quantile(x, 0.025), np.quantile(x, 0.975), GRID_POINTS))
        for x, categorical in zip(observed, design.categorical)
    ]


def _fold(
    training: Design,
    X: Array,
    weight: Array,
    names: Sequence[str],
    extra: dict[str, Any],
    points: list[Array],
    seed: int,
) -> tuple[dict, dict, dict]:
    """The held-out outcomes are not among the arguments, so no model can learn from them."""
    classify = training.y.dtype == bool
    if classify and (training.y.all() or not training.y.any()):
        raise InputError(
            "cut: a training fold has rows on one side of it only. Move the cut nearer the median."
        )
    prepare = preparer(training, indicators=True).transform
    known, new = prepare(training.X), prepare(X)
    built = learners(len(known), training.categorical.count(False), classify, seed)
    models = {
        name: fitted(model, known, training)
        for name, model in ({n: built[n] for n in names} | extra).items()
    }
    shuffled, curves, rng = {}, {}, np.random.default_rng(seed)
    some = rng.permutation(len(X))[:GRID_ROWS]
    for i, grid in enumerate(points):
        mixed, moved = X.copy(), np.tile(X[some], (len(grid), 1))
        mixed[:, i], moved[:, i] = rng.permutation(X[:, i]), grid.repeat(len(some))
        mixed, moved = prepare(mixed), prepare(moved)
        for name in EXPLAINED:
            shuffled[name, i] = output(models[name], mixed)
            curves[name, i] = np.average(
                output(models[name], moved).reshape(len(grid), -1), 1, weight[some]
            )
    return {name: output(model, new) for name, model in models.items()}, shuffled, curves
