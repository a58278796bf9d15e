"""The drawings of models that were carried to other countries or cycles."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from pisalab.plots import style
from pisalab.plots.models import group_intervals


def calibration(ax: Axes, bins: pd.DataFrame) -> Axes:
    """One target's mean outcome against the mean prediction, in each bin of each model."""
    for model, rows in bins.groupby("model", sort=False):
        colour = style.colour(model)
        ax.vlines(rows.predicted, rows.observed_low, rows.observed_high, color=colour, lw=1)
        ax.plot(rows.predicted, rows.observed, lw=0.8, ms=3.5, **style.look(model))
    ends = [bins.predicted.min(), bins.predicted.max()]
    ax.plot(ends, ends, ":", color=style.GREY, label="Observed equals predicted")
    ax.set_title(style.wrap(bins.population.iloc[0]))
    return ax


def transfer_intervals(axes: Sequence[Axes], rows: pd.DataFrame) -> None:
    """Two forest plots of the targets, from the lowest bias to the highest: R², and the bias."""
    left, right = axes
    mean_bias = rows.groupby("population").bias.transform("mean")
    ordered = rows.assign(label=rows.population, mean_bias=mean_bias)
    ordered = ordered.sort_values("mean_bias", kind="stable")
    group_intervals(left, ordered, "r2").set_xlabel("R² in the target")
    group_intervals(right, ordered, "bias").set_xlabel("Bias: predicted minus observed")
    right.axvline(0, color=style.GREY, lw=0.8)
