import numpy as np
import pandas as pd
import pytest

from pisalab import resolve
from pisalab.datasets.published import published
from pisalab.studies import survey

FILES = {2012: "pisa2012_tur_spss.zip", 2015: "PISA_STU_2015.rda", 2018: "PISA_STU_2018.rda"}


@pytest.fixture
def run(save):
    return lambda frame, **values: survey.run(
        resolve("08", {"data": save(frame, "a.parquet")} | values)
    ).set_index("statistic")


@pytest.mark.parametrize("year", FILES)
def test_every_estimate_of_r_survey(microdata, year):
    settings = resolve("08", {"data": microdata(FILES[year])})
    ours = survey.run(settings)
    reference = published("turkey_science_reference").query("year == @year").set_index("statistic")
    errors = (
        ours.set_index("statistic").loc[reference.index, ["estimate", "se"]]
        - reference[["estimate", "se"]]
    ).abs()
    assert (
        errors.max(axis=1, skipna=False) < np.where(errors.index.str.fullmatch(r"p\d+"), 0.1, 0.001)
    ).all(), errors
    assert set(survey.country_means(settings, ours).year) == {year}


@pytest.mark.parametrize(
    ("dropped", "message"),
    [
        (["W_FSTURWT80"], "79 of the 80 replicate weights"),
        ([f"PV{i}SCIE" for i in range(5, 11)], "4 of the 10 plausible values"),
        (["W_FSTUWT"], "no student weight"),
    ],
)
def test_an_incomplete_design_gets_no_standard_error(run, students, dropped, message):
    table = run(students.drop(columns=dropped))
    assert table.se.isna().all() and message in table.note["mean"]
    assert table.estimate["mean"] == pytest.approx(students.PV1SCIE.mean(), abs=15)


def test_one_named_plausible_value_or_a_foreign_weight_gets_none_either(run, students):
    assert run(students, outcome="PV1SCIE").se.isna().all()
    assert run(students.assign(SENWT=students.W_FSTUWT / 50), weight="SENWT").se.isna().all()


def test_a_renamed_file_gives_the_same_estimates(run, students):
    renamed = students.rename(
        columns=lambda c: (
            c.replace("W_FSTURWT", "rep")
            .replace("PV", "draw")
            .replace("W_FSTUWT", "w")
            .replace("CNTSCHID", "school")
            .replace("ST004D01T", "sex")
        )
    )
    draws = [f"draw{i}SCIE" for i in range(1, 11)]
    table = run(
        renamed, plausible_values=draws, weight="w", replicates="rep", group="school", gender="sex"
    )
    rows = ["mean", "sd", "boys_minus_girls"]
    np.testing.assert_allclose(
        table.loc[rows, ["estimate", "se"]], run(students).loc[rows, ["estimate", "se"]]
    )


def test_each_country_is_estimated_alone_and_feeds_notebook_06(save, students):
    scores = students.filter(like="SCIE").filter(like="PV")
    both = pd.concat([students.assign(CNT="AAA"), students.assign(CNT="BBB", **(scores + 100))])
    settings = resolve("08", {"data": save(both, "a.parquet"), "year": 2022})
    table = survey.run(settings)
    first, second = table[table.statistic == "mean"].itertuples()
    assert (second.estimate - first.estimate, second.se) == pytest.approx((100, first.se))
    means = survey.country_means(settings, table)
    assert list(means) == list(published("country_gender_means")) and len(means) == 6


def test_small_groups_are_not_reported_and_categories_become_dummies(run, students):
    table = run(students, by="IMMIG", predictors="ESCS,ST004D01T")
    assert np.isfinite(table.se["mean_IMMIG=1"]) and np.isnan(table.estimate["mean_IMMIG=2"])
    assert "Fewer than 30" in table.note["mean_IMMIG=2"]
    gaps = students.ESCS.isna()
    assert table.n["linear:ST004D01T=2"] == (~gaps).sum()
    assert table.dropped["linear:r2"] == pytest.approx(np.average(gaps, weights=students.W_FSTUWT))


def test_a_score_on_a_limit_is_in_the_lower_level(run, students):
    table = run(students.assign(**{f"PV{i}SCIE": 409.54 for i in range(1, 11)}))
    assert table.estimate["percent_below_level2"] == pytest.approx(100)


def test_predictors_that_repeat_each_other_get_a_note(run, students):
    table = run(students.assign(twice=2 * students.ESCS), predictors="ESCS,twice")
    assert np.isnan(table.estimate["linear:ESCS"]) and "repeats others" in table.note["linear:ESCS"]
