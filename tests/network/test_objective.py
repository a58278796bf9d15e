import numpy as np
import pytest
from statsmodels.regression.linear_model import WLS

from pisalab.network.layers import Layers
from pisalab.network.objective import Block, Objective
from pisalab.network.trainers import Options, _damped_step, bayesian_regularization

HIDDEN = ["tansig", "logsig", "purelin"]
OUTPUTS = [(name, "mse") for name in [*HIDDEN, "softmax"]]
OUTPUTS += [("softmax", "cross_entropy"), ("logsig", "cross_entropy")]


def problem(hidden, transfer="tansig", output="purelin", loss="mse", n=40, pieces=1):
    rng = np.random.default_rng(0)
    layers = Layers([3, *hidden, 3], [transfer] * len(hidden) + [output])
    inputs = np.vstack([rng.normal(size=(3, n)), np.ones(n)])
    targets = np.eye(3)[:, rng.integers(3, size=n)]
    scale = np.tile(rng.uniform(0.1, 0.2, n), (3, 1))
    blocks = [
        Block(inputs[:, cases], targets[:, cases], scale[:, cases])
        for cases in np.array_split(np.arange(n), pieces)
    ]
    w = rng.normal(size=layers.n_weights) / 2
    return Objective(layers, blocks, loss), w


def differences(function, w):
    return np.array([function(w + h) - function(w - h) for h in 1e-6 * np.eye(len(w))]) / 2e-6


@pytest.mark.parametrize("transfer", HIDDEN)
@pytest.mark.parametrize(("output", "loss"), OUTPUTS)
def test_gradient_matches_finite_differences(transfer, output, loss):
    f, w = problem((4, 3), transfer, output, loss, pieces=2)
    assert f.gradient(w) == pytest.approx(differences(f.error, w), abs=1e-7)


@pytest.mark.parametrize("hidden", [(4,), (4, 3), (4, 3, 2)])
@pytest.mark.parametrize("output", [*HIDDEN, "softmax"])
def test_jacobian_matches_finite_differences(hidden, output):
    f, w = problem(hidden, output=output, n=5)
    block = f.blocks[0]
    expected = differences(
        lambda v: (f.layers.forward(v, block.inputs)[-1] * block.scale).ravel(), w
    )
    assert f.linearize(w).wide.jacobian == pytest.approx(expected, abs=1e-8)


def test_blocks_add_up_to_the_whole():
    whole, w = problem((4,))
    cut, _ = problem((4,), pieces=3)
    assert cut.linearize(w).gram == pytest.approx(whole.linearize(w).gram)
    assert 2 * cut.linearize(w).slope == pytest.approx(whole.gradient(w))


def test_the_wide_steps_equal_the_textbook_ones():
    f, w = problem((6,), n=5, pieces=2)
    model = f.linearize(w)
    A = model.wide.jacobian @ model.wide.jacobian.T
    identity = np.eye(len(w))
    assert _damped_step(model, 0.1) == pytest.approx(
        np.linalg.solve(A + 0.1 * identity, model.slope)
    )

    states = bayesian_regularization(f, w, Options(None))
    first = next(states)
    second = next(states)
    alpha = 0.01
    beta = f.size / (2 * first.error)
    mu = 10 * second.mu
    step = np.linalg.solve(beta * A + (mu + alpha) * identity, beta * model.slope + alpha * w)
    gamma = len(w) - alpha * np.trace(np.linalg.inv(beta * A + alpha * identity))
    assert second.w == pytest.approx(w - step)
    assert second.effective_parameters == pytest.approx(gamma)


def test_the_shortfall_is_against_adjusted_weighted_least_squares():
    whole, w = problem((4,))
    cut, _ = problem((4,), pieces=3)
    inputs, targets, scale = whole.blocks[0]
    lines = [WLS(target, inputs.T, scale[0] ** 2).fit() for target in targets]
    sse = sum(line.ssr for line in lines)
    sst = sum(line.centered_tss for line in lines)
    assert cut.shortfall(w) == pytest.approx((whole.error(w) - sse * 40 / 36) / sst)


def test_rows_average_to_the_whole():
    f, w = problem((4,), pieces=2)
    assert np.mean([row.gradient(w) for row in f.rows()], axis=0) == pytest.approx(f.gradient(w))
