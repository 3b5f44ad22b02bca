"""The evidence for a count, and the tables of a study."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import neuralgas as ng

PAIRS = [(0, 0), (5, 0), (60, 0), (65, 0)]
X, Y = make_blobs(1200, centers=PAIRS, random_state=0)
SAMPLES = np.array(["b", "a", "c"])[np.arange(1200) % 3]


@pytest.mark.parametrize("model", [None, ng.SelfOrganizingMap((12, 12))])
def test_scipy_cuts_the_linkage_as_recut_does(model):
    clustering = ng.PrototypeClustering(model, random_state=0).fit(X)
    linkage = clustering.linkage_
    assert hierarchy.is_valid_linkage(linkage)
    assert hierarchy.is_monotonic(linkage)
    assert linkage[-1, 3] == clustering.model_.n_prototypes_
    for count in (1, 2, 4, 9, 50):
        labels = hierarchy.fcluster(linkage, count, "maxclust")
        assert adjusted_rand_score(labels, clustering.recut(count).prototype_labels_) == 1


def test_cuts_name_the_other_good_count_first():
    clustering = ng.PrototypeClustering(random_state=0).fit(X)
    assert (clustering.n_clusters_, clustering.cuts_[0].n_clusters) == (4, 2)
    assert clustering.recut(2).cuts_[0].n_clusters == 4
    strengths = [strength for _, strength in clustering.cuts_]
    assert strengths == sorted(strengths, reverse=True)


def test_another_clusterer_has_no_tree():
    clustering = ng.PrototypeClustering(clusterer=KMeans(2), random_state=0).fit(X)
    assert not hasattr(clustering, "linkage_")
    assert not hasattr(ng.PrototypeClustering(), "cuts_")


@pytest.mark.parametrize("mark_noise", [False, True])
def test_the_tables_are_those_of_pandas(mark_noise):
    frame = pd.DataFrame(np.vstack([X[1:], [[30, 90]]]), columns=["CD4", "CD8"])
    clustering = ng.PrototypeClustering(mark_noise=mark_noise, random_state=0).fit(frame)
    labels, samples = clustering.labels_, pd.Series(SAMPLES, name="patient")
    kept = labels >= 0
    assert_array_equal(clustering.hit_counts(frame), np.bincount(labels[kept]))
    counts, wanted = (
        clustering.hit_counts(frame, by=samples),
        pd.crosstab(samples[kept], labels[kept]),
    )
    pd.testing.assert_frame_equal(counts, wanted, check_names=False, check_column_type=False)
    assert counts.index.name == "patient"
    medians = clustering.cluster_statistic(frame, statistic="median")
    wanted = frame[kept].groupby(labels[kept]).median()
    pd.testing.assert_frame_equal(medians, wanted, check_names=False, check_index_type=False)


def test_arrays_give_arrays_and_polars_gives_polars():
    clustering = ng.PrototypeClustering(random_state=0).fit(X)
    counts = clustering.hit_counts(X, by=SAMPLES.tolist())
    assert_array_equal(counts[0], np.bincount(clustering.labels_[SAMPLES == "a"]))
    table = clustering.hit_counts(X, by=pl.Series("patient", SAMPLES))
    assert table["patient"].to_list() == ["a", "b", "c"]
    assert_array_equal(table.drop("patient").to_numpy(), counts)
    means = [Y[clustering.labels_ == cluster].mean() for cluster in range(4)]
    assert_allclose(clustering.cluster_statistic(X, Y), means)


@pytest.mark.parametrize(
    ("by", "message"),
    [(SAMPLES[1:], "1199 entries"), ([None, *SAMPLES[1:]], "missing"), (X, "one entry for each")],
)
def test_bad_groups_are_refused(by, message):
    with pytest.raises(ValueError, match=message):
        ng.PrototypeClustering(random_state=0).fit(X).hit_counts(X, by=by)
