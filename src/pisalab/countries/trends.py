"""From a table of country means to their changes and their gender gaps."""

import re

import numpy as np
import pandas as pd

from pisalab.countries.changes import CountryChanges, LatestChanges, longest_changes
from pisalab.countries.gaps import GapCounts, Gaps
from pisalab.countries.lookup import GapsByCycle, MeansByCycle
from pisalab.datasets.means import Means
from pisalab.datasets.published import published
from pisalab.errors import NotApplicable
from pisalab.presentation import Result
from pisalab.stats.intervals import with_interval
from pisalab.stats.trends import changes

KEYS = ["country", "subject", "year"]
LONGEST_SUBJECT = 40  # characters, in the name of a table


class Trends:
    """Each system's means and gender gaps over the cycles, and how they changed.

    ``totals`` has the means of all students, ``gaps`` the boys' minus the girls', and ``changes``
    the change in a mean between every two cycles. With ``oecd``, the means are the OECD's published
    ones, to which its standard errors of the gaps and its cautions about samples belong.

    >>> from pisalab.datasets.means import load_means
    >>> trends = Trends(load_means(), oecd=True)
    >>> turkey = trends.changes_of("TUR", "science").table.set_index(["from_year", "to_year"])
    >>> turkey.loc[(2018, 2022), ["change", "se"]].astype(float).round(1).tolist()
    [7.6, 3.2]
    """

    def __init__(self, means: Means, oecd: bool = False) -> None:
        self.names = means.names
        self.subjects = sorted(set(means.table.subject))
        self.count = means.table.country.nunique()

        genders = means.table.pivot(index=KEYS, columns="gender", values="mean")
        self._genders = genders.reindex(columns=["boys", "girls"])
        genders = self._genders.dropna()
        totals = means.table.query("gender == 'total'")[[*KEYS, "mean", "se"]]
        if totals.empty and genders.empty:
            raise NotApplicable(
                "The means must be those of all students, or of both boys and girls."
            )
        self.genders_averaged = totals.empty
        if self.genders_averaged:
            totals = genders.mean(axis=1).reset_index(name="mean").assign(se=np.nan)

        self.totals = with_interval(totals.rename(columns={"mean": "estimate"}), "mean")
        self.gaps = Gaps(self.with_names(_gaps(genders, oecd)))
        self.changes = self.with_names(changes(self.totals, "mean", published("link_errors")))
        if oecd:
            self.changes["sampling_caution"] = _sampling_cautions(self.changes)

    def with_names(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with each system's ``name`` after its code, which is the first column."""
        table = table.copy()
        table.insert(1, "name", table.country.map(self.names))
        return table

    def lookup_tables(self) -> dict[str, Result]:
        """For each subject, every system's means and its gender gaps by cycle, under a name to save."""
        means = self._genders.join(self.totals.set_index(KEYS), how="outer")
        means = self.with_names(means.reset_index().rename_axis(columns=None))
        tables: dict[str, Result] = {}
        for subject in self.subjects:
            ending = re.sub(r"\W+", "_", subject)[:LONGEST_SUBJECT]
            longest = longest_changes(self.changes[self.changes.subject == subject])
            gaps = self.gaps.table[self.gaps.table.subject == subject]
            tables[f"means_{ending}"] = MeansByCycle(
                means[means.subject == subject], subject, longest, self.genders_averaged
            )
            if len(gaps):
                tables[f"gaps_{ending}"] = GapsByCycle(gaps, subject)
        return tables

    def changes_of(self, country: str, subject: str) -> CountryChanges:
        """One system's changes: from each cycle to the next, and any other that can be tested."""
        rows = self.changes[(self.changes.country == country) & (self.changes.subject == subject)]
        is_to_next_cycle = ~rows.duplicated("from_year")
        rows = rows[is_to_next_cycle | rows.se.notna()]
        table = rows.drop(columns=["country", "name", "subject"])
        return CountryChanges(table, self.names[country], subject, self.genders_averaged)

    def latest_changes(self, subject: str) -> LatestChanges:
        """Every system's change between the last two cycles, from the largest rise downward."""
        rows = self.changes[self.changes.subject == subject]
        rows = rows[rows.to_year == rows.to_year.max()]
        rows = rows[rows.from_year == rows.from_year.max()]
        return LatestChanges(rows.sort_values("change", ascending=False), subject)

    def gap_changes(self) -> pd.DataFrame:
        """The change in each gender gap between every two cycles. The link error cancels in it."""
        return self.with_names(changes(self.gaps.table, "gap", None))

    def gap_counts(self) -> GapCounts:
        """For each subject and cycle, in how many systems boys are clearly ahead, and girls."""
        gaps = self.gaps.table
        gaps = gaps.assign(boys_ahead=gaps.gap_low > 0, girls_ahead=gaps.gap_high < 0)
        counts = gaps.groupby(["subject", "year"], as_index=False).agg(
            systems=("gap", "size"),
            median_gap=("gap", "median"),
            tested=("se", "count"),
            boys_ahead=("boys_ahead", "sum"),
            girls_ahead=("girls_ahead", "sum"),
        )
        for column in ("boys_ahead", "girls_ahead"):
            counts[column] = counts[column].astype("Int64").where(counts.tested > 0)
        return GapCounts(counts, self.gaps.table)


def _gaps(genders: pd.DataFrame, oecd: bool) -> pd.DataFrame:
    """Boys minus girls. They share schools, so the two means do not give the gap's standard error."""
    gaps = pd.DataFrame({"estimate": genders.boys - genders.girls, "se": np.nan})
    if oecd:
        printed = published("country_gender_gaps").set_index(KEYS)
        gaps.update(printed.rename(columns={"boys_minus_girls": "estimate"}))
    return with_interval(gaps.reset_index(), "gap")


def _sampling_cautions(table: pd.DataFrame) -> list[bool]:
    """For each change, whether the OECD advises caution about the sample at either end."""
    flags = published("countries").set_index("country").filter(like="caution")
    flagged: set[tuple[str, int]] = set()
    for column in flags:  # such as oecd_sampling_caution_2022
        year = int(column.rpartition("_")[2])
        flagged.update((country, year) for country in flags.index[flags[column]])
    return [
        (row.country, row.from_year) in flagged or (row.country, row.to_year) in flagged
        for row in table.itertuples()
    ]
