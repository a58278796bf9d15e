"""Which rows of a target are training rows too, so that no model is scored on a row it has seen."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

Array = np.ndarray
NO_TWIN = -1
DECIMALS = 4  # a file saved in another format may have lost the later ones
#: Rows agree by chance too. A copy shows as this many times the chance rate, at this level.
TIMES_CHANCE = 2
LEVEL = 0.001


def training_twins(training_X: Array, training_y: Array, X: Array, y: Array) -> Array:
    """For each row of a target, the training row that it repeats, or `NO_TWIN`.

    A row repeats one with the same predictors and outcome, or else with the same predictors, but
    only if such agreement is far more common than it is among the training rows themselves.

    >>> training = np.arange(100.0)[:, None]
    >>> target = training + 50
    >>> training_twins(training, training[:, 0], target, target[:, 0])[48:52].tolist()
    [98, 99, -1, -1]
    """
    twins = _twins(np.column_stack([training_X, training_y]), np.column_stack([X, y]))
    is_left = twins == NO_TWIN
    twins[is_left] = _twins(training_X, X[is_left])
    return twins


def _twins(training: Array, rows: Array) -> Array:
    training_keys = _keys(training)
    first_rows = training_keys.drop_duplicates()
    row_of_key = pd.Series(first_rows.index, first_rows.to_numpy())
    twins = _keys(rows).map(row_of_key).fillna(NO_TWIN).to_numpy(int, copy=True)

    # The share of training rows that have a twin estimates the chance that a new row has one.
    with_twin = training_keys.duplicated(keep=False).sum()
    chance = (with_twin + 1) / (len(training) + 1)
    highest_chance = min(TIMES_CHANCE * chance, (1 + chance) / 2)
    count = np.sum(twins != NO_TWIN)
    if count and bdtrc(count - 1, len(rows), highest_chance) < LEVEL:
        return twins
    return np.full(len(rows), NO_TWIN)


def _keys(values: Array) -> pd.Series:
    rounded = np.round(values, DECIMALS) + 0.0  # the sum turns −0 into 0
    filled = np.nan_to_num(rounded, nan=np.inf)
    return pd.util.hash_pandas_object(pd.DataFrame(filled), index=False)
