"""`HeldOut`, the result of `cross_predict`, and the questions that it answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from pisalab.datasets.rare_values import with_rare_missing_filled
from pisalab.datasets.sample import FEWEST_SHOWN, Sample
from pisalab.errors import choose
from pisalab.evaluate import classes, explain
from pisalab.evaluate.between import BetweenWithin, between_and_within
from pisalab.evaluate.classification import FORMATS, Classification, with_class_names
from pisalab.evaluate.comparison import Comparison, gains
from pisalab.evaluate.context import Context
from pisalab.evaluate.exact_values import offsets
from pisalab.evaluate.explanations import Dependence, Importance
from pisalab.evaluate.final import SAVED, FinalModels, with_chosen_predictors
from pisalab.evaluate.gain_sources import GainSources, step_gains
from pisalab.evaluate.interactions import pair_curves, strengths
from pisalab.evaluate.ladder import Ladder, ladder
from pisalab.evaluate.learned import WEAKEST_NAMED, CommonValueOffsets, Interactions, Shap
from pisalab.evaluate.methods import design, methods
from pisalab.evaluate.outliers import outlier_warning
from pisalab.evaluate.predictions import Predictions
from pisalab.evaluate.selection import Selection, selection_shares
from pisalab.evaluate.shap_values import shap_summary
from pisalab.models.descriptions import sources
from pisalab.models.fitted import Fitted, fit
from pisalab.presentation import Layout, Table
from pisalab.stats.equivalence import MARGIN
from pisalab.stats.metrics import regression_scores

Array = np.ndarray


@dataclass(frozen=True, repr=False)
class HeldOut(Predictions):
    """Held-out predictions, with the models and the sample that they come from.

    Every table has 95% intervals, in columns that end in ``_low`` and ``_high``.
    """

    sample: Sample
    models: dict[str, Any]
    seed: int
    each_draw: bool  # whether each plausible value had its own fits
    limited: bool  # whether predictions were held within the range of the training outcomes
    unlimited: dict[Any, Array]  # the predictions before that
    fitted: dict[str, list[Fitted]]  # if kept: by plausible value, then assignment, then fold
    selected: list[list[int]]  # with ``select``: the places of the predictors that each fold chose
    workers: dict[str, Any]
    refit: Callable[..., "HeldOut"]  # `cross_predict` with the same arguments, but for those given

    def __repr__(self) -> str:
        return f"<Held-out predictions of {self.sample.subject} by {', '.join(self.models)}>"

    @cached_property
    def context(self) -> Context:
        """What the results' sentences and cautions need to know."""
        warning = outlier_warning(self.sample, self.y, self.predicted, self.unlimited)
        context = Context.of(self.sample, warning, self.models)
        if self.selected:
            return replace(context, selected=len(self.selected[0]))
        return context

    def only(self, *names: str) -> Self:
        """The same predictions without the other models."""
        for name in names:
            choose("The model", name, self.models)
        models = {name: self.models[name] for name in names}
        return replace(
            self,
            models=models,
            predicted={name: self.predicted[name] for name in names},
            jackknife_predictions={name: self.jackknife_predictions[name] for name in names},
            refit=partial(self.refit, models=models),
        )

    def scores(self, baseline: str = "regression") -> pd.DataFrame:
        """Each model's scores as a plain table. For classes, their own scores come first."""
        if self.sample.class_names:
            return classes.classification(self, baseline).merge(gains(self, baseline))
        return gains(self, baseline)

    def compare(self, baseline: str = "regression", margin: float = MARGIN) -> Comparison:
        """Each model's R² and its gain over the baseline. A gain within the margin does not matter."""
        if baseline not in self.models:
            reason = f"No model called {baseline} ran, so there is no gain over it."
            return Comparison(pd.DataFrame(), reason=reason)
        return Comparison(gains(self, baseline), self.context, baseline, margin)

    def methods(self) -> str:
        """A paragraph on the data, the models and the intervals."""
        return methods(self)

    def design(self) -> Table:
        """The counts of the design, and every argument of each model."""
        return Table(design(self), Layout("The design, and the settings of each model"))

    def sources(self) -> list[str]:
        """The publications to cite for the models."""
        return sources(self.models.values())

    def selection(self) -> Selection:
        """How often each predictor was chosen, if the folds chose some."""
        return Selection(selection_shares(self.sample.predictors, self.selected), self.context)

    def against_observed(self, model: str) -> tuple[Array, Array, dict[str, float]]:
        """The first plausible value, its predictions in the first assignment, and the line through them."""
        observed = self.y[0]
        predicted = self.predicted[model][0, 0]
        return observed, predicted, regression_scores(observed, predicted, self.sample.weights())

    def between_and_within(self, baseline: str = "regression") -> BetweenWithin:
        """R² of the groups' means, and of the differences from them."""
        if self.sample.class_names or not self.sample.roles.group:
            reason = "R² between and within groups needs groups, and an outcome that is a number."
            return BetweenWithin(pd.DataFrame(), reason=reason)
        return BetweenWithin(between_and_within(self, baseline), self.context)

    def classification(
        self, baseline: str = "regression", margin: float = MARGIN
    ) -> Classification:
        """Each classifier's accuracy, its gain over the baseline, and its other scores."""
        table = classes.classification(self, baseline)
        return Classification(table, self.context, baseline, margin, classes.sensitivities(self))

    def confusion(self) -> Table:
        """The share of the rows in each predicted and actual class."""
        cells = with_class_names(classes.confusion(self), self.sample.class_names)
        caption = "Confusion matrices, as shares of all held-out rows"
        note = ""
        if cells.share.isna().any():
            note = f"A cell of under {FEWEST_SHOWN} rows is withheld, and a second of its class."
        return Table(cells, Layout(caption, note))

    def by_class(self) -> Table:
        """Sensitivity, specificity, F1 and the ROC area of each class against all the others."""
        rows = with_class_names(classes.by_class(self), self.sample.class_names)
        return Table(rows, Layout("Each class against all others", hide=["share"], formats=FORMATS))

    def roc_curves(self) -> Table:
        """Each class's true positive rate at each false one."""
        curves = with_class_names(classes.roc_curves(self), self.sample.class_names)
        return Table(curves, Layout("ROC curves"))

    def importance(self, models: Sequence[str], leading: int = 20, refits: int = 10) -> Importance:
        """The R² lost when each ``leading`` predictor is shuffled, and when the first few are dropped."""
        if not leading:
            return Importance(pd.DataFrame(), self.context)
        return Importance(explain.importance(self, models, refits, leading), self.context)

    def dependence(self, models: Sequence[str], predictors: Sequence[str]) -> Dependence:
        """The partial dependence of these models on these predictors."""
        if not predictors:
            return Dependence(
                pd.DataFrame(), reason="No predictor was named, so there is no curve."
            )
        return Dependence(explain.dependence(self, models, predictors), self.context)

    def gain_sources(self, steps: Mapping[str, str]) -> GainSources:
        """R² after each step, and its gain over the step before. Each step names its model."""
        for model in steps.values():
            choose("The model", model, self.models)
        return GainSources(step_gains(self, steps), self.context)

    def shap(self, model: str, leading: int = 25, rows: int = 2000) -> Shap:
        """The SHAP values of the ``leading`` predictors, on at most so many held-out ``rows``."""
        held = explain.first_assignment(self, [model])
        table, swarms = shap_summary(held, model, leading, rows)
        clear = self.importance([model], leading, refits=0).clear(model)
        table["matters"] = table.variable.isin(clear.variable)
        return Shap(table, self.context, model, swarms)

    def interactions(self, model: str, predictors: Sequence[str], has_gain: bool) -> Interactions:
        """The strength of each pair of predictors, if the model ``has_gain`` over an additive one."""
        context = self.context
        nothing = partial(Interactions, pd.DataFrame(), context, model)
        if len(predictors) < 2:
            return nothing("An interaction needs at least two predictors.")
        if not has_gain:
            return nothing(
                f"We find no interactions: on held-out {context.clusters}, {context.model(model)} "
                "does not clearly beat a model that only adds up its predictors' effects."
            )
        table = strengths(explain.first_assignment(self, [model]), model, predictors)
        found = Interactions(table, context, model)
        if not found.pairs(1):
            return nothing(
                f"We find no interaction to name. Although {context.model(model)} beats a model "
                "that only adds up its predictors' effects, no pair makes up even "
                f"{WEAKEST_NAMED:.1%} of the variance of its predictions."
            )
        return found

    def pair_dependence(self, model: str, first: str, second: str) -> pd.DataFrame:
        """The partial dependence on one of two predictors, at each level of the other."""
        return pair_curves(explain.first_assignment(self, [model]), model, first, second)

    def common_values(self, smooth: str) -> CommonValueOffsets:
        """The common values that lie furthest from the curve of a ``smooth`` model."""
        return CommonValueOffsets(*offsets(self, smooth), self.context)

    def ladder(self, baseline: str, model: str) -> Ladder:
        """The model's gain over the baseline, from the conventional analysis to this one."""
        roles = self.sample.roles
        if model == baseline:
            return Ladder(pd.DataFrame(), reason=f"No other model ran beside {baseline}.")
        if not (roles.group or roles.weight or len(self.y) > 1):
            reason = "These data have no groups, weights or plausible values to correct for."
            return Ladder(pd.DataFrame(), reason=reason)
        return Ladder(ladder(self, baseline, model), self.context, baseline, model)

    def fit_to_all_rows(self) -> FinalModels:
        """The network and the regression, fitted once more with nothing held out.

        With ``select``, their predictors are chosen once more too, on all rows.
        """
        names = [name for name in SAVED if name in self.models]
        sample = with_rare_missing_filled(self.sample)
        if self.selected:
            sample = with_chosen_predictors(sample, count=len(self.selected[0]))
        fits = {name: fit(self.models[name], sample, self.seed) for name in names}
        return FinalModels(sample, fits, self.seed)
