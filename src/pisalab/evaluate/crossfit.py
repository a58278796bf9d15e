"""Held-out predictions: the same folds, filled values and limits for every model."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.sample import Design, Sample
from pisalab.errors import InputError, NotApplicable
from pisalab.evaluate.prepare import Fitted, check_predictable
from pisalab.evaluate.workers import run, seed_for
from pisalab.stats.metrics import average, variance
from pisalab.stats.survey import Weightings, bootstrap, tabulate

Array = np.ndarray
FEWEST_ROWS = 40


@dataclass(frozen=True)
class HeldOut:
    """Each model's predictions (draws × assignments × rows), and the outcomes (draws × rows)."""

    sample: Sample
    y: Array
    predicted: dict[str, Array]
    weightings: Weightings

    def scores(self, baseline: str = "regression") -> pd.DataFrame:
        """A row for each model: R² over the pooled folds, and its gain over the baseline's."""

        def statistic(draw: int, W: Array) -> dict:
            errors = {name: runs[draw] - self.y[draw] for name, runs in self.predicted.items()}
            mse = {name: average((e**2).mean(axis=0), W) for name, e in errors.items()}
            spread, found = variance(self.y[draw], W), {}
            for name, error in errors.items():
                found[name] = {
                    "r2": 1 - mse[name] / spread,
                    "gain": (mse.get(baseline, next(iter(mse.values()))) - mse[name]) / spread,
                    "mse": mse[name],
                    "rmse": np.sqrt(mse[name]),
                    "mae": average(np.abs(error).mean(axis=0), W),
                }
                if "splines" in mse:
                    found[name]["over_splines"] = (mse["splines"] - mse[name]) / spread
            return found

        return tabulate(statistic, range(len(self.y)), self.weightings, ["model"], se=["gain"])


def cross_predict(
    models: Mapping[str, Any],
    sample: Sample,
    folds: int = 5,
    assignments: int = 3,
    seed: int = 0,
    *,
    jobs: int = -1,
    scheduler: str = "",
) -> HeldOut:
    """Predict each fold of whole groups by each estimator, fitted to the other folds."""
    designs = [sample.design(draw) for draw in range(len(sample.roles.outcome))]
    groups, folds = designs[0].groups, usable_folds(sample, folds)
    dealt = [deal(groups, folds, seed_for(seed, a)) for a in range(assignments)]
    cases = list(product(models, range(len(designs)), range(assignments), range(folds)))
    tasks = [
        (models[name], designs[d], dealt[a], k, seed_for(seed, d, a, k) // 2)
        for name, d, a, k in cases
    ]
    predicted = {name: np.empty((len(designs), assignments, len(groups))) for name in models}
    for (name, d, a, k), values in zip(cases, run(_fold, tasks, "models", jobs, scheduler)):
        predicted[name][d, a, dealt[a] == k] = values
    weightings, problem = sample.replicated()
    weightings = bootstrap(sample.weights(), groups, seed) if problem else weightings
    return HeldOut(sample, np.array([design.y for design in designs]), predicted, weightings)


def deal(groups: Array, count: int, seed: int) -> Array:
    """A fold for each row, at random, with every group in one fold."""
    return np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % count


def usable_folds(sample: Sample, folds: int) -> int:
    """The folds asked for. The usual five give way to three or four groups."""
    check_predictable(sample)
    if len(sample.frame) < FEWEST_ROWS:
        raise NotApplicable(f"{len(sample.frame)} rows are too few to compare models.")
    groups = int(sample.groups().max() + 1)
    if groups < folds and (folds != 5 or groups < 3):
        raise InputError(
            f"folds: {folds} folds need as many {sample.clusters}, and there are {groups}. "
            "Lower folds, or set group to none."
        )
    return min(groups, folds)


def _fold(model: Any, design: Design, dealt: Array, k: int, seed: int) -> Array:
    return Fitted(model, design.rows(dealt != k), seed).predict(design.X[dealt == k])
