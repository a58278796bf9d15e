import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from pandas.testing import assert_frame_equal

from pisalab import InputError, cache, resolve
from pisalab.studies import classification, prepare, repeats, sweep, sweep_tables

SMALL = {"data": "stand-in", "sizes": [100], "methods": ["zscore", "none"], "repeats": 3, "jobs": 1}


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Run a study with a cache of its own."""

    def run(study, **values):
        monkeypatch.setenv("PISALAB_CACHE", str(tmp_path / str(len(list(tmp_path.iterdir())))))
        return study.run(resolve("05", SMALL | values))

    return run


def test_most_printed_values_lie_in_our_spread_only_when_read_as_r(microdata):
    settings = resolve("04", {"data": microdata("PISA_STU_2015.rda")})
    tasks = [
        (sweep.papers_rows(settings), sweep.PAPERS_METHODS[:4], settings.sizes, 0, repeat)
        for repeat in range(100)
    ]
    fits = pd.DataFrame(
        [
            row
            for block in repeats.run_blocks(sweep._paper, tasks, settings.but(jobs=1), "")
            for row in block
        ]
    )
    table = sweep_tables.printed_in_spread(settings, fits)
    assert len(table) == 80 and table.covered_as_r.sum() >= 64 and table.covered_as_r2.sum() < 20


@pytest.mark.parametrize("study", [sweep, classification])
def test_tables_depend_on_the_seed_and_not_on_jobs(fresh, study):
    serial = fresh(study)
    assert_frame_equal(serial, fresh(study, jobs=2), check_exact=True)
    assert not serial.equals(fresh(study, seed=1))


def test_a_dask_cluster_gives_the_same_tables(fresh):
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        spread = fresh(sweep, scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    assert_frame_equal(spread, fresh(sweep), check_exact=True)


def test_a_bad_scheduler_is_named(fresh):
    with pytest.raises(InputError, match="scheduler"):
        fresh(sweep, scheduler="nonsense://127.0.0.1:1")


def test_finished_blocks_are_kept_until_the_data_or_the_code_change(tmp_path, monkeypatch):
    monkeypatch.setenv("PISALAB_CACHE", str(tmp_path))
    settings, calls, stop = resolve("07", {"jobs": 1}), [], [2]

    def block(x):
        if x[0] in stop:
            raise KeyboardInterrupt
        calls.append(x[0])
        return x[0] * 10

    def run(*values):
        return repeats.run_blocks(block, [(np.array([x]),) for x in values], settings, "")

    with pytest.raises(KeyboardInterrupt):
        run(0, 1, 2)
    stop.clear()
    assert run(0, 1, 2) == run(0, 1, 2) == [0, 10, 20] and calls == [0, 1, 2]
    assert run(0, 5) == [0, 50] and calls == [0, 1, 2, 5]
    monkeypatch.setattr(cache, "_code", lambda: ("edited",))
    assert run(0) == [0] and calls == [0, 1, 2, 5, 0]


def test_samples_never_share_a_school_with_their_test_rows_or_learn_from_them():
    design = resolve("04", SMALL).sample.design()
    [(sample, test)] = prepare.samples(design, [300], 0)
    held = np.isin(design.groups, test.groups)
    assert not set(sample.groups) & set(test.groups) and len(test.y) == held.sum()
    [(again, _)] = prepare.samples(design._replace(X=design.X + 1000 * held[:, None]), [300], 0)
    assert np.array_equal(sample.X, again.X)


def test_scores_are_in_the_outcomes_units_and_recover_a_planted_fit(save, pupils):
    values = {
        "data": save(pupils),
        "outcome": "grade",
        "predictors": "hours,track",
        "sizes": [160],
        "methods": ["zscore", "minmax"],
        "repeats": 9,
    }
    fits = sweep.run(resolve("04", SMALL | values))
    assert set(fits.protocol) == {"sound"}
    medians = sweep_tables.held_out(fits, "sound").groupby("method").mse.median()
    assert medians.between(20, 50).all()  # the noise has a variance of 25


def test_a_failed_fit_is_counted(save, pupils):
    half = pupils.assign(hours=np.where(np.arange(200) < 99, 0, pupils.hours + 1))
    values = {
        "data": save(half),
        "outcome": "grade",
        "predictors": "hours",
        "sizes": [41],
        "methods": ["median"],
        "repeats": 10,
    }
    fits = sweep_tables.held_out(sweep.run(resolve("04", SMALL | values)), "sound")
    assert len(fits) == 10 and 0 < fits.diverged.sum() == fits.r2.isna().sum()
