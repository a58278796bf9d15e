"""The training algorithms.

A trainer is a generator. It yields the state at the starting weights and after each epoch, and
leaves stopping to `pisalab.network.training.train`. It never changes a weight vector in place.

In the formulas, w holds all P weights and biases, E is the training error and g its gradient.
There are N residuals r, and J is their Jacobian (see `pisalab.network.objective`).
"""

import math
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from pisalab.network.layers import Array
from pisalab.network.objective import TINY, Linearized, Objective

# The damping, mu, of Levenberg–Marquardt and of Bayesian regularization.
LM_FIRST_MU = 1e-3
BR_FIRST_MU = 5e-3
MU_DECREASE = 0.1
MU_INCREASE = 10
MU_MIN = 1e-20
MU_MAX = 1e10
BR_FIRST_ALPHA = 0.01

# Scaled conjugate gradient.
SCG_SIGMA = 5e-5
SCG_FIRST_DAMPING = 5e-7
GOOD_AGREEMENT = 0.75
POOR_AGREEMENT = 0.25

# The steps of resilient backpropagation.
RP_FIRST_STEP = 0.07
RP_INCREASE = 1.2
RP_DECREASE = 0.5
RP_LARGEST_STEP = 50


class State(NamedTuple):
    """Where training stands: the weights, their training error and the gradient's length."""

    w: Array
    error: float
    gradient: float
    mu: float = 0.0
    effective_parameters: float = np.nan


class Options(NamedTuple):
    """What a trainer may need of the estimator's parameters."""

    rng: np.random.RandomState
    learning_rate: float = 0.01
    momentum: float = 0.9
    matlab: bool = False


def levenberg_marquardt(objective: Objective, w: Array, options: Options) -> Iterator[State]:
    """Hagan and Menhaj (1994): Gauss–Newton steps, damped by mu until the error falls.

    The trial is w − (JᵀJ + mu·I)⁻¹Jᵀr. If it lowers E, it ends the epoch and mu is divided by 10.
    If not, mu is multiplied by 10 for another trial.
    """
    error = objective.error(w)
    mu = LM_FIRST_MU
    while True:
        model = objective.linearize(w)
        yield State(w, error, 2 * _norm(model.slope), mu)
        while mu <= MU_MAX:
            objective.operations += len(model.gram) ** 3 / 6
            step = _damped_step(model, mu)
            if step is not None:
                trial = w - step
                trial_error = objective.error(trial)
                if trial_error < error:
                    w = trial
                    error = trial_error
                    mu = max(MU_DECREASE * mu, MU_MIN)
                    break
            mu *= MU_INCREASE


def _damped_step(model: Linearized, mu: float) -> Array | None:
    """(JᵀJ + mu·I)⁻¹Jᵀr by Cholesky, or None where rounding has made the matrix indefinite.

    A wide problem takes the same step as Jᵀ(JJᵀ + mu·I)⁻¹r, which is the smaller system.
    """
    damped = model.gram.copy("F")
    diagonal = damped.ravel("F")[:: len(damped) + 1]
    diagonal += mu
    right_side = model.wide.residuals if model.wide else model.slope
    _, solution, failed = dposv(damped, right_side, lower=True, overwrite_a=True)
    if failed:
        return None
    return model.wide.jacobian @ solution if model.wide else solution


def bayesian_regularization(objective: Objective, w: Array, options: Options) -> Iterator[State]:
    """MacKay (1992), Foresee and Hagan (1997): minimise βE + α‖w‖², learning α and β as well.

    The trial is w − (βJᵀJ + (mu + α)I)⁻¹(βJᵀr + αw), with mu as in `levenberg_marquardt`. After a
    step, the effective number of parameters is γ = Σc/(c + α) over the eigenvalues c of βJᵀJ, and
    α and β follow from it.
    """
    error = objective.error(w)
    mu = BR_FIRST_MU
    gamma = float(len(w))
    if options.matlab:
        alpha, beta = _alpha_and_beta(objective.size, gamma, w, error)
    else:  # The toolbox's start collapses to a constant when the weights outnumber the rows.
        alpha = BR_FIRST_ALPHA
        beta = objective.size / (2 * max(error, TINY))
    while True:
        model = objective.linearize(w)
        yield State(w, error, 2 * _norm(model.slope), mu, gamma)
        objective.operations += 5 * len(model.gram) ** 3
        # Along the eigenvectors the system is diagonal, so one decomposition serves every mu.
        eigenvalues, eigenvectors = np.linalg.eigh(model.gram)
        curvature = beta * np.maximum(eigenvalues, 0)
        slope = beta * model.slope + alpha * w
        basis = model.wide.jacobian @ eigenvectors if model.wide else eigenvectors
        coordinates = slope @ basis
        while mu <= MU_MAX:
            step = basis @ (coordinates / (curvature + mu + alpha))
            if model.wide:  # Woodbury's identity
                step = (slope - beta * step) / (mu + alpha)
            trial = w - step
            trial_error = objective.error(trial)
            if beta * trial_error + alpha * (trial @ trial) < beta * error + alpha * (w @ w):
                w = trial
                error = trial_error
                mu = max(MU_DECREASE * mu, MU_MIN)
                gamma = float(np.sum(curvature / (curvature + alpha)))
                alpha, beta = _alpha_and_beta(objective.size, gamma, w, error)
                break
            mu *= MU_INCREASE


def _alpha_and_beta(n_residuals: int, gamma: float, w: Array, error: float) -> tuple[float, float]:
    """α = γ/(2‖w‖²) and β = (N − γ)/(2E). Each is 1 where its formula gives no positive number."""
    alpha = beta = 1.0
    if gamma != 0 and w.any():
        alpha = gamma / (2 * (w @ w))
    if n_residuals > gamma and error > 0:
        beta = (n_residuals - gamma) / (2 * error)
    return alpha, beta


def scaled_conjugate_gradient(objective: Objective, w: Array, options: Options) -> Iterator[State]:
    """Møller (1993): conjugate directions, with a finite difference in place of a line search.

    Along the direction p, the curvature is δ = pᵀ(g(w + σp) − g(w))/σ + λ‖p‖², where λ is the
    damping. With the slope m = −pᵀg, the trial is w + (m/δ)p. Its agreement Δ is the fall in E over
    the fall that a parabola predicts, m²/(2δ). The trial is taken if Δ ≥ 0, and λ rises when Δ is
    poor. A rejected trial counts as an epoch.
    """
    error = objective.error(w)
    downhill = -objective.gradient(w)
    direction = downhill
    damping = SCG_FIRST_DAMPING
    included_damping = 0.0  # what a curvature that is kept from a rejected trial already holds
    curvature = 0.0
    accepted = True
    for epoch in count(1):
        yield State(w, error, _norm(downhill))
        squared_length = direction @ direction
        if accepted:
            sigma = SCG_SIGMA / np.sqrt(squared_length)
            gradient_change = objective.gradient(w + sigma * direction) + downhill
            curvature = direction @ gradient_change / sigma
        curvature += (damping - included_damping) * squared_length
        if curvature <= 0:  # a parabola with no minimum needs more damping
            raised_damping = 2 * (damping - curvature / squared_length)
            curvature = damping * squared_length - curvature
            damping = raised_damping

        slope = direction @ downhill
        trial = w + slope / curvature * direction
        trial_error = objective.error(trial)
        agreement = 2 * curvature * (error - trial_error) / slope**2
        accepted = bool(agreement >= 0)
        if accepted:
            w = trial
            error = trial_error
            included_damping = 0.0
            previous = downhill
            downhill = -objective.gradient(w)
            if epoch % len(w) == 1:  # only P directions can be conjugate, so it starts afresh
                direction = downhill
            else:
                change = downhill @ downhill - downhill @ previous
                direction = downhill + direction * change / slope
        else:
            included_damping = damping

        if agreement >= GOOD_AGREEMENT:
            damping /= 4
        elif agreement < POOR_AGREEMENT and direction.any():
            damping += curvature * (1 - agreement) / (direction @ direction)


def resilient(objective: Objective, w: Array, options: Options) -> Iterator[State]:
    """Riedmiller and Braun (1993): each weight has a step, which grows while its sign holds.

    The weights move to w − step·sign(g). A step is multiplied by 1.2 where g has kept its sign since
    the last epoch, and by 0.5 where the sign has changed. No step is undone.
    """
    step = np.full_like(w, RP_FIRST_STEP)
    gradient = objective.gradient(w)
    previous = gradient
    while True:
        yield State(w, objective.error(w), _norm(gradient))
        product = gradient * previous
        factor = np.where(product > 0, RP_INCREASE, 1.0)
        factor[product < 0] = RP_DECREASE
        step = np.minimum(step * factor, RP_LARGEST_STEP)
        w = w - step * np.sign(gradient)
        previous = gradient
        gradient = objective.gradient(w)


def gradient_descent(objective: Objective, w: Array, options: Options) -> Iterator[State]:
    """A step down the gradient, averaged with the earlier steps by ``momentum``.

    The step is momentum × the last step − (1 − momentum) × learning_rate × g. The first step is
    −learning_rate × g.
    """
    step = None
    while True:
        gradient = objective.gradient(w)
        yield State(w, objective.error(w), _norm(gradient))
        step = _descent_step(step, gradient, options)
        w = w + step


def incremental(objective: Objective, w: Array, options: Options) -> Iterator[State]:
    """The rule of `gradient_descent` after each row. An epoch is one pass in a new order."""
    step = None
    rows = objective.rows()
    while True:
        yield State(w, objective.error(w), _norm(objective.gradient(w)))
        objective.operations += 3 * len(rows) * len(w)
        for i in options.rng.permutation(len(rows)):
            step = _descent_step(step, rows[i].gradient(w), options)
            w = w + step


def _descent_step(last_step: Array | None, gradient: Array, options: Options) -> Array:
    plain_step = -options.learning_rate * gradient
    if last_step is None or not options.momentum:
        return plain_step
    return options.momentum * last_step + (1 - options.momentum) * plain_step


def _norm(vector: Array) -> float:
    return math.sqrt(vector.dot(vector))


Algorithm = Callable[[Objective, Array, Options], Iterator[State]]


def _without_momentum(algorithm: Algorithm) -> Algorithm:
    return lambda objective, w, options: algorithm(objective, w, options._replace(momentum=0.0))


class Trainer(NamedTuple):
    """An algorithm, with its default stops and what it needs."""

    algorithm: Algorithm
    min_grad: float = 1e-5
    least_squares: bool = False  # needs the Jacobian, and so a squared error
    regularized: bool = False  # needs no validation rows, and ends on its best weights
    patience: int = 50  # epochs: small steps cross long plateaus of the validation error


TRAINERS = {
    "lm": Trainer(levenberg_marquardt, min_grad=1e-7, least_squares=True, patience=6),
    "br": Trainer(bayesian_regularization, min_grad=1e-7, least_squares=True, regularized=True),
    "scg": Trainer(scaled_conjugate_gradient, min_grad=1e-6),
    "rp": Trainer(resilient),
    "gd": Trainer(_without_momentum(gradient_descent)),
    "gdm": Trainer(gradient_descent),
    "learngd": Trainer(_without_momentum(incremental), patience=20),
    "learngdm": Trainer(incremental, patience=20),
}
