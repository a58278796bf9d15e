"""The training algorithms.

A trainer is a generator. It yields the state at the starting weights and after each epoch, and
leaves stopping to `pisalab.network.training.train`. It never changes a weight vector in place.
"""

import math
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from pisalab.network.layers import Array
from pisalab.network.objective import Linearized, Objective

MU_MAX = 1e10


class State(NamedTuple):
    w: Array
    error: float
    gradient: float
    mu: float = 0.0
    effective_parameters: float = np.nan


class Options(NamedTuple):
    rng: np.random.RandomState
    learning_rate: float = 0.01
    momentum: float = 0.9
    matlab: bool = False


def levenberg_marquardt(f: Objective, w: Array, options: Options) -> Iterator[State]:
    """Hagan and Menhaj (1994): Gauss–Newton steps, damped by mu until the error falls."""
    error, mu = f.error(w), 1e-3
    while True:
        model = f.linearize(w)
        yield State(w, error, 2 * _norm(model.slope), mu)
        while mu <= MU_MAX:
            f.operations += len(model.gram) ** 3 / 6
            step = _damped_step(model, mu)
            if step is not None and (lower := f.error(trial := w - step)) < error:
                w, error, mu = trial, lower, max(0.1 * mu, 1e-20)
                break
            mu *= 10


def _damped_step(model: Linearized, mu: float) -> Array | None:
    """(JᵀJ + mu·I)⁻¹Jᵀr by Cholesky, or None where rounding has made the matrix indefinite."""
    damped, target = model.gram.copy("F"), model.wide[1] if model.wide else model.slope
    damped.ravel("F")[:: len(damped) + 1] += mu
    _, solution, failed = dposv(damped, target, lower=True, overwrite_a=True)
    if failed:
        return None
    return model.wide[0] @ solution if model.wide else solution


def bayesian_regularization(f: Objective, w: Array, options: Options) -> Iterator[State]:
    """MacKay (1992), Foresee and Hagan (1997): minimise βE + α‖w‖², learning α and β as well."""
    error, mu, gamma = f.error(w), 5e-3, float(len(w))
    # The toolbox's start collapses to a constant when the weights outnumber the rows.
    cautious = (0.01, f.size / (2 * max(error, 1e-300)))
    alpha, beta = _evidence(f.size, gamma, w, error) if options.matlab else cautious
    while True:
        model = f.linearize(w)
        yield State(w, error, 2 * _norm(model.slope), mu, gamma)
        f.operations += 5 * len(model.gram) ** 3
        values, vectors = np.linalg.eigh(model.gram)
        curvature, downhill = beta * np.maximum(values, 0), beta * model.slope + alpha * w
        basis = model.wide[0] @ vectors if model.wide else vectors
        along = downhill @ basis
        while mu <= MU_MAX:
            step = basis @ (along / (curvature + mu + alpha))
            trial = w - ((downhill - beta * step) / (mu + alpha) if model.wide else step)
            lower = f.error(trial)
            if beta * lower + alpha * (trial @ trial) < beta * error + alpha * (w @ w):
                w, error, mu = trial, lower, max(0.1 * mu, 1e-20)
                gamma = float(np.sum(curvature / (curvature + alpha)))
                alpha, beta = _evidence(f.size, gamma, w, error)
                break
            mu *= 10


def _evidence(size: int, gamma: float, w: Array, error: float) -> tuple[float, float]:
    beta = (size - gamma) / (2 * error) if size > gamma and error > 0 else 1.0
    return gamma / (2 * (w @ w)) if gamma and w.any() else 1.0, beta


def scaled_conjugate_gradient(f: Objective, w: Array, options: Options) -> Iterator[State]:
    """Møller (1993): conjugate directions, with a finite difference in place of a line search."""
    error, r = f.error(w), -f.gradient(w)
    p, damping, undone, success, delta = r, 5e-7, 0.0, True, 0.0
    for epoch in count(1):
        yield State(w, error, _norm(r))
        length = p @ p
        if success:
            sigma = 5e-5 / np.sqrt(length)
            delta = p @ (f.gradient(w + sigma * p) + r) / sigma
        delta += (damping - undone) * length
        if delta <= 0:
            damping, delta = 2 * (damping - delta / length), damping * length - delta
        slope = p @ r
        lower = f.error(trial := w + slope / delta * p)
        agreement = 2 * delta * (error - lower) / slope**2
        if success := bool(agreement >= 0):
            w, error, undone, before, r = trial, lower, 0.0, r, -f.gradient(trial)
            p = r if epoch % len(w) == 1 else r + p * (r @ r - r @ before) / slope
            damping /= 4 if agreement >= 0.75 else 1
        else:
            undone = damping
        if agreement < 0.25 and p.any():
            damping += delta * (1 - agreement) / (p @ p)


def resilient(f: Objective, w: Array, options: Options) -> Iterator[State]:
    """Riedmiller and Braun (1993): each weight has a step, which grows while its sign holds."""
    step, before = np.full_like(w, 0.07), f.gradient(w)
    gradient = before
    while True:
        yield State(w, f.error(w), _norm(gradient))
        turn = gradient * before
        step = np.minimum(step * np.where(turn > 0, 1.2, np.where(turn < 0, 0.5, 1)), 50)
        w = w - step * np.sign(gradient)
        before, gradient = gradient, f.gradient(w)


def gradient_descent(f: Objective, w: Array, options: Options) -> Iterator[State]:
    """A step down the gradient, averaged with the earlier steps by ``momentum``."""
    step = None
    while True:
        gradient = f.gradient(w)
        yield State(w, f.error(w), _norm(gradient))
        step = _descend(step, gradient, options)
        w = w + step


def incremental(f: Objective, w: Array, options: Options) -> Iterator[State]:
    """The rule of `gradient_descent` after each row. An epoch is one pass in a new order."""
    step, rows = None, f.rows()
    while True:
        yield State(w, f.error(w), _norm(f.gradient(w)))
        f.operations += 3 * len(rows) * len(w)
        for i in options.rng.permutation(len(rows)):
            step = _descend(step, rows[i].gradient(w), options)
            w = w + step


def _descend(step: Array | None, gradient: Array, options: Options) -> Array:
    plain = -options.learning_rate * gradient
    if step is None or not options.momentum:
        return plain
    return options.momentum * step + (1 - options.momentum) * plain


def _norm(vector: Array) -> float:
    return math.sqrt(vector.dot(vector))


Algorithm = Callable[[Objective, Array, Options], Iterator[State]]


def _without_momentum(algorithm: Algorithm) -> Algorithm:
    return lambda f, w, options: algorithm(f, w, options._replace(momentum=0.0))


class Trainer(NamedTuple):
    algorithm: Algorithm
    min_grad: float = 1e-5
    least_squares: bool = False  # needs the Jacobian, and so a squared error
    regularized: bool = False  # needs no validation rows, and ends on its best weights
    patience: int = 50  # epochs: small steps cross long plateaus of the validation error


TRAINERS = {
    "lm": Trainer(levenberg_marquardt, 1e-7, least_squares=True, patience=6),
    "br": Trainer(bayesian_regularization, 1e-7, least_squares=True, regularized=True),
    "scg": Trainer(scaled_conjugate_gradient, 1e-6),
    "rp": Trainer(resilient),
    "gd": Trainer(_without_momentum(gradient_descent)),
    "gdm": Trainer(gradient_descent),
    "learngd": Trainer(_without_momentum(incremental), patience=20),
    "learngdm": Trainer(incremental, patience=20),
}
