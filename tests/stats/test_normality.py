import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pisalab import normality_table


@pytest.mark.parametrize(
    ("n", "d", "p", "tolerance"),
    [
        (30, 0.172, 0.024, 0.001),
        (30, 0.204, 0.003, 0.001),
        (65, 0.135, 0.005, 0.001),
        (25, 0.155, 0.125, 0.02),
    ],
)
def test_p_values_are_those_that_spss_prints(n, d, p, tolerance):
    z = stats.norm.ppf((np.arange(n) + 0.5) / n)
    table = normality_table(
        pd.DataFrame({skew: np.exp(skew * z) for skew in np.linspace(0.3, 1, 400)})
    )
    assert np.interp(d, table.ks_d, table.ks_p) == pytest.approx(p, abs=tolerance)


def test_skewness_and_kurtosis_match_pandas_and_spss():
    x = pd.Series(np.random.default_rng(0).gamma(2, size=100))
    row = normality_table(x.to_frame("x")).iloc[0]
    assert [row.skewness, row["kurtosis"]] == pytest.approx([x.skew(), x.kurt()])
    assert [row.skewness_se, row.kurtosis_se] == pytest.approx([0.241, 0.478], abs=0.0005)


def test_constant_and_long_columns_are_marked():
    table = normality_table(
        pd.DataFrame({"flat": 1.0, "long": np.random.default_rng(0).random(5001), "text": "a"})
    )
    assert table.n.tolist() == [5001, 5001] and np.isnan(table.shapiro_p[0])
    assert "not testable" in table.note[0] and "approximate" in table.note[1]
