"""Radial basis function networks, after SPSS's description of its own."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.utils import check_scalar

from pisalab.models.ridge import Ridge, best_ridge, linear
from pisalab.models.tuning import Classifying, Regressing, Rows, SelfTuning, link, spread
from pisalab.network.layers import Array

UNITS = (2, 4, 8, 16, 32, 64, 128)
OVERLAPS = (0.5, 1, 2)  # a unit's width, in radii of its cluster


@dataclass(eq=False, repr=False)
class BaseRBF(SelfTuning):
    """See `RBFRegressor` for the parameters and the attributes."""

    units: int | None = None

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        self.centre_, self.scale_ = spread(rows.X, rows.weight)
        Z = (rows.X - self.centre_) / self.scale_
        fits: list[tuple[Ridge, Array, Array]] = []
        for count in self._counts(len(np.unique(Z, axis=0))):
            centres, radii = _clusters(Z, rows.weight, count, rng)
            for widths in np.outer(OVERLAPS, radii):
                fits.append((best_ridge(_activations(Z, centres, widths), rows), centres, widths))
        ridge, self.centres_, self.widths_ = min(fits, key=lambda fit: fit[0].loss)
        self.n_units_, self.coefficients_ = len(self.centres_), ridge.coefficients

    def _counts(self, distinct: int) -> list[int]:
        if self.units is not None:
            check_scalar(self.units, "units", Integral, min_val=1)
        return sorted({min(count, distinct) for count in ([self.units] if self.units else UNITS)})

    def _outputs(self, X: Array) -> Array:
        active = _activations((X - self.centre_) / self.scale_, self.centres_, self.widths_)
        return link(linear(self.coefficients_, active), len(self.coefficients_) > 1)


class RBFRegressor(Regressing, BaseRBF):
    """A network of normalized Gaussian units, whose centres and widths come from k-means.

    The output weights are least squares with a ridge penalty. The penalty, the overlap of the
    units and their number are chosen on held-out fifths of the ``groups`` given to `fit`.

    Parameters
    ----------
    units : the number of hidden units. Unless set, the best of 2, 4, 8, ... 128.

    Attributes
    ----------
    n_units_, centres_, widths_ : the hidden layer, on standardized inputs.

    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> RBFRegressor().fit(x, 450 + 80 * np.sin(x[:, 0])).predict([[np.pi / 2]]).round()
    array([530.])
    """


class RBFClassifier(Classifying, BaseRBF):
    """`RBFRegressor` for two or more classes, with a softmax output.

    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> RBFClassifier(units=8).fit(x, abs(x[:, 0]) < 1).predict([[-2], [0], [2]])
    array([False,  True, False])
    """


def _clusters(Z: Array, weight: Array, count: int, rng: Any) -> tuple[Array, Array]:
    """The centres, each with a radius that spans a typical cluster and halfway to its neighbour."""
    means = KMeans(count, n_init=1, max_iter=20, random_state=rng).fit(Z, sample_weight=weight)
    apart = cdist(means.cluster_centers_, means.cluster_centers_, "sqeuclidean")
    nearest = np.sort(apart, axis=1)[:, min(1, count - 1)]
    within = means.inertia_ / weight.sum()
    return means.cluster_centers_, np.sqrt(within + nearest / 4 + 1e-12)


def _activations(Z: Array, centres: Array, widths: Array) -> Array:
    """Gaussians that sum to 1 in each row, scaled so that a penalty means the same for any count."""
    closeness = -cdist(centres, Z, "sqeuclidean") / (2 * widths[:, None] ** 2)
    return len(centres) * link(closeness, True).T - 1
