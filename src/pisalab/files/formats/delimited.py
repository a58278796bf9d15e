"""CSV files: each line is checked for its shape here, and pandas parses the cells."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator
from io import BufferedReader, BytesIO, RawIOBase
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from pisalab.errors import InputError
from pisalab.files.cells import BLANKS, as_number, is_number
from pisalab.files.formats.dialect import SEPARATOR_NAMES, guess_encoding, guess_separator
from pisalab.files.formats.header import Row, extent
from pisalab.files.formats.sheet import HEAD_ROWS, PositionFilter, Sheet
from pisalab.files.formats.source import Options, check_limit

BATCH_RECORDS = 200  # are held as text at a time
BYTE_ORDER_MARK = "\ufeff"

#: The start of a cell that pandas would spoil: an id with a leading zero or with more digits than
#: a float holds, or a word that may be True or False.
_KEEP_AS_TEXT = re.compile(r"0\d|\d{16}|[TtFf]")


class Delimited(Sheet):
    """A text file whose cells are separated by commas, tabs, semicolons or bars.

    A *record* is the text of one row. It is one line, unless a quoted cell holds a line break.
    """

    def __init__(self, path: Path, options: Options) -> None:
        self.path = path
        self.encoding = options.encoding or guess_encoding(path)
        first_lines = list(islice(self._lines(), HEAD_ROWS))
        self.separator = guess_separator(path, first_lines)
        head = dict(islice(self._filled_rows(), HEAD_ROWS))
        super().__init__(path, head, self.separator)
        self.reading["encoding"] = self.encoding.replace("_", "-")
        self.reading["separator"] = SEPARATOR_NAMES[self.separator]
        if self._has_row_names():
            self.header = ["", *self.header]
            self.reading["first column"] = "row names"

    def cells(self, positions: list[int], only: PositionFilter) -> pd.DataFrame:
        """These columns by position and row number."""
        frame = self._parse(positions, only, self._positions_to_keep_as_text(positions))
        # pandas takes a long file in pieces, and makes numbers of those in which a column has no word.
        mixed = [position for position in positions if _mixes_numbers_and_text(frame[position])]
        if mixed:
            frame[mixed] = self._parse(mixed, only, text_positions=mixed)
        return frame

    def as_typed(self, columns: list[str]) -> pd.DataFrame:
        """These columns as text, for every filled row below the header, be it a case or not."""
        position_of = self._positions()
        wanted = [position_of[name] for name in columns]
        positions = sorted(wanted)
        return self._parse(positions, None, positions)[wanted].set_axis(columns, axis=1)

    def percent_columns(self) -> dict[str, float]:
        """The columns that are typed with a percent sign, each with what 100% is read as."""
        cells = dict(enumerate(zip_longest(*self.first_cases, fillvalue="")))
        return {
            name: 100.0
            for name, position in self._positions().items()
            if _are_percentages(cells.get(position, ()))
        }

    def _has_row_names(self) -> bool:
        """R's write.table() puts a name before each row, and none above that column."""
        cases = self.first_cases
        if len(cases) < 2 or any(extent(row) != len(self.header) + 1 for row in cases):
            return False
        first_cells = {row[0] for row in cases}
        return len(first_cells) == len(cases)

    def _positions_to_keep_as_text(self, positions: list[int]) -> list[int]:
        """Those of these columns that pandas would spoil, to judge by the first cases."""
        columns = zip_longest(*self.first_cases, fillvalue="")
        return [
            position
            for position, column in enumerate(columns)
            if position in positions and any(map(_KEEP_AS_TEXT.match, set(column)))
        ]

    def _parse(
        self, positions: list[int], only: PositionFilter, text_positions: list[int]
    ) -> pd.DataFrame:
        """Some columns of the records that may pass the filter, by their row number."""
        header = self.separator.join(str(position) for position in range(len(self.header)))
        file = _RecordsAsFile(header, self._records(only))
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                BufferedReader(file),
                sep=self.separator,
                decimal=self.style.decimal_mark,
                usecols=positions,
                index_col=False,  # or a separator at the end of each row would shift the columns
                dtype={str(position): object for position in text_positions},
                na_values=[*BLANKS, *map(str.upper, BLANKS), "NaN"],
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
            )
        return frame.set_axis(file.row_numbers).set_axis(positions, axis=1)

    def _records(self, only: PositionFilter) -> Iterator[tuple[int, str]]:
        """The filled records below the header that may pass the filter, with their row numbers."""
        expected_separators = len(self.header) - 1
        blank_characters = f'{self.separator}" \t\n'
        lines = self._lines()
        for number, record in enumerate(lines, 1):
            check_limit(self.path, "rows", number)
            # Splitting is slow, so it is kept for the lines that look irregular.
            has_open_quote = '"' in record and record.count('"') % 2 == 1
            if has_open_quote or record.count(self.separator) != expected_separators:
                row, record = self._split(number, record, lines)
                self._check_not_too_long(number, row)
                self._check_not_cut_off(number, row, record)
            if number <= self.last_header_number or not record.lstrip(blank_characters):
                continue
            if only is None or self._may_hold(record, *only):
                yield number, record

    def _may_hold(self, record: str, position: int, value: str) -> bool:
        """Whether the cell at this position could be the value: a quick look, before parsing."""
        if '"' in record:  # a quoted separator would shift the cells
            return value in record.upper()
        cells = record.split(self.separator, position + 1)
        cell = cells[position] if position < len(cells) else ""
        return value in cell.upper()

    def _check_not_too_long(self, number: int, row: Row) -> None:
        """Refuse a case that has values beyond the last column of the header."""
        if number <= self.last_header_number or len(row) <= len(self.header):
            return
        width = extent(self.header)
        if extent(row) > width:
            raise InputError(
                f"{self.path.name}: row {number} has {extent(row)} cells, and the header names {width}. "
                "Name every column, and quote values that hold the separator."
            )

    def _check_not_cut_off(self, number: int, row: Row, record: str) -> None:
        """Refuse a file that stops in the middle of a row, where its other rows are complete."""
        if record.endswith("\n"):
            return
        width = extent(self.header)
        is_short = 1 < len(row) < width  # a single cell may be a footnote
        if is_short and all(len(case) >= width for case in self.first_cases[:-1]):
            raise InputError(f"{self.path.name} is cut off in row {number}. Get it again.")

    def _filled_rows(self) -> Iterator[tuple[int, Row]]:
        """The cells of each row that has any, from the top of the file, with its number."""
        lines = self._lines()
        for number, line in enumerate(lines, 1):
            row, _ = self._split(number, line, lines)
            if extent(row) > 0:
                yield number, row

    def _split(self, number: int, line: str, later_lines: Iterator[str]) -> tuple[Row, str]:
        """A row's cells and its record, which uses up later lines while a quotation is open."""
        reader = csv.reader(
            chain([line], later_lines), delimiter=self.separator, skipinitialspace=True, strict=True
        )
        try:
            row = next(reader, [])
        except csv.Error:
            raise InputError(
                f"{self.path.name}: row {number} has a quotation mark that is not closed or not "
                "doubled. Mend it."
            ) from None
        if reader.line_num > 1:
            return row, self.separator.join(map(_quoted, row)) + "\n"
        return row, line

    def _lines(self) -> Iterator[str]:
        with self.path.open(encoding=self.encoding) as file:
            yield file.readline().removeprefix(BYTE_ORDER_MARK)
            yield from file


class _RecordsAsFile(RawIOBase):
    """A header and records as a file for pandas to read, without holding all of its text."""

    def __init__(self, header: str, records: Iterator[tuple[int, str]]) -> None:
        self.row_numbers: list[int] = []  # of the records that have been read
        self._batch = BytesIO(f"{header}\n".encode())
        self._records = records

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """Copy the next bytes into the buffer, and count them. At the end there are none."""
        count = self._batch.readinto(buffer)
        if count > 0:
            return count
        try:
            records = dict(islice(self._records, BATCH_RECORDS))
        except KeyboardInterrupt:
            raise  # in Python 3.11, pandas takes it for a fault of the file unless it was caught
        self.row_numbers += records
        self._batch = BytesIO("".join(records.values()).encode())
        return self._batch.readinto(buffer)


def _mixes_numbers_and_text(column: pd.Series) -> bool:
    return infer_dtype(column) in ("mixed", "mixed-integer")


def _are_percentages(cells: Iterable[str]) -> bool:
    numbers = [cell for cell in cells if is_number(cell) and as_number(cell) != 0]
    return bool(numbers) and all("%" in cell for cell in numbers)


def _quoted(cell: str) -> str:
    """A cell in quotation marks, with those inside it doubled."""
    escaped = cell.replace('"', '""')
    return f'"{escaped}"'
