"""Every model on the same samples and seeds, at each sample size, many times over."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier

from pisalab.compute.workers import run, seed_for
from pisalab.datasets.sample import Arrays, Sample
from pisalab.errors import InputError, NotApplicable
from pisalab.models.checks import check_predictable
from pisalab.models.fitted import Fitted
from pisalab.network import StallWarning
from pisalab.normalize import ZeroMedian
from pisalab.stats.metrics import agreement, classification_scores, confusion, regression_scores

HELD_OUT = 0.2
SMALLEST_SIZE = 20
USUAL_SIZES = [250, 500, 1000, 1500, 2000]

#: Chooses a repeat's rows: from the design, a size and a seed, those to fit and those held out.
#: A smaller size gets the first of them.
Rows = Callable[[Arrays, int, int], tuple[Arrays, Arrays]]


def whole_groups(design: Arrays, n: int, seed: int) -> tuple[Arrays, Arrays]:
    """Whole groups are held out, up to a fifth of the rows, and n rows are drawn from the rest."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(design.groups.max() + 1)
    fits = np.cumsum(np.bincount(design.groups)[order]) <= HELD_OUT * len(design.y)
    held = (np.argsort(order) < max(1, fits.sum()))[design.groups]
    known = rng.permutation(np.flatnonzero(~held))[:n]
    return design.rows(known), design.rows(np.flatnonzero(held))


def sweep(
    models: Mapping[str, Any],
    sample: Sample,
    sizes: Sequence[int],
    repeats: int,
    seed: int = 0,
    *,
    rows: Rows = whole_groups,
    jobs: int = -1,
    scheduler: str = "",
) -> pd.DataFrame:
    """Fit each scikit-learn estimator to ``repeats`` samples of each size, and score it.

    The table has a row for each ``model``, ``n``, ``repeat`` and ``subset``: the ``training``
    rows, a network's ``validation`` rows, the held-out ``test`` rows, and all of them
    (``overall``). Scores are ``r``, ``r2`` and ``mse``, or for ``sample.classes(cut)``
    ``accuracy``, ``kappa`` and, of two classes, ``auc``. Other columns tell whether a network ``diverged`` or
    ``stalled``. The outcome is the first plausible value.

    >>> from sklearn.linear_model import LinearRegression
    >>> from pisalab import load_sample
    >>> fits = sweep({"line": LinearRegression()}, load_sample("stand-in"), [500], 1, jobs=1)
    >>> fits.subset.tolist()
    ['training', 'test', 'overall']
    """
    sizes, design = usable_sizes(sample, sizes, rows is whole_groups), sample.arrays()
    cases = list(product(range(repeats), models))
    tasks = [(models[name], design, rows, sizes, seed, repeat) for repeat, name in cases]
    blocks = run(_repeat, tasks, "sweep", jobs, scheduler)
    return pd.DataFrame(
        {"model": name} | row for (_, name), block in zip(cases, blocks) for row in block
    )


def usable_sizes(sample: Sample, sizes: Sequence[int] = (), holding_out: bool = True) -> list[int]:
    """The sizes, checked to fit into what is not held out; or else the usual ones, or four that fit."""
    check_predictable(sample)
    rows, counts = len(sample.frame), np.bincount(sample.groups())
    most = rows - holding_out * max(int(HELD_OUT * rows), int(counts.max()))
    if most < SMALLEST_SIZE or (holding_out and len(counts) < 3):
        raise NotApplicable(
            f"{rows} rows in {len(counts)} groups are too few to hold some out and draw samples "
            f"of {SMALLEST_SIZE} from the rest."
        )
    for size in sizes:
        if not SMALLEST_SIZE <= size <= most:
            raise InputError(
                f"sizes: {size} is not possible. With {'a fifth' if holding_out else 'none'} of the "
                f"{rows:,} rows held out, a size can be from {SMALLEST_SIZE} to {most}."
            )
    step = 10 ** max(1, int(math.log10(most)) - 1)
    quarters = [max(SMALLEST_SIZE, most * part // 4 // step * step) for part in (1, 2, 3, 4)]
    usual = USUAL_SIZES if most >= max(USUAL_SIZES) else quarters
    return sorted({int(size) for size in (sizes if len(sizes) else usual)})


def _repeat(
    model: Any, design: Arrays, rows: Rows, sizes: list[int], seed: int, repeat: int
) -> list[dict]:
    known, held = rows(design, max(sizes), seed_for(seed, repeat))
    return [
        {"n": n, "repeat": repeat, "subset": subset} | scores
        for n in sizes
        for subset, scores in _scored(model, known.rows(slice(n)), held, seed_for(seed, repeat, n))
    ]


def _scored(model: Any, known: Arrays, held: Arrays, seed: int) -> Iterator[tuple[str, dict]]:
    kind, n = known.y.dtype.kind, len(known.y)
    if kind != "f" and (known.y == known.y[0]).all():
        model = DummyClassifier()
    try:  # Dummies of 1 and 2 have a median to divide by.
        with warnings.catch_warnings(action="ignore", category=StallWarning):  # the table tells
            fitted = Fitted(model, known, seed, indicators=False, absent=1)
    except ZeroMedian:  # of this sample: a failed fit, and counted
        yield "test", {"diverged": True, "stalled": False}
        return
    X, y, weight = (np.concatenate(pair) for pair in zip(known[:3], held[:3]))
    outputs = _chances(fitted, X, y) if kind == "i" else fitted.predict(X, len(held.y) > 0)
    subsets = dict(getattr(fitted.model, "split_", {"training": np.arange(n)}))
    subsets |= {"test": np.arange(n, len(y))} if len(held.y) else {}
    course = {
        "diverged": getattr(fitted.model, "diverged_", False),
        "stalled": getattr(fitted.model, "stalled_", False),
        "epochs": getattr(fitted.model, "n_epochs_", np.nan),
    }
    if "gradient" in getattr(fitted.model, "history_", ()):
        course["first_gradient"] = fitted.model.history_.to_numpy()[0, -1]
    score = {"f": regression_scores, "b": classification_scores}.get(kind, _several_classes)
    for subset, at in (subsets | {"overall": np.arange(len(y))}).items():
        if len(at):
            yield subset, score(y[at], outputs[at], weight[at]) | course


def _chances(fitted: Fitted, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A column for each of several classes, also for one that the fitted rows lacked."""
    chances = np.zeros((len(y), y.max() + 1))
    chances[:, fitted.model.classes_] = fitted.outputs(fitted.prepare(X))
    return chances


def _several_classes(y: np.ndarray, chances: np.ndarray, weight: np.ndarray) -> dict:
    return agreement(confusion(y, chances, weight))
