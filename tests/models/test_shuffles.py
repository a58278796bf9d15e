"""Shuffled rows get the predictions that they would get as a table of their own."""

import numpy as np
import pytest

from pisalab import NetworkEnsemble, load_sample, rivals
from pisalab.evaluate.explain import mean_predictions
from pisalab.models.coalitions import Shuffle, shuffled_outputs
from pisalab.models.fitted import Fitted


@pytest.fixture(params=[None, 450, [400, 500]], ids=["score", "two classes", "three classes"])
def arrays(request):
    sample = load_sample("stand-in", predictors=["ESCS", "IMMIG", "SMINS"], categorical=["IMMIG"])
    rows = sample.classes(request.param).arrays().rows(slice(1500))
    assert np.isnan(rows.X).any(axis=0).all()
    return rows


@pytest.fixture(params=["network", "regression"])
def fitted(request, arrays):
    model = rivals([request.param], classify=arrays.y.dtype.kind != "f")[request.param]
    return Fitted(model, arrays, seed=0)


def test_each_predictor_can_come_from_another_row(fitted, arrays):
    donor = np.random.default_rng(0).permutation(len(arrays.X))
    shuffles = [Shuffle(fitted.prepare.sources() == place, donor) for place in range(3)]
    all_outputs = list(shuffled_outputs(fitted, arrays.X, shuffles))
    for place in range(3):
        X = arrays.X.copy()
        X[:, place] = X[donor, place]
        assert all_outputs[place] == pytest.approx(fitted.outputs(fitted.prepare(X)))


def test_a_curve_gives_every_row_the_value_even_where_it_was_missing(fitted, arrays):
    grid = np.array([-2.0, 0.5])
    means = mean_predictions(fitted, arrays, 0, grid)
    for point, value in enumerate(grid):
        X = arrays.X.copy()
        X[:, 0] = value
        last = fitted.outputs(fitted.prepare(X)).reshape(len(X), -1)[:, -1]
        assert means[point] == pytest.approx(np.average(last, weights=arrays.weight))


def test_a_users_subclass_of_the_network_keeps_its_own_predictions():
    class Generous(NetworkEnsemble):
        def predict(self, X):
            return super().predict(X) + 3

    arrays = load_sample("stand-in", predictors=["ESCS"]).arrays().rows(slice(300))
    fitted = Fitted(Generous(), arrays, seed=0)
    unchanged = Shuffle(fitted.prepare.sources() == 0, np.arange(300))
    [outputs] = shuffled_outputs(fitted, arrays.X, [unchanged])
    assert outputs == pytest.approx(fitted.predict(arrays.X))


def test_whole_numbers_are_predicted_as_floats_are(fitted):
    X = np.array([[1, 0, 200], [-1, 1, 120]])
    assert fitted.predict(X).tolist() == fitted.predict(X.astype(float)).tolist()
