"""The tables in one workbook, unrounded, with a sheet of contents in front."""

import io
import re
from itertools import islice
from typing import Any

import xlsxwriter

from pisalab import words
from pisalab.markup import legal
from pisalab.report.tables import csv_path, rows_of

#: A table that was saved and not shown, such as a row for every fit, gets a sheet up to this length.
MOST_SAVED_ROWS = 5_000
# Excel's limits.
MOST_ROWS = 1_048_575  # below the header
MOST_CHARACTERS = 32_767
LONGEST_SHEET_NAME = 31
MOST_DIGITS = 15

NAME_WIDTH = 30
COLUMN_WIDTH = 16
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?")
_LONG_INTEGER = re.compile(rf"-?[0-9]{{{MOST_DIGITS + 1},}}")  # an id, which Excel would round
_OPTIONS = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}


def write(tables: list[dict[str, Any]], warnings: list[str]) -> bytes:
    """The workbook of these packed tables. For a long one, the contents name its CSV file."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, _OPTIONS) as book:
        bold = book.add_format({"bold": True})
        contents = book.add_worksheet("Contents")
        contents.set_column(0, 0, NAME_WIDTH)
        contents.write_row(0, 0, ["Sheet", "Table", "Caption"], bold)
        for line, table in enumerate(tables, 1):
            limit = MOST_SAVED_ROWS if table.get("kind") == "data" else MOST_ROWS
            rows = list(islice(rows_of(table), limit + 2))  # the header, and one row too many
            if not rows:
                contents.write_row(line, 0, [table["name"], "", "Not kept in the notebook"])
            elif len(rows) - 1 > limit:
                remark = f"More than {limit:,} rows: see {csv_path(table)}"
                contents.write_row(line, 0, [table["name"], "", remark])
            else:
                name = _sheet_name(book, table["name"], line)
                caption = table.get("caption") or words.name(table["name"])
                contents.write_url(line, 0, f"internal:'{name}'!A1", string=name)
                contents.write_string(line, 1, table.get("number", ""))
                contents.write_string(line, 2, legal(caption))
                _fill(book.add_worksheet(name), rows, table["texts"], bold)
        for line, warning in enumerate(warnings, len(tables) + 2):
            contents.write_string(line, 0, legal(warning), bold)
    return file.getvalue()


def write_sheet(table: dict[str, Any]) -> bytes:
    """A workbook of this packed table alone, which has at most `MOST_ROWS` rows."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, _OPTIONS) as book:
        bold = book.add_format({"bold": True})
        _fill(book.add_worksheet(table["name"]), list(rows_of(table)), table["texts"], bold)
    return file.getvalue()


def _sheet_name(book: Any, table_name: str, line: int) -> str:
    """The table's name as far as it fits. If that is taken, it ends in its line of the contents."""
    name = table_name[:LONGEST_SHEET_NAME]
    if not book.get_worksheet_by_name(name):
        return name
    ending = f"_{line}"
    return name[: LONGEST_SHEET_NAME - len(ending)] + ending


def _fill(sheet: Any, rows: list[list[str]], text_columns: list[str], bold: Any) -> None:
    header, *body = rows
    sheet.set_column(0, len(header), COLUMN_WIDTH)
    sheet.freeze_panes(1, 0)
    for column, heading in enumerate(header):
        sheet.write_string(0, column, legal(heading), bold)
    holds_text = [heading in text_columns for heading in header]
    for row, cells in enumerate(body, 1):
        for column, (cell, is_text) in enumerate(zip(cells, holds_text)):
            if cell:
                _write_cell(sheet, row, column, cell, is_text)


def _write_cell(sheet: Any, row: int, column: int, cell: str, is_text: bool) -> None:
    """Each value keeps its type. XlsxWriter's plain `write` would make a formula of ``{=A1}``."""
    if not is_text and _NUMBER.fullmatch(cell) and not _LONG_INTEGER.fullmatch(cell):
        sheet.write_number(row, column, float(cell))
    elif not is_text and cell in ("True", "False"):
        sheet.write_boolean(row, column, cell == "True")
    else:
        sheet.write_string(row, column, legal(cell[:MOST_CHARACTERS]))
