"""The rows and columns that a study works on, with a record of what was left out.

A *population* is one country in one cycle. Estimates are never pooled over populations.
A *draw* is the number of a plausible value, counted from 0.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from textwrap import shorten
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.datasets import gender, replication
from pisalab.datasets.arrays import Arrays
from pisalab.datasets.conventions import DOMAINS, PISA, Conventions
from pisalab.datasets.cycles import YEAR, Cycles
from pisalab.datasets.label_words import readable
from pisalab.datasets.names import distinct_names
from pisalab.datasets.published import country_names
from pisalab.datasets.roles import Roles
from pisalab.errors import InputError
from pisalab.files.cells import as_text
from pisalab.files.registry import STAND_IN
from pisalab.stats.survey import Weightings, bootstrap

FEWEST_IN_CLASS = 10  # rows on each side of a cut
FEWEST_SHOWN = 5  # rows in any cell of a table
LONGEST_LABEL = 50  # characters, where it follows a column's name
OLDER_PLAUSIBLE_VALUES = 5  # as the IEA has, and PISA had up to 2012
NEWER_PLAUSIBLE_VALUES = 10
FINAL_WEIGHTS = ("W_FSTUWT", "TOTWGT")
#: Before a column's name, it names the copy of a gender column whose rare values are not merged.
UNMERGED = "Unmerged "
#: A column that `load_sample` adds on request: each row's place among those of `new_rows`.
POSITION = "Position among the rows read"


@dataclass(frozen=True)
class Sample:
    """Rows with their labels and their design: plausible values, weightings and groups."""

    frame: pd.DataFrame
    roles: Roles  # which of the frame's columns plays which part
    flow: list[tuple[str, int]]  # each step of the selection, with the rows that it left
    labels: dict[str, str]  # of the columns
    value_labels: dict[str, dict[Any, str]]
    missing_codes: dict[str, int]  # for each column, how many codes became missing values
    cycles: Cycles  # the conventions that may hold for these rows: one record if the year is known
    country: str | None  # the column, in an assessment's file
    source: str  # a registered name or a path; empty for a DataFrame, and for several files
    year: int | None  # the cycle, where it is known and there is only one
    reading: dict[str, Any] = field(default_factory=dict)  # what the reader decided
    cut: float | tuple[float, ...] | None = None  # if set, the outcome is the class of the score
    without_outcome: tuple[str, ...] = ()  # countries that dropped out whole
    replication: str = ""  # how the replicate weights were made, if the user named the method
    unreadable: dict[str, str] = field(default_factory=dict)  # why, for gender and ESCS
    recipe: dict[str, Any] = field(default_factory=dict)  # for `pisalab.datasets.new_rows.new_rows`
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of the file's factors
    stacked: tuple[str, ...] = ()  # the source of each file, if there are several
    where: str = ""  # the conditions that made these rows a subgroup, in words
    references: dict[str, Any] = field(default_factory=dict)  # chosen by the user, among `levels`
    #: The user's words for a variable, under its name and "", and for a value, under that as text.
    own_labels: dict[tuple[str, str], str] = field(default_factory=dict)

    # Where the rows come from

    @property
    def conventions(self) -> Conventions:
        """The latest conventions that may hold, or PISA's for any other table."""
        return self.cycles[-1] if self.cycles else PISA[-1]

    @property
    def assessment(self) -> str:
        """``PISA``, ``TIMSS``, ``PIRLS``, or nothing."""
        return self.conventions.assessment if self.cycles else ""

    @property
    def is_assessment(self) -> bool:
        """Whether the rows are students of any of these assessments."""
        return bool(self.cycles)

    @property
    def synthetic(self) -> bool:
        """Whether the rows are the generated stand-in, and not real students."""
        return STAND_IN in (self.source, *self.stacked)

    @property
    def country_code(self) -> str:
        """The country's code, or ``all`` unless the sample is of one named country."""
        if not self.country:
            return "all"
        codes = self.frame[self.country].unique()
        return as_text(codes[0]) if len(codes) == 1 else "all"

    # The outcome

    @property
    def outcome(self) -> str:
        """The outcome's column, or its first plausible value."""
        return self.roles.outcome[0]

    @property
    def domain(self) -> str | None:
        """The scale of which the outcome's columns are plausible values, such as ``SCIE``."""
        return self.conventions.scale(self.outcome) if self.roles.outcome else None

    @property
    def subject(self) -> str:
        """The domain in words, or else the outcome's name."""
        return DOMAINS.get(self.domain or "", self.outcome)

    @property
    def class_names(self) -> tuple[str, ...]:
        """The outcome's classes in the order of their codes 0, 1, ..., or none for a quantity."""
        if self.cut is not None:
            cuts = [f"{cut:g}" for cut in np.atleast_1d(self.cut)]
            between = [f"{low} to {high}" for low, high in pairwise(cuts)]
            return f"Up to {cuts[0]}", *between, f"Above {cuts[-1]}"
        if self.roles.outcome and self.outcome in self.roles.categorical:
            return tuple(self.levels(self.outcome).values())
        return ()

    @property
    def level_limits(self) -> tuple[float, ...]:
        """The lower limits of PISA's levels from Level 2 up, or the IEA's benchmarks.

        There are none if the cycles that the rows may be from had different limits.
        """
        if not self.domain:
            return ()
        limits = {cycle.level_limits(self.domain) for cycle in self.cycles}
        return limits.pop() if len(limits) == 1 else ()

    def classes(self, cut: float | Sequence[float] | None) -> Self:
        """The sample whose outcome is a class, for each plausible value. A score at a cut is below it.

        Without a cut it is this sample, whose outcome may be one of classes already.
        """
        if cut is None:
            return self
        cuts = sorted(float(value) for value in np.atleast_1d(cut))
        if not cuts:
            return self
        scores = self.frame[self.outcome]
        class_sizes = np.bincount(np.searchsorted(cuts, scores), minlength=len(cuts) + 1)
        if class_sizes.min() < FEWEST_IN_CLASS:
            raise InputError(
                f"cut: {', '.join(map(as_text, cuts))} leaves fewer than {FEWEST_IN_CLASS} rows in "
                f"a class. The median of {self.outcome} is {scores.median():g}."
            )
        if len(cuts) == 1:
            return replace(self, cut=cuts[0])
        return replace(self, cut=tuple(cuts))

    def without_absent_classes(self) -> Self:
        """The sample with only the outcome's classes that its rows have, as a classifier needs."""
        if not self.roles.outcome or not self._has_category_type(self.outcome):
            return self
        classes = self.frame[self.outcome].cat.remove_unused_categories()
        return replace(self, frame=self.frame.assign(**{self.outcome: classes}))

    def missing_plausible_values(self) -> str:
        """What is lacking among the outcome's plausible values, or nothing."""
        count = len(self.roles.outcome)
        expected = self._expected_plausible_values()
        if count < expected:
            return f"The outcome has {count} of the {expected} plausible values."
        return ""

    def missing_levels(self) -> str:
        """Why a domain has no proficiency levels, or nothing."""
        if self.level_limits or self.domain not in DOMAINS or not self.cycles:
            return ""
        if any(cycle.level_limits(self.domain) for cycle in self.cycles):
            return f"The levels of {self.subject} depend on the cycle. Set year to get them."
        return f"There were no proficiency levels of {self.subject} in this cycle."

    # The other columns

    @property
    def predictors(self) -> list[str]:
        """Each predictor's column, or its first plausible value."""
        return [columns[0] for columns in self.roles.predictors]

    @property
    def variables(self) -> list[str]:
        """The numeric columns to describe: those asked for, or the predictors and the outcome."""
        if self.roles.variables:
            return self.roles.variables
        columns = [*self.predictors, *self.roles.outcome[:1]]
        return [name for name in columns if not self.is_categorical(name)]

    @property
    def boy(self) -> np.ndarray | None:
        """1 for a boy, 0 for a girl and NaN for neither, or None if the file gives no gender."""
        if YEAR in self.frame:  # each cycle has the gender in a different column
            by_cycle = []
            for _, rows in self.frame.groupby(YEAR):
                indicator = self.part(rows)._boy_indicator()
                by_cycle.append(indicator.set_axis(rows.index))
            boy = pd.concat(by_cycle)
        else:
            boy = self._boy_indicator()
        if boy.isna().all():
            return None
        return boy.sort_index().to_numpy()

    @property
    def escs(self) -> np.ndarray | None:
        """PISA's index of economic, social and cultural status, if the file has it."""
        if not self.roles.escs:
            return None
        return self._readable_column(self.roles.escs).to_numpy(float)

    def without_predictors(self, reasons: dict[str, str]) -> Self:
        """The sample without these predictors, which its roles list with their reasons."""
        roles = self.roles.without_predictors(reasons)
        needed = {*roles.required_columns(), *roles.genders, roles.escs, *self.population_columns}
        needed.update(name for cycle in self.cycles for name in cycle.student)
        unneeded = [name for name in reasons if not {name, name.upper()} & needed]
        counts = {name: count for name, count in self.missing_codes.items() if name not in reasons}
        frame = self.frame.drop(columns=unneeded, errors="ignore")
        return replace(self, frame=frame, roles=roles, missing_codes=counts)

    def is_named_category(self, column: str) -> bool:
        """Whether the conventions or the user say that its numbers are codes."""
        if column in self.roles.categorical or column in self.roles.genders:
            return True
        return self.is_assessment and self.conventions.matches("categories", column)

    def is_categorical(self, column: str) -> bool:
        """Whether the column holds categories: text, or numbers that are named as codes."""
        return self.is_named_category(column) or not is_numeric_dtype(self.frame[column])

    def levels(self, column: str) -> dict[Any, str]:
        """The values of a categorical column, in the order of their codes, each with its label.

        They are those that these rows have, but the outcome's classes are the same in every part
        of a sample. Values that share a label get their code after it, so that no two read the same.
        """
        labels = self.value_labels.get(column, {})
        if column in self.roles.outcome and self._has_category_type(column):
            values = self.frame[column].cat.categories.tolist()
        else:
            values = self.frame[column].dropna().drop_duplicates().sort_values().tolist()
        levels = {value: labels.get(value) or as_text(value) for value in values}
        times_used = Counter(levels.values())
        for value in values:
            label = levels[value]
            if times_used[label] > 1:
                levels[value] = f"{label} ({as_text(value)})"
        return levels

    def codes(self, column: str) -> pd.Series:
        """A categorical column as the places 0, 1, ... of its values among its `levels`."""
        code_of_value = {value: code for code, value in enumerate(self.levels(column))}
        return self.frame[column].map(code_of_value).astype(float)

    # Words for sentences

    @property
    def unit(self) -> str:
        """What the outcome is measured in, such as ``PISA points``."""
        if self.domain:
            return f"{self.conventions.assessment} points"
        return f"units of {self.label(self.outcome)}"

    @property
    def cases(self) -> str:
        """What the rows are: ``students``, or just ``rows``."""
        return "students" if self.is_assessment else "rows"

    @property
    def clusters(self) -> str:
        """What is held out whole: ``schools`` or ``groups``, or without those the single `cases`."""
        if not self.roles.group:
            return self.cases
        return "schools" if self.is_assessment else "groups"

    def label(self, column: str) -> str:
        """A column in words: the user's, or else the file's, or else its name."""
        if self.own_label(column):
            return self.own_label(column)
        domain = self.conventions.scale(column)
        if domain in DOMAINS:
            return f"{DOMAINS[domain].capitalize()} score"
        label = self.labels.get(column) or column
        return readable(label) if self.is_assessment else label

    def own_label(self, column: str) -> str:
        """The words that ``labels`` gives a column or its scale, or nothing."""
        scale = self.conventions.scale(column) or column
        return self.own_labels.get((column, "")) or self.own_labels.get((scale, ""), "")

    def name_and_label(self, column: str) -> str:
        """A column's name, followed by any label from its file. The user's words stand alone."""
        label = self.label(column)
        if label == column or self.own_label(column):
            return label
        short_label = shorten(label, LONGEST_LABEL, placeholder="…")
        return f"{column}: {short_label}"

    def mention(self, column: str) -> str:
        """A column inside a sentence. A label stands in quotation marks, since it may hold commas."""
        label = self.label(column)
        if self.conventions.scale(column) in DOMAINS and not self.own_label(column):
            return f"the {label.lower()}"
        return column if label == column else f"“{label}”"

    @property
    def weight_in_words(self) -> str:
        """The weight inside a sentence, or nothing."""
        weight = self.roles.weight
        if not weight:
            return ""
        if self.is_assessment and weight.upper() in FINAL_WEIGHTS and not self.own_label(weight):
            return "the final student weight"
        return self.mention(weight)

    def level_labels(self, column: str) -> list[str]:
        """What is shown for each of the `levels`: the user's words, or else its label."""
        levels = self.levels(column)
        return [self.own_labels.get((column, as_text(value)), levels[value]) for value in levels]

    @property
    def class_labels(self) -> tuple[str, ...]:
        """What is shown for each of the `class_names`."""
        if self.cut is None and self.class_names:
            return tuple(self.level_labels(self.outcome))
        return self.class_names

    @property
    def gender_labels(self) -> tuple[str, str]:
        """What girls and boys are called: by the user's words for a gender's values, if any."""
        words = {0: "Girls", 1: "Boys"}
        for (name, value), label in self.own_labels.items():
            if value and name in self.roles.genders and name in self.frame:
                column = self.frame.get(UNMERGED + name, self.frame[name])
                rows = column.isin([each for each in column.unique() if as_text(each) == value])
                boy = self.boy
                if boy is not None and rows.any():
                    words[boy[rows.argmax()]] = label
        return words[0], words[1]

    def population_label(self, population: str) -> str:
        """One of the `populations` with its country in words, as ``Türkiye 2015``."""
        column = self.country or ""
        code, _, year = str(population).rpartition(" ")
        if not year.isdigit() or not code:
            code = str(population)
            year = ""
        name = self.own_labels.get((column, code)) or country_names().get(code, code)
        return f"{name} {year}".strip()

    # Arrays for estimators

    def arrays(self, draw: int = 0) -> Arrays:
        """The arrays for one plausible value, with the same draw of any predictor that has them."""
        # An ordinary predictor has one column, which the remainder picks for every draw.
        names = [columns[draw % len(columns)] for columns in self.roles.predictors]
        categorical = tuple(self.is_categorical(name) for name in names)
        X = np.empty((len(self.frame), len(names)))
        for position, name in enumerate(names):
            X[:, position] = self.codes(name) if categorical[position] else self.frame[name]
        return Arrays(X, self.y(draw), self.weights(), self.groups(), categorical)

    def y(self, draw: int = 0) -> np.ndarray:
        """One plausible value of the outcome, or its class. Two classes are False and True."""
        values = self.frame[self.roles.outcome[draw]].to_numpy(float)
        n_classes = len(self.class_names)
        if n_classes == 0:
            return values
        if self.cut is None:
            classes = self.codes(self.outcome).to_numpy()
        else:
            classes = np.searchsorted(np.atleast_1d(self.cut), values)
        return classes.astype(bool if n_classes == 2 else int)

    # The survey's design

    @property
    def replication_method(self) -> str:
        """How the replicate weights were made: one of `pisalab.datasets.replication.FACTORS`."""
        return self.replication or self.conventions.replication

    def weights(self) -> np.ndarray:
        """Each row's final weight, or 1 for every row if there is none."""
        if not self.roles.weight:
            return np.ones(len(self.frame))
        return self.frame[self.roles.weight].to_numpy(float)

    def groups(self) -> np.ndarray:
        """A number for each school of each country and cycle. A row without one stands alone."""
        if not self.roles.group:
            return np.arange(len(self.frame))
        keys = distinct_names([*self.population_columns, self.roles.group])
        numbers = self.frame.groupby(keys).ngroup()
        last_number = numbers.nunique() - 1
        further_numbers = last_number + numbers.isna().cumsum()
        return numbers.fillna(further_numbers).to_numpy(int)

    def replicate_weights(self) -> tuple[Weightings, str]:
        """The final and replicate weights, or the final alone with what is wrong with the others."""
        weight = self.weights()
        replicates = self.frame[self.roles.replicates].to_numpy(float)
        factor = replication.variance_factor(self.replication_method, replicates)
        problem = self._problem_with_replicates(replicates)
        if problem:
            return Weightings(weight[:, None], np.nan), problem
        n_variances = replication.n_variances(self.replication_method, self.assessment)
        weights = np.column_stack([weight, replicates])
        return Weightings(weights, factor, n_variances=n_variances), ""

    def weightings(self, seed: int) -> Weightings:
        """The survey's replicate weights if they are usable, or else resamples of whole groups."""
        weightings, problem = self.replicate_weights()
        if problem:
            return bootstrap(self.weights(), self.groups(), seed)
        return weightings

    # Some of the rows

    @property
    def population_columns(self) -> list[str]:
        """The columns whose values are never pooled: the country, and the year if there are several."""
        return [column for column in (self.country, YEAR) if column and column in self.frame]

    def keep(self, rows: Any, step: str) -> Self:
        """The sample with only these rows, and the step added to its flow."""
        frame = self.frame[rows].reset_index(drop=True)
        return replace(self, frame=frame, flow=[*self.flow, (step, len(frame))])

    def complete(self) -> Self:
        """What listwise deletion leaves."""
        has_every_predictor = self.frame[self.predictors].notna().all(axis=1)
        return self.keep(has_every_predictor, "With every predictor")

    def populations(self) -> dict[str, Self]:
        """The samples to estimate apart: ``TUR`` for each country, ``TUR 2015`` if cycles are stacked.

        A part whose rows are adjacent in the file shares their memory with this sample.
        """
        columns = self.population_columns
        if not columns:
            return {"all": self}
        keys = self.frame[columns].reset_index(drop=True)
        parts = {}
        for key, rows in keys.groupby(columns):
            name = " ".join(map(as_text, key))
            parts[name] = self.part(_rows_at(self.frame, rows.index))
        return parts

    def single_population(self) -> Self:
        """This sample, provided that it is one population, with the classes that it has."""
        for column in self.population_columns:
            values = sorted(map(as_text, self.frame[column].dropna().unique()))
            if len(values) > 1:
                plural = "cycles" if column == YEAR else "countries"
                parameter = "year" if column == YEAR else "country"
                raise InputError(
                    f"The file holds {len(values)} {plural}, and this analysis takes one. "
                    f"Set {parameter} to one of {', '.join(values)}. Notebooks 08 and 10 report on all."
                )
        return self.without_absent_classes()

    def part(self, rows: pd.DataFrame) -> Self:
        """The sample of these rows of the frame, with the cycles and the design that they have."""
        roles = self.roles
        year = self.year
        cycles = self.cycles
        if YEAR in rows:
            years = rows[YEAR].unique()
            cycles = tuple(cycle for cycle in cycles if cycle.year in years)
            if len(cycles) == 1:
                year = cycles[0].year
                rows = rows.drop(columns=YEAR)
                roles = _without_empty_columns(roles, rows)
        if roles.group and rows[roles.group].isna().all():
            roles = replace(roles, group=None)
        frame = rows.reset_index(drop=True)
        return replace(self, frame=frame, roles=roles, year=year, cycles=cycles)

    # Steps of the methods above

    def _has_category_type(self, column: str) -> bool:
        return isinstance(self.frame[column].dtype, pd.CategoricalDtype)

    def _expected_plausible_values(self) -> int:
        """How many columns a whole outcome would have, to judge by those it has and by its cycle."""
        count = len(self.roles.outcome)
        if count <= 1 and not self.domain:
            return 1
        is_newer = count > OLDER_PLAUSIBLE_VALUES
        expected = NEWER_PLAUSIBLE_VALUES if is_newer else OLDER_PLAUSIBLE_VALUES
        if self.domain and self.cycles:
            fewest_of_any_cycle = min(cycle.n_draws for cycle in self.cycles)
            return max(expected, fewest_of_any_cycle)
        return expected

    def _problem_with_replicates(self, replicates: np.ndarray) -> str:
        """Why the replicate weights give no standard errors, or nothing."""
        if not self.roles.weight:
            return "There is no student weight."
        count = replicates.shape[1]
        is_other_survey = bool(self.replication) and not self.is_assessment
        problem = replication.problem_with_count(count, self.conventions, is_other_survey)
        if problem:
            return problem
        return replication.problem_with_values(replicates, self.weights(), self.roles.weight)

    def _boy_indicator(self) -> pd.Series:
        """`boy` for one cycle. Each gender column fills in what the one before it leaves missing."""
        boy = pd.Series(np.nan, self.frame.index)
        for name in self.roles.genders:
            if not boy.hasnans:
                break
            means_something_else = gender.is_gender_only_in_other_cycles(name, self.cycles)
            if means_something_else and not self.roles.is_gender_named:
                continue
            column = self._readable_column(name)
            column = self.frame.get(UNMERGED + name, column).rename(name)
            labels = self.value_labels.get(name, {})
            boy = boy.fillna(gender.boy_indicator(column, labels))
        return boy

    def _readable_column(self, name: str) -> pd.Series:
        """A column that loading did not insist on. If it could not be read, this is the error."""
        if name in self.unreadable:
            raise InputError(self.unreadable[name])
        return self.frame[name]


def _rows_at(frame: pd.DataFrame, positions: pd.Index) -> pd.DataFrame:
    """The rows at these rising positions. Adjacent ones are taken as a slice, which is no copy."""
    start = positions[0]
    stop = positions[-1] + 1
    if stop - start == len(positions):
        return frame.iloc[start:stop]
    return frame.iloc[positions]


def _without_empty_columns(roles: Roles, rows: pd.DataFrame) -> Roles:
    """The roles without the plausible values and replicate weights that only other cycles have."""

    def filled(columns: list[str]) -> list[str]:
        with_values = [name for name in columns if rows[name].count() > 0]
        return with_values or columns

    return replace(
        roles,
        outcome=filled(roles.outcome),
        replicates=filled(roles.replicates),
        predictors=[filled(columns) for columns in roles.predictors],
    )
