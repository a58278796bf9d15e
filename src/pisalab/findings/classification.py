"""What notebook 05 says."""

import pandas as pd

from pisalab.display import interval, number
from pisalab.findings.claims import READINGS
from pisalab.normalize import NORMALIZERS
from pisalab.parameters import Settings
from pisalab.stats.paired import FEWEST_REPEATS
from pisalab.words import word


def cut(settings: Settings) -> str:
    sample = settings.sample
    share = (sample.frame[sample.outcome] > settings.cut).mean()
    return (
        f"A pass is a value of {sample.outcome} above {settings.cut:g}, which {share:.1%} of the "
        f"{sample.cases} reach."
    )


def coverage(table: pd.DataFrame, repeats: int) -> str:
    raw = table[table.method == "none"]
    if repeats < FEWEST_REPEATS or raw.empty:
        return "There are too few repeats to count how many printed values our runs cover."
    medians = table.pivot(index="n", columns="method", values="accuracy")
    return (
        f"{raw.covered.sum()} of the {len(raw)} printed accuracies lie in the central 95% of our "
        f"runs. Raw and normalized "
        f"inputs differ by {100 * (medians.none - medians.adjusted_minmax).abs().max():.1f} points "
        f"at most, since the toolbox rescales both alike."
    )


def proportions(table: pd.DataFrame) -> str:
    if table.empty:
        return ""
    printed, ours = table.iloc[0], table.iloc[1]
    return (
        f"The printed accuracies differ with z = {number(printed.z, 2)}. Our repeats find such a "
        f"rise on all rows in {ours.share:.0%} of "
        "the runs. All rows include the training rows, which flatter a small sample, so the "
        "verdict below uses test rows."
    )


def scores(table: pd.DataFrame, larger_class: float, clusters: str) -> str:
    rows = table.set_index("method")
    networks = rows.accuracy[rows.index.isin(NORMALIZERS)].dropna()
    if networks.empty:
        return "Every network failed."
    reached = " to ".join(
        dict.fromkeys(f"{share:.1%}" for share in (networks.min(), networks.max()))
    )
    return (
        f"On held-out {clusters}, the networks classify {reached} correctly, and logistic "
        f"regression "
        f"{interval(rows.loc['logistic'], 'accuracy')}. The larger class holds {larger_class:.1%} "
        f"of the held-out rows; "
        f"guessing which it is from the training rows gets {rows.accuracy.majority:.1%}."
    )


def against_logistic(differences: pd.DataFrame) -> str:
    row = differences[differences["first"] == "logistic"].iloc[0]
    reading = f": {READINGS[row.verdict]}" if row.verdict in READINGS else ""
    return (
        f"Using logistic regression in place of the network with {word(row.second)} changes "
        f"accuracy by "
        f"{interval(row, 'difference', 3)}{reading}."
    )
