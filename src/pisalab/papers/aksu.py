"""Aksu, Güzeller and Eser (2019): their design, and a replica of what they did in MATLAB."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone

from pisalab.datasets.papers_data import is_papers_data
from pisalab.datasets.published import published
from pisalab.datasets.sample import Arrays, Sample
from pisalab.normalize import make_normalizer

CITATION = (
    "Aksu, G., Güzeller, C. O., and Eser, M. T. (2019). The effect of the normalization method used "
    "in different sample sizes on the success of artificial neural network model. International "
    "Journal of Assessment Tools in Education, 6(2), 170–192. doi:10.21449/ijate.479404"
)
METHODS = ["zscore", "minmax", "median", "adjusted_minmax"]
WITH_RAW = [*METHODS, "none"]
BEST = "adjusted_minmax"
SIZES = [250, 500, 1000, 1500, 2000]
CUT = 425.0
NETWORK = {
    "hidden_layer_sizes": (10,),
    "trainer": "lm",
    "max_epochs": 500,
    "validation_fraction": 0.2,
}


def is_original(sample: Sample) -> bool:
    """Whether results can be set beside those that the paper printed."""
    return is_papers_data(sample) and not sample.synthetic


def is_papers_network(network: Any) -> bool:
    """Whether a network is the paper's in all but its normalizer, and its seed."""
    ours, theirs = network.get_params(), type(network)(**NETWORK).get_params()
    return all(
        ours[name] == theirs[name] for name in theirs.keys() - {"normalizer", "random_state"}
    )


def printed(table: str) -> pd.DataFrame:
    """The paper's tables of ``normality``, ``regression`` or ``classification``."""
    return published(f"aksu2019_{table}")


def interpolated(sample: Sample) -> Sample:
    """The sample as the authors appear to have had it: gaps filled down the file, and no weights."""
    frame = sample.frame.copy()
    frame[sample.variables] = frame[sample.variables].interpolate(limit_direction="both")
    return replace(sample, frame=frame, roles=replace(sample.roles, weight=None, group=None))


def first_rows(design: Arrays, n: int, seed: int) -> tuple[Arrays, Arrays]:
    """The ``rows`` of a `sweep` by the paper's protocol. The toolbox holds out some of them itself."""
    return design.rows(np.arange(n)), design.rows(np.arange(0))


class Replica(BaseEstimator):
    """A network in MATLAB's toolbox, on data that were normalized beforehand.

    The normalizer learns from all of ``block``, held-out rows included, on purpose: that is what
    the paper did. The toolbox then scales the data again.
    """

    def __init__(self, network: Any, method: str, block: Arrays) -> None:
        self.network, self.method, self.block = network, method, block

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        scores = self.block.y.dtype != bool
        self.inputs_ = make_normalizer(self.method).fit(self.block.X)
        self.target_ = make_normalizer(self.method if scores else "none").fit(np.c_[self.block.y])
        fit = clone(self.network).fit(self.inputs_.transform(X), self.target_.transform(np.c_[y]))
        self.split_, self.history_, self.n_epochs_ = fit.split_, fit.history_, fit.n_epochs_
        self.network_, self.diverged_, self.stalled_ = fit, fit.diverged_, fit.stalled_
        return self

    def outputs(self, X: np.ndarray) -> np.ndarray:
        scaled = self.network_.predict(self.inputs_.transform(X))
        return self.target_.inverse_transform(scaled)[:, 0]


class ScoreReplica(RegressorMixin, Replica):
    predict = Replica.outputs


class PassReplica(ClassifierMixin, Replica):
    """The same network, fitted to a target of 0 or 1."""

    classes_ = np.array([False, True])

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([1 - (outputs := self.outputs(X)), outputs])


def replicas(network: Any, methods: list[str], sample: Sample, rows: int) -> Mapping[str, Replica]:
    """A replica for each method, normalized on the first ``rows`` of the `interpolated` sample."""
    block = sample.arrays().rows(np.arange(max(rows, max(SIZES))))
    kind = ScoreReplica if sample.cut is None else PassReplica
    return {method: kind(network, method, block) for method in methods}
