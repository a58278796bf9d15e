"""The results of a comparison of models in groups, as tables and sentences."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from pisalab.display import FORMATS, capitalized, interval, listing, number, some_of
from pisalab.evaluate.context import Context
from pisalab.presentation import Layout, Result
from pisalab.stats.equivalence import ALPHA, MARGIN
from pisalab.stats.intervals import is_clearly_positive
from pisalab.words import in_sentence
from pisalab.words import name as in_title

DETAILS = ["r2_se", "r2_df", "gain_se", "gain_df"]
MOST_LISTED = 3  # groups in a sentence; of more, it gives the median
MOST_IN_FULL = 8  # groups that get a row for each model
NO_VERDICT = "no verdict"


@dataclass(repr=False)
class GroupResult(Result):
    """A result with rows for groups, whose ``labels`` are their names in sentences and figures."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)
    labels: Mapping[str, str] = field(default_factory=dict)

    def cautions(self) -> list[str]:
        return self.context.cautions()

    def printed(self) -> pd.DataFrame:
        columns = {"group", "against"} & set(self.table)
        return self.table.assign(**{name: self.table[name].map(self._label) for name in columns})

    def _names(self, groups: Iterable[str]) -> str:
        """Groups inside a sentence."""
        return some_of([in_sentence(self._label(group)) for group in groups])

    def _label(self, group: str) -> str:
        """A group in words, or the difference of two."""
        if group in self.labels:
            return self.labels[group]
        return " minus ".join(self.labels.get(part, part) for part in group.split(" minus "))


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
        caption = f"Held-out R² in each group{self.grouping}"
        if self.table.group.nunique() <= MOST_IN_FULL:
            return Layout(caption, note, hide=DETAILS)
        return _layout_of_row_each(self.table, caption, note)

    def printed(self) -> pd.DataFrame:
        """Many groups get a row each, with regression's R² and the other models' gains."""
        table = super().printed()
        if table.group.nunique() <= MOST_IN_FULL:
            return table
        return _row_each(table, ["group", "n"], "verdict")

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
        """This model's gain in the groups, and in which it is clear."""
        context = self.context
        rows = self.table[self.table.model == model].sort_index()
        gain = f"the gain in R² of {context.model(model)} over regression"
        opening = f"{context.basis()}, {gain} {self._gains(rows)}."
        is_withheld = rows.get("verdict", pd.Series("", rows.index)) == NO_VERDICT
        if context.outliers and is_withheld.nunique() == 1:
            return f"{opening} We give no verdict, because a few rows decide it."
        judged = rows[~is_withheld].sort_values("gain_low", ascending=False)
        above = judged[judged.gain_low > 0]
        matters = judged[judged.gain_low > self.margin]
        below = judged[judged.gain_high < 0].sort_values("gain_high")
        sentences = [opening]
        if len(above):
            size = self._whether_it_matters(above, matters)
            sentences.append(f"It is clearly above zero for {self._names(above.group)}, {size}.")
        if len(below):
            sentences.append(f"It is clearly below zero for {self._names(below.group)}.")
        if is_withheld.any():
            names = self._names(rows.group[is_withheld])
            sentences.append(f"We give no verdict for {names}, where a few rows decide it.")
        if above.empty and below.empty and is_withheld.any():
            sentences.append("Elsewhere it does not clearly differ from zero.")
        elif above.empty and below.empty:
            sentences.append("In no group is it clearly above or below zero.")
        return " ".join(sentences)

    def _whether_it_matters(self, above: pd.DataFrame, matters: pd.DataFrame) -> str:
        if matters.empty:
            return "but perhaps by too little to matter"
        if len(matters) == len(above):
            return "by enough to matter"
        return f"and by enough to matter for {self._names(matters.group)}"

    def _gains(self, rows: pd.DataFrame) -> str:
        """Each of a few gains. Of many, the extremes would be the smallest groups' noise."""
        if len(rows) > MOST_LISTED:
            return f"has a median of {number(rows.gain.median(), 3)} over the {len(rows)} groups"
        gains = []
        for _, row in rows.iterrows():
            gains.append(f"{interval(row, 'gain')} for {self._names([row.group])}")
        return f"is {listing(gains)}"


@dataclass(repr=False)
class GroupDifferences(GroupResult):
    """Each group's R² and gain, minus those of the other groups."""

    reason: str = "There are no two groups to set against each other."

    def printed(self) -> pd.DataFrame:
        """Many groups get a row each, with regression's difference in R² and the others' in gain."""
        table = super().printed()
        if table.group.nunique() <= MOST_IN_FULL:
            return table
        return _row_each(table, ["group", "against"], "p")

    def layout(self) -> Layout:
        note = "p is of the difference in gain, adjusted over each model's rows by Holm's method."
        if self and self.table.group.nunique() > MOST_IN_FULL:
            return _layout_of_row_each(self.table, "Differences between groups", note)
        return Layout(
            caption="Differences between groups",
            note=note,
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
                f"The gain for {self._names([row.group])} minus that for {self._names([row.against])} "
                f"is {interval(row, 'gain')}"
            )
            if clear.empty:
                return f"{difference}, which may be chance."
            return f"{difference}, which is more than sampling error."
        if clear.empty:
            return f"None of the {len(rows)} differences in gain is more than sampling error."
        names = self._names(clear.group)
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
            subject = f"for {self._names([row.group])}, {subject}"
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
        losses = losses.loc[rows.group.unique(), leading]
        return losses.rename(index=self._label, columns=self.context.predictors)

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
            groups = clear.group[clear.variable == variable]
            where = f"for {self._names(groups)}"
            if len(groups) == len(leaders) > MOST_LISTED:
                where = f"in all {len(groups)} groups"
            sentences.append(f"{self.context.variable(variable)} matters most {where}.")
        return " ".join(sentences)

    def _of_predictors(self) -> pd.DataFrame:
        return self.table[self.table.variable.isin(self.context.predictors)]


def _row_each(table: pd.DataFrame, keys: list[str], judgement: str) -> pd.DataFrame:
    """A row for each group: regression's R², and each other model's gain and its ``judgement``."""
    wide = table.drop_duplicates("group")[keys].set_index("group")
    for model, rows in table.set_index("group").groupby("model", sort=False):
        measure = "r2" if model == "regression" else "gain"
        for end in ("", "_low", "_high"):
            wide[f"{measure}_{model}{end}"] = rows[f"{measure}{end}"]
        if model != "regression":
            wide[f"{judgement}_{model}"] = rows[judgement]
    return wide.reset_index()


def _layout_of_row_each(table: pd.DataFrame, caption: str, note: str) -> Layout:
    columns = {"r2": "R² [95% CI]", "gain": "gain [95% CI]", "verdict": "verdict", "p": "p"}
    headings = {}
    formats = {}
    for model in table.model.unique():
        for column, heading in columns.items():
            headings[f"{column}_{model}"] = f"{in_title(model)}: {heading}"
            formats[f"{column}_{model}"] = FORMATS.get(column)
    return Layout(caption, note, headings=headings, formats=formats)
