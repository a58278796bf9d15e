"""The course of many trainings on one panel."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pisalab import words
from pisalab.plots import style


def training_errors(ax: Axes, runs: pd.DataFrame, goal: float) -> Axes:
    """Each run's ``curve`` of errors by epoch on log axes, in its ``trainer``'s colour."""
    for run in runs.itertuples():
        epochs = np.arange(1, len(run.curve) + 1)
        dashes = "--" if run.trainer == "gdm" else "-"  # or it would hide plain gradient descent
        colour = style.colour(run.trainer)
        ax.plot(epochs, run.curve, color=colour, ls=dashes, lw=0.9, label=words.name(run.trainer))
    ax.axhline(goal, color="k", ls=":", label="The goal")
    style.log_axis(ax, "x")
    style.log_axis(ax, "y")
    ax.set_xlabel("Epoch, counted from 1")
    return ax
