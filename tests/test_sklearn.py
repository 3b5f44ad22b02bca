"""scikit-learn's estimator checks, and its tools."""

import pandas as pd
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
    if is_batch_map or isinstance(estimator, ng.PrototypeClustering):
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
