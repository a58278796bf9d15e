"""Changes in the mean score, as results: those of one system, and the latest of every system."""

from dataclasses import dataclass

import pandas as pd

from pisalab.countries.naming import named
from pisalab.display import interval, number
from pisalab.presentation import Layout, Result


def longest_changes(changes: pd.DataFrame) -> pd.DataFrame:
    """Each country's change over its longest tested span, or its longest if none has a test."""
    ranked = changes.assign(tested=changes.se.notna(), span=changes.to_year - changes.from_year)
    ranked = ranked.sort_values(["tested", "span", "to_year"])
    return changes.loc[ranked.groupby("country").tail(1).index]


@dataclass(repr=False)
class CountryChanges(Result):
    """One system's ``change`` and its ``se``, for each ``from_year`` and ``to_year``."""

    table: pd.DataFrame
    name: str
    subject: str
    genders_averaged: bool = False

    def __post_init__(self) -> None:
        self.reason = f"{self.name} has no {self.subject} means from two cycles to compare."

    def layout(self) -> Layout:
        """The caption names the subject and the system."""
        return Layout(
            f"Changes in the {self.subject} mean of {self.name}",
            "Each cycle is set beside the next, and beside any other for which there is a test.",
            formats={"change": 1, "se": 2, "from_year": "plain", "to_year": "plain"},
        )

    def sentence(self) -> str:
        """The change over the longest span that can be tested."""
        if not self:
            return ""
        row = longest_changes(self.table.assign(country=self.name)).iloc[0]
        change = (
            f"From {row.from_year} to {row.to_year}, the {self.subject} mean of {self.name} "
            f"changed by {interval(row, 'change', 1)} points"
        )
        if row.change_low > 0:
            change += ", a clear rise."
        elif row.change_high < 0:
            change += ", a clear fall."
        elif pd.isna(row.se):
            change += ", which cannot be tested."
        else:
            change += ", which chance can explain."
        if row.get("sampling_caution"):
            return f"{change} The OECD advises caution about its sample."
        return change

    def cautions(self) -> list[str]:
        """Whether the means of all students had to be made from those of boys and girls."""
        if self.genders_averaged:
            return [
                "The table has no means of all students, so those of boys and girls are averaged."
            ]
        return []


@dataclass(repr=False)
class LatestChanges(Result):
    """Every system's ``change`` in one subject between the same two cycles."""

    table: pd.DataFrame
    subject: str

    def __post_init__(self) -> None:
        self.reason = f"No system has {self.subject} means from two cycles to compare."

    def layout(self) -> Layout:
        """The table has the figure's caption."""
        return Layout(self._title(), formats={"from_year": "plain", "to_year": "plain"})

    def caption(self) -> str:
        """The caption of a figure in which a star marks a doubtful sample."""
        if any(self.table.get("sampling_caution", [])):
            return f"{self._title()}. * The OECD advises caution about a sample"
        return self._title()

    def sentence(self, country: str = "") -> str:
        """The median change, how many changes are clear, and that of the system with this code."""
        if not self:
            return self.reason
        return " ".join(filter(None, [self._median(), self._clear_changes(), self._of(country)]))

    def _title(self) -> str:
        return f"The change in {self.subject} from {self._span()}"

    def _span(self) -> str:
        return f"{self.table.from_year.max()} to {self.table.to_year.max()}"

    def _median(self) -> str:
        if len(self.table) < 2:
            return ""
        return (
            f"From {self._span()}, the median change in {self.subject} over {len(self.table)} "
            f"systems was {number(self.table.change.median(), 1)} points."
        )

    def _clear_changes(self) -> str:
        tested = self.table.se.count()
        if tested < 2:
            return ""
        largest_first = self.table.sort_values("change", key=abs, ascending=False)
        rose = largest_first.name[largest_first.change_low > 0]
        fell = largest_first.name[largest_first.change_high < 0]
        return (
            f"Of the {tested} with a known standard error, the mean clearly rose in {named(rose)} "
            f"and clearly fell in {named(fell)}, each by its own 95% interval."
        )

    def _of(self, country: str) -> str:
        rows = self.table[self.table.country == country]
        if rows.empty:
            return ""
        row = rows.iloc[0]
        change = (
            f"{row['name']} changed by {interval(row, 'change', 1)} points from {self._span()}."
        )
        if row.get("sampling_caution"):
            return f"{change} The OECD advises caution about its sample."
        return change
