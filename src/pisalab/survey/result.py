"""What all the results of a survey share: a row for each estimate, and the words for its data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import pandas as pd

from pisalab.display import capitalized, interval, listing
from pisalab.presentation import Layout, Result, Table
from pisalab.survey.overview import is_imprecise, row_each
from pisalab.survey.population import NO_ERROR
from pisalab.words import in_sentence

WITH_INTERVAL = ["estimate", "estimate_low", "estimate_high"]
ESTIMATE_COLUMNS = ["estimate", "se", "estimate_low", "estimate_high", "n", "dropped", "note"]
TESTS = ["se", "sd_se", "t", "z", "p"]
MOST_LISTED = 4  # populations that a sentence gives one by one
RESCALED = (
    "Questionnaire indices such as ESCS are scaled anew in each cycle. Their means and coefficients "
    "cannot be compared between cycles, unless the file holds indices on a common scale."
)


@dataclass(frozen=True)
class Context:
    """What captions and sentences need to know of the data."""

    outcome: str = "the outcome"  # its label
    unit: str = "points"
    cases: str = "rows"
    clusters: str = "groups"
    classes: tuple[str, ...] = ()
    is_score: bool = False  # on the scale of an assessment
    is_weighted: bool = False
    several: bool = False  # countries or cycles
    several_cycles: bool = False
    populations: Mapping[str, str] = field(default_factory=dict)  # the words for each
    mentions: Mapping[str, str] = field(default_factory=dict)  # see `Sample.mention`
    genders: tuple[str, str] = ("Girls", "Boys")
    outcome_mention: str = ""

    @property
    def outcome_in_sentence(self) -> str:
        """The outcome as it stands inside a sentence, as in "the reading score"."""
        if self.outcome_mention:
            return self.outcome_mention
        return f"the {self.outcome.lower()}" if self.is_score else self.outcome

    def population(self, name: str) -> str:
        """A country or cycle in words."""
        return self.populations.get(name, name)

    def places(self, names: Iterable[str]) -> str:
        """Some populations as a list in words. All of many are not listed."""
        names = list(dict.fromkeys(names))
        if len(names) > MOST_LISTED and set(names) == set(self.populations):
            return f"all {len(names)} {self.kind_of_populations}"
        return listing(map(self.place, names))

    def place(self, name: str) -> str:
        """A country or cycle inside a sentence."""
        return in_sentence(self.population(name))

    @property
    def kind_of_populations(self) -> str:
        """What several populations are: countries, cycles or both."""
        if not self.several_cycles:
            return "countries"
        countries = {name.rpartition(" ")[0] for name in self.populations}
        return "cycles" if len(countries) <= 1 else "countries and cycles"

    def variable(self, name: str) -> str:
        """A variable inside a sentence."""
        return self.mentions.get(name, name)


@dataclass(repr=False)
class Estimates(Result):
    """Estimates of each population, with standard errors and 95% intervals.

    ``estimates`` has a row for each number, as `pisalab.survey.estimates.estimates_table` makes
    them. ``table`` is the same as a paper would print it.
    """

    estimates: pd.DataFrame
    context: Context = Context()
    reason: str = ""

    #: Its name in the table of all estimates.
    section: ClassVar[str] = "custom"
    #: Whether its numbers depend on the scales of predictors.
    has_predictors: ClassVar[bool] = False
    #: What the numbers are, and their decimals, where each population has one row.
    overview_note: ClassVar[str] = ""
    overview_decimals: ClassVar[int | None] = None

    @cached_property
    def table(self) -> pd.DataFrame:
        """The rows and columns to save, less the columns that say nothing of these data."""
        if self.estimates.empty:
            return pd.DataFrame()
        return self._tabulate()

    def layout(self) -> Layout:
        if self._has_many:
            return self._overview.layout()
        layout = self._layout()
        if not self._shared_note():
            return layout
        return replace(layout, note=f"{layout.note} {self._shared_note()}".strip())

    def printed(self) -> pd.DataFrame:
        """Many populations get a row each. Empty columns go, and so does a note that all rows have."""
        if self._has_many:
            return self._overview.table
        empty = [name for name in TESTS if name in self.table and not self.table[name].count()]
        if self._shared_note():
            empty.append("note")
        return self.table.drop(columns=empty)

    def cautions(self) -> list[str]:
        countries_of: dict[str, dict[str, None]] = {}
        for country, of_row in zip(self.estimates.country, self.estimates.cautions):
            for caution in of_row:
                countries_of.setdefault(caution, {})[country] = None
        cautions = []
        for caution, countries in countries_of.items():
            cautions.append(self._located(caution, countries))
        if self and self.has_predictors and self.context.several_cycles:
            cautions.append(RESCALED)
        return cautions

    def _layout(self) -> Layout:
        """That of the ``table``, with a row for each estimate."""
        return Layout("Estimates")

    def _shared_note(self) -> str:
        if "note" not in self.table or self.table.note.nunique() > 1:
            return ""
        return self.table.note.iloc[0]

    @property
    def _has_many(self) -> bool:
        return self.estimates.country.nunique() > MOST_LISTED

    @cached_property
    def _overview(self) -> Table:
        cells = self._overview_cells()
        notes = [self.overview_note]
        for note, rows in cells[cells.note != ""].groupby("note", sort=False):
            if str(note).startswith(NO_ERROR) and len(rows) == len(cells):
                notes.append("There are no standard errors.")  # the methods paragraph says why
            else:
                notes.append(self._located(str(note), rows.country))
        notes.append("The saved tables have the details.")
        return row_each(cells, self._layout().caption, " ".join(notes), self.overview_decimals)

    def _overview_cells(self) -> pd.DataFrame:
        """The estimates that are printed where each population has one row."""
        return self.estimates

    def _located(self, sentence: str, countries: Iterable[str]) -> str:
        """The sentence after the populations of which it is true, if there are several."""
        if not self.context.several:
            return sentence
        return f"{capitalized(self.context.places(countries))}: {sentence}"

    def _tabulate(self) -> pd.DataFrame:
        return self._arrange(self.estimates, ESTIMATE_COLUMNS)

    def _arrange(self, rows: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        """These columns, after the population if there are several and the ``statistic`` in words."""
        table = rows.rename(columns={"meaning": "statistic"})[["country", "statistic", *columns]]
        idle = [name for name in ("dropped", "note") if name in table and not table[name].any()]
        if not self.context.several:
            idle.append("country")
        return table.drop(columns=idle).reset_index(drop=True)

    def _rows(self, quantity: str, term: str | None = None) -> pd.DataFrame:
        """The rows of one quantity, and of one term if it is given."""
        rows = self.estimates[self.estimates.quantity == quantity]
        if term is None:
            return rows
        return rows[rows.term == term]

    def _ranked(self, quantity: str, term: str | None = None) -> pd.DataFrame:
        """Those of the rows that could be estimated, from the lowest to the highest."""
        return self._rows(quantity, term).dropna(subset="estimate").sort_values("estimate")

    def _predicate(self, ranked: pd.DataFrame, decimals: int | None = None) -> str:
        """The end of a sentence: "is" and the estimate of each population, or of the two extremes.

        A few are given in their own order, so that cycles run forward in time.
        """
        if not self.context.several:
            return f"is {interval(ranked.iloc[0], 'estimate', decimals)}"
        place = self.context.place
        if len(ranked) <= MOST_LISTED:
            parts = []
            for _, row in ranked.sort_index().iterrows():
                parts.append(f"{interval(row, 'estimate', decimals)} in {place(row.country)}")
            return f"is {listing(parts)}"
        precise = ranked[~is_imprecise(ranked)]
        lowest = precise.iloc[0]
        highest = precise.iloc[-1]
        text = (
            f"is lowest in {place(lowest.country)}, at {interval(lowest, 'estimate', decimals)}, "
            f"and highest in {place(highest.country)}, at {interval(highest, 'estimate', decimals)}"
        )
        beyond = ranked[~ranked.estimate.between(lowest.estimate, highest.estimate)]
        if beyond.empty:
            return text
        return f"{text} (leaving aside {self.context.places(beyond.country)}, as too uncertain)"
