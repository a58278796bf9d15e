"""Aksu, Güzeller and Eser (2019): their design, and a replica of what they did in MATLAB."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone

from pisalab.datasets.papers_data import is_papers_data
from pisalab.datasets.published import published
from pisalab.datasets.sample import Arrays, Sample
from pisalab.normalize import make_normalizer
from pisalab.stats.metrics import regression_scores

CITATION = (
    "Aksu, G., Güzeller, C. O., and Eser, M. T. (2019). The effect of the normalization method used "
    "in different sample sizes on the success of artificial neural network model. International "
    "Journal of Assessment Tools in Education, 6(2), 170–192. doi:10.21449/ijate.479404"
)
METHODS = ["zscore", "minmax", "median", "adjusted_minmax"]
WITH_RAW = [*METHODS, "none"]
BEST = "adjusted_minmax"  # by the paper's conclusion
SIZES = [250, 500, 1000, 1500, 2000]
CUT = 425.0  # Turkey's mean in science
NORMALITY_SIZE = 1000
NETWORK = {
    "hidden_layer_sizes": (10,),
    "trainer": "lm",
    "max_epochs": 500,
    "validation_fraction": 0.2,
}


def is_original(sample: Sample) -> bool:
    """Whether these are the paper's real students and variables, and not the stand-in for them."""
    return is_papers_data(sample) and not sample.synthetic


def is_papers_network(network: Any) -> bool:
    """Whether a network is the paper's in all but its normalizer and its seed."""
    ours = network.get_params()
    theirs = type(network)(**NETWORK).get_params()
    compared = theirs.keys() - {"normalizer", "random_state"}
    return all(ours[name] == theirs[name] for name in compared)


def is_papers_study(sample: Sample, network: Any) -> bool:
    """Whether results can be set beside the printed ones: the same students, network and cut."""
    return is_original(sample) and is_papers_network(network) and sample.cut in (None, CUT)


def default_cut(sample: Sample) -> float | None:
    """The paper's cut on its data, none if the outcome is a class already, and else the median."""
    if sample.class_names:
        return None
    if is_papers_data(sample):
        return CUT
    return sample.frame[sample.outcome].median()


def printed(table: str) -> pd.DataFrame:
    """The paper's tables of ``normality``, ``regression`` or ``classification``."""
    return published(f"aksu2019_{table}")


def interpolated(sample: Sample) -> Sample:
    """The sample as the authors appear to have had it.

    Missing values are interpolated down the file, and there are no weights and no schools.
    """
    frame = sample.frame.copy()
    frame[sample.variables] = frame[sample.variables].interpolate(limit_direction="both")
    return replace(sample, frame=frame, roles=replace(sample.roles, weight=None, group=None))


def normality_rows(sample: Sample) -> pd.DataFrame:
    """The values that the paper appears to have tested for normality. Other data have none."""
    if not is_papers_data(sample):
        return pd.DataFrame()
    return interpolated(sample).frame[sample.variables].head(NORMALITY_SIZE)


def first_rows(design: Arrays, n: int, seed: int) -> tuple[Arrays, Arrays]:
    """The ``rows`` of a `sweep` by the paper's protocol. The toolbox holds out some of them itself."""
    return design.rows(np.arange(n)), design.rows(np.arange(0))


class Replica(BaseEstimator):
    """A network in MATLAB's toolbox, on data that were normalized beforehand.

    The normalizer learns from ``all_rows``, held-out ones included, on purpose: that is what the
    paper did. The toolbox then scales the data again.
    """

    def __init__(self, network: Any, method: str, all_rows: Arrays) -> None:
        self.network = network
        self.method = method
        self.all_rows = all_rows

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Normalize and train. A target of pass or fail stays 0 or 1."""
        target_method = "none" if self.all_rows.y.dtype == bool else self.method
        self.inputs_ = make_normalizer(self.method).fit(self.all_rows.X)
        self.target_ = make_normalizer(target_method).fit(self.all_rows.y.reshape(-1, 1))
        inputs = self.inputs_.transform(X)
        target = self.target_.transform(np.reshape(y, (-1, 1)))
        self.network_ = clone(self.network).fit(inputs, target)
        # `sweep` looks for these on the model that it is given.
        self.split_ = self.network_.split_
        self.history_ = self.network_.history_
        self.n_epochs_ = self.network_.n_epochs_
        self.diverged_ = self.network_.diverged_
        self.stalled_ = self.network_.stalled_
        return self

    def outputs(self, X: np.ndarray) -> np.ndarray:
        """The network's outputs, in the target's original units."""
        scaled = self.network_.predict(self.inputs_.transform(X))
        return self.target_.inverse_transform(scaled)[:, 0]


class ScoreReplica(RegressorMixin, Replica):
    """The replica that predicts a score."""

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The predicted scores."""
        return self.outputs(X)


class PassReplica(ClassifierMixin, Replica):
    """The same network, fitted to a target of 0 or 1."""

    classes_ = np.array([False, True])

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """The output read as the probability of a pass, after that of a fail."""
        passing = self.outputs(X)
        return np.column_stack([1 - passing, passing])


def replicas(network: Any, methods: list[str], sample: Sample, rows: int) -> Mapping[str, Replica]:
    """A replica for each method, normalized on the first ``rows`` of the `interpolated` sample.

    They are at least the paper's 2,000, so that a sweep of fewer sizes gives the same fits.
    """
    all_rows = sample.arrays().rows(np.arange(max(rows, *SIZES)))
    replica = ScoreReplica if sample.cut is None else PassReplica
    return {method: replica(network, method, all_rows) for method in methods}


class Subset(NamedTuple):
    """The targets and outputs of some rows in one run, with their `regression_scores`."""

    target: np.ndarray
    output: np.ndarray
    scores: dict[str, float]


def single_run(replica: Replica, sample: Sample, n: int, seed: int) -> dict[str, Subset]:
    """One fit to the first n rows, by subset: what the toolbox's regression plots show."""
    rows, _ = first_rows(sample.arrays(), n, seed)
    fitted = clone(replica).set_params(network__random_state=seed).fit(rows.X, rows.y)
    subsets = {}
    for name, members in {**fitted.split_, "overall": np.arange(n)}.items():
        target = rows.y[members]
        output = fitted.outputs(rows.X[members])
        scores = regression_scores(target, output, np.ones(len(members)))
        subsets[name] = Subset(target, output, scores)
    return subsets
