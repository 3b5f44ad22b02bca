"""What each release saved or pickled. These files stand for users' own, and are never rewritten."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from everyone import answers
from numpy.testing import assert_allclose, assert_array_equal
from support import blobs

import neuralgas as ng

FILES = Path(__file__).parent / "format_1"
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def opened(path):
    return ng.load(path) if path.suffix == ".ng" else pickle.loads(path.read_bytes())


def unchanged(estimator, _):
    return estimator


def pickled_anew(estimator, _):
    return pickle.loads(pickle.dumps(estimator))


def saved_anew(estimator, folder):
    estimator.save(folder / "model")
    return ng.load(folder / "model")


@pytest.mark.parametrize("passed_on", [unchanged, pickled_anew, saved_anew])
@pytest.mark.parametrize(
    "path",
    sorted([*FILES.parent.glob("format_*/*.ng"), *FILES.parent.glob("format_*/*.pickle")]),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_an_estimator_opens_whole(path, passed_on, tmp_path):
    estimator = passed_on(opened(path), tmp_path)
    assert type(estimator) is getattr(ng, path.stem)
    with np.load(path.parent / "answers.npz") as recorded:
        X = recorded["X"]
        assert_allclose(answers(estimator, X), recorded[path.stem], atol=1e-5)
        if hasattr(estimator, "partial_fit"):
            estimator.partial_fit(X[:5])
            assert_allclose(answers(estimator, X), recorded[f"{path.stem} on"], atol=1e-5)


@pytest.mark.parametrize("passed_on", [unchanged, pickled_anew])
@pytest.mark.parametrize(
    "path",
    sorted({*FILES.glob("uses/*.pickle")} - {FILES / "uses/unfitted.pickle"}),
    ids=lambda path: path.stem,
)
def test_a_pickled_transformer_wrapper_or_pipeline_answers_as_it_did(path, passed_on):
    """Each file holds an estimator, the name of a method, its input and its answer."""
    estimator, method, X, expected = passed_on(opened(path), None)
    answer = getattr(estimator, method)(pd.DataFrame(X, dtype="f4") if isinstance(X, dict) else X)
    assert isinstance(answer, pd.DataFrame) == (path.stem == "frames_out")
    assert_allclose(answer, expected, atol=1e-5)


def test_a_pickled_clustering_keeps_its_clusterer_and_can_be_cut_again():
    clustering, _, X, _ = opened(FILES / "uses/other_clusterer.pickle")
    assert_array_equal(np.unique(clustering.recut(2).predict(X)), [0, 1])


def test_an_unfitted_pipeline_can_be_fitted():
    pipeline = opened(FILES / "uses/unfitted.pickle").fit(np.split(blobs(40), 4), [0, 1, 0, 1])
    assert pipeline[-1].model_.lattice_ == ng.RectangularLattice(2, 2)


def test_a_saved_scaler_and_a_saved_encoder_answer_as_they_did():
    folder = FILES.parent / "format_2" / "uses"
    assert_allclose(ng.load(folder / "SequenceScaler.ng").transform([[[6.0]]])[0], [[2]])
    assert_array_equal(ng.load(folder / "SymbolEncoder.ng").transform("ba"), [[0, 1], [1, 0]])
