"""Small feed-forward networks with the trainers of MATLAB's toolbox. Knows nothing of PISA."""

from pisalab.network.base import DivergenceWarning
from pisalab.network.estimators import NetworkClassifier, NetworkRegressor

__all__ = ["DivergenceWarning", "NetworkClassifier", "NetworkRegressor"]
