"""Figures of notebook 06."""

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator

from pisalab import words
from pisalab.plots import style

MSE = "Mean squared error (PISA points²)"


def means(table: pd.DataFrame, highlight: str) -> Figure:
    """Each country's means in each year, for boys and for girls."""
    order = table.groupby("country")["mean"].mean().sort_values().index
    figure, axes = style.panels(2, 2, 0.125 * len(order) + 0.8, sharex=True, sharey=True)
    years = sorted(table.year.unique())
    for ax, (gender, rows) in zip(axes, table.groupby("gender")):
        if highlight in order:
            ax.axhspan(
                order.get_loc(highlight) - 0.5,
                order.get_loc(highlight) + 0.5,
                color=style.ORANGE,
                alpha=0.3,
                lw=0,
            )
        for i, (year, part) in enumerate(rows.groupby("year")):
            shade: dict = (
                {"color": style.BLUE}
                if year == years[-1]
                else {"color": style.INK if i % 2 else style.GREY, "mfc": "none"}
            )
            ax.plot(
                part["mean"],
                order.get_indexer(part.country),
                "o" if year == years[-1] else "s^vD"[i % 4],
                label=year,
                **shade,
            )
        ax.set(
            title=words.name(gender),
            xlabel="Mean score (PISA points)",
            ylim=(-0.7, len(order) - 0.3),
        )
        ax.set_yticks(range(len(order)), order, size=7)
        ax.grid(axis="y")
    style.legend(figure, 6)
    return figure


def summary(table: pd.DataFrame) -> Figure:
    figure, [ax] = style.panels(1, 1, 2.6)
    for offset, (gender, rows) in zip((-0.25, 0.25), table.groupby("gender")):
        x = rows.year + offset
        ax.vlines(x, rows.minimum, rows.maximum, color=style.colour(gender), lw=8, alpha=0.25)
        ax.errorbar(x, rows["mean"], 1.96 * rows.se, ls="", **style.look(gender))
        ax.plot(x, rows.network_mean, "x", color=style.INK, ms=7, label="The network's mean")
    ax.set(
        xticks=table.year.unique(),
        ylabel="PISA points",
        xlabel="Bars span the countries; lines are 95% intervals of their mean",
    )
    style.legend(figure)
    return figure


def search(table: pd.DataFrame, regression: float) -> Figure:
    """The median error of each architecture, coloured by how it compares with regression's."""
    grid = table.pivot_table("mse", "layers", "neurons", "median")
    figure, [ax] = style.panels(1, 1, 3.0)
    figure.set_figwidth(style.WIDTH)
    image = ax.imshow(
        grid,
        cmap="PuOr_r",
        norm=LogNorm(regression / 16, regression * 16),
        origin="lower",
        aspect="auto",
    )
    for (y, x), mse in np.ndenumerate(grid.to_numpy()):
        ax.text(
            x,
            y,
            f"{mse:.0f}",
            size=6,
            ha="center",
            va="center",
            color="white" if mse > 7 * regression else style.INK,
        )
    ax.set_xticks(range(grid.shape[1]), grid.columns)
    ax.set_yticks(range(grid.shape[0]), grid.index)
    ax.set(xlabel="Neurons in each hidden layer", ylabel="Hidden layers")
    bar = figure.colorbar(image, label="Error, relative to regression's", extend="both")
    bar.set_ticks(
        [regression * factor for factor in (0.1, 0.3, 1, 3, 10)],
        labels=["× 0.1", "× 0.3", "same", "× 3", "× 10"],
    )
    bar.minorticks_off()
    return figure


def fitted_and_held_out(in_sample: pd.DataFrame, held_out: pd.DataFrame) -> Figure:
    """The same contest twice: on the rows that the models saw, and on countries that they did not."""
    figure = Figure((style.WIDTH, 4.0), layout="constrained")
    axes = figure.subplots(2, sharex=True, height_ratios=[len(in_sample), len(held_out)])
    titles = [
        "Paper protocol: scored on the rows that were fitted",
        "Sound protocol: scored on countries held out",
    ]
    for ax, rows, title in zip(axes, (in_sample, held_out), titles):
        style.dots(ax, rows, "mse", "model")
        ax.axvline(
            rows.mse[rows.model == "regression"].item(),
            color=style.colour("regression"),
            lw=0.8,
            ls="--",
        )
        for i, mse in enumerate(rows.mse):
            ax.annotate(f"{mse:,.0f}", (mse, i), (3, 4), textcoords="offset points", size=7.5)
        ax.set_title(title)
    style.log_axis(ax, "x")
    ax.xaxis.set_major_locator(
        FixedLocator([step * 10.0**power for power in range(-2, 7) for step in (1, 2, 5)])
    )
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlabel(f"{MSE}, on a log scale: lower is better")
    return figure


def forecasts(table: pd.DataFrame, highlight: str) -> Figure:
    years = list(table.groupby("year"))
    figure, axes = style.panels(len(years), 2, 3.1, sharex=True, sharey=True)
    for ax, (year, rows) in zip(axes, years):
        ax.axline(
            (rows.actual.mean(),) * 2, slope=1, color=style.GREY, ls=":", label="A perfect forecast"
        )
        for model in ("regression", "network"):
            ax.plot(rows.actual, rows[model], ls="", alpha=0.7, mew=0, **style.look(model))
        marked = rows[rows.country == highlight]
        if len(marked):
            ax.plot(
                marked.actual,
                marked.regression,
                "o",
                mfc="none",
                color=style.INK,
                ms=9,
                label=f"{highlight}, by regression",
            )
        ax.set(title=str(year), xlabel="Actual mean (PISA points)")
    axes[0].set_ylabel("Forecast (PISA points)")
    style.legend(figure)
    return figure
