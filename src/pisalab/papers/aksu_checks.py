"""The numbers that Aksu, Güzeller and Eser (2019) print, set beside those of our replica.

Each function returns a result, which is empty, and says why, where the two cannot be compared.
"""

from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from pisalab.datasets.sample import Sample
from pisalab.display import number
from pisalab.evaluate.runs import Runs
from pisalab.papers import aksu
from pisalab.presentation import Layout, Result, Table
from pisalab.stats.paired import FEWEST_REPEATS, median_range, place

CLOSE_MATCH = 0.005  # of D and W, which the paper prints to three decimals
NO_REPLICA = "The replica was not run: it needs the paper's data and one of its normalizations."
NO_PRINTED_CELL = "The paper prints nothing for these sizes and methods."
_CELL = ["method", "n", "subset"]


@dataclass(repr=False)
class PrintedNormality(Result):
    """The D and W of the paper's Table 2, beside ours."""

    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    reason: str = "Table 2 can be checked only on the paper's own students and variables."

    def layout(self) -> Layout:
        """The headings say which statistics are ours."""
        headings = {"ks_d": "D, ours", "shapiro_w": "W, ours"}
        return Layout("The printed statistics and ours", headings=headings)

    def sentence(self) -> str:
        """The largest discrepancy, and whether it is small enough to bear out our sample."""
        if not self:
            return ""
        in_d = (self.table.ks_d - self.table.ks_d_printed).abs().max()
        in_w = (self.table.shapiro_w - self.table.shapiro_w_printed).abs().max()
        largest = max(in_d, in_w)
        discrepancy = f"Our statistics differ from the printed ones by at most {largest:.4f}."
        if largest < CLOSE_MATCH:
            return f"{discrepancy} That supports our reading of how the sample was drawn."
        return discrepancy


@dataclass(repr=False)
class PrintedR2(Result):
    """The column that the paper heads R², divided by 100, placed among the r of our runs.

    ``coverage`` counts the printed values that our runs cover, under each reading and for the other
    printed columns. ``r`` and ``squared_r`` are the ranges of our runs on all rows, by size.
    """

    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    covered_as_r2: int = 0
    coverage: Table = field(default_factory=lambda: Table(pd.DataFrame()))
    r: pd.DataFrame = field(default_factory=pd.DataFrame)
    squared_r: pd.DataFrame = field(default_factory=pd.DataFrame)
    reason: str = ""

    @classmethod
    def unavailable(cls, reason: str) -> Self:
        """The empty result, with the reason why there is no comparison."""
        return cls(coverage=Table(pd.DataFrame(), reason=reason), reason=reason)

    @property
    def appears_to_be_r(self) -> bool:
        """Whether over twice as many values fit our runs when read as r as when read as R²."""
        return bool(self) and bool(self.table.covered.sum() > 2 * self.covered_as_r2)

    def layout(self) -> Layout:
        """The brackets hold the range of single runs, and no confidence interval."""
        return Layout(
            "The paper's Tables 3–6, divided by 100, beside our runs",
            headings={"r": "Our r: median [central 95%]"},
            formats={"printed": 3},
        )

    def sentence(self) -> str:
        """How many values fit each reading, and what follows if the column holds r."""
        if not self:
            return ""
        counts = (
            f"We repeated the paper's method many times. Of its {len(self.table)} values, "
            f"{self.table.covered.sum()} lie in the middle 95% of our values of r, and "
            f"{self.covered_as_r2} in that of our values of R²."
        )
        if not self.appears_to_be_r:
            return counts
        on_all_rows = self.table.printed[self.table.subset == "overall"]
        return (
            'Not as well as printed. What Aksu et al. (2019) print as "R²" appears to be 100 × r, '
            "the correlation of predicted with actual scores. So their networks explain about "
            f"{(on_all_rows**2).mean():.0%} of the variance in science scores, and not "
            f"{on_all_rows.mean():.0%}. {counts}"
        )


@dataclass(repr=False)
class RunToRun(Result):
    """The median and the central 95% of each normalization's test r, at one size."""

    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    n: int = 0
    reason: str = ""

    def layout(self) -> Layout:
        """The brackets hold the range of single runs, and no confidence interval."""
        caption = f"Test r at n = {self.n} under the paper protocol"
        return Layout(caption, headings={"r": "Median [central 95%]"})

    def advice(self) -> str:
        """To repeat runs, if those of one method differ by more than the methods do."""
        if not self:
            return ""
        between_methods = self.table.r.max() - self.table.r.min()
        within_method = (self.table.r_high - self.table.r_low).mean()
        if within_method <= between_methods:
            return ""
        return (
            "Run every network many times before you compare anything: each training gives another "
            f"result. With {self.n:,} students, the correlations of predicted with actual scores "
            f"span about {within_method:.2f} in the middle 95% of the runs. Rescaling the "
            "variables in another of the paper's ways (normalizations) moves the median "
            f"correlation by at most {between_methods:.3f}."
        )


@dataclass(repr=False)
class Luck(Result):
    """At each size: the range of the test r, and the ``share`` of runs where it tops training r."""

    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    reason: str = NO_REPLICA

    def layout(self) -> Layout:
        """The brackets hold the range of single runs, and no confidence interval."""
        headings = {"r": "Test r: median [central 95%]", "share": "Runs with test above training"}
        caption = "Run-to-run variation under the paper protocol"
        return Layout(caption, headings=headings, formats={"r": 2})

    def sentence(self) -> str:
        """How far luck moves the smallest test set."""
        if not self:
            return ""
        smallest = self.table.loc[self.table.n.idxmin()]
        return (
            f"At n = {smallest.n:.0f}, 95% of our runs have a test r from "
            f"{number(smallest.r_low, 2)} to {number(smallest.r_high, 2)}, and in "
            f"{smallest.share:.0%} it tops the training r."
        )


@dataclass(repr=False)
class PrintedAccuracy(Result):
    """The accuracies of the paper's Table 7, placed among those of our runs on all rows."""

    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    reason: str = NO_PRINTED_CELL

    def layout(self) -> Layout:
        """The brackets hold the range of single runs, and no confidence interval."""
        headings = {"accuracy": "Ours: median [central 95%]"}
        return Layout("Accuracy on all rows, printed and ours", headings=headings)

    def sentence(self) -> str:
        """How many printed accuracies our runs on raw data cover."""
        if not self:
            return ""
        covered = self.table.covered[self.table.method == "none"]
        return f"{covered.sum()} of the {len(covered)} printed accuracies lie in our central 95%."


def printed_normality(sample: Sample, paper_tests: pd.DataFrame) -> PrintedNormality:
    """Table 2 beside ``paper_tests``, the `normality_table` of `aksu.normality_rows`."""
    if not aksu.is_original(sample) or sample.roles.variables:
        return PrintedNormality()
    ours = paper_tests.assign(variable=paper_tests.variable.str.upper())
    both = ours.merge(aksu.printed("normality"), on="variable", suffixes=("", "_printed"))
    columns = ["variable", "ks_d_printed", "ks_d", "shapiro_w_printed", "shapiro_w"]
    return PrintedNormality(both[columns])


def printed_r2(sample: Sample, network: Any, paper: Runs) -> PrintedR2:
    """Tables 3–6 beside the replica's runs. ``network`` is the sound study's, on which it is built."""
    obstacle = _obstacle(sample, network, paper)
    if obstacle:
        return PrintedR2.unavailable(obstacle)
    runs = paper.table.assign(squared_r=paper.table.r**2)
    cells = aksu.printed("regression")
    cells = cells.assign(share=cells.printed_r2 / 100)
    as_r = _place(cells, "share", runs, "r")
    if as_r.empty:
        return PrintedR2.unavailable(NO_PRINTED_CELL)
    as_r2 = _place(cells, "share", runs, "squared_r")
    one_per_run = cells[cells.subset == "overall"]
    readings = {
        "100 × r": as_r,
        "R²": as_r2,
        "Slope": _place(cells, "slope", runs, "slope"),
        "Iterations": _place(one_per_run, "iterations", runs, "epochs"),
        "Gradient at epoch 0": _place(one_per_run, "gradient", runs, "first_gradient"),
    }
    on_all_rows = runs[runs.method.isin(aksu.METHODS) & (runs.subset == "overall")]
    return PrintedR2(
        as_r,
        covered_as_r2=as_r2.covered.sum(),
        coverage=_coverage(readings),
        r=median_range(on_all_rows, ["n"], "r"),
        squared_r=median_range(on_all_rows, ["n"], "squared_r"),
    )


def run_to_run(sample: Sample, network: Any, paper: Runs) -> RunToRun:
    """How the test r of the paper's normalizations varies between runs, at the largest size."""
    obstacle = _obstacle(sample, network, paper)
    if obstacle:
        return RunToRun(reason=obstacle)
    fits = paper.held_out[paper.held_out.method.isin(aksu.METHODS)]
    if not fits.n.isin(aksu.SIZES).any():
        return RunToRun(reason=NO_PRINTED_CELL)
    if fits.method.nunique() < 2:
        return RunToRun(reason="It takes two of the paper's normalizations to compare them.")
    n = fits.n.max()
    return RunToRun(median_range(fits[fits.n == n], ["method"], "r"), n)


def luck(paper: Runs) -> Luck:
    """How the test r varies at each size, over all runs with the paper's normalizations."""
    if set(paper.methods).isdisjoint(aksu.METHODS):
        return Luck()
    runs = paper.table[paper.table.method.isin(aksu.METHODS)]
    r = runs.pivot(index=["n", "method", "repeat"], columns="subset", values="r")
    share_above = (r.test > r.training).groupby("n").mean().rename("share")
    ranges = median_range(runs[runs.subset == "test"], ["n"], "r")
    return Luck(ranges.join(share_above, on="n"))


def printed_accuracy(classes: Sample, network: Any, paper: Runs) -> PrintedAccuracy:
    """Table 7 beside the replica's runs with each method, since the paper leaves open which it is."""
    obstacle = _obstacle(classes, network, paper)
    if obstacle:
        return PrintedAccuracy(reason=obstacle)
    table_7 = aksu.printed("classification")
    by_size = pd.DataFrame({"n": table_7.n, "printed": table_7.overall / 100})
    cells = by_size.merge(pd.Series(paper.methods, name="method"), how="cross")
    on_all_rows = paper.table[paper.table.subset == "overall"]
    return PrintedAccuracy(place(cells, on_all_rows, ["n", "method"], "accuracy"))


def _obstacle(sample: Sample, network: Any, paper: Runs) -> str:
    """Why these runs cannot be set beside the printed numbers, or nothing."""
    if not paper:
        return NO_REPLICA
    if not aksu.is_papers_study(sample, network):
        return "The printed values can be checked only with the paper's real data and its design."
    if paper.repeats < FEWEST_REPEATS:
        return f"Checking the printed values takes at least {FEWEST_REPEATS} repeats."
    return ""


def _place(cells: pd.DataFrame, column: str, runs: pd.DataFrame, value: str) -> pd.DataFrame:
    """A printed column, placed among the values of our runs in the same cell."""
    return place(cells[_CELL].assign(printed=cells[column]), runs, _CELL, value)


def _coverage(readings: dict[str, pd.DataFrame]) -> Table:
    counts = [(name, len(table), table.covered.sum()) for name, table in readings.items()]
    table = pd.DataFrame(counts, columns=["printed_as", "values", "in_our_central_95%"])
    return Table(table, Layout("How many printed values our runs cover"))
