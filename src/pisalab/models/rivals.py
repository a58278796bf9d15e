"""The models of a comparison, each set up as a careful user of it would, and each in words."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from pisalab import network, words
from pisalab.display import listing
from pisalab.errors import InputError, choose
from pisalab.models import ensemble, rbf, splines, trees
from pisalab.models.ensemble import BaseEnsemble
from pisalab.models.rbf import BaseRBF
from pisalab.network.base import BaseNetwork
from pisalab.network.trainers import TRAINERS

#: Each rival's regressor and classifier.
KINDS: dict[str, tuple[Any, Any]] = {
    "constant": (DummyRegressor, DummyClassifier),
    "regression": (LinearRegression, partial(LogisticRegression, max_iter=1000)),
    "splines": (splines.SplineRegressor, splines.SplineClassifier),
    "network": (ensemble.NetworkEnsemble, ensemble.NetworkEnsembleClassifier),
    "forest": (trees.ForestRegressor, trees.ForestClassifier),
    "boosting": (trees.BoostingRegressor, trees.BoostingClassifier),
    "rbf": (rbf.RBFRegressor, rbf.RBFClassifier),
}
USUAL = [name for name in KINDS if name != "rbf"]


def rivals(
    models: Sequence[str] = (),
    hidden: Sequence[int] = (),
    transfer: str = "",
    trainer: str = "",
    normalizer: str = "",
    classify: bool = False,
) -> dict[str, Any]:
    """The estimators by name: those in ``models``, or all but ``rbf``, and always ``regression``.

    ``network`` is a `NetworkEnsemble`. With any of ``hidden``, ``transfer``, ``trainer`` and
    ``normalizer`` it is instead one `NetworkRegressor` with exactly those.

    >>> rivals(["network"], hidden=[20])["network"]
    NetworkRegressor(hidden_layer_sizes=(20,))
    >>> list(rivals(["rbf", "forest"]))
    ['regression', 'forest', 'rbf']
    """
    for name in models:
        choose("models", name, KINDS)
    chosen = {"regression", *(models or USUAL)}
    made = {name: kinds[classify]() for name, kinds in KINDS.items() if name in chosen}
    made["regression"] = make_pipeline(StandardScaler(), made["regression"])
    asked = {"transfer": transfer, "trainer": trainer, "normalizer": normalizer}
    given = {k: v for k, v in ({"hidden_layer_sizes": tuple(hidden)} | asked).items() if v}
    if given:
        if "network" not in made:
            raise InputError(
                "hidden, transfer, trainer and normalizer need network among the models."
            )
        made["network"] = _single_network(classify, given)
    return made


def _single_network(classify: bool, given: dict[str, Any]) -> Any:
    single = (network.NetworkClassifier if classify else network.NetworkRegressor)(**given)
    return make_pipeline(OnesAndTwos(), single) if single.normalizer == "median" else single


class OnesAndTwos(TransformerMixin, BaseEstimator):
    """Adds 1 to each dummy, which then has a median to divide by."""

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        self.n_features_in_, self.shift_ = X.shape[1], ((X == 0) | (X == 1)).all(axis=0)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return X + self.shift_


def describe(model: Any) -> str:
    """An estimator in words, from its parameters.

    >>> describe(rivals(hidden=[8, 4], trainer="scg")["network"])[:68]
    'one network with hidden layers of 8 and 4 TANSIG neurons, trained by'
    """
    last = model[-1] if isinstance(model, Pipeline) else model
    text = next((text for kind, text in WORDS.items() if isinstance(last, kind)), None)
    if text is None:
        return " ".join(repr(model).split())
    values = last.get_params()
    return text(values) if callable(text) else text.format(**values)


def _single_words(values: dict[str, Any]) -> str:
    sizes = np.atleast_1d(values["hidden_layer_sizes"]).tolist()
    layers = "a hidden layer" if len(sizes) == 1 else "hidden layers"
    stopped = values["validation_fraction"] and not TRAINERS[values["trainer"]].regularized
    stop = f"stopped on {values['validation_fraction']:.0%} held out"
    return (
        f"one network with {layers} of {listing(sizes)} {words.word(values['transfer'])} neurons, "
        f"trained by {words.word(values['trainer'])} and {stop if stopped else 'not stopped early'} "
        f"(normalization: {words.word(values['normalizer'] or 'zscore')})"
    )


def _rbf_words(values: dict[str, Any]) -> str:
    units = values["units"] or "a tuned number of"
    return (
        f"a radial basis function network of {units} normalized Gaussian units, placed by k-means"
    )


WORDS: dict[Any, Any] = {
    DummyRegressor: "a constant (the {strategy})",
    DummyClassifier: "a constant (the largest class)",
    LinearRegression: "linear regression",
    LogisticRegression: "logistic regression with a ridge penalty (C = {C:g})",
    splines.BaseSplines: (
        "additive regression on each predictor's ranks (cubic splines with {knots} knots, broken "
        "lines with up to {fine_knots}, and a tuned ridge penalty)"
    ),
    BaseEnsemble: (
        "an ensemble of {members} networks of {units} ReLU units beside a linear path (each input "
        "encoded as up to {ramps} ramps; Adam at a rate of {learning_rate:g}, with weight decay of "
        "up to {weight_decay:g} and early stopping)"
    ),
    BaseNetwork: _single_words,
    BaseRBF: _rbf_words,
    trees.BaseForest: (
        "a random forest ({trees} trees, {max_features:.0%} of the inputs at each split, leaves of "
        "at least {leaf}, and a tuned shrinkage of the splits)"
    ),
    trees.BaseBoosting: (
        "gradient boosting (trees of depth {depth}, {max_features:.0%} of the inputs at each "
        "split, a learning rate of {learning_rate:g}, and early stopping)"
    ),
}
