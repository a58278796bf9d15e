"""Figures of notebooks 01 to 03."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pisalab import words
from pisalab.plots import style

MOST_PANELS = 12


def gaps(table: pd.DataFrame, label: Callable[[str], str], unit: str) -> Figure:
    figure, [ax] = style.panels(1, 1, 0.38 * len(table) + 0.5)
    ax.errorbar(
        table.difference,
        range(len(table)),
        xerr=style.bars(table, "difference"),
        fmt="o",
        color=style.BLUE,
    )
    ax.set_yticks(range(len(table)), [style.wrap(label(name)) for name in table.variable])
    ax.axvline(0, color=style.INK, lw=0.8)
    ax.set(
        xlabel=f"With a gap minus without ({unit})",
        ylabel="Missing on",
        ylim=(len(table) - 0.5, -0.5),
    )
    ax.grid(axis="x")
    return figure


def histograms(
    table: pd.DataFrame, label: Callable[[str], str], columns: int = 3, normal: bool = True
) -> Figure:
    parts = list(table.groupby("variable", sort=False))[:MOST_PANELS]
    figure, axes = style.panels(len(parts), columns, 1.9)
    for ax, (name, rows) in zip(axes, parts):
        ax.stairs(
            rows.n,
            [*rows.left, rows.right.iloc[-1]],
            fill=True,
            color=style.SKY if normal else style.colour(name),
        )
        if normal:
            ax.plot(
                (rows.left + rows.right) / 2,
                rows.normal,
                color=style.INK,
                label="Normal distribution with the same mean and SD",
            )
        ax.set_xlabel(style.wrap(label(str(name))))
        ax.locator_params(nbins=4)
    figure.supylabel("Count")
    if normal:
        style.legend(figure)
    return figure


def quantiles(table: pd.DataFrame, label: Callable[[str], str] = str) -> Figure:
    parts = list(table.groupby("variable", sort=False))[:MOST_PANELS]
    figure, axes = style.panels(len(parts), 3, 2.0 if len(parts) > 1 else 3.0, sharex=True)
    for ax, (name, rows) in zip(axes, parts):
        ax.fill_between(
            rows.normal,
            rows.low,
            rows.high,
            color=style.ORANGE,
            alpha=0.45,
            lw=0,
            label="95% range if normal",
        )
        ax.plot(
            rows.normal, rows.observed, ".", color=style.BLUE, ms=3, label="Observed percentiles"
        )
        ax.set_title(style.wrap(label(str(name))))
    figure.supxlabel("Expected under normality (SD from the mean)")
    figure.supylabel("Observed (SD from the mean)")
    style.legend(figure)
    return figure


def normalized(table: pd.DataFrame) -> Figure:
    return histograms(table, words.name, columns=4, normal=False)


def extrapolation(table: pd.DataFrame) -> Figure:
    figure, [ax] = style.panels(1, 1, 2.8)
    outside = table.dependants[table.flagged]
    ax.axvspan(
        outside.min() - 0.5, outside.max() + 0.5, color=style.PALE, label="Flagged as out of range"
    )
    for _, rows in table.groupby("repeat"):
        ax.plot(
            rows.dependants, rows.predicted, color=style.BLUE, alpha=0.55, lw=1, label="One network"
        )
    ax.plot(rows.dependants, rows.truth, "--", color=style.INK, label="The truth")
    ax.set(xlabel="Dependants", ylabel="Spending (invented units)", xticks=np.arange(2, 19, 2))
    style.legend(figure)
    return figure
