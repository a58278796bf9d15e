"""Every table, unrounded, in one workbook."""

import io
import re
from collections.abc import Iterator
from functools import cache
from html import escape
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_range

from pisalab.markup import legal
from pisalab.report.tables import rows_of

MOST_ROWS, MOST_CHARACTERS = 1_048_576, 32_767
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?")
_FLAGS = {"True": ' t="b"><v>1</v></c>', "False": ' t="b"><v>0</v></c>'}


def write(tables: list[dict[str, Any]], warnings: list[str]) -> bytes:
    """XlsxWriter makes the sheets and their headings, and `_filled` adds the cells below them."""
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    bodies: dict[str, Any] = {}
    with xlsxwriter.Workbook(file := io.BytesIO(), options) as book:
        bold, contents = book.add_format({"bold": True}), book.add_worksheet("Contents")
        contents.set_column(0, 0, 30)
        contents.write_row(0, 0, ["Sheet", "Table", "Caption"], bold)
        for i, table in enumerate(tables, 1):
            name, rows = table["name"][:31], rows_of(table)
            if book.get_worksheet_by_name(name):
                name = f"{name[:27]}_{i}"
            if not 0 < len(rows) <= MOST_ROWS:
                why = "Too long: see its CSV file" if rows else "Not kept in the notebook"
                contents.write_row(i, 0, [name, "", why])
                continue
            caption = table.get("caption", "Every row behind a notebook's summaries")
            contents.write_url(i, 0, f"internal:'{name}'!A1", string=name)
            contents.write_row(i, 1, [table.get("number", ""), caption])
            sheet = book.add_worksheet(name)
            sheet.set_column(0, len(rows[0]), 16)
            sheet.freeze_panes(1, 0)
            for j, heading in enumerate(rows[0]):
                sheet.write_string(0, j, heading, bold)
            bodies[f"xl/worksheets/sheet{len(bodies) + 2}.xml"] = rows, table["texts"]
        contents.write_column(len(tables) + 2, 0, warnings, bold)
    return _filled(file, bodies)


def _filled(book: io.BytesIO, bodies: dict[str, Any]) -> bytes:
    """The cells are written as XML, since a call of XlsxWriter's for each takes five times as long."""
    with ZipFile(book) as old, ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED, True, 1) as new:
        for part in old.namelist():
            xml = old.read(part).decode()
            if part in bodies:
                rows, texts = bodies[part]
                span = xl_range(0, 0, len(rows) - 1, len(rows[0]) - 1)
                xml = re.sub(r'(?<=<dimension ref=")[^"]*', span, xml)
                xml = xml.replace("</sheetData>", f"{''.join(_rows(rows, texts))}</sheetData>")
            new.writestr(part, xml)
    return file.getvalue()


def _rows(rows: list[list[str]], texts: list[str]) -> Iterator[str]:
    """Each value keeps its type, so that text such as ``{=A1}`` stays text."""
    columns = [
        (f'<c r="{xl_col_to_name(j)}', cache(_text) if name in texts else _number)
        for j, name in enumerate(rows[0])
    ]
    for i, row in zip(map(str, range(2, len(rows) + 1)), rows[1:]):
        cells = [f'{start}{i}"{rest(cell)}' for (start, rest), cell in zip(columns, row) if cell]
        yield f'<row r="{i}">{"".join(cells)}</row>'


def _number(cell: str) -> str:
    return f"><v>{cell}</v></c>" if _NUMBER.fullmatch(cell) else _FLAGS.get(cell) or _text(cell)


def _text(cell: str) -> str:
    """Excel would read ``_x0041_`` as the letter A, unless its first character is so coded too."""
    text = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", escape(legal(cell[:MOST_CHARACTERS])))
    return f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
