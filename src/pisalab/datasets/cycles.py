"""Which assessment and cycle a file's rows come from, as far as its columns and the user tell."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.conventions import CYCLES, PISA, Conventions
from pisalab.files.cells import as_text

Cycles = tuple[Conventions, ...]
YEAR = "Year of the cycle"  # a column of a sample's frame, while that holds several cycles
_EVERYDAY = {"GRADE", "AGE"}  # in the codebooks, and in any teacher's table


def recognized(columns: list[str]) -> Cycles:
    """Every cycle of the layout whose design columns these are, or none."""
    layouts = {cycle.layout: cycle for cycle in CYCLES}.values()
    found = [c.layout for c in layouts if any(c.has("signature", name) for name in columns)]
    return tuple(cycle for cycle in CYCLES if cycle.layout in found[:1])


def resembled(columns: list[str], year: int | None) -> Cycles:
    """PISA's cycles for an extract without design columns, by its questions or because of ``year``."""
    names = {name.upper() for name in columns} - _EVERYDAY
    is_hinted = year or "CNT" in columns or any(PISA[0].has("question", name) for name in names)
    return PISA if is_hinted and any(cycle.codes(name) for cycle in PISA for name in names) else ()


def possible(cycles: Cycles, columns: Iterable[str], year: int | None = None) -> Cycles:
    """The cycle of that year, or else those that could have had all these columns."""
    if year:
        return tuple(cycle for cycle in cycles if cycle.year == year)
    own = [{f"{c.replicate}1", c.school, *c.student, *c.markers} for c in cycles]
    telling = {name.upper() for name in columns} & set().union(*own)
    return tuple(cycle for cycle, names in zip(cycles, own) if telling <= names) or cycles


def cycle_columns(columns: Iterable[str]) -> list[str]:
    """The columns that may tell each row's cycle: PISA's own, or one that was added for stacking."""
    return [name for name in columns if re.fullmatch(r"(?i)(PISA.?)?(CYC|CYCLE|YEAR|WAVE)", name)]


def years(frame: pd.DataFrame, cycles: Cycles, otherwise: int) -> pd.Series:
    """Each row's year, as the first of these columns that holds nothing but cycles tells it."""
    told = pd.Series(np.nan, frame.index)
    for _, column in frame.items():
        meanings = {value: _year_of(value, cycles) for value in column.dropna().unique()}
        if all(meanings.values()):
            told = told.fillna(column.map(meanings).astype(float))
    return told.fillna(otherwise).astype(int)


def _year_of(value: Any, cycles: Cycles) -> int | None:
    """The year in ``2015``, ``PISA 2015`` or a code like ``06MS``."""
    text = as_text(value)
    return next((c.year for c in cycles if re.fullmatch(rf"\D*{c.year}|{c.code}", text)), None)
