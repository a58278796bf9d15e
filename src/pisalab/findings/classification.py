"""What notebook 05 says."""

import pandas as pd

from pisalab.display import interval, number
from pisalab.normalize import NORMALIZERS
from pisalab.parameters import Settings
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
    if repeats < 30 or raw.empty:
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


def scores(table: pd.DataFrame, clusters: str) -> str:
    rows = table.set_index("method")
    networks = rows.accuracy[rows.index.isin(NORMALIZERS)].dropna()
    if networks.empty:
        return "Every network failed."
    return (
        f"On held-out {clusters}, the networks classify {networks.min():.1%} "
        f"({word(networks.idxmin())}) to {networks.max():.1%} "
        f"({word(networks.idxmax())}) correctly. Logistic regression reaches "
        f"{interval(rows.loc['logistic'], 'accuracy')}, and always "
        f"naming the training sample's larger class {interval(rows.loc['majority'], 'accuracy')}."
    )
