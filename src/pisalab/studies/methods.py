"""Notebook 03: what each normalization does, and small experiments on the advice of two notes."""

from itertools import product

import numpy as np
import pandas as pd

from pisalab.network import NetworkRegressor
from pisalab.normalize import NORMALIZERS, make_normalizer
from pisalab.parameters import Settings
from pisalab.stats.paired import mean_interval
from pisalab.studies.normality import histograms
from pisalab.studies.repeats import seed_for

REPEATS = 10


def transformed(training: list[float], new: list[float] | None = None) -> pd.DataFrame:
    """Values under every method, as learned from the ``training`` values."""
    known, x = np.c_[training], np.c_[training if new is None else new]
    columns = {
        name: make_normalizer(name).fit(known).transform(x).ravel()
        for name in NORMALIZERS
        if name != "none"
    }
    return pd.DataFrame({"value": x.ravel()} | columns)


def shapes(settings: Settings) -> pd.DataFrame:
    """The histogram of the outcome under each method."""
    y = _outcome(settings)
    return histograms(
        pd.DataFrame({name: make_normalizer(name).fit_transform(y).ravel() for name in _usable(y)})
    )


def outlier(settings: Settings) -> pd.DataFrame:
    """How much room the middle 90% of the outcome keeps after one value is typed 100 times too large."""
    y = _outcome(settings)
    spoiled, middle = np.vstack([y, 100 * np.abs(y).max()]), np.c_[np.quantile(y, [0.05, 0.95])]
    rows = [
        (name, *(np.ptp(make_normalizer(name).fit(x).transform(middle)) for x in (y, spoiled)))
        for name in _usable(y, spoiled)
    ]
    table = pd.DataFrame(rows, columns=["method", "width_before", "width_after"])
    return table.assign(share=table.width_after / table.width_before)


def medians(settings: Settings) -> pd.DataFrame:
    """The range that each variable spans once divided by its median; none if that is 0."""
    frame = settings.sample.frame[settings.sample.variables]
    span = (frame.max() - frame.min()) / frame.median().abs().replace(0, np.nan)
    table = pd.DataFrame(
        {"median": frame.median(), "range": frame.max() - frame.min(), "range_after": span}
    )
    return table.rename_axis("variable").reset_index()


def dilution(settings: Settings) -> pd.DataFrame:
    """Two inputs matter equally, but one is measured in thousands."""
    rows = []
    for repeat, trainer, method in product(range(REPEATS), ("gd", "scg", "lm"), ("none", "zscore")):
        rng = np.random.default_rng(seed_for(settings.seed, repeat))
        Z = rng.standard_normal((400, 2))
        X, y = Z * [1000, 1], (Z.sum(axis=1) + rng.normal(0, 0.3, 400)) / 2
        network = NetworkRegressor(
            (3,),
            trainer=trainer,
            normalizer=method,
            max_epochs=300,
            learning_rate=0.05,
            random_state=repeat,
        )
        rows.append((trainer, method, _held_out_r2(network, X, y)))
    return mean_interval(
        pd.DataFrame(rows, columns=["trainer", "method", "r2"]), ["trainer", "method"], ["r2"]
    )


def narrow_band(settings: Settings) -> pd.DataFrame:
    """Targets between 0.01 and 0.02, behind Qnet's logistic output, trained by gradient descent."""
    rows = []
    for repeat, method in product(range(REPEATS), ("none", "qnet")):
        x = np.random.default_rng(seed_for(settings.seed, repeat)).random((400, 1))
        network = NetworkRegressor(
            (3,),
            trainer="gdm",
            transfer="logsig",
            output_transfer="logsig",
            normalizer=method,
            learning_rate=2,
            max_epochs=500,
            validation_fraction=0,
            random_state=repeat,
        )
        rows.append((method, _held_out_r2(network, x, 0.01 + 0.01 * x[:, 0] ** 2)))
    return mean_interval(pd.DataFrame(rows, columns=["method", "r2"]), ["method"], ["r2"])


def extrapolation(settings: Settings) -> pd.DataFrame:
    """Networks that learned spending from 1 to 10 dependants, asked about up to 18."""
    asked, parts = np.c_[1:19.0], []
    for repeat in range(REPEATS):
        network = _qnet(repeat).fit(*_households(settings, repeat, 10))
        flagged = network.out_of_range(asked).any(axis=1)
        columns = {
            "dependants": asked[:, 0],
            "predicted": network.predict(asked),
            "truth": _spending(asked),
            "flagged": flagged,
        }
        parts.append(pd.DataFrame(columns).assign(repeat=repeat))
    return pd.concat(parts, ignore_index=True)


def added_rows(settings: Settings) -> pd.DataFrame:
    """How far predictions jump when rows with up to 18 dependants move the limits."""
    rows = []
    for repeat in range(REPEATS):
        (x, y), (more_x, more_y) = (_households(settings, repeat, most) for most in (10, 18))
        network = _qnet(repeat).set_params(validation_fraction=0, max_epochs=30).fit(x, y)
        before, all_x, all_y = network.predict(x), np.vstack([x, more_x]), np.r_[y, more_y]
        old_x, new_x, old_y, new_y = (
            make_normalizer("qnet").fit(np.c_[v]) for v in (x, all_x, y, all_y)
        )
        # The old weights, fed by the new input scaling and read by the new target scaling.
        stale = new_y.inverse_transform(
            old_y.transform(np.c_[network.predict(old_x.inverse_transform(new_x.transform(x)))])
        )
        after = network.set_params(warm_start=True, max_epochs=0).fit(all_x, all_y).predict(x)
        rows += [
            ("Left as they were", np.abs(stale[:, 0] - before).max()),
            ("Re-expressed", np.abs(after - before).max()),
        ]
    return mean_interval(
        pd.DataFrame(rows, columns=["weights", "largest_jump"]), ["weights"], ["largest_jump"]
    )


def _outcome(settings: Settings) -> np.ndarray:
    return settings.sample.frame[[settings.sample.outcome]].to_numpy()


def _usable(*columns: np.ndarray) -> list[str]:
    return [
        name for name in NORMALIZERS if name != "median" or all(np.median(y) != 0 for y in columns)
    ]


def _held_out_r2(network: NetworkRegressor, X: np.ndarray, y: np.ndarray) -> float:
    half = len(y) // 2
    return network.fit(X[:half], y[:half]).score(X[half:], y[half:])


def _qnet(seed: int) -> NetworkRegressor:
    return NetworkRegressor((3,), transfer="logsig", normalizer="qnet", random_state=seed)


def _spending(dependants: np.ndarray) -> np.ndarray:
    return 1000 + 200 * dependants[:, 0]


def _households(settings: Settings, repeat: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed_for(settings.seed, repeat, most))
    dependants = rng.integers(1, most + 1, (200, 1)).astype(float)
    return dependants, _spending(dependants) + rng.normal(0, 150, 200)
