"""A whole fit of ten neurons on 1,500 rows, on one thread, scored on 20,000 new rows."""

import warnings
from functools import partial

import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from benchmarks.tools import reference_rows, seconds
from pisalab import NetworkRegressor

MODELS = {
    "pisalab": partial(NetworkRegressor, validation_fraction=0.2),
    "MLPRegressor, L-BFGS": partial(
        MLPRegressor, hidden_layer_sizes=(10,), activation="tanh", solver="lbfgs"
    ),
    "MLPRegressor, Adam": partial(
        MLPRegressor, hidden_layer_sizes=(10,), activation="tanh", early_stopping=True
    ),
}


def measure() -> pd.DataFrame:
    """Each model's median time and mean R² over 40 samples."""
    test = reference_rows(20_000, seed=1000)
    rows = []
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for seed in range(40):
            for name, build in MODELS.items():
                model = build(random_state=seed)
                time = seconds(partial(model.fit, *reference_rows(1500, seed=seed)))
                rows.append({"model": name, "ms": 1000 * time, "r2": model.score(*test)})
    groups = pd.DataFrame(rows).groupby("model", sort=False, as_index=False)
    table = groups.agg(ms=("ms", "median"), r2=("r2", "mean"), r2_se=("r2", "sem"))
    table["times ours"] = table.ms / table.ms[0]
    return table
