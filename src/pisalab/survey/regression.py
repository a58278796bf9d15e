"""The regressions of one population, by its survey design, on the rows without missing values."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.special import expit

from pisalab.datasets.sample import Sample
from pisalab.stats import regression
from pisalab.stats.multilevel import RandomIntercepts
from pisalab.stats.survey import pool
from pisalab.survey.estimates import FEWEST_SCHOOLS, Estimate, Name, count_groups
from pisalab.survey.outcome import Event
from pisalab.survey.population import Population
from pisalab.survey.terms import Coding, Predictor, Term

Array = np.ndarray
#: Given the number of a plausible value and the weights, it returns an array for each name.
Values = Callable[[int, Array], Iterable[Array]]

INTERCEPT = Name("coefficient", "Intercept", "intercept")
R2 = Name("r2", "R²", limits=(0, 1))
ICC = Name("icc", "Intraclass correlation", limits=(0, 1))
UNSOLVABLE = "No estimate: a predictor repeats others or predicts perfectly."
SMALLEST_UNEXPLAINED = 1e-30  # share of the variance, so that a perfect fit divides by no zero


def outcome_term(sample: Sample) -> str:
    """What the outcome is called among the terms: ``SCIE`` for its plausible values."""
    return sample.domain or sample.outcome


class SurveyRegression:
    """The outcome of one population on some predictors, as a linear, logistic or two-level model.

    A predictor that has plausible values is paired with the outcome's, one by one.

    >>> from pisalab import load_sample
    >>> population = Population(load_sample("stand-in", predictors=["ESCS"]))
    >>> [row.name.quantity for row in SurveyRegression(population, [["ESCS"]]).linear()]
    ['coefficient', 'coefficient', 'r2', 'beta', 'vif']
    """

    def __init__(self, population: Population, predictors: Sequence[Predictor]) -> None:
        self.population = population
        self.coding = Coding(population, predictors)
        self.terms = self.coding.terms
        self.rows = self.coding.complete

    def variables(self) -> list[Term]:
        """The terms, and then the outcome if it is a quantity."""
        sample = self.population.sample
        if sample.class_names:
            return self.terms
        outcome = Term(outcome_term(sample), sample.label(sample.outcome), self.population.outcome)
        return [*self.terms, outcome]

    def matrix(self, draw: int = 0) -> Array:
        """The complete rows × the terms, with this plausible value of any term that has several."""
        columns = [term.values[draw % len(term.values), self.rows] for term in self.terms]
        return np.reshape(columns, (len(columns), self.rows.sum())).T

    def descriptives(self) -> list[Estimate]:
        """The mean of each variable, and then its SD. That of a plain table divides by n − 1."""
        variables = self.variables()
        names = [variable.estimate_name("mean") for variable in variables]
        names += [variable.estimate_name("sd") for variable in variables]
        n = self.rows.sum()

        def values(draw: int, _: Array) -> list[Array]:
            moments = self._moments[draw]
            means = moments.mean[: len(variables)]
            sds = moments.sd[: len(variables)]
            if self.population.is_plain:
                sds = sds * np.sqrt(n / (n - 1))
            return [*means, *sds]

        return self._estimate(names, values)

    def correlations(self) -> list[Estimate]:
        """Pearson's r of each pair of variables."""
        variables = self.variables()
        if len(variables) < 2:
            return []
        names = [_correlation_name(first, second) for first, second in combinations(variables, 2)]
        pairs = list(combinations(range(len(variables)), 2))

        def values(draw: int, _: Array) -> list[Array]:
            r = self._moments[draw].r
            return [r[:, first, second] for first, second in pairs]

        return self._estimate(names, values)

    def linear(self) -> list[Estimate]:
        """The coefficients in the outcome's units, R², and each term's beta and VIF."""
        coefficient_names = self._coefficient_names()
        names = [*coefficient_names, R2]
        names += [term.estimate_name("beta") for term in self.terms]
        names += [term.estimate_name("vif") for term in self.terms]

        def values(draw: int, _: Array) -> list[Array]:
            moments = self._moments[draw]
            coefficients, betas, r2 = moments.regression()
            return [*coefficients, r2, *betas, *moments.vif()]

        estimates = self._fit(names, values)
        if not self._has_textbook_errors(estimates):
            return estimates
        count = len(coefficient_names)
        r2 = estimates[count].estimate
        y = self.population.outcome[0, self.rows]
        df = len(y) - count
        residual_variance = max(1 - r2, SMALLEST_UNEXPLAINED) * y.var() * len(y) / df
        precision = np.full(len(y), 1 / residual_variance)
        return self._with_textbook_errors(estimates[:count], precision, df) + estimates[count:]

    def logistic(self, event: Event) -> list[Estimate]:
        """The coefficients in log odds of an event, which each plausible value decides on its own.

        Rows of a category too small to report stay out: it often predicts perfectly.
        """
        if self.coding.rare.any():
            return self._without_rare_rows().logistic(event)
        names = [
            name._replace(event=event.name, event_meaning=event.meaning)
            for name in self._coefficient_names()
        ]

        def values(draw: int, weights: Array) -> Array:
            occurred = event.occurs(self.population.outcome[draw, self.rows])
            if self.population.is_plain:  # its standard errors need no resamples
                weights = weights[:, :1]
            return regression.logistic(self.matrix(draw), occurred, weights)

        estimates = self._fit(names, values)
        if not self._has_textbook_errors(estimates):
            return estimates
        intercept, *slopes = (row.estimate for row in estimates)
        probability = expit(intercept + self.matrix() @ slopes)
        return self._with_textbook_errors(estimates, probability * (1 - probability), np.inf)

    def two_level(self) -> list[Estimate]:
        """The coefficients with a random intercept for each group, the two variances and the ICC.

        That takes five groups, and an outcome that varies inside them.
        """
        population = self.population
        groups = population.groups[self.rows]
        n_groups = count_groups(groups)
        if n_groups < FEWEST_SCHOOLS or not self._is_solvable:
            return []
        model = RandomIntercepts(population.weight[self.rows], groups)
        outcome = population.outcome[:, self.rows]
        if not model.leaves_variance(self.matrix(), outcome[0]):
            return []

        clusters = population.sample.clusters
        between = Name("between", f"Variance between {clusters}", limits=(0, np.inf))
        within = Name("within", f"Variance within {clusters}", limits=(0, np.inf))
        names = [*self._coefficient_names(), between, within, ICC]
        fits = [model.fit(self.matrix(draw), y) for draw, y in enumerate(outcome)]
        values = []
        for name, (estimates, variances) in zip(names, np.transpose(fits)):
            values.append((name, *pool(estimates, variances)))
        return self._report(values, df=min(population.weightings.df, n_groups - 1))

    def _coefficient_names(self) -> list[Name]:
        return [INTERCEPT, *(term.estimate_name("coefficient") for term in self.terms)]

    def _without_rare_rows(self) -> "SurveyRegression":
        """The same model with those rows missing, less the terms that are constant without them."""
        kept = self.rows & ~self.coding.rare
        terms = [
            term._replace(values=np.where(kept, term.values, np.nan))
            for term in self.terms
            if len(np.unique(term.values[0, kept])) > 1
        ]
        return SurveyRegression(self.population, terms)

    @cached_property
    def _moments(self) -> list[regression.Moments]:
        """For each plausible value, with the outcome last. One pass over the rows serves them all."""
        blocks = [*(term.values for term in self.terms), self.population.outcome]
        starts = np.cumsum([0, *map(len, blocks)])
        columns = np.vstack(blocks).T[self.rows]
        of_all = regression.moments(columns, self.population.weightings.weights[self.rows])
        moments = []
        for draw in range(len(self.population.outcome)):
            chosen = [start + draw % len(block) for start, block in zip(starts, blocks)]
            moments.append(of_all.of(chosen))
        return moments

    @cached_property
    def _is_solvable(self) -> bool:
        if self.rows.sum() <= len(self.terms) + 1:
            return False
        columns = np.column_stack([self.matrix(), self.population.outcome[0, self.rows]])
        weights = self.population.weightings.weights[self.rows]
        return regression.moments(columns, weights).is_solvable()

    def _estimate(self, names: list[Name], values: Values) -> list[Estimate]:
        """The values under all weightings, pooled over the plausible values."""
        if self.rows.sum() < 2:
            return self._blank(names)
        estimates = self.population.estimates(
            lambda draw, weights: dict(zip(names, values(draw, weights))),
            self.rows,
            plausible_values=range(len(self.population.outcome)),
        )
        return self._with_dropped_share(estimates)

    def _fit(self, names: list[Name], values: Values) -> list[Estimate]:
        """The estimates of a model, or a note in their place if it has no solution."""
        if not self._is_solvable:
            return self._blank(names)
        estimates = self._estimate(names, values)
        if not np.isfinite(estimates[0].estimate):
            return self._blank(names)
        return estimates

    def _blank(self, names: list[Name]) -> list[Estimate]:
        values = [(name._replace(note=UNSOLVABLE), np.nan, np.nan) for name in names]
        return self._report(values, self.population.weightings.df)

    def _has_textbook_errors(self, estimates: list[Estimate]) -> bool:
        return self.population.is_plain and not estimates[0].note

    def _with_textbook_errors(
        self, coefficients: list[Estimate], precision: Array, df: float
    ) -> list[Estimate]:
        errors = regression.textbook_errors(self.matrix(), precision)
        values = [(row.name, row.estimate, se) for row, se in zip(coefficients, errors)]
        return self._report(values, df)

    def _report(self, values: Iterable, df: float) -> list[Estimate]:
        return self._with_dropped_share(self.population.report(values, [self.rows], df))

    def _with_dropped_share(self, estimates: list[Estimate]) -> list[Estimate]:
        weight = self.population.weight
        dropped = weight[~self.rows].sum() / weight.sum()
        return [row._replace(dropped=dropped) for row in estimates]


def _correlation_name(first: Term, second: Term) -> Name:
    return Name(
        "correlation",
        f"{first.meaning} with {second.meaning}",
        term=first.name,
        other=second.name,
        note=first.note or second.note,
        limits=(-1, 1),
    )
