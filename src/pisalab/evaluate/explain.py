"""What fitted models lean on, and how their predictions move with one predictor."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import stdtrit

from pisalab.compute.workers import run
from pisalab.datasets.sample import FEWEST_SHOWN, Arrays, Sample
from pisalab.evaluate.heldout import HeldOut, PlausibleValue
from pisalab.models.prepare import Fitted

Array = np.ndarray
NON_RESPONSE = "Non-response"
OVERLAP = 0.5  # the mean size of the rank correlations that makes predictors a group
GRID_POINTS, GRID_ROWS = 15, 300


def recast(sample: Sample, **roles: Any) -> Sample:
    """The same rows with other roles, such as ``weight=None`` or fewer ``predictors``."""
    return replace(sample, roles=replace(sample.roles, **roles))


def importance(held: HeldOut, names: Sequence[str], refits: int = 10) -> pd.DataFrame:
    """The held-out R² that each of these models loses, on the first assignment.

    ``loss`` is what shuffling a predictor among those who answered costs. Non-response and each
    group of overlapping predictors have rows of their own. For the rows on which the last model
    leans most, ``refit`` is what is lost when the models are fitted again without them.

    >>> from pisalab import cross_predict, load_sample, rivals
    >>> sample = load_sample("stand-in", predictors=["ESCS", "IMMIG"])
    >>> held = cross_predict(rivals(["regression"]), sample, assignments=1, jobs=1)
    >>> importance(held, ["regression"]).variable[0]
    'ESCS'
    """
    held = _with_fits(held, names)
    sample, design, given = held.sample, held.sample.arrays(), held.again.keywords
    sets = [(i,) for i in range(len(design.categorical))] + overlapping(design)
    rows = {" + ".join(sample.predictors[i] for i in columns): columns for columns in sets}
    rows |= {NON_RESPONSE: ()} if np.isnan(design.X).any() else {}
    cases = [(name, row) for name in names for row in rows]
    dealt, seed = held.dealt[0], given["seed"]
    tasks = [(held.fitted[name], design.X, dealt, rows[row], seed) for name, row in cases]
    mixed = run(_shuffled, tasks, "importance", given["jobs"], given["scheduler"])
    shuffled = {
        case: np.broadcast_to(p, held.predicted[case[0]].shape) for case, p in zip(cases, mixed)
    }
    table = _losses(held, shuffled, {}, "loss").sort_values("loss", ascending=False, kind="stable")
    leading = table.variable[table.model == names[-1]]
    droppable = [row for row in leading if 0 < len(rows[row]) < len(sample.predictors)][:refits]
    if droppable:
        table = table.merge(_refitted(held, {row: rows[row] for row in droppable}), how="left")
    single = table.loss.where(table.variable.isin(sample.predictors))
    top = single.groupby(table.model).transform("max")
    table = table.assign(scaled=100 * single / top.where(top > 0))
    table["label"] = table.variable.map(sample.label)
    return pd.concat([table[table.model == name] for name in names], ignore_index=True)


def overlapping(design: Arrays) -> list[tuple[int, ...]]:
    """The groups of predictors that tell much the same, by average linkage."""
    ordered = np.array(
        [not c or len(np.unique(x[x == x])) == 2 for x, c in zip(design.X.T, design.categorical)]
    )
    if ordered.sum() < 2:
        return []
    r = pd.DataFrame(design.X[:, ordered]).rank().corr(min_periods=20).fillna(0).to_numpy()
    tree = linkage((1 - np.abs(r[np.triu_indices(len(r), 1)])).clip(0), "average")
    cluster = fcluster(tree, 1 - OVERLAP, "distance")
    groups = [np.flatnonzero(ordered)[cluster == c].tolist() for c in np.unique(cluster)]
    return sorted(tuple(group) for group in groups if len(group) > 1)


def dependence(held: HeldOut, names: Sequence[str], variables: Sequence[str]) -> pd.DataFrame:
    """How the mean prediction moves when all who answered are given one value of a predictor.

    Each fold's curve is centred, and a jackknife over the folds gives the interval. For classes,
    the prediction is the chance of the last.
    """
    held, parts = _with_fits(held, names), []
    sample, design, folds = held.sample, held.sample.arrays(), held.folds
    order = np.random.default_rng(held.again.keywords["seed"]).permutation(len(design.X))
    for variable in variables:
        i = sample.predictors.index(variable)
        some = design.rows(order[~np.isnan(design.X[order, i])][:GRID_ROWS])
        if not len(grid := _grid(design.X[:, i], design.categorical[i])):
            continue
        levels = [*sample.levels(variable).values()] if design.categorical[i] else []
        place = {"variable": variable, "label": sample.label(variable), "value": grid}
        place["category"] = np.take(levels, grid.astype(int)) if levels else ""
        for name in names:
            curves = np.array([_curve(fitted, some, i, grid) for fitted in held.fitted[name]])
            mean = curves.mean(axis=0)
            half = stdtrit(folds - 1, 0.975) * np.sqrt(folds - 1) * curves.std(axis=0)
            ends = {"predicted": mean, "predicted_low": mean - half, "predicted_high": mean + half}
            parts.append(pd.DataFrame({"model": name} | place | ends))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _with_fits(held: HeldOut, names: Sequence[str]) -> HeldOut:
    """One assignment with its fits, which are in the cache if they were kept."""
    models, sample = held.again.keywords["models"], held.sample
    sample = recast(sample, outcome=[sample.outcome]) if held.each_draw else sample
    return held.again(models={n: models[n] for n in names}, sample=sample, assignments=1, keep=True)


def _shuffled(
    fits: list[Fitted], X: Array, dealt: Array, columns: tuple[int, ...], seed: int
) -> Array:
    """Held-out predictions with these predictors shuffled, or with none, the marks of all gaps."""
    rng, parts = np.random.default_rng([seed, *columns]), []
    for k, fitted in enumerate(fits):
        own, (source, marks) = X[dealt == k], fitted.prepare.sources()
        pattern = np.unique(np.isnan(own[:, columns]), axis=0, return_inverse=True)[1]
        donor = np.empty(len(own), int)  # a row with gaps in the same of these columns
        donor[np.argsort(pattern, kind="stable")] = np.lexsort([rng.random(len(own)), pattern])
        prepared, moved = fitted.prepare(own), np.isin(source, columns) if columns else marks
        parts.append(fitted.outputs(np.where(moved, prepared[donor], prepared)))
    return np.concatenate(parts)[np.argsort(np.argsort(dealt, kind="stable"))]


def _refitted(held: HeldOut, rows: dict[str, tuple[int, ...]]) -> pd.DataFrame:
    predicted: dict = {}
    jackknife_predictions: dict = {}
    for row, columns in rows.items():
        rest = [p for i, p in enumerate(held.sample.roles.predictors) if i not in columns]
        without = held.again(sample=recast(held.sample, predictors=rest), keep=False)
        predicted |= {(name, row): p for name, p in without.predicted.items()}
        jackknife_predictions |= {
            (name, row): p for name, p in without.jackknife_predictions.items()
        }
    return _losses(held, predicted, held.jackknife_predictions | jackknife_predictions, "refit")


def _losses(held: HeldOut, changed: dict, jackknife_predictions: dict, column: str) -> pd.DataFrame:
    def statistic(draw: PlausibleValue, W: Array) -> dict:
        before, spread = {name: draw.mse(name, W) for name in held.predicted}, draw.spread(W)
        return {case: {column: (draw.mse(case, W) - before[case[0]]) / spread} for case in changed}

    both = replace(
        held, predicted=held.predicted | changed, jackknife_predictions=jackknife_predictions
    )
    return both.estimate(statistic, ["model", "variable"])


def _grid(x: Array, categorical: bool) -> Array:
    """Each of a few values that enough rows have, or else points over the central 95%."""
    values, counts = np.unique(x[~np.isnan(x)], return_counts=True)
    if categorical or len(values) <= GRID_POINTS:
        return values[counts >= FEWEST_SHOWN]
    low, high = np.nanquantile(x, [0.025, 0.975])
    return np.unique(np.linspace(low, high, GRID_POINTS))


def _curve(fitted: Fitted, some: Arrays, i: int, grid: Array) -> Array:
    moved = np.tile(some.X, (len(grid), 1))
    moved[:, i] = grid.repeat(len(some.X))
    outputs = fitted.outputs(fitted.prepare(moved)).reshape(len(grid), len(some.X), -1)
    curve = np.average(outputs[:, :, -1], axis=1, weights=some.weight)
    return curve - np.average(np.interp(some.X[:, i], grid, curve), weights=some.weight)
