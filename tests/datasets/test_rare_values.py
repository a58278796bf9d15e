"""No group of fewer than five rows reaches a table or a model."""

import numpy as np
import pandas as pd
import pytest

from pisalab import Survey, load_model, load_sample, rivals
from pisalab.datasets.rare_values import NOTE
from pisalab.models.fitted import fit
from pisalab.models.saved import model_file


def table_of(**counts):
    languages = np.repeat(list(counts), list(counts.values()))
    grades = np.random.default_rng(0).uniform(45, 85, len(languages)).round(1)
    return pd.DataFrame({"language": languages, "grade": grades})


@pytest.mark.parametrize(
    ("counts", "merged"),
    [
        ({"a": 9, "b": 5}, {"a": 9, "b": 5}),
        ({"a": 9, "b": 1, "c": 6}, {"a": 9, "c or a rare value": 7}),
        ({"a": 3, "b": 9, "c": 2}, {"b": 9, "Rare values": 5}),
        ({"a": 20, "b": 4}, {"a or a rare value": 24}),
    ],
)
@pytest.mark.parametrize("role", ["predictors", "by"])
def test_rare_values_and_the_next_smallest_are_merged(counts, merged, role):
    sample = load_sample(table_of(**counts), outcome="grade", **{role: "language"})
    sizes = {
        label: (sample.frame.language == v).sum() for v, label in sample.levels("language").items()
    }
    assert list(sizes.items()) == list(merged.items())
    assert sample.reading.get(NOTE) == (None if counts == merged else ["language"])


def test_each_country_is_counted_by_itself(few):
    rows = few.head(40)
    germany = rows.assign(CNT="DEU", IMMIG=[1, 2] * 20)
    finland = rows.assign(CNT="FIN", IMMIG=[1] * 30 + [3] * 9 + [2])
    parts = load_sample(
        pd.concat([germany, finland]), several=True, predictors="IMMIG"
    ).populations()
    assert list(parts["DEU"].levels("IMMIG")) == [1, 2]
    assert list(parts["FIN"].levels("IMMIG")) == [1, "3 or a rare value"]


def test_a_rare_second_number_is_a_rare_value():
    frame = table_of(a=20).assign(deaf=[1] + [0] * 19, tutor=[1] * 5 + [0] * 15)
    sample = load_sample(frame, outcome="grade", predictors="deaf,tutor")
    assert (sample.frame.deaf.sum(), sample.frame.tutor.sum()) == (0, 5)
    assert sample.reading[NOTE] == ["deaf"]


def test_a_quantity_is_merged_as_by_and_stays_itself_as_a_predictor():
    frame = table_of(a=20).assign(age=[14] * 10 + [15] * 9 + [17])
    sample = load_sample(frame, outcome="grade", predictors="age", by="age")
    assert sample.frame.age.tolist() == frame.age.tolist()
    means = Survey(sample).groups().table.estimate.tolist()
    assert means == pytest.approx([frame.grade[:10].mean(), frame.grade[10:].mean()])


def test_girls_and_boys_stay_what_they_are():
    frame = table_of(girl=9, boy=6, diverse=1)
    sample = load_sample(frame, outcome="grade", predictors="language", gender="language")
    np.testing.assert_equal(sample.boy, [0] * 9 + [1] * 6 + [np.nan])


def test_one_pupils_grade_follows_from_no_table_and_no_model(save):
    frame = table_of(German=25, Turkish=22, Tigrinya=1)
    frame.loc[47, "grade"] = 41.7
    sample = load_sample(frame, outcome="grade", predictors="language", by="language")
    means = Survey(sample).groups().table.estimate.tolist()
    assert means == pytest.approx([frame.grade[:25].mean(), frame.grade[25:].mean()])

    content = model_file(sample, {"predicted": fit(rivals()["regression"], sample)})
    assert b"Tigrinya" not in content
    model = load_model(save(content, "model.json"))
    assert model.content["models"]["predicted"]["limits"] == [40, 90]
    table = model.predict(pd.DataFrame({"language": ["Tigrinya", "Turkish", "Welsh"]}))
    assert table.predicted.tolist() == pytest.approx([means[1]] * 3)
    assert table.unusual.tolist() == ["language", "", "language"]
