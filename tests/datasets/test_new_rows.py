"""One table gives the same estimates and predictions, however it is saved, numbered or spelt."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from sklearn.linear_model import LinearRegression

from pisalab import InputError, Survey, load_model, load_sample
from pisalab.models.fitted import fit
from pisalab.models.saved import model_file

WORDS = {
    "track": ["arts", "science", "vocational"],
    "likes": ["Disagree", "Neutral", "Agree"],
    "sex": ["Girl", "Boy"],
}
ROLES = {"outcome": "grade", "predictors": "hours,track,likes,sex", "answers": WORDS["likes"]}
VERSION_1 = Path(__file__).parents[1] / "models" / "version_1"


@pytest.fixture
def train(save):
    def saved(data, **parameters):
        sample = load_sample(data, **parameters)
        content = model_file(sample, {"predicted": fit(LinearRegression(), sample)})
        return load_model(save(content, "model.json"))

    return saved


def invented(rng, n=90):
    frame = pd.DataFrame({name: rng.choice(words, n) for name, words in WORDS.items()})
    frame["hours"] = rng.uniform(0, 10, n).round(1)
    frame["grade"] = (50 + 2 * frame.hours + 9 * (frame.sex == "Boy") + rng.normal(0, 5, n)).round(
        1
    )
    return frame


def in_every_format(frame, folder, rng):
    """Text formats get another letter case, and SPSS and Stata other codes, by chance."""
    paths = [folder / f"table.{suffix}" for suffix in ("csv", "xlsx", "parquet", "sav", "dta")]
    respelt = []
    for _ in range(3):
        cases = rng.choice([str.upper, str.lower, str.title], len(WORDS))
        respelt.append(frame.assign(**{n: frame[n].map(case) for n, case in zip(WORDS, cases)}))
    respelt[0].to_csv(paths[0], index=False, sep=";", decimal=",")
    respelt[1].to_excel(paths[1], index=False)
    respelt[2].to_parquet(paths[2])
    for path, write in zip(paths[3:], (pyreadstat.write_sav, pyreadstat.write_dta)):
        coded = frame.copy()
        labels = {}
        for name, words in WORDS.items():
            codes = rng.permutation(4)[: len(words)].tolist()
            coded[name] = frame[name].map(dict(zip(words, codes))).astype(int)
            labels[name] = dict(zip(codes, words))
        write(coded, path, variable_value_labels=labels)
    return paths


@pytest.mark.parametrize("seed", range(3))
def test_every_format_gives_the_same_estimates_and_predictions(tmp_path, train, seed):
    rng = np.random.default_rng(seed)
    frame = invented(rng)
    ranks = frame.likes.map({"Disagree": 1, "Neutral": 2, "Agree": 3})
    dummies = [frame.track == "science", frame.track == "vocational", frame.sex == "Boy"]
    X = np.column_stack([np.ones(len(frame)), frame.hours, ranks, *dummies])
    coefficients = np.linalg.lstsq(X, frame.grade)[0]

    paths = in_every_format(frame, tmp_path, rng)
    for path in paths:
        sample = load_sample(path, **ROLES, categorical="track,sex")
        table = Survey(sample).regression().table
        slopes = table.set_index("term").estimate[["hours", "likes"]]
        assert slopes.tolist() == pytest.approx(coefficients[1:3])
        gap = table[table.term.str.startswith("sex=")].estimate.item()
        first_sex = next(iter(sample.levels("sex").values()))
        assert gap == pytest.approx(coefficients[5] * (1 if first_sex.lower() == "girl" else -1))

        model = train(path, **ROLES, categorical="track,sex")
        for other in paths:
            predictions = model.predict(other)
            assert predictions.predicted.tolist() == pytest.approx(X @ coefficients)
            assert not predictions.out_of_range.any()


@pytest.fixture
def school():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"attendance": rng.integers(50, 96, 40), "tutor": [0, 1] * 20})
    return frame.assign(grade=frame.attendance / 2 + 10 * frame.tutor)


def test_ticks_and_percentages_in_any_form(school, train, save, spss, tmp_path):
    typed = school.assign(attendance=school.attendance.astype(str) + "%", tutor=school.tutor == 1)
    workbook = tmp_path / "a.xlsx"
    with pd.ExcelWriter(workbook, engine="openpyxl") as writer:
        typed.assign(attendance=school.attendance / 100).to_excel(writer, index=False)
        for cell in writer.sheets["Sheet1"]["A"]:
            cell.number_format = "0%"
    marked = [save(typed), workbook]
    plain = [
        spss(school, {"tutor": {0: "No", 1: "Yes"}}),
        save(school.assign(tutor=school.tutor == 1), "a.parquet"),
        save(school.assign(tutor=["No", "Yes"] * 20), "words.csv"),
    ]
    for path in [*marked, *plain]:
        model = train(path, outcome="grade", predictors="attendance,tutor")
        for other in marked if path == workbook else [*marked, *plain]:
            assert model.predict(other).predicted.tolist() == pytest.approx(school.grade)


@pytest.mark.parametrize(("attendance", "message"), [(0.8, "as 80%"), (np.inf, "infinite")])
def test_numbers_that_cannot_be_meant_are_refused(school, train, attendance, message):
    model = train(school, outcome="grade", predictors="attendance,tutor")
    with pytest.raises(InputError, match=message):
        model.predict(school.assign(attendance=attendance))


@pytest.mark.parametrize("categorical", ["", "tutor"])
def test_a_code_whose_label_has_changed_is_refused(school, train, spss, categorical):
    path = spss(school, {"tutor": {0: "None", 1: "Private"}})
    model = train(path, outcome="grade", predictors="tutor", categorical=categorical)
    other = spss(school, {"tutor": {0: "None", 1: "Online"}}, name="b.sav")
    with pytest.raises(InputError, match="1 is 'Online' here, but was 'Private'"):
        model.predict(other)


def test_bare_codes_are_those_of_the_training_file(train, spss):
    columns = {"likes": [1.0, 2, 3] * 6, "grade": [79.0, 69, 59, 81, 71, 61] * 3}
    path = spss(columns, {"likes": {1: "Agree", 2: "Neutral", 3: "Disagree"}})
    model = train(path, outcome="grade", predictors="likes", answers=WORDS["likes"])
    assert model.predict(pd.DataFrame(columns)).predicted.tolist() == pytest.approx(
        [80, 70, 60] * 6
    )


@pytest.mark.parametrize("declared", [[99], [{"lo": 98, "hi": 100}], [{"lo": 99, "hi": 1e6}]])
def test_a_code_that_the_training_file_declared_is_a_gap(school, train, spss, save, declared):
    school.loc[:2, "attendance"] = 99
    path = spss(school, missing_ranges={"attendance": declared})
    model = train(path, outcome="grade", predictors="attendance")
    table = model.predict(save(school))
    assert table.gaps.tolist() == [1] * 3 + [0] * 37
    assert table.predicted.tolist() == model.predict(path).predicted.tolist()


def test_every_row_of_the_file_has_its_number_and_its_ids(school, train, save):
    model = train(school, outcome="grade", predictors="attendance,tutor")
    rows = ["Ann,007,60,0,x", ",,,,", "Bo,010,70,1,x", "Cem,7.10,80,0,x", "Di,,,,"]
    table = model.predict(save("\n".join(["who,StudentID,attendance,tutor,note", *rows])))
    assert table.columns[:4].tolist() == ["row", "who", "StudentID", "predicted"]
    assert table.row.tolist() == [2, 3, 4, 5, 6]
    assert table.who.fillna("").tolist() == ["Ann", "", "Bo", "Cem", "Di"]
    assert table.StudentID.dropna().tolist() == ["007", "010", "7.10"]
    np.testing.assert_allclose(table.predicted[:4], [30, np.nan, 45, 40])


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_one_countrys_rows_keep_their_numbers(few, train, save, name):
    rows = few.head(4).assign(CNT=["DEU", "FIN"] * 2, CNTSTUID=[11, 12, 13, 14])
    table = train(few, predictors="ESCS").predict(save(rows, name), country="FIN")
    assert table.row.tolist() == ([3, 5] if name == "a.csv" else [2, 4])
    assert table.CNTSTUID.tolist() == ["12", "14"]


def test_nobody_is_her_own_schools_mean(few, train):
    model = train(few, predictors="ESCS,ESCS_mean", group_means="ESCS")
    one_each = few.groupby("CNTSCHID").head(1)
    with pytest.raises(InputError, match="Add ESCS_mean to the file, or give all rows of each"):
        model.predict(one_each)
    table = model.predict(pd.concat([one_each.tail(1), few[few.CNTSCHID == 1]]))
    assert "ESCS_mean" in table.unusual.iloc[0]


def test_rows_outside_the_training_where_are_flagged(school, train):
    noisy = school.assign(grade=school.grade + np.arange(40) % 7)
    model = train(noisy, outcome="grade", predictors="attendance", where="tutor=1")
    table = model.predict(school)
    assert table.unusual.str.contains("tutor").tolist() == [True, False] * 20
    assert table.out_of_range[::2].all()


def test_a_model_of_version_1_predicts_as_its_release_did(save):
    """The model and the predictions were made by the release, from invented rows."""
    expected = pd.read_csv(VERSION_1 / "predicted.csv").fillna({"unusual": ""})
    content = json.loads((VERSION_1 / "model.json").read_bytes())
    assert content["version"] == 1
    for path in (VERSION_1, save(json.dumps(content, sort_keys=True), "sorted.json")):
        table = load_model(path).predict(VERSION_1 / "rows.csv").drop(columns=["row", "school"])
        pd.testing.assert_frame_equal(table, expected, check_dtype=False, rtol=1e-9)
