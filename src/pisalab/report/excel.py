"""Every table, unrounded, in one workbook."""

import io
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from pisalab.report.tables import frame_of

_OPTIONS = {
    "constant_memory": True,
    "strings_to_formulas": False,
    "strings_to_urls": False,
}
MOST_ROWS = 1_048_575


def write(tables: list[dict[str, Any]], warnings: list[str]) -> bytes:
    with xlsxwriter.Workbook(file := io.BytesIO(), _OPTIONS) as book:
        bold, contents = book.add_format({"bold": True}), book.add_worksheet("Contents")
        contents.set_column(0, 0, 30)
        contents.write_row(0, 0, ["Sheet", "Table", "Caption"], bold)
        for i, table in enumerate(tables, 1):
            name, frame = table["name"][:31], frame_of(table)
            if book.get_worksheet_by_name(name):
                name = f"{name[:27]}_{i}"
            if frame is None or len(frame) > MOST_ROWS:
                why = "Not kept in the notebook" if frame is None else "Too long: see its CSV file"
                contents.write_row(i, 0, [name, "", why])
                continue
            caption = table.get("caption", "Every row behind a notebook's summaries")
            contents.write_url(i, 0, f"internal:'{name}'!A1", string=name)
            contents.write_row(i, 1, [table.get("number", ""), caption])
            _fill(book.add_worksheet(name), frame, bold)
        contents.write_column(len(tables) + 2, 0, warnings, bold)
    return file.getvalue()


def _fill(sheet: Any, frame: pd.DataFrame, bold: Any) -> None:
    """Each value is written as its type, so that text such as ``{=A1}`` stays text."""
    sheet.set_column(0, frame.shape[1], 16)
    sheet.freeze_panes(1, 0)
    for j, name in enumerate(frame):
        sheet.write_string(0, j, name, bold)
    write = {bool: sheet.write_boolean, str: sheet.write_string}
    cells = frame.replace({np.inf: "inf", -np.inf: "-inf"}).to_numpy(object, na_value=None)
    for i, row in enumerate(cells.tolist(), 1):
        for j, value in enumerate(row):
            if value is not None:
                write.get(type(value), sheet.write_number)(i, j, value)
