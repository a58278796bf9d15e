"""A fitted model's predictions for mixed rows, which SHAP values and interactions are made of.

A *mixed row* has some predictors from a row that is explained, and the others from a *background*
row. In the language of game theory, the predictors are *players*, and those that come from the
explained row are a *coalition*.
"""

from typing import NamedTuple

import numpy as np

from pisalab.models.ensemble import BaseEnsemble
from pisalab.models.first_layer import FirstLayer
from pisalab.models.fitted import Fitted
from pisalab.network.scaling import chunks

Array = np.ndarray
MOST_CELLS = 2_000_000  # of mixed rows that are predicted in one call


class Coalitions(NamedTuple):
    """Ways to mix a row with background rows."""

    members: Array  # coalitions × players: whether the player comes from the explained row
    background: Array  # for each coalition, the number of the row that gives the other players


def mixed_predictions(
    fitted: Fitted, X: Array, background: Array, players: Array, coalitions: Coalitions
) -> Array:
    """The predictions as rows × coalitions. For classes, they are the chance of the last.

    ``players`` gives each predictor the number of its player. Several predictors may share one.
    """
    rows = fitted.prepare(X)
    background = fitted.prepare(background)
    player_of_column = players[fitted.prepare.sources()]
    if isinstance(fitted.model, BaseEnsemble):
        return _by_first_layer(fitted, rows, background, player_of_column, coalitions)

    is_from_row = coalitions.members[:, player_of_column]
    others = background[coalitions.background]
    predictions = np.empty((len(rows), len(others)))
    for chunk in chunks(len(rows), max(1, MOST_CELLS // others.size)):
        mixed = np.where(is_from_row, rows[chunk, None], others)
        outputs = fitted.outputs(mixed.reshape(-1, rows.shape[1]))
        predictions[chunk] = outputs.reshape(len(mixed), len(others), -1)[:, :, -1]
    return predictions


def _by_first_layer(
    fitted: Fitted, rows: Array, background: Array, player_of_column: Array, coalitions: Coalitions
) -> Array:
    """The same for the network, without building the mixed rows.

    Its first layer adds up a part for each player. So a mixed row's sums are the coalition's parts
    of the explained row, plus the other parts of the background row, which are the same for all.
    """
    layer = FirstLayer(fitted.model)
    members = coalitions.members.astype(np.float32)
    n_players = members.shape[1]

    from_background = np.empty((len(members), len(layer.bias)), np.float32)
    for number, parts in enumerate(layer.parts(background, player_of_column, n_players)):
        uses_row = coalitions.background == number
        from_background[uses_row] = (1 - members[uses_row]) @ parts + layer.bias

    predictions = np.empty((len(rows), len(members)))
    for number, parts in enumerate(layer.parts(rows, player_of_column, n_players)):
        sums = members @ parts
        sums += from_background
        predictions[number] = layer.prediction(sums)
    if fitted.classifies:
        return predictions
    return predictions.clip(*fitted.limits)
