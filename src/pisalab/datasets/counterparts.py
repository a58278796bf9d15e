"""Which of a target's columns stand for those of the training sample, and whether they still do."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from pisalab.datasets.gather import Files
from pisalab.datasets.gender import is_gender_only_in_other_cycles
from pisalab.datasets.names import first_present
from pisalab.datasets.sample import Sample
from pisalab.errors import InputError

#: The parameters whose values may hold the name of a column of gender or of schools.
NAMING_COLUMNS = ["where", "group", "gender", "categorical", "missing"]
#: Two labels are alike if this share of the shorter one's words is in the other.
SHARE_OF_WORDS_ALIKE = 0.6


def is_gender(name: str, sample: Sample) -> bool:
    """Whether the column is the one in which an assessment's cycle has the gender."""
    return any(name.upper() in cycle.genders for cycle in sample.cycles)


def gender_as_in_training(name: str, source: Sample, target: Sample) -> pd.Series:
    """The target's girls and boys with the values that they have in this training column."""
    boy = target.boy
    if boy is None:
        return pd.Series(float("nan"), target.frame.index)
    pairs = pd.DataFrame({"boy": source.boy, "value": source.frame[name].astype(object)})
    value_of_gender = pairs.dropna().groupby("boy").value.first()
    return pd.Series(boy).map(value_of_gender)


def with_targets_names(parameters: Mapping[str, Any], source: Sample, files: Files) -> dict:
    """The parameters, with the target's names for the gender and the school in place of others."""
    renamed = dict(parameters)
    for old, new in _other_names(source, files).items():
        pattern = re.compile(rf"\b{re.escape(old)}\b", re.IGNORECASE)
        for parameter in NAMING_COLUMNS:
            value = renamed.get(parameter)
            if isinstance(value, str):
                renamed[parameter] = pattern.sub(new, value)
            elif value:
                renamed[parameter] = [pattern.sub(new, item) for item in value]
    return renamed


def relabelled_predictors(source: Sample, target: Sample) -> list[str]:
    """A warning for each predictor that the two files describe in other words.

    A questionnaire's item is refused instead, since a later cycle may use its name anew.
    """
    warnings = []
    for name in source.predictors:
        label = source.labels.get(name, "")
        target_label = target.labels.get(first_present(target.labels, name) or "", "")
        if is_gender(name, source) or source.conventions.scale(name):
            continue
        if are_alike(label, target_label):
            continue
        difference = f"{name} is “{label}” in the training file, “{target_label}” in the target."
        is_item = source.is_assessment and source.conventions.matches("question", name)
        if is_item and source.year != target.year:
            raise InputError(
                f"{difference} Cycles use an item's name anew. Leave it out of predictors, or give "
                "it the same label in both files if it is the same question."
            )
        warnings.append(f"{difference} Check that they measure the same.")
    return warnings


def _other_names(source: Sample, files: Files) -> dict[str, str]:
    """Each of the source's columns of gender and schools that the target calls otherwise."""
    latest_first = files.cycles[::-1]
    # Only MALE has other codes than 1 for a girl and 2 for a boy.
    genders = [name for cycle in latest_first for name in cycle.genders if name != "MALE"]
    schools = [cycle.school for cycle in latest_first]
    year = files.request.year or files.students.year()
    cycles = tuple(cycle for cycle in files.cycles if cycle.year == year)
    genders_here = [name for name in genders if not is_gender_only_in_other_cycles(name, cycles)]

    other_names = {}
    for in_any_cycle, candidates in ((genders, genders_here), (schools, schools)):
        new = first_present(files.names, *candidates)
        for old in [*source.roles.genders, source.roles.group or ""]:
            if new and old.upper() in in_any_cycle and old.upper() != new.upper():
                other_names[old] = new
    return other_names


def are_alike(label: str, other: str) -> bool:
    """Whether two labels share most of their words. A missing label contradicts nothing."""
    words = set(re.findall(r"\w+", label.casefold()))
    other_words = set(re.findall(r"\w+", other.casefold()))
    fewest = min(len(words), len(other_words))
    return len(words & other_words) >= SHARE_OF_WORDS_ALIKE * fewest
