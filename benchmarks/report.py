"""Seconds of whole commands. PISALAB_PEER names the Python of another version to set beside this."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import pandas as pd

from benchmarks.tools import cold_cache, environment_of, seconds

RUNS = {
    "default, cold": [],
    "default, from the cache": [],
    "the study of docs/paper.md, cold": ["01", "02", "08", "09", "10", "-f", "paper.yaml"],
    "a misspelt parameter": ["-p", "contry", "X"],
}


def measure() -> pd.DataFrame:
    table = pd.DataFrame({"run": list(RUNS), "ours": timed(sys.executable)})
    if peer := os.environ.get("PISALAB_PEER"):
        table = table.assign(peer=timed(peer)).eval("times_faster = peer / ours")
    return table


def timed(python: str) -> list[float]:
    """The seconds of each run with this Python's pisalab."""
    times = []
    with cold_cache() as folder:
        Path(folder, "paper.yaml").write_text(study_of_the_manual())
        for name, arguments in RUNS.items():
            if name.endswith("cold"):
                cache = mkdtemp(dir=folder)
            own = environment_of(python) | {"PISALAB_CACHE": cache}
            command = [python, "-m", "pisalab", "run", *arguments]
            is_valid = "misspelt" not in name
            options = {"cwd": folder, "env": own, "check": is_valid, "capture_output": True}
            times.append(seconds(partial(subprocess.run, command, **options)))
    return times


def study_of_the_manual() -> str:
    """The parameter file that docs/paper.md shows."""
    page = (Path(__file__).parents[1] / "docs" / "paper.md").read_text("utf-8")
    _, _, rest = page.partition("```yaml\n")
    return rest.partition("```")[0]
