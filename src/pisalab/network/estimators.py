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
    trainer : ``lm``, ``br``, ``scg``, ``rp``, ``gd``, ``gdm``, ``learngd`` or ``learngdm``.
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

    Attributes
    ----------
    n_epochs_, best_epoch_ : how many epochs ran, and the one whose weights were kept.
    stop_reason_ : ``goal``, ``epochs``, ``gradient``, ``mu``, ``validation`` or ``diverged``.
    stalled_ : whether training ended with a larger error than a straight line leaves on the same
        rows, by more than 0.01 of R². Such a fit gives a `StallWarning`.
    history_ : the ``training``, ``validation`` and ``test`` error and the ``gradient`` by epoch.
    split_ : the positions of the ``training``, ``validation`` and ``test`` rows.
    n_operations_ : the multiplications that training took, to leading order.

    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> NetworkRegressor().fit(x, 450 + 80 * np.sin(x[:, 0])).predict([[np.pi / 2]]).round()
    array([530.])
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on the rows. Rows of one of the ``groups`` stay on one side of the split."""
        X, y = checked_rows(self, X, y, not self._continues(), multi_output=True, y_numeric=True)
        output = self.output_transfer or "purelin"
        choose("output_transfer", output, HIDDEN)
        scaler = self._normalizer()
        if output != "purelin" and self.normalizer is None and not self.matlab:
            low, high = TRANSFERS[output].limits
            inner = (0.9 * low + 0.1 * high, 0.1 * low + 0.9 * high)
            scaler = make_normalizer("minmax", feature_range=inner)
        self._flat = y.ndim == 1
        self._fit(X, y.reshape(len(y), -1).astype(float), sample_weight, groups, output, scaler)
        return self

    def predict(self, X: Any) -> Array:
        outputs = self._outputs(X)
        return outputs[:, 0] if self._flat else outputs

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
        X, y = checked_rows(self, X, y, not self._continues())
        classes, targets = class_targets(y)
        if self._continues() and not np.array_equal(classes, vars(self)["classes_"]):
            raise InputError("warm_start needs the same classes as the earlier fit.")
        self.classes_, codes = classes, targets.argmax(axis=1)
        output = self.output_transfer or "softmax"
        loss = self._loss(output)
        rescaled = self.matlab and output != "softmax" and loss == "mse"
        scaler = self._normalizer() if rescaled else make_normalizer("none")
        if output == "softmax" and len(classes) == 2 and not self.matlab:
            output, targets = "logsig", targets[:, 1:]  # the same model at half the cost
        self._fit(X, targets, sample_weight, groups, output, scaler, loss, codes)
        return self

    def simulate(self, X: Any) -> Array:
        """The network's outputs as they are, a column for each class."""
        outputs = self._outputs(X)
        return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs

    def predict_proba(self, X: Any) -> Array:
        """Class probabilities. Outputs other than softmax are cut at 0 and scaled to sum to 1."""
        outputs = self.simulate(X)
        highest = outputs.max(axis=1, keepdims=True)
        shares = np.where(highest > 0, np.maximum(outputs, 0), outputs == highest)
        return shares / shares.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> Array:
        best = self.simulate(X).argmax(axis=1)
        return self.classes_[best]

    def _loss(self, output: str) -> str:
        choose("trainer", self.trainer, TRAINERS)
        squared = TRAINERS[self.trainer].least_squares
        loss = self.loss or ("mse" if squared or output != "softmax" else "cross_entropy")
        choose("loss", loss, ("cross_entropy", "mse"))
        if loss == "cross_entropy" and (squared or output not in ("softmax", "logsig")):
            raise InputError(
                "Cross-entropy needs a softmax or logsig output and a trainer other than lm or br. "
                "Use loss='mse'."
            )
        return loss
