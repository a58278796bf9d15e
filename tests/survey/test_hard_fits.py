"""Regressions that are separated, clustered or weighted, against statsmodels and closed forms."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from pisalab import Survey, load_sample
from pisalab.stats.separation import careful_logistic, separating_predictors


def school_file(n_schools=20, size=12):
    """Pupils whose passing depends on hours. Twelve, in different schools, are tutored and pass."""
    rng = np.random.default_rng(0)
    n = n_schools * size
    frame = pd.DataFrame({"school": np.arange(n) % n_schools, "hours": rng.normal(5, 2, n)})
    frame["tutored"] = 1 * (frame.index < 12)
    frame["passed"] = 1 * (rng.random(n) < expit(0.6 * frame.hours - 3))
    frame.loc[:11, "passed"] = 1
    return frame


def logistic_of(path, predictors="hours,tutored", **parameters):
    return Survey(
        load_sample(path, outcome="passed", predictors=predictors, **parameters)
    ).logistic()


@pytest.mark.parametrize(("n_schools", "is_few"), [(5, True), (20, True), (40, False)])
def test_all_but_one_passing_gets_the_cluster_sandwich_with_t(save, n_schools, is_few):
    frame = school_file(n_schools, 24)
    frame.loc[0, "passed"] = 0
    result = logistic_of(save(frame), group="school")
    fit = smf.logit("passed ~ hours + tutored", frame).fit(
        disp=0, cov_type="cluster", cov_kwds={"groups": frame.school}, use_t=True
    )
    theirs = np.transpose([fit.params, fit.bse, fit.tvalues, fit.pvalues])
    np.testing.assert_allclose(result.table[["estimate", "se", "t", "p"]], theirs, rtol=1e-5)
    assert "z" not in result.table
    assert (f"only {n_schools} groups" in " ".join(result.cautions())) == is_few


@pytest.mark.parametrize("group", ["school", ""])
def test_weighted_linear_coefficients_get_the_sandwich(save, group):
    frame = school_file().assign(w=lambda rows: 1 + rows.index % 3, row=range(240))
    survey = Survey(
        load_sample(save(frame), outcome="hours", predictors="passed", weight="w", group=group)
    )
    result = survey.regression()
    fit = smf.wls("hours ~ passed", frame, weights=frame.w).fit(
        cov_type="cluster", cov_kwds={"groups": frame[group or "row"]}, use_t=True
    )
    theirs = np.transpose([fit.params, fit.bse, fit.pvalues])
    np.testing.assert_allclose(result.table[["estimate", "se", "p"]], theirs, rtol=1e-6)
    assert "cluster-robust (CR1)" in survey.collect(result).methods()


def test_a_strong_predictor_is_not_called_perfect(save):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"mark": rng.normal(55, 12, 1000)})
    frame["passed"] = 1 * (frame.mark + rng.normal(0, 0.2, 1000) > 50)
    result = logistic_of(save(frame), "mark")
    with np.errstate(over="ignore"):
        fit = smf.logit("passed ~ mark", frame).fit(disp=0)
    assert fit.params["mark"] > 5 and result.cautions() == []
    theirs = np.transpose([fit.params, fit.bse])
    np.testing.assert_allclose(result.table[["estimate", "se"]], theirs, rtol=1e-5)


@pytest.mark.parametrize("group", ["school", ""])
def test_a_separating_predictor_is_named_and_the_table_is_firths(save, group):
    frame = school_file()
    result = logistic_of(save(frame), group=group)
    X = sm.add_constant(frame[["hours", "tutored"]]).to_numpy()

    def loss(b):
        p = expit(X @ b)
        penalty = np.log(np.linalg.det(X.T * (p * (1 - p)) @ X)) / 2
        return -log_expit((2 * frame.passed - 1) * (X @ b)).sum() - penalty

    table = result.table.set_index("term")
    np.testing.assert_allclose(table.estimate, minimize(loss, np.zeros(3)).x, atol=1e-3)
    assert table.se.notna().all() and table.se["tutored"] > 2**0.5  # from a cell of one half
    assert "tutored" in table.note["tutored"] and table.note["hours"] == ""
    assert "predicted perfectly by tutored. " in result.cautions()[-1]


def test_firths_estimate_adds_a_half_to_each_cell_whatever_the_scale_of_the_weights():
    x = np.repeat([0, 0, 1], [7, 3, 6])[:, None]
    event = np.repeat([0, 1, 1], [7, 3, 6])
    fits = careful_logistic(x, event, np.ones((16, 1)) * [1, 500], penalized=True)
    assert np.exp(fits[1]) == pytest.approx((6.5 / 0.5) / (3.5 / 7.5), rel=1e-4)


def test_predictors_that_only_separate_together_are_named_together():
    a, b, c = np.random.default_rng(0).normal(size=(3, 200, 1))
    assert separating_predictors({"a": a, "b": b, "c": c}, (a + c > 0).ravel()) == ["a", "c"]


def test_a_class_that_one_plausible_value_separates(students):
    is_selected = np.arange(len(students)) % 20 == 0
    students["kind"] = np.where(is_selected, "selected", "other")
    students.loc[is_selected, "PV3SCIE"] = 600
    survey = Survey(load_sample(students, predictors="SMINS,kind", year=2015))
    result = survey.logistic()
    assert result.table[["estimate", "se"]].notna().all(axis=None)
    assert "by kind in 1 of the 10 plausible values" in result.cautions()[0]
    assert "Firth's penalty" in survey.collect(result).methods()


def test_a_class_that_one_jackknife_replicate_separates():
    rng = np.random.default_rng(0)
    school = np.arange(400) // 20
    is_selected = np.arange(400) % 10 == 1
    scores = np.where(is_selected, 600, rng.normal(450, 80, (5, 400)))
    scores[:, 1] = 300
    design = {"IDSCHOOL": school, "JKZONE": school // 2 + 1, "JKREP": school % 2, "TOTWGT": 2.0}
    frame = pd.DataFrame(design | {f"BSMMAT0{i}": y for i, y in enumerate(scores, 1)})
    frame["selected"] = 1 * is_selected
    result = Survey(load_sample(frame, outcome="MATH", year=2019, predictors="selected")).logistic()
    assert 0.5 < result.table.se[1] < 2
    assert "by selected under one of the replicate weights" in result.cautions()[0]


def test_nearly_equal_weights_give_nearly_the_unweighted_two_level_model(save):
    rng = np.random.default_rng(0)
    school = np.arange(30).repeat([5] * 20 + [60] * 10)
    grade = 50 + 10 * (school >= 20) + rng.normal(0, 5, len(school))
    frame = pd.DataFrame({"school": school, "grade": grade, "w": 1.0})
    frame.loc[0, "w"] = 1.001
    sample = load_sample(save(frame), outcome="grade", group="school", weight="w")
    fit = smf.mixedlm("grade ~ 1", frame, groups=school).fit(reml=False)
    intercept = Survey(sample).null_model().table.estimate[0]
    assert intercept == pytest.approx(fit.fe_params.item(), abs=0.01)


def test_too_few_rows_for_the_terms_is_said_so(pupils):
    frame = pupils.assign(sleep=pupils.sleep.where(pupils.index.isin(range(1, 7))))
    extra = np.random.default_rng(0).normal(size=(200, 4))
    frame[list("abcd")] = extra
    sample = load_sample(frame, outcome="grade", predictors="hours,sleep,a,b,c,d")
    assert Survey(sample).regression().table.note.str.contains("too few rows have hours, sl").all()
