"""Small feed-forward networks: MATLAB's, SPSS's RBF, and a modern ensemble. Knows nothing of PISA."""

from pisalab.network.base import DivergenceWarning, StallWarning
from pisalab.network.ensemble import NetworkEnsemble, NetworkEnsembleClassifier
from pisalab.network.estimators import NetworkClassifier, NetworkRegressor
from pisalab.network.rbf import RBFClassifier, RBFRegressor

__all__ = [
    "DivergenceWarning",
    "NetworkClassifier",
    "NetworkEnsemble",
    "NetworkEnsembleClassifier",
    "NetworkRegressor",
    "RBFClassifier",
    "RBFRegressor",
    "StallWarning",
]
