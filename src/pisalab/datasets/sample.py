"""The rows and columns that a study works on, with a record of what was left out."""

from dataclasses import dataclass, replace
from functools import cached_property
from textwrap import shorten
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.datasets import pisa, published
from pisalab.datasets.roles import Roles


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
    frame: pd.DataFrame
    roles: Roles
    flow: list[tuple[str, int]]  # each step of the selection, with the rows that it left
    labels: dict[str, str]
    value_labels: dict[str, dict[Any, str]]
    missing_codes: dict[str, int]
    file_columns: list[str]
    country: str | None  # the column, in a PISA file
    synthetic: bool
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

    @cached_property
    def is_papers(self) -> bool:
        """Whether these are the rows and variables of Aksu et al., or the stand-in for them."""
        names = [name.upper() for name in [*self.predictors, *self.roles.outcome[:1]]]
        if (
            sorted(names) != sorted([*published.PREDICTORS, published.OUTCOME])
            or self.domain != "SCIE"
        ):
            return False
        if self.roles.categorical:
            return False
        if self.synthetic:
            return len(self.frame) == self.flow[0][1]
        return published.is_turkey_2015(self.frame[self.outcome])

    @property
    def is_original(self) -> bool:
        """Whether results can be set beside those that Aksu et al. printed."""
        return self.is_papers and not self.synthetic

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
        return Design(X, y, self.weights(), self.groups(), categorical)

    def keep(self, rows: Any, step: str) -> Self:
        """The sample with only these rows, and the step added to its flow."""
        frame = self.frame[rows].reset_index(drop=True)
        return replace(self, frame=frame, flow=[*self.flow, (step, len(frame))])

    def complete(self) -> Self:
        """What listwise deletion leaves."""
        return self.keep(self.frame[self.predictors].notna().all(axis=1), "With every predictor")

    def countries(self) -> dict[str, Self]:
        if self.country is None:
            return {"all": self}
        parts = self.frame.groupby(self.country)
        return {str(code): replace(self, frame=rows.reset_index(drop=True)) for code, rows in parts}
