"""CSV files and workbooks: rows of cells, with the table somewhere among them."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from statistics import median_high
from typing import Any

import charset_normalizer
import pandas as pd
from python_calamine import CalamineWorkbook

from pisalab.datasets.cells import decimal_mark, is_number
from pisalab.datasets.formats.archive import members
from pisalab.datasets.formats.source import Filter, Variable, check_limit
from pisalab.errors import InputError

HEAD = 200  # the rows in which the header, the separator and the decimal mark are looked for
ENCODINGS = ["utf_8", "utf_16", "cp1254"]  # the last also reads Western European text
SUMMARY = re.compile(
    r"(grand |genel )?(totals?|sum|mean|average|toplam|ortalama|summe|gesamt):?",
    re.IGNORECASE,
)

Row = list[Any]


class Sheet:
    """Finds the table below any title, and gives its cells indexed by their row in the file."""

    separator = ""

    def __init__(self, path: Path) -> None:
        self.path, self.head = path, list(islice(self.rows(), HEAD))
        start = _header(self.head)
        if start is None:
            raise InputError(f"{path.name} has no row of column names above its data. Add one.")
        self.start, self.names = start + 1, [_name(cell) for cell in self.head[start]]

    def rows(self) -> Iterator[Row]:
        raise NotImplementedError

    def variables(self) -> list[Variable]:
        return [Variable(name, "", {}) for name in self.names if name]

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        places, key = (
            [self.names.index(name) for name in columns],
            self.names.index(only[0]) if only else 0,
        )
        kept = {
            number: [row[i] for i in places]
            for number, row in self._body()
            if not only or str(row[key]).strip().upper() == only[1]
        }
        frame = pd.DataFrame(list(kept.values()), list(kept), columns, dtype=object)
        cells = chain.from_iterable(self.head[self.start :])
        frame.attrs = {"decimal": decimal_mark(cells), "separator": self.separator}
        return frame

    def _body(self) -> Iterator[tuple[int, Row]]:
        """The cases with their row numbers, without any totals and notes below the table."""
        width, header = _extent(self.names), self.head[self.start - 1]
        footer: list[tuple[int, Row]] = []
        number, short, totals = 0, [], set()
        for number, row in enumerate(islice(self.rows(), self.start, None), self.start + 1):
            check_limit(self.path, "rows", number)
            if row == header or not (extent := _extent(row)):
                continue
            if extent > width:
                raise InputError(
                    f"{self.path.name}: row {number} has {extent} cells, and the header names "
                    f"{width}. Name every column, and quote values that hold the separator."
                )
            short += [number] * (1 < len(row) < width)
            footer.append((number, row + [""] * (width - len(row))))
            first = str(row[0]).strip().casefold()
            total = SUMMARY.fullmatch(first) and first not in totals  # a repeated one is a category
            if SUMMARY.fullmatch(first):
                totals.add(first)
            if not (total or (extent == 1 < width and " " in first)):
                yield from footer
                footer.clear()
        if short == [number] and not self.ends_whole():
            raise InputError(
                f"{self.path.name} is cut off in the middle of row {number}. Download or save it "
                f"again."
            )

    def ends_whole(self) -> bool:
        return True


class Workbook(Sheet):
    """The visible sheet with the most cells."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        if path.suffix.lower() != ".xls":
            members(path)
        with CalamineWorkbook.from_path(path) as book:
            shown = [s.name for s in book.sheets_metadata if str(s.visible).endswith(".Visible")]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in shown]
        tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1] or sheets[:1]
        self.sheet, *others = sorted(tables, key=lambda sheet: -sheet.height * sheet.width)
        if any(other.height > self.sheet.height / 2 for other in others):
            raise InputError(
                f"{path.name} has tables on several sheets: {', '.join(s.name for s in tables)}. "
                "Save the one to analyse as a file of its own."
            )
        super().__init__(path)

    def rows(self) -> Iterator[Row]:
        return self.sheet.iter_rows() if self.sheet.height else iter([])


class Delimited(Sheet):
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self.encoding = path, encoding or _encoding(path)
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise InputError(
                f"encoding: {encoding!r} is unknown. Try utf-8, cp1252 or cp1254."
            ) from None
        lines = list(islice(self._lines(), HEAD))
        self.separator = max(
            "\t;,|", key=lambda mark: _regularity(csv.reader(lines, delimiter=mark))
        )
        if path.suffix.lower() == ".txt" and not any(self.separator in line for line in lines):
            raise InputError(
                f"{path.name} is fixed-width text, like the OECD's files before 2015. Read it with "
                "the OECD's SPSS or SAS control file, and bring the .sav or .sas7bdat that this "
                "saves."
            )
        super().__init__(path)

    def rows(self) -> Iterator[Row]:
        reader = csv.reader(
            self._lines(), delimiter=self.separator, skipinitialspace=True, strict=True
        )
        start = 1
        try:
            for row in reader:
                start = reader.line_num + 1
                yield row
        except csv.Error:
            raise InputError(
                f"{self.path.name}: line {start} has a quotation mark that is not closed or not "
                f"doubled. Mend it."
            ) from None

    def ends_whole(self) -> bool:
        with self.path.open("rb") as file:
            file.seek(-2, 2)
            return bool({*b"\r\n"} & {*file.read()})

    def _lines(self) -> Iterator[str]:
        try:
            with self.path.open(encoding=self.encoding, newline="") as file:
                yield file.readline().removeprefix("\ufeff")
                yield from file
        except UnicodeError:
            raise InputError(
                f"{self.path.name} is not {self.encoding} text. Set encoding, for example to "
                f"cp1254."
            ) from None


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(1 << 24) + file.readline(1 << 20)
    guess = charset_normalizer.from_bytes(start, cp_isolation=ENCODINGS, threshold=1).best()
    return guess.encoding if guess else "utf_8"


def _regularity(rows: Iterable[Row]) -> int:
    """How many rows a separator cuts into the same number of cells, below a row of names."""
    found = [row for row in rows if row]
    widths = Counter(len(row) for row in found if len(row) > 1)
    return max(widths.values()) if widths and _header(found) is not None else 0


def _header(rows: list[Row]) -> int | None:
    """The first row that is as wide as the data, provided that it is not all numbers."""
    extents = [extent for extent in map(_extent, rows) if extent]
    typical = median_high(extents[len(extents) // 2 :]) if extents else 0
    for i, row in enumerate(rows):
        filled = [cell for cell in row if str(cell).strip()]
        if filled and _extent(row) >= typical and 2 * len(filled) >= _extent(row):
            return None if all(map(is_number, filled)) else i
    return None


def _extent(row: Row) -> int:
    return next((i for i in range(len(row), 0, -1) if str(row[i - 1]).strip()), 0)


def _name(cell: Any) -> str:
    return f"{cell:g}" if isinstance(cell, float) else " ".join(str(cell).split())
