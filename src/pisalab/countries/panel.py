"""Boys' and girls' means over a few cycles, laid out to predict the last cycle from the others."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pisalab.countries.contest import CARRY_FORWARD, REGRESSION, error_scores, stalls
from pisalab.countries.heldout import HeldOutErrors
from pisalab.datasets.load import load_sample
from pisalab.datasets.means import Means
from pisalab.datasets.sample import Sample
from pisalab.display import listing, number
from pisalab.errors import InputError, NotApplicable
from pisalab.presentation import Layout, Result
from pisalab.stats.equivalence import ALPHA
from pisalab.stats.metrics import variance

FEWEST_COUNTRIES = 10
CODE, GIRLS, INTERCEPT = "Country code", "Girls", "Intercept"


class CountryPanel:
    """The countries that have boys' and girls' means of one subject in all of these years.

    ``table`` has two rows for each country and a column for each year. ``y`` is its last column.
    ``X`` holds the predictors: the country's place in the alphabet, 1 for girls, and the earlier
    means. ``countries`` limits the choice to these codes.

    >>> from pisalab.datasets.means import load_means
    >>> panel = CountryPanel(load_means(), "science", [2006, 2009, 2012])
    >>> list(panel.X)
    ['Country code', 'Girls', 'Mean of 2006', 'Mean of 2009']
    """

    def __init__(
        self,
        means: Means,
        subject: str,
        years: Sequence[int],
        countries: Collection[str] | None = None,
    ) -> None:
        self.subject = means.subject(subject)
        self.years = list(years)
        self.names = means.names

        rows = means.table[(means.table.subject == self.subject) & (means.table.gender != "total")]
        if countries is not None:
            rows = rows[rows.country.isin(countries)]
        self.table = _complete_countries(rows, self.years)
        self.count = len(self.table) // 2
        self.X = _predictors(self.table)
        self.y = self.table[self.years[-1]].to_numpy()

    def sample(self) -> Sample:
        """The rows for `cross_predict`. The country's code keeps its two rows in one fold."""
        return load_sample(
            self.X.assign(target=self.y),
            outcome="target",
            predictors=list(self.X.columns.drop(CODE)),
            group=CODE,
            missing="none",
        )

    def ranked(self) -> pd.DataFrame:
        """A row for each mean, with the country's ``name``. The highest countries come first."""
        rows = self.table.stack().rename("mean").reset_index()
        rows["name"] = rows.country.map(self.names)
        rows["overall"] = rows.groupby("country")["mean"].transform("mean")
        return rows.sort_values("overall", ascending=False, kind="stable")

    def sentence(self, country: str = "") -> str:
        """How many countries there are, and where the one with this code stands."""
        size = (
            f"{self.count} countries have boys' and girls' means in all of {listing(self.years)}."
        )
        averages = self.table.groupby("country").mean()
        if country not in averages.index:
            return size
        first, last = self.years[0], self.years[-1]
        ranks = averages[last].rank(ascending=False, method="min")
        return (
            f"{size} {self.names[country]} went from {averages.loc[country, first]:.0f} points in "
            f"{first} to {averages.loc[country, last]:.0f} in {last} (boys and girls averaged), "
            f"when it ranked {ranks[country]:.0f} of {self.count}."
        )

    def errors(self, held: Any) -> HeldOutErrors:
        """Each model's error, from what `cross_predict` gives for the `sample` with ``keep=True``."""
        baselines = [REGRESSION, CARRY_FORWARD]
        if not set(baselines) <= set(held.predicted):
            raise InputError(f"Keep {listing(baselines)} among the models: they are the baselines.")

        def statistic(data: Any, weights: Any) -> dict:
            mse = {model: data.mse(model, weights) for model in data.predicted}
            return error_scores(mse, variance(data.y, weights), baselines)

        table = held.estimate(statistic)
        table.insert(0, "year", self.years[-1])
        stalled = []
        for folds in held.fitted.values():
            for fold in folds:
                stalled += stalls(fold.model)
        return HeldOutErrors(table, self.subject, self.count, stalled)

    def predictions(self, held: Any) -> pd.DataFrame:
        """Each model's held-out prediction of each row, in each repeat of `cross_predict`."""
        rows = self.table.index.to_frame(index=False).assign(year=self.years[-1], actual=self.y)
        by_model = {model: values[0] for model, values in held.predicted.items()}
        parts = []
        for repeat, predicted in enumerate(zip(*by_model.values())):
            columns = dict(zip(by_model, predicted))
            parts.append(rows.assign(**columns, repeat=repeat))
        return pd.concat(parts)

    def coefficients(self, fit: Any) -> "Coefficients":
        """The table of a regression that statsmodels fitted, with errors clustered by country."""
        ends = fit.conf_int()
        table = pd.DataFrame(
            {
                "coefficient": fit.params,
                "coefficient_low": ends[0],
                "coefficient_high": ends[1],
                "se": fit.bse,
                "p": fit.pvalues,
            }
        )
        table = table.rename(index={"const": INTERCEPT}).reset_index(names="term")
        return Coefficients(table, self.years[-1])


@dataclass(repr=False)
class Coefficients(Result):
    """The regression of one year's means: each ``term``, its ``coefficient``, ``se`` and ``p``."""

    table: pd.DataFrame
    year: int

    def layout(self) -> Layout:
        """The caption names the year."""
        return Layout(
            f"Linear regression of the {self.year} mean",
            "Standard errors are clustered by country.",
        )

    def sentence(self) -> str:
        """The predictors whose coefficients differ clearly from zero."""
        clear = self.table[(self.table.term != INTERCEPT) & (self.table.p < ALPHA)]
        if clear.empty:
            return "No predictor's coefficient differs clearly from zero (p < .05)."
        terms = [
            f"{_term_in_words(row.term)} (coefficient {number(row.coefficient, 2)})"
            for row in clear.itertuples()
        ]
        return f"At p < .05, the regression relies on {listing(terms)}."


def _term_in_words(term: str) -> str:
    if term == GIRLS:
        return "being a girl"
    return f"the {term.lower()}"


def _complete_countries(rows: pd.DataFrame, years: list[int]) -> pd.DataFrame:
    """The means with a column for each year, of the countries that lack none."""
    table = rows.pivot(index=["country", "gender"], columns="year", values="mean")
    available = f"The means by gender are for {listing(table.columns) or 'no cycle'}."
    if len(years) < 2 or years != sorted(set(years)):
        raise InputError(f"years must be two or more cycles in rising order. {available}")

    table = table.reindex(columns=years).dropna()
    has_both_genders = table.groupby("country").transform("size") == 2
    table = table[has_both_genders]
    count = len(table) // 2
    if count < FEWEST_COUNTRIES:
        raise NotApplicable(
            f"The study needs {FEWEST_COUNTRIES} countries with boys' and girls' means in all of "
            f"the years {listing(years)}, and finds {count}. {available}"
        )
    return table


def _predictors(table: pd.DataFrame) -> pd.DataFrame:
    rows = table.reset_index()
    codes, _ = pd.factorize(rows.country)
    X = pd.DataFrame({CODE: codes + 1, GIRLS: rows.gender == "girls"})
    for year in table.columns[:-1]:
        X[f"Mean of {year}"] = rows[year]
    return X.astype(float)
