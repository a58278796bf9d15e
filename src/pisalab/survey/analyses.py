"""`Survey`, which estimates each country and cycle of a sample alone and gives the results."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pisalab.datasets.published import published
from pisalab.datasets.sample import Sample
from pisalab.display import listing
from pisalab.errors import InputError, suggest
from pisalab.progress import progress
from pisalab.stats import trends
from pisalab.stats.intervals import p_value
from pisalab.stats.survey import Statistic
from pisalab.survey import outcome
from pisalab.survey.collection import Collection, SamplingDesign, long_table
from pisalab.survey.estimates import (
    FEWEST_SCHOOLS,
    PENALIZED,
    Estimate,
    Name,
    estimates_table,
    is_survey,
)
from pisalab.survey.model_results import (
    Correlations,
    Descriptives,
    Gradient,
    Logistic,
    NullModel,
    Regression,
    Risk,
    TwoLevel,
)
from pisalab.survey.outcome_results import (
    Changes,
    CountryMeans,
    Distribution,
    Groups,
    Levels,
    NaiveMean,
)
from pisalab.survey.population import Population
from pisalab.survey.regression import SurveyRegression, outcome_term
from pisalab.survey.result import Context, Estimates
from pisalab.survey.terms import BACKGROUND, Predictor, background_term

T = TypeVar("T")
#: Names among the sample's predictors, or ``ESCS`` or ``male``. None is all of the sample's.
Names = Sequence[str] | None

NO_MEAN = "The outcome is a class, so it has no mean and no linear model."
NO_PREDICTORS = "No predictors were given, so there is no regression on them."


class Survey:
    """A sample with its sampling design. Each method covers every country and cycle, each alone.

    Standard errors come from the survey's replicate weights, or in any other table from bootstrap
    resamples of whole groups, which ``seed`` decides, and for coefficients from a formula. A result
    that does not apply is empty.

    >>> from pisalab import load_sample
    >>> survey = Survey(load_sample("stand-in", predictors=["ESCS"]))
    >>> survey.regression().table.term.tolist()
    ['intercept', 'ESCS']
    """

    def __init__(self, sample: Sample, seed: int = 0) -> None:
        self.sample = sample
        self.populations = {
            name: Population(part, seed) for name, part in sample.populations().items()
        }
        self.several = len(self.populations) > 1
        self.context = Context(
            outcome=sample.label(sample.outcome),
            unit=sample.unit,
            cases=sample.cases,
            clusters=sample.clusters,
            classes=sample.class_labels,
            is_score=bool(sample.domain),
            is_weighted=bool(sample.roles.weight),
            several=self.several,
            several_cycles=len({each.sample.year for each in self.populations.values()}) > 1,
            populations={name: sample.population_label(name) for name in self.populations},
            mentions={name: sample.mention(name) for name in sample.predictors},
            genders=sample.gender_labels,
            outcome_mention=sample.mention(sample.outcome),
        )
        # The analyses of one list of predictors share its coding and its moments.
        self._models: dict[tuple[str, ...], dict[str, SurveyRegression]] = {}

    def estimates(self, statistic: Statistic) -> Estimates:
        """Any ``statistic(y, W)`` with its standard error, pooled over the plausible values.

        ``y`` is one plausible value of the outcome, and ``W`` has a column for each weighting. The
        statistic returns a value for each column, under its name or a pair of a name and its words.

        >>> from pisalab import load_sample
        >>> survey = Survey(load_sample("stand-in"))
        >>> survey.estimates(lambda y, W: {"Mean": y @ W / W.sum(axis=0)}).table.statistic.item()
        'Mean'
        """

        def by_name(y: np.ndarray, weights: np.ndarray) -> dict[Name, np.ndarray]:
            return {_name(key): values for key, values in statistic(y, weights).items()}

        rows = _for_each(self.populations, "estimates", lambda each: each.estimates(by_name))
        return Estimates(rows, self.context)

    def distribution(self) -> Distribution:
        """The outcome's mean, standard deviation and percentiles."""
        without_outcome = tuple(map(self.sample.population_label, self.sample.without_outcome))
        return Distribution(self._distribution, self.context, NO_MEAN, without_outcome)

    def naive_mean(self) -> NaiveMean:
        """The mean beside the naive one: of the first plausible value, with no weights or design."""
        if not is_survey(self.sample):
            return NaiveMean(pd.DataFrame(), "Only an assessment's mean has a naive rival.")
        table = self.distribution().means()[["country", "estimate", "se"]].reset_index(drop=True)
        first_values = [pd.Series(self.populations[name].outcome[0]) for name in table.country]
        table["naive_mean"] = [y.mean() for y in first_values]
        table["naive_se"] = [y.sem() for y in first_values]
        table["se_ratio"] = table.se / table.naive_se
        if not self.several:
            table = table.drop(columns="country")
        return NaiveMean(table, "There is no mean to compare.")

    def levels(self, cut: float | Sequence[float] = ()) -> Levels:
        """The percent at each level, at or above each benchmark, in each class, and above a ``cut``."""
        cuts = np.atleast_1d(cut).tolist()
        rows = _for_each(self.populations, "levels", lambda each: outcome.levels(each, cuts))
        reasons = {each.sample.missing_levels() for each in self.populations.values()}
        missing = tuple(sorted(reasons - {""}))
        return Levels(rows, self.context, "The outcome has no levels or classes.", missing, cuts)

    def groups(self) -> Groups:
        """The means of girls and boys with their difference, and of the sample's category ``by``."""
        reason = "There are no groups to compare. Set by to a category, or gender to its column."
        return Groups(self._groups, self.context, reason, self.distribution().means())

    def country_means(self) -> CountryMeans:
        """The means of all, of girls and of boys, in the form of a file of country means."""
        if not is_survey(self.sample) or self.sample.class_names:
            return CountryMeans(pd.DataFrame(), "Only a survey's scores give country means.")
        if self.sample.where:
            return CountryMeans(pd.DataFrame(), "A subgroup's means are not those of its country.")
        total = self._distribution[self._distribution.quantity == "mean"].assign(term="total")
        by_gender = self._groups[self._groups.term.isin(["girls", "boys"])]
        rows = pd.concat([total, by_gender])
        table = self._by_cycle(rows)
        table.insert(3, "gender", rows.term.to_numpy())
        return CountryMeans(table)

    def changes(self) -> Changes:
        """The change in the mean and in the gender gap, between every two cycles of a country.

        That of a mean carries the link error, and has no test where the link error is unknown.
        """
        link_errors = published("link_errors")
        if self.sample.assessment != "PISA":
            link_errors = link_errors.iloc[:0]
        means = self._by_cycle(self.distribution().means())
        gaps = self._by_cycle(self.groups().gaps())
        of_means = trends.changes(means, "mean", link_errors).assign(statistic="Mean")
        of_gaps = trends.changes(gaps, "mean", None).assign(
            statistic=outcome.gap_label(self.sample)
        )
        table = pd.concat([of_means, of_gaps], ignore_index=True).drop(columns="subject")
        table.insert(1, "statistic", table.pop("statistic"))
        table["p"] = p_value(table.change, table.se)
        countries = {code: self.sample.population_label(code) for code in table.country}
        return Changes(table, "A change needs two cycles of the same country.", countries)

    def gradient(self, index: str = "ESCS") -> Gradient:
        """The social gradient: the `regression` on one index, as its slope and its R²."""
        if self.sample.class_names:
            return Gradient(estimates_table({}), self.context, NO_MEAN, index)
        rows = _for_each(self._background_models([index]), "gradient", SurveyRegression.linear)
        is_slope = (rows.quantity == "coefficient") & (rows.term != "intercept")
        is_r2 = rows.quantity == "r2"
        if is_slope.sum() > is_r2.sum():
            raise InputError(f"A gradient takes a number, and {index} has several categories.")
        column = index
        if index == "ESCS" and self.sample.roles.escs:
            column = self.sample.roles.escs
        rows.loc[is_slope, "meaning"] = f"Points per unit of {self.sample.label(column)}"
        rows.loc[is_r2, "meaning"] = f"R² of {self.sample.label(column)}"
        reason = f"The social gradient needs an assessment's index {index} beside the outcome."
        return Gradient(rows[is_slope | is_r2], self.context, reason, self.sample.mention(column))

    def risk(self, predictors: Sequence[str] = BACKGROUND) -> Risk:
        """The logistic regression of falling below Level 2, by default on ESCS and on being a boy."""

        def fit(model: SurveyRegression) -> list[Estimate]:
            limits = model.population.sample.level_limits
            return model.logistic(outcome.below_level_2(limits)) if limits else []

        rows = _for_each(self._background_models(predictors), "risk", fit)
        reason = (
            f"The risk of a low score needs an assessment's levels, with {listing(predictors)}."
        )
        return Risk(rows, self.context, reason)

    def descriptives(self, predictors: Names = None) -> Descriptives:
        """The means and standard deviations of the predictors and the outcome, in complete rows."""
        rows = _for_each(self._usable(predictors), "descriptives", SurveyRegression.descriptives)
        reason = "There are no predictors to describe."
        return Descriptives(rows, self.context, reason, self._left_out(predictors))

    def correlations(self, predictors: Names = None) -> Correlations:
        """Pearson's r among the predictors and the outcome, in complete rows."""
        models = self._usable(predictors)
        rows = _for_each(models, "correlations", SurveyRegression.correlations)
        labels = {}
        for name, model in models.items():
            labels[name] = {variable.name: variable.meaning for variable in model.variables()}
        reason = "A correlation needs two variables."
        return Correlations(rows, self.context, reason, self._left_out(predictors), labels)

    def regression(self, predictors: Names = None) -> Regression:
        """The linear regression of the outcome on these predictors, by default the sample's."""
        rows = _for_each(self._usable(predictors), "linear", SurveyRegression.linear)
        reason = self._why_no_model(predictors)
        if self.sample.class_names:  # the VIF is of the predictors alone, so it holds for classes
            rows = rows[rows.quantity == "vif"]
            reason = NO_MEAN
        return Regression(rows, self.context, reason, self._left_out(predictors))

    def complete_rows(self, predictors: Names = None) -> tuple[pd.Series, pd.DataFrame]:
        """The ``y`` and ``X`` of one population's `regression`, for another program to fit.

        They hold the first plausible value. ``X`` has a column for each term and the intercept.
        """
        self.sample.single_population()
        models = self._usable(predictors)
        if not models:
            raise InputError(self._why_no_model(predictors))
        (model,) = models.values()
        X = pd.DataFrame(model.matrix(), columns=[term.name for term in model.fitted_terms])
        X.insert(0, "intercept", 1.0)
        y = pd.Series(model.population.outcome[0, model.rows], name=self.sample.outcome)
        return y, X

    def logistic(self, predictors: Names = None, cut: float | Sequence[float] = ()) -> Logistic:
        """The logistic regression of an outcome above each ``cut``.

        Without one the event is a low level, the higher of two values, or each class.
        """
        cuts = np.atleast_1d(cut).tolist()

        def fit(model: SurveyRegression) -> list[Estimate]:
            estimates = []
            for event in outcome.logistic_events(model.population, cuts):
                estimates += model.logistic(event)
            return estimates

        rows = _for_each(self._usable(predictors), "logistic", fit)
        vif = self.regression(predictors).estimates if self.sample.class_names else None
        reason = self._why_no_model(predictors) or "There is no event to predict. Set cut for one."
        return Logistic(rows, self.context, reason, self._left_out(predictors), vif)

    def null_model(self) -> NullModel:
        """The two-level model without predictors, which gives the intraclass correlation."""
        models = {name: SurveyRegression(each, []) for name, each in self.populations.items()}
        return NullModel(self._two_levels(models), self.context, self._why_no_two_levels())

    def two_level(self, predictors: Names = None) -> TwoLevel:
        """The regression on these predictors, with a random intercept for each group."""
        rows = self._two_levels(self._usable(predictors))
        reason = self._why_no_model(predictors) or self._why_no_two_levels()
        return TwoLevel(rows, self.context, reason, self._left_out(predictors))

    def collect(self, *results: Estimates) -> Collection:
        """The estimates of these results in one long table, with the methods that made them."""
        table = long_table(results, outcome_term(self.sample))
        designs = {name: SamplingDesign.of(each) for name, each in self.populations.items()}
        penalized = set()
        for result in results:
            for country, cautions in zip(result.estimates.country, result.estimates.cautions):
                if any(PENALIZED in caution for caution in cautions):
                    penalized.add(country)
        return Collection(table, designs, tuple(sorted(penalized)), self.context)

    @cached_property
    def _distribution(self) -> pd.DataFrame:
        if self.sample.class_names:
            return estimates_table({})
        return _for_each(self.populations, "distribution", outcome.distribution)

    @cached_property
    def _groups(self) -> pd.DataFrame:
        return _for_each(self.populations, "groups", outcome.groups)

    def _by_cycle(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Estimates as a ``mean`` and ``se`` for each country, year and subject."""
        samples = [self.populations[name].sample for name in rows.country]
        table = pd.DataFrame(
            {
                "country": [sample.country_code for sample in samples],
                "year": [sample.year for sample in samples],
                "subject": self.sample.subject,
                "mean": rows.estimate.to_numpy(),
                "se": rows.se.to_numpy(),
            }
        )
        return table.astype({"country": str, "year": "Int64", "subject": str})

    def _two_levels(self, models: Mapping[str, SurveyRegression]) -> pd.DataFrame:
        def fit(model: SurveyRegression) -> list[Estimate]:
            sample = model.population.sample
            if sample.class_names or not sample.roles.group:
                return []
            return model.two_level()

        return _for_each(models, "two levels", fit)

    def _why_no_two_levels(self) -> str:
        if self.sample.class_names:
            return NO_MEAN
        if not self.sample.roles.group:
            return "The rows are not in groups. Set group to the column of schools or classes."
        return (
            f"A two-level model needs {FEWEST_SCHOOLS} {self.sample.clusters}, and an outcome that "
            "varies within them beyond what the predictors explain."
        )

    def _why_no_model(self, predictors: Names) -> str:
        if not self._names(predictors):
            return NO_PREDICTORS
        if not self._usable(predictors):
            return "No predictor is left, so there is no regression."
        return ""

    def _names(self, predictors: Names) -> tuple[str, ...]:
        if predictors is None:
            return tuple(self.sample.predictors)
        if isinstance(predictors, str):
            return (predictors,)
        return tuple(dict.fromkeys(predictors))

    def _all_models(self, predictors: Names) -> dict[str, SurveyRegression]:
        """The model on these predictors in each population."""
        names = self._names(predictors)
        if names not in self._models:
            models = {}
            for country, population in self.populations.items():
                chosen = [self._predictor(population, name) for name in names]
                models[country] = SurveyRegression(population, chosen)
            self._models[names] = models
        return self._models[names]

    def _usable(self, predictors: Names) -> dict[str, SurveyRegression]:
        """Those of the models that have a term."""
        return {name: model for name, model in self._all_models(predictors).items() if model.terms}

    def _left_out(self, predictors: Names) -> dict[str, dict[str, str]]:
        return {name: model.coding.left_out for name, model in self._all_models(predictors).items()}

    def _background_models(self, names: Sequence[str]) -> dict[str, SurveyRegression]:
        """The model in each population that has all these terms."""
        models = {}
        for country, population in self.populations.items():
            chosen = self._background_terms(population, names)
            if chosen:
                models[country] = SurveyRegression(population, chosen)
        return models

    def _background_terms(self, population: Population, names: Sequence[str]) -> list[Predictor]:
        """The terms, or none if one is lacking. `BACKGROUND` comes before a predictor so named."""
        chosen: list[Predictor] = []
        for name in names:
            if name not in BACKGROUND:
                chosen.append(self._predictor(population, name))
                continue
            term = background_term(population.sample, name)
            if term is None:
                return []
            chosen.append(term)
        return chosen

    def _predictor(self, population: Population, name: str) -> Predictor:
        """One of the sample's predictors by its column or its scale, or else a background term."""
        columns = self.sample.predictors
        scales = [self.sample.conventions.scale(column) for column in columns]
        for spellings in (columns, scales):
            if name in spellings:
                return population.sample.roles.predictors[spellings.index(name)]
        term = background_term(population.sample, name) if name in BACKGROUND else None
        if term is None:
            hint = suggest(name, columns) or " Add it to predictors, so that it is loaded."
            raise InputError(f"{name} is not among the sample's predictors.{hint}")
        return term


def _for_each(
    items: Mapping[str, T], what: str, estimate: Callable[[T], list[Estimate]]
) -> pd.DataFrame:
    """The table of the estimates that a function gives for the item of each population."""
    with threadpool_limits(1):  # on products of this size, more threads only wait for each other
        estimates = {name: estimate(item) for name, item in progress(items.items(), what)}
    return estimates_table(estimates)


def _name(key: str | tuple[str, str]) -> Name:
    if isinstance(key, tuple):
        return Name(*key)
    return Name(key, key)
