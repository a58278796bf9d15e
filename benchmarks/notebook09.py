"""CPU seconds of notebook 09 on 2018 reading, each from an empty cache.

Set PISALAB_PEER to the Python of another installed version to measure that one beside this one.
"""

import os
import subprocess
import sys

import pandas as pd

from benchmarks.contest import READING
from benchmarks.tools import cold_cache
from pisalab import read_table

DATA = {"data": "pisa2018-tur", "outcome": "READ", "jobs": 1}


def measure() -> pd.DataFrame:
    rows = [("compare_models", len(names), compared(sys.executable, names)) for names in sets()]
    rows += [("notebook", len(names), notebook(sys.executable, names)) for names in sets()[::2]]
    if peer := os.environ.get("PISALAB_PEER"):
        rows.append(("compare_models, peer", 25, compared(peer, READING)))
        rows.append(("notebook, peer", 25, notebook(peer, READING)))
    return pd.DataFrame(rows, columns=["job", "predictors", "cpu_s"])


def sets() -> list[list[str]]:
    """The 25 predictors, and those with 25 and with 75 of the questionnaire's items."""
    items = read_table(DATA["data"]).filter(regex=r"^ST[1-2]\d\dQ").select_dtypes("number")
    answered = items.columns[(items.notna().mean() > 0.8) & (items.nunique() > 2)]
    return [[*READING, *answered[:more]] for more in (0, 25, 75)]


def compared(python: str, predictors: list[str]) -> float:
    call = f"import pisalab; pisalab.compare_models(**{DATA}, predictors={predictors})"
    with cold_cache():
        return cpu_seconds(python, "-c", call)


def notebook(python: str, predictors: list[str]) -> float:
    values = DATA | {"predictors": ",".join(predictors)}
    words = [word for name, value in values.items() for word in ("-p", name, str(value))]
    with cold_cache() as folder:
        return cpu_seconds(python, "-m", "pisalab", "run", "09", *words, "--out", f"{folder}/run")


def cpu_seconds(python: str, *arguments: str) -> float:
    """Of a process and its children. The peer must import its own package, and its own notebooks."""
    own = os.environ | ({} if python == sys.executable else {"PYTHONPATH": ""})
    before = os.times()
    subprocess.run([python, *arguments], env=own, cwd=own["PISALAB_CACHE"], check=True)
    return sum(os.times()[2:4]) - sum(before[2:4])
