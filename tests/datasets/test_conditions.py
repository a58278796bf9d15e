"""Several conditions, comparisons and percentiles in ``where``."""

import numpy as np
import pandas as pd
import pytest

from pisalab import InputError, Survey, load_sample
from pisalab.datasets.new_rows import read_new_rows

ROWS = pd.DataFrame(
    {
        "y": np.arange(12.0),
        "age": [10, 11, 12, 13, 14, 15, 10.5, 11, 12, 13, 14, None],
        "track": ["arts"] * 5 + ["yes, age>3"] * 5 + ["<10", None],
        "hours (home, club)": [1, 2] * 6,
    }
)


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("age<11", [0, 6]),
        ("age <= 10,5", [0, 6]),
        ("age>14", [5]),
        ("AGE>=14, track=arts", [4]),
        (["age>=12", "age<13"], [2, 8]),
        ("['age>=12', 'age<13']", [2, 8]),
        ("track!=arts", [5, 6, 7, 8, 9, 10]),
        ("track=yes, age>3", [5, 6, 7, 8, 9]),
        ("track=yes, age>3, age<11", [6]),
        ("track=<10", [10]),
        ("age<12,hours (home, club)=2", [1, 7]),
    ],
)
def test_conditions_keep_these_rows(where, kept):
    assert load_sample(ROWS, outcome="y", where=where).frame.y.tolist() == kept


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("age<12, trak=arts", "Did you mean track"),
        ("track>arts", "holds text"),
        ("age<p100", "a percentile"),
        ("age<12, age>13", "no row has age < 12 and age > 13"),
        ("age<", "must read"),
    ],
)
def test_a_wrong_condition_is_refused(where, message):
    with pytest.raises(InputError, match=message):
        load_sample(ROWS, outcome="y", where=where)


def test_a_percentile_is_weighted_of_each_country_and_taken_before_other_conditions():
    # Finland's four lowest hold 40 of its 76 units of weight, so its median is the fourth.
    frame = pd.DataFrame(
        {
            "CNT": ["FIN"] * 40 + ["TUR"] * 41,
            "W_FSTUWT": [10.0] * 4 + [1.0] * 77,
            "ESCS": [*np.arange(40) / 10, *(np.arange(40) / 10 - 3), np.nan],
            "odd": np.arange(81) % 2,
            "PV1MATH": 400.0 + np.arange(81),
        }
    )
    sample = load_sample(frame, several=True, outcome="MATH", where="odd=0, ESCS<=p50")
    assert sample.frame.PV1MATH.sub(400).tolist() == [0, 2, *range(40, 60, 2)]
    steps = [("With odd = 0", 41), ("With a value of ESCS", 40), ("With ESCS <= p50", 12)]
    assert sample.flow[1:4] == steps
    only_finns = load_sample(frame, several=True, outcome="MATH", where="ESCS>2")
    assert only_finns.reading["left without rows by where"] == "TUR"


def test_new_rows_outside_the_training_conditions_are_flagged():
    where = "age<p50, track!=arts"
    sample = load_sample(ROWS, outcome="y", predictors="hours (home, club)", where=where)
    new = pd.DataFrame({"age": [11, 12, None], "track": ["arts", "law", "law"]})
    new["hours (home, club)"] = 1
    unusual = read_new_rows(new, sample.recipe).unusual
    assert unusual.to_dict("list") == {"age": [False, True, True], "track": [True, False, False]}


def test_the_resilient_share_agrees_with_a_calculation_by_hand(students):
    rows = students.dropna(subset="ESCS").sort_values("ESCS")
    quartile = rows.ESCS[rows.W_FSTUWT.cumsum() >= rows.W_FSTUWT.sum() / 4].iloc[0]
    poorest = rows[rows.ESCS.lt(quartile)]
    weights = poorest[["W_FSTUWT", *(f"W_FSTURWT{number}" for number in range(1, 81))]].to_numpy()
    is_resilient = poorest.filter(regex=r"^PV\d+SCIE$").to_numpy() > 450
    shares = 100 * is_resilient.T @ weights / weights.sum(axis=0)
    sampling_variance = ((shares[:, 1:] - shares[:, :1]) ** 2).sum(axis=1).mean() / 20
    se = np.sqrt(sampling_variance + 1.1 * shares[:, 0].var(ddof=1))

    levels = Survey(load_sample(students, where="ESCS<p25")).levels(cut=450)
    row = levels.table.set_index("statistic").loc["Above 450"]
    assert [row.estimate, row.se] == pytest.approx([shares[:, 0].mean(), se])
    assert levels.sentence().startswith(
        f"The percentage of students above 450 is {row.estimate:.1f}"
    )
