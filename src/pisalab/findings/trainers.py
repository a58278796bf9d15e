"""What notebook 07 says, and its verdicts on Priyadarshini et al. (2010)."""

from functools import partial

import pandas as pd

from pisalab.display import interval, listing, number
from pisalab.findings.claims import (
    NOT_TESTED,
    READINGS,
    Ruling,
    Verdict,
    first_obstacle,
    from_comparison,
    judge,
    yes_if,
)
from pisalab.parameters import Settings
from pisalab.stats.paired import mean_interval
from pisalab.studies.sweep_tables import pick
from pisalab.studies.trainers import momentum_effect
from pisalab.words import name, word

FEWEST_SPLITS = 5
SUBSTITUTE = "On substitute data: "


def runs(table: pd.DataFrame) -> str:
    each, diverged = table.runs.max(), table.diverged.sum()
    return f"Each row is {each} runs on the three data sets; {diverged} in all diverged."


def convergence(table: pd.DataFrame) -> str:
    shares = table.groupby("trainer", sort=False).converged.mean()
    never = shares.index[shares == 0]
    return (
        f"{name(shares.idxmax())} reaches the goal most often, in {shares.max():.0%} of its runs."
        + (f" It is never reached by {listing(map(word, never), 'or')}." if len(never) else "")
    )


def cost(table: pd.DataFrame) -> str:
    rows = table[(table.dataset == "breast_cancer") & (table.converged > 0.5)]
    if len(rows) < 2:
        return "On the widest set, too few trainers converge for their costs to be compared."
    fewest, cheapest = rows.loc[rows.epochs.idxmin()], rows.loc[rows.cost.idxmin()]
    if fewest.trainer == cheapest.trainer:
        return f"On the widest set, {word(fewest.trainer)} is cheapest by both measures."
    return (
        f"On the widest set, {word(fewest.trainer)} needs the fewest epochs ({fewest.epochs:.0f}), "
        f"but {number(fewest.cost / cheapest.cost)} "
        f"times the arithmetic of {word(cheapest.trainer)}. Epochs are no measure of cost."
    )


def accuracy(table: pd.DataFrame) -> str:
    by_trainer, by_transfer = (
        table.groupby(key).accuracy.mean() for key in ("trainer", "transfer")
    )
    return (
        f"With a validation stop, mean test accuracy on the benchmarks runs from "
        f"{by_trainer.min():.1%} ({word(by_trainer.idxmin())}) to "
        f"{by_trainer.max():.1%} ({word(by_trainer.idxmax())}) over the trainers, and from "
        f"{by_transfer.min():.1%} to "
        f"{by_transfer.max():.1%} over the transfer functions."
    )


def momentum(passes: pd.DataFrame) -> str:
    row = momentum_effect(passes)
    return (
        f"LEARNGD's training MSE minus LEARNGDM's is {interval(row, 'difference', 4)}: "
        f"{READINGS[row.verdict]}."
    )


def verdicts(settings: Settings, fits: pd.DataFrame, passes: pd.DataFrame) -> list[Verdict]:
    obstacles = {
        "The run was quick.": settings.quick,
        f"There are fewer than {FEWEST_SPLITS} repeats.": settings.repeats < FEWEST_SPLITS,
        "The goal or the epoch limit was changed.": (settings.goal, settings.epochs)
        != (Settings.goal, Settings.epochs),
    }
    obstacle = first_obstacle(obstacles)
    rules = {
        "P1": partial(lm_is_fastest, fits),
        "P2": partial(scg_scales, fits),
        "P3": partial(only_logsig, fits),
        "P4": partial(momentum_helps, passes),
    }
    return [verdict for claim, rule in rules.items() for verdict in judge(claim, rule, obstacle)]


def lm_is_fastest(fits: pd.DataFrame, protocol: str) -> Ruling:
    """With LOGSIG, the paper's choice. A run that does not converge counts as the epoch limit."""
    rows = pick(fits, protocol=protocol, dataset="iris", transfer="logsig")
    epochs = mean_interval(rows, ["trainer"], ["epochs_needed"]).set_index("trainer")
    rival = epochs.epochs_needed.drop("lm").idxmin()
    lm, other = epochs.loc["lm"], epochs.loc[rival]
    return yes_if(lm.epochs_needed < other.epochs_needed), (
        f"On Iris it needs {interval(lm, 'epochs_needed', 0)} epochs, and {word(rival)} "
        f"{interval(other, 'epochs_needed', 0)}."
    )


def scg_scales(fits: pd.DataFrame, protocol: str) -> Ruling:
    rows = pick(fits, protocol=protocol, dataset="breast_cancer", transfer="logsig")
    means = mean_interval(
        rows.assign(cost=rows.operations / 1e6, share=rows.converged * 1.0),
        ["trainer"],
        ["share", "cost"],
    )
    lm, scg = (means.set_index("trainer").loc[trainer] for trainer in ("lm", "scg"))
    return yes_if(scg.share > 0.5 and (lm.share <= 0.5 or lm.cost > scg.cost)), (
        f"{SUBSTITUTE}scaled conjugate gradient converges in {scg.share:.0%} of the runs and "
        f"Levenberg–Marquardt in {lm.share:.0%}, "
        f"for {interval(scg, 'cost', 0)} and {interval(lm, 'cost', 0)} million multiplications."
    )


def only_logsig(fits: pd.DataFrame, protocol: str) -> Ruling:
    runs = pick(fits, protocol=protocol).groupby("transfer").converged
    shares, counts = (
        runs.mean(),
        listing(f"{word(transfer)} in {count}" for transfer, count in runs.sum().items()),
    )
    return yes_if(
        shares.logsig > 0.5 >= shares.drop("logsig").max()
    ), f"{SUBSTITUTE}of {runs.size().max()} runs each, convergence came to {counts}."


def momentum_helps(passes: pd.DataFrame, protocol: str) -> Ruling:
    if protocol == "paper":
        return (
            NOT_TESTED,
            "A batch trainer never calls a learning function, so there is nothing to compare.",
        )
    return from_comparison(momentum_effect(passes).verdict, "better"), SUBSTITUTE + momentum(passes)
