"""Each claim's verdicts under seeds 0 to 4, by the authors' method and then by the sound one."""

import subprocess
import sys
from tempfile import TemporaryDirectory

import pandas as pd

from pisalab.papers.aksu import WITH_RAW

NOTEBOOKS = ["04", "05", "06", "07", "11"]  # A1 has no random draw


def measure() -> pd.DataFrame:
    runs = pd.concat(claims(seed) for seed in range(5)).query("judged")
    table = runs.groupby("id")[["reproduced", "holds"]].agg(list)
    flips = table.map(lambda verdicts: {"yes", "no"} <= set(verdicts)).any(axis=1)
    return table.map(", ".join).assign(yes_and_no=flips).reset_index()


def claims(seed: int) -> pd.DataFrame:
    values = ["-p", "seed", str(seed), "-p", "methods", ",".join(WITH_RAW)]
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pisalab", "run", *NOTEBOOKS, *values, "--out", folder]
        subprocess.run(command, check=True, capture_output=True)
        return pd.read_csv(f"{folder}/tables/claims.csv")
