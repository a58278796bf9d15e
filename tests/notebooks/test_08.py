import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from pisalab.datasets.published import published

FILES = {2012: "pisa2012_tur_spss.zip", 2015: "PISA_STU_2015.rda", 2018: "PISA_STU_2018.rda"}
VALUES = ["estimate", "se"]


@pytest.fixture
def run(play):
    def run(data, **values):
        done = play("08_survey_estimates", data=data, **values)
        done.rows = done.tables["survey"].set_index("statistic")
        return done

    return run


def raised(students, points):
    return students.assign(**students.filter(regex=r"PV\d+SCIE").add(points, axis=0))


@pytest.mark.parametrize("year", FILES)
def test_every_estimate_of_r_survey(run, microdata, year):
    done = run(str(microdata(FILES[year])))
    reference = published("turkey_science_reference").query("year == @year").set_index("statistic")
    errors = (done.rows.loc[reference.index, VALUES] - reference[VALUES]).abs()
    allowed = np.where(errors.index.str.fullmatch(r"p\d+"), 0.1, 0.001)
    assert (errors.max(axis=1, skipna=False) < allowed).all(), errors
    assert set(done.tables["country_means"].year) == {year}


def test_every_estimate_of_r_survey_and_wemix_with_the_school_file(run, microdata):
    files = {"data": str(microdata(FILES[2018])), "schools": str(microdata("PISA_SCH_2018.rda"))}
    reference = published("turkey_reading_2018_reference").set_index("statistic")
    nested = reference.index.str.startswith("two_level")
    for more, theirs in (",EDUSHORT,SC013Q01TA", reference[~nested]), ("", reference[nested]):
        done = run(**files, outcome="READ", group_means="ESCS", predictors=f"ESCS,ESCS_mean{more}")
        ours = done.rows.loc[theirs.index, theirs.columns].astype(float).where(theirs.notna())
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(("outcome", "subject"), [("MATH", "mathematics"), ("SCIE", "science")])
def test_every_estimate_that_the_iea_prints(run, microdata, outcome, subject):
    done = run(str(microdata("TIMSS19_bsgturm7.rda")), outcome=outcome)
    theirs = published("timss2019_turkey_reference").query("subject == @subject")
    np.testing.assert_allclose(done.rows.loc[theirs.statistic, VALUES], theirs[VALUES], atol=0.001)
    assert "jackknife" in done.text and "PISA" not in done.text and "Level 2" not in done.text


@pytest.mark.parametrize("year", [2011, 2019])
def test_the_ieas_jackknife_and_benchmarks_by_hand(run, year):
    rng, school = np.random.default_rng(0), np.arange(400) // 20
    scores = np.where(school < 5, 400, rng.normal(500, 80, (5, 400)))
    design = {"IDSCHOOL": school, "JKZONE": school // 2 + 1, "JKREP": school % 2, "TOTWGT": 2.0}
    frame = pd.DataFrame(design | {f"BSMMAT0{i}": y for i, y in enumerate(scores, 1)})
    table = run(frame, outcome="MATH", year=year).rows
    pairs = scores.reshape(5, 10, 2, 20).mean(axis=3)
    sampling = np.sum((np.diff(pairs) / 20) ** 2, axis=(1, 2))
    variance = (sampling[0] if year < 2015 else sampling.mean()) + 1.2 * scores.mean(1).var(ddof=1)
    assert table.se["mean"] == pytest.approx(np.sqrt(variance))
    assert table.estimate["percent_at_or_above_400"] == pytest.approx(100 * np.mean(scores >= 400))


@pytest.mark.parametrize(
    ("dropped", "values", "message"),
    [
        (["W_FSTURWT80"], {}, "79 of the 80 replicate weights"),
        ([f"PV{i}SCIE" for i in range(5, 11)], {}, "4 of the 10 plausible values"),
        (["W_FSTUWT", "SENWT"], {}, "no student weight"),
        ([], {"outcome": "PV1SCIE"}, "1 of the 10 plausible values"),
        ([], {"weight": "SENWT"}, "do not belong to the weight"),
    ],
)
def test_an_incomplete_design_gets_no_standard_error(run, students, dropped, values, message):
    done = run(students.assign(SENWT=students.W_FSTUWT / 50).drop(columns=dropped), **values)
    assert done.rows.se.isna().all() and message in done.rows.note["mean"] and message in done.text
    assert done.rows.estimate["mean"] == pytest.approx(students.PV1SCIE.mean(), abs=15)


def test_a_renamed_file_gives_the_same_estimates(run, students):
    names = {"W_FSTUWT": "w", "CNTSCHID": "school", "ST004D01T": "sex"}
    renamed = students.rename(
        columns=lambda c: names.get(c) or c.replace("W_FSTURWT", "rep").replace("PV", "draw")
    )
    roles = {"weight": "w", "replicates": "rep", "group": "school", "gender": "sex"}
    table = run(renamed, plausible_values=[f"draw{i}SCIE" for i in range(1, 11)], **roles).rows
    rows = ["mean", "sd", "boys_minus_girls", "null:icc"]
    np.testing.assert_allclose(table.loc[rows, VALUES], run(students).rows.loc[rows, VALUES])


def test_each_country_is_estimated_alone_and_its_means_are_saved(run, students):
    other = raised(students, 100 + 80 * (students.ST004D01T == 2)).assign(CNT="BBB")
    done = run(pd.concat([students.assign(CNT="AAA"), other]), year=2022)
    first, second = done.rows.loc["mean_girls"].itertuples()
    assert (second.estimate - first.estimate, second.se) == pytest.approx((100, first.se))
    means = done.tables["country_means"]
    assert list(means)[:5] == ["country", "year", "subject", "gender", "mean"] and len(means) == 6
    assert "Boys are clearly ahead in BBB by" in done.text
    assert "Neither boys nor girls are clearly ahead in AAA." in done.text


def test_a_change_carries_the_link_error_and_without_one_has_no_test(run, students):
    cycles = {2015: 0, 2018: 60, 2006: 0}
    done = run(pd.concat(raised(students, by).assign(YEAR=year) for year, by in cycles.items()))
    changes = done.tables["survey_changes"].set_index(["statistic", "from_year", "to_year"])
    se, gap_se = (done.rows.se[name].iloc[-1] for name in ("mean", "boys_minus_girls"))
    expected = [60, np.sqrt(2 * se**2 + 1.51**2)]
    assert changes.loc[("Mean", 2015, 2018), ["change", "se"]].tolist() == pytest.approx(expected)
    assert changes.se["Boys minus girls", 2015, 2018] == pytest.approx(gap_se * np.sqrt(2))
    assert np.isnan(changes.se["Mean", 2006, 2015]) and "The mean clearly rose by" in done.text


def test_small_groups_are_not_reported_and_categories_become_dummies(run, students):
    table = run(students, by="IMMIG", predictors="ESCS,ST004D01T").rows
    assert np.isfinite(table.se["mean_IMMIG=1"]) and np.isnan(table.estimate["mean_IMMIG=2"])
    assert "Fewer than 30" in table.note["mean_IMMIG=2"]
    gaps = students.ESCS.isna()
    assert table.n["linear:ST004D01T=2"] == (~gaps).sum()
    assert table.dropped["linear:r2"] == pytest.approx(np.average(gaps, weights=students.W_FSTUWT))


def test_a_category_of_one_school_or_few_students_is_withheld_everywhere(run, students):
    kind = np.where(students.CNTSCHID == 1, "a", np.where(students.CNTSCHID % 2, "b", "c"))
    kind[-6:] = "d"
    done = run(students.assign(kind=kind), by="kind", predictors="kind")
    small = done.rows[done.rows.index.str.contains("kind=[ad]")]
    assert len(small) > 10 and small[VALUES].isna().all(axis=None)
    assert "kind: a and kind: d" in done.figures["survey"].caption
    means = done.rows.estimate
    assert means["linear:kind=c"] == pytest.approx(means["mean_kind=c"] - means["mean_kind=b"])
    assert done.rows.se["logistic_below_level2:kind=c"] > 0
    naive = done.tables["survey_naive_regression"].set_index("term")
    assert naive.loc[["kind=a", "kind=d"], ["naive_estimate", "naive_se"]].isna().all(axis=None)


def test_a_score_on_a_limit_is_in_the_lower_level(run, students):
    table = run(students.assign(**{f"PV{i}SCIE": 409.54 for i in range(1, 11)}), year=2015).rows
    assert table.estimate["percent_below_level2"] == pytest.approx(100)


def test_a_level_that_did_not_exist_is_not_reported(run, students):
    done = run(students, year=2003)
    assert not done.rows.index.str.contains("level2").any() and "no proficiency levels" in done.text


def test_a_predictor_that_repeats_another_is_named_and_the_rest_is_kept(run, students):
    done = run(students.assign(twice=2 * students.ESCS), predictors="ESCS,twice,SMINS")
    table = done.rows
    without = run(students, predictors="ESCS,SMINS").rows
    for model in ("linear", "logistic_below_level2", "two_level"):
        assert np.isnan(table.estimate[f"{model}:twice"])
        assert "twice repeats ESCS," in table.note[f"{model}:twice"]
        kept = [f"{model}:ESCS", f"{model}:SMINS"]
        np.testing.assert_allclose(table.loc[kept, VALUES], without.loc[kept, VALUES], rtol=1e-4)
    assert "twice repeats ESCS, so it is left out" in done.text
    assert table.estimate["correlation:ESCS:twice"] == pytest.approx(1)


def test_a_predictor_with_plausible_values_is_paired_draw_by_draw(run, students):
    twin = {f"PV{i}MATH": students[f"PV{i}SCIE"] / 2 for i in range(1, 11)}
    table = run(students.assign(**twin), predictors="MATH").rows
    assert table.estimate["linear:PV1MATH"] == pytest.approx(2)


def test_a_plain_table_gets_the_textbooks_regressions_and_no_word_of_pisa(run, pupils):
    done = run(
        pupils.assign(flat=1), outcome="grade", predictors="hours,sleep,track,flat", cut=[60]
    )
    ours, fit = (
        done.tables["survey_regression"],
        smf.ols("grade ~ hours + sleep + track", pupils).fit(),
    )
    theirs = np.transpose([fit.params, fit.bse, fit.tvalues, fit.pvalues])[[0, 3, 4, 1, 2]]
    np.testing.assert_allclose(ours[["estimate", "se", "t", "p"]], theirs, rtol=1e-6)
    fit = smf.logit("I(1 * (grade > 60)) ~ hours + sleep + track", pupils).fit(disp=0)
    theirs = np.transpose([np.exp(fit.params), fit.bse, fit.pvalues])[[0, 3, 4, 1, 2]]
    np.testing.assert_allclose(
        done.tables["survey_logistic"][["odds", "se", "p"]], theirs, rtol=1e-4
    )
    assert done.rows.estimate["sd"] == pytest.approx(pupils.grade.std())
    assert done.rows.estimate["sd:hours"] == pytest.approx(pupils.dropna().hours.std())
    assert "flat is constant" in done.text
    assert "higher for each unit of hours" in done.text
    assert "higher for “track: science, against arts”" in done.text
    naive = done.tables["survey_naive_regression"]
    np.testing.assert_allclose(naive[["naive_estimate", "naive_se"]], ours[VALUES], rtol=1e-6)
    assert done.tables["survey_custom"].estimate.item() == pytest.approx(pupils.grade.var(ddof=0))
    assert not any(word in done.text for word in ("PISA", "OECD", "plausible", "student"))


def test_a_table_with_groups_gets_errors_that_see_them(run, pupils):
    copies = pd.concat([pupils.reset_index(names="twin")] * 4)
    table = run(copies, outcome="grade", predictors="hours", group="twin").rows
    robust = smf.ols("grade ~ hours", pupils).fit(cov_type="HC1").bse["hours"]
    assert table.se["linear:hours"] == pytest.approx(robust, rel=0.12)


def test_a_predictor_may_have_a_statistics_name_and_intervals_end_where_values_do(run, pupils):
    table = run(pupils.rename(columns={"sleep": "r2"}), outcome="grade", predictors="r2").rows
    assert table.estimate["linear:r2"] == pytest.approx(pupils.grade.corr(pupils.sleep) ** 2)
    assert table.estimate_low["linear:r2"] == 0 and "linear:r2_" in table.index


def test_a_text_outcome_gets_shares_and_odds_ratios(run, pupils):
    frame = pupils.assign(result=np.where(pupils.grade > 60, "pass", "fail"))
    done = run(frame, outcome="result", predictors="hours")
    assert done.rows.estimate["percent_pass"] == pytest.approx(100 * np.mean(pupils.grade > 60))
    fit = smf.logit("I(1 * (grade > 60)) ~ hours", pupils).fit(disp=0)
    assert done.rows.estimate["logistic_pass:hours"] == pytest.approx(fit.params["hours"])
    assert done.tables["survey_logistic"].vif[1] == pytest.approx(1)
    assert re.search(
        "odds of “pass” are .* (higher|times as high) for each unit of hours", done.text
    )
    assert "survey_regression" not in done.tables and "mean" not in done.rows.index


def test_negative_coefficients_are_saved_as_numbers(run, save, pupils):
    frame = pupils.assign(result=np.where(pupils.grade > 60, "pass", "fail"))
    table = run(save(frame), outcome="result", predictors="hours").tables["survey_logistic"]
    assert table.estimate.dtype == float and table.estimate[0] < 0


def test_a_class_is_named_wherever_its_percent_is_compared_whatever_its_text(run, save, pupils):
    level = pd.cut(pupils.grade, [0, 55, 70, 200], labels=["a | low", "b | middle", "c | high"])
    frame = pupils.assign(level=level, sex=1 + pupils.index % 2)
    done = run(save(frame), outcome="level", predictors="hours", gender="sex")
    assert "more often “c | high”" in done.text
    assert "“c | high”" in done.rows.meaning["boys_minus_girls"]
    table = done.tables["survey_logistic"].set_index(["event", "statistic"])
    fit = smf.logit("I(1 * (grade > 70)) ~ hours", pupils).fit(disp=0)
    assert table.estimate["“c | high”", "hours"] == pytest.approx(fit.params["hours"])


def test_the_chosen_reference_category_holds_in_every_regression(run, pupils):
    frame = pupils.assign(school=pupils.index % 10)
    values = {"outcome": "grade", "predictors": "track", "group": "school", "cut": [60]}
    first = run(frame, **values).rows.estimate
    chosen = run(frame, reference="track=science", **values).rows.estimate
    for model in ("linear", "logistic_above_60", "two_level"):
        expected = -first[f"{model}:track=science"]
        assert chosen[f"{model}:track=arts"] == pytest.approx(expected, rel=1e-4)


def test_a_reference_category_that_is_too_small_is_named(run, students):
    kind = np.where(students.CNTSCHID == 1, "a", np.where(students.CNTSCHID % 2, "b", "c"))
    done = run(students.assign(kind=kind), predictors="kind", reference="kind=a")
    assert "kind = a to set the others against it, so the reference category is b." in done.text


def test_a_subgroup_is_not_saved_as_its_countrys_mean(run, students):
    assert "country_means" not in run(students, where="ST004D01T=1").tables


def test_the_methods_are_true_of_every_country(run, students):
    without_replicates = students.assign(CNT="BBB", W_FSTURWT80=np.nan)
    done = run(pd.concat([students.assign(CNT="AAA"), without_replicates]), year=2022)
    methods = done.all_estimates.methods()
    assert methods.startswith(
        "Estimates are weighted by the final student weight. In AAA: Standard"
    )
    assert (
        "In BBB: The estimates have no standard errors." in methods
        and "scaled anew" not in done.text
    )


def test_stacked_cycles_get_a_caution_about_the_scales_of_indices(run, students):
    done = run(pd.concat(students.assign(YEAR=year) for year in (2015, 2018)))
    assert done.text.count("are scaled anew in each cycle") == 1


def test_a_class_that_a_country_lacks_is_0_percent_and_costs_no_other_model(run, students):
    place = np.arange(len(students))
    first = students.assign(CNT="AAA", track=np.array(["a", "b", "c"])[place % 3])
    second = students.assign(CNT="BBB", track=np.array(["b", "c"])[place % 2])
    done = run(pd.concat([first, second]), outcome="track", predictors="ESCS", year=2018)
    rows = done.rows.query("country == 'BBB'")
    assert rows.estimate["percent_a"] == 0 and rows.se["logistic_b:ESCS"] > 0
    assert "no complete row counts as “a”" in rows.note["logistic_a:ESCS"]


def test_labels_and_decimal_commas_reach_the_text_and_no_saved_number(run, pupils):
    study = {"outcome": "grade", "predictors": "hours,track"}
    plain = run(pupils, **study)
    done = run(pupils, labels={"grade": "Not", "track=arts": "7.10"}, decimal=",", **study)
    assert re.search(r"The mean of “Not” is \d+,\d \[\d+,\d; \d+,\d\]\.", done.text)
    assert "against 7.10”" in done.text
    saved = done.tables["survey"].drop(columns="meaning")
    pd.testing.assert_frame_equal(saved, plain.tables["survey"].drop(columns="meaning"))
