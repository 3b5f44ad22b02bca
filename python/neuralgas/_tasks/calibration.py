"""Makes probabilities honest, by one number that suits items which were not learned from."""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from neuralgas._common.types import Doubles, Floats, Indices

_LEAST_PROBABILITY = 1e-9


def sharpness(scores: Floats, classes: Indices, weights: Doubles | None = None) -> float:
    """The factor on held-out scores that gives their softmax the least cross-entropy.

    As in Platt's scaling, the targets are as if one more item had had no class at all. A few
    items that are all right then justify no certainty.
    """
    if len(classes) == 0:
        return 1.0
    scores = scores - scores.max(axis=1, keepdims=True)
    unit, doubt = float(-scores.mean()) or 1.0, 1 / (len(classes) + 2)

    def cost(factor: float) -> float:
        logs = log_softmax(scores * (factor / unit), axis=1)
        own = logs[np.arange(len(classes)), classes]
        return -float(np.average((1 - doubt) * own + doubt * logs.mean(axis=1), weights=weights))

    return _best(cost, 1e-3, 1e3) / unit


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
