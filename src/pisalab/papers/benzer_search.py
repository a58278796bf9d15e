"""A replica of Benzer and Benzer's search over networks, which is scored on the rows it fits.

An *arm* is one of the three tables that the paper may have used: boys, girls, or both pooled. A
*search* fits every architecture once to one arm, from random starts and splits of its own.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LinearRegression

from pisalab.compute.workers import seed_for
from pisalab.countries.contest import REGRESSION, fit_quietly
from pisalab.countries.panel import GIRLS, CountryPanel
from pisalab.evaluate.experiment import experiment
from pisalab.normalize import make_normalizer
from pisalab.presentation import Layout, Result, Table
from pisalab.stats.metrics import regression_scores

Array = np.ndarray
POOLED = "pooled"
WINNER, ONE_LAYER, MEDIAN = "winner_of_the_search", "one_layer_winner", "median_of_the_search"
SEARCH = ["arm", "repeat"]  # the columns that tell one search from another
SCORES = ["mse", "squared_r"]


class Arm(NamedTuple):
    """The rows that a search is fitted to. ``number`` gives it random draws of its own."""

    number: int
    X: Array
    y: Array


class Subset(NamedTuple):
    """Some of a network's rows, with the `regression_scores` of its outputs on their targets."""

    targets: Array
    outputs: Array
    scores: dict[str, float]


@dataclass(repr=False)
class Search(Result):
    """A row for each fit: its ``arm``, ``repeat``, ``layers``, ``neurons`` and scores.

    ``regression`` has linear regression's scores in each arm. ``first_winners`` has the best
    network of the first search for boys and for girls, by subset: training, validation, test and
    overall.
    """

    table: pd.DataFrame
    regression: pd.DataFrame
    first_winners: dict[str, dict[str, Subset]]

    def median_errors(self) -> pd.DataFrame:
        """The pooled arm's median MSE, as layers × neurons, with the deepest networks on top."""
        pooled = self.table[self.table.arm == POOLED]
        medians = pooled.pivot_table("mse", index="layers", columns="neurons", aggfunc="median")
        return medians.sort_index(ascending=False)

    def picks(self) -> pd.DataFrame:
        """Each search's best network, its best with one hidden layer, and its median.

        A pick has ``won`` if it beats regression in both MSE and r².
        """
        medians = self.table.groupby(SEARCH, sort=False)[SCORES].median().reset_index()
        by_model = {
            WINNER: _winners(self.table),
            ONE_LAYER: _winners(self.table[self.table.layers == 1]),
            MEDIAN: medians,
        }
        picks = pd.concat(by_model, names=["model"]).reset_index("model")
        has_lower_error = picks.mse < picks.arm.map(self.regression.mse)
        has_higher_r = picks.squared_r > picks.arm.map(self.regression.squared_r)
        return picks.assign(won=has_lower_error & has_higher_r)

    def wins(self, model: str = WINNER) -> pd.Series:
        """For each search, whether this one of its `picks` beats regression."""
        picks = self.picks()
        return picks.won[picks.model == model]

    def errors(self) -> Table:
        """For each arm, regression's scores, and those of the `picks` over the searches."""
        networks = self.picks().groupby(["arm", "model"], sort=False)
        networks = networks.agg(
            mse=("mse", "median"),
            squared_r=("squared_r", "median"),
            mse_low=("mse", "min"),
            mse_high=("mse", "max"),
            searches_won=("won", "sum"),
            searches=("won", "size"),
        )
        regression = self.regression.assign(model=REGRESSION).set_index("model", append=True)
        by_arm = pd.concat([regression, networks]).loc[self.regression.index]
        table = by_arm.astype({"searches_won": "Int64", "searches": "Int64"}).reset_index()
        layout = Layout(
            "Errors on the rows that were fitted",
            "For networks, medians over the searches.",
            headings={"mse": "MSE [lowest, highest]"},
        )
        return Table(table, layout)

    def pooled_errors(self) -> pd.DataFrame:
        """The `errors` with boys and girls together."""
        table = self.errors().table
        return table[table.arm == POOLED]

    def pooled_mse(self) -> pd.Series:
        """The MSE with boys and girls together, by model."""
        return self.pooled_errors().set_index("model").mse

    def sentence(self) -> str:
        """How the searches' winners compare with regression."""
        mse = self.pooled_mse()
        wins = self.wins()
        deep = (_winners(self.table).layers > 1).sum()
        return (
            f"With boys and girls together, a search's winner typically has an MSE of "
            f"{mse[WINNER]:.0f} on the rows that it was fitted to, against {mse[REGRESSION]:.0f} for "
            f"regression and {mse[MEDIAN]:.0f} for the median network. Over all {len(wins)} "
            f"searches, the winner beats regression in both MSE and r² in {wins.sum()}, and has "
            f"several hidden layers in {deep}. But it is chosen by the very errors that it is then "
            "judged by."
        )

    def one_layer_sentence(self) -> str:
        """The same of the best networks with one hidden layer."""
        wins = self.wins(ONE_LAYER)
        if wins.empty:
            return ""
        return (
            f"The best network with one hidden layer typically has an MSE of "
            f"{self.pooled_mse()[ONE_LAYER]:.0f}, and beats regression in {wins.sum()} of the "
            f"{len(wins)} searches."
        )

    def training_sentence(self) -> str:
        """How many fits diverged, and how many stalled."""
        return (
            f"Of the {len(self.table):,} fits, {self.table.diverged.sum() or 'none'} diverged, and "
            f"{self.table.stalled.mean():.0%} stalled: they stopped before they fitted their "
            "training rows as well as a straight line does."
        )


def search(
    network: Any,
    panel: CountryPanel,
    layers: Iterable[int],
    neurons: Iterable[int],
    repeats: int,
    seed: int = 0,
    *,
    jobs: int = -1,
    scheduler: str = "",
) -> Search:
    """Fit the network at every number of hidden layers and of neurons, in each arm and repeat."""
    arms = _arms(panel)
    fits = experiment(
        partial(_trial, network, seed),
        arm=arms,
        repeat=range(repeats),
        layers=layers,
        neurons=neurons,
        jobs=jobs,
        scheduler=scheduler,
    )

    regression = {}
    for name, arm in arms.items():
        line = LinearRegression().fit(arm.X, arm.y)
        regression[name] = _scores(arm.y, line.predict(arm.X))

    first_winners = {}
    first_searches = fits[(fits.repeat == 0) & (fits.arm != POOLED)]
    for winner in _winners(first_searches).itertuples():
        arm = arms[winner.arm]
        fitted, outputs = _replica(network, seed, arm, 0, winner.layers, winner.neurons)
        first_winners[winner.arm] = _subsets(fitted, arm.y, outputs)

    return Search(fits, pd.DataFrame(regression).T.rename_axis("arm"), first_winners)


def summary(panel: CountryPanel, searched: Search) -> Table:
    """The paper's Table 1: the countries' range and mean, beside the first winners' mean output."""
    means = panel.table.stack().groupby(["gender", "year"])
    table = means.agg(minimum="min", maximum="max", mean="mean", se="sem")
    for gender, subsets in searched.first_winners.items():
        table.loc[(gender, panel.years[-1]), "network_mean"] = subsets["overall"].outputs.mean()
    layout = Layout(
        "The countries' range and mean by gender and year, and the network's mean",
        formats={"mean": 1, "network_mean": 1},
    )
    return Table(table.reset_index(), layout)


def _arms(panel: CountryPanel) -> dict[str, Arm]:
    is_girl = panel.X[GIRLS].to_numpy(bool)
    without_gender = panel.X.drop(columns=GIRLS).to_numpy()
    return {
        POOLED: Arm(0, panel.X.to_numpy(), panel.y),
        "boys": Arm(1, without_gender[~is_girl], panel.y[~is_girl]),
        "girls": Arm(2, without_gender[is_girl], panel.y[is_girl]),
    }


def _replica(
    network: Any, seed: int, arm: Arm, repeat: int, layers: int, neurons: int
) -> tuple[Any, Array]:
    """The network fitted as the paper did, scaled on all rows on purpose, and its outputs for them."""
    network = clone(network).set_params(
        hidden_layer_sizes=(neurons,) * layers,
        random_state=seed_for(seed, arm.number, repeat, layers, neurons),
    )
    X = make_normalizer("adjusted_minmax").fit_transform(arm.X)
    target_scaler = make_normalizer("adjusted_minmax").fit(arm.y[:, None])
    fitted = fit_quietly(network, X, target_scaler.transform(arm.y[:, None]))
    return fitted, target_scaler.inverse_transform(fitted.predict(X))[:, 0]


def _trial(network: Any, seed: int, arm: Arm, repeat: int, layers: int, neurons: int) -> dict:
    fitted, outputs = _replica(network, seed, arm, repeat, layers, neurons)
    return {**_scores(arm.y, outputs), "diverged": fitted.diverged_, "stalled": fitted.stalled_}


def _scores(targets: Array, outputs: Array) -> dict[str, float]:
    scores = regression_scores(targets, outputs, np.ones(len(targets)))
    return {"mse": scores["mse"], "squared_r": scores["r"] ** 2}


def _subsets(network: Any, targets: Array, outputs: Array) -> dict[str, Subset]:
    rows_by_subset = {**network.split_, "overall": np.arange(len(targets))}
    subsets = {}
    for name, rows in rows_by_subset.items():
        scores = regression_scores(targets[rows], outputs[rows], np.ones(len(rows)))
        subsets[name] = Subset(targets[rows], outputs[rows], scores)
    return subsets


def _winners(fits: pd.DataFrame) -> pd.DataFrame:
    """The fit with the lowest MSE in each search."""
    return fits.loc[fits.groupby(SEARCH, sort=False).mse.idxmin()]
