"""A fitted ensemble as sums over its columns, and the prediction that follows from those sums."""

from typing import Any

import numpy as np
from scipy.linalg import block_diag
from sklearn.base import is_classifier

from pisalab.models.parts import inverse_link

Array = np.ndarray


class FirstLayer:
    """The net inputs of all hidden units, and then those of the linear path, in single precision."""

    def __init__(self, network: Any) -> None:
        self.network = network
        hidden = network.hidden_.reshape(-1, network.hidden_.shape[2])
        self.n_units = len(hidden)
        of_common_values = network.common_.reshape(-1, self.n_units)
        to_units = np.vstack([hidden[:, :-1].T, of_common_values])
        self.weights = block_diag(to_units, network.linear_[:, :-1].T)  # inputs × sums
        self.bias = np.concatenate([hidden[:, -1], network.linear_[:, -1]])
        # Outputs × members × units of all members, with zeros for the units of other members.
        by_output = [block_diag(*weights[:, None]) for weights in network.output_.swapaxes(0, 1)]
        self.output = np.array(by_output, np.float32)

    def parts(self, X: Array, part_of_column: Array, n_parts: int) -> Array:
        """What each group of columns adds to each sum, as rows × groups × sums."""
        network = self.network
        ramps = network.encode(X)[:, :-1]
        standardized = (X - network.centre_) / network.scale_
        inputs = np.hstack([ramps, network.common_values_.indicators(X), standardized])
        columns = [network.ramp_column_, network.common_values_.column, np.arange(X.shape[1])]
        part_of_input = part_of_column[np.concatenate(columns)]
        parts = np.empty((len(X), n_parts, len(self.bias)), np.float32)
        for part in range(n_parts):
            in_part = part_of_input == part
            parts[:, part] = inputs[:, in_part] @ self.weights[in_part]
        return parts

    def prediction(self, sums: Array) -> Array:
        """The prediction, or the chance of the last class, for rows of sums, which it overwrites."""
        network = self.network
        by_line = inverse_link(sums[:, self.n_units :].T.copy())[-1]
        activations = sums.clip(0, np.inf, out=sums)[:, : self.n_units]
        net = self.output @ activations.T + network.bias_.swapaxes(0, 1)
        by_members = inverse_link(net)[-1].mean(axis=0)
        blend = network.hidden_share_ * by_members + (1 - network.hidden_share_) * by_line
        if is_classifier(network):
            return blend
        return blend * network.target_scale_ + network.target_centre_
