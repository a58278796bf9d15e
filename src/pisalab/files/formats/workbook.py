"""Excel's workbooks."""

from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, PasswordError

from pisalab.errors import InputError
from pisalab.files.cells import spelling
from pisalab.files.formats.archive import members
from pisalab.files.formats.header import Row, extent
from pisalab.files.formats.sheet import HEAD, Sheet
from pisalab.files.formats.source import Options


class Workbook(Sheet):
    """The sheet that is asked for, or else the visible one with the most cells."""

    def __init__(self, path: Path, options: Options) -> None:
        with _open(path) as book:
            names, wanted = book.sheet_names, _candidates(path, book, options.sheet)
            sheets = {name: _rows(path, book, name) for name in wanted}
        name = _largest(path, sheets)
        self.rows = sheets[name]
        super().__init__(path, dict(islice(self.rows.items(), HEAD)))
        self.reading |= {"sheet": name, "other sheets": [other for other in names if other != name]}

    def cells(self, places: list[int], only: tuple[int, str] | None) -> pd.DataFrame:
        width = extent(self.header)  # cells beyond it are notes in the margin
        body = {n: row for n, row in self.rows.items() if n > self.above and extent(row[:width])}
        frame = pd.DataFrame([[r[i] for i in places] for r in body.values()], body, places, object)
        return frame.mask(frame == "", np.nan)


def _open(path: Path) -> CalamineWorkbook:
    with path.open("rb") as file:
        if file.read(2) == b"PK":
            members(path)
        file.seek(0)
        try:
            return CalamineWorkbook.from_filelike(file)
        except PasswordError:
            raise InputError(f"{path.name} has a password. Save it without one.") from None


def _candidates(path: Path, book: CalamineWorkbook, sheet: str | None) -> list[str]:
    if not sheet:
        return [s.name for s in book.sheets_metadata if str(s.visible).endswith(".Visible")]
    if found := [name for name in book.sheet_names if spelling(name) == spelling(sheet)]:
        return found
    raise InputError(f"{path.name} has no sheet {sheet!r}. It has {', '.join(book.sheet_names)}.")


def _rows(path: Path, book: CalamineWorkbook, name: str) -> dict[int, Row]:
    """The filled rows by their number."""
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
    rows = enumerate(sheet.iter_rows() if sheet.height else [], 1)
    return {number: row for number, row in rows if row.count("") < len(row) and extent(row)}


def _largest(path: Path, sheets: dict[str, dict[int, Row]]) -> str:
    cells = {name: sum(len(r) - r.count("") for r in sheets[name].values()) for name in sheets}
    tables = [name for name, rows in sheets.items() if 1 < len(rows) < cells[name]] or [*sheets]
    largest, *others = sorted(tables, key=lambda name: -cells[name])
    if any(len(sheets[other]) > max(1, len(sheets[largest]) / 2) for other in others):
        raise InputError(
            f"{path.name} has tables on several sheets: {', '.join(tables)}. Set sheet to one of them."
        )
    return largest
