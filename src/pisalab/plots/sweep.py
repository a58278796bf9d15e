"""Figures of notebooks 04 and 05."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pisalab import words
from pisalab.display import interval
from pisalab.normalize import NORMALIZERS
from pisalab.plots import style
from pisalab.stats.paired import MARGIN

SUBSETS = ["training", "validation", "test", "overall"]


def printed_in_spread(table: pd.DataFrame) -> Figure:
    """Each printed value on the bar that holds the central 95% of our runs."""
    figure, axes = style.panels(4, 2, 2.3, sharex=True, sharey=True)
    sizes, methods = sorted(table.n.unique()), table.method.unique()
    for ax, subset in zip(axes, SUBSETS):
        for i, method in enumerate(methods):
            rows = table[(table.subset == subset) & (table.method == method)]
            x = np.searchsorted(sizes, rows.n) + 0.18 * (i - (len(methods) - 1) / 2)
            ax.vlines(
                x,
                rows.r_low,
                rows.r_high,
                color=style.colour(method),
                lw=5.5,
                alpha=0.6,
                label=words.name(method),
            )
            inside, printed = rows.covered_as_r.to_numpy(), rows.printed_r2 / 100
            ax.plot(x[inside], printed[inside], "o", color=style.INK, ms=3.5)
            ax.plot(x[~inside], printed[~inside], "o", color=style.INK, mfc="white", ms=4)
        ax.set(
            title=f"{words.name(subset)}{'' if subset == 'overall' else ' rows'}",
            xticks=range(len(sizes)),
            xticklabels=sizes,
        )
        ax.grid(axis="y")
    ax.plot([], [], "o", color=style.INK, ms=3.5, label="Printed value ÷ 100")
    ax.plot([], [], "o", color=style.INK, mfc="white", label="Printed, outside the bar")
    figure.supxlabel("Sample size")
    figure.supylabel("Correlation of output and target (r)")
    style.legend(figure, 3)
    return figure


def differences(table: pd.DataFrame, score: str) -> Figure:
    """Paired differences from the reference method, against the band of equivalence."""
    table = table[table.second == table.second.iloc[0]]
    arms = list(table.groupby(["protocol", "trainer"]))
    methods = pd.Series([name for name in NORMALIZERS if name in set(table["first"])], name="first")
    # One scale for all panels, on which a few huge differences must not flatten the rest.
    ends = table[["difference", "difference_low", "difference_high"]].abs().max(axis=1)
    reach = np.fmax(2.5 * MARGIN, 1.6 * ends.quantile(0.8))
    reach = np.fmax(reach, 1.05 * ends[table.difference.abs() <= reach].max())
    figure, axes = style.panels(len(arms), 3, 0.3 * len(methods) + 1, sharex=True, sharey=True)
    for ax, ((protocol, trainer), rows) in zip(axes, arms):
        rows = rows.set_index("first").reindex(methods).reset_index()
        beyond = rows.difference.abs() > reach
        ax.axvspan(-MARGIN, MARGIN, color=style.PALE, label=f"Too small to matter (± {MARGIN})")
        ax.axvline(0, color=style.GREY, lw=0.8)
        style.dots(
            ax,
            rows.assign(**rows.select_dtypes("number").mask(beyond, axis=0)),
            "difference",
            "first",
        ).grid(False)
        for i, row in rows[beyond].iterrows():
            text = interval(row, "difference", 2)
            left = row.difference < 0
            ax.text(
                0.98 * reach * np.sign(row.difference),
                i,
                f"◀ {text}" if left else f"{text} ▶",
                size=7.5,
                ha="left" if left else "right",
                va="center",
                bbox={"color": "white", "pad": 1},
            )
        ax.set(
            title=f"{words.name(protocol)} protocol\n{words.name(trainer)}", xlim=(-reach, reach)
        )
        ax.locator_params(axis="x", nbins=4)
    figure.supxlabel(
        f"Held-out {score} minus that of {words.word(table.second.iloc[0])}, with 95% interval"
    )
    style.legend(figure)
    return figure


def by_size(table: pd.DataFrame, value: str, score: str) -> Figure:
    """Mean held-out scores as the sample grows, a panel for each trainer."""
    arms = list(table.groupby("trainer"))
    figure, axes = style.panels(len(arms), 2, 3.2)
    sizes = sorted(table.n.unique())
    for ax, (trainer, rows) in zip(axes, arms):
        methods = list(rows.groupby("method", sort=False))
        for i, (method, line) in enumerate(methods):
            x = np.searchsorted(sizes, line.n) + 0.04 * (i - (len(methods) - 1) / 2)
            dashes = {"logistic": "--", "majority": ":"}.get(str(method), "-")
            ax.errorbar(
                x,
                line[value],
                style.bars(line, value),
                lw=1,
                ms=3.5,
                ls=dashes,
                **style.look(method),
            )
        ax.set(
            title=words.name(trainer),
            xticks=range(len(sizes)),
            xticklabels=sizes,
            xlabel="Sample size",
        )
        ax.grid(axis="y")
    axes[0].set_ylabel(f"Held-out {score}, with 95% interval")
    style.legend(figure, 4 if len(arms) > 1 else 3)
    return figure


def overfitting(table: pd.DataFrame) -> Figure:
    arms = list(table.groupby("protocol"))
    figure, axes = style.panels(len(arms), 2, 2.6, sharey=True)
    for ax, (protocol, rows) in zip(axes, arms):
        ax.fill_between(
            rows.n, rows.test, rows.training, color=style.PALE, label="The overfitting gap"
        )
        for subset in ("training", "test"):
            ax.errorbar(rows.n, rows[subset], style.bars(rows, subset), **style.look(subset))
        ax.axhline(0, color=style.GREY, lw=0.8)
        ax.set(title=f"{words.name(protocol)} protocol", xlabel="Sample size", xticks=rows.n)
    axes[0].set_ylabel("R², with 95% interval")
    style.legend(figure)
    return figure
