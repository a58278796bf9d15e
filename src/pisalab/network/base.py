"""What the two estimators share: from rows in the user's units to trained weights, and back."""

import warnings
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, check_scalar

from pisalab.errors import InputError, choose
from pisalab.network.arguments import checked_groups, checked_weights
from pisalab.network.layers import HIDDEN, TRANSFERS, Array, Layers
from pisalab.network.objective import Block, Objective
from pisalab.network.scaling import Scaling, chunks, limits
from pisalab.network.split import distinct_rows, split_rows, toolbox_split
from pisalab.network.trainers import TRAINERS, Options
from pisalab.network.training import Stops, train
from pisalab.network.weights import nguyen_widrow, reexpress
from pisalab.normalize import make_normalizer, validated

STALL = 0.01  # of R²
BLOCK_ROWS = 4096
BLOCK_NUMBERS = 4_000_000
LARGEST_MATRIX = 25_000_000  # numbers: 200 MB, and a step needs about four such matrices


class DivergenceWarning(ConvergenceWarning):
    """The training error grew without bound."""


class StallWarning(ConvergenceWarning):
    """Training ended before the network fitted its own rows as well as a straight line does."""


@dataclass(eq=False, repr=False)
class BaseNetwork(BaseEstimator):
    """See `NetworkRegressor` for the parameters and the attributes."""

    hidden_layer_sizes: tuple[int, ...] = (10,)
    _: KW_ONLY
    trainer: str = "lm"
    transfer: str = "tansig"
    output_transfer: str | None = None
    normalizer: Any = None
    validation_fraction: float = 0.15
    test_fraction: float | None = None
    max_epochs: int = 1000
    max_fail: int | None = None
    goal: float = 0.0
    min_grad: float | None = None
    learning_rate: float = 0.01
    momentum: float = 0.9
    matlab: bool = False
    warm_start: bool = False
    random_state: Any = 0

    def out_of_range(self, X: Any) -> pd.DataFrame:
        """True for each value beyond those of its column in the training and validation rows."""
        values = validated(self, X)
        outside = (values < self.data_min_) | (values > self.data_max_)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(outside, index, getattr(self, "feature_names_in_", None))

    @config_context(transform_output="default")
    def _fit(
        self,
        X: Array,
        Y: Array,
        sample_weight: Any,
        groups: Any,
        output: str,
        target_scaler: Any,
        loss: str = "mse",
        classes: Array | None = None,
    ) -> None:
        self._check_parameters(output)
        weight, rng = checked_weights(sample_weight, X), check_random_state(self.random_state)
        hidden = np.atleast_1d(self.hidden_layer_sizes).tolist()
        layers = Layers([X.shape[1], *hidden, Y.shape[1]], [self.transfer] * len(hidden) + [output])
        if self.matlab:  # the toolbox scales on all rows, and draws weights before the split
            scaling = self._scaling(X, Y, np.arange(len(X)), target_scaler, output)
            w = self._start(layers, scaling, rng)
            self.split_ = self._joined(toolbox_split(len(X), self._fractions(), rng))
            parts = {name: (rows, weight[rows]) for name, rows in self.split_.items()}
        else:
            parts = self._parts(X, Y, weight, checked_groups(groups, X), classes, rng)
            scaling = self._scaling(X, Y, parts["training"][0], target_scaler, output)
            w = self._start(layers, scaling, rng)
        self._check_size(len(parts["training"][0]) * Y.shape[1], layers.n_weights)
        unit = scaling.target_unit if self.matlab else np.ones(Y.shape[1])
        objectives = dict(_objectives(X, Y, parts, scaling, unit, layers, loss))
        self._train(objectives, w, rng)
        self._layers, self._scaled = layers, scaling
        seen = np.concatenate([self.split_["training"], self.split_["validation"]])
        self.data_min_, self.data_max_ = limits(X, seen)

    def _parts(
        self, X: Array, Y: Array, weight: Array, groups: Any, classes: Array | None, rng: Any
    ) -> dict[str, tuple[Array, Array]]:
        """The distinct rows of each part of the split, with their summed weights."""
        distinct, used = distinct_rows(X, Y), np.flatnonzero(weight)
        split = split_rows(distinct, used, groups, classes, self._fractions(), rng)
        self.split_ = self._joined(split)
        parts = {}
        for name, rows in self.split_.items():
            total, copy = np.bincount(distinct[rows], weight[rows]), np.empty(len(X), int)
            copy[distinct[rows]], present = rows, np.flatnonzero(total)
            parts[name] = copy[present], total[present]
        return parts

    def _fractions(self) -> tuple[float, float]:
        test = (0.15 if self.matlab else 0.0) if self.test_fraction is None else self.test_fraction
        return self.validation_fraction, test

    def _joined(self, split: dict[str, Array]) -> dict[str, Array]:
        if not TRAINERS[self.trainer].regularized:
            return split
        training = np.union1d(split["training"], split["validation"])
        return split | {"training": training, "validation": training[:0]}

    def _normalizer(self) -> Any:
        if self.normalizer is None:
            toolbox = make_normalizer("minmax", feature_range=(-1, 1))
            return toolbox if self.matlab else make_normalizer("zscore")
        named = isinstance(self.normalizer, str)
        return make_normalizer(self.normalizer) if named else clone(self.normalizer)

    def _continues(self) -> bool:
        return self.warm_start and hasattr(self, "weights_")

    def _scaling(self, X: Array, Y: Array, rows: Array, target_scaler: Any, output: str) -> Scaling:
        names = getattr(self, "feature_names_in_", None)
        scaling = Scaling.learn(self._normalizer(), target_scaler, X, Y, rows, names)
        return scaling.after(self._scaled, output == "purelin") if self._continues() else scaling

    def _start(self, layers: Layers, scaling: Scaling, rng: np.random.RandomState) -> Array:
        if not self._continues():
            low, high = scaling.input_limits()
            return nguyen_widrow(layers, low, high, rng)
        if (layers.shapes, layers.transfers) != (self._layers.shapes, self._layers.transfers):
            raise InputError("warm_start needs the same layers and outputs as the earlier fit.")
        return reexpress(layers, self.weights_, *scaling.change_from(self._scaled))

    def _train(self, parts: dict[str, Objective], w: Array, rng: np.random.RandomState) -> None:
        trainer = TRAINERS[self.trainer]
        options = Options(rng, self.learning_rate, self.momentum, self.matlab)
        min_grad = trainer.min_grad if self.min_grad is None else self.min_grad
        patience = self.max_fail or (Stops().max_fail if self.matlab else trainer.patience)
        stops = Stops(self.max_epochs, self.goal, min_grad, patience)
        states = trainer.algorithm(parts["training"], w, options)
        keep_last = trainer.regularized and not self.matlab
        best, self.best_epoch_, self.stop_reason_, self.history_, last = train(
            states, stops, parts.get("validation"), parts.get("test"), keep_last
        )
        self.weights_, self.effective_parameters_ = best.w, best.effective_parameters
        self.n_epochs_, self.n_operations_ = len(self.history_) - 1, parts["training"].operations
        self.diverged_ = self.stop_reason_ == "diverged"
        if self.diverged_:
            warnings.warn(
                f"Training with {self.trainer!r} diverged; the weights are those of epoch "
                f"{self.best_epoch_}. Use a normalizer, a lower learning_rate or another trainer.",
                DivergenceWarning,
                stacklevel=5,
            )
        # A regularized trainer gives up training error on purpose, and a goal is the user's wish.
        excused = trainer.regularized or self.stop_reason_ in ("goal", "diverged")
        with np.errstate(over="ignore"):
            behind = (
                parts["training"].behind_a_line(last.w) if self.n_epochs_ and not excused else 0
            )
        self.stalled_ = behind > STALL
        if self.stalled_:
            warnings.warn(
                f"Training with {self.trainer!r} stalled: the network fits its own rows worse than "
                "a straight line does. Raise max_fail or max_epochs, or change the trainer or "
                "the normalizer.",
                StallWarning,
                stacklevel=5,
            )

    @config_context(transform_output="default")
    def _outputs(self, X: Any) -> Array:
        X = validated(self, X)
        with np.errstate(over="ignore"):
            inputs = self._scaled.scaled_inputs(X, np.arange(len(X)))
            pieces = (inputs[:, at] for at in chunks(len(X), BLOCK_ROWS))
            outputs = np.hstack([self._layers.forward(self.weights_, x)[-1] for x in pieces])
            return self._scaled.targets.inverse_transform(outputs.T)

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        """scikit-learn would read the signature four times for each fit of a sweep."""
        return super()._get_param_names()

    def _check_parameters(self, output: str) -> None:
        choose("trainer", self.trainer, TRAINERS)
        choose("transfer", self.transfer, HIDDEN)
        choose("output_transfer", output, TRANSFERS)
        for size in np.atleast_1d(self.hidden_layer_sizes).tolist():
            check_scalar(size, "hidden_layer_sizes", Integral, min_val=1)
        check_scalar(self.max_epochs, "max_epochs", Integral, min_val=0)
        if self.max_fail is not None:
            check_scalar(self.max_fail, "max_fail", Integral, min_val=1)
        if min(self._fractions()) < 0 or sum(self._fractions()) >= 1:
            raise InputError(
                "validation_fraction and test_fraction must be ≥ 0 and sum to below 1."
            )

    def _check_size(self, residuals: int, weights: int) -> None:
        is_large = min(residuals, weights) * weights > LARGEST_MATRIX
        if is_large and TRAINERS[self.trainer].least_squares:
            raise InputError(
                f"A network of {weights:,} weights is too large for trainer={self.trainer!r} on "
                "these rows. Use trainer='scg', whose memory grows only with the number of weights."
            )


def _objectives(
    X: Array,
    Y: Array,
    parts: dict[str, tuple[Array, Array]],
    scaling: Scaling,
    unit: Array,
    layers: Layers,
    loss: str,
) -> Iterator[tuple[str, Objective]]:
    """The objective of each part, with its rows scaled and cut so that Jacobians stay small."""
    order = np.concatenate([rows for rows, _ in parts.values()])
    inputs = scaling.scaled_inputs(X, order)
    targets = np.ascontiguousarray(scaling.targets.transform(Y[order]).T)
    size = max(64, min(BLOCK_NUMBERS // (layers.n_weights * len(targets)), BLOCK_ROWS))
    for name, (rows, weight) in parts.items():
        if weight.any():
            scale = unit[:, None] * np.sqrt(weight / (weight.sum() * len(targets)))
            blocks = [
                Block(inputs[:, at], targets[:, at], scale[:, at]) for at in chunks(len(rows), size)
            ]
            yield name, Objective(layers, blocks, loss)
        inputs, targets = inputs[:, len(rows) :], targets[:, len(rows) :]
