"""Several files as one table. Each is cleaned by its own cycle, labels and missing codes first."""

import os
from filecmp import cmp as have_same_content
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.coerce import coerce
from pisalab.datasets import gender
from pisalab.datasets.checks import MOST_LEVELS
from pisalab.datasets.cleaning import NAMES, TEXT, Table, Words, read_clean
from pisalab.datasets.cycles import Cycles, possible_cycles, read_years
from pisalab.datasets.matching import as_training_levels, is_renumbered
from pisalab.datasets.missing_codes import DeclaredMissing
from pisalab.datasets.names import all_present, first_present
from pisalab.datasets.reader import Data, NoRowsOfCountry, Reader
from pisalab.datasets.suggestions import with_more
from pisalab.display import listing
from pisalab.errors import InputError
from pisalab.files.cells import as_text
from pisalab.files.formats.source import Variable


def data_sources(data: Any) -> list[Data]:
    """Each file, name or DataFrame in ``data``. A comma in the path of an existing file stays.

    >>> data_sources(["a.sav, b.csv", "c.dta"])
    ['a.sav', 'b.csv', 'c.dta']
    """
    items = data if isinstance(data, list | tuple) else [data]
    sources: list[Data] = []
    for item in items:
        if isinstance(item, str):
            sources += _paths_in_text(item)
        else:
            sources.append(item)
    return sources or ["auto"]


def _paths_in_text(text: str) -> list[str]:
    if text.strip().startswith("[") and not _is_file(text):
        return coerce("data", text, list[str])
    pieces = text.split(",")
    paths = []
    while pieces:
        counts = range(1, len(pieces) + 1)
        existing = [count for count in counts if _is_file(",".join(pieces[:count]))]
        count = max(existing, default=1)
        paths.append(",".join(pieces[:count]).strip())
        pieces = pieces[count:]
    return [path for path in paths if path]


def _is_file(text: str) -> bool:
    # pathlib would raise an error for a text that is too long to be a file's name.
    return os.path.isfile(os.path.expanduser(text.strip()))  # noqa: PTH111, PTH113


class Stack:
    """One or more files of students, which together offer one list of columns.

    Attributes:
        readers: An assessment's files by year and name, and any others in the given order.
        name: What messages call the files.
        names: The columns of all files. Names that differ only in letter case are one column.
        variables: Each column's labels, from the last file that has it.
        country: The column of countries, if there is one.
    """

    def __init__(self, data: Any, encoding: str = "", sheet: str = "") -> None:
        self.readers = [Reader(source, encoding, sheet) for source in data_sources(data)]
        _refuse_unlike_or_repeated(self.readers)
        self.cycles = self.readers[0].cycles
        if self.cycles and len(self.readers) > 1:
            self.readers.sort(key=lambda reader: (_years(reader), reader.name))

        self.name = listing(reader.name for reader in self.readers)
        *earlier, last = self.readers
        self.names = last.names
        self.variables = dict(last.variables)
        for reader in reversed(earlier):
            taken = {name.upper() for name in self.names}
            new_names = [name for name in reader.names if name.upper() not in taken]
            self.names = with_more(self.names, new_names)
            self.variables.update({name: reader.variables[name] for name in new_names})
        countries = [reader.country for reader in reversed(self.readers) if reader.country]
        self.country = first_present(self.names, *countries)

    def read(
        self,
        kinds: dict[str, str],
        declared_missing: DeclaredMissing,
        country: str | None = None,
        year: int | None = None,
        words: Words | None = None,
    ) -> Table:
        """The clean columns of all files, one below the other. A file may lack the ``country``."""
        if len(self.readers) == 1:
            return read_clean(self.readers[0], kinds, declared_missing, country, year, words=words)
        parts = []
        refusals = []
        for reader in self.readers:
            try:
                table = self._read_file(reader, kinds, declared_missing, country, year, words)
            except NoRowsOfCountry as refusal:
                refusals.append(str(refusal))
            else:
                parts.append((reader, table))
        if not parts:
            raise InputError("\n".join(refusals))
        if self.cycles:
            _refuse_repeated_populations(parts, self.country)
        stacked = self._stacked(parts, kinds)
        if year and not (stacked.years == year).any():
            years = listing(stacked.years.unique().tolist())
            raise InputError(f"year is {year}, but the files are of {years}.")
        return stacked

    def year(self) -> int:
        """The year of the cycle, if the headers of all files show the same, or else 0."""
        years = {reader.year() for reader in self.readers}
        return years.pop() if len(years) == 1 else 0

    def rows(self, columns: list[str], country: str | None) -> pd.DataFrame:
        """These columns as the files hold them, from each file that has them all."""
        frames = []
        for reader in self.readers:
            in_file = all_present(reader.names, columns)
            if len(in_file) == len(columns):
                frames.append(reader.rows(in_file, country).set_axis(columns, axis="columns"))
        return pd.concat(frames, ignore_index=True)

    def _read_file(
        self,
        reader: Reader,
        kinds: dict[str, str],
        declared_missing: DeclaredMissing,
        country: str | None,
        year: int | None,
        words: Words | None,
    ) -> Table:
        """Those of the columns that one file has, under the names that the stack gives them."""
        spellings = {name.upper(): name for name in reader.names}
        cycles: Cycles = ()
        for file_year in _years(reader):
            cycles += possible_cycles(reader.cycles, reader.names, file_year)
        stacked_name = {}
        for name in kinds:
            in_file = name if name in reader.variables else spellings.get(name.upper())
            if in_file and not gender.is_gender_only_in_other_cycles(name, cycles):
                stacked_name[in_file] = name
        file_kinds = {name: kinds[stacked] for name, stacked in stacked_name.items()}
        missing = {name: declared_missing[stacked] for name, stacked in stacked_name.items()}

        words = words or {}
        file_words = {name: words[key] for name, key in stacked_name.items() if key in words}

        # The user's year picks among the files, and must not overrule what one of them shows.
        imposed_year = None if self.cycles else year
        table = read_clean(
            reader, file_kinds, missing, country, imposed_year, year or 0, file_words
        )
        if self.cycles and reader.country and reader.country in table.frame:
            countries = table.frame[reader.country]
            table.frame[reader.country] = country_names(countries, reader.variables[reader.country])
        self._convert_percentages(table.frame, reader)
        return _renamed(table, stacked_name)

    def _convert_percentages(self, frame: pd.DataFrame, reader: Reader) -> None:
        """A workbook holds 80% as 0.8, and a text file as 80. All get the scale of `percent_columns`."""
        of_stack = {name.upper(): scale for name, scale in self.percent_columns().items()}
        for name, hundred_percent in reader.percent_columns().items():
            if name in frame and is_numeric_dtype(frame[name]):
                frame[name] *= of_stack[name.upper()] / hundred_percent

    def percent_columns(self) -> dict[str, float]:
        """The columns that any file marks as percentages, each with what 100% is read as."""
        marked = {}
        for reader in self.readers:
            for name, hundred_percent in reader.percent_columns().items():
                marked[first_present(self.names, name) or name] = hundred_percent
        return marked

    def _stacked(self, parts: list[tuple[Reader, Table]], kinds: dict[str, str]) -> Table:
        tables = [table for _, table in parts]
        notes = _merged_notes(parts)
        unreadable = {}
        for reader, table in parts:
            for name, reason in table.unreadable.items():
                unreadable[name] = f"{reader.name}: {reason}"

        columns = {}
        for name, kind in kinds.items():
            lacking = [reader.name for reader, table in parts if name not in table.frame]
            if name in unreadable:
                continue
            if lacking and not self._may_be_lacking(name):
                unreadable[name] = f"data: {listing(lacking)} has no column {name}."
                continue
            try:
                columns[name], labels = _stacked_column(name, kind, parts)
            except InputError as error:
                unreadable[name] = str(error)
                continue
            if labels:
                notes["value_labels"][name] = labels

        years = pd.concat([table.years for table in tables], ignore_index=True)
        return Table(pd.DataFrame(columns, years.index), years, notes, unreadable, years.index + 1)

    def _may_be_lacking(self, name: str) -> bool:
        """Cycles ask different questions. Without its weight or country, a file would drop out."""
        if not self.cycles:
            return False
        return name.upper() not in (self.cycles[-1].weight, self.cycles[-1].country)


def country_names(countries: pd.Series, variable: Variable) -> pd.Series:
    """Countries that the file numbers are called by their labels, as TUR for 792."""
    if not is_numeric_dtype(countries):
        return countries
    labels = variable.codes
    return countries.map(lambda code: labels.get(code) or as_text(code), na_action="ignore")


def _years(reader: Reader) -> list[int]:
    """The cycles of a file, in order. Its rows are read only if its header does not show one."""
    year = reader.year()
    if year or not (reader.cycles and reader.cycle_columns):
        return [year]
    rows = reader.rows(reader.cycle_columns, None)
    return sorted(read_years(rows, reader.cycles, default=0).unique().tolist())


def _refuse_unlike_or_repeated(readers: list[Reader]) -> None:
    for first, second in combinations(readers, 2):
        if first.cycles != second.cycles:
            raise InputError(
                f"data: {first.name} is {_kind_of_file(first)} and {second.name} is "
                f"{_kind_of_file(second)}, so they cannot be stacked. A school file goes in schools."
            )
        if _are_same_file(first.origin, second.origin):
            raise InputError(
                f"data: {first.name} and {second.name} are the same file, so every row would "
                "count twice. Leave one out."
            )


def _kind_of_file(reader: Reader) -> str:
    return f"a file of {reader.cycles[0].layout}" if reader.cycles else "an ordinary table"


def _are_same_file(first: str, second: str) -> bool:
    if Path(first).is_file() and Path(second).is_file():
        return have_same_content(first, second, shallow=False)
    return bool(first) and first == second


def _refuse_repeated_populations(parts: list[tuple[Reader, Table]], country: str | None) -> None:
    file_of_population: dict[tuple, str] = {}
    for reader, table in parts:
        countries = table.frame.get(country, pd.Series("one country", table.frame.index))
        populations = pd.DataFrame({"country": countries, "year": table.years})
        for population in populations.dropna().drop_duplicates().itertuples(index=False):
            if population in file_of_population:
                raise InputError(
                    f"data: {file_of_population[population]} and {reader.name} both hold "
                    f"{population.country} in {population.year or 'a cycle that neither gives'}. "
                    "Leave one out. If they are of different cycles, add a column YEAR to each."
                )
            file_of_population[population] = reader.name


def _renamed(table: Table, new_name: dict[str, str]) -> Table:
    notes = {"reading": table.notes["reading"]}
    for topic in table.notes.keys() - notes.keys():
        notes[topic] = {new_name[name]: note for name, note in table.notes[topic].items()}
    unreadable = {new_name[name]: reason for name, reason in table.unreadable.items()}
    frame = table.frame.rename(columns=new_name)
    return table._replace(frame=frame, notes=notes, unreadable=unreadable)


def _merged_notes(parts: list[tuple[Reader, Table]]) -> dict[str, Any]:
    """The notes on all files, but for the value labels. Where they differ, the last file wins."""
    notes: dict[str, Any] = {
        "labels": {},
        "value_labels": {},
        "orders": {},
        "missing_codes": {},
        "reading": {},
    }
    for reader, table in parts:
        notes["labels"].update(table.notes["labels"])
        notes["orders"].update(table.notes["orders"])
        for name, count in table.notes["missing_codes"].items():
            notes["missing_codes"][name] = notes["missing_codes"].get(name, 0) + count
        for topic, decision in table.notes["reading"].items():
            notes["reading"][f"{topic} in {reader.name}"] = decision
    return notes


def _stacked_column(
    name: str, kind: str, parts: list[tuple[Reader, Table]]
) -> tuple[pd.Series, dict[Any, str]]:
    """One column of all files, in which a code means one thing, and the labels of those codes."""
    labels_of_file = [table.notes["value_labels"].get(name, {}) for _, table in parts]
    # The last file with labels sets the codes, and words in other files are matched to them.
    order = sorted(range(len(parts)), key=lambda place: (bool(labels_of_file[place]), place))
    levels: dict[Any, str] = {}
    labels: dict[Any, str] = {}
    pieces = {}
    for place in reversed(order):
        reader, table = parts[place]
        piece = table.frame.get(name, pd.Series(float("nan"), table.frame.index))
        values = piece.dropna().unique().tolist()
        file_labels = labels_of_file[place]
        used_labels = {value: file_labels[value] for value in values if value in file_labels}
        if levels and len(values) <= MOST_LEVELS:
            piece = _with_shared_codes(piece, used_labels, levels, reader)
        if used_labels and not labels:
            labels = dict(file_labels)
        for value, label in used_labels.items():
            if label not in labels.values():
                labels.setdefault(value, label)
        if len(values) <= MOST_LEVELS:
            words = [value for value in piece.dropna().unique() if isinstance(value, str)]
            levels = {word: word for word in words} | levels | labels
        pieces[place] = piece.astype(object)

    column = pd.concat([pieces[place] for place in sorted(pieces)], ignore_index=True)
    are_words = [isinstance(value, str) for value in column.dropna().unique()]
    if not any(are_words):
        return column.astype(float), labels
    if not all(are_words) and kind not in (NAMES, TEXT):
        raise InputError(
            f"Column {name} holds numbers in one file and text in another. Save it in one way in "
            f"all, or set categorical to {name} if the values are names."
        )
    texts = column.map(as_text, na_action="ignore").astype("str")
    return texts, {as_text(code): label for code, label in labels.items()}


def _with_shared_codes(
    column: pd.Series, labels: dict[Any, str], levels: dict[Any, str], reader: Reader
) -> pd.Series:
    """The values as the other files code them. An assessment may reword a label and keep its code."""
    if reader.cycles and not is_renumbered(labels, levels):
        labels = {}
    try:
        return as_training_levels(column, labels, [list(level) for level in levels.items()])
    except InputError:
        raise InputError(
            f"Column {column.name}: a code has another label in {reader.name} than in the other "
            "files. If they mean the same, give them one label. If not, give each its own code."
        ) from None
