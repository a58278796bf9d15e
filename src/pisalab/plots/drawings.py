"""Panels of results that are computed already, with their intervals in ``_low`` and ``_high``."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pisalab import words
from pisalab.plots import style
from pisalab.stats.equivalence import MARGIN


def intervals(ax: Axes, rows: pd.DataFrame, value: str, names: str, hue: str = "") -> Axes:
    """A forest plot: a line for each name, with its value as a dot on its interval.

    With ``hue``, each line has a dot for every value of that column.
    """
    order = pd.Index(rows[names].unique())

    def draw(part: pd.DataFrame, shift: float, look: dict[str, Any]) -> None:
        y = order.get_indexer(part[names]) + shift
        ax.hlines(y, part[f"{value}_low"], part[f"{value}_high"], color=look["color"], lw=1.6)
        ax.plot(part[value], y, ls="", ms=4.5, **look)

    if hue:
        parts = rows.groupby(hue, sort=False)
        for place, (key, part) in enumerate(parts):
            draw(part, 0.6 * (place - (len(parts) - 1) / 2) / len(parts), style.look(key))
    elif names in words.NAMED:
        for key, part in rows.groupby(names, sort=False):
            draw(part, 0, {"marker": "o", "color": style.colour(key)})
    else:
        draw(rows, 0, {"marker": "o", "color": style.BLUE})

    if names in words.NAMED:
        ax.set_yticks(range(len(order)), [words.name(name) for name in order])
    else:
        ax.set_yticks(range(len(order)), [style.wrap(str(name)) for name in order])
    ax.set_ylim(max(len(order), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x")
    return ax


def margin(ax: Axes, size: float = MARGIN) -> Axes:
    """The band around zero in which a difference is too small to matter."""
    ax.axvspan(-size, size, color=style.PALE, zorder=0, label=f"Too small to matter (± {size})")
    ax.axvline(0, color=style.GREY, lw=0.8, zorder=1)
    ax.grid(False)
    return ax


def band(ax: Axes, rows: pd.DataFrame, x: str, y: str, name: Any, **line: Any) -> Axes:
    """A model's line inside the band of its interval."""
    low, high = rows[f"{y}_low"], rows[f"{y}_high"]
    ax.fill_between(rows[x], low, high, color=style.colour(name), alpha=0.2, lw=0)
    ax.plot(rows[x], rows[y], **style.look(name) | line)
    return ax


def regression(
    ax: Axes, target: Any, output: Any, fit: Mapping[str, float], name: Any = "network"
) -> Axes:
    """The regression plot of MATLAB's toolbox, with the ``slope`` and ``intercept`` in ``fit``."""
    dot: Any = {"ms": 1.5, "alpha": 0.35} if len(target) > 200 else {"ms": 3.5, "alpha": 0.8}
    # Rasterized, or a vector file would store each student's score.
    ax.plot(target, output, "o", mew=0, color=style.colour(name), rasterized=True, **dot)
    ends = np.quantile(target, [0.005, 0.995])
    ax.plot(ends, ends, ":", color=style.GREY, label="Output equals target")
    line = fit["intercept"] + fit["slope"] * ends
    ax.plot(ends, line, color=style.INK, label="Least-squares line of output on target")
    return ax
