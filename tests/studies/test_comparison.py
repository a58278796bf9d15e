import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

from pisalab import InputError, compare_models, resolve
from pisalab.studies import crossfit, prepare
from pisalab.studies.comparison import Comparison
from pisalab.studies.repeats import seed_for

SMALL = {
    "outcome": "y",
    "predictors": "line,curve,noise",
    "group": "school",
    "weight": "w",
    "folds": 3,
    "assignments": 1,
    "jobs": 1,
}


@pytest.fixture(scope="module")
def planted():
    """A line and a curve that are each worth 0.25 of R²."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        rng.uniform(-1, 1, (900, 3)) * np.sqrt(3), columns=["line", "curve", "noise"]
    )
    y = (
        0.5 * frame.line
        + 0.5 * (frame.curve**2 - 1) / np.sqrt(0.8)
        + np.sqrt(0.5) * rng.standard_normal(900)
    )
    return frame.assign(y=y, school=np.arange(900) // 20, w=rng.uniform(1, 3, 900))


def test_a_planted_curve_is_found_and_located(save, planted):
    study = Comparison(resolve("09", SMALL | {"data": save(planted), "cut": 0}))
    scores = study.scores().set_index("model")
    assert scores.gain_low.network < 0.25 < scores.gain_high.network
    assert (
        abs(scores.over_splines.network) < 0.03
        and scores.gain.drop(["constant", "regression"]).min() > 0.12
    )
    loss = study.importance().set_index(["model", "variable"]).loss
    assert (
        loss["network", "curve"] > 0.35
        and max(abs(loss["regression", "curve"]), abs(loss["network", "noise"])) < 0.03
    )
    curve = study.dependence().query("model == 'network' and variable == 'curve'")
    assert np.corrcoef(curve.predicted, curve.value**2)[0, 1] > 0.97
    assert study.ladder().gain.iloc[-1] == pytest.approx(scores.gain.network)
    classified = study.classification().set_index("model")
    assert classified.accuracy_gain_low.network > 0 and classified.auc.network > 0.78


def test_regression_matches_scikit_learns_cross_validation_and_any_estimator_can_join(
    save, planted
):
    table = compare_models({"mine": LinearRegression()}, data=save(planted), **SMALL).set_index(
        "model"
    )
    folds = PredefinedSplit(prepare.folds(planted.school.to_numpy(), 3, seed_for(0, 0)))
    predicted = cross_val_predict(
        LinearRegression(),
        planted[["line", "curve", "noise"]],
        planted.y,
        cv=folds,
        params={"sample_weight": planted.w},
    )
    assert table.r2[["regression", "mine"]].tolist() == pytest.approx(
        [r2_score(planted.y, predicted, sample_weight=planted.w)] * 2
    )
    with pytest.raises(InputError, match="takes no weights"):
        compare_models({"neighbours": KNeighborsRegressor()}, data=save(planted), **SMALL)


def test_held_out_outcomes_change_no_model(save, planted):
    settings = resolve(
        "09",
        SMALL
        | {"data": save(planted.mask(np.eye(900, 6, dtype=bool) & (planted.columns == "line")))},
    )
    design = settings.sample.design()
    held = prepare.folds(design.groups, 3, seed_for(0, 0)) == 0
    [before], [after] = (
        crossfit.cross_predict([design._replace(y=y)], settings)
        for y in (design.y, design.y + 50 * held)
    )
    for name, predicted in before.predicted.items():
        assert np.array_equal(predicted[0, held], after.predicted[name][0, held]), name
        assert not np.array_equal(predicted[0, ~held], after.predicted[name][0, ~held]), name


def test_rotated_forms_are_imputed_and_cannot_be_deleted_listwise(save, planted):
    rotated = planted.assign(
        **{
            name: planted[name].mask(planted.index % 3 == i)
            for i, name in enumerate(["line", "curve", "noise"])
        }
    )
    values = SMALL | {"data": save(rotated)}
    assert compare_models(**values).set_index("model").gain_low.network > 0
    with pytest.raises(InputError, match=r"only 0 rows.*forms rotate"):
        resolve("09", values | {"listwise": True})


def test_only_categories_and_few_groups(save, pupils):
    values = {
        "data": save(pupils.assign(room=pupils.index % 4)),
        "outcome": "grade",
        "predictors": "track",
        "group": "room",
    }
    study = Comparison(resolve("09", values | {"assignments": 1, "jobs": 1}))
    assert study.settings.folds == 4 and abs(study.scores().set_index("model").gain.splines) < 0.02


def test_pass_or_fail_is_labelled_for_each_plausible_value(save, students):
    values = {
        "data": save(students, "a.parquet"),
        "cut": 425,
        "quick": True,
        "folds": 2,
        "assignments": 1,
        "jobs": 1,
    }
    first, second = Comparison(resolve("09", values)).classified
    assert np.array_equal(first.y, students.PV1SCIE > 425) and np.array_equal(
        second.y, students.PV2SCIE > 425
    )
