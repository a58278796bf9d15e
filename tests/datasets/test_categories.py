"""A category keeps its codes, labels and order, and an id its spelling."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import rdata
from pandas.testing import assert_frame_equal

from pisalab import InputError, Survey, load_sample, read_table, rivals
from pisalab.errors import NotApplicable
from pisalab.evaluate.groups import cross_predict_groups, split

ORDER = ["low", "medium", "high"]
ANSWERS = "Disagree,Neutral,Agree"


@pytest.fixture
def two_countries(few):
    """FIN has no academic track, and 10% of its students are vocational."""
    rows = few.head(200).assign(W_FSTUWT=1.0).filter(regex="^(?!W_FSTUR)")
    germany = rows.assign(CNT="DEU", track=["academic", "general", "vocational", "general"] * 50)
    finland = rows.assign(CNT="FIN", track=(["general"] * 9 + ["vocational"]) * 20)
    finland["language"] = ["a", "b"] * 99 + ["a", "c"]
    germany["language"] = ["c", "b", "a", "a", "b"] * 40
    return pd.concat([germany, finland], ignore_index=True)


@pytest.fixture
def ranked():
    return pd.DataFrame({"y": np.arange(30.0), "ses": ["medium", "high", "low"] * 10})


def test_a_class_that_a_country_lacks_is_0_percent(two_countries):
    sample = load_sample(two_countries, several=True, outcome="track", predictors="ESCS")
    finland = sample.populations()["FIN"]
    assert finland.class_names == ("academic", "general", "vocational")
    assert np.bincount(finland.y()).tolist() == [0, 180, 20]
    table = Survey(sample).levels().table.query("country == 'FIN'")
    assert table.estimate.tolist() == pytest.approx([0, 90, 10])
    assert finland.single_population().class_names == ("general", "vocational")


@pytest.mark.parametrize(
    ("outcome", "analysis"),
    [("track", "levels"), ("track", "groups"), ("SCIE", "groups"), ("SCIE", "regression")],
)
def test_a_country_gives_the_same_table_alone_as_among_others(two_countries, outcome, analysis):
    options = {"several": True, "outcome": outcome, "predictors": "ESCS,language", "by": "language"}
    together = getattr(Survey(load_sample(two_countries, **options)), analysis)().table
    alone = getattr(Survey(load_sample(two_countries, country="FIN", **options)), analysis)().table
    finland = together[together.country == "FIN"].reset_index(drop=True)
    columns = [name for name in alone if name != "p_holm"]
    assert_frame_equal(finland[columns], alone[columns].reset_index(drop=True), check_dtype=False)


def test_a_group_without_a_class_is_left_out_of_the_comparison(two_countries):
    sample = load_sample(two_countries, several=True, outcome="track", predictors="ESCS")
    models = rivals(["constant"], classify=True)
    held = cross_predict_groups(models, sample, "country", explain="regression", folds=2, jobs=1)
    assert held.left_out == {"FIN": "A class of the outcome is absent."}


def test_labels_are_answers_too(spss):
    columns = {"enjoy": [1.0, 2, 3] * 5, "grade": [80.0, 70, 60] * 5}
    path = spss(columns, {"enjoy": {1: "Agree", 2: "Neutral", 3: "Disagree"}})
    sample = load_sample(path, outcome="grade", predictors="enjoy", answers=ANSWERS)
    assert sample.frame.enjoy.tolist() == [3, 2, 1] * 5
    ends_only = spss(columns, {"enjoy": {1: "Agree", 3: "Disagree"}}, name="ends.sav")
    with pytest.raises(InputError, match="enjoy holds words of answers, and also '2'"):
        load_sample(ends_only, outcome="grade", predictors="enjoy", answers=ANSWERS)


@pytest.mark.parametrize("kind", ["frame", "table", "parquet", "enum", "rds"])
def test_a_factor_keeps_the_order_of_its_file(ranked, save, tmp_path, kind):
    data = ranked.assign(ses=pd.Categorical(ranked.ses, ORDER, ordered=True))
    if kind == "table":
        data = read_table(data)
    elif kind == "parquet":
        data = save(data, "a.parquet")
    elif kind == "enum":
        data = tmp_path / "a.parquet"
        pl.from_pandas(ranked).cast({"ses": pl.Enum(ORDER)}).write_parquet(data)
    elif kind == "rds":
        levels = pd.Index(ORDER, dtype=object)
        data = tmp_path / "a.rds"
        rdata.write_rds(data, ranked.assign(ses=pd.Categorical(ranked.ses, levels)))
    sample = load_sample(data, outcome="y", predictors="ses")
    assert list(sample.levels("ses")) == ORDER
    assert sample.arrays().X[:3, 0].tolist() == [1, 2, 0]
    assert load_sample(data, outcome="ses").class_names == tuple(ORDER)


def test_answers_order_the_classes_of_a_category(ranked):
    sample = load_sample(ranked, outcome="ses", categorical="ses", answers=ORDER)
    assert sample.class_names == tuple(ORDER)
    assert sample.y()[:3].tolist() == [1, 2, 0]


@pytest.mark.parametrize("separator", [",", ";"])
def test_class_7_10_is_not_class_7_1(save, separator):
    rows = [f"{name}{separator}{y}" for y, name in enumerate(["7.1", "7.10", "7.2"] * 4)]
    students = save("\n".join([f"class{separator}y", *rows]))
    classes = save("class,size\n7.10,30\n7.2,20\n7.1,10\n", "classes.csv")
    sample = load_sample(students, outcome="y", predictors="size", group="class", schools=classes)
    assert sample.frame["size"].tolist() == [10, 30, 20] * 4
    assert len(set(sample.groups())) == 3


@pytest.mark.parametrize("name", ["", "a.csv", "a.parquet"])
def test_long_ids_stay_apart(save, name):
    ids = pd.array([20240000000000001 + row % 20 for row in range(59)] + [None], "Int64")
    frame = pd.DataFrame({"school": ids, "y": np.arange(60.0)})
    sample = load_sample(save(frame, name) if name else frame, outcome="y", group="school")
    assert len(set(sample.groups())) == 20


def test_the_column_male_of_2025(few, spss):
    is_boy = (few.ST004D01T == 2) * 1.0
    labels = {"MALE": {0: "Female/Other", 1: "Male"}}
    sample = load_sample(spss(few.assign(ST004D01T=99.0, MALE=is_boy), labels))
    assert sample.boy.tolist() == is_boy.tolist()
    assert sample.reading["counted as girls"] == "MALE = 0, which is “Female/Other”"


def test_turkish_letters_in_any_case(save):
    rows = ["KIZ,KATILIYORUM,İmam Hatip,#SAYI/0!,1", "ERKEK,katılmıyorum,imam hatip,2,2"] * 5
    path = save("\n".join(["Cinsiyet,görüş,okul,saat,puan", *rows]))
    sample = load_sample(
        path,
        outcome="puan",
        predictors="görüş,okul,saat",
        gender="CİNSİYET",
        answers="Katılmıyorum,Katılıyorum",
    )
    assert sample.boy.tolist() == [0, 1] * 5
    assert sample.frame["görüş"].tolist() == [2, 1] * 5
    assert (len(sample.levels("okul")), sample.frame.saat.count()) == (1, 5)


def test_a_table_with_its_own_column_of_gender_is_asked_for_it(pupils):
    frame = pupils.assign(sex=["girl", "boy"] * 100)
    with pytest.raises(NotApplicable, match="gender to the column"):
        split(load_sample(frame, outcome="grade"))
    assert list(split(load_sample(frame, outcome="grade", gender="sex"))) == ["Girls", "Boys"]


@pytest.fixture
def labelled(spss):
    columns = {"y": np.arange(31.0), "x": np.arange(31.0) % 7, "home": [1.0, 2, 3] * 10 + [4]}
    return spss(columns, {"home": {1: "Flat", 2: "House, rented", 3: "Farm", 4: "Boat"}})


@pytest.mark.parametrize(
    ("reference", "value"),
    [("home=3", 3), ("HOME = farm", 3), ("home=House, rented", 2), ("home=1", "1 or a rare value")],
)
def test_a_reference_is_a_code_or_a_label(labelled, reference, value):
    options = {"outcome": "y", "predictors": "x,home", "categorical": "home"}
    sample = load_sample(labelled, reference=reference, **options)
    assert sample.references == {"home": value} and value in sample.levels("home")


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("home", "must read NAME=VALUE"),
        ("hom=1", "not among the predictors. Did you mean home"),
        ("x=1", "set categorical to x"),
        ("home=Boat", "no category 'Boat' with 5 rows or more"),
        ("home=2,home=3", "given twice"),
    ],
)
def test_a_reference_that_cannot_be(labelled, reference, message):
    with pytest.raises(InputError, match=message):
        load_sample(
            labelled, outcome="y", predictors="x,home", categorical="home", reference=reference
        )


def test_declared_codes_are_blanked_whatever_the_year():
    table = read_table(pd.DataFrame({"age": [14, 15, 99]}), missing="99", year=2015)
    assert table.age.isna().tolist() == [False, False, True]


def test_labels_of_text_codes_hold_when_those_are_read_as_numbers(spss):
    path = spss({"q": ["1", "2", "9"]}, {"q": {"1": "low", "9": "No response", "x": "other"}})
    table = read_table(path, numbers="q")
    assert table.q.isna().tolist() == [False, False, True]
    assert table.attrs["value_labels"]["q"][1] == "low"


def test_one_stop_names_every_column(pupils):
    frame = pupils.assign(a=[1, 2, 3, 999] * 50, b=[1, 2, 3, -99] * 50)
    with pytest.raises(InputError, match=r"Column a holds 999.*\nColumn b holds -99"):
        load_sample(frame, outcome="grade", predictors="a,hours,b")
    with pytest.raises(InputError, match=r"Column a holds 999.*\nColumn b holds -99"):
        read_table(frame)
    with pytest.raises(InputError, match=r"Column a is empty.*\nColumn b is empty"):
        load_sample(pupils.assign(a=np.nan, b=np.nan), outcome="grade", predictors="a,b")
