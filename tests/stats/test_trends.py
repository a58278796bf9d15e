import numpy as np
import pandas as pd
import pytest

from pisalab.stats.trends import NEXT, error_bound, histories


def test_a_missed_cycle_breaks_the_step_but_not_the_last_mean():
    rows = [("A", year, 400 + year % 100) for year in (2006, 2009, 2012, 2015)]
    rows += [("B", 2006, 500), ("B", 2012, 520)]
    means = pd.DataFrame(rows, columns=["country", "year", "mean"]).assign(subject="science")
    table = histories(means).set_index(["country", "year"])
    assert table.step["A"].dropna().to_dict() == {2012: 3, 2015: 3, NEXT: 3}
    assert table["last"]["B"].to_dict() == {2012: 500, NEXT: 520}
    assert table.step["B"].isna().all() and table.last_year["B", NEXT] == 2012


def test_the_error_bound_covers_95_percent_of_errors_like_the_earlier_ones():
    rng = np.random.default_rng(0)
    years = pd.Series([2018] * 19 + [2022] * 50)
    runs = (pd.Series(rng.standard_t(3, len(years))) for _ in range(300))
    inside = [(errors.abs() <= error_bound(errors, years))[19:].mean() for errors in runs]
    assert np.mean(inside) == pytest.approx(0.95, abs=0.01)
    assert error_bound(pd.Series(1.0, years.index[1:]), years[1:]).isna().all()
