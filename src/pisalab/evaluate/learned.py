"""What a model has learned, as tables and sentences: SHAP values, interactions and common values."""

from dataclasses import dataclass, field

import pandas as pd

from pisalab.display import interval, listing, number
from pisalab.evaluate.context import Context
from pisalab.evaluate.explained_rows import BACKGROUND_ROWS
from pisalab.evaluate.shap_values import OTHERS, Swarm
from pisalab.presentation import Layout, Result
from pisalab.stats.intervals import is_clearly_positive

CLEAR_DIRECTION = 0.5  # the size that a correlation's whole interval has to pass
MOST_NAMED = 5  # predictors in a sentence
WEAKEST_NAMED = 0.005  # an interaction's share of the variance of the predictions
SHAP_SOURCE = (
    "Lundberg, S. M., & Lee, S.-I. (2017). A unified approach to interpreting model predictions. "
    "Advances in Neural Information Processing Systems, 30, 4765–4774."
)
INTERACTIONS_SOURCE = (
    "Friedman, J. H., & Popescu, B. E. (2008). Predictive learning via rule ensembles. "
    "The Annals of Applied Statistics, 2(3), 916–954."
)


@dataclass(repr=False)
class Shap(Result):
    """How far each predictor moves one model's predictions, and which way."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)
    model: str = "network"
    swarms: dict[str, Swarm] = field(default_factory=dict)

    def layout(self) -> Layout:
        note = (
            "The direction is the correlation of a predictor with its SHAP values. A mean size is "
            "above zero even for noise, so the last "
            "column asks whether shuffling the predictor clearly costs held-out R²."
        )
        headings = {
            "mean_abs": "Mean size [95% CI]",
            "one_way": "Runs one way",
            "matters": "Clearly matters",
        }
        caption = f"SHAP values of {self.context.model(self.model)} ({self.unit})"
        return Layout(caption, note, ["label", "higher"], headings, {"direction": 2})

    def cautions(self) -> list[str]:
        return self.context.cautions()

    @property
    def unit(self) -> str:
        """What the values are measured in."""
        return self.context.effect_unit

    def methods(self) -> str:
        """How the values were worked out, for a methods section."""
        rows = len(next(iter(self.swarms.values())).shap)
        return (
            f"Interventional SHAP values (Lundberg and Lee 2017) were computed for {rows:,} held-out "
            f"{self.context.cases}, against {BACKGROUND_ROWS} background rows from the training folds."
        )

    def sources(self) -> list[str]:
        """The publication to cite for them."""
        return [SHAP_SOURCE]

    def predictors(self, count: int) -> list[str]:
        """The names of the predictors that move the predictions most."""
        return [name for name in self.table.variable if name != OTHERS][:count]

    def leading(self, count: int) -> dict[str, Swarm]:
        """The points of the first rows, by their labels, for `plots.beeswarm`."""
        swarms = {}
        for row in self.table.head(count).itertuples():
            label = row.label
            if (self.table.label == label).sum() > 1:
                label = f"{row.variable}: {label}"
            if row.higher:
                label = f"{label} (high is {row.higher})"
            swarms[label] = self.swarms[row.variable]
        return swarms

    def sentence(self) -> str:
        """Which predictor moves the predictions most, and the directions that are clear."""
        context = self.context
        if context.outliers:
            return ""
        rows = self.table[self.table.matters]
        if rows.empty:
            return f"No predictor clearly matters to {context.model(self.model)}."
        leader = rows.iloc[0]
        size = context.effect(interval(leader, "mean_abs"))
        sentences = [
            f"The predictions of {context.model(self.model)} move most with "
            f"{context.variable(leader.variable)}, by {size} on average."
        ]
        rows = rows.head(MOST_NAMED)
        one_way = rows[rows.one_way]
        rising = one_way[one_way.direction_low > CLEAR_DIRECTION]
        falling = one_way[one_way.direction_high < -CLEAR_DIRECTION]
        if len(rising):
            sentences.append(f"Other things equal, it predicts more {self._where(rising)}.")
        if len(falling):
            sentences.append(f"Other things equal, it predicts less {self._where(falling)}.")
        both_ways = rows[rows.direction.notna() & ~rows.one_way]
        if len(both_ways):
            names = listing(map(context.variable, both_ways.variable))
            sentences.append(f"With {names}, its predictions do not simply rise or fall.")
        return " ".join(sentences)

    def _where(self, rows: pd.DataFrame) -> str:
        conditions = []
        for row in rows.itertuples():
            value = f"“{row.higher}”" if row.higher else "higher"
            conditions.append(f"where {self.context.variable(row.variable)} is {value}")
        return listing(conditions)


@dataclass(repr=False)
class Interactions(Result):
    """How much of a model's predictions comes from each pair of predictors acting together."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)
    model: str = "network"
    reason: str = ""

    def layout(self) -> Layout:
        note = "A strength is a share of the variance of the predictions, and not of the outcome."
        if self.context.class_names:
            note = f"{note} The predictions are the log odds of “{self.context.class_names[-1]}”."
        caption = f"The strongest interactions of {self.context.model(self.model)}"
        return Layout(caption, note, formats={"strength": "%"})

    def printed(self) -> pd.DataFrame:
        rows = self.table.head(MOST_NAMED).rename(columns={"first": "predictor", "second": "other"})
        return rows.replace(
            {"predictor": self.context.predictors, "other": self.context.predictors}
        )

    def cautions(self) -> list[str]:
        return self.context.cautions()

    def sources(self) -> list[str]:
        """The publication to cite for the strengths, if there are any."""
        return [INTERACTIONS_SOURCE] if self else []

    def pairs(self, count: int) -> list[tuple[str, str]]:
        """The strongest pairs, as far as they are strong enough to name."""
        if not self:
            return []
        rows = self.table[self.table.strength >= WEAKEST_NAMED].head(count)
        return list(zip(rows["first"], rows["second"]))

    def sentence(self) -> str:
        """The strongest interaction, or why none is named."""
        if not self:
            return self.reason
        context = self.context
        row = self.table.iloc[0]
        return (
            f"The strongest interaction is that of {context.variable(row['first'])} with "
            f"{context.variable(row['second'])}. It makes up {interval(row, 'strength', '%')} of "
            f"the variance of what {context.model(self.model)} predicts."
        )


@dataclass(repr=False)
class CommonValueOffsets(Result):
    """One predictor's common values, and how far their rows lie from its smooth ``curve``."""

    table: pd.DataFrame
    curve: pd.DataFrame = field(default_factory=pd.DataFrame)
    n_values: int = 1  # of all predictors, among which these were picked
    context: Context = field(default_factory=Context)
    reason: str = "No predictor has a fine scale with exact values that many rows share."

    def layout(self) -> Layout:
        variable = self.context.variable(self.table.variable.iloc[0])
        note = "Of all predictors, this one's common values lie furthest from its curve."
        headings = {"offset": f"Distance from the curve ({self.context.effect_unit}) [95% CI]"}
        caption = f"The common values of {variable}"
        return Layout(caption, note, ["variable", "height"], headings, {"value": 4})

    def cautions(self) -> list[str]:
        return self.context.cautions()

    def sentence(self) -> str:
        """The value that lies furthest from the curve, if any clearly lies off it."""
        context = self.context
        if not self or context.outliers:
            return ""
        rows = self.table
        is_above = rows.offset > 0
        distances = rows.assign(
            size=rows.offset.abs(),
            size_low=rows.offset_low.where(is_above, -rows.offset_high),
            size_high=rows.offset_high.where(is_above, -rows.offset_low),
        )
        clear = distances[is_clearly_positive(distances, "size", tests=self.n_values)]
        if clear.empty:
            variable = context.variable(rows.variable.iloc[0])
            return f"No common value of {variable} lies clearly off its smooth curve."
        row = clear.loc[clear["size"].idxmax()]
        side = "above" if row.offset > 0 else "below"
        return (
            f"On {context.variable(row.variable)}, {number(row.share, '%')} of the {context.cases} "
            f"have exactly the value {number(row.value, 4)}. They lie "
            f"{context.effect(interval(row, 'size'))} {side} the smooth curve."
        )
