"""Notebook 09's models: held-out R² on five folds of whole schools, and CPU seconds on one thread."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.tools import cold_cache
from pisalab import cross_predict, load_sample, rivals
from pisalab.datasets.sample import Sample
from pisalab.models.rivals import OPTIONAL
from pisalab.paths import data_folder

READING = """ESCS HOMEPOS HISEI PARED ICTRES CULTPOSS HEDRES JOYREAD SCREADCOMP SCREADDIFF PISADIFF
UNDREM METASUM METASPAM DISCLIMA TEACHSUP DIRINS BELONG GFOFAIL MASTGOAL BSMJ LMINS GRADE ST004D01T
REPEAT""".split()  # noqa: SIM905
WELLBEING = "EUDMO,SWBP,RESILIENCE,COMPETE,WORKMAST,BEINGBULLIED,AGE,WEALTH"


def measure() -> pd.DataFrame:
    """Every model on two tasks, and the network beside regression on the others."""
    tuned_on = {
        "2018 reading, 25 predictors": load_sample(
            "pisa2018-tur", outcome="READ", predictors=READING
        ),
        "The paper's five": load_sample("pisa2015-tur"),
    }
    everyone = rivals(["ridge", "splines", "network", "forest", "boosting", *OPTIONAL])
    rows = [scored(data, sample, everyone, assignments=1) for data, sample in tuned_on.items()]
    rows += [
        scored(data, sample, rivals(["network"]), assignments=1)
        for data, sample in (*others(), *files())
    ]
    return pd.concat(rows)


def scored(data: str, sample: Sample, models: dict[str, Any], assignments: int = 3) -> pd.DataFrame:
    """Each model's CPU seconds, its held-out R², and its gain over the first model."""
    rows = []
    for name, model in models.items():
        with cold_cache():
            start = time.process_time()
            held = cross_predict({name: model}, sample, assignments=assignments, jobs=1)
            rows.append((data, name, time.process_time() - start, held.scores().r2[0]))
    table = pd.DataFrame(rows, columns=["data", "model", "cpu_s", "r2"])
    return table.assign(gain=table.r2 - table.r2[0])


def others() -> Iterator[tuple[str, Sample]]:
    """Other domains and predictors, small tables, and truths in which nothing bends."""
    science = "ESCS,ST004D01T,GRADE,BELONG,ANXTEST,MOTIVAT,EMOSUPS,JOYSCIE,EPIST,TDTEACH,IBTEACH"
    yield "2015 mathematics", load_sample("pisa2015-tur", outcome="MATH", predictors=science)
    sample = load_sample("pisa2018-tur", predictors=WELLBEING)
    yield "2018 science", sample
    for size in (60, 200):
        rows = np.random.default_rng(size).permutation(len(sample.frame)) < size
        yield f"{size} rows of 2018 science", sample.keep(rows, "Drawn")
    for size, r2 in [(60, 0.5), (200, 0.3), (200, 0.9), (5000, 0.3), (60_000, 0.3)]:
        yield f"Linear, {size:,} rows, R² {r2}", linear(size, r2, size)


def linear(size: int, r2: float, seed: Any) -> Sample:
    """A table of eight normal predictors, whose sum explains this share of the outcome."""
    rng = np.random.default_rng(seed)
    names = list("abcdefgh")
    frame = pd.DataFrame(rng.standard_normal((size, 8)), columns=names)
    y = frame.sum(axis=1) * np.sqrt(r2 / 8) + np.sqrt(1 - r2) * rng.standard_normal(size)
    return load_sample(frame.assign(y=y), outcome="y", predictors=names)


def files() -> Iterator[tuple[str, Sample]]:
    """Another cycle and another country, if the data folder has them, and 200 rows of each."""
    for name, outcome, predictors in [
        ("pisa2012_tur_spss.zip", "MATH", "ESCS,ST04Q01,GRADE,ANXMAT,MATHEFF,BELONG,MMINS,PERSEV"),
        (
            "pisa2018_deu.RData",
            "READ",
            "HISEI,PARED,ST004D01T,IMMIG,REPEAT,STUBEHA,SCHSIZE,GCAWARE",
        ),
    ]:
        path = data_folder() / name
        if path.exists():
            sample = load_sample(path, outcome=outcome, predictors=predictors)
            yield name, sample
            rows = np.random.default_rng(0).permutation(len(sample.frame)) < 200
            yield f"200 rows of {name}", sample.keep(rows, "Drawn")
