"""A fitted model's predictions for mixed rows, which all its explanations are made of.

A *mixed row* has some predictors from a row that is explained, and the others from a *background*
row. In the language of game theory, the predictors are *players*, and those that come from the
explained row are a *coalition*.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pisalab.models.first_layer import FirstLayer, has_first_layer
from pisalab.models.fitted import Fitted
from pisalab.network.scaling import chunks

Array = np.ndarray
MOST_CELLS = 2_000_000  # of mixed rows that are predicted in one call


class Coalitions(NamedTuple):
    """Ways to mix a row with background rows."""

    members: Array  # coalitions × players: whether the player comes from the explained row
    background: Array  # for each coalition, the number of the row that gives the other players


class Shuffle(NamedTuple):
    """A way to mix rows with each other: each takes some prepared columns from its donor."""

    is_shuffled: Array  # for each prepared column
    donor: Array  # for each row, the number of the row that it takes them from


def shuffled_outputs(fitted: Fitted, X: Array, shuffles: Iterable[Shuffle]) -> Iterator[Array]:
    """`Fitted.outputs` for these rows, after each of the shuffles by itself."""
    rows = fitted.prepare(X)
    if has_first_layer(fitted.model):
        yield from _shuffled_by_first_layer(fitted, rows, shuffles)
        return
    for is_shuffled, donor in shuffles:
        shuffled = rows.copy()
        shuffled[:, is_shuffled] = rows[:, is_shuffled][donor]
        yield fitted.outputs(shuffled)


def _shuffled_by_first_layer(
    fitted: Fitted, rows: Array, shuffles: Iterable[Shuffle]
) -> Iterator[Array]:
    """The same for the network. Of its first layer, only what the shuffled columns add changes."""
    layer = FirstLayer(fitted.model)
    inputs = layer.inputs(rows)
    sums = layer.sums(inputs)
    for is_shuffled, donor in shuffles:
        contribution = layer.contribution(inputs, is_shuffled)
        change = contribution[donor] - contribution
        outputs = layer.predictions(sums + change)
        yield outputs.T if fitted.classifies else outputs[0].clip(*fitted.limits)


def mixed_predictions(
    fitted: Fitted, X: Array, background: Array, players: Array, coalitions: Coalitions
) -> Array:
    """The predictions as rows × coalitions. For classes, they are the chance of the last.

    ``players`` gives each predictor the number of its player. Several predictors may share one.
    """
    rows = fitted.prepare(X)
    background = fitted.prepare(background)
    player_of_column = players[fitted.prepare.sources()]
    if has_first_layer(fitted.model):
        return _mixed_by_first_layer(fitted, rows, background, player_of_column, coalitions)

    is_from_row = coalitions.members[:, player_of_column]
    others = background[coalitions.background]
    predictions = np.empty((len(rows), len(others)))
    for chunk in chunks(len(rows), max(1, MOST_CELLS // others.size)):
        mixed = np.where(is_from_row, rows[chunk, None], others)
        outputs = fitted.outputs(mixed.reshape(-1, rows.shape[1]))
        predictions[chunk] = outputs.reshape(len(mixed), len(others), -1)[:, :, -1]
    return predictions


def _mixed_by_first_layer(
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
    for number, parts in enumerate(_parts(layer, background, player_of_column, n_players)):
        uses_row = coalitions.background == number
        from_background[uses_row] = (1 - members[uses_row]) @ parts + layer.bias

    predictions = np.empty((len(rows), len(members)))
    for number, parts in enumerate(_parts(layer, rows, player_of_column, n_players)):
        sums = members @ parts
        sums += from_background
        predictions[number] = layer.predictions(sums)[-1]
    if fitted.classifies:
        return predictions
    return predictions.clip(*fitted.limits)


def _parts(layer: FirstLayer, X: Array, player_of_column: Array, n_players: int) -> Array:
    """What each player adds to each sum, as rows × players × sums, in single precision."""
    inputs = layer.inputs(X)
    parts = np.empty((len(X), n_players, len(layer.bias)), np.float32)
    for player in range(n_players):
        parts[:, player] = layer.contribution(inputs, player_of_column == player)
    return parts
