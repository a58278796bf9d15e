"""What every format offers, and the limits that all of them keep."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

import pandas as pd
from pandas.api.types import is_integer_dtype, is_numeric_dtype

from pisalab.errors import InputError
from pisalab.files.cells import LARGEST_EXACT

#: Five times or more what the OECD's largest student file has.
LIMITS = {"bytes": 20_000_000_000, "rows": 5_000_000, "columns": 10_000}
MAX_EXPANSION = 200  # survey data shrink to between a third and a thirtieth
HARMLESS_BYTES = 100 * 2**20  # any compressed file may expand to this size, however small it is
MOST_CODES_IN_RANGE = 1000  # a wider range of user-missing values is not listed in full

Filter = tuple[str, str] | None  # a column, and the value in capitals that a row must have


class Options(NamedTuple):
    """What the user says about a file. A format ignores what does not concern it."""

    encoding: str | None = None
    sheet: str | None = None


class Variable(NamedTuple):
    """A column's name, its label, its value labels, and any missing values that it declares."""

    name: str
    label: str
    codes: dict[Any, str]
    declares_missing: bool = False
    user_missing: tuple[Any, ...] = ()  # the codes that it declares, which arrive as NaN
    order: tuple[str, ...] = ()  # a factor's levels, as the file orders them


class Source(Protocol):
    """An open file of any format, which can list its columns and read some of them."""

    def variables(self) -> list[Variable]:
        """The columns in file order."""

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        """The rows in file order, indexed by their number.

        A column holds floats, text, or as ``object`` cells that may yet be numbers. ``attrs`` may
        hold the decisions of the ``reading``, and the ``style`` of typed cells.
        """


@runtime_checkable
class TypedSource(Protocol):
    """What a CSV file and a workbook offer besides, since people type into those."""

    def as_typed(self, columns: list[str]) -> pd.DataFrame:
        """These columns' cells, for every filled row below the header, indexed by its number."""

    def percent_columns(self) -> dict[str, float]:
        """The columns that have a percent sign, each with what 100% is read as: 100 or 1."""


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


def factor_levels(levels: Iterable[Any]) -> tuple[str, ...]:
    """A factor's levels as the texts that its column is read as.

    >>> factor_levels(["low ", 2.0])
    ('low', '2')
    """
    return tuple(str(level).strip().removesuffix(".0") for level in levels)


def codes_in_range(lowest: float, highest: float, labelled: Iterable[Any]) -> list[float]:
    """The whole numbers in a range of user-missing values. Of a wide one, its ends and labels.

    >>> codes_in_range(97, 99, []), codes_in_range(-math.inf, -1, [-9.0, 1.0])
    ([97, 98, 99], [-1, -9.0])
    """
    inside = [code for code in labelled if lowest <= code <= highest]
    if highest - lowest <= MOST_CODES_IN_RANGE:
        return [*range(math.ceil(lowest), math.floor(highest) + 1), *inside]
    ends = [end for end in (lowest, highest) if abs(end) < LARGEST_EXACT]
    return [*ends, *inside]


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
        texts = factor_levels(levels)
        return column.map(dict(zip(levels, texts))).astype("str").replace("", None)
    if column.dtype == object:
        column = column.convert_dtypes()
    if is_integer_dtype(column) and (column.abs() > LARGEST_EXACT).any():
        return column.astype("str").astype(object)  # ids, of which floats would merge some
    if not is_numeric_dtype(column):
        return column.astype("str").str.strip().replace("", None).astype(object)
    return column.astype(float).mask(column.isna())  # R's NA is a NaN on which NumPy would warn
