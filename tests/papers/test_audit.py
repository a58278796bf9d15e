import numpy as np
import pandas as pd
import pytest

from pisalab import InputError, resolve
from pisalab.errors import NotApplicable
from pisalab.papers.audit import Printed, read_printed, read_split, readings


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
    table = readings(runs, Printed(statistic, np.median(drawn), 0), "overall")
    ends = table[["median_low", "median_high"]].iloc[-1].tolist()
    assert ends == pytest.approx(np.quantile(drawn, [0.025, 0.975]), abs=0.002)
    assert table.share_reaching.iloc[[0, -1]].tolist() == pytest.approx([0.067, 0.5], abs=0.01)


def test_rounding_is_allowed_for():
    runs = pd.DataFrame({"subset": "overall", "accuracy": np.linspace(0.782, 0.784, 50)})
    found = [readings(runs, read_printed(f"accuracy={x}"), "overall") for x in ("0.78", "0.780")]
    assert [table.covered[0] for table in found] == [True, False]
