import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, RobustScaler

from pisalab import NetworkRegressor, cross_predict, experiment, load_sample, rivals, sweep
from pisalab.compute import workers
from pisalab.compute.digest import digest
from pisalab.compute.patches import Patches, patches
from pisalab.models import fitted as fitting
from pisalab.network.trainers import TRAINERS
from pisalab.normalize import NORMALIZERS
from pisalab.paths import PACKAGE, bundled

MODELS = {name: NetworkRegressor(normalizer=name) for name in ("zscore", "none")}


@pytest.fixture
def score(pupils):
    """A model's held-out R² where a line explains much."""
    sample = load_sample(pupils, outcome="grade", predictors="hours")

    def held_out_r2(model):
        fits = sweep({"mine": model, "line": LinearRegression()}, sample, [100], 1, jobs=1)
        return fits.query("subset == 'test'").set_index("model").r2

    return held_out_r2


def test_a_new_or_changed_model_is_fitted_alone(fitted, sample):
    first = sweep(MODELS, sample, [100], 2, jobs=1)
    assert len(fitted) == 4
    renamed = {"Z": MODELS["zscore"], "line": LinearRegression(), "wide": NetworkRegressor((20,))}
    second = sweep(renamed, sample, [100], 2, jobs=1)
    assert [task[0] for task in fitted[4:]] == [renamed["line"], renamed["wide"]] * 2
    assert second.query("model == 'Z'").r2.tolist() == first.query("model == 'zscore'").r2.tolist()


def test_an_interrupted_study_resumes_and_a_damaged_entry_is_computed_again(fitted, tmp_path):
    with pytest.raises(ValueError):
        workers.run(int, [("0",), ("1",), ("two",)], "", jobs=1)
    fitted.clear()
    assert workers.run(int, [("0",), ("1",), ("2",)], "", jobs=1) == [0, 1, 2]
    assert fitted == [("2",)]
    for entry in (tmp_path / "cache" / "fits").iterdir():
        entry.write_bytes(entry.read_bytes()[:-1] + b"?")
    assert workers.run(int, [("1",)], "", jobs=1) == [1] and fitted[1:] == [("1",)]


def test_every_built_in_model_and_its_importances_come_from_the_cache(fitted, pupils):
    sample = load_sample(pupils, outcome="grade", predictors="hours,track")
    counts = []
    for _ in range(2):
        held = cross_predict(rivals(), sample, folds=2, assignments=1, keep=True, jobs=1)
        held.importance(["regression", "forest"], refits=0)
        counts.append(len(fitted))
    assert counts[0] == counts[1] > 2 * len(rivals())


def test_different_data_have_different_keys():
    frame = pd.DataFrame({"a": [1.0, 2.0], "b": ["x", "y"]})
    categories = frame.astype({"b": "category"})
    values = [
        frame,
        frame.assign(a=[1.0, 2.5]),
        frame.assign(b=["x", "z"]),
        frame.rename(columns={"a": "c"}),
        frame.set_axis([1, 0]),
        categories,
        categories.assign(b=categories.b.cat.reorder_categories(["y", "x"])),
        np.zeros(4),
        np.zeros(4, int),
        np.zeros((2, 2)),
        np.ma.masked_array(np.zeros(4), [1, 0, 0, 0]),
        np.ma.masked_array(np.zeros(4), [0, 1, 0, 0]),
        {"a": 1, "b": 2},
        {"b": 2, "a": 1},
    ]
    assert len({digest(value) for value in values}) == len(values)
    assert digest(frame) == digest(frame.copy())


MODEL = """
from sklearn.linear_model import LinearRegression
{top}
class Mine(LinearRegression):
    def predict(self, X):
        {inside}
        return super().predict(lab.util.f(X))
"""


@pytest.mark.parametrize(("top", "inside"), [("import lab.util", ""), ("", "import lab.util")])
def test_an_edited_module_gives_the_new_result(fitted, score, notebook, write_module, top, inside):
    cell = MODEL.format(top=top, inside=inside)
    write_module("def f(X): return 0 * X + X.mean()")
    before = score(notebook(cell)["Mine"]())
    write_module("def f(X): return X")
    after = score(notebook(cell)["Mine"]())
    assert before["mine"] < 0.01 < after["mine"] == after["line"]
    assert [type(task[0]).__name__ for task in fitted] == ["Mine", "LinearRegression", "Mine"]


def test_a_lambda_in_a_pipeline_is_fitted_each_time(fitted, score):
    factor = [0]
    model = make_pipeline(FunctionTransformer(lambda X: factor[0] * X), LinearRegression())
    before = score(model)
    factor[0] = 1
    after = score(model)
    assert before["mine"] < 0.01 < after["mine"] == pytest.approx(after["line"])


@pytest.mark.parametrize(
    ("table", "argument", "first", "second"),
    [
        (TRAINERS, "trainer", TRAINERS["rp"], TRAINERS["lm"]),
        (NORMALIZERS, "normalizer", RobustScaler, NORMALIZERS["minmax"]),
    ],
)
def test_an_added_choice_is_not_cached_and_costs_the_others_nothing(
    fitted, score, monkeypatch, table, argument, first, second
):
    built_in = score(NetworkRegressor())
    results = []
    for entry in (first, second):
        monkeypatch.setitem(table, "added", entry)
        results.append(score(NetworkRegressor(**{argument: "added"}))["mine"])
    assert results[0] != results[1]
    assert score(NetworkRegressor()).equals(built_in) and len(fitted) == 4


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        (sys.modules[sweep.__module__], "HELD_OUT", 0.5),
        (fitting, "last_step", lambda model: model),
        (NetworkRegressor, "fit", lambda self, X, y: self),
    ],
)
def test_a_replaced_constant_function_or_method_is_noticed(monkeypatch, owner, name, value):
    assert patches() == Patches()
    monkeypatch.setattr(owner, name, value)
    assert patches().replaced


@pytest.mark.parametrize("cache", [False, True])
def test_a_trial_that_reads_a_file_gives_the_new_result(fitted, notebook, tmp_path, cache):
    trial = notebook("import pandas as pd\ndef trial(p): return dict(pd.read_csv(p).sum())")[
        "trial"
    ]
    for value in (1, 2):
        (tmp_path / "x.csv").write_text(f"x\n{value}\n")
        assert experiment(trial, p=[tmp_path / "x.csv"], jobs=1, cache=cache).x[0] == value


TRIAL = """
import numpy as np
data = {"x": np.ones(3)}
rate = 1
def network(): return 10
def trial(repeat, goal=100): return {"y": sum(rate * x for x in data["x"]) + network() + goal}
"""


def test_a_trial_is_cached_only_on_request(fitted, notebook):
    for cache in (False, False, True, True):
        experiment(notebook(TRIAL)["trial"], repeat=[0], jobs=1, cache=cache)
    assert len(fitted) == 3
    commented = notebook("# A comment moves every line.\ncaption = 'New'" + TRIAL)["trial"]
    assert experiment(commented, repeat=[0], jobs=1, cache=True).y[0] == 113 and len(fitted) == 3


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ("data['x'][0] = 2", 114),
        ("rate = 2", 116),
        ("def network(): return 20", 123),
        (TRIAL.replace("goal=100", "goal=200"), 213),
        (TRIAL.replace("+ goal", "- goal"), -87),
    ],
)
def test_a_cached_trial_runs_anew_after_an_edit(fitted, notebook, edit, expected):
    assert experiment(notebook(TRIAL)["trial"], repeat=[0], jobs=1, cache=True).y[0] == 113
    assert experiment(notebook(edit)["trial"], repeat=[0], jobs=1, cache=True).y[0] == expected


KEY = """
from pisalab import load_sample, rivals
from pisalab.compute.digest import digest
from pisalab.evaluate.groups import cross_predict_groups
print(digest((cross_predict_groups, load_sample("stand-in"), rivals(), rivals(classify=True))))
"""
EDIT_WHILE_RUNNING = """
from pisalab.compute.patches import patches
from pisalab.paths import PACKAGE
assert not patches().replaced
with open(PACKAGE / "network" / "trainers.py", "a") as file:
    file.write("LATER = 1")
assert patches().replaced
"""


def test_only_numerical_source_changes_a_key_from_one_process_to_the_next(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "src" / "pisalab")
    shutil.copytree(bundled("data"), tmp_path / "data")

    def output(code, hash_seed):
        variables = os.environ | {"PYTHONPATH": str(package.parent), "PYTHONHASHSEED": hash_seed}
        return subprocess.check_output([sys.executable, "-c", code], env=variables)

    def edit(name, old, new):
        source = (package / name).read_text("utf-8")
        assert old in source
        (package / name).write_text(source.replace(old, new), "utf-8")

    first = output(KEY, "1")
    edit("plots/style.py", '"#', '"#0')
    edit("report/page.py", "def ", "def _")
    edit("papers/convergence.py", "The cost of converging", "Another caption")
    edit("network/trainers.py", "An algorithm, with", "A method, with")
    assert output(KEY + EDIT_WHILE_RUNNING, "2") == first
    assert output(KEY, "1") != first
