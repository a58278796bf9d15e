"""Values that stand for "no answer". What is known becomes a gap; what is suspected, a question."""

from collections.abc import Collection, Mapping
from itertools import chain
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.coerce import coerce
from pisalab.datasets.cells import as_number, as_text
from pisalab.datasets.conventions import CYCLES, is_design
from pisalab.datasets.cycles import Part
from pisalab.datasets.formats.source import Variable
from pisalab.datasets.lookalikes import lookalikes
from pisalab.datasets.names import find, rejoined
from pisalab.errors import InputError

NONE = "none"
#: The labels that say of a value that it is no answer.
NO_ANSWER = {"missing", "miss", "mis", "system missing", "missing value", "m/r", "n/a", "invalid"}
NO_ANSWER |= {"valid skip", "not reached", "not applicable", "logically not applicable"}
NO_ANSWER |= {"no response", "no answer", "not answered", "refused", "not administered"}
NO_ANSWER |= {"omitted", "omitted or invalid", "keine angabe", "fehlend", "cevapsız", "kayıp"}


def declared(missing: Any, names: list[str]) -> dict[str, set[str]]:
    """For each column, what ``missing`` says of it: ``99`` speaks of all, ``age=99`` of one."""
    if isinstance(missing, Mapping):
        items = [
            f"{name}={value}"
            for name, values in missing.items()
            for value in coerce("missing", values, list[str]) or [NONE]
        ]
    else:
        items = [] if missing is None else coerce("missing", missing, list[str]) or [NONE]
    said: dict[str, set[str]] = {name: set() for name in names}
    for item in rejoined(items, names):
        column, equals, value = item.rpartition("=")
        for name in [find(column.strip(), names, "missing")] if equals else names:
            said[name].add(value.strip().casefold())
    return said


def no_answers(
    column: pd.Series, variable: Variable, said: set[str], part: Part, is_quantity: bool
) -> list[Any]:
    """The values in these rows that the user, their labels or the codebooks call gaps."""
    values = pd.Series((column := column[part.rows]).dropna().unique())
    gaps = _among(values, said - {NONE})
    if NONE in said or is_design(variable.name, part.cycles):
        return values[gaps].tolist()
    labelled = [code for code, words in variable.codes.items() if _says_no_answer(words)]
    found = values[gaps | values.isin(labelled)].tolist()
    if books := {c.year: codes for c in part.cycles if (codes := c.codes(variable.name))}:
        listed = values[_among(values, {*chain(*books.values())}) & ~values.isin(found)]
        is_explained = variable.declares_missing or bool(labelled)
        found += _by_codebook(listed, variable, books, part.is_certain, is_explained)
    if is_quantity and is_numeric_dtype(column) and not variable.declares_missing:
        _refuse_lookalikes(
            column[column.notna() & ~column.isin(found)], variable, part, bool(books)
        )
    return found


def _refuse_lookalikes(column: pd.Series, variable: Variable, part: Part, is_listed: bool) -> None:
    """A codebook vouches for every value, except negative ones and another cycle's long codes."""
    suspects = lookalikes(column, list(variable.codes), part.is_certain)
    if suspects and is_listed:
        others = {as_number(code) for cycle in CYCLES for code in cycle.codes(variable.name) or []}
        suspects = [value for value in suspects if value < 0 or (value > 9 and value in others)]
    if suspects:
        raise _question(
            variable.name, suspects, "apart from its other values, as a missing code is"
        )


def _says_no_answer(label: str) -> bool:
    return label.strip(" .()[]<>-").casefold() in NO_ANSWER


def _among(values: pd.Series, codes: Collection[str]) -> pd.Series:
    """Which values are these codes, as text or as numbers: ``07`` is 7."""
    if not codes:
        return pd.Series(False, values.index)
    numbers = [number for code in codes if pd.notna(number := as_number(code))]
    if is_numeric_dtype(values):
        return values.isin(numbers)
    return values.str.casefold().isin([*map(str.casefold, codes)]) | values.map(as_number).isin(
        numbers
    )


def _by_codebook(
    listed: pd.Series,
    variable: Variable,
    books: dict[int, list[str]],
    is_certain: bool,
    is_explained: bool,
) -> list[Any]:
    """The values that are codes in every possible cycle. Of the others, the file must tell."""
    if listed.empty:
        return []
    votes = pd.DataFrame({year: _among(listed, codes) for year, codes in books.items()})
    agreed = votes.all(axis=1) & is_certain
    disputed = ~agreed & ~listed.isin(list(variable.codes))
    if disputed.any() and not is_explained:
        years = ", ".join(map(str, votes.columns[votes[disputed].any()]))
        reason = (
            f"which means no answer in PISA {years}. Set year to say which cycle the file is from"
        )
        raise _question(variable.name, sorted(listed[disputed]), reason)
    return listed[agreed].tolist()


def _question(name: str, codes: list[Any], reason: str) -> InputError:
    values = [as_text(code) for code in codes]
    return InputError(
        f"Column {name} holds {', '.join(values)}, {reason}. "
        f"If such values mean no answer, set missing to {','.join(f'{name}={v}' for v in values)}. "
        f"If they are real values, set missing to {name}={NONE}."
    )
