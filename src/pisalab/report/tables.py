"""A table as CSV, and as a notebook's output carries that.

A *packed* table is a dictionary of its ``name``, the names of the columns that hold ``texts``, and
its ``csv``, compressed and in base 64.
"""

import base64
import csv
import io
import re
import zlib
from collections.abc import Iterator
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

#: A spreadsheet may take text that starts with one of these characters for a formula.
_FORMULA_START = r"([=+\-@\t\r\n])"
_ESCAPED_FORMULA = re.compile(f"'{_FORMULA_START}")


def pack(name: str, frame: pd.DataFrame) -> dict[str, Any]:
    """The table unrounded. Text that a spreadsheet would take for a formula gets an apostrophe.

    >>> csv_of(pack("example", pd.DataFrame({"text": ["=A1"], "number": [-1]}))).split()
    [b'text,number', b"'=A1,-1"]
    """
    text_columns = [column for column in frame if not is_numeric_dtype(frame[column])]
    escaped = frame.copy()
    for column in text_columns:
        escaped[column] = _escape(frame[column])
    escaped.columns = _escape(frame.columns)
    content = escaped.to_csv(index=False, lineterminator="\n").encode()
    return {
        "name": name,
        "texts": [str(column) for column in text_columns],
        "csv": compress(content),
    }


def compress(content: bytes) -> str:
    """The content of a CSV file, as a packed table holds it."""
    return base64.b64encode(zlib.compress(content, level=zlib.Z_BEST_SPEED)).decode()


def csv_of(table: dict[str, Any]) -> bytes:
    """The content of a packed table's CSV file."""
    return zlib.decompress(base64.b64decode(table["csv"]))


def csv_path(table: dict[str, Any]) -> str:
    """Where a packed table is saved in a run's folder."""
    return f"tables/{table['name']}.csv"


def rows_of(table: dict[str, Any]) -> Iterator[list[str]]:
    """The header and the rows as text, without the apostrophes; none, if the table was not kept."""
    if "csv" not in table:
        return
    text = csv_of(table).decode()
    for row in csv.reader(io.StringIO(text, newline="")):
        yield [_unescape(cell) for cell in row]


def frame_of(table: dict[str, Any]) -> pd.DataFrame:
    """A packed table as a DataFrame, with its text as it was given."""
    frame = pd.read_csv(
        io.BytesIO(csv_of(table)),
        dtype=dict.fromkeys(table["texts"], "str"),
        keep_default_na=False,
        na_values="",
    )
    for column in frame.columns.intersection(table["texts"]):
        frame[column] = frame[column].map(_unescape, na_action="ignore")
    return frame


def _escape(values: Any) -> Any:
    escaped = values.astype("str").str.replace(f"^{_FORMULA_START}", r"'\1", regex=True)
    # A lone carriage return would not be quoted, and so would end the row.
    return escaped.str.replace("\r\n?", "\n", regex=True)


def _unescape(cell: str) -> str:
    if _ESCAPED_FORMULA.match(cell):
        return cell.removeprefix("'")
    return cell
