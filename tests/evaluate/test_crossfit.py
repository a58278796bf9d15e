import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from pisalab import InputError, compare_models, cross_predict, load_sample, rivals
from pisalab.evaluate import explain
from pisalab.models.rivals import built_in
from pisalab.stats.cross_validation import design_df, held_out_estimates
from pisalab.stats.metrics import average
from pisalab.stats.survey import bootstrap

ROLES = {"outcome": "y", "predictors": "line,curve,noise", "group": "school", "weight": "w"}
SMALL = {"folds": 3, "assignments": 1, "jobs": 1}
LINE = rivals(["regression"])


@pytest.fixture(scope="module")
def planted():
    """A line and a curve that are each worth 0.25 of R²."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(-1, 1, (900, 3)) * 3**0.5, columns=["line", "curve", "noise"])
    y = 0.5 * frame.line + 0.5 * (frame.curve**2 - 1) / 0.8**0.5 + rng.normal(0, 0.5**0.5, 900)
    return frame.assign(y=y, school=np.arange(900) // 20, w=rng.uniform(1, 3, 900))


def contest(frame, models=LINE, roles=(), **options):
    return cross_predict(models, load_sample(frame, **ROLES | dict(roles)), **SMALL | options)


def test_a_model_without_a_predictor_is_that_of_a_sample_without_it(planted):
    models = {"all": LinearRegression(), "fewer": LinearRegression()}
    held = contest(planted, models, without={"fewer": [0]})
    fewer = contest(planted, models, roles={"predictors": "curve,noise"})
    assert held.predicted["fewer"] == pytest.approx(fewer.predicted["all"])
    assert held.scores("fewer").gain[0] == pytest.approx(0.25, abs=0.05)
    with pytest.raises(InputError, match="without cannot be combined"):
        contest(planted, models, without={"fewer": [0]}, select=1)


def test_unequal_weights_are_not_taken_for_mistyped_values(planted):
    heavy_school = planted.assign(w=np.where(planted.school == 0, 60.0, 1.0))
    assert not contest(heavy_school).context.outliers
    mistyped = planted.assign(y=planted.y.mask(planted.index == 5, 80.0))
    warning = contest(mistyped.assign(w=1.0)).context.outliers
    assert re.search("where [89]% is usual", warning)  # the χ² distribution gives 8.45%


def test_regression_matches_scikit_learn_and_any_estimator_can_join(planted):
    given = {"data": planted, "models": "constant", **ROLES, **SMALL}
    table = compare_models({"mine": LinearRegression()}, **given).set_index("model")
    X, folds = planted[["line", "curve", "noise"]], PredefinedSplit(contest(planted).fold_of_row[0])
    theirs = cross_val_predict(
        LinearRegression(), X, planted.y, cv=folds, params={"sample_weight": planted.w}
    )
    r2 = metrics.r2_score(planted.y, theirs, sample_weight=planted.w)
    assert table.r2[["regression", "mine"]].tolist() == pytest.approx([r2, r2])
    with pytest.raises(InputError, match="assignments"):
        compare_models(asignments=1)


def test_held_out_outcomes_change_no_model_and_no_tuning(planted):
    frame, models = (
        planted[:200].assign(line=planted.line.mask(planted.index % 9 == 0)),
        built_in(),
    )
    before = contest(frame, models, folds=2)
    held = before.fold_of_row[0] == 0
    after = contest(frame.assign(y=frame.y + 50 * held * frame.noise), models, folds=2)
    for name in models:
        same = before.predicted[name][0, 0] == after.predicted[name][0, 0]
        assert same[held].all() and not same[~held].all(), name


def test_one_fit_to_all_draws_is_scored_against_each(students):
    sample = load_sample(students, predictors="ESCS,IMMIG")
    together, apart = (cross_predict(LINE, sample, **SMALL, each_draw=e) for e in (False, True))
    predicted = together.predicted["regression"]
    assert predicted[0] == pytest.approx(apart.predicted["regression"].mean(axis=0))
    draws = students.filter(regex=r"PV\d+SCIE").to_numpy().T
    each = [metrics.r2_score(y, predicted[0, 0], sample_weight=students.W_FSTUWT) for y in draws]
    assert together.scores().r2[0] == pytest.approx(np.mean(each))
    assert np.array_equal(
        cross_predict(rivals(["constant"], classify=True), sample.classes(425), **SMALL).y,
        draws > 425,
    )


def test_a_predictor_with_draws_gets_a_fit_for_each(students):
    held = cross_predict(LINE, load_sample(students, predictors="READ"), **SMALL, keep=True)
    assert held.each_draw and list(held.fitted["regression"][-1].columns) == ["PV10READ"]


def test_a_typo_gives_no_impossible_gain_and_is_pointed_out(planted):
    frame = planted[:200].assign(y=lambda t: t.line + 0.3 * t.noise.to_numpy()[::-1])
    assert not contest(frame).compare().cautions()
    frame.loc[7, "line"] = 500
    held = contest(frame, rivals(["network"]))
    assert "first in line" in held.compare().cautions()[0]
    assert held.scores().gain.max() < 1.2 and held.scores().r2_high.max() <= 1


def test_a_copy_of_the_outcome_is_refused(planted):
    with pytest.raises(InputError, match="noise copies the outcome"):
        contest(planted.assign(noise=(10 * planted.y + 3).round(1)))
    codes = np.digitize(planted.y, [-0.5, 0.5])
    words = planted.assign(y=np.take(["a", "b", "c"], codes), noise=np.take(["y", "x", "z"], codes))
    with pytest.raises(InputError, match="noise copies the outcome"):
        contest(words, rivals(["regression"], classify=True))
    points = planted.assign(y=10.0 * codes, noise=np.take(["low", "mid", "high"], codes))
    with pytest.raises(InputError, match="noise copies the outcome"):
        contest(points)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_copy_of_the_schools_means_is_refused(planted, weighted):
    weight = planted.w if weighted else 1 + 0 * planted.w
    sums = (
        pd.DataFrame({"y": planted.y * weight, "w": weight})
        .groupby(planted.school)
        .transform("sum")
    )
    with pytest.raises(InputError, match="noise copies the groups' means"):
        contest(planted.assign(noise=(50 + 10 * sums.y / sums.w).round(2)))
    assert (
        contest(planted.assign(noise=planted.groupby("school").line.transform("mean"))).folds == 3
    )


def test_a_typo_withholds_the_verdict_on_classes_too(planted):
    def accuracy(frame):
        sample = load_sample(frame, **ROLES).classes(0)
        return cross_predict(rivals(["splines"], classify=True), sample, **SMALL).classification()

    assert not accuracy(planted.assign(noise=np.exp(planted.noise))).cautions()
    result = accuracy(planted.assign(line=planted.line.mask(planted.index == 7, 4500)))
    assert "first in line" in result.cautions()[0] and "no verdict" in result.sentence("splines")


def test_a_class_that_is_hardly_found_puts_the_roc_area_first(planted):
    sample = load_sample(planted, **ROLES).classes(planted.y.quantile(0.92))
    held = cross_predict(rivals(["regression"], classify=True), sample, **SMALL)
    text = held.classification().sentence("regression")
    assert text.startswith("Logistic regression ranks the rows with a ROC area of")
    assert f"finds only {held.scores().sensitivity[0]:.1%} of the class “Above" in text


def test_rotated_forms_are_filled_and_a_kept_pipeline_reads_raw_columns(planted):
    gaps = {n: planted[n].mask(planted.index % 3 == i) for i, n in enumerate(planted.columns[:2])}
    frame = planted.assign(**gaps, noise=np.where(planted.noise > 0, "up", "down"))
    held = contest(frame, rivals(["splines"]), keep=["splines"])
    rows = held.fold_of_row[0] == 1
    assert held.scores().gain_low[1] > 0 and list(held.fitted) == ["splines"]
    assert held.fitted["splines"][1].predict(frame[rows]) == pytest.approx(
        held.predicted["splines"][0, 0, rows]
    )


def test_r2_splits_into_its_parts_between_and_within_groups(planted):
    level = planted.groupby("school").noise.transform("first")
    held = contest(
        planted.assign(noise=level, y=level + planted.curve), roles={"predictors": "noise"}
    )
    row = held.between_and_within().table.iloc[0]
    assert row.r2_between > 0.9 and abs(row.r2_within) < 1e-9
    assert row.share_between * row.r2_between == pytest.approx(held.scores().r2[0])


@pytest.mark.parametrize("cuts", [[0], [-0.5, 0.5]])
def test_the_scores_of_classes_are_scikit_learns(planted, cuts):
    sample = load_sample(planted, **ROLES).classes(cuts)
    held = cross_predict(rivals(["constant"], classify=True), sample, **SMALL)
    y, chances, weights = (
        1 * held.y[0],
        held.predicted["regression"][0, 0],
        {"sample_weight": planted.w},
    )
    called, mean = chances.argmax(axis=1), "binary" if len(cuts) == 1 else "macro"
    matrix = metrics.confusion_matrix(y, called, normalize="all", **weights)
    specificity = [metrics.recall_score(y != k, called != k, **weights) for k in range(len(matrix))]
    theirs = {
        "accuracy": metrics.accuracy_score(y, called, **weights),
        "majority": matrix.sum(axis=1).max(),
        "kappa": metrics.cohen_kappa_score(y, called, **weights),
        "sensitivity": metrics.recall_score(y, called, average=mean, **weights),
        "specificity": specificity[1] if len(cuts) == 1 else np.mean(specificity),
        "f1": metrics.f1_score(y, called, average=mean, **weights),
        "brier": metrics.brier_score_loss(y, chances, **weights),
        "r2": metrics.d2_brier_score(y, chances, **weights),
    }
    constant, ours = (row for _, row in held.scores().iterrows())
    assert ours[list(theirs)].to_dict() == pytest.approx(theirs)
    pooled = metrics.roc_auc_score(np.eye(len(matrix))[y], chances, **weights)
    assert ours.auc == pytest.approx(pooled, abs=0.01) and constant.auc == pytest.approx(0.5)
    assert held.only("regression").confusion().table.share.tolist() == pytest.approx(
        matrix.T.ravel()
    )


def test_a_confusion_cell_of_a_few_rows_is_withheld(planted):
    frame = planted.assign(y=np.sign(planted.line), line=planted.line + np.sign(planted.line))
    frame.loc[frame.index[frame.y > 0][:3], "y"] = -1
    held = cross_predict(
        rivals(["regression"], classify=True), load_sample(frame, **ROLES).classes(0), **SMALL
    )
    assert held.confusion().table.share.isna().tolist() == [True, False, True, False]
    assert held.classification().table.filter(like="false_pass").isna().all(axis=None)


def test_the_interval_of_a_mean_is_students_and_one_wild_group_widens_it():
    def interval(y):
        groups = np.arange(len(y))
        weightings = bootstrap(np.ones(len(y)), groups, 0)
        return held_out_estimates(
            lambda y, W: {"": average(y, W)}, [y], [], weightings, groups
        ).iloc[0]

    y = np.linspace(-1, 1, 20)
    assert interval(y).se == pytest.approx(y.std(ddof=1) / 20**0.5, rel=0.1)
    assert 17 < interval(y).df <= 19 and interval(np.append(y[1:], 30)).df < 4
    assert (
        design_df(
            np.array([[1, 1.5, 1.5], [1, 0.5, 0.5], [1, 1.5, 0.5], [1, 0.5, 1.5]]), np.arange(4)
        )
        == 2
    )


def test_the_training_sample_adds_to_the_error(planted):
    held = contest(planted[:100], rivals(["splines"]), {"group": "none"})
    ratio = held.scores().gain_se[1] / replace(held, jackknife_predictions={}).scores().gain_se[1]
    assert 1.02 < ratio <= 2**0.5


def test_importance_tells_values_from_gaps_and_overlap_from_need(planted):
    rng = np.random.default_rng(1)
    skipped = rng.random(900) < 0.3
    twin = planted.line + rng.normal(0, 0.1, 900)
    frame = planted.assign(
        noise=planted.noise.mask(skipped), twin=twin, y=planted.y + planted.line - 2 * skipped
    )
    held = contest(frame, roles={"predictors": "line,twin,noise"})
    table = explain.importance(held, ["regression"]).set_index("variable")
    spread = frame.y.var()  # shuffling costs twice a term's share of it, and dropping once
    assert table.loss["Non-response"] == pytest.approx(2 * 4 * 0.21 / spread, rel=0.2)
    assert abs(table.loss.noise) < 0.005
    assert table.loss.line > 0.3 and abs(table.refit.line) < 0.02
    assert table.refit["line + twin"] == pytest.approx(1.5**2 / spread, rel=0.15)


def test_dependence_is_centred_and_follows_the_planted_curve(planted):
    held = contest(planted.assign(y=planted.y + 100), rivals(["splines"]))
    curve = explain.dependence(held, ["splines"], ["curve"])
    truth = 0.5 * (curve.value**2 - 1) / 0.8**0.5
    assert np.mean((curve.predicted - truth) ** 2) < 0.1 * truth.var()


def test_the_band_of_a_line_is_that_of_its_slope(planted):
    held = contest(planted, roles={"weight": "none", "group": "none"}, folds=40)
    end = explain.dependence(held, ["regression"], ["line"]).iloc[-1]
    slope_se = (0.75 / 900) ** 0.5  # the curve counts as noise
    assert end.predicted_high - end.predicted == pytest.approx(2 * slope_se * end.value, rel=0.3)


def test_the_table_says_which_model_was_fitted_without_weights():
    sample = load_sample("stand-in", predictors=["ESCS"])
    held = cross_predict(rivals(["knn"]), sample, folds=2, assignments=1, jobs=1)
    note = "The weights were used to score the nearest neighbours model, but could not be used"
    assert note in held.compare().layout().note
    assert note in held.methods()


def test_with_plausible_values_no_confusion_cell_is_withheld():
    line = np.linspace(-1, 1, 100)
    frame = pd.DataFrame({"x": line, "first": np.sign(line), "second": np.sign(line + 0.04)})
    roles = {"plausible_values": ["first", "second"], "predictors": "x"}
    sample = load_sample(frame + np.random.default_rng(0).normal(0, 0.05, frame.shape), **roles)
    sample = sample.classes(0)
    held = cross_predict(rivals(["regression"], classify=True), sample, 2, 1, jobs=1)
    rows_in_cell = held.confusion().table.share * len(sample.frame)
    assert rows_in_cell.notna().all()
    assert rows_in_cell.between(0.01, 4).any()


def test_the_final_model_does_not_single_out_the_one_row_without_a_category(planted):
    frame = planted[:60].assign(track=[None, *["arts", "science"] * 29, "arts"])
    frame.loc[0, "y"] = 10
    sample = load_sample(frame, outcome="y", predictors="line,track")
    held = cross_predict(rivals(["regression"]), sample, assignments=1, jobs=1)
    assert held.fit_to_all_rows().fits["regression"].predict(frame[:1]).item() < 3


@pytest.mark.parametrize(("towns", "is_screened"), [(80, False), (90, True)])
def test_the_methods_tell_of_screening_by_the_inputs_and_not_the_predictors(towns, is_screened):
    rng = np.random.default_rng(0)
    names = np.repeat([f"town {number}" for number in range(towns)], 6)
    predictors = ["born", "lives", "learns"]
    rows = pd.DataFrame({name: rng.permutation(names) for name in predictors})
    rows["mark"] = rng.normal(size=len(rows))
    sample = load_sample(rows, outcome="mark", predictors=predictors)
    held = cross_predict(rivals(["boosting"]), sample, 2, assignments=1, keep=True, jobs=1)
    booster = held.fitted["boosting"][0].model
    assert (len(booster.columns_) < booster.n_features_in_) == is_screened
    assert ("first screened" in held.methods()) == is_screened
