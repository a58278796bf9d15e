"""The regression and confusion plots of MATLAB's toolbox, which the papers print."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pisalab import words
from pisalab.plots import style


def regression(points: pd.DataFrame, lines: pd.DataFrame, unit: str) -> Figure:
    """A panel for each subset, and a row of them for each method if there are several."""
    keys = [key for key in ("method", "subset") if key in points]
    parts, fits = list(points.groupby(keys, sort=False)), lines.to_dict("records")
    figure, axes = style.panels(len(parts), 4, 1.75, sharex=True, sharey=True)
    ends = np.array([points.target.min(), points.target.max()])
    for ax, (_, rows), fit in zip(axes, parts, fits):
        dot: dict = {"ms": 1.5, "alpha": 0.35} if len(points) > 500 else {"ms": 3.5, "alpha": 0.8}
        # Rasterized, or a vector file would store each student's score.
        ax.plot(
            rows.target,
            rows.output,
            "o",
            mew=0,
            color=style.colour(fit.get("method", "network")),
            rasterized=True,
            **dot,
        )
        ax.plot(ends, ends, ":", color=style.GREY, label="Output equals target")
        ax.plot(
            ends,
            fit["intercept"] + fit["slope"] * ends,
            color=style.INK,
            label="Least-squares line of output on target",
        )
        ax.set_title(f"{words.name(fit['subset'])}, r = {fit['r']:.2f}")
        if "method" in fit and ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            ax.set_ylabel(words.name(fit["method"]))
    figure.supxlabel(f"Target ({unit})")
    figure.supylabel(f"Output ({unit})")
    style.legend(figure)
    return figure


def confusion(table: pd.DataFrame, by: str) -> Figure:
    """A matrix of shares for each row of the table, with the predicted class in rows."""
    figure, axes = style.panels(len(table), 3 if len(table) > 4 else 4, 1.9)
    for ax, row in zip(axes, table.to_dict("records")):
        names = [["true_fail", "false_fail"], ["false_pass", "true_pass"]]
        ax.imshow(
            [[row[name] for name in line] for line in names],
            cmap="Blues",
            vmin=0,
            vmax=1,
            aspect="auto",
        )
        for (y, x), name in np.ndenumerate(names):
            half = (row[f"{name}_high"] - row[f"{name}_low"]) / 2
            count = f"\n{row[name] * row['rows']:,.0f} rows" if "rows" in row else ""
            text = f"{row[name]:.1%}" + ("" if np.isnan(half) else f"\n± {100 * half:.1f}") + count
            ax.text(
                x,
                y,
                text,
                ha="center",
                va="center",
                color="white" if row[name] > 0.6 else style.INK,
            )
        ax.set_xticks([0, 1], ["Fail", "Pass"])
        ax.set_yticks([0, 1], ["Fail", "Pass"], rotation=90, va="center")
        ax.set_title(f"{words.name(row[by])}: {row['accuracy']:.1%}")
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
    figure.supxlabel("Actual")
    figure.supylabel("Predicted")
    return figure
