import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pisalab import Normality, NormalityAfter, ResidualNormality, normal_quantiles, normality_table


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


def test_a_normal_sample_stays_in_the_qq_band_and_a_skewed_one_leaves_it():
    z = pd.Series(stats.norm.ppf((np.arange(1000) + 0.5) / 1000))
    normal = normal_quantiles(z)
    skewed = normal_quantiles(np.exp(z))
    assert normal.observed.between(normal.low, normal.high).all()
    assert skewed.observed.between(skewed.low, skewed.high).mean() < 0.5


def planted(*rows):
    """A `normality_table` whose rows are those of a normal variable, but for what is given."""
    normal = {"variable": "x", "n": 100, "ks_d": 0.05, "ks_p": 0.5, "shapiro_w": 0.99}
    normal |= {"shapiro_p": 0.5, "skewness": 0.0, "skewness_se": 0.24, "kurtosis": 0.0}
    normal |= {"kurtosis_se": 0.48, "note": ""}
    return pd.DataFrame([normal | row for row in rows])


def test_a_variable_counts_as_rejected_only_if_both_tests_reject_it():
    both = {"variable": "y", "ks_p": 0.001, "shapiro_p": 0.001, "shapiro_w": 0.8, "skewness": -2}
    result = Normality(planted({"ks_p": 0.001}, both), paper_tests=planted(both, both))
    assert result.sentence() == (
        "Both tests reject normality (p < .01) for y. "
        "The lowest W is that of y, 0.800, with a skewness of −2.00."
    )
    assert result.table.protocol.tolist() == ["paper", "paper", "sound", "sound"]
    assert "At n = 100, skewness has an SE of 0.24" in result.layout().note


def test_an_untestable_variable_is_a_caution_and_no_finding():
    result = Normality(normality_table(pd.DataFrame({"a": [1] * 5, "b": [2] * 5})))
    assert result.cautions() == ["a and b: not testable: constant."]
    assert result.sentence() == "" and result.tested == []


@pytest.mark.parametrize(("ks_d", "unchanged"), [(0.05, 2), (0.09, 1)])
def test_a_method_that_changes_a_statistic_is_named(ks_d, unchanged):
    rows = [{"variable": "zscore"}, {"variable": "sigmoid", "ks_d": ks_d}, {"variable": "none"}]
    sentence = NormalityAfter(planted(*rows), "x").sentence()
    assert sentence.startswith(f"{unchanged} of the 2 normalizations")
    assert ("The sigmoid does not" in sentence) == (unchanged == 1)


@pytest.mark.parametrize(
    ("row", "start", "end"),
    [
        ({}, "Neither test rejects", "(SE 0.48)."),
        ({"ks_p": 0.001}, "One test rejects", "little harm to a regression's intervals."),
        ({"ks_p": 0.001, "shapiro_p": 0.001, "skewness": -1.5}, "Both tests", "resampling."),
        ({"shapiro_p": 0.001, "kurtosis": 3}, "One test rejects", "resampling."),
    ],
)
def test_the_residuals_sentence(row, start, end):
    sentence = ResidualNormality(planted(row)).sentence()
    assert sentence.startswith(start) and sentence.endswith(end)


def test_no_residuals_give_no_sentence():
    result = ResidualNormality(normality_table(pd.DataFrame()))
    assert not result and result.sentence() == "" and "no residuals" in repr(result)
