"""A paper's printed score beside the runs of its design."""

import pandas as pd
from matplotlib.axes import Axes

from pisalab.papers.printed import Printed
from pisalab.plots import drawings, style


def audit_readings(ax: Axes, readings: pd.DataFrame, printed: Printed) -> Axes:
    """The median and the central 95% of the runs under each reading, and a line at the score."""
    rows = readings.rename(columns={"reading": "words"})  # as free text, which gets one colour
    drawings.intervals(ax, rows, "median", "words")
    ax.axvline(printed.value, color="k", ls=":", label=f"Printed: {printed.format(printed.value)}")
    ax.set_xlabel("Median and central 95% of our runs")
    if printed.statistic == "mse":  # its readings differ by orders of magnitude
        style.log_axis(ax, "x")
    return ax
