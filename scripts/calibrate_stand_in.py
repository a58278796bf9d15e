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

INDICES = ["ESCS", *PREDICTORS]
CODES = {
    "ST004D01T": ["Female", "Male"],
    "IMMIG": ["Native", "Second-Generation", "First-Generation"],
}


def quantiles(values: pd.Series, count: int) -> list[float]:
    """The means of equal slices of the sorted values, so that none is one student's or school's."""
    return [round(part.mean(), 3) for part in np.array_split(np.sort(values.dropna()), count)]


def calibration(frame: pd.DataFrame) -> dict:
    draws = {name: frame[PISA[-1].draws(frame, name)] for name in DOMAINS}
    values = frame[INDICES].assign(**{name: pv.mean(axis=1) for name, pv in draws.items()})
    scores = ndtri((values.rank() - 0.5) / values.count())
    school_means = scores.groupby(frame.CNTSCHID).transform("mean")
    gaps, schools = frame[[*INDICES, "IMMIG"]].isna(), frame.groupby("CNTSCHID")
    patterns = (
        gaps[gaps.any(axis=1)].apply(lambda row: " ".join(row.index[row]), axis=1).value_counts()
    )
    logit = sm.Logit(gaps.any(axis=1), sm.add_constant(frame.PV1SCIE)).fit(disp=False)
    return {
        "schools": schools.ngroups,
        "school_size": quantiles(schools.size(), 20),
        "school_weight": quantiles(schools.W_FSTUWT.mean(), 20),
        "shares": {
            n: frame[n].value_counts(normalize=True).sort_index().round(4).tolist() for n in CODES
        },
        "quantiles": {name: quantiles(values[name], 200) for name in values},
        "draw_sd": {
            name: round(np.sqrt(0.9 * pv.var(axis=1).mean()), 2) for name, pv in draws.items()
        },
        "between": school_means.cov().round(4).to_numpy().tolist(),
        "within": (scores - school_means).cov().round(4).to_numpy().tolist(),
        "gap_logit": logit.params.round(5).tolist(),
        "gap_patterns": patterns[patterns >= 10].to_dict(),
        "labels": {
            n: frame.attrs["labels"][n] for n in [*INDICES, *CODES, "PV1SCIE", "PV1MATH", "PV1READ"]
        },
        "value_labels": CODES,
    }


if __name__ == "__main__":
    model = calibration(read_table("pisa2015-tur"))
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in model.items())
    (Path(__file__).parents[1] / "data" / "stand_in.json").write_text(f"{{\n{lines}\n}}\n")
