"""A target's rows: with their own outcome and design, and with predictors as the source has them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.cleaning import INFERRED
from pisalab.datasets.counterparts import (
    gender_as_in_training,
    is_gender,
    relabelled_predictors,
    with_targets_names,
)
from pisalab.datasets.gather import Files
from pisalab.datasets.load import load_sample
from pisalab.datasets.matching import as_training_levels
from pisalab.datasets.missing_codes import parse_declared_missing
from pisalab.datasets.names import all_present, first_present
from pisalab.datasets.new_rows import read_new_rows
from pisalab.datasets.sample import POSITION, Sample
from pisalab.display import listing
from pisalab.errors import InputError, suggest
from pisalab.files.cells import as_text

#: What `read_new_rows` needs to read the same rows as `load_sample`.
READING = ["country", "year", "sheet", "encoding", "schools"]
#: The parameters that only shape the source's predictors, which the target takes as they are.
OF_THE_SOURCE = ["reference", "exclude", "variables", "by"]


@dataclass(frozen=True, repr=False)
class Target:
    """One country in one cycle, or one table, on which models are scored."""

    sample: Sample  # its classes, if it has any, are the source's
    predictors: pd.DataFrame  # its rows, with the source's names and categories
    new_categories: dict[str, float]  # by predictor: the share of rows whose value the source lacks


def population_name(
    sample: Sample, parameters: Mapping[str, Any], unnamed: str = "the target"
) -> str:
    """A sample of one population by its code and year, as ``TUR 2018``, or else by its file.

    The ``parameters`` give a plain table's country and sheet, where the user chose one.
    """
    parts = []
    if sample.country:
        parts.append(sample.country_code)
    elif parameters.get("country"):
        parts.append(parameters["country"].upper())
    if sample.is_assessment and sample.year:
        parts.append(str(sample.year))
    if parts:
        return " ".join(parts)
    name = Path(sample.source).name or unnamed
    if parameters.get("sheet"):
        return f"{name} ({parameters['sheet']})"
    return name


def is_in_target(predictors: list[str], source: Sample, files: Files) -> dict[str, bool]:
    """For each of the source's columns, whether every cycle in these files has values of it."""
    kinds = dict.fromkeys(all_present(files.students.names, predictors), INFERRED)
    filled = []
    if kinds:
        request = files.request
        no_codes = parse_declared_missing(None, files.names)
        table = files.students.read(kinds, no_codes, request.country, request.year)
        has_value = table.frame.notna()
        by_cycle = has_value.groupby(np.asarray(table.years)).any()
        filled = by_cycle.columns[by_cycle.all()].tolist()
    genders = [name for cycle in files.cycles for name in cycle.genders]
    has_gender = bool(first_present(files.names, *genders))

    present = {}
    for name in predictors:
        present[name] = bool(first_present(filled, name))
        if is_gender(name, source):
            present[name] = has_gender
    return present


def read_each_country(
    source: Sample, files: Files, parameters: Mapping[str, Any]
) -> tuple[dict[str, Target], list[str]]:
    """`read_targets` for a plain table with a column of countries, which are read one by one."""
    column = files.students.country or ""
    values = files.students.rows([column], None)[column].dropna()
    labels = files.variable(column).codes
    countries = {as_text(labels.get(value, value)).strip().upper() for value in values.unique()}
    targets = {}
    warnings = []
    for country in sorted(countries - {""}):
        of_country = Files(replace(files.request, country=country))
        target, its_warnings = read_targets(source, of_country, {**parameters, "country": country})
        targets.update(target)
        warnings += its_warnings
    return targets, list(dict.fromkeys(warnings))


def read_targets(
    source: Sample, files: Files, parameters: Mapping[str, Any]
) -> tuple[dict[str, Target], list[str]]:
    """Each country and cycle of the target's files by its name, and any warnings about them."""
    _check_assessment(source, files)
    genders = []
    if files.cycles:  # each cycle has its own column for it
        genders = [name for name in source.predictors if is_gender(name, source)]
    others = [name for name in source.predictors if name not in genders]
    _check_columns(others, source, files)

    everyone = _load(source, others, files, parameters)
    matched, is_new = _matched_predictors(source, others, files, parameters)
    targets = {}
    for sample in everyone.populations().values():
        positions = sample.frame[POSITION].to_numpy()
        predictors = matched.reindex(positions).reset_index(drop=True)
        if not others:  # it was loaded with the default ones
            sample = replace(sample, roles=replace(sample.roles, predictors=[]))
        for name in genders:
            predictors[name] = gender_as_in_training(name, source, sample)
            sample = _with_gender_as_predictor(sample, name, source)
        shares = is_new.reindex(positions).mean()
        new_categories = shares[shares > 0].to_dict()
        sample = _with_training_classes(sample, source)
        population = population_name(sample, parameters)
        targets[population] = Target(sample, predictors, new_categories)

    warnings = relabelled_predictors(source, everyone)
    if everyone.without_outcome:
        warnings.append(f"Left out for lack of the outcome: {listing(everyone.without_outcome)}.")
    return targets, warnings


def _check_assessment(source: Sample, files: Files) -> None:
    assessment = files.cycles[-1].assessment if files.cycles else ""
    if source.domain and source.assessment and assessment not in ("", source.assessment):
        raise InputError(
            f"it is a file of {assessment}, whose scores are not on the scale of "
            f"{source.assessment}. Choose a file of {source.assessment}."
        )


def _check_columns(predictors: list[str], source: Sample, files: Files) -> None:
    """Refuse a target without a predictor, since a filled-in column would test another model."""
    lacking = []
    for name in predictors:
        column = source.roles.means.get(name, name)
        if not first_present(files.names, name, column):
            lacking.append(column)
    if not lacking:
        return
    remedy = "Give predictors that both files have, or rename the target's columns."
    if set(lacking) & set(source.recipe["school_columns"]):
        remedy = "Set target_schools to its school file."
    hint = suggest(lacking[0], files.names) if len(lacking) == 1 else ""
    raise InputError(f"{files.students.name} lacks {listing(lacking)}.{hint} {remedy}")


def _load(
    source: Sample, predictors: list[str], files: Files, parameters: Mapping[str, Any]
) -> Sample:
    """The target's rows, selected and prepared by the parameters that the source had."""
    given = with_targets_names(parameters, source, files)
    for name in OF_THE_SOURCE:
        given.pop(name, None)
    if len(source.roles.outcome) == 1 and source.class_names:
        given["categorical"] = [*given.get("categorical", []), source.outcome]
    if len(source.roles.outcome) > 1 and source.domain:  # cycles differ in their number
        given["outcome"] = source.domain
    given["predictors"] = predictors
    return load_sample(files.request.data, several=True, positions=True, **given)


def _matched_predictors(
    source: Sample, predictors: list[str], files: Files, parameters: Mapping[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """These predictors for every row that is read, and whether each category is a new one."""
    if not predictors:
        return pd.DataFrame(), pd.DataFrame()
    levels = {name: rows for name, rows in source.recipe["levels"].items() if name in predictors}
    recipe = source.recipe | {"predictors": predictors, "levels": levels, "where": {}}
    recipe["where_unequal"] = []
    renamed = with_targets_names({**parameters, "group": recipe["group"]}, source, files)
    recipe["group"] = renamed["group"]
    options = {name: getattr(files.request, name) for name in READING}
    rows = read_new_rows(files.request.data, recipe, missing=renamed.get("missing"), **options)
    is_new = rows.unusual[list(levels)]
    return rows.predictors.reset_index(drop=True), is_new.reset_index(drop=True)


def _with_gender_as_predictor(sample: Sample, name: str, source: Sample) -> Sample:
    """The sample with its gender at the place that this predictor has in the source."""
    column = "Is a boy"
    boy = sample.boy
    frame = sample.frame.assign(**{column: np.nan if boy is None else boy})
    predictors = list(sample.roles.predictors)
    predictors.insert(source.predictors.index(name), [column])
    roles = replace(
        sample.roles, predictors=predictors, categorical=[*sample.roles.categorical, column]
    )
    return replace(sample, frame=frame, roles=roles)


def _with_training_classes(sample: Sample, source: Sample) -> Sample:
    """The sample whose outcome has the source's classes, in their order, matched by their labels."""
    name = sample.outcome
    if not source.class_names:
        if sample.class_names:
            raise InputError(
                f"{name} holds classes, such as {sample.class_names[0]!r}, and the training file "
                "has a quantity there. Save it as numbers without labels."
            )
        return sample

    levels = source.levels(source.outcome)
    labels = sample.value_labels.get(name, {})
    values = sample.frame[name].astype(object)
    if source.value_labels.get(source.outcome):  # words are matched, and else the codes
        values = values.map(lambda value: labels.get(value, value))
    training_levels = [[value, label] for value, label in levels.items()]
    matched = as_training_levels(values, {}, training_levels)
    new_classes = values[~matched.isin(list(levels))].map(as_text).unique()
    if len(new_classes):
        raise InputError(
            f"{name} has the class {listing(new_classes)}, and the training file has "
            f"{listing(source.class_names)}. Give the classes the same names in both."
        )
    frame = sample.frame.assign(**{name: pd.Categorical(matched, list(levels))})
    return replace(sample, frame=frame, value_labels=sample.value_labels | {name: levels})
