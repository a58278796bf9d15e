"""The results of a comparison of models in groups, as tables and sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from pisalab.display import capitalized, counted, interval, listing
from pisalab.evaluate.context import Context
from pisalab.presentation import Layout, Result
from pisalab.stats.equivalence import ALPHA, MARGIN
from pisalab.stats.intervals import is_clearly_positive

DETAILS = ["r2_se", "r2_df", "gain_se", "gain_df"]
MOST_LISTED = 3  # groups in a sentence; of more, it gives the range


@dataclass(repr=False)
class GroupResult(Result):
    """A result with rows for groups, whose ``labels`` are their names in sentences and figures."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)
    labels: Mapping[str, str] = field(default_factory=dict)

    def cautions(self) -> list[str]:
        return self.context.cautions()

    def _label(self, group: str) -> str:
        return self.labels.get(group, group)


@dataclass(repr=False)
class GroupComparison(GroupResult):
    """Each model's held-out R² and its gain over regression, in each group."""

    populations: Mapping[str, str] = field(default_factory=dict)  # of each group
    grouping: str = ""  # such as " of Immigration status"
    margin: float = MARGIN
    omissions: Sequence[str] = ()

    def layout(self) -> Layout:
        note = (
            f"Equivalent means within ±{self.margin} of regression. Each verdict is of its own row, "
            f"with no adjustment for the number of groups. {self.context.weights_note()}"
        )
        return Layout(f"Held-out R² in each group{self.grouping}", note, hide=DETAILS)

    def cautions(self) -> list[str]:
        return [*self.omissions, *self.context.cautions()]

    def ranked(self, model: str) -> pd.DataFrame:
        """The table with a ``label`` for each group, from this model's largest gain to its smallest.

        The groups of one country stay together.
        """
        gains = self.table[self.table.model == model].set_index("group").gain
        populations = [self.populations.get(group, "") for group in gains.index]
        mean_gains = gains.groupby(pd.Series(populations, gains.index)).transform("mean")
        order = mean_gains.sort_values(ascending=False, kind="stable").index
        rows = self.table.set_index("group").loc[order].reset_index()
        return rows.assign(label=rows.group.map(self._label))

    def sentence(self, model: str) -> str:
        """This model's gain in the groups, and in how many it is clear."""
        context = self.context
        rows = self.table[self.table.model == model]
        gain = f"the gain in R² of {context.model(model)} over regression"
        opening = f"{context.basis()}, {gain} {self._gains(rows)}."
        if context.outliers:
            return f"{opening} We give no verdict, because a few rows decide it."
        above = (rows.gain_low > 0).sum()
        matters = (rows.gain_low > self.margin).sum()
        below = (rows.gain_high < 0).sum()
        sentences = [opening]
        if above:
            sentences.append(
                f"It is clearly above zero in {_share(above, len(rows))}, and large enough to "
                f"matter in {matters or 'none'}."
            )
        if below:
            sentences.append(f"It is clearly below zero in {_share(below, len(rows))}.")
        if not (above or below):
            sentences.append("In no group is it clearly above or below zero.")
        return " ".join(sentences)

    def _gains(self, rows: pd.DataFrame) -> str:
        def gain(row: pd.Series) -> str:
            return f"{interval(row, 'gain')} for {self._label(row.group)}"

        if len(rows) <= MOST_LISTED:
            return f"is {listing(gain(row) for _, row in rows.iterrows())}"
        lowest = rows.loc[rows.gain.idxmin()]
        highest = rows.loc[rows.gain.idxmax()]
        return f"ranges from {gain(lowest)} to {gain(highest)}"


@dataclass(repr=False)
class GroupDifferences(GroupResult):
    """Each group's R² and gain, minus those of the other groups."""

    reason: str = "There are no two groups to set against each other."

    def layout(self) -> Layout:
        return Layout(
            caption="Differences between groups",
            note="p is of the difference in gain, adjusted over each model's rows by Holm's method.",
            hide=DETAILS,
            headings={"r2": "Difference in R² [95% CI]", "gain": "Difference in gain [95% CI]"},
        )

    def sentence(self, model: str) -> str:
        """Whether this model's gain differs between the groups by more than sampling error."""
        if not self or self.context.outliers:
            return ""
        rows = self.table[self.table.model == model]
        clear = rows[rows.p < ALPHA]
        if len(rows) == 1:
            row = rows.iloc[0]
            difference = (
                f"The gain for {self._label(row.group)} minus that for {self._label(row.against)} "
                f"is {interval(row, 'gain')}"
            )
            if clear.empty:
                return f"{difference}, which cannot be told from zero."
            return f"{difference}, which is more than sampling error."
        if clear.empty:
            return f"None of the {len(rows)} differences in gain is more than sampling error."
        names = listing(clear.group.map(self._label))
        return (
            f"Of the {len(rows)} differences in gain, these are more than sampling error: {names}."
        )


@dataclass(repr=False)
class AverageGain(GroupResult):
    """The mean gain over countries and cycles, in which each counts once."""

    reason: str = "An average needs several countries or cycles."

    def layout(self) -> Layout:
        return Layout(
            caption="The gains on average",
            note="The interval is for the average of these countries and cycles, and of no others.",
            hide=["se"],
            headings={"count": "Countries or cycles", "gain": "Mean gain [95% CI]", "p": "p of Q"},
            formats={"median": 3},
        )

    def sentence(self, model: str) -> str:
        """This model's mean gain, or the mean difference of two groups, and whether it varies."""
        if not self or model not in set(self.table.model):
            return ""
        row = self.table[self.table.model == model].iloc[-1]
        subject = f"the gain of {self.context.model(model)}"
        if row.group != "All":
            subject = f"for {row.group}, {subject}"
        average = (
            f"{capitalized(subject)} averages {interval(row, 'gain')} over the {row['count']} "
            "countries or cycles."
        )
        if row.p < ALPHA:
            return f"{average} It varies between them."
        return f"{average} It does not clearly vary between them."


@dataclass(repr=False)
class GroupImportance(GroupResult):
    """The held-out R² that a model loses in each group when a predictor is shuffled."""

    def layout(self) -> Layout:
        return Layout("R² lost when a predictor is shuffled", hide=["label"])

    def matrix(self, count: int) -> pd.DataFrame:
        """The losses, with a row for each group and a column for each of the leading predictors."""
        rows = self._of_predictors()
        losses = rows.pivot(index="group", columns="variable", values="loss")
        leading = (losses.sum() / len(losses)).nlargest(count).index  # a group may lack a predictor
        return losses.loc[rows.group.unique(), leading].rename(index=self._label)

    def sentence(self) -> str:
        """Which predictor matters most, in the groups where any clearly does."""
        if len(self.context.predictors) < 2 or self.context.outliers:
            return ""
        rows = self._of_predictors()
        leaders = rows.loc[rows.groupby("group", sort=False).loss.idxmax()]
        clear = leaders[is_clearly_positive(leaders, "loss", tests=len(rows))]
        if clear.empty:
            return "No predictor clearly matters in any group."
        sentences = []
        for variable in clear.variable.value_counts().index:
            groups = clear.group[clear.variable == variable].map(self._label)
            where = f"for {listing(groups)}"
            if len(groups) > MOST_LISTED:
                where = f"in {_share(len(groups), len(leaders))}"
            sentences.append(f"{self.context.variable(variable)} matters most {where}.")
        return " ".join(sentences)

    def _of_predictors(self) -> pd.DataFrame:
        return self.table[self.table.variable.isin(self.context.predictors)]


def _share(count: int, total: int) -> str:
    if count == total == 2:
        return "both groups"
    return f"{count} of {counted(total, 'group')}"
