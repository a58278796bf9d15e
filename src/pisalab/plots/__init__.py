"""The style, and the drawings that seaborn lacks. Each draws on the Axes that it is given."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pisalab.plots.audit import audit_readings
from pisalab.plots.countries import country_changes, country_means, country_paths, model_errors
from pisalab.plots.drawings import band, intervals, margin, regression
from pisalab.plots.explanations import beeswarm, common_values, interaction
from pisalab.plots.models import confusion, dependence, group_intervals, importance, network, roc
from pisalab.plots.style import colour, hue, legend, log_axis, look, panels, wrap
from pisalab.plots.survey import survey_panel
from pisalab.plots.sweeps import printed_on_runs, qq, toolbox_confusion, toolbox_regressions
from pisalab.plots.trainers import training_errors
from pisalab.plots.transfer import calibration, transfer_intervals

__all__ = [
    "Axes",
    "Figure",
    "audit_readings",
    "band",
    "beeswarm",
    "calibration",
    "colour",
    "common_values",
    "confusion",
    "country_changes",
    "country_means",
    "country_paths",
    "dependence",
    "group_intervals",
    "hue",
    "importance",
    "interaction",
    "intervals",
    "legend",
    "log_axis",
    "look",
    "margin",
    "model_errors",
    "network",
    "panels",
    "printed_on_runs",
    "qq",
    "regression",
    "roc",
    "survey_panel",
    "toolbox_confusion",
    "toolbox_regressions",
    "training_errors",
    "transfer_intervals",
    "wrap",
]
