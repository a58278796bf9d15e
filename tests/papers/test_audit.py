import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

from pisalab import InputError, NetworkRegressor, cross_predict, load_sample, resolve, rivals
from pisalab.errors import NotApplicable
from pisalab.papers import audit
from pisalab.papers.audit_results import readings
from pisalab.papers.printed import Printed, read_printed, read_split


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("r=0.78", ("r", 0.78, 0.005)),
        (" R = .780 ", ("r", 0.78, 0.0005)),
        ("r: −0,2", ("r", -0.2, 0.005)),
        ("R^2=0.61", ("r2", 0.61, 0.005)),
        ("r2 0.61", ("r2", 0.61, 0.005)),
        ("R²=55.13%", ("r2", 0.5513, 0.00005)),
        ("MSE=5400", ("mse", 5400, 0.5)),
        ("mse=0,012", ("mse", 0.012, 0.0005)),
        ("mse=1.2E-3", ("mse", 0.0012, 0.00005)),
        ("Accuracy = 85 %", ("accuracy", 0.85, 0.005)),
    ],
)
def test_a_score_is_read_as_papers_print_it(text, expected):
    assert tuple(read_printed(text)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.78", "Write it as r=0.78"),
        ("rmse=70", "Write it as"),
        ("r=0.78, r2=0.61", "one statistic"),
        ("r=", "one statistic"),
        ("r=nan", "one statistic"),
        ("r=78", "write r=78%"),
        ("accuracy=-0.2", "cannot be"),
        ("mse=5,400", "no comma"),
    ],
)
def test_a_doubtful_score_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_printed(text)


@pytest.mark.parametrize("items", [["70/30"], ["70", "30"], ["70%:30%"], [".7", ".3"], ["70-30"]])
def test_a_split_is_read_as_it_is_typed(items):
    assert read_split(items) == pytest.approx((0.7, 0.3))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"split": "70/20"}, "no split"),
        ({"split": "half"}, "no split"),
        ({"split": "0/100"}, "no split"),
        ({"split": []}, "no split"),
        ({"subset": "tset"}, "Did you mean test"),
        ({"subset": "validation", "split": [70, 30]}, "fewer than 5 validation rows"),
        ({"subset": "validation", "trainer": "br"}, "trains on its validation rows"),
        ({"size": 201}, "from 20 to 200"),
        ({"printed": "accuracy=0.8"}, "Set cut"),
        ({"outcome": "track", "predictors": "hours"}, "give an accuracy"),
    ],
)
def test_a_design_that_cannot_run_is_refused_before_any_fit(pupils, given, message):
    values = {"data": pupils, "outcome": "grade", "predictors": "hours", "printed": "r=0.7"}
    with pytest.raises(InputError, match=message):
        resolve("12_audit", values | given)


def test_the_example_is_only_for_the_design_that_it_was_printed_for(pupils):
    own = {"data": pupils, "outcome": "grade", "predictors": "hours"}
    for values in (own, {"data": "stand-in", "hidden": 20}, {"data": "stand-in", "size": 300}):
        with pytest.raises(NotApplicable, match="Set printed"):
            resolve("12_audit", values)


@pytest.mark.parametrize(("statistic", "best"), [("accuracy", np.max), ("mse", np.min)])
def test_the_best_of_ten_runs_agrees_with_drawing_ten(statistic, best):
    rng = np.random.default_rng(0)
    values = rng.normal(0.7, 0.03, 2000)
    runs = pd.DataFrame({"subset": "overall", statistic: values, "rmse": 9, "scaled_mse": 9})
    drawn = best(rng.choice(values, (20_000, 10)), axis=1)
    table = readings(runs, Printed(statistic, np.median(drawn), 0), "overall").table
    ends = table[["median_low", "median_high"]].iloc[-1].tolist()
    assert ends == pytest.approx(np.quantile(drawn, [0.025, 0.975]), abs=0.002)
    assert table.share_reaching.iloc[[0, -1]].tolist() == pytest.approx([0.067, 0.5], abs=0.01)


def test_rounding_is_allowed_for():
    runs = pd.DataFrame({"subset": "overall", "accuracy": np.linspace(0.782, 0.784, 50)})
    found = [readings(runs, read_printed(f"accuracy={x}"), "overall") for x in ("0.78", "0.780")]
    assert [result.table.covered[0] for result in found] == [True, False]


@pytest.fixture(scope="module")
def paper(pupils):
    sample = load_sample(pupils, outcome="grade", predictors=["hours", "track"])
    return audit.read_paper(sample, printed="r=0.7", split=["70/30"])


def test_the_network_that_ran_is_the_one_described(paper):
    network = NetworkRegressor((3, 2), trainer="scg", transfer="logsig", max_epochs=4)
    result = audit.rerun(paper, network, repeats=2, jobs=1)
    assert result.runs.epochs.max() == 4
    assert "3 and 2 LOGSIG neurons, trained by scaled conjugate gradient" in result.sentence()
    assert "split them 70/30" in result.sentence() and "also had max_epochs=4." in result.sentence()
    assert network.validation_fraction == NetworkRegressor().validation_fraction


@pytest.mark.parametrize(
    ("changes", "split", "test_rows_stop"),
    [
        ({}, (0.7, 0.3), True),
        ({"trainer": "br"}, (0.7, 0.3), False),
        ({"validation_fraction": 0.1}, (0.9, 0.1), True),
        ({"test_fraction": 0.2}, (0.5, 0.3, 0.2), False),
        ({"normalizer": StandardScaler()}, (0.7, 0.3), True),
    ],
)
def test_a_networks_own_split_goes_before_the_papers(paper, changes, split, test_rows_stop):
    result = audit.rerun(paper, NetworkRegressor((1,), max_epochs=2, **changes), 1, jobs=1)
    assert result.design.split == pytest.approx(split)
    assert result.design.test_rows_stop == test_rows_stop
    assert len(result.scores) == 1


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (LinearRegression(), "needs a NetworkRegressor"),
        (NetworkRegressor((1,), validation_fraction=0, max_epochs=2), "scores no test rows"),
    ],
)
def test_a_model_that_cannot_give_the_printed_score_is_refused(paper, network, message):
    with pytest.raises(InputError, match=message):
        audit.rerun(paper, network, 1, jobs=1)


def test_the_replica_keeps_an_edit_and_warns_of_it():
    example = audit.read_paper(load_sample("stand-in"), size=250)
    theirs = audit.rerun(example, NetworkRegressor(normalizer=example.normalizer), 1, jobs=1)
    edited = audit.rerun(example, NetworkRegressor(normalizer="zscore", max_epochs=2), 1, jobs=1)
    assert edited.runs.epochs.max() == 2 and "normalization: z-score" in edited.sentence()
    assert "is not theirs" in edited.cautions()[-1]
    assert "is not theirs" not in " ".join(theirs.cautions())


def test_the_honest_score_of_regression_is_that_of_its_held_out_predictions(paper):
    def by_numpy(plausible_value, W):
        [predicted] = plausible_value.predicted["regression"]
        r = np.corrcoef(plausible_value.y, predicted)[0, 1]
        return {"regression": {"r": np.full(W.shape[1], r)}}

    models = rivals(["constant"])
    held = cross_predict(models, paper.sample, assignments=1, jobs=1)
    scores = audit.held_out_scores(paper, models, held).table
    assert scores.model.tolist() == ["regression"]
    assert scores.r.item() == pytest.approx(held.estimate(by_numpy).r.item())
