"""The user's own words for variables, values and countries."""

import numpy as np
import pandas as pd
import pytest

from pisalab import SampleDescription, Survey, load_sample
from pisalab.datasets.labels import labelled
from pisalab.errors import InputError

WORDS = {
    "mark": "Not",
    "hours": "Çalışma saati",
    "sex=F": "Kız",
    "sex=M": "Erkek",
    "track=b": "Fen",
}


@pytest.fixture(scope="module")
def pupils():
    random = np.random.default_rng(0)
    hours = random.normal(5, 2, 120)
    columns = {
        "hours": hours,
        "sex": np.tile(["F", "M"], 60),
        "track": np.repeat(["a", "b", "c"], 40),
        "result": random.choice(["fail", "pass"], 120),
        "mark": 3 * hours + random.normal(size=120),
    }
    return pd.DataFrame(columns)


def load(pupils, labels, **parameters):
    study = {"outcome": "mark", "predictors": ["hours", "sex", "track"], "gender": "sex"}
    return load_sample(pupils, labels=labels, **study | parameters)


def test_labels_change_the_words_and_no_number_code_or_recipe(pupils):
    plain = load(pupils, "")
    named = load(pupils, WORDS)
    assert named.recipe == plain.recipe
    before = Survey(plain).regression().table
    after = Survey(named).regression().table
    pd.testing.assert_frame_equal(after.drop(columns="statistic"), before.drop(columns="statistic"))
    assert list(after.statistic[1:4]) == [
        "Çalışma saati",
        "sex: Erkek, against Kız",
        "track: Fen, against a",
    ]
    assert list(Survey(named).groups().table.statistic) == ["Kız", "Erkek", "Erkek minus Kız"]
    categories = SampleDescription(named).categories().table
    assert list(categories.category) == ["F", "M", "a", "b", "c"]
    assert list(labelled(categories, named).category) == ["Kız", "Erkek", "a", "Fen", "c"]


@pytest.mark.parametrize("header", ["", "Değişken;Etiket\r\n", "sep=;\r\nname;label\r\n"])
@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8-sig", ["阅读", "Okuma, saat"]),
        ("utf-16", ["القراءة", "Чтение"]),
        ("cp1254", ["Öğrenci başarısı", "ışığı"]),
        ("cp1251", ["Социальный статус", "Удовольствие от чтения"]),
        ("cp1253", ["Κοινωνική θέση", "Χαρά της ανάγνωσης"]),
        ("cp1256", ["الوضع الاجتماعي", "متعة القراءة"]),
        ("gbk", ["性别", "社会经济地位"]),
    ],
)
def test_a_csv_file_as_excel_saves_it(pupils, tmp_path, header, encoding, words):
    text = f"{header}mark;{words[0]}\r\nHOURS;{words[1]}\r\n;\r\n"
    (tmp_path / "labels.csv").write_bytes(text.encode(encoding, errors="ignore"))
    sample = load(pupils, str(tmp_path / "labels.csv"))
    assert [sample.label("mark"), sample.label("hours")] == words


def test_a_workbook_a_parquet_file_and_a_frame_agree_with_a_dict(pupils, tmp_path):
    table = pd.DataFrame(WORDS.items(), columns=["name", "words"])
    table.to_excel(tmp_path / "bare.xlsx", index=False, header=False)
    table.to_excel(tmp_path / "headed.xlsx", index=False)
    table.to_parquet(tmp_path / "labels.parquet")
    expected = load(pupils, WORDS).own_labels
    assert set(expected.values()) >= set(WORDS.values())
    for source in [table, *tmp_path.glob("*.xlsx"), tmp_path / "labels.parquet"]:
        assert load(pupils, source).own_labels == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("huors,Saat\nmark,Not", "Did you mean hours"),
        ("mark,Not\nresult=pass,Geçti\ntrack=z,Z", "track has no value 'z'"),
        ("mark,Not\nMARK,Puan", "given twice"),
        ("track=a,Fen\ntrack=b,Fen", "would both read"),
        ("mark,Not,Puan", "has 3 cells"),
        ("mark\nhours", "needs two columns"),
    ],
)
def test_a_wrong_table_is_refused(pupils, tmp_path, text, message):
    (tmp_path / "labels.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        load(pupils, str(tmp_path / "labels.csv"))


def test_what_the_file_has_and_the_study_leaves_out_is_no_error(pupils):
    sample = load(
        pupils, {"result": "Sonuç", "track=b": "Fen", "track=a": "Sanat"}, where="track=a"
    )
    assert sample.level_labels("track") == ["Sanat"]


def test_classes_keep_the_names_that_a_saved_model_writes(pupils):
    sample = load(pupils, {"result=pass": "Geçti"}, outcome="result")
    assert sample.class_names == ("fail", "pass")
    assert sample.class_labels == ("fail", "Geçti")


def test_a_domain_a_country_and_a_school_mean_can_be_named():
    country = load_sample("stand-in").country_code
    labels = {"READ": "Okuma", "SCIE": "Fen", "ESCS": "Durum", country: "Ülke"}
    sample = load_sample(
        "stand-in", outcome="READ", group_means=["ESCS"], predictors=["ESCS_mean"], labels=labels
    )
    assert sample.label(sample.outcome) == "Okuma"
    assert sample.label("ESCS_mean") == "School mean of Durum"
    assert sample.population_label(f"{country} 2015") == "Ülke 2015"
    assert sample.population_label("LIE") == "Liechtenstein"
