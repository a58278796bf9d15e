"""What the results of a sweep say, with planted scores."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from pisalab import InputError, NetworkRegressor, Runs, fit_once, load_sample
from pisalab.evaluate.single_fit import SingleFit
from pisalab.evaluate.sweep_results import ClassScores

METHODS = ["minmax", "zscore", "none"]
RAW = "(model == 'none')"


def planted(effect="0", models=METHODS, repeats=30, score="r2", protocol="sound"):
    """Runs whose score is 0.5 plus the effect, with a little noise."""
    cells = product(range(repeats), models, [50, 100, 200], ["training", "test"])
    fits = pd.DataFrame(cells, columns=["repeat", "model", "n", "subset"])
    fits["noise"] = np.random.default_rng(0).standard_normal(len(fits))
    fits["noise"] -= fits.groupby(["model", "n", "subset"]).noise.transform("mean")
    fits[score] = 0.5 + 0.001 * fits.noise + fits.eval(effect, engine="python")
    return Runs.from_sweep(fits.assign(diverged=False, stalled=False), "lm", protocol)


def test_runs_are_joined_and_counted():
    runs = Runs() + planted(repeats=1) + Runs() + planted(repeats=1, protocol="paper")
    assert runs.sentence() == (
        "We made 18 fits at n = 50, 100 and 200, of which none diverged or failed. "
        "The methods were min-max, z-score and raw data."
    )
    assert runs.without("none").methods == ["minmax", "zscore"]
    assert runs.printed().fits.tolist() == [3] * 6
    runs.table.loc[1, "diverged"] = True
    assert "of which 1 diverged" in runs.sentence()
    assert not Runs() and Runs().sentence() == "" and Runs().methods == []


@pytest.mark.parametrize(
    ("effect", "expected"),
    [
        (f"0.1 * {RAW}", "raw data is better than min-max; z-score is equivalent to it."),
        (f"-0.1 * {RAW}", "Raw data differs most in held-out R², by −0.100"),
        ("-0.1 * (model != 'minmax')", "z-score and raw data are worse than min-max."),
        (f"noise * {RAW}", "z-score is equivalent to min-max; for raw data we cannot tell."),
        ("noise", "we cannot tell whether any method differs from min-max."),
    ],
)
def test_differences_are_put_in_words_at_both_ends(effect, expected):
    differences = planted(effect).differences("minmax")
    sentence = differences.sentence()
    assert sentence.count(expected) == 2 and not differences.cautions()
    assert sentence.startswith("At n = 50 with Levenberg–Marquardt") and "n = 100" not in sentence


def test_too_few_repeats_give_no_verdict():
    differences = planted(f"0.1 * {RAW}", repeats=29).differences("minmax")
    assert "too few repeats" in differences.sentence() and "better" not in differences.sentence()
    assert "fewer than 30 repeats" in differences.cautions()[0]


def test_one_method_has_no_differences():
    differences = planted(models=["minmax"]).differences("minmax")
    assert not differences and differences.sentence() == "" and not differences.cautions()


def test_the_paper_protocol_is_in_the_table_if_it_has_the_reference_and_never_in_the_sentence():
    runs = planted() + planted(f"0.1 * {RAW}", models=["zscore", "none"], protocol="paper")
    assert set(runs.differences("minmax").table.protocol) == {"sound"}
    differences = runs.differences("zscore")
    assert "better" in set(differences.table.verdict) and "better" not in differences.sentence()


@pytest.mark.parametrize(
    ("effect", "expected"),
    [
        ("0.1", "is better than"),
        ("0", "is equivalent to"),
        ("noise", "gets no clear verdict against"),
    ],
)
def test_a_baseline_has_its_own_sentence(effect, expected):
    runs = planted(f"{effect} * (model == 'logistic')", [*METHODS, "logistic"], score="accuracy")
    differences = runs.differences("minmax", by=["n"])
    sentence = differences.sentence_on("logistic")
    assert sentence.startswith(
        f"At n = 50, logistic regression {expected} the network with min-max"
    )
    assert "logistic" not in differences.sentence(METHODS)


@pytest.mark.parametrize(
    ("gain", "repeats", "end"),
    [
        ("0.1", 30, "clearly ahead at n = 50, 100 and 200."),
        ("-0.1 * (n < 200)", 30, "clearly behind at n = 50 and 100."),
        ("(n - 100) / 1000", 30, "ahead at n = 200, and behind at n = 50."),
        ("0", 30, "At no size is either clearly ahead."),
        ("0.1", 29, "linear regression 0.500 [0.500, 0.500]."),
    ],
)
def test_network_or_regression(gain, repeats, end):
    runs = planted(f"{gain} * {RAW}", ["none", "regression"], repeats)
    sentence = runs.against_regression("none").sentence()
    assert sentence.startswith("At n = 200, a single network with raw data")
    assert sentence.endswith(end)


def test_stalls():
    runs = planted()
    assert runs.means().sentence() == "With Levenberg–Marquardt, no run stalled."
    runs.table["stalled"] = runs.table.eval("method == 'none' and n == 100 and repeat < 27")
    assert runs.means().sentence() == (
        "With Levenberg–Marquardt, 10.0% of the runs stalled. "
        "The share is highest, 90%, with raw data at n = 100."
    )


def test_overfitting():
    sentence = planted("(subset == 'training') * 10 / n").overfitting("none").sentence()
    assert sentence.endswith("is 0.20 [0.20, 0.20] at n = 50 and 0.05 [0.05, 0.05] at n = 200.")


def test_class_scores():
    def scores(**accuracy):
        table = pd.DataFrame(accuracy.items(), columns=["method", "accuracy"])
        return ClassScores(table, 200, 30, "grade", {"fail": 0.45, "pass": 0.55})

    alone = scores(zscore=0.7, none=0.7)
    assert alone.sentence() == "At n = 200, single networks classify 70.0% of the rows correctly."
    assert alone.classes_sentence() == "The classes of grade are “fail” (45.0%) and “pass” (55.0%)."
    sentence = scores(zscore=0.7, none=0.6, logistic=0.8, majority=0.5).sentence()
    assert "60.0% to 70.0%" in sentence and "Logistic regression gets 80.0%." in sentence
    assert "holds 55.0%" in sentence and sentence.endswith("gets 50.0%.")


def test_one_fit_recovers_a_planted_line_and_describes_what_was_fitted(pupils):
    sample = load_sample(pupils, outcome="grade", predictors="hours,track")
    line = fit_once(LinearRegression(), sample, 150)
    assert line.model.coef_[0] == pytest.approx(4, abs=0.4) and len(line.predicted) == 40
    assert line.sentence().startswith("LinearRegression was fitted to 150 rows.")
    network = fit_once(NetworkRegressor((2,), transfer="logsig"), sample, 150)
    assert "2 LOGSIG neurons was trained by Levenberg–Marquardt" in network.sentence()
    classifier = fit_once(LogisticRegression(), sample.classes([55, 70]), 150)
    assert classifier.scores["accuracy"] == np.mean(classifier.predicted == classifier.outcome)
    with pytest.raises(InputError, match="from 20 to 160"):
        fit_once(LinearRegression(), sample, 161)


@pytest.mark.parametrize(
    ("scores", "end"),
    [
        ({"r": 0.5, "r2": -0.2}, "r = 0.50 and R² = −0.20."),
        ({"accuracy": 0.75}, "75.0% of the held-out ones correctly."),
    ],
)
def test_one_fits_sentence(scores, end):
    nobody = np.empty(0)
    assert SingleFit(LinearRegression(), 100, nobody, nobody, scores).sentence().endswith(end)


def test_stalls_are_counted_over_runs_and_not_over_cells():
    fits = pd.DataFrame(
        {"subset": "test", "n": [250] * 2 + [500] * 8, "stalled": np.arange(10) < 2}
    )
    assert Runs(fits).stall_sentence() == "In all, 2 of the 10 runs stalled (20.0%)."
