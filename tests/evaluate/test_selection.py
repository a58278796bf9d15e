import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from pisalab import cross_predict, load_sample, rivals
from pisalab.evaluate.selection import Selection
from pisalab.stats.forward import forward_selection

SMALL = {"assignments": 1, "jobs": 1}


def noise(rows, columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def contest(frame, models=("regression",), **options):
    sample = load_sample(frame, outcome="y", predictors=list(frame.columns.drop("y")))
    return cross_predict(rivals(models), sample, **SMALL, **options)


def test_each_step_takes_the_column_that_a_refit_would():
    rng = np.random.default_rng(0)
    X, weight = rng.normal(size=(80, 8)) @ rng.normal(size=(8, 8)), rng.uniform(1, 3, 80)
    y = X @ rng.normal(size=8) + rng.normal(size=80)
    chosen = []

    def r2(column):
        columns = X[:, [*chosen, column]]
        return LinearRegression().fit(columns, y, weight).score(columns, y, weight)

    for _ in range(5):
        chosen.append(max(set(range(8)) - set(chosen), key=r2))
    assert forward_selection(X, y[:, None], weight, np.arange(8), 5) == chosen


@pytest.mark.parametrize("seed", range(3))
def test_selection_among_200_columns_of_noise_finds_nothing(seed):
    held = contest(noise(300, 201, seed).rename(columns={"x200": "y"}), select=20)
    assert held.scores().r2.max() < 0.02


def test_a_category_and_a_columns_gaps_are_chosen_whole_and_explained():
    frame = noise(400, 30)
    track, skipped = np.tile(list("abcd"), 100), frame.x1 > 0.5
    y = frame.x0 + 2 * (track == "b") - 2 * (track == "d") + 2 * skipped + 0.5 * frame.x29
    frame = frame.drop(columns=["x1", "x29"]).assign(x2=frame.x2.mask(skipped), track=track, y=y)
    held = contest(frame, select=3, keep=True)
    assert held.selection().table.to_numpy().tolist() == [["x0", 1], ["x2", 1], ["track", 1]]
    assert held.compare().sentence("regression").startswith("With 3 of the 29 predictors of y")
    rows = held.fold_of_row[0] == 0
    assert held.fitted["regression"][0].predict(frame[rows]) == pytest.approx(
        held.predicted["regression"][0, 0, rows]
    )
    losses = held.importance(["regression"], leading=3, refits=1).table.set_index("variable").loss
    assert sorted(losses.index[losses > 0.1]) == ["Non-response", "track", "x0"]


def test_held_out_outcomes_change_no_choice():
    frame = noise(100, 31).rename(columns={"x30": "y"})
    before = contest(frame, select=3)
    after = contest(frame.assign(y=frame.y + 9 * frame.x5 * (before.fold_of_row[0] == 0)), select=3)
    assert before.selected[0] == after.selected[0] and before.selected[1:] != after.selected[1:]


def test_the_leading_predictors_include_one_that_no_line_finds():
    frame = noise(600, 25)
    held = contest(
        frame.assign(y=frame.x20.abs() + 0.5 * frame.x3 + 0.3 * frame.pop("x24")), ["splines"]
    )
    importance = held.importance(["splines"], leading=2, refits=0)
    assert sorted(importance.table.variable) == ["x20", "x3"]
    assert not held.importance(["splines"], leading=0) and not held.selection()


@pytest.mark.parametrize(
    ("shares", "words"),
    [([1, 0.4], "Every fold chose x0."), ([0.8], "none every time."), ([1] * 11, "11 every time.")],
)
def test_the_sentence_names_the_steady_choices(shares, words):
    table = pd.DataFrame({"variable": [f"x{i}" for i in range(len(shares))], "share": shares})
    assert Selection(table).sentence().endswith(words)
