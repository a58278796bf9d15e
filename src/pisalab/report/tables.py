"""A table as CSV, and as a notebook's output carries that."""

import base64
import io
import zlib
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

_FORMULA = r"([=+\-@\t\r])"


def pack(name: str, frame: pd.DataFrame) -> dict[str, Any]:
    """The table unrounded. Text that a spreadsheet would take for a formula gets an apostrophe."""
    texts = [column for column in frame if not is_numeric_dtype(frame[column])]
    inert = frame.copy()
    for column in texts:
        inert[column] = frame[column].astype("str").str.replace(f"^{_FORMULA}", r"'\1", regex=True)
    inert.columns = frame.columns.astype("str").str.replace(f"^{_FORMULA}", r"'\1", regex=True)
    csv = inert.to_csv(index=False, lineterminator="\n").encode()
    return {"name": name, "texts": [str(column) for column in texts], "csv": packed(csv)}


def packed(csv: bytes) -> str:
    return base64.b64encode(zlib.compress(csv, 1)).decode()


def csv_of(table: dict[str, Any]) -> bytes:
    return zlib.decompress(base64.b64decode(table["csv"]))


def frame_of(table: dict[str, Any]) -> pd.DataFrame | None:
    if "csv" not in table:
        return None
    texts = [*table["texts"], *(f"'{name}" for name in table["texts"])]
    frame = pd.read_csv(
        io.BytesIO(csv_of(table)),
        dtype=dict.fromkeys(texts, "str"),
        keep_default_na=False,
        na_values=[""],
    )
    frame.columns = frame.columns.str.replace(f"^'{_FORMULA}", r"\1", regex=True)
    for column in frame.columns.intersection(table["texts"]):
        frame[column] = frame[column].str.replace(f"^'{_FORMULA}", r"\1", regex=True)
    return frame
