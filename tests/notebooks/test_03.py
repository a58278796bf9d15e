import numpy as np
import pytest


@pytest.fixture(scope="module")
def run(play):
    return play("03_normalization_methods", data="stand-in")


def test_the_notes_own_example(run):
    example = run.tables["normalization_example"]
    assert example.decimal.tolist() == pytest.approx(example.value / 1000)
    assert run.tables["out_of_range"].minmax.tolist() == pytest.approx([-0.5, 0.5, 1.8, 10, 100])


def test_each_experiment_shows_its_lesson(run):
    kept = run.tables["outlier"].set_index("method").share
    assert kept["minmax"] < 0.02 and kept["median"] > 0.99

    r2 = run.tables["dilution"].pivot(index="trainer", columns="method", values="r2")
    loss = r2["zscore"] - r2["none"]
    assert loss["gd"] > 0.3 and abs(loss["lm"]) < 0.02

    raw, normalized = run.tables["narrow_band"].r2
    assert raw < 0.5 < 0.9 < normalized

    *networks, truth = run.figures["extrapolation"].figure.axes[0].lines
    error = np.abs([line.get_ydata() - truth.get_ydata() for line in networks])
    assert error[:, -1].mean() > 5 * error[:, :10].mean()

    stale, mended = run.tables["added_rows"].largest_jump
    assert stale > 100 and mended < 1e-9
    assert "costs gradient descent" in run.text and "depends on the trainer" in run.text
