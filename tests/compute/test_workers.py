import os
from types import SimpleNamespace

import numpy as np
import pytest
from distributed import LocalCluster
from pandas.testing import assert_frame_equal

from pisalab import InputError, NetworkClassifier, NetworkRegressor, experiment, sweep
from pisalab.compute import workers
from pisalab.network import layers
from pisalab.network.trainers import TRAINERS
from pisalab.progress import CORES_TAKEN, RUNNER

MODELS = {name: NetworkRegressor(normalizer=name) for name in ("zscore", "none")}


@pytest.fixture
def fresh(tmp_path, monkeypatch, sample):
    """A sweep with a cache of its own."""

    def run(models=MODELS, sample=sample, **options):
        monkeypatch.setenv("PISALAB_CACHE", str(tmp_path / str(len(list(tmp_path.iterdir())))))
        return sweep(models, sample, [100], 3, **{"jobs": 1} | options)

    return run


@pytest.mark.filterwarnings("error:.*this process")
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
    monkeypatch.setattr(workers.joblib, "cpu_count", lambda: 8)
    for tasks, expected in {3: 3, 5000: 8}.items():
        with workers._workers(tasks, 1000, "") as parallel:
            assert parallel.n_jobs == expected


def test_workers_start_only_for_work_that_pays_for_them(fitted, monkeypatch):
    started = []
    real = workers._workers
    monkeypatch.setattr(workers, "_workers", lambda n, *_: started.append(n) or real(n, 1, ""))
    monkeypatch.setattr(workers.joblib, "cpu_count", lambda: 2)
    monkeypatch.setattr(workers._alone(), "seconds", 0.0)
    monkeypatch.setattr(workers, "time", SimpleNamespace(monotonic=lambda: len(fitted) / 10))
    assert workers.run(abs, [(-i,) for i in range(10)], "") == [*range(10)] and not started
    assert workers.run(abs, [(i + 1,) for i in range(200)], "")[-1] == 200 and started == [199]


def test_no_worker_starts_while_every_core_has_a_notebook(fitted, monkeypatch, tmp_path):
    started = []
    real_workers = workers._workers
    real_run = workers._run

    def run_and_free_a_core(position, *call):
        if position == 3:
            (tmp_path / CORES_TAKEN).unlink()
        return real_run(position, *call)

    monkeypatch.setenv(RUNNER, str(tmp_path))
    (tmp_path / CORES_TAKEN).touch()
    monkeypatch.setattr(workers, "_run", run_and_free_a_core)
    monkeypatch.setattr(
        workers, "_workers", lambda n, *_: started.append(n) or real_workers(n, 1, "")
    )
    monkeypatch.setattr(workers._alone(), "seconds", 1000.0)
    assert workers.run(abs, [(-i,) for i in range(10)], "") == [*range(10)]
    assert started == [6]


def test_patched_code_is_fitted_anew_even_with_workers(fitted, sample, monkeypatch):
    before = sweep(MODELS, sample, [100], 1, jobs=1)
    with monkeypatch.context() as patch:
        patch.setitem(layers.TRANSFERS, "tansig", layers.TRANSFERS["logsig"])
        with pytest.warns(UserWarning, match="fits alone"):
            after = sweep(MODELS, sample, [100], 1, jobs=2)
    assert len(fitted) == 4 and not np.isclose(before.r2, after.r2).any()
    assert_frame_equal(sweep(MODELS, sample, [100], 1, jobs=1), before)


def test_a_notebooks_function_runs_on_workers_as_it_now_stands(notebook):
    for value in (1, 2):
        cell = f"import os\ndef trial(x): return {{'value': {value}, 'process': os.getpid()}}"
        runs = experiment(notebook(cell)["trial"], x=range(4), jobs=2)
        assert set(runs.value) == {value} and os.getpid() not in set(runs.process)


@pytest.mark.parametrize(
    "cell",
    [
        "import lab.util\ndef trial(x): return {'value': lab.util.f()}",
        "from lab.util import f\ndef trial(x): return {'value': f()}",
        "def trial(x):\n    import lab.util\n    return {'value': lab.util.f()}",
    ],
)
def test_no_worker_runs_another_state_of_the_users_module(notebook, write_module, cell):
    for value in (1, 2):
        write_module(f"def f(): return {value}")
        runs = experiment(notebook(cell)["trial"], x=range(4), jobs=2, cache=True)
        assert set(runs.value) == {value}


def test_an_added_trainer_runs_here_and_the_others_on_workers(fitted, sample, monkeypatch):
    monkeypatch.setitem(TRAINERS, "mine", TRAINERS["rp"])
    models = {name: NetworkRegressor(trainer=name) for name in ("mine", "rp")}
    fits = sweep(models, sample, [100], 2, jobs=2)
    assert [task[0].trainer for task in fitted] == ["mine", "mine"]
    assert fits.query("model == 'mine'").r2.tolist() == fits.query("model == 'rp'").r2.tolist()


def test_a_worker_of_another_version_fits_nothing(fitted, monkeypatch):
    monkeypatch.setattr(workers, "core_version", lambda: "newer than the workers'")
    with pytest.warns(UserWarning, match="other versions"):
        assert workers.run(abs, [(-1,), (-2,)], "", jobs=2) == [1, 2]
    assert fitted == [(-1,), (-2,)]
