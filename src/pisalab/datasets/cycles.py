"""Which assessment and cycle a file's rows come from, as far as its columns and the user show.

A year of 0 means that the cycle is unknown.
"""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.conventions import CYCLES, PISA, Conventions
from pisalab.files.cells import as_text

Cycles = tuple[Conventions, ...]
#: A column of a sample's frame, while that holds several cycles.
YEAR = "Year of the cycle"
#: These are in PISA's codebooks, but also in any teacher's table.
_EVERYDAY_NAMES = {"GRADE", "AGE"}
_CYCLE_COLUMN = re.compile(r"(PISA.?)?(CYC|CYCLE|YEAR|WAVE)", re.IGNORECASE)


def recognize_cycles(columns: list[str]) -> Cycles:
    """Every cycle of the layout whose design columns these are, or none for any other table.

    >>> recognize_cycles(["PV1MATH", "ESCS"]) == PISA, recognize_cycles(["grade", "hours"])
    (True, ())
    """
    latest_of_layout = {cycle.layout: cycle for cycle in CYCLES}
    for layout, latest in latest_of_layout.items():
        if any(latest.matches("signature", name) for name in columns):
            return tuple(cycle for cycle in CYCLES if cycle.layout == layout)
    return ()


def resembles_pisa(columns: list[str], year: int | None) -> bool:
    """Whether a table without design columns may be an extract of PISA.

    That takes a variable of the codebooks, and a hint: a question's name, CNT, or the user's year.
    """
    names = {name.upper() for name in columns} - _EVERYDAY_NAMES
    has_question = any(PISA[0].matches("question", name) for name in names)
    if not (year or "CNT" in columns or has_question):
        return False
    return any(cycle.missing_codes(name) for cycle in PISA for name in names)


def possible_cycles(cycles: Cycles, columns: Iterable[str], year: int | None = None) -> Cycles:
    """The cycle of that year, or else those that could have had all these columns.

    >>> [cycle.year for cycle in possible_cycles(PISA, ["SCHOOLID", "PV1READ3"])]
    [2000, 2009]
    """
    if year:
        return tuple(cycle for cycle in cycles if cycle.year == year)
    all_markers = {name for cycle in cycles for name in _markers(cycle)}
    markers_in_file = {name.upper() for name in columns} & all_markers
    possible = tuple(cycle for cycle in cycles if markers_in_file <= _markers(cycle))
    return possible or cycles


def cycle_columns(columns: Iterable[str]) -> list[str]:
    """The columns that may give each row's cycle: PISA's CYC, or one that was added for stacking."""
    return [name for name in columns if _CYCLE_COLUMN.fullmatch(name)]


def read_years(frame: pd.DataFrame, cycles: Cycles, default: int) -> pd.Series:
    """Each row's year, from the first of the frame's columns that holds nothing but cycles."""
    years = pd.Series(np.nan, frame.index)
    for _, column in frame.items():
        year_of_value = {value: _year_of(value, cycles) for value in column.dropna().unique()}
        if all(year_of_value.values()):
            years = years.fillna(column.map(year_of_value).astype(float))
    return years.fillna(default).astype(int)


def years_of_rows(frame: pd.DataFrame) -> pd.Series:
    """The `YEAR` column of a sample's frame, or 0 for each row if it has none."""
    if YEAR in frame:
        return frame[YEAR]
    return pd.Series(0, frame.index)


def _markers(cycle: Conventions) -> set[str]:
    """The columns by which a cycle can be distinguished from others."""
    first_replicate = f"{cycle.replicate}1"
    return {first_replicate, cycle.school, *cycle.student, *cycle.markers}


def _year_of(value: Any, cycles: Cycles) -> int | None:
    """The year in ``2015``, ``PISA 2015`` or a code like ``06MS``."""
    text = as_text(value)
    for cycle in cycles:
        if re.fullmatch(rf"\D*{cycle.year}|{cycle.code}", text):
            return cycle.year
    return None
