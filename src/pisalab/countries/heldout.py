"""How well models predict the means of countries that they never saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from pisalab.countries.contest import CARRY_FORWARD, REGRESSION, model_in_words, stall_note
from pisalab.display import interval, listing
from pisalab.presentation import Layout, Result


@dataclass(repr=False)
class HeldOutErrors(Result):
    """Each ``model``, its ``mse`` and ``r2``, ``minus_regression`` and ``minus_carry_forward``."""

    table: pd.DataFrame
    subject: str
    countries: int
    stalled: Sequence[bool] = ()  # for each network that was stopped early

    @property
    def mse(self) -> pd.Series:
        """The mean squared errors, by model."""
        return self.table.set_index("model").mse

    def rivals(self) -> pd.Series:
        """The `mse` of the models other than the two baselines, the lowest first."""
        return self.mse.drop([REGRESSION, CARRY_FORWARD]).sort_values()

    def layout(self) -> Layout:
        """The note says what the intervals allow for, and how many networks stalled."""
        return Layout(
            f"Errors for {self.table.year.iloc[0]} on countries held out",
            "Intervals resample countries, and allow for the chance in what the models were "
            f"trained on. {stall_note(self.stalled)}",
            hide=["year"],
            formats={"mse": 0},
        )

    def sentence(self) -> str:
        """How regression's best rival stands against it, and how the other models fare."""
        parts = [
            self._best_rival(),
            self._other_rivals(),
            f"Repeating the last cycle's mean gives an MSE of {self.mse[CARRY_FORWARD]:.0f}.",
        ]
        return " ".join(filter(None, parts))

    def _best_rival(self) -> str:
        if self.rivals().empty:
            return ""
        model = self.rivals().index[0]
        row = self.table.set_index("model").loc[model]
        return (
            f"On {self.countries} countries held out, {model_in_words(model)} {_standing(row)} "
            f"regression. Its MSE for the {row.year:.0f} {self.subject} means is {row.mse:.0f} and "
            f"regression's is {self.mse[REGRESSION]:.0f}, a difference of "
            f"{interval(row, 'minus_regression', 0)}."
        )

    def _other_rivals(self) -> str:
        others = self.rivals().iloc[1:]
        if others.empty:
            return ""
        errors = [f"{model_in_words(model)} ({mse:.0f})" for model, mse in others.items()]
        return f"That model is regression's best fitted rival, ahead of {listing(errors)}."


def _standing(row: pd.Series) -> str:
    if row.minus_regression_high < 0:
        return "is clearly ahead of"
    if row.minus_regression_low > 0:
        return "is clearly behind"
    return "cannot be told from"
