"""Matching a new file's values to those of the training rows, by meaning: a label before a code."""

import re
from typing import Any

import pandas as pd

from pisalab.datasets.categories import unmerged
from pisalab.datasets.gender import BOY, GIRL, gender_of_word
from pisalab.errors import InputError
from pisalab.files.cells import as_number, as_text, is_word, spelling

#: A box that is ticked or not, as programs and people write it.
TRUTH_VALUES = {"false": 0.0, "true": 1.0, "no": 0.0, "yes": 1.0}
TRUTH_VALUES |= {"yanliş": 0.0, "doğru": 1.0, "falsch": 0.0, "wahr": 1.0}


def as_training_levels(column: pd.Series, labels: dict[Any, str], levels: list[list]) -> pd.Series:
    """Each value as the training level that means the same. A new one stays as it is.

    ``labels`` are the new file's, and ``levels`` are the training rows' values with their labels.

    >>> column = pd.Series([1.0, 2.0], name="sex")
    >>> as_training_levels(column, {1: "Boy", 2: "Girl"}, [[1, "Girl"], [2, "Boy"]]).tolist()
    [2, 1]
    """
    label_of_level = {value: unmerged(label) for value, label in levels}
    recoded = {}
    for value in column.dropna().unique().tolist():
        label = labels.get(value)
        level = _level_with_label(label, label_of_level) if label else None
        if level is None:
            level = _level_with_code(value, label_of_level)
            is_contradicted = level is not None and _disagree(label, level, label_of_level[level])
            if is_contradicted:
                raise _disagreement(column, value, labels, label_of_level[level])
        if level is None and not label:
            level = _level_with_label(value, label_of_level)
        recoded[value] = value if level is None else level
    return column.map(recoded)


def on_training_scale(column: pd.Series, labels: dict[Any, str], scale: list[list]) -> pd.Series:
    """A quantity's numbers as the model has them, by their labels or else by the training codes.

    ``scale`` has a row for each labelled number: that number, its label and its code.
    """
    if not scale:
        return column
    label_of_number = {number: label for number, label, _ in scale}
    number_of_code = {code: number for number, _, code in scale}
    values = column.dropna().unique().tolist()
    by_label = {}
    for value in values:
        number = _level_with_label(labels[value], label_of_number) if value in labels else None
        if number is not None:
            by_label[value] = number
    moved = [value for value, number in by_label.items() if number_of_code.get(value) != number]

    recoded = {}
    for value in values:
        number = number_of_code.get(value, value)
        if value in by_label:
            number = by_label[value]
        elif moved:
            raise InputError(
                f"Column {column.name} numbers its labels otherwise than the training file did, and "
                f"the model has no label for its {as_text(value)}. Recode it as in the training file."
            )
        elif _disagree(labels.get(value), number, label_of_number.get(number, "")):
            raise _disagreement(column, value, labels, label_of_number[number])
        recoded[value] = number
    return column.map(recoded).astype(float)


def is_renumbered(labels: dict[Any, str], training_labels: dict[Any, str]) -> bool:
    """Whether any label of the new file had another code in the training file.

    >>> is_renumbered({1: "Boy"}, {1: "Girl", 2: "Boy"}), is_renumbered({1: "Lass"}, {1: "Girl"})
    (True, False)
    """
    label_of_code = {code: unmerged(label) for code, label in training_labels.items()}
    for code, label in labels.items():
        training_code = _level_with_label(label, label_of_code)
        if training_code is not None and as_text(unmerged(training_code)) != as_text(code):
            return True
    return False


def _level_with_label(word: Any, label_of_level: dict[Any, str]) -> Any:
    """The one level whose label is this word, is spelt like it, or means the same. Or None."""
    for meaning in (as_text, spelling, _meaning):
        wanted = meaning(word)
        matches = [level for level, label in label_of_level.items() if meaning(label) == wanted]
        if len(matches) == 1:
            return matches[0]
    return None


def _level_with_code(value: Any, label_of_level: dict[Any, str]) -> Any:
    """The level that is this value, is spelt like it, or is the same number, as 07 is 7. Or None."""
    if value in label_of_level:
        return next(level for level in label_of_level if level == value)
    for level in label_of_level:
        if spelling(unmerged(level)) == spelling(value):
            return level
    for level in label_of_level:
        are_both_names = isinstance(value, str) and isinstance(level, str) and "." in value
        if not are_both_names and as_number(unmerged(level)) == as_number(value):
            return level
    return None


def _meaning(word: Any) -> Any:
    """The same for Girl and Female, and for Yes, TRUE and 1."""
    gender = gender_of_word(word)
    if gender in (GIRL, BOY):
        return "gender", gender
    # PISA's <grade> has lost its brackets in some files.
    text = " ".join(re.sub(r"<([^\W\d][^<>]*)>", r"\1", spelling(word)).split())
    return as_text(TRUTH_VALUES.get(text, text))


def _disagree(new_label: str | None, level: Any, training_label: str) -> bool:
    """Whether both files put a code into words, and not into the same."""
    is_labelled = is_word(training_label) and training_label != unmerged(level)
    if not new_label or not is_word(new_label) or not is_labelled:
        return False
    # Labels that several codes share have their code after them in the training levels.
    shared_label = training_label.removesuffix(f" ({as_text(level)})")
    return _meaning(new_label) != _meaning(shared_label)


def _disagreement(
    column: pd.Series, value: Any, labels: dict[Any, str], training_label: str
) -> InputError:
    return InputError(
        f"Column {column.name}: {as_text(value)} is {labels[value]!r} here, but was "
        f"{training_label!r} in the training file. If they mean the same, give it that label. "
        "If not, give it a code of its own."
    )
