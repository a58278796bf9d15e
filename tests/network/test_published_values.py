"""The trainers against figures that MathWorks and NIST publish."""

import numpy as np
import pytest
from faraway.datasets import fat

from pisalab.network import NetworkRegressor
from pisalab.network.objective import Linearized
from pisalab.network.trainers import levenberg_marquardt
from pisalab.network.training import Stops, train

INPUTS = "age weight height neck chest abdom hip thigh knee ankle biceps forearm wrist"


def body_fat(**options):
    table = fat.load()
    X, y = table[INPUTS.split()], table["siri"]
    return NetworkRegressor(matlab=True, random_state=5489, **options).fit(X, y), X, y


@pytest.mark.parametrize(
    ("trainer", "error", "best", "epochs"),
    [("lm", 26.6393, 9, 15), ("scg", 32.0566, 4, 10), ("rp", 14.0465, 87, 93)],
)
@pytest.mark.filterwarnings("ignore::pisalab.network.StallWarning")
def test_body_fat_replay(trainer, error, best, epochs):
    network, _, _ = body_fat(trainer=trainer)
    assert (network.best_epoch_, network.n_epochs_) == (best, epochs)
    assert network.history_.validation[best] == pytest.approx(error, abs=1e-4)
    assert network.stop_reason_ == "validation"


def test_body_fat_details():
    network, X, y = body_fat()
    assert [len(rows) for rows in network.split_.values()] == [176, 38, 38]
    assert network.history_.iloc[0, :2].tolist() == pytest.approx([336.648, 364.804], abs=1e-3)
    assert network.history_.gradient.iloc[-1] == pytest.approx(62.25, abs=0.01)
    assert np.mean((network.predict(X) - y) ** 2) == pytest.approx(19.3193, abs=1e-4)


def test_the_toolbox_drops_a_constant_input():
    network, X, y = body_fat()
    padded = NetworkRegressor(matlab=True, random_state=5489).fit(X.assign(one=1.0), y)
    assert padded.predict(X.assign(one=7.0)) == pytest.approx(network.predict(X))


class Rat42:
    x = np.array([9, 14, 21, 28, 42, 57, 63, 70, 79])
    y = np.array([8.93, 10.80, 18.59, 22.33, 39.35, 56.11, 61.73, 64.62, 67.08])
    operations = 0

    def residuals(self, b):
        return (b[0] / (1 + np.exp(b[1] - b[2] * self.x)) - self.y) / 3

    def error(self, b):
        return np.sum(self.residuals(b) ** 2)

    def linearize(self, b):
        J = np.array([self.residuals(b + 1e-20j * step).imag / 1e-20 for step in np.eye(3)])
        return Linearized(J @ J.T, J @ self.residuals(b))


def test_rat42_certified_parameters():
    best = train(levenberg_marquardt(Rat42(), np.array([100, 1, 0.1]), None), Stops()).best
    assert best.w == pytest.approx([72.462237576, 2.6180768402, 0.067359200066], rel=1e-6)
    assert 9 * best.error == pytest.approx(8.0565229338, rel=1e-9)
