"""`Runs`, the fits of one or more sweeps, and the questions that can be put to them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from pisalab import words
from pisalab.datasets.sample import Sample
from pisalab.display import counted, listing
from pisalab.evaluate.sweep_results import (
    ClassScores,
    Differences,
    MeanScores,
    NetworkOrRegression,
    Overfitting,
)
from pisalab.presentation import Layout, Result
from pisalab.stats.paired import against, mean_interval

_CELL = ["protocol", "trainer", "method", "n"]  # the runs that differ only in their repeat


@dataclass(repr=False)
class Runs(Result):
    """The table of a `sweep`, with its ``protocol`` and ``trainer``, and each model as ``method``.

    ``a + b`` joins two, and ``Runs()`` has no fits.

    >>> from sklearn.linear_model import LinearRegression
    >>> from pisalab import load_sample, sweep
    >>> fits = sweep({"line": LinearRegression()}, load_sample("stand-in"), [500], 2, jobs=1)
    >>> len(Runs.from_sweep(fits, trainer="lm").held_out)
    2
    """

    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    reason: str = "No models were fitted."

    @classmethod
    def from_sweep(cls, fits: pd.DataFrame, trainer: str, protocol: str = "sound") -> Self:
        """Label the table of a `sweep` with its networks' trainer and with its protocol."""
        table = fits.rename(columns={"model": "method"})
        table.insert(0, "trainer", trainer)
        table.insert(0, "protocol", protocol)
        return cls(table)

    def __add__(self, other: Self) -> Self:
        if not other:
            return self
        if not self:
            return other
        return type(self)(pd.concat([self.table, other.table], ignore_index=True))

    @property
    def held_out(self) -> pd.DataFrame:
        """A row for each fit, with its scores on the test rows."""
        return self.table[self.table.subset == "test"]

    @property
    def methods(self) -> list[str]:
        """The names of the models, in the order in which they were given."""
        if not self:
            return []
        return list(self.table.method.unique())

    @property
    def repeats(self) -> int:
        """How often each model was fitted at each size."""
        return self.table["repeat"].nunique()

    @property
    def score(self) -> str:
        """The column by which models are compared: ``accuracy`` for classes, and else ``r2``."""
        if "accuracy" in self.table:
            return "accuracy"
        return "r2"

    def without(self, method: str) -> Self:
        """The runs of all models but this one."""
        return type(self)(self.table[self.table.method != method])

    def printed(self) -> pd.DataFrame:
        """The number of fits of each model, since the fits themselves are too many to read."""
        counts = self.held_out.groupby(["protocol", "trainer", "method"], sort=False).size()
        return counts.reset_index(name="fits")

    def layout(self) -> Layout:
        """The caption of the counts."""
        return Layout("The number of fits")

    def sentence(self) -> str:
        """How many fits were made, of which models, and how many failed."""
        if not self:
            return ""
        fits = self.held_out
        failed = fits.diverged.sum() or "none"
        return (
            f"We made {counted(len(fits), 'fit')} at n = {listing(fits.n.unique())}, of which "
            f"{failed} diverged or failed. The methods were {listing(map(words.word, self.methods))}."
        )

    def stall_sentence(self) -> str:
        """How many of all the runs stalled."""
        stalled = self.held_out.stalled.eq(True)
        return f"In all, {stalled.sum():,} of the {len(stalled):,} runs stalled ({stalled.mean():.1%})."

    def differences(
        self, reference: str, by: Sequence[str] = ("protocol", "trainer", "n")
    ) -> Differences:
        """Each model's held-out score minus the reference's, paired by repeat, within each ``by``.

        A protocol under which the reference was not fitted is left out.
        """
        fits = self.held_out
        protocols = fits.protocol[fits.method == reference].unique()
        comparable = fits[fits.protocol.isin(protocols)]
        return Differences(against(comparable, reference, self.score, list(by)), self.score)

    def means(self) -> MeanScores:
        """The mean and median held-out score of each model and size, and the share that stalled."""
        fits = self.held_out.assign(stalled=self.held_out.stalled.eq(True))
        cells = fits.groupby(_CELL).agg(median=(self.score, "median"), stalled=("stalled", "mean"))
        table = mean_interval(fits, _CELL, [self.score]).join(cells, on=_CELL)
        return MeanScores(table, self.score)

    def against_regression(self, method: str) -> NetworkOrRegression:
        """The held-out R² of one method's networks and of the model ``regression``, at each size."""
        r2 = self.held_out.pivot(index=["n", "repeat"], columns="method", values="r2")
        pairs = pd.DataFrame({"network": r2[method], "regression": r2["regression"]})
        pairs["gain"] = pairs.network - pairs.regression
        table = mean_interval(pairs.reset_index(), ["n"], ["network", "regression", "gain"])
        return NetworkOrRegression(table, method, self.repeats)

    def overfitting(self, method: str) -> Overfitting:
        """One method's R² on its training rows and on the test rows, at each size."""
        fits = self.table[self.table.method == method]
        r2 = fits.pivot_table("r2", index=["protocol", "n", "repeat"], columns="subset")
        r2["gap"] = r2.training - r2.test
        table = mean_interval(r2.reset_index(), ["protocol", "n"], ["training", "test", "gap"])
        return Overfitting(table, method)

    def class_scores(self, classes: Sample) -> ClassScores:
        """Each classifier's mean held-out scores at the largest size. ``classes`` is their sample."""
        n = self.table.n.max()
        fits = self.held_out[self.held_out.n == n]
        scores = [name for name in ("accuracy", "kappa", "auc") if name in fits]
        diverged = fits.groupby("method").diverged.sum()
        table = mean_interval(fits, ["method"], scores).join(diverged, on="method")
        weights = classes.weights()
        shares = np.bincount(classes.y(), weights) / weights.sum()
        return ClassScores(
            table,
            n=n,
            repeats=self.repeats,
            outcome=classes.outcome,
            class_shares=dict(zip(classes.class_names, shares)),
            cases=classes.cases,
            clusters=classes.clusters,
        )
