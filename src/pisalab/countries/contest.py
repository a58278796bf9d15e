"""What the contests on country means share: the baselines, the scores and the count of stalls."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from pisalab.network import NetworkRegressor, StallWarning
from pisalab.words import word

Array = np.ndarray
REGRESSION = "regression"
CARRY_FORWARD = "carry_forward"  # the prediction that each mean stays as it was


def error_scores(
    mse: Mapping[str, Array], variance: Array, baselines: Sequence[str]
) -> dict[str, dict[str, Array]]:
    """Each model's ``mse``, its ``r2`` = 1 − MSE / variance, and its MSE minus each baseline's.

    >>> error_scores({"old": 4, "new": 1}, variance=10, baselines=["old"])["new"]
    {'mse': 1, 'r2': 0.9, 'minus_old': -3}
    """
    scores = {}
    for model, error in mse.items():
        scores[model] = {"mse": error, "r2": 1 - error / variance}
        for baseline in baselines:
            scores[model][f"minus_{baseline}"] = error - mse[baseline]
    return scores


def fit_quietly(model: Any, X: Any, y: Any, **fit_arguments: Any) -> Any:
    """A fitted copy. Stalls are common on so few rows, so they are counted and not warned of."""
    with warnings.catch_warnings(action="ignore", category=StallWarning):
        return clone(model).fit(X, y, **fit_arguments)


def stalls(fitted: Any) -> list[bool]:
    """Whether each network that was stopped early stalled, in a model or among its members.

    Bayesian regularization does not stop early, so its networks are not counted.
    """
    members = getattr(fitted, "estimators_", [fitted])
    networks = [member for member in members if isinstance(member, NetworkRegressor)]
    return [network.stalled_ for network in networks if network.trainer != "br"]


def stall_note(stalled: Sequence[bool]) -> str:
    """The share of these `stalls`, as a sentence for a table's note."""
    if not stalled:
        return ""
    return (
        f"Of the networks that were stopped early, {np.mean(stalled):.0%} stalled: they fitted "
        "their training rows worse than a straight line does."
    )


def model_in_words(model: str) -> str:
    """A model's name as the subject or object of a sentence.

    >>> model_in_words("bayesian"), model_in_words("regression")
    ('the Bayesian network', 'regression')
    """
    name = word(model)
    if "network" in name:
        return f"the {name}"
    return name
