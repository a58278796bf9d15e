import numpy as np
import pandas as pd
import pytest

from pisalab import InputError, resolve
from pisalab.datasets import pisa
from pisalab.errors import NotApplicable

OWN = {"outcome": "grade", "predictors": "hours, track"}


def test_text_is_read_by_the_declared_type():
    settings = resolve(
        "04", {"data": "stand-in", "sizes": "250,500", "quick": "false", "repeats": "7", "other": 1}
    )
    assert (settings.sizes, settings.quick, settings.repeats) == ([250, 500], False, 7)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sizes": "250,9000"}, "a size can be from 20 to"),
        ({"methods": "zscor"}, "Did you mean zscore"),
        ({"predictors": "ESCS,PV1SCIE"}, "PV1SCIE is the outcome"),
        ({"predictors": "pv7scie"}, "one of its plausible values"),
        ({"predictors": "W_FSTUWT"}, "a weight or an id"),
        ({"predictors": "W_FSTURWT3"}, "a weight or an id"),
        ({"predictors": "CNTSCHID"}, "a weight or an id"),
        ({"predictors": "ESC"}, "Did you mean ESCS"),
        ({"repeats": "0"}, "at least 1"),
        ({"repeats": "many"}, "whole number"),
        ({"cut": "2000"}, "fewer than 10 rows"),
        ({"where": "IMMIG"}, "COLUMN=VALUE"),
        ({"where": "IMMIG=4"}, "Its values include Native"),
    ],
)
def test_what_cannot_work_is_refused_with_what_can(values, message):
    with pytest.raises(InputError, match=message):
        resolve("05", {"data": "stand-in"} | values)


def test_defaults_adapt_to_a_small_table(save, pupils):
    settings = resolve("05", {"data": save(pupils)} | OWN)
    assert (settings.sizes, settings.cut) == ([40, 80, 120, 160], pupils.grade.median())
    with pytest.raises(NotApplicable, match="plausible values"):
        resolve("08", {"data": save(pupils)} | OWN)
    with pytest.raises(InputError, match="set outcome and predictors"):
        resolve("01", {"data": save(pupils)})


def test_a_median_of_zero_rules_out_only_a_method_that_nobody_chose(save, pupils):
    values = {"data": save(pupils.assign(hours=(pupils.hours > 8) * 1))} | OWN
    assert "median" not in resolve("04", values).methods
    with pytest.raises(InputError, match="median of column hours"):
        resolve("04", values | {"methods": "median"})


def test_where_takes_a_number_a_label_an_id_or_a_value_with_an_equals_sign(save):
    by_code, by_label = (
        resolve("01", {"data": "stand-in", "where": w}).sample
        for w in ("st004d01t=1", "ST004D01T = female")
    )
    assert by_code.frame.equals(by_label.frame) and set(by_code.frame.ST004D01T) == {1}
    assert not by_code.is_papers
    path = save("y,id,rule\n1,00123,a=b\n2,00124,a=b\n3,00123,c\n")
    for where, expected in {"id=00123": [1, 3], "rule=a=b": [1, 2]}.items():
        assert (
            resolve("01", {"data": path, "outcome": "y", "where": where}).sample.frame.y.tolist()
            == expected
        )


def test_several_countries(save, students):
    both = pd.concat(
        [
            students.assign(CNT="FIN"),
            students.assign(
                CNT="ESP", **dict.fromkeys(pisa.plausible_values(students, "READ").values(), np.nan)
            ),
        ]
    )
    path = save(both, "a.parquet")
    with pytest.raises(InputError, match="one of ESP, FIN"):
        resolve("01", {"data": path})
    assert (
        resolve("08", {"data": path}).sample.groups().max() + 1 == 80
    )  # a school id is shared by two schools
    assert resolve("08", {"data": path, "outcome": "READ"}).sample.without_outcome == ("ESP",)
    with pytest.raises(InputError, match=r"no reading score \(READ\) for ESP"):
        resolve("01", {"data": path, "country": "ESP", "outcome": "READ"})


def test_a_domain_is_one_draw_or_all_and_another_domain_is_paired():
    values = {"data": "stand-in", "outcome": "math", "predictors": "READ,IMMIG"}
    assert resolve("04", values).sample.roles.outcome == ["PV1MATH"]
    sample = resolve("09", values).sample
    assert sample.roles.outcome == [f"PV{i}MATH" for i in range(1, 11)]
    assert np.array_equal(sample.design(9).X[:, 0], sample.frame.PV10READ)
    assert sample.design().categorical == (False, True)
    assert resolve("09", values | {"predictors": "PV1READ,IMMIG"}).sample.roles == sample.roles


def test_the_country_column_is_pisas_alone_under_either_name(save, students, pupils):
    both = pd.concat([students.assign(CNT="FIN"), students.assign(CNT="EST")])
    path = save(both.rename(columns={"CNT": "country"}), "a.parquet")
    assert list(resolve("08", {"data": path}).sample.countries()) == ["EST", "FIN"]
    counts = save(pupils.assign(cnt=pupils.grade, room=pupils.index // 10))
    values = {"data": counts, "outcome": "cnt", "predictors": "hours", "group": "room"}
    assert resolve("09", values).sample.groups().max() + 1 == 20


def test_padded_digits_are_a_category_only_on_request(save, pupils):
    values = {"data": save(pupils.assign(hours=[f"{h:02.0f}" for h in pupils.hours]))} | OWN
    with pytest.raises(InputError, match="set categorical to hours"):
        resolve("09", values)
    assert resolve("09", values | {"categorical": "hours"}).sample.is_categorical("hours")


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"ST03Q01": [1, 2], "ST04Q01": [2, 1]}, "ST03Q01"),
        ({"ST03Q01": [1, 12], "ST04Q01": [2, 1]}, "ST04Q01"),
        ({"st004d01t": [1, 2]}, "st004d01t"),
    ],
)
def test_gender_in_every_cycle(columns, expected):
    assert pisa.gender(pd.DataFrame(columns)) == expected


def test_own_country_means_must_be_usable(save):
    rows = [
        (f"C{i}", year, "science", gender, 400 + i)
        for i in range(12)
        for year in (2006, 2009, 2012)
        for gender in ("Boys", "Girls")
    ]
    table = pd.DataFrame(rows, columns=["Country", "Year", "Subject", "Gender", "Mean"])
    means = resolve("06", {"means": save(table)}).country_means
    assert means.complete(means.years).shape == (24, 3) and not means.is_papers
    for broken, message in (
        (table[:30], "needs 10"),
        (pd.concat([table, table[:1]]), "two means for C0"),
    ):
        with pytest.raises(InputError, match=message):
            resolve("06", {"means": save(broken)})
