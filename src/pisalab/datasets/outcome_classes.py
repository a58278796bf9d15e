"""Recognizing an outcome that is one of classes, such as pass and fail, and not a quantity."""

from dataclasses import replace

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.datasets.categories import in_order
from pisalab.datasets.sample import Sample
from pisalab.errors import InputError
from pisalab.files.cells import as_text, is_word, spelling

MOST_CLASSES = 20
SMALLEST_CLASS = 5  # rows


def with_outcome_classes(sample: Sample, answers: list[str]) -> Sample:
    """The sample with its outcome marked as categorical, if that is one of classes.

    It is if it holds text, if it is named as a category, or if each of its few values has a label.
    Labels that are the ``answers`` of a rating scale leave it a quantity.
    """
    if len(sample.roles.outcome) != 1 or sample.outcome in sample.roles.variables:
        return sample
    name = sample.outcome
    counts = sample.frame[name].value_counts()
    if counts.empty:
        return sample

    value_labels = sample.value_labels.get(name, {})
    labels = [value_labels.get(value, "") for value in counts.index]
    if _can_be_classes(counts) and _are_class_names(labels, answers):
        return _as_classes(sample)
    if not sample.is_categorical(name):
        return sample
    if not _can_be_classes(counts):
        rarest = as_text(counts.idxmin())
        raise InputError(
            f"outcome: {name} holds {len(counts)} different values, of which {rarest!r} "
            f"occurs {counts.min()} times. Classes are 2 to {MOST_CLASSES} values that each occur "
            f"{SMALLEST_CLASS} times or more. Mend or merge the rare ones, or save a quantity as numbers."
        )
    return _as_classes(sample)


def _can_be_classes(counts: pd.Series) -> bool:
    """Whether the values are few enough, and each is common enough."""
    return 1 < len(counts) <= MOST_CLASSES and counts.min() >= SMALLEST_CLASS


def _are_class_names(labels: list[str], answers: list[str]) -> bool:
    """Whether each label is a word, and they are not simply the answers of a rating scale."""
    is_rating_scale = set(map(spelling, labels)) <= set(map(spelling, answers))
    return all(map(is_word, labels)) and not is_rating_scale


def _as_classes(sample: Sample) -> Sample:
    categorical = [*sample.roles.categorical, sample.outcome]
    return replace(sample, roles=replace(sample.roles, categorical=categorical))


def with_shared_classes(sample: Sample, in_file: pd.Series, answers: list[str]) -> Sample:
    """Give the outcome its list of classes, which every country and group of the sample keeps.

    ``in_file`` is the outcome in all countries, whose common classes count even if no row here has
    them. Text becomes the codes 0, 1, ..., with its words as labels.
    """
    name = sample.outcome
    column = sample.frame[name]
    values = set(column.dropna())
    counts = in_file.value_counts()
    with_others = values | set(counts.index[counts >= SMALLEST_CLASS])
    if is_numeric_dtype(in_file) == is_numeric_dtype(column) and len(with_others) <= MOST_CLASSES:
        present = {spelling(value) for value in values}
        values |= {value for value in with_others if spelling(value) not in present}

    classes = pd.Categorical(column, in_order(values, name, sample, answers))
    labels = sample.value_labels.get(name, {})
    if not is_numeric_dtype(column):
        words = [labels.get(value, value) for value in classes.categories]
        labels = dict(enumerate(words))
        classes = classes.rename_categories([float(code) for code in labels])
    return replace(
        sample,
        frame=sample.frame.assign(**{name: classes}),
        value_labels=sample.value_labels | {name: labels},
    )
