"""Preparing the rows of a new file for a saved model, as its training rows were prepared."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pisalab.coerce import coerce
from pisalab.datasets.checks import check_finite, check_numbers
from pisalab.datasets.cleaning import Words
from pisalab.datasets.conditions import COMPARISONS, Typed
from pisalab.datasets.derived import with_group_means
from pisalab.datasets.gather import Files
from pisalab.datasets.matching import (
    TRUTH_VALUES,
    as_training_levels,
    is_renumbered,
    on_training_scale,
)
from pisalab.datasets.missing_codes import DeclaredMissing, means_no_answer, parse_declared_missing
from pisalab.datasets.names import find_column, first_present
from pisalab.datasets.reader import Data, Reader
from pisalab.datasets.recipe import Recipe, group_sizes, with_keys_of_version_2
from pisalab.datasets.request import Request
from pisalab.datasets.roles import Roles
from pisalab.datasets.sample import FEWEST_SHOWN, Sample
from pisalab.errors import InputError
from pisalab.files.cells import as_text, fold, is_word, spelling

#: A group's mean needs so many rows, unless the training groups were hardly larger.
FEWEST_FOR_MEAN = FEWEST_SHOWN
#: The same, for a model that does not record the size of its groups.
FEWEST_FOR_ANY_MEAN = 2


class NewRows(NamedTuple):
    """A file's cases, prepared for a model. Both frames are indexed by the rows' numbers."""

    predictors: pd.DataFrame
    unusual: pd.DataFrame  # True for a new category, a group too small, or a value outside `where`
    all_numbers: pd.Index  # with those of the empty rows, totals and notes among the cases
    readers: list[Reader]
    columns: list[str]  # those of the file that the predictors were read from
    group: str | None

    @property
    def reader(self) -> Reader:
        """The file that the rows' numbers refer to. A stack of several has none."""
        if len(self.readers) > 1:
            raise InputError("A model predicts the rows of one file at a time. Give one of them.")
        return self.readers[0]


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
    return read_new_rows(data, recipe, schools, **options).predictors.reset_index(drop=True)


def read_new_rows(data: Data, recipe: Recipe, schools: Any = "", **options: Any) -> NewRows:
    """`new_rows`, with each row's number and with what sets it apart from the training rows."""
    recipe = with_keys_of_version_2(recipe)
    options["year"] = coerce("year", options.get("year"), int | None)
    files = Files(Request(data, schools, **options))
    _require_school_columns(recipe, files.names)
    column_of_predictor = _find_predictors(recipe, files.names)
    roles = _roles(recipe, column_of_predictor, files.names)
    declared_missing = _declared_missing(recipe, options.get("missing"), files)
    quantities = _quantities(recipe, column_of_predictor, roles)
    where = _where_in_file(recipe, files.names)

    words = _words(recipe, quantities)
    for name, sign, _ in where:
        if sign in COMPARISONS:
            words.setdefault(name, _ranks(recipe))
    sample, row_numbers = files.read(roles, declared_missing, where, words)
    check_numbers(sample, quantities.values())
    check_finite(sample)
    sample = _with_training_units(sample, recipe, quantities, files)
    sample = with_group_means(sample)

    prepared = {}
    unusual = {}
    for predictor, column in column_of_predictor.items():
        prepared[predictor] = sample.frame[column]
        if predictor in recipe["levels"]:
            levels = recipe["levels"][predictor]
            prepared[predictor] = _as_levels(sample, column, levels)
            is_known = prepared[predictor].isin([value for value, _ in levels])
            unusual[predictor] = prepared[predictor].notna() & ~is_known
    if roles.means:
        unusual |= dict.fromkeys(roles.means, _is_in_small_group(sample, recipe))
    for name, is_outside in _outside_where(sample, recipe):
        unusual[name] = is_outside | unusual.get(name, False)

    return NewRows(
        predictors=pd.DataFrame(prepared).set_axis(row_numbers),
        unusual=pd.DataFrame(unusual, sample.frame.index).set_axis(row_numbers),
        all_numbers=row_numbers if options.get("country") else _all_numbers(row_numbers, sample),
        readers=files.students.readers,
        columns=list(column_of_predictor.values()),
        group=roles.group,
    )


def _where_entries(recipe: Recipe) -> list[dict[str, Any]]:
    """Each condition of the training rows: a ``column``, a ``sign``, and ``levels`` or a ``limit``."""
    equal = [
        {"column": name, "sign": "=", "levels": levels} for name, levels in recipe["where"].items()
    ]
    return equal + recipe["where_unequal"]


def _where_in_file(recipe: Recipe, names: list[str]) -> list[Typed]:
    """The training rows' conditions whose columns the new file has, in its spelling."""
    conditions = []
    for entry in _where_entries(recipe):
        column = first_present(names, entry["column"])
        if column:
            conditions.append(Typed(column, entry["sign"], ""))
    return conditions


def _outside_where(sample: Sample, recipe: Recipe) -> Iterator[tuple[str, pd.Series]]:
    """For each condition that the new file can show, its column and the rows that fail it."""
    for entry in _where_entries(recipe):
        column = first_present(sample.frame, entry["column"])
        if not column:
            continue
        if entry["sign"] in COMPARISONS:
            numbers = pd.to_numeric(sample.frame[column], errors="coerce")
            holds = COMPARISONS[entry["sign"]](numbers, entry["limit"])
        else:
            values = _as_levels(sample, column, entry["levels"])
            holds = values.isin([value for value, _ in entry["levels"]])
            if entry["sign"] == "!=":
                holds = values.notna() & ~holds
        yield entry["column"], ~holds


def _ranks(recipe: Recipe) -> dict[str, float]:
    return {spelling(answer): float(rank) for rank, answer in enumerate(recipe["answers"], 1)}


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
    problems = []
    for name in recipe["predictors"]:
        try:
            columns[name] = name if name in to_compute else find_column(name, names, "The model")
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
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


def _quantities(
    recipe: Recipe, column_of_predictor: dict[str, str], roles: Roles
) -> dict[str, str]:
    """The columns to read as numbers, by their names in the training file."""
    quantities = {}
    for name, column in column_of_predictor.items():
        if name in roles.means:
            quantities[recipe["means"][name]] = roles.means[name]
        elif name not in recipe["levels"]:
            quantities[name] = column
    return quantities


def _words(recipe: Recipe, quantities: dict[str, str]) -> Words:
    """The words that may stand for a quantity's numbers, each with its code in the training file."""
    ranks = _ranks(recipe)
    words = {}
    for name, column in quantities.items():
        scale = recipe["scales"].get(name, [])
        labelled = {spelling(label): code for _, label, code in scale if is_word(label)}
        # Yes is 1 only where the training file gave the numbers no other meaning.
        fits_truth_values = all(TRUTH_VALUES.get(word) == code for word, code in labelled.items())
        words[column] = dict(TRUTH_VALUES) if fits_truth_values else {}
        words[column] |= labelled or ranks
    return words


def _declared_missing(recipe: Recipe, missing: Any, files: Files) -> DeclaredMissing:
    """The missing codes declared for the new file, together with those of the training file."""
    declared_missing = parse_declared_missing(missing or None, files.names)
    for name, codes in recipe["missing"].items():
        column = first_present(files.names, name)
        if column:
            declared_missing[column].update(map(fold, codes))
    for name, codes in recipe["file_missing"].items():
        column = first_present(files.names, name)
        if not column:
            continue
        for code, label in files.variable(column).codes.items():
            is_an_answer_here = not means_no_answer(label) and fold(label) not in codes
            if is_an_answer_here:
                codes = [other for other in codes if other != fold(as_text(code))]
        declared_missing[column].update(codes)
    return declared_missing


def _with_training_units(
    sample: Sample, recipe: Recipe, quantities: dict[str, str], files: Files
) -> Sample:
    """The quantities with their labelled numbers and their percentages as the model has them."""
    hundred_percent_here = files.percent_columns()
    columns = {}
    for name, column in quantities.items():
        scale = recipe["scales"].get(name, [])
        labels = _labels_to_match(sample, column, {code: label for _, label, code in scale})
        values = on_training_scale(sample.frame[column], labels, scale)
        if column in hundred_percent_here and name in recipe["hundred_percent"]:
            values = values * recipe["hundred_percent"][name] / hundred_percent_here[column]
        columns[column] = values
    return replace(sample, frame=sample.frame.assign(**columns))


def _as_levels(sample: Sample, column: str, levels: list[list]) -> pd.Series:
    labels = _labels_to_match(sample, column, dict(levels))
    return as_training_levels(sample.frame[column], labels, levels)


def _labels_to_match(
    sample: Sample, column: str, training_labels: dict[Any, str]
) -> dict[Any, str]:
    """The new file's labels. An assessment rewords them between cycles, so there the codes count.

    That holds only while no label shows that the codes have changed.
    """
    labels = sample.value_labels.get(column, {})
    if sample.is_assessment and not is_renumbered(labels, training_labels):
        return {}
    return labels


def _is_in_small_group(sample: Sample, recipe: Recipe) -> np.ndarray:
    """The rows whose group has too few for a mean. If most rows are such, the file is refused."""
    fewest: float = FEWEST_FOR_ANY_MEAN
    if recipe["group_size"]:
        fewest = min(FEWEST_FOR_MEAN, (recipe["group_size"] + 1) / 2)
    is_small = group_sizes(sample) < fewest
    if is_small.mean() > 1 / 2:
        means = ", ".join(sample.roles.means)
        raise InputError(
            f"The model needs {means}, but this file has too few rows of each {sample.roles.group} "
            f"for a mean. Add {means} to the file, or give all rows of each {sample.roles.group}."
        )
    return is_small


def _all_numbers(row_numbers: pd.Index, sample: Sample) -> pd.Index:
    """The number of every row from the header down to the last that holds anything."""
    first = sample.reading.get("header row", 0) + 1
    last = max([row_numbers.max(), *sample.reading.get("rows skipped", [])])
    return pd.RangeIndex(first, last + 1)
