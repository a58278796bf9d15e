import numpy as np
import pandas as pd
import pytest

from pisalab import rivals

STEM = "13_explanations"


@pytest.fixture(scope="module")
def pupils():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(-2, 2, (900, 3)), columns=["hours", "sleep", "noise"])
    frame["track"] = rng.choice(["arts", "science"], 900)
    by_track = np.where(frame.track == "arts", 1.5, -1.5)
    grade = 2 * frame.hours + by_track * frame.sleep + rng.normal(size=900)
    roles = {"outcome": "grade", "predictors": "hours,sleep,noise,track"}
    return {"data": frame.assign(grade=grade), "folds": 3, "assignments": 1, **roles}


@pytest.mark.parametrize("more", [{}, {"cut": [0]}, {"select": 3}])
def test_a_planted_effect_and_interaction_are_named(play, pupils, more):
    run = play(STEM, **pupils | more)
    assert run.tables["shap"].variable[0] == "hours"
    assert "predicts more where hours is higher" in run.text
    if "select" not in more:  # which looks for lines, and may leave out half of an interaction
        assert run.tables["gain_sources"].set_index("step").gain_low["interactions"] > 0.05
        assert set(run.tables["interactions"].loc[0, ["first", "second"]]) == {"sleep", "track"}
        assert {"gain_sources", "shap", "interactions"} == run.figures.keys()


def test_one_predictor_has_no_interaction_and_the_models_are_the_built_in_ones(play, pupils):
    run = play(STEM, **pupils | {"predictors": "hours"})
    assert "needs at least two predictors" in run.text
    for name, classify in [("regressors", False), ("classifiers", True)]:
        built_in = rivals(["ridge", "splines", "network"], classify=classify)
        for model in built_in:
            assert repr(getattr(run, name)[model]) == repr(built_in[model])
