"""Excel's workbooks: choosing the sheet that holds the table, and reading its cells."""

from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

from pisalab.errors import InputError
from pisalab.files.cells import spelling
from pisalab.files.formats.archive import checked_members
from pisalab.files.formats.cell_formats import percent_formatted
from pisalab.files.formats.header import Row, extent
from pisalab.files.formats.sheet import HEAD_ROWS, PositionFilter, Sheet
from pisalab.files.formats.source import Options

ZIP_SIGNATURE = b"PK"


class Workbook(Sheet):
    """The sheet that is asked for, or else the visible one with the most cells."""

    def __init__(self, path: Path, options: Options) -> None:
        with _open(path) as book:
            all_names = book.sheet_names
            candidates = _candidate_sheets(path, book, options.sheet)
            sheets = {name: _filled_rows(path, book, name) for name in candidates}
        chosen = _largest_sheet(path, sheets)
        self.rows = sheets[chosen]
        head = dict(islice(self.rows.items(), HEAD_ROWS))
        super().__init__(path, head)
        self.reading["sheet"] = chosen
        self.reading["other sheets"] = [name for name in all_names if name != chosen]

    def cells(self, positions: list[int], only: PositionFilter) -> pd.DataFrame:
        """These columns by position and row number, for all rows below the header."""
        width = extent(self.header)  # cells beyond it are notes in the margin
        numbers = []
        cases = []
        for number, row in self.rows.items():
            if number > self.last_header_number and extent(row[:width]) > 0:
                numbers.append(number)
                cases.append([row[position] for position in positions])
        frame = pd.DataFrame(cases, index=numbers, columns=positions, dtype=object)
        return frame.mask(frame == "", np.nan)

    def as_typed(self, columns: list[str]) -> pd.DataFrame:
        """These columns' cells, for every filled row below the header, be it a case or not."""
        position_of = self._positions()
        wanted = [position_of[name] for name in columns]
        return self.cells(wanted, None).set_axis(columns, axis=1)

    def percent_columns(self) -> dict[str, float]:
        """The columns that are shown with a percent sign, each with what 100% is read as."""
        names = percent_formatted(self.path, self.reading["sheet"], self.reading["header row"])
        return dict.fromkeys(names, 1.0)


def _open(path: Path) -> CalamineWorkbook:
    with path.open("rb") as file:
        if file.read(len(ZIP_SIGNATURE)) == ZIP_SIGNATURE:
            checked_members(path)  # an .xlsx file is a zip archive, and has the same limits
        file.seek(0)
        try:
            return CalamineWorkbook.from_filelike(file)
        except PasswordError:
            raise InputError(f"{path.name} has a password. Save it without one.") from None


def _candidate_sheets(path: Path, book: CalamineWorkbook, wanted: str | None) -> list[str]:
    """The names that are spelt like the wanted one, or else those of all visible sheets."""
    if not wanted:
        sheets = book.sheets_metadata
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [name for name in book.sheet_names if spelling(name) == spelling(wanted)]
    if not names:
        raise InputError(
            f"{path.name} has no sheet {wanted!r}. It has {', '.join(book.sheet_names)}."
        )
    return names


def _filled_rows(path: Path, book: CalamineWorkbook, name: str) -> dict[int, Row]:
    """A sheet's filled rows by their number."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        if "Cell limit" not in str(error):
            raise
        raise InputError(
            f"{path.name}: sheet {name} spans more than the limit of 100,000,000 cells, "
            "probably because of a stray cell far from the table. "
            "In Excel, Ctrl+End goes to the last cell: delete it, or copy the table to a new file."
        ) from None
    if sheet.height == 0:
        return {}
    rows = {}
    for number, row in enumerate(sheet.iter_rows(), 1):
        if _count_cells(row) > 0 and extent(row) > 0:  # counting is the quicker for an empty row
            rows[number] = row
    return rows


def _largest_sheet(path: Path, sheets: dict[str, dict[int, Row]]) -> str:
    """The name of the table with the most cells. No other may have over half as many rows."""
    row_count = {name: len(rows) for name, rows in sheets.items()}
    cell_count = {name: sum(map(_count_cells, rows.values())) for name, rows in sheets.items()}
    # A sheet of notes has a single row, or a single cell in each.
    tables = [name for name in sheets if 1 < row_count[name] < cell_count[name]]
    if not tables:
        tables = list(sheets)
    largest, *others = sorted(tables, key=lambda name: cell_count[name], reverse=True)
    negligible_rows = max(1, row_count[largest] / 2)
    if any(row_count[name] > negligible_rows for name in others):
        raise InputError(
            f"{path.name} has tables on several sheets: {', '.join(tables)}. Set sheet to one of them."
        )
    return largest


def _count_cells(row: Row) -> int:
    """How many of the row's cells are not empty."""
    return len(row) - row.count("")
