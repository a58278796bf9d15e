"""The rows and columns that a study works on, with a record of what was left out."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from textwrap import shorten
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.datasets import pisa
from pisalab.datasets.registry import STAND_IN
from pisalab.datasets.roles import Roles
from pisalab.errors import InputError
from pisalab.stats.survey import Weightings, fay

FEWEST_IN_CLASS = 10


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
    year: int | None  # the cycle, where it is known
    reading: dict[str, Any] = field(default_factory=dict)  # what the reader decided
    cut: float | None = None  # if set, the outcome is whether the score is above it
    without_outcome: tuple[str, ...] = ()  # countries that dropped out whole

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
        return pisa.domain_of(self.outcome) if self.roles.outcome else None

    @cached_property
    def is_pisa(self) -> bool:
        return pisa.is_pisa(self.file_columns)

    @property
    def synthetic(self) -> bool:
        return self.source == STAND_IN

    @property
    def limits(self) -> tuple[float, ...]:
        """The lower limits of proficiency Levels 2 to 6, if the outcome has levels."""
        return pisa.LEVELS.get(self.domain or "", ())

    @property
    def boy(self) -> np.ndarray | None:
        """1 for a boy, 0 for a girl and NaN for a gap, if the file tells them apart."""
        coded = (g for g in self.roles.genders if set(self.frame[g].dropna()) <= {1, 2})
        return next((self.frame[g].to_numpy(float) - 1 for g in coded), None)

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
        domain = pisa.domain_of(column)
        if domain in pisa.DOMAINS:
            return f"{pisa.DOMAINS[domain].capitalize()} score"
        return self.labels.get(column) or column

    def described(self, column: str) -> str:
        """A column's name, followed by its label if it has one."""
        label = shorten(self.label(column), 50, placeholder="…")
        return column if self.label(column) == column else f"{column}: {label}"

    def is_named_category(self, column: str) -> bool:
        """Whether PISA's conventions or the user say that its numbers are codes."""
        coded = self.is_pisa and column.upper() in pisa.CATEGORIES
        return coded or column in (*self.roles.categorical, *self.roles.genders)

    def is_categorical(self, column: str) -> bool:
        return self.is_named_category(column) or not is_numeric_dtype(self.frame[column])

    def levels(self, column: str) -> dict[Any, str]:
        """The values of a categorical column, in the order of their codes, each in words."""
        words = self.value_labels.get(column, {})
        values = sorted(self.frame[column].dropna().unique())
        return {v: words.get(v) or (v if isinstance(v, str) else f"{v:.15g}") for v in values}

    def weights(self) -> np.ndarray:
        return (
            self.frame[self.roles.weight].to_numpy(float)
            if self.roles.weight
            else np.ones(len(self.frame))
        )

    def groups(self) -> np.ndarray:
        """A number for each school, which a school of another country never shares."""
        if not self.roles.group:
            return np.arange(len(self.frame))
        keys = [self.country, self.roles.group]
        return (
            self.frame.groupby(list(dict.fromkeys(filter(None, keys))), dropna=False)
            .ngroup()
            .to_numpy()
        )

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
        """The samples that must be estimated apart, by name: one for each country."""
        if self.country is None:
            return {"all": self}
        parts = self.frame.groupby(self.country)
        return {str(code): replace(self, frame=rows.reset_index(drop=True)) for code, rows in parts}

    def alone(self) -> Self:
        """This sample, provided that it is one population."""
        if len(codes := self.parts()) > 1:
            raise InputError(
                f"The file holds {len(codes)} countries, and this analysis takes one. "
                f"Set country to one of {', '.join(codes)}. Notebook 08 alone reports on all."
            )
        return self

    def replicated(self) -> tuple[Weightings, str]:
        """The final and replicate weights, or the final alone with what is wrong with the others."""
        weight, replicates = self.weights(), self.frame[self.roles.replicates].to_numpy(float)
        count, problem = replicates.shape[1], ""
        if not self.roles.weight:
            problem = "There is no student weight."
        elif count != pisa.N_REPLICATES:
            problem = f"The file has {count} of the {pisa.N_REPLICATES} replicate weights."
        elif np.isnan(replicates).any():
            problem = "Some replicate weights are missing."
        elif np.median(np.abs(replicates.mean(axis=1) / weight - 1)) >= 0.1:
            problem = f"The replicate weights do not belong to the weight {self.roles.weight}."
        return fay(weight, replicates[:, :0] if problem else replicates), problem

    def missing_draws(self) -> str:
        """What is lacking among the outcome's plausible values, or nothing."""
        found = len(self.roles.outcome)
        if self.domain:
            expected = pisa.expected_draws(self.file_columns, self.domain)
        else:  # renamed plausible values, or an ordinary variable
            expected = 10 if found > 5 else 5 if found > 1 else 1
        lacking = f"The outcome has {found} of the {expected} plausible values."
        return lacking if found < expected else ""
