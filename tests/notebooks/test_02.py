import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

NORMAL = norm.ppf(np.linspace(0.002, 0.998, 300))
NOISE = np.random.default_rng(0).permutation(NORMAL)


def test_the_papers_table_2_is_reproduced(play, microdata):
    run = play("02_normality", data=str(microdata("PISA_STU_2015.rda")))
    both = run.tables["normality_beside_paper"]
    assert both.ks_d.tolist() == pytest.approx(both.ks_d_printed, abs=0.0025)
    assert both.shapiro_w.tolist() == pytest.approx(both.shapiro_w_printed, abs=0.0025)
    assert run.tables["verdicts_02"].verdict.tolist() == ["yes", "yes"]


@pytest.mark.parametrize(
    ("noise", "expected"),
    [
        (NOISE, ["For no variable do both", "Neither test rejects"]),
        (np.exp(1.5 * NOISE), ["(p < .01) for y.", "lowest W is that of y", "far enough"]),
    ],
)
def test_the_sentences_follow_the_data(play, noise, expected):
    data = pd.DataFrame({"x": NORMAL + 5, "y": NORMAL + noise + 9})
    run = play("02_normality", data=data, outcome="y", predictors="x")
    assert [words for words in expected if words not in run.text] == []
    assert "6 of the 7 normalizations leave" in run.text and "verdicts_02" not in run.tables


def test_a_constant_is_a_note_and_a_figure_says_what_it_leaves_out(play):
    data = (
        pd.DataFrame(np.random.default_rng(0).normal(size=(40, 14))).add_prefix("x").assign(same=1)
    )
    run = play("02_normality", data=data, outcome="x0", variables=list(data))
    assert "same: not testable: constant" in run.text
    assert "first 12 of 14" in run.figures["histograms"].caption


def test_the_example_is_the_tables_own_test(play):
    data = pd.DataFrame({"x": NORMAL.round(), "y": np.exp(NOISE)})
    run = play("02_normality", data=data, outcome="y", predictors="x")
    row = run.tables["normality"].set_index("variable").loc["y"]
    assert f"300 values of y have D = {row.ks_d:.3f}" in run.text
    assert f"W = {row.shapiro_w:.3f}" in run.text


def test_with_nothing_to_test_each_section_says_so(play):
    data = pd.DataFrame({"y": NORMAL, "same": 1.0})
    run = play("02_normality", data=data, outcome="y", variables="same")
    assert list(run.tables) == ["normality"] and not run.figures
    assert "too few different values" in run.text and "no residuals to test" in run.text
