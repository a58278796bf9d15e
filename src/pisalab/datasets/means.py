"""Country means by gender: the OECD's published table, or the user's own."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.coerce import FLAGS
from pisalab.datasets.conventions import DOMAINS
from pisalab.datasets.gender import BOYS, GIRLS
from pisalab.datasets.published import published
from pisalab.datasets.table import read_table, variables
from pisalab.errors import InputError, suggest

KEYS = ["country", "year", "subject", "gender"]
#: The rows that sum up countries, such as OAVG, "OECD average" and EU27.
AVERAGES = (
    r"(?i)\b(?:oavg|oecd|eu ?\d*|european union|average|avg|mean|total|all countries)\b|ortalama"
)
_GENDERS = dict.fromkeys(BOYS, "boys") | dict.fromkeys(GIRLS, "girls")
_GENDERS |= dict.fromkeys(["total", "tot", "t", "all", "both"], "total")


class Means(NamedTuple):
    """``table`` has a ``mean`` and its ``se`` for each country, year, subject and gender."""

    table: pd.DataFrame
    names: dict[str, str]  # of each country in the table
    reading: dict[str, Any]  # what the reader decided
    synthetic: bool  # as notebook 08 marks the means of synthetic students

    def subject(self, word: str) -> str:
        """The table's spelling of a subject."""
        if _subject(word) not in (known := sorted(set(self.table.subject))):
            raise InputError(f"subject: the means are for {', '.join(known)}, not {word!r}.")
        return _subject(word)

    def country(self, word: str) -> str:
        """The table's spelling of a country. The default, Türkiye, is empty where it is absent."""
        known = {text.casefold(): pair[0] for pair in self.names.items() for text in pair}
        if word.casefold() in (turkish := ("tur", "türkiye", "turkiye", "turkey")):
            return next((known[text] for text in turkish if text in known), "")
        if word and word.casefold() not in known:
            near = suggest(word, [*self.names, *self.names.values()])
            raise InputError(f"highlight: the means have no country {word!r}.{near}")
        return known.get(word.casefold(), "")


def load_means(path: str = "", encoding: str = "", sheet: str = "") -> Means:
    """The means of a file, or the published ones, without averages and what is not comparable.

    >>> means = load_means()
    >>> len(means.names), means.country("finland"), means.subject("MATH")
    (102, 'FIN', 'mathematics')
    """
    table, read = _read(path, encoding, sheet) if path else (published("country_gender_means"), {})
    average = table.country.str.contains(AVERAGES)
    if path and average.any():
        read |= {"averages left out": table.country[average].unique().tolist()}
    names = published("countries").set_index("country").name
    names = {code: names.get(code, code) for code in table.country[~average].unique()}
    kept = table[table.comparable & ~average].sort_values(KEYS, ignore_index=True)
    if kept.empty:
        raise InputError(f"{Path(path).name} has no comparable mean of a country.")
    return Means(kept[[*KEYS, "mean", "se"]], names, read, bool(np.any(kept.get("synthetic"))))


def _read(path: str, encoding: str, sheet: str) -> tuple[pd.DataFrame, dict[str, Any]]:
    name, how = Path(path).name, dict[str, Any](encoding=encoding, sheet=sheet)
    present = set(variables(path, **how).name.str.strip().str.lower())
    columns = [*KEYS, "mean", *(c for c in ("se", "comparable", "synthetic") if c in present)]
    read = read_table(path, columns, **how)
    table = read.set_axis(columns, axis=1).dropna(subset=["mean"])
    for column in table.columns[table.isna().any()].difference(["se", "synthetic"]):
        raise InputError(f"{name}: some means have no {column}. Fill that column in.")
    table = table.assign(se=table.get("se", np.nan), comparable=table.get("comparable", "yes"))
    if not all(is_numeric_dtype(table[c]) for c in ("year", "mean", "se")):
        raise InputError(f"{name}: year, mean and any se must be numbers.")
    if (table.se < 0).any():
        raise InputError(f"{name}: se cannot be negative. Leave an unknown one empty.")
    for column, words in {"gender": _GENDERS, "comparable": FLAGS}.items():
        understood = table[column].map(_text).str.lower().map(words)
        for value in table[column][understood.isna()]:
            allowed = "boys, girls or total" if column == "gender" else "yes or no"
            raise InputError(f"{name}: {column} must be {allowed}, not {value!r}.")
        table[column] = understood
    table = table.assign(country=table.country.map(_text), subject=table.subject.map(_subject))
    table = table.astype({"year": int})
    if "synthetic" in table:
        table["synthetic"] = table.synthetic.map(_text).str.lower().isin(["true", "1"])
    for twice in table.loc[table.duplicated(KEYS), KEYS].astype(str).to_numpy():
        raise InputError(f"{name} has two means for {', '.join(twice)}. Keep one.")
    return table, read.attrs["reading"]


def _text(value: Any) -> str:
    return str(value).removesuffix(".0")


def _subject(word: Any) -> str:
    return DOMAINS.get(str(word).upper(), str(word).lower())
