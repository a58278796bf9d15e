"""Estimators in words, for a methods paragraph. The words come from the estimator's own arguments."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

from pisalab.display import capitalized, listing
from pisalab.models.classics import SVM_TUNING_ROWS, BaseKNN, BaseSVM, BaseTree
from pisalab.models.ensemble import BaseEnsemble
from pisalab.models.fitted import last_step
from pisalab.models.penalized import BaseLasso, BaseRidge
from pisalab.models.rbf import BaseRBF
from pisalab.models.splines import BaseSplines
from pisalab.models.trees import BaseBoosting, BaseForest
from pisalab.network.base import BaseNetwork
from pisalab.network.trainers import TRAINERS
from pisalab.words import word

RAMPS_SOURCE = (
    "Gorishniy, Y., Rubachev, I. and Babenko, A. (2022). On embeddings for numerical features in "
    "tabular deep learning. Advances in Neural Information Processing Systems, 35."
)


class Description(NamedTuple):
    """What kind of model it is, and what it has."""

    kind: str
    details: str = ""

    def phrase(self) -> str:
        """Both, as one part of a sentence."""
        return f"{self.kind}, with {self.details}" if self.details else self.kind

    def sentence(self, subject: str) -> str:
        """What there is to say of the model that goes by this name. That may be nothing.

        >>> forest = Description("a random forest", "9 trees")
        >>> forest.sentence("the random forest"), forest.sentence("mine")
        ('The random forest had 9 trees.', 'Mine was a random forest, with 9 trees.')
        """
        is_named_by_kind = self.kind.removeprefix("a ") in subject
        subject = capitalized(subject)
        if is_named_by_kind and self.details:
            return f"{subject} had {self.details}."
        if is_named_by_kind:
            return ""
        return f"{subject} was {self.phrase()}."


_TEMPLATES = {
    DummyRegressor: Description("the {strategy} of the training outcomes"),
    DummyClassifier: Description("the largest class of the training rows"),
    LinearRegression: Description("linear regression"),
    LogisticRegression: Description("logistic regression", "a ridge penalty (C = {C:g})"),
    BaseRidge: Description("ridge regression", "standardized inputs and a tuned penalty"),
    BaseLasso: Description("a lasso", "standardized inputs and a tuned penalty"),
    BaseSVM: Description(
        "a support vector machine",
        "standardized inputs and a Gaussian kernel, whose width was tuned with the cost on up to "
        f"{SVM_TUNING_ROWS:,} rows",
    ),
    BaseKNN: Description("a nearest neighbours model", "standardized inputs and a tuned k"),
    BaseTree: Description("a decision tree", "CART's splits and a tuned number of leaves"),
    BaseSplines: Description(
        "regression with splines",
        "a curve of each predictor's ranks (a cubic spline with {knots} knots, plus a broken line "
        "with up to {fine_knots}) and a tuned ridge penalty",
    ),
    BaseEnsemble: Description(
        "an ensemble of {members} networks of {units} ReLU units beside a linear path",
        "each input encoded as up to {ramps} ramps, and training by Adam (a rate of "
        "{learning_rate:g}, weight decay of up to {weight_decay:g}, and early stopping)",
    ),
    BaseForest: Description(
        "a random forest",
        "{trees} trees, {max_features:.0%} of the inputs at each split, leaves of at least {leaf} "
        "rows, and a tuned shrinkage of the splits",
    ),
    BaseBoosting: Description(
        "gradient boosting",
        "trees of depth {depth}, {max_features:.0%} of the inputs at each split, a learning rate of "
        "{learning_rate:g}, and early stopping",
    ),
}


def describe(model: Any) -> Description:
    """An estimator in words. One that pisalab does not know is given as Python prints it.

    >>> from pisalab import NetworkRegressor
    >>> describe(NetworkRegressor((8, 4), trainer="scg")).kind[:68]
    'one network with hidden layers of 8 and 4 TANSIG neurons, trained by'
    """
    estimator = last_step(model)
    if isinstance(estimator, BaseNetwork):
        return Description(_describe_network(estimator))
    if isinstance(estimator, BaseRBF):
        units = estimator.units or "a tuned number of"
        details = f"{units} normalized Gaussian units, placed by k-means"
        return Description("a radial basis function network", details)
    for kind, template in _TEMPLATES.items():
        if isinstance(estimator, kind):
            arguments = estimator.get_params()
            return Description(*(text.format(**arguments) for text in template))
    return Description(" ".join(repr(model).split()))


def settings_of(model: Any) -> dict[str, Any]:
    """The estimator's own arguments, but for its seed, which every fold sets anew."""
    arguments = last_step(model).get_params(deep=False)
    return {name: value for name, value in arguments.items() if name != "random_state"}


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
