"""What every format offers, and the limits that all of them keep."""

from pathlib import Path
from typing import Any, NamedTuple, Protocol

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.errors import InputError

#: Five times or more what the OECD's largest student file has.
LIMITS = {"bytes": 20_000_000_000, "rows": 5_000_000, "columns": 10_000}
MAX_EXPANSION = 200  # survey data shrink to between a third and a thirtieth
HARMLESS_BYTES = 100 * 2**20  # any compressed file may expand to this size, however small it is

Filter = tuple[str, str] | None  # a column, and the value in capitals that a row must have


class Options(NamedTuple):
    """What the user says about a file. A format ignores what does not concern it."""

    encoding: str | None = None
    sheet: str | None = None


class Variable(NamedTuple):
    """A column's name, its label, its value labels, and whether it declares missing values."""

    name: str
    label: str
    codes: dict[Any, str]
    declares_missing: bool = False


class Source(Protocol):
    """An open file of any format, which can list its columns and read some of them."""

    def variables(self) -> list[Variable]:
        """The columns in file order."""

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        """The rows in file order, indexed by their number.

        A column holds floats, text, or as ``object`` cells that may yet be numbers. ``attrs`` may
        hold the decisions of the ``reading``, and the ``style`` of typed cells.
        """


def check_limit(path: Path, what: str, count: int) -> None:
    """Refuse a file with more ``bytes``, ``rows`` or ``columns`` than `LIMITS` allows."""
    if count > LIMITS[what]:
        raise InputError(
            f"{path.name} is past the limit of {LIMITS[what]:,} {what}. "
            "Save the countries and variables that you need as a file of their own."
        )


def unpacked_limit(path: Path) -> int:
    """How many bytes a compressed file may expand to."""
    return max(HARMLESS_BYTES, MAX_EXPANSION * path.stat().st_size)


def matches(column: pd.Series, value: str) -> pd.Series:
    """For each row, whether it has the value of a `Filter`."""
    if is_numeric_dtype(column):
        return column == pd.to_numeric(value, errors="coerce")
    capitals = column.astype("str").str.strip().str.upper()
    return capitals.isin([value, f"{value}.0"])


def select(frame: pd.DataFrame, columns: list[str], only: Filter) -> pd.DataFrame:
    """`Source.read` for a table that is in memory."""
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    rows: pd.Series | slice = slice(None)
    if only:
        filter_name, value = only
        rows = matches(_floats_or_text(frame[filter_name]), value)
    selected = {name: _floats_or_text(frame.loc[rows, name]) for name in columns}
    return pd.DataFrame(selected, copy=False)


def _floats_or_text(column: pd.Series) -> pd.Series:
    """Floats or text, with NaN for a missing value. A factor is text even if its levels are digits."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.cat.categories
        texts = levels.astype("str").str.strip().str.removesuffix(".0")
        return column.map(dict(zip(levels, texts))).astype("str").replace("", None)
    if column.dtype == object:
        column = column.convert_dtypes()
    if not is_numeric_dtype(column):
        return column.astype("str").str.strip().replace("", None).astype(object)
    return column.astype(float).mask(column.isna())  # R's NA is a NaN on which NumPy would warn
