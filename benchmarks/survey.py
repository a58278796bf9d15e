"""CPU seconds of notebook 08 on 20 countries, and of 01 with 25 predictors, each from a cold cache.

Set PISALAB_PEER to the Python of another installed version to measure that one beside this one.
The runs on one country and on one predictor show what any run costs. Each figure is a median of
five turns. Keep the machine idle: under load, version 0.1 wastes CPU in threads that wait.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.notebook09 import cpu_seconds
from benchmarks.tools import cold_cache
from pisalab.datasets.standin import generate

TURNS = 5


def measure() -> pd.DataFrame:
    versions = {"this": sys.executable, "peer": os.environ.get("PISALAB_PEER")}
    students, rng = generate(), np.random.default_rng(0)
    students.attrs, names = {}, [f"x{i}" for i in range(25)]
    answers = pd.DataFrame(rng.normal(size=(len(students), 25)), students.index, names)
    wide = students.join(answers.mask(rng.random(answers.shape) < 0.05))
    cases = {
        "08, 1 country": ("08", students, []),
        "08, 20 countries": (
            "08",
            pd.concat(students.assign(CNT=f"C{i:02}") for i in range(20)),
            [],
        ),
        "01, 1 predictor": ("01", wide, ["-p", "predictors", names[0]]),
        "01, 25 predictors": ("01", wide, ["-p", "predictors", ",".join(names)]),
    }
    rows = []
    with TemporaryDirectory() as folder:
        for case, (notebook, frame, more) in cases.items():
            frame.to_parquet(file := Path(folder, "students.parquet"), index=False)
            arguments = [notebook, "-p", "data", str(file), *more]
            for _ in range(TURNS):
                taken = {name: _cpu(py, arguments) for name, py in versions.items() if py}
                rows.append({"run": case} | taken)
    table = pd.DataFrame(rows).groupby("run", sort=False, as_index=False).median()
    return table.assign(ratio=table.peer / table.this) if "peer" in table else table


def _cpu(python: str, arguments: list[str]) -> float:
    with cold_cache():
        return cpu_seconds(python, "-m", "pisalab", "run", *arguments, "--out", "run")
