"""Notebook 08: what the OECD would report for each country in the file."""

from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets import pisa
from pisalab.datasets.means import COLUMNS as MEANS_COLUMNS
from pisalab.datasets.sample import Sample
from pisalab.parameters import Settings
from pisalab.stats.metrics import average
from pisalab.stats.survey import (
    Regressions,
    Weightings,
    estimate,
    percentiles,
    standard_deviation,
    with_interval,
)
from pisalab.studies.sampling import missing_draws, replicated

PERCENTILES = (5, 10, 25, 50, 75, 90, 95)
FEWEST_STUDENTS, FEWEST_SCHOOLS = 30, 5
TOO_FEW = f"Fewer than {FEWEST_STUDENTS} students or {FEWEST_SCHOOLS} schools: not reported."

Array = np.ndarray
Named = dict[tuple[str, str], Array]  # by the statistic's name and its words


def run(settings: Settings) -> pd.DataFrame:
    """A row for each country and statistic, with the rows it used and the weighted share it dropped."""
    parts = {
        code: Country(sample, settings).table()
        for code, sample in settings.sample.countries().items()
    }
    table = with_interval(pd.concat(parts, names=["country"]).reset_index(0).reset_index(drop=True))
    ends = ["estimate_low", "estimate_high"]
    table[ends] = table[ends].mask(table.section == "levels", table[ends].clip(0, 100), axis=0)
    return table[
        [
            "country",
            "statistic",
            "estimate",
            "se",
            "estimate_low",
            "estimate_high",
            "section",
            "meaning",
            "n",
            "dropped",
            "note",
        ]
    ]


def section(table: pd.DataFrame, *names: str) -> pd.DataFrame:
    columns = [
        "country",
        "meaning",
        "estimate",
        "estimate_low",
        "estimate_high",
        "se",
        "n",
        "dropped",
        "note",
    ]
    rows = table.loc[table.section.isin(names), columns]
    unused = [column for column in ("dropped", "note") if not rows[column].any()]
    return rows.drop(columns=unused).rename(columns={"meaning": "statistic"})


def naive(settings: Settings, table: pd.DataFrame) -> pd.DataFrame:
    """The mean as a general statistics package gives it, beside the right one."""
    scores = {
        code: sample.frame[sample.outcome] for code, sample in settings.sample.countries().items()
    }
    means = table.loc[table.statistic == "mean", ["country", "estimate", "se"]]
    means = means.assign(
        naive_mean=[scores[c].mean() for c in means.country],
        naive_se=[scores[c].sem() for c in means.country],
    )
    return means.assign(se_ratio=means.se / means.naive_se)


def country_means(settings: Settings, table: pd.DataFrame) -> pd.DataFrame:
    """The means by gender, in the form that notebook 06 reads."""
    sample = settings.sample
    coded = pisa.first(sample.frame, "CYC")
    year = settings.year or pisa.cycle(
        sample.file_columns, sample.frame[coded].unique() if coded else ()
    )
    genders = table.statistic.map({"mean_boys": "boys", "mean_girls": "girls", "mean": "total"})
    subject = pisa.DOMAINS.get(sample.domain or "", sample.outcome)
    return table.assign(year=year, subject=subject, gender=genders, mean=table.estimate)[
        genders.notna()
    ][MEANS_COLUMNS]


class Country:
    """The estimates of one country. A statistic is a function of one draw and all the weightings."""

    def __init__(self, sample: Sample, settings: Settings) -> None:
        self.sample, self.frame, self.schools = sample, sample.frame, sample.groups()
        self.scores = self.frame[sample.roles.outcome].to_numpy(float).T
        self.weightings, problem = replicated(sample)
        self.problem = " ".join(filter(None, [problem, missing_draws(sample)]))
        self.limits = pisa.LEVELS.get(sample.domain or "", ())
        gender = sample.roles.genders[0] if settings.gender else pisa.gender(self.frame)
        self.boy = self.frame[gender].map({1: 0.0, 2: 1.0}).to_numpy(float) if gender else None

    def table(self) -> pd.DataFrame:
        return pd.concat(
            [*self._distribution(), *self._groups(), *self._regressions()], ignore_index=True
        )

    def _distribution(self) -> Iterator[pd.DataFrame]:
        def overall(y: Array, W: Array) -> Named:
            quantiles = percentiles(y, W, [p / 100 for p in PERCENTILES])
            named = {
                (f"p{p}", f"{p}th percentile"): value for p, value in zip(PERCENTILES, quantiles)
            }
            return {
                ("mean", "Mean"): average(y, W),
                ("sd", "Standard deviation"): standard_deviation(y, W),
            } | named

        def levels(y: Array, W: Array) -> Named:
            level = np.searchsorted(self.limits, y)
            names = [
                ("percent_below_level2", "Below Level 2"),
                *((f"percent_level{k}", f"Level {k}") for k in range(2, 7)),
            ]
            return {name: 100 * average(level == k, W) for k, name in enumerate(names)}

        yield self._estimate("distribution", overall)
        if self.limits:
            yield self._estimate("levels", levels)

    def _groups(self) -> Iterator[pd.DataFrame]:
        def mean_of(name: tuple[str, str], rows: Array) -> pd.DataFrame:
            return self._estimate("groups", lambda y, W: {name: average(y, W)}, rows).assign(
                dropped=0.0
            )

        if self.boy is not None:
            girls, boys = self.boy == 0, self.boy == 1
            yield from (
                mean_of(("mean_girls", "Girls"), girls),
                mean_of(("mean_boys", "Boys"), boys),
            )
            boy = boys[girls | boys]

            def gap(y: Array, W: Array) -> Named:
                return {
                    ("boys_minus_girls", "Boys minus girls"): average(y[boy], W[boy])
                    - average(y[~boy], W[~boy])
                }

            yield self._estimate("groups", gap, girls | boys, parts=(girls, boys)).assign(
                dropped=0.0
            )
        if by := self.sample.roles.by:
            for value, words in self.sample.levels(by).items():
                yield mean_of(
                    (f"mean_{by}={words}", f"{self.sample.label(by)}: {words}"),
                    (self.frame[by] == value).to_numpy(),
                )

    def _regressions(self) -> Iterator[pd.DataFrame]:
        if escs := self.sample.roles.escs:
            x = self.frame[escs].to_numpy(float)
            names = {("escs_slope", "Points per unit of ESCS"): 1, ("escs_r2", "R² of ESCS"): 2}
            yield self._model("escs", [x[:, None]], names)
            if self.limits and self.boy is not None:
                terms = {"intercept": "Intercept", "ESCS": "ESCS", "male": "Boy"}
                names = {
                    (f"logit_below_level2:{term}", words): i
                    for i, (term, words) in enumerate(terms.items())
                }
                yield self._model("logit", [np.column_stack([x, self.boy])], names)
        if self.sample.predictors:
            varies = any(len(draws) > 1 for draws in self.sample.roles.predictors)
            coded = [
                _dummy_coded(self.sample, draw) for draw in range(len(self.scores) if varies else 1)
            ]
            terms = {"intercept": "Intercept", **coded[0][1], "r2": "R²"}
            names = {(f"linear:{term}", words): i for i, (term, words) in enumerate(terms.items())}
            yield self._model("linear", [X for X, _ in coded], names)

    def _model(
        self, section: str, matrices: list[Array], names: dict[tuple[str, str], int]
    ) -> pd.DataFrame:
        """A regression on its complete rows. ``names`` point into its coefficients, followed by R²."""
        rows = ~np.isnan(np.stack(matrices)).any(axis=(0, 2))
        X = matrices[0][rows]
        solvable = (
            len(X) > X.shape[1]
            and np.ptp(X, axis=0).all()
            and np.linalg.matrix_rank((X - X.mean(axis=0)) / X.std(axis=0)) == X.shape[1]
        )
        models = [Regressions(X[rows]) if solvable else None for X in matrices]

        def coefficients(draw: tuple[Array, Any], W: Array) -> Named:
            (y, model), values = draw, np.full((X.shape[1] + 2, W.shape[1]), np.nan)
            if model:
                values = (
                    model.logistic(y <= min(self.limits), W)
                    if section == "logit"
                    else np.vstack(model.linear(y, W))
                )
            return {name: values[i] for name, i in names.items()}

        table = self._estimate(
            section, coefficients, rows, draws=zip(self.scores[:, rows], cycle(models))
        )
        failed = table.estimate.isna() & (table.note != TOO_FEW)
        return table.assign(
            note=table.note.mask(
                failed,
                "No estimate: a predictor is constant, repeats others or predicts perfectly.",
            )
        )

    def _estimate(
        self,
        section: str,
        statistic: Callable[[Any, Array], Named],
        rows: Any = slice(None),
        parts: tuple = (),
        draws: Any = None,
    ) -> pd.DataFrame:
        weights = self.weightings.weights
        with np.errstate(
            divide="ignore", invalid="ignore"
        ):  # an empty group, which is not reported
            table = estimate(
                statistic,
                draws or self.scores[:, rows],
                Weightings(weights[rows], self.weightings.factor),
            )
        table[["statistic", "meaning"]] = table.statistic.tolist()
        dropped = max(0.0, round(1 - weights[rows, 0].sum() / weights[:, 0].sum(), 12))
        table = table.assign(section=section, n=len(self.schools[rows]), dropped=dropped, note="")
        if self.problem:
            table = table.assign(se=np.nan, note=f"No standard error. {self.problem}")
        if any(
            len(self.schools[p]) < FEWEST_STUDENTS or len(set(self.schools[p])) < FEWEST_SCHOOLS
            for p in parts or [rows]
        ):
            table = table.assign(estimate=np.nan, se=np.nan, note=TOO_FEW)
        return table


def _dummy_coded(sample: Sample, draw: int) -> tuple[Array, dict[str, str]]:
    """The predictors, with each category's levels set against its first; and their names in words."""
    columns, terms = [], {}
    for name, x in zip(sample.predictors, sample.design(draw).X.T):
        if not sample.is_categorical(name):
            columns.append(x)
            terms[name] = sample.label(name)
            continue
        first, *others = list(sample.levels(name).values()) or [""]
        for code, words in enumerate(others or [first], 1):
            columns.append(np.where(np.isnan(x), np.nan, x == code))
            terms[f"{name}={words}"] = f"{sample.label(name)}: {words}, against {first}"
    return np.column_stack(columns), terms
