"""The regressions that a referee expects, by a survey's design, on the rows without gaps."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import expit

from pisalab.files.cells import as_text
from pisalab.stats import regression
from pisalab.stats.multilevel import RandomIntercepts
from pisalab.stats.survey import pool
from pisalab.survey.estimates import FEWEST_SCHOOLS, Estimate, Name, Survey, too_few

Array = np.ndarray
Rows = list[Estimate]
INTERCEPT, R2 = Name("intercept", "Intercept"), Name("r2", "R²", limits=(0, 1))
ICC = Name("icc", "Intraclass correlation", limits=(0, 1))
#: A predictor with one of these names gets an underscore.
RESERVED = {"intercept", "r2", "between", "within", "icc"}
UNSOLVABLE = "No estimate: a predictor repeats others or predicts perfectly."


class Equation:
    """The outcome on some ``terms``, each with its values as plausible values × rows.

    The sample's predictors are the terms unless others are given. A category is set against its
    first level that is large enough to report. ``left_out`` tells why a predictor is no term.

    >>> from pisalab import load_sample
    >>> equation = Equation(Survey(load_sample("stand-in", predictors=["ESCS"])))
    >>> [row.statistic for row in equation.linear()]
    ['linear:intercept', 'linear:ESCS', 'linear:r2', 'beta:ESCS', 'vif:ESCS']
    """

    def __init__(self, survey: Survey, terms: Mapping[Any, Array] | None = None) -> None:
        self.survey, self.left_out, sample = survey, dict[str, str](), survey.sample
        self.rows = np.ones(len(survey.weight), bool)
        self.rare = np.zeros(len(survey.weight), bool)  # the rows of categories too small to report
        if terms is None:
            names = [name for draws in sample.roles.predictors for name in draws]
            self.rows = sample.frame[names].notna().all(axis=1).to_numpy()
            terms = dict(term for draws in sample.roles.predictors for term in self._terms(draws))
        self.terms = {Name(*name): np.atleast_2d(x) for name, x in terms.items()}
        for x in self.terms.values():
            self.rows = self.rows & ~np.isnan(x).any(axis=0)

    def descriptives(self) -> Rows:
        """``mean:x`` and ``sd:x``, ``correlation:x`` with the outcome, and ``correlation:x:z``."""
        sample = self.survey.sample
        own = Name(sample.domain or sample.outcome, sample.label(sample.outcome))
        outcome = [] if sample.class_names else [own]
        columns = [*self.terms, *outcome]
        pairs = list(combinations(range(len(columns)), 2))
        names = _prefixed("mean", columns) + _prefixed("sd", columns)
        for a, b in ((columns[i], columns[j]) for i, j in pairs):
            key = a.statistic if b in outcome else f"{a.statistic}:{b.statistic}"
            words = f"{a.meaning} with {b.meaning}"
            names += [Name(f"correlation:{key}", words, a.note or b.note, (-1, 1))]

        def values(draw: int, _: Array) -> list[Array]:
            (mean, sd, r), n = self._moments[draw], self.rows.sum()
            sd = sd * np.sqrt(n / (n - 1)) if self.survey.is_plain else sd
            return [*mean[: len(columns)], *sd[: len(columns)], *(r[:, i, j] for i, j in pairs)]

        return self._estimates(names, values, solved=False)

    def linear(self) -> Rows:
        """``linear:x`` in the outcome's units, ``linear:r2``, ``beta:x`` and ``vif:x``."""
        names = _prefixed("linear", [INTERCEPT, *self.terms, R2])
        names += _prefixed("beta", self.terms) + _prefixed("vif", self.terms)

        def values(draw: int, _: Array) -> list[Array]:
            b, beta, r2 = self._moments[draw].regression()
            return [*b, r2, *beta, *self._moments[draw].vif()]

        found, size = self._estimates(names, values), len(self.terms) + 1
        if self.survey.is_plain and not found[0].note:
            y, df = self.survey.scores[0, self.rows], self.rows.sum() - size
            noise = max(1 - found[size].estimate, 1e-30) * y.var() * len(y) / df
            found[:size] = self._textbook(names, found[:size], np.full(len(y), 1 / noise), df)
        return found

    def logistic(self, name: str, event: Callable[[Array], Array]) -> Rows:
        """``name:x`` in log odds of an event, which each plausible value decides on its own.

        Rows of a category too small to report stay out: it often predicts perfectly.
        """
        survey, rows = self.survey, self.rows & ~self.rare
        if self.rare.any():
            varying = {key: x for key, x in self.terms.items() if len(np.unique(x[0, rows])) > 1}
            rest = Equation(survey, {key: np.where(rows, x, np.nan) for key, x in varying.items()})
            return rest.logistic(name, event)
        names = _prefixed(name, [INTERCEPT, *self.terms])

        def values(draw: int, W: Array) -> Array:
            y, W = event(survey.scores[draw, rows]), W[:, :1] if survey.is_plain else W
            return regression.logistic(self._matrix(draw), y, W)

        found = self._estimates(names, values)
        if survey.is_plain and not found[0].note:
            intercept, *slopes = (row.estimate for row in found)
            chance = expit(intercept + self._matrix(0) @ slopes)
            return self._textbook(names, found, chance * (1 - chance), np.inf)
        return found

    def two_level(self, name: str) -> Rows:
        """``name:x`` with a random intercept for each group, and ``between``, ``within`` and ``icc``.

        That takes five groups, and an outcome that varies inside them.
        """
        survey, rows, clusters = self.survey, self.rows, self.survey.sample.clusters
        count = len(np.unique(survey.groups[rows]))
        if count < FEWEST_SCHOOLS or not self._is_solvable:
            return []
        model = RandomIntercepts(survey.weight[rows], survey.groups[rows])
        if not model.leaves_variance(self._matrix(0), survey.scores[0, rows]):
            return []
        fits = [model.fit(self._matrix(draw), y[rows]) for draw, y in enumerate(survey.scores)]
        between = Name("between", f"Variance between {clusters}", limits=(0, np.inf))
        within = Name("within", f"Variance within {clusters}", limits=(0, np.inf))
        names = _prefixed(name, [INTERCEPT, *self.terms, between, within, ICC])
        found = ((key, *pool(*draws)) for key, draws in zip(names, np.transpose(fits)))
        return self._counted(survey.reported(found, [rows], min(survey.df, count - 1)))

    def _terms(self, draws: list[str]) -> Iterator[tuple[Name, Array]]:
        survey, sample, name = self.survey, self.survey.sample, draws[0]
        column, label = sample.frame[name], sample.label(name)
        is_category, key = sample.is_categorical(name), f"{name}_" if name in RESERVED else name
        if not is_category and column[self.rows].nunique() > 2:
            yield Name(key, label), sample.frame[draws].to_numpy(float).T
            return
        levels = {v: _brief(words) for v, words in sample.levels(name).items()}
        cells = {v: rows for v in levels if (rows := self.rows & (column == v).to_numpy()).any()}
        large = [v for v, rows in cells.items() if not too_few(sample, rows, survey.groups)]
        if len(cells) < 2 or not large:
            reason = "is constant" if len(cells) == 1 else "has no value that enough rows share"
            self.left_out[name] = reason
            return
        for value, rows in cells.items():
            self.rare |= rows & (value not in large)
            note = survey.flaw(rows, cells[large[0]])
            words = f"{levels[value]}, against {levels[large[0]]}"
            if value != large[0] and is_category:
                yield Name(f"{name}={as_text(value)}", f"{label}: {words}", note), rows[None] * 1.0
            elif value != large[0]:
                yield Name(key, label, note), column.to_numpy(float)[None]

    def _matrix(self, draw: int) -> Array:
        columns = [x[draw % len(x), self.rows] for x in self.terms.values()]
        return np.reshape(columns, (len(columns), self.rows.sum())).T

    @cached_property
    def _moments(self) -> list[regression.Moments]:
        """For each draw, with the outcome last. One pass over the rows serves all draws."""
        blocks = [*self.terms.values(), self.survey.scores]
        starts = np.cumsum([0, *map(len, blocks)])
        columns, weights = np.vstack(blocks).T[self.rows], self.survey.weightings.weights[self.rows]
        whole = regression.moments(columns, weights)
        return [
            whole.of([start + draw % len(block) for start, block in zip(starts, blocks)])
            for draw in range(len(self.survey.scores))
        ]

    @cached_property
    def _is_solvable(self) -> bool:
        if self.rows.sum() <= len(self.terms) + 1:
            return False
        columns = np.column_stack([self._matrix(0), self.survey.scores[0, self.rows]])
        return regression.moments(columns, self.survey.weightings.weights[self.rows]).is_solvable()

    def _estimates(self, names: list[Name], values: Callable, solved: bool = True) -> Rows:
        survey, rows = self.survey, self.rows
        if rows.sum() > 1 and (self._is_solvable or not solved):
            draws = range(len(survey.scores))
            found = survey.estimates(lambda d, W: dict(zip(names, values(d, W))), rows, draws=draws)
            if not solved or np.isfinite(found[0].estimate):
                return self._counted(found)
        blank = [(name._replace(note=UNSOLVABLE), np.nan, np.nan) for name in names]
        return self._counted(survey.reported(blank, [rows], survey.df))

    def _textbook(self, names: list[Name], found: Rows, precision: Array, df: float) -> Rows:
        errors = regression.textbook_errors(self._matrix(0), precision)
        values = zip(names, (row.estimate for row in found), errors)
        return self._counted(self.survey.reported(values, [self.rows], df))

    def _counted(self, found: Rows) -> Rows:
        dropped = self.survey.weight[~self.rows].sum() / self.survey.weight.sum()
        return [row._replace(dropped=dropped) for row in found]


def _prefixed(prefix: str, names: Iterable[Name]) -> list[Name]:
    return [name._replace(statistic=f"{prefix}:{name.statistic}") for name in names]


def _brief(label: str) -> str:
    """A value's label without a long explanation in brackets.

    >>> _brief("A public school (Managed by a public education authority)"), _brief("Yes (all)")
    ('A public school', 'Yes (all)')
    """
    return re.sub(r"(?<=\S) \(.{30,}\)$", "", label)
