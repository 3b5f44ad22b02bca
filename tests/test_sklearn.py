"""scikit-learn's estimator checks, and its tools."""

import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import SEQUENCE_MODELS, blobs

import neuralgas as ng

ONE_STREAM = {
    name: "A 2-D array is one sequence, " + reason
    for reason, names in {
        "so a frame's winner depends on the frames before it.": [
            "check_methods_sample_order_invariance",
            "check_methods_subset_invariance",
        ],
        "and transform gives one row for it.": [
            "check_transformer_general",
            "check_transformer_data_not_an_array",
        ],
        "and has one weight, where the check passes one for each row.": [
            "check_sample_weights_pandas_series",
            "check_sample_weights_not_an_array",
            "check_sample_weights_list",
            "check_sample_weights_shape",
            "check_sample_weights_not_overwritten",
            "check_sample_weight_equivalence_on_dense_data",
            "check_all_zero_sample_weights_error",
        ],
    }.items()
    for name in names
}


def expected_failures(estimator):
    if isinstance(estimator, ng.SequenceScaler):
        return {name: reason for name, reason in ONE_STREAM.items() if "weight" in name}
    if type(estimator).__name__ in SEQUENCE_MODELS:
        return ONE_STREAM
    is_batch_map = isinstance(estimator, ng.SelfOrganizingMap) and estimator.mode == "batch"
    # With a prototype on each of the check's few rows, the start no longer matters.
    is_saturated = isinstance(getattr(estimator, "model", None), ng.NeuralGas)
    if (
        is_batch_map
        or is_saturated
        or isinstance(estimator, ng.PrototypeClustering | ng.PrototypeDetector)
    ):
        return {}
    reason = (
        "The check shuffles the rows, which changes a random start and the order of online steps. "
        "KMeans fails it for the same reason."
    )
    return {
        f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")
    }


@parametrize_with_checks(
    [
        ng.GrowingNeuralGas(),
        ng.GrowingNeuralGas(5, n_epochs=5, missing="ignore"),
        ng.NeuralGas(),
        ng.NeuralGas(5, mode="online", metric="manhattan"),
        ng.SelfOrganizingMap((3, 2)),
        ng.SelfOrganizingMap(ng.HexagonalLattice(2, 3), mode="online", missing="ignore"),
        ng.VectorQuantizer(),
        ng.RelationalNeuralGas(),
        ng.RelationalNeuralGas(3, metric="cityblock", n_landmarks=8),
        ng.RelationalSOM((2, 2)),
        ng.MedianNeuralGas(),
        ng.MedianNeuralGas(2, metric="euclidean", patch_size=10),
        ng.MedianSOM((1, 2)),
        ng.PrototypeClassifier(ng.NeuralGas(random_state=0)),
        ng.PrototypeClassifier(ng.GrowingNeuralGas(random_state=0), label_weight=0.5),
        ng.VectorQuantizer(5, mode="online"),
        ng.SequenceScaler(),
        ng.PrototypeClustering(),
        ng.PrototypeClassifier(),
        ng.PrototypeRegressor(),
        ng.PrototypeRegressor(ng.VectorQuantizer()),
        ng.PrototypeDetector(),
        ng.PrototypeDetector(ng.VectorQuantizer(3)),
        *(make() for make in SEQUENCE_MODELS.values()),
    ],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_grid_search_prefers_more_prototypes():
    search = GridSearchCV(ng.GrowingNeuralGas(random_state=0), {"max_nodes": [2, 20]}, cv=2)
    assert search.fit(blobs()).best_params_ == {"max_nodes": 20}


def test_a_pipeline_can_return_frames(make):
    pipeline = make_pipeline(StandardScaler(), make()).set_output(transform="pandas")
    distances = pipeline.fit_transform(pd.DataFrame(blobs(), columns=list("abcd")))
    assert list(distances.columns) == list(pipeline[-1].get_feature_names_out())
    assert distances.shape == (600, len(pipeline[-1].prototypes_))


def test_a_frozen_matrix_model_keeps_its_columns_in_cross_validation():
    from sklearn.model_selection import cross_val_score

    X, y = make_blobs(150, random_state=0, cluster_std=0.3)
    frozen = FrozenEstimator(ng.MedianNeuralGas(6, random_state=0).fit(cdist(X, X)))
    assert cross_val_score(ng.PrototypeClassifier(frozen), cdist(X, X), y, cv=2).mean() > 0.9


def test_a_supervised_fit_shows_its_callback_the_model_and_keeps_its_lattice():
    (X, y), shapes = make_blobs(90, random_state=0), set()
    som = ng.SelfOrganizingMap(
        init=X[:12].reshape(3, 4, 2), callback=lambda m: shapes.add(m.prototypes_.shape)
    )
    assert ng.PrototypeClassifier(som, label_weight=0.5).fit(X, y).model_.lattice_.shape == (3, 4)
    assert shapes == {(12, 2)}


def test_a_callback_stops_all_patches():
    calls = []
    model = ng.RelationalNeuralGas(3, metric="euclidean", patch_size=50)
    model.set_params(callback=lambda _: calls.append(1) or True).fit(blobs(200))
    assert (len(calls), len(model.labels_)) == (1, 200)


def test_a_pipeline_of_sequences_gives_frames():
    pipeline = make_pipeline(ng.SymbolEncoder(), ng.SequenceScaler(), ng.MergeNeuralGas(4))
    assert pipeline.set_output(transform="pandas").fit_transform(["abca", "cab"] * 3).shape == (
        6,
        4,
    )
    stream = pd.DataFrame(blobs(50))
    assert isinstance(pipeline[-1].fit_transform(stream), pd.DataFrame)
