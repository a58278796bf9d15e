"""A table as CSV, and as a notebook's output carries that."""

import base64
import csv
import io
import re
import zlib
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

_FORMULA = r"([=+\-@\t\r\n])"


def pack(name: str, frame: pd.DataFrame) -> dict[str, Any]:
    """The table unrounded. Text that a spreadsheet would take for a formula gets an apostrophe."""
    texts = [column for column in frame if not is_numeric_dtype(frame[column])]
    inert = frame.copy()
    for column in texts:
        inert[column] = _inert(frame[column])
    inert.columns = _inert(frame.columns)
    text = inert.to_csv(index=False, lineterminator="\n").encode()
    return {"name": name, "texts": [str(column) for column in texts], "csv": packed(text)}


def _inert(values: Any) -> Any:
    """A lone carriage return would not be quoted, and so would end the row."""
    marked = values.astype("str").str.replace(f"^{_FORMULA}", r"'\1", regex=True)
    return marked.str.replace("\r\n?", "\n", regex=True)


def packed(text: bytes) -> str:
    return base64.b64encode(zlib.compress(text, 1)).decode()


def csv_of(table: dict[str, Any]) -> bytes:
    return zlib.decompress(base64.b64decode(table["csv"]))


def rows_of(table: dict[str, Any]) -> list[list[str]]:
    """The header and the rows as text, without the apostrophes; none, if the table was not kept."""
    text = csv_of(table).decode() if "csv" in table else ""
    rows = list(csv.reader(io.StringIO(text, newline="")))
    if not (marked := re.compile(f"'(?={_FORMULA})")).search(text):
        return rows
    return [[cell[1:] if marked.match(cell) else cell for cell in row] for row in rows]
