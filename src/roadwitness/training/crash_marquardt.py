"""Fitting a network with one tanh layer by Levenberg-Marquardt."""

import numpy as np
from numpy.random import Generator

from roadwitness.crash.networks import with_bias
from roadwitness.values import Array

FIRST_DAMPING, MAX_DAMPING = 1.0, 1e10
CHECK_SHARE, PATIENCE = 0.15, 12


def fit_layers(inputs: Array, targets: Array, neurons: int, epochs: int, rng: Generator) -> tuple[Array, Array]:
    """The hidden and the output layer, as they stood when rows that were kept aside fitted best."""
    centre, scale = targets.mean(axis=0), targets.std()
    inputs, targets, outputs = with_bias(inputs), (targets - centre) / scale, targets.shape[1]
    aside = rng.random(len(inputs)) < CHECK_SHARE
    x, y, split = inputs[~aside], targets[~aside], inputs.shape[1] * neurons

    def layers(weights: Array) -> tuple[Array, Array]:
        return weights[:split].reshape(-1, neurons), weights[split:].reshape(-1, outputs)

    def errors(weights: Array, rows: Array, wanted: Array) -> Array:
        hidden, output = layers(weights)
        return (with_bias(np.tanh(rows @ hidden)) @ output - wanted).ravel()

    def jacobian(weights: Array) -> Array:
        hidden, output = layers(weights)
        active = np.tanh(x @ hidden)
        by_hidden = np.einsum("ni,nh,ho->noih", x, 1 - active**2, output[:-1])
        by_output = np.einsum("nh,op->nohp", with_bias(active), np.eye(outputs))
        return np.hstack([part.reshape(y.size, -1) for part in (by_hidden, by_output)])

    weights = best = rng.normal(0, inputs.shape[1] ** -0.5 / 2, split + (neurons + 1) * outputs)
    damping, best_error, best_epoch = FIRST_DAMPING, np.inf, 0
    for epoch in range(epochs):
        slopes, here = jacobian(weights), errors(weights, x, y)
        curvature, gradient = slopes.T @ slopes, slopes.T @ here
        while damping < MAX_DAMPING:
            trial = weights - np.linalg.solve(curvature + damping * np.eye(len(weights)), gradient)
            if np.linalg.norm(errors(trial, x, y)) < np.linalg.norm(here):
                weights, damping = trial, max(damping / 10, 1 / MAX_DAMPING)
                break
            damping *= 10
        if (error := float(np.linalg.norm(errors(weights, inputs[aside], targets[aside])))) < best_error:
            best, best_error, best_epoch = weights, error, epoch
        elif epoch - best_epoch >= PATIENCE:
            break
    hidden, output = layers(best)
    return hidden, output * scale + np.outer(np.arange(neurons + 1) == neurons, centre)
