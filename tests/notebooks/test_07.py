import numpy as np
import pytest

pytestmark = pytest.mark.xdist_group("07")
STEM = "07_training_functions"


@pytest.fixture(scope="module")
def run(play):
    return play(STEM, quick=True, epochs=60)


def test_converged_means_the_training_goal_and_a_failure_costs_the_budget(run):
    fits = run.tables["trainers"]
    assert len(fits) == 90 and fits.converged.nunique() == 2
    assert fits.converged.equals(fits.mse <= 0.01)
    failed = fits[~fits.converged]
    assert (failed.epochs_needed == 60).all()
    assert (1e6 * failed.cost_needed > failed.operations * 1.01).equals(failed.epochs < 60)


def test_a_line_cannot_single_out_versicolor(run):
    fits = run.fits.query("protocol == 'paper' and dataset == 'iris' and trainer == 'lm'")
    X, _, y, _ = run.split("iris", 0)
    line = np.linalg.lstsq(np.c_[X, np.ones(len(X))], np.eye(3)[y])[1].sum() / (3 * len(X))
    assert fits.set_index("transfer").mse.purelin == pytest.approx(line, rel=0.02)


def test_only_the_sound_protocol_chooses_a_rate_and_it_pays(run):
    descent = run.fits[run.fits.trainer == "gd"].groupby("protocol")
    assert descent.rate.max().paper == 0.01 < descent.rate.min().sound
    assert descent.accuracy.mean().sound > 0.9 > descent.accuracy.mean().paper


def test_the_recorded_patience_is_the_least_that_keeps_the_best_weights(run):
    X, _, y, _ = run.split("iris", 0)
    patience = int(run.trial("sound", "iris", "rp", "tansig", 0, goal=0)["patience"])
    model = run.network("sound", "rp", "tansig", 0).set_params(goal=0)
    waits = (60, patience, patience - 1)
    whole, enough, short = (model.set_params(max_fail=n).fit(X, y).best_epoch_ for n in waits)
    assert whole == enough > short


def test_a_quick_run_gives_no_verdict(run):
    assert set(run.tables["verdicts_07"].verdict) == {"not tested"}


def test_the_headline_follows_the_costs(run, play):
    def free(names):
        names["races"].loc[names["races"].trainer == "lm", "cost_needed"] = 0.001

    before = {"needed = races": free}
    planted = play(STEM, before, until="with 95% interval", quick=True, epochs=60)
    assert "times the arithmetic of" in run.text and "the least arithmetic" not in run.text
    assert "times the arithmetic" not in planted.text and "the least arithmetic" in planted.text
