"""What an audit found, in tables and in the sentences of a review."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pisalab.display import counted, interval, listing
from pisalab.papers.printed import FORMATS, Printed
from pisalab.presentation import Layout, Result
from pisalab.stats.paired import FEWEST_REPEATS, place

#: What else may have been printed under each name: a column of the runs, and the reading in words.
MIXED_UP = {
    "r": {"squared_r": "squared r printed as r"},
    "r2": {"r": "r printed as R²", "squared_r": "squared r printed as R²"},
    "mse": {"rmse": "its root printed as MSE", "scaled_mse": "the MSE of the normalized outcome"},
    "accuracy": {},
}
HELD_OUT_SUBSETS = ("test", "validation")
ALWAYS_NEAR = 0.05  # of the nearest run's score, since the runs may all score alike
TRIES = 10  # of which a paper may have printed the best
QUANTILES = 1001  # that stand for the distribution of that best
PAPERS_NETWORK = "the paper's network"
BEYOND_REACH = "is beyond the reach of the design, and of every model that we tried"


@dataclass(frozen=True)
class Study:
    """What the audited network predicts, from what, and on which data. All of it is in words."""

    data: str
    outcome: str
    predictors: tuple[str, ...]
    selection: tuple[str, ...] = ()  # the steps that left rows out, such as "with IMMIG = 1"
    largest_class: str = ""
    largest_share: float = np.nan  # of the rows, unweighted as in a run

    def sentence(self) -> str:
        """What is audited."""
        return f"We audit a network that predicts {self.outcome}, with data from {self.data}."

    def details(self) -> str:
        """The predictors, and the rows that were kept."""
        verb = "predictor is" if len(self.predictors) == 1 else "predictors are"
        text = f"Its {verb} {listing(self.predictors)}."
        if self.selection:
            text += f" We kept the rows {listing(self.selection)}."
        return text


@dataclass(frozen=True)
class Design:
    """What was run, as it was read off the network and its rows."""

    network: str  # in words
    repeats: int
    size: int
    split: tuple[float, ...]
    predictors: int
    cases: str = "rows"
    missing_values: str = "set to the mean"
    class_names: tuple[str, ...] = ()
    has_plausible_values: bool = False
    test_rows_stop: bool = False  # the training, for want of validation rows
    other_settings: tuple[str, ...] = ()  # of the network, such as "max_epochs=50"

    def sentence(self) -> str:
        """The rows and the network of one run."""
        shares = "/".join(f"{100 * share:.0f}" for share in self.split)
        text = (
            f"Each run took {self.size:,} {self.cases} with {counted(self.predictors, 'predictor')}, "
            f"split them {shares}, and fitted {self.network}."
        )
        if self.other_settings:
            text += f" The network also had {listing(self.other_settings)}."
        return text

    def choices(self) -> str:
        """What we had to decide, and the authors may have decided otherwise."""
        sentences = [f"Any missing values were {self.missing_values}."]
        if self.class_names:
            sentences.append(f"The classes were: {'; '.join(self.class_names)}.")
        if self.has_plausible_values:
            sentences.append("The outcome was the first plausible value.")
        if self.test_rows_stop:
            sentences.append("The test rows also stopped the training, which favours their score.")
        return " ".join(sentences)


@dataclass(repr=False)
class Readings(Result):
    """The printed score among the runs: first as stated, then as if it had been mislabelled."""

    table: pd.DataFrame
    score: Printed
    subset: str

    def layout(self) -> Layout:
        """The table's caption, headings and formats."""
        return Layout(
            f"The printed {_claim(self.score, self.subset)}, under each reading",
            hide=["printed"],
            headings={
                "median": "Ours: median [central 95%]",
                "covered": "Plausible",
                "share_reaching": "Runs as good",
            },
            formats={"median": FORMATS[self.score.statistic], "share_reaching": "%"},
        )

    def sentence(self) -> str:
        """The readings that would explain a score. One that is plausible as stated needs none."""
        if self.table.covered.iloc[0]:
            return ""
        value = self.score.format(self.score.value)
        fitting = self.table.reading[self.table.covered].tolist()
        if fitting:
            options = listing(fitting, "or")
            return f"The printed {value} would be plausible under another reading: {options}."
        return f"None of the usual other readings accounts for the printed {value}."


def readings(runs: pd.DataFrame, printed: Printed, subset: str) -> Readings:
    """A row for each reading, with the median and the central 95% of the runs under it.

    The printed value is ``covered`` if it lies in that interval, allowing for its rounding.
    ``share_reaching`` is the share of the runs that are at least as good.
    """
    by_reading = _scores_by_reading(runs, printed, subset)
    scores = pd.concat(by_reading, names=["reading"]).dropna().reset_index("reading", name="median")
    printed_rows = pd.DataFrame({"reading": list(by_reading), "printed": printed.value})
    table = place(printed_rows, scores, ["reading"], "median")
    distance = np.maximum(table.median_low - printed.value, printed.value - table.median_high)
    table["covered"] = distance <= printed.rounding
    is_as_good = ~printed.is_better_than(scores["median"])
    table["share_reaching"] = table.reading.map(is_as_good.groupby(scores.reading).mean())
    return Readings(table, printed, subset)


def _scores_by_reading(runs: pd.DataFrame, printed: Printed, subset: str) -> dict[str, pd.Series]:
    """What the runs would have printed under each reading."""
    statistic = printed.statistic
    stated_rows = runs[runs.subset == subset]
    stated = stated_rows[statistic].dropna()
    scores = {"as stated": stated}
    for column, reading in MIXED_UP[statistic].items():
        scores[reading] = stated_rows[column]
    if subset in HELD_OUT_SUBSETS:
        scores[f"all rows as {subset} rows"] = runs.loc[runs.subset == "overall", statistic]
        scores[f"training rows as {subset} rows"] = runs.loc[runs.subset == "training", statistic]
    # The best of k runs is below the quantile q of one run with chance q to the power k.
    levels = np.linspace(0, 1, QUANTILES) ** (1 / TRIES)
    best = printed.sign * np.quantile(printed.sign * stated, levels)
    scores[f"the best of {TRIES} runs"] = pd.Series(best)
    return scores


@dataclass(repr=False)
class HeldOutScores(Result):
    """The printed statistic of the paper's network and its rivals, on rows that they never saw."""

    table: pd.DataFrame  # a row for each model
    score: Printed
    folds: int
    clusters: str  # what was held out whole, such as schools
    baseline: str = "linear regression"  # the model named regression, in words

    def layout(self) -> Layout:
        """The table's caption."""
        return Layout(f"Held-out {self.score.label} over {self.folds} folds of {self.clusters}")

    def best(self) -> pd.Series:
        """The row of the model with the best score."""
        merit = self.score.sign * self.table[self.score.statistic]
        return self.table.loc[merit.idxmax()]

    def fall_short(self) -> bool:
        """Whether the printed score is better than the whole interval of the best model."""
        statistic = self.score.statistic
        ends = self.best()[[f"{statistic}_low", f"{statistic}_high"]]
        return bool(self.score.is_better_than(ends).all())

    def sentence(self) -> str:
        """The scores of the paper's network, of regression, and of the best model."""
        statistic = self.score.statistic
        rows = self.table.set_index("model")
        scores = []
        if PAPERS_NETWORK in rows.index:
            scores.append(f"{interval(rows.loc[PAPERS_NETWORK], statistic)} for {PAPERS_NETWORK}")
        if "regression" in rows.index:
            scores.append(f"{interval(rows.loc['regression'], statistic)} for {self.baseline}")
        models = counted(len(rows), "model")
        scores.append(f"{interval(self.best(), statistic)} for the best of our {models}")
        return (
            f"On held-out {self.clusters} of the whole file, with 95% intervals, "
            f"{self.score.label} is {listing(scores)}."
        )


class Audit(Result):
    """A printed score among the runs of its design.

    ``runs`` has every run's scores on each subset, ``scores`` those that stand for the printed
    one, and ``readings`` the table of its other readings. ``whose`` names the score's authors.
    """

    def __init__(
        self,
        runs: pd.DataFrame,
        score: Printed,
        subset: str,
        design: Design,
        study: Study,
        whose: str = "the printed",
        warning: str = "",
    ) -> None:
        self.runs = runs
        self.score = score
        self.subset = subset
        self.design = design
        self.study = study
        self.whose = whose
        self.warning = warning
        self.scores = runs.loc[runs.subset == subset, score.statistic].dropna()
        self.readings = readings(runs, score, subset)
        stated = self.readings.table.iloc[0]
        row = {
            "statistic": score.statistic,
            "subset": subset,
            "printed": score.value,
            "low": stated.median_low,
            "high": stated.median_high,
            "share_reaching": stated.share_reaching,
            "median": stated["median"],
            "covered": stated.covered,
        }
        self.table = pd.DataFrame([row])

    @property
    def is_plausible(self) -> bool:
        """Whether the score lies in the central 95% of the runs, allowing for its rounding."""
        return bool(self.table.covered.item())

    @property
    def runs_as_good(self) -> int:
        """How many runs did at least as well as the printed score."""
        return int((~self.score.is_better_than(self.scores)).sum())

    def layout(self) -> Layout:
        """The table's caption, headings and formats."""
        formats = dict.fromkeys(["printed", "low", "high", "median"], FORMATS[self.score.statistic])
        return Layout(
            f"The printed {self.score.label} among {counted(self.design.repeats, 'run')}",
            headings={
                "low": "2.5%",
                "high": "97.5%",
                "covered": "Plausible",
                "share_reaching": "Runs as good",
            },
            formats={**formats, "share_reaching": "%"},
        )

    def cautions(self) -> list[str]:
        """Too few runs, runs that failed, and any ``warning`` about the design."""
        cautions = []
        if self.design.repeats < FEWEST_REPEATS:
            runs = counted(self.design.repeats, "run")
            cautions.append(f"With {runs}, the range of scores is too rough to judge a paper by.")
        stated_rows = self.runs[self.runs.subset == self.subset]
        failures = (stated_rows.stalled | stated_rows.diverged).sum()
        if failures:
            cautions.append(f"{failures} of the runs stalled or diverged, which widens the range.")
        if self.warning:
            cautions.append(self.warning)
        return cautions

    def sentence(self) -> str:
        """What is audited and the verdict by the runs alone, then their scores and their design."""
        sentences = [
            self.study.sentence(),
            self._verdict_sentence(self._verdict_by_runs()),
            self._guessing_sentence(),
            self._runs_sentence(),
            self.design.sentence(),
        ]
        return " ".join(filter(None, sentences))

    def reach_sentence(self, held_out: HeldOutScores) -> str:
        """That neither a run nor a rival comes up to the score, if so."""
        if self._is_beyond_reach(held_out):
            return self._verdict_sentence(BEYOND_REACH)
        return ""

    def review(self, held_out: HeldOutScores) -> str:
        """A paragraph for a referee's report: what was run, the verdict, its limits, a request."""
        verdict = self.reach_sentence(held_out) or self._verdict_sentence(self._verdict_by_runs())
        sentences = [
            self.study.sentence(),
            self.study.details(),
            f"We ran the design as we understand it {counted(self.design.repeats, 'time')}.",
            self.design.sentence(),
            self.design.choices(),
            self._runs_sentence(),
            held_out.sentence(),
            verdict,
            self._guessing_sentence(),
            self.readings.sentence(),
            self._limits_sentence(),
            self._request_sentence(),
        ]
        return " ".join(filter(None, sentences))

    def _is_beyond_reach(self, held_out: HeldOutScores) -> bool:
        if self.is_plausible or self.runs_as_good:
            return False
        # A score on rows that were trained on may honestly beat every held-out one.
        return self.subset in HELD_OUT_SUBSETS and held_out.fall_short()

    def _verdict_by_runs(self) -> str:
        if self.is_plausible:
            return "is plausible"
        is_better = self.score.is_better_than(self.table["median"].item())
        side = "better" if is_better else "worse"
        nearest = np.clip(self.score.value, self.scores.min(), self.scores.max())
        distance = abs(self.score.value - nearest) - self.score.rounding
        central_width = self.table.high.item() - self.table.low.item()
        if distance > max(central_width, ALWAYS_NEAR * abs(nearest)):
            score = self.score.format(nearest)
            return f"is {side} than every run, and no run comes near it: the nearest is {score}"
        return f"is {side} than the design usually gives"

    def _guessing_sentence(self) -> str:
        """An accuracy means little without that of always guessing the largest class."""
        if not self.study.largest_class:
            return ""
        share = self.study.largest_share
        text = (
            f'The largest class, "{self.study.largest_class}", holds {self.score.format(share)} of '
            f"the {self.design.cases}, so always guessing it would score that much."
        )
        lead = self.score.value - share
        if lead <= self.score.rounding:
            return f"{text} The printed accuracy is no higher."
        return f"{text} The printed accuracy is {100 * lead:.1f} percentage points higher."

    def _verdict_sentence(self, verdict: str) -> str:
        text = f"Taken at its label, {self.whose} {_claim(self.score, self.subset)} {verdict}"
        if self.design.repeats < FEWEST_REPEATS:
            return f"{text} (on too few runs to rely on)."
        return f"{text}."

    def _runs_sentence(self) -> str:
        row = self.table.iloc[0]
        median, low, high = row[["median", "low", "high"]].map(self.score.format)
        runs = counted(self.design.repeats, "run")
        as_good = self.runs_as_good or "none"
        return (
            f"In {runs}, the median {self.score.label} on {_rows(self.subset)} was {median}, with "
            f"the central 95% from {low} to {high}, and {as_good} of them did at least as well as "
            f"{self.score.format(self.score.value)}."
        )

    def _limits_sentence(self) -> str:
        treated = "missing values"
        if self.design.has_plausible_values:
            treated = "missing values and plausible values"
        return (
            f"Without the authors' code we cannot know which rows they kept, how they treated "
            f"{treated}, when they stopped training or how many runs they made, and any of these "
            "can move a score."
        )

    def _request_sentence(self) -> str:
        if self.is_plausible:
            return "Even so, the range of scores over several runs would help readers."
        return "We would be grateful to learn how the score was computed, or to see the code."


def _claim(score: Printed, subset: str) -> str:
    """As in "R² of 0.450 on the test rows"."""
    return f"{score.label} of {score.format(score.value)} on {_rows(subset)}"


def _rows(subset: str) -> str:
    return "all rows" if subset == "overall" else f"the {subset} rows"
