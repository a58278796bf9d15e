"""The style, and the few panels that seaborn lacks. Each draws on the Axes that it is given."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pisalab.plots.drawings import band, intervals, margin, regression
from pisalab.plots.models import confusion, dependence, group_intervals, importance, network, roc
from pisalab.plots.style import colour, hue, legend, log_axis, look, panels, wrap

__all__ = ["Axes", "Figure", "band", "colour", "hue", "intervals", "legend", "log_axis", "look"]
__all__ += ["margin", "panels", "regression", "wrap"]
__all__ += ["confusion", "dependence", "group_intervals", "importance", "network", "roc"]
