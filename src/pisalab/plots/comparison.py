"""Figures of notebooks 08 and 09."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pisalab.plots import style
from pisalab.stats.paired import MARGIN

MOST_PANELS = 12


def survey(table: pd.DataFrame, unit: str) -> Figure:
    """One country's levels and group means, or the means of several countries."""
    several = table.country.nunique() > 1
    means = table[table.statistic.str.startswith("mean") & table.estimate.notna()]
    means = (
        means[means.statistic == "mean"].sort_values("estimate", ascending=False)
        if several
        else means
    )
    levels = table[(table.section == "levels") & (not several)]
    figure, axes = style.panels(1 + bool(len(levels)), 2, max(2.2, 0.16 * len(means) + 0.6))
    names = means.country if several else means.meaning.replace("Mean", "All").map(style.wrap)
    axes[0].errorbar(
        means.estimate,
        range(len(means)),
        xerr=style.bars(means, "estimate"),
        fmt="o",
        color=style.BLUE,
    )
    axes[0].set_yticks(range(len(means)), names)
    axes[0].set(xlabel=f"Mean ({unit})", ylim=(max(len(means), 1) - 0.5, -0.5))
    axes[0].grid(axis="x")
    if len(levels):
        names = levels.meaning.str.replace("Level ", "")
        axes[1].bar(names, levels.estimate, yerr=style.bars(levels, "estimate"), color=style.SKY)
        axes[1].set(xlabel="Proficiency level", ylabel="Students (%)")
    return figure


def scores(table: pd.DataFrame) -> Figure:
    rows = table[table.model != "constant"]
    figure, (left, right) = style.panels(2, 2, 0.3 * len(rows) + 0.8, sharey=True)
    style.dots(left, rows, "r2", "model").set_xlabel("Held-out R²")
    right.axvspan(-MARGIN, MARGIN, color=style.PALE, label=f"Too small to matter (± {MARGIN})")
    right.axvline(0, color=style.GREY, lw=0.8)
    style.dots(right, rows, "gain", "model").set_xlabel("Gain in R² over linear regression")
    right.grid(False)
    style.legend(figure)
    return figure


def importance(table: pd.DataFrame) -> Figure:
    order = table[table.model == "network"].set_index("variable").label.head(2 * MOST_PANELS)
    figure, [ax] = style.panels(1, 1, 0.42 * len(order) + 0.7)
    for offset, model in ((-0.14, "network"), (0.14, "regression")):
        rows = table[table.model == model].set_index("variable").loc[order.index]
        ax.errorbar(
            rows.loss,
            np.arange(len(rows)) + offset,
            xerr=style.bars(rows, "loss"),
            ls="",
            **style.look(model),
        )
    ax.axvline(0, color=style.GREY, lw=0.8)
    ax.set_yticks(range(len(order)), order.map(style.wrap))
    ax.set(xlabel="Held-out R² lost when shuffled", ylim=(len(order) - 0.5, -0.5))
    style.legend(figure)
    return figure


def dependence(table: pd.DataFrame, unit: str) -> Figure:
    parts = list(table.groupby("variable", sort=False))[:MOST_PANELS]
    figure, axes = style.panels(len(parts), 3, 2.1, sharey=True)
    for ax, (_, part) in zip(axes, parts):
        for i, (model, rows) in enumerate(part.groupby("model")):
            if (rows.category != "").any():
                ax.errorbar(
                    rows.value + 0.2 * i - 0.1,
                    rows.predicted,
                    style.bars(rows, "predicted"),
                    ls="",
                    **style.look(model),
                )
                names = [style.wrap(words, 12 if len(rows) < 4 else 24) for words in rows.category]
                ax.set_xticks(rows.value, names, size=7, rotation=90 * (len(rows) > 3))
                ax.margins(x=0.2)
            else:
                _curve(ax, rows, "value", "predicted", model, markevery=7)
        ax.set_xlabel(style.wrap(part.label.iloc[0]))
    figure.supylabel(style.wrap(f"Mean prediction ({unit})", 40))
    style.legend(figure)
    return figure


def roc(table: pd.DataFrame) -> Figure:
    figure, [ax] = style.panels(1, 1, 3.6)
    ax.plot([0, 1], [0, 1], ":", color=style.GREY, label="Guessing")
    for model, rows in table.groupby("model"):
        _curve(ax, rows, "false_rate", "true_rate", model, markevery=10)
    ax.set(
        xlabel="Share of fails that are called a pass",
        ylabel="Share of passes that are found",
        xlim=(0, 1),
        ylim=(0, 1),
        aspect=1,
    )
    style.legend(figure)
    return figure


def _curve(ax: Axes, rows: pd.DataFrame, x: str, y: str, model: object, markevery: int) -> None:
    """A model's line inside the band from ``_low`` to ``_high``."""
    low, high = rows[f"{y}_low"], rows[f"{y}_high"]
    ax.fill_between(rows[x], low, high, color=style.colour(model), alpha=0.2, lw=0)
    ax.plot(rows[x], rows[y], markevery=markevery, **style.look(model))
