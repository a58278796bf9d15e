"""Country means by gender: the OECD's published table, or one that the user gives."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.coerce import FLAGS
from pisalab.datasets.conventions import DOMAINS
from pisalab.datasets.gender import BOYS, GIRLS
from pisalab.datasets.published import published
from pisalab.datasets.reader import Reader
from pisalab.datasets.table import read_table
from pisalab.errors import InputError, suggest

#: The columns that identify a mean.
KEYS = ["country", "year", "subject", "gender"]
OPTIONAL_COLUMNS = ["se", "comparable", "synthetic"]
#: The rows that sum up countries, such as OAVG, "OECD average" and EU27.
AVERAGES = (
    r"(?i)\b(?:oavg|oecd|eu ?\d*|european union|average|avg|mean|total|all countries)\b|ortalama"
)
_GENDER_OF_WORD = (
    dict.fromkeys(BOYS, "boys")
    | dict.fromkeys(GIRLS, "girls")
    | dict.fromkeys(["total", "tot", "t", "all", "both"], "total")
)
_NAMES_OF_TURKIYE = ("tur", "türkiye", "turkiye", "turkey")


class Means(NamedTuple):
    """``table`` has a ``mean`` and its ``se`` for each country, year, subject and gender."""

    table: pd.DataFrame
    names: dict[str, str]  # of each country in the table
    reading: dict[str, Any]  # what the reader decided
    synthetic: bool  # whether the file marks them as the means of synthetic students

    def subject(self, word: str) -> str:
        """The table's spelling of a subject."""
        subject = _subject(word)
        subjects = sorted(set(self.table.subject))
        if subject not in subjects:
            raise InputError(f"subject: the means are for {', '.join(subjects)}, not {word!r}.")
        return subject

    def country(self, word: str) -> str:
        """The table's spelling of a country. The default, Türkiye, is empty where it is absent."""
        code_of_word = {}
        for code, name in self.names.items():
            code_of_word[code.casefold()] = code
            code_of_word[name.casefold()] = code

        if word.casefold() in _NAMES_OF_TURKIYE:
            codes = [code_of_word[name] for name in _NAMES_OF_TURKIYE if name in code_of_word]
            return codes[0] if codes else ""
        if word and word.casefold() not in code_of_word:
            suggestion = suggest(word, [*self.names, *self.names.values()])
            raise InputError(f"highlight: the means have no country {word!r}.{suggestion}")
        return code_of_word.get(word.casefold(), "")


def load_means(path: str = "", encoding: str = "", sheet: str = "") -> Means:
    """The means of a file, or the published ones, without averages and what is not comparable.

    >>> means = load_means()
    >>> len(means.names), means.country("finland"), means.subject("MATH")
    (102, 'FIN', 'mathematics')
    """
    if path:
        table, reading = _read_means(path, encoding, sheet)
    else:
        table = published("country_gender_means")
        reading = {}

    is_average = table.country.str.contains(AVERAGES)
    if path and is_average.any():
        reading["averages left out"] = table.country[is_average].unique().tolist()
    kept = table[table.comparable & ~is_average].sort_values(KEYS, ignore_index=True)
    if kept.empty:
        raise InputError(f"{Path(path).name} has no comparable mean of a country.")

    name_of_code = published("countries").set_index("country").name
    names = {code: name_of_code.get(code, code) for code in table.country[~is_average].unique()}
    is_synthetic = "synthetic" in kept and bool(kept.synthetic.any())
    return Means(kept[[*KEYS, "mean", "se"]], names, reading, is_synthetic)


def _read_means(path: str, encoding: str, sheet: str) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A user's file in the form of the published table, and what was decided in reading it."""
    present = {name.strip().lower() for name in Reader(path, encoding, sheet).names}
    optional = [name for name in OPTIONAL_COLUMNS if name in present]
    columns = [*KEYS, "mean", *optional]
    raw = read_table(path, columns, encoding=encoding, sheet=sheet)
    table = raw.set_axis(columns, axis=1).dropna(subset=["mean"])
    if "se" not in table:
        table["se"] = np.nan
    if "comparable" not in table:
        table["comparable"] = "yes"

    file_name = Path(path).name
    _check_filled(table, file_name)
    _check_numbers(table, file_name)
    table = _in_standard_words(table, file_name)
    _check_unique(table, file_name)
    return table, raw.attrs["reading"]


def _check_filled(table: pd.DataFrame, file_name: str) -> None:
    for column in sorted([*KEYS, "comparable"]):
        if table[column].isna().any():
            raise InputError(f"{file_name}: some means have no {column}. Fill that column in.")


def _check_numbers(table: pd.DataFrame, file_name: str) -> None:
    if not all(is_numeric_dtype(table[column]) for column in ("year", "mean", "se")):
        raise InputError(f"{file_name}: year, mean and any se must be numbers.")
    if (table.se < 0).any():
        raise InputError(f"{file_name}: se cannot be negative. Leave an unknown one empty.")


def _check_unique(table: pd.DataFrame, file_name: str) -> None:
    repeated = table.loc[table.duplicated(KEYS), KEYS].astype(str)
    if len(repeated) > 0:
        raise InputError(f"{file_name} has two means for {', '.join(repeated.iloc[0])}. Keep one.")


def _in_standard_words(table: pd.DataFrame, file_name: str) -> pd.DataFrame:
    """The table as the published one spells it: ``BOY`` becomes boys, and ``SCIE`` science."""
    table = table.assign(
        gender=_translate(table.gender, _GENDER_OF_WORD, "boys, girls or total", file_name),
        comparable=_translate(table.comparable, FLAGS, "yes or no", file_name),
        country=table.country.map(_text),
        subject=table.subject.map(_subject),
        year=table.year.astype(int),
    )
    if "synthetic" in table:
        table["synthetic"] = table.synthetic.map(_text).str.lower().isin(["true", "1"])
    return table


def _translate(
    column: pd.Series, meanings: dict[str, Any], allowed: str, file_name: str
) -> pd.Series:
    """The meaning of each word in the column. A word without one is refused."""
    translated = column.map(_text).str.lower().map(meanings)
    unknown = column[translated.isna()].tolist()
    if unknown:
        raise InputError(f"{file_name}: {column.name} must be {allowed}, not {unknown[0]!r}.")
    return translated


def _text(value: Any) -> str:
    """A cell as text, in which 792.0 is ``792``."""
    return str(value).removesuffix(".0")


def _subject(word: Any) -> str:
    """A subject in lower-case words, which may have been given as a domain such as ``SCIE``."""
    return DOMAINS.get(str(word).upper(), str(word).lower())
