"""What notebook 02 says, and its verdict."""

import numpy as np
import pandas as pd

from pisalab.display import counted, listing, number
from pisalab.findings.claims import Ruling, Verdict, judge, student_obstacle, yes_if
from pisalab.parameters import Settings
from pisalab.studies.normality import STATISTICS

LEVEL = 0.01


def rejected(table: pd.DataFrame) -> pd.Series:
    return (table.ks_p < LEVEL) & (table.shapiro_p < LEVEL)


def tests(table: pd.DataFrame) -> str:
    rows = table[table.protocol == "sound"]
    untested, rows = rows.variable[rows.ks_d.isna()], rows.dropna(subset="ks_d")
    text = f"{listing(untested)} cannot be tested. " if len(untested) else ""
    if rows.empty:
        return text
    far = rows.loc[rows.shapiro_w.idxmin()]
    return (
        f"{text}Both tests reject normality (p < .01) for {rejected(rows).sum()} of "
        f"{counted(len(rows), 'variable')}. "
        f"{far.variable} {'is furthest from normal, with' if len(rows) > 1 else 'has'} W = "
        f"{far.shapiro_w:.3f} and skewness {number(far.skewness, 2)}."
    )


def footnote(table: pd.DataFrame) -> str:
    """The standard errors of skewness and kurtosis depend on n alone, so one sentence holds them."""
    rows = table.dropna(subset="ks_d")
    errors = [
        f"{row.skewness_se:.2f} and {row.kurtosis_se:.2f} at n = {row.n:,}"
        for row in rows[rows.n.isin([rows.n.min(), rows.n.max()])].itertuples()
    ]
    text = (
        f"The SEs of skewness and kurtosis are {', and '.join(dict.fromkeys(errors))}."
        if errors
        else ""
    )
    return " ".join([text, *(f"{note}." for note in rows.note.unique() if note)])


def beside_paper(table: pd.DataFrame) -> str:
    largest = max((table[name] - table[f"{name}_printed"]).abs().max() for name in STATISTICS)
    meaning = " That supports our reading of how the sample was drawn." if largest < 0.005 else ""
    return f"Our {2 * len(table)} statistics differ from the printed ones by at most {largest:.4f}.{meaning}"


def invariance(table: pd.DataFrame) -> str:
    values = table.set_index("method")[STATISTICS]
    changed = values.index[~np.isclose(values, values.loc["none"], equal_nan=True).all(axis=1)]
    return (
        f"{len(values) - len(changed) - 1} of the {len(values) - 1} normalizations leave both "
        f"statistics exactly as "
        f"they "
        f"were{f'; {listing(changed)} does not, because it bends the scale' if len(changed) else ''}. "
        "Shifting and stretching a variable cannot make it normal."
    )


def residuals(table: pd.DataFrame) -> str:
    row = table.iloc[0]
    if pd.isna(row.ks_d):
        return ""
    against = int(row.ks_p < LEVEL) + int(row.shapiro_p < LEVEL)
    mild = abs(row.skewness) < 1 and -1 < row["kurtosis"] < 2
    meaning = (
        " A departure of this size does little harm to a regression's intervals."
        if mild
        else " That is far enough from normal to prefer intervals from resampling, as in notebook "
        "09."
    )
    return (
        f"{['Neither test rejects', 'One test rejects', 'Both tests reject'][against]} normality "
        f"of the residuals, whose "
        f"skewness is {number(row.skewness, 2)} (SE {row.skewness_se:.2f}) and excess kurtosis "
        f"{number(row['kurtosis'], 2)} (SE {row.kurtosis_se:.2f}).{meaning if against else ''}"
    )


def verdicts(settings: Settings, table: pd.DataFrame) -> list[Verdict]:
    def rule(protocol: str) -> Ruling:
        rows = table[table.protocol == protocol]
        return yes_if(rejected(rows).all()), (
            f"Both tests reject for {rejected(rows).sum()} of {len(rows)} variables; W runs from "
            f"{rows.shapiro_w.min():.3f} to {rows.shapiro_w.max():.3f}."
        )

    obstacle = (
        "The variables are not the paper's." if settings.variables else student_obstacle(settings)
    )
    return judge("A1", rule, obstacle) if settings.sample.is_papers else []
