"""Reading a file, a registered name or a DataFrame as a plain table."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from pisalab.coerce import coerce
from pisalab.datasets.cleaning import INFERRED, NUMBERS, TEXT, read_clean, refuse_unreadable
from pisalab.datasets.missing_codes import parse_declared_missing
from pisalab.datasets.names import find_columns
from pisalab.datasets.reader import Data, Reader


def read_table(
    path_or_name: Data,
    columns: Iterable[str] | None = None,
    country: str | None = None,
    *,
    encoding: str | None = None,
    missing: Any = None,
    text: Iterable[str] = (),
    numbers: Iterable[str] = (),
    sheet: str | None = None,
    year: int | None = None,
) -> pd.DataFrame:
    """These columns of a file, a name or a DataFrame, for one country's rows, in file order.

    ``missing`` lists the missing codes, as ``99`` or ``"age=99"``; ``"none"`` says that
    numbers such as 99 are data. ``year`` is PISA's cycle, whose codebook gives its missing codes.
    The columns in ``text`` may mix numbers and words, and in ``numbers`` ``08`` is 8.

    ``attrs`` holds the ``labels``, the ``value_labels``, the ``orders`` of factors' levels, how
    many ``missing_codes`` became NaN, and what was decided in the ``reading``.

    >>> frame = read_table(pd.DataFrame({"age": [14, 15, 99]}), missing="age=99")
    >>> frame.age.tolist(), frame.attrs["reading"]
    ([14.0, 15.0, nan], {'codes blanked': {'age': ['99']}})
    """
    reader = Reader(path_or_name, encoding, sheet)
    kinds = _kinds(reader.names, columns, text, numbers)
    declared_missing = parse_declared_missing(missing, reader.names)
    year = coerce("year", year, int | None)
    table = read_clean(reader, kinds, declared_missing, country=country, year=year)
    refuse_unreadable(table, kinds)
    table.frame.attrs = table.notes
    return table.frame


def _kinds(
    names: list[str], columns: Iterable[str] | None, text: Iterable[str], numbers: Iterable[str]
) -> dict[str, str]:
    """The columns to read, each with the kind of values that it is to hold."""
    wanted = names if columns is None else find_columns(columns, names, "columns")
    text_columns = find_columns(text, names, "text")
    numeric_columns = find_columns(numbers, names, "numbers")
    kinds = {}
    for name in wanted:
        if name in numeric_columns:
            kinds[name] = NUMBERS
        elif name in text_columns:
            kinds[name] = TEXT
        else:
            kinds[name] = INFERRED
    return kinds
