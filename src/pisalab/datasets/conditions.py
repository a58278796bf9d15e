"""The conditions of ``where``, such as ``IMMIG=1``, ``AGE>=15.5`` and ``ESCS<p25``.

``p25`` is the weighted percentile of each country and cycle: the lowest value at or below which
lies 25% of the weight. It is taken from all rows that have a value, before any condition applies.
"""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.coerce import coerce
from pisalab.datasets.checks import check_numbers
from pisalab.datasets.names import find_column, is_column
from pisalab.datasets.sample import Sample
from pisalab.display import listing
from pisalab.errors import InputError, suggest
from pisalab.files.cells import as_text, spelling

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
VALUES_IN_MESSAGE = 12
#: The topic under which the sample's ``reading`` lists the countries and cycles that dropped out.
LOST_POPULATIONS = "left without rows by where"
_SIGN = re.compile(r"<=|>=|!=|<|>|=")
_PERCENTILE = re.compile(r"p(?P<percent>\d+([.,]\d+)?)", re.IGNORECASE)


class Typed(NamedTuple):
    """A condition as the user wrote it, with the column in the file's spelling."""

    column: str
    sign: str
    value: str


@dataclass(frozen=True)
class Condition:
    """A condition, with what its value means in a sample."""

    column: str
    sign: str
    value: str
    levels: dict[Any, str] = field(default_factory=dict)  # for = and !=: the codes and labels
    limits: dict[tuple, float] = field(default_factory=dict)  # for a comparison: by population
    percent: float | None = None  # if the limits are percentiles

    def __str__(self) -> str:
        return f"{self.column} {self.sign} {self.value}"

    def in_words(self, sample: Sample) -> str:
        """The condition with its value's label or its percentile, as in "ST004D01T = 2 (Male)".

        The user's own words, from ``labels``, take the place of the codes.
        """
        name = sample.own_label(self.column) or self.column
        own_words = [sample.own_labels.get((self.column, as_text(code))) for code in self.levels]
        if own_words and all(own_words):
            return f"{sample.label(self.column)} {self.sign} {listing(own_words)}"
        text = f"{name} {self.sign} {self.value}"
        if self.percent is not None and len(self.limits) > 1:
            return f"{text} (the weighted percentile of each country and cycle)"
        if self.percent is not None:
            [limit] = self.limits.values()
            return f"{text} (the weighted percentile, which is {limit:.4g})"
        label = listing(self.levels.values())
        if not label or label.casefold() == self.value.casefold():
            return text
        return f"{text} ({label})"

    def holds(self, sample: Sample) -> np.ndarray:
        """For each row, whether it meets the condition. A missing value meets none."""
        column = sample.frame[self.column]
        if self.sign == "=":
            return column.isin(self.levels).to_numpy()
        if self.sign == "!=":
            return (column.notna() & ~column.isin(self.levels)).to_numpy()
        limits = np.full(len(column), np.nan)
        for population, rows in _rows_of_populations(sample).items():
            limits[rows] = self.limits.get(population, np.nan)
        return COMPARISONS[self.sign](column.to_numpy(float), limits)

    def widest_limit(self) -> float:
        """Of the populations' limits, the one that lets in most."""
        if self.sign.startswith("<"):
            return max(self.limits.values())
        return min(self.limits.values())


def possible_conditions(where: str | list[str], names: Sequence[str]) -> list[Typed]:
    """Whatever may be a condition, so that its column is read. Only the labels can decide.

    >>> possible_conditions("immig = 1, ESCS<p25", ["ESCS", "IMMIG"])[1]
    Typed(column='ESCS', sign='<', value='p25')
    """
    possible = []
    for text in _texts(where):
        pieces = text.split(",")
        for start in range(len(pieces)):
            typed = _split(",".join(pieces[start:]), names)
            if typed:
                possible.append(typed)
            elif start == 0:
                raise _unreadable(text, names)
    return possible


def parse_conditions(
    where: str | list[str], names: Sequence[str], sample: Sample
) -> list[Condition]:
    """The conditions, for a sample of all rows. A comma in a column's name or in a value stays."""
    conditions = []
    for text in _texts(where):
        pieces = text.split(",")
        while pieces:
            count = _pieces_of_first_condition(pieces, names, sample)
            first = ",".join(pieces[:count])
            typed = _split(first, names)
            if not typed:
                raise _unreadable(first, names)
            conditions.append(_with_meaning(typed, sample))
            pieces = pieces[count:]
    return conditions


def keep_where(sample: Sample, conditions: list[Condition]) -> Sample:
    """The rows that meet every condition. Each is a step of the sample's flow."""
    if not conditions:
        return sample
    populations = list(sample.populations())
    for condition in conditions:
        has_value = sample.frame[condition.column].notna()
        if condition.sign != "=" and not has_value.all():
            sample = sample.keep(has_value, f"With a value of {condition.column}")
        sample = sample.keep(condition.holds(sample), f"With {condition}")
        if sample.frame.empty:
            raise InputError(f"where: no row has {listing(map(str, conditions))}.")
    remaining = sample.populations()
    lost = [name for name in populations if name not in remaining]
    if lost:  # as where one cycle has another name for the column
        sample = replace(sample, reading=sample.reading | {LOST_POPULATIONS: listing(lost)})
    return sample


def _texts(where: str | list[str]) -> list[str]:
    """Each text that may hold conditions. A list may have been typed as ``[a=1, b=2]``."""
    if isinstance(where, str) and where.startswith("[") and where.endswith("]"):
        return [",".join(coerce("where", where, list[str]))]
    items = [where] if isinstance(where, str) else where
    texts = [str(item).strip(" ,") for item in items]
    return [text for text in texts if text]


def _split(text: str, names: Sequence[str]) -> Typed | None:
    """The text as a condition on a column of the file. The longest name that fits wins."""
    for sign in reversed(list(_SIGN.finditer(text))):
        name = text[: sign.start()].strip()
        value = text[sign.end() :].strip()
        if value and is_column(name, names):
            return Typed(find_column(name, names, "where"), sign[0], value)
    return None


def _unreadable(text: str, names: Sequence[str]) -> InputError:
    """The error for a text that is no condition. An unknown column raises its own."""
    name, *values = _SIGN.split(text)
    if values and values[-1].strip():
        find_column(name.strip(), names, "where")
    return InputError(
        "where must read COLUMN=VALUE, or have !=, <, <=, > or >= for the sign, as in "
        f"ST004D01T=1 or ESCS<p25, and not {text.strip()!r}."
    )


def _pieces_of_first_condition(pieces: list[str], names: Sequence[str], sample: Sample) -> int:
    """How many of the pieces between commas make up the first condition."""
    for count in range(len(pieces), 1, -1):
        typed = _split(",".join(pieces[:count]), names)
        if typed and "," in typed.value and _levels_meant_by(typed, sample):
            return count
    # Otherwise it ends before the second piece that has a sign, or a name that leads up to one.
    has_sign = False
    for count, piece in enumerate(pieces):
        if has_sign and (_SIGN.search(piece) or _split(",".join(pieces[count:]), names)):
            return count
        has_sign = has_sign or bool(_SIGN.search(piece))
    return len(pieces)


def _with_meaning(typed: Typed, sample: Sample) -> Condition:
    if typed.sign in COMPARISONS:
        return _comparison(typed, sample)
    levels = _levels_meant_by(typed, sample)
    if not levels:
        labels = list(sample.levels(typed.column).values())
        raise InputError(
            f"where: no row has {typed.column} = {typed.value}.{suggest(typed.value, labels)} "
            f"Its values include {', '.join(labels[:VALUES_IN_MESSAGE])}."
        )
    return Condition(*typed, levels=levels)


def _comparison(typed: Typed, sample: Sample) -> Condition:
    """A comparison with a number, with the code of a value label, or with a percentile."""
    if not is_numeric_dtype(sample.frame[typed.column]):
        raise InputError(
            f"where: {typed.column} holds text, which {typed.sign} cannot compare. Use = or !=, "
            "or list its words in answers, from the lowest to the highest."
        )
    limit = _as_number(typed.value)
    if np.isnan(limit):
        limit = next(iter(_levels_meant_by(typed, sample)), np.nan)
    if not np.isnan(limit):
        limits = dict.fromkeys(_rows_of_populations(sample), float(limit))
        return Condition(*typed, limits=limits)

    percentile = _PERCENTILE.fullmatch(typed.value)
    percent = _as_number(percentile["percent"]) if percentile else np.nan
    if not 0 < percent < 100:
        raise InputError(
            f"where: {typed.column} {typed.sign} needs a number, a value label or a percentile "
            f"from p1 to p99, and not {typed.value!r}."
        )
    return Condition(*typed, limits=_percentiles(sample, typed.column, percent), percent=percent)


def _percentiles(sample: Sample, column: str, percent: float) -> dict[tuple, float]:
    """The weighted percentile of each population that has any values."""
    check_numbers(sample, [sample.roles.weight])
    values = sample.frame[column].to_numpy(float)
    weights = sample.weights()
    is_usable = ~np.isnan(values) & (weights > 0)
    limits = {}
    for population, rows in _rows_of_populations(sample).items():
        usable = rows[is_usable[rows]]
        if len(usable):
            limit = np.percentile(
                values[usable], percent, weights=weights[usable], method="inverted_cdf"
            )
            limits[population] = float(limit)
    return limits


def _rows_of_populations(sample: Sample) -> dict[Any, np.ndarray]:
    """The positions of the rows of each country and cycle."""
    if not sample.population_columns:
        return {(): np.arange(len(sample.frame))}
    return dict(sample.frame.groupby(sample.population_columns).indices)


def _as_number(text: str) -> float:
    return float(pd.to_numeric(text.replace(",", ".").replace("−", "-"), errors="coerce"))


def _levels_meant_by(typed: Typed, sample: Sample) -> dict[Any, str]:
    """The column's values that are exactly this text or number, or else that read like it."""
    levels = sample.levels(typed.column)
    meanings = (typed.value, _as_number(typed.value))
    exact = {code: words for code, words in levels.items() if code in meanings}
    if exact:
        return exact
    labels = sample.value_labels.get(typed.column, {})
    wanted = _comparable(typed.value)
    alike = {}
    for code, words in levels.items():
        if wanted in map(_comparable, (code, words, labels.get(code, ""))):
            alike[code] = words
    return alike


def _comparable(value: Any) -> str:
    return spelling(value).replace(", ", ",")
