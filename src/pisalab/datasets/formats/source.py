"""What every format offers, and the limits that all of them keep."""

from pathlib import Path
from typing import Any, NamedTuple, Protocol

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.errors import InputError

#: Five times or more what the OECD's largest student file has.
LIMITS = {"bytes": 20_000_000_000, "rows": 5_000_000, "columns": 10_000}

Filter = tuple[str, str] | None  # a column, and the value in capitals that a row must have


class Variable(NamedTuple):
    name: str
    label: str
    codes: dict[Any, str]
    declares_missing: bool = False


class Source(Protocol):
    def variables(self) -> list[Variable]:
        """The columns in file order."""

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        """The rows in file order. Columns of type ``object`` hold cells as they were typed."""


def check_limit(path: Path, what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise InputError(
            f"{path.name} is past the limit of {LIMITS[what]:,} {what}. Save the countries and "
            "variables that you need as a file of their own."
        )


def select(frame: pd.DataFrame, columns: list[str], only: Filter) -> pd.DataFrame:
    """`Source.read` for a table that is in memory."""
    rows = frame[only[0]].astype("str").str.strip().str.upper() == only[1] if only else slice(None)
    return plain(frame.loc[rows, columns].reset_index(drop=True))


def plain(frame: pd.DataFrame) -> pd.DataFrame:
    """Every column as floats or as text, with NaN for a gap and for blank text."""
    return pd.DataFrame({name: _plain(column) for name, column in frame.items()})


def _plain(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype == object:
        column = column.astype(object).convert_dtypes()
    if not is_numeric_dtype(column):
        return column.astype("str").str.strip().replace("", None)
    return column.astype(float).mask(column.isna())  # R's NA is a NaN on which NumPy would warn
