"""The stopping rule that all trainers share."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pisalab.network.objective import Objective
from pisalab.network.trainers import MU_MAX, State

TOOLBOX_MAX_FAIL = 6
DIVERGED_GROWTH = 10  # a training error that ends this many times its start has diverged
SMALL_BUFFER = 16  # numbers: with its default, NumPy copies short rows to join them into long ones
HISTORY_COLUMNS = pd.Index(["training", "validation", "test", "gradient"])


class Stops(NamedTuple):
    """When to stop: at this epoch, training error or gradient, or after this many failures.

    A failure is an epoch whose validation error is above the best so far. A new best clears them.
    """

    max_epochs: int = 1000
    goal: float = 0.0
    min_grad: float = 1e-7
    max_fail: int = TOOLBOX_MAX_FAIL


class Trained(NamedTuple):
    """The best and the last state, why training stopped, and the errors of every epoch."""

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
    lowest_error = math.inf
    failures = 0
    reason = None
    with np.errstate(all="ignore"):  # an overflow ends as the stop "diverged"
        np.setbufsize(SMALL_BUFFER)  # errstate restores it at the end of this block
        while reason is None:
            epoch = len(history)
            state = next(states)
            validation_error = validation.error(state.w) if validation else math.nan
            test_error = test.error(state.w) if test else math.nan
            history.append((state.error, validation_error, test_error, state.gradient))

            error = validation_error if validation else state.error
            if epoch == 0 or error < lowest_error or (keep_last and math.isfinite(error)):
                best = state
                best_epoch = epoch
                lowest_error = error
                failures = 0
            elif validation and error > lowest_error:
                failures += 1
            reason = _stop_reason(state, epoch, failures, stops)

    # A run-away error trips the validation stop or the epoch limit long before it overflows.
    first_error = history[0][0]
    if not keep_last and state.error > DIVERGED_GROWTH * first_error:
        reason = "diverged"
    epochs = pd.RangeIndex(len(history), name="epoch")
    table = pd.DataFrame(np.array(history), index=epochs, columns=HISTORY_COLUMNS)
    return Trained(best, best_epoch, reason, table, last=state)


def _stop_reason(state: State, epoch: int, failures: int, stops: Stops) -> str | None:
    """The first stop that applies, in the toolbox's order, or None to go on."""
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
    if failures >= stops.max_fail:
        return "validation"
    return None
