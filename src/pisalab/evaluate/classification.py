"""The results of a comparison of classifiers, as tables and sentences."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pisalab.display import capitalized, interval
from pisalab.errors import choose
from pisalab.evaluate.comparison import judged_gain
from pisalab.evaluate.context import Context
from pisalab.presentation import Layout, Result, Table
from pisalab.stats.equivalence import MARGIN

FORMATS = {"majority": "%", "sensitivity": "%", "specificity": "%", "f1": 3, "brier": 3}
HARDLY_FOUND = 0.25  # a sensitivity


@dataclass(repr=False)
class Classification(Result):
    """Each classifier's held-out accuracy, its gain over the ``baseline``, and its other scores."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)
    baseline: str = "regression"
    margin: float = MARGIN
    sensitivities: Mapping[str, Any] = field(default_factory=dict)  # of each class, by model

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
        """How often this model is right, beside naming the largest class and beside the baseline.

        If it hardly ever finds a class, accuracy flatters it, and the ROC area comes first.
        """
        choose("The classifier", model, list(self.table.model))
        context = self.context
        row = self.table.set_index("model").loc[model]
        name = capitalized(context.model(model))
        sentences = []
        sensitivities = np.asarray(self.sensitivities.get(model, [1]))
        if sensitivities.min() < HARDLY_FOUND:
            missed = context.class_names[sensitivities.argmin()]
            sentences.append(
                f"{name} ranks the {context.cases} with a ROC area of {interval(row, 'auc')}, where "
                f"0.5 is guessing. Its accuracy says little, because it finds only "
                f"{sensitivities.min():.1%} of the class “{missed}”."
            )
        sentences += [
            f"The largest of the {len(context.class_names)} classes of {context.subject} holds "
            f"{row.majority:.1%} of the {context.cases}.",
            f"{name} classifies {interval(row, 'accuracy')} correctly on held-out {context.clusters}.",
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
