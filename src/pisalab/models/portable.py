"""A fitted network or regression as plain numbers, which any program can apply.

A model is a list of *paths*, whose outputs are added in their ``share``. A path is a list of
*steps*. A step takes some ``columns`` and multiplies each by its own weight, or else multiplies all
columns by a matrix of ``weights``. It then adds a ``bias``, and applies a ``transfer`` function.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import Pipeline

from pisalab.errors import NotApplicable
from pisalab.models.ensemble import BaseEnsemble
from pisalab.network.base import BaseNetwork
from pisalab.network.layers import Array
from pisalab.normalize import Sigmoid

Step = dict[str, Any]
TINY = np.finfo(float).eps
TRANSFERS: dict[str, Callable[[Array], Array]] = {
    "purelin": np.positive,
    "tansig": np.tanh,
    "logsig": expit,
    "softmax": partial(softmax, axis=1),
    "relu": partial(np.maximum, 0),
    "ramp": lambda net: np.clip(net, 0, 1),
    "logit": lambda net: logit(np.clip(net, TINY, 1 - TINY)),
}


def apply(paths: list[dict[str, Any]], X: Array) -> Array:
    """The outputs, as rows × outputs."""
    total: Any = 0
    for path in paths:
        a = X
        for step in path["steps"]:
            weights = np.asarray(step["weights"], float)
            net = a[:, step["columns"]] * weights if "columns" in step else a @ weights.T
            a = TRANSFERS[step["transfer"]](net + step["bias"])
        total = total + path["share"] * a
    return total


def paths(model: Any) -> list[dict[str, Any]]:
    """The paths of a fitted model. Any steps of a pipeline before it must be normalizers.

    >>> line = LinearRegression().fit([[0], [1]], [3, 5])
    >>> apply(paths(line), np.array([[2]])).round()
    array([[7.]])
    """
    *before, last = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    if not isinstance(last, BaseEnsemble | BaseNetwork | LinearRegression | LogisticRegression):
        raise NotApplicable(f"{type(last).__name__} cannot be written as plain weights.")
    if any(step.n_features_in_ != last.n_features_in_ for step in before):
        raise NotApplicable("A pipeline that makes new columns cannot be written as plain weights.")
    first = [_normalized(normalizer, last.n_features_in_) for normalizer in before]
    found = _ensemble(last) if isinstance(last, BaseEnsemble) else [(1.0, _steps(last))]
    return [{"share": share, "steps": first + steps} for share, steps in found]


def wiring(network: BaseEnsemble | BaseNetwork) -> list[Array]:
    """The weights of each layer, as units × inputs. Of an ensemble, those of its first member.

    An input's ramps count by the root of their summed squares.
    """
    if isinstance(network, BaseNetwork):
        return [matrix[:, :-1] for matrix in network._layers.unpack(network.weights_)]
    own = network.ramp_column_[:, None] == np.arange(network.n_features_in_)
    return [np.sqrt(network.hidden_[0][:, :-1] ** 2 @ own), network.output_[0]]


def _steps(model: Any) -> list[Step]:
    classes = len(getattr(model, "classes_", ()))
    if isinstance(model, BaseNetwork):
        scaling, matrices = model._scaled, model._layers.unpack(model.weights_.copy())
        matrices[0][:, :-1] *= np.ptp(scaling.input_range, axis=0) > 0  # a constant is silenced
        steps = [_normalized(scaling.inputs, model.n_features_in_)]
        steps += map(_layer, matrices, model._layers.transfers)
        steps += _restored(scaling.targets, len(matrices[-1]))
    else:
        transfer = "softmax" if classes > 2 else "logsig" if classes else "purelin"
        steps = [_step(np.atleast_2d(model.coef_), np.atleast_1d(model.intercept_), transfer)]
    both_chances = classes == 2 and len(steps[-1]["bias"]) == 1
    return steps + [_step([[-1], [1]], [1, 0])] * both_chances


def _ensemble(model: Any) -> list[tuple[float, list[Step]]]:
    transfer, last = "softmax", []
    if not hasattr(model, "classes_"):
        transfer, last = "purelin", [_each(model.target_scale_, model.target_centre_)]
    ramps = _each(1 / model.ramp_width_, -model.ramp_start_ / model.ramp_width_, "ramp")
    ramps["columns"] = model.ramp_column_.tolist()
    standard = _each(1 / model.scale_, -model.centre_ / model.scale_)
    found = [(1 - model.hidden_share_, [standard, _layer(model.linear_, transfer), *last])]
    for hidden, output, bias in zip(model.hidden_, model.output_, model.bias_):
        centred = _step(hidden[:, :-1], hidden[:, -1] - hidden[:, :-1] @ model.ramp_mean_, "relu")
        steps = [ramps, centred, _step(output, bias[:, 0], transfer), *last]
        found.append((model.hidden_share_ / len(model.hidden_), steps))
    return found


def _normalized(normalizer: Any, count: int) -> Step:
    if isinstance(normalizer, Sigmoid):
        return _each(1 / normalizer.divisor_, -normalizer.centre_ / normalizer.divisor_, "logsig")
    return _line(normalizer.transform, count)


def _restored(normalizer: Any, count: int) -> list[Step]:
    if isinstance(normalizer, Sigmoid):
        bent = _each(np.ones(count), np.zeros(count), "logit")
        return [bent, _each(normalizer.divisor_, normalizer.centre_)]
    return [_line(normalizer.inverse_transform, count)]


def _line(function: Callable[[Array], Array], count: int) -> Step:
    """A function that is a straight line in each column, from two of its values."""
    at_zero, far = function(np.outer([0, 2.0**20], np.ones(count)))
    return _each((far - at_zero) / 2**20, at_zero)


def _each(weights: Array, bias: Array, transfer: str = "purelin") -> Step:
    return {"columns": list(range(len(weights)))} | _step(weights, bias, transfer)


def _layer(matrix: Array, transfer: str) -> Step:
    return _step(matrix[:, :-1], matrix[:, -1], transfer)


def _step(weights: Any, bias: Any, transfer: str = "purelin") -> Step:
    numbers = {"weights": np.asarray(weights).tolist(), "bias": np.asarray(bias).tolist()}
    return numbers | {"transfer": transfer}
