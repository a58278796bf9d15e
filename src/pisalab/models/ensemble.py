"""The network for those who want the best one: several small ones on ramps, beside a linear path.

A *ramp* of a predictor x is 0 below its start, rises in a straight line to 1 over its width, and
stays 1. A predictor's ramps follow each other, so a weighted sum of them can bend at every start.
"""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from pisalab.models.common_values import CommonValues, useful_common_values
from pisalab.models.marginals import centre_and_scale, is_quantity, quantile_cuts, with_rounded_ends
from pisalab.models.members import Inputs, Members, Schedule, train_members
from pisalab.models.parts import TINY, Rows, inverse_link
from pisalab.models.ridge import averaged_ridge, ridge_predictions
from pisalab.models.tuning import SelfTuning, SelfTuningClassifier, SelfTuningRegressor
from pisalab.network.layers import Array
from pisalab.network.scaling import chunks

BATCH_ROWS = 256
FEWEST_BATCHES = 8
PATIENCE_IN_STEPS = 50  # rounded to whole epochs
FULL_DECAY_ROWS = 5000  # beyond these, the weight decay gives way to the data
SMALL_TABLE_ROWS = 800  # below these, leaving the linear path takes more evidence
SHARED_RAMPS = 2000  # among all columns of over two values, which saves time in a wide table
FEWEST_RAMPS = 6  # that sharing leaves to a column
MOST_COMMON_VALUES = 2000
COMMON_VALUE_HEIGHT = 1.5  # in training, beside a ramp's 1, so that the decay holds them back less
ENCODED_ROWS = 256  # at a time, which stay in the processor's cache


@dataclass(eq=False, repr=False)
class BaseEnsemble(SelfTuning):
    """The ensemble on a matrix of targets. See `NetworkEnsemble` for the parameters."""

    _predicted_rows = 2 * ENCODED_ROWS

    units: int = 32
    _: KW_ONLY
    members: int = 5
    ramps: int = 20
    common_values: bool = True
    learning_rate: float = 0.006
    weight_decay: float = 0.004
    max_epochs: int = 200

    def encode(self, X: Any, kind: type = float) -> Array:
        """Each column as centred ramps that rise by 1, and then a 1, for the hidden layer.

        A ramp is (x − start) / width, cut to 0–1, minus its mean. ``kind`` is the type of float.
        """
        X = np.asarray(X, float)
        inputs: Array = np.ones((len(X), len(self.ramp_column_) + 1), kind)
        for chunk in chunks(len(X), ENCODED_ROWS):
            ramps = X[chunk].take(self.ramp_column_, axis=1)
            ramps -= self.ramp_start_
            ramps /= self.ramp_width_
            ramps.clip(0, 1, out=ramps)
            np.subtract(ramps, self.ramp_mean_, out=inputs[chunk, :-1])
        return inputs

    def _n_parts(self) -> int:
        return check_scalar(self.members, "members", Integral, min_val=2)

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        self._check_parameters()
        self.centre_, self.scale_ = centre_and_scale(rows.X, rows.weight)
        linear_path = averaged_ridge((rows.X - self.centre_) / self.scale_, rows)
        self.linear_ = linear_path.coefficients

        self.common_values_ = CommonValues.none()
        if self.common_values:
            useful = useful_common_values(rows, rows.Y - linear_path.held_out)
            self.common_values_ = useful.most_common(MOST_COMMON_VALUES)
        indicators = self.common_values_.sparse_indicators(rows.X)
        inputs = Inputs(self._place_ramps(rows.X), indicators * np.float32(COMMON_VALUE_HEIGHT))

        schedule = self._schedule(len(rows.X))
        trained = train_members(inputs, rows, self.units, schedule, rng)
        self.hidden_ = trained.members.hidden.astype(float)
        self.common_ = trained.members.common.astype(float) * COMMON_VALUE_HEIGHT
        self.output_ = trained.members.output.astype(float)
        self.bias_ = trained.members.bias.astype(float)
        self.history_ = pd.DataFrame(
            {"training": trained.training_losses, "validation": trained.validation_losses},
            index=pd.RangeIndex(1, len(trained.validation_losses) + 1, name="epoch"),
        )
        self.best_epoch_ = int(np.argmin(trained.validation_losses)) + 1
        self.hidden_share_ = _members_share(rows, linear_path.held_out, trained.held_out)

    def _place_ramps(self, X: Array) -> Array:
        """Lay the ramps between each column's quantiles, and return X encoded in single precision."""
        columns = np.ascontiguousarray(X.T)
        most_for_rows = max(2, round(len(X) ** 0.5 / 4))
        n_quantities = is_quantity(columns.T).sum()
        most_for_columns = max(FEWEST_RAMPS, SHARED_RAMPS // max(1, n_quantities))
        quantiles = quantile_cuts(columns.T, min(self.ramps, most_for_rows, most_for_columns))
        cuts_by_column = [with_rounded_ends(cuts, x) for cuts, x in zip(quantiles, columns)]
        ramp_counts = [len(cuts) - 1 for cuts in cuts_by_column]
        self.ramp_column_ = np.repeat(np.arange(X.shape[1]), ramp_counts)
        self.ramp_start_ = np.concatenate([cuts[:-1] for cuts in cuts_by_column])
        self.ramp_width_ = np.concatenate([np.diff(cuts) for cuts in cuts_by_column])

        self.ramp_mean_ = np.zeros(len(self.ramp_start_))  # until the ramps' means are measured
        inputs = self.encode(X, np.float32)
        ramps = inputs[:, :-1]
        self.ramp_mean_ = ramps.mean(axis=0, dtype=float)
        ramps -= self.ramp_mean_.astype(np.float32)
        return inputs

    def _schedule(self, n_rows: int) -> Schedule:
        """The batches, decay and patience that suit so many rows."""
        batches = min(n_rows, max(FEWEST_BATCHES, n_rows // BATCH_ROWS))
        return Schedule(
            batches=batches,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay * min(1, FULL_DECAY_ROWS / n_rows),
            patience=max(1, round(PATIENCE_IN_STEPS / batches)),
            max_epochs=self.max_epochs,
        )

    def _outputs(self, X: Array) -> Array:
        members = Members(self.hidden_, self.common_, self.output_, self.bias_)
        inputs = Inputs(self.encode(X), self.common_values_.sparse_indicators(X))
        _, net = members.forward(inputs)
        by_members = inverse_link(net).mean(axis=1)
        by_line = ridge_predictions(self.linear_, (X - self.centre_) / self.scale_)
        return self.hidden_share_ * by_members + (1 - self.hidden_share_) * by_line

    def _check_parameters(self) -> None:
        for name in ("units", "ramps", "max_epochs"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        for name in ("learning_rate", "weight_decay"):
            check_scalar(getattr(self, name), name, Real, min_val=0)


class NetworkEnsemble(SelfTuningRegressor, BaseEnsemble):
    """The mean of several ReLU networks, blended with a linear path. It needs no tuning.

    Each input becomes ramps between its training quantiles (Gorishniy, Rubachev and Babenko 2022).
    Its common values get a 0/1 input each, where they help (see `CommonValues`).
    Each member leaves out its own part of the ``groups`` given to `fit`, and Adam trains them all
    until the error on those parts has all but stopped falling. The same parts weigh the ridge
    penalties of the linear path, and choose the share s in

        prediction = s × the members' mean + (1 − s) × the linear path.

    Parameters
    ----------
    units : the neurons in each network's one hidden layer. More can follow more interactions.
    members : how many networks are averaged, and so how many parts there are. At least 2.
    ramps : the most pieces into which a predictor's range is cut, each with a slope of its own.
        A table of n rows gets at most √n / 4. Many predictors get fewer: 2,000 divided by their
        number, but at least 6.
    common_values : whether an exact value that many rows share may get a 0/1 input of its own.
        The parts decide, column by column, whether such values predict better than a curve.
    learning_rate : the size of a training step. A smaller one needs more epochs.
    weight_decay : how strongly the weights are pulled towards zero, against overfitting. It shrinks
        beyond 5,000 rows.
    max_epochs : the most passes through the rows, if the held-out error has not stopped them.
    random_state : the seed of the parts, the starting weights and the batches.

    Attributes
    ----------
    hidden_share_ : s, from 0, where the linear path alone predicts, to 1, where the members do.
    history_, best_epoch_ : the members' ``training`` and ``validation`` error after each epoch (a
        share of the outcome's variance), and the epoch whose weights were kept.
    common_values_ : the `CommonValues` that got an input.
    hidden_, common_, output_, bias_, linear_ : the weights. ``common_`` is values × members × units.

    >>> x = np.linspace(-3, 3, 1000)[:, None]
    >>> network = NetworkEnsemble().fit(x, 450 + 80 * np.abs(x[:, 0]))
    >>> network.predict([[-2], [2]]).round(-1)
    array([610., 610.])
    """


class NetworkEnsembleClassifier(SelfTuningClassifier, BaseEnsemble):
    """`NetworkEnsemble` for two or more classes, with softmax outputs and cross-entropy.

    It takes the same parameters, which ``help(NetworkEnsemble)`` explains.

    >>> x = np.linspace(-3, 3, 300)[:, None]
    >>> classes = np.where(abs(x[:, 0]) < 1, "middle", "edge")
    >>> NetworkEnsembleClassifier().fit(x, classes).predict([[-2], [0], [2]]).tolist()
    ['edge', 'middle', 'edge']
    """


def _members_share(rows: Rows, by_line: Array, by_members: Array) -> float:
    """How far to move from the linear path's held-out predictions to the members', from 0 to 1.

    It is the least-squares slope b of the line's residuals on that move, shrunk as James and Stein
    would: b − variance/b. A small table can lose much by leaving the line, so there the variance
    counts up to four times, and the slope must reach two standard errors.
    """
    move = by_members - by_line
    residuals = rows.Y - by_line
    sum_of_squares = (move**2).sum(axis=0) @ rows.weight + TINY
    contributions = (move * residuals).sum(axis=0) * rows.weight / sum_of_squares
    slope = contributions.sum()
    caution = np.clip(SMALL_TABLE_ROWS / len(contributions), 1, 4)
    variance = contributions @ contributions * caution
    if slope > 0:
        return float(np.clip(slope - variance / slope, 0, 1))
    return 0.0
