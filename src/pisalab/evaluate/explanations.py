"""The results that explain a model, as tables and sentences: importance and partial dependence."""

from dataclasses import dataclass, field

import pandas as pd

from pisalab.display import interval, number
from pisalab.evaluate.comparison import BRIER_NOTE
from pisalab.evaluate.context import Context
from pisalab.evaluate.explain import NON_RESPONSE
from pisalab.presentation import Layout, Result
from pisalab.stats.intervals import is_clearly_positive

HEADINGS = {"loss": "R² lost when shuffled", "refit": "R² lost when dropped"}


@dataclass(repr=False)
class Importance(Result):
    """The held-out R² that each model loses when a predictor is shuffled, or dropped."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)
    reason: str = "Importance was not asked for."

    def layout(self) -> Layout:
        caption = f"Importance for predicting {self.context.subject}"
        note = (
            "A dropped predictor takes its non-response with it. Scaled to 100 is as SPSS shows it."
        )
        if self.context.class_names:
            caption = f"Importance for predicting the classes of {self.context.subject}"
            note = f"{note} {BRIER_NOTE}"
        return Layout(caption, note, hide=["label"], headings=HEADINGS, formats={"refit": 3})

    def cautions(self) -> list[str]:
        return self.context.cautions()

    def leading(self, model: str, count: int) -> pd.DataFrame:
        """Every model's rows for the variables on which this model leans most, in that order."""
        variables = self._of(model).variable.head(count)
        rows = self.table.set_index("variable").loc[variables].reset_index()
        is_shared = rows.groupby("label").variable.transform("nunique") > 1
        return rows.assign(label=rows.label.mask(is_shared, rows.variable + ": " + rows.label))

    def predictors(self, model: str, count: int) -> list[str]:
        """The names of the single predictors on which this model leans most."""
        if not self:
            return []
        variables = self._of(model).variable
        return [name for name in variables if name in self.context.predictors][:count]

    def clear(self, model: str) -> pd.DataFrame:
        """This model's rows whose loss is above zero, allowing for the number of predictors."""
        rows = self._of(model)
        return rows[is_clearly_positive(rows, "loss", tests=len(self.context.predictors))]

    def sentence(self, model: str) -> str:
        """Which predictor this model leans on most, if any clearly matters."""
        context = self.context
        if context.outliers or not self:
            return ""
        clear = self.clear(model)
        predictors = clear[clear.variable.isin(context.predictors)]
        non_response = clear[clear.variable == NON_RESPONSE]
        if predictors.empty:
            sentences = [f"No predictor's values clearly matter to {context.model(model)}."]
        else:
            sentences = self._about_leader(model, predictors.iloc[0])
        if len(non_response):
            cost = interval(non_response.iloc[0], "loss")
            sentences.append(f"Who did not answer matters too: shuffling that costs {cost}.")
        return " ".join(sentences)

    def _about_leader(self, model: str, row: pd.Series) -> list[str]:
        context = self.context
        task = f"predict {context.subject}"
        if context.class_names:
            task = "tell the classes apart"
        sentences = [
            f"To {task}, {context.model(model)} leans most on {context.variable(row.variable)}.",
            f"Shuffling it costs {interval(row, 'loss')} of R².",
        ]
        if pd.notna(row.get("refit")):
            sentences.append(f"Dropping it and fitting again costs {interval(row, 'refit', 3)}.")
        return sentences

    def _of(self, model: str) -> pd.DataFrame:
        rows = self.table[self.table.model == model]
        return rows.sort_values("loss", ascending=False, kind="stable")


@dataclass(repr=False)
class Dependence(Result):
    """Each model's centred partial dependence on some predictors."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)
    reason: str = "No predictor has values that enough rows share."

    def layout(self) -> Layout:
        return Layout("Partial dependence", hide=["label"])

    def cautions(self) -> list[str]:
        return self.context.cautions()

    @property
    def unit(self) -> str:
        """What the curves are measured in."""
        return self.context.effect_unit

    def curves(self) -> list[pd.DataFrame]:
        """The rows of each predictor in turn."""
        categories = map(self.context.value, self.table.variable, self.table.category)
        table = self.table.assign(category=list(categories))
        return [rows for _, rows in table.groupby("variable", sort=False)]

    def sentence(self, model: str, baseline: str = "regression") -> str:
        """Where this model's curves are furthest from the baseline's."""
        if not self or model == baseline:
            return ""
        context = self.context
        points = ["variable", "value", "category"]
        curves = self.table.pivot(index=points, columns="model", values="predicted")
        differences = curves[model] - curves[baseline]
        furthest = differences.abs().idxmax()
        variable, value, category = furthest
        place = context.value(variable, category) or number(value)
        size = number(abs(differences[furthest]))
        side = "above" if differences[furthest] > 0 else "below"
        distance = f"{size} {context.unit} {side}"
        if context.class_names:
            distance = f"{size} {side}"
        return (
            f"The models differ most where {context.variable(variable)} is "
            f"{place}. There the curve of {context.model(model)} lies "
            f"{distance} that of {context.model(baseline)}."
        )
