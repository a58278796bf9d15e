"""From the user's parameters to a checked sample."""

import os
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.coerce import coerce
from pisalab.datasets import pisa
from pisalab.datasets.registry import settle
from pisalab.datasets.roles import Request, assign, find
from pisalab.datasets.sample import Sample
from pisalab.datasets.table import read_table, variables
from pisalab.errors import InputError, suggest

MOST_LEVELS = 100
FEWEST_COMPLETE = 20
PARAMETERS = {item.name: item.type for item in fields(Request) if item.name != "data"}


def load_sample(data: Any = "auto", *, several: bool = False, **parameters: Any) -> Sample:
    """The rows of a file, a registered name or a DataFrame that can be analysed, with their design.

    The ``parameters`` are the notebooks' own: ``outcome``, ``predictors``, ``country``, ``where``
    and so on. A file of ``several`` countries is refused unless that is allowed.

    >>> sample = load_sample("stand-in", outcome="READ", predictors=["ESCS"])
    >>> len(sample.roles.outcome), len(sample.roles.replicates)
    (10, 80)
    """
    for name in parameters.keys() - PARAMETERS.keys():
        raise InputError(f"There is no parameter {name!r}.{suggest(name, PARAMETERS)}")
    values = {name: coerce(name, value, PARAMETERS[name]) for name, value in parameters.items()}
    request = Request(data if isinstance(data, pd.DataFrame) else settle(os.fspath(data)), **values)
    sample = _read(request)
    sample = _usable(sample if several else sample.alone())
    _check_columns(sample)
    return _listwise(sample) if request.listwise else sample


def _read(request: Request) -> Sample:
    """The columns that the request needs, for the rows that it asks for."""
    encoding = request.encoding or None
    names = variables(request.data, encoding=encoding)["name"].tolist()
    roles, (column, value) = assign(request, names), _condition(request.where, names)
    country = pisa.country(names) if pisa.is_pisa(names) or request.plausible_values else None
    extra = [country, pisa.first(names, "CYC"), column]
    columns = list(dict.fromkeys([*roles.columns(), *filter(None, extra)]))
    text = filter(None, [*roles.categorical, roles.group, roles.by, column])
    frame = read_table(
        request.data,
        columns,
        request.country,
        encoding=encoding,
        missing=request.missing or None,
        text=text,
    )
    notes, frame.attrs = frame.attrs, {}  # pandas would copy them at every operation
    source = request.data if isinstance(request.data, str) else ""
    coded = pisa.first(frame, "CYC")
    sample = Sample(
        frame,
        roles,
        [(f"Rows of {request.country}" if request.country else "Rows in the file", len(frame))],
        **notes,
        file_columns=names,
        country=country,
        source=source,
        year=request.year or pisa.cycle(names, frame[coded].unique() if coded else ()),
    )
    if column:
        return sample.keep(_matches(sample, column, value), f"With {column} = {value}")
    return sample


def _listwise(sample: Sample) -> Sample:
    if len((complete := sample.complete()).frame) < FEWEST_COMPLETE:
        gaps = sample.frame[sample.predictors].isna().mean()
        shares = ", ".join(f"{name} {share:.0%}" for name, share in gaps.items())
        raise InputError(
            f"listwise: only {len(complete.frame)} rows have every predictor (missing: {shares}). "
            "Where questionnaire forms rotate, no student gets all questions. Set listwise to "
            "false, which fills the gaps."
        )
    return complete


def _condition(where: str, names: list[str]) -> tuple[str | None, str]:
    column, equals, value = where.partition("=")
    if where and not (equals and value.strip()):
        raise InputError(f"where must read COLUMN=VALUE, such as ST004D01T=1, and not {where!r}.")
    return find(column.strip(), names, "where") if where else None, value.strip()


def _matches(sample: Sample, column: str, value: str) -> pd.Series:
    """The rows whose value is this text, number or value label."""
    levels = sample.levels(column)
    number = pd.to_numeric(value.replace(",", "."), errors="coerce")
    found = [code for code in levels if code in (value, number)] or [
        code
        for code, words in levels.items()
        if value.casefold() in (str(code).casefold(), words.casefold())
    ]
    if not found:
        raise InputError(
            f"where: no row has {column} = {value}.{suggest(value, levels.values())} "
            f"Its values include {', '.join(list(levels.values())[:12])}."
        )
    return sample.frame[column].isin(found)


def _usable(sample: Sample) -> Sample:
    roles = sample.roles
    for name in filter(None, [*roles.outcome, *roles.variables, roles.weight, *roles.replicates]):
        if not is_numeric_dtype(sample.frame[name]):
            raise InputError(f"Column {name} holds text, where numbers are needed. Choose another.")
    if roles.outcome:
        present = sample.frame[roles.outcome].notna().all(axis=1)
        if not present.any():
            place = " or ".join(sample.parts()) if sample.country else "any row"
            raise InputError(
                f"The file has no {sample.label(sample.outcome).lower()} "
                f"({sample.domain or sample.outcome}) for {place}. Choose another outcome."
            )
        if sample.country:
            scored = present.groupby(sample.frame[sample.country]).any()
            sample = replace(sample, without_outcome=tuple(map(str, scored.index[~scored])))
        sample = sample.keep(present, "With the outcome")
    if roles.weight:
        if (sample.weights() < 0).any() or not (sample.weights() > 0).any():
            raise InputError(f"weight: {roles.weight} has negative values, or none above 0.")
        sample = sample.keep(sample.weights() > 0, "With a weight above 0")
    if roles.group and sample.frame[roles.group].isna().any():
        sample = sample.keep(sample.frame[roles.group].notna(), f"With a value of {roles.group}")
    return sample


def _check_columns(sample: Sample) -> None:
    frame = sample.frame
    for name in frame.columns[
        np.isinf(frame.select_dtypes("number")).any().reindex(frame.columns, fill_value=False)
    ]:
        raise InputError(f"Column {name} holds an infinite value. Mend it or leave the cell empty.")
    for name in [*sample.predictors, *sample.roles.variables]:
        if frame[name].isna().all():
            raise InputError(f"Column {name} is empty in these rows. Leave it out.")
    for name in sample.predictors:
        text = not is_numeric_dtype(frame[name]) and not sample.is_named_category(name)
        if text and frame[name].dropna().str.isdigit().all():
            raise InputError(
                f"Column {name} holds digits as text, such as {frame[name].dropna().min()}. If "
                f"they are codes, "
                f"set categorical to {name}. If they are quantities, save them as numbers without "
                f"leading zeros."
            )
    for name in [
        *filter(sample.is_categorical, sample.predictors),
        *filter(None, [sample.roles.by]),
    ]:
        if (levels := frame[name].nunique()) > min(MOST_LEVELS, max(len(frame) / 2, 5)):
            raise InputError(
                f"Column {name} has {levels:,} different values, too many for a category: it "
                "looks like an id or free text. Leave it out, or merge its values."
            )
