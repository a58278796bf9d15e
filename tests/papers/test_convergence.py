import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from pisalab import NetworkClassifier
from pisalab.papers import convergence


def test_the_recorded_patience_is_the_least_that_keeps_the_best_weights():
    X, y = load_iris(return_X_y=True)
    model = NetworkClassifier(trainer="rp", loss="mse", max_epochs=60, max_fail=60)
    patience = int(convergence.record(model.fit(X, y), accuracy=1)["patience"])
    waits = (60, patience, patience - 1)
    whole, enough, short = (model.set_params(max_fail=n).fit(X, y).best_epoch_ for n in waits)
    assert whole == enough > short
    model.set_params(validation_fraction=0)
    assert np.isnan(convergence.record(model.fit(X, y), accuracy=1)["patience"])


@pytest.mark.parametrize(
    ("lm_cost", "rp_converges", "ending"),
    [
        (30, True, "but 15.0 times the arithmetic of resilient backpropagation."),
        (0.001, True, "and the least arithmetic."),
        (30, False, None),
    ],
)
def test_the_sentence_follows_the_costs(lm_cost, rp_converges, ending):
    columns = ["trainer", "converged", "epochs_needed", "cost_needed"]
    trainers = pd.DataFrame(
        [("lm", True, 5, lm_cost), ("rp", rp_converges, 40, 2)], columns=columns
    )
    runs = trainers.merge(pd.DataFrame({"repeat": [0, 1]}), how="cross")
    costs = convergence.costs(runs.assign(protocol="sound", dataset="iris"))
    opening = "On Iris, Levenberg–Marquardt needs the fewest epochs (5.0),"
    assert costs.sentence("sound", "iris") == (f"{opening} {ending}" if ending else "")
    assert costs.sentence("paper", "iris") == ""
