import numpy as np
import pandas as pd
import pytest

from pisalab import InputError, load_sample

OWN = {"outcome": "grade", "predictors": "hours, track"}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"predictors": "ESCS,PV1SCIE"}, "PV1SCIE is the outcome"),
        ({"predictors": "pv7scie"}, "one of its plausible values"),
        ({"predictors": "SEPS"}, "subscales"),
        ({"predictors": "PV1SENV"}, "subscales"),
        ({"predictors": "W_FSTUWT"}, "a weight or an id"),
        ({"predictors": "W_FSTURWT3"}, "a weight or an id"),
        ({"predictors": "CNTSCHID"}, "a weight or an id"),
        ({"predictors": "ESC"}, "Did you mean ESCS"),
        ({"where": "IMMIG"}, "COLUMN=VALUE"),
        ({"where": "IMMIG=4"}, "Its values include 1"),
        ({"predictor": "ESCS"}, "Did you mean predictors"),
    ],
)
def test_what_cannot_work_is_refused_with_what_can(few, values, message):
    with pytest.raises(InputError, match=message):
        load_sample(few.assign(PV1SEPS=few.PV1SCIE, PV1SENV=few.PV1SCIE), **values)


def test_a_table_of_ones_own_needs_an_outcome(pupils):
    with pytest.raises(InputError, match="set outcome and predictors"):
        load_sample(pupils)


def test_where_takes_a_number_a_label_an_id_or_a_value_with_an_equals_sign(save):
    by_code = load_sample("stand-in", where="st004d01t=1")
    by_label = load_sample("stand-in", where="ST004D01T = female")
    assert by_code.frame.equals(by_label.frame) and set(by_code.frame.ST004D01T) == {1}
    path = save("y,id,rule\n1,00123,a=b\n2,00124,a=b\n3,00123,c\n")
    for where, expected in {"id=00123": [1, 3], "rule=a=b": [1, 2]}.items():
        assert load_sample(path, outcome="y", where=where).frame.y.tolist() == expected


def test_another_domain_is_paired_with_the_outcome_draw_by_draw(students):
    sample = load_sample(students, outcome="math", predictors="READ,IMMIG")
    assert sample.roles.outcome == [f"PV{i}MATH" for i in range(1, 11)]
    assert np.array_equal(sample.arrays(9).X[:, 0], students.PV10READ)
    assert sample.arrays().categorical == (False, True)
    assert load_sample(students, outcome="math", predictors="PV1READ,IMMIG").roles == sample.roles


def test_the_programmes_code_is_a_category(few):
    assert load_sample(few.assign(ISCEDP=344), predictors="ISCEDP").is_categorical("ISCEDP")


def test_padded_digits_are_a_category_on_request_and_numbers_as_the_outcome(save, pupils):
    path = save(pupils.assign(hours=[f"{h:02.0f}" for h in pupils.hours]))
    with pytest.raises(InputError, match="set categorical to hours"):
        load_sample(path, **OWN)
    assert load_sample(path, **OWN, categorical="hours").is_categorical("hours")
    assert np.array_equal(load_sample(path, outcome="hours").arrays().y, pupils.hours.round())


def test_a_name_may_hold_a_comma(save, pupils):
    path = save(pupils.rename(columns={"hours": "Hours (home, library)"}))
    sample = load_sample(path, outcome="grade", predictors="Hours (home, library),track")
    assert sample.predictors == ["Hours (home, library)", "track"]


def test_values_that_share_a_label_stay_apart(spss):
    labels = {"enjoy": {1: "Not at all", 2: ".", 3: ".", 4: "Very much"}}
    path = spss({"y": [5.0, 6, 7, 8] * 5, "enjoy": [4.0, 3, 2, 1] * 5}, labels)
    sample = load_sample(path, outcome="y", predictors="enjoy", categorical="enjoy")
    assert sample.arrays().X.ravel().tolist() == [3, 2, 1, 0] * 5
    assert [*sample.levels("enjoy").values()] == ["Not at all", ". (2)", ". (3)", "Very much"]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"ST03Q01": [1, 2], "ST04Q01": [2, 1]}, {}),
        ({"ST03Q01": [1, 12], "ST04Q01": [1, 2]}, {}),
        ({"st004d01t": [1, 2]}, {}),
        ({"ST04Q01": ["Female", "Male"]}, {}),
        ({"ST004D01T": np.nan, "MALE": [0, 1]}, {}),
        ({"MALE": [0, 1]}, {"gender": "MALE"}),
        ({"sex": ["kız", "erkek"]}, {"gender": "sex"}),
    ],
)
def test_a_girl_and_a_boy_in_every_coding(columns, options):
    frame = pd.DataFrame({"PV1SCIE": [400.5, 500.5]} | columns)
    assert load_sample(frame, **options).boy.tolist() == [0, 1]


def test_labels_decide_a_genders_coding_and_an_unknown_one_is_refused(spss):
    columns = {"PV1SCIE": [400.5, 500.5], "sex": [1.0, 2]}
    path = spss(columns, {"sex": {1: "Male", 2: "Female"}})
    assert load_sample(path, gender="sex").boy.tolist() == [1, 0]
    unknown = spss(columns, {"sex": {1: "Poika", 2: "Tyttö"}}, "b.sav")
    for data in (unknown, pd.DataFrame(columns | {"sex": [0, 1]})):
        with pytest.raises(InputError, match="does not tell who is a girl"):
            load_sample(data, gender="sex")


def test_a_column_that_nobody_asked_for_stops_only_its_own_analysis(few):
    sample = load_sample(few.assign(ESCS=few.ESCS.fillna(555).replace(555, 99)), year=2025)
    with pytest.raises(InputError, match="Column ESCS holds 99"):
        _ = sample.escs


@pytest.mark.parametrize(
    ("year", "domain", "limits"),
    [
        (2003, "SCIE", ()),
        (2006, "READ", (407.47, 480.18, 552.89, 625.61)),
        (2009, "READ", (407.47, 480.18, 552.89, 625.61, 698.32)),
        (None, "READ", ()),
    ],
)
def test_levels_are_those_of_the_cycle(year, domain, limits):
    sample = load_sample(pd.DataFrame({f"PV1{domain}": [400.5]}), outcome=domain, year=year)
    assert (sample.level_limits, bool(sample.missing_levels())) == (limits, not limits)


def test_a_jackknife_is_never_taken_for_fays_method(mean):
    """With one row in each half, the jackknife's variance of a mean is Σ(a − b)² / n²."""
    y = np.random.default_rng(0).normal(500, 100, 40)
    factors = 1 + np.kron(np.eye(20), [[1], [-1]])
    frame = pd.DataFrame(factors).add_prefix("rw").assign(y=y, w=1.0)
    design = {"outcome": "y", "weight": "w", "replicates": "rw"}
    with pytest.raises(InputError, match="Set replication"):
        load_sample(frame, **design)
    expected = y.mean(), np.linalg.norm(y[::2] - y[1::2]) / 40
    assert mean(load_sample(frame, **design, replication="jk2")) == pytest.approx(expected)
    with pytest.raises(InputError, match="hold no zeros"):
        load_sample("stand-in", replication="jk2")
