"""Seconds of each feature in Python, as a command, as a notebook and in the form, at two sizes.

Every job starts from a CSV file of 6,000 or 60,000 students and an empty cache of fits. The command
makes quick runs.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pisalab
from benchmarks.tools import cold_cache, seconds
from pisalab.datasets.standin import generate
from pisalab.evaluate.explain import importance
from pisalab.paths import bundled

ROLES = {"outcome": "READ", "predictors": "ESCS,IMMIG,ST004D01T,SMINS,ENVAWARE,SCIEEFF"}
NOTEBOOKS = ["01", "02", "03", "04", "05", "08", "10", "12", "13", "14", "09"]
Jobs = Iterator[tuple[str, Callable[[], Any]]]


def measure() -> pd.DataFrame:
    table = pd.DataFrame({"usual": timed(1), "tenfold": timed(10)})
    return table.eval("ratio = tenfold / usual").reset_index(names="job")


def timed(copies: int) -> dict[str, float]:
    times = {}
    with cold_cache() as folder:
        file = Path(folder, "students.csv")
        write_students(file, range(copies))
        write_students(file.with_name("target.csv"), range(copies, 2 * copies))
        for jobs in (commands, in_the_form, functions):
            for name, job in jobs(file):
                shutil.rmtree(Path(folder, "fits"), ignore_errors=True)
                times[name] = seconds(job)
    return times


def write_students(file: Path, seeds: range) -> None:
    parts = (generate(seed).eval(f"CNTSCHID = CNTSCHID + {1000 * seed}") for seed in seeds)
    pd.concat(parts).round(4).to_csv(file, index=False)


def commands(file: Path) -> Jobs:
    def command(*words: Any, module: str = "pisalab") -> Callable[[], Any]:
        call = [sys.executable, "-m", module, *map(str, words)]
        return partial(subprocess.run, call, cwd=file.parent, check=True, capture_output=True)

    given = [word for item in (ROLES | {"data": file}).items() for word in ("-p", *item)]
    yield "pisalab variables", command("variables", file)
    further = {"12": ["-p", "printed", "r=0.6"], "14": ["-p", "target", "target.csv"]}
    for number in NOTEBOOKS:
        words = ["run", number, "--quick", *given, *further.get(number, [])]
        yield f"pisalab run {number}", command(*words)
    yield "pisalab predict", command("predict", "runs/default", file, "--out", "predicted.csv")
    yield "pisalab report", command("report", "runs/default/notebooks/*.ipynb")
    notebook = bundled("notebooks") / "08_survey_estimates.ipynb"
    yield "papermill 08", command(notebook, "08.ipynb", *given, module="papermill")


def in_the_form(file: Path) -> Jobs:
    form = pisalab.StudyForm(file.parent)

    def choose_the_file() -> None:
        form.data.value = [file.name]

    def run_08() -> None:
        form.fields["outcome"].value = ROLES["outcome"]
        form.predictors.chosen.value = ROLES["predictors"].split(",")
        for number, tick in form.ticks.items():
            tick.value = number == "08"
        form.monitor.run_button.click()
        form.monitor.thread.join()
        if form.mistake.value:
            raise RuntimeError(form.mistake.value)

    yield "form: choosing the file", choose_the_file
    yield "form: Run, with 08", run_08


def functions(file: Path) -> Jobs:
    shutil.rmtree(file.parent / "tables")
    yield "read_table", partial(pisalab.read_table, file)
    yield "load_sample", partial(pisalab.load_sample, file, **ROLES)
    frame, sample = pisalab.read_table(file), pisalab.load_sample(file, **ROLES)
    yield "normality_table", partial(pisalab.normality_table, frame.filter(like="READ"))
    design = frame.filter(like="READ"), frame.W_FSTUWT, frame.filter(like="W_FSTURWT")
    yield "survey_estimate", partial(pisalab.survey_estimate, mean, *design)
    network = {"network": pisalab.NetworkRegressor()}
    yield "sweep", partial(pisalab.sweep, network, sample, [len(frame) // 4], 20)
    yield "cross_predict", (predict := partial(pisalab.cross_predict, pisalab.rivals(), sample))
    held = predict()
    yield "scores", held.scores
    yield "importance", partial(importance, held, ["regression", "network"])
    classifiers = pisalab.rivals(["network"], classify=True), sample.classes([400, 500])
    yield "cross_predict, classes", (predict := partial(pisalab.cross_predict, *classifiers))
    yield "scores, classes", predict().scores
    yield "predict", partial(pisalab.load_model(file.parent / "runs/default").predict, file)


def mean(scores: np.ndarray, weights: np.ndarray) -> float:
    return scores @ weights / weights.sum()
