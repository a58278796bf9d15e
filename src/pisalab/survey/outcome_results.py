"""The results on a survey's outcome: its distribution, levels, groups and changes."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from pisalab.display import counted, interval, listing
from pisalab.presentation import Layout, Result
from pisalab.survey.disclosure import ROUNDED
from pisalab.survey.result import Estimates

#: Above this ratio to the naive standard error, a sample is worth half of its size or less.
NOTABLE_SE_RATIO = 1.4


@dataclass(repr=False)
class Distribution(Estimates):
    """The outcome's mean, standard deviation and percentiles."""

    without_outcome: tuple[str, ...] = ()  # countries of the file

    section = "distribution"

    def means(self) -> pd.DataFrame:
        """The mean of each population that has one, from the lowest to the highest."""
        return self._ranked("mean")

    def layout(self) -> Layout:
        return Layout(f"{self.context.outcome}: mean, spread and percentiles")

    def sentence(self) -> str:
        """The mean, or its range over the populations."""
        means = self.means()
        if means.empty:
            return ""
        if self.context.is_score:
            return f"The mean {self.context.outcome_in_sentence} {self._predicate(means)}."
        return f"The mean of {self.context.outcome} {self._predicate(means)}."

    def cautions(self) -> list[str]:
        cautions = super().cautions()
        withheld = self.estimates[~self.estimates.note.isin(["", ROUNDED])]
        for note, rows in withheld.groupby("note"):
            if self.context.several:
                cautions.append(f"{listing(rows.country.unique())}: {note}")
            else:
                cautions.append(str(note))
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
            sentence += f" The sample is worth a simple random one of 1/{ratio**2:.0f} its size."
        return sentence


@dataclass(repr=False)
class Levels(Estimates):
    """The percent at each proficiency level, at or above each benchmark, or in each class."""

    missing_levels: tuple[str, ...] = ()  # why a subject that has levels has none here
    cuts: list[float] = field(default_factory=list)

    section = "levels"

    def layout(self) -> Layout:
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

    def layout(self) -> Layout:
        return Layout(f"{self._measure()} by group")

    def sentence(self) -> str:
        """Whether boys or girls are ahead, and by how much."""
        gaps = self.gaps()
        if gaps.empty:
            return ""
        decimals = 1 if self.context.is_score else None
        size = self._predicate(gaps, decimals)
        if self.context.classes:
            return self._class_sentence(gaps, size)
        if not gaps.se.count():
            return f"Boys minus girls {size}."
        boys_ahead = (gaps.estimate_low > 0).sum()
        girls_ahead = (gaps.estimate_high < 0).sum()
        if self.context.several:
            return (
                f"Boys are clearly ahead in {boys_ahead} of the {len(gaps)}, and girls in "
                f"{girls_ahead}. Boys minus girls {size}."
            )
        difference = f"boys minus girls {size} {self.context.unit}"
        if boys_ahead:
            return f"Boys are ahead by more than sampling error: {difference}."
        if girls_ahead:
            return f"Girls are ahead by more than sampling error: {difference}."
        return f"Neither boys nor girls are clearly ahead: {difference}."

    def panels(self) -> list[Panel]:
        """What to draw: the groups' means, or the means and gender gaps of several populations."""
        means = self._means_to_draw().dropna(subset="estimate")
        if len(means) < 2:
            return []
        panels = [Panel(means, self._measure())]
        gaps = self.gaps().iloc[::-1]
        if self.context.several and len(gaps):
            gaps = gaps.assign(name=gaps.country)
            panels.append(Panel(gaps, "Boys minus girls", is_difference=True))
        return panels

    def figure_caption(self) -> str:
        """The caption for the `panels`, which names the groups that they leave out."""
        means = self._means_to_draw()
        too_small = means.name[means.estimate.isna()]
        if too_small.empty:
            return "Estimates with 95% intervals"
        return f"Estimates with 95% intervals. Left out, to withhold small groups: {listing(too_small)}"

    def _means_to_draw(self) -> pd.DataFrame:
        if self.context.several:
            return self.overall.assign(name=self.overall.country).iloc[::-1]
        groups = self._rows("mean")
        return pd.concat([self.overall.assign(name="All"), groups.assign(name=groups.meaning)])

    def _measure(self) -> str:
        if self.context.classes:
            return f"Percent “{self.context.classes[-1]}”"
        return f"Mean ({self.context.unit})"

    def _class_sentence(self, gaps: pd.DataFrame, size: str) -> str:
        """A class may be good or bad, so nobody is called ahead."""
        name = f"“{self.context.classes[-1]}”"
        difference = f"In percentage points of {name}, boys minus girls {size}."
        if self.context.several or not gaps.se.count():
            return difference
        if gaps.estimate_low.item() > 0:
            return f"Boys are more often {name} than girls. {difference}"
        if gaps.estimate_high.item() < 0:
            return f"Girls are more often {name} than boys. {difference}"
        return f"Neither boys nor girls are clearly more often {name}. {difference}"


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

    def layout(self) -> Layout:
        return Layout("Changes between cycles", formats={"from_year": "plain", "to_year": "plain"})

    def sentence(self) -> str:
        """Whether the mean rose or fell, or how many of several did."""
        if not self:
            return ""
        tested = self.table[self.table.statistic == "Mean"].dropna(subset="se")
        if tested.empty:
            return "No change in a mean can be tested."
        rises = (tested.change_low > 0).sum()
        falls = (tested.change_high < 0).sum()
        if len(tested) > 1:
            return (
                f"The {len(tested)} changes in a mean that have a test include "
                f"{counted(rises, 'clear rise')} and {counted(falls, 'clear fall')}."
            )
        row = tested.iloc[0]
        size = interval(row, "change", 1)
        change = f"From {row.from_year} to {row.to_year} the mean changed by {size}"
        if rises:
            return f"{change}, which is a clear rise."
        if falls:
            return f"{change}, which is a clear fall."
        return f"{change}, which is within its error."
