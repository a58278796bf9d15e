"""The bookkeeping of a race between trainers: who reached the goal, and at what cost."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.stats.proportion import proportion_confint

from pisalab.display import interval, number
from pisalab.papers.claims import Estimate
from pisalab.presentation import Layout, Result
from pisalab.stats.paired import mean_interval
from pisalab.words import word

MILLION = 1e6
MOST_RUNS = 0.5  # a trainer is ranked by its cost only if a larger share of its runs converge


def record(network: Any, accuracy: float) -> dict[str, Any]:
    """How a fitted network's training went, as a row for `experiment`, with its test accuracy.

    A run has ``converged`` if it reached its goal. One that has not is charged its whole budget:
    ``epochs_needed`` is then ``max_epochs``, and ``cost_needed``, in millions of multiplications,
    is what that many epochs would have taken. ``curve`` is the training error by epoch.
    """
    converged = network.stop_reason_ == "goal"
    epochs_needed = network.n_epochs_
    cost_needed = network.n_operations_ / MILLION
    if not converged:
        epochs_needed = network.max_epochs
        cost_needed *= (network.max_epochs + 1) / (network.n_epochs_ + 1)  # epoch 0 costs too
    curve = network.history_.training.to_numpy()
    return {
        "converged": converged,
        "epochs": network.n_epochs_,
        "epochs_needed": epochs_needed,
        "operations": network.n_operations_,
        "cost_needed": cost_needed,
        "mse": curve.min(),
        "accuracy": accuracy,
        "rate": network.learning_rate if "gd" in network.trainer else np.nan,
        "patience": _patience_needed(network),
        "stop": network.stop_reason_,
        "diverged": network.diverged_,
        "stalled": network.stalled_,
        "curve": curve,
    }


def _patience_needed(network: Any) -> float:
    """The least ``max_fail`` with which training would still have reached its best epoch."""
    if not network.validation_fraction:
        return np.nan
    errors = network.history_.validation.to_numpy()[: network.best_epoch_ + 1]
    best_so_far = np.minimum.accumulate(errors)
    waits = np.unique_counts(best_so_far).counts
    return waits.max()


def share_of(converged: pd.Series) -> Estimate:
    """The share of runs that converged, and the ends of Wilson's 95% interval.

    >>> [round(float(x), 3) for x in share_of(pd.Series([True] * 9 + [False]))]
    [0.9, 0.596, 0.982]
    """
    low, high = proportion_confint(converged.sum(), len(converged), method="wilson")
    return converged.mean(), low, high


def summary(runs: pd.DataFrame, by: list[str], values: list[str]) -> pd.DataFrame:
    """For each group, its ``runs``, the share that ``converged``, and the means of these values.

    The runs of one ``repeat`` share a seed, so they are averaged before the 95% interval is taken.
    """
    shares = runs.groupby(by, sort=False).converged.agg(runs="size", converged=share_of)
    shares[["converged", "converged_low", "converged_high"]] = shares.converged.tolist()
    each_repeat = runs.groupby([*by, "repeat"], sort=False)[values].mean().reset_index()
    means = mean_interval(each_repeat, by, values)
    return shares.reset_index().merge(means)


@dataclass(repr=False)
class Costs(Result):
    """The ``epochs`` and the ``cost`` in million multiplications that each trainer needs."""

    table: pd.DataFrame

    def layout(self) -> Layout:
        """The table's caption and formats."""
        return Layout("The cost of converging", formats={"cost": 1})

    def sentence(self, protocol: str, dataset: str) -> str:
        """Who needs the fewest epochs and who the least arithmetic, of those who mostly converge."""
        table = self.table
        rows = table[(table.protocol == protocol) & (table.dataset == dataset)]
        rows = rows[rows.converged > MOST_RUNS]
        if len(rows) < 2:
            return ""
        quickest = rows.loc[rows.epochs.idxmin()]
        cheapest = rows.loc[rows.cost.idxmin()]
        epochs = interval(quickest, "epochs", 1)
        opening = f"On {word(dataset)}, {word(quickest.trainer)} needs the fewest epochs ({epochs})"
        if quickest.trainer == cheapest.trainer:
            return f"{opening}, and the least arithmetic."
        ratio = number(quickest.cost / cheapest.cost, 1)
        return f"{opening}, but {ratio} times the arithmetic of {word(cheapest.trainer)}."


def costs(runs: pd.DataFrame) -> Costs:
    """The mean costs of runs that were each kept by `record`, by protocol, data set and trainer."""
    charged = runs.assign(epochs=runs.epochs_needed, cost=runs.cost_needed)
    table = summary(charged, ["protocol", "dataset", "trainer"], ["epochs", "cost"])
    table = table.sort_values(["protocol", "dataset"], key=_order_of_appearance, kind="stable")
    return Costs(table.reset_index(drop=True))


def _order_of_appearance(column: pd.Series) -> np.ndarray:
    codes, _ = column.factorize()
    return codes
