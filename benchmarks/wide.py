"""Wide and long tables: CPU seconds on one thread, each from an empty cache.

XGBoost is no dependency of pisalab, and runs if it is installed: ``pip install xgboost``.
Set PISALAB_PEER to the Python of another installed version to time its notebook 09 too.
"""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.contest import scored
from benchmarks.tools import cold_cache, cpu_seconds, reference_rows
from pisalab import load_sample, read_table, rivals

DATA = "pisa2018-tur"
NO_PREDICTORS = ("BOOKID", "CNT", "PV", "SENWT", "STRAT", "UNIT", "W_", "WVAR")  # by their start
LONG_ROWS = 60_000
SCHOOL_ROWS = 40


def measure() -> pd.DataFrame:
    """The models on five folds of 2018 reading's 488 columns, and notebook 09 on 60,000 rows."""
    sample = load_sample(DATA, outcome="READ", predictors=numeric_columns())
    models = rivals(["splines", "network", "boosting"]) | installed_peers()
    wide = scored(f"{len(sample.predictors)} columns", sample, models, assignments=1)

    pythons = {"notebook 09": sys.executable}
    if "PISALAB_PEER" in os.environ:
        pythons["notebook 09, peer"] = os.environ["PISALAB_PEER"]
    rows = [(f"{LONG_ROWS:,} rows", job, long_notebook(python)) for job, python in pythons.items()]
    return pd.concat([wide, pd.DataFrame(rows, columns=["data", "model", "cpu_s"])])


def numeric_columns() -> list[str]:
    """Those that vary and that over half of the students have, without ids, weights and scores."""
    table = read_table(DATA).select_dtypes("number")
    is_usable = (table.notna().mean() > 0.5) & (table.nunique() > 1)
    return [name for name in table.columns[is_usable] if not name.startswith(NO_PREDICTORS)]


def installed_peers() -> dict[str, Any]:
    """XGBoost with the depth, rate and share of predictors of pisalab's boosting, and no tuning."""
    if not find_spec("xgboost"):
        return {}
    from xgboost import XGBRegressor  # optional

    peer = XGBRegressor(
        n_estimators=600,
        max_depth=4,
        learning_rate=0.05,
        colsample_bynode=0.3,
        min_child_weight=20,
        max_bin=64,
        n_jobs=1,
    )
    return {"xgboost": peer}


def long_table() -> pd.DataFrame:
    """Eight predictors of a noisy curved outcome, in schools of 40."""
    X, y = reference_rows(LONG_ROWS, inputs=8)
    table = pd.DataFrame(X, columns=list("abcdefgh"))
    return table.assign(y=y, school=np.arange(LONG_ROWS) // SCHOOL_ROWS)


def long_notebook(python: str) -> float:
    """The CPU seconds of the whole notebook on `long_table`, with its default models and repeats."""
    with TemporaryDirectory() as folder, cold_cache():
        path = Path(folder, "long.csv")
        long_table().to_csv(path, index=False)
        values = {
            "data": str(path),
            "outcome": "y",
            "predictors": "a,b,c,d,e,f,g,h",
            "group": "school",
            "jobs": "1",
        }
        words = ["run", "09", "--out", f"{folder}/run"]
        for name, value in values.items():
            words += ["-p", name, value]
        return cpu_seconds(python, "-m", "pisalab", *words)
