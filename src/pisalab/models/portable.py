"""A fitted network or regression as plain numbers, which any program can apply.

A model is a list of *paths*, whose outputs are added in their ``share``. A path is a list of
*steps*. A step takes some ``columns`` and multiplies each by its own weight, or else multiplies all
columns by a matrix of ``weights``. It then adds a ``bias``, and applies a ``transfer`` function.

Two more kinds of step serve common values. One takes some ``columns``, and gives 1 for each that
lies from its ``low`` to its ``high``, and else 0. The other puts the outputs of several steps
``side_by_side``.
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
FAR_FROM_ZERO = 2.0**20  # a second point on a line: far, and a power of 2, against rounding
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
    """The outputs of a model's paths for these rows, as rows × outputs."""
    total: Any = 0
    for path in paths:
        values = X
        for step in path["steps"]:
            values = _apply_step(step, values)
        total = total + path["share"] * values
    return total


def _apply_step(step: Step, values: Array) -> Array:
    if "side_by_side" in step:
        return np.hstack([_apply_step(part, values) for part in step["side_by_side"]])
    if "low" in step:
        numbers = values[:, step["columns"]]
        return ((numbers >= step["low"]) & (numbers <= step["high"])).astype(float)
    weights = np.asarray(step["weights"], float)
    net = values[:, step["columns"]] * weights if "columns" in step else values @ weights.T
    return TRANSFERS[step["transfer"]](net + step["bias"])


def paths(model: Any) -> list[dict[str, Any]]:
    """The paths of a fitted model. Any steps of a pipeline before it must be normalizers.

    >>> line = LinearRegression().fit([[0], [1]], [3, 5])
    >>> apply(paths(line), np.array([[2]])).round()
    array([[7.]])
    """
    normalizers: list[Any] = []
    if isinstance(model, Pipeline):
        *normalizers, model = [estimator for _, estimator in model.steps]
    if not isinstance(model, BaseEnsemble | BaseNetwork | LinearRegression | LogisticRegression):
        raise NotApplicable(f"{type(model).__name__} cannot be written as plain weights.")
    n_columns = model.n_features_in_
    if any(normalizer.n_features_in_ != n_columns for normalizer in normalizers):
        raise NotApplicable("A pipeline that makes new columns cannot be written as plain weights.")

    first_steps = [_normalizing_step(normalizer, n_columns) for normalizer in normalizers]
    if isinstance(model, BaseEnsemble):
        model_paths = _ensemble_paths(model)
    elif isinstance(model, BaseNetwork):
        model_paths = [(1.0, _network_steps(model))]
    else:
        model_paths = [(1.0, _regression_steps(model))]
    return [{"share": share, "steps": first_steps + steps} for share, steps in model_paths]


def wiring(network: BaseEnsemble | BaseNetwork) -> list[Array]:
    """The weights of each layer, as units × inputs. Of an ensemble, those of its first member.

    An input's ramps and common values count by the root of their summed squares.
    """
    if isinstance(network, BaseNetwork):
        return [matrix[:, :-1] for matrix in network.layers_.unpack(network.weights_)]
    weights = _hidden_weights(network, member=0)
    columns = np.append(network.ramp_column_, network.common_values_.column)
    belongs_to_input = columns[:, None] == np.arange(network.n_features_in_)
    input_weights = np.sqrt(weights**2 @ belongs_to_input)
    return [input_weights, network.output_[0]]


def _network_steps(network: BaseNetwork) -> list[Step]:
    """Normalize the inputs, pass each layer, and restore the targets' units."""
    scaling = network.scaling_
    matrices = network.layers_.unpack(network.weights_.copy())
    varies = np.ptp(scaling.input_range, axis=0) > 0
    matrices[0][:, :-1] *= varies  # the network ignores an input that was constant
    n_outputs = len(matrices[-1])

    steps = [_normalizing_step(scaling.inputs, network.n_features_in_)]
    for matrix, transfer in zip(matrices, network.layers_.transfers):
        steps.append(_layer_step(matrix, transfer))
    steps += _restoring_steps(scaling.targets, n_outputs)
    if hasattr(network, "classes_") and n_outputs == 1:
        steps.append(_both_classes_step())
    return steps


def _regression_steps(model: LinearRegression | LogisticRegression) -> list[Step]:
    weights = np.atleast_2d(model.coef_)
    bias = np.atleast_1d(model.intercept_)
    if isinstance(model, LinearRegression):
        return [_matrix_step(weights, bias)]
    if len(model.classes_) == 2:
        return [_matrix_step(weights, bias, "logsig"), _both_classes_step()]
    return [_matrix_step(weights, bias, "softmax")]


def _ensemble_paths(ensemble: Any) -> list[tuple[float, list[Step]]]:
    """The share and the steps of the linear path, and then those of each member."""
    if hasattr(ensemble, "classes_"):
        transfer = "softmax"
        last_steps = []
    else:
        transfer = "purelin"
        last_steps = [_column_step(ensemble.target_scale_, ensemble.target_centre_)]

    standardize = _shift_and_divide_step(ensemble.centre_, ensemble.scale_)
    linear_steps = [standardize, _layer_step(ensemble.linear_, transfer), *last_steps]
    model_paths = [(1 - ensemble.hidden_share_, linear_steps)]

    encoding = _encoding_step(ensemble)
    member_share = ensemble.hidden_share_ / len(ensemble.hidden_)
    for member, hidden in enumerate(ensemble.hidden_):
        hidden_bias = hidden[:, -1] - hidden[:, :-1] @ ensemble.ramp_mean_  # centres the ramps
        hidden_layer = _matrix_step(_hidden_weights(ensemble, member), hidden_bias, "relu")
        output_layer = _matrix_step(
            ensemble.output_[member], ensemble.bias_[member, :, 0], transfer
        )
        model_paths.append((member_share, [encoding, hidden_layer, output_layer, *last_steps]))
    return model_paths


def _encoding_step(ensemble: BaseEnsemble) -> Step:
    """From the columns to their ramps, and then to their common values if there are any."""
    ramps = _shift_and_divide_step(ensemble.ramp_start_, ensemble.ramp_width_, "ramp")
    ramps["columns"] = ensemble.ramp_column_.tolist()
    common = ensemble.common_values_
    if not len(common.column):
        return ramps
    matches = {
        "columns": common.column.tolist(),
        "low": common.low.tolist(),
        "high": common.high.tolist(),
    }
    return {"side_by_side": [ramps, matches]}


def _hidden_weights(ensemble: BaseEnsemble, member: int) -> Array:
    """One member's hidden weights without the biases, as units × (ramps, then common values)."""
    return np.hstack([ensemble.hidden_[member, :, :-1], ensemble.common_[:, member].T])


def _normalizing_step(normalizer: Any, n_columns: int) -> Step:
    """A normalizer's ``transform``."""
    if isinstance(normalizer, Sigmoid):
        return _shift_and_divide_step(normalizer.centre_, normalizer.divisor_, "logsig")
    return _line_step(normalizer.transform, n_columns)


def _restoring_steps(normalizer: Any, n_columns: int) -> list[Step]:
    """A normalizer's ``inverse_transform``."""
    if isinstance(normalizer, Sigmoid):
        to_z_scores = _column_step(np.ones(n_columns), np.zeros(n_columns), "logit")
        return [to_z_scores, _column_step(normalizer.divisor_, normalizer.centre_)]
    return [_line_step(normalizer.inverse_transform, n_columns)]


def _line_step(function: Callable[[Array], Array], n_columns: int) -> Step:
    """A function that is a straight line in each column, from two of its values."""
    two_rows = np.outer([0, FAR_FROM_ZERO], np.ones(n_columns))
    at_zero, at_far = function(two_rows)
    return _column_step((at_far - at_zero) / FAR_FROM_ZERO, at_zero)


def _shift_and_divide_step(origin: Array, divisor: Array, transfer: str = "purelin") -> Step:
    """(x − origin) / divisor in each column."""
    return _column_step(1 / divisor, -origin / divisor, transfer)


def _both_classes_step() -> Step:
    """From the second class's probability p to both classes', 1 − p and p."""
    return _matrix_step([[-1], [1]], [1, 0])


def _layer_step(matrix: Array, transfer: str) -> Step:
    """A matrix of weights whose last column holds the biases."""
    return _matrix_step(matrix[:, :-1], matrix[:, -1], transfer)


def _column_step(weights: Array, bias: Array, transfer: str = "purelin") -> Step:
    """A step that multiplies each column by its own weight."""
    columns = list(range(len(weights)))
    return {"columns": columns} | _matrix_step(weights, bias, transfer)


def _matrix_step(weights: Any, bias: Any, transfer: str = "purelin") -> Step:
    return {
        "weights": np.asarray(weights).tolist(),
        "bias": np.asarray(bias).tolist(),
        "transfer": transfer,
    }
