"""Notebook 04: a network for each normalization, sample size and repeat, under both protocols."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from pisalab.datasets import published
from pisalab.datasets.sample import Design
from pisalab.network import NetworkRegressor
from pisalab.normalize import ZeroMedian, make_normalizer
from pisalab.parameters import Settings
from pisalab.stats.metrics import regression_scores
from pisalab.studies.prepare import interpolated, samples, within
from pisalab.studies.repeats import run_blocks, seed_for

EPOCHS = 500
SCG_REPEATS = 30
PAPERS_METHODS = [*published.METHODS, "none"]
KEYS = ["protocol", "trainer", "method", "n", "repeat", "subset"]


def run(settings: Settings) -> pd.DataFrame:
    """A row for each fit and subset of its rows, with scores in the outcome's units."""
    design, repeats = settings.sample.design(), range(settings.repeats)
    common = settings.sizes, settings.seed
    tasks: list[tuple] = [(design, settings.methods, "lm", *common, repeat) for repeat in repeats]
    tasks += [
        (design, settings.methods, "scg", *common, repeat) for repeat in repeats[:SCG_REPEATS]
    ]
    blocks = run_blocks(_sound, tasks, settings, "sound sweep")
    if settings.sample.is_papers:
        methods = [name for name in settings.methods if name in PAPERS_METHODS]
        tasks = [(papers_rows(settings), methods, *common, repeat) for repeat in repeats]
        blocks = run_blocks(_paper, tasks, settings, "paper's sweep") + blocks
    return pd.DataFrame([row for block in blocks for row in block])


def regression(settings: Settings) -> pd.DataFrame:
    """Linear regression on the samples and the held-out groups of the sound sweep."""
    tasks = [
        (settings.sample.design(), settings.sizes, settings.seed, repeat)
        for repeat in range(settings.repeats)
    ]
    return pd.DataFrame(
        [row for block in run_blocks(_regression, tasks, settings, "regression") for row in block]
    )


def examples(settings: Settings) -> pd.DataFrame:
    """Targets and outputs of each method's first repeat at the largest size, by the paper's protocol."""
    n, block, parts = max(settings.sizes), papers_rows(settings), {}
    for method in published.METHODS:
        network, outputs = _papers_fit(block, method, n, seed_for(settings.seed, 0, n))
        parts[method] = points(network, block[:n, -1], outputs)
    return pd.concat(parts, names=["method"]).reset_index(0)


def points(network: NetworkRegressor, y: np.ndarray, outputs: np.ndarray) -> pd.DataFrame:
    """What the toolbox's regression plot shows: targets and outputs, subset by subset."""
    parts = {
        name: pd.DataFrame({"target": y[rows], "output": outputs[rows]})
        for name, rows in subsets(network).items()
    }
    return pd.concat(parts, names=["subset"]).reset_index(0)


def lines(points: pd.DataFrame) -> pd.DataFrame:
    """The correlation and the line of output on target, for each panel of that plot."""
    keys = [key for key in ("method", "subset") if key in points]
    return pd.DataFrame(
        dict(zip(keys, key))
        | regression_scores(rows.target.to_numpy(), rows.output.to_numpy(), np.ones(len(rows)))
        for key, rows in points.groupby(keys, sort=False)
    )


def papers_rows(settings: Settings) -> np.ndarray:
    """The first rows of the file, with the outcome last: the block that the paper normalized."""
    sample = settings.sample
    return interpolated(sample.frame[[*sample.predictors, sample.outcome]]).to_numpy()[
        : max(2000, *settings.sizes)
    ]


def toolbox_network(seed: int, held_out: float) -> NetworkRegressor:
    """What MATLAB's nntool builds by default."""
    return NetworkRegressor(
        matlab=True,
        output_transfer="tansig",
        max_epochs=EPOCHS,
        validation_fraction=held_out,
        test_fraction=held_out,
        random_state=seed,
    )


def subsets(network: NetworkRegressor) -> dict[str, np.ndarray]:
    return network.split_ | {"overall": np.concatenate(list(network.split_.values()))}


def _papers_fit(
    block: np.ndarray, method: str, n: int, seed: int
) -> tuple[NetworkRegressor, np.ndarray]:
    """Normalized on held-out rows too, on purpose: that is what the paper did."""
    target = make_normalizer(method).fit(block[:, -1:])
    X, y = (
        make_normalizer(method).fit_transform(block[:, :-1])[:n],
        target.transform(block[:n, -1:]),
    )
    network = toolbox_network(seed, 0.2).fit(X, y)
    return network, target.inverse_transform(network.predict(X))[:, 0]


def _paper(
    block: np.ndarray, methods: list[str], sizes: list[int], seed: int, repeat: int
) -> list[dict]:
    rows = []
    for method, n in product(methods, sizes):
        network, outputs = _papers_fit(block, method, n, seed_for(seed, repeat, n))
        for subset, at in subsets(network).items():
            scores = regression_scores(block[at, -1], outputs[at], np.ones(len(at)))
            rows.append(
                dict(zip(KEYS, ("paper", "lm", method, n, repeat, subset)))
                | scores
                | _course(network)
            )
    return rows


def _sound(
    design: Design, methods: list[str], trainer: str, sizes: list[int], seed: int, repeat: int
) -> list[dict]:
    rows = []
    for (n, (sample, test)), method in product(
        zip(sizes, samples(design, sizes, seed_for(seed, repeat))), methods
    ):
        network = NetworkRegressor(
            trainer=trainer,
            normalizer=method,
            max_epochs=EPOCHS,
            validation_fraction=0.2,
            random_state=seed_for(seed, repeat, n),
        )
        for subset, scores in _scored(network, sample, test):
            rows.append(dict(zip(KEYS, ("sound", trainer, method, n, repeat, subset))) | scores)
    return rows


def _scored(network: NetworkRegressor, sample: Design, test: Design) -> Iterator[tuple[str, dict]]:
    try:
        network.fit(sample.X, sample.y, sample.weight, sample.groups)
    except ZeroMedian:
        yield "test", {"diverged": True}  # this sample's median is 0: a failed fit, and counted
        return
    X, y, weight = (np.concatenate(pair) for pair in zip(sample[:3], test[:3]))
    outputs, held = within(sample.y, network.predict(X)), np.arange(len(sample.y), len(y))
    for subset, at in (network.split_ | {"test": held, "overall": np.arange(len(y))}).items():
        if len(at):
            yield subset, regression_scores(y[at], outputs[at], weight[at]) | _course(network)


def _course(network: NetworkRegressor) -> dict:
    return {"diverged": network.diverged_, "epochs": network.n_epochs_}


def _regression(design: Design, sizes: list[int], seed: int, repeat: int) -> list[dict]:
    rows = []
    for n, (sample, test) in zip(sizes, samples(design, sizes, seed_for(seed, repeat))):
        outputs = LinearRegression().fit(sample.X, sample.y, sample.weight).predict(test.X)
        rows.append(
            {"n": n, "repeat": repeat}
            | regression_scores(test.y, within(sample.y, outputs), test.weight)
        )
    return rows
