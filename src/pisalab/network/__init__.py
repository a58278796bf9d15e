"""The classical feed-forward networks of MATLAB and SPSS, and their trainers. Knows nothing of PISA."""

from pisalab.network.base import DivergenceWarning, StallWarning
from pisalab.network.estimators import NetworkClassifier, NetworkRegressor

__all__ = ["DivergenceWarning", "NetworkClassifier", "NetworkRegressor", "StallWarning"]
