"""Missing codes: values such as 99 that stand for "no answer".

A code becomes a missing value if the user declares it, if its label says so, or if PISA's codebook
lists it. A value that merely looks like a code is never changed: an error asks the user about it.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.coerce import coerce
from pisalab.datasets.conventions import PISA, Conventions
from pisalab.datasets.cycles import Cycles
from pisalab.datasets.lookalikes import lookalikes
from pisalab.datasets.names import find_column, rejoin_names
from pisalab.errors import InputError
from pisalab.files.cells import as_number, as_text, fold
from pisalab.files.formats.source import Variable

#: For each column, the values that the user's ``missing`` declares, as text in lower case.
DeclaredMissing = dict[str, set[str]]
#: Declared in place of a code, it says that the column's values are all real.
NONE = "none"
#: The value labels that mean "no answer", as `fold` gives them.
NO_ANSWER = {"missing", "miss", "mis", "system missing", "missing value", "m/r", "n/a", "invalid"}
NO_ANSWER |= {"valid skip", "not reached", "not applicable", "logically not applicable"}
NO_ANSWER |= {"no response", "no answer", "not answered", "refused", "not administered"}
NO_ANSWER |= {"omitted", "omitted or invalid", "keine angabe", "fehlend", "cevapsiz", "kayip"}
#: The words of the question about a suspected code, by which it differs from other errors.
IF_NO_ANSWER = "If such values mean no answer"
_HIGHEST_SHORT_CODE = 9


class CycleRows(NamedTuple):
    """The rows of a file that are from one cycle, and so share their missing codes."""

    rows: pd.Series  # True for each of them
    cycles: Cycles  # those that they may come from; none if they are not an assessment's
    is_certain: bool  # whether they surely come from one of those


def parse_declared_missing(missing: Any, names: list[str]) -> DeclaredMissing:
    """What the parameter ``missing`` declares of each column: ``99`` of all, ``age=99`` of one.

    >>> parse_declared_missing("age=99", ["AGE", "score"])
    {'AGE': {'99'}, 'score': set()}
    """
    declared_missing: DeclaredMissing = {name: set() for name in names}
    for item in rejoin_names(_declarations(missing), names):
        column, equals_sign, value = item.rpartition("=")
        columns = [find_column(column.strip(), names, "missing")] if equals_sign else names
        for name in columns:
            declared_missing[name].add(fold(value.strip()))
    return declared_missing


def find_missing_codes(
    column: pd.Series,
    variable: Variable,
    declared_missing: set[str],
    part: CycleRows,
    refuse_lookalikes: bool,
) -> list[Any]:
    """The values in these rows that are missing codes, by the user, their labels or the codebook."""
    declared_codes = declared_missing - {NONE}
    is_design = any(cycle.matches("design", variable.name) for cycle in part.cycles)
    only_declared_count = is_design or NONE in declared_missing
    if only_declared_count and not declared_codes:
        return []

    if not part.rows.all():
        column = column[part.rows]
    if only_declared_count:
        values = _distinct(column)
        return values[_is_among(values, declared_codes)].tolist()

    labelled_codes = [code for code, label in variable.codes.items() if means_no_answer(label)]
    codebook_codes = _codebook_codes(variable.name, part.cycles)
    codes = []
    if declared_codes or labelled_codes or codebook_codes:
        values = _distinct(column)
        codes = values[_is_among(values, declared_codes) | values.isin(labelled_codes)].tolist()
    if codebook_codes:
        candidates = values[_is_among(values, codebook_codes) & ~values.isin(codes)]
        file_marks_codes = variable.declares_missing or bool(labelled_codes)
        codes += _confirmed_by_codebooks(candidates, variable, part, file_marks_codes)

    if refuse_lookalikes and is_numeric_dtype(column) and not variable.declares_missing:
        numbers = column.to_numpy(float, na_value=np.nan)
        answers = numbers[~np.isnan(numbers) & ~np.isin(numbers, codes)]
        _refuse_lookalikes(answers, variable, part, in_codebook=bool(codebook_codes))
    return codes


def _distinct(column: pd.Series) -> pd.Series:
    return pd.Series(column.unique()).dropna()


def _declarations(missing: Any) -> list[str]:
    """The parameter as items like ``99`` and ``age=99``. An empty list of codes means `NONE`."""
    if missing is None:
        return []
    if not isinstance(missing, Mapping):
        return coerce("missing", missing, list[str]) or [NONE]
    items = []
    for name, values in missing.items():
        codes = coerce("missing", values, list[str]) or [NONE]
        items += [f"{name}={code}" for code in codes]
    return items


def means_no_answer(label: str) -> bool:
    """Whether a value label says that its code is a missing value."""
    return fold(label.strip(" .()[]<>-")) in NO_ANSWER


def _codebook_codes(name: str, cycles: Cycles) -> set[str]:
    """The missing codes that any of these cycles has for the variable."""
    return {code for cycle in cycles for code in cycle.missing_codes(name)}


def _is_among(values: pd.Series, codes: Collection[str]) -> pd.Series:
    """Which values are these codes, as text or as numbers: ``07`` is 7."""
    numbers = [number for number in map(as_number, codes) if pd.notna(number)]
    if is_numeric_dtype(values):
        return values.isin(numbers)
    is_code = values.map(fold).isin([fold(code) for code in codes])
    if numbers:
        is_code = is_code | values.map(as_number).isin(numbers)
    return is_code


def _lists_any(cycle: Conventions, name: str, values: list[Any]) -> bool:
    """Whether the cycle's codebook has any of these values as a missing code of the variable."""
    return bool(_is_among(pd.Series(values), cycle.missing_codes(name)).any())


def _confirmed_by_codebooks(
    candidates: pd.Series, variable: Variable, part: CycleRows, file_marks_codes: bool
) -> list[Any]:
    """Of the values that are a code in some cycle, those that are an answer in no possible cycle.

    Any other candidate is an answer if the file labels it, or marks its codes and not this one.
    If the file does neither, the user is asked.
    """
    name = variable.name
    cycles = [cycle for cycle in part.cycles if cycle.missing_codes(name)]
    confirmed = []
    disputed = []
    for value in candidates:
        other_cycles = [cycle for cycle in cycles if not _lists_any(cycle, name, [value])]
        is_never_an_answer = all(cycle.rules_out(name, as_number(value)) for cycle in other_cycles)
        if part.is_certain and is_never_an_answer:
            confirmed.append(value)
        elif not file_marks_codes and value not in variable.codes:
            disputed.append(value)
    if disputed:
        years = [str(cycle.year) for cycle in cycles if _lists_any(cycle, name, disputed)]
        reason = f"which means no answer in PISA {', '.join(years)}. Set year to the file's cycle"
        raise _question_about(name, sorted(disputed), reason)
    return confirmed


def _refuse_lookalikes(
    answers: np.ndarray, variable: Variable, part: CycleRows, in_codebook: bool
) -> None:
    """Ask the user about any of the remaining values that look like missing codes."""
    suspects = lookalikes(answers, list(variable.codes), part.is_certain)
    if suspects and in_codebook:
        # A codebook vouches for every value, except negative ones and another cycle's long codes.
        codes = map(as_number, _codebook_codes(variable.name, PISA))
        long_codes = {code for code in codes if code > _HIGHEST_SHORT_CODE}
        suspects = [value for value in suspects if value < 0 or value in long_codes]
    if suspects:
        reason = "apart from its other values, as a missing code is"
        raise _question_about(variable.name, suspects, reason)


def _question_about(name: str, suspects: list[Any], reason: str) -> InputError:
    """The error that asks whether these values are codes, with the setting for either answer."""
    values = [as_text(value) for value in suspects]
    declaration = ",".join(f"{name}={value}" for value in values)
    return InputError(
        f"Column {name} holds {', '.join(values)}, {reason}. "
        f"{IF_NO_ANSWER}, set missing to {declaration}. "
        f"If they are real values, set missing to {name}={NONE}."
    )
