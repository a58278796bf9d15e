"""Whether models forecast past cycles better than repeating the last mean does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from pisalab.countries.contest import CARRY_FORWARD, model_in_words, stall_note
from pisalab.display import counted, listing, number
from pisalab.presentation import Layout, Result

TOO_FEW_CYCLES = "No forecast can be checked: that takes four cycles in a row, of 10 systems."


@dataclass(repr=False)
class CycleErrors(Result):
    """``mse``, ``r2`` and ``minus_carry_forward`` for each subject, year and model."""

    table: pd.DataFrame
    stalled: Sequence[bool] = ()  # for each network that was stopped early
    reason: str = TOO_FEW_CYCLES

    def layout(self) -> Layout:
        """The note says who is counted, and how many networks stalled."""
        return _layout("Errors of the forecasts of each cycle", self.stalled)

    def sentence(self) -> str:
        """In which single cycles a model clearly won, and in which it clearly lost."""
        if not self:
            return ""
        contests = self.table[self.table.model != CARRY_FORWARD]
        won = contests[contests.minus_carry_forward_high < 0]
        lost = contests[contests.minus_carry_forward_low > 0]
        return (
            f"Of {counted(len(contests), 'contest')} of one model in one subject and cycle, the "
            f"model was clearly better in {_named_contests(won)}. The last mean was clearly better "
            f"in {_named_contests(lost)}."
        )


@dataclass(repr=False)
class PooledErrors(Result):
    """``mse``, ``r2`` and ``minus_carry_forward`` for each subject and model, over its ``cycles``."""

    table: pd.DataFrame
    cycles: Mapping[str, Sequence[int]]  # by subject
    stalled: Sequence[bool] = ()  # for each network that was stopped early
    reason: str = TOO_FEW_CYCLES

    def layout(self) -> Layout:
        """The note says who is counted, and how many networks stalled."""
        return _layout("Errors of the forecasts over all cycles", self.stalled)

    def sentence(self, subject: str) -> str:
        """Which models clearly beat the last mean in this subject, and everyone's error."""
        if subject not in self.cycles:
            return ""
        rows = self.table[self.table.subject == subject].set_index("model")
        last_mean = rows.loc[CARRY_FORWARD]
        models = rows.drop(CARRY_FORWARD)
        winners = models.index[models.minus_carry_forward_high < 0]
        who = listing(map(model_in_words, winners)) or "no model"
        errors = [f"{mse:.0f} for {model_in_words(model)}" for model, mse in models.mse.items()]
        return (
            f"In forecasts of the {subject} means of {listing(self.cycles[subject])} "
            f"({rows.systems.max()} systems), {who} clearly beat repeating the last mean, which has "
            f"an MSE of {last_mean.mse:.0f} and an R² of {number(last_mean.r2, 2)}. The MSE is "
            f"{listing(errors)}."
        )

    def other_subjects(self, subject: str) -> str:
        """Which models clearly beat the last mean in the subjects other than this one."""
        if not self.cycles.keys() - {subject}:
            return ""
        others = self.table[self.table.subject != subject]
        wins = others[others.minus_carry_forward_high < 0]
        winners = [f"{model_in_words(row.model)} in {row.subject}" for row in wins.itertuples()]
        who = listing(winners) or "no model"
        return f"Over all cycles of the other subjects, {who} clearly beat the last mean."


def _named_contests(contests: pd.DataFrame) -> str:
    """How many these contests are, and the models of each subject and cycle."""
    if contests.empty:
        return "none"
    cycles = []
    for (subject, year), rows in contests.groupby(["subject", "year"]):
        models = listing(map(model_in_words, rows.model))
        cycles.append(f"{subject} in {year} ({models})")
    return f"{len(contests)}: {listing(cycles)}"


def _layout(caption: str, stalled: Sequence[bool]) -> Layout:
    note = "Systems with a mean in both cycles before. Intervals resample systems, and not cycles."
    return Layout(caption, f"{note} {stall_note(stalled)}", formats={"mse": 0})
