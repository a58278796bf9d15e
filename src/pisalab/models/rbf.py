"""Radial basis function networks, after SPSS's description of its own."""

from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.utils import check_scalar

from pisalab.models.marginals import centre_and_scale
from pisalab.models.parts import TINY, Rows, softmax
from pisalab.models.ridge import Ridge, best_ridge, ridge_predictions
from pisalab.models.tuning import SelfTuning, SelfTuningClassifier, SelfTuningRegressor
from pisalab.network.layers import Array

UNITS = (2, 4, 8, 16, 32, 64, 128)
OVERLAPS = (0.5, 1, 2)  # a unit's width, in radii of its cluster
K_MEANS_STEPS = 20


class Candidate(NamedTuple):
    """A hidden layer, with the best output weights for it."""

    centres: Array
    widths: Array
    ridge: Ridge


@dataclass(eq=False, repr=False)
class BaseRBF(SelfTuning):
    """The network on a matrix of targets. See `RBFRegressor` for the parameters."""

    units: int | None = None

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        self.centre_, self.scale_ = centre_and_scale(rows.X, rows.weight)
        standardized = (rows.X - self.centre_) / self.scale_
        n_distinct = len(np.unique(standardized, axis=0))
        candidates = []
        for units in self._units_to_try(n_distinct):
            centres, radii = _place_units(standardized, rows.weight, units, rng)
            for overlap in OVERLAPS:
                widths = overlap * radii
                ridge = best_ridge(_activations(standardized, centres, widths), rows)
                candidates.append(Candidate(centres, widths, ridge))
        best = min(candidates, key=lambda candidate: candidate.ridge.loss)
        self.centres_ = best.centres
        self.widths_ = best.widths
        self.n_units_ = len(best.centres)
        self.coefficients_ = best.ridge.coefficients

    def _units_to_try(self, n_distinct: int) -> list[int]:
        """The sizes of the hidden layer, none with more units than there are distinct rows."""
        if self.units is None:
            return sorted({min(units, n_distinct) for units in UNITS})
        check_scalar(self.units, "units", Integral, min_val=1)
        return [min(self.units, n_distinct)]

    def _outputs(self, X: Array) -> Array:
        standardized = (X - self.centre_) / self.scale_
        activations = _activations(standardized, self.centres_, self.widths_)
        return ridge_predictions(self.coefficients_, activations)


class RBFRegressor(SelfTuningRegressor, BaseRBF):
    """A network of normalized Gaussian units, whose centres and widths come from k-means.

    A unit's activation is exp(−distance² / (2 × width²)), as a share of all units' activations.
    The output weights are least squares with a ridge penalty. The penalty, the overlap of the
    units and their number are chosen on held-out fifths of the ``groups`` given to `fit`.

    Parameters
    ----------
    units : the number of hidden units. Unless set, the best of 2, 4, 8, ... 128.
    random_state : the seed of the fifths and of k-means.

    Attributes
    ----------
    n_units_, centres_, widths_ : the hidden layer, on standardized inputs.

    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> RBFRegressor().fit(x, 450 + 80 * np.sin(x[:, 0])).predict([[np.pi / 2]]).round()
    array([530.])
    """


class RBFClassifier(SelfTuningClassifier, BaseRBF):
    """`RBFRegressor` for two or more classes, with a softmax output and the same parameters.

    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> RBFClassifier(units=8).fit(x, abs(x[:, 0]) < 1).predict([[-2], [0], [2]])
    array([False,  True, False])
    """


def _place_units(
    X: Array, weight: Array, units: int, rng: np.random.RandomState
) -> tuple[Array, Array]:
    """The centres, each with a radius that spans a typical cluster and halfway to its neighbour.

    radius² = the rows' mean squared distance to their centres + (distance to the next centre / 2)².
    """
    k_means = KMeans(units, n_init=1, max_iter=K_MEANS_STEPS, random_state=rng)
    k_means.fit(X, sample_weight=weight)
    centres = k_means.cluster_centers_
    squared_distances = np.sort(cdist(centres, centres, "sqeuclidean"), axis=1)
    neighbour = 1 if units > 1 else 0  # the nearest of all is the centre itself
    within = k_means.inertia_ / weight.sum()
    return centres, np.sqrt(within + squared_distances[:, neighbour] / 4 + TINY)


def _activations(X: Array, centres: Array, widths: Array) -> Array:
    """Gaussians that sum to 1 in each row, scaled so that a penalty means the same for any count."""
    log_gaussians = -cdist(centres, X, "sqeuclidean") / (2 * widths[:, None] ** 2)
    return len(centres) * softmax(log_gaussians).T - 1
