"""What became of models in other countries or cycles: the tables, with their sentences."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pisalab.display import capitalized, counted, interval, listing, number
from pisalab.evaluate.comparison import BRIER_NOTE
from pisalab.evaluate.context import Context
from pisalab.presentation import Layout, Result
from pisalab.stats.equivalence import ALPHA
from pisalab.stats.intervals import holm

MOST_DESCRIBED = 2  # targets that each get sentences of their own
MOST_IN_FULL = 6  # targets whose table is printed with every model
MOST_PANELS = 6  # of a calibration plot
NO_GENDER = "No target has enough girls and boys, or its column of gender is unknown. Set gender."


def bias_unit(context: Context) -> str:
    """What a bias is measured in, as it follows the number."""
    if context.class_names:
        return f"in the share of “{context.class_names[-1]}”"
    return context.unit


@dataclass(repr=False)
class Transfer(Result):
    """Each model's R² and bias in each target, for ``all`` and for ``girls`` and ``boys``."""

    table: pd.DataFrame
    home: pd.DataFrame  # the cross-validated R² in the source, by group and model
    source: str = "the source"
    context: Context = field(default_factory=Context)
    warnings: list[str] = field(default_factory=list)
    groups: tuple[str, ...] = ("all",)  # those to print
    reason: str = ""

    def layout(self) -> Layout:
        notes = [
            f"The bias is predicted minus observed ({bias_unit(self.context)}).",
            "“Fitted there” is the same kind of model, cross-validated inside the target.",
        ]
        if self.context.class_names:
            notes.append(BRIER_NOTE)
        if self.table.population.nunique() > MOST_IN_FULL:
            notes.append("The saved table has every model.")
        caption = f"The models of {self.source}, scored elsewhere"
        hidden = ["bias_se", "bias_p", "link_error", "training_rows"]
        if self.groups == ("all",):
            hidden.append("group")
        else:
            caption += ", for girls and for boys"
        return Layout(
            caption,
            " ".join(notes),
            hide=hidden,
            headings={
                "population": "Target",
                "r2_without_bias": "R² without the bias [95% CI]",
                "r2_there": "R², fitted there [95% CI]",
            },
            formats={"r2_without_bias": 3, "r2_there": 3},
        )

    def printed(self) -> pd.DataFrame:
        rows = self.table[self.table.group.isin(self.groups)]
        if rows.population.nunique() > MOST_IN_FULL and "regression" in set(rows.model):
            return rows[rows.model == "regression"]
        return rows

    def cautions(self) -> list[str]:
        return self.warnings

    def by_gender(self) -> "Transfer":
        """The rows of girls and of boys."""
        rows = self.table[self.table.group != "all"]
        genders = ("girls", "boys")
        return Transfer(rows, self.home, self.source, self.context, [], genders, NO_GENDER)

    def sentence(self, model: str) -> str:
        """How well this model does at home and elsewhere, and how far off it is on average."""
        rows = self._rows(model)
        home = self.home[(self.home.group == "all") & (self.home.model == model)].iloc[0]
        predictors = counted(self.context.selected or len(self.context.predictors), "predictor")
        sentences = [
            f"Fitted to {self.source} with {predictors}, {self.context.model(model)} reaches an R² "
            f"of {interval(home, 'r2')} on held-out {self.context.clusters} there."
        ]
        if len(rows) > MOST_DESCRIBED:
            sentences += self._summary(rows)
        else:
            sentences = [*self._on_the_loss(rows, home, model), *sentences]
            for _, row in rows.iterrows():
                target = self.context.population(row.population)
                sentences.append(f"In {target} it reaches {interval(row, 'r2')}.")
                sentences.append(self._on_the_bias(row))
        overlapping = rows.population[rows.training_rows > 0].map(self.context.population)
        if len(overlapping):
            sentences.append(
                f"But rows of {listing(overlapping)} repeat the training rows, so that is no test "
                f"on other {self.context.cases}."
            )
        return " ".join(sentences)

    def refit_sentence(self, model: str) -> str:
        """What would be left of the loss without the bias, beside a model that is fitted there."""
        rows = self._rows(model)
        if rows.r2_there.isna().all() and self._rows("regression").r2_there.notna().any():
            return self.refit_sentence("regression")
        subject = self.context.model(model)
        if len(rows) > MOST_DESCRIBED:
            without_bias = number(rows.r2_without_bias.median(), 3)
            text = f"Without its bias, {subject} would reach a median R² of {without_bias}."
            if rows.r2_there.notna().any():
                text += f" Fitted in each target, it reaches {number(rows.r2_there.median(), 3)}."
            return text
        sentences = []
        for _, row in rows.iterrows():
            sentences.append(
                f"Without its bias, {subject} would reach an R² of "
                f"{interval(row, 'r2_without_bias', 3)} in {self.context.population(row.population)}."
            )
            if not np.isnan(row.r2_there):
                sentences.append(f"Fitted there, it reaches {interval(row, 'r2_there', 3)}.")
        return " ".join(sentences)

    def _rows(self, model: str) -> pd.DataFrame:
        return self.table[(self.table.group == "all") & (self.table.model == model)]

    def _on_the_loss(self, rows: pd.DataFrame, home: pd.Series, model: str) -> list[str]:
        """For each target of other cases, whether R² is clearly lower there than in the source.

        The two samples are independent, so their margins of error add up as squares.
        """
        subject = capitalized(self.context.model(model))
        sentences = []
        for _, row in rows[rows.training_rows == 0].iterrows():
            target = self.context.population(row.population)
            loss = home.r2 - row.r2
            margin = np.hypot(home.r2 - home.r2_low, row.r2_high - row.r2)
            if loss > margin:
                sentences.append(
                    f"{subject} predicts clearly less well in {target} than in {self.source}."
                )
            elif loss <= margin:  # neither holds without an interval
                sentences.append(f"{subject} has no clear loss of R² in {target}.")
        return sentences

    def _on_the_bias(self, row: pd.Series) -> str:
        bias = f"Its bias is {interval(row, 'bias')} {bias_unit(self.context)}"
        if np.isnan(row.link_error):
            return f"{bias}, which we cannot test without a link error."
        if np.isnan(row.bias_p):
            return f"{bias}, which we cannot test without a standard error."
        if row.bias_p >= ALPHA:
            return f"{bias}, which may be chance."
        direction = "high" if row.bias > 0 else "low"
        return f"{bias}, so it predicts too {direction}."

    def _summary(self, rows: pd.DataFrame) -> list[str]:
        worst = rows.loc[rows.r2.idxmin()]
        best = rows.loc[rows.r2.idxmax()]
        sentences = [
            f"In the {len(rows)} targets its R² runs from {interval(worst, 'r2')} in "
            f"{self.context.population(worst.population)} to {interval(best, 'r2')} in "
            f"{self.context.population(best.population)}."
        ]
        useless = (rows.r2_high < 0).sum()
        if useless:
            sentences.append(f"In {useless} it does clearly worse than the target's own mean.")
        tested = rows[rows.bias_p.notna()]
        if len(tested):
            biased = tested[holm(tested.bias_p) < ALPHA]
            sentences.append(
                f"It predicts too high in {(biased.bias > 0).sum()} and too low in "
                f"{(biased.bias < 0).sum()}, allowing for the number of tests."
            )
        if len(tested) < len(rows):
            sentences.append(f"In {len(rows) - len(tested)} the bias cannot be tested.")
        return sentences


@dataclass(repr=False)
class GenderBias(Result):
    """The girls' bias minus the boys', as the ``gap`` of each model in each target."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)
    reason: str = NO_GENDER

    def layout(self) -> Layout:
        return Layout(
            f"The girls' bias minus the boys' ({bias_unit(self.context)})",
            "Below zero, girls do better than predicted, relative to boys.",
            hide=["gap_se"],
            headings={"population": "Target", "gap": "Difference [95% CI]"},
        )

    def sentence(self, model: str) -> str:
        """Whether this model errs alike for girls and for boys."""
        if not self:
            return ""
        rows = self.table[self.table.model == model]
        subject = self.context.model(model)
        is_clear = holm(rows.p) < ALPHA
        if len(rows) > MOST_DESCRIBED:
            return (
                f"Relative to boys, {subject} underrates girls in {(rows.gap[is_clear] < 0).sum()} "
                f"of {len(rows)} targets and overrates them in {(rows.gap[is_clear] > 0).sum()}, "
                "allowing for the number of tests."
            )
        sentences = []
        for index, row in rows.iterrows():
            target = self.context.population(row.population)
            gap = (
                f"In {target}, the girls' bias minus the boys' is {interval(row, 'gap')} "
                f"{bias_unit(self.context)}"
            )
            if not is_clear[index]:
                sentences.append(f"{gap}, so we cannot tell that {subject} errs differently.")
            elif row.gap < 0:
                sentences.append(f"{gap}, so {subject} underrates girls relative to boys.")
            else:
                sentences.append(f"{gap}, so {subject} overrates girls relative to boys.")
        return " ".join(sentences)


@dataclass(repr=False)
class Calibration(Result):
    """The mean ``predicted`` and ``observed`` in each ``bin`` of each model's predictions."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)

    @property
    def quantity(self) -> str:
        """What is predicted and observed, for the label of an axis."""
        if self.context.class_names:
            return f"share of “{self.context.class_names[-1]}”"
        return self.context.subject

    def layout(self) -> Layout:
        return Layout(f"{capitalized(self.quantity)}, by tenths of the prediction")

    def panels(self, count: int = MOST_PANELS) -> list[pd.DataFrame]:
        """The rows of each target. Of many, some from the most underrated to the most overrated."""
        named = self.table.assign(population=self.table.population.map(self.context.population))
        targets = [rows for _, rows in named.groupby("population", sort=False)]
        if len(targets) <= count:
            return targets
        targets.sort(key=lambda rows: (rows.predicted - rows.observed).mean())
        places = np.linspace(0, len(targets) - 1, count).round().astype(int)
        return [targets[place] for place in places]

    def caption(self, count: int = MOST_PANELS) -> str:
        """The caption of a plot of the `panels`."""
        caption = "The observed outcome by tenths of the prediction, with 95% intervals"
        total = self.table.population.nunique()
        if total > count:
            names = listing(rows.population.iloc[0] for rows in self.panels(count))
            caption += f". {names} span the biases of the {total} targets"
        return caption
