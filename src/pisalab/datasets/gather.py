"""Bringing the columns of a request together, with every row of the file in its place."""

from collections.abc import Sequence
from itertools import chain

import pandas as pd

from pisalab.datasets import derived, gender
from pisalab.datasets.cleaning import (
    INFERRED,
    NAMES,
    NUMBERS,
    TEXT,
    Table,
    Words,
    refuse_unreadable,
)
from pisalab.datasets.conditions import COMPARISONS, Typed
from pisalab.datasets.cycles import YEAR, possible_cycles
from pisalab.datasets.missing_codes import DeclaredMissing
from pisalab.datasets.names import all_present, distinct_names, first_present
from pisalab.datasets.reader import Reader
from pisalab.datasets.request import Request
from pisalab.datasets.roles import Roles
from pisalab.datasets.sample import Sample
from pisalab.datasets.schools import join_schools
from pisalab.datasets.screening import reason_for_unreadable
from pisalab.datasets.stack import Stack, country_names
from pisalab.datasets.suggestions import with_more
from pisalab.files.formats.source import Variable

#: Where PISA gives the gender in the column MALE, its other column of gender holds this code.
GENDER_NOT_GIVEN = "99"


class Files:
    """The students' files and any school file, which together offer one list of columns.

    Attributes:
        cycles: All cycles of the students' assessment; none for any other table.
        school_columns: The columns that only the school file has.
        names: The students' columns, and then those.
    """

    def __init__(self, request: Request) -> None:
        self.request = request
        self.students = Stack(request.data, request.encoding, request.sheet)
        self.cycles = self.students.cycles
        self.schools: Reader | None = None
        self.school_columns: list[str] = []
        if len(request.schools) > 0:  # it may be a DataFrame, which is neither true nor false
            self.schools = Reader(request.schools, request.encoding)
            self.schools.cycles = self.cycles  # it may lack the columns that show the assessment
            taken = {name.upper() for name in self.students.names}
            self.school_columns = [name for name in self.schools.names if name.upper() not in taken]
        self.names = with_more(self.students.names, self.school_columns)

    def gather(
        self, roles: Roles, declared_missing: DeclaredMissing, where: Sequence[Typed] = ()
    ) -> Sample:
        """A sample of all rows, with the columns that have a role and those that ``where`` needs.

        Gender and ESCS may be unreadable, which stops only an analysis of them.
        """
        sample, _ = self.read(roles, declared_missing, where)
        sample = derived.with_ranked_answers(sample, self.request.answers)
        sample = derived.with_group_means(sample)
        return derived.with_jackknife_weights(sample)

    def read(
        self,
        roles: Roles,
        declared_missing: DeclaredMissing,
        where: Sequence[Typed] = (),
        words: Words | None = None,
    ) -> tuple[Sample, pd.Index]:
        """`gather` without the derived columns, and the number of each row in the students' file."""
        has_countries = bool(self.cycles or self.request.plausible_values)
        country = self.students.country if has_countries else None
        compared = [typed.column for typed in where if typed.sign in COMPARISONS]
        keys = distinct_names([country, *(typed.column for typed in where)])

        if self.cycles and first_present(roles.genders, "MALE"):
            codes = {name: declared_missing[name] | {GENDER_NOT_GIVEN} for name in roles.genders}
            declared_missing = declared_missing | codes

        table = self._read(self._kinds(roles, keys, compared), roles, declared_missing, words)
        unreadable = [name for name in roles.matched if name in table.unreadable]
        roles = roles.without_predictors(
            {name: reason_for_unreadable(table.unreadable[name]) for name in unreadable}
        )
        refuse_unreadable(table, [*roles.required_columns(), *keys])
        if country:
            variable = self.students.variables[country]
            table.frame[country] = country_names(table.frame[country], variable)

        return self._as_sample(table, roles, country), table.row_numbers

    def variable(self, name: str) -> Variable:
        """What the header of its file says about a column."""
        if self.schools and name in self.school_columns:
            return self.schools.variables[name]
        return self.students.variables[name]

    def percent_columns(self) -> dict[str, float]:
        """The columns that either file marks as percentages, each with what 100% is read as."""
        of_schools = self.schools.percent_columns() if self.schools else {}
        return of_schools | self.students.percent_columns()

    def outcome_of_all_countries(
        self, sample: Sample, declared_missing: DeclaredMissing
    ) -> pd.Series:
        """The outcome in the whole file, where one country was read. Otherwise the sample's."""
        name = sample.outcome
        if not self.request.country or name not in self.students.names:
            return sample.frame[name]
        kinds = {name: self._kinds(sample.roles, [])[name]}
        table = self.students.read(kinds, declared_missing, year=self.request.year)
        return table.frame.get(name, sample.frame[name])

    def _kinds(self, roles: Roles, keys: list[str], compared: Sequence[str] = ()) -> dict[str, str]:
        """The columns to read, each with its kind.

        ``keys`` are those that rows are selected by, and of those the ``compared`` are quantities.
        """
        id_names = [name for cycle in self.cycles for name in cycle.student]
        student_ids = all_present(self.names, id_names)
        wanted = [*roles.required_columns(), *keys, *student_ids, *roles.genders, roles.escs]
        wanted += chain.from_iterable(roles.other_scores)
        numeric_columns = {*roles.numeric_columns(), roles.escs} - set(roles.categorical)
        named_columns = {*roles.categorical, roles.group, *student_ids}
        if [roles.by] not in roles.predictors:  # as a predictor it may be a quantity
            named_columns.add(roles.by)
        text_columns = {roles.by, *keys} - set(compared)
        kinds = {}
        for name in distinct_names(wanted):
            if name in roles.means:
                continue  # it is computed, and not read
            if name in numeric_columns:
                kinds[name] = NUMBERS
            elif name in named_columns:
                kinds[name] = NAMES
            elif name in text_columns:
                kinds[name] = TEXT
            else:
                kinds[name] = INFERRED
        return kinds

    def _read(
        self,
        kinds: dict[str, str],
        roles: Roles,
        declared_missing: DeclaredMissing,
        words: Words | None,
    ) -> Table:
        """These columns, from whichever file has them, with a row for each student."""
        if self.schools is None:
            return self._read_students(kinds, roles, declared_missing, words)

        country = self.students.country
        school_names = [cycle.school for cycle in reversed(self.cycles)]
        school = first_present(self.students.names, *school_names) or roles.group
        student_kinds = dict.fromkeys(distinct_names([country, school]), NAMES)
        school_kinds = {}
        for name, kind in kinds.items():
            if name in self.school_columns:
                school_kinds[name] = kind
            else:
                student_kinds[name] = kind
        students = self._read_students(student_kinds, roles, declared_missing, words)
        return join_schools(
            students, country, school, self.schools, school_kinds, declared_missing, words
        )

    def _read_students(
        self,
        kinds: dict[str, str],
        roles: Roles,
        declared_missing: DeclaredMissing,
        words: Words | None,
    ) -> Table:
        """The students' columns. An older cycle's design columns are merged into the latest's."""
        request = self.request
        table = self.students.read(kinds, declared_missing, request.country, request.year, words)
        refuse_unreadable(table, chain.from_iterable(roles.older_names.items()))
        for name, older_name in roles.older_names.items():
            table.frame[name] = table.frame[name].combine_first(table.frame[older_name])
        return table

    def _as_sample(self, table: Table, roles: Roles, country: str | None) -> Sample:
        """The table with its roles, and with its years as a column if the cycles are known."""
        request = self.request
        frame = table.frame
        if self.cycles and table.years.any():
            frame = frame.assign(**{YEAR: table.years})
            cycles = self.cycles
        else:
            cycles = possible_cycles(self.cycles, self.names)
        if country and frame[country].isna().all():
            country = None
        origins = tuple(reader.origin for reader in self.students.readers)
        is_stacked = len(origins) > 1
        first_step = "Rows in the files" if is_stacked else "Rows in the file"
        if request.country:
            first_step = f"Rows of {request.country}"
        note_on_girls = gender.note_on_girls(roles.genders, table.notes["value_labels"])
        return Sample(
            frame=frame,
            roles=roles,
            flow=[(first_step, len(frame))],
            labels=table.notes["labels"],
            value_labels=table.notes["value_labels"],
            missing_codes=table.notes["missing_codes"],
            orders=table.notes["orders"],
            reading=table.notes["reading"] | note_on_girls,
            cycles=cycles,
            country=country,
            source="" if is_stacked else origins[0],
            stacked=origins if is_stacked else (),
            year=None if self.cycles else request.year,
            replication=request.replication.casefold(),
            unreadable=table.unreadable,
        )
