"""Drawings of country means. Each takes a finished table, and a country's code to highlight."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pisalab.plots import style
from pisalab.plots.drawings import intervals

MOST_YEAR_LABELS = 5


def country_means(ax: Axes, rows: pd.DataFrame, highlight: str = "") -> Axes:
    """A line for each ``country``, in the order of the rows, with its ``mean`` in each ``year``."""
    countries = rows.drop_duplicates("country")
    order = pd.Index(countries.country)
    for (year, part), marker in zip(rows.groupby("year"), cycle("oXs^DvP*")):
        ax.plot(part["mean"], order.get_indexer(part.country), marker, mew=0, label=str(year))
    ax.set_yticks(range(len(order)), countries.name, size=7)
    ax.set(xlabel="Mean score", ylim=(len(order) - 0.3, -0.7))
    ax.grid(axis="y")
    _shade(ax, list(order), highlight)
    return ax


def country_paths(ax: Axes, rows: pd.DataFrame, value: str, highlight: str, label: str) -> Axes:
    """A faint line over the years for each country, and a strong one with intervals for one."""
    lines = rows.pivot(index="year", columns="country", values=value)
    ax.plot(lines.index, lines, ".-", color="0.82", lw=0.5, ms=1.5)

    path = rows[rows.country == highlight]
    ax.plot(path.year, path[value], "o-", color=style.BLUE, ms=3, label=label)
    ax.vlines(path.year, path[f"{value}_low"], path[f"{value}_high"], color=style.BLUE, zorder=3)

    latest_first = lines.index[::-1]
    step = 1 + len(lines) // (MOST_YEAR_LABELS + 1)
    ax.set_xticks(latest_first[::step])
    return ax


def country_changes(axes: Sequence[Axes], rows: pd.DataFrame, highlight: str = "") -> None:
    """Each country's ``change`` on its interval, in one list that runs on from panel to panel.

    A ring marks a change with no ``se``, and a star the name of one with a ``sampling_caution``.
    """
    rows = rows.assign(label=rows.name)
    if "sampling_caution" in rows:
        rows["label"] = rows.name.mask(rows.sampling_caution, rows.name + "*")
    for ax, positions in zip(axes, np.array_split(np.arange(len(rows)), len(axes))):
        part = rows.iloc[positions]
        intervals(ax, part, "change", "label")
        untested = part.change.where(part.se.isna())
        ax.plot(untested, range(len(part)), "o", color="white", ms=2.5)
        ax.axvline(0, color="0.3", lw=0.7)
        ax.tick_params(axis="y", labelsize=7)
        _shade(ax, list(part.country), highlight)


def model_errors(ax: Axes, rows: pd.DataFrame) -> Axes:
    """Each model's ``mse`` on its interval and in figures, with a dashed line at regression's."""
    intervals(ax, rows, "mse", "model")
    regression_mse = rows.set_index("model").mse["regression"]
    ax.axvline(regression_mse, color=style.colour("regression"), lw=0.8, ls="--")
    for position, mse in enumerate(rows.mse):
        ax.annotate(f"{mse:,.0f}", (mse, position), (3, 3), textcoords="offset points", size=7.5)
    return ax


def _shade(ax: Axes, countries: list[str], highlight: str) -> None:
    """A grey band behind the highlighted country's line, if it has one."""
    if highlight in countries:
        position = countries.index(highlight)
        ax.axhspan(position - 0.5, position + 0.5, color="0.88", zorder=0)
