"""Networks as scikit-learn estimators."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from pisalab.errors import InputError, choose
from pisalab.network.arguments import checked_rows, class_targets
from pisalab.network.base import BaseNetwork
from pisalab.network.layers import HIDDEN, TRANSFERS, Array
from pisalab.network.trainers import TRAINERS
from pisalab.normalize import make_normalizer


class NetworkRegressor(RegressorMixin, BaseNetwork):
    """A feed-forward network that takes and returns values in their original units.

    Parameters
    ----------
    hidden_layer_sizes : the number of neurons in each hidden layer.
    trainer : ``lm`` (Levenberg–Marquardt), ``br`` (Bayesian regularization), ``scg`` (scaled
        conjugate gradient), ``rp`` (resilient backpropagation), ``gd`` or ``gdm`` (gradient descent,
        without or with momentum), or ``learngd`` or ``learngdm`` (the same after each row).
    transfer, output_transfer : ``tansig``, ``logsig`` or ``purelin``. The output is linear
        unless set.
    normalizer : a name for `make_normalizer`, or a transformer, applied to the inputs and the
        target. Unless set it is the z-score, and a bounded output gets a target that it can reach.
    validation_fraction, test_fraction : the shares of rows that stop the training, and that are
        only watched.
    max_epochs, goal, min_grad, max_fail : stop at this many epochs, this training error, this
        gradient, or this many epochs with a validation error above the best. Unless set, that
        patience is 6 for ``lm`` and under ``matlab``, 20 for incremental trainers, and else 50.
    learning_rate, momentum : for gradient descent, batch or incremental.
    matlab : follow MATLAB's toolbox in its draws, its 70/15/15 split, its scaling to [−1, 1] on
        **all** rows, and its errors in the target's units.
    warm_start : continue from the last fit, with its weights re-expressed for the new scaling.
    random_state : the seed of the split and of the starting weights.

    Attributes
    ----------
    n_epochs_, best_epoch_ : how many epochs ran, and the one whose weights were kept.
    stop_reason_ : ``goal``, ``epochs``, ``gradient``, ``mu``, ``validation`` or ``diverged``.
    diverged_ : whether the training error ran away. Such a fit gives a `DivergenceWarning`.
    stalled_ : whether training ended with a larger error than a straight line leaves on the same
        rows, by more than 0.01 of R². Such a fit gives a `StallWarning`.
    history_ : the ``training``, ``validation`` and ``test`` error and the ``gradient`` by epoch.
    split_ : the positions of the ``training``, ``validation`` and ``test`` rows.
    n_operations_ : the multiplications that training took, to leading order.
    effective_parameters_ : with ``br``, how many of the weights the data determine.
    data_min_, data_max_ : each input's range in the training and validation rows.
    weights_ : all weights and biases, as one vector. ``layers_`` gives it its shape, and
        ``scaling_`` holds the normalizers of the values that it applies to.

    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> NetworkRegressor().fit(x, 450 + 80 * np.sin(x[:, 0])).predict([[np.pi / 2]]).round()
    array([530.])
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on the rows. Rows of one of the ``groups`` stay on one side of the split."""
        reset = not self._continues()
        X, y = checked_rows(self, X, y, reset, multi_output=True, y_numeric=True)
        output_transfer = self.output_transfer or "purelin"
        choose("output_transfer", output_transfer, HIDDEN)
        target_normalizer = self._target_normalizer(output_transfer)
        self._target_is_vector = y.ndim == 1
        Y = y.reshape(len(y), -1).astype(float)
        self._fit(X, Y, sample_weight, groups, output_transfer, target_normalizer)
        return self

    def predict(self, X: Any) -> Array:
        """The prediction for each row, in the target's own units."""
        outputs = self._outputs(X)
        return outputs[:, 0] if self._target_is_vector else outputs

    def _target_normalizer(self, output_transfer: str) -> Any:
        """That of the inputs. By default, though, a bounded output gets the middle 80% of its range."""
        if output_transfer == "purelin" or self.normalizer is not None or self.matlab:
            return self._new_normalizer()
        low, high = TRANSFERS[output_transfer].limits
        inner_range = (0.9 * low + 0.1 * high, 0.1 * low + 0.9 * high)
        return make_normalizer("minmax", feature_range=inner_range)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


@dataclass(eq=False, repr=False)
class NetworkClassifier(ClassifierMixin, BaseNetwork):
    """A feed-forward network for two or more classes, by default softmax with cross-entropy.

    The parameters and attributes are those of `NetworkRegressor`, with these differences.

    Parameters
    ----------
    trainer : ``scg`` unless set.
    output_transfer : ``softmax`` unless set.
    loss : ``cross_entropy`` or ``mse``, against one-hot targets. Unless set it is cross-entropy
        wherever the trainer and the output allow it.

    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> NetworkClassifier().fit(x, np.where(abs(x[:, 0]) < 1, "in", "out")).predict([[0], [2]]).tolist()
    ['in', 'out']
    """

    _: KW_ONLY
    trainer: str = "scg"
    loss: str | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on the rows. Rows of one of the ``groups`` stay on one side of the split."""
        X, y = checked_rows(self, X, y, reset=not self._continues())
        classes, Y = class_targets(y)
        if self._continues() and not np.array_equal(classes, getattr(self, "classes_", [])):
            raise InputError("warm_start needs the same classes as the earlier fit.")
        self.classes_ = classes
        codes = Y.argmax(axis=1)
        output_transfer = self.output_transfer or "softmax"
        loss = self._loss(output_transfer)
        target_normalizer = self._target_normalizer(output_transfer, loss)
        if output_transfer == "softmax" and len(classes) == 2 and not self.matlab:
            # One logistic output for the second class is the same model at half the cost.
            output_transfer = "logsig"
            Y = Y[:, 1:]
        self._fit(X, Y, sample_weight, groups, output_transfer, target_normalizer, loss, codes)
        return self

    def simulate(self, X: Any) -> Array:
        """The network's outputs as they are, a column for each class."""
        outputs = self._outputs(X)
        if outputs.shape[1] == 1:
            return np.hstack([1 - outputs, outputs])
        return outputs

    def predict_proba(self, X: Any) -> Array:
        """Class probabilities. Outputs other than softmax are cut at 0 and scaled to sum to 1.

        Where no output is positive, the highest gets it all.
        """
        outputs = self.simulate(X)
        highest = outputs.max(axis=1, keepdims=True)
        shares = np.where(highest > 0, np.maximum(outputs, 0), outputs == highest)
        return shares / shares.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> Array:
        """The class with the highest output, for each row."""
        codes = self.simulate(X).argmax(axis=1)
        return self.classes_[codes]

    def _loss(self, output_transfer: str) -> str:
        """The loss that was set, or else the one that suits the trainer and the output."""
        choose("trainer", self.trainer, TRAINERS)
        needs_squares = TRAINERS[self.trainer].least_squares
        default = "mse" if needs_squares or output_transfer != "softmax" else "cross_entropy"
        loss = self.loss or default
        choose("loss", loss, ("cross_entropy", "mse"))
        gives_probabilities = output_transfer in ("softmax", "logsig")
        if loss == "cross_entropy" and (needs_squares or not gives_probabilities):
            raise InputError(
                "Cross-entropy needs a softmax or logsig output and a trainer other than lm or br. "
                "Use loss='mse'."
            )
        return loss

    def _target_normalizer(self, output_transfer: str, loss: str) -> Any:
        """The targets stay 0 and 1, except where the toolbox would scale them like quantities."""
        if self.matlab and output_transfer != "softmax" and loss == "mse":
            return self._new_normalizer()
        return make_normalizer("none")
