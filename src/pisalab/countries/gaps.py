"""Gender gaps, as results. A gap is the boys' mean minus the girls'."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from pisalab.countries.naming import named
from pisalab.display import counted, interval
from pisalab.presentation import Layout, Result

NO_GAPS = "No system has both a boys' and a girls' mean."


@dataclass(repr=False)
class Gaps(Result):
    """The ``gap`` and its ``se`` for each country, subject and year."""

    table: pd.DataFrame
    reason: str = NO_GAPS

    def sentence(self, country: str, subject: str) -> str:
        """The latest gap of the system with this code."""
        rows = self.table[(self.table.country == country) & (self.table.subject == subject)]
        if rows.empty:
            return ""
        row = rows.sort_values("year").iloc[-1]
        return (
            f"In {row['name']}, the gap in {subject} (boys minus girls) was "
            f"{interval(row, 'gap', 1)} points in {row.year}."
        )


@dataclass(repr=False)
class GapCounts(Result):
    """By subject and year: the ``systems``, those ``tested``, ``boys_ahead`` and ``girls_ahead``."""

    table: pd.DataFrame
    gaps: pd.DataFrame  # those that were counted
    reason: str = NO_GAPS

    def layout(self) -> Layout:
        """The note explains the counts."""
        return Layout(
            "Gender gaps by subject and cycle",
            "A gap is tested if its standard error is known, and ahead means beyond the 95% interval.",
            formats={"median_gap": 1},
        )

    def sentence(self) -> str:
        """Who is ahead where, in each subject's latest cycle that could test most systems."""
        widely_tested = self.table[self.table.tested > self.table.systems.max() / 2]
        latest = widely_tested.groupby("subject").tail(1)
        return " ".join(self._who_is_ahead(row) for row in latest.itertuples())

    def _who_is_ahead(self, cycle: Any) -> str:
        gaps = self.gaps[(self.gaps.subject == cycle.subject) & (self.gaps.year == cycle.year)]
        widest_first = gaps.sort_values("gap", key=abs, ascending=False)
        boys = widest_first.name[widest_first.gap_low > 0]
        girls = widest_first.name[widest_first.gap_high < 0]
        return (
            f"Of {counted(cycle.tested, 'system')} in {cycle.subject} in {cycle.year}, boys were "
            f"clearly ahead in {named(boys)} and girls in {named(girls)}."
        )
