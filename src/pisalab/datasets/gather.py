"""Bringing the columns of a request together, with every row of the file in its place."""

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.datasets import derived
from pisalab.datasets.cleaning import INFERRED, NUMBERS, TEXT, Table, read_clean
from pisalab.datasets.cycles import YEAR, possible_cycles
from pisalab.datasets.missing_codes import DeclaredMissing
from pisalab.datasets.names import all_present, distinct_names, first_present
from pisalab.datasets.reader import Reader
from pisalab.datasets.request import Request
from pisalab.datasets.roles import Roles
from pisalab.datasets.sample import Sample
from pisalab.datasets.schools import join_schools
from pisalab.errors import InputError
from pisalab.files.cells import as_text


class Files:
    """The students' file and any school file, which together offer one list of columns.

    Attributes:
        cycles: All cycles of the students' assessment; none for any other table.
        school_columns: The columns that only the school file has.
        names: The students' columns, and then those.
    """

    def __init__(self, request: Request) -> None:
        self.request = request
        self.students = Reader(request.data, request.encoding, request.sheet)
        self.cycles = self.students.cycles
        self.schools: Reader | None = None
        self.school_columns: list[str] = []
        if len(request.schools) > 0:  # it may be a DataFrame, which is neither true nor false
            self.schools = Reader(request.schools, request.encoding)
            self.schools.cycles = self.cycles  # it may lack the columns that show the assessment
            taken = {name.upper() for name in self.students.names}
            self.school_columns = [name for name in self.schools.names if name.upper() not in taken]
        self.names = [*self.students.names, *self.school_columns]

    def gather(
        self, roles: Roles, declared_missing: DeclaredMissing, where_column: str | None = None
    ) -> Sample:
        """A sample of all rows, with the columns that have a role and the one that ``where`` needs.

        Gender and ESCS may be unreadable, which stops only an analysis of them.
        """
        has_countries = bool(self.cycles or self.request.plausible_values)
        country = self.students.country if has_countries else None
        keys = distinct_names([country, where_column])

        table = self._read(self._kinds(roles, keys), roles, declared_missing)
        for name in [*roles.required_columns(), *keys]:
            if name in table.unreadable:
                raise InputError(table.unreadable[name])
        if country:
            table.frame[country] = self._countries_as_text(table.frame[country], country)

        sample = self._as_sample(table, roles, country)
        sample = derived.with_ranked_answers(sample, self.request.answers)
        sample = derived.with_group_means(sample)
        return derived.with_jackknife_weights(sample)

    def _kinds(self, roles: Roles, keys: list[str]) -> dict[str, str]:
        """The columns to read, each with its kind. ``keys`` are those that rows are selected by."""
        id_names = [name for cycle in self.cycles for name in cycle.student]
        student_ids = all_present(self.names, id_names)
        wanted = [*roles.required_columns(), *keys, *student_ids, *roles.genders, roles.escs]
        numeric_columns = {*roles.numeric_columns(), roles.escs} - set(roles.categorical)
        text_columns = {*roles.categorical, roles.group, roles.by, *keys, *student_ids}
        kinds = {}
        for name in distinct_names(wanted):
            if name in roles.means:
                continue  # it is computed, and not read
            if name in numeric_columns:
                kinds[name] = NUMBERS
            elif name in text_columns:
                kinds[name] = TEXT
            else:
                kinds[name] = INFERRED
        return kinds

    def _read(
        self, kinds: dict[str, str], roles: Roles, declared_missing: DeclaredMissing
    ) -> Table:
        """These columns, from whichever file has them, with a row for each student."""
        if self.schools is None:
            return self._read_students(kinds, roles, declared_missing)

        country = self.students.country
        school_names = [cycle.school for cycle in reversed(self.cycles)]
        school = first_present(self.students.names, *school_names) or roles.group
        student_kinds = dict.fromkeys(distinct_names([country, school]), TEXT)
        school_kinds = {}
        for name, kind in kinds.items():
            if name in self.school_columns:
                school_kinds[name] = kind
            else:
                student_kinds[name] = kind
        students = self._read_students(student_kinds, roles, declared_missing)
        return join_schools(students, country, school, self.schools, school_kinds, declared_missing)

    def _read_students(
        self, kinds: dict[str, str], roles: Roles, declared_missing: DeclaredMissing
    ) -> Table:
        """The students' columns. An older cycle's design columns are merged into the latest's."""
        request = self.request
        table = read_clean(self.students, kinds, declared_missing, request.country, request.year)
        for name, older_name in roles.older_names.items():
            table.frame[name] = table.frame[name].combine_first(table.frame[older_name])
        return table

    def _countries_as_text(self, countries: pd.Series, name: str) -> pd.Series:
        """Countries that the file numbers are called by their labels, as TUR for 792."""
        if not is_numeric_dtype(countries):
            return countries
        labels = self.students.variables[name].codes
        return countries.map(lambda code: labels.get(code) or as_text(code), na_action="ignore")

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
        first_step = f"Rows of {request.country}" if request.country else "Rows in the file"
        return Sample(
            frame=frame,
            roles=roles,
            flow=[(first_step, len(frame))],
            labels=table.notes["labels"],
            value_labels=table.notes["value_labels"],
            missing_codes=table.notes["missing_codes"],
            reading=table.notes["reading"],
            cycles=cycles,
            country=country,
            source=self.students.origin,
            year=None if self.cycles else request.year,
            replication=request.replication.casefold(),
            unreadable=table.unreadable,
        )
