"""The drawings of a comparison of models. Each draws a finished table on the axes that it is given."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from pisalab import words
from pisalab.datasets.label_words import brief
from pisalab.display import counted
from pisalab.plots import style
from pisalab.plots.drawings import band, intervals

MANY_GROUPS = 8  # above this, a forest plot's marks get smaller
WIDEST_INTERVAL = 4  # times the median width; a wider one runs off the scale


def importance(axes: Sequence[Axes], rows: pd.DataFrame) -> None:
    """Two forest plots: the R² that each model loses when a variable is shuffled, and when dropped."""
    shuffled, dropped = axes
    intervals(shuffled, rows, "loss", "label", hue="model").set_xlabel("R² lost when shuffled")
    shuffled.axvline(0, color=style.GREY, lw=0.8)
    if "refit" not in rows:  # there is only one predictor
        dropped.set_axis_off()
        return
    intervals(dropped, rows, "refit", "label", hue="model").set_xlabel("R² lost when dropped")
    dropped.axvline(0, color=style.GREY, lw=0.8)


def dependence(ax: Axes, curves: pd.DataFrame) -> Axes:
    """Each model's partial dependence on one predictor: a band, or for a category, dots on bars."""
    ax.set_xlabel(style.wrap(curves.label.iloc[0]))
    models = curves.groupby("model")
    if (curves.category == "").all():
        for model, rows in models:
            band(ax, rows, "value", "predicted", model, markevery=7)
        return ax
    for place, (model, rows) in enumerate(models):
        shift = 0.16 * (place - (len(models) - 1) / 2)
        half_width = rows.predicted_high - rows.predicted
        ax.errorbar(rows.value + shift, rows.predicted, half_width, ls="", **style.look(model))
    if len(rows) > 3:
        labels = [style.wrap(brief(text), 24) for text in rows.category]
        ax.set_xticks(rows.value, labels, size=7, rotation=90)
    else:
        ax.set_xticks(rows.value, [style.wrap(brief(text), 12) for text in rows.category], size=7)
    ax.margins(x=0.2)
    return ax


def confusion(ax: Axes, cells: pd.DataFrame) -> Axes:
    """One model's confusion matrix, with the predicted class in rows, as MATLAB has it."""
    classes = cells.actual.unique()
    shares = cells.share.to_numpy().reshape(len(classes), len(classes))
    ax.imshow(np.nan_to_num(shares), cmap="Blues", vmin=0, aspect="auto")
    for (row, column), share in np.ndenumerate(shares):
        text = "withheld" if np.isnan(share) else f"{share:.1%}"
        colour = "white" if share > 0.6 * np.nan_to_num(shares).max() else style.INK
        ax.text(column, row, text, ha="center", va="center", color=colour)
    labels = [style.wrap(name, 14) for name in classes]
    ax.set_xticks(range(len(classes)), labels)
    ax.set_yticks(range(len(classes)), labels)
    ax.set(title=words.name(cells.model.iloc[0]), xlabel="Actual class", ylabel="Predicted class")
    _remove_frame(ax)
    return ax


def roc(ax: Axes, curves: pd.DataFrame) -> Axes:
    """Each model's ROC curve for one class, inside the band of its interval."""
    ax.plot([0, 1], [0, 1], ":", color=style.GREY, label="Guessing")
    for model, rows in curves.groupby("model"):
        band(ax, rows, "false_rate", "true_rate", model, markevery=10)
    ax.set(title=style.wrap(curves.actual.iloc[0]), xlabel="1 − specificity", ylabel="Sensitivity")
    ax.set(xlim=(0, 1), ylim=(0, 1), aspect=1)
    return ax


def network(ax: Axes, layers: Sequence[Any], inputs: Sequence[str], outputs: Sequence[str]) -> Axes:
    """A column of dots for each layer, joined by lines as thick as their weights (units × inputs)."""
    sizes = [len(inputs), *map(len, layers)]
    heights = [1 - (np.arange(size) + 0.5) / size for size in sizes]
    for x, weights in enumerate(layers):
        lines = [[(x, start), (x + 1, end)] for end in heights[x + 1] for start in heights[x]]
        strength = np.abs(weights).ravel() / (np.abs(weights).max() or 1)
        ax.add_collection(
            LineCollection(lines, lw=1.5 * strength, alpha=0.6 * strength, color="grey")
        )
    for x, y in enumerate(heights):
        dot_size = min(7, 130 / len(y) + 1)
        ax.plot(np.full(len(y), x), y, "o", ms=dot_size, color=style.colour("network"))
    hidden = [counted(size, "hidden unit") for size in sizes[1:-1]]
    ax.set_xticks(range(len(sizes)), ["Inputs", *hidden, "Output"])
    ax.set_yticks(heights[0], [style.shortened(name) for name in inputs])
    right = ax.secondary_yaxis("right")
    right.set_yticks(heights[-1], [style.wrap(name, 16) for name in outputs])
    _remove_frame(ax)
    _remove_frame(right)
    return ax


def group_intervals(ax: Axes, rows: pd.DataFrame, value: str) -> Axes:
    """A forest plot of groups by model. A small group's wide interval runs off the scale."""
    intervals(ax, rows, value, "label", hue="model")
    count = rows.label.nunique()
    if count > MANY_GROUPS:
        for line in ax.lines:
            line.set_markersize(3.2)
        for bars in ax.collections:
            bars.set_linewidth(1.1)
    for between_groups in np.arange(1, count) - 0.5:
        ax.axhline(between_groups, color=style.PALE, lw=0.5)
    ax.locator_params(axis="x", nbins=6)

    low = rows[f"{value}_low"]
    high = rows[f"{value}_high"]
    is_narrow = high - low <= WIDEST_INTERVAL * (high - low).median()
    shown = pd.concat([low[is_narrow], high[is_narrow], rows[value]])
    if not is_narrow.all():
        padding = 0.03 * (shown.max() - shown.min())
        ax.set_xlim(shown.min() - padding, shown.max() + padding)
    return ax


def _remove_frame(ax: Any) -> None:
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
