"""Cross-validation: the same folds, filled values and limits for every model."""

from collections.abc import Collection, Mapping
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from pisalab.compute.workers import run, seed_for
from pisalab.datasets.sample import Arrays, Sample
from pisalab.errors import InputError
from pisalab.evaluate.folds import DEFAULT_FOLDS, FEWEST_TO_FIT, assign_folds, usable_folds
from pisalab.evaluate.heldout import HeldOut
from pisalab.evaluate.selection import SelectingPreparer, select_predictors, with_predictors
from pisalab.models.fitted import (
    Fitted,
    arrays_of_each_value,
    has_plausible_predictor,
    joined_outcomes,
)
from pisalab.models.prepare import raw_columns

Array = np.ndarray


class Fold(NamedTuple):
    """What one fit gives back. Its predictions are not limited yet."""

    held_out: Array  # of the rows that it has not seen
    all_rows: Any  # of every row, for the first plausible value and assignment only
    limits: tuple[float, float]
    fitted: Fitted | None


def cross_predict(
    models: Mapping[str, Any],
    sample: Sample,
    folds: int = DEFAULT_FOLDS,
    assignments: int = 3,
    seed: int = 0,
    *,
    select: int | None = None,
    each_draw: bool = False,
    limited: bool = True,
    keep: bool | Collection[str] = False,
    without: Mapping[Any, Collection[int]] | None = None,
    jobs: int = -1,
    scheduler: str = "",
) -> HeldOut:
    """Predict each fold of whole groups by each estimator, fitted to the other folds.

    The groups are assigned to ``folds`` anew for each of the ``assignments``. A model is fitted
    once to all plausible values together, unless ``each_draw`` is set or a predictor has plausible
    values too. Its predictions are ``limited`` to the range of its training outcomes. With
    ``keep``, the result holds the fitted pipelines: all, or those of the models named. With
    ``select``, each training fold first chooses that many predictors for itself. ``without``
    gives, for some models, the places of predictors that they do not get.

    >>> from sklearn.linear_model import LinearRegression
    >>> from pisalab import load_sample
    >>> sample = load_sample("stand-in", predictors=["ESCS"])
    >>> held = cross_predict({"regression": LinearRegression()}, sample, keep=True, jobs=1)
    >>> held.scores().columns[:5].tolist(), len(held.fitted["regression"])
    (['model', 'r2', 'r2_low', 'r2_high', 'gain'], 15)
    """
    refit = partial(cross_predict, **locals())
    folds = usable_folds(sample, folds, FEWEST_TO_FIT)
    if assignments < 1 or not models:
        raise InputError("A comparison needs at least one model, and assignments of at least 1.")
    if without and (select or keep):
        raise InputError("without cannot be combined with select or keep.")
    if isinstance(keep, bool):
        keep = list(models) if keep else []

    each_value = arrays_of_each_value(sample)
    y = np.array([arrays.y for arrays in each_value])
    each_draw = each_draw or has_plausible_predictor(sample)
    training_sets = each_value if each_draw else [joined_outcomes(each_value)]
    columns = [raw_columns(sample, number) for number in range(len(training_sets))]
    groups = sample.groups()
    fold_of_row = [assign_folds(groups, folds, seed_for(seed, a)) for a in range(assignments)]

    splits = list(product(range(len(training_sets)), range(assignments), range(folds)))
    data = [training_sets[number] for number, _, _ in splits]
    selected = []
    if select and select < len(sample.predictors):
        choices = [
            (training_sets[number], fold_of_row[assignment] != fold, select)
            for number, assignment, fold in splits
        ]
        selected = run(select_predictors, choices, "selection", jobs, scheduler)
        data = list(map(with_predictors, data, selected))

    # Fold by fold, so that the first few tasks tell how long all will take.
    tasks = []
    for arrays, (number, assignment, fold) in zip(data, splits):
        fold_seed = seed_for(seed, 1 + number, assignment, fold)
        is_first = number == assignment == 0
        in_fold = fold_of_row[assignment] == fold
        for name, model in models.items():
            dropped = without.get(name, ()) if without else ()
            tasks.append((model, arrays, dropped, in_fold, fold_seed, is_first, name in keep))
    results = run(_fit_fold, tasks, "models", jobs, scheduler)
    fits = {name: results[place :: len(models)] for place, name in enumerate(models)}

    fitted = {name: [fit.fitted for fit in fits[name]] for name in models if name in keep}
    for pipelines in fitted.values():  # each is to take the raw columns of all the predictors
        for pipeline, (number, _, _) in zip(pipelines, splits):
            pipeline.columns = columns[number]
        for pipeline, places in zip(pipelines, selected):
            pipeline.prepare = SelectingPreparer(places, pipeline.prepare)

    return HeldOut(
        y=y,
        fold_of_row=np.array(fold_of_row),
        predicted={name: _pooled(fits[name], fold_of_row, len(y), limited) for name in models},
        jackknife_predictions={
            name: _jackknife(fits[name][:folds], fold_of_row[0], limited) for name in models
        },
        weightings=sample.weightings(seed),
        groups=groups,
        sample=sample,
        models=dict(models),
        seed=seed,
        each_draw=each_draw,
        limited=limited,
        unlimited={name: _pooled(fits[name], fold_of_row, len(y), False) for name in models},
        fitted=fitted,
        selected=selected,
        workers={"jobs": jobs, "scheduler": scheduler},
        refit=refit,
    )


def _fit_fold(
    model: Any,
    arrays: Arrays,
    dropped: Collection[int],
    in_fold: Array,
    seed: int,
    predict_all_rows: bool,
    keep: bool,
) -> Fold:
    if dropped:
        others = [place for place in range(arrays.X.shape[1]) if place not in dropped]
        arrays = with_predictors(arrays, others)
    training = arrays.rows(~in_fold)
    is_classes = arrays.y.dtype.kind != "f"
    if is_classes and len(np.unique(training.y)) <= max(1, arrays.y.max()):
        raise InputError(
            "All rows of one class lie in one fold, so its model cannot learn that class. Move "
            "the cut nearer the median, join the class to another, or set group to none."
        )
    fitted = Fitted(model, training, seed)
    if predict_all_rows:
        all_rows = fitted.outputs(fitted.prepare(arrays.X), limited=False)
        held_out = all_rows[in_fold]
    else:
        all_rows = None
        held_out = fitted.outputs(fitted.prepare(arrays.X[in_fold]), limited=False)
    return Fold(held_out, all_rows, fitted.limits, fitted if keep else None)


def _pooled(fits: list[Fold], fold_of_row: list[Array], n_values: int, limited: bool) -> Array:
    """The folds' predictions as plausible values × assignments × rows (× classes).

    Plausible values that were fitted together share one copy of their predictions.
    """
    folds = fold_of_row[0].max() + 1
    shape = (*np.shape(fold_of_row), *fits[0].held_out.shape[1:])
    pooled = np.empty((len(fits) // folds // len(fold_of_row), *shape))
    for fit, (number, assignment, fold) in zip(fits, np.ndindex(*pooled.shape[:2], folds)):
        predicted = np.clip(fit.held_out, *fit.limits) if limited else fit.held_out
        pooled[number, assignment, fold_of_row[assignment] == fold] = predicted
    return np.broadcast_to(pooled, (n_values, *shape))


def _jackknife(fits: list[Fold], fold_of_row: Array, limited: bool) -> Array:
    """The first assignment's predictions, moved as leaving out each training fold moves them.

    The other folds' models were all trained on a row, so its own outcome drops out of their
    differences. What remains is the influence of the fold that each of them lacks.
    """
    by_fold = np.array([fit.all_rows for fit in fits])
    if limited:
        by_fold = np.array([np.clip(fit.all_rows, *fit.limits) for fit in fits])
    # For each row: its own fold first, and then the others in turn.
    folds_in_turn = (fold_of_row + np.arange(len(fits))[:, None]) % len(fits)
    held_out, *others = by_fold[folds_in_turn, np.arange(len(fold_of_row))]
    return held_out + (others - np.mean(others, axis=0))
