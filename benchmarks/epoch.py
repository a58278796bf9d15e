"""One epoch of Levenberg–Marquardt for a 5-10-1 network on 1,200 rows, on one thread."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import least_squares
from threadpoolctl import threadpool_limits

from benchmarks.tools import medians, reference_rows
from pisalab import NetworkRegressor

EPOCHS = 100
X, y = reference_rows(1200)
INPUTS = np.column_stack([X, np.ones(len(X))])
START = np.random.default_rng(1).uniform(-1, 1, 71)


def measure() -> pd.DataFrame:
    """The time of an epoch here, in a bare loop, and in other libraries."""
    J = jacobian(START)
    network = NetworkRegressor(validation_fraction=0, max_epochs=EPOCHS)
    jobs: dict[str, Callable[[], int]] = {
        "pisalab, through the estimator": lambda: network.fit(X, y).n_epochs_,
        "the product J'J alone": lambda: len([J.T @ J for _ in range(EPOCHS)]),
        "a bare NumPy loop": prototype,
        "SciPy least_squares": lambda: (
            least_squares(residuals, START, jacobian, method="lm", max_nfev=EPOCHS // 2).njev
        ),
    }
    if find_spec("torch_levenberg_marquardt"):
        jobs["torch-levenberg-marquardt"] = torch_peer
    with threadpool_limits(1):
        epochs = {name: job() for name, job in jobs.items()}
        seconds = medians(jobs, 25)
    ms = pd.Series({name: 1000 * seconds[name] / epochs[name] for name in jobs})
    return pd.DataFrame({"job": ms.index, "ms per epoch": ms, "times ours": ms / ms.iloc[0]})


def hidden(w: np.ndarray) -> np.ndarray:
    """The hidden layer's activations. The first 60 of the 71 weights are its own."""
    return np.tanh(INPUTS @ w[:60].reshape(6, 10))


def residuals(w: np.ndarray) -> np.ndarray:
    """Each row's output minus its target."""
    return hidden(w) @ w[60:70] + w[70] - y


def jacobian(w: np.ndarray) -> np.ndarray:
    """The residuals' derivatives, as rows × weights."""
    activations = hidden(w)
    delta = (1 - activations * activations) * w[60:70]
    first_layer = INPUTS[:, :, None] * delta[:, None, :]
    return np.column_stack([first_layer.reshape(len(X), -1), activations, np.ones(len(X))])


def prototype() -> int:
    """Train as a textbook would, and return the number of epochs."""
    w = START
    mu = 1e-3
    r = residuals(START)
    for _ in range(EPOCHS):
        J = jacobian(w)
        A = J.T @ J / len(r)
        v = J.T @ r / len(r)
        while True:
            trial = w - cho_solve(cho_factor(A + mu * np.eye(len(w))), v)
            trial_r = residuals(trial)
            if trial_r @ trial_r < r @ r:
                w = trial
                r = trial_r
                mu /= 10
                break
            mu *= 10
    return EPOCHS


def torch_peer() -> int:
    """Train with torch-levenberg-marquardt, which is optional, and return the number of epochs."""
    torch = import_module("torch")
    peer = import_module("torch_levenberg_marquardt")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    model = torch.nn.Sequential(
        torch.nn.Linear(5, 10), torch.nn.Tanh(), torch.nn.Linear(10, 1)
    ).double()
    trainer = peer.training.LevenbergMarquardtModule(
        model, peer.loss.MSELoss(), learning_rate=1.0, solve_method="cholesky"
    )
    inputs = torch.tensor(X)
    targets = torch.tensor(y[:, None])
    for _ in range(EPOCHS // 2):
        trainer.training_step(inputs, targets)
    return EPOCHS // 2
