"""Wide and long tables: CPU seconds on one thread, each from an empty cache.

XGBoost is no dependency of pisalab, and runs if it is installed: ``pip install xgboost``.
Set PISALAB_PEER to the Python of another installed version to time it too.
"""

import subprocess
import time
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.tools import (
    cold_cache,
    cpu_seconds,
    environment_of,
    pythons_to_time,
    reference_rows,
)
from pisalab import BoostingRegressor, cross_predict, load_sample, read_table

DATA = "pisa2018-tur"
NO_PREDICTORS = ("BOOKID", "CNT", "PV", "SENWT", "STRAT", "UNIT", "W_", "WVAR")  # by their start
LONG_ROWS = 60_000
LONG_COLUMNS = 8
WIDE_ROWS = 6_000
SCHOOL_ROWS = 40
NOTEBOOK_COLUMNS = 250
QUICK_PAIR = {"models": "regression,network", "quick": "true"}
ONE_MODEL = """
import sys, time
from pisalab import cross_predict, load_sample, rivals
data, name, *columns = sys.argv[1:]
sample = load_sample(data, outcome="READ", predictors=columns)
models = {name: rivals([name])[name]}
start = time.process_time()
held = cross_predict(models, sample, assignments=1, jobs=1)
print(time.process_time() - start, held.scores().r2[0])
"""


def measure() -> pd.DataFrame:
    """The models on five folds of 2018 reading's 488 columns, and notebook 09 on large tables."""
    columns = numeric_columns()
    rows = []
    for version, python in pythons_to_time().items():
        for model in ("splines", "boosting"):
            rows.append({"job": model, "version": version, **one_model(python, model, columns)})
        notebooks = {
            "09, PISA's items": on_items(python, columns[:NOTEBOOK_COLUMNS]),
            "09, measurements": on_synthetic_rows(
                python, WIDE_ROWS, NOTEBOOK_COLUMNS, **QUICK_PAIR
            ),
            "09, long": on_synthetic_rows(python, LONG_ROWS, LONG_COLUMNS),
        }
        for job, cpu_s in notebooks.items():
            rows.append({"job": job, "version": version, "cpu_s": cpu_s})
    if find_spec("xgboost"):
        rows.append({"job": "boosting", "version": "XGBoost", **xgboost_and_its_lead(columns)})
    return pd.DataFrame(rows).sort_values("job", kind="stable")


def one_model(python: str, model: str, columns: list[str]) -> dict[str, float]:
    """A model's CPU seconds and held-out R², in the version that this Python has."""
    with cold_cache() as folder:
        command = [python, "-c", ONE_MODEL, DATA, model, *columns]
        output = subprocess.check_output(command, cwd=folder, env=environment_of(python), text=True)
    cpu_s, r2 = map(float, output.split())
    return {"cpu_s": cpu_s, "r2": r2}


def numeric_columns() -> list[str]:
    """Those that vary and that over half of the students have, without ids, weights and scores."""
    table = read_table(DATA).select_dtypes("number")
    is_usable = (table.notna().mean() > 0.5) & (table.nunique() > 1)
    return [name for name in table.columns[is_usable] if not name.startswith(NO_PREDICTORS)]


def xgboost_and_its_lead(columns: list[str]) -> dict[str, float]:
    """XGBoost with the depth, rate and share of predictors of pisalab's boosting, and no tuning."""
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
    sample = load_sample(DATA, outcome="READ", predictors=columns)
    with cold_cache():
        start = time.process_time()
        cross_predict({"xgboost": peer}, sample, assignments=1, jobs=1)
        cpu_s = time.process_time() - start
        both = {"boosting": BoostingRegressor(), "xgboost": peer}  # its fits are in the cache now
        lead = cross_predict(both, sample, assignments=1).scores("boosting").iloc[-1]
    return {"cpu_s": cpu_s, **lead[["r2", "gain", "gain_low", "gain_high"]]}


def on_synthetic_rows(python: str, n_rows: int, n_columns: int, **values: str) -> float:
    """The notebook's CPU seconds on continuous predictors of a noisy outcome, in schools of 40."""
    X, y = reference_rows(n_rows, inputs=n_columns)
    names = [f"x{number}" for number in range(n_columns)]
    table = pd.DataFrame(X, columns=names).assign(y=y, school=np.arange(n_rows) // SCHOOL_ROWS)
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        table.to_csv(path, index=False)
        study = {"data": str(path), "outcome": "y", "predictors": ",".join(names)}
        return notebook(python, **study, group="school", **values)


def on_items(python: str, columns: list[str]) -> float:
    """The notebook's CPU seconds on these columns of 2018, which mostly have a few answers each."""
    return notebook(python, data=DATA, outcome="READ", predictors=",".join(columns), **QUICK_PAIR)


def notebook(python: str, **values: str) -> float:
    """The CPU seconds of notebook 09 with these parameters, in one process."""
    words = ["run", "09", "-p", "jobs", "1"]
    for name, value in values.items():
        words += ["-p", name, value]
    with cold_cache():
        return cpu_seconds(python, "-m", "pisalab", *words)
