"""The special drawings of the studies of normality, normalization and sample size."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pisalab import words
from pisalab.plots import drawings, style

#: The toolbox's layout: the predicted class in rows, and the actual one in columns.
_CONFUSION_CELLS = [["true_fail", "false_fail"], ["false_pass", "true_pass"]]
_DARK_SHARE = 0.6  # a cell this full needs white text


def qq(ax: Axes, quantiles: pd.DataFrame) -> Axes:
    """A Q–Q plot of `normal_quantiles`: the observed percentiles on the band that chance allows."""
    ax.fill_between(
        quantiles.normal,
        quantiles.low,
        quantiles.high,
        color=style.ORANGE,
        alpha=0.45,
        lw=0,
        label="95% range if normal",
    )
    ax.plot(
        quantiles.normal,
        quantiles.observed,
        ".",
        color=style.BLUE,
        ms=3,
        label="Observed percentiles",
        rasterized=True,
    )
    return ax


def printed_on_runs(ax: Axes, printed: Any) -> Axes:
    """The dots of `aksu_checks.printed_r2` on the bands of our r and its square, for all rows."""
    drawings.band(ax, printed.r, "n", "r", "network", label="Our r", marker="")
    drawings.band(
        ax, printed.squared_r, "n", "squared_r", "regression", label="Our r, squared", marker=""
    )
    dots = printed.table[printed.table.subset == "overall"]
    label = "Printed as R², ÷ 100"
    ax.scatter(dots.n, dots.printed, s=18, color="k", edgecolor="w", lw=0.4, zorder=3, label=label)
    ax.set(
        xlabel="Sample size",
        ylabel="r or its square, on all students",
        xticks=printed.r.n,
        ylim=(0, None),
    )
    return ax


def toolbox_regressions(axes: Sequence[Axes], subsets: Mapping[str, Any], method: str) -> None:
    """A row of the toolbox's regression plots: one for each subset of an `aksu.single_run`."""
    for ax, (name, subset) in zip(axes, subsets.items()):
        drawings.regression(ax, subset.target, subset.output, subset.scores, method)
        ax.set_title(f"{words.name(name)}, r = {subset.scores['r']:.2f}")
    axes[0].set_ylabel(words.name(method))


def toolbox_confusion(ax: Axes, shares: Mapping[str, Any]) -> Axes:
    """The toolbox's confusion matrix of pass and fail, from one row of a `mean_interval`.

    The row has the ``subset``, the ``accuracy``, and the four shares with their intervals.
    """
    matrix = np.zeros((2, 2))
    for (row, column), name in np.ndenumerate(_CONFUSION_CELLS):
        matrix[row, column] = shares[name]
        ink = "white" if shares[name] > _DARK_SHARE else "black"
        ax.text(column, row, _share_text(shares, name), ha="center", va="center", color=ink)
    ax.imshow(matrix, "Blues", vmin=0, vmax=1, aspect="auto")
    ax.set_xticks([0, 1], ["Fail", "Pass"])
    ax.set_yticks([0, 1], ["Fail", "Pass"], rotation=90, va="center")
    ax.set_title(f"{words.name(shares['subset'])}: {shares['accuracy']:.1%}")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


def _share_text(shares: Mapping[str, Any], name: str) -> str:
    half_width = (shares[f"{name}_high"] - shares[f"{name}_low"]) / 2
    if np.isnan(half_width):  # a single repeat has no interval
        return f"{shares[name]:.1%}"
    return f"{shares[name]:.1%}\n± {100 * half_width:.1f}"
