"""From a file, a name or a DataFrame to a table of numbers and text, with gaps as NaN."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.coerce import coerce
from pisalab.datasets import codes, cycles
from pisalab.datasets.names import find_all
from pisalab.datasets.reader import Data, Reader
from pisalab.errors import InputError
from pisalab.files import cells
from pisalab.files.formats.source import Variable


class Table(NamedTuple):
    """Cleaned columns, each row's year or 0, the ``attrs``, and why other columns are left out."""

    frame: pd.DataFrame
    years: pd.Series
    notes: dict[str, Any]
    unreadable: dict[str, str]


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
    reader = Reader(path_or_name, encoding, sheet)
    names = reader.names
    kinds = dict.fromkeys(names if columns is None else find_all(columns, names, "columns"), "")
    for kind, listed in {"text": text, "numbers": numbers}.items():
        kinds |= {name: kind for name in find_all(listed, names, kind) if name in kinds}
    said = codes.declared(missing, names)
    table = clean(reader, kinds, country, said, coerce("year", year, int | None))
    for problem in table.unreadable.values():
        raise InputError(problem)
    table.frame.attrs = table.notes
    return table.frame


def variables(
    path_or_name: Data, *, encoding: str | None = None, sheet: str | None = None
) -> pd.DataFrame:
    """Each column's ``name``, ``label`` and ``codes``, from the file's header alone.

    >>> variables("stand-in").name[:2].tolist()
    ['CNT', 'CNTSCHID']
    """
    header = Reader(path_or_name, encoding, sheet).variables.values()
    return pd.DataFrame(header, columns=Variable._fields).iloc[:, :3]


def clean(
    reader: Reader,
    kinds: dict[str, str],
    country: str | None,
    said: dict[str, set[str]],
    year: int | None,
    likely: int = 0,
) -> Table:
    """The columns in ``kinds``, each as ``text``, as ``numbers`` or as its cells suggest.

    ``year`` is the user's, and the ``likely`` one holds only if the file tells no other.
    """
    for name in [name for name in kinds if reader.names.count(name) > 1]:
        raise InputError(f"The file has two columns named {name}. Rename one of them.")
    known = reader.known or cycles.resembled(reader.names, year)
    dating = reader.dating if known else []
    raw = reader.rows(list(dict.fromkeys([*kinds, *dating])), country)
    notes, raw.attrs = raw.attrs, {}  # pandas would copy them at every operation
    years = cycles.years(raw[dating], known, year or reader.year() or likely)
    _check_year(year, years, known)
    parts = [
        codes.Part(years == y, cycles.possible(known, reader.names, y), bool(reader.known or y))
        for y in (years.unique() if known else [0])
    ]
    columns, unreadable = {}, {}
    for name, kind in kinds.items():
        try:
            variable, style = reader.variables[name], notes.get("style")
            columns[name] = _column(raw[name], variable, said.get(name, set()), kind, parts, style)
        except InputError as error:
            unreadable[name] = str(error)
    reading = {"encoding": reader.options.encoding} | notes.get("reading", {})
    frame = pd.DataFrame(columns, raw.index)
    notes = _notes([reader.variables[name] for name in columns], raw, frame, reading)
    return Table(frame.reset_index(drop=True), years.reset_index(drop=True), notes, unreadable)


def _check_year(year: int | None, years: pd.Series, known: cycles.Cycles) -> None:
    if year and known and year not in (listed := [cycle.year for cycle in known]):
        raise InputError(f"year must be one of {', '.join(map(str, listed))}, not {year}.")
    if year and not (years == year).any():
        raise InputError(f"year is {year}, but the file says {years.iloc[0]}.")


def _column(
    column: pd.Series,
    variable: Variable,
    said: set[str],
    kind: str,
    parts: list[codes.Part],
    style: cells.Style | None,
) -> pd.Series:
    """A column as floats or as text, without its missing codes."""
    is_checked = kind != "text" or parts[0].is_certain
    if not is_numeric_dtype(column):
        if parts[0].is_certain and codes.NONE not in said:
            said = said | codes.NO_ANSWER  # an export may hold the labels in place of the codes
        if any(c.has(p, variable.name) for c in parts[0].cycles for p in ("categories", "design")):
            kind = kind or "text"
        if (column.dtype != object or variable.codes) and kind != "numbers":
            column = column.astype("str")
        else:  # only a sheet has a style, and has its words tidied
            parsed = cells.parse(column, said - {codes.NONE}, kind, style or cells.Style())
            column = parsed if style or is_numeric_dtype(parsed) else column.astype("str")
    for part in parts:
        if found := codes.no_answers(column, variable, said, part, is_checked):
            column = column.mask(part.rows & column.isin(found))
    return column


def _notes(
    described: list[Variable], raw: pd.DataFrame, frame: pd.DataFrame, reading: dict[str, Any]
) -> dict[str, dict]:
    changed = [name for name in frame if frame[name].count() < raw[name].count()]
    lost = {name: raw[name][frame[name].isna()].dropna() for name in changed}
    texts = {name: [*map(cells.as_text, values)] for name, values in lost.items()}
    blanked = {n: [t for t in ts if t.casefold() not in cells.BLANKS] for n, ts in texts.items()}
    listed = {name: sorted(set(values)) for name, values in blanked.items() if values}
    return {
        "labels": {variable.name: variable.label for variable in described if variable.label},
        "value_labels": {variable.name: variable.codes for variable in described if variable.codes},
        "missing_codes": {name: len(blanked[name]) for name in listed},
        "reading": {
            k: value for k, value in (reading | {"codes blanked": listed}).items() if value
        },
    }
