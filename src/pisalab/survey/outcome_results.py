"""The results on a survey's outcome: its distribution, levels, groups and changes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from pisalab.display import capitalized, interval, listing, some_of, unsigned
from pisalab.presentation import Layout, Result
from pisalab.survey.disclosure import ROUNDED
from pisalab.survey.overview import is_imprecise
from pisalab.survey.result import MOST_LISTED, Estimates
from pisalab.words import in_sentence

#: Above this ratio to the naive standard error, a sample is worth half of its size or less.
NOTABLE_SE_RATIO = 1.4
LEADERS = 3  # populations that are named of many


@dataclass(repr=False)
class Distribution(Estimates):
    """The outcome's mean, standard deviation and percentiles."""

    without_outcome: tuple[str, ...] = ()  # countries of the file

    section = "distribution"

    def means(self) -> pd.DataFrame:
        """The mean of each population that has one, from the lowest to the highest."""
        return self._ranked("mean")

    def _layout(self) -> Layout:
        return Layout(f"{self.context.outcome}: mean, spread and percentiles")

    def sentence(self) -> str:
        """The mean, or its range over the populations."""
        means = self.means()
        if means.empty:
            return ""
        outcome = self.context.outcome_in_sentence
        if self.context.is_score and outcome.startswith("the "):
            return f"The mean {outcome.removeprefix('the ')} {self._predicate(means)}."
        return f"The mean of {outcome} {self._predicate(means)}."

    def cautions(self) -> list[str]:
        cautions = super().cautions()
        withheld = self.estimates[~self.estimates.note.isin(["", ROUNDED])]
        for note, rows in withheld.groupby("note"):
            cautions.append(self._located(str(note), rows.country))
        if self.without_outcome:
            cautions.append(f"The file has no such scores for {listing(self.without_outcome)}.")
        return cautions


@dataclass(repr=False)
class NaiveMean(Result):
    """The mean by the survey's rules, beside that of a simple random sample."""

    table: pd.DataFrame
    reason: str = ""

    def layout(self) -> Layout:
        caption = "The mean by the survey's rules, and the naive one"
        return Layout(caption, formats={"estimate": 1, "naive_mean": 1})

    def printed(self) -> pd.DataFrame:
        return self.table.dropna(axis="columns", how="all")

    def sentence(self) -> str:
        """The ratio of the two standard errors. Its square is the design effect."""
        if not self or not self.table.se_ratio.count():
            return ""
        ratio = self.table.se_ratio.median()
        if ratio == 0:
            return ""
        if len(self.table) > 1:
            sentence = f"The right standard error is typically {ratio:.1f} times the naive one."
        else:
            sentence = f"The right standard error is {ratio:.1f} times the naive one."
        if ratio > NOTABLE_SE_RATIO:
            sentence += f" A simple random sample of 1/{ratio**2:.0f} the size would be as precise."
        return sentence


@dataclass(repr=False)
class Levels(Estimates):
    """The percent at each proficiency level, at or above each benchmark, or in each class."""

    missing_levels: tuple[str, ...] = ()  # why a subject that has levels has none here
    cuts: list[float] = field(default_factory=list)

    section = "levels"
    overview_decimals = 1

    def _layout(self) -> Layout:
        return Layout(f"Percent of {self.context.cases} at each level")

    def sentence(self) -> str:
        """The percent above each cut, and then the percent at a low level."""
        sentences = []
        for cut in dict.fromkeys(self.cuts):
            above = self._ranked("percent", f"above_{cut:g}")
            if len(above):
                share = f"The percentage of {self.context.cases} above {cut:g}"
                sentences.append(f"{share} {self._predicate(above, 1)}.")
        sentences.append(self._low_level_sentence())
        return " ".join(sentences).strip()

    def _low_level_sentence(self) -> str:
        """The percent below PISA's baseline, or that reaches the low benchmark."""
        below = self._ranked("percent", "below_level2")
        if len(below):
            return (
                f"The percentage of students below Level 2 {self._predicate(below, 1)}. "
                "The OECD regards that level as the least that modern life asks."
            )
        above = self._ranked("percent", "at_or_above_400")
        if len(above):
            return f"The percentage who reach the low benchmark of 400 {self._predicate(above, 1)}."
        return ""

    def cautions(self) -> list[str]:
        return [*super().cautions(), *self.missing_levels]


class Panel(NamedTuple):
    """What one panel of a figure shows: an ``estimate`` with its interval for each ``name``."""

    table: pd.DataFrame
    axis_label: str
    is_difference: bool = False


@dataclass(repr=False)
class Groups(Estimates):
    """The means of girls, boys and other groups. For classes, the percent in the last."""

    overall: pd.DataFrame = field(default_factory=pd.DataFrame)  # `Distribution.means`

    section = "groups"

    def gaps(self) -> pd.DataFrame:
        """Boys minus girls in each population that has both, from the lowest to the highest."""
        return self._ranked("boys_minus_girls")

    def _layout(self) -> Layout:
        return Layout(f"{self._measure()} by group")

    def sentence(self) -> str:
        """Whether boys or girls are ahead, and by how much."""
        gaps = self.gaps()
        if gaps.empty:
            return ""
        if self.context.several:
            return self._sentence_on_several(gaps)
        gap = gaps.iloc[0]
        girls, boys = self._genders()
        if pd.notna(gap.se) and gap.estimate_low <= 0 <= gap.estimate_high:
            size = f"{interval(gap, 'estimate', self._gap_decimals())} {self._gap_unit()}"
            return f"Neither {boys} nor {girls} are clearly {self._lead()}: {boys} minus {girls} is {size}."
        leaders = boys if gap.estimate > 0 else girls
        sentence = f"{capitalized(leaders)} are {self._lead()}, by {self._gap_size(gap)}."
        if pd.isna(gap.se):
            return f"{sentence} Without a standard error, we cannot tell whether that is chance."
        return sentence

    def panels(self) -> list[Panel]:
        """What to draw: the groups' means, or the means and gender gaps of several populations."""
        means = self._means_to_draw().dropna(subset="estimate")
        if len(means) < 2:
            return []
        panels = [Panel(means, self._measure())]
        gaps = self.gaps().iloc[::-1]
        if self.context.several and len(gaps):
            gaps = gaps.assign(name=gaps.country.map(self.context.population))
            panels.append(Panel(gaps, gaps.meaning.iloc[0], is_difference=True))
        return panels

    def figure_caption(self) -> str:
        """The caption for the `panels`, which names the groups that they leave out."""
        means = self._means_to_draw()
        too_small = means.name[means.estimate.isna()]
        caption = self._measure()
        if means.estimate_low.count():
            caption += ", with 95% intervals"
        if too_small.empty:
            return caption
        return f"{caption}. Left out, to withhold small groups: {listing(too_small)}"

    def _means_to_draw(self) -> pd.DataFrame:
        if self.context.several:
            names = self.overall.country.map(self.context.population)
            return self.overall.assign(name=names).iloc[::-1]
        groups = self._rows("mean")
        return pd.concat([self.overall.assign(name="All"), groups.assign(name=groups.meaning)])

    def _measure(self) -> str:
        if self.context.classes:
            return f"Percent “{self.context.classes[-1]}”"
        return f"Mean ({self.context.unit})"

    def _genders(self) -> list[str]:
        """Girls and boys as a sentence's subject. The user's own word for them may be a singular."""
        subjects = []
        for label in self.context.genders:
            if label in ("Girls", "Boys"):
                subjects.append(in_sentence(label))
            else:
                subjects.append(f"“{label}” {self.context.cases}")
        return subjects

    def _lead(self) -> str:
        """A class may be good or bad, so nobody is called ahead in it."""
        if self.context.classes:
            return f"more often “{self.context.classes[-1]}”"
        return "ahead"

    def _gap_unit(self) -> str:
        return "percentage points" if self.context.classes else self.context.unit

    def _gap_decimals(self) -> int | None:
        return 1 if self.context.is_score else None

    def _gap_size(self, gap: pd.Series) -> str:
        return f"{unsigned(gap, 'estimate', self._gap_decimals())} {self._gap_unit()}"

    def _sentence_on_several(self, gaps: pd.DataFrame) -> str:
        """Where each gender leads. If any gap has no standard error, none is called clear."""
        girls, boys = self._genders()
        is_tested = gaps.se.notna().all()
        lead = self._lead()
        of_boys = gaps[gaps.estimate > 0].iloc[::-1]
        of_girls = gaps[gaps.estimate < 0]
        if is_tested:
            lead = f"clearly {lead}"
            of_boys = of_boys[of_boys.estimate_low > 0]
            of_girls = of_girls[of_girls.estimate_high < 0]
        sentences = []
        for who, rows in [(boys, of_boys), (girls, of_girls)]:
            if len(rows):
                sentences.append(f"{capitalized(who)} are {lead} {self._where(rows, gaps)}.")
        undecided = gaps.drop([*of_boys.index, *of_girls.index]).sort_index()
        if not is_tested:
            sentences.append("Without standard errors, we cannot tell which gaps are chance.")
        elif len(undecided):
            places = some_of([self.context.place(name) for name in undecided.country])
            sentences.append(f"Neither {boys} nor {girls} are {lead} in {places}.")
        return " ".join(sentences)

    def _where(self, rows: pd.DataFrame, gaps: pd.DataFrame) -> str:
        """The populations with their gaps. Of many, the largest gaps that are not too uncertain."""
        start = ""
        if len(rows) > MOST_LISTED:
            start = f"in {len(rows)} of the {len(gaps)} {self.context.kind_of_populations}"
            rows = rows[~is_imprecise(gaps)[rows.index]].head(LEADERS)
        else:
            rows = rows.sort_index()
        parts = []
        for _, row in rows.iterrows():
            parts.append(f"in {self.context.place(row.country)} by {self._gap_size(row)}")
        if start and parts:
            return f"{start}, most of all {listing(parts)}"
        return start or listing(parts)


@dataclass(repr=False)
class CountryMeans(Result):
    """The means of all, of girls and of boys, in the form of a file of country means."""

    table: pd.DataFrame
    reason: str = ""

    def sentence(self) -> str:
        """What to do if the means have no year, without which they cannot be read back."""
        if self and self.table.year.isna().any():
            return (
                "The file does not tell its cycle. Set year, if the saved table is to be read as "
                "country means."
            )
        return ""


@dataclass(repr=False)
class Changes(Result):
    """The change in the mean, and in the gender gap, between every two cycles of a country."""

    table: pd.DataFrame
    reason: str = ""
    countries: Mapping[str, str] = field(default_factory=dict)  # the words for each code

    def layout(self) -> Layout:
        return Layout("Changes between cycles", formats={"from_year": "plain", "to_year": "plain"})

    def sentence(self) -> str:
        """Whether the mean rose or fell, or how many of several did."""
        if not self:
            return ""
        tested = self.table[self.table.statistic == "Mean"].dropna(subset="se")
        if tested.empty:
            return "No change in a mean can be tested."
        rises = tested[tested.change_low > 0]
        falls = tested[tested.change_high < 0]
        if len(tested) == 1 and rises.empty and falls.empty:
            row = tested.iloc[0]
            return (
                f"From {row.from_year} to {row.to_year} the mean changed by "
                f"{interval(row, 'change', 1)}, which may be chance."
            )
        sentences = []
        for verb, rows in [("rose", rises), ("fell", falls)]:
            if len(rows):
                largest_first = rows.sort_values("change", key=abs, ascending=False)
                changes = [self._in_words(row) for _, row in largest_first.iterrows()]
                sentences.append(f"The mean clearly {verb} {_first_few(changes)}.")
        if not sentences:
            return "No mean clearly rose or fell between any two cycles."
        if len(rises) + len(falls) < len(tested):
            sentences.append("Any other change may be chance.")
        return " ".join(sentences)

    def _in_words(self, row: pd.Series) -> str:
        change = f"by {unsigned(row, 'change', 1)} from {row.from_year} to {row.to_year}"
        if len(self.countries) < 2:
            return change
        return f"in {in_sentence(self.countries[row.country])} {change}"


def _first_few(changes: list[str]) -> str:
    if len(changes) <= MOST_LISTED:
        return listing(changes)
    return f"in {len(changes)} comparisons, most of all {listing(changes[:LEADERS])}"
