import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split

from pisalab import seed_for

pytestmark = pytest.mark.xdist_group("07")


@pytest.fixture(scope="module")
def run(play):
    return play("07_training_functions", quick=True, epochs=60)


def test_converged_means_the_training_goal_and_a_failure_costs_the_budget(run):
    fits = run.tables["trainers"]
    assert len(fits) == 90 and fits.converged.nunique() == 2
    assert fits.converged.equals(fits.mse <= 0.01)
    failed = fits[~fits.converged]
    assert (failed.epochs_needed == 60).all()
    assert (1e6 * failed.cost_needed > failed.operations * 1.01).equals(failed.epochs < 60)


def test_a_line_cannot_single_out_versicolor(run):
    fits = run.tables["trainers"]
    fits = fits.query("protocol == 'paper' and dataset == 'iris' and trainer == 'lm'")
    X, y = load_iris(return_X_y=True)
    X, _, y, _ = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=seed_for(0, 0))
    line = np.linalg.lstsq(np.c_[X, np.ones(len(X))], np.eye(3)[y])[1].sum() / (3 * len(X))
    assert fits.set_index("transfer").mse.purelin == pytest.approx(line, rel=0.02)


def test_only_the_sound_protocol_chooses_a_rate_and_it_pays(run):
    descent = run.tables["trainers"].query("trainer == 'gd'").groupby("protocol")
    assert descent.rate.max().paper == 0.01 < descent.rate.min().sound
    assert descent.accuracy.mean().sound > 0.9 > descent.accuracy.mean().paper


def test_a_quick_run_gives_no_verdict(run):
    assert set(run.tables["verdicts_07"].verdict) == {"not tested"}


def test_the_fewest_epochs_are_not_the_least_arithmetic(run):
    assert "times the arithmetic of" in run.text and "the least arithmetic" not in run.text
