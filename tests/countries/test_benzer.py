import numpy as np
import pandas as pd
import pytest

from pisalab import CountryPanel, NetworkRegressor
from pisalab.countries.heldout import HeldOutErrors
from pisalab.datasets.means import load_means
from pisalab.evaluate.folds import assign_folds
from pisalab.papers import benzer
from pisalab.papers.benzer_search import Search


def planted_search(regression_mse=84, layers=(1, 2, 2), diverged=False):
    """Two searches of three fits. The deep winner of the second has too low an r² to win."""
    fits = {
        "arm": "pooled",
        "repeat": [0, 0, 0, 1, 1, 1],
        "layers": [*layers, *layers],
        "neurons": [1, 1, 2, 1, 1, 2],
        "mse": [50, 100, 200, 90, 60, 300],
        "squared_r": [0.97, 0.9, 0.8, 0.9, 0.93, 0.7],
        "diverged": [False] * 5 + [diverged],
        "stalled": [False, True] * 3,
    }
    regression = pd.DataFrame({"arm": ["pooled"], "mse": regression_mse, "squared_r": 0.94})
    return Search(pd.DataFrame(fits), regression.set_index("arm"), {})


def test_a_search_says_how_its_winners_fare():
    search = planted_search()
    assert "MSE of 55 on the rows" in search.sentence()
    assert "against 84 for regression and 95 for the median network" in search.sentence()
    assert "Over all 2 searches, the winner beats" in search.sentence()
    assert "r² in 1, and has several hidden layers in 1." in search.sentence()
    assert "MSE of 70, and beats regression in 1 of the 2" in search.one_layer_sentence()
    assert planted_search(layers=(2, 3, 3)).one_layer_sentence() == ""
    assert "6 fits, none diverged, and 50% stalled" in search.training_sentence()
    assert "6 fits, 1 diverged" in planted_search(diverged=True).training_sentence()


@pytest.mark.parametrize(
    ("in_sample", "held_out", "obstacle", "advised"),
    [(84, 111, "", True), (40, 111, "", False), (84, 90, "", False), (84, 111, "Quick.", False)],
)
def test_advice_needs_a_lead_that_is_lost(in_sample, held_out, obstacle, advised):
    table = pd.DataFrame({"model": ["carry_forward", "regression", "bayesian"]})
    errors = HeldOutErrors(table.assign(mse=[85, 99, held_out]), "science", 35)
    advice = benzer.advice(planted_search(in_sample), errors, obstacle)
    assert bool(advice) == advised
    assert ("55 against 84" in advice and "is 111, and regression's is 99" in advice) == advised


def test_obstacles():
    assert benzer.obstacle(True, 1) == "The run was quick."
    assert benzer.obstacle(False, 4) == "There are fewer than 5 repeats."
    assert benzer.obstacle(False, 5) == benzer.obstacle(False) == ""


@pytest.mark.parametrize(
    ("won", "ends", "expected"),
    [(15, (-9, -1), "yes"), (11, (-9, 1), "undecided"), (0, (1, 9), "no")],
)
def test_b1(won, ends, expected):
    held = pd.DataFrame(
        [("network", 99, 98, 100), ("bayesian", np.mean(ends), *ends)],
        columns=["model", "minus_regression", "minus_regression_low", "minus_regression_high"],
    )
    wins = pd.Series(np.arange(15) < won)
    assert [v.verdict for v in benzer.network_wins(wins, held, "").verdicts] == [expected] * 2
    openings = {"yes": "A network made", "undecided": "We cannot tell", "no": "Regression beats"}
    assert benzer.network_wins(wins, held, "").verdicts[1].evidence.startswith(openings[expected])
    without_bayesian = benzer.network_wins(wins, held[:1], "")
    assert [v.verdict for v in without_bayesian.verdicts] == [expected, "not tested"]


@pytest.mark.parametrize(
    ("excess", "expected"),
    [((-9, -9), "yes"), ((-9, 0), "partly"), ((0, 0), "undecided"), ((9, 0), "no")],
)
def test_b2(excess, expected):
    pooled = pd.DataFrame(
        {
            "subject": ["science", "science", "science", "reading"],
            "model": ["carry_forward", "regression", "network_average", "regression"],
            "r2": 0.9,
            "minus_carry_forward": [0, *excess, 99],
        }
    )
    pooled["minus_carry_forward_low"] = pooled.minus_carry_forward - 5
    pooled["minus_carry_forward_high"] = pooled.minus_carry_forward + 5
    verdicts = benzer.can_forecast(pooled, "").verdicts
    assert [v.verdict for v in verdicts] == ["not tested", expected]


@pytest.mark.parametrize("layers", [(10,), (10, 10)])
def test_bayesian_regularization_copes_with_the_country_table(layers):
    panel = CountryPanel(load_means(), benzer.SUBJECT, benzer.YEARS, benzer.COUNTRIES)
    X = panel.X.drop(columns="Country code").to_numpy()
    errors = []
    for seed in range(3):
        fold = assign_folds(np.arange(70) // 2, 5, seed)
        predicted = np.empty(70)
        for k in range(5):
            network = NetworkRegressor(layers, trainer="br", random_state=seed)
            network.fit(X[fold != k], panel.y[fold != k])
            predicted[fold == k] = network.predict(X[fold == k])
        errors.append(np.mean((predicted - panel.y) ** 2))
    assert np.median(errors) < 130, errors
