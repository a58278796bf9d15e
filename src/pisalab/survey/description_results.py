"""The results that describe a sample: its size, variables, missing values and correlations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from pisalab.display import correlation_matrix, counted, interval, listing, number, unsigned
from pisalab.presentation import Layout, Result, Table
from pisalab.survey.disclosure import ANY_PREDICTOR

#: Scales whose SDs differ by no more than this factor count as alike.
SIMILAR_SD_RATIO = 3


@dataclass(repr=False)
class SampleFlow(Result):
    """The ``n`` that each ``step`` left. The last step is listwise deletion."""

    table: pd.DataFrame
    n: int  # the sample's size, with its incomplete rows
    n_groups: int | None = None
    cases: str = "rows"
    clusters: str = "groups"
    has_predictors: bool = True
    missing_codes: Mapping[str, int] = field(default_factory=dict)  # how many, by column

    def layout(self) -> Layout:
        return Layout("Sample flow", headings={"share": "Share of the first step"})

    def sentence(self) -> str:
        """The size of the sample, and how much of it is complete."""
        size = f"The sample is {self.n:,} {self.cases}"
        if self.n_groups:
            size += f" in {counted(self.n_groups, self.clusters.removesuffix('s'))}"
        if not self.has_predictors:
            return f"{size}."
        complete = self.table.n.iloc[-1]
        if complete == self.n:
            return f"{size}. All of them have every predictor."
        return f"{size}. Of them, {complete:,} ({complete / self.n:.0%}) have every predictor."

    def codes_sentence(self) -> str:
        """How many values were codes for a missing answer."""
        counts = [f"{count:,} in {name}" for name, count in self.missing_codes.items() if count]
        if not counts:
            return ""
        return f"Codes for no answer count as missing values: {listing(counts)}."


@dataclass(repr=False)
class Variables(Result):
    """Each column in use, with its ``meaning``, ``role`` and ``kind``."""

    table: pd.DataFrame
    constant: Sequence[str] = ()
    is_pisa: bool = False
    nearly_constant: Sequence[str] = ()

    def layout(self) -> Layout:
        caption = "The variables and their roles"
        if not self.is_pisa:
            return Layout(caption)
        note = "PISA's questionnaire indices have a mean near 0 and an SD near 1 across the OECD."
        return Layout(caption, note)

    def cautions(self) -> list[str]:
        cautions = [
            f"{name} is constant: every row that has a value has the same one."
            for name in self.constant
        ]
        cautions += [
            f"{name} is the same in all but a few rows. It is not described, since that would give "
            "those rows away."
            for name in self.nearly_constant
        ]
        return cautions


@dataclass(repr=False)
class MissingValues(Result):
    """For each predictor, the rows that lack it, and the ``difference`` in their mean outcome."""

    table: pd.DataFrame
    unit: str = "points"
    cases: str = "rows"
    clusters: str = "rows"
    reason: str = ""
    mentions: Mapping[str, str] = field(default_factory=dict)  # each variable inside a sentence

    def compared(self) -> pd.DataFrame:
        """The rows of the table that have a difference, which a small cell has not."""
        if not self:
            return self.table
        return self.table.dropna(subset="difference")

    def layout(self) -> Layout:
        note = (
            f"The difference is in {self.unit}, with a missing value minus without. "
            f"Intervals resample {self.clusters}."
        )
        if len(self.compared()) < len(self.table):
            note += " A blank rests on too few rows, or would give a few away by subtraction."
        return Layout("Missing values, and the outcome with them", note)

    def figure_caption(self) -> str:
        """The caption for a figure of the `compared` rows, which names the others."""
        caption = "The outcome of rows with a missing value, against the rest, with 95% intervals"
        too_small = self.table.variable[self.table.difference.isna()]
        if too_small.empty:
            return caption
        names = listing(self.mentions.get(name, name) for name in too_small)
        return f"{caption}. Left out, for too few rows: {names}"

    def sentence(self) -> str:
        """Whether the incomplete rows differ from the rest. It speaks of the table's last row."""
        if not self:
            return ""
        row = self.table.iloc[-1]
        predictor = self.mentions.get(row.variable, row.variable)
        if row.variable == ANY_PREDICTOR:
            predictor = "any predictor"
        who = f"The {self.cases} with a missing value in {predictor}"
        if pd.isna(row.difference_low):
            return f"{who}, or those without, are too few to compare without giving some away."
        size = f"{interval(row, 'difference')} {self.unit}"
        warning = "The missing values are not random, so complete rows describe a different group."
        distance = f"{unsigned(row, 'difference')} {self.unit}"
        if row.difference_low > 0:
            return f"{who} have a higher outcome than the rest, by {distance}. {warning}"
        if row.difference_high < 0:
            return f"{who} have a lower outcome than the rest, by {distance}. {warning}"
        return (
            f"{who} differ from the rest by {size}. That gives no sign that the missing values "
            "are related to the outcome."
        )


@dataclass(repr=False)
class SampleDescriptives(Result):
    """The ``n``, ``mean`` and ``sd`` of each numeric ``variable``."""

    table: pd.DataFrame
    clusters: str = "rows"
    reason: str = ""
    mentions: Mapping[str, str] = field(default_factory=dict)  # each variable inside a sentence

    def layout(self) -> Layout:
        note = (
            f"Unweighted. Intervals resample {self.clusters}. A minimum or maximum that few rows "
            "share is rounded outward."
        )
        return Layout("Descriptive statistics", note)

    def sentence(self) -> str:
        """How the widest scale compares with the narrowest."""
        if len(self.table) < 2:
            return ""
        sd = self.table.set_index("variable").sd.rename(self.mentions)
        ratio = sd.max() / sd.min()
        comparison = f"The SD of {sd.idxmax()} is {number(ratio)} times that of {sd.idxmin()}."
        if ratio > SIMILAR_SD_RATIO:
            return f"{comparison} Normalization is meant to remove such differences of scale."
        return f"{comparison} The scales are alike already."


@dataclass(repr=False)
class _Matrix(Table):
    """Correlations that are saved under their variables' names, and printed under their labels."""

    in_words: pd.DataFrame = field(default_factory=pd.DataFrame)

    def printed(self) -> pd.DataFrame:
        return self.in_words


@dataclass(repr=False)
class SampleCorrelations(Result):
    """Pearson's ``r`` of each ``variable`` with each ``other``, with its interval."""

    table: pd.DataFrame
    outcome: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)  # of the variables, in their order
    reason: str = ""
    mentions: Mapping[str, str] = field(default_factory=dict)  # each variable inside a sentence

    def matrix(self) -> Table:
        """The lower triangle, as journals print it."""
        if not self:
            return Table(self.table, reason=self.reason)
        pairs = self.table.set_index(["variable", "other"]).r.to_dict()
        matrix = correlation_matrix(pairs, {name: name for name in self.labels})
        note = (
            "Each pair uses the rows that have both. The saved table of correlations has intervals."
        )
        layout = Layout("Correlations, unweighted", note, formats=dict.fromkeys(matrix, 2))
        return _Matrix(matrix, layout, in_words=correlation_matrix(pairs, self.labels))

    def layout(self) -> Layout:
        return Layout("Correlations, unweighted", "Each pair uses the rows that have both.")

    def sentence(self) -> str:
        """The predictor that is most closely related to the outcome."""
        if not self:
            return ""
        with_outcome = self.table[self.table.other == self.outcome].dropna()
        if with_outcome.empty:
            return ""
        closest = with_outcome.loc[with_outcome.r.abs().idxmax()]
        label = self.mentions.get(closest.variable, closest.variable)
        return (
            f"Of the numeric predictors, {label} is most closely related to the outcome, with "
            f"r = {interval(closest, 'r', 2)}. Alone and in a straight line it accounts for "
            f"{closest.r**2:.0%} of the variance."
        )
