"""Values that stand for "no answer". What is known becomes a gap; what is suspected, a question."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.coerce import coerce
from pisalab.datasets.conventions import PISA
from pisalab.datasets.cycles import Cycles
from pisalab.datasets.lookalikes import lookalikes
from pisalab.datasets.names import find, rejoined
from pisalab.errors import InputError
from pisalab.files.cells import as_number, as_text
from pisalab.files.formats.source import Variable

NONE = "none"
#: The labels that say of a value that it is no answer.
NO_ANSWER = {"missing", "miss", "mis", "system missing", "missing value", "m/r", "n/a", "invalid"}
NO_ANSWER |= {"valid skip", "not reached", "not applicable", "logically not applicable"}
NO_ANSWER |= {"no response", "no answer", "not answered", "refused", "not administered"}
NO_ANSWER |= {"omitted", "omitted or invalid", "keine angabe", "fehlend", "cevapsız", "kayıp"}


class Part(NamedTuple):
    """Rows, the cycles that they may come from, and whether they surely come from one of those."""

    rows: pd.Series
    cycles: Cycles
    is_certain: bool


def declared(missing: Any, names: list[str]) -> dict[str, set[str]]:
    """For each column, what ``missing`` says of it: ``99`` speaks of all, ``age=99`` of one."""
    if isinstance(missing, Mapping):
        lists = {name: coerce("missing", values, list[str]) for name, values in missing.items()}
        items = [f"{name}={value}" for name in lists for value in lists[name] or [NONE]]
    else:
        items = [] if missing is None else coerce("missing", missing, list[str]) or [NONE]
    said: dict[str, set[str]] = {name: set() for name in names}
    for item in rejoined(items, names):
        column, equals, value = item.rpartition("=")
        for name in [find(column.strip(), names, "missing")] if equals else names:
            said[name].add(value.strip().casefold())
    return said


def no_answers(
    column: pd.Series, variable: Variable, said: set[str], part: Part, is_checked: bool
) -> list[Any]:
    """The values in these rows that the user, their labels or the codebooks call gaps."""
    is_exempt = NONE in said or any(cycle.has("design", variable.name) for cycle in part.cycles)
    if is_exempt and said <= {NONE}:
        return []
    column = column if part.rows.all() else column[part.rows]
    values = pd.Series(column.unique()).dropna()
    gaps = _among(values, said - {NONE})
    if is_exempt:
        return values[gaps].tolist()
    labelled = [code for code, words in variable.codes.items() if _says_no_answer(words)]
    found = values[gaps | values.isin(labelled)].tolist()
    if listed := {code for cycle in part.cycles for code in cycle.codes(variable.name)}:
        held = values[_among(values, listed) & ~values.isin(found)]
        found += _by_codebook(held, variable, part, variable.declares_missing or bool(labelled))
    if is_checked and is_numeric_dtype(column) and not variable.declares_missing:
        rest = column[column.notna() & ~column.isin(found)]
        _refuse_lookalikes(rest, variable, part, bool(listed))
    return found


def _refuse_lookalikes(column: pd.Series, variable: Variable, part: Part, is_listed: bool) -> None:
    """A codebook vouches for every value, except negative ones and another cycle's long codes."""
    suspects = lookalikes(column, list(variable.codes), part.is_certain)
    if suspects and is_listed:
        others = {as_number(code) for cycle in PISA for code in cycle.codes(variable.name)}
        suspects = [value for value in suspects if value < 0 or (value > 9 and value in others)]
    if suspects:
        raise _question(
            variable.name, suspects, "apart from its other values, as a missing code is"
        )


def _says_no_answer(label: str) -> bool:
    return label.strip(" .()[]<>-").casefold() in NO_ANSWER


def _among(values: pd.Series, codes: Collection[str]) -> pd.Series:
    """Which values are these codes, as text or as numbers: ``07`` is 7."""
    numbers = [number for code in codes if pd.notna(number := as_number(code))]
    if is_numeric_dtype(values):
        return values.isin(numbers)
    as_numbers = values.map(as_number).isin(numbers) if numbers else False
    return values.str.casefold().isin([*map(str.casefold, codes)]) | as_numbers


def _by_codebook(held: pd.Series, variable: Variable, part: Part, is_explained: bool) -> list[Any]:
    """The values that are codes, and an answer in no possible cycle. Of others, the file must tell."""
    name, agreed, disputed = variable.name, [], []
    books = [cycle for cycle in part.cycles if cycle.codes(name)]
    for value in held:
        others = [
            cycle for cycle in books if not _among(held[held == value], cycle.codes(name)).any()
        ]
        if part.is_certain and all(cycle.rules_out(name, as_number(value)) for cycle in others):
            agreed.append(value)
        elif not (is_explained or value in variable.codes):
            disputed.append(value)
    if disputed:
        years = [str(c.year) for c in books if _among(pd.Series(disputed), c.codes(name)).any()]
        reason = f"which means no answer in PISA {', '.join(years)}. Set year to the file's cycle"
        raise _question(name, sorted(disputed), reason)
    return agreed


def _question(name: str, codes: list[Any], reason: str) -> InputError:
    values = [as_text(code) for code in codes]
    return InputError(
        f"Column {name} holds {', '.join(values)}, {reason}. "
        f"If such values mean no answer, set missing to {','.join(f'{name}={v}' for v in values)}. "
        f"If they are real values, set missing to {name}={NONE}."
    )
