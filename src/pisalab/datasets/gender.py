"""Which rows are girls and which are boys: by words, by labels or by a conventional coding."""

from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.conventions import CYCLES
from pisalab.datasets.cycles import Cycles
from pisalab.errors import InputError
from pisalab.files.cells import as_text, fold, is_word, spelling

GIRLS = {"female", "girl", "girls", "f", "w", "woman", "kız", "kadın", "k", "weiblich", "mädchen"}
GIRLS |= {"femme", "fille", "féminin", "mujer", "femenino", "feminino", "females", "women"}
BOYS = {"male", "boy", "boys", "m", "man", "erkek", "e", "männlich", "junge"}
BOYS |= {"homme", "garçon", "masculin", "hombre", "masculino", "males", "men"}
NEITHER = {"other", "diğer", "diverse", "divers", "non-binary", "prefer not to say"}
#: PISA 2025 labels the 0 of its column MALE so.
GIRLS_AND_OTHERS = "female/other"
GIRL = 0.0
BOY = 1.0
VALUES_IN_MESSAGE = 6

# The words are sorted because the keys of cached fits depend on this dictionary's order.
_CODING_OF_WORDS = (
    dict.fromkeys(sorted(map(fold, GIRLS)), GIRL)
    | {GIRLS_AND_OTHERS: GIRL}
    | dict.fromkeys(sorted(BOYS), BOY)
    | dict.fromkeys(sorted(NEITHER), np.nan)
)
_CODING_OF_NUMBERS = {"1": GIRL, "2": BOY}
_CODING_OF_COLUMN_MALE = {"0": GIRL, "1": BOY}


def coding(column: pd.Series, labels: dict[Any, str]) -> dict[Any, float] | None:
    """1 for each value that means a boy and 0 for a girl, or None if the coding is not known.

    >>> coding(pd.Series(["Female", "Male"], name="sex"), {}), coding(pd.Series([0, 1], name="sex"), {})
    ({'Female': 0.0, 'Male': 1.0}, None)
    """
    values = column.dropna().unique()
    words = {value: spelling(labels.get(value, value)) for value in values}
    if any(map(is_word, words.values())):
        return _translate(words, _CODING_OF_WORDS)
    numbers = {value: as_text(value) for value in values}
    if str(column.name).upper() == "MALE":
        return _translate(numbers, _CODING_OF_COLUMN_MALE)
    return _translate(numbers, _CODING_OF_NUMBERS)


def boy_indicator(column: pd.Series, labels: dict[Any, str]) -> pd.Series:
    """1 for a boy, 0 for a girl and NaN for neither. A coding that is not known is refused."""
    gender_of_value = coding(column, labels)
    if gender_of_value is None:
        values = sorted(column.dropna().unique())[:VALUES_IN_MESSAGE]
        listed = ", ".join(labels.get(value) or as_text(value) for value in values)
        raise InputError(
            f"gender: {column.name} holds {listed}, which does not tell who is a girl. "
            "Code it 1 for a girl and 2 for a boy, or as the words female and male. "
            "Only a column named MALE is 1 for a boy and 0 for a girl. Or set gender to none."
        )
    return column.map(gender_of_value).astype(float)


def gender_of_word(word: Any) -> float | None:
    """1 for a word that means a boy, 0 for a girl, NaN for neither, and None for any other word."""
    return _CODING_OF_WORDS.get(spelling(word))


def note_on_girls(columns: list[str], value_labels: dict[str, dict]) -> dict[str, str]:
    """A note on the reading, if one of these columns gives girls and other students one code."""
    for name in columns:
        for code, label in value_labels.get(name, {}).items():
            if spelling(label) == GIRLS_AND_OTHERS:
                return {"counted as girls": f"{name} = {as_text(code)}, which is “{label}”"}
    return {}


def cycles_fitting_gender(
    cycles: Cycles, frame: pd.DataFrame, value_labels: dict[str, dict]
) -> Cycles:
    """The cycles that the values allow: ST03Q01 is the gender up to 2003, then the month of birth."""
    for name in sorted(frame, key=str.upper):
        gender_here = tuple(cycle for cycle in cycles if name.upper() in cycle.genders)
        if not gender_here:
            continue
        if coding(frame[name], value_labels.get(name, {})):
            return gender_here
        gender_elsewhere = tuple(cycle for cycle in cycles if cycle not in gender_here)
        if gender_elsewhere:
            cycles = gender_elsewhere
    return cycles


def is_gender_only_in_other_cycles(column: str, cycles: Cycles) -> bool:
    """Whether the column holds the gender in some cycle, but something else in all of these."""
    name = column.upper()
    if not cycles or any(name in cycle.genders for cycle in cycles):
        return False
    return any(name in cycle.genders for cycle in CYCLES)


def _translate(texts: dict[Any, str], meanings: dict[str, float]) -> dict[Any, float] | None:
    """The meaning of each value's text, or None if any has no meaning."""
    if not all(text in meanings for text in texts.values()):
        return None
    return {value: meanings[text] for value, text in texts.items()}
