"""Figures of notebook 07."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pisalab import words
from pisalab.plots import style


def convergence(curves: pd.DataFrame, goal: float) -> Figure:
    """The training error of every repeat, by epoch."""
    figure, axes = style.panels(3, 3, 2.5, sharex=True, sharey=True)
    for ax, (dataset, rows) in zip(axes, curves.groupby("dataset", sort=False)):
        for (trainer, _), run in rows.groupby(["trainer", "repeat"], sort=False):
            ax.plot(
                run.epoch + 1,
                run.mse,
                color=style.colour(trainer),
                lw=1.8 if trainer == "gd" else 0.9,
                ls="--" if trainer == "gdm" else "-",
                label=words.name(trainer),
            )
        ax.axhline(goal, color=style.INK, ls=":", label="The goal")
        style.log_axis(ax, "x")
        style.log_axis(ax, "y")
        ax.set(title=words.name(dataset), xlabel="Epoch, counted from 1")
    axes[0].set_ylabel("Training MSE")
    style.legend(figure, 3)
    return figure


def accuracy(tables: dict[str, pd.DataFrame]) -> Figure:
    """Test accuracy by trainer and transfer function, a panel for each protocol."""
    figure, axes = style.panels(len(tables), 2, 2.8, sharex=True, sharey=True)
    for ax, (protocol, table) in zip(axes, tables.items()):
        trainers = list(table.trainer.unique())
        for i, (transfer, rows) in enumerate(table.groupby("transfer", sort=False)):
            y = [trainers.index(trainer) + 0.22 * (i - 1) for trainer in rows.trainer]
            ax.errorbar(
                rows.accuracy, y, xerr=style.bars(rows, "accuracy"), ls="", **style.look(transfer)
            )
        ax.set_yticks(range(len(trainers)), map(words.name, trainers))
        ax.set(
            title=f"{words.name(protocol)} protocol",
            xlabel="Test accuracy, with 95% interval",
            ylim=(len(trainers) - 0.5, -0.5),
        )
        ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
        ax.grid(axis="x")
    axes[0].set_xlim(max(0, axes[0].get_xlim()[0]), 1.01)
    style.legend(figure)
    return figure


def simulated(table: pd.DataFrame) -> Figure:
    figure, axes = style.panels(9, 3, 1.4, sharex=True, sharey="row")
    for i, (ax, ((transfer, species), rows)) in enumerate(
        zip(axes, table.groupby(["transfer", "species"], sort=False))
    ):
        ax.step(
            rows.flower,
            rows.actual,
            where="mid",
            color=style.GREY,
            lw=1,
            label="Actual: 1 for the species, else 0",
        )
        ax.plot(
            rows.flower,
            np.asarray(rows.simulated),
            ".",
            color=style.INK,
            label="Simulated: the network's output",
        )
        ax.set(
            title=f"Output for {species}" if i < 3 else "",
            ylabel="" if i % 3 else words.name(transfer),
        )
    figure.supxlabel("Test flowers, sorted by species")
    style.legend(figure)
    return figure
