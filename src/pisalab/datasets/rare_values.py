"""Merging the values that too few rows have, so that no table or model can single those rows out.

Withholding a small group's mean is not enough: it follows from the total and the other groups.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.categories import OR_RARE, RARE_VALUES, category_columns
from pisalab.datasets.sample import FEWEST_SHOWN, UNMERGED, Sample
from pisalab.files.cells import as_text

#: The topic under which the sample's ``reading`` lists the columns.
NOTE = f"values of fewer than {FEWEST_SHOWN} rows merged with others in"


def with_rare_values_merged(sample: Sample) -> Sample:
    """Merge each category's rare values, and the next smallest, until they hold `FEWEST_SHOWN` rows.

    Each population is counted by itself, since it is reported by itself. A predictor of two numbers
    makes two groups of rows as a category does, so its rare number becomes the other.
    """
    populations = _rows_of_populations(sample)
    sample = _with_copy_of_by(sample, populations)
    columns = {}
    value_labels = dict(sample.value_labels)
    for name in category_columns(sample):
        labels = sample.value_labels.get(name, {})
        merged, merged_labels = _merge(sample.frame[name], labels, populations)
        if merged_labels:
            columns[name] = merged
            value_labels[name] = labels | merged_labels
    for name in sample.predictors:
        if not sample.is_categorical(name):
            numbers = _without_rare_second_number(sample.frame[name], populations)
            if not numbers.equals(sample.frame[name]):
                columns[name] = numbers
    if not columns:
        return sample

    # Girls and boys stay what they are, whichever of them a rare third answer has joined.
    genders = {
        UNMERGED + name: sample.frame[name] for name in sample.roles.genders if name in columns
    }
    return replace(
        sample,
        frame=sample.frame.assign(**columns, **genders),
        value_labels=value_labels,
        reading=sample.reading | {NOTE: list(columns)},
    )


def _rows_of_populations(sample: Sample) -> list[np.ndarray]:
    """The positions of each population's rows."""
    if not sample.population_columns:
        return [np.arange(len(sample.frame))]
    return list(sample.frame.groupby(sample.population_columns).indices.values())


def _with_copy_of_by(sample: Sample, populations: list[np.ndarray]) -> Sample:
    """Where ``by`` has rare values but is needed as it is, as a quantity is, a copy takes its part."""
    name = sample.roles.by
    if not name or name in [*category_columns(sample), *sample.population_columns]:
        return sample
    column = sample.frame[name].astype("category")
    labels = sample.value_labels.get(name, {})
    _, merged_labels = _merge(column, labels, populations)
    if not merged_labels:
        return sample
    copy = f"{name} (merged)"
    return replace(
        sample,
        frame=sample.frame.assign(**{copy: column}),
        roles=replace(sample.roles, by=copy),
        labels=sample.labels | {copy: sample.label(name)},
        value_labels=sample.value_labels | {copy: labels},
    )


def _values_to_merge(column: pd.Series) -> tuple[list[Any], Any]:
    """The rare values, and the common one that must join them, or None if they are enough."""
    counts = column.value_counts(sort=False).sort_values(kind="stable")
    rare = counts[counts.between(1, FEWEST_SHOWN - 1)]
    common = counts[counts >= FEWEST_SHOWN]
    if rare.empty or common.empty or rare.sum() >= FEWEST_SHOWN:
        return rare.index.tolist(), None
    return rare.index.tolist(), common.index[0]


def _merge(
    column: pd.Series, labels: dict[Any, str], populations: list[np.ndarray]
) -> tuple[pd.Categorical, dict[str, str]]:
    """The column with its merged values, and their labels. Neither names a rare value."""
    values = column.to_numpy(object, copy=True)
    merged_labels = {}
    for rows in populations:
        part = column.iloc[rows]
        members, common = _values_to_merge(part)
        if not members:
            continue
        if common is None:
            merged = RARE_VALUES
            merged_labels[merged] = RARE_VALUES
        else:
            members.append(common)
            merged = as_text(common) + OR_RARE
            merged_labels[merged] = labels.get(common, as_text(common)) + OR_RARE
        values[rows[part.isin(members).to_numpy()]] = merged
    if not merged_labels:
        return column.array, {}

    order = []
    for value in column.cat.categories:
        order += [value, as_text(value) + OR_RARE]
    categories = pd.Index([*order, RARE_VALUES], dtype=object).unique()
    return pd.Categorical(values, categories).remove_unused_categories(), merged_labels


def _without_rare_second_number(column: pd.Series, populations: list[np.ndarray]) -> pd.Series:
    for rows in populations:
        numbers, counts = np.unique(column.iloc[rows].dropna(), return_counts=True)
        if len(numbers) == 2 and counts.min() < FEWEST_SHOWN <= counts.max():
            is_rare = np.zeros(len(column), bool)
            is_rare[rows] = column.iloc[rows] == numbers[counts.argmin()]
            column = column.mask(is_rare, numbers[counts.argmax()])
    return column


def with_rare_missing_filled(sample: Sample) -> Sample:
    """Where only a few rows lack a category, they get its most frequent value.

    A model gives missing values a dummy of their own, from which a saved one would tell their outcome.
    """
    filled = {}
    for name in filter(sample.is_categorical, sample.predictors):
        column = sample.frame[name]
        if 0 < column.isna().sum() < FEWEST_SHOWN:
            filled[name] = column.fillna(column.mode().iloc[0])
    return replace(sample, frame=sample.frame.assign(**filled))
