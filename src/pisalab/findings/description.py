"""What notebook 01 says."""

import pandas as pd

from pisalab.datasets.sample import Sample
from pisalab.display import interval, listing, number


def sample(sample: Sample, flow: pd.DataFrame) -> str:
    rows = len(sample.frame)
    groups = f" in {sample.groups().max() + 1:,} {sample.clusters}" if sample.roles.group else ""
    text = f"The sample is {rows:,} {sample.cases}{groups}."
    complete = f" {flow.n.iloc[-1]:,} of them ({flow.n.iloc[-1] / rows:.0%}) have every predictor."
    return text + complete if sample.predictors else text


def indices(sample: Sample) -> str:
    text = "PISA's questionnaire indices have a mean near 0 and an SD near 1 across the OECD."
    return text if sample.is_pisa else ""


def codes(sample: Sample) -> str:
    counts = listing(f"{count:,} in {name}" for name, count in sample.missing_codes.items())
    return f"Codes for a missing answer count as gaps: {counts}." if counts else ""


def gaps(sample: Sample, missingness: pd.DataFrame) -> str:
    if missingness.empty:
        return "No predictor has gaps." if sample.predictors else ""
    row = missingness.iloc[-1]
    differs = row.difference_low > 0 or row.difference_high < 0
    meaning = (
        "The gaps are not random, so an analysis of complete rows describes a different group."
        if differs
        else "They are too few to say more."
        if pd.isna(row.difference_low)
        else "That gives no sign that the gaps are related to the outcome."
    )
    return (
        f"The {row.missing:,} {sample.cases} with a gap in {row.variable.replace('Any', 'any')} "
        f"differ "
        f"from the rest by {interval(row, 'difference')} {sample.unit}. {meaning}"
    )


def scales(descriptives: pd.DataFrame) -> str:
    sd = descriptives.set_index("variable").sd.where(lambda sd: sd > 0).dropna()
    if len(sd) < 2:
        return ""
    ratio = sd.max() / sd.min()
    meaning = (
        "Normalization is meant to remove such differences of scale."
        if ratio > 3
        else "The scales are alike already."
    )
    return f"The SD of {sd.idxmax()} is {number(ratio)} times that of {sd.idxmin()}. {meaning}"


def strongest(sample: Sample, correlations: pd.DataFrame) -> str:
    rows = correlations[correlations.other == sample.outcome].dropna()
    if rows.empty:
        return ""
    row = rows.loc[rows.r.abs().idxmax()]
    return (
        f"{row.variable} is the predictor most closely related to the outcome, with r = "
        f"{interval(row, 'r', 2)}. Alone and in a straight line it accounts for {row.r**2:.0%} of "
        f"the variance."
    )
