"""From the user's parameters to a checked sample."""

import os
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from typing import Any

import pandas as pd

from pisalab.coerce import coerce
from pisalab.datasets import checks, conventions, cycles
from pisalab.datasets.cells import as_text
from pisalab.datasets.names import find
from pisalab.datasets.registry import settle
from pisalab.datasets.roles import Request, Roles, assign
from pisalab.datasets.sample import YEAR, Sample
from pisalab.datasets.table import read_table, variables
from pisalab.errors import InputError, suggest

FEWEST_COMPLETE = 20
PARAMETERS = {item.name: item.type for item in fields(Request) if item.name != "data"}


def load_sample(data: Any = "auto", *, several: bool = False, **parameters: Any) -> Sample:
    """The rows of a file, a registered name or a DataFrame that can be analysed, with their design.

    The ``parameters`` are the notebooks' own: ``outcome``, ``predictors``, ``country``, ``where``
    and so on. A file of ``several`` countries or cycles is refused unless that is allowed.

    >>> sample = load_sample("stand-in", outcome="READ", predictors=["ESCS"])
    >>> len(sample.roles.outcome), len(sample.roles.replicates)
    (10, 80)
    """
    for name in parameters.keys() - PARAMETERS.keys():
        raise InputError(f"There is no parameter {name!r}.{suggest(name, PARAMETERS)}")
    values = {name: coerce(name, value, PARAMETERS[name]) for name, value in parameters.items()}
    request = Request(data if isinstance(data, pd.DataFrame) else settle(os.fspath(data)), **values)
    sample = _read(request)
    sample = _usable(sample if several else sample.alone(), request)
    checks.check(sample, request)
    return _listwise(sample) if request.listwise else sample


def _read(request: Request) -> Sample:
    """The columns that the request needs, for the rows that it asks for."""
    names = variables(request.data, encoding=request.encoding, sheet=request.sheet)["name"].tolist()
    roles, (column, value) = assign(request, names), _condition(request.where, names)
    known = cycles.recognized(names)
    is_survey = known or request.plausible_values
    country, dating = (
        (conventions.country(names), cycles.cycle_columns(names)) if is_survey else (None, [])
    )
    ids = [conventions.first(names, name) for cycle in known for name in cycle.student]
    frame, unreadable = _table(request, roles, list(filter(None, [column, country, *dating, *ids])))
    notes, frame.attrs = frame.attrs, {}  # pandas would copy them at every operation
    for name, twin in roles.twins.items():
        frame[name] = (
            frame[name].where(frame[name].notna(), frame[twin].astype(object)).infer_objects()
        )
    sample = Sample(
        frame,
        roles,
        [(f"Rows of {request.country}" if request.country else "Rows in the file", len(frame))],
        **notes,
        file_columns=names,
        country=country if country and frame[country].count() else None,
        source=request.data if isinstance(request.data, str) else "",
        year=request.year,
        replication=request.replication.casefold(),
        unreadable=unreadable,
    )
    if column:
        sample = sample.keep(_matches(sample, column, value), f"With {column} = {value}")
    return _dated(sample, cycles.years(sample.frame[dating]))


def _table(request: Request, roles: Roles, keys: list[str]) -> tuple[pd.DataFrame, dict[str, str]]:
    """The table, and why gender or ESCS could not be read: that stops only an analysis of them."""
    text = [*roles.categorical, roles.group, roles.by, *keys]
    numbers = [*roles.outcome, *roles.variables, roles.weight, *roles.replicates]
    read = partial(
        read_table,
        request.data,
        country=request.country,
        encoding=request.encoding,
        missing=request.missing or None,
        text=[name for name in text if name and name not in numbers],
        numbers=list(filter(None, [*numbers, roles.escs])),
        sheet=request.sheet,
        year=request.year,
    )
    needed, optional = roles.columns() + keys, list(filter(None, [*roles.genders, roles.escs]))
    with suppress(InputError):
        return read(needed + optional), {}
    unreadable = {}
    for name in optional:
        try:
            read([name])
        except InputError as error:
            unreadable[name] = str(error)
    return read(needed + [name for name in optional if name not in unreadable]), unreadable


def _dated(sample: Sample, told: pd.Series) -> Sample:
    """The sample with its year, or with a column of years if it stacks several cycles."""
    if sample.year and told.all() and (told != sample.year).any():
        sample = sample.keep(told == sample.year, f"Of the cycle {sample.year}")
        told = pd.Series(sample.year, sample.frame.index)
    years = told.replace(0, sample.year or 0)
    if years.any() and not years.all():
        raise InputError(
            f"Some rows are from {years.max()}, and others do not tell their cycle. "
            "Set year to theirs, or add a column YEAR."
        )
    if years.any():
        return replace(sample, year=None).part(sample.frame.assign(**{YEAR: years}))
    return replace(sample, year=sample.cycles[0].year if len(sample.cycles) == 1 else None)


def _listwise(sample: Sample) -> Sample:
    if len((complete := sample.complete()).frame) < FEWEST_COMPLETE:
        gaps = sample.frame[sample.predictors].isna().mean()
        shares = ", ".join(f"{name} {share:.0%}" for name, share in gaps.items())
        raise InputError(
            f"listwise: only {len(complete.frame)} rows have every predictor (missing: {shares}). "
            "Where questionnaire forms rotate, no student gets all questions. "
            "Set listwise to false, which fills the gaps."
        )
    return complete


def _condition(where: str, names: list[str]) -> tuple[str | None, str]:
    column, equals, value = where.partition("=")
    if where and not (equals and value.strip()):
        raise InputError(f"where must read COLUMN=VALUE, such as ST004D01T=1, and not {where!r}.")
    return find(column.strip(), names, "where") if where else None, value.strip()


def _matches(sample: Sample, column: str, value: str) -> pd.Series:
    """The rows whose value is this text, number or value label."""
    levels, labels = sample.levels(column), sample.value_labels.get(column, {})
    number = pd.to_numeric(value.replace(",", "."), errors="coerce")
    found = [code for code in levels if code in (value, number)] or [
        code
        for code, words in levels.items()
        if value.casefold()
        in (as_text(code).casefold(), words.casefold(), labels.get(code, "").casefold())
    ]
    if not found:
        raise InputError(
            f"where: no row has {column} = {value}.{suggest(value, levels.values())} "
            f"Its values include {', '.join(list(levels.values())[:12])}."
        )
    return sample.frame[column].isin(found)


def _usable(sample: Sample, request: Request) -> Sample:
    """The rows that have an outcome, a weight, a country and any group that the user named."""
    checks.check_numbers(sample)
    sample = _with_outcome(sample) if sample.roles.outcome else sample
    if weight := sample.roles.weight:
        if (sample.weights() < 0).any() or not (sample.weights() > 0).any():
            raise InputError(f"weight: {weight} has negative values, or none above 0.")
        sample = sample.keep(sample.weights() > 0, "With a weight above 0")
    for name in filter(None, [sample.country, request.group and sample.roles.group]):
        if not (present := sample.frame[name].notna()).any():
            raise InputError(f"Column {name} is empty in these rows, so no row is left to analyse.")
        if not present.all():
            sample = sample.keep(present, f"With a value of {name}")
    return sample.part(sample.frame)


def _with_outcome(sample: Sample) -> Sample:
    """The rows with every plausible value that their cycle has."""
    frame, cycle = sample.frame, sample.frame.get(YEAR, pd.Series(0, sample.frame.index))
    filled = frame[sample.roles.outcome].notna()
    expected = filled.groupby(cycle).transform("any") if YEAR in frame else True
    checks.check_draws(filled, cycle)
    if not (present := (filled == expected).all(axis=1) & filled.any(axis=1)).any():
        place = " or ".join(sample.parts()) if sample.country else "any row"
        raise InputError(
            f"The file has no {sample.label(sample.outcome).lower()} "
            f"({sample.domain or sample.outcome}) for {place}. Choose another outcome."
        )
    scored = present.groupby([frame[key] for key in sample.populations] or cycle).transform("any")
    lost = () if scored.all() else sample.keep(scored.eq(False), "").parts()
    return replace(sample.keep(present, "With the outcome"), without_outcome=tuple(lost))
