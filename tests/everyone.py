"""Every public estimator, set up so that it takes a plain table of rows."""

from functools import partial

import numpy as np
from sklearn.base import is_classifier
from support import MODELS, SEQUENCE_MODELS

import neuralgas as ng

_measured = {"metric": "euclidean", "n_epochs": 8, "random_state": 0}
ESTIMATORS = {
    "GrowingNeuralGas": MODELS["gng"],
    "NeuralGas": MODELS["ng"],
    "SelfOrganizingMap": MODELS["som"],
    "VectorQuantizer": MODELS["vq"],
    "RelationalNeuralGas": partial(ng.RelationalNeuralGas, n_prototypes=6, **_measured),
    "RelationalSOM": partial(ng.RelationalSOM, lattice=(2, 3), **_measured),
    "MedianNeuralGas": partial(ng.MedianNeuralGas, n_prototypes=6, **_measured),
    "MedianSOM": partial(ng.MedianSOM, lattice=(2, 3), **_measured),
    **{name: partial(make, n_epochs=2) for name, make in SEQUENCE_MODELS.items()},
    "PrototypeClassifier": lambda **options: ng.PrototypeClassifier(MODELS["ng"]()).set_params(
        **options
    ),
    "PrototypeClustering": partial(ng.PrototypeClustering, random_state=0),
    "ReservoirClassifier": partial(ng.ReservoirClassifier, n_units=10, random_state=0),
}


def given(estimator, X):
    """The reservoir needs two sequences to tell apart."""
    return [X[: len(X) // 2], X[len(X) // 2 :]] if type(estimator) is ng.ReservoirClassifier else X


def fit(estimator, X, **options):
    X = given(estimator, X)
    return estimator.fit(X, np.arange(len(X)) % 2 if is_classifier(estimator) else None, **options)


def answers(estimator, X):
    """All that it says about the rows, as one array."""
    names = [name for name in ("predict_proba", "score_samples") if hasattr(estimator, name)]
    return np.column_stack(
        [getattr(estimator, n)(given(estimator, X)) for n in ["predict", *names]]
    )
