"""Which pairs of predictors a model lets depend on each other (Friedman and Popescu 2008)."""

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pisalab.datasets.sample import FEWEST_SHOWN, Sample
from pisalab.evaluate.explain import GRID_ROWS, grid_points, mean_over_folds, mean_predictions
from pisalab.evaluate.explained_rows import Explained, Explanation, players_of
from pisalab.models.coalitions import Coalitions, mixed_predictions
from pisalab.models.fitted import Fitted
from pisalab.stats.metrics import variance

if TYPE_CHECKING:
    from pisalab.evaluate.heldout import HeldOut

Array = np.ndarray
EXPLAINED_ROWS = 400
SMALLEST_CHANCE = 0.001  # keeps the log odds of a sure answer finite
MOST_LINES = 4  # in a picture
THIRDS = ["Lowest third", "Middle third", "Highest third"]


def strengths(held: "HeldOut", model: str, predictors: Sequence[str]) -> pd.DataFrame:
    """A row for each pair of these predictors, the strongest first.

    ``strength`` is the variance of what the pair's partial dependence adds to the two single ones,
    as a share of the variance of the predictions. For classes, these are in log odds.
    """
    sample = held.sample
    places = [sample.predictors.index(name) for name in predictors]
    players = players_of(len(sample.predictors), places)
    names = [*predictors, None][: players.max() + 1]  # None stands for all other predictors

    def statistic(explained: Explained, W: Array) -> dict:
        predicted, *additions = explained.values
        total = variance(predicted, W)
        rows = {}
        for pair, added in zip(combinations(names, 2), additions):
            if None not in pair:
                rows[pair] = {"strength": variance(added, W) / total}
        return rows

    explanation = Explanation.of(held, model, _additions, players, EXPLAINED_ROWS)
    table = explanation.estimate(statistic, ["first", "second"])
    return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)


def _additions(fitted: Fitted, X: Array, background: Array, players: Array, _: int) -> Array:
    """For each row, its prediction, and then what each pair of players adds to its two members."""
    n_players = players.max() + 1
    first, second = np.triu_indices(n_players, 1)
    alone = np.eye(n_players, dtype=bool)
    nobody = np.zeros(n_players, bool)
    members = np.vstack([nobody, ~nobody, alone, alone[first] | alone[second]])
    coalitions = Coalitions(
        members=np.tile(members, (len(background), 1)),
        background=np.arange(len(background)).repeat(len(members)),
    )
    predictions = mixed_predictions(fitted, X, background, players, coalitions)
    if fitted.classifies:
        chance = predictions.clip(SMALLEST_CHANCE, 1 - SMALLEST_CHANCE)
        predictions = np.log(chance / (1 - chance))
    means = predictions.reshape(len(X), len(background), -1).mean(axis=1)
    baseline, predicted, singles, pairs = np.split(means, [1, 2, 2 + n_players], axis=1)
    return np.hstack([predicted, pairs - singles[:, first] - singles[:, second] + baseline])


def pair_curves(held: "HeldOut", model: str, first: str, second: str) -> pd.DataFrame:
    """The partial dependence on one of two predictors, with a curve for each level of the other.

    The one with more values is the ``variable`` along the curves. The intervals are a jackknife's.
    """
    sample = held.sample
    variable, other = sorted([first, second], key=lambda name: -sample.frame[name].nunique())
    place = sample.predictors.index(variable)
    other_place = sample.predictors.index(other)
    arrays = sample.arrays()
    grid = grid_points(arrays.X[:, place], arrays.categorical[place])
    rng = np.random.default_rng(held.seed)
    rows = arrays.rows(rng.permutation(len(arrays.X))[:GRID_ROWS])

    levels = _levels(sample, other)
    curves = np.empty((held.folds, len(levels), len(grid)))
    for line, values in enumerate(levels.values()):
        rows.X[:, other_place] = rng.choice(values, len(rows.X))
        for fold, fitted in enumerate(held.fitted[model]):
            curves[fold, line] = mean_predictions(fitted, rows, place, grid)
    by_fold = curves.reshape(held.folds, -1)
    centred = by_fold - by_fold.mean(axis=1, keepdims=True)

    categories = np.full(len(grid), "")
    if arrays.categorical[place]:
        categories = np.take(sample.level_labels(variable), grid.astype(int))
    columns = {
        "variable": variable,
        "label": sample.label(variable),
        "value": np.tile(grid, len(levels)),
        "category": np.tile(categories, len(levels)),
        "other": other,
        "other_label": sample.label(other),
        "level": np.repeat(list(levels), len(grid)),
    }
    return pd.DataFrame(columns | mean_over_folds(centred))


def _levels(sample: Sample, name: str) -> dict[str, Array]:
    """The values of a predictor's thirds, or else of its most frequent categories, by their names."""
    arrays = sample.arrays()
    place = sample.predictors.index(name)
    x = pd.Series(arrays.X[:, place]).dropna()
    if not arrays.categorical[place] and x.nunique() > MOST_LINES:
        return dict(zip(THIRDS, np.array_split(np.sort(x), len(THIRDS))))
    counts = x.value_counts()
    frequent = sorted(counts.index[counts >= FEWEST_SHOWN][:MOST_LINES])
    if arrays.categorical[place]:
        categories = sample.level_labels(name)
        return {categories[int(code)]: np.array([code]) for code in frequent}
    return {f"{value:g}": np.array([value]) for value in frequent}
