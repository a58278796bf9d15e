"""What a survey says of many countries, of a class that one lacks, and of a rare gender."""

import numpy as np
import pandas as pd
import pytest

from pisalab import SampleDescription, Survey, load_sample
from pisalab.survey.estimates import Estimate, Name, estimates_table
from pisalab.survey.outcome_results import Distribution, Groups
from pisalab.survey.result import Context

NAMES = {"A": "Peru", "B": "Chile", "C": "Netherlands", "D": "Japan", "E": "Korea", "F": "Tiny"}
COUNTRIES = Context("Science score", "points", is_score=True, several=True, populations=NAMES)


def planted(quantity, values, errors, note=""):
    rows = {}
    for code, value, se in zip(NAMES, values, errors):
        n = 100 if code == "F" else 5000
        name = Name(quantity, "Mean")
        rows[code] = [Estimate(name, value, se, value - 2 * se, value + 2 * se, n, note=note)]
    return estimates_table(rows)


@pytest.mark.parametrize("errors", [[1, 1, 1, 1, 1, 9], [np.nan] * 6])
def test_a_tiny_country_does_not_set_the_range(errors):
    sentence = Distribution(planted("mean", [1, 2, 8, 4, 5, 30], errors), COUNTRIES).sentence()
    assert "lowest in Peru" in sentence and "highest in the Netherlands" in sentence
    assert "leaving aside Tiny" in sentence


def test_many_countries_get_a_row_each_a_note_once_and_no_promise_of_intervals():
    result = Distribution(planted("mean", range(6), [np.nan] * 6, "No standard error."), COUNTRIES)
    layout = result.layout()
    text = layout.apply(result.printed())
    assert text["header"] == ["Country", "Mean", "n"] and len(text["rows"]) == 6
    assert layout.note.count("no standard errors") == 1 and "interval" not in layout.note


def test_clear_gender_gaps_are_named_with_their_size():
    gaps = planted("boys_minus_girls", [9, -5, 0, 1, 1, 12], [1, 1, 1, 1, 1, 9])
    assert Groups(gaps, COUNTRIES).sentence() == (
        "Boys are clearly ahead in Peru by 9.0 [7.0, 11.0] points. "
        "Girls are clearly ahead in Chile by 5.0 [3.0, 7.0] points. "
        "Neither boys nor girls are clearly ahead in the Netherlands, Japan, Korea and Tiny."
    )


def test_a_class_that_a_country_lacks_is_not_said_to_be_predicted(few):
    rows = few.head(200).assign(W_FSTUWT=1.0).filter(regex="^(?!W_FSTUR)")
    germany = rows.assign(CNT="DEU", track=["academic", "general", "vocational", "general"] * 50)
    finland = rows.assign(CNT="FIN", track=["general", "vocational"] * 100)
    sample = load_sample(
        pd.concat([germany, finland]), several=True, outcome="track", predictors="ESCS"
    )
    logistic = Survey(sample).logistic()
    notes = logistic.table.query("country == 'FIN' and event == '“academic”'").note
    assert set(notes) == {"No estimate: no complete row counts as “academic”."}
    assert "perfectly" not in repr(logistic)


@pytest.mark.parametrize("predictors", ["sex", "hours"])
def test_girls_and_boys_are_split_as_in_every_other_table_if_a_third_gender_is_rare(predictors):
    random = np.random.default_rng(0)
    sex = ["girl"] * 25 + ["boy"] * 20 + ["diverse"]
    frame = pd.DataFrame(
        {"sex": sex, "hours": random.normal(size=46), "grade": random.normal(size=46)}
    )
    sample = load_sample(frame, outcome="grade", predictors=predictors, gender="sex")
    table = Survey(sample).groups().table
    girls = frame.grade[:25].mean()
    others = frame.grade[25:].mean()
    assert table.estimate.tolist() == pytest.approx([girls, others, others - girls])
    assert table.statistic[1] == "Boys or a rare value"
    if predictors == "sex":
        means = SampleDescription(sample).categories().table.mean_outcome
        assert sorted(means) == pytest.approx(sorted([girls, others]))
