"""The rows and columns that a study works on, with a record of what was left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from textwrap import shorten
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.datasets import gender, replication
from pisalab.datasets.conventions import CYCLES, DOMAINS, PISA, Conventions
from pisalab.datasets.cycles import YEAR, Cycles
from pisalab.datasets.roles import Roles
from pisalab.errors import InputError
from pisalab.files.cells import as_text
from pisalab.files.registry import STAND_IN
from pisalab.stats.survey import Weightings, bootstrap

FEWEST_IN_CLASS = 10
FEWEST_SHOWN = 5  # rows in any cell of a table


class Arrays(NamedTuple):
    """A sample as arrays. In ``X`` a category is its code 0, 1, ... and a gap is NaN."""

    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    groups: np.ndarray
    categorical: tuple[bool, ...]

    def rows(self, which: np.ndarray | slice) -> Self:
        return type(self)(
            self.X[which], self.y[which], self.weight[which], self.groups[which], self.categorical
        )


@dataclass(frozen=True)
class Sample:
    """Rows with their labels and their design: plausible values, weightings and groups."""

    frame: pd.DataFrame
    roles: Roles
    flow: list[tuple[str, int]]  # each step of the selection, with the rows that it left
    labels: dict[str, str]
    value_labels: dict[str, dict[Any, str]]
    missing_codes: dict[str, int]
    cycles: Cycles  # the conventions that may hold for these rows: one record if the year is known
    country: str | None  # the column, in an assessment's file
    source: str  # a registered name or a path; empty for a DataFrame
    year: int | None  # the cycle, where it is known and there is only one
    reading: dict[str, Any] = field(default_factory=dict)  # what the reader decided
    cut: float | tuple[float, ...] | None = None  # if set, the outcome is the class of the score
    without_outcome: tuple[str, ...] = ()  # countries that dropped out whole
    replication: str = ""  # how the replicate weights were made, if the user said so
    unreadable: dict[str, str] = field(default_factory=dict)  # why, for gender and ESCS
    recipe: dict[str, Any] = field(default_factory=dict)  # for `pisalab.datasets.new_rows.new_rows`

    @property
    def outcome(self) -> str:
        """The outcome's column, or its first plausible value."""
        return self.roles.outcome[0]

    @property
    def predictors(self) -> list[str]:
        return [draws[0] for draws in self.roles.predictors]

    @property
    def variables(self) -> list[str]:
        """The numeric columns to describe: those asked for, or the predictors and the outcome."""
        measures = [*self.predictors, *self.roles.outcome[:1]]
        return self.roles.variables or [name for name in measures if not self.is_categorical(name)]

    @property
    def domain(self) -> str | None:
        """The scale of which the outcome's columns are plausible values, such as ``SCIE``."""
        return self.conventions.scale(self.outcome) if self.roles.outcome else None

    @property
    def subject(self) -> str:
        """The domain in words, or else the outcome's name."""
        return DOMAINS.get(self.domain or "", self.outcome)

    @property
    def country_code(self) -> str:
        """The country's code, or ``all`` unless the sample is of one named country."""
        codes = self.frame[self.country].unique() if self.country else []
        return as_text(codes[0]) if len(codes) == 1 else "all"

    @property
    def population_columns(self) -> list[str]:
        """The columns whose values are never pooled: the country, and the year if there are several."""
        return [column for column in (self.country, YEAR) if column and column in self.frame]

    @property
    def conventions(self) -> Conventions:
        """The latest conventions that may hold, or PISA's for any other table."""
        return (self.cycles or PISA)[-1]

    @property
    def assessment(self) -> str:
        """``PISA``, ``TIMSS``, ``PIRLS``, or nothing."""
        return self.conventions.assessment if self.cycles else ""

    @property
    def is_assessment(self) -> bool:
        """Whether the rows are students of any of these assessments."""
        return bool(self.cycles)

    @property
    def replication_method(self) -> str:
        """How the replicate weights were made: one of `pisalab.datasets.replication.FACTORS`."""
        return self.replication or self.conventions.replication

    @property
    def class_names(self) -> tuple[str, ...]:
        """The outcome's classes in the order of their codes 0, 1, ..., or none for a quantity."""
        if self.cut is not None:
            cuts = [f"{cut:g}" for cut in np.atleast_1d(self.cut)]
            between = (f"{low} to {high}" for low, high in pairwise(cuts))
            return f"Up to {cuts[0]}", *between, f"Above {cuts[-1]}"
        is_classes = self.roles.outcome and self.outcome in self.roles.categorical
        return tuple(self.levels(self.outcome).values()) if is_classes else ()

    @property
    def synthetic(self) -> bool:
        return self.source == STAND_IN

    @property
    def level_limits(self) -> tuple[float, ...]:
        """The lower limits of PISA's levels from Level 2 up where known, or the IEA's benchmarks."""
        limits = {cycle.limits(self.domain) for cycle in self.cycles}
        return limits.pop() if self.domain and len(limits) == 1 else ()

    @property
    def boy(self) -> np.ndarray | None:
        """1 for a boy, 0 for a girl and NaN for a gap, if the file tells them apart."""
        if YEAR in self.frame:
            years = self.frame.groupby(YEAR)
            found = pd.concat(self.part(rows)._boys().set_axis(rows.index) for _, rows in years)
        else:
            found = self._boys()
        return found.sort_index().to_numpy() if found.notna().any() else None

    @property
    def escs(self) -> np.ndarray | None:
        """PISA's index of economic, social and cultural status, if the file has it."""
        return self._optional(self.roles.escs).to_numpy(float) if self.roles.escs else None

    @property
    def unit(self) -> str:
        return (
            f"{self.conventions.assessment} points" if self.domain else f"units of {self.outcome}"
        )

    @property
    def cases(self) -> str:
        return "students" if self.is_assessment else "rows"

    @property
    def clusters(self) -> str:
        """What is held out whole."""
        return ("schools" if self.is_assessment else "groups") if self.roles.group else self.cases

    def label(self, column: str) -> str:
        """A column in words."""
        if (domain := self.conventions.scale(column)) in DOMAINS:
            return f"{DOMAINS[domain].capitalize()} score"
        return self.labels.get(column) or column

    def name_and_label(self, column: str) -> str:
        """A column's name, followed by its label if it has one."""
        label = shorten(self.label(column), 50, placeholder="…")
        return column if self.label(column) == column else f"{column}: {label}"

    def is_named_category(self, column: str) -> bool:
        """Whether the conventions or the user say that its numbers are codes."""
        named = (*self.roles.categorical, *self.roles.genders)
        return column in named or (
            self.is_assessment and self.conventions.has("categories", column)
        )

    def is_categorical(self, column: str) -> bool:
        return self.is_named_category(column) or not is_numeric_dtype(self.frame[column])

    def levels(self, column: str) -> dict[Any, str]:
        """The values of a categorical column, in the order of their codes, each in words of its own."""
        labels = self.value_labels.get(column, {})
        values = sorted(self.frame[column].dropna().unique().tolist())
        words = {value: labels.get(value) or as_text(value) for value in values}
        uses = Counter(words.values())
        return {v: w if uses[w] == 1 else f"{w} ({as_text(v)})" for v, w in words.items()}

    def codes(self, column: str) -> pd.Series:
        """A categorical column as the places of its values among its `levels`."""
        return self.frame[column].map({value: i for i, value in enumerate(self.levels(column))})

    def weights(self) -> np.ndarray:
        weight = self.roles.weight
        return self.frame[weight].to_numpy(float) if weight else np.ones(len(self.frame))

    def groups(self) -> np.ndarray:
        """A number for each school of each country and cycle. A row without one stands alone."""
        if not self.roles.group:
            return np.arange(len(self.frame))
        keys = list(dict.fromkeys([*self.population_columns, self.roles.group]))
        numbers = self.frame.groupby(keys).ngroup()
        alone = numbers.isna().cumsum() + numbers.nunique() - 1
        return numbers.fillna(alone).to_numpy(int)

    def arrays(self, draw: int = 0) -> Arrays:
        """The arrays for one plausible value, with the same draw of any predictor that has them."""
        names = [draws[draw % len(draws)] for draws in self.roles.predictors]
        categorical = tuple(map(self.is_categorical, names))
        X = np.empty((len(self.frame), len(names)))
        for i, name in enumerate(names):
            X[:, i] = self.codes(name) if categorical[i] else self.frame[name]
        return Arrays(X, self.y(draw), self.weights(), self.groups(), categorical)

    def y(self, draw: int = 0) -> np.ndarray:
        """One plausible value of the outcome, or its class."""
        y = self.frame[self.roles.outcome[draw]].to_numpy(float)
        if count := len(self.class_names):
            limits = [*self.levels(self.outcome)] if self.cut is None else np.atleast_1d(self.cut)
            y = np.searchsorted(limits, y).astype(bool if count == 2 else int)
        return y

    def keep(self, rows: Any, step: str) -> Self:
        """The sample with only these rows, and the step added to its flow."""
        frame = self.frame[rows].reset_index(drop=True)
        return replace(self, frame=frame, flow=[*self.flow, (step, len(frame))])

    def complete(self) -> Self:
        """What listwise deletion leaves."""
        return self.keep(self.frame[self.predictors].notna().all(axis=1), "With every predictor")

    def classes(self, cut: float | Sequence[float] | None) -> Self:
        """The sample whose outcome is a class, for each plausible value. A score at a cut is below it.

        Without a cut it is this sample, whose outcome may be one of classes already.
        """
        if not (cuts := sorted(map(float, np.atleast_1d([] if cut is None else cut)))):
            return self
        y = self.frame[self.outcome]
        if np.bincount(np.searchsorted(cuts, y), minlength=len(cuts) + 1).min() < FEWEST_IN_CLASS:
            raise InputError(
                f"cut: {', '.join(map(as_text, cuts))} leaves fewer than {FEWEST_IN_CLASS} rows in "
                f"a class. The median of {self.outcome} is {y.median():g}."
            )
        return replace(self, cut=tuple(cuts) if cuts[1:] else cuts[0])

    def populations(self) -> dict[str, Self]:
        """The samples to estimate apart: ``TUR`` for each country, ``TUR 2015`` if cycles are stacked.

        A part whose rows are adjacent in the file shares their memory with this sample.
        """
        if not (keys := self.population_columns):
            return {"all": self}
        parts = {}
        for key, rows in self.frame[keys].reset_index(drop=True).groupby(keys):
            at = rows.index
            adjacent = slice(at[0], at[-1] + 1) if at[-1] - at[0] < len(at) else at
            parts[" ".join(map(as_text, key))] = self.part(self.frame.iloc[adjacent])
        return parts

    def part(self, rows: pd.DataFrame) -> Self:
        """The sample of these rows of the frame, with the cycles and the design that they have."""
        roles, year, cycles = self.roles, self.year, self.cycles
        if YEAR in rows:
            years = rows[YEAR].unique()
            cycles = tuple(cycle for cycle in cycles if cycle.year in years)
        if YEAR in rows and len(cycles) == 1:
            year, rows = cycles[0].year, rows.drop(columns=YEAR)
            sets = [roles.outcome, roles.replicates, *roles.predictors]
            filled = [[n for n in names if rows[n].count()] or names for names in sets]
            roles = replace(roles, outcome=filled[0], replicates=filled[1], predictors=filled[2:])
        if roles.group and not rows[roles.group].count():
            roles = replace(roles, group=None)
        frame = rows.reset_index(drop=True)
        return replace(self, frame=frame, roles=roles, year=year, cycles=cycles)

    def single_population(self) -> Self:
        """This sample, provided that it is one population."""
        for column in self.population_columns:
            if len(values := sorted(map(as_text, self.frame[column].dropna().unique()))) > 1:
                what, parameter = ("cycles", "year") if column == YEAR else ("countries", "country")
                raise InputError(
                    f"The file holds {len(values)} {what}, and this analysis takes one. "
                    f"Set {parameter} to one of {', '.join(values)}. Notebooks 08 and 10 report on all."
                )
        return self

    def replicate_weights(self) -> tuple[Weightings, str]:
        """The final and replicate weights, or the final alone with what is wrong with the others."""
        weight, replicates = self.weights(), self.frame[self.roles.replicates].to_numpy(float)
        factor = (
            replication.factor(self.replication_method, replicates) if replicates.size else np.nan
        )
        if problem := self._fault(replicates, self.conventions.n_replicates):
            return Weightings(weight[:, None], np.nan), problem
        return Weightings(np.column_stack([weight, replicates]), factor), ""

    def weightings(self, seed: int) -> Weightings:
        """The survey's own if they are usable, or else resamples of whole groups."""
        weightings, problem = self.replicate_weights()
        return bootstrap(self.weights(), self.groups(), seed) if problem else weightings

    def missing_plausible_values(self) -> str:
        """What is lacking among the outcome's plausible values, or nothing."""
        found = len(self.roles.outcome)
        expected = 10 if found > 5 else 5 if found > 1 or self.domain else 1
        if self.domain and self.cycles:
            expected = max(expected, min(cycle.n_draws for cycle in self.cycles))
        lacking = f"The outcome has {found} of the {expected} plausible values."
        return lacking if found < expected else ""

    def missing_levels(self) -> str:
        """Why a domain has no proficiency levels, or nothing."""
        if self.level_limits or self.domain not in DOMAINS or not self.cycles:
            return ""
        if any(cycle.limits(self.domain) for cycle in self.cycles):
            return f"The levels of {self.subject} depend on the cycle. Set year to get them."
        return f"There were no proficiency levels of {self.subject} in this cycle."

    def _fault(self, replicates: np.ndarray, usual: int) -> str:
        """Another survey may have any number of replicates, once the user names their method."""
        count = replicates.shape[1]
        if not self.roles.weight:
            return "There is no student weight."
        if not (usual or count):
            return f"The jackknife needs the columns {' and '.join(self.conventions.zones)}."
        if usual and count != usual and (self.is_assessment or not self.replication or count < 2):
            return f"The file has {count} of the {usual} replicate weights."
        if np.isnan(replicates).any():
            return "Some replicate weights are missing."
        if np.median(np.abs(replicates.mean(axis=1) / self.weights() - 1)) >= 0.1 + 1 / count:
            return f"The replicate weights do not belong to the weight {self.roles.weight}."
        return ""

    def _boys(self) -> pd.Series:
        """Each gender column fills the gaps of the one before, unless it is another cycle's."""
        others = {name for cycle in CYCLES for name in cycle.genders if self.cycles}
        others -= {name for cycle in self.cycles for name in cycle.genders}
        found = pd.Series(np.nan, self.frame.index)
        for name in self.roles.genders:
            if found.hasnans and (name.upper() not in others or self.roles.is_gender_named):
                labels = self.value_labels.get(name, {})
                found = found.fillna(gender.boys(self._optional(name), labels))
        return found

    def _optional(self, column: str) -> pd.Series:
        if column in self.unreadable:
            raise InputError(self.unreadable[column])
        return self.frame[column]
