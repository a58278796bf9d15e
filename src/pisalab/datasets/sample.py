"""The rows and columns that a study works on, with a record of what was left out."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from textwrap import shorten
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.datasets import gender, replication
from pisalab.datasets.cells import as_text
from pisalab.datasets.conventions import CYCLES, DOMAINS, domain_of, is_category
from pisalab.datasets.cycles import Cycles, possible, recognized
from pisalab.datasets.registry import STAND_IN
from pisalab.datasets.roles import Roles
from pisalab.errors import InputError
from pisalab.stats.survey import Weightings

FEWEST_IN_CLASS = 10
YEAR = "Year of the cycle"  # a column of the frame, while that holds several cycles


class Design(NamedTuple):
    """A sample as arrays. In ``X`` a category is its code 0, 1, ... and a gap is NaN."""

    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    groups: np.ndarray
    categorical: tuple[bool, ...]

    def rows(self, which: np.ndarray) -> Self:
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
    file_columns: list[str]
    country: str | None  # the column, in a PISA file
    source: str  # a registered name or a path; empty for a DataFrame
    year: int | None  # the cycle, where it is known and there is only one
    reading: dict[str, Any] = field(default_factory=dict)  # what the reader decided
    cut: float | None = None  # if set, the outcome is whether the score is above it
    without_outcome: tuple[str, ...] = ()  # countries that dropped out whole
    replication: str = ""  # how the replicate weights were made, if the user said so
    unreadable: dict[str, str] = field(default_factory=dict)  # why, for gender and ESCS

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
        numeric = [name for name in self.predictors if not self.is_categorical(name)]
        return self.roles.variables or [*numeric, self.outcome]

    @property
    def domain(self) -> str | None:
        """The scale of which the outcome's columns are plausible values, such as ``SCIE``."""
        return domain_of(self.outcome) if self.roles.outcome else None

    @property
    def subject(self) -> str:
        """The domain in words, or else the outcome's name."""
        return DOMAINS.get(self.domain or "", self.outcome)

    @property
    def code(self) -> str:
        """The country's code, or ``all`` unless the sample is of one named country."""
        codes = self.frame[self.country].unique() if self.country else []
        return as_text(codes[0]) if len(codes) == 1 else "all"

    @property
    def populations(self) -> list[str]:
        """The columns whose values are never pooled: the country, and the year if there are several."""
        return [column for column in (self.country, YEAR) if column and column in self.frame]

    @cached_property
    def is_pisa(self) -> bool:
        return bool(recognized(self.file_columns))

    @cached_property
    def cycles(self) -> Cycles:
        """The conventions that may hold for these rows: one record, if the year is known.

        ST03Q01 is the gender up to 2003 and later the month of birth, so its values can tell.
        """
        cycles = possible(recognized(self.file_columns), self.file_columns, self.year)
        for name in sorted(set(self.roles.genders) & set(self.frame), key=str.upper):
            fitting = tuple(cycle for cycle in cycles if name.upper() in cycle.genders)
            if fitting and gender.coding(self.frame[name], self.value_labels.get(name, {})):
                return cycles if YEAR in self.frame else fitting
        return cycles

    @property
    def synthetic(self) -> bool:
        return self.source == STAND_IN

    @property
    def limits(self) -> tuple[float, ...]:
        """The lower limits of the proficiency levels from Level 2 up, where they are known."""
        limits = {cycle.limits(self.domain) for cycle in self.cycles}
        return limits.pop() if len(limits) == 1 else ()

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
        return "PISA points" if self.domain else f"units of {self.outcome}"

    @property
    def cases(self) -> str:
        return "students" if self.is_pisa else "rows"

    @property
    def clusters(self) -> str:
        """What is held out whole."""
        return ("schools" if self.is_pisa else "groups") if self.roles.group else self.cases

    def label(self, column: str) -> str:
        """A column in words."""
        domain = domain_of(column)
        if domain in DOMAINS:
            return f"{DOMAINS[domain].capitalize()} score"
        return self.labels.get(column) or column

    def described(self, column: str) -> str:
        """A column's name, followed by its label if it has one."""
        label = shorten(self.label(column), 50, placeholder="…")
        return column if self.label(column) == column else f"{column}: {label}"

    def is_named_category(self, column: str) -> bool:
        """Whether PISA's conventions or the user say that its numbers are codes."""
        named = (*self.roles.categorical, *self.roles.genders)
        return column in named or is_category(column, self.cycles)

    def is_categorical(self, column: str) -> bool:
        return self.is_named_category(column) or not is_numeric_dtype(self.frame[column])

    def levels(self, column: str) -> dict[Any, str]:
        """The values of a categorical column, in the order of their codes, each in words of its own."""
        labels = self.value_labels.get(column, {})
        words = {
            v: labels.get(v) or as_text(v) for v in sorted(self.frame[column].dropna().unique())
        }
        uses = Counter(words.values())
        return {v: w if uses[w] == 1 else f"{w} ({as_text(v)})" for v, w in words.items()}

    def weights(self) -> np.ndarray:
        return (
            self.frame[self.roles.weight].to_numpy(float)
            if self.roles.weight
            else np.ones(len(self.frame))
        )

    def groups(self) -> np.ndarray:
        """A number for each school of each country and cycle. A row without one stands alone."""
        if not self.roles.group:
            return np.arange(len(self.frame))
        keys = list(dict.fromkeys([*self.populations, self.roles.group]))
        numbers = self.frame.groupby(keys).ngroup()
        alone = numbers.isna().cumsum() + numbers.nunique() - 1
        return numbers.fillna(alone).to_numpy(int)

    def design(self, draw: int = 0) -> Design:
        """The arrays for one plausible value, with the same draw of any predictor that has them."""
        names = [draws[draw % len(draws)] for draws in self.roles.predictors]
        categorical = tuple(map(self.is_categorical, names))
        X = np.empty((len(self.frame), len(names)))
        for i, name in enumerate(names):
            codes = (
                {value: code for code, value in enumerate(self.levels(name))}
                if categorical[i]
                else None
            )
            X[:, i] = self.frame[name].map(codes) if codes else self.frame[name]
        y = self.frame[self.roles.outcome[draw]].to_numpy(float)
        y = y if self.cut is None else y > self.cut
        return Design(X, y, self.weights(), self.groups(), categorical)

    def keep(self, rows: Any, step: str) -> Self:
        """The sample with only these rows, and the step added to its flow."""
        frame = self.frame[rows].reset_index(drop=True)
        return replace(self, frame=frame, flow=[*self.flow, (step, len(frame))])

    def complete(self) -> Self:
        """What listwise deletion leaves."""
        return self.keep(self.frame[self.predictors].notna().all(axis=1), "With every predictor")

    def classes(self, cut: float) -> Self:
        """The sample whose outcome is a pass: a score above the cut, for each plausible value."""
        y = self.frame[self.outcome]
        if min((y > cut).sum(), (y <= cut).sum()) < FEWEST_IN_CLASS:
            raise InputError(
                f"cut: {cut:g} leaves fewer than {FEWEST_IN_CLASS} rows on one side. The median "
                f"of {self.outcome} is {y.median():g}."
            )
        return replace(self, cut=cut)

    def parts(self) -> dict[str, Self]:
        """The samples to estimate apart: ``TUR`` for each country, ``TUR 2015`` if cycles are stacked."""
        if not (keys := self.populations):
            return {"all": self}
        parts = self.frame.groupby(keys)
        return {" ".join(map(as_text, key)): self.part(rows) for key, rows in parts}

    def part(self, rows: pd.DataFrame) -> Self:
        """The sample of these rows of the frame, with the year and the design that they have."""
        roles, year = self.roles, self.year
        if YEAR in rows and rows[YEAR].nunique() == 1:
            year, rows = int(rows[YEAR].iloc[0]), rows.drop(columns=YEAR)
            filled = [
                [name for name in draws if rows[name].count()] or draws
                for draws in [roles.outcome, *roles.predictors]
            ]
            roles = replace(roles, outcome=filled[0], predictors=filled[1:])
        if roles.group and not rows[roles.group].count():
            roles = replace(roles, group=None)
        return replace(self, frame=rows.reset_index(drop=True), roles=roles, year=year)

    def alone(self) -> Self:
        """This sample, provided that it is one population."""
        for column in self.populations:
            if len(values := sorted(map(as_text, self.frame[column].dropna().unique()))) > 1:
                what, parameter = ("cycles", "year") if column == YEAR else ("countries", "country")
                raise InputError(
                    f"The file holds {len(values)} {what}, and this analysis takes one. "
                    f"Set {parameter} to one of {', '.join(values)}. Notebook 08 alone reports on all."
                )
        return self

    def replicated(self) -> tuple[Weightings, str]:
        """The final and replicate weights, or the final alone with what is wrong with the others."""
        weight, replicates = self.weights(), self.frame[self.roles.replicates].to_numpy(float)
        usual = (self.cycles or CYCLES)[0]
        if replicates.size:
            factor = replication.factor(self.replication or usual.replication, replicates)
        if problem := self._fault(replicates, usual.n_replicates):
            return Weightings(weight[:, None], np.nan), problem
        return Weightings(np.column_stack([weight, replicates]), factor), ""

    def missing_draws(self) -> str:
        """What is lacking among the outcome's plausible values, or nothing."""
        found = len(self.roles.outcome)
        expected = 10 if found > 5 else 5 if found > 1 or self.domain else 1
        if self.domain and self.cycles:
            expected = max(expected, min(cycle.n_draws for cycle in self.cycles))
        lacking = f"The outcome has {found} of the {expected} plausible values."
        return lacking if found < expected else ""

    def missing_levels(self) -> str:
        """Why a domain has no proficiency levels, or nothing."""
        if self.limits or self.domain not in DOMAINS or not self.cycles:
            return ""
        if any(cycle.limits(self.domain) for cycle in self.cycles):
            return f"The levels of {self.subject} depend on the cycle. Set year to get them."
        return f"There were no proficiency levels of {self.subject} in this cycle."

    def _fault(self, replicates: np.ndarray, usual: int) -> str:
        """Another survey may have any number of replicates, once the user names their method."""
        count = replicates.shape[1]
        if not self.roles.weight:
            return "There is no student weight."
        if count != usual and (self.is_pisa or not self.replication or count < 2):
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
                found = found.fillna(
                    gender.boys(self._optional(name), self.value_labels.get(name, {}))
                )
        return found

    def _optional(self, column: str) -> pd.Series:
        if column in self.unreadable:
            raise InputError(self.unreadable[column])
        return self.frame[column]
