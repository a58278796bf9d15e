"""The drawings of what a model has learned."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from pisalab.plots import style
from pisalab.plots.drawings import band

SWARM_BINS = 100  # across the axis; the points in one are piled up
SWARM_HEIGHT = 0.4  # of the tallest pile, on each side of its line
LOW_TO_HIGH = LinearSegmentedColormap.from_list(
    "low_to_high", [style.BLUE, style.PINK, style.ORANGE]
)
LINES = [(style.BLUE, "o"), (style.GREEN, "s"), (style.ORANGE, "^"), (style.PINK, "D")]


def beeswarm(ax: Axes, swarms: Mapping[str, Any]) -> Axes:
    """A line of dots for each predictor: each row's SHAP value, coloured by the row's own value."""
    edges = np.histogram_bin_edges([swarm.shap for swarm in swarms.values()], SWARM_BINS)
    colours = LOW_TO_HIGH.with_extremes(bad="#BBB")
    for line, swarm in enumerate(swarms.values()):
        heights = line + _piled(np.digitize(swarm.shap, edges))
        # Rasterized, or a vector file would store each student's value.
        dots = ax.scatter(
            swarm.shap,
            heights,
            c=swarm.rank,
            s=3,
            lw=0,
            cmap=colours,
            vmin=0,
            vmax=1,
            plotnonfinite=True,
            rasterized=True,
        )
    ax.axvline(0, color=style.GREY, lw=0.8, zorder=0)
    ax.set_yticks(range(len(swarms)), [style.wrap(label, 44) for label in swarms])
    ax.set_ylim(len(swarms) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    bar = ax.figure.colorbar(dots, ax=ax, aspect=40, label="The predictor's value (grey: none)")
    bar.set_ticks([0, 1], labels=["Low", "High"])
    return ax


def interaction(ax: Axes, curves: pd.DataFrame) -> Axes:
    """One predictor's curve at each level of another. Lines that are not parallel interact."""
    for (level, rows), (colour, marker) in zip(curves.groupby("level", sort=False), LINES):
        ax.fill_between(rows.value, rows.predicted_low, rows.predicted_high, fc=colour, alpha=0.2)
        ax.plot(rows.value, rows.predicted, color=colour, marker=marker, ms=3, label=level)
    if (rows.category != "").any():
        ax.set_xticks(rows.value, [style.wrap(text, 12) for text in rows.category], size=7)
    ax.set_xlabel(style.wrap(curves.label.iloc[0], 48))
    title = style.wrap(curves.other_label.iloc[0], 48)
    ax.legend(title=title, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, alignment="left")
    return ax


def common_values(ax: Axes, values: pd.DataFrame, curve: pd.DataFrame) -> Axes:
    """A smooth curve, and a dot on its interval for the rows of each common value."""
    band(ax, curve, "value", "predicted", "splines", marker="", label="The smooth curve")
    ax.vlines(values.value, values.height_low, values.height_high, color=style.BLUE, lw=1)
    ax.plot(values.value, values.height, "o", color=style.BLUE, label="Rows with one exact value")
    ax.set_xlabel(style.wrap(curve.label.iloc[0], 70))
    return ax


def _piled(bins: np.ndarray) -> np.ndarray:
    """A height for each point, so that those of one bin pile up evenly around zero."""
    by_bin = pd.Series(bins).groupby(bins)
    sizes = by_bin.transform("size")
    from_middle = by_bin.cumcount() - (sizes - 1) / 2
    return (2 * SWARM_HEIGHT * from_middle / sizes.max()).to_numpy()
