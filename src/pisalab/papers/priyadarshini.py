"""Priyadarshini, Dash, Swarnkar and Misra (2010): their design, and the rules for their claims."""

from functools import partial
from typing import Any

import pandas as pd
from statsmodels.stats.proportion import proportion_confint

from pisalab.papers import claims
from pisalab.papers.claims import Judgement, Ruling, Test, above, denied, judge, mean_of, weakest
from pisalab.words import name, word

CITATION = (
    "Priyadarshini, R., Dash, N., Swarnkar, T., and Misra, R. (2010). Functional analysis of "
    "artificial neural network for dataset classification. IJCCT, special issue for ACCTA-2010."
)
DATASETS = ["iris", "wine", "breast_cancer"]  # from the narrowest to the widest
TRAINERS = ["gd", "gdm", "rp", "scg", "lm"]
TRANSFERS = ["tansig", "logsig", "purelin"]
GOAL, EPOCHS = 0.01, 1000  # ours: the paper states neither
STRICT_GOAL = 1e-6  # near the lowest errors that it prints
NETWORK: dict[str, Any] = {
    "hidden_layer_sizes": (10,),
    "output_transfer": "logsig",
    "normalizer": "minmax",
}
NETWORK |= {"validation_fraction": 0, "learning_rate": 0.01, "momentum": 0.9}
FEWEST_REPEATS = 5
#: The yardstick of each protocol: a column of the fits, and its unit.
COSTS = {"paper": ("epochs_needed", "epochs"), "sound": ("cost_needed", "million multiplications")}
SUBSTITUTES = "Wine and breast cancer stand in for two of the paper's sets."


def verdicts(
    races: pd.DataFrame, strict: pd.DataFrame, passes: pd.DataFrame, obstacle: str = ""
) -> list[Judgement]:
    """From the fits with LOGSIG, those to the strict goal, and those that learn row by row."""
    return [
        judge("P1", partial(lm_is_fastest, races), obstacle, 1),
        judge("P2", partial(scg_scales, races), obstacle, 2),
        judge("P3", partial(only_logsig, strict), obstacle, 2),
        judge("P4", partial(momentum_helps, passes), obstacle, 4),
    ]


def is_papers_network(network: Any) -> bool:
    """Whether a network with LOGSIG is the one that we infer from the paper."""
    return network.get_params().items() >= NETWORK.items()


def share_of(converged: pd.Series) -> tuple[float, float, float]:
    """The share of runs that converged, and the ends of Wilson's 95% interval.

    >>> [round(float(x), 3) for x in share_of(pd.Series([True] * 9 + [False]))]
    [0.9, 0.596, 0.982]
    """
    return converged.mean(), *proportion_confint(converged.sum(), len(converged), method="wilson")


def lm_is_fastest(races: pd.DataFrame, protocol: str) -> Ruling:
    column, unit = COSTS[protocol]
    cost = _by_trainer(races, protocol, DATASETS[0], column)
    leads = {word(rival): mean_of(cost[rival] - cost.lm) for rival in cost.columns.drop("lm")}
    tests = [above("Iris", f"{r} minus {word('lm')}, in {unit},", leads[r], 0) for r in leads]
    return Ruling([weakest(tests)], "That is its strongest rival.")


def scg_scales(races: pd.DataFrame, protocol: str) -> Ruling:
    def converges(dataset: str, trainer: str) -> Test:
        share = share_of(_by_trainer(races, protocol, dataset, "converged")[trainer])
        at = f"{word(dataset)} ({trainer.upper()})"
        return above(at, "the share of runs that converge", share, 0.5)

    column, unit = COSTS[protocol]
    cost = _by_trainer(races, protocol, DATASETS[-1], column)
    fails = denied(converges(DATASETS[-1], "lm"))
    dearer = above(fails.at, f"LM minus SCG, in {unit},", mean_of(cost.lm - cost.scg), 0)
    either = max(dearer, fails, key=claims.strength)
    return Ruling([*(converges(dataset, "scg") for dataset in DATASETS), either], SUBSTITUTES)


def only_logsig(strict: pd.DataFrame, protocol: str) -> Ruling:
    def as_claimed(trainer: str, transfer: str, converged: pd.Series) -> Test:
        quantity = f"{name(transfer)}'s share of converged runs"
        test = above(word(trainer), quantity, share_of(converged), 0.5)
        return test if transfer == "logsig" else denied(test)

    runs = strict[strict.protocol == protocol].groupby(["trainer", "transfer"]).converged
    tests = [
        weakest(as_claimed(trainer, t, runs.get_group((trainer, t))) for t in sorted(TRANSFERS))
        for trainer in ("lm", "scg")
    ]
    return Ruling(tests, SUBSTITUTES)


def momentum_helps(passes: pd.DataFrame, protocol: str) -> Ruling:
    if protocol == "paper":
        return Ruling([], "The paper's five trainers never call a learning function.")
    errors = {dataset: _by_trainer(passes, protocol, dataset, "mse") for dataset in DATASETS}
    tests = [
        above(word(dataset), "LEARNGDM's lead in MSE", mean_of(mse.learngd - mse.learngdm), 0.001)
        for dataset, mse in errors.items()
    ]
    return Ruling(tests, SUBSTITUTES)


def _by_trainer(fits: pd.DataFrame, protocol: str, dataset: str, value: str) -> pd.DataFrame:
    """A row for each repeat, and a column for each trainer."""
    rows = fits[(fits.protocol == protocol) & (fits.dataset == dataset)]
    return rows.pivot(index="repeat", columns="trainer", values=value)
