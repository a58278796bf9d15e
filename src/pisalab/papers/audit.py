"""Any paper's printed score, placed among many runs of the design that it describes.

`read_paper` checks what the paper reports, `rerun` runs its design, and `held_out_scores` says how
much the predictors allow any model.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from pisalab.compute.workers import seed_for
from pisalab.datasets.conventions import DOMAINS
from pisalab.datasets.origin import data_name
from pisalab.datasets.sample import Arrays, Sample
from pisalab.errors import InputError
from pisalab.evaluate.sweep import Rows, sweep
from pisalab.models import descriptions
from pisalab.models.rivals import OnesAndTwos
from pisalab.network import NetworkClassifier, NetworkRegressor
from pisalab.normalize import make_normalizer
from pisalab.papers import aksu
from pisalab.papers.audit_results import PAPERS_NETWORK, Audit, Design, HeldOutScores, Study
from pisalab.papers.audited_paper import Paper, describe, is_aksus_network, read_paper
from pisalab.stats.metrics import average, variance

__all__ = ["contestants", "describe", "held_out_scores", "read_paper", "rerun"]

#: How MATLAB's toolbox trained the network of Aksu, Güzeller and Eser.
TOOLBOX = {"matlab": True, "output_transfer": "tansig", "max_epochs": 500}
#: A network's parameters that a design's sentence covers in words, and the seed, which each run sets.
IN_WORDS = {"hidden_layer_sizes", "transfer", "trainer", "normalizer"}
IN_WORDS |= {"validation_fraction", "test_fraction", "random_state"}


def rerun(
    paper: Paper, network: Any, repeats: int, seed: int = 0, *, jobs: int = -1, scheduler: str = ""
) -> Audit:
    """Fit the network ``repeats`` times as the paper did, and place its score among the runs.

    Each run draws its rows at random, weights them equally and splits them one by one. The paper
    of Aksu, Güzeller and Eser gets the replica of their protocol instead. Whatever was set on the
    network stays as it is, and the paper's split and protocol supply the rest.
    """
    _check_kind(paper, network)
    network = _with_split(network, paper.split)
    method = network.normalizer or "zscore"
    rows: Rows
    if paper.by_aksu:
        sample = aksu.interpolated(paper.sample)
        rows = aksu.first_rows
        model = aksu.replicas(_in_toolbox(network), [method], sample, paper.size)[method]
    else:
        sample = paper.sample
        rows = _random_rows
        model = network

    runs = sweep(
        {"paper": model},
        sample,
        [paper.size],
        repeats,
        seed,
        rows=rows,
        jobs=jobs,
        scheduler=scheduler,
    )
    design = _design(paper, network, repeats)
    if design.test_rows_stop:
        runs["subset"] = runs.subset.replace("validation", "test")
    if paper.subset not in set(runs.subset):
        raise InputError(
            f"subset: this network scores no {paper.subset} rows. Change it, or split."
        )
    if not paper.classifies:
        runs["squared_r"] = runs.r**2
        runs["rmse"] = runs.mse**0.5
        ratios = _variance_ratios(sample, rows, method, paper.size, repeats, seed)
        runs["scaled_mse"] = runs.mse * runs["repeat"].map(ratios)

    study = _study(paper.sample)
    if not paper.is_example:
        return Audit(runs, paper.printed, paper.subset, design, study)
    warning = _warning_about_example(paper, network, design)
    whose = "Aksu, Güzeller and Eser's"
    return Audit(runs, paper.printed, paper.subset, design, study, whose, warning)


def contestants(network: Any, others: Mapping[str, Any]) -> dict[str, Any]:
    """The paper's network and its rivals for `cross_predict`, under names that tell them apart."""
    if network.normalizer == "median":  # a dummy of 0 and 1 may have no median to divide by
        network = make_pipeline(OnesAndTwos(), network)
    models = {PAPERS_NETWORK: network}
    for name, model in others.items():
        if name == "network":
            name = "ensemble of networks"
        models[name] = model
    return models


def held_out_scores(paper: Paper, models: Mapping[str, Any], held: Any) -> HeldOutScores:
    """Each model's value of the printed statistic, from the result of `cross_predict`."""
    statistic = paper.printed.statistic
    table = held.estimate(_correlations) if statistic == "r" else held.scores()
    table = table[["model", statistic, f"{statistic}_low", f"{statistic}_high"]]
    baseline = (
        descriptions.describe(models["regression"]).phrase() if "regression" in models else ""
    )
    return HeldOutScores(table, paper.printed, held.folds, held.sample.clusters, baseline)


def _check_kind(paper: Paper, network: Any) -> None:
    kind = NetworkClassifier if paper.classifies else NetworkRegressor
    if not isinstance(network, kind):
        raise InputError(
            f"An audit of {paper.printed.label} needs a {kind.__name__}, not a "
            f"{type(network).__name__}. Any other model can be one of the rivals."
        )


def _changed_settings(network: Any) -> dict[str, Any]:
    """The parameters in which a network differs from its constructor's defaults."""
    defaults = type(network)().get_params()
    parameters = network.get_params(deep=False)
    return {
        name: value
        for name, value in parameters.items()
        if not np.array_equal(value, defaults[name])
    }


def _with_defaults(network: Any, defaults: Mapping[str, Any]) -> Any:
    """A copy of the network with these settings, except where it has been given others."""
    changed = _changed_settings(network)
    settings = {name: value for name, value in defaults.items() if name not in changed}
    return clone(network).set_params(**settings)


def _with_split(network: Any, split: tuple[float, ...]) -> Any:
    """A copy of the network that holds out the paper's shares of its rows."""
    if len(split) == 3:
        _, validation, test = split
    elif network.trainer == "br":  # which needs no stop, and would train on validation rows
        validation, test = 0, split[-1]
    else:  # the test rows stop the training, as in SPSS
        validation, test = split[-1], 0
    return _with_defaults(network, {"validation_fraction": validation, "test_fraction": test})


def _in_toolbox(network: Any) -> Any:
    """The network as the replica takes it: a regressor, whose data are normalized beforehand."""
    parameters = network.get_params(deep=False)
    parameters.pop("loss", None)  # which only a classifier has
    parameters["normalizer"] = None
    return _with_defaults(NetworkRegressor(**parameters), TOOLBOX)


def _random_rows(arrays: Arrays, n: int, seed: int) -> tuple[Arrays, Arrays]:
    """The ``rows`` of a `sweep`, at random and unweighted. The network holds some out itself."""
    drawn = np.random.default_rng(seed).permutation(len(arrays.y))[:n]
    unweighted = arrays.rows(drawn)._replace(weight=np.ones(n), groups=np.arange(n))
    no_rows = arrays.rows(drawn[:0])
    return unweighted, no_rows


def _variance_ratios(
    sample: Sample, rows: Rows, method: Any, size: int, repeats: int, seed: int
) -> dict[int, float]:
    """For each run, the factor by which normalizing its outcome changes an MSE."""
    arrays = sample.arrays()
    ratios = {}
    for repeat in range(repeats):
        drawn, _ = rows(arrays, size, seed_for(seed, repeat))
        y = drawn.y.reshape(-1, 1)
        normalizer = make_normalizer(method) if isinstance(method, str) else clone(method)
        ratios[repeat] = normalizer.fit_transform(y).var() / y.var()
    return ratios


def _study(sample: Sample) -> Study:
    """The sample in words, with its largest class if the outcome has classes."""
    outcome = sample.label(sample.outcome)
    if sample.domain in DOMAINS:
        outcome = f"the {sample.subject} score"
    selection = []
    for (_, rows_before), (step, rows_after) in pairwise(sample.flow):
        if rows_after < rows_before:
            selection.append(step[0].lower() + step[1:])
    predictors = tuple(sample.label(name) for name in sample.predictors)
    study = Study(data_name(sample), outcome, predictors, tuple(selection))
    if not sample.class_names:
        return study
    shares = np.bincount(sample.y()) / len(sample.frame)
    largest_class = sample.class_names[shares.argmax()]
    return replace(study, largest_class=largest_class, largest_share=shares.max())


def _design(paper: Paper, network: Any, repeats: int) -> Design:
    """What was run, from the network with its split."""
    validation = network.validation_fraction
    test = network.test_fraction
    training = 1 - validation - test
    is_in_two = len(paper.split) == 2 and not (validation and test)
    split = (training, validation + test) if is_in_two else (training, validation, test)
    changed = _changed_settings(network)
    other_settings = [f"{name}={changed[name]!r}" for name in changed if name not in IN_WORDS]
    sample = paper.sample
    return Design(
        network=descriptions.describe(network).phrase(),
        repeats=repeats,
        size=paper.size,
        split=split,
        predictors=len(sample.predictors),
        cases=sample.cases,
        missing_values=_missing_values(paper),
        class_names=sample.class_names,
        has_plausible_values=len(sample.roles.outcome) > 1,
        test_rows_stop=is_in_two and validation > 0,
        other_settings=tuple(other_settings),
    )


def _missing_values(paper: Paper) -> str:
    """What became of the missing values."""
    if paper.listwise:
        return "dropped"
    if paper.by_aksu:
        return "interpolated"
    return "set to the mean"


def _warning_about_example(paper: Paper, network: Any, design: Design) -> str:
    """That the example's score is set beside runs of an edited network, if it is."""
    hidden = np.atleast_1d(network.hidden_layer_sizes).tolist()
    is_theirs = (
        is_aksus_network(hidden, network.transfer, network.trainer)
        and network.normalizer == paper.normalizer
        and np.allclose(design.split, paper.split)
        and not design.other_settings
    )
    if is_theirs:
        return ""
    return "The score is Aksu, Güzeller and Eser's, but the network that ran is not theirs."


def _correlations(plausible_value: Any, W: np.ndarray) -> dict[str, dict[str, np.ndarray]]:
    """Each model's Pearson r of prediction and outcome, averaged over the assignments to folds."""
    y = plausible_value.y
    rows = {}
    for name, assignments in plausible_value.predicted.items():
        if name != "constant":  # which has no correlation
            correlations = [_correlation(predicted, y, W) for predicted in assignments]
            rows[name] = {"r": np.mean(correlations, axis=0)}
    return rows


def _correlation(x: np.ndarray, y: np.ndarray, W: np.ndarray) -> np.ndarray:
    covariance = average(x * y, W) - average(x, W) * average(y, W)
    return covariance / np.sqrt(variance(x, W) * variance(y, W))
