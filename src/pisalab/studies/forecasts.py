"""Notebook 06 by the sound protocol: whole countries held out, and later cycles forecast."""

from itertools import product

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from pisalab.datasets.sample import Design
from pisalab.network import NetworkRegressor
from pisalab.parameters import Settings
from pisalab.stats.metrics import average, variance
from pisalab.studies.prepare import folds
from pisalab.studies.repeats import run_blocks, seed_for

MODELS = ["carry_forward", "regression", "network", "network_average", "bayesian"]
FOLDS, INNER_FOLDS, AVERAGED, RESAMPLES = 5, 4, 10, 2000
GRID = [(neurons,) * layers for layers, neurons in product((1, 2, 3), (1, 2, 5, 10, 20))]


def held_out(settings: Settings) -> pd.DataFrame:
    """Each model's prediction for each country and gender, made without that country.

    With so few countries one assignment to folds can treble a network's error, so it is repeated.
    """
    table = settings.country_means.complete(settings.years)
    design = _design(table)
    splits = [
        (repeat, k, folds(design.groups, FOLDS, seed_for(settings.seed, repeat)) == k)
        for repeat, k in product(range(settings.repeats), range(FOLDS))
    ]
    tasks = [
        (design.rows(~held), design.X[held], _grid(settings), seed_for(settings.seed, 1, repeat, k))
        for repeat, k, held in splits
    ]
    blocks = run_blocks(_predict, tasks, settings, "held-out countries")
    parts = [
        _beside(table[held], block).assign(repeat=repeat)
        for (repeat, _, held), block in zip(splits, blocks)
    ]
    return pd.concat(parts).sort_values(["repeat", "country", "gender"], ignore_index=True)


def forecast(settings: Settings) -> pd.DataFrame:
    """Each later cycle, from the cycles before it, by models that were fitted to earlier ones only."""
    means, span = settings.country_means, len(settings.years)
    years = settings.years + [year for year in means.table if year > settings.years[-1]]
    windows = [means.complete(years[i : i + span]) for i in range(len(years) - span + 1)]
    later = [(i, window) for i, window in enumerate(windows) if i and len(window) > 2]
    tasks = [
        (
            _design(pd.concat(w.set_axis(range(span), axis=1) for w in windows[:i])),
            _design(window).X,
            _grid(settings),
            seed_for(settings.seed, 0, i),
        )
        for i, window in later
    ]
    blocks = run_blocks(_predict, tasks, settings, "forecasts")
    return pd.concat(
        [_beside(window, block) for (_, window), block in zip(later, blocks)] or [pd.DataFrame()],
        ignore_index=True,
    )


def scores(settings: Settings, predictions: pd.DataFrame) -> pd.DataFrame:
    """MSE and R² of each model and year, and its MSE less that of each baseline, resampling countries."""
    rows = []
    for year, part in predictions.groupby("year") if len(predictions) else ():
        groups = pd.factorize(part.country)[0]
        n = groups.max() + 1
        drawn = np.random.default_rng(settings.seed).multinomial(n, np.full(n, 1 / n), RESAMPLES)
        W = np.column_stack([np.ones(len(groups)), drawn.T[groups]])
        mse = {model: average(((part[model] - part.actual) ** 2).to_numpy(), W) for model in MODELS}
        for model in MODELS:
            with np.errstate(divide="ignore", invalid="ignore"):
                r2 = 1 - mse[model] / variance(part.actual.to_numpy(), W)
            values = {"mse": mse[model], "r2": r2} | {
                f"minus_{b}": mse[model] - mse[b] for b in ("regression", "carry_forward")
            }
            row = {"year": year, "model": model}
            for name, value in values.items():
                row |= dict(
                    zip(
                        (name, f"{name}_low", f"{name}_high"),
                        (value[0], *np.nanquantile(value[1:], [0.025, 0.975])),
                    )
                )
            rows.append(row)
    return pd.DataFrame(rows)


def _grid(settings: Settings) -> list[tuple[int, ...]]:
    return GRID[1:4] if settings.quick else GRID


def _design(table: pd.DataFrame) -> Design:
    """Sex and the earlier means. A country's code is no quantity, so it only names the group."""
    country, gender = (table.index.get_level_values(level) for level in ("country", "gender"))
    X = np.column_stack([gender == "girls", table.iloc[:, :-1]]).astype(float)
    return Design(
        X, table.iloc[:, -1].to_numpy(float), np.ones(len(X)), pd.factorize(country)[0], ()
    )


def _beside(table: pd.DataFrame, predictions: dict) -> pd.DataFrame:
    return table.index.to_frame(index=False).assign(
        year=table.columns[-1], actual=table.iloc[:, -1].to_numpy(), **predictions
    )


def _predict(training: Design, X: np.ndarray, grid: list[tuple[int, ...]], seed: int) -> dict:
    sizes = min(grid, key=lambda sizes: _inner_error(training, sizes, seed))
    networks = [
        _network(training, sizes, seed_for(seed, start)).predict(X) for start in range(AVERAGED)
    ]
    return {
        "carry_forward": X[:, -1],
        "regression": LinearRegression().fit(training.X, training.y).predict(X),
        "network": networks[0],
        "network_average": np.mean(networks, axis=0),
        "bayesian": NetworkRegressor(trainer="br", random_state=seed)
        .fit(training.X, training.y)
        .predict(X),
        "layers": len(sizes),
        "neurons": sizes[0],
    }


def _inner_error(design: Design, sizes: tuple[int, ...], seed: int) -> float:
    fold = folds(pd.factorize(design.groups)[0], INNER_FOLDS, seed)
    errors = (
        _network(design.rows(fold != k), sizes, seed_for(seed, 1, k)).predict(design.X[fold == k])
        - design.y[fold == k]
        for k in range(INNER_FOLDS)
    )
    return sum(error @ error for error in errors)


def _network(design: Design, sizes: tuple[int, ...], seed: int) -> NetworkRegressor:
    return NetworkRegressor(sizes, random_state=seed).fit(design.X, design.y, groups=design.groups)
