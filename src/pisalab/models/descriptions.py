"""Estimators in words, for a methods paragraph. The words come from the estimator's own arguments."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

from pisalab.display import listing
from pisalab.models.classics import SVM_TUNING_ROWS, BaseKNN, BaseSVM, BaseTree
from pisalab.models.ensemble import BaseEnsemble
from pisalab.models.fitted import last_step
from pisalab.models.penalized import BaseLasso, BaseRidge
from pisalab.models.rbf import BaseRBF
from pisalab.models.splines import BaseSplines
from pisalab.models.trees import MOST_COLUMNS, BaseBoosting, BaseForest
from pisalab.network.base import BaseNetwork
from pisalab.network.trainers import TRAINERS
from pisalab.words import word

RAMPS_SOURCE = (
    "Gorishniy, Y., Rubachev, I. and Babenko, A. (2022). On embeddings for numerical features in "
    "tabular deep learning. Advances in Neural Information Processing Systems, 35."
)
_COMMON_VALUES = (
    ", plus an indicator for each exact value that at least five rows share, in those predictors "
    "where such values improved held-out predictions"
)
_TEMPLATES = {
    DummyRegressor: "a constant (the {strategy})",
    DummyClassifier: "a constant (the largest class)",
    LinearRegression: "linear regression",
    LogisticRegression: "logistic regression with a ridge penalty (C = {C:g})",
    BaseRidge: "ridge regression on standardized inputs (a tuned penalty)",
    BaseLasso: "the lasso on standardized inputs (a tuned penalty)",
    BaseSVM: (
        "a support vector machine on standardized inputs (a Gaussian kernel, with its width and the "
        f"cost tuned on up to {SVM_TUNING_ROWS:,} rows)"
    ),
    BaseKNN: "k nearest neighbours on standardized inputs (a tuned k)",
    BaseTree: "one decision tree (CART, with a tuned number of leaves)",
    BaseSplines: (
        "additive regression on each predictor's ranks (cubic splines with {knots} knots, broken "
        "lines with up to {fine_knots}{common}, and a tuned ridge penalty)"
    ),
    BaseEnsemble: (
        "an ensemble of {members} networks of {units} ReLU units beside a linear path (each input "
        "encoded as up to {ramps} ramps{common}; Adam at a rate of {learning_rate:g}, with weight "
        "decay of up to {weight_decay:g} and early stopping)"
    ),
    BaseForest: (
        "a random forest ({trees} trees, {max_features:.0%} of the inputs at each split, leaves of "
        "at least {leaf}, and a tuned shrinkage of the splits)"
    ),
    BaseBoosting: (
        "gradient boosting (trees of depth {depth}, {max_features:.0%} of the inputs at each "
        "split, a learning rate of {learning_rate:g}, and early stopping; more than "
        f"{MOST_COLUMNS} inputs are first screened on the training rows)"
    ),
}


def describe(model: Any) -> str:
    """An estimator in words. One that pisalab does not know is given as Python prints it.

    >>> from pisalab import NetworkRegressor
    >>> describe(NetworkRegressor((8, 4), trainer="scg"))[:68]
    'one network with hidden layers of 8 and 4 TANSIG neurons, trained by'
    """
    estimator = last_step(model)
    if isinstance(estimator, BaseNetwork):
        return _describe_network(estimator)
    if isinstance(estimator, BaseRBF):
        units = estimator.units or "a tuned number of"
        return f"a radial basis function network of {units} normalized Gaussian units, placed by k-means"
    for kind, template in _TEMPLATES.items():
        if isinstance(estimator, kind):
            arguments = estimator.get_params()
            common = _COMMON_VALUES if arguments.get("common_values") else ""
            return template.format(common=common, **arguments)
    return " ".join(repr(model).split())


def sources(models: Iterable[Any]) -> list[str]:
    """The publications that a study of these models should cite."""
    if any(isinstance(last_step(model), BaseEnsemble) for model in models):
        return [RAMPS_SOURCE]
    return []


def _describe_network(network: BaseNetwork) -> str:
    sizes = np.atleast_1d(network.hidden_layer_sizes).tolist()
    layers = "a hidden layer" if len(sizes) == 1 else "hidden layers"
    if network.validation_fraction and not TRAINERS[network.trainer].regularized:
        stop = f"stopped on {network.validation_fraction:.0%} held out"
    else:
        stop = "not stopped early"
    normalization = word(network.normalizer or "zscore")
    return (
        f"one network with {layers} of {listing(sizes)} {word(network.transfer)} neurons, "
        f"trained by {word(network.trainer)} and {stop} (normalization: {normalization})"
    )
