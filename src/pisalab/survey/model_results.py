"""The results on a survey's predictors: descriptives, correlations and the regressions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pisalab.display import (
    correlation_matrix,
    interval,
    listing,
    number,
    some_of,
    unsigned,
)
from pisalab.presentation import Layout, Result
from pisalab.stats.equivalence import ALPHA
from pisalab.stats.intervals import p_value
from pisalab.survey.result import ESTIMATE_COLUMNS, WITH_INTERVAL, Estimates
from pisalab.survey.terms import AGAINST

HIGHEST_VIF = 5  # above it, the separate effects of predictors are hard to tell apart
MOST_EFFECTS = 4  # whose size a sentence gives
DOUBLED = 2  # from this odds ratio on, a multiple is plainer than a percentage


@dataclass(repr=False)
class ModelEstimates(Estimates):
    """Estimates on the rows that are complete in some predictors."""

    #: For each population, why a predictor is no term, as in ``{"TUR": {"age": "is constant"}}``.
    left_out: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    has_predictors = True
    verb: ClassVar[str] = "is"  # of what the model predicts

    def cautions(self) -> list[str]:
        cautions = super().cautions()
        countries_of: dict[tuple[str, str], list[str]] = {}
        for country, reasons in self.left_out.items():
            for predictor, reason in reasons.items():
                countries_of.setdefault((predictor, reason), []).append(country)
        for (predictor, reason), countries in countries_of.items():
            fact = f"{self.context.variable(predictor)} {reason}"
            if self.context.several:
                fact += f" in {self.context.places(countries)}"
            cautions.append(f"{fact}, so it is left out.")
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
        """Two decimals, and more only in a row whose numbers would vanish with two."""
        coefficients = dict.fromkeys(["estimate", "se", "odds"], "coefficient")
        return {**coefficients, "t": 2, "beta": 2, "vif": 2}

    def _effects(self, rows: pd.DataFrame, subject: str, effect: Callable[[pd.Series], str]) -> str:
        """The clearest terms, each with its ``effect`` in words. Nothing, if none could be tested."""
        slopes = _with_tests(rows[(rows.quantity == "coefficient") & (rows.term != "intercept")])
        if not slopes.p.count():
            return ""
        clear = slopes[slopes.p < ALPHA].sort_values("t", key=abs, ascending=False)
        if clear.empty:
            return f"No predictor is clearly related to {subject} (p < .05)."
        effects = []
        for _, row in clear.head(MOST_EFFECTS).iterrows():
            effects.append(f"{effect(row)} {_condition(row)}")
        sentence = f"Other predictors being equal, {subject} {self.verb} {_clauses(effects)}."
        others = [_mention(row) for row in clear.iloc[MOST_EFFECTS:].itertuples()]
        if others:
            return f"{sentence} There is also a clear link with {some_of(others)}."
        return sentence


@dataclass(repr=False)
class Descriptives(ModelEstimates):
    """The mean and standard deviation of each term and of the outcome."""

    section = "descriptives"

    def _layout(self) -> Layout:
        return Layout(
            "Means and standard deviations",
            self._weight_note(),
            hide=["term"],
            headings={"estimate": "Mean [95% CI]", "sd_se": "SE of the SD"},
        )

    def _overview_cells(self) -> pd.DataFrame:
        prefix = self.estimates.quantity.map({"mean": "Mean of ", "sd": "SD of "})
        return self.estimates.assign(meaning=prefix + self.estimates.meaning)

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
    overview_decimals = 2

    def _overview_cells(self) -> pd.DataFrame:
        """Those with the last variable, which is the outcome if that is a quantity."""
        return self.estimates[self.estimates.other == self.estimates.other.iloc[-1]]

    def _layout(self) -> Layout:
        note = self._weight_note()
        if self.estimates.se.count():
            note += "The saved table of all estimates has their standard errors."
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
    overview_note = "The numbers are the coefficients B, and R²."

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

    def _layout(self) -> Layout:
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
        directions = self._effects(self.estimates, self.context.outcome_in_sentence, _difference)
        return f"{fit} {rows}. {directions}".strip()

    def cautions(self) -> list[str]:
        cautions = super().cautions()
        vif = self._rows("vif")
        overlapping = vif[vif.estimate > HIGHEST_VIF].drop_duplicates("term")
        if len(overlapping):
            cautions.append(
                f"The VIF is above {HIGHEST_VIF} for {_in_words(overlapping)}. "
                "Read their coefficients together."
            )
        return cautions

    def _overview_cells(self) -> pd.DataFrame:
        return self.estimates[self.estimates.quantity.isin(["coefficient", "r2"])]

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

    def _layout(self) -> Layout:
        return Layout(f"Linear regression of the score on {self.index}")

    def sentence(self) -> str:
        """The slope, and the share of the variance that it accounts for."""
        slopes = self._ranked("coefficient")
        if slopes.empty:
            return ""
        if self.context.several:
            return f"The rise in score with each unit of {self.index} {self._predicate(slopes)}."
        slope = f"The score is {_difference(slopes.iloc[0])} for each unit of {self.index}."
        r2 = self._ranked("r2").estimate.item()
        return f"{slope} That index accounts for {r2:.0%} of the variance."


@dataclass(repr=False)
class Risk(Estimates):
    """The logistic regression of falling below Level 2 on a student's background."""

    section = "logit"
    overview_note = "Coefficients are log odds."
    overview_decimals = 2
    has_predictors = True

    def _layout(self) -> Layout:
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
        return f"The odds of falling below Level 2 are {_odds_change(first)} {_condition(first)}."

    def _tabulate(self) -> pd.DataFrame:
        return self._arrange(self.estimates, [*ESTIMATE_COLUMNS, "term"])


@dataclass(repr=False)
class Logistic(ModelEstimates):
    """Logistic regression of each event: coefficients in log odds, their tests and odds ratios."""

    vif: pd.DataFrame | None = None  # for an outcome that has no linear regression to show it

    section = "logistic"
    verb = "are"
    overview_note = "The numbers are odds ratios."
    overview_decimals = 2

    def _layout(self) -> Layout:
        events = self.estimates.event_meaning.unique()
        return Layout(
            f"{listing(events, 'or')}: logistic regression",
            f"{self._size_note()}B is in log odds.",
            hide=["term", "event"] if len(events) == 1 else ["term"],
            headings={"estimate": "B", "t": "t", "odds": "Odds ratio [95% CI]", "vif": "VIF"},
            formats=self._formats(),
        )

    def sentence(self) -> str:
        """The predictors that raise or lower the odds of each event, in a single population."""
        if self.context.several:
            return ""
        sentences = []
        for event, rows in _with_odds_ratios(self.estimates).groupby("event_meaning", sort=False):
            subject = f"the odds of {event}"
            if not self.context.classes:
                subject = f"the odds of being {str(event)[0].lower()}{str(event)[1:]}"
            sentences.append(self._effects(rows, subject, _odds_change))
        return " ".join(filter(None, sentences))

    def _overview_cells(self) -> pd.DataFrame:
        odds = _with_odds_ratios(self.estimates[self.estimates.term != "intercept"])
        odds = odds.assign(
            estimate=odds.odds, estimate_low=odds.odds_low, estimate_high=odds.odds_high
        )
        if odds.event.nunique() > 1:
            return odds.assign(meaning=odds.event_meaning + ": " + odds.meaning)
        return odds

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

    def _layout(self) -> Layout:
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

    def _layout(self) -> Layout:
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


def _mention(row: Any) -> str:
    """A term inside a sentence. A label stands in quotation marks, since it may hold commas."""
    return row.term if row.meaning == row.term else f"“{row.meaning}”"


def _in_words(rows: pd.DataFrame) -> str:
    return listing(map(_mention, rows.itertuples()))


def _condition(row: pd.Series) -> str:
    """What a coefficient is the effect of: being in a category, or a unit of a quantity."""
    if row.term == "male" or AGAINST in row.meaning:
        return f"for {_mention(row)}"
    return f"for each unit of {_mention(row)}"


def _clauses(clauses: list[str]) -> str:
    """A list whose items hold commas."""
    if len(clauses) <= 2:
        return ", and ".join(clauses)
    return f"{'; '.join(clauses[:-1])}; and {clauses[-1]}"


def _difference(row: pd.Series) -> str:
    side = "higher" if row.estimate > 0 else "lower"
    return f"{unsigned(row, 'estimate')} {side}"


def _odds_change(row: pd.Series) -> str:
    """An odds ratio in percent or as a multiple, with its direction."""
    if row.odds >= DOUBLED:
        return f"{interval(row, 'odds')} times as high"
    side = "higher" if row.odds > 1 else "lower"
    change = {f"odds{end}": row[f"odds{end}"] - 1 for end in ("", "_low", "_high")}
    return f"{unsigned(change, 'odds', '%')} {side}"
