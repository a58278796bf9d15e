"""What notebook 08 says."""

from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.sample import Sample
from pisalab.display import interval, listing, number


def mean(sample: Sample, table: pd.DataFrame) -> str:
    rows = table[(table.statistic == "mean") & table.estimate.notna()].sort_values("estimate")
    notes = " ".join(filter(None, table.note[table.statistic == "mean"].unique()))
    if sample.without_outcome:
        notes += f" The file has no such scores for {listing(sample.without_outcome)}."
    what = f"The mean {sample.label(sample.outcome).lower() if sample.domain else f'of {sample.outcome}'}"
    if rows.empty:
        return notes
    low, high = rows.iloc[0], rows.iloc[-1]
    where = "" if low.country == "all" else f" in {low.country}"
    text = f"{interval(low, 'estimate')}{where}"
    if len(rows) > 1:
        return f"{what} runs from {text} to {interval(high, 'estimate')} in {high.country}. {notes}"
    return f"{what} is {text}. {notes}".strip()


def naive(table: pd.DataFrame) -> str:
    ratio = table.se_ratio.median()
    if pd.isna(ratio):
        return ""
    return (
        f"The right standard error is {'typically ' if len(table) > 1 else ''}{ratio:.1f} times "
        f"the naive one"
        + (
            f": the sample is worth a simple random one of 1/{ratio**2:.0f} its size."
            if ratio > 1.4
            else "."
        )
    )


def levels(table: pd.DataFrame) -> str:
    row = _single(table, "percent_below_level2")
    return (
        ""
        if row is None
        else f"{interval(row, 'estimate', 1)} percent of the students are below Level 2, the "
        f"OECD's baseline."
    )


def gap(table: pd.DataFrame) -> str:
    row = _single(table, "boys_minus_girls")
    return (
        ""
        if row is None
        else f"Boys minus girls is {interval(row, 'estimate', 1)} points{_clear(row)}."
    )


def year(means: pd.DataFrame) -> str:
    unknown = means.year.isna().any()
    return (
        "The file does not tell its cycle. Set year, if notebook 06 is to read the saved means."
        * bool(unknown)
    )


def escs(table: pd.DataFrame) -> str:
    slope, r2, logit = (
        _single(table, name) for name in ("escs_slope", "escs_r2", "logit_below_level2:ESCS")
    )
    if slope is None or r2 is None:
        return ""
    text = (
        f"One unit of ESCS goes with {interval(slope, 'estimate', 1)} points, and ESCS accounts "
        f"for "
        f"{r2.estimate:.0%} of the variance."
    )
    if logit is not None:
        odds = np.exp(logit[["estimate", "estimate_low", "estimate_high"]].astype(float))
        text += (
            f" It multiplies the odds of falling below Level 2 by {interval(odds, 'estimate', 2)}."
        )
    return text


def regression(sample: Sample, table: pd.DataFrame) -> str:
    if not sample.predictors:
        return "This regression is left out: no predictors were given, and the file lacks the paper's five."
    r2 = _single(table, "linear:r2")
    if r2 is None:
        return ""
    terms = table[table.section == "linear"].iloc[1:-1]
    clear = terms.statistic[(terms.estimate_low > 0) | (terms.estimate_high < 0)].str.removeprefix(
        "linear:"
    )
    return (
        f"The regression uses {r2.n:,} {sample.cases}, and drops {number(r2.dropped, '%')} of the "
        f"weighted sample for gaps. Its R² is "
        f"{interval(r2, 'estimate', 3)}."
        + (f" The intervals of {listing(clear)} exclude zero." if len(clear) else "")
    )


def _single(table: pd.DataFrame, statistic: str) -> Any:
    """The statistic's row, if the file has one country and it could be estimated."""
    rows = table[table.statistic == statistic]
    return rows.iloc[0] if len(rows) == 1 and rows.estimate.notna().all() else None


def _clear(row: pd.Series) -> str:
    if pd.isna(row.se):
        return ""
    return (
        ", which cannot be told from zero"
        if row.estimate_low <= 0 <= row.estimate_high
        else ", which is more than sampling error"
    )
