"""Notebook 08's pooled linear regression: 10 plausible values × 81 weightings, five predictors."""

import pandas as pd

from benchmarks.tools import medians
from pisalab import resolve
from pisalab.stats.survey import Regressions, estimate, fay


def measure() -> pd.DataFrame:
    sample = resolve("08_survey_estimates", {}).sample
    frame = sample.frame.dropna(subset=sample.predictors)
    X, draws = frame[sample.predictors].to_numpy(), frame[sample.roles.outcome].to_numpy().T
    weightings = fay(
        frame[sample.roles.weight].to_numpy(), frame[sample.roles.replicates].to_numpy()
    )

    def pooled() -> pd.DataFrame:
        model = Regressions(X)
        return estimate(lambda y, W: dict(enumerate(model.linear(y, W)[0])), draws, weightings)

    return pd.DataFrame({"rows": len(X), "seconds": medians({"pooled": pooled}).values()})
