"""What fitted models lean on, and how their predictions move with one predictor."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage

from pisalab.compute.workers import run, seed_for
from pisalab.datasets.sample import FEWEST_SHOWN, Arrays, Sample
from pisalab.evaluate.predictions import PlausibleValue
from pisalab.evaluate.selection import with_predictors
from pisalab.models.coalitions import Shuffle, shuffled_outputs
from pisalab.models.fitted import Fitted
from pisalab.stats.intervals import confidence_interval

if TYPE_CHECKING:
    from pisalab.evaluate.heldout import HeldOut

Array = np.ndarray
#: The places of the predictors in a row of the importance table. Non-response has none.
Places = tuple[int, ...]
NON_RESPONSE = "Non-response"
OVERLAP = 0.5  # the mean size of the rank correlations that makes predictors a group
FEWEST_PAIRS = 20  # for such a correlation
SCREENING_ROWS = 100  # of each fold, to find the leading predictors
GRID_POINTS = 15  # of a partial dependence curve
GRID_ROWS = 300  # over which it is averaged


def with_roles(sample: Sample, **roles: Any) -> Sample:
    """The same rows with other roles, such as ``weight=None`` or fewer ``predictors``."""
    return replace(sample, roles=replace(sample.roles, **roles))


def importance(
    held: "HeldOut", names: Sequence[str], refits: int = 10, leading: int = 20
) -> pd.DataFrame:
    """The held-out R² that each of these models loses, on the first assignment.

    ``loss`` is what shuffling a predictor among those who answered costs. Non-response and each
    group of overlapping predictors have rows of their own. For the rows on which the last model
    leans most, ``refit`` is what is lost when the models are fitted again without them.
    Of many predictors, only the ``leading`` ones, which move its predictions most, get a row.

    >>> from pisalab import cross_predict, load_sample, rivals
    >>> sample = load_sample("stand-in", predictors=["ESCS", "IMMIG"])
    >>> held = cross_predict(rivals(["regression"]), sample, assignments=1, jobs=1)
    >>> importance(held, ["regression"]).variable[0]
    'ESCS'
    """
    held = first_assignment(held, names)
    sample = held.sample
    variables = _variables(sample, leading_predictors(held, names[-1], leading))
    table = _shuffling_losses(held, variables).sort_values("loss", ascending=False, kind="stable")

    ranked = table.variable[table.model == names[-1]]
    droppable = [name for name in ranked if 0 < len(variables[name]) < len(sample.predictors)]
    to_drop = {name: variables[name] for name in droppable[:refits]}
    if to_drop:
        table = table.merge(_dropping_losses(held, to_drop), how="left")

    single_losses = table.loss.where(table.variable.isin(sample.predictors))
    largest = single_losses.groupby(table.model).transform("max")
    table["scaled"] = 100 * single_losses / largest.where(largest > 0)
    labels = {name: sample.label(name) for name in table.variable}
    for name, places in variables.items():
        if len(places) > 1:
            labels[name] = " + ".join(sample.label(sample.predictors[place]) for place in places)
    table["label"] = table.variable.map(labels)
    return pd.concat([table[table.model == name] for name in held.models], ignore_index=True)


def leading_predictors(held: "HeldOut", model: str, count: int) -> list[int]:
    """The places of the predictors whose shuffling moves this model's predictions most.

    A few held-out rows of each fold are enough for that. Their outcomes play no part, so the
    choice does not flatter the losses that are then measured.
    """
    X = held.sample.arrays().X
    if X.shape[1] <= count:
        return list(range(X.shape[1]))
    tasks = []
    rng = np.random.default_rng(held.seed)
    for fold, fitted in enumerate(held.fitted[model][: held.folds]):
        rows = rng.permutation(np.flatnonzero(held.fold_of_row[0] == fold))[:SCREENING_ROWS]
        tasks.append((fitted, X[rows]))
    movement = np.sum(run(_movements, tasks, "leading predictors", **held.workers), axis=0)
    largest_first = np.argsort(-movement, kind="stable")[:count]
    return sorted(largest_first.tolist())


def _movements(fitted: Fitted, X: Array) -> Array:
    """For each predictor, the squared change in predictions if rows get the next row's value."""
    sources = fitted.prepare.sources()
    used = np.unique(sources)
    neighbour = np.roll(np.arange(len(X)), 1)
    shuffles = [Shuffle(sources == place, neighbour) for place in used]
    outputs = fitted.outputs(fitted.prepare(X))
    movement = np.zeros(X.shape[1])
    for place, moved in zip(used, shuffled_outputs(fitted, X, shuffles)):
        movement[place] = np.sum((moved - outputs) ** 2)
    return movement


def overlapping(arrays: Arrays) -> list[Places]:
    """The groups of predictors that tell much the same, by average linkage of rank correlations."""
    places = []
    for place, x in enumerate(arrays.X.T):
        has_order = not arrays.categorical[place] or pd.Series(x).nunique() == 2
        if has_order:
            places.append(place)
    if len(places) < 2:
        return []
    ranks = pd.DataFrame(arrays.X[:, places]).rank()
    correlations = ranks.corr(min_periods=FEWEST_PAIRS).fillna(0).to_numpy()
    distances = 1 - np.abs(correlations[np.triu_indices(len(places), 1)])
    clusters = fcluster(linkage(distances.clip(0), "average"), 1 - OVERLAP, "distance")
    groups = [np.compress(clusters == cluster, places).tolist() for cluster in np.unique(clusters)]
    return sorted(tuple(group) for group in groups if len(group) > 1)


def dependence(held: "HeldOut", names: Sequence[str], variables: Sequence[str]) -> pd.DataFrame:
    """How the mean prediction moves when all who answered are given one value of a predictor.

    Each fold's curve is centred, and a jackknife over the folds gives the interval. For classes,
    the prediction is the chance of the last.
    """
    held = first_assignment(held, names)
    sample = held.sample
    arrays = sample.arrays()
    shuffled_rows = np.random.default_rng(held.seed).permutation(len(arrays.X))
    parts = []
    for variable in variables:
        place = sample.predictors.index(variable)
        grid = grid_points(arrays.X[:, place], arrays.categorical[place])
        if not len(grid):
            continue
        answered = shuffled_rows[~np.isnan(arrays.X[shuffled_rows, place])]
        some_rows = arrays.rows(answered[:GRID_ROWS])
        categories: Any = ""
        if arrays.categorical[place]:
            categories = np.take(list(sample.levels(variable).values()), grid.astype(int))
        for model, fits in held.fitted.items():
            curves = np.array([_curve(fitted, some_rows, place, grid) for fitted in fits])
            columns = {
                "model": model,
                "variable": variable,
                "label": sample.label(variable),
                "value": grid,
                "category": categories,
            }
            parts.append(pd.DataFrame(columns | mean_over_folds(curves)))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def mean_over_folds(curves: Array) -> dict[str, Array]:
    """The mean of the folds' curves as the column ``predicted``, with a jackknife's interval."""
    df = len(curves) - 1
    mean = curves.mean(axis=0)
    low, high = confidence_interval(mean, np.sqrt(df) * curves.std(axis=0), df)
    return {"predicted": mean, "predicted_low": low, "predicted_high": high}


def first_assignment(held: "HeldOut", names: Sequence[str]) -> "HeldOut":
    """One assignment with its fits, which are in the cache if they were kept."""
    sample = held.sample
    if held.each_draw:
        sample = with_roles(sample, outcome=[sample.outcome])
    models = {name: held.models[name] for name in names}
    return held.refit(models=models, sample=sample, assignments=1, keep=True)


def _variables(sample: Sample, places: list[int]) -> dict[str, Places]:
    """The rows of the importance table: these predictors, their overlapping groups, and non-response."""
    arrays = sample.arrays()
    variables: dict[str, Places] = {sample.predictors[place]: (place,) for place in places}
    for members in overlapping(with_predictors(arrays, places)):
        group = tuple(places[member] for member in members)
        variables[" + ".join(sample.predictors[place] for place in group)] = group
    if np.isnan(arrays.X).any():
        variables[NON_RESPONSE] = ()
    return variables


def _shuffling_losses(held: "HeldOut", variables: dict[str, Places]) -> pd.DataFrame:
    X = held.sample.arrays().X
    fold_of_row = held.fold_of_row[0]
    cases = list(product(range(held.folds), held.fitted))
    tasks = []
    for fold, model in cases:
        held_out = X[fold_of_row == fold]
        seed = seed_for(held.seed, fold)
        tasks.append((held.fitted[model][fold], held_out, list(variables.values()), seed))
    results = run(_predict_shuffled, tasks, "importance", **held.workers)

    changed = {}
    for model, variable in product(held.fitted, variables):
        changed[model, variable] = np.empty(held.predicted[model].shape)
    for (fold, model), by_variable in zip(cases, results):
        for variable, predicted in zip(variables, by_variable):
            changed[model, variable][:, :, fold_of_row == fold] = predicted
    return _losses(held, changed, {}, "loss")


def _predict_shuffled(fitted: Fitted, X: Array, variables: list[Places], seed: int) -> Array:
    """The predictions as variables × rows (× classes), with one variable shuffled at a time."""
    shuffles = [_shuffle(fitted, X, places, seed) for places in variables]
    return np.array(list(shuffled_outputs(fitted, X, shuffles)))


def _shuffle(fitted: Fitted, X: Array, places: Places, seed: int) -> Shuffle:
    """A shuffle of these predictors. Without any, the indicators of missing values are shuffled.

    A row's donor lacks the same of these predictors as it does.
    """
    rng = np.random.default_rng([seed, *places])
    is_missing = np.isnan(X[:, places]).T
    # Both orders group the rows by what they lack.
    in_order = np.lexsort([np.arange(len(X)), *is_missing])
    at_random = np.lexsort([rng.random(len(X)), *is_missing])
    donor = np.empty(len(X), int)
    donor[in_order] = at_random
    if places:
        return Shuffle(np.isin(fitted.prepare.sources(), places), donor)
    return Shuffle(fitted.prepare.marks_missing(), donor)


def _dropping_losses(held: "HeldOut", variables: dict[str, Places]) -> pd.DataFrame:
    changed = {}
    jackknife = dict(held.jackknife_predictions)
    for refitted in _refitted_without(held, variables):
        changed.update(refitted.predicted)
        jackknife.update(refitted.jackknife_predictions)
    return _losses(held, changed, jackknife, "refit")


def _refitted_without(held: "HeldOut", variables: dict[str, Places]) -> Iterator["HeldOut"]:
    """The models fitted again without each variable, under the name (model, variable)."""
    if held.selected:  # each fold has to choose anew, among the other predictors
        for variable, places in variables.items():
            models = {(name, variable): model for name, model in held.models.items()}
            others = [p for i, p in enumerate(held.sample.roles.predictors) if i not in places]
            sample = with_roles(held.sample, predictors=others)
            yield held.refit(models=models, sample=sample, keep=False)
    else:  # all at once, which keeps every core busy
        cases = [(name, variable) for variable in variables for name in held.models]
        models = {(name, variable): held.models[name] for name, variable in cases}
        without = {(name, variable): variables[variable] for name, variable in cases}
        yield held.refit(models=models, without=without, select=None, keep=False)


def _losses(held: "HeldOut", changed: dict, jackknife: dict, column: str) -> pd.DataFrame:
    """The R² that is lost by the ``changed`` predictions, which are by model and variable."""

    def statistic(value: PlausibleValue, W: Array) -> dict:
        before = {model: value.mse(model, W) for model in held.models}
        total = value.variance(W)
        rows = {}
        for model, variable in changed:
            after = value.mse((model, variable), W)
            rows[model, variable] = {column: (after - before[model]) / total}
        return rows

    both = replace(held, predicted=held.predicted | changed, jackknife_predictions=jackknife)
    return both.estimate(statistic, ["model", "variable"])


def grid_points(x: Array, categorical: bool) -> Array:
    """Each of a few values that enough rows have, or else points over the central 95%."""
    values, counts = np.unique(x[~np.isnan(x)], return_counts=True)
    if categorical or len(values) <= GRID_POINTS:
        return values[counts >= FEWEST_SHOWN]
    low, high = np.nanquantile(x, [0.025, 0.975])
    return np.unique(np.linspace(low, high, GRID_POINTS))


def mean_predictions(fitted: Fitted, rows: Arrays, place: int, grid: Array) -> Array:
    """The rows' mean prediction if all are given one value of a predictor, for each in the grid.

    An extra row for each value serves as everybody's donor. For classes, the prediction is the
    chance of the last.
    """
    n_rows = len(rows.X)
    donors = np.tile(rows.X[0], (len(grid), 1))
    donors[:, place] = grid
    X = np.vstack([rows.X, donors])
    is_replaced = fitted.prepare.sources() == place
    shuffles = [Shuffle(is_replaced, np.full(len(X), donor)) for donor in range(n_rows, len(X))]
    means = []
    for outputs in shuffled_outputs(fitted, X, shuffles):
        predictions = outputs[:n_rows, -1] if fitted.classifies else outputs[:n_rows]
        means.append(np.average(predictions, weights=rows.weight))
    return np.array(means)


def _curve(fitted: Fitted, rows: Arrays, place: int, grid: Array) -> Array:
    """The mean prediction at each point of the grid, less its mean at the rows' own values."""
    curve = mean_predictions(fitted, rows, place, grid)
    at_own_values = np.interp(rows.X[:, place], grid, curve)
    return curve - np.average(at_own_values, weights=rows.weight)
