"""Several files as one sample."""

import shutil

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from pisalab import InputError, Survey, load_sample
from pisalab.run.parameters import resolve
from pisalab.run.provenance import provenance


def classroom(seed, **columns):
    grade = np.random.default_rng(seed).normal(60, 10, 20).round(1)
    return pd.DataFrame({"grade": grade, **columns})


def pisa(year, country, score):
    """Thirty students, under the column names of their cycle."""
    rng = np.random.default_rng(year)
    is_old = year < 2015
    columns = {"CNT": country, "YEAR": year, "W_FSTUWT": 1.0}
    columns["SCHOOLID" if is_old else "CNTSCHID"] = np.arange(30) // 5
    columns["ST04Q01" if is_old else "ST004D01T"] = np.arange(30) % 2 + 1
    columns["escs" if is_old else "ESCS"] = rng.normal(size=30)
    for number in range(1, 6 if is_old else 11):
        columns[f"PV{number}MATH"] = score + np.linspace(-50, 50, 30)
    return pd.DataFrame(columns)


def test_cycles_keep_their_own_columns_and_come_in_the_order_of_their_years(save):
    files = [save(pisa(2018, "TUR", 450), "a.csv"), save(pisa(2012, "TUR", 400), "b.csv")]
    sample = load_sample(files, several=True, outcome="MATH", predictors="ESCS")
    parts = sample.populations()
    assert list(parts) == ["TUR 2012", "TUR 2018"]
    assert [len(part.roles.outcome) for part in parts.values()] == [5, 10]
    assert [part.y().mean() for part in parts.values()] == pytest.approx([400, 450])
    assert sample.frame.ESCS.notna().all() and sample.boy.sum() == 30
    assert sample.groups().max() + 1 == 12
    assert load_sample(files, outcome="MATH", year=2012).y().mean() == pytest.approx(400)


def test_country_picks_among_the_files(save):
    files = [save(pisa(2018, "TUR", 450), "a.csv"), save(pisa(2018, "FIN", 500), "b.csv")]
    assert load_sample(files, outcome="MATH", country="FIN").y().mean() == pytest.approx(500)
    with pytest.raises(InputError, match="no rows of DEU"):
        load_sample(files, outcome="MATH", country="DEU")


def test_a_category_is_matched_by_its_labels_and_each_file_has_its_own_missing_codes(tmp_path):
    first = classroom(0, sex=[1.0] * 14 + [2.0] * 5 + [9.0])
    second = classroom(1, sex=[1.0] * 6 + [2.0] * 14)
    codes = {"a.sav": {1: "Girl", 2: "Boy", 9: "No response"}, "b.sav": {1: "Boy", 2: "Girl"}}
    for frame, name in zip([first, second], codes):
        pyreadstat.write_sav(frame, tmp_path / name, variable_value_labels={"sex": codes[name]})
    classroom(2, SEX=["girl"] * 14 + ["Boy"] * 6).to_csv(tmp_path / "c.csv", index=False)
    data = ",".join(str(tmp_path / name) for name in ["a.sav", "b.sav", "c.csv"])
    sample = load_sample(data, outcome="grade", predictors="sex")
    [name] = sample.predictors
    counts = sample.frame[name].map(sample.value_labels[name]).value_counts()
    assert counts.to_dict() == {"Girl": 42, "Boy": 17}


def test_a_comma_in_a_path_stays_and_every_file_gets_a_checksum(save):
    first = save(classroom(0, hours=range(20)), "year 7, spring.csv")
    second = save(classroom(1, hours=range(20)), "year 8.csv")
    values = {"data": f"{first}, {second}", "outcome": "grade", "predictors": "hours"}
    record = provenance(resolve("02_normality", values))
    assert record["parameters"]["data"] == ["year 7, spring.csv", "year 8.csv"]
    assert len(set(record["checksums"].values())) == 2
    assert record["sample"] == "The data are 40 rows."


def test_what_cannot_be_stacked_is_refused(save, tmp_path):
    table = save(classroom(0, hours=range(20)), "a.csv")
    turkey = save(pisa(2018, "TUR", 450), "tur.csv")
    cases = {
        "the same file": [table, shutil.copy(table, tmp_path / "copy.csv")],
        "b.csv has no column hours": [table, save(classroom(1, age=range(20)), "b.csv")],
        "numbers in one file": [table, save(classroom(1, hours=["few", "many"] * 10), "c.csv")],
        "cannot be stacked": [table, turkey],
    }
    for message, files in cases.items():
        with pytest.raises(InputError, match=message):
            load_sample(files, outcome="grade", predictors="hours")
    with pytest.raises(InputError, match="both hold TUR in 2018"):
        load_sample([turkey, save(pisa(2018, "TUR", 1), "d.csv")], several=True, outcome="MATH")


def test_turkeys_three_files_give_the_published_means(microdata):
    names = ["PISA_STU_2018.rda", "pisa2012_tur_spss.zip", "pisa2015_tur_spss.zip"]
    sample = load_sample([microdata(name) for name in names], several=True, outcome="MATH")
    means = Survey(sample).distribution().means().sort_values("country")
    assert list(sample.populations()) == ["TUR 2012", "TUR 2015", "TUR 2018"]
    assert means.estimate.round(1).tolist() == [448.0, 420.5, 453.5]
    assert means.se.round(1).tolist() == [4.8, 4.1, 2.3]
