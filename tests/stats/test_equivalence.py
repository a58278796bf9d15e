import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import DescrStatsW

from pisalab.stats.equivalence import Difference
from pisalab.stats.intervals import holm

Z = np.random.default_rng(0).normal(size=30)


@pytest.mark.parametrize(
    ("shift", "noise", "verdict", "matters"),
    [
        (0.05, 0.01, "better", True),
        (0.012, 0.02, "better", False),
        (-0.05, 0.01, "worse", True),
        (0.004, 0.005, "equivalent", False),
        (0, 0.5, "undecided", False),
    ],
)
def test_the_rule_is_statsmodels_t_test_and_tost(shift, noise, verdict, matters):
    values = shift + noise * (Z - Z.mean())
    theirs = DescrStatsW(values)
    ours = Difference(values.mean(), values.std(ddof=1) / 30**0.5, df=29)
    assert ours.interval() == pytest.approx(theirs.tconfint_mean())
    assert ours.p() == pytest.approx(theirs.ttest_mean()[1])
    assert ours.equivalence_p() == pytest.approx(theirs.ttost_mean(-0.01, 0.01)[0])
    assert (ours.verdict(), ours.matters()) == (verdict, matters)


def test_a_difference_without_error_is_judged_by_its_size():
    verdicts = [Difference(size, 0).verdict() for size in (0, 0.005, 0.02, -0.02)]
    assert verdicts == ["equivalent", "equivalent", "better", "worse"]
    assert Difference(0.5, np.nan).verdict() == "undecided"


def test_holm_is_statsmodels():
    p = np.random.default_rng(0).uniform(0, 0.3, 12).round(2)
    assert holm(pd.Series(p)).tolist() == pytest.approx(multipletests(p, method="holm")[1])
