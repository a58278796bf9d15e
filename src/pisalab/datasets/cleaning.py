"""From columns as a file holds them to columns of numbers or of text, with NaN for missing codes."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.datasets.conventions import PISA
from pisalab.datasets.cycles import Cycles, possible_cycles, read_years, resembles_pisa
from pisalab.datasets.missing_codes import (
    NO_ANSWER,
    NONE,
    CycleRows,
    DeclaredMissing,
    find_missing_codes,
)
from pisalab.datasets.names import distinct_names
from pisalab.datasets.reader import Reader
from pisalab.errors import InputError
from pisalab.files import cells
from pisalab.files.formats.source import Variable

# The *kinds* of column, in the words that `cells.parse` takes.
NUMBERS = "numbers"  # 08 is the number 8, and not an id
TEXT = "text"  # numbers and words may be mixed
NAMES = "names"  # as TEXT, and the class 7.10 is not the class 7.1
INFERRED = ""  # whichever its cells suggest

#: For some columns, the number that each word stands for, by the word's spelling.
Words = dict[str, dict[str, float]]


class Table(NamedTuple):
    """Clean columns, with what was learnt in reading them."""

    frame: pd.DataFrame
    years: pd.Series  # each row's cycle, or 0 where that is unknown
    notes: dict[str, Any]  # labels, value_labels, orders, missing_codes and reading
    unreadable: dict[str, str]  # the columns that are not in the frame, each with the reason
    row_numbers: pd.Index  # of the frame's rows in the file


def read_clean(
    reader: Reader,
    kinds: dict[str, str],
    declared_missing: DeclaredMissing,
    country: str | None = None,
    year: int | None = None,
    fallback_year: int = 0,
    words: Words | None = None,
) -> Table:
    """Read the columns that ``kinds`` names, and clean each as that kind.

    ``year`` is the user's. ``fallback_year`` holds only if neither the user nor the file gives one.
    """
    _refuse_duplicate_names(reader, kinds)
    cycles = reader.cycles
    if not cycles and resembles_pisa(reader.names, year):
        cycles = PISA
    cycle_columns = reader.cycle_columns if cycles else []

    extra_columns = [name for name in cycle_columns if name not in kinds]
    raw = reader.rows([*kinds, *extra_columns], country)
    style = raw.attrs.get("style")
    reading = {"encoding": reader.options.encoding} | raw.attrs.get("reading", {})
    raw.attrs = {}  # pandas would copy them at every operation

    years = read_years(raw[cycle_columns], cycles, default=year or reader.year() or fallback_year)
    if year:
        _check_year(year, years, cycles)
    parts = _rows_by_cycle(reader, cycles, years)

    columns = {}
    unreadable = {}
    for name, kind in kinds.items():
        variable = reader.variables[name]
        declared = declared_missing.get(name, set())
        column = raw[name]
        if kind == NAMES and style is not None and _may_have_lost_spelling(column):
            column = reader.as_typed([name])[name].reindex(raw.index)
        if words and name in words:
            column = _with_numbers_for_words(column, words[name])
        try:
            columns[name] = _clean_column(column, variable, kind, declared, parts, style)
        except InputError as error:
            unreadable[name] = str(error)

    frame = pd.DataFrame(columns, raw.index)
    notes = _notes(reader, raw, frame, reading)
    frame = frame.reset_index(drop=True)
    return Table(frame, years.reset_index(drop=True), notes, unreadable, raw.index)


def refuse_unreadable(table: Table, names: Iterable[str]) -> None:
    """Stop once, with the reason for each of these columns that could not be read."""
    reasons = [table.unreadable[name] for name in distinct_names(names) if name in table.unreadable]
    if reasons:
        raise InputError("\n".join(reasons))


def _may_have_lost_spelling(column: pd.Series) -> bool:
    """Whether typed names came as floats with decimals, or with more digits than a float holds."""
    if not is_numeric_dtype(column):
        return not column.dropna().map(type).eq(str).all()
    return bool(((column % 1 > 0) | (column.abs() >= cells.LARGEST_EXACT)).any())


def _with_numbers_for_words(column: pd.Series, number_of_word: dict[str, float]) -> pd.Series:
    if is_numeric_dtype(column):
        return column
    cell_of = {}
    for cell in column.dropna().unique():
        number = number_of_word.get(cells.spelling(cell))
        cell_of[cell] = cell if number is None else number
    return column.map(cell_of).astype(object)


def _refuse_duplicate_names(reader: Reader, kinds: dict[str, str]) -> None:
    for name in kinds:
        if reader.names.count(name) > 1:
            raise InputError(f"The file has two columns named {name}. Rename one of them.")


def _check_year(year: int, years: pd.Series, cycles: Cycles) -> None:
    """Refuse a year in which the assessment had no cycle, or of which the file has no rows."""
    cycle_years = [cycle.year for cycle in cycles]
    if cycles and year not in cycle_years:
        raise InputError(f"year must be one of {', '.join(map(str, cycle_years))}, not {year}.")
    if not (years == year).any():
        raise InputError(f"year is {year}, but the file says {years.iloc[0]}.")


def _rows_by_cycle(reader: Reader, cycles: Cycles, years: pd.Series) -> list[CycleRows]:
    """The rows of each year apart, since each cycle has different missing codes."""
    if not cycles:
        return [CycleRows(pd.Series(True, years.index), cycles=(), is_certain=False)]
    parts = []
    for year in years.unique():
        possible = possible_cycles(cycles, reader.names, year)
        is_certain = bool(reader.cycles or year)  # or else the file only resembles PISA's
        parts.append(CycleRows(years == year, possible, is_certain))
    return parts


def _clean_column(
    column: pd.Series,
    variable: Variable,
    kind: str,
    declared_missing: set[str],
    parts: list[CycleRows],
    style: cells.Style | None,
) -> pd.Series:
    """A column as floats or as text, without its missing codes."""
    if (
        is_numeric_dtype(column) and column.count() == 0
    ):  # as half of a PISA file is for one country
        return column
    is_assessment = parts[0].is_certain
    refuse_lookalikes = is_assessment or kind not in (TEXT, NAMES)
    if not is_numeric_dtype(column):
        if is_assessment and NONE not in declared_missing:
            # An export may hold the labels in place of the codes.
            declared_missing = declared_missing | NO_ANSWER
        if kind == INFERRED and _is_category_or_id(variable.name, parts[0].cycles):
            kind = TEXT
        column = _numbers_or_text(column, variable, kind, declared_missing, style)
    if is_numeric_dtype(column):
        variable = _with_numeric_codes(variable)

    for part in parts:
        codes = find_missing_codes(column, variable, declared_missing, part, refuse_lookalikes)
        if codes:
            column = column.mask(part.rows & column.isin(codes))
    return column


def _with_numeric_codes(variable: Variable) -> Variable:
    """The variable with its value labels keyed by numbers, where the file keys them by text."""
    labels = {}
    for code, label in variable.codes.items():
        if not isinstance(code, str):
            labels[code] = label
        elif cells.is_number(code):
            labels[cells.as_number(code)] = label
    return variable._replace(codes=labels)


def _is_category_or_id(name: str, cycles: Cycles) -> bool:
    return any(
        cycle.matches("categories", name) or cycle.matches("design", name) for cycle in cycles
    )


def _numbers_or_text(
    column: pd.Series,
    variable: Variable,
    kind: str,
    declared_missing: set[str],
    style: cells.Style | None,
) -> pd.Series:
    """Turn cells into numbers if that is what they are, and into text otherwise."""
    is_stored_as_text = column.dtype != object or bool(variable.codes)
    if is_stored_as_text and kind != NUMBERS:
        return column.astype("str")
    parsed = cells.parse(column, declared_missing - {NONE}, kind, style or cells.Style())
    is_sheet = style is not None  # people type into those, so their words are tidied
    if is_sheet or is_numeric_dtype(parsed):
        return parsed
    return column.astype("str")


def _notes(
    reader: Reader, raw: pd.DataFrame, frame: pd.DataFrame, reading: dict[str, Any]
) -> dict[str, dict]:
    """The labels of the clean columns, and a record of what cleaning did to the raw ones."""
    counts = {}
    distinct_codes = {}
    for name in frame:
        codes = _blanked_codes(raw[name], frame[name])
        if codes:
            counts[name] = len(codes)
            distinct_codes[name] = sorted(set(codes))
    reading = reading | {"codes blanked": distinct_codes}
    variables = []
    for name in frame:
        variable = reader.variables[name]
        is_numeric = is_numeric_dtype(frame[name])
        variables.append(_with_numeric_codes(variable) if is_numeric else variable)
    return {
        "labels": {variable.name: variable.label for variable in variables if variable.label},
        "value_labels": {variable.name: variable.codes for variable in variables if variable.codes},
        "orders": {variable.name: variable.order for variable in variables if variable.order},
        "missing_codes": counts,
        "reading": {topic: decision for topic, decision in reading.items() if decision},
    }


def _blanked_codes(raw: pd.Series, clean: pd.Series) -> list[str]:
    """The text of each cell that became a missing value, unless it was blank all along."""
    if clean.count() == raw.count():
        return []
    lost = raw[clean.isna()].dropna()
    texts = map(cells.as_text, lost)
    return [text for text in texts if not cells.is_blank(text)]
