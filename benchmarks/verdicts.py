"""Each claim's verdicts under seeds 0 to 4, by the authors' method and then by the sound one."""

import subprocess
import sys
from tempfile import TemporaryDirectory

import pandas as pd

from pisalab.papers.aksu import WITH_RAW

NOTEBOOKS = ["04", "05", "06", "07", "11"]  # A1 has no random draw
SEEDS = range(5)


def measure() -> pd.DataFrame:
    """A row for each claim, with its verdicts and whether a seed turns a yes into a no."""
    runs = pd.concat(claims(seed) for seed in SEEDS)
    judged = runs[runs.judged]
    verdicts = judged.groupby("id")[["reproduced", "holds"]].agg(list)
    table = verdicts.map(", ".join)
    table["yes_and_no"] = verdicts.map(has_yes_and_no).any(axis=1)
    return table.reset_index()


def has_yes_and_no(verdicts: list[str]) -> bool:
    """Whether two of these verdicts contradict each other."""
    return "yes" in verdicts and "no" in verdicts


def claims(seed: int) -> pd.DataFrame:
    """The table of claims from a run with this seed."""
    values = ["-p", "seed", str(seed), "-p", "methods", ",".join(WITH_RAW)]
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pisalab", "run", *NOTEBOOKS, *values, "--out", folder]
        subprocess.run(command, check=True, capture_output=True)
        return pd.read_csv(f"{folder}/tables/claims.csv")
