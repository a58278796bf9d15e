"""A fitted ensemble as sums over its columns, and the prediction that follows from those sums."""

from typing import Any

import numpy as np
from scipy.linalg import block_diag
from sklearn.base import is_classifier

from pisalab.models.ensemble import NetworkEnsemble, NetworkEnsembleClassifier
from pisalab.models.parts import inverse_link

Array = np.ndarray


def has_first_layer(model: Any) -> bool:
    """Whether `FirstLayer` predicts as this model does. A user's subclass may predict otherwise."""
    return type(model) in (NetworkEnsemble, NetworkEnsembleClassifier)


class FirstLayer:
    """The net inputs of all hidden units, and then those of the linear path, which are its *sums*."""

    def __init__(self, network: Any) -> None:
        self.network = network
        hidden = network.hidden_.reshape(-1, network.hidden_.shape[2])
        self.n_units = len(hidden)
        of_common_values = network.common_.reshape(-1, self.n_units)
        to_units = np.vstack([hidden[:, :-1].T, of_common_values])
        self.weights = block_diag(to_units, network.linear_[:, :-1].T)  # inputs × sums
        self.bias = np.concatenate([hidden[:, -1], network.linear_[:, -1]])
        columns = np.arange(network.n_features_in_)
        self.column_of_input = np.concatenate(
            [network.ramp_column_, network.common_values_.column, columns]
        )
        # Outputs × members × units of all members, with zeros for the units of other members.
        by_output = [block_diag(*weights[:, None]) for weights in network.output_.swapaxes(0, 1)]
        self.output = np.array(by_output, np.float32)

    def inputs(self, X: Array) -> Array:
        """Each row's ramps, common values and standardized columns."""
        network = self.network
        ramps = network.encode(X)[:, :-1]
        standardized = (X - network.centre_) / network.scale_
        return np.hstack([ramps, network.common_values_.indicators(X), standardized])

    def sums(self, inputs: Array) -> Array:
        """Rows × sums."""
        return inputs @ self.weights + self.bias

    def contribution(self, inputs: Array, is_marked: Array) -> Array:
        """What the columns that are marked add to those sums."""
        used = np.flatnonzero(is_marked[self.column_of_input])
        return inputs[:, used] @ self.weights[used]

    def predictions(self, sums: Array) -> Array:
        """Outputs × rows: the unlimited prediction, or each class's chance. It overwrites the sums."""
        network = self.network
        by_line = inverse_link(sums[:, self.n_units :].T.copy())
        activations = sums.clip(0, np.inf, out=sums)[:, : self.n_units]
        net = self.output @ activations.T + network.bias_.swapaxes(0, 1)
        by_members = inverse_link(net).mean(axis=1)
        blend = network.hidden_share_ * by_members + (1 - network.hidden_share_) * by_line
        if is_classifier(network):
            return blend
        return blend * network.target_scale_ + network.target_centre_
