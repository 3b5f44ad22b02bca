"""Every public estimator, set up so that it takes a plain table of rows."""

from functools import partial

import numpy as np
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter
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
    "PrototypeClassifier without a model": partial(ng.PrototypeClassifier, random_state=0),
    "PrototypeRegressor": partial(ng.PrototypeRegressor, random_state=0),
    "SequenceClassifier": partial(ng.SequenceClassifier, random_state=0),
    "SequenceFeatures": partial(ng.SequenceFeatures, random_state=0),
    "PrototypeDetector": partial(ng.PrototypeDetector, random_state=0),
    "SequenceDetector": partial(ng.SequenceDetector, random_state=0),
    "PrototypeEmbedding": partial(ng.PrototypeEmbedding, random_state=0),
    "ReservoirClassifier": partial(ng.ReservoirClassifier, n_units=10, random_state=0),
}
WHOLE_SEQUENCES = ng.ReservoirClassifier | ng.SequenceClassifier | ng.SequenceFeatures


def takes_sequences(estimator):
    return get_tags(estimator).input_tags.three_d_array


def given(estimator, X):
    """Those that judge whole sequences need two to tell apart."""
    is_split = isinstance(estimator, WHOLE_SEQUENCES) and np.ndim(X) not in (0, 3)
    return [X[: len(X) // 2], X[len(X) // 2 :]] if is_split else X


def fit(estimator, X, **options):
    X = given(estimator, X)
    y = (
        np.arange(len(X) if getattr(X, "ndim", 1) else 1) % 2
        if get_tags(estimator).target_tags.required
        else None
    )
    if not has_fit_parameter(estimator, "sample_weight"):
        options.pop("sample_weight", None)
    return estimator.fit(X, y, **options)


def answers(estimator, X):
    """All that it says about the rows, as one array."""
    names = [name for name in ("predict_proba", "score_samples") if hasattr(estimator, name)]
    first = "predict" if hasattr(estimator, "predict") else "transform"
    parts = [getattr(estimator, name)(given(estimator, X)) for name in [first, *names]]
    return np.column_stack([np.concatenate(p) if isinstance(p, list) else p for p in parts])
