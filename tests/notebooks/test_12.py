from functools import partial

import numpy as np
import pandas as pd
import pytest

from pisalab.run.declared import shipped

pytestmark = pytest.mark.xdist_group("12")


@pytest.fixture(scope="module")
def audit(play):
    """A design that overfits enough for its training, test and overall scores to differ."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 6))).add_prefix("x")
    frame = X.assign(grade=50 + 5 * X.x0 + 3 * X.x1 + rng.normal(0, 6, 400))
    data = {"data": frame, "outcome": "grade", "predictors": list(X)}
    design = {"split": "50/0/50", "trainer": "rp", "hidden": [4], "repeats": 30, "quick": True}
    return partial(play, "12_audit", **data | design)


@pytest.fixture(scope="module")
def runs(audit):
    return audit(printed="r=0.5").tables["audit_runs"].set_index("subset")


def test_a_value_from_its_own_runs_is_plausible(audit, runs):
    r = runs.r.test
    run = audit(printed=f"r={r.median():.4f}")
    row = run.tables["audit"].iloc[0]
    assert list(row.index[:6]) == [
        "statistic",
        "subset",
        "printed",
        "low",
        "high",
        "share_reaching",
    ]
    assert [row.low, row.high, row.share_reaching] == pytest.approx(
        [*r.quantile([0.025, 0.975]), 0.5]
    )
    assert "is plausible" in run.text and "another reading" not in run.text
    assert "Without the authors' code" in run.text
    assert not any(word in run.text for word in ("PISA", "Aksu", "plausible value", "student"))


@pytest.mark.parametrize(
    ("statistic", "column", "subset", "side", "reading"),
    [
        ("r", "squared_r", "test", "worse than", "squared r printed as r"),
        ("r2", "r", "test", "beyond the reach", "r printed as R²"),
        ("r", "r", "training", "beyond the reach", "training rows as test rows"),
        ("mse", "rmse", "test", "beyond the reach", "its root printed as MSE"),
        ("mse", "scaled_mse", "test", "beyond the reach", "the MSE of the normalized outcome"),
    ],
)
def test_a_mislabelled_value_is_implausible_and_its_reading_is_named(
    audit, runs, statistic, column, subset, side, reading
):
    run = audit(printed=f"{statistic}={runs[column][subset].median():.4f}")
    assert not run.tables["audit"].covered[0] and f"is {side}" in run.text
    assert reading in run.text.partition("under another reading: ")[2].partition(".")[0]


def test_an_inflated_value_has_no_reading(audit):
    run = audit(printed="r=0.95")
    assert run.tables["audit"].share_reaching[0] == 0
    assert "beyond the reach" in run.text and "None of the usual other readings" in run.text


@pytest.mark.parametrize(("cut", "trainer"), [([50], "scg"), ([46, 54], "scg"), ([50], "br")])
def test_an_accuracy_on_a_split_in_two(audit, cut, trainer):
    design = {"cut": cut, "trainer": trainer, "hidden": [1], "split": "70/30", "repeats": 4}
    run = audit(printed="accuracy=99%", **design)
    tested = run.tables["audit_runs"].query("subset == 'test'").accuracy
    assert len(tested) == 4 and np.allclose(120 * tested, (120 * tested).round())
    assert tested.mean() > 1 / (len(cut) + 1) + 0.1 and "beyond the reach" in run.text
    assert "too few runs to rely on" in run.text
    assert ("also stopped the training" in run.text) == (trainer != "br")


def test_the_audit_names_the_study_and_its_largest_class(audit, save):
    row = np.arange(400)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["hours", "sleep"])
    frame["dropout"] = np.where(row % 20, "no", "yes")
    frame["track"] = np.where(row < 300, "arts", "science")
    data = {"data": save(frame, "school.csv"), "outcome": "dropout", "where": "track=arts"}
    run = audit(printed="accuracy=96%", predictors=["hours", "sleep"], repeats=3, **data)
    opening = "We audit a network that predicts dropout, with data from the file school.csv."
    assert run.text.index(f"{opening} Taken at its label") < run.text.index("Single runs")
    review = run.text.splitlines()[-1]
    assert review.startswith(f"{opening} Its predictors are hours and sleep.")
    assert "We kept the rows with track = arts." in review
    assert 'The largest class, "no", holds 95.0% of the rows' in review


def test_a_score_on_all_rows_that_no_run_comes_near(audit):
    run = audit(printed="r2=0.99", subset="all", hidden=[1], repeats=5)
    best = run.tables["audit_runs"].query("subset == 'overall'").r2.max()
    assert f"no run comes near it: the nearest is {best:.3f}" in run.text


def test_an_edited_network_is_fitted_and_described(audit, monkeypatch):
    notebook = shipped()["12_audit"]
    edit = ("hidden_layer_sizes=tuple(settings.hidden)", "hidden_layer_sizes=(3, 2), max_epochs=4")
    monkeypatch.setattr(notebook, "code", [source.replace(*edit) for source in notebook.code])
    run = audit(printed="r=0.5", repeats=3)
    assert run.tables["audit_runs"].epochs.max() == 4
    assert "3 and 2 TANSIG neurons" in run.text
    assert "also had max_epochs=4" in run.text
    assert run.models["the paper's network"].hidden_layer_sizes == (3, 2)


def test_the_example_reads_as_r(play, microdata):
    run = play("12_audit", data=str(microdata("PISA_STU_2015.rda")), quick=True)
    assert run.tables["audit"].printed[0] == 0.4501
    assert "another reading: r printed as R²." in run.text


def test_r_of_078_is_beyond_a_dozen_predictors_of_2018(play, microdata):
    names = (
        "ESCS HOMEPOS JOYREAD SCREADCOMP PISADIFF UNDREM METASUM METASPAM DISCLIMA BSMJ LMINS GRADE"
    )
    data = {
        "data": str(microdata("PISA_STU_2018.rda")),
        "outcome": "READ",
        "predictors": names.split(),
    }
    design = {"hidden": [8], "transfer": "logsig", "trainer": "scg", "split": "70/30", "repeats": 5}
    run = play("12_audit", printed="R = .78", quick=True, **data, **design)
    assert "beyond the reach" in run.text and "None of the usual other readings" in run.text
