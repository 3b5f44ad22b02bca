"""Labelling prototypes, with and without supervision."""

import enum

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.frozen import FrozenEstimator
from support import blobs, with_gaps

import neuralgas as ng

X = blobs()
Y = np.digitize(X[:, 0] + X[:, 1], np.quantile(X[:, 0] + X[:, 1], [0.3, 0.7]))


def test_probabilities_are_the_shares_of_the_items_won(make):
    weights = np.random.default_rng(0).uniform(size=600)
    classifier = ng.PrototypeClassifier(make()).fit(X, Y, weights)
    winners = classifier.model_.predict(X)
    counts = (winners[:, None] == winners) @ (np.eye(3)[Y] * weights[:, None])
    shares, doubts = (
        counts / counts.sum(axis=1, keepdims=True),
        classifier.prototype_doubts_[winners, None],
    )
    assert_allclose(classifier.prototype_probabilities_[winners], shares)
    assert_allclose(classifier.predict_proba(X), (1 - doubts) * shares + doubts / 3)
    assert_array_equal(classifier.predict(X), counts.argmax(axis=1))
    assert not hasattr(classifier.model, "labels_")


def test_a_frozen_model_is_kept_and_an_idle_prototype_takes_the_nearest_label():
    model = ng.VectorQuantizer.from_prototypes([[0.0], [10.0], [30.0], [-9.0]])
    classifier = ng.PrototypeClassifier(FrozenEstimator(model)).fit([[1], [9]], ["low", "high"])
    assert list(classifier.prototype_labels_) == ["low", "high", "high", "low"]
    with pytest.raises(ValueError, match="frozen"):
        classifier.set_params(label_weight=0.5).fit([[1], [9]], ["low", "high"])


Color = enum.Enum("Color", "RED GREEN BLUE")


@pytest.mark.parametrize(
    "names", [["c", "a", "b"], [7, -1, 10**12], [(1, 2), (0, 5), (3,)], [1, "1", 2.5], list(Color)]
)
@pytest.mark.parametrize("label_weight", [0, 0.5])
def test_labels_may_be_of_any_type(names, label_weight):
    classifier = ng.PrototypeClassifier(ng.NeuralGas(20, random_state=0), label_weight=label_weight)
    accuracy, y = classifier.fit(X, Y).score(X, Y), [names[label] for label in Y]
    assert set(classifier.fit(X, y).predict(X)) == set(names)
    assert classifier.score(X, y) == accuracy


@pytest.mark.parametrize("absent", [None, np.nan])
def test_an_item_without_a_label_is_refused(absent):
    with pytest.raises(ValueError, match="every item needs a class"):
        ng.PrototypeClassifier(ng.NeuralGas(2)).fit(X[:3], np.array(["a", absent, "b"], object))


@pytest.mark.parametrize(
    "options", [{}, {"metric": "cosine"}, {"metric": "manhattan"}, {"missing": "ignore"}]
)
def test_supervision_purifies_every_model_and_ignores_scale(make, options):
    rows, y = load_digits(return_X_y=True)
    rows = with_gaps(rows, 0.1) if "missing" in options else rows
    plain, supervised = (ng.PrototypeClassifier(make(**options), label_weight=w) for w in (0, 0.5))
    if hasattr(plain.model, "lattice") and plain.model.mode == "batch":
        # A wider end would blend the label vectors of neighbors, whatever the supervision.
        plain, supervised = (c.set_params(model__radius=(0.8, 0.3)) for c in (plain, supervised))
    tables = [
        c.fit(rows, y).prototype_probabilities_[c.model_.labels_] for c in (plain, supervised)
    ]
    purities = [table.max(axis=1).mean() for table in tables]
    assert purities[1] > purities[0]
    assert supervised.score(rows, y) > 0.75
    assert_array_equal(supervised.model_.labels_, supervised.model_.predict(rows))
    assert_array_equal(
        supervised.predict(rows), supervised.fit(rows * 1024, y).predict(rows * 1024)
    )


@pytest.mark.parametrize("is_frozen", [False, True])
def test_a_classifier_is_saved_whole(make, tmp_path, is_frozen):
    model = FrozenEstimator(make().fit(X)) if is_frozen else make()
    classifier = ng.PrototypeClassifier(model).fit(X, np.array(["a", "$b", "<c"], object)[Y])
    classifier.save(tmp_path / "classifier")
    loaded = ng.load(tmp_path / "classifier")
    assert_array_equal(loaded.predict(X), classifier.predict(X))
    assert_array_equal(loaded.predict_proba(X), classifier.predict_proba(X))
