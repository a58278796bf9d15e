"""The stopping rule that all trainers share."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pisalab.network.objective import Objective
from pisalab.network.trainers import MU_MAX, State


class Stops(NamedTuple):
    max_epochs: int = 1000
    goal: float = 0.0
    min_grad: float = 1e-7
    max_fail: int = 6


class Trained(NamedTuple):
    best: State
    best_epoch: int
    reason: str
    history: pd.DataFrame
    last: State


def train(
    states: Iterator[State],
    stops: Stops,
    validation: Objective | None = None,
    test: Objective | None = None,
    keep_last: bool = False,
) -> Trained:
    """Follow a trainer until a stop, and return its best state.

    The best has the lowest validation error or, with no validation rows, the lowest training
    error. ``keep_last`` is for a trainer that raises its training error on purpose.
    """
    history: list[tuple[float, ...]] = []
    lowest, fails, reason = math.inf, 0, None
    with np.errstate(all="ignore"):  # an overflow ends as the stop "diverged"
        np.setbufsize(
            16
        )  # for this block: NumPy would copy short rows, to join them into long ones
        while reason is None:
            state, epoch = next(states), len(history)
            held_out = [part.error(state.w) if part else math.nan for part in (validation, test)]
            history.append((state.error, *held_out, state.gradient))
            score = held_out[0] if validation else state.error
            if epoch == 0 or score < lowest or (keep_last and math.isfinite(score)):
                best, best_epoch, lowest, fails = state, epoch, score, 0
            elif validation and score > lowest:
                fails += 1
            reason = _reason(state, epoch, fails, stops)
    # A run-away error trips the validation stop or the epoch limit long before it overflows.
    if not keep_last and state.error > 10 * history[0][0]:
        reason = "diverged"
    table = pd.DataFrame(np.array(history), pd.RangeIndex(len(history), name="epoch"), _COLUMNS)
    return Trained(best, best_epoch, reason, table, state)


_COLUMNS = pd.Index(["training", "validation", "test", "gradient"])


def _reason(state: State, epoch: int, fails: int, stops: Stops) -> str | None:
    if not math.isfinite(state.error + state.gradient):
        return "diverged"
    if state.error <= stops.goal:
        return "goal"
    if epoch >= stops.max_epochs:
        return "epochs"
    if state.gradient <= stops.min_grad:
        return "gradient"
    if state.mu > MU_MAX:
        return "mu"
    return "validation" if fails >= stops.max_fail else None
