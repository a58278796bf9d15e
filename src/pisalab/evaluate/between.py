"""How well models predict the differences between groups, and those within them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pisalab.display import interval
from pisalab.evaluate.context import Context
from pisalab.evaluate.predictions import PlausibleValue, Predictions, baseline_among
from pisalab.presentation import Layout, Result
from pisalab.stats.metrics import average

Array = np.ndarray
HEADINGS = {
    "r2_between": "R² between",
    "r2_within": "R² within",
    "gain_between": "Gain between",
    "gain_within": "Gain within",
}


def between_and_within(held: Predictions, baseline: str = "regression") -> pd.DataFrame:
    """R² of the groups' means, and of the differences from them.

    The two average to the whole R², with ``share_between`` as the weight of the first.
    """
    groups = held.groups
    weight = held.weightings.weights[:, 0]
    group_weights = np.bincount(groups, weight)

    def mean_squares(series: Array, W: Array) -> Array:
        """Between groups and within them, averaged over the rows of ``series``."""
        group_means = np.array([np.bincount(groups, weight * x) / group_weights for x in series])
        between = group_means[:, groups]
        within = series - between
        return average(np.mean([between**2, within**2], axis=1), W)

    def statistic(value: PlausibleValue, W: Array) -> dict:
        total = value.variance(W)
        _, within = mean_squares(value.y[None], W)
        variances = np.array([total - within, within])
        r2 = {}
        for model, predicted in value.predicted.items():
            r2[model] = 1 - mean_squares(predicted - value.y, W) / variances
        rows = {}
        for model in r2:
            gain = r2[model] - r2[baseline_among(r2, baseline)]
            rows[model] = {"share_between": 1 - within / total}
            rows[model] |= dict(zip(HEADINGS, [*r2[model], *gain]))
        return rows

    return held.estimate(statistic)


@dataclass(repr=False)
class BetweenWithin(Result):
    """Each model's R² and gain, between groups and within them."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)
    reason: str = ""

    def layout(self) -> Layout:
        return Layout(
            caption=f"R² between and within {self.context.clusters}, with 95% intervals",
            hide=["share_between"],
            headings=HEADINGS,
            formats=dict.fromkeys(HEADINGS, 3),
        )

    def cautions(self) -> list[str]:
        return self.context.cautions()

    def sentence(self, model: str) -> str:
        """How much of the variance lies between groups, and this model's R² at each level."""
        if not self:
            return ""
        row = self.table.set_index("model").loc[model]
        clusters = self.context.clusters
        return (
            f"Differences between {clusters} make up {row.share_between:.0%} of the variance. "
            f"The R² of {self.context.model(model)} is {interval(row, 'r2_between', 3)} between "
            f"{clusters}, and {interval(row, 'r2_within', 3)} within them."
        )
