"""Write data/stand_in.json, the aggregates of Turkey's 2015 file that the stand-in is built from."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import ndtri

from pisalab import read_table
from pisalab.datasets.conventions import DOMAINS, PISA
from pisalab.datasets.published import PREDICTORS

TARGET = Path(__file__).parents[1] / "data" / "stand_in.json"
INDICES = ["ESCS", *PREDICTORS]
VALUE_LABELS = {
    "ST004D01T": ["Female", "Male"],
    "IMMIG": ["Native", "Second-Generation", "First-Generation"],
}
LABELLED = [*INDICES, *VALUE_LABELS, "PV1SCIE", "PV1MATH", "PV1READ"]
SCHOOL_SLICES = 20
STUDENT_SLICES = 200
RAREST_PATTERN = 10  # students; a rarer pattern of missing values is left out


def quantiles(values: pd.Series, count: int) -> list[float]:
    """The means of equal slices of the sorted values, so that none is one student's or school's."""
    slices = np.array_split(np.sort(values.dropna()), count)
    return [round(part.mean(), 3) for part in slices]


def shares(codes: pd.Series) -> list[float]:
    """The share of students in each category, in the order of the codes."""
    return codes.value_counts(normalize=True).sort_index().round(4).tolist()


def sd_of_draws(plausible_values: pd.DataFrame) -> float:
    """The standard deviation of a student's plausible values around their mean."""
    variance = plausible_values.var(axis=1, ddof=0).mean()
    return round(np.sqrt(variance), 2)


def covariances(scores: pd.DataFrame) -> list[list[float]]:
    """The covariance matrix, row by row."""
    return scores.cov().round(4).to_numpy().tolist()


def missing_patterns(is_missing: pd.DataFrame) -> dict[str, int]:
    """How many students lack each common set of variables."""
    incomplete = is_missing[is_missing.any(axis=1)]
    patterns = incomplete.apply(lambda row: " ".join(row.index[row]), axis=1)
    counts = patterns.value_counts()
    return counts[counts >= RAREST_PATTERN].to_dict()


def calibration(frame: pd.DataFrame) -> dict:
    """The distributions, their covariances between and within schools, and the missing values."""
    plausible_values = {domain: frame[PISA[-1].draws(frame, domain)] for domain in DOMAINS}
    variables = frame[INDICES].copy()
    for domain, draws in plausible_values.items():
        variables[domain] = draws.mean(axis=1)

    normal_scores = ndtri((variables.rank() - 0.5) / variables.count())
    school_means = normal_scores.groupby(frame.CNTSCHID).transform("mean")
    schools = frame.groupby("CNTSCHID")

    is_missing = frame[[*INDICES, "IMMIG"]].isna()
    is_incomplete = is_missing.any(axis=1)
    missingness = sm.Logit(is_incomplete, sm.add_constant(frame.PV1SCIE)).fit(disp=False)
    return {
        "schools": schools.ngroups,
        "school_size": quantiles(schools.size(), SCHOOL_SLICES),
        "school_weight": quantiles(schools.W_FSTUWT.mean(), SCHOOL_SLICES),
        "shares": {name: shares(frame[name]) for name in VALUE_LABELS},
        "quantiles": {name: quantiles(variables[name], STUDENT_SLICES) for name in variables},
        "draw_sd": {domain: sd_of_draws(draws) for domain, draws in plausible_values.items()},
        "between": covariances(school_means),
        "within": covariances(normal_scores - school_means),
        "gap_logit": missingness.params.round(5).tolist(),
        "gap_patterns": missing_patterns(is_missing),
        "labels": {name: frame.attrs["labels"][name] for name in LABELLED},
        "value_labels": VALUE_LABELS,
    }


if __name__ == "__main__":
    aggregates = calibration(read_table("pisa2015-tur"))
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in aggregates.items()]
    TARGET.write_text("{\n" + ",\n".join(lines) + "\n}\n")
