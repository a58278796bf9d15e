"""The regressions of one population, by its survey design, on the rows without missing values."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from pisalab.datasets.sample import FEWEST_SHOWN, Sample
from pisalab.display import counted, listing
from pisalab.stats import regression
from pisalab.stats.multilevel import RandomIntercepts
from pisalab.stats.survey import pool
from pisalab.survey.disclosure import SECOND_CELL, is_handful, missing_reason, reveals_rows
from pisalab.survey.estimates import (
    FEWEST_SCHOOLS,
    PENALIZED,
    Estimate,
    Name,
    count_groups,
    is_survey,
)
from pisalab.survey.logistic import LogisticFit, fit_logistic
from pisalab.survey.outcome import Event
from pisalab.survey.population import Population, withholds_estimate
from pisalab.survey.terms import Coding, Predictor, Term

Array = np.ndarray
#: Given the number of a plausible value and the weights, it returns an array for each name.
Values = Callable[[int, Array], Iterable[Array]]

INTERCEPT = Name("coefficient", "Intercept", "intercept")
R2 = Name("r2", "R²", limits=(0, 1))
ICC = Name("icc", "Intraclass correlation", limits=(0, 1))
SMALLEST_UNEXPLAINED = 1e-30  # share of the variance, so that a perfect fit divides by no zero


def outcome_term(sample: Sample) -> str:
    """What the outcome is called among the terms: ``SCIE`` for its plausible values."""
    return sample.domain or sample.outcome


class SurveyRegression:
    """The outcome of one population on some predictors, as a linear, logistic or two-level model.

    A predictor that has plausible values is paired with the outcome's, one by one. A term that
    repeats earlier ones gets a note, and the model is fitted to the rest.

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

    @cached_property
    def fitted_terms(self) -> list[Term]:
        """The terms that do not repeat earlier ones."""
        return [term for term in self.terms if term.name not in self._repeats]

    def matrix(self, draw: int = 0) -> Array:
        """The complete rows × the `fitted_terms`, with this plausible value of any that has several."""
        return self._columns(self.fitted_terms, draw)

    def descriptives(self) -> list[Estimate]:
        """The mean of each variable, and then its SD. That of a plain table divides by n − 1."""
        variables = self.variables()
        names = [variable.estimate_name("mean") for variable in variables]
        names += [variable.estimate_name("sd") for variable in variables]
        if self._level_note:
            outcome = outcome_term(self.population.sample)
            names = [
                _noted(name, self._level_note) if name.term == outcome else name for name in names
            ]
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
        names = self._linear_names(self.fitted_terms)
        if self._shortage:
            return self._blank(self._linear_names(self.terms), self._shortage)
        positions = [i for i, term in enumerate(self.terms) if term.name not in self._repeats]

        def values(draw: int, _: Array) -> list[Array]:
            moments = self._moments[draw].of([*positions, len(self.terms)])
            coefficients, betas, r2 = moments.regression()
            return [*coefficients, r2, *betas, *moments.vif()]

        y = self.population.outcome[:, self.rows]
        if not np.ptp(y):
            note = "No estimate: the outcome is the same in all complete rows."
            return self._blank(self._linear_names(self.terms), note)
        estimates = self._estimate(names, values)
        if not is_survey(self.population.sample):
            count = len(self.fitted_terms) + 1
            final_weighting = self._moments[0].of([*positions, len(self.terms)])
            coefficients = final_weighting.regression()[0][:, 0]
            errors, df = self._linear_errors(coefficients)
            estimates[:count] = self._report(zip(names, coefficients, errors), df)
        return self._with_repeats(estimates, self._linear_names(self.terms))

    def logistic(self, event: Event) -> list[Estimate]:
        """The coefficients in log odds of an event, which each plausible value decides on its own.

        Rows of a category too small to report stay out: it often predicts perfectly.
        """
        names = self._logistic_names(self.terms, event)
        if self.coding.rare.any():
            return self._logistic_without_rare_rows(event)
        occurred = event.occurs(self.population.outcome[:, self.rows])
        problem = self._shortage or event.note or _lack_of_events(occurred, event)
        if problem:
            return self._blank(names, problem)

        population = self.population
        weights = population.weightings.weights[self.rows]
        if not is_survey(population.sample):  # its standard errors need no resamples
            weights = weights[:, :1]
        columns = [term.column or term.name for term in self.fitted_terms]
        matrices = [self.matrix(draw) for draw in range(len(occurred))]
        fit = fit_logistic(matrices, occurred, weights, columns)
        if np.isnan(fit.coefficients[:, :, 0]).any():
            predictors = self._in_words(fit.separating or columns)
            return self._blank(names, f"No estimate: the fit on {predictors} does not converge.")

        errors, df = self._logistic_errors(fit, occurred[0])
        fitted_names = self._logistic_names(self.fitted_terms, event)
        estimates = self._report(zip(fitted_names, fit.estimates(), errors), df)
        if fit.separating:
            estimates = _with_separation(estimates, fit, event, self._in_words(fit.separating))
        return self._with_repeats(estimates, names)

    def two_level(self) -> list[Estimate]:
        """The coefficients with a random intercept for each group, the two variances and the ICC.

        That takes five groups, and an outcome that varies inside them.
        """
        population = self.population
        groups = population.groups[self.rows]
        n_groups = count_groups(groups)
        if n_groups < FEWEST_SCHOOLS or self._shortage:
            return []
        weight = population.weight[self.rows]
        model = RandomIntercepts(weight, groups, by_total=is_survey(population.sample))
        outcome = population.outcome[:, self.rows]
        if not model.leaves_variance(self.matrix(), outcome[0]):
            return []

        clusters = population.sample.clusters
        between = Name("between", f"Variance between {clusters}", limits=(0, np.inf))
        within = Name("within", f"Variance within {clusters}", limits=(0, np.inf))
        names = [*self._coefficient_names(self.fitted_terms), between, within, ICC]
        fits = [model.fit(self.matrix(draw), y) for draw, y in enumerate(outcome)]
        values = []
        for name, (estimates, variances) in zip(names, np.transpose(fits)):
            values.append((name, *pool(estimates, variances)))
        estimates = self._report(values, df=min(population.weightings.df, n_groups - 1))
        all_names = [*self._coefficient_names(self.terms), between, within, ICC]
        return self._with_repeats(estimates, all_names)

    def _in_words(self, columns: Iterable[str]) -> str:
        return listing(map(self.population.sample.mention, dict.fromkeys(columns)))

    def _columns(self, terms: list[Term], draw: int) -> Array:
        columns = [term.values[draw % len(term.values), self.rows] for term in terms]
        return np.reshape(columns, (len(columns), self.rows.sum())).T

    def _coefficient_names(self, terms: list[Term]) -> list[Name]:
        intercept = _noted(INTERCEPT, self._level_note)
        return [intercept, *(term.estimate_name("coefficient") for term in terms)]

    def _linear_names(self, terms: list[Term]) -> list[Name]:
        names = [*self._coefficient_names(terms), R2]
        names += [term.estimate_name("beta") for term in terms]
        names += [term.estimate_name("vif") for term in terms]
        return names

    def _logistic_names(self, terms: list[Term], event: Event) -> list[Name]:
        names = self._coefficient_names(terms)
        # Beside a predictor with many values, log odds cannot be turned back into a count.
        if any(len(np.unique(term.values[0, self.rows])) > 2 for term in terms):
            names[0] = INTERCEPT
        return [name._replace(event=event.name, event_meaning=event.meaning) for name in names]

    def _linear_errors(self, coefficients: Array) -> tuple[Array, float]:
        """The standard errors without replicate weights, and their degrees of freedom."""
        y = self.population.outcome[0, self.rows]
        residuals = y - regression.with_intercept(self.matrix()) @ coefficients
        if not self.population.is_plain:
            return self._sandwich_errors(np.ones(len(y)), residuals)
        df = len(y) - len(coefficients)
        residual_variance = max(residuals @ residuals / df, SMALLEST_UNEXPLAINED * y.var())
        precision = np.full(len(y), 1 / residual_variance)
        return regression.textbook_errors(self.matrix(), precision), df

    def _logistic_errors(self, fit: LogisticFit, occurred: Array) -> tuple[Array, float]:
        """The standard errors by the design, and their degrees of freedom."""
        population = self.population
        if population.is_plain:
            return fit.textbook_errors(), np.inf
        if is_survey(population.sample):
            errors = fit.replicate_errors(population.weightings)
            df = population.weightings.df
        else:
            probability = fit.probabilities(0)
            precision = probability * (1 - probability)
            errors, df = self._sandwich_errors(precision, occurred - probability)
        if fit.separating:
            # A separated category has no residuals to vary, so the design alone would call it exact.
            larger = np.maximum(errors, fit.textbook_errors())
            errors = np.where(fit.is_affected(), larger, errors)
        return errors, df

    def _sandwich_errors(self, precision: Array, residuals: Array) -> tuple[Array, float]:
        weight = self.population.weight[self.rows]
        groups = self.population.groups[self.rows]
        errors = regression.sandwich_errors(
            self.matrix(), weight * precision, weight * residuals, groups
        )
        return errors, count_groups(groups) - 1

    def _logistic_without_rare_rows(self, event: Event) -> list[Estimate]:
        """The same model with those rows missing, which leaves their categories' terms constant."""
        kept = self.rows & ~self.coding.rare
        terms = [term._replace(values=np.where(kept, term.values, np.nan)) for term in self.terms]
        model = SurveyRegression(self.population, terms)
        model.coding.cautions = self.coding.cautions
        estimates = model.logistic(event)
        if is_handful(self.coding.rare):  # the linear model's n would give their number away
            return [row._replace(n=None, dropped=np.nan) for row in estimates]
        return estimates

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
    def _repeats(self) -> dict[str, str]:
        """For each term that adds nothing to earlier ones, the sentence that says so."""
        if self.rows.sum() < 2:
            return {}
        outcome = self.population.outcome[0, self.rows]
        columns = np.column_stack([self._columns(self.terms, 0), outcome])
        moments = regression.moments(columns, self.population.weight[self.rows, None])
        sentences = {}
        for position, earlier in moments.repeats().items():
            term = self.terms[position]
            if earlier:
                others = listing(self.terms[each].mention for each in earlier)
                sentences[term.name] = (
                    f"{term.mention} repeats {others}, so it is left out of the model."
                )
            else:
                sentences[term.name] = (
                    f"{term.mention} is constant, so it is left out of the model."
                )
        return sentences

    @cached_property
    def _shortage(self) -> str:
        """The note for a model that has too few rows for its terms, or nothing."""
        if self.rows.sum() > len(self.fitted_terms) + 1:
            return ""
        predictors = self._in_words(term.column or term.name for term in self.terms)
        terms = counted(len(self.terms), "term")
        return f"No estimate: too few rows have {predictors} to fit {terms}."

    @cached_property
    def _level_note(self) -> str:
        """Why the intercept and the outcome's mean are withheld, or nothing.

        Beside the mean of all rows, they would give that of a handful whose category is rare or missing.
        """
        sample = self.population.sample
        if is_survey(sample):
            return ""
        for column in dict.fromkeys(term.column for term in self.terms):
            is_category = column in sample.frame and sample.is_categorical(column)
            if is_category and reveals_rows(sample, sample.frame[column].isna().to_numpy()):
                return missing_reason(sample.mention(column))
        return SECOND_CELL if is_handful(self.coding.rare) else ""

    def _estimate(self, names: list[Name], values: Values) -> list[Estimate]:
        """The values under all weightings, pooled over the plausible values."""
        if self.rows.sum() < 2:
            return self._blank(names, self._shortage)
        estimates = self.population.estimates(
            lambda draw, weights: dict(zip(names, values(draw, weights))),
            self.rows,
            plausible_values=range(len(self.population.outcome)),
        )
        return self._with_details(estimates)

    def _blank(self, names: list[Name], note: str) -> list[Estimate]:
        values = [(name._replace(note=note), np.nan, np.nan) for name in names]
        return self._report(values, self.population.weightings.df)

    def _with_repeats(self, estimates: list[Estimate], names: list[Name]) -> list[Estimate]:
        """An estimate for each name: those of the fitted terms, and a note for each of the others."""
        fitted = iter(estimates)
        rows = []
        for name in names:
            if name.term not in self._repeats:
                rows.append(next(fitted))
                continue
            sentence = self._repeats[name.term]
            is_withheld = withholds_estimate(name.note)
            note = name.note if is_withheld else f"No estimate: {sentence}"
            (row,) = self._report([(name._replace(note=note), np.nan, np.nan)], estimates[0].df)
            if not is_withheld:
                row = row._replace(cautions=(*row.cautions, sentence))
            rows.append(row)
        return rows

    def _report(self, values: Iterable, df: float) -> list[Estimate]:
        return self._with_details(self.population.report(values, [self.rows], df))

    def _with_details(self, estimates: list[Estimate]) -> list[Estimate]:
        """With the share of rows that was dropped, and the cautions about the coding."""
        weight = self.population.weight
        dropped = weight[~self.rows].sum() / weight.sum()
        return [
            row._replace(dropped=dropped, cautions=(*row.cautions, *self.coding.cautions))
            for row in estimates
        ]


def _noted(name: Name, note: str) -> Name:
    return name._replace(note=note)


def _lack_of_events(occurred: Array, event: Event) -> str:
    """The note for an event that almost no row has, or almost every row. Else nothing."""
    count = occurred.sum(axis=1).mean()
    if count == 0:
        return f"No estimate: no complete row counts as {event.meaning}."
    if count < FEWEST_SHOWN:
        return f"No estimate: fewer than {FEWEST_SHOWN} complete rows count as {event.meaning}."
    if occurred.shape[1] - count < FEWEST_SHOWN:
        return f"No estimate: all complete rows, or nearly all, count as {event.meaning}."
    return ""


def _with_separation(
    estimates: list[Estimate], fit: LogisticFit, event: Event, separating: str
) -> list[Estimate]:
    """With a caution that names the separating predictors, and the same as a note on their terms."""
    caution = (
        f"For {event.meaning}, some rows are predicted perfectly by {separating}"
        f"{fit.circumstance}. {PENALIZED} The size of a separating predictor's coefficient is uncertain."
    )
    rows = []
    for row, is_affected in zip(estimates, fit.is_affected()):
        if is_affected and row.name.term != INTERCEPT.term and not row.note:
            row = row._replace(note=f"Predicted perfectly by {separating}. {PENALIZED}")
        rows.append(row._replace(cautions=(*row.cautions, caution)))
    return rows


def _correlation_name(first: Term, second: Term) -> Name:
    return Name(
        "correlation",
        f"{first.meaning} with {second.meaning}",
        term=first.name,
        other=second.name,
        note=first.note or second.note,
        limits=(-1, 1),
    )
