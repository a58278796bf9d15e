import numpy as np
import pytest

from pisalab import resolve
from pisalab.studies import description


def test_correlations_match_pandas_whatever_the_units(save, pupils):
    frame = pupils.assign(hours=pupils.hours * 1e9, grade=pupils.grade * 1e-9, flat=0.1)
    settings = resolve(
        "01", {"data": save(frame), "outcome": "grade", "predictors": "hours,sleep,flat"}
    )
    r = description.correlations(settings).set_index(["variable", "other"]).r
    assert r["hours", "grade"] == pytest.approx(pupils.hours.corr(pupils.grade))
    assert r["hours", "sleep"] == pytest.approx(pupils.hours.corr(pupils.sleep))
    assert np.isnan(r["flat", "grade"])


def test_a_planted_deficit_of_those_with_gaps_is_found(save, pupils):
    frame = pupils.assign(grade=pupils.grade - 50 * pupils.sleep.isna())
    settings = resolve("01", {"data": save(frame), "outcome": "grade", "predictors": "sleep"})
    row = description.missingness(settings).iloc[0]
    assert row.missing == 12 and row.difference_low < -50 < row.difference_high < 0
    assert description.sample_flow(settings).n.tolist() == [200, 200, 188]
