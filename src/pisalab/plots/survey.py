"""The drawing of a survey's means and differences."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from pisalab.plots import style
from pisalab.plots.drawings import intervals

if TYPE_CHECKING:
    from pisalab.survey.outcome_results import Panel


def survey_panel(ax: Axes, panel: "Panel") -> Axes:
    """A dot on its interval for each group or population. Differences get a line at zero."""
    intervals(ax, panel.table, "estimate", "name")
    ax.set_xlabel(panel.axis_label)
    if panel.is_difference:
        ax.axvline(0, color=style.GREY, lw=0.8)
    return ax
