"""Makes probabilities honest, by one number that suits items which were not learned from."""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from neuralgas._common.types import Doubles, Floats, Indices

_LEAST_PROBABILITY = 1e-9


def sharpness(scores: Floats, classes: Indices, weights: Doubles | None = None) -> float:
    """The factor on held-out scores at which the mean highest probability equals the accuracy.

    The probabilities are the softmax of the scores times the factor. Minimizing the cross-entropy
    instead gives probabilities that are too low. The accuracy includes one imagined item whose
    class is guessed at random, so a few correct items do not lead to certainty.
    """
    n_items, n_classes = scores.shape
    if n_items == 0:
        return 1.0
    scores = scores - scores.max(axis=1, keepdims=True)
    unit = float(-scores.mean()) or 1.0
    n_right = n_items * np.average(scores.argmax(axis=1) == classes, weights=weights)
    accuracy = (n_right + 1 / n_classes) / (n_items + 1)

    def gap(factor: float) -> float:
        highest = softmax(scores * (factor / unit), axis=1).max(axis=1)
        return float(abs(np.average(highest, weights=weights) - accuracy))

    return _best(gap, 1e-3, 1e3) / unit


def probabilities(scores: Floats, factor: float | Floats) -> Doubles:
    """The softmax of each row times the factor. None is 0."""
    shares = softmax(scores.astype(np.float64) * factor, axis=1)
    return np.asarray((1 - _LEAST_PROBABILITY) * shares + _LEAST_PROBABILITY / scores.shape[1])


def imagined_items(own: Doubles, totals: Doubles, weights: Doubles, n_classes: int) -> float:
    """How many items, spread evenly over the classes, to add to the counts of each prototype.

    For each held-out item, ``own`` is the count of its class at its winner, and ``totals`` that of
    all classes. The number is the one that makes their classes likeliest.
    """
    unit = float(np.average(totals, weights=weights)) or 1.0

    def cost(share: float) -> float:
        likelihoods = (own + share * unit / n_classes) / (totals + share * unit)
        return -float(np.average(np.log(likelihoods), weights=weights))

    return unit * _best(cost, 1e-3, 1e3)


def _best(cost: Callable[[float], float], lowest: float, highest: float) -> float:
    bounds = (math.log(lowest), math.log(highest))
    found = minimize_scalar(lambda log: cost(math.exp(log)), bounds=bounds, options={"xatol": 0.02})
    return math.exp(found.x)
