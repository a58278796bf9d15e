"""The classical feed-forward networks of MATLAB and SPSS, and their trainers. Knows nothing of PISA.

A fit (`estimators`, `base`) checks its `arguments`, makes a `split` of the rows, learns a `scaling`
and draws starting `weights` for its `layers`. One of the `trainers` then lowers the `objective`
until a rule of `training` stops it.
"""

from pisalab.network.base import DivergenceWarning, StallWarning
from pisalab.network.estimators import NetworkClassifier, NetworkRegressor

__all__ = ["DivergenceWarning", "NetworkClassifier", "NetworkRegressor", "StallWarning"]
