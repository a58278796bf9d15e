"""Country means by gender: the OECD's published table, or the user's own."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.datasets.conventions import DOMAINS
from pisalab.datasets.gender import BOYS, GIRLS
from pisalab.datasets.published import published
from pisalab.datasets.table import read_table
from pisalab.errors import InputError

COLUMNS = ["country", "year", "subject", "gender", "mean"]
#: The rows that sum up countries, such as OAVG, "OECD average" and EU27.
AVERAGES = (
    r"(?i)\b(?:oavg|oecd|eu ?\d*|european union|average|avg|mean|total|all countries)\b|ortalama"
)
FEWEST_COUNTRIES = 10
_GENDERS = dict.fromkeys(BOYS, "boys") | dict.fromkeys(GIRLS, "girls")
_GENDERS |= dict.fromkeys(["total", "tot", "t", "all", "both"], "total")


class Means(NamedTuple):
    """``table`` has a row for each country and gender, and a column for each year."""

    table: pd.DataFrame
    years: list[int]
    is_papers: bool
    reading: dict[str, Any]  # what the reader decided

    def complete(self, years: list[int]) -> pd.DataFrame:
        """These years, for the countries that have them all for both boys and girls."""
        rows = self.table[years].dropna()
        return rows[rows.groupby("country").transform("size") == 2]


def load_means(
    path: str, subject: str, years: list[int], encoding: str = "", sheet: str = ""
) -> Means:
    """One subject's means, checked to hold enough countries in the years of the study."""
    long, reading = (
        _read(path, encoding, sheet) if path else (published("country_gender_means"), {})
    )
    if len(averages := long.country[long.country.str.contains(AVERAGES)].unique()) and path:
        reading |= {"averages left out": averages.tolist()}
    subject = DOMAINS.get(subject.upper(), subject.lower())
    if subject not in set(long.subject):
        raise InputError(
            f"subject: the means are for {', '.join(long.subject.unique())}, not {subject!r}."
        )
    rows = long[(long.subject == subject) & (long.gender != "total") & ~long.country.isin(averages)]
    wide = rows.pivot(index=["country", "gender"], columns="year", values="mean")
    if len(years) < 2 or years != sorted(set(years)) or not set(years) <= set(wide):
        raise InputError(
            "years must be two or more cycles in rising order, the last of which is predicted. "
            f"The means by gender are for {', '.join(map(str, wide))}."
        )
    is_papers = not path and subject == "science" and years == [2006, 2009, 2012]
    means = Means(wide, years, is_papers, reading)
    if (found := len(means.complete(years)) // 2) < FEWEST_COUNTRIES:
        raise InputError(
            f"means: {found} countries have boys' and girls' means in all of these years, and the "
            f"study needs {FEWEST_COUNTRIES}."
        )
    return means


def _read(path: str, encoding: str, sheet: str) -> tuple[pd.DataFrame, dict[str, Any]]:
    name = Path(path).name
    table = read_table(path, COLUMNS, encoding=encoding, sheet=sheet)
    long = table.set_axis(COLUMNS, axis=1).dropna(subset=["mean"])
    for column in long.columns[long.isna().any()]:
        raise InputError(f"{name}: some means have no {column}. Fill that column in.")
    if not all(is_numeric_dtype(long[c]) for c in ("year", "mean")):
        raise InputError(f"{name}: year and mean must be numbers.")
    subjects = long.subject.astype(str).map(lambda word: DOMAINS.get(word.upper(), word.lower()))
    genders = long.gender.astype(str).str.lower().map(_GENDERS)
    if genders.isna().any():
        raise InputError(
            f"{name}: gender must be boys, girls or total, not "
            f"{long.gender[genders.isna()].iloc[0]!r}."
        )
    long = long.assign(
        country=long.country.astype(str),
        year=long.year.astype(int),
        subject=subjects,
        gender=genders,
    )
    if len(twice := long[long.duplicated(COLUMNS[:-1])]):
        raise InputError(
            f"{name} has two means for {', '.join(map(str, twice.iloc[0, :4]))}. Keep one."
        )
    return long, table.attrs["reading"]
