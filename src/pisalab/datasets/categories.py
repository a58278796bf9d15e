"""Categories as pandas' categorical type: their values, in one order, and their references.

A *merged* value stands for several that `rare_values` has put together.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import pandas as pd

from pisalab.datasets.names import distinct_names, find_column, rejoin_names
from pisalab.datasets.sample import FEWEST_SHOWN, Sample
from pisalab.errors import InputError, suggest
from pisalab.files.cells import as_number, is_number, spelling

#: The merged value of rare values alone.
RARE_VALUES = "Rare values"
#: Follows a common value's name once rare ones have joined it. Saved models hold both texts.
OR_RARE = " or a rare value"


def is_merged(value: Any) -> bool:
    """Whether the value stands for several."""
    return isinstance(value, str) and (value == RARE_VALUES or value.endswith(OR_RARE))


def unmerged(value: Any) -> Any:
    """The common value that a merged one holds, as text. Any other value stays as it is.

    >>> unmerged("Turkish or a rare value"), unmerged(2.0)
    ('Turkish', 2.0)
    """
    return value.removesuffix(OR_RARE) if isinstance(value, str) else value


def category_columns(sample: Sample) -> list[str]:
    """The categorical predictors and the column of ``by``, unless their numbers are needed too."""
    names = [*filter(sample.is_categorical, sample.predictors)]
    if sample.roles.by not in sample.predictors:
        names.append(sample.roles.by or "")
    roles = sample.roles
    exempt = {*roles.outcome, *roles.variables, roles.weight, roles.group, roles.escs}
    exempt.update(sample.population_columns)
    return [name for name in distinct_names(names) if name not in exempt]


def in_order(values: Collection[Any], name: str, sample: Sample, answers: list[str]) -> list[Any]:
    """A column's values in the order of ``answers``, or else of the file, the codes or the alphabet."""
    labels = sample.value_labels.get(name, {})
    alphabetical = sorted(values, key=_alphabetical_key)
    word_of = {value: spelling(labels.get(value, value)) for value in values}
    for order in (answers, sample.orders.get(name, ())):
        place_of = {spelling(word): place for place, word in enumerate(order)}
        if all(word in place_of for word in word_of.values()):
            places = {value: place_of[word] for value, word in word_of.items()}
            return sorted(alphabetical, key=places.__getitem__)
    return alphabetical


def with_categories(sample: Sample, answers: list[str]) -> Sample:
    """The sample whose `category_columns` have pandas' categorical type."""
    columns = {}
    for name in category_columns(sample):
        column = sample.frame[name]
        values = column.dropna().unique().tolist()
        columns[name] = pd.Categorical(column, in_order(values, name, sample, answers))
    return replace(sample, frame=sample.frame.assign(**columns))


def with_references(sample: Sample, reference: list[str]) -> Sample:
    """The sample with the reference categories that the user chose, each as ``NAME=VALUE``."""
    references = {}
    for item in _whole_items(reference, sample.predictors):
        typed_name, _, typed_value = item.partition("=")
        if not typed_value.strip():
            raise InputError(f"reference must read NAME=VALUE, such as track=arts, not {item!r}.")
        name = _categorical_predictor(typed_name.strip(), sample)
        if name in references:
            raise InputError(f"reference: {name} is given twice, and can have only one.")
        references[name] = _value_meant_by(typed_value.strip(), name, sample)
    return replace(sample, references=references)


def _alphabetical_key(value: Any) -> tuple[bool, float, str, str]:
    """Numbers by their size, and then words in any letter case."""
    if is_number(value):
        return False, as_number(value), "", str(value)
    return True, 0.0, spelling(value), str(value)


def _whole_items(items: list[str], names: list[str]) -> list[str]:
    """A list that was cut at commas, with the names and values that hold one put together again."""
    whole: list[str] = []
    for item in rejoin_names(items, names):
        if whole and "=" not in item:
            whole[-1] += f", {item}"
        else:
            whole.append(item)
    return whole


def _categorical_predictor(typed_name: str, sample: Sample) -> str:
    try:
        name = find_column(typed_name, sample.predictors, "reference")
    except InputError:
        raise InputError(
            f"reference: {typed_name} is not among the predictors."
            f"{suggest(typed_name, sample.predictors)}"
        ) from None
    if not sample.is_categorical(name):
        raise InputError(
            f"reference: {name} is a quantity. If its numbers are codes, set categorical to {name}."
        )
    return name


def _value_meant_by(typed: str, name: str, sample: Sample) -> Any:
    """The value that is exactly this text, or else has it as its label, or else as its code."""
    levels = sample.levels(name)
    if typed in levels:
        return typed
    by_label = [value for value, label in levels.items() if _reads_as(label, typed)]
    by_code = [value for value in levels if _reads_as(value, typed)]
    by_number = [value for value in levels if as_number(unmerged(value)) == as_number(typed)]
    for matches in (by_label, by_code, by_number):
        if matches:
            return matches[0]
    labels = list(levels.values())
    raise InputError(
        f"reference: {name} has no category {typed!r} with {FEWEST_SHOWN} rows or more."
        f"{suggest(typed, labels)} Choose from {', '.join(labels)}."
    )


def _reads_as(value: Any, typed: str) -> bool:
    return spelling(typed) in (spelling(value), spelling(unmerged(value)))
