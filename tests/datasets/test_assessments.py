"""Files of the IEA's studies as people have them: renamed, merged with teachers, or incomplete."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

from pisalab import InputError, Survey, cross_predict, load_sample
from pisalab.datasets.published import published
from pisalab.stats.metrics import average

SCORES = [f"BSMMAT0{number}" for number in range(1, 6)]


@pytest.fixture
def timss():
    """Ten zones of two schools, each with ten students of the same weight."""
    rng = np.random.default_rng(0)
    school = np.arange(200) // 10
    design = {
        "IDCNTRY": 926,
        "IDSCHOOL": school + 1,
        "IDSTUD": np.arange(200) + 1001,
        "JKZONE": school // 2 + 1,
        "JKREP": school % 2,
        "TOTWGT": 2.0,
    }
    scores = {name: rng.normal(500, 80, 200).round(2) for name in SCORES}
    scales = {name: rng.normal(10, 2, 200).round(2) for name in ("BSBGHER", "BSBGSLM")}
    return pd.DataFrame(design | scores | scales)


@pytest.fixture
def links(timss):
    """The weaker students have two teachers, who share their weight."""
    has_two = timss.BSMMAT01 < 500
    first = timss.assign(IDTEACH=1, BTBG01=12, MATWGT=np.where(has_two, 1.0, 2.0))
    second = first[has_two].assign(IDTEACH=2, BTBG01=20)
    return pd.concat([first, second], ignore_index=True)


def standard_error_by_hand(timss, n_variances):
    pairs = timss[SCORES].to_numpy().T.reshape(5, 10, 2, 10).mean(axis=3)
    sampling = np.sum((np.diff(pairs) / 20) ** 2, axis=(1, 2))
    return np.sqrt(sampling[:n_variances].mean() + 1.2 * timss[SCORES].mean().var())


def test_plausible_values_beside_an_unused_weight_are_refused(save, timss, mean):
    weights = np.where(timss.BSMMAT01 < 500, 9.0, 1.0)
    path = save(timss.drop(columns="TOTWGT").assign(MATWGT=weights, WGTFAC1=3.5))
    options = {"outcome": "MATH", "year": 2019}
    with pytest.raises(InputError, match="Set weight to MATWGT, as"):
        load_sample(path, **options)
    estimate, _ = mean(load_sample(path, weight="MATWGT", **options))
    assert estimate == pytest.approx(np.average(timss[SCORES].mean(axis=1), weights=weights))
    assert load_sample(path, weight="none", **options).roles.weight is None


@pytest.mark.parametrize(("weight", "prefix"), [("TOTWGTS", "SRWGT"), ("SPFWT0", "SPFWT")])
def test_another_surveys_weight_and_replicates_are_named(save, timss, mean, weight, prefix):
    frame = timss[SCORES].set_axis([f"PV{number}CIL" for number in range(1, 6)], axis=1)
    frame[weight] = 2.0
    for zone in range(1, 11):
        frame[f"{prefix}{zone}"] = np.where(zone == timss.JKZONE, 4.0 * timss.JKREP, 2.0)
    path = save(frame)
    with pytest.raises(InputError, match=f"weight to {weight}, as .* replicates to {prefix},"):
        load_sample(path, outcome="CIL")
    sample = load_sample(path, outcome="CIL", weight=weight, replicates=prefix, replication="jk2")
    assert mean(sample)[1] == pytest.approx(standard_error_by_hand(timss, n_variances=5))


def test_a_body_weight_in_an_ordinary_table_stops_nothing(pupils):
    sample = load_sample(pupils.assign(weight=52.5), outcome="grade", predictors="hours")
    assert sample.roles.weight is None


def test_teacher_links_give_each_student_once(spss, timss, links, mean):
    sample = load_sample(spss(links), outcome="MATH", weight="MATWGT", year=2019)
    assert len(sample.frame) == len(timss)
    expected = (timss[SCORES].to_numpy().mean(), standard_error_by_hand(timss, n_variances=5))
    assert mean(sample) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "would count twice. Set weight to MATWGT"),
        ({"weight": "none"}, "would count twice"),
        ({"weight": "MATWGT", "predictors": "BTBG01"}, "a student's rows differ in BTBG01"),
    ],
)
def test_teacher_links_that_cannot_be_merged_are_explained(save, links, options, message):
    with pytest.raises(InputError, match=message):
        load_sample(save(links), outcome="MATH", year=2019, **options)


@pytest.mark.parametrize("name", ["bsgturm5 (1).csv", "turkey.csv"])
def test_a_file_whose_name_gives_no_cycle_asks_for_the_year(save, timss, name):
    path = save(timss, name)
    with pytest.raises(InputError, match="Set year to 1995"):
        load_sample(path, outcome="MATH")
    assert len(load_sample(path, outcome="MATH", year=2011).roles.replicates) == 10
    assert len(load_sample(path, outcome="MATH", replication="jk2-full").roles.replicates) == 20


@pytest.mark.parametrize(
    ("name", "year"), [("bsgno8m6", 2015), ("ASGNO4M5", 2011), ("bsaturm4", 2007)]
)
def test_the_ieas_file_names_give_the_cycle(save, timss, name, year):
    assert load_sample(save(timss, f"{name}.csv"), outcome="MATH").year == year


@pytest.mark.parametrize(("year", "n_variances"), [(2011, 1), (2019, 5)])
def test_held_out_estimates_follow_the_cycles_variance_rule(timss, mean, year, n_variances):
    def mean_outcome(plausible_value, W):
        return {"constant": {"mean": average(plausible_value.y, W)}}

    sample = load_sample(timss, outcome="MATH", year=year)
    held = cross_predict({"constant": DummyRegressor()}, sample, assignments=1, jobs=1)
    expected = standard_error_by_hand(timss, n_variances)
    assert held.estimate(mean_outcome, se=["mean"]).mean_se.item() == pytest.approx(expected)
    assert mean(sample)[1] == pytest.approx(expected)


def test_a_country_without_one_default_scale_gets_the_others(save, timss):
    path = save(pd.concat([timss.assign(BSBGHER=np.nan), timss.assign(IDCNTRY=792)]))
    options = {"outcome": "MATH", "year": 2019}
    sample = load_sample(path, country="England", **options)
    assert sample.predictors == ["BSBGSLM"]
    assert sample.reading["default predictors left out as empty"] == "BSBGHER"
    assert load_sample(path, country="TUR", **options).predictors == ["BSBGHER", "BSBGSLM"]
    with pytest.raises(InputError, match="BSBGHER is empty"):
        load_sample(path, country="England", predictors="BSBGHER", **options)


def test_such_a_country_has_its_regression_among_others_too(timss):
    both = pd.concat([timss.assign(BSBGHER=np.nan), timss.assign(IDCNTRY=792)])
    regression = Survey(load_sample(both, several=True, outcome="MATH", year=2019)).regression()
    england = regression.table.query("country == 'England'")
    slope, intercept = np.polyfit(timss.BSBGSLM, timss[SCORES].mean(axis=1), 1)
    assert england.estimate.tolist() == pytest.approx([intercept, slope])


def test_the_ieas_own_numbers_have_names(save, timss):
    path = save(pd.concat(timss.assign(IDCNTRY=number) for number in (926, 9132, 792)))
    options = {"outcome": "MATH", "year": 2019}
    sample = load_sample(path, several=True, **options)
    assert list(sample.populations()) == ["Canada (Ontario)", "England", "TUR"]
    assert load_sample(path, country="926", **options).country_code == "England"
    with pytest.raises(InputError, match="Did you mean England"):
        load_sample(path, country="ENG", **options)


def test_no_two_numbers_share_a_name_which_would_pool_them():
    table = published("country_numbers")
    assert table.number.is_unique
    assert table.country.is_unique
