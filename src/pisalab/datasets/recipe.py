"""How a sample was prepared, so that `new_rows` can prepare another file in the same way."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.datasets.conditions import COMPARISONS, Condition
from pisalab.datasets.gather import Files
from pisalab.datasets.missing_codes import DeclaredMissing, means_no_answer
from pisalab.datasets.sample import FEWEST_SHOWN, Sample
from pisalab.files.cells import as_number, as_text, fold, spelling
from pisalab.files.formats.source import Variable

#: It is stored in model.json, so a change of its keys makes a new version of that file.
Recipe = dict[str, Any]


def make_recipe(
    sample: Sample, files: Files, declared_missing: DeclaredMissing, conditions: list[Condition]
) -> Recipe:
    """What `new_rows` needs to know of a sample, as values that JSON can hold.

    No row is in it, and no label of a value that is too rare to be shown.
    """
    predictors = sample.predictors
    means = {name: source for name, source in sample.roles.means.items() if name in predictors}
    sources = [means.get(name, name) for name in predictors]  # the columns that were read
    levels = {name: _levels(sample, name) for name in predictors if sample.is_categorical(name)}
    quantities = [name for name in sources if is_numeric_dtype(sample.frame[name])]
    missing = {name: sorted(declared_missing[name]) for name in sources if declared_missing[name]}
    for condition in conditions:
        if condition.sign != "=" and declared_missing.get(condition.column):
            missing[condition.column] = sorted(declared_missing[condition.column])
    in_file = [condition for condition in conditions if condition.column not in sample.roles.means]
    equal = [condition.column for condition in in_file if condition.sign == "="]
    unequal = [condition for condition in in_file if condition.sign != "="]
    return {
        "predictors": predictors,
        "levels": levels,
        "answers": files.request.answers,
        "means": means,
        "weight": sample.roles.weight,
        "group": sample.roles.group,
        "missing": missing,
        "school_columns": [name for name in sources if name in files.school_columns],
        "scales": {
            name: _scale(sample, files.variable(name), files.request.answers) for name in quantities
        },
        "file_missing": {name: _missing_in_file(files.variable(name)) for name in sources},
        "hundred_percent": _hundred_percent(sample.frame, quantities, files),
        "group_size": float(np.median(group_sizes(sample))) if means else 0,
        "where": {name: _levels_kept(sample, name, in_file) for name in equal},
        "where_unequal": [_unequal(condition) for condition in unequal],
    }


def for_predictors(recipe: Recipe, predictors: list[str]) -> Recipe:
    """The recipe of a model that takes only these of the predictors, and needs no other column."""
    means = {name: source for name, source in recipe["means"].items() if name in predictors}
    sources = {*predictors, *means.values()}
    school_columns = [name for name in recipe["school_columns"] if name in sources]
    narrowed = {"predictors": predictors, "means": means, "school_columns": school_columns}
    for key in ("levels", "scales", "file_missing", "hundred_percent"):
        narrowed[key] = {name: value for name, value in recipe[key].items() if name in sources}
    return recipe | narrowed


def with_keys_of_version_2(recipe: Recipe) -> Recipe:
    """A recipe of any version, with nothing under the keys that version 1 of model.json lacks."""
    lacking: Recipe = {
        "scales": {},
        "file_missing": {},
        "hundred_percent": {},
        "where": {},
        "where_unequal": [],
        "group_size": None,
    }
    return lacking | recipe


def group_sizes(sample: Sample) -> np.ndarray:
    """For each row, how many rows its group has."""
    groups = sample.groups()
    return np.bincount(groups)[groups]


def _levels(sample: Sample, name: str) -> list[list]:
    return [[value, label] for value, label in sample.levels(name).items()]


def _levels_kept(sample: Sample, name: str, conditions: list[Condition]) -> list[list]:
    """The values that ``where`` kept. A column that was left out as constant has only its condition."""
    if name in sample.frame:
        return _levels(sample, name)
    kept = next(each for each in conditions if each.column == name and each.sign == "=")
    return [list(level) for level in kept.levels.items()]


def _unequal(condition: Condition) -> dict[str, Any]:
    """A comparison with its limit, or ``!=`` with the values it rules out."""
    entry: dict[str, Any] = {"column": condition.column, "sign": condition.sign}
    if condition.sign not in COMPARISONS:
        return entry | {"levels": [list(level) for level in condition.levels.items()]}
    return entry | {"limit": condition.widest_limit()}


def _scale(sample: Sample, variable: Variable, answers: list[str]) -> list[list]:
    """A quantity's labelled numbers, each with its label and with its code in the training file.

    The code is another number where ``answers`` has ranked the labels.
    """
    labels = sample.value_labels.get(variable.name, {})
    if not labels:
        return []
    counts = sample.frame[variable.name].value_counts()
    is_ranked = list(labels.values()) == answers
    code_of_label = {spelling(label): code for code, label in variable.codes.items()}
    scale = []
    for number, label in labels.items():
        if is_ranked:  # the user listed them, so naming one discloses nothing
            scale.append([number, label, code_of_label.get(spelling(label), number)])
        elif counts.get(number, 0) >= FEWEST_SHOWN:
            scale.append([number, label, number])
    return scale


def _missing_in_file(variable: Variable) -> list[str]:
    """The codes that the file declares or labels as missing values, and their labels."""
    declared = {as_number(code) for code in variable.user_missing}
    texts = [as_text(code) for code in variable.user_missing]
    for code, label in variable.codes.items():
        if means_no_answer(label) or code in declared or code in variable.user_missing:
            texts += [as_text(code), label]
    return sorted({fold(text) for text in texts})


def _hundred_percent(frame: pd.DataFrame, quantities: list[str], files: Files) -> dict[str, float]:
    """What 100% would be in each quantity: as its file marks it, or else 1 if none is above 1."""
    marked = files.percent_columns() if quantities else {}
    hundred_percent = {}
    for name in quantities:
        are_fractions = frame[name].abs().max() <= 1
        hundred_percent[name] = marked.get(name, 1.0 if are_fractions else 100.0)
    return hundred_percent
