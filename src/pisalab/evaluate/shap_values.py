"""SHAP values: each predictor's share in each prediction (Lundberg and Lee 2017).

Start from a background row, and put the explained row's values in its place, one predictor at a
time. A predictor's SHAP value is the mean change in the prediction at its turn, over the orders and
the background rows. So a row's values add up to its prediction minus the background's mean one.
"""

from itertools import permutations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from pisalab.evaluate.explain import leading_predictors
from pisalab.evaluate.explained_rows import Explained, Explanation, players_of
from pisalab.models.coalitions import Coalitions, mixed_predictions
from pisalab.models.fitted import Fitted
from pisalab.stats.metrics import average, variance

if TYPE_CHECKING:
    from pisalab.evaluate.heldout import HeldOut

Array = np.ndarray
OTHERS = "All other predictors"
ROUNDING = 1e-4  # as a share of the largest SHAP value
MOST_PLAYERS_IN_EVERY_ORDER = 4  # more get a random order and its reverse
TENTHS = np.linspace(0, 1, 11)[1:-1]
ONE_WAY = 0.8  # of an effect's ups and downs, what has to be left when they cancel


class Swarm(NamedTuple):
    """One predictor's points in a beeswarm. They are of single rows, so they are only ever drawn."""

    shap: Array
    rank: Array  # of the row's value, from 0 to 1; missing if it has none, or the values no order


def shap_values(fitted: Fitted, X: Array, background: Array, players: Array, seed: int) -> Array:
    """The SHAP values as rows × players. They are exact for up to four players."""
    coalitions, weights = _walks(players.max() + 1, len(background), np.random.default_rng(seed))
    return mixed_predictions(fitted, X, background, players, coalitions) @ weights


def shap_summary(
    held: "HeldOut", model: str, leading: int, rows: int
) -> tuple[pd.DataFrame, dict[str, Swarm]]:
    """A row and a swarm for each of the ``leading`` predictors, and one for all others together."""
    sample = held.sample
    places = leading_predictors(held, model, leading)
    players = players_of(len(sample.predictors), places)
    explanation = Explanation.of(held, model, shap_values, players, rows)
    positions, shap = explanation.rows

    arrays = sample.arrays()
    names = [*np.take(sample.predictors, places).tolist(), OTHERS][: len(shap)]
    ordered = np.full((len(names), len(arrays.X)), np.nan)  # the values, where they have an order
    higher = {}  # of two categories, the one that counts as the higher value
    for player, place in enumerate(places):
        if np.abs(shap[player]).max() <= ROUNDING * np.abs(shap).max():
            continue  # the model does not use it
        if arrays.categorical[place]:
            categories = sample.level_labels(names[player])
            if len(categories) != 2:
                continue
            higher[names[player]] = categories[1]
        ordered[player] = arrays.X[:, place]

    def statistic(explained: Explained, W: Array) -> dict:
        return {
            name: {"mean_abs": average(abs(effect), W), "direction": _correlation(x, effect, W)}
            for name, x, effect in zip(names, ordered[:, explained.positions], explained.values)
        }

    table = explanation.estimate(statistic, ["variable"])
    values = ordered[:, positions]
    weight = arrays.weight[positions]
    table["one_way"] = [_runs_one_way(x, effect, weight) for x, effect in zip(values, shap)]
    table["higher"] = [higher.get(name, "") for name in names]
    table["label"] = table.variable.map(sample.label)
    swarms = {name: Swarm(effect, _ranks(x)) for name, x, effect in zip(names, values, shap)}
    return table.sort_values("mean_abs", ascending=False, kind="stable", ignore_index=True), swarms


def _walks(n_players: int, n_background: int, rng: np.random.Generator) -> tuple[Coalitions, Array]:
    """The coalitions that the orders pass, and the weight of each in each player's SHAP value."""
    if n_players <= MOST_PLAYERS_IN_EVERY_ORDER:
        turns = np.tile(list(permutations(range(n_players))), (n_background, 1, 1))
    else:
        forwards = rng.permuted(np.tile(np.arange(n_players), (n_background, 1)), axis=1)
        turns = np.stack([forwards, n_players - 1 - forwards], axis=1)
    n_orders = turns.shape[1]

    # The axes are background rows × orders × steps × players. At step s, s players have had a turn.
    turns = turns[:, :, None, :]
    step = np.arange(n_players + 1)[:, None]
    members = (turns < step).reshape(-1, n_players)
    after_minus_before = (turns + 1 == step).astype(float) - (turns == step)
    weights = after_minus_before.reshape(-1, n_players) / (n_background * n_orders)
    background = np.arange(n_background).repeat(n_orders * (n_players + 1))

    # Orders share coalitions, and one prediction of each is enough.
    keys = np.column_stack([background, members])
    _, first, distinct = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    total_weights = np.zeros((len(first), n_players))
    np.add.at(total_weights, distinct, weights)
    return Coalitions(members[first], background[first]), total_weights


def _correlation(x: Array, y: Array, W: Array) -> Array:
    """The weighted correlation among the rows that have an x."""
    has_value = ~np.isnan(x)
    x = x[has_value]
    y = y[has_value]
    W = W[has_value]
    if len(np.unique(x)) < 2:
        return np.full(W.shape[1], np.nan)
    x = x - x.mean()
    covariance = average(x * y, W) - average(x, W) * average(y, W)
    return covariance / np.sqrt(variance(x, W) * variance(y, W))


def _runs_one_way(x: Array, shap: Array, weight: Array) -> bool:
    """Whether the mean SHAP value mostly rises, or mostly falls, from one tenth of x to the next."""
    rows = pd.DataFrame({"x": x, "weighted": shap * weight, "weight": weight}).dropna()
    if rows.x.nunique() > len(TENTHS):
        rows["x"] = np.searchsorted(rows.x.quantile(TENTHS), rows.x)
    sums = rows.groupby("x").sum()
    changes = np.diff(sums.weighted / sums.weight)
    return bool(abs(changes.sum()) > ONE_WAY * abs(changes).sum())


def _ranks(x: Array) -> Array:
    ranks = pd.Series(x).rank()
    return ((ranks - ranks.min()) / (ranks.max() - ranks.min())).to_numpy()
