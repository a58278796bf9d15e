"""From a file, a name or a DataFrame to a table of numbers and text, with gaps as NaN."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.coerce import coerce
from pisalab.datasets import cells, codes, cycles
from pisalab.datasets.conventions import is_category, is_design
from pisalab.datasets.formats.source import Variable
from pisalab.datasets.names import find, rejoined
from pisalab.datasets.reader import Data, Reader
from pisalab.errors import InputError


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

    ``missing`` lists values that mean a gap, as ``99`` or ``"age=99"``; ``"none"`` says that
    numbers such as 99 are data. ``year`` is PISA's cycle, whose codebook gives its missing codes.
    The columns in ``text`` may mix numbers and words, and in ``numbers`` ``08`` is 8.

    ``attrs`` holds the ``labels``, the ``value_labels``, how many ``missing_codes`` became gaps,
    and what was decided in the ``reading``.

    >>> frame = read_table(pd.DataFrame({"age": [14, 15, 99]}), missing="age=99")
    >>> frame.age.tolist(), frame.attrs["reading"]
    ([14.0, 15.0, nan], {'codes blanked': {'age': ['99']}})
    """
    reader, year = Reader(path_or_name, encoding, sheet), coerce("year", year, int | None)
    names = [variable.name for variable in reader.variables]
    wanted, roles = _wanted(columns, names), _roles(text, numbers, names)
    known = cycles.recognized(names) or cycles.resembled(names, year)
    dating = cycles.cycle_columns(names) if known else []
    raw = reader.rows(list(dict.fromkeys(wanted + dating)), country)
    notes, raw.attrs = raw.attrs, {}  # pandas would copy them at every operation
    parts, said = cycles.parts(raw, known, names, year), codes.declared(missing, names)
    described = [reader.variables[names.index(name)] for name in wanted]
    cleaned = {
        v.name: _clean(
            raw[v.name], v, said[v.name], roles.get(v.name, ""), parts, notes.get("style")
        )
        for v in described
    }
    frame = pd.DataFrame(cleaned).reset_index(drop=True)
    blanked = {name: _blanked(raw[name], column) for name, column in cleaned.items()}
    frame.attrs = _notes(described, blanked, {"encoding": encoding} | notes.get("reading", {}))
    return frame


def variables(
    path_or_name: Data,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    year: int | None = None,
) -> pd.DataFrame:
    """Each column's ``name``, ``label`` and ``codes``, from the file's header alone.

    It takes the options of `read_table`, though the header does not depend on the ``year``.
    """
    header = Reader(path_or_name, encoding, sheet).variables
    return pd.DataFrame(header, columns=Variable._fields).iloc[:, :3]


def _wanted(columns: Iterable[str] | None, names: list[str]) -> list[str]:
    asked = names if columns is None else rejoined(coerce("columns", columns, list[str]), names)
    wanted = list(dict.fromkeys(find(name, names, "columns") for name in asked))
    for name in wanted:
        if names.count(name) > 1:
            raise InputError(f"The file has two columns named {name}. Rename one of them.")
    return wanted


def _roles(text: Iterable[str], numbers: Iterable[str], names: list[str]) -> dict[str, str]:
    return {
        find(name, names, role): role
        for role, listed in (("text", text), ("numbers", numbers))
        for name in rejoined(coerce(role, listed, list[str]), names)
    }


def _clean(
    column: pd.Series,
    variable: Variable,
    said: set[str],
    role: str,
    parts: list[cycles.Part],
    style: cells.Style | None,
) -> pd.Series:
    """A column as floats or as text, without its missing codes."""
    known, is_quantity = parts[0].cycles, role != "text"
    if known and not is_numeric_dtype(column):
        if parts[0].is_certain and codes.NONE not in said:
            said = said | codes.NO_ANSWER  # an export may hold the labels in place of the codes
        if is_category(variable.name, known) or is_design(variable.name, known):
            role = role or "text"
    column = _typed(column, variable, said - {codes.NONE}, role, style)
    for part in parts:
        if found := codes.no_answers(column, variable, said, part, is_quantity):
            column = column.mask(part.rows & column.isin(found))
    return column


def _typed(
    column: pd.Series, variable: Variable, gaps: set[str], role: str, style: cells.Style | None
) -> pd.Series:
    """Numbers, even if stored as text. Only a sheet has a ``style``, and has its words tidied."""
    if is_numeric_dtype(column):
        return column
    if (column.dtype != object or variable.codes) and role != "numbers":
        return column.astype("str")
    parsed = cells.parse(column, gaps, role, style or cells.Style())
    return parsed if style or is_numeric_dtype(parsed) else column.astype("str")


def _blanked(raw: pd.Series, cleaned: pd.Series) -> pd.Series:
    """The codes and words that became gaps."""
    texts = raw[raw.notna() & cleaned.isna()].map(cells.as_text).astype("str")
    return texts[~texts.str.casefold().isin(cells.BLANKS)]


def _notes(
    described: list[Variable], blanked: dict[str, pd.Series], reading: dict[str, Any]
) -> dict[str, Any]:
    blanked = {name: values for name, values in blanked.items() if len(values)}
    listed = {name: sorted(values.unique()) for name, values in blanked.items()}
    return {
        "labels": {variable.name: variable.label for variable in described if variable.label},
        "value_labels": {variable.name: variable.codes for variable in described if variable.codes},
        "missing_codes": {name: len(values) for name, values in blanked.items()},
        "reading": {
            key: value for key, value in (reading | {"codes blanked": listed}).items() if value
        },
    }
