import pandas as pd
import pytest

from pisalab import resolve
from pisalab.datasets.means import load_means
from pisalab.errors import InputError

ROWS = [
    (country, 2012, "SCIE", gender, 400 + i)
    for i, country in enumerate(["Land A", "TUR", "OECD average"])
    for gender in ("BOY", "Girls", "TOT")
]
TABLE = pd.DataFrame(ROWS, columns=["Country", "Year", "Subject", "Gender", "Mean"])


def test_the_published_means_leave_out_the_average_and_what_is_not_comparable():
    means = load_means()
    table = means.table.set_index(["country", "subject", "year", "gender"])["mean"].sort_index()
    assert "OAVG" not in table and 2015 not in table["ARG", "science"]
    brazil = table["BRA", "science", 2012]
    assert brazil.girls < brazil.total < brazil.boys
    assert {means.country(word) for word in ("tur", "Turkey", "Türkiye")} == {"TUR"}


def test_own_means_are_read_as_people_write_them(save):
    means = load_means(save(TABLE))
    assert means.names == {"Land A": "Land A", "TUR": "Türkiye"}
    assert means.reading["averages left out"] == ["OECD average"]
    assert list(means.table.gender) == ["boys", "girls", "total"] * 2
    assert set(means.table.subject) == {"science"} and means.table.se.isna().all()
    assert load_means(save(TABLE[:3])).country("TUR") == ""


def test_a_total_is_kept_though_it_is_the_average_of_the_rows_above(save):
    assert list(load_means(save(TABLE[:3])).table.gender) == ["boys", "girls", "total"]


@pytest.mark.parametrize("words", [(True, False), ("yes", "No"), (1, 0)])
def test_standard_errors_and_comparability_are_optional_columns(save, words):
    table = load_means(save(TABLE[:2].assign(SE=2.5, comparable=words))).table
    assert table[["gender", "se"]].to_numpy().tolist() == [["boys", 2.5]]


def test_a_sheet_can_be_chosen(tmp_path):
    path = tmp_path / "means.xlsx"
    with pd.ExcelWriter(path) as book:
        TABLE.to_excel(book, sheet_name="old", index=False)
        TABLE.assign(Mean=500).to_excel(book, sheet_name="new", index=False)
    means = resolve("06_countries", {"means": str(path), "sheet": "new"}).country_means
    assert set(means.table["mean"]) == {500}


@pytest.mark.parametrize(
    ("table", "parameters", "message"),
    [
        (pd.concat([TABLE, TABLE[:1]]), {}, "two means for Land A, 2012, science, boys"),
        (TABLE.replace("BOY", "lads"), {}, "boys, girls or total, not 'lads'"),
        (TABLE.replace("TUR", None), {}, "some means have no country"),
        (TABLE.assign(Mean="high"), {}, "must be numbers"),
        (TABLE.assign(se=-1), {}, "se cannot be negative"),
        (TABLE[6:], {}, "no comparable mean of a country"),
        (TABLE, {"subject": "reading"}, "the means are for science"),
        (TABLE, {"highlight": "Land"}, "Did you mean Land A"),
    ],
)
def test_unusable_means_are_refused_before_anything_runs(save, table, parameters, message):
    with pytest.raises(InputError, match=message):
        resolve("06_countries", {"means": save(table), **parameters})
