"""Every prototype of a gas wins a row where it can, and every class can be predicted."""

from functools import partial

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning

import neuralgas as ng

pytestmark = pytest.mark.filterwarnings("error")
MEASURED = {"metric": "euclidean"}
GASES = {
    "net": ng.GrowingNeuralGas,
    "gas": ng.NeuralGas,
    "gas from a sample": partial(ng.NeuralGas, init="sample"),
    "online gas": partial(ng.NeuralGas, mode="online"),
    "quantizer": partial(ng.VectorQuantizer, init="sample"),
    "online quantizer": partial(ng.VectorQuantizer, mode="online"),
    "far start": partial(ng.VectorQuantizer, init=900 + np.arange(20.0).reshape(10, 2)),
    "merge": ng.MergeNeuralGas,
    "relational": partial(ng.RelationalNeuralGas, **MEASURED),
    "landmarks": partial(ng.RelationalNeuralGas, n_landmarks=60, **MEASURED),
    "patches": partial(ng.RelationalNeuralGas, patch_size=100, **MEASURED),
    "median": partial(ng.MedianNeuralGas, polish=False, **MEASURED),
    "k-medoids": partial(ng.MedianNeuralGas, radius=0, **MEASURED),
}
MOSTLY_ZEROS = np.r_[np.zeros((300, 2)), np.random.default_rng(0).uniform(1, 20, (40, 2))]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make", GASES.values(), ids=GASES)
def test_every_prototype_wins_a_row(make, seed):
    model = make(10, random_state=seed).fit(MOSTLY_ZEROS)
    assert len(set(model.labels_)) == 10
    assert_array_equal(model.labels_, model.predict(MOSTLY_ZEROS))


@pytest.mark.parametrize("route", [sparse.csr_array, partial(da.from_array, chunks=100)])
def test_so_it_does_on_any_kind_of_rows(route):
    assert GASES["far start"]().fit(route(MOSTLY_ZEROS)).hit_counts(MOSTLY_ZEROS).all()


@pytest.mark.parametrize("name", sorted(GASES.keys() - {"net", "merge"}))
def test_too_few_distinct_rows_get_a_warning(name):
    with pytest.warns(ConvergenceWarning, match="4 of the 10 prototypes win no row"):
        GASES[name](10, random_state=0).fit(MOSTLY_ZEROS[-6:].repeat(20, axis=0))


def test_a_net_stops_at_the_distinct_rows():
    assert ng.GrowingNeuralGas(10).fit(MOSTLY_ZEROS[-6:].repeat(20, axis=0)).n_prototypes_ == 6


@pytest.mark.parametrize("label_weight", [0, 0.5])
@pytest.mark.parametrize("kind", [ng.NeuralGas, ng.VectorQuantizer, ng.GrowingNeuralGas])
def test_a_default_model_has_room_for_every_class(kind, label_weight):
    X, y = make_blobs(1000, n_features=10, centers=100, cluster_std=0.1, random_state=0)
    classifier = ng.PrototypeClassifier(kind(random_state=0), label_weight=label_weight)
    assert classifier.fit(X, y).score(X, y) > 0.99


def test_a_class_without_a_prototype_gets_a_warning():
    with pytest.warns(ConvergenceWarning, match="1 of the 3 classes"):
        ng.PrototypeClassifier(ng.NeuralGas(2)).fit(*make_blobs(90, random_state=0))
