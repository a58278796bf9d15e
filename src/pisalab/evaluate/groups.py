"""The same cross-validation in each group of a sample: girls and boys, categories or countries."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pisalab.compute.workers import run
from pisalab.datasets.sample import Sample
from pisalab.display import counted, listing
from pisalab.errors import InputError, NotApplicable
from pisalab.evaluate import contrasts
from pisalab.evaluate.context import Context
from pisalab.evaluate.crossfit import cross_predict
from pisalab.evaluate.explain import importance
from pisalab.evaluate.folds import DEFAULT_FOLDS, FEWEST_ROWS
from pisalab.evaluate.group_results import (
    NO_VERDICT,
    AverageGain,
    GroupComparison,
    GroupDifferences,
    GroupImportance,
)
from pisalab.evaluate.methods import VARIANCE_OF_FIRST, on_the_folds, on_the_models
from pisalab.evaluate.predictions import PlausibleValue
from pisalab.stats.equivalence import MARGIN, Difference
from pisalab.survey.estimates import too_few

Array = np.ndarray
WHOLE_POPULATIONS = ("country", "cycle")


class Group(NamedTuple):
    """The rows of one population that share a ``level``, which is empty if they are all of it."""

    population: str
    level: str
    sample: Sample


class GroupFit(NamedTuple):
    """What is kept of one group's cross-validation."""

    scores: pd.DataFrame
    importance: pd.DataFrame
    outliers: str
    predictions: contrasts.GroupPredictions


def cross_predict_groups(
    models: Mapping[str, Any],
    sample: Sample,
    by: str = "",
    *,
    explain: str,
    folds: int = DEFAULT_FOLDS,
    assignments: int = 3,
    seed: int = 0,
    select: int | None = None,
    each_draw: bool = False,
    jobs: int = -1,
    scheduler: str = "",
) -> "HeldOutGroups":
    """`cross_predict` in each group, with the importances of the model to ``explain``.

    A worker holds one group at a time. Each gets the same seed, and so the result that it has alone.

    >>> from pisalab import load_sample, rivals
    >>> sample = load_sample("stand-in", predictors=["ESCS"])
    >>> held = cross_predict_groups(rivals(["constant"]), sample, explain="regression", jobs=1)
    >>> held.compare().table.group.unique().tolist()
    ['Girls', 'Boys']
    """
    if len(models) < 2:
        raise NotApplicable("There is no model to set against regression. Add one to models.")
    sample = sample.without_absent_classes()
    groups = split(sample, by)
    n_classes = len(sample.class_names)
    options = {
        "folds": folds,
        "assignments": assignments,
        "seed": seed,
        "select": select,
        "each_draw": each_draw,
    }
    largest_first = sorted(groups, key=lambda name: -len(groups[name].sample.frame))
    tasks = [(dict(models), groups[n].sample, explain, n_classes, options) for n in largest_first]
    results = dict(zip(largest_first, run(_fit_group, tasks, "groups", jobs, scheduler)))
    fits = {name: results[name] for name in groups if isinstance(results[name], GroupFit)}
    left_out = {name: results[name] for name in groups if name not in fits}
    selected = select if select and select < len(sample.predictors) else 0
    if not fits:
        raise NotApplicable(" ".join(_why_left_out(left_out)))
    return HeldOutGroups(sample, dict(models), groups, fits, left_out, seed, selected)


def split(sample: Sample, by: str = "") -> dict[str, Group]:
    """The groups by name: each population by the sample's ``by`` column, or else by gender.

    A population stays whole if ``by`` is ``country`` or ``cycle``, or if nothing divides any.
    """
    by = by.casefold()
    populations = sample.populations()
    levels = {name: _rows_by_level(part, by) for name, part in populations.items()}
    if all(len(rows_by_level) < 2 for rows_by_level in levels.values()):
        if by == "gender" or (not by and len(populations) == 1):
            raise NotApplicable(
                "There are no girls and boys to compare. "
                "Set by to a category, or gender to the column that holds them."
            )
        return {name: Group(name, "", part) for name, part in populations.items()}
    groups = {}
    for population, part in populations.items():
        nobody = {"No answer": np.zeros(len(part.frame), bool)}
        for level, rows in (levels[population] or nobody).items():
            name = f"{population}: {level}" if len(populations) > 1 else level
            groups[name] = Group(population, level, part.keep(rows, level))
    return groups


@dataclass(frozen=True, repr=False)
class HeldOutGroups:
    """The result of `cross_predict_groups`."""

    sample: Sample
    models: dict[str, Any]
    groups: dict[str, Group]
    fits: dict[str, GroupFit]
    left_out: dict[str, str]  # the groups without a fit, each with the reason
    seed: int
    selected: int  # how many predictors each fold chose for itself, or 0

    def __repr__(self) -> str:
        return f"<Held-out predictions of {self.sample.subject} for {', '.join(self.fits)}>"

    @cached_property
    def context(self) -> Context:
        """What the results' sentences and cautions need to know."""
        warnings = [
            f"{self.labels[name]}: {fit.outliers}"
            for name, fit in self.fits.items()
            if fit.outliers
        ]
        return replace(
            Context.of(self.sample, " ".join(warnings), self.models),
            design_problem="",
            selected=self.selected,
        )

    @cached_property
    def labels(self) -> dict[str, str]:
        """What is shown for each group and each level: its country and its value in words."""
        sample = self.sample
        levels = dict(zip(("Girls", "Boys"), sample.gender_labels))
        if sample.roles.by:
            levels = dict(
                zip(sample.levels(sample.roles.by).values(), sample.level_labels(sample.roles.by))
            )
        labels = dict(levels)
        for name, group in self.groups.items():
            parts = []
            if name != group.level:
                parts.append(sample.population_label(group.population))
            if group.level:
                parts.append(levels.get(group.level, group.level))
            labels[name] = ": ".join(parts)
        return labels

    def compare(self, margin: float = MARGIN) -> GroupComparison:
        """Each model's R² and its gain over regression, in each group."""
        table = self._scores()
        table["n"] = [len(self.groups[name].sample.frame) for name in table.group]
        table["verdict"] = [self._verdict(row, margin) for row in table.itertuples()]
        return GroupComparison(
            table,
            self.context,
            self.labels,
            populations={name: group.population for name, group in self.groups.items()},
            grouping=self._grouping(),
            margin=margin,
            omissions=self._omissions(),
        )

    def differences(self) -> GroupDifferences:
        """Each group's R² and gain minus the mean of the others'; of two, the second's minus the first's."""
        return GroupDifferences(self._differences, self.context, self.labels)

    def average(self) -> AverageGain:
        """The mean gain over the countries and cycles, for each level."""
        scores = self._scores()
        scores["group"] = [self.groups[name].level or "All" for name in scores.group]
        if scores.group.nunique() == 2 and len(self._differences):
            row = self._differences.iloc[0]
            name = f"{self.groups[row.group].level} minus {self.groups[row.against].level}"
            scores = pd.concat([scores, self._differences.assign(group=name)])
        return AverageGain(contrasts.average_gains(scores), self.context, self.labels)

    def importance(self) -> GroupImportance:
        """The R² that the explained model loses in each group when a predictor is shuffled."""
        table = _stacked({name: fit.importance for name, fit in self.fits.items()})
        return GroupImportance(table, self.context, self.labels)

    def methods(self) -> str:
        """A paragraph on the groups, the models and the intervals."""
        name, fit = next(iter(self.fits.items()))
        weightings, problem = self.groups[name].sample.replicate_weights()
        source = (
            f"a bootstrap of the {self.sample.clusters}" if problem else "the replicate weights"
        )
        fold_of_row = fit.predictions.fold_of_row
        sentences = [
            f"We fitted the models in each of {counted(len(self.fits), 'group')}{self._grouping()}, "
            "to that group's rows alone.",
            on_the_models(self.models, self.sample, self.context),
            on_the_folds(self.sample, fold_of_row.max() + 1, len(fold_of_row)),
            f"Intervals come from {source}, widened for the noise of training.",
        ]
        if self.context.unweighted:
            sentences.append(self.context.weights_note())
        if weightings.n_variances:
            sentences.append(VARIANCE_OF_FIRST)
        if self.selected:
            sentences.append(
                f"Each training fold chose {self.selected} predictors by forward selection."
            )
        if self.sample.class_names:
            sentences.append("R² is Brier's skill score.")
        return " ".join(sentences)

    def _scores(self) -> pd.DataFrame:
        return _stacked({name: fit.scores for name, fit in self.fits.items()})

    @cached_property
    def _differences(self) -> pd.DataFrame:
        if not any(group.level for group in self.groups.values()):
            return contrasts.between_populations(self._scores())
        populations: dict[str, dict] = {}
        for name, fit in self.fits.items():
            group = self.groups[name]
            populations.setdefault(group.population, {})[name] = group.sample, fit.predictions
        return contrasts.within_populations(populations.values(), self.seed)

    def _verdict(self, row: Any, margin: float) -> str | None:
        if row.model == "regression":
            return None
        if self.fits[row.group].outliers:
            return NO_VERDICT
        return Difference(row.gain, row.gain_se, row.gain_df).verdict(margin)

    def _grouping(self) -> str:
        column = self.sample.roles.by
        return f" by {self.sample.mention(column)}" if column else ""

    def _omissions(self) -> list[str]:
        """Sentences on the groups, predictors and rows that are not in the comparison."""
        sample = self.sample
        sentences = _why_left_out({self.labels[name]: why for name, why in self.left_out.items()})
        lacking: dict[str, list[str]] = {}
        for name in self.fits:
            frame = self.groups[name].sample.frame
            empty = [predictor for predictor in sample.predictors if not frame[predictor].count()]
            if empty:
                lacking.setdefault(listing(map(sample.mention, empty)), []).append(
                    self.labels[name]
                )
        for predictors, groups in lacking.items():
            if len(groups) == 1:
                sentences.append(
                    f"{groups[0]} has no values of {predictors}, so its models use the rest."
                )
            else:
                sentences.append(
                    f"{listing(groups)} have no values of {predictors}, so their models use the rest."
                )
        if sample.without_outcome:
            countries = listing(map(sample.population_label, sample.without_outcome))
            sentences.append(f"The file has no such scores for {countries}.")
        ungrouped = len(sample.frame) - sum(len(g.sample.frame) for g in self.groups.values())
        if ungrouped:
            sentences.append(
                f"In no group, for lack of a value: {ungrouped:,} of the {sample.cases}."
            )
        return sentences


def _rows_by_level(population: Sample, by: str) -> dict[str, Array]:
    column = population.roles.by
    if column:
        values = population.frame[column]
        levels = population.levels(column)
        return {label: (values == value).to_numpy() for value, label in levels.items()}
    if by in WHOLE_POPULATIONS:
        return {}
    boy = population.boy
    if boy is None:
        return {}
    genders = {"Girls": boy == 0, "Boys": boy == 1}
    return {name: rows for name, rows in genders.items() if rows.any()}


def _fit_group(
    models: dict[str, Any], sample: Sample, explain: str, n_classes: int, options: dict[str, Any]
) -> GroupFit | str:
    """One group's results, or why it has none."""
    clusters = sample.groups()
    is_small = too_few(sample, np.ones(len(clusters), bool), clusters)
    if is_small:
        return is_small
    if len(clusters) < FEWEST_ROWS or clusters.max() + 1 < options["folds"]:
        return f"Fewer than {FEWEST_ROWS} rows, or fewer {sample.clusters} than folds."
    if len(sample.without_absent_classes().class_names) < n_classes:
        return "A class of the outcome is absent."
    try:
        held = cross_predict(models, sample, keep=[explain], jobs=1, **options)
    except InputError as error:
        return str(error)
    return GroupFit(
        scores=held.estimate(PlausibleValue.gains, se=contrasts.MEASURES),
        importance=importance(held, [explain], refits=0),
        outliers=held.context.outliers,
        predictions=contrasts.GroupPredictions.of(held, held.each_draw),
    )


def _why_left_out(left_out: Mapping[str, str]) -> list[str]:
    sentences = []
    for reason in dict.fromkeys(left_out.values()):
        names = [name for name in left_out if left_out[name] == reason]
        sentences.append(f"Left out: {listing(names)}. {reason}")
    return sentences


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["group"]).reset_index("group").reset_index(drop=True)
