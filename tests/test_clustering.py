import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from reference import clustering as reference
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import cluster
from sklearn.datasets import load_digits, make_blobs, make_circles, make_moons
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from support import blobs, seeds

import neuralgas as ng

THREE = make_blobs(450, centers=[(0, 0), (12, 0), (0, 12)], random_state=0)


def parts(*parts):
    return np.vstack(parts), np.repeat(range(len(parts)), [len(part) for part in parts])


def hard_sets():
    random = np.random.default_rng(1)

    def blob(count, center, spread=1.0):
        return random.normal(center, spread, (count, len(center)))

    return {
        "200 rows": make_moons(200, noise=0.04, random_state=1),
        "500,000 rows": make_moons(500_000, noise=0.07, random_state=1),
        "rings": make_circles(2000, noise=0.04, factor=0.5, random_state=1),
        "touching": parts(blob(900, (0, 0)), blob(900, (5, 0)), blob(900, (2.5, 4.4))),
        "densities": parts(blob(500, (0, 0), 0.2), blob(500, (2, 0), 0.2), blob(500, (14, 0), 2.5)),
        "nested": parts(blob(1000, (0, 0), 0.1), random.uniform(-4, 4, (1000, 2))),
        "30 features": make_blobs(3000, 30, centers=12, random_state=1),
        "one blob": parts(blob(2000, (0, 0, 0))),
        "one square": parts(random.random((5000, 2))),
    }


@pytest.mark.parametrize("name", hard_sets())
def test_the_default_finds_the_clusters_with_and_without_their_number(name):
    X, y = hard_sets()[name]
    clustering = ng.PrototypeClustering(random_state=0).fit(X)
    assert adjusted_rand_score(y, clustering.labels_) > 0.9
    assert adjusted_rand_score(y, clustering.recut(y.max() + 1).labels_) > 0.9


def compare_with_reference(model, X, seed):
    """Returns the reference's landscape and its number of clusters."""
    clustering = ng.PrototypeClustering(FrozenEstimator(model), random_state=seed).fit(X)
    land = reference.landscape(cdist(X, model.prototypes_) ** 2)
    cuts, n_clear = reference.partitions(land)
    assert_allclose(clustering._state.hierarchy.densities[land.used], land.densities, atol=1e-9)
    assert clustering.n_clusters_ == n_clear
    for cut in cuts:
        labels = clustering.recut(len(set(cut))).prototype_labels_
        assert adjusted_rand_score(labels[land.used], cut) == 1
    return land, n_clear


@settings(max_examples=60)
@given(seeds, st.integers(2, 26), st.sampled_from([1, 2, 5, 12]), st.sampled_from([60, 500]))
def test_the_hierarchy_matches_its_reference(seed, size, width, n_rows):
    random = np.random.default_rng(seed)
    centers = random.normal(0, random.choice([1, 3, 20]), (3, width))
    X = random.normal(centers[random.integers(3, size=n_rows)])
    model = ng.VectorQuantizer.from_prototypes(X[:size] + random.normal(0, 0.1, (size, width)))
    compare_with_reference(model, X, seed)


def test_a_second_pass_parts_more_communities_as_its_reference_does():
    random = np.random.default_rng(1)
    X = random.normal(random.normal(0, 0.8, (6, 40))[random.integers(6, size=800)])
    model = ng.VectorQuantizer.from_prototypes(X[:40] + random.normal(0, 0.1, (40, 40)))
    land, n_clusters = compare_with_reference(model, X, seed=0)
    assert n_clusters > reference.one_pass(land)[1]


@pytest.mark.parametrize(("distance", "n_clusters"), [(4, 1), (7.5, 2)])
def test_a_narrow_gap_parts_two_long_lines(distance, n_clusters):
    """As many rows lie between the lines as across each, so the gap is no valley."""
    steps, y = np.divmod(np.arange(2000), 2)
    X = np.random.default_rng(0).normal(np.column_stack([steps, distance * y]), 0.1)
    clustering = ng.PrototypeClustering(random_state=0).fit(X)
    assert clustering.n_clusters_ == n_clusters
    assert n_clusters == 1 or adjusted_rand_score(y, clustering.labels_) == 1


def test_thin_moons_are_rarely_cut_at_chance_gaps():
    sets = (make_moons(1000, noise=0.05, random_state=seed)[0] for seed in range(200))
    assert sum(ng.PrototypeClustering(random_state=0).fit(X).n_clusters_ != 2 for X in sets) <= 10


def test_outliers_that_fill_the_void_between_moons_do_not_cut_them():
    counts = []
    for seed, n_rows in enumerate([1000, 2000, 5000] * 20):
        outliers = np.random.default_rng(seed).uniform(-1.4, 2.2, (n_rows // 40, 2))
        X = np.vstack([make_moons(n_rows, noise=0.06, random_state=seed)[0], outliers])
        counts.append(ng.PrototypeClustering(mark_noise=True, random_state=0).fit(X).n_clusters_)
    assert np.mean(np.equal(counts, 2)) > 0.9


def test_a_small_net_on_many_rows_does_not_cut_smooth_shapes():
    X, y = make_moons(30_000, noise=0.06, random_state=0)
    for model in (ng.GrowingNeuralGas(300), ng.SelfOrganizingMap((20, 20))):
        labels = ng.PrototypeClustering(model, random_state=0).fit_predict(X)
        assert adjusted_rand_score(y, labels) > 0.99


def test_cuts_are_nested_exact_and_sorted_by_size():
    X = blobs(2000)
    clustering, coarser = ng.PrototypeClustering(random_state=0).fit(X), np.zeros(len(X), int)
    for n_clusters in (1, 2, 5, 40):
        labels = clustering.recut(n_clusters).labels_
        sizes = np.bincount(labels)
        assert len(sizes) == clustering.n_clusters_ == n_clusters
        assert (np.diff(sizes) <= 0).all()
        assert len(set(zip(labels, coarser, strict=True))) == n_clusters
        assert_array_equal(clustering.predict(X), labels)
        coarser = labels
    refitted = ng.PrototypeClustering(n_clusters=40, random_state=0).fit_predict(X)
    assert_array_equal(refitted, labels)


@pytest.mark.parametrize("n_rows", [1, 2, 3, 7, 30])
def test_few_rows_can_each_be_a_cluster(n_rows):
    X = blobs(n_rows)
    assert len(ng.PrototypeClustering().fit_predict(X)) == n_rows
    assert len(set(ng.PrototypeClustering(n_clusters=n_rows).fit_predict(X))) == n_rows


def test_repeated_rows():
    assert ng.PrototypeClustering().fit(np.ones((100, 2))).n_clusters_ == 1
    X = np.repeat([[0.0, 0], [1, 0], [0, 1]], 100, axis=0)
    clustering = ng.PrototypeClustering(random_state=0).fit(X)
    assert adjusted_rand_score(clustering.labels_, np.repeat(range(3), 100)) == 1
    with pytest.raises(ValueError, match="only 3 prototypes"):
        clustering.recut(4)
    assert (clustering.n_clusters, clustering.n_clusters_) == (None, 3)


@pytest.mark.parametrize("scale", [2.0**-30, 2.0**30])
def test_units_of_rows_and_weights_do_not_matter(scale):
    X = blobs(dtype="f4")
    plain = ng.PrototypeClustering(random_state=0).fit(X, sample_weight=np.ones(600))
    scaled = ng.PrototypeClustering(random_state=0).fit(X * scale, sample_weight=scale)
    assert_array_equal(plain.labels_, scaled.labels_)


def test_outliers_take_no_cluster_and_can_be_marked():
    X, y = THREE
    strays = np.random.default_rng(0).uniform(30, 90, (8, 2))
    X, options = np.vstack([X, strays]), {"n_clusters": 3, "random_state": 0}
    assert adjusted_rand_score(y, ng.PrototypeClustering(**options).fit_predict(X)[:450]) == 1
    marking = ng.PrototypeClustering(mark_noise=True, **options).fit(X)
    assert (marking.labels_[450:] == -1).all()
    assert np.mean(marking.labels_[:450] == -1) < 0.15
    assert_array_equal(marking.predict(X), marking.labels_)
    assert (marking.predict([[-40, 5], [12, 0]]) == -1).tolist() == [True, False]


@pytest.mark.parametrize(
    ("model", "form"),
    [
        (ng.SelfOrganizingMap((10, 10)), pd.DataFrame),
        (ng.SelfOrganizingMap(ng.HyperbolicLattice(3)), np.asarray),
        (ng.NeuralGas(metric="manhattan"), np.asarray),
        (ng.VectorQuantizer(metric="cosine"), lambda X: np.column_stack([X, np.full(450, 20)])),
        (ng.RelationalNeuralGas(), lambda X: squareform(pdist(X))),
        (ng.RelationalSOM((5, 5)), pdist),
        (ng.MedianNeuralGas(metric="cityblock"), np.asarray),
        (ng.MergeNeuralGas(input_weight=0.99), lambda X: np.split(X, [100, 130])),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.parametrize("clusterer", [None, cluster.KMeans(), cluster.AgglomerativeClustering()])
def test_it_wraps_every_kind_of_model(model, form, clusterer, tmp_path):
    X, y = form(THREE[0]), THREE[1]
    clustering = ng.PrototypeClustering(model, n_clusters=3, clusterer=clusterer, random_state=0)
    labels = clustering.fit_predict(X)
    assert adjusted_rand_score(y, np.hstack(labels)) == 1
    assert not hasattr(model, "labels_")
    clustering.save(tmp_path / "model")
    loaded = ng.load(tmp_path / "model")
    assert_equal(loaded.labels_, labels)
    assert_equal(loaded.predict(squareform(X) if form is pdist else X), labels)
    if clusterer is None:
        assert_equal(loaded.recut(5).labels_, clustering.recut(5).labels_)
    else:
        with pytest.raises(ValueError, match="fit again"):
            loaded.recut(5)


def seen_by(kind, model, **options):
    """What a clusterer is given."""
    seen = {}

    class Spy(kind):
        def fit_predict(self, table, **weights):
            seen.update(table=table, **weights, **self.get_params())
            return super().fit_predict(table, **weights)

    clustering = ng.PrototypeClustering(model, clusterer=Spy(**options), random_state=0)
    return seen, clustering.fit(THREE[0])


def test_dbscan_gets_hit_counts_and_its_noise_stays():
    seen, clustering = seen_by(cluster.DBSCAN, ng.VectorQuantizer(90), eps=1.2, min_samples=15)
    assert_array_equal(seen["sample_weight"], clustering.model_.hit_counts(THREE[0]))
    assert (clustering.n_clusters_, clustering.labels_.min()) == (3, -1)
    with pytest.raises(ValueError, match="cannot be told how many"):
        clustering.recut(2)


def test_dbscan_measures_as_the_model_does():
    seen, clustering = seen_by(cluster.DBSCAN, ng.MedianNeuralGas(30, metric="cityblock"), eps=3)
    assert_array_equal(seen["table"], clustering.model_.prototype_distances())
    assert clustering.n_clusters_ == 3


def test_affinity_propagation_gets_distances_along_the_graph():
    seen, clustering = seen_by(
        cluster.AffinityPropagation, ng.SelfOrganizingMap((3, 3)), affinity="precomputed"
    )
    som, used = clustering.model_, np.unique(clustering.model_.labels_)
    paths = shortest_path(som.adjacency_matrix().toarray() * som.prototype_distances())
    assert_allclose(seen["table"], -(paths[np.ix_(used, used)] ** 2))


@pytest.mark.parametrize(
    "clusterer",
    [
        cluster.AgglomerativeClustering(10, linkage="average"),
        cluster.SpectralClustering(10, affinity="nearest_neighbors", random_state=0),
    ],
)
def test_a_clusterer_does_what_it_does_elsewhere(clusterer):
    X = load_digits().data
    som = ng.SelfOrganizingMap((10, 10)).fit(X)
    used, wrapped = (
        np.unique(som.labels_),
        ng.PrototypeClustering(FrozenEstimator(som), clusterer=clusterer),
    )
    alone = clusterer.fit_predict(som.prototypes_[used])
    assert adjusted_rand_score(wrapped.fit(X).prototype_labels_[used], alone) == 1


def test_spectral_clustering_gets_affinities():
    seen, clustering = seen_by(
        cluster.SpectralClustering, ng.NeuralGas(30), n_clusters=3, affinity="precomputed"
    )
    assert_array_equal(seen["table"].diagonal(), 1)
    assert adjusted_rand_score(THREE[1], clustering.labels_) > 0.95


def test_hdbscan_takes_cosine_prototypes():
    model, X = (
        ng.VectorQuantizer(80, metric="cosine", random_state=0),
        load_digits().data.astype("f4"),
    )
    assert (
        ng.PrototypeClustering(model, clusterer=cluster.HDBSCAN(copy=True)).fit(X).n_clusters_ > 1
    )


def test_a_pipeline_is_seeded():
    clusterer = make_pipeline(cluster.KMeans(n_init=1))
    make = partial(ng.PrototypeClustering, clusterer=clusterer, n_clusters=9, random_state=0)
    assert_array_equal(make().fit_predict(THREE[0]), make().fit_predict(THREE[0]))


@pytest.mark.parametrize(
    "options", [{"clusterer": "components"}, {"clusterer": GaussianMixture(), "n_clusters": 3}]
)
def test_other_clusterers(options):
    clustering = ng.PrototypeClustering(ng.NeuralGas(20), random_state=0, **options)
    assert adjusted_rand_score(THREE[1], clustering.fit_predict(THREE[0])) == 1


def test_a_refused_fit_changes_nothing():
    clustering = ng.PrototypeClustering(random_state=0).fit(THREE[0])
    before = pickle.dumps(clustering)
    with pytest.raises(ValueError, match="row 1, column 0"):
        clustering.fit([[0.0], [np.nan]])
    assert pickle.dumps(clustering) == before


@pytest.mark.parametrize("change", [{"clusterer": None}, {"mark_noise": True}])
def test_what_fit_was_not_asked_for_needs_another_fit(change, tmp_path):
    X = np.random.default_rng(0).random((300, 2))
    ng.PrototypeClustering(clusterer="components", random_state=0).fit(X).save(tmp_path / "model")
    clustering = ng.load(tmp_path / "model").set_params(**change)
    with pytest.raises(ValueError, match="Fit again"):
        clustering.recut(None)
    assert clustering.fit(X).recut(None).n_clusters_ >= 1
