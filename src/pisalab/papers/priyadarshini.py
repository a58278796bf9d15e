"""Priyadarshini, Dash, Swarnkar and Misra (2010): their design, and the rules for their claims."""

from functools import partial
from typing import Any

import pandas as pd

from pisalab.display import listing
from pisalab.papers import claims
from pisalab.papers.claims import Judgement, Ruling, Test, above, denied, judge, mean_of, weakest
from pisalab.papers.convergence import MOST_RUNS, share_of
from pisalab.papers.wording import clause, clause_by_place, sentence
from pisalab.words import name, word

CITATION = (
    "Priyadarshini, R., Dash, N., Swarnkar, T., and Misra, R. (2010). Functional analysis of "
    "artificial neural network for dataset classification. IJCCT, special issue for ACCTA-2010."
)
NARROWEST = "iris"
WIDEST = "breast_cancer"
DATASETS = [NARROWEST, "wine", WIDEST]
TRANSFERS = ["tansig", "logsig", "purelin"]
GOAL = 0.01  # ours, like the epochs: the paper states neither
EPOCHS = 1000
STRICT_GOAL = 1e-6  # near the lowest errors that it prints
#: The network that we infer from the paper, when its transfer function is LOGSIG.
NETWORK: dict[str, Any] = {
    "hidden_layer_sizes": (10,),
    "output_transfer": "logsig",
    "normalizer": "minmax",
    "validation_fraction": 0,
    "learning_rate": 0.01,
    "momentum": 0.9,
}
FEWEST_REPEATS = 5
SMALLEST_LEAD = 0.001  # of MSE, for one learning function over the other
#: The yardstick of each protocol: a column of the fits, and its unit.
COSTS = {"paper": ("epochs_needed", "epochs"), "sound": ("cost_needed", "million multiplications")}
#: A lower and a higher cost by each protocol's yardstick, in plain words.
LESS = {"paper": "fewer passes through the data", "sound": "less arithmetic"}
MORE = {"paper": "more passes through the data", "sound": "more arithmetic"}
SUBSTITUTES = "Wine and breast cancer stand in for two of the paper's sets."


def verdicts(
    races: pd.DataFrame, strict: pd.DataFrame, passes: pd.DataFrame, obstacle: str = ""
) -> list[Judgement]:
    """P1 to P4, from the fits with LOGSIG, those to the strict goal, and those row by row."""
    return [
        judge("P1", partial(lm_is_fastest, races), obstacle, decimals=1),
        judge("P2", partial(scg_scales, races), obstacle, decimals=2),
        judge("P3", partial(only_logsig, strict), obstacle, decimals=2),
        judge("P4", partial(momentum_helps, passes), obstacle, decimals=4),
    ]


def obstacle(network: Any, repeats: int, quick: bool) -> str:
    """Why runs cannot test the claims, or nothing. ``network`` is the paper protocol's with LOGSIG."""
    if quick:
        return "The run was quick."
    if repeats < FEWEST_REPEATS:
        return f"There are fewer than {FEWEST_REPEATS} repeats."
    if network.goal != GOAL or network.max_epochs != EPOCHS:
        return "The goal or the epoch limit was changed."
    parameters = network.get_params()
    if any(parameters[key] != value for key, value in NETWORK.items()):
        return "The network was changed."
    return ""


def lm_is_fastest(races: pd.DataFrame, protocol: str) -> Ruling:
    """P1: on the narrowest data, every rival costs more than Levenberg–Marquardt."""
    column, unit = COSTS[protocol]
    cost = _by_trainer(races, protocol, NARROWEST, column)
    rival_of_test = {}
    for rival in cost.columns.drop("lm"):
        quantity = f"{word(rival)} minus {word('lm')}, in {unit},"
        test = above(word(NARROWEST), quantity, mean_of(cost[rival] - cost.lm), 0)
        rival_of_test[test] = word(rival)
    decisive = weakest(rival_of_test)
    less = LESS[protocol]
    finding = clause(
        decisive,
        yes=f"{word('lm')} trains a network with {less} than any other trainer",
        no=f"{rival_of_test[decisive]} trains a network with {less} than {word('lm')}",
    )
    finding = f"on the one data set with few features ({word(NARROWEST)}), {finding}"
    return Ruling([decisive], sentence(finding), "The table shows its strongest rival.")


def scg_scales(races: pd.DataFrame, protocol: str) -> Ruling:
    """P2: SCG converges on every data set, and on the widest LM fails or costs more."""
    scg_converges = [_converges(races, protocol, dataset, "scg") for dataset in DATASETS]
    lm_fails = denied(_converges(races, protocol, WIDEST, "lm"))
    column, unit = COSTS[protocol]
    cost = _by_trainer(races, protocol, WIDEST, column)
    lm_costs_more = above(lm_fails.at, f"LM minus SCG, in {unit},", mean_of(cost.lm - cost.scg), 0)
    lm_loses = max(lm_costs_more, lm_fails, key=claims.strength)

    by_dataset = [test._replace(at=word(data)) for test, data in zip(scg_converges, DATASETS)]
    about_scg = clause_by_place(
        by_dataset,
        yes=f"{word('scg')} usually reaches its training goal",
        no=f"{word('scg')} usually misses its training goal",
        where=_on_data,
    )
    about_lm = _how_lm_fares(lm_fails, lm_costs_more, protocol)
    finding = sentence(about_scg, f"on the data with most features, {about_lm}")
    return Ruling([*scg_converges, lm_loses], finding, SUBSTITUTES)


def only_logsig(strict: pd.DataFrame, protocol: str) -> Ruling:
    """P3: most runs with LOGSIG reach the strict goal, and most with another function do not."""
    runs = strict[strict.protocol == protocol].groupby(["trainer", "transfer"]).converged
    decisive_tests = []
    findings = []
    for trainer, goal in (("lm", "a very strict training goal"), ("scg", "that goal")):
        tests = {}
        for transfer in sorted(TRANSFERS):
            share = share_of(runs.get_group((trainer, transfer)))
            quantity = f"{name(transfer)}'s share of converged runs"
            converges = above(word(trainer), quantity, share, MOST_RUNS)
            tests[transfer] = converges if transfer == "logsig" else denied(converges)
        decisive_tests.append(weakest(tests.values()))
        findings.append(f"when trained by {word(trainer)}, {_which_converge(tests, goal)}")
    return Ruling(decisive_tests, sentence(*findings), SUBSTITUTES)


def momentum_helps(passes: pd.DataFrame, protocol: str) -> Ruling:
    """P4: LEARNGDM leaves a lower training error than LEARNGD, on each data set."""
    if protocol == "paper":
        return Ruling(
            [], "The paper's five trainers never use LEARNGDM, so there is nothing to test."
        )
    tests = []
    for dataset in DATASETS:
        mse = _by_trainer(passes, protocol, dataset, "mse")
        lead = mean_of(mse.learngd - mse.learngdm)
        tests.append(above(word(dataset), "LEARNGDM's lead in MSE", lead, SMALLEST_LEAD))
    momentum = "learning with momentum (LEARNGDM)"
    finding = clause_by_place(
        tests,
        yes=f"{momentum} beats learning without it",
        no=f"{momentum} has no real lead over learning without it",
        where=_on_data,
        slight="momentum helps",
    )
    return Ruling(tests, sentence(finding), SUBSTITUTES)


def _on_data(datasets: list[str]) -> str:
    return f"on the {listing(datasets)} data"


def _how_lm_fares(fails: Test, costs_more: Test, protocol: str) -> str:
    """What P2's two tests of Levenberg–Marquardt show."""
    if fails.verdict == claims.YES:
        return f"{word('lm')} usually misses its goal"
    if costs_more.verdict == claims.YES:
        return f"{word('lm')} needs {MORE[protocol]}"
    if fails.verdict == costs_more.verdict == claims.NO:
        return f"{word('lm')} usually reaches its goal, and with {LESS[protocol]}"
    return f"we cannot tell whether {word('lm')} does worse"


def _which_converge(tests: dict[str, Test], goal: str) -> str:
    """What P3's tests show for one trainer. There is one for each transfer function."""
    others = {name(transfer): test for transfer, test in tests.items() if transfer != "logsig"}
    converging = [kind for kind, test in others.items() if test.verdict == claims.NO]
    doubtful = [kind for kind, test in others.items() if test.verdict == claims.UNDECIDED]
    if converging:
        return f"{listing(converging)} neurons usually reach {goal}, so it does not take LOGSIG"
    if tests["logsig"].verdict == claims.NO:
        return f"even LOGSIG neurons usually miss {goal}"
    if tests["logsig"].verdict == claims.UNDECIDED:
        return f"we cannot tell whether even LOGSIG neurons usually reach {goal}"
    if doubtful:
        return f"LOGSIG neurons usually reach {goal}, and {listing(doubtful)} may do so too"
    return f"only LOGSIG neurons usually reach {goal}"


def _converges(races: pd.DataFrame, protocol: str, dataset: str, trainer: str) -> Test:
    """The test that most of a trainer's runs converge on a data set."""
    converged = _by_trainer(races, protocol, dataset, "converged")[trainer]
    at = f"{word(dataset)} ({trainer.upper()})"
    return above(at, "the share of runs that converge", share_of(converged), MOST_RUNS)


def _by_trainer(fits: pd.DataFrame, protocol: str, dataset: str, value: str) -> pd.DataFrame:
    """A row for each repeat, and a column for each trainer."""
    rows = fits[(fits.protocol == protocol) & (fits.dataset == dataset)]
    return rows.pivot(index="repeat", columns="trainer", values=value)
