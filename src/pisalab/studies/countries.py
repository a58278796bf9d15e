"""Notebook 06 by the paper's protocol: a search over architectures, scored on all rows."""

from itertools import product

import numpy as np
import pandas as pd
import statsmodels.api as sm

from pisalab.network import NetworkRegressor
from pisalab.normalize import make_normalizer
from pisalab.parameters import Settings
from pisalab.stats.metrics import regression_scores
from pisalab.studies.repeats import run_blocks, seed_for
from pisalab.studies.sweep import points

ARMS = ["pooled", "boys", "girls"]
LAYERS, NEURONS = range(1, 11), range(1, 21)


def means(settings: Settings) -> pd.DataFrame:
    """A row for each country, gender and year of the study."""
    return settings.country_means.complete(settings.years).stack().rename("mean").reset_index()


def search(settings: Settings) -> pd.DataFrame:
    """A network for each depth and width, repeated, for both sexes together and for each."""
    layers, neurons = (LAYERS[:3], NEURONS[1::4]) if settings.quick else (LAYERS, NEURONS)
    tasks = [
        (*_arm(settings, arm), arm, depth, list(neurons), settings.seed, repeat)
        for arm, repeat, depth in product(ARMS, range(settings.repeats), layers)
    ]
    return pd.DataFrame(
        [row for block in run_blocks(_search, tasks, settings, "architectures") for row in block]
    )


def winners(searched: pd.DataFrame) -> pd.DataFrame:
    """The network with the lowest error on all rows, in each search."""
    return searched.loc[searched.groupby(["arm", "repeat"], sort=False).mse.idxmin()]


def in_sample(settings: Settings, searched: pd.DataFrame) -> pd.DataFrame:
    """Regression and the networks, on the rows that they were fitted to; low and high are extremes."""
    rows = []
    for arm, runs in searched.groupby("arm", sort=False):
        X, y = _arm(settings, arm)
        linear, best = _scores(y, sm.OLS(y, sm.add_constant(X)).fit().fittedvalues), winners(runs)
        rows.append({"arm": arm, "model": "regression"} | linear)
        for model, fits in {
            "winner_of_the_search": best,
            "median_of_the_search": runs.groupby("repeat")[list(linear)].median(),
        }.items():
            ahead = (fits.mse < linear["mse"]) & (fits.squared_r > linear["squared_r"])
            ends = {
                "mse_low": fits.mse.min(),
                "mse_high": fits.mse.max(),
                "searches_won": ahead.sum(),
                "searches": len(fits),
            }
            rows.append({"arm": arm, "model": model} | fits[list(linear)].median().to_dict() | ends)
    return pd.DataFrame(rows).astype({"searches_won": "Int64", "searches": "Int64"})


def coefficients(settings: Settings) -> pd.DataFrame:
    """The paper's regression, with standard errors that allow for two rows a country."""
    X, y = _arm(settings, "pooled")
    fit = sm.OLS(y, sm.add_constant(X)).fit(
        cov_type="cluster", cov_kwds={"groups": X[:, 0].astype(int)}, use_t=True
    )
    terms = [
        "Intercept",
        "Country code",
        "Girls",
        *(f"Mean of {year}" for year in settings.years[:-1]),
    ]
    low, high = fit.conf_int().T
    return pd.DataFrame(
        {
            "term": terms,
            "coefficient": fit.params,
            "coefficient_low": low,
            "coefficient_high": high,
            "se": fit.bse,
            "p": fit.pvalues,
        }
    )


def winner_outputs(settings: Settings, searched: pd.DataFrame, arm: str) -> pd.DataFrame:
    """Targets and outputs by subset, for the winner of the first search."""
    best, (X, y) = winners(searched[searched.arm == arm]).iloc[0], _arm(settings, arm)
    network, outputs = _fit(X, y, best.layers, best.neurons, settings.seed, 0)
    return points(network, y, outputs)


def summary(settings: Settings, searched: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table 1: the means by gender and year, and the winning network's for the last."""
    table = (
        means(settings)
        .groupby(["gender", "year"])["mean"]
        .agg(minimum="min", maximum="max", mean="mean", se="sem")
    )
    for gender in ARMS[1:]:
        outputs = winner_outputs(settings, searched, gender)
        table.loc[(gender, settings.years[-1]), "network_mean"] = outputs.output[
            outputs.subset == "overall"
        ].mean()
    return table.reset_index()


def _arm(settings: Settings, arm: str) -> tuple[np.ndarray, np.ndarray]:
    """Country code, sex (where it varies) and the earlier means; and the last mean."""
    table = settings.country_means.complete(settings.years)
    country, gender = (table.index.get_level_values(level) for level in ("country", "gender"))
    X = np.column_stack([pd.factorize(country)[0] + 1, gender == "girls", table.iloc[:, :-1]])
    y = table.iloc[:, -1].to_numpy(float)
    return (X, y) if arm == "pooled" else (np.delete(X, 1, axis=1)[gender == arm], y[gender == arm])


def _fit(
    X: np.ndarray, y: np.ndarray, layers: int, neurons: int, seed: int, repeat: int
) -> tuple[NetworkRegressor, np.ndarray]:
    target, X = (
        make_normalizer("adjusted_minmax").fit(y[:, None]),
        make_normalizer("adjusted_minmax").fit_transform(X),
    )
    network = NetworkRegressor(
        (neurons,) * layers,
        matlab=True,
        output_transfer="tansig",
        random_state=seed_for(seed, repeat, layers, neurons),
    )
    network.fit(X, target.transform(y[:, None]))
    return network, target.inverse_transform(network.predict(X))[:, 0]


def _search(
    X: np.ndarray, y: np.ndarray, arm: str, layers: int, widths: list[int], seed: int, repeat: int
) -> list[dict]:
    rows = []
    for neurons in widths:
        network, outputs = _fit(X, y, layers, neurons, seed, repeat)
        place = {"arm": arm, "repeat": repeat, "layers": layers, "neurons": neurons}
        rows.append(place | _scores(y, outputs) | {"diverged": network.diverged_})
    return rows


def _scores(y: np.ndarray, outputs: np.ndarray) -> dict[str, float]:
    scores = regression_scores(y, outputs, np.ones(len(y)))
    return {"mse": scores["mse"], "squared_r": scores["r"] ** 2}
