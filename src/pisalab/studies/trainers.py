"""Notebook 07: trainers and transfer functions on three classification benchmarks."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import train_test_split

from pisalab.network import NetworkClassifier
from pisalab.parameters import Settings
from pisalab.stats.paired import compare, mean_interval
from pisalab.studies.repeats import run_blocks, seed_for

DATASETS = {
    "iris": datasets.load_iris,
    "wine": datasets.load_wine,
    "breast_cancer": datasets.load_breast_cancer,
}
TRAINERS = ["gd", "gdm", "rp", "scg", "lm"]
TRANSFERS = ["tansig", "logsig", "purelin"]
KEYS = ["protocol", "dataset", "trainer", "transfer", "repeat"]
GOOD_ACCURACY = 0.9
PASSES, PASSES_MARGIN = 50, 0.001
PASSES_RATE = 0.3  # at the default of 0.01, neither rule learns much in 50 passes


def run(settings: Settings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each fit; and the training error by epoch of the paper's fits with LOGSIG."""
    arms = product(("paper", "sound"), DATASETS, TRAINERS, range(settings.repeats))
    tasks = [(*arm, settings.goal, _epochs(settings), settings.seed) for arm in arms]
    fits = pd.DataFrame(
        [row for block in run_blocks(_fits, tasks, settings, "trainers") for row in block]
    )
    curves = fits[(fits.protocol == "paper") & (fits.transfer == "logsig")]
    curves = (
        curves[["dataset", "trainer", "repeat", "curve"]]
        .explode("curve")
        .rename(columns={"curve": "mse"})
    )
    return fits.drop(columns="curve"), curves.assign(
        mse=curves.mse.astype(float), epoch=curves.groupby(level=0).cumcount()
    )


def summary(fits: pd.DataFrame, protocol: str, by: list[str]) -> pd.DataFrame:
    """How many runs converged, with means over the repeats. Cost is in millions of multiplications."""
    rows = fits[fits.protocol == protocol].assign(cost=fits.operations / 1e6)
    repeats = rows.groupby([*by, "repeat"], sort=False).mean(numeric_only=True).reset_index()
    counts = rows.groupby(by, sort=False).agg(
        runs=("converged", "size"), converged=("converged", "mean"), diverged=("diverged", "sum")
    )
    return counts.reset_index().merge(
        mean_interval(repeats, by, ["epochs", "cost", "mse", "accuracy"]), on=by
    )


def simulated(settings: Settings) -> pd.DataFrame:
    """The outputs for Iris's test rows beside their targets: first repeat, Levenberg–Marquardt."""
    X, X_test, y, y_test = _split("iris", settings.seed, 0)
    parts, order = [], np.argsort(y_test, kind="stable")
    for transfer in TRANSFERS:
        network = _network(
            "paper", "lm", transfer, settings.goal, _epochs(settings), seed_for(settings.seed, 0)
        ).fit(X, y)
        outputs = network.simulate(X_test[order])
        for i, species in enumerate(datasets.load_iris().target_names):
            columns = {
                "flower": np.arange(1, len(order) + 1),
                "actual": (y_test[order] == i) * 1.0,
                "simulated": outputs[:, i],
            }
            parts.append(pd.DataFrame(columns).assign(transfer=transfer, species=species))
    return pd.concat(parts, ignore_index=True)


def incremental(settings: Settings) -> pd.DataFrame:
    """The training error after 50 passes of row-by-row learning, with and without momentum."""
    passes = PASSES // 5 if settings.quick else PASSES
    tasks = [
        (*arm, passes, settings.seed)
        for arm in product(DATASETS, ("learngd", "learngdm"), range(settings.repeats))
    ]
    return pd.DataFrame(run_blocks(_incremental, tasks, settings, "learning functions"))


def by_function(passes: pd.DataFrame) -> pd.DataFrame:
    return mean_interval(passes, ["dataset", "trainer"], ["mse", "accuracy"])


def momentum_effect(passes: pd.DataFrame) -> pd.Series:
    """By how much LEARNGDM's error is lower, with the data sets of a repeat averaged."""
    return compare(
        -passes.pivot_table("mse", "repeat", "trainer"), [("learngdm", "learngd")], PASSES_MARGIN
    ).iloc[0]


def _epochs(settings: Settings) -> int:
    return min(settings.epochs, 100) if settings.quick else settings.epochs


def _split(dataset: str, seed: int, repeat: int) -> list[np.ndarray]:
    X, y = DATASETS[dataset](return_X_y=True)
    return train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=seed_for(seed, repeat))


def _network(
    protocol: str, trainer: str, transfer: str, goal: float, epochs: int, seed: int
) -> NetworkClassifier:
    network = NetworkClassifier(
        trainer=trainer, transfer=transfer, loss="mse", max_epochs=epochs, random_state=seed
    )
    if protocol == "paper":
        network.set_params(
            output_transfer=transfer,
            validation_fraction=0,
            goal=goal,
            normalizer="minmax",
        )
    return network


def _fits(
    protocol: str, dataset: str, trainer: str, repeat: int, goal: float, epochs: int, seed: int
) -> list[dict]:
    X, X_test, y, y_test = _split(dataset, seed, repeat)
    rows = []
    for transfer in TRANSFERS:
        network = _network(protocol, trainer, transfer, goal, epochs, seed_for(seed, repeat)).fit(
            X, y
        )
        mse, accuracy = _mse(network, X, y), network.score(X_test, y_test)
        converged = (
            network.stop_reason_ == "goal" if protocol == "paper" else accuracy >= GOOD_ACCURACY
        )
        rows.append(
            dict(zip(KEYS, (protocol, dataset, trainer, transfer, repeat)))
            | {
                "converged": converged,
                "epochs": network.n_epochs_,
                "epochs_needed": network.n_epochs_ if converged else epochs,
            }
            | {
                "operations": network.n_operations_,
                "mse": mse,
                "accuracy": accuracy,
                "stop": network.stop_reason_,
            }
            | {"diverged": network.diverged_, "curve": network.history_.training.to_numpy()}
        )
    return rows


def _incremental(dataset: str, trainer: str, repeat: int, passes: int, seed: int) -> dict[str, Any]:
    X, X_test, y, y_test = _split(dataset, seed, repeat)
    network = _network("paper", trainer, "logsig", 0, passes, seed_for(seed, repeat))
    network.set_params(learning_rate=PASSES_RATE).fit(X, y)
    place = {"dataset": dataset, "trainer": trainer, "repeat": repeat}
    return place | {
        "mse": network.history_.training.iloc[-1],
        "accuracy": network.score(X_test, y_test),
    }


def _mse(network: NetworkClassifier, X: np.ndarray, y: np.ndarray) -> float:
    return float(np.mean((network.simulate(X) - np.eye(y.max() + 1)[y]) ** 2))
