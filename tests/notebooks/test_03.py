import pytest


@pytest.fixture(scope="module")
def run(play):
    return play("03_normalization_methods", data="stand-in")


def test_the_notes_own_example(run):
    example = run.tables["normalization_example"]
    assert example.decimal.tolist() == pytest.approx(example.value / 1000)
    assert run.tables["out_of_range"].minmax.tolist() == pytest.approx([-0.5, 0.5, 1.8, 10, 100])


def test_each_experiment_shows_its_lesson(run):
    kept = run.outlier.share
    assert kept["minmax"] < 0.02 and kept["median"] > 0.99
    assert run.loss["gd"] > 0.3 and abs(run.loss["lm"]) < 0.02
    assert run.band.r2[0] < 0.5 < 0.9 < run.band.r2[1]
    assert run.error[:, -1].mean() > 5 * run.error[:, :10].mean()
    assert run.stale > 100 and run.mended < 1e-9
    assert "costs gradient descent" in run.text and "depends on the trainer" in run.text
