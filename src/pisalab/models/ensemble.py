"""The network for those who want the best one: several small ones on ramps, beside a linear path."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from pisalab.models.members import Members, Schedule, trained
from pisalab.models.ridge import averaged_ridge, linear
from pisalab.models.tuning import Classifying, Regressing, Rows, SelfTuning, knots, link, spread
from pisalab.network.layers import Array
from pisalab.network.scaling import chunks

BATCH_ROWS, FEWEST_BATCHES = 256, 8
PATIENT_EPOCHS, PATIENT_STEPS = 3, 80
LARGE = 5000  # rows, beyond which the weight decay gives way to the data


@dataclass(eq=False, repr=False)
class BaseEnsemble(SelfTuning):
    """See `NetworkEnsemble` for the parameters and the attributes."""

    units: int = 32
    _: KW_ONLY
    members: int = 5
    ramps: int = 20
    learning_rate: float = 0.006
    weight_decay: float = 0.004
    max_epochs: int = 200

    def encode(self, X: Any, kind: type = float) -> Array:
        """What the hidden layer sees: each column as centred ramps that rise by 1, and then a 1."""
        X = np.asarray(X, float)
        inputs: Array = np.ones((len(X), len(self.ramp_column_) + 1), kind)
        for at in chunks(len(X), 256):  # which stay in the processor's cache
            rising = X[at].take(self.ramp_column_, axis=1)
            rising -= self.ramp_start_
            rising /= self.ramp_width_
            np.subtract(rising.clip(0, 1, out=rising), self.ramp_mean_, out=inputs[at, :-1])
        return inputs

    def _parts(self) -> int:
        return check_scalar(self.members, "members", Integral, min_val=2)

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        self._check_parameters()
        inputs, schedule = self._place_ramps(rows.X), self._schedule(len(rows.X))
        members, bent, losses, training = trained(inputs, rows, self.units, schedule, rng)
        self.hidden_, self.output_, self.bias_ = (w.astype(float) for w in members)
        epochs = pd.RangeIndex(1, len(losses) + 1, name="epoch")
        self.history_ = pd.DataFrame({"training": training, "validation": losses}, epochs)
        self.best_epoch_ = int(np.argmin(losses)) + 1
        self.hidden_share_ = _share(rows, self._fit_linear_path(rows), bent)

    def _place_ramps(self, X: Array) -> Array:
        """Returns the encoded rows, in single precision."""
        cuts = knots(X, min(self.ramps, max(2, round(len(X) ** 0.5 / 4))))
        self.ramp_column_ = np.repeat(np.arange(len(cuts)), [len(cut) - 1 for cut in cuts])
        self.ramp_start_ = np.concatenate([cut[:-1] for cut in cuts])
        self.ramp_width_ = np.concatenate([np.diff(cut) for cut in cuts])
        self.ramp_mean_ = np.zeros(len(self.ramp_start_))
        inputs = self.encode(X, np.float32)
        self.ramp_mean_ = inputs[:, :-1].mean(axis=0, dtype=float)
        return inputs - np.append(self.ramp_mean_, 0).astype(np.float32)

    def _schedule(self, n: int) -> Schedule:
        batches = min(n, max(FEWEST_BATCHES, n // BATCH_ROWS))
        patience = max(PATIENT_EPOCHS, PATIENT_STEPS // batches)
        decay = self.weight_decay * min(1, LARGE / n)
        return Schedule(batches, self.learning_rate, decay, patience, self.max_epochs)

    def _fit_linear_path(self, rows: Rows) -> Array:
        """Returns its held-out predictions."""
        self.centre_, self.scale_ = spread(rows.X, rows.weight)
        ridge = averaged_ridge((rows.X - self.centre_) / self.scale_, rows)
        self.linear_ = ridge.coefficients
        return ridge.held_out

    def _outputs(self, X: Array) -> Array:
        net = Members(self.hidden_, self.output_, self.bias_).forward(self.encode(X))[1]
        bent = link(net, len(net) > 1).mean(axis=1)
        straight = link(linear(self.linear_, (X - self.centre_) / self.scale_), len(net) > 1)
        return self.hidden_share_ * bent + (1 - self.hidden_share_) * straight

    def _check_parameters(self) -> None:
        for name in ("units", "ramps", "max_epochs"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        for name in ("learning_rate", "weight_decay"):
            check_scalar(getattr(self, name), name, Real, min_val=0)


class NetworkEnsemble(Regressing, BaseEnsemble):
    """The mean of several ReLU networks, blended with a linear path. It needs no tuning.

    Each input becomes ramps between its training quantiles (Gorishniy, Rubachev and Babenko 2022).
    Each member leaves out its own part of the ``groups`` given to `fit`, and Adam trains them all
    until the error on those parts stops falling. The same parts weigh the ridge penalties of the
    linear path, and choose how far the prediction moves from that path to the members' mean.

    Parameters
    ----------
    units : the hidden units of each member.
    members : how many networks there are, and so how many parts.
    ramps : the most ramps for one input. A table of n rows gets at most √n / 4.
    learning_rate, weight_decay, max_epochs : of Adam. The decay shrinks beyond 5,000 rows.

    Attributes
    ----------
    hidden_share_ : from 0, where the linear path alone predicts, to 1, where the members do.
    history_, best_epoch_ : the members' ``training`` and ``validation`` error after each epoch (a
        share of the outcome's variance), and the epoch whose weights were kept.
    hidden_, output_, bias_, linear_ : the weights.

    >>> x = np.linspace(-3, 3, 1000)[:, None]
    >>> network = NetworkEnsemble().fit(x, 450 + 80 * np.abs(x[:, 0]))
    >>> network.predict([[-2], [2]]).round(-1)
    array([610., 610.])
    """


class NetworkEnsembleClassifier(Classifying, BaseEnsemble):
    """`NetworkEnsemble` for two or more classes, with softmax outputs and cross-entropy.

    >>> x = np.linspace(-3, 3, 300)[:, None]
    >>> classes = np.where(abs(x[:, 0]) < 1, "middle", "edge")
    >>> NetworkEnsembleClassifier().fit(x, classes).predict([[-2], [0], [2]]).tolist()
    ['edge', 'middle', 'edge']
    """


def _share(rows: Rows, straight: Array, bent: Array) -> float:
    """How far to move from one held-out prediction to the other.

    It is the least-squares slope, shrunk by its own variance as James and Stein would. A small table
    can lose much by leaving the line, so there the slope must reach two standard errors.
    """
    step, missed = bent - straight, rows.Y - straight
    pulls = (
        (step * missed).sum(axis=0) * rows.weight / ((step**2).sum(axis=0) @ rows.weight + 1e-12)
    )
    slope, doubt = pulls.sum(), pulls @ pulls * np.clip(800 / len(pulls), 1, 4)
    return float(np.clip(slope - doubt / slope, 0, 1)) if slope > 0 else 0.0
