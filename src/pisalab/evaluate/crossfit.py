"""Held-out predictions: the same folds, filled values and limits for every model."""

from collections.abc import Collection, Mapping
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from pisalab.compute.workers import run, seed_for
from pisalab.datasets.sample import Arrays, Sample
from pisalab.errors import InputError, NotApplicable
from pisalab.evaluate.classes import HeldOutClasses
from pisalab.evaluate.heldout import HeldOut
from pisalab.models import prepare
from pisalab.models.prepare import Columns, Fitted

Array = np.ndarray
FEWEST_ROWS, FEWEST_TO_FIT = 40, 20  # for a study of students, and for any table


class Fold(NamedTuple):
    """What one fit gives back."""

    held: Array  # its predictions of the held-out rows, before any limit
    everyone: Any  # the same of all rows, for the first draw and assignment
    limits: tuple[float, float]
    fitted: Fitted | None


def cross_predict(
    models: Mapping[str, Any],
    sample: Sample,
    folds: int = 5,
    assignments: int = 3,
    seed: int = 0,
    *,
    each_draw: bool = False,
    limited: bool = True,
    keep: bool | Collection[str] = False,
    jobs: int = -1,
    scheduler: str = "",
) -> HeldOut:
    """Predict each fold of whole groups by each estimator, fitted to the other folds.

    The groups are dealt into ``folds`` anew for each of the ``assignments``. A model is fitted
    once to all plausible values together, unless ``each_draw`` is set or a predictor has plausible
    values too. Its predictions are ``limited`` to the range of its training outcomes. With
    ``keep``, the result holds the fitted pipelines: all, or those of the models named.

    >>> from sklearn.linear_model import LinearRegression
    >>> from pisalab import load_sample
    >>> sample = load_sample("stand-in", predictors=["ESCS"])
    >>> held = cross_predict({"regression": LinearRegression()}, sample, keep=True, jobs=1)
    >>> held.scores().columns[:5].tolist(), len(held.fitted["regression"])
    (['model', 'r2', 'r2_low', 'r2_high', 'gain'], 15)
    """
    again = partial(cross_predict, **locals())
    folds = usable_folds(sample, folds, FEWEST_TO_FIT)
    if assignments < 1 or not models:
        raise InputError("A comparison needs at least one model, and assignments of at least 1.")
    designs, groups = prepare.draw_designs(sample), sample.groups()
    y, apart = np.array([d.y for d in designs]), each_draw or prepare.has_drawn_predictor(sample)
    designs = designs if apart else [prepare.together(designs)]
    kept = list(models) if keep is True else [name for name in models if name in (keep or ())]
    columns = [prepare.raw_columns(sample, d) for d in range(len(designs))]
    dealt = [deal(groups, folds, seed_for(seed, a)) for a in range(assignments)]
    places = list(product(range(len(designs)), range(assignments), range(folds)))

    def task(name: str, d: int, a: int, k: int) -> tuple:
        own, names = seed_for(seed, 1 + d, a, k), columns[d] if name in kept else None
        return models[name], designs[d], dealt[a], k, own, d == a == 0, names

    tasks = [task(name, *place) for name in models for place in places]
    done = iter(run(_fold, tasks, "models", jobs, scheduler))
    fits = {name: [next(done) for _ in places] for name in models}
    return (HeldOutClasses if sample.class_names else HeldOut)(
        sample,
        y,
        np.array(dealt),
        predicted={name: _joined(fits[name], dealt, len(y), limited) for name in models},
        unlimited={name: _joined(fits[name], dealt, len(y), False) for name in models},
        jackknife_predictions={
            name: _jackknife_predictions(fits[name][:folds], dealt[0], limited) for name in models
        },
        weightings=sample.weightings(seed),
        groups=groups,
        each_draw=apart,
        fitted={name: [fit.fitted for fit in fits[name] if fit.fitted] for name in kept},
        again=again,
    )


def deal(groups: Array, count: int, seed: int) -> Array:
    """A fold for each row, at random, with every group in one fold."""
    return np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % count


def usable_folds(sample: Sample, folds: int, fewest: int = FEWEST_ROWS) -> int:
    """The folds asked for. The usual five give way to three or four groups."""
    prepare.check_predictable(sample)
    if folds < 2:
        raise InputError(f"folds must be at least 2, not {folds}.")
    if len(sample.frame) < fewest:
        raise NotApplicable(f"{len(sample.frame)} rows are too few to compare models.")
    groups = int(sample.groups().max() + 1)
    if groups < folds and (folds != 5 or groups < 3):
        raise InputError(
            f"folds: {folds} folds need as many {sample.clusters}, and there are {groups}. "
            "Lower folds, or set group to none."
        )
    return min(groups, folds)


def _fold(
    model: Any,
    design: Arrays,
    dealt: Array,
    k: int,
    seed: int,
    everyone: bool,
    columns: Columns | None,
) -> Fold:
    training = design.rows(dealt != k)
    if design.y.dtype.kind != "f" and len(np.unique(training.y)) <= max(1, design.y.max()):
        raise InputError(
            "All rows of one class lie in one fold, so its model cannot learn that class. Move "
            "the cut nearer the median, join the class to another, or set group to none."
        )
    fitted = Fitted(model, training, seed, columns)
    held = fitted.outputs(fitted.prepare(design.X[dealt == k]), limited=False)
    everybody = fitted.outputs(fitted.prepare(design.X), limited=False) if everyone else None
    return Fold(held, everybody, fitted.limits, fitted if columns else None)


def _joined(fits: list[Fold], dealt: list[Array], draws: int, limited: bool) -> Array:
    """The folds' predictions as draws × assignments × rows. Draws fitted together share theirs."""
    folds, shape = dealt[0].max() + 1, (*np.shape(dealt), *fits[0].held.shape[1:])
    joined = np.empty((len(fits) // folds, *shape[1:]))
    for i, fit in enumerate(fits):
        held = dealt[i // folds % len(dealt)] == i % folds
        joined[i // folds, held] = np.clip(fit.held, *fit.limits) if limited else fit.held
    return np.broadcast_to(joined.reshape(-1, *shape), (draws, *shape))


def _jackknife_predictions(fits: list[Fold], dealt: Array, limited: bool) -> Array:
    """The first assignment's predictions, moved as leaving out each training fold moves them.

    The other folds' models were all trained on a row, so its own outcome drops out of their
    differences. What remains is the influence of the fold that each of them lacks.
    """
    table = np.array([np.clip(f.everyone, *f.limits) if limited else f.everyone for f in fits])
    own, *others = table[(dealt + np.arange(len(fits))[:, None]) % len(fits), np.arange(len(dealt))]
    return own + (others - np.mean(others, axis=0))
