"""Which assessment and cycle a file's rows come from, as far as its columns and the user tell."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pisalab.datasets.cells import as_text
from pisalab.datasets.conventions import CYCLES, Conventions
from pisalab.errors import InputError

Cycles = tuple[Conventions, ...]
_EVERYDAY = {"GRADE", "AGE"}  # in the codebooks, and in any teacher's table


class Part(NamedTuple):
    """Rows, the cycles that they may come from, and whether they surely come from one of those."""

    rows: pd.Series
    cycles: Cycles
    is_certain: bool


def recognized(columns: Iterable[str]) -> Cycles:
    """Every cycle of the assessment whose design columns these are, or none."""
    names = [name.upper() for name in columns]
    return tuple(c for c in CYCLES if any(map(re.compile(c.signature).fullmatch, names)))


def resembled(columns: list[str], year: int | None) -> Cycles:
    """The same for an extract without design columns, by its questions or because of ``year``."""
    names = {name.upper() for name in columns} - _EVERYDAY
    hints = (
        c
        for c in CYCLES
        if year or c.country in columns or any(map(re.compile(c.question).fullmatch, names))
    )
    cycles = tuple(hints)
    return cycles if any(cycle.codes(name) for cycle in cycles for name in names) else ()


def parts(frame: pd.DataFrame, known: Cycles, columns: list[str], year: int | None) -> list[Part]:
    """The frame's rows by cycle, given what the file is ``known`` as and all its columns."""
    if not known:
        return [Part(pd.Series(True, frame.index), (), False)]
    if year and year not in (listed := [cycle.year for cycle in known]):
        raise InputError(f"year must be one of {', '.join(map(str, listed))}, not {year}.")
    told = years(frame)
    if year and told.all() and year not in set(told):
        raise InputError(f"year is {year}, but the file says {told.iloc[0]}. Leave year out.")
    told, is_certain = told.replace(0, year or 0), bool(recognized(columns))
    return [
        Part(told == y, possible(known, columns, y), is_certain or y > 0) for y in told.unique()
    ]


def possible(cycles: Cycles, columns: Iterable[str], year: int | None = None) -> Cycles:
    """The cycle of that year, or else those that could have had all these columns."""
    if year:
        return tuple(cycle for cycle in cycles if cycle.year == year)
    telling = {name.upper() for name in columns} & {name for c in cycles for name in c.own}
    return tuple(cycle for cycle in cycles if telling <= cycle.own) or cycles


def cycle_columns(columns: Iterable[str]) -> list[str]:
    """The columns that may tell each row's cycle: PISA's own, or one that was added for stacking."""
    return [name for name in columns if re.fullmatch(r"(?i)(PISA.?)?(CYC|CYCLE|YEAR|WAVE)", name)]


def years(frame: pd.DataFrame) -> pd.Series:
    """Each row's year as its columns tell it, or 0."""
    told = pd.Series(np.nan, frame.index)
    for name in cycle_columns(frame):
        meanings = {value: _year_of(value) for value in frame[name].dropna().unique()}
        if all(meanings.values()):
            told = told.fillna(frame[name].map(meanings).astype(float))
    return told.fillna(0).astype(int)


def _year_of(value: Any) -> int | None:
    """The year in ``2015``, ``PISA 2015`` or a code like ``06MS``."""
    patterns = ((c.year, rf"\D*{c.year}(\.0)?|{c.code or '(?!)'}[A-Z]+") for c in CYCLES)
    return next((year for year, pattern in patterns if re.fullmatch(pattern, as_text(value))), None)
