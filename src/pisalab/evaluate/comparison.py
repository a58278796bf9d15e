"""The comparison of models on held-out rows: R², the gain over a baseline, and the errors."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pisalab.display import capitalized, interval, number
from pisalab.evaluate.context import Context
from pisalab.evaluate.predictions import PlausibleValue, Predictions, baseline_among
from pisalab.presentation import Layout, Result
from pisalab.stats import equivalence
from pisalab.stats.equivalence import MARGIN, Difference
from pisalab.stats.intervals import holm, p_value

Array = np.ndarray
BRIER_NOTE = "The R² of classes is that of the predicted chances: Brier's skill score."


def gains(held: Predictions, baseline: str = "regression") -> pd.DataFrame:
    """A row for each model: R² over the pooled folds, and its ``gain`` over the baseline's.

    ``gain_p`` is adjusted over the models by Holm's method. A numeric outcome also gets its errors.
    """

    def statistic(value: PlausibleValue, W: Array) -> dict:
        rows = value.gains(W, baseline)
        total = value.variance(W)
        for model, row in rows.items():
            if value.is_numeric:
                row["mse"] = (1 - row["r2"]) * total
                row["rmse"] = np.sqrt(row["mse"])
                row["mae"] = value.mae(model, W)
            for other in ("splines", "ridge"):
                if other in rows:
                    row[f"over_{other}"] = row["r2"] - rows[other]["r2"]
        return rows

    table = held.estimate(statistic, se=["gain", "over_ridge"])
    return table.assign(gain_p=adjusted_p(table, "gain", baseline_among(held.predicted, baseline)))


def adjusted_p(table: pd.DataFrame, column: str, baseline: str) -> pd.Series:
    """The p of each model's gain, adjusted by Holm's method. The baseline and a constant get none."""
    tested = table[~table.model.isin([baseline, "constant"])]
    return holm(p_value(tested[column], tested[f"{column}_se"], tested[f"{column}_df"]))


def judged_gain(row: pd.Series, column: str, margin: float, context: Context) -> str:
    """A gain with its interval, and what may be concluded from it, as the end of a sentence.

    The verdict follows the row's adjusted p, if it has one.
    """
    size = interval(row, column)
    gain = Difference(row[column], row[f"{column}_se"], row[f"{column}_df"])
    p = np.fmax(gain.p(), row.get(f"{column}_p", np.nan))
    verdict = equivalence.verdict(gain.estimate, p, gain.equivalence_p(margin))
    if context.outliers:
        return f"{size}, but we give no verdict, because a few rows decide it."
    if verdict == equivalence.EQUIVALENT:
        return f"{size}, so the two are as good as equal."
    if verdict == equivalence.UNDECIDED and gain.p() < equivalence.ALPHA:
        return (
            f"{size}, which may be chance, since several models were tried (p = {number(p, 'p')})."
        )
    if verdict == equivalence.UNDECIDED:
        return f"{size}, so we cannot tell which is better."
    if gain.matters(margin):
        return f"{size}, so it is {verdict}, by enough to matter."
    return f"{size}, so it is {verdict}, but perhaps by too little to matter."


@dataclass(repr=False)
class Comparison(Result):
    """Each model's held-out R², and its gain over the ``baseline``."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)
    baseline: str = "regression"
    margin: float = MARGIN
    reason: str = ""

    def layout(self) -> Layout:
        notes = ["The p-values are of the gains, adjusted for their number by Holm's method."]
        if self.context.class_names:
            notes.append(BRIER_NOTE)
        if self.context.unweighted:
            notes.append(self.context.weights_note())
        if self.context.design_problem:
            notes.append("The intervals do not follow the survey's own rules.")
            notes.append(self.context.design_problem)
        return Layout(
            caption=f"R² on held-out {self.context.clusters}",
            note=" ".join(notes),
            hide=["mse", "rmse", "mae", "gain_se", "gain_df", "over_ridge_se", "over_ridge_df"],
            headings={"gain": f"Gain over {self.baseline} [95% CI]", "gain_p": "p"},
            formats={"gain_p": "p"},
        )

    def cautions(self) -> list[str]:
        return self.context.cautions()

    def sentence(self, model: str) -> str:
        """How well this model predicts, and whether it beats the baseline."""
        if not self:
            return ""
        context = self.context
        row = self._row(model)
        sentences = [
            f"{context.basis()}, {context.model(model)} reaches an R² of {interval(row, 'r2')} "
            f"on held-out {context.clusters}."
        ]
        if self._ridge_is_better() and model not in (self.baseline, "ridge"):
            sentences.append(
                f"Ridge regression is the better straight line here: it gains "
                f"{interval(self._row('ridge'), 'gain')} over {context.model(self.baseline)}."
            )
            gain = judged_gain(row, "over_ridge", self.margin, context)
            sentences.append(f"Over ridge regression, {context.model(model)} gains {gain}")
        elif model != self.baseline:
            gain = judged_gain(row, "gain", self.margin, context)
            sentences.append(f"Its gain over {context.model(self.baseline)} is {gain}")
        if not (self.table.r2_low > 0).any():
            sentences.append(
                "But no model clearly beats a constant, so a gain means only less overfitting."
            )
        return " ".join(sentences)

    def gain_sentence(self, model: str) -> str:
        """Only whether this model beats the baseline."""
        if not self or model == self.baseline:
            return ""
        context = self.context
        gain = judged_gain(self._row(model), "gain", self.margin, context)
        return f"The gain of {context.model(model)} over {context.model(self.baseline)} is {gain}"

    def best_sentence(self, besides: str = "") -> str:
        """Which model has the highest R², unless it is the one named or no better than a constant."""
        best = self.table.loc[self.table.r2.idxmax()]
        if best.model == besides or not best.r2_low > 0:
            return ""
        return (
            f"The highest R² is that of {self.context.model(best.model)}, {interval(best, 'r2')}."
        )

    def errors(self) -> "Errors":
        """The same models' errors, in the outcome's own units."""
        if self.context.class_names:
            return Errors(
                pd.DataFrame(), self.context, "The outcome is a class, which has no units."
            )
        return Errors(self.table.filter(regex="model|mse|mae"), self.context)

    def _is_better(self, model: str) -> bool:
        """Whether this model clearly beats the baseline."""
        row = self._row(model)
        gain = Difference(row.gain, row.gain_se, row.gain_df)
        verdict = equivalence.verdict(row.gain, row.gain_p, gain.equivalence_p(self.margin))
        return verdict == equivalence.BETTER

    def _ridge_is_better(self) -> bool:
        """Among many predictors plain regression overfits, and beating it proves little."""
        has_ridge = self.baseline == "regression" and "ridge" in set(self.table.model)
        return has_ridge and self._is_better("ridge")

    def _row(self, model: str) -> pd.Series:
        return self.table.set_index("model").loc[model]


@dataclass(repr=False)
class Errors(Result):
    """Each model's mean squared error, its root, and its mean absolute error."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)
    reason: str = ""

    def layout(self) -> Layout:
        return Layout(f"Held-out errors in {self.context.unit}")

    def cautions(self) -> list[str]:
        return self.context.cautions()

    def sentence(self, model: str) -> str:
        """How far off this model's predictions are on average."""
        if not self:
            return ""
        row = self.table.set_index("model").loc[model]
        subject = capitalized(self.context.model(model))
        return f"{subject} is off by {interval(row, 'mae')} {self.context.unit} on average."
