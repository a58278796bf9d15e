"""Tables in which any system can be looked up: a row for each, and a column for each cycle."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pisalab.display import capitalized, interval, number
from pisalab.presentation import Layout, Result


@dataclass(repr=False)
class MeansByCycle(Result):
    """In one subject, each system's ``mean`` with its ``se``, and those of ``boys`` and ``girls``."""

    table: pd.DataFrame
    subject: str
    changes: pd.DataFrame  # one for each system that has two cycles
    genders_averaged: bool = False

    def layout(self) -> Layout:
        """The caption and the note say how to read a cell."""
        caption = f"{capitalized(self.subject)} means of every system, by cycle"
        notes = ["A dash is a mean, or a change, that is missing or not comparable."]
        if self.table[["boys", "girls"]].notna().any(axis=None):
            caption += ": all students (boys/girls)"
        if self.genders_averaged:
            notes.append("The mean of all students is the average of the boys' and the girls'.")
        if self.changes.se.notna().any():
            notes.append(
                "The change is over the longest span that can be tested, with its 95% interval; "
                "one without brackets has no test. It comes from the unrounded means."
            )
        if any(self.changes.get("sampling_caution", [])):
            notes.append("* The OECD advises caution about a sample.")
        if self.table.se.notna().any():
            notes.append("The saved table has the standard errors of all students' means.")
        return Layout(caption, " ".join(notes))

    def printed(self) -> pd.DataFrame:
        """The means by cycle, and then the long-term change."""
        cells = [_mean_in_words(row) for row in self.table.to_dict("records")]
        table = _by_cycle(self.table, cells)
        if len(self.changes):
            changes = self.changes.to_dict("records")
            by_country = {row["country"]: _change_in_words(row) for row in changes}
            table["change"] = table.index.map(by_country)
        return table


@dataclass(repr=False)
class GapsByCycle(Result):
    """In one subject, each system's ``gap`` with its ``se``."""

    table: pd.DataFrame
    subject: str

    def layout(self) -> Layout:
        """The note speaks of intervals only if there are any."""
        note = "Above zero boys are ahead, and below zero girls. A dash is a gap that is not known."
        if self.table.se.notna().any():
            note += (
                " Brackets hold the 95% interval, where the standard error is known. A gap is "
                "clear if its interval leaves out zero."
            )
        caption = f"Gender gaps in {self.subject} of every system, by cycle: boys minus girls"
        return Layout(caption, note)

    def printed(self) -> pd.DataFrame:
        """The gaps by cycle."""
        cells = [_interval_in_words(row, "gap", 1) for row in self.table.to_dict("records")]
        return _by_cycle(self.table, cells)


def _by_cycle(rows: pd.DataFrame, cells: list[str]) -> pd.DataFrame:
    """The rows' cells with a column for each year, in the order of the systems' names."""
    table = rows.assign(cell=cells).pivot(index=["country", "name"], columns="year", values="cell")
    table = table.reset_index("name").rename(columns=str).rename(columns={"name": "system"})
    return table.sort_values("system", key=lambda names: names.map(_sort_key))


def _sort_key(name: str) -> str:
    """Letters apart from their accents, so that Åland stands with the names in A."""
    return unicodedata.normalize("NFKD", name).casefold()


def _mean_in_words(row: dict[str, Any]) -> str:
    mean = number(row["mean"], 0)
    if pd.isna(row["boys"]) and pd.isna(row["girls"]):
        return mean
    return f"{mean} ({number(row['boys'], 0)}/{number(row['girls'], 0)})"


def _interval_in_words(row: dict[str, Any], column: str, decimals: int) -> str:
    """An estimate with its interval. A narrow column breaks before the brackets, and not inside them."""
    return interval(row, column, decimals).replace(", ", ",\N{NO-BREAK SPACE}")


def _change_in_words(row: dict[str, Any]) -> str:
    change = f"{row['from_year']}–{row['to_year']}: {_interval_in_words(row, 'change', 0)}"
    if row.get("sampling_caution"):
        return f"{change}*"
    return change
