import numpy as np
import pandas as pd
import pytest

from pisalab import InputError, load_sample, read_table

RECENT = {"CNTSCHID": 1, "PV1SCIE": 400.5}  # 2015 or later
EARLY = {"SCHOOLID": 1, "PV1SCIE": 400.5}  # 2012 or earlier


@pytest.mark.parametrize(
    ("design", "name", "values", "kept"),
    [
        (RECENT, "ESCS", [-1.2, 0.3, 95, 99], 2),
        (EARLY, "ESCS", [-1.2, 0.3, 9997, 9999], 2),
        (EARLY, "HISEI", [16, 90, 97, 99], 2),
        (RECENT, "SMINS", [0, 99, 999, 99999999], 3),
        (RECENT, "IMMIG", [1, 3, 5, 9], 2),
        (RECENT, "ST013Q01TA", [1, 5, 6, 99], 3),
        (RECENT, "ST255Q01JA", [1, 2, 7, 99], 3),
        (RECENT, "ST001D01T", [7, 8, 9, 9], 4),
        (RECENT, "PV2SCIE", [400, 450, 500, 997], 4),
        (RECENT, "W_FSTUWT", [1, 2, 3, 99], 4),
        ({"CNT": "AAA", "W_FSTUWT": 2.5, "PV1READ": 400.5}, "IC006Q01TA", [1, 4, 7, 99], 3),
    ],
)
def test_the_codebook_gives_the_codes_left_in_a_pisa_export(save, design, name, values, kept):
    frame = read_table(save(pd.DataFrame(design | {name: values})))
    assert frame[name].dropna().tolist() == values[:kept]
    assert frame.attrs["missing_codes"].get(name, 0) == 4 - kept


def test_where_cycles_disagree_the_year_is_asked_for(save):
    path = save(pd.DataFrame(EARLY | {"ST06Q01": [4, 6, 7, 8]}))
    with pytest.raises(InputError, match=r"ST06Q01 holds 7, 8, .* 2000, 2003, 2006\. Set year"):
        read_table(path)
    assert read_table(path, year=2012).ST06Q01.tolist() == [4, 6, 7, 8]
    old = read_table(path, year=2003)
    assert old.ST06Q01.count() == 2
    assert old.attrs["reading"]["codes blanked"] == {"ST06Q01": ["7", "8"]}
    with pytest.raises(InputError, match="year must be one of 2000"):
        read_table(path, year=2013)


def test_each_stacked_cycle_has_its_own_codes():
    frame = pd.DataFrame(EARLY | {"YEAR": [2003, 2003, 2012, 2012], "ST06Q01": [4, 7, 4, 7]})
    assert read_table(frame).ST06Q01.isna().tolist() == [False, True, False, False]
    with pytest.raises(InputError, match="year is 2009, but the file says 2003"):
        read_table(frame, year=2009)


def test_without_design_columns_the_codebook_only_asks():
    extract = pd.DataFrame({"ST097Q01TA": [1, 4, 9]})
    with pytest.raises(InputError, match="Set year"):
        read_table(extract)
    assert read_table(extract, year=2015).ST097Q01TA.count() == 2
    assert read_table(pd.DataFrame({"GRADE": [7, 8, 9], "AGE": [13, 14, 15]})).GRADE.count() == 3


@pytest.mark.parametrize(
    ("name", "values"), [("ESCS", [-1.2, 0.3, 1.1, 99]), ("ST999Q01ZA", [1, 2, 3, 9])]
)
def test_a_cycle_without_a_codebook_loses_nothing_unasked(name, values):
    with pytest.raises(InputError, match=f"set missing to {name}={values[-1]}"):
        read_table(pd.DataFrame(RECENT | {name: values}), year=2025)


def test_one_columns_declaration_says_nothing_of_another(spss):
    columns = {"a": [1.0, 2, 95, 99], "score": [51.0, 62, 73, 999]}
    path = spss(columns, missing_ranges={"a": [{"lo": 95, "hi": 99}]})
    with pytest.raises(InputError, match="Column score holds 999"):
        read_table(path)
    read = read_table(path, missing="score=none")
    assert (read.a.mean(), read.score.max()) == (1.5, 999)


@pytest.mark.parametrize("label", ["No response", "Missing", "Mis", "M/R", "Omitted or invalid"])
def test_a_label_can_say_that_a_value_is_no_answer(spss, label):
    columns = {"item": [1.0, 3, 5, 6], "born": ["A", "B", "A", "Z"]}
    frame = read_table(spss(columns, {"item": {6: label}, "born": {"Z": label}}))
    assert (frame.item.mean(), frame.born.count()) == (3, 3)


def test_labels_exported_in_place_of_codes_are_gaps_in_a_pisa_file(save):
    frame = pd.DataFrame(RECENT | {"IMMIG": ["Native", "No Response"], "ESCS": [0.5, "Valid Skip"]})
    assert read_table(save(frame))[["IMMIG", "ESCS"]].count().tolist() == [1, 1]


@pytest.mark.parametrize("code", [99, 999, -99, -9, 888])
def test_a_lookalike_in_another_table_must_be_declared(save, code):
    path = save(pd.DataFrame({"age": [14, 15, 16, code], "percent": [45, 72, 88, 99]}))
    with pytest.raises(InputError, match=f"Column age holds {code}"):
        read_table(path)
    for missing in (f"age={code}", {"age": [code]}):
        assert read_table(path, missing=missing).count().tolist() == [3, 4]
    assert read_table(path, missing=[code]).age.count() == 3
    for no_codes in ("none", "age=none", []):
        assert read_table(path, missing=no_codes).age.iloc[-1] == code


def test_a_nine_above_a_short_scale_is_a_question():
    with pytest.raises(InputError, match="Column item holds 9"):
        read_table(pd.DataFrame({"item": [1, 2, 3, 4, 5, 9] * 5}))


def test_several_negative_codes():
    frame = pd.DataFrame({"y": [1, 2, 3, -99, -88]})
    assert load_sample(frame, outcome="y", missing="-99,-88").frame.y.tolist() == [1, 2, 3]


@pytest.mark.parametrize("rows", [30, 300])
def test_clean_tables_never_stop(rows):
    rng = np.random.default_rng(0)
    kinds = [
        lambda: rng.integers(1, 6, rows),
        lambda: rng.integers(1, 10, rows),
        lambda: rng.integers(-3, 4, rows),
        lambda: rng.integers(0, 100, rows),
        lambda: rng.poisson(2, rows),
        lambda: rng.normal(0, 4, rows).round(),
        lambda: rng.normal(70, 12, rows).round().clip(0, 100),
        lambda: rng.normal(500, 100, rows),
    ]
    frame = pd.DataFrame(np.column_stack([kind() for kind in kinds * 20])).rename(columns=str)
    assert read_table(frame).equals(frame)
