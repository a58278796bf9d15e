import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from distributed import LocalCluster
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LinearRegression

from pisalab import InputError, NetworkClassifier, NetworkRegressor, load_sample, rivals, sweep
from pisalab.compute import workers
from pisalab.compute.digest import digest
from pisalab.evaluate.groups import cross_predict_groups
from pisalab.evaluate.sweep import _fit_and_score, whole_groups
from pisalab.network import layers

MODELS = {name: NetworkRegressor(normalizer=name) for name in ("zscore", "none")}


@pytest.fixture(scope="module")
def sample():
    return load_sample("stand-in")


@pytest.fixture
def fresh(tmp_path, monkeypatch, sample):
    """A sweep with a cache of its own."""

    def run(models=MODELS, sample=sample, **options):
        monkeypatch.setenv("PISALAB_CACHE", str(tmp_path / str(len(list(tmp_path.iterdir())))))
        return sweep(models, sample, [100], 3, **{"jobs": 1} | options)

    return run


@pytest.fixture
def fitted(tmp_path, monkeypatch):
    """The tasks that were computed, and not taken from the cache."""
    monkeypatch.setenv("PISALAB_CACHE", str(tmp_path))
    tasks = []
    run = workers._run
    monkeypatch.setattr(workers, "_run", lambda *given: tasks.append(given[2]) or run(*given))
    return tasks


@pytest.mark.filterwarnings("error:The workers")
@pytest.mark.parametrize("classify", [False, True])
def test_tables_depend_on_the_seed_and_not_on_jobs(fresh, sample, classify):
    given = ({"network": NetworkClassifier()}, sample.classes(425)) if classify else ()
    serial = fresh(*given)
    assert_frame_equal(serial, fresh(*given, jobs=2), check_exact=True)
    assert not serial.equals(fresh(*given, seed=1))


def test_a_dask_cluster_gives_the_same_tables(fresh):
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        on_cluster = fresh(scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 1
    assert_frame_equal(on_cluster, fresh(), check_exact=True)


def test_a_bad_scheduler_is_named(fresh):
    with pytest.raises(InputError, match="scheduler"):
        fresh(scheduler="nonsense://127.0.0.1:1")


def test_no_more_workers_start_than_there_are_tasks(monkeypatch):
    monkeypatch.setattr(workers, "_same_code", lambda parallel: parallel)
    monkeypatch.setattr(workers.joblib, "cpu_count", lambda: 8)
    for tasks, expected in {3: 3, 5000: 8}.items():
        with workers._workers(tasks, 1000, "") as parallel:
            assert parallel.n_jobs == expected


def test_a_new_or_changed_model_is_fitted_alone(fitted, sample):
    first = sweep(MODELS, sample, [100], 2, jobs=1)
    assert len(fitted) == 4
    renamed = {"Z": MODELS["zscore"], "line": LinearRegression(), "wide": NetworkRegressor((20,))}
    second = sweep(renamed, sample, [100], 2, jobs=1)
    assert [task[0] for task in fitted[4:]] == [renamed["line"], renamed["wide"]] * 2
    assert second.query("model == 'Z'").r2.tolist() == first.query("model == 'zscore'").r2.tolist()


def test_patched_code_is_fitted_anew_even_with_workers(fitted, sample, monkeypatch):
    before = sweep(MODELS, sample, [100], 1, jobs=1)
    monkeypatch.setitem(layers.TRANSFERS, "tansig", layers.TRANSFERS["logsig"])
    with pytest.warns(UserWarning, match="fits alone"):
        after = sweep(MODELS, sample, [100], 1, jobs=2)
    assert len(fitted) == 4 and not np.isclose(before.r2, after.r2).any()


def test_an_interrupted_study_resumes_and_a_damaged_entry_is_computed_again(fitted, tmp_path):
    def tenfold(x):
        if x == 2 and (tmp_path / "stop").exists():
            raise KeyboardInterrupt
        return 10 * x

    def run(*values):
        return workers.run(tenfold, [(x,) for x in values], "", jobs=1)

    (tmp_path / "stop").touch()
    with pytest.raises(KeyboardInterrupt):
        run(0, 1, 2)
    (tmp_path / "stop").unlink()
    assert run(0, 1, 2) == run(0, 1, 2) == [0, 10, 20] and fitted == [(0,), (1,), (2,), (2,)]
    for entry in (tmp_path / "fits").iterdir():
        entry.write_bytes(entry.read_bytes()[:-1] + b"?")
    assert run(1) == [10] and fitted[4:] == [(1,)]


def test_a_sample_shares_no_school_with_its_test_rows_and_learns_nothing_from_them(sample):
    arrays = sample.arrays()
    training, held_out = whole_groups(arrays, 300, 0)
    rows = np.isin(arrays.groups, held_out.groups)
    assert not set(training.groups) & set(held_out.groups) and len(held_out.y) == rows.sum()
    seen = []

    class Watched(LinearRegression):
        def fit(self, X, y, sample_weight=None):
            seen.append((X, y))
            return super().fit(X, y, sample_weight)

    for shift in (0, 1000):
        shifted = held_out._replace(X=held_out.X + shift, y=held_out.y + shift)
        _fit_and_score(Watched(), training, shifted, 0)
    assert all(np.array_equal(a, b) for a, b in zip(*seen))


def test_scores_are_in_the_outcomes_units_and_recover_a_planted_fit(pupils):
    sample = load_sample(pupils, outcome="grade", predictors="hours,track")
    fits = sweep(
        {"network": NetworkRegressor(), "line": LinearRegression()}, sample, [160], 9, jobs=1
    )
    medians = fits.query("subset == 'test'").groupby("model").mse.median()
    assert medians.between(20, 50).all()  # the noise has a variance of 25


def test_a_failed_fit_is_counted(pupils):
    half = pupils.assign(hours=np.where(np.arange(200) < 99, 0, pupils.hours + 1))
    sample = load_sample(half, outcome="grade", predictors="hours")
    fits = sweep({"median": NetworkRegressor(normalizer="median")}, sample, [41], 10, jobs=1)
    fits = fits.query("subset == 'test'")
    assert len(fits) == 10 and 0 < fits.diverged.sum() == fits.r2.isna().sum()


def test_a_function_under_a_librarys_decorator_is_cached_by_its_own_code(fitted):
    once, twice = (np.errstate(all="ignore")(f) for f in (lambda x: x, lambda x: 2 * x))
    assert [workers.run(f, [(1,)], "", jobs=1) for f in (once, twice, once)] == [[1], [2], [1]]
    assert len(fitted) == 2


def test_keys_are_the_same_in_every_process():
    code = """from pisalab import load_sample, rivals
from pisalab.compute import digest; from pisalab.evaluate import groups
models = rivals(), rivals(classify=True)
print(digest.digest((groups.cross_predict_groups, load_sample("stand-in"), models)))"""
    runs = [os.environ | {"PYTHONHASHSEED": seed} for seed in "12"]
    first, second = (subprocess.check_output([sys.executable, "-c", code], env=env) for env in runs)
    assert first == second


def test_workers_start_only_for_work_that_pays_for_them(fitted, monkeypatch):
    started = []
    real = workers._workers
    monkeypatch.setattr(workers, "_workers", lambda n, *_: started.append(n) or real(n, 1, ""))
    monkeypatch.setattr(workers.joblib, "cpu_count", lambda: 2)
    monkeypatch.setattr(workers._alone(), "seconds", 0.0)
    monkeypatch.setattr(workers, "time", SimpleNamespace(monotonic=lambda: len(fitted) / 10))
    assert workers.run(abs, [(-i,) for i in range(10)], "") == [*range(10)] and not started
    assert workers.run(abs, [(i + 1,) for i in range(200)], "")[-1] == 200 and started == [199]


def test_work_that_was_done_changes_no_key(fresh, monkeypatch):
    monkeypatch.setattr(workers._alone(), "seconds", 0.0)
    before = digest([cross_predict_groups, rivals()])
    fresh(rivals(), jobs=-1)
    assert digest([cross_predict_groups, rivals()]) == before
