"""How one of scikit-learn's models is scaled and tuned inside a fit, on parts of whole groups."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pisalab.models.marginals import centre_and_scale
from pisalab.models.parts import Rows
from pisalab.models.tuning import SelfTuning
from pisalab.network.layers import Array

PATIENCE = 3  # settings in a row that are worse than the best, after which the search ends
NEGLIGIBLE_WEIGHT = 1e-6
SEEDS = 2**31 - 1


@dataclass(eq=False, repr=False)
class Search(SelfTuning):
    """Tries settings on held-out parts, and fits the best one to all rows, on standardized inputs.

    The squared error decides. For classes that is the Brier score, which a chance of 0 leaves finite.
    """

    def _candidates(self, rows: Rows) -> list[dict[str, Any]]:
        """The settings to try, from the simplest model to the most flexible."""
        raise NotImplementedError

    def _fit_one(self, rows: Rows, setting: dict[str, Any], seed: int) -> Any:
        """A model with this setting, fitted to all of these rows."""
        raise NotImplementedError

    def _predict_one(self, model: Any, X: Array) -> Array:
        """Such a model's outputs, with a column for each row."""
        raise NotImplementedError

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        self.centre_, self.scale_ = centre_and_scale(rows.X, rows.weight)
        rows = rows._replace(X=(rows.X - self.centre_) / self.scale_)
        seed = rng.randint(SEEDS)
        self.setting_ = self._tune(rows, seed)
        self.model_ = self._fit_one(rows, self.setting_, seed)

    def _tune(self, rows: Rows, seed: int) -> dict[str, Any]:
        """The setting with the lowest held-out error."""
        candidates = self._candidates(rows)
        errors = []
        for setting in candidates:
            errors.append(rows.squared_error(self._held_out(rows, setting, seed)))
            if min(errors[-PATIENCE:]) > min(errors):
                break
        return candidates[np.argmin(errors)]

    def _held_out(self, rows: Rows, setting: dict[str, Any], seed: int) -> Array:
        """Each row's outputs by the model that was fitted without its part."""
        by_part = []
        for in_part, in_training in zip(rows.validation, rows.training):
            model = self._fit_one(rows.subset(in_training), setting, seed)
            by_part.append(self._predict_one(model, rows.X[in_part]))
        outputs = np.empty((len(by_part[0]), len(rows.X)))
        for in_part, part_outputs in zip(rows.validation, by_part):
            outputs[:, in_part] = part_outputs
        return outputs

    def _outputs(self, X: Array) -> Array:
        return self._predict_one(self.model_, (X - self.centre_) / self.scale_)


def row_for_each_class(rows: Rows) -> tuple[Array, Array, Array]:
    """X, labels and weights for a classifier: a row for each class that a row has a share of.

    A class that these rows lack gets one row of negligible weight, so that it keeps its output.
    """
    weights = rows.Y * rows.weight
    is_absent = ~weights.any(axis=1)
    weights[is_absent, 0] = NEGLIGIBLE_WEIGHT
    labels, positions = np.nonzero(weights)
    return rows.X[positions], labels, weights[labels, positions]
