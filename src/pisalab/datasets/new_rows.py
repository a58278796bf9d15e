"""Preparing the rows of a new file for a saved model, as its training rows were prepared."""

from typing import Any

import pandas as pd

from pisalab.coerce import coerce
from pisalab.datasets.checks import check_numbers
from pisalab.datasets.gather import Files
from pisalab.datasets.missing_codes import DeclaredMissing, parse_declared_missing
from pisalab.datasets.names import find_column, first_present
from pisalab.datasets.reader import Data
from pisalab.datasets.request import Request
from pisalab.datasets.roles import Roles
from pisalab.datasets.sample import Sample
from pisalab.errors import InputError
from pisalab.files.cells import spelling

#: How a sample was prepared. It is stored in model.json, so its keys must stay as they are.
Recipe = dict[str, Any]


def make_recipe(sample: Sample, files: Files, declared_missing: DeclaredMissing) -> Recipe:
    """What `new_rows` needs to know of a sample, as values that JSON can hold. No row is in it."""
    predictors = sample.predictors
    means = {name: source for name, source in sample.roles.means.items() if name in predictors}
    sources = [means.get(name, name) for name in predictors]  # the columns that were read
    levels = {}
    for name in predictors:
        if sample.is_categorical(name):
            levels[name] = [[value, label] for value, label in sample.levels(name).items()]
    missing = {name: sorted(declared_missing[name]) for name in sources if declared_missing[name]}
    return {
        "predictors": predictors,
        "levels": levels,
        "answers": files.request.answers,
        "means": means,
        "weight": sample.roles.weight,
        "group": sample.roles.group,
        "missing": missing,
        "school_columns": [name for name in sources if name in files.school_columns],
    }


def new_rows(data: Data, recipe: Recipe, schools: Any = "", **options: Any) -> pd.DataFrame:
    """A sample's predictors for every row of another file, in its order. No outcome is needed.

    ``recipe`` is the training sample's. The ``options`` are ``country``, ``encoding``, ``sheet``,
    ``year`` and ``missing``. A category comes as the training sample's value, or as itself if it
    is new. School columns and means that the file holds itself are taken as they are.

    >>> from pisalab import load_sample
    >>> sample = load_sample("stand-in", predictors="ESCS,IMMIG")
    >>> new_rows(pd.DataFrame({"escs": [0.5], "IMMIG": ["native"]}), sample.recipe).values.tolist()
    [[0.5, 1.0]]
    """
    options["year"] = coerce("year", options.get("year"), int | None)
    files = Files(Request(data, schools, answers=recipe["answers"], **options))
    _require_school_columns(recipe, files.names)
    column_of_predictor = _find_predictors(recipe, files.names)
    roles = _roles(recipe, column_of_predictor, files.names)
    declared_missing = _declared_missing(recipe, options.get("missing"), files.names)

    sample = files.gather(roles, declared_missing)
    check_numbers(sample, roles.variables)

    prepared = {}
    for predictor, column in column_of_predictor.items():
        if predictor in recipe["levels"]:
            prepared[predictor] = _as_training_levels(sample, column, recipe["levels"][predictor])
        else:
            prepared[predictor] = sample.frame[column]
    return pd.DataFrame(prepared)


def _require_school_columns(recipe: Recipe, names: list[str]) -> None:
    for name in recipe["school_columns"]:
        if not first_present(names, name, f"{name}_mean"):
            raise InputError(f"The model needs {name} from a school file. Give it with --schools.")


def _means_to_compute(recipe: Recipe, names: list[str]) -> dict[str, str]:
    """The model's group means that the new file does not hold, each with the column to average."""
    means = recipe["means"]
    return {name: source for name, source in means.items() if not first_present(names, name)}


def _find_predictors(recipe: Recipe, names: list[str]) -> dict[str, str]:
    """Each of the model's predictors, with its column in the new file's spelling."""
    to_compute = _means_to_compute(recipe, names)
    columns = {}
    for name in recipe["predictors"]:
        columns[name] = name if name in to_compute else find_column(name, names, "The model")
    return columns


def _roles(recipe: Recipe, column_of_predictor: dict[str, str], names: list[str]) -> Roles:
    """The roles of the new file's columns. The weight is needed only to compute group means."""
    means = _means_to_compute(recipe, names)
    group = first_present(names, recipe["group"] or "")
    if means and not group:
        raise InputError(f"The model needs {', '.join(means)}, or {recipe['group']} to get them.")
    weight = first_present(names, recipe["weight"] or "") if means else None
    categories = recipe["levels"]
    quantities = [name for name in column_of_predictor if name not in categories]
    return Roles(
        predictors=[[column] for column in column_of_predictor.values()],
        categorical=[column_of_predictor[name] for name in categories],
        variables=[column_of_predictor[name] for name in quantities],
        weight=weight,
        group=group,
        means={name: find_column(source, names, "The model") for name, source in means.items()},
    )


def _declared_missing(recipe: Recipe, missing: Any, names: list[str]) -> DeclaredMissing:
    """The missing codes declared for the new file, together with those of the training file."""
    declared_missing = parse_declared_missing(missing or None, names)
    for name, codes in recipe["missing"].items():
        column = first_present(names, name)
        if column:
            declared_missing[column].update(codes)
    return declared_missing


def _as_training_levels(sample: Sample, column: str, training_levels: list[list]) -> pd.Series:
    """Each value as the training level that has its code, or else its label. A new one stays."""
    # Later entries win: an exact value over one that is spelt alike, and that over a label.
    training_value = {_loose_spelling(label): value for value, label in training_levels}
    training_value |= {_loose_spelling(value): value for value, _ in training_levels}
    training_value |= {value: value for value, _ in training_levels}

    recoded = {}
    for value, label in sample.levels(column).items():
        keys = [value, _loose_spelling(value), spelling(label)]
        matches = [training_value[key] for key in keys if key in training_value]
        recoded[value] = matches[0] if matches else value
    return sample.frame[column].map(recoded)


def _loose_spelling(value: Any) -> str:
    """A value's spelling without leading zeros, so that ``07`` is 7."""
    return spelling(value).lstrip("0")
