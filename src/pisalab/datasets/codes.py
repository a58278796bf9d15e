"""Numbers that stand for "no answer": PISA's own, the user's, and those that look like one."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pisalab.coerce import coerce
from pisalab.datasets import pisa
from pisalab.datasets.roles import find
from pisalab.errors import InputError

NONE = "none"
INDEX_REACH = 20  # no index comes near this, so in one every run of nines is a code
_LABELS = re.compile(
    r"valid skip|not reached|not applicable|invalid|no response|missing|miss|n/a", re.IGNORECASE
)
_GRADE = "ST01Q01"  # 7, 8 and 9 are answers
_SMALL_SCALES = {*pisa.GENDER_COLUMNS, "IMMIG", "REPEAT", "FAMSTRUC", "ISCEDL", "ISCEDD", "ISCEDO"}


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
    for item in items:
        column, equals, value = item.rpartition("=")
        for name in [find(column.strip(), names, "missing")] if equals else names:
            said[name].add(value.strip().casefold())
    return said


def numbers(words: Iterable[str]) -> list[float]:
    return pd.to_numeric(pd.Series(list(words), dtype=object), errors="coerce").dropna().tolist()


def pisa_codes(column: pd.Series, labels: dict[Any, str], recent: bool) -> list[float]:
    """The values that are PISA's missing codes: by their labels, or else by their shape.

    From 2015 on a variable's codes are 5–9, 95–99, 995–999 and so on, the first such run above
    its scale. Before, they are the last three of a run.
    """
    name, values = str(column.name).upper(), np.unique(column.dropna())
    if pisa.is_design(name) or not len(values):
        return []
    if labels:
        return [value for value in values if _LABELS.fullmatch(labels.get(value, ""))]
    if codes := _run_of_nines(values):
        rest = values[: -len(codes)]
        if codes[0] < 1000 and pisa.domain_of(name):  # a score of 995 is rare, but possible
            return []
        lower = _run_of_nines(rest)
        if lower and rest[: -len(lower)].max(initial=0) < INDEX_REACH:
            return lower + codes
        return codes if rest.max(initial=0) < 0.92 * codes[0] else []
    if set(values) <= set(range(10)) and _has_one_digit_codes(name, values, recent):
        return values[values >= (5 if recent else 7)].tolist()
    return []


def _has_one_digit_codes(name: str, values: np.ndarray, recent: bool) -> bool:
    """A question with few answers has them. One that counts something runs on without a gap."""
    if name in _SMALL_SCALES:
        return True
    question = re.match(r"(ST|IC|EC|PA|WB|FL)\d+Q", name) and name != _GRADE
    schooling = not recent and re.fullmatch("[HMF]ISCED", name)
    counts = recent and {5, 6, 7} <= set(values) and 4 in values
    return bool(question or schooling) and values[-1] >= 7 and not counts


def refuse_lookalikes(column: pd.Series) -> None:
    """Stop at a 99, 999 or −99 that sits far outside the rest of its column."""
    for sign in (1, -1):
        values = np.unique(sign * column.dropna())
        codes = _run_of_nines(values)
        if not codes or len(codes) == len(values):
            continue
        rest = sign * column[sign * column < codes[0]]
        gap = codes[0] - rest.max()
        if gap > codes[0] / 2 or (gap > codes[0] / 5 and gap > 3 * rest.std()):
            name, code = column.name, f"{sign * codes[-1]:.0f}"
            raise InputError(
                f"Column {name} holds {code}, far outside its other values "
                f"({(sign * rest).min():g} "
                f"to {(sign * rest).max():g}). If that means no answer, set missing to "
                f"{name}={code}. "
                f"If it is a real value, set missing to {name}={NONE}."
            )


def _run_of_nines(values: np.ndarray) -> list[float]:
    """The highest of the sorted values, as far as they look like 95–99, 995–999 and so on."""
    codes: list[float] = []
    for value in values[::-1]:
        same_run = not codes or codes[-1] - value < 5
        if not (same_run and re.fullmatch(r"9+[5-9]", f"{value:.15g}")):
            break
        codes.append(value)
    return codes[::-1]
