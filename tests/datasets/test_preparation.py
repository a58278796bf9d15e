import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from pisalab import InputError, load_sample
from pisalab.datasets.new_rows import new_rows

ANSWERS = "Disagree,Neutral,Agree"


@pytest.fixture
def schools():
    return pd.DataFrame(
        {"CNT": "SYN", "CNTSCHID": np.arange(1.0, 10), "SIZE": np.arange(1.0, 10) * 100}
    )


@pytest.fixture
def survey(pupils):
    likes = np.array(["Disagree", "neutral ", "Agree", "agree."])[pupils.index % 4]
    return pupils.assign(likes=likes, result=np.where(pupils.grade > 60, "pass", "fail"))


def test_schools_are_joined_with_their_labels_and_the_unmatched_are_counted(few, schools, spss):
    schools = schools.assign(CNTSCHID=[f"{i:05}" for i in range(1, 10)], KIND=[1.0, 2, 3] * 3)
    other = schools.assign(CNT="FIN", SIZE=-5.5)
    labels = {"KIND": {1: "Public", 2: "Private", 3: "No response"}}
    path = spss(pd.concat([other, schools[::-1]]), labels, column_labels={"SIZE": "Enrolment"})
    sample = load_sample(few, schools=path, predictors="size,KIND")
    assert sample.flow[1] == ("With their school in the school file", (few.CNTSCHID < 10).sum())
    assert sample.frame.SIZE.equals(sample.frame.CNTSCHID * 100)
    assert sample.label("SIZE") == "Enrolment"
    assert sample.levels("KIND") == {1: "Public", 2: "Private"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: pd.concat([s, s[2:3]]), "has school 3 twice"),
        (lambda s: s.assign(CYC="06MS"), "same cycle and country"),
        (lambda s: s.assign(CNT="FIN"), "same cycle and country"),
        (lambda s: s.drop(columns="CNTSCHID"), "has no CNTSCHID"),
    ],
)
def test_a_school_file_that_does_not_fit(few, schools, change, message):
    with pytest.raises(InputError, match=message):
        load_sample(few.assign(CYC="07MS"), schools=change(schools), predictors="SIZE")


def test_stacked_cycles_get_their_own_schools(few, schools):
    both = pd.concat([few.assign(YEAR=2015), few.assign(YEAR=2018)])
    with pytest.raises(InputError, match="several cycles"):
        load_sample(both, several=True, schools=schools)
    dated = pd.concat([schools.assign(YEAR=year, SIZE=year) for year in (2018, 2015)])
    sample = load_sample(both, several=True, schools=dated, predictors="SIZE")
    for part in sample.populations().values():
        assert set(part.frame.SIZE) == {part.year}


def test_ones_own_groups_are_joined_on_the_group(pupils):
    rooms = pd.DataFrame({"Room": ["b", "a"], "floor": [2, 1]})
    pupils = pupils.assign(room=["a", "b"] * 100)
    sample = load_sample(pupils, outcome="grade", predictors="floor", group="room", schools=rooms)
    assert sample.frame.floor.tolist() == [1, 2] * 100


def test_a_group_mean_is_weighted_over_the_whole_group():
    columns = {"x": [1, 4, np.nan, 7, 2], "w": [2, 1, 5, 1, 1], "g": [1, 1, 1, 2, 3]}
    frame = pd.DataFrame(columns | {"y": [1, 2, 3, 4, 5], "keep": [1, 0, 1, 1, 0]})
    options = {"outcome": "y", "predictors": "x_mean", "weight": "w", "group_means": "x"}
    sample = load_sample(frame, **options, group="g", where="keep=1")
    assert sample.frame.x_mean.tolist() == [2, 2, 7]
    with pytest.raises(InputError, match="Set group"):
        load_sample(frame, **options)
    with pytest.raises(InputError, match="group means, so it cannot predict"):
        load_sample(frame, outcome="y", predictors="y_mean", group="g", group_means="y")


def test_answers_become_ranks_and_a_stray_word_is_named(survey):
    options = {"outcome": "grade", "predictors": "likes,track", "answers": ANSWERS}
    sample = load_sample(survey, **options)
    assert sample.frame.likes.tolist() == [1, 2, 3, 3] * 50
    assert sample.arrays().categorical == (False, True)
    typo = survey.assign(likes=survey.likes.mask(survey.index == 3, "Agre"))
    with pytest.raises(InputError, match="likes holds words of answers, and also 'Agre'"):
        load_sample(typo, **options)
    assert load_sample(typo, **options, missing="agre").frame.likes.count() == 199


def test_a_text_outcome_is_one_of_classes(survey):
    sample = load_sample(survey, outcome="result", predictors="hours")
    assert (sample.class_names, sample.variables) == (("fail", "pass"), ["hours"])
    assert np.array_equal(sample.arrays().y, survey.grade > 60)
    scale = load_sample(survey, outcome="likes", answers=ANSWERS)
    assert not scale.class_names and scale.arrays().y.tolist() == [1, 2, 3, 3] * 50
    assert scale.classes([1, 2]).arrays().y.tolist() == [0, 1, 2, 2] * 50
    with pytest.raises(InputError, match="'pss' occurs 1 times"):
        load_sample(
            survey.assign(result=survey.result.mask(survey.index == 3, "pss")), outcome="result"
        )


def test_numbers_are_classes_if_all_are_labelled_or_the_user_says_so(spss):
    columns = dict.fromkeys("ab", [1.0, 5, 3] * 5)
    path = spss(columns, {"a": {1: "low", 3: "middle", 5: "high"}, "b": {1: "low", 5: "high"}})
    sample = load_sample(path, outcome="a")
    assert sample.class_names == ("low", "middle", "high")
    assert sample.arrays().y.tolist() == [0, 2, 1] * 5
    assert load_sample(path, outcome="b").class_names == ()
    assert load_sample(path, outcome="a", variables="a").class_names == ()
    assert load_sample(path, outcome="b", categorical="b").class_names == ("low", "3", "high")


def test_cuts_make_classes_and_a_score_at_a_cut_is_below_it():
    sample = load_sample(pd.DataFrame({"y": np.arange(1.0, 41)}), outcome="y")
    three = sample.classes([30, 10])
    assert three.class_names == ("Up to 10", "10 to 30", "Above 30")
    assert three.arrays().y.tolist() == [0] * 10 + [1] * 20 + [2] * 10
    assert (sample.classes([15]).cut, sample.classes(15).arrays().y.sum()) == (15, 25)
    assert sample.classes([]).class_names == ()
    with pytest.raises(InputError, match="fewer than 10 rows"):
        sample.classes([10, 15])


def test_the_recipe_has_the_keys_that_saved_models_hold(survey):
    sample = load_sample(survey, outcome="grade", predictors="hours,result", missing="hours=77")
    assert sample.recipe == {
        "predictors": ["hours", "result"],
        "levels": {"result": [["fail", "fail"], ["pass", "pass"]]},
        "answers": [],
        "means": {},
        "weight": None,
        "group": None,
        "missing": {"hours": ["77"]},
        "school_columns": [],
        "scales": {"hours": []},
        "file_missing": {"hours": [], "result": []},
        "hundred_percent": {"hours": 100},
        "group_size": 0,
        "where": {},
        "where_unequal": [],
    }


def test_new_rows_are_prepared_as_the_training_rows_were(few, schools):
    options = {"predictors": "ESCS,ESCS_mean,SIZE,ST004D01T", "group_means": "ESCS"}
    sample = load_sample(few, schools=schools, **options)
    recipe = json.loads(json.dumps(sample.recipe))
    bare = few.filter(regex="^(?!PV|W_FSTUR)")
    rows = new_rows(bare, recipe, schools)
    assert len(rows) == len(few)
    has_no_school = rows.index.to_series() >= len(sample.frame)
    assert rows.SIZE.isna().equals(has_no_school)
    assert_frame_equal(rows[: len(sample.frame)], sample.frame[sample.predictors].astype(float))
    assert_frame_equal(new_rows(rows, recipe), rows)
    with pytest.raises(InputError, match="needs SIZE from a school file"):
        new_rows(bare, recipe)
    with pytest.raises(InputError, match="needs ESCS_mean, or CNTSCHID"):
        new_rows(rows.drop(columns="ESCS_mean"), recipe)


def test_new_rows_with_gaps_codes_and_categories_that_are_new_or_spelled_otherwise(survey, save):
    options = {"predictors": "hours,track,likes", "answers": ANSWERS, "missing": "hours=77"}
    recipe = load_sample(survey, outcome="result", **options).recipe
    rows = new_rows(save("Likes;TRACK;hours\nagree;Arts;77\n;law;2,5\nNeutral;;03\n"), recipe)
    expected = {
        "hours": [np.nan, 2.5, 3],
        "track": ["arts", "law", np.nan],
        "likes": [3, np.nan, 2],
    }
    np.testing.assert_equal(rows.to_dict("list"), expected)
    with pytest.raises(InputError, match="likes holds text, such as 'Maybe'"):
        new_rows(save("likes,track,hours\nMaybe,arts,2\n"), recipe)
    with pytest.raises(InputError, match="no column 'hours'"):
        new_rows(survey.drop(columns="hours"), recipe)
