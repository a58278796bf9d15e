"""Seconds of whole commands. PISALAB_PEER names the Python of another version to set beside this."""

import subprocess
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.tools import cold_cache, environment_of, pythons_to_time, seconds

PAPER_ROUNDS = 3  # in which the versions take turns


def measure() -> pd.DataFrame:
    pythons = pythons_to_time()
    rows = []
    for version, python in pythons.items():
        with cold_cache():
            rows.append(("default, cold", version, run_seconds(python)))
            rows.append(("default, from the cache", version, run_seconds(python)))
    for _ in range(PAPER_ROUNDS):
        for version, python in pythons.items():
            rows.append(("the study of docs/paper.md, cold", version, paper_seconds(python)))
    times = pd.DataFrame(rows, columns=["run", "version", "seconds"])
    summary = times.groupby(["run", "version"]).seconds.agg(["median", "min", "max"])
    return summary.reset_index()


def run_seconds(python: str, *arguments: str) -> float:
    """The seconds of `pisalab run` with this Python's pisalab, in the folder of the cache."""
    command = [python, "-m", "pisalab", "run", *arguments]
    environment = environment_of(python)
    folder = environment["PISALAB_CACHE"]
    options = {"cwd": folder, "env": environment, "check": True, "capture_output": True}
    return seconds(partial(subprocess.run, command, **options))


def paper_seconds(python: str) -> float:
    with cold_cache() as folder:
        Path(folder, "paper.yaml").write_text(study_of_the_manual())
        return run_seconds(python, "01", "02", "08", "09", "10", "-f", "paper.yaml")


def study_of_the_manual() -> str:
    """The parameter file that docs/paper.md shows."""
    page = (Path(__file__).parents[1] / "docs" / "paper.md").read_text("utf-8")
    _, _, rest = page.partition("```yaml\n")
    return rest.partition("```")[0]
