"""Gaps, names and types mean the same by whichever route they arrive."""

import pickle
from copy import deepcopy
from functools import partial

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from forms import NAMES
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.pipeline import make_pipeline
from support import MODELS, SEQUENCE_MODELS, assert_same_state, blobs, with_gaps

import neuralgas as ng
from neuralgas._input import rows as rows_module


class Variable:
    """Like one of netCDF: its slices are masked arrays."""

    def __init__(self, masked):
        self.masked, self.shape, self.dtype, self.ndim = (
            masked,
            masked.shape,
            masked.dtype,
            masked.ndim,
        )

    def __getitem__(self, which):
        return self.masked[which]

    def __len__(self):
        return len(self.masked)

    def __array__(self, dtype=None, copy=None):
        return self.masked


class Tensor:
    """Like one of PyTorch: its dtype is not NumPy's."""

    dtype = "float32 of its own"

    def __init__(self, array):
        self.array, self.shape = array, array.shape

    def __array__(self, dtype=None, copy=None):
        return self.array


def masked(X):
    return np.ma.masked_equal(np.nan_to_num(X, nan=-9999), -9999)


GAPS = {
    "masked": masked,
    "masked rows": lambda X: list(masked(X)),
    "variable": lambda X: Variable(masked(X)),
    "dask": lambda X: da.from_array(masked(X), chunks=(70, 4)),
    "dask over a variable": lambda X: da.from_array(
        Variable(masked(X)), chunks=(70, 4), name=False
    ),
    "None": lambda X: np.where(np.isnan(X), None, X),
    "NA": lambda X: np.where(np.isnan(X), pd.NA, X),
    "records": lambda X: masked(X).view([(name, float) for name in NAMES]).ravel(),
    "arrow": lambda X: pa.table(
        {n: pa.array(c, from_pandas=True) for n, c in zip(NAMES, X.T, strict=True)}
    ),
}


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("values_per_chunk", [2**22, 256])
@pytest.mark.parametrize("route", GAPS)
def test_a_gap_is_a_gap(route, values_per_chunk, monkeypatch):
    monkeypatch.setattr(rows_module, "VALUES_PER_CHUNK", values_per_chunk)
    X, make = with_gaps(blobs(200)), partial(MODELS["som"], missing="ignore")
    assert_allclose(make().fit(GAPS[route](X)).prototypes_, make().fit(X).prototypes_)
    with pytest.raises(ValueError, match="NaN at row"):
        MODELS["som"]().fit(GAPS[route](X))


@pytest.mark.parametrize("make", SEQUENCE_MODELS.values(), ids=SEQUENCE_MODELS)
def test_sequences_keep_their_masks(make):
    X = with_gaps(blobs(60)).reshape(3, 20, 4)
    plain = make(missing="ignore", n_epochs=1).fit(X)
    for route in (masked(X), Variable(masked(X)), list(masked(X)), [*map(Variable, masked(X))]):
        assert_same_state(make(missing="ignore", n_epochs=1).fit(route), plain)


def test_values_weights_labels_and_starts_keep_their_masks():
    X, values = blobs(), with_gaps(blobs())[:, 0].round()
    model = MODELS["vq"]().fit(X)
    lowest = model.prototype_statistic(X, values, "min")
    for route in (masked(values), values.astype("m8[D]"), pd.Series(values, dtype="Int64")):
        assert_array_equal(model.prototype_statistic(X, route, "min"), lowest)
    with pytest.raises(ValueError, match="sample_weight is nan"):
        model.fit(X, sample_weight=np.ma.masked_greater(np.abs(X[:, 0]), 3))
    with pytest.raises(ValueError, match="masked labels"):
        ng.PrototypeClassifier(model).fit(X, masked(values).astype(int))
    with pytest.raises(ValueError, match="init contains NaN"):
        ng.VectorQuantizer(init=masked(with_gaps(X[:9]))).fit(X)


@pytest.mark.parametrize("make", (MODELS | SEQUENCE_MODELS).values(), ids=MODELS | SEQUENCE_MODELS)
def test_a_column_without_values_counts_for_nothing_and_stays_nan(make):
    X = blobs(200)
    land = np.insert(X, 2, np.nan, axis=1)
    model, plain = (make(missing="ignore", n_epochs=1).fit(rows) for rows in (land, X))
    assert_allclose(model.prototypes_, np.insert(plain.prototypes_, 2, np.nan, axis=1), atol=1e-6)
    assert_allclose(
        model.score_samples(np.nan_to_num(land, nan=7)), plain.score_samples(X), atol=1e-6
    )
    assert np.isnan(model.impute(land)[:, 2]).all()
    assert np.isnan(make(missing="ignore").partial_fit(land).prototypes_[:, 2]).all()
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(land), model.labels_)


def test_a_codebook_with_land_in_it_is_taken_back():
    land = np.insert(blobs(), 2, np.nan, axis=1)
    som = ng.SelfOrganizingMap((3, 3), missing="ignore").fit(land)
    again = ng.SelfOrganizingMap.from_prototypes(som.prototypes_, (3, 3), missing="ignore")
    assert_array_equal(again.predict(land), som.labels_)


@pytest.mark.parametrize("make", SEQUENCE_MODELS.values(), ids=SEQUENCE_MODELS)
def test_padding_ends_a_sequence(make):
    ragged = [blobs(10 + seed, 2, seed) for seed in range(6)]
    padded = np.array(
        [np.pad(s, ((0, 15 - len(s)), (0, 0)), constant_values=np.nan) for s in ragged]
    )
    model, plain = (make(missing="ignore", n_epochs=2).fit(X) for X in (padded, ragged))
    assert_same_state(model, plain)
    is_blank = np.isnan(padded[..., 0])
    assert_array_equal(model.labels_ == -1, is_blank)
    assert_array_equal(
        model.score_samples(padded)[~is_blank], np.concatenate(plain.score_samples(ragged))
    )
    assert_array_equal(model.transform(padded), plain.transform(ragged))
    assert_array_equal(
        model.prototype_statistic(padded, padded[..., 0]),
        plain.prototype_statistic(ragged, [s[:, 0] for s in ragged]),
    )
    assert_same_state(deepcopy(model).partial_fit(padded[0, -1:]), plain)
    assert model.predict(padded[0, -1:], continue_context=True).tolist() == [-1]


def test_padded_sequences_pass_through_a_pipeline():
    ragged, y = [blobs(10 + seed, 2, seed % 2) for seed in range(6)], [0, 1] * 3
    padded = np.array(
        [np.pad(s, ((0, 15 - len(s)), (0, 0)), constant_values=np.nan) for s in ragged]
    )
    model = ng.MergeNeuralGas(6, missing="ignore", random_state=0)
    pipeline = make_pipeline(ng.SequenceScaler(), ng.PrototypeClassifier(model))
    assert_allclose(
        pipeline.fit(padded, y).predict_proba(padded), pipeline.fit(ragged, y).predict_proba(ragged)
    )


FRAMES = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "dask": partial(dd.from_pandas, npartitions=3),
}


@pytest.mark.parametrize("route", FRAMES.values(), ids=FRAMES)
def test_a_frame_keeps_its_names_and_its_precision(route):
    frame = pd.DataFrame(blobs(dtype="f4"), columns=NAMES)
    model = MODELS["vq"]().fit(route(frame))
    assert (model.feature_names_in_.tolist(), model.prototypes_.dtype) == (NAMES, "f4")
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(route(frame[NAMES[::-1]]))
    frame.iloc[300, 2] = np.nan
    for call in (model.fit, model.partial_fit, model.score, model.cost):
        with pytest.raises(ValueError, match=r"row 300, column 2 \('c'\)"):
            call(route(frame))


def test_a_tensor_keeps_its_precision():
    assert MODELS["vq"]().fit(Tensor(blobs(dtype="f4"))).prototypes_.dtype == "f4"


def test_the_names_of_a_start_and_of_items_are_checked():
    frame = pd.DataFrame(blobs(40), columns=NAMES)
    with pytest.raises(ValueError, match="columns of init differ"):
        ng.VectorQuantizer(init=frame[NAMES[::-1]][:3]).fit(frame)
    model = ng.MedianNeuralGas(3, metric=lambda a, b: abs(a - b).sum()).fit(frame)
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(frame[NAMES[::-1]])


@pytest.mark.parametrize("route", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_column_of_words_is_encoded_by_its_values(route):
    words = ["ACGT", "GGA"]
    encoder = ng.SymbolEncoder()
    np.testing.assert_equal(
        encoder.fit_transform(route({"seq": words})), encoder.fit_transform(words)
    )


def test_labels_of_another_type_are_not_scored_as_wrong():
    X, y = make_blobs(60, random_state=0)
    with pytest.raises(ValueError, match="type that fit got"):
        ng.PrototypeClassifier(ng.NeuralGas(6)).fit(X, y).score(X, y.astype(str))


@pytest.mark.parametrize("offset", [2020, 10_000, 1e6])
@pytest.mark.parametrize("make", [MODELS["vq"], MODELS["ng"], MODELS["som"]])
def test_sparse_rows_with_a_large_column_get_the_dense_answer(make, offset):
    random = np.random.default_rng(0)
    X = (random.random((1000, 50)) * (random.random((1000, 50)) < 0.1)).astype("f4")
    X[:, 0] = offset + random.integers(3, size=1000)
    model, rows = make().fit(X), sparse.csr_array(X)
    assert_array_equal(model.predict(rows), model.labels_)
    assert_allclose(
        make().fit(rows).quantization_error(rows), model.quantization_error(X), rtol=0.01
    )


def test_a_sparse_distance_matrix_is_not_told_to_fill_in_zeros():
    with pytest.raises(ValueError, match="shortest_path"):
        ng.MedianNeuralGas(2).fit(sparse.csr_array(1 - np.eye(5)))


def test_rounding_noise_in_distances_is_accepted():
    X = blobs(80, dtype="f4").repeat(2, axis=0)
    lengths = (X**2).sum(axis=1)
    squares = lengths + lengths[:, None] - 2 * X @ X.T
    assert squares.min() < 0 < squares.diagonal().max()
    make = partial(ng.RelationalNeuralGas, 5, random_state=0)
    labels = make().fit(cdist(X, X)).labels_
    assert_array_equal(make(already_squared=True).fit(squares).labels_, labels)
    assert_array_equal(make().fit(np.sqrt(squares.clip(0))).labels_, labels)


@pytest.mark.parametrize(
    ("alias", "name"),
    [
        ("Mahalanobis", "mahalanobis"),
        ("sqe", "sqeuclidean"),
        ("SE", "seuclidean"),
        ("manhattan", "cityblock"),
    ],
)
def test_a_metric_is_the_same_in_any_spelling(alias, name):
    X = blobs(80) * [1, 10, 100, 1]
    first, second = (
        ng.RelationalNeuralGas(4, metric=m, random_state=0).fit(X) for m in (alias, name)
    )
    assert_array_equal(first.transform(X[:1]), second.transform(X[:1]))


def test_models_of_vectors_take_scipys_names():
    assert_same_state(*(MODELS["vq"](metric=m).fit(blobs()) for m in ("cityblock", "manhattan")))


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_a_metrics_scales_follow_the_weights_and_bear_a_constant_column(metric):
    X, weights = np.c_[blobs(60), np.full(60, 0.1)], np.arange(60) % 3
    model = ng.RelationalNeuralGas(1, metric=metric)
    weighted = model.fit(X, sample_weight=weights).transform(X)
    assert_allclose(weighted, model.fit(X[:, :4].repeat(weights, axis=0)).transform(X[:, :4]))


def test_a_lone_tiny_query_is_answered():
    model = ng.MedianNeuralGas(3, metric="euclidean").fit(blobs(40))
    assert model.predict(np.full((1, 4), 1e-200)) == model.predict(np.zeros((1, 4)))
