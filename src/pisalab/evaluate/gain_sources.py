"""Where a model's gain comes from: R² along a series of models, each of which may do one thing more."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pisalab.display import capitalized, interval, listing
from pisalab.evaluate.comparison import BRIER_NOTE
from pisalab.evaluate.context import Context
from pisalab.evaluate.predictions import PlausibleValue, Predictions
from pisalab.presentation import Layout, Result
from pisalab.stats.equivalence import ALPHA, MARGIN
from pisalab.stats.intervals import holm, p_value

Array = np.ndarray
#: For those of notebook 13's steps whose names a reader may not know.
MEANINGS = {
    "common values": (
        "(A common value is a score that many people share exactly, for example everyone who "
        "ticks “agree” throughout a scale.)"
    ),
    "a penalty": "(A penalty shrinks the regression coefficients towards zero.)",
}


def step_gains(held: Predictions, steps: Mapping[str, str]) -> pd.DataFrame:
    """A row for each step, with its model's R² and the ``gain`` over the step before.

    The first step's gain is its R². ``gain_p`` is adjusted over the others by Holm's method.
    """

    def statistic(value: PlausibleValue, W: Array) -> dict:
        total = value.variance(W)
        rows = {}
        before = np.zeros_like(total)
        for step, model in steps.items():
            r2 = 1 - value.mse(model, W) / total
            rows[step] = {"r2": r2, "gain": r2 - before}
            before = r2
        return rows

    table = held.estimate(statistic, ["step"], se=["gain"])
    later = table.iloc[1:]
    table["gain_p"] = holm(p_value(later.gain, later.gain_se, later.gain_df))
    return table.assign(model=list(steps.values()))


@dataclass(repr=False)
class GainSources(Result):
    """The held-out R² after each step from a straight line to the full model."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)

    def layout(self) -> Layout:
        note = "The p-values are of the gains, adjusted for their number by Holm's method."
        if self.context.class_names:
            note = f"{note} {BRIER_NOTE}"
        return Layout(
            f"Where the R² on held-out {self.context.clusters} comes from",
            note,
            hide=["gain_se", "gain_df", "model"],
            headings={"gain": "Gain over the step before [95% CI]", "gain_p": "p"},
            formats={"gain_p": "p"},
        )

    def cautions(self) -> list[str]:
        return self.context.cautions()

    def is_clear(self, step: str) -> bool:
        """Whether this step clearly adds to R²."""
        return step in self._clear().step.tolist()

    def sentence(self) -> str:
        """Which of the later steps clearly add to the first, and how much."""
        context = self.context
        if context.outliers:
            return "We cannot say where the gain comes from, because a few rows decide it."
        first = self.table.iloc[0]
        baseline = context.model(first.model)
        start = (
            f"{context.basis()}, {baseline} reaches an R² of {interval(first, 'r2')} on held-out "
            f"{context.clusters}."
        )
        clear = self._clear()
        if clear.empty:
            return f"No further step clearly adds to {baseline}. {start}"
        gains = [f"{interval(row, 'gain')} from {row.step}" for _, row in clear.iterrows()]
        sentences = [
            f"{capitalized(baseline)} is clearly improved by {listing(clear.step)}.",
            start,
            f"R² gains {listing(gains)}.",
            *_meanings(clear.step),
        ]
        unclear = [step for step in self.table.step[1:] if not self.is_clear(step)]
        if unclear:
            sentences.append(f"There is no clear gain from {listing(unclear, 'or')}.")
            sentences += _meanings(unclear)
        return " ".join(sentences)

    def advice(self) -> str:
        """Which steps to try before the last, if together they give most of a gain that matters."""
        total = self.table.r2.iloc[-1] - self.table.r2.iloc[0]
        last = self.table.iloc[-1]
        earlier = self._clear().query("step != @last.step")
        if total < MARGIN or earlier.gain.sum() <= total / 2:
            return ""
        return (
            f"Add {listing(earlier.step)} to regression before you credit a network with finding "
            f"{last.step}: here {self.context.model(last.model)} gains {total:.3f} in R², and "
            f"regression with {listing(earlier.step)} already gains {earlier.gain.sum():.3f}."
        )

    def _clear(self) -> pd.DataFrame:
        """The later steps that clearly add to R², the largest gain first."""
        rows = self.table
        is_clear = (rows.gain > 0) & (rows.gain_p < ALPHA) & (rows.r2 > 0)
        if self.context.outliers:
            return rows.iloc[:0]
        return rows[is_clear].sort_values("gain", ascending=False)


def _meanings(steps: Iterable[str]) -> list[str]:
    return [MEANINGS[step] for step in steps if step in MEANINGS]
