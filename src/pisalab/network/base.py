"""What the two estimators share: from rows in the user's units to trained weights, and back."""

import warnings
from dataclasses import KW_ONLY, dataclass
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
from pisalab.network.scaling import Scaling, chunks, range_among
from pisalab.network.split import (
    Split,
    WeightedRows,
    distinct_rows,
    merge_copies,
    split_rows,
    toolbox_split,
)
from pisalab.network.trainers import TRAINERS, Options
from pisalab.network.training import TOOLBOX_MAX_FAIL, Stops, Trained, train
from pisalab.network.weights import nguyen_widrow, reexpress
from pisalab.normalize import make_normalizer, validated

STALL_SHORTFALL = 0.01  # of R², behind a straight line
TOOLBOX_TEST_FRACTION = 0.15
FEWEST_BLOCK_ROWS = 64
MOST_BLOCK_ROWS = 4096
BLOCK_NUMBERS = 4_000_000  # in one block's Jacobian
LARGEST_MATRIX = 25_000_000  # numbers: 200 MB, and a step needs about four such matrices
CALLER_OF_FIT = 5  # a warning's stack level: its method, _fit, _fit's decorator, fit, the caller


class DivergenceWarning(ConvergenceWarning):
    """The training error grew without bound."""


class StallWarning(ConvergenceWarning):
    """Training ended before the network fitted its own rows as well as a straight line does."""


@dataclass(eq=False, repr=False)
class BaseNetwork(BaseEstimator):
    """A network on a matrix of targets. See `NetworkRegressor` for the parameters and attributes."""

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
        return pd.DataFrame(outside, index=index, columns=getattr(self, "feature_names_in_", None))

    @config_context(transform_output="default")  # normalizers must give arrays, and not frames
    def _fit(
        self,
        X: Array,
        Y: Array,
        sample_weight: Any,
        groups: Any,
        output_transfer: str,
        target_normalizer: Any,
        loss: str = "mse",
        classes: Array | None = None,
    ) -> None:
        """Split, scale and train. Each row's code in ``classes`` keeps the split in proportion."""
        hidden_sizes = np.atleast_1d(self.hidden_layer_sizes).tolist()
        self._check_parameters(hidden_sizes, output_transfer)
        weight = checked_weights(sample_weight, X)
        rng = check_random_state(self.random_state)
        hidden_transfers = [self.transfer] * len(hidden_sizes)
        layers = Layers(
            sizes=[X.shape[1], *hidden_sizes, Y.shape[1]],
            transfers=[*hidden_transfers, output_transfer],
        )

        if self.matlab:  # the toolbox scales on all rows, and draws weights before the split
            scaling = self._learn_scaling(X, Y, np.arange(len(X)), target_normalizer, layers)
            w = self._starting_weights(layers, scaling, rng)
            subsets = self._split_as_toolbox(weight, rng)
            error_unit = scaling.target_unit
        else:
            subsets = self._split(X, Y, weight, checked_groups(groups, X), classes, rng)
            scaling = self._learn_scaling(X, Y, subsets["training"].rows, target_normalizer, layers)
            w = self._starting_weights(layers, scaling, rng)
            error_unit = np.ones(Y.shape[1])

        n_residuals = len(subsets["training"].rows) * Y.shape[1]
        self._check_size(n_residuals, layers.n_weights)
        objectives = _objectives(X, Y, subsets, scaling, error_unit, layers, loss)
        trained = self._train(objectives, w, rng)
        self._note_divergence()
        self._note_stall(objectives["training"], trained.last.w)

        self.layers_ = layers
        self.scaling_ = scaling
        seen_rows = np.concatenate([self.split_["training"], self.split_["validation"]])
        self.data_min_, self.data_max_ = range_among(X, seen_rows)

    @config_context(transform_output="default")
    def _outputs(self, X: Any) -> Array:
        """The network's outputs in the targets' units, as rows × outputs."""
        X = validated(self, X)
        with np.errstate(over="ignore"):
            inputs = self.scaling_.scaled_inputs(X, np.arange(len(X)))
            outputs = [
                self.layers_.forward(self.weights_, inputs[:, chunk])[-1]
                for chunk in chunks(len(X), MOST_BLOCK_ROWS)
            ]
            return self.scaling_.targets.inverse_transform(np.hstack(outputs).T)

    def _split(
        self, X: Array, Y: Array, weight: Array, groups: Any, classes: Array | None, rng: Any
    ) -> dict[str, WeightedRows]:
        """Set ``split_``, and return the distinct rows of each subset with their summed weights."""
        row_numbers = distinct_rows(X, Y)
        used = np.flatnonzero(weight)
        split = split_rows(row_numbers, used, groups, classes, self._fractions(), rng)
        self.split_ = self._adapted_to_trainer(split)
        return {name: merge_copies(rows, row_numbers, weight) for name, rows in self.split_.items()}

    def _split_as_toolbox(self, weight: Array, rng: Any) -> dict[str, WeightedRows]:
        """Set ``split_``, and return the rows of each subset with their weights."""
        split = toolbox_split(len(weight), self._fractions(), rng)
        self.split_ = self._adapted_to_trainer(split)
        return {name: WeightedRows(rows, weight[rows]) for name, rows in self.split_.items()}

    def _fractions(self) -> tuple[float, float]:
        """The shares of validation and of test."""
        if self.test_fraction is not None:
            return self.validation_fraction, self.test_fraction
        if self.matlab:
            return self.validation_fraction, TOOLBOX_TEST_FRACTION
        return self.validation_fraction, 0.0

    def _adapted_to_trainer(self, split: Split) -> Split:
        """A regularized trainer has no validation stop, and trains on those rows as well."""
        if not TRAINERS[self.trainer].regularized:
            return split
        training = np.union1d(split["training"], split["validation"])
        return {"training": training, "validation": np.empty(0, int), "test": split["test"]}

    def _new_normalizer(self) -> Any:
        """An unfitted normalizer, as the parameters ask for it."""
        if isinstance(self.normalizer, str):
            return make_normalizer(self.normalizer)
        if self.normalizer is not None:
            return clone(self.normalizer)
        if self.matlab:
            return make_normalizer("minmax", feature_range=(-1, 1))
        return make_normalizer("zscore")

    def _continues(self) -> bool:
        """Whether this fit goes on from an earlier one."""
        return self.warm_start and hasattr(self, "weights_")

    def _learn_scaling(
        self, X: Array, Y: Array, rows: Array, target_normalizer: Any, layers: Layers
    ) -> Scaling:
        names = getattr(self, "feature_names_in_", None)
        scaling = Scaling.learn(self._new_normalizer(), target_normalizer, X, Y, rows, names)
        if self._continues():
            return scaling.after(self.scaling_, linear_output=layers.transfers[-1] == "purelin")
        return scaling

    def _starting_weights(
        self, layers: Layers, scaling: Scaling, rng: np.random.RandomState
    ) -> Array:
        if not self._continues():
            low, high = scaling.scaled_input_range()
            return nguyen_widrow(layers, low, high, rng)
        if layers.shapes != self.layers_.shapes or layers.transfers != self.layers_.transfers:
            raise InputError("warm_start needs the same layers and outputs as the earlier fit.")
        to_old_inputs, to_new_outputs = scaling.change_from(self.scaling_)
        return reexpress(layers, self.weights_, to_old_inputs, to_new_outputs)

    def _stops(self) -> Stops:
        """The stops that were set, and the trainer's defaults for the others."""
        trainer = TRAINERS[self.trainer]
        min_grad = trainer.min_grad if self.min_grad is None else self.min_grad
        default_max_fail = TOOLBOX_MAX_FAIL if self.matlab else trainer.patience
        return Stops(self.max_epochs, self.goal, min_grad, self.max_fail or default_max_fail)

    def _train(
        self, objectives: dict[str, Objective], w: Array, rng: np.random.RandomState
    ) -> Trained:
        """Run the trainer from the weights ``w``, and record its outcome in the attributes."""
        trainer = TRAINERS[self.trainer]
        options = Options(rng, self.learning_rate, self.momentum, self.matlab)
        trained = train(
            trainer.algorithm(objectives["training"], w, options),
            self._stops(),
            validation=objectives.get("validation"),
            test=objectives.get("test"),
            keep_last=trainer.regularized and not self.matlab,
        )
        self.weights_ = trained.best.w
        self.effective_parameters_ = trained.best.effective_parameters
        self.best_epoch_ = trained.best_epoch
        self.stop_reason_ = trained.reason
        self.history_ = trained.history
        self.n_epochs_ = len(trained.history) - 1
        self.n_operations_ = objectives["training"].operations
        return trained

    def _note_divergence(self) -> None:
        """Set ``diverged_``, and warn if it is true."""
        self.diverged_ = self.stop_reason_ == "diverged"
        if self.diverged_:
            warnings.warn(
                f"Training with {self.trainer!r} diverged; the weights are those of epoch "
                f"{self.best_epoch_}. Use a normalizer, a lower learning_rate or another trainer.",
                DivergenceWarning,
                stacklevel=CALLER_OF_FIT,
            )

    def _note_stall(self, training: Objective, last_w: Array) -> None:
        """Set ``stalled_``, and warn if it is true."""
        self.stalled_ = False
        # A regularized trainer gives up training error on purpose, and a goal is the user's wish.
        excused = TRAINERS[self.trainer].regularized or self.stop_reason_ in ("goal", "diverged")
        if excused or self.n_epochs_ == 0:
            return
        with np.errstate(over="ignore"):
            self.stalled_ = training.shortfall(last_w) > STALL_SHORTFALL
        if self.stalled_:
            warnings.warn(
                f"Training with {self.trainer!r} stalled: the network fits its own rows worse than "
                "a straight line does. Raise max_fail or max_epochs, or change the trainer or "
                "the normalizer.",
                StallWarning,
                stacklevel=CALLER_OF_FIT,
            )

    def _check_parameters(self, hidden_sizes: list[int], output_transfer: str) -> None:
        choose("trainer", self.trainer, TRAINERS)
        choose("transfer", self.transfer, HIDDEN)
        choose("output_transfer", output_transfer, TRANSFERS)
        for size in hidden_sizes:
            check_scalar(size, "hidden_layer_sizes", Integral, min_val=1)
        check_scalar(self.max_epochs, "max_epochs", Integral, min_val=0)
        if self.max_fail is not None:
            check_scalar(self.max_fail, "max_fail", Integral, min_val=1)
        fractions = self._fractions()
        if min(fractions) < 0 or sum(fractions) >= 1:
            raise InputError(
                "validation_fraction and test_fraction must be ≥ 0 and sum to below 1."
            )

    def _check_size(self, n_residuals: int, n_weights: int) -> None:
        """Refuse a least-squares trainer whose matrices would not fit into memory."""
        matrix_size = min(n_residuals, n_weights) * n_weights
        if matrix_size > LARGEST_MATRIX and TRAINERS[self.trainer].least_squares:
            raise InputError(
                f"A network of {n_weights:,} weights is too large for trainer={self.trainer!r} on "
                "these rows. Use trainer='scg', whose memory grows only with the number of weights."
            )


def _objectives(
    X: Array,
    Y: Array,
    subsets: dict[str, WeightedRows],
    scaling: Scaling,
    error_unit: Array,
    layers: Layers,
    loss: str,
) -> dict[str, Objective]:
    """The objective of each subset that has any weight, in blocks that keep Jacobians small.

    An error of 1 on a scaled target counts as ``error_unit``.
    """
    all_rows = np.concatenate([subset.rows for subset in subsets.values()])
    all_inputs = scaling.scaled_inputs(X, all_rows)
    all_targets = np.ascontiguousarray(scaling.targets.transform(Y[all_rows]).T)
    n_outputs = len(all_targets)
    affordable_rows = BLOCK_NUMBERS // (layers.n_weights * n_outputs)
    block_rows = max(FEWEST_BLOCK_ROWS, min(affordable_rows, MOST_BLOCK_ROWS))

    objectives = {}
    start = 0
    for name, (rows, weight) in subsets.items():
        end = start + len(rows)
        if weight.any():
            inputs = all_inputs[:, start:end]
            targets = all_targets[:, start:end]
            scale = error_unit[:, None] * np.sqrt(weight / (weight.sum() * n_outputs))
            blocks = [
                Block(inputs[:, chunk], targets[:, chunk], scale[:, chunk])
                for chunk in chunks(len(rows), block_rows)
            ]
            objectives[name] = Objective(layers, blocks, loss)
        start = end
    return objectives
