import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from pisalab import NetworkEnsemble, SplineRegressor, load_model, resolve, rivals
from pisalab.models.rivals import built_in

STEM = "09_model_comparison"
pytestmark = pytest.mark.xdist_group("09")


@pytest.fixture(scope="module")
def planted(play):
    """A line and a curve of 0.25 of R² each. The curve differs between schools only."""
    rng, school = np.random.default_rng(0), np.arange(600) // 10
    line, curve = rng.uniform(-1, 1, 600) * 3**0.5, np.linspace(-1, 1, 60)[school] * 3**0.5
    y = 0.4 * line + 0.5 * (curve**2 - 1) / 0.8**0.5 + rng.normal(0, 0.5**0.5, 600)
    frame = pd.DataFrame({"noise": rng.normal(size=600), "line": line, "curve": curve})
    roles = {"outcome": "y", "predictors": "noise,line,curve", "group": "school", "folds": 3}
    given = {"data": frame.assign(y=y, school=school), "models": "splines,network", **roles}
    return lambda **more: play(STEM, **given | {"assignments": 1} | more)


def test_a_planted_curve_is_found_located_and_credited(planted):
    run = planted()
    scores, ladder = run.tables["comparison"].set_index("model"), run.tables["ladder"]
    assert scores.gain_low.network < 0.25 < scores.gain_high.network
    assert ladder.gain.iloc[-1] == pytest.approx(scores.gain.network)
    assert ladder.gain_se.iloc[-1] == pytest.approx(scores.gain_se.network)
    assert run.tables["dependence"].variable.unique().tolist() == ["curve", "line", "noise"]
    for words in ["by enough to matter", "leans most on curve", "differ most where curve is"]:
        assert words in run.text
    errors = ladder.set_index("step").gain_se
    assert errors.pct_change().filter(like="resample groups").item() > 0.1
    assert not re.search("PISA|plausible|dominate|did not answer|Hold out whole", run.text)
    assert {"network_diagram", "training_curve", "predicted_observed"} <= run.figures.keys()


@pytest.mark.parametrize("classify", [False, True])
def test_the_notebooks_models_are_the_built_in_ones(play, pupils, classify):
    frame = pupils.assign(grade=np.where(pupils.grade > 60, "pass", "fail")) if classify else pupils
    given = {"data": frame, "outcome": "grade", "predictors": "hours", "folds": 2, "quick": True}
    run = play(STEM, **given, models="regression")
    assert repr(run.classifiers if classify else run.regressors) == repr(built_in(classify))
    groups = play("10_groups", **given, by="track")
    assert repr(groups.contestants) == repr(rivals(["splines", "network"], classify=classify))


def test_parameters_choose_among_edited_models_and_keep_the_users_own():
    edited = {"splines": SplineRegressor(knots=9), "network": NetworkEnsemble(4), "mine": Ridge()}
    assert list(resolve(STEM, {"data": "stand-in"}).choose(edited)) == ["regression", *edited]
    chosen = resolve(STEM, {"data": "stand-in", "models": "splines,forest"}).choose(edited)
    assert list(chosen) == ["regression", "splines", "forest", "mine"]
    assert chosen["splines"].knots == 9


def test_a_plain_network_is_fitted_and_described_and_a_cut_gives_classes(planted):
    run = planted(hidden=[3], trainer="scg", models="network", cut=[0], group="none")
    assert (
        run.final.fits["network"].model.hidden_layer_sizes == (3,)
        and "layer of 3 TANSIG" in run.text
    )
    assert "ensemble" not in run.text and "ladder" not in run.tables
    rates = run.tables["comparison_classification"].set_index("model")
    assert f"classifies {rates.accuracy.network:.1%}" in run.text
    assert rates.accuracy_gain_low.network > 0 and "importance_classification" in run.tables


def test_noise_gets_no_praise_and_a_typo_gets_a_warning(play, pupils):
    noise = pupils[:40].assign(grade=np.random.default_rng(0).normal(size=40))
    given = {
        "outcome": "grade",
        "predictors": "hours,sleep,track",
        "models": "splines",
        "quick": True,
    }
    text = play(STEM, data=noise, **given).text
    assert "no model clearly beats a constant" in text and "No predictor's values clearly" in text
    typo = pupils.assign(hours=pupils.hours.mask(pupils.index == 5, 625))
    text = play(STEM, data=typo, **given).text
    assert "first in hours" in text and "no verdict" in text and "better" not in text


def test_a_gain_that_comes_from_recognizing_groups_is_called_so(play):
    rng, school = np.random.default_rng(0), np.arange(600) // 30
    badge, level = rng.normal(size=(2, 20))[:, school]
    frame = pd.DataFrame({"badge": badge, "y": level + rng.normal(0, 0.5, 600), "school": school})
    given = {"outcome": "y", "predictors": "badge", "group": "school", "models": "splines"}
    assert "Hold out whole groups" in play(STEM, data=frame, **given, assignments=1).text


def test_only_categories_and_few_groups(play, pupils):
    given = {"outcome": "grade", "predictors": "track", "group": "room", "models": "regression"}
    run = play(STEM, data=pupils.assign(room=pupils.index % 4), **given)
    assert run.held_out.folds == 4 and "4 cross-validation folds that kept groups whole" in run.text


def test_a_text_outcome_with_likert_words_is_classified_and_saved(play):
    rng, words = np.random.default_rng(0), ["Disagree", "Neutral", "Agree"]
    likes, noise = rng.integers(0, 3, (2, 300))
    result = np.where(likes + rng.normal(0, 0.7, 300) > 0.6, "pass", "fail")
    frame = pd.DataFrame(
        {"result": result, "noise": np.take(words, noise), "likes": np.take(words, likes)}
    )
    given = {"outcome": "result", "predictors": "noise,likes", "answers": words}
    run = play(STEM, data=frame, **given, models="network", folds=2, quick=True)
    assert f"holds {np.mean(result == 'pass'):.1%} of the rows" in run.text
    assert "the network leans most on likes" in run.text and "over linear" not in run.text
    assert not re.search("PISA|student|school", run.text)
    table = load_model(run.show.folder).predict(frame)
    assert set(table.predicted[likes == 2]) == {"pass"} and set(table.predicted[likes == 0]) == {
        "fail"
    }
