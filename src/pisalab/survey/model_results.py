"""The results on a survey's predictors: descriptives, correlations and the regressions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pisalab.display import correlation_matrix, decimals, interval, listing, number
from pisalab.presentation import Layout, Result
from pisalab.stats.equivalence import ALPHA
from pisalab.stats.intervals import p_value
from pisalab.survey.result import ESTIMATE_COLUMNS, WITH_INTERVAL, Estimates

HIGHEST_VIF = 5  # above it, the separate effects of predictors are hard to tell apart
SMALLEST_FIXED_SE = 1e-4  # a smaller one would need too many decimals for a whole column


@dataclass(repr=False)
class ModelEstimates(Estimates):
    """Estimates on the rows that are complete in some predictors."""

    #: For each population, why a predictor is no term, as in ``{"TUR": {"age": "is constant"}}``.
    left_out: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    has_predictors = True

    def cautions(self) -> list[str]:
        cautions = super().cautions()
        for country, reasons in self.left_out.items():
            for predictor, reason in reasons.items():
                if self.context.several:
                    cautions.append(f"{predictor} {reason} in {country}, so it is left out.")
                else:
                    cautions.append(f"{predictor} {reason}, so it is left out.")
        return cautions

    def _test_columns(self, ratio: str = "t") -> list[str]:
        """One population has its n in the note, and several have a column for it."""
        if self.context.several:
            return ["se", ratio, "p", "n", "note"]
        return ["se", ratio, "p", "note"]

    def _size_note(self) -> str:
        if self.context.several or not self.estimates.n.count():
            return ""
        return f"n = {number(self.estimates.n.iloc[0], 0)}. "

    def _weight_note(self) -> str:
        return "Weighted. " if self.context.is_weighted else ""

    def _formats(self) -> dict[str, Any]:
        """Formats that show two digits of the smallest standard error, and at least two decimals."""
        smallest = self._rows("coefficient").se.min()
        places = max(2, decimals(smallest, 2)) if smallest > SMALLEST_FIXED_SE else None
        return {"estimate": places, "se": places, "t": 2, "beta": 3, "vif": 2, "odds": 3}

    def _directions(self, subject: str, higher: str, lower: str) -> str:
        """Which terms pass the test, and on which side. Nothing, if none could be tested."""
        coefficients = _with_tests(self._rows("coefficient"))
        if not coefficients.p.count():
            return ""
        clear = coefficients[(coefficients.term != "intercept") & (coefficients.p < ALPHA)]
        if clear.empty:
            return "No coefficient differs clearly from zero (p < .05)."
        positive = _in_words(clear[clear.estimate > 0])
        negative = _in_words(clear[clear.estimate < 0])
        if positive and negative:
            sides = f"{higher} with {positive}, and {lower} with {negative}"
        elif positive:
            sides = f"{higher} with {positive}"
        else:
            sides = f"{lower} with {negative}"
        return f"Other predictors being equal, {subject} {sides} (p < .05)."


@dataclass(repr=False)
class Descriptives(ModelEstimates):
    """The mean and standard deviation of each term and of the outcome."""

    section = "descriptives"

    def layout(self) -> Layout:
        return Layout(
            "Means and standard deviations",
            self._weight_note(),
            hide=["term"],
            headings={"estimate": "Mean [95% CI]", "sd_se": "SE of the SD"},
        )

    def _tabulate(self) -> pd.DataFrame:
        sds = self._rows("sd")
        rows = self._rows("mean").assign(sd=sds.estimate.to_numpy(), sd_se=sds.se.to_numpy())
        return self._arrange(rows, [*ESTIMATE_COLUMNS, "sd", "sd_se", "term"])


@dataclass(repr=False)
class Correlations(ModelEstimates):
    """Pearson's r among the terms and the outcome. The table is the matrix's lower triangle."""

    #: For each population, its variables in order, each with its words.
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    section = "descriptives"

    def layout(self) -> Layout:
        note = f"{self._weight_note()}The saved table of all estimates has their standard errors."
        return Layout("Correlations", note, formats=dict.fromkeys(self.table, 2))

    def _tabulate(self) -> pd.DataFrame:
        matrices = []
        for country, labels in self.labels.items():
            rows = self.estimates[self.estimates.country == country]
            pairs = zip(rows.term, rows.other)
            matrix = correlation_matrix(dict(zip(pairs, rows.estimate)), labels)
            if self.context.several:
                matrix.insert(0, "country", country)
            matrices.append(matrix)
        return pd.concat(matrices, ignore_index=True)


@dataclass(repr=False)
class NaiveRegression(Result):
    """A regression by the survey's rules, beside ordinary least squares on the same rows."""

    table: pd.DataFrame

    def layout(self) -> Layout:
        return Layout(
            "The regression by the sampling design, and by ordinary least squares",
            hide=["term"],
            headings={"estimate": "B", "naive_estimate": "Naive B"},
            formats={"se_ratio": 2},
        )

    def sentence(self) -> str:
        """How the standard errors of the slopes compare."""
        ratios = self.table.se_ratio[self.table.term != "intercept"].dropna()
        if ratios.empty:
            return ""
        lowest = f"{ratios.min():.1f}"
        highest = f"{ratios.max():.1f}"
        if lowest == highest == "1.0":
            return "Ordinary least squares gives the slopes much the same standard errors."
        if len(ratios) == 1:
            return f"The slope's standard error is {lowest} times the naive one."
        if lowest == highest:
            return f"The slopes' standard errors are {lowest} times the naive ones."
        return f"The slopes' standard errors are {lowest} to {highest} times the naive ones."


@dataclass(repr=False)
class Regression(ModelEstimates):
    """Linear regression: each coefficient with its test, beta and VIF, and the model's R²."""

    section = "linear"

    @property
    def is_estimated(self) -> bool:
        """Whether any population has a solution, and not only a note in its place."""
        return len(self._ranked("r2")) > 0

    def beside(self, coefficients: pd.Series, errors: pd.Series) -> NaiveRegression:
        """This regression of one population, with another fit's numbers by ``term``.

        A coefficient that is withheld here is withheld there too.
        """
        table = self.table[["statistic", "estimate", "se"]].copy()
        is_shown = table.estimate.notna()
        table["naive_estimate"] = self.table.term.map(coefficients).where(is_shown)
        table["naive_se"] = self.table.term.map(errors).where(is_shown)
        table["se_ratio"] = table.se / table.naive_se
        table["term"] = self.table.term
        return NaiveRegression(table)

    def layout(self) -> Layout:
        note = self._size_note()
        if self.is_estimated:
            note += f"R² {self._predicate(self._ranked('r2'), 3)}."
        return Layout(
            f"{self.context.outcome}: linear regression",
            note,
            hide=["term"],
            headings={"estimate": "B [95% CI]", "t": "t", "vif": "VIF"},
            formats=self._formats(),
        )

    def sentence(self) -> str:
        """The R², the rows that it rests on, and the predictors whose coefficients are clear."""
        r2 = self._ranked("r2")
        if r2.empty:
            return ""
        fit = f"The regression's R² {self._predicate(r2, 3)}."
        if self.context.several:
            return fit
        rows = f"It uses {r2.n.item():,} {self.context.cases}"
        if r2.dropped.item():
            rows += f", and drops {number(r2.dropped.item(), '%')} of the sample for missing values"
        outcome = self.context.outcome_in_sentence
        subject = f"the {outcome}" if self.context.is_score else outcome
        directions = self._directions(subject, "rises", "falls")
        return f"{fit} {rows}. {directions}".strip()

    def cautions(self) -> list[str]:
        cautions = super().cautions()
        vif = self._rows("vif")
        overlapping = vif.term[vif.estimate > HIGHEST_VIF].unique()
        if len(overlapping):
            cautions.append(
                f"The VIF is above {HIGHEST_VIF} for {listing(overlapping)}. "
                "Read their coefficients together."
            )
        return cautions

    def _tabulate(self) -> pd.DataFrame:
        rows = _with_tests(self._rows("coefficient"))
        rows = _with_column(rows, "beta", self._rows("beta"))
        rows = _with_column(rows, "vif", self._rows("vif"))
        return self._arrange(rows, [*WITH_INTERVAL, *self._test_columns(), "beta", "vif", "term"])


@dataclass(repr=False)
class Gradient(Estimates):
    """The regression on one index of social background, as its slope and its R²."""

    index: str = "ESCS"

    section = "escs"
    has_predictors = True

    def layout(self) -> Layout:
        return Layout(f"Linear regression of the score on {self.index}")

    def sentence(self) -> str:
        """The slope, and the share of the variance that it accounts for."""
        slopes = self._ranked("coefficient")
        if slopes.empty:
            return ""
        slope = f"The difference in score that goes with one more unit of {self.index}"
        slope = f"{slope} {self._predicate(slopes)}."
        if self.context.several:
            return slope
        r2 = self._ranked("r2").estimate.item()
        return f"{slope} {self.index} accounts for {r2:.0%} of the variance."


@dataclass(repr=False)
class Risk(Estimates):
    """The logistic regression of falling below Level 2 on a student's background."""

    section = "logit"
    has_predictors = True

    def layout(self) -> Layout:
        caption = "Logistic regression of falling below Level 2"
        return Layout(caption, "Coefficients are log odds.", hide=["term"])

    def sentence(self) -> str:
        """The odds ratio of the first predictor, in a single population."""
        slopes = self.estimates[self.estimates.term != "intercept"]
        if self.context.several or slopes.empty:
            return ""
        first = _with_odds_ratios(slopes).iloc[0]
        if pd.isna(first.odds):
            return ""
        return (
            f"One more unit of {first.term} multiplies the odds of falling below Level 2 by "
            f"{interval(first, 'odds', 2)}."
        )

    def _tabulate(self) -> pd.DataFrame:
        return self._arrange(self.estimates, [*ESTIMATE_COLUMNS, "term"])


@dataclass(repr=False)
class Logistic(ModelEstimates):
    """Logistic regression of each event: coefficients in log odds, their tests and odds ratios."""

    vif: pd.DataFrame | None = None  # for an outcome that has no linear regression to show it

    section = "logistic"

    def layout(self) -> Layout:
        events = self.estimates.event_meaning.unique()
        return Layout(
            f"{listing(events, 'or')}: logistic regression",
            f"{self._size_note()}B is in log odds.",
            hide=["term", "event"] if len(events) == 1 else ["term"],
            headings={"estimate": "B", "t": "t", "odds": "Odds ratio [95% CI]", "vif": "VIF"},
            formats=self._formats(),
        )

    def sentence(self) -> str:
        """The predictors that raise or lower the odds, if there is one event in one population."""
        events = self.estimates.event_meaning.unique()
        if self.context.several or len(events) != 1:
            return ""
        if self.context.classes:
            return self._directions(f"the odds of {events[0]}", "rise", "fall")
        event = events[0][0].lower() + events[0][1:]
        return self._directions(f"the odds of being {event}", "rise", "fall")

    def _tabulate(self) -> pd.DataFrame:
        is_normal = np.isinf(self.estimates.df[self.estimates.se.notna()]).all()
        ratio = "z" if is_normal else "t"
        rows = _with_odds_ratios(_with_tests(self.estimates, ratio))
        rows["event"] = rows.event_meaning
        columns = ["estimate", *self._test_columns(ratio), "odds", "odds_low", "odds_high"]
        if self.vif is not None:
            rows = _with_column(rows, "vif", self.vif)
            columns.append("vif")
        if rows.event.nunique() > 1:
            return self._arrange(rows, ["event", *columns, "term"])
        return self._arrange(rows, [*columns, "term", "event"])


@dataclass(repr=False)
class NullModel(Estimates):
    """The outcome's variance between and within groups, from random intercepts alone."""

    section = "null"

    def layout(self) -> Layout:
        return Layout("The variance at two levels, without predictors")

    def sentence(self) -> str:
        """The intraclass correlation."""
        icc = self._ranked("icc")
        if icc.empty:
            return ""
        share = f"The share of the variance that lies between {self.context.clusters}"
        return f"{share} {self._predicate(icc, 2)}."


@dataclass(repr=False)
class TwoLevel(ModelEstimates):
    """The regression with a random intercept for each group, and the variances that it leaves."""

    section = "two_level"

    def layout(self) -> Layout:
        return Layout(
            f"{self.context.outcome}: two-level model",
            self._size_note(),
            hide=["term"],
            headings={"t": "t"},
            formats=self._formats(),
        )

    def sentence(self) -> str:
        """The intraclass correlation that the predictors leave, in a single population."""
        icc = self._ranked("icc")
        if self.context.several or icc.empty:
            return ""
        share = f"the share between {self.context.clusters} {self._predicate(icc, 2)}"
        return f"Of the variance that the predictors leave, {share}."

    def _tabulate(self) -> pd.DataFrame:
        rows = _with_tests(self.estimates)
        # A variance cannot be tested against zero in this way.
        rows.loc[rows.quantity != "coefficient", ["t", "p"]] = np.nan
        return self._arrange(rows, [*WITH_INTERVAL, *self._test_columns(), "term"])


def _with_tests(rows: pd.DataFrame, ratio: str = "t") -> pd.DataFrame:
    """With the estimate over its standard error, and the two-sided p of that."""
    rows = rows.copy()
    rows[ratio] = rows.estimate / rows.se
    rows["p"] = p_value(rows.estimate, rows.se, rows.df)
    return rows


def _with_odds_ratios(rows: pd.DataFrame) -> pd.DataFrame:
    with np.errstate(over="ignore"):  # beyond the largest float, an odds ratio is infinite
        return rows.assign(
            odds=np.exp(rows.estimate),
            odds_low=np.exp(rows.estimate_low),
            odds_high=np.exp(rows.estimate_high),
        )


def _with_column(rows: pd.DataFrame, name: str, source: pd.DataFrame) -> pd.DataFrame:
    """With a column of this name, which holds the source's estimate for each term."""
    column = source[["country", "term", "estimate"]].rename(columns={"estimate": name})
    return rows.merge(column, how="left", on=["country", "term"])


def _in_words(rows: pd.DataFrame) -> str:
    """The terms as a list. A label stands in quotation marks, since it may hold commas."""
    words = []
    for term, meaning in zip(rows.term, rows.meaning):
        words.append(term if meaning == term else f"“{meaning}”")
    return listing(words)
