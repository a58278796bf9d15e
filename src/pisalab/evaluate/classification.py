"""The results of a comparison of classifiers, as tables and sentences."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pisalab.display import capitalized, interval
from pisalab.evaluate.comparison import judged_gain
from pisalab.evaluate.context import Context
from pisalab.presentation import Layout, Result, Table
from pisalab.stats.equivalence import MARGIN

FORMATS = {"majority": "%", "sensitivity": "%", "specificity": "%", "f1": 3, "brier": 3}


@dataclass(repr=False)
class Classification(Result):
    """Each classifier's held-out accuracy, its gain over the ``baseline``, and its other scores."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)
    baseline: str = "regression"
    margin: float = MARGIN

    def layout(self) -> Layout:
        return Layout(
            caption=f"Classification on held-out {self.context.clusters}",
            hide=["accuracy_gain_se", "accuracy_gain_df"],
            headings={"accuracy_gain": f"Gain over {self.baseline} [95% CI]"},
            formats=FORMATS,
        )

    def printed(self) -> pd.DataFrame:
        return self.table.filter(regex="^(model|accuracy|majority|kappa)")

    def cautions(self) -> list[str]:
        return self.context.cautions()

    def rates(self) -> Table:
        """Sensitivity, specificity, F1, the ROC area and the Brier score."""
        classes = self.context.class_names
        note = "Sensitivity, specificity, F1 and the ROC area are means over the classes."
        if len(classes) == 2:
            note = f"Sensitivity, specificity, F1 and the ROC area are those of the class {classes[1]}."
        caption = f"Classification on held-out {self.context.clusters}, continued"
        rates = self.table.filter(regex="^(model|sensitivity|specificity|f1|auc|brier)")
        return Table(rates, Layout(caption, note, formats=FORMATS))

    def sentence(self, model: str) -> str:
        """How often this model is right, beside naming the largest class and beside the baseline."""
        context = self.context
        row = self.table.set_index("model").loc[model]
        sentences = [
            f"The largest of the {len(context.class_names)} classes of {context.subject} holds "
            f"{row.majority:.1%} of the {context.cases}.",
            f"{capitalized(context.model(model))} classifies {interval(row, 'accuracy')} correctly "
            f"on held-out {context.clusters}.",
        ]
        if model != self.baseline:
            gain = judged_gain(row, "accuracy_gain", self.margin, context)
            sentences.append(f"Its gain over {context.model(self.baseline)} is {gain}")
        return " ".join(sentences)


def with_class_names(table: pd.DataFrame, class_names: tuple[str, ...]) -> pd.DataFrame:
    """The table with the classes' names in place of their codes."""
    table = table.copy()
    for column in ("predicted", "actual"):
        if column in table:
            table[column] = np.take(class_names, table[column])
    return table
