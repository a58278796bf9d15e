"""A file, a registered name or a DataFrame, with what its header says about the assessment."""

import os
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from pisalab.datasets.conventions import CYCLES
from pisalab.datasets.cycles import cycle_columns, possible_cycles, recognize_cycles
from pisalab.datasets.names import first_present
from pisalab.datasets.published import published
from pisalab.datasets.standin import generate
from pisalab.datasets.suggestions import LabelledNames
from pisalab.errors import InputError, suggest
from pisalab.files.cells import as_text
from pisalab.files.formats.source import Variable
from pisalab.files.reader import FileReader, FrameReader, file_options
from pisalab.files.registry import STAND_IN, choose_source, locate

Data: TypeAlias = str | os.PathLike | pd.DataFrame
#: The IEA's column of countries, which holds numbers and has no labels for them.
IEA_COUNTRY = "IDCNTRY"


class NoRowsOfCountry(InputError):
    """The file lacks the country that was asked for, which another file of a stack may have."""


class Reader:
    """Opens the data and reads their header. `rows` then reads the columns that are needed.

    Attributes:
        origin: A registered name or an absolute path; empty for a DataFrame.
        name: What messages call the data.
        names: The columns' names, in file order.
        variables: Each column's labels, by its name.
        cycles: All cycles of the assessment that the columns belong to; none for any other table.
        cycle_columns: The columns that may give each row's cycle.
        country: The column of countries, if there is one.
    """

    def __init__(self, data: Data, encoding: str | None = None, sheet: str | None = None) -> None:
        self.options = file_options(encoding, sheet)
        self.origin = "" if isinstance(data, pd.DataFrame) else choose_source(os.fspath(data))
        self._file = self._open(data)
        self.name = self._file.name

        header = self._file.variables()
        labels = {variable.name: variable.label for variable in header}
        self.names = LabelledNames([variable.name for variable in header], labels)
        self.variables = dict(zip(self.names, header))
        self.cycles = recognize_cycles(self.names)
        self.cycle_columns = cycle_columns(self.names)
        self.country = first_present(self.names, *(cycle.country for cycle in CYCLES))
        if self.country and self.country.upper() == IEA_COUNTRY:
            self.variables[self.country] = _with_country_codes(self.variables[self.country])

    def year(self) -> int:
        """The year of the cycle, if the file's name or its choice of columns shows it, or else 0."""
        stem = Path(self.name).stem
        candidates = tuple(cycle for cycle in self.cycles if cycle.matches("code", stem))
        if not candidates:
            candidates = possible_cycles(self.cycles, self.names)
        return candidates[0].year if len(candidates) == 1 else 0

    def rows(self, columns: list[str], country: str | None) -> pd.DataFrame:
        """These columns as the file holds them, for one country or for all."""
        if country:
            return self._rows_of_country(columns, country)
        frame = self._file.read(columns, None)
        if len(frame) == 0:
            raise InputError(f"{self.name} has column names and no rows.")
        return frame

    def as_typed(self, columns: list[str]) -> pd.DataFrame:
        """These columns for all rows, by their number, with the spelling that they were typed in."""
        return self._file.as_typed(columns)

    def percent_columns(self) -> dict[str, float]:
        """The columns that the file marks as percentages, each with what 100% is read as."""
        return self._file.percent_columns()

    def _open(self, data: Data) -> FileReader | FrameReader:
        if isinstance(data, pd.DataFrame):
            return FrameReader(data)
        if self.origin == STAND_IN:
            return FrameReader(generate())
        return FileReader(locate(self.origin), self.options)

    def _rows_of_country(self, columns: list[str], country: str) -> pd.DataFrame:
        if not self.country:
            raise InputError("country: the file has no column CNT or country. Use where instead.")
        code = _country_code(country, self.variables[self.country])
        frame = self._file.read(columns, (self.country, code))
        if len(frame) == 0:
            all_rows = self._file.read([self.country], None)
            values = all_rows[self.country].dropna().unique()
            present = sorted(self._country_name(value) for value in values)
            raise NoRowsOfCountry(
                f"country: {self.name} has no rows of {country}.{suggest(code, present)} "
                f"It has {', '.join(present)}."
            )
        return frame

    def _country_name(self, value: float | str) -> str:
        """What the user may type for a value of the column of countries."""
        text = as_text(value)
        if not self.country or not text.isdigit():
            return text
        return self.variables[self.country].codes.get(int(text), text)


def _with_country_codes(variable: Variable) -> Variable:
    """The IEA's column of countries with labels, such as TUR for 792 and England for 926."""
    labels = dict(published("country_numbers").to_numpy())
    return variable._replace(codes=variable.codes | labels)


def _country_code(country: str, variable: Variable) -> str:
    """A country's value in the file, in capitals. The user may have given its label instead."""
    code_of_label = {label.upper(): code for code, label in variable.codes.items()}
    code = code_of_label.get(as_text(country).upper(), country)
    return as_text(code).upper()
