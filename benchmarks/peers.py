"""The network beside CatBoost and EBM on eight real tasks: one assignment of five folds, one thread.

The peers are no dependencies of pisalab. Each runs if it is installed:
``pip install catboost interpret-core``.
"""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.pipeline import make_pipeline

from benchmarks.contest import READING, WELLBEING, scored
from pisalab import load_sample, rivals
from pisalab.datasets.sample import Sample
from pisalab.models.common_values import CommonValues
from pisalab.paths import data_folder


class Task(NamedTuple):
    """An outcome and its predictors, in a registered data set or in a file of the data folder."""

    data: str
    outcome: str
    predictors: str = ""


#: The network's settings were chosen with these in view.
TUNED_ON = {
    "2018 reading, 25 predictors": Task("pisa2018-tur", "READ", ",".join(READING)),
    "2015 science, the paper's five": Task("pisa2015-tur", "SCIE"),
    "2018 science, 12 attitudes": Task(
        "pisa2018-tur", "SCIE", f"{WELLBEING},GFOFAIL,EMOSUPS,PERCOMP,PERCOOP"
    ),
    "2012 mathematics": Task(
        "pisa2012_tur_spss.zip", "MATH", "ESCS,ST04Q01,GRADE,ANXMAT,MATHEFF,BELONG,MMINS,PERSEV"
    ),
}
#: These were named beforehand, and scored only when the settings were final.
UNTOUCHED = {
    "2015 reading": Task(
        "pisa2015-tur",
        "READ",
        "ESCS,ST004D01T,GRADE,BELONG,ANXTEST,MOTIVAT,EMOSUPS,COOPERATE,CPSVALUE,CULTPOSS,HEDRES,LMINS",
    ),
    "2018 mathematics, computers": Task(
        "pisa2018-tur",
        "MATH",
        "ESCS,ST004D01T,MMINS,ENTUSE,HOMESCH,USESCH,INTICT,COMPICT,AUTICT,SOIAICT",
    ),
    "2018 reading, Germany": Task(
        "pisa2018_deu.RData",
        "READ",
        "HISEI,PARED,ST004D01T,IMMIG,REPEAT,GCSELFEFF,GCAWARE,PERSPECT,COGFLEX,RESPECT",
    ),
    "TIMSS 2019 mathematics": Task(
        "TIMSS19_bsgturm7.rda",
        "MATH",
        "ITSEX,BSDAGE,BSBGHER,BSBGSSB,BSBGSB,BSBGSLM,BSBGICM,BSBGDML,BSBGSCM,BSBGSVM",
    ),
}


def samples(tasks: dict[str, Task]) -> Iterator[tuple[str, Sample]]:
    """Each task's sample. A task whose file is not in the data folder is left out."""
    for name, task in tasks.items():
        is_file = "." in task.data
        data = data_folder() / task.data if is_file else task.data
        if is_file and not data.exists():
            continue
        roles = {"predictors": task.predictors} if task.predictors else {}
        yield name, load_sample(data, outcome=task.outcome, **roles)


class WithCommonValues(TransformerMixin, BaseEstimator):
    """Gives a peer the same common values that the network chooses among."""

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        """Find them in the training rows."""
        self.common_values_ = CommonValues.find(X)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """The columns, and then a 0/1 column for each common value."""
        return np.hstack([X, self.common_values_.indicators(X)])


def installed_peers() -> dict[str, Any]:
    """CatBoost and EBM, as far as they are installed."""
    peers = {}
    if find_spec("catboost"):
        from catboost import CatBoostRegressor  # optional

        peers["catboost"] = CatBoostRegressor(
            iterations=800,
            depth=5,
            learning_rate=0.03,
            rsm=0.3,
            random_state=0,
            thread_count=1,
            verbose=False,
            allow_writing_files=False,
        )
        peers["catboost_common"] = make_pipeline(WithCommonValues(), clone(peers["catboost"]))
    if find_spec("interpret"):
        from interpret.glassbox import ExplainableBoostingRegressor  # optional

        peers["ebm"] = ExplainableBoostingRegressor(outer_bags=2, n_jobs=1)
    return peers


def measure() -> pd.DataFrame:
    """Each model's held-out R² and CPU seconds on each task, and their means over the tasks."""
    models = {"network": rivals()["network"]} | installed_peers()
    tasks = samples(TUNED_ON | UNTOUCHED)
    scores = pd.concat(scored(name, sample, models, assignments=1) for name, sample in tasks)
    table = scores.pivot_table(["r2", "cpu_s"], "data", "model", sort=False)
    table.columns = [f"{model}_{figure}" for figure, model in table.columns]
    table.loc["Mean"] = table.mean()
    return table.reset_index()
