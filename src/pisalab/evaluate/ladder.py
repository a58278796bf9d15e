"""From the conventional comparison of two models to the right one, one correction at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import pandas as pd

from pisalab.display import interval, number
from pisalab.evaluate.comparison import gains
from pisalab.evaluate.context import Context
from pisalab.evaluate.explain import with_roles
from pisalab.presentation import Layout, Result
from pisalab.stats.equivalence import MARGIN
from pisalab.stats.survey import bootstrap
from pisalab.words import name as in_title

if TYPE_CHECKING:
    from pisalab.evaluate.heldout import HeldOut

NOTABLE_GROWTH = 0.1  # of the standard error in one step, for a sentence to name that step
GROWTH_FOR_ADVICE = 0.25


def ladder(held: "HeldOut", baseline: str, model: str) -> pd.DataFrame:
    """A row for each ``step``, with both models' R² and the second one's ``gain``."""
    pair = held.only(baseline, model)
    steps = {step: replace(result, jackknife_predictions={}) for step, result in _steps(pair)}
    steps["Then the training sample's own error"] = pair
    rows = []
    for step, result in steps.items():
        scores = gains(result, baseline).set_index("model")
        gain = scores.loc[model, ["gain", "gain_low", "gain_high", "gain_se"]]
        rows.append({"step": step, **scores.r2, **gain})
    return pd.DataFrame(rows)


def _steps(held: "HeldOut") -> Iterator[tuple[str, "HeldOut"]]:
    """Each correction that applies to this sample, with the predictions that it leads to."""
    sample = held.sample
    has_plausible_values = len(held.y) > 1
    first_value = with_roles(sample, outcome=[sample.outcome])

    plain = held.refit(sample=with_roles(first_value, weight=None, group=None), assignments=1)
    if has_plausible_values:
        yield "Conventional: one plausible value, no weights, random rows", plain
    else:
        yield "Conventional: no weights, random rows", plain

    if sample.roles.group:
        grouped = held.refit(sample=with_roles(first_value, weight=None), assignments=1)
        rows_resampled = replace(grouped, weightings=plain.weightings, groups=plain.groups)
        yield f"Then whole {sample.clusters} held out", rows_resampled
        yield _resampling_step(sample.clusters), grouped

    if sample.roles.weight:
        weighted = held.refit(sample=first_value, assignments=1)
        resamples = bootstrap(sample.weights(), sample.groups(), held.seed)
        yield "Then weights", replace(weighted, weightings=resamples)
        _, problem = sample.replicate_weights()
        if not problem:
            yield "Then the survey's replicate weights", weighted

    if has_plausible_values:
        yield f"Then all {len(held.y)} plausible values", held.refit(assignments=1)
    if held.assignments > 1:
        yield f"Then {held.assignments} assignments to folds", held


def _resampling_step(clusters: str) -> str:
    return f"Then errors that resample {clusters}"


@dataclass(repr=False)
class Ladder(Result):
    """The gain of ``model`` over ``baseline``, after each correction of the conventional analysis."""

    table: pd.DataFrame
    context: Context = field(default_factory=Context)
    baseline: str = "regression"
    model: str = "network"
    reason: str = ""

    def layout(self) -> Layout:
        models = [self.baseline, self.model]
        return Layout(
            caption="The comparison, one correction at a time",
            headings={name: f"{in_title(name)} R²" for name in models},
            formats=dict.fromkeys(models, 3),
        )

    def cautions(self) -> list[str]:
        return self.context.cautions()

    def sentence(self) -> str:
        """What the corrections do to the gain and to its standard error."""
        if not self._has_errors():
            return ""
        first = self.table.iloc[0]
        last = self.table.iloc[-1]
        text = (
            f"The conventional analysis gives a gain of {interval(first, 'gain')}. "
            f"The right one gives {interval(last, 'gain')}, with a standard error that is "
            f"{last.gain_se / first.gain_se:.1f} times as large."
        )
        growth = self._growth()
        if growth.max() <= NOTABLE_GROWTH:
            return text
        step = growth.idxmax().removeprefix("Then ")
        return f"{text} Of the single steps, it grows most with {step}, by {growth.max():.0%}."

    def advice_on_errors(self) -> str:
        """To resample whole groups, if that widens the interval much."""
        if self.context.outliers or not self._has_errors():
            return ""
        clusters = self.context.clusters
        growth = self._growth().get(_resampling_step(clusters), 0)
        if growth <= GROWTH_FOR_ADVICE:
            return ""
        return (
            f"Allow for the {clusters} in machine learning too: the {self.context.cases} in them "
            "are not independent. Allowing for that makes the standard error of the gain over "
            f"regression {1 + growth:.1f} times as large."
        )

    def advice_on_folds(self) -> str:
        """To hold out whole groups, if the gain is clearly smaller then."""
        clusters = self.context.clusters
        if self.context.outliers or not self or clusters == self.context.cases:
            return ""
        by_rows = self.table.iloc[0]
        by_groups = self.table.iloc[1]
        is_clear = by_rows.gain_low > by_groups.gain_high
        if not is_clear or by_rows.gain - by_groups.gain <= MARGIN:
            return ""
        return (
            f"Hold out whole {clusters}: {self.context.model(self.model)} gains "
            f"{number(by_rows.gain, 3)} of R² on random rows, but {number(by_groups.gain, 3)} on "
            f"new {clusters}. The rest comes from recognizing the {clusters}."
        )

    def _has_errors(self) -> bool:
        return bool(self) and bool((self.table.gain_se > 0).all())

    def _growth(self) -> pd.Series:
        """By how much each step widens the standard error, as a share."""
        return self.table.set_index("step").gain_se.pct_change().dropna()
