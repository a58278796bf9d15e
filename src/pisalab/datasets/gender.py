"""Telling girls from boys, by words, by labels or by a coding that is known."""

from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.cycles import Cycles
from pisalab.errors import InputError
from pisalab.files.cells import as_text, is_word

GIRLS = {"female", "girl", "girls", "f", "w", "woman", "kız", "kadın", "k", "weiblich", "mädchen"}
BOYS = {"male", "boy", "boys", "m", "man", "erkek", "e", "männlich", "junge"}
GIRLS |= {"femme", "fille", "féminin", "mujer", "femenino", "feminino", "females", "women"}
BOYS |= {"homme", "garçon", "masculin", "hombre", "masculino", "males", "men"}
_WORDS = {word: float(word in BOYS) for word in sorted(GIRLS | BOYS)}  # a cache key reads it
_WORDS |= dict.fromkeys(["other", "diverse", "divers", "non-binary", "prefer not to say"], np.nan)


def coding(column: pd.Series, labels: dict[Any, str]) -> dict[Any, float] | None:
    """1 for each value that means a boy and 0 for a girl, or None if that is not known.

    >>> coding(pd.Series(["Female", "Male"], name="sex"), {}), coding(pd.Series([0, 1], name="sex"), {})
    ({'Female': 0.0, 'Male': 1.0}, None)
    """
    words = {
        value: as_text(labels.get(value, value)).casefold() for value in column.dropna().unique()
    }
    if any(map(is_word, words.values())):
        known = _WORDS
    else:
        words = {value: as_text(value) for value in words}
        known = {"0": 0.0, "1": 1.0} if str(column.name).upper() == "MALE" else {"1": 0.0, "2": 1.0}
    is_known = known.keys() >= set(words.values())
    return {value: known[word] for value, word in words.items()} if is_known else None


def fitting(cycles: Cycles, frame: pd.DataFrame, labels: dict[str, dict]) -> Cycles:
    """The cycles that the values allow: ST03Q01 is the gender up to 2003, then the month of birth."""
    for name in sorted(frame, key=str.upper):
        own = tuple(cycle for cycle in cycles if name.upper() in cycle.genders)
        if own and coding(frame[name], labels.get(name, {})):
            return own
        cycles = tuple(cycle for cycle in cycles if cycle not in own) or cycles
    return cycles


def boys(column: pd.Series, labels: dict[Any, str]) -> pd.Series:
    """1 for a boy, 0 for a girl and NaN for a gap. A coding that is not known is refused."""
    if (known := coding(column, labels)) is None:
        values = ", ".join(
            labels.get(v) or as_text(v) for v in sorted(column.dropna().unique())[:6]
        )
        raise InputError(
            f"gender: {column.name} holds {values}, which does not tell who is a girl. "
            "Code it 1 for a girl and 2 for a boy, or as the words female and male. "
            "Only a column named MALE is 1 for a boy and 0 for a girl. Or set gender to none."
        )
    return column.map(known).astype(float)
