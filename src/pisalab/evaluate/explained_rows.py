"""A model's explanation of some held-out rows, and intervals for statistics of it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from pisalab.compute.workers import run, seed_for
from pisalab.stats.cross_validation import held_out_estimates
from pisalab.stats.intervals import interval_table
from pisalab.stats.survey import by_cell

if TYPE_CHECKING:
    from pisalab.evaluate.heldout import HeldOut

Array = np.ndarray
BACKGROUND_ROWS = 100
JACKKNIFE_SHARE = 0.1  # of the rows, which every fold's fit explains
FEWEST_JACKKNIFE_ROWS = 50


class Explained(NamedTuple):
    """Some rows of a sample, with what explains each."""

    positions: Array  # of the rows in the sample
    values: Array  # with a column for each row


class Explanation(NamedTuple):
    """Rows that are explained by the fit that held them out, and a few that all fits explain."""

    held: "HeldOut"
    rows: Explained
    by_each_fit: list[Explained]

    @classmethod
    def of(
        cls, held: "HeldOut", model: str, explain: Callable[..., Array], players: Array, rows: int
    ) -> Self:
        """``explain(fitted, X, background, players, seed)`` for at most so many random ``rows``.

        A fit's background rows come from its training folds, each with the chance of its weight.
        """
        arrays = held.sample.arrays()
        fold_of_row = held.fold_of_row[0]
        fits = held.fitted[model]
        rng = np.random.default_rng(held.seed)
        drawn = rng.permutation(len(fold_of_row))[:rows]
        few = drawn[: max(FEWEST_JACKKNIFE_ROWS, round(JACKKNIFE_SHARE * len(drawn)))]

        def background(weight: Array) -> Array:
            return arrays.X[rng.choice(len(weight), BACKGROUND_ROWS, p=weight / weight.sum())]

        shared_background = background(arrays.weight)
        tasks = [(fitted, arrays.X[few], shared_background, players, held.seed) for fitted in fits]
        for fold in np.unique(fold_of_row[drawn]):
            X = arrays.X[drawn[fold_of_row[drawn] == fold]]
            training = background(arrays.weight * (fold_of_row != fold))
            tasks.append((fits[fold], X, training, players, seed_for(held.seed, fold)))
        results = run(explain, tasks, "explanations", **held.workers)

        by_fold = drawn[np.argsort(fold_of_row[drawn], kind="stable")]
        held_out = Explained(by_fold, np.concatenate(results[len(fits) :]).T)
        return cls(held, held_out, [Explained(few, values.T) for values in results[: len(fits)]])

    def estimate(self, statistic: Callable[..., dict], keys: Sequence[str]) -> pd.DataFrame:
        """A table of ``statistic(explained, W)``, with 95% intervals.

        Its variance is the survey's, for who was explained, plus a jackknife's over the folds'
        fits, for who was trained on. Satterthwaite's rule joins their degrees of freedom.
        """

        def of_all_weights(explained: Any, W: Array) -> dict:
            return statistic(explained, W[explained.positions])

        cells = by_cell(of_all_weights)
        weightings = self.held.weightings
        with np.errstate(divide="ignore", invalid="ignore"):  # a predictor may be constant here
            table = held_out_estimates(cells, [self.rows], [], weightings, self.held.groups)
            results = [
                cells(explained, weightings.weights[:, :1]) for explained in self.by_each_fit
            ]
        by_fit = np.array([np.concatenate(list(result.values())) for result in results])
        training_df = len(by_fit) - 1
        training = training_df * np.nan_to_num(by_fit.var(axis=0))
        sampling = table.se**2
        total = sampling + training
        df = total**2 / (sampling**2 / table.df + training**2 / training_df)
        return interval_table(table.assign(se=np.sqrt(total), df=df.fillna(np.inf)), keys)


def players_of(n_predictors: int, leading: Sequence[int]) -> Array:
    """The player of each predictor. The ``leading`` ones play alone, and all others as one."""
    players = np.full(n_predictors, len(leading))
    players[list(leading)] = np.arange(len(leading))
    return players
