"""Notebook 05: the sweep for pass or fail, where a pass is a score above the cut."""

from itertools import product

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from pisalab.datasets.published import published
from pisalab.datasets.sample import Design
from pisalab.network import NetworkClassifier
from pisalab.normalize import ZeroMedian, make_normalizer
from pisalab.parameters import Settings
from pisalab.stats.metrics import average, classification_scores
from pisalab.stats.paired import mean_interval, two_proportions
from pisalab.studies.prepare import samples
from pisalab.studies.repeats import run_blocks, seed_for
from pisalab.studies.sweep import EPOCHS, KEYS, papers_rows, subsets, toolbox_network
from pisalab.studies.sweep_tables import at_largest, pick, spread

NORMALIZED_AND_RAW = ["adjusted_minmax", "none"]
BASELINES = ["logistic", "majority"]
CELLS = ["true_fail", "false_fail", "false_pass", "true_pass"]


def run(settings: Settings) -> pd.DataFrame:
    """A row for each fit and subset. The baselines stand among the sound protocol's methods."""
    design, repeats = settings.sample.design(), range(settings.repeats)
    common = settings.cut, settings.sizes, settings.seed
    blocks = run_blocks(
        _sound,
        [(design, settings.methods, *common, repeat) for repeat in repeats],
        settings,
        "sound sweep",
    )
    if settings.sample.is_papers:
        tasks = [(papers_rows(settings), *common, repeat) for repeat in repeats]
        blocks = run_blocks(_paper, tasks, settings, "paper's sweep") + blocks
    return pd.DataFrame([row for block in blocks for row in block])


def printed_in_spread(fits: pd.DataFrame) -> pd.DataFrame:
    """The paper's accuracy on all rows, beside ours. Its two held-out columns have lost their names."""
    ours = spread(pick(fits, protocol="paper", subset="overall"), ["n", "method"], "accuracy")
    table = published("aksu2019_classification")[["n", "overall"]].merge(ours, on="n")
    table.insert(2, "printed", table.pop("overall") / 100)
    return table.assign(covered=table.printed.between(table.accuracy_low, table.accuracy_high))


def proportion_test(fits: pd.DataFrame) -> pd.DataFrame:
    """Accuracy on all rows at n = 2000 against 250: as printed, and in each of our repeats."""
    printed = published("aksu2019_classification").set_index("n").overall / 100
    ours = pick(fits, protocol="paper", subset="overall", method="none").pivot(
        index="repeat", columns="n", values="accuracy"
    )
    if not {250, 2000} <= set(ours):
        return pd.DataFrame()
    rows = []
    for source, (small, large) in {
        "The paper's Table 7": printed[[250, 2000]],
        "Our median run": ours[[250, 2000]].median(),
    }.items():
        rows.append((source, small, large, *two_proportions(large, 2000, small, 250)))
    z, p = two_proportions(ours[2000].to_numpy(), 2000, ours[250].to_numpy(), 250)
    return pd.DataFrame(rows, columns=["source", "small", "large", "z", "p"]).assign(
        share=[np.nan, np.mean((p < 0.05) & (z > 0))]
    )


def confusion(fits: pd.DataFrame) -> pd.DataFrame:
    """The mean confusion matrix of each subset, for raw data at the largest size."""
    table = mean_interval(
        at_largest(fits, protocol="paper", method="none"), ["subset"], [*CELLS, "accuracy"]
    )
    return table.assign(
        rows=fits.n.max() * table.subset.map({"training": 0.7, "overall": 1}).fillna(0.15)
    )


def scores(fits: pd.DataFrame) -> pd.DataFrame:
    """Every method and baseline on the held-out groups, at the largest size."""
    rows = at_largest(fits, protocol="sound", subset="test")
    return mean_interval(rows, ["method"], ["accuracy", "kappa", "auc"]).join(
        rows.groupby("method").diverged.sum(), on="method"
    )


def larger_class(fits: pd.DataFrame) -> float:
    """The mean share of the class that turns out larger among the held-out rows."""
    rows = at_largest(fits, protocol="sound", method="majority")
    passing = rows.true_pass + rows.false_fail
    return np.maximum(passing, 1 - passing).mean()


def _paper(block: np.ndarray, cut: float, sizes: list[int], seed: int, repeat: int) -> list[dict]:
    rows, passed = [], block[:, -1] > cut
    for method, n in product(NORMALIZED_AND_RAW, sizes):
        X = make_normalizer(method).fit_transform(block[:, :-1])[:n]
        network = toolbox_network(seed_for(seed, repeat, n), 0.15).fit(X, passed[:n].astype(float))
        outputs = network.predict(X)
        for subset, at in subsets(network).items():
            found = classification_scores(passed[at], outputs[at], np.ones(len(at)))
            rows.append(
                dict(zip(KEYS, ("paper", "lm", method, n, repeat, subset)))
                | found
                | {"diverged": network.diverged_}
            )
    return rows


def _sound(
    design: Design, methods: list[str], cut: float, sizes: list[int], seed: int, repeat: int
) -> list[dict]:
    rows, design = [], design._replace(y=design.y > cut)
    for (n, (sample, test)), method in product(
        zip(sizes, samples(design, sizes, seed_for(seed, repeat))), methods + BASELINES
    ):
        chance, diverged = _chance(method, sample, test.X, seed_for(seed, repeat, n))
        found = {} if chance is None else classification_scores(test.y, chance, test.weight)
        rows.append(
            dict(zip(KEYS, ("sound", "lm", method, n, repeat, "test")))
            | found
            | {"diverged": diverged}
        )
    return rows


def _chance(
    method: str, sample: Design, X: np.ndarray, seed: int
) -> tuple[np.ndarray | None, bool]:
    """The predicted chance of a pass, and whether the fit failed."""
    if method == "majority" or sample.y.all() or not sample.y.any():
        return np.full(len(X), average(sample.y, sample.weight)), False
    if method == "logistic":
        scale = StandardScaler().fit(sample.X).transform
        model = LogisticRegression(max_iter=1000).fit(
            scale(sample.X), sample.y, sample.weight / sample.weight.mean()
        )
        return model.predict_proba(scale(X))[:, 1], False
    network = NetworkClassifier(
        trainer="lm",
        normalizer=method,
        max_epochs=EPOCHS,
        validation_fraction=0.2,
        random_state=seed,
    )
    try:
        network.fit(sample.X, sample.y, sample.weight, sample.groups)
    except ZeroMedian:
        return None, True
    return network.predict_proba(X)[:, 1], network.diverged_
