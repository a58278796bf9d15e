"""Each sentence of an audit, on planted runs."""

import numpy as np
import pandas as pd
import pytest

from pisalab.papers.audit_results import Audit, Design, HeldOutScores, Study
from pisalab.papers.printed import read_printed

STUDY = Study("the file marks.csv", "grade", ("hours", "sleep"))


def planted(printed, subset="test", repeats=41, stalled=False, **design):
    """On the test rows r runs from 0.4 to 0.6 and the MSE from 40 to 60. Training rows do better."""
    parts = []
    for name, lead in {"training": 0.2, "test": 0, "overall": 0.1}.items():
        r = np.linspace(0.4, 0.6, repeats) + lead
        parts.append(pd.DataFrame({"subset": name, "r": r, "mse": 100 * (1 - r)}))
    runs = pd.concat(parts, ignore_index=True)
    runs = runs.assign(squared_r=runs.r**2, rmse=runs.mse**0.5, scaled_mse=runs.mse / 100)
    runs = runs.assign(stalled=stalled, diverged=False)
    design = Design("a network", repeats, size=1000, split=(0.7, 0.3), predictors=2, **design)
    return Audit(runs, read_printed(printed), subset, design, STUDY)


def rivals(result, models=("the paper's network", "regression", "forest")):
    """The best model's r reaches up to 0.7, and its MSE down to 30."""
    table = pd.DataFrame({"r": [0.5, 0.45, 0.65], "mse": [50, 55, 35]}).assign(model=list(models))
    table = table.assign(r_low=table.r - 0.05, r_high=table.r + 0.05)
    table = table.assign(mse_low=table.mse - 5, mse_high=table.mse + 5)
    return HeldOutScores(table, result.score, folds=5, clusters="schools")


@pytest.mark.parametrize(
    ("printed", "subset", "by_runs", "is_beyond_reach"),
    [
        ("r=0.500", "test", "is plausible", False),
        ("r=0.300", "test", "is worse than", False),
        ("r=0.599", "test", "is better than", False),
        ("r=0.690", "test", "is better than", False),
        ("r=0.710", "test", "is better than", True),
        ("r=0.950", "training", "is better than", False),
        ("r=0.950", "overall", "is better than", False),
        ("mse=70", "test", "is worse than", False),
        ("mse=31", "test", "is better than", False),
        ("mse=29", "test", "is better than", True),
    ],
)
def test_the_verdict(printed, subset, by_runs, is_beyond_reach):
    result = planted(printed, subset)
    assert by_runs in result.sentence()
    assert bool(result.reach_sentence(rivals(result))) == is_beyond_reach
    review = result.review(rivals(result))
    assert ("is beyond the reach" in review) == is_beyond_reach
    assert (by_runs in review) != is_beyond_reach
    assert ("We would be grateful" in review) != result.is_plausible


def test_the_verdict_comes_with_the_runs_and_their_design():
    assert planted("r=0.599").sentence() == (
        "We audit a network that predicts grade, with data from the file marks.csv. "
        "Taken at its label, the printed r of 0.599 on the test rows is better than the design "
        "usually gives. In 41 runs, the median r on the test rows was 0.500, with the central 95% "
        "from 0.405 to 0.595, and 1 of them did at least as well as 0.599. Each run took 1,000 "
        "rows with 2 predictors, split them 70/30, and fitted a network."
    )
    assert "none of them did" in planted("r=0.9").sentence()
    assert "r of 0.600 on all rows" in planted("r=0.6", "overall").sentence()


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("r=0.5", ""),
        ("r=0.25", "The printed 0.250 would be plausible under another reading: squared r printed"),
        ("r=0.65", "reading: all rows as test rows or training rows as test rows."),
        ("r=0.95", "None of the usual other readings accounts for the printed 0.950."),
    ],
)
def test_the_readings_that_fit_are_named(printed, expected):
    sentence = planted(printed).readings.sentence()
    assert expected in sentence and bool(sentence) == bool(expected)


@pytest.mark.parametrize(
    ("printed", "verdict"),
    [
        ("r=0.95", "better than every run, and no run comes near it: the nearest is 0.700."),
        ("r=0.10", "worse than every run, and no run comes near it: the nearest is 0.500."),
        ("mse=5.0", "better than every run, and no run comes near it: the nearest is 30"),
        ("r=0.75", "better than the design usually gives."),
    ],
)
def test_a_score_far_from_every_run_is_called_so(printed, verdict):
    result = planted(printed, "overall")
    assert verdict in result.sentence()
    assert verdict in result.review(rivals(result))


@pytest.mark.parametrize(
    ("printed", "comparison"), [("96%", "1.0 percentage points higher."), ("95%", "no higher.")]
)
def test_an_accuracy_is_set_beside_the_largest_class(printed, comparison):
    runs = pd.DataFrame({"subset": "overall", "accuracy": [0.95] * 40})
    design = Design("a network", 40, size=1000, split=(0.7, 0.3), predictors=1)
    study = Study("a file", "dropout", ("hours",), largest_class="no", largest_share=0.95)
    text = Audit(runs, read_printed(f"accuracy={printed}"), "overall", design, study).sentence()
    assert 'The largest class, "no", holds 95.0% of the rows' in text
    assert f"The printed accuracy is {comparison}" in text
    assert "no run comes near" not in text


def test_cautions():
    assert planted("r=0.5").cautions() == []
    few = planted("r=0.5", repeats=5, stalled=True)
    assert few.cautions() == [
        "With 5 runs, the range of scores is too rough to judge a paper by.",
        "5 of the runs stalled or diverged, which widens the range.",
    ]
    assert "is plausible (on too few runs to rely on)." in few.sentence()


@pytest.mark.parametrize(
    ("design", "words"),
    [
        ({"missing_values": "dropped"}, "Any missing values were dropped."),
        ({"class_names": ("Fail", "Pass")}, "The classes were: Fail; Pass."),
        ({"has_plausible_values": True}, "The outcome was the first plausible value."),
        ({"has_plausible_values": True}, "treated missing values and plausible values,"),
        ({"test_rows_stop": True}, "The test rows also stopped the training"),
        ({"other_settings": ("goal=0.1",)}, "The network also had goal=0.1."),
    ],
)
def test_the_review_names_only_the_choices_that_were_made(design, words):
    plain = planted("r=0.5")
    assert words in planted("r=0.5", **design).review(rivals(plain))
    assert words not in plain.review(rivals(plain))


def test_the_held_out_scores_are_those_of_the_models_that_ran():
    result = planted("r=0.5")
    assert rivals(result).sentence() == (
        "On held-out schools of the whole file, with 95% intervals, r is 0.500 [0.450, 0.550] for "
        "the paper's network, 0.450 [0.400, 0.500] for linear regression and 0.650 [0.600, 0.700] "
        "for the best of our 3 models."
    )
    assert (
        rivals(result, "abc")
        .sentence()
        .endswith("r is 0.650 [0.600, 0.700] for the best of our 3 models.")
    )
