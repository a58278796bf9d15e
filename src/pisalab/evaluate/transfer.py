"""Fitting models to one country and cycle, and scoring them on others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.sample import Sample
from pisalab.datasets.target import Samples
from pisalab.datasets.target_rows import Target
from pisalab.display import counted, listing
from pisalab.errors import InputError
from pisalab.evaluate.context import Context
from pisalab.evaluate.crossfit import cross_predict
from pisalab.evaluate.final import with_chosen_predictors
from pisalab.evaluate.folds import DEFAULT_FOLDS
from pisalab.evaluate.heldout import HeldOut
from pisalab.evaluate.outliers import outlier_warning
from pisalab.evaluate.overlap import NO_TWIN, training_twins
from pisalab.evaluate.transfer_methods import transfer_methods
from pisalab.evaluate.transfer_results import Calibration, GenderBias, Transfer
from pisalab.evaluate.transfer_scores import Scorer, cross_validated_r2, link_error
from pisalab.files.registry import CREDIT, REGISTRY
from pisalab.models.fitted import (
    Fitted,
    fit,
    has_plausible_predictor,
)
from pisalab.models.prepare import coded, raw_columns
from pisalab.presentation import Layout, Table
from pisalab.progress import progress

Array = np.ndarray
MOST_REFITTED = 6  # targets; of more, only regression is fitted anew in each
MOST_NAMED = 6  # targets in a caution


def transfer_models(
    models: Mapping[str, Any],
    samples: Samples,
    folds: int = DEFAULT_FOLDS,
    seed: int = 0,
    *,
    select: int | None = None,
    most_refitted: int = MOST_REFITTED,
    jobs: int = -1,
    scheduler: str = "",
) -> "Transferred":
    """Fit each estimator to all rows of the source, and predict each target with it.

    For comparison, each is also cross-validated in the source and in each target. If the targets
    are more than ``most_refitted``, only ``regression`` is cross-validated in them. With
    ``select``, the source chooses that many predictors, and so does each training fold.
    """
    cross_validate = partial(
        cross_predict,
        folds=folds,
        assignments=1,
        seed=seed,
        select=select,
        jobs=jobs,
        scheduler=scheduler,
    )
    source = samples.source
    home = cross_validate(models, source)
    training_samples = _training_samples(source, select)
    fits = {}
    for name, model in models.items():
        fits[name] = [fit(model, training, seed) for training in training_samples]

    refitted = dict(models)
    if len(samples.targets) > most_refitted:
        refitted = {name: model for name, model in models.items() if name == "regression"}
    scorers = {}
    overlaps = {}
    there = {}
    unfitted = {}
    for name in progress(list(samples.targets), "targets"):
        target = samples.targets[name]
        twins = _twins(source, target)
        predicted = {model: _predict(fits[model], home, model, target, twins) for model in models}
        scorers[name] = Scorer(target.sample, predicted, link_error(source, target.sample), seed)
        overlaps[name] = int(np.sum(twins != NO_TWIN))
        if not refitted:
            continue
        try:
            there[name] = cross_validated_r2(cross_validate(refitted, target.sample))
        except InputError as error:  # a target that is too small to fit to can still be scored
            unfitted[name] = str(error)
    return Transferred(samples, home, fits, scorers, overlaps, there, unfitted)


@dataclass(frozen=True, repr=False)
class Transferred:
    """Models that were fitted to a source, with their predictions of each target."""

    samples: Samples
    home: HeldOut  # the cross-validation in the source
    fits: dict[str, list[Fitted]]  # by model; one for each plausible value if a predictor has them
    scorers: dict[str, Scorer]  # by target
    overlaps: dict[str, int]  # by target: how many of its rows are training rows
    there: dict[str, pd.DataFrame]  # by target: the R² of the models that were fitted there
    unfitted: dict[str, str]  # by target: why no model could be fitted there

    def __repr__(self) -> str:
        return f"<{listing(self.fits)}, carried from {self.samples.name}>"

    @cached_property
    def context(self) -> Context:
        """What the results' sentences need to know of the source."""
        codes = [self.samples.name, *self.scorers]
        in_words = {code: self.samples.source.population_label(code) for code in codes}
        return replace(self.home.context, populations=in_words)

    def scores(self) -> Transfer:
        """R² and the bias in each target, for all its rows and for girls and boys."""
        tables = {}
        for name, scorer in self.scorers.items():
            table = _with_r2_there(scorer.scores(), self.there.get(name))
            tables[name] = table.assign(training_rows=self.overlaps[name])
        return Transfer(
            _stacked(tables),
            self._home_r2,
            self.context.population(self.samples.name),
            self.context,
            self._cautions(),
        )

    def at_home(self) -> Table:
        """Each model's cross-validated R² in the source, to set the targets' against."""
        source = self.context.population(self.samples.name)
        caption = f"R² on held-out {self.context.clusters} of {source}"
        return Table(self._home_r2, Layout(caption))

    def calibration(self) -> Calibration:
        """The mean outcome in each tenth of each model's predictions, in each target."""
        tables = {name: scorer.calibration() for name, scorer in self.scorers.items()}
        return Calibration(_stacked(tables), self.context)

    def gender_bias(self) -> GenderBias:
        """The girls' bias minus the boys', in each target."""
        tables = {name: scorer.gaps() for name, scorer in self.scorers.items()}
        return GenderBias(_stacked(tables), self.context)

    def methods(self) -> str:
        """A paragraph on the samples, the models and the intervals."""
        links = {name: scorer.link for name, scorer in self.scorers.items()}
        chosen = list(next(iter(self.fits.values()))[0].columns)
        refitted: set[str] = set()
        for table in self.there.values():
            refitted.update(table.model)
        return transfer_methods(self.samples, self.home, chosen, links, sorted(refitted))

    def sources(self) -> list[str]:
        """The publications to cite for the models, and the target's data if they have a name."""
        target = self.samples.target
        if isinstance(target, str) and target in REGISTRY:
            return [*self.home.sources(), CREDIT]
        return self.home.sources()

    @cached_property
    def _home_r2(self) -> pd.DataFrame:
        return cross_validated_r2(self.home)

    def _cautions(self) -> list[str]:
        """Each caution once, with the targets that it applies to."""
        targets_of: dict[str, list[str]] = {}
        for name in self.scorers:
            for caution in self._cautions_on(name):
                targets_of.setdefault(caution, []).append(self.context.population(name))
        cautions = [*self.samples.cautions, *self.context.cautions()]
        for caution, names in targets_of.items():
            place = listing(names) if len(names) <= MOST_NAMED else f"{len(names)} targets"
            cautions.append(f"{place}: {caution}")
        return cautions

    def _cautions_on(self, name: str) -> list[str]:
        scorer = self.scorers[name]
        sample = scorer.sample
        cautions = []
        if self.overlaps[name]:
            cautions.append(
                f"{counted(self.overlaps[name], 'row')} of {len(sample.frame):,} repeat rows of "
                f"{self.samples.name}, and so are no test of other {sample.cases}. Each was "
                "predicted by the cross-validation's model that was fitted without it."
            )
        new_categories = self.samples.targets[name].new_categories
        if new_categories:
            cautions.append(
                f"Some rows have a category of {listing(new_categories)} that is rare or absent in "
                f"{self.samples.name}, so the models know little or nothing of it."
            )
        if np.isnan(scorer.link):
            cautions.append(
                f"No link error with {self.samples.name} is known, so the intervals are too "
                "narrow and the bias has no test."
            )
        design_problem = Context.of(sample, "", {}).design_problem
        if design_problem:
            cautions.append(f"The intervals do not follow the survey's own rules. {design_problem}")
        if name in self.unfitted:
            cautions.append(f"No model could be fitted there. {self.unfitted[name]}")
        y = np.array([sample.y(draw) for draw in range(len(sample.roles.outcome))])
        predicted = {model: np.array(each)[:, None] for model, each in scorer.predicted.items()}
        outliers = outlier_warning(sample, y, predicted, predicted)
        return [*cautions, outliers] if outliers else cautions


def _training_samples(source: Sample, select: int | None) -> list[Sample]:
    """The source with the predictors that it chooses, apart by plausible value if any has those."""
    roles = source.roles
    samples = [source]
    if has_plausible_predictor(source):
        samples = []
        for draw, outcome in enumerate(roles.outcome):
            predictors = [[name] for name in raw_columns(source, draw)]
            one_draw = replace(roles, outcome=[outcome], predictors=predictors)
            samples.append(replace(source, roles=one_draw))
    if select and select < len(source.predictors):
        return [with_chosen_predictors(sample, select) for sample in samples]
    return samples


def _twins(source: Sample, target: Target) -> Array:
    """The training row that each of the target's rows repeats, if any."""
    training = source.arrays()
    X = coded(target.predictors, raw_columns(source))
    return training_twins(training.X, training.y, X, target.sample.y())


def _predict(
    fits: list[Fitted], home: HeldOut, model: str, target: Target, twins: Array
) -> list[Array]:
    """A model's predictions for each of the target's plausible values.

    A row that repeats a training row gets that row's held-out prediction.
    """
    source = home.sample
    is_repeated = twins != NO_TWIN
    predictions: list[Array] = []
    for draw in range(len(target.sample.roles.outcome)):
        if draw > 0 and len(fits) == 1:
            predictions.append(predictions[0])
            continue
        source_draw = draw % len(fits)  # an older cycle has fewer plausible values
        rows = target.predictors.copy()
        for columns, target_columns in zip(source.roles.predictors, target.sample.roles.predictors):
            if len(columns) > 1:
                target_column = target_columns[draw % len(target_columns)]
                rows[columns[source_draw % len(columns)]] = target.sample.frame[target_column]
        predicted = fits[source_draw].predict(rows)
        if len(source.class_names) == 2:
            predicted = np.column_stack([1 - predicted, predicted])
        predicted[is_repeated] = home.predicted[model][source_draw, 0, twins[is_repeated]]
        predictions.append(predicted)
    return predictions


def _with_r2_there(scores: pd.DataFrame, there: pd.DataFrame | None) -> pd.DataFrame:
    """The scores, with the R² of the models that were fitted in the target, where there is one."""
    names = {f"r2{end}": f"r2_there{end}" for end in ("", "_low", "_high")}
    if there is None:
        return scores.assign(**dict.fromkeys(names.values(), np.nan))
    return scores.merge(there.rename(columns=names), how="left", on=["group", "model"])


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The targets' tables below each other, with each one's name as ``population``."""
    filled = {name: table for name, table in tables.items() if not table.empty}
    if not filled:
        return pd.DataFrame()
    stacked = pd.concat(filled, names=["population"]).reset_index("population")
    return stacked.reset_index(drop=True)
