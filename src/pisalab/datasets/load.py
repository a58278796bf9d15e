"""From the user's parameters to a checked sample."""

from dataclasses import fields, replace
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.coerce import coerce
from pisalab.datasets import checks, codes, gender
from pisalab.datasets.cycles import YEAR
from pisalab.datasets.gather import Files
from pisalab.datasets.names import find
from pisalab.datasets.new_rows import recipe
from pisalab.datasets.roles import Request, assign
from pisalab.datasets.sample import Sample
from pisalab.datasets.schools import MATCHED
from pisalab.errors import InputError, suggest
from pisalab.files.cells import as_text, is_word, spelling

MOST_CLASSES, SMALLEST_CLASS = 20, 5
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
    for name, value in parameters.items():
        if not (name == "schools" and isinstance(value, pd.DataFrame)):
            parameters[name] = coerce(name, value, PARAMETERS[name])
    files = Files(request := Request(data, **parameters))
    roles = assign(request, files.names, files.known)
    column, value = _condition(request.where, [*files.names, *roles.means])
    said = codes.declared(request.missing or None, files.names)
    sample = _dated(files.gather(roles, said, [column] if column else []), request.year)
    if files.schools:
        sample = sample.keep(sample.frame.pop(MATCHED), "With their school in the school file")
    if column:
        sample = sample.keep(_matches(sample, column, value), f"With {column} = {value}")
    sample = _usable(
        _with_classes(sample if several else sample.single_population(), request.answers), request
    )
    checks.check(sample, request)
    sample = _listwise(sample) if request.listwise else sample
    return replace(sample, recipe=recipe(sample, files, said))


def _dated(sample: Sample, year: int | None) -> Sample:
    """The sample with its year, or with a column of years if it stacks several cycles."""
    if (years := sample.frame.get(YEAR)) is None:
        cycles = gender.fitting(sample.cycles, sample.frame, sample.value_labels)
        year = cycles[0].year if len(cycles) == 1 else sample.year
        return replace(sample, cycles=cycles, year=year)
    if not years.all():
        raise InputError(
            f"Some rows are from {years.max()}, and others do not tell their cycle. "
            "Add a column YEAR that gives it for every row."
        )
    if year and (years != year).any():
        sample = sample.keep(years == year, f"Of the cycle {year}")
    return sample.part(sample.frame)


def _with_classes(sample: Sample, answers: list[str]) -> Sample:
    """An outcome of text, of named categories or of labels other than ``answers`` is one of classes."""
    roles = sample.roles
    if len(roles.outcome) != 1 or (name := sample.outcome) in roles.variables:
        return sample
    column, labels = sample.frame[name], sample.value_labels.get(name, {})
    counts = column.value_counts()
    fits = 1 < len(counts) <= MOST_CLASSES and counts.min() >= SMALLEST_CLASS
    said = [labels.get(value, "") for value in counts.index]
    is_scale = {*map(spelling, said)} <= {*map(spelling, answers)}
    is_labelled = fits and all(map(is_word, said)) and not is_scale
    if counts.empty or not (is_labelled or sample.is_categorical(name)):
        return sample
    if not fits:
        raise InputError(
            f"outcome: {name} holds {len(counts)} different values, of which {as_text(counts.idxmin())!r} "
            f"occurs {counts.min()} times. Classes are 2 to {MOST_CLASSES} values that each occur "
            f"{SMALLEST_CLASS} times or more. Mend or merge the rare ones, or save a quantity as numbers."
        )
    if not is_numeric_dtype(column):
        column, words = sample.codes(name).astype(float), sample.levels(name).values()
        labels = dict(enumerate(words))
    frame, worded = sample.frame.assign(**{name: column}), sample.value_labels | {name: labels}
    roles = replace(roles, categorical=[*roles.categorical, name])
    return replace(sample, frame=frame, roles=roles, value_labels=worded)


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
    found = [code for code in levels if code in (value, number)]
    names = {code: map(spelling, (code, levels[code], labels.get(code, ""))) for code in levels}
    found = found or [code for code in levels if spelling(value) in names[code]]
    if not found:
        raise InputError(
            f"where: no row has {column} = {value}.{suggest(value, levels.values())} "
            f"Its values include {', '.join(list(levels.values())[:12])}."
        )
    return sample.frame[column].isin(found)


def _usable(sample: Sample, request: Request) -> Sample:
    """The rows that have an outcome, a weight, a country and any group that the user named."""
    checks.check_numbers(sample, sample.roles.numbers())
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
        place = " or ".join(sample.populations()) if sample.country else "any row"
        raise InputError(
            f"The file has no {sample.label(sample.outcome).lower()} "
            f"({sample.domain or sample.outcome}) for {place}. Choose another outcome."
        )
    scored = present.groupby([frame[key] for key in sample.population_columns] or cycle).transform(
        "any"
    )
    lost = () if scored.all() else sample.keep(scored.eq(False), "").populations()
    return replace(sample.keep(present, "With the outcome"), without_outcome=tuple(lost))
