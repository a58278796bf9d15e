"""What all the results of a survey share: a row for each estimate, and the words for its data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import pandas as pd

from pisalab.display import interval, listing
from pisalab.presentation import Layout, Result

WITH_INTERVAL = ["estimate", "estimate_low", "estimate_high"]
ESTIMATE_COLUMNS = ["estimate", "se", "estimate_low", "estimate_high", "n", "dropped", "note"]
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

    @property
    def outcome_in_sentence(self) -> str:
        """The label as it stands inside a sentence. A user's own keeps its capitals."""
        return self.outcome.lower() if self.is_score else self.outcome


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

    @cached_property
    def table(self) -> pd.DataFrame:
        """The rows and columns to save, less the columns that say nothing of these data."""
        if self.estimates.empty:
            return pd.DataFrame()
        return self._tabulate()

    def layout(self) -> Layout:
        return Layout("Estimates")

    def cautions(self) -> list[str]:
        countries_of: dict[str, dict[str, None]] = {}
        for country, of_row in zip(self.estimates.country, self.estimates.cautions):
            for caution in of_row:
                countries_of.setdefault(caution, {})[country] = None
        cautions = []
        for caution, countries in countries_of.items():
            cautions.append(f"{listing(countries)}: {caution}" if self.context.several else caution)
        if self and self.has_predictors and self.context.several_cycles:
            cautions.append(RESCALED)
        return cautions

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
        """The end of a sentence: "is" and the estimate, or its range over several populations."""
        lowest = interval(ranked.iloc[0], "estimate", decimals)
        if not self.context.several:
            return f"is {lowest}"
        lowest = f"{lowest} in {ranked.country.iloc[0]}"
        if len(ranked) == 1:
            return f"is {lowest}"
        highest = interval(ranked.iloc[-1], "estimate", decimals)
        return f"ranges from {lowest} to {highest} in {ranked.country.iloc[-1]}"
