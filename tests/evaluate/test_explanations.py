"""SHAP values, interactions, common values and the sources of a gain, against planted answers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from pisalab import (
    NetworkEnsemble,
    NetworkEnsembleClassifier,
    SplineClassifier,
    SplineRegressor,
    cross_predict,
    load_sample,
)
from pisalab.evaluate.shap_values import OTHERS, shap_values
from pisalab.models.fitted import fit

pytestmark = pytest.mark.xdist_group("explanations")
PREDICTORS = ["a", "b", "c", "d", "index", "track"]


def table(truth, rows=2000):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(-2, 2, (rows, 5)), columns=PREDICTORS[:5])
    frame["index"] = frame["index"].mask(rng.random(rows) < 0.1, 0.1372)
    frame["index"] = frame["index"].mask(rng.random(rows) < 0.1, -0.8)
    frame["track"] = rng.choice(["arts", "science"], rows)
    frame["y"] = truth(frame) + rng.normal(size=rows)
    frame["d"] = frame.d.mask(rng.random(rows) < 0.1)
    return frame


def interacting(frame):
    return 2 * frame.a + frame.b * frame.c + 3 * (frame["index"] == 0.1372)


def additive(frame):
    return 2 * frame.a - frame.b + (frame.c + 0.5) ** 2 + (frame.track == "science")


def sample_of(truth, predictors=PREDICTORS):
    return load_sample(table(truth), outcome="y", predictors=predictors)


def held_out(sample):
    splines, network = SplineRegressor, NetworkEnsemble
    if sample.class_names:
        splines, network = SplineClassifier, NetworkEnsembleClassifier
    models = {"smooth": splines(common_values=False), "splines": splines(), "network": network()}
    return cross_predict(models, sample, folds=3, assignments=1, keep=True, jobs=1)


def interactions(held, model, additive, predictors):
    steps = held.gain_sources({"additive": additive, "interactions": model})
    return held.interactions(model, predictors, steps.is_clear("interactions"))


@pytest.fixture(scope="module")
def with_interaction():
    return held_out(sample_of(interacting))


@pytest.fixture(scope="module")
def without_interaction():
    return held_out(sample_of(additive))


@pytest.mark.parametrize("cut", [[], [0], [-1, 1]])
def test_the_networks_values_add_up_to_its_prediction(cut):
    sample = sample_of(interacting).classes(cut)
    fitted = fit(NetworkEnsembleClassifier() if cut else NetworkEnsemble(), sample)
    assert len(fitted.model.common_values_.column) > 0
    X = sample.arrays().X[:80]
    predicted = fitted.outputs(fitted.prepare(X)).reshape(80, -1)[:, -1]
    values = shap_values(fitted, X[:30], X[30:], np.arange(6), seed=0)
    assert values.sum(axis=1) == pytest.approx(predicted[:30] - predicted[30:].mean(), abs=1e-4)


@pytest.mark.parametrize("model", [NetworkEnsemble(), make_pipeline(NetworkEnsemble())])
@pytest.mark.parametrize(("count", "error"), [(4, 1e-4), (6, 0.02)])
def test_the_values_are_those_of_shaps_exact_explainer(model, count, error):
    shap = pytest.importorskip("shap")
    sample = sample_of(interacting, PREDICTORS[-count:])
    fitted = fit(model, sample)
    X = sample.arrays().X
    rows, background = X[:10], X[100:200]
    exact = shap.ExactExplainer(fitted.predict, background)(rows).values
    ours = shap_values(fitted, rows, background, np.arange(count), seed=0)
    assert np.sqrt(np.mean((ours - exact) ** 2)) < error * exact.std()


def test_a_line_has_its_slope_times_the_mean_distance_from_the_mean():
    sample = sample_of(lambda frame: 3 * frame.a - frame.b)
    held = cross_predict({"line": LinearRegression()}, sample, assignments=1, jobs=1)
    rows = held.shap("line", leading=2).table.set_index("variable")
    assert rows.index.tolist() == ["a", "b", OTHERS]
    assert rows.mean_abs[:2].tolist() == pytest.approx([3, 1], rel=0.05)  # of a uniform on ±2
    assert rows.direction[:2].tolist() == pytest.approx([1, -1], abs=0.02)
    assert (rows.mean_abs_low < rows.mean_abs).all()


def test_only_a_clear_effect_that_runs_one_way_gets_a_direction(without_interaction):
    shap = without_interaction.shap("network", rows=600)
    assert shap.table.set_index("variable").direction["c"] > 0.5  # although it falls and then rises
    _, more, less, both = shap.sentence().split(". ")
    assert more.endswith("more where a is higher and where track is “science”")
    assert less.endswith("less where b is higher")
    assert both == "With c, its predictions do not simply rise or fall."


def test_noise_gets_no_direction():
    held = cross_predict({"regression": LinearRegression()}, sample_of(lambda _: 0), jobs=1)
    assert (
        held.shap("regression").sentence() == "No predictor clearly matters to linear regression."
    )


def test_a_planted_interaction_comes_first(with_interaction):
    found = interactions(with_interaction, "network", "splines", PREDICTORS)
    assert found.pairs(3) == [("b", "c")]
    assert found.sentence().startswith("The strongest interaction is that of b with c.")
    curves = with_interaction.pair_dependence("network", "b", "c")
    slopes = {
        level: np.polyfit(rows.value, rows.predicted, 1)[0]
        for level, rows in curves.groupby("level")
    }
    assert slopes == pytest.approx(
        {"Lowest third": -4 / 3, "Middle third": 0, "Highest third": 4 / 3}, abs=0.25
    )


def test_the_strength_is_the_planted_share_for_a_users_estimator():
    sample = sample_of(lambda frame: 2 * frame.a + frame.b * frame.c, ["a", "b", "c"])
    quadratic = make_pipeline(PolynomialFeatures(2), LinearRegression())
    held = cross_predict({"line": LinearRegression(), "mine": quadratic}, sample, jobs=1)
    first = interactions(held, "mine", "line", ["a", "b", "c"]).table.iloc[0]
    assert first.strength_low < 0.25 < first.strength_high  # (4/3)² of 4 × 4/3 + (4/3)²


def test_a_planted_interaction_comes_first_for_classes():
    held = held_out(sample_of(interacting).classes([0]))
    assert interactions(held, "network", "splines", PREDICTORS).pairs(1) == [("b", "c")]


def test_an_additive_truth_has_no_interaction(without_interaction):
    found = interactions(without_interaction, "network", "splines", PREDICTORS)
    assert not found
    assert found.sentence().startswith("We find no interactions")


def test_a_gain_that_comes_from_curves_names_no_interaction():
    models = {"line": LinearRegression(), "splines": SplineRegressor()}
    held = cross_predict(models, sample_of(additive), assignments=1, jobs=1)
    assert "no pair makes up" in interactions(held, "splines", "line", PREDICTORS).sentence()


def test_the_planted_common_value_is_found(with_interaction):
    common = with_interaction.common_values("smooth")
    assert common.table.value.tolist() == [-0.8, 0.1372]
    assert "exactly the value 0.1372" in common.sentence()
    assert common.sentence().endswith("above the smooth curve.")


def test_common_values_on_their_curve_are_not_called_off_it(without_interaction):
    assert without_interaction.common_values("smooth").sentence().startswith("No common value")


def test_each_gain_is_credited_to_its_source(with_interaction, without_interaction):
    steps = {"curves": "smooth", "common values": "splines", "interactions": "network"}
    sources = with_interaction.gain_sources(steps)
    assert sources.table.gain.cumsum().tolist() == pytest.approx(
        with_interaction.scores().r2.tolist()
    )
    assert sources.is_clear("interactions")
    assert sources.advice() == ""
    assert "No further step clearly adds" in without_interaction.gain_sources(steps).sentence()


def test_the_advice_names_the_steps_that_give_most_of_the_gain():
    models = {
        "line": LinearRegression(),
        "splines": SplineRegressor(),
        "network": NetworkEnsemble(),
    }
    held = cross_predict(models, sample_of(additive), folds=3, assignments=1, jobs=1)
    sources = held.gain_sources({"lines": "line", "curves": "splines", "interactions": "network"})
    assert sources.advice().startswith("Add curves to regression before")
    assert sources.sentence().startswith("The model “line” is clearly improved by curves.")
    assert sources.sentence().endswith("There is no clear gain from interactions.")


@pytest.mark.parametrize("model", [LinearRegression(), NetworkEnsemble()], ids=["line", "network"])
def test_a_predictor_that_no_fold_chose_has_no_direction(model):
    sample = sample_of(interacting, ["a", "b", "d"])
    held = cross_predict({"model": model}, sample, folds=2, assignments=1, select=1, jobs=1)
    rows = held.shap("model", rows=100).table.set_index("variable")
    assert rows.direction.a > 0.9
    assert rows.direction[["b", "d"]].isna().all()
