"""The embedding, and what the pictures hold."""

import io
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist
from support import blobs, lattices, seeds

import neuralgas as ng
from neuralgas import plot
from neuralgas._models.access import prototypes_of
from neuralgas._prototypes import paths


def net(points, edges):
    graph = ng.Graph(np.array(points, dtype=float), np.array(edges))
    return ng.GrowingNeuralGas(init=graph, n_epochs=0).fit(graph.prototypes)


@pytest.mark.parametrize("count", [2, 30, 1500])
def test_a_path_is_laid_on_a_line_with_its_lengths(count):
    points = blobs(count, 3)
    embedded = net(points, np.column_stack([range(count - 1), range(1, count)])).embedding()
    assert_allclose(
        np.abs(np.diff(embedded[:, 0])), np.linalg.norm(np.diff(points, axis=0), axis=1)
    )
    assert_allclose(embedded[:, 1], 0, atol=1e-6)


def test_a_complete_graph_on_a_plane_is_recovered():
    points = blobs(20, 2) @ np.linalg.qr(blobs(5, 2))[0].T
    model = net(points, np.column_stack(np.triu_indices(20, 1)))
    assert_allclose(pdist(model.embedding()), pdist(points))
    assert_allclose(model.project(points), model.embedding(), atol=1e-12)


@settings(max_examples=20)
@given(seeds)
def test_the_embedding_is_classical_mds_on_the_joined_graph(seed):
    model = ng.NeuralGas(25, random_state=seed).fit(blobs(200, 3, seed))
    distances, linked = model.prototype_distances(), model.adjacency_matrix().toarray()
    while np.isinf(paths := shortest_path(linked * distances, directed=False)).any():
        linked.flat[np.where(np.isinf(paths), distances, np.inf).argmin()] = 1
    centering = np.eye(25) - 1 / 25
    values, axes = np.linalg.eigh(-centering @ paths**2 @ centering / 2)
    expected = (axes * np.sqrt(values.clip(0)))[:, :-3:-1]
    expected *= np.sign(expected[np.abs(expected).argmax(axis=0), [0, 1]])
    assert_allclose(model.embedding(), expected, atol=1e-8)


def test_a_relational_model_embeds_like_its_vector_twin():
    X, options = blobs(150), {"n_epochs": 5, "radius": (3, 0.1)}
    vector = ng.NeuralGas(init=X[:12], **options).fit(X)
    relational = ng.RelationalNeuralGas(12, init=np.arange(12), metric="euclidean", **options).fit(
        X
    )
    assert_allclose(relational.project(X), vector.project(X), atol=1e-6)


def test_sequences_are_projected_frame_by_frame():
    X = np.split(blobs(), [50])
    model = ng.MergeNeuralGas(20, random_state=0).fit(X)
    assert [part.shape for part in model.project(X)] == [(50, 2), (550, 2)]
    bridges, edges, nodes = plot.embedding(model, X).collections
    assert_array_equal(nodes.get_offsets(), model.embedding())
    assert len(edges.get_segments()) == len(model.edges_)
    assert len(bridges.get_segments()) == len(paths.bridges(prototypes_of(model), model.edges_))


def test_a_graph_has_a_color_for_each_cluster():
    X = pd.DataFrame(blobs(), columns=list("abcd"))
    clustering, (_, ax) = ng.PrototypeClustering(n_clusters=4).fit(X), plt.subplots()
    assert plot.graph(clustering, X, features=["c", 0], ax=ax) is ax
    edges, nodes = ax.collections
    points = clustering.model_.prototypes_[:, [2, 0]]
    assert_array_equal(edges.get_segments(), points[clustering.model_.edges_])
    pairs = set(zip(clustering.prototype_labels_, map(tuple, nodes.get_facecolors()), strict=True))
    assert len(pairs) == len({color for _, color in pairs}) == 4
    assert (ax.get_xlabel(), ax.get_ylabel(), len(ax.lines[0].get_xdata())) == ("c", "a", 600)
    assert plot.graph(clustering, X, features=[0, 1, 2]).name == "3d"


def test_a_voronoi_cell_holds_the_rows_that_its_prototype_wins():
    X = blobs(300, 2)
    model = ng.VectorQuantizer(15, random_state=0).fit(X)
    for path in plot.voronoi(model, X).collections[0].get_paths():
        [winner] = np.flatnonzero(path.contains_points(model.prototypes_))
        assert_array_equal(path.contains_points(X), model.labels_ == winner)


@settings(max_examples=25)
@given(lattices)
def test_cells_tile_the_lattice_and_outlines_part_its_neighbors(lattice):
    som = ng.SelfOrganizingMap(lattice, n_epochs=1).fit(blobs(100))
    cells = plot.u_matrix(som).collections[0].get_paths()
    inside = np.array([cell.contains_points(lattice.positions) for cell in cells])
    assert_array_equal(inside, np.eye(lattice.n_units))
    lines = plot.outlines(som, np.arange(lattice.n_units)).collections[0].get_segments()
    lengths = np.linalg.norm(np.subtract(*lattice.positions[lattice.edges.T]), axis=1)
    assert len(lines) == np.sum(lengths < 1.01)
    for line in lines:
        touched = [
            np.isclose(c.vertices[:, None], line).all(axis=2).any(axis=0).all() for c in cells
        ]
        assert sum(touched) == 2
    plt.close("all")


def test_map_colors_follow_the_values():
    X = blobs(60)
    som = ng.SelfOrganizingMap(ng.HexagonalLattice(5, 7)).fit(X)
    counts = som.hit_counts(X)
    for ax, values in [
        (plot.u_matrix(som), som.u_matrix().ravel()),
        (plot.component_planes(som)[2], som.prototypes_[:, 2]),
        (plot.hits(som, X), np.where(counts > 0, counts, np.nan)),
    ]:
        shares = (values - np.nanmin(values)) / (np.nanmax(values) - np.nanmin(values))
        expected = np.where(np.isnan(values)[:, None], [0.8] * 3 + [1], plt.cm.viridis(shares))
        assert_allclose(ax.collections[0].get_facecolors(), expected, atol=0.01)


def test_names_stay_text():
    names = [r"$\nonsense$", "_a <b>", "'$x$\""]
    X, y = pd.DataFrame(blobs(n_features=3), columns=names), np.resize(names, 600)
    classifier = ng.PrototypeClassifier(ng.SelfOrganizingMap((8, 8))).fit(X, y)
    legend = plot.class_map(classifier, X).get_legend()
    assert [text.get_text() for text in legend.get_texts()] == sorted(names)
    assert [ax.get_title() for ax in plot.component_planes(classifier)] == names
    plot.graph(classifier, X)
    for number in plt.get_fignums():
        plt.figure(number).savefig(io.BytesIO(), format="svg")


def test_the_history_is_drawn():
    model = ng.GrowingNeuralGas(30, n_epochs=5).fit(blobs())
    assert list(plot.history(model, "n_nodes").lines[0].get_ydata()) == model.history_["n_nodes"]


@pytest.mark.parametrize("width", [2, 3])
def test_an_animation_shows_a_copy_grow(width):
    model, X = ng.GrowingNeuralGas(), blobs(n_features=width)
    sizes = [len(ng.GrowingNeuralGas().partial_fit(X[:end]).prototypes_) for end in (200, 400, 600)]
    film = plot.animation(model, np.split(X, 3))
    assert [len(frame[2].get_offsets()) for frame in film.new_frame_seq()] == sizes
    assert film.to_jshtml().count("data:image/png") == 3
    assert not hasattr(model, "prototypes_")


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda gas: plot.u_matrix(gas), "no lattice"),
        (lambda gas: plot.voronoi(gas), "two features"),
        (lambda gas: plot.graph(gas, color=[1, 2]), "2 values for 5"),
        (lambda gas: plot.graph(gas, features=["a", 0]), "no feature 'a'"),
        (lambda gas: plot.graph(gas, features=[0, 1, 2], ax=plt.gca()), "projection"),
        (lambda gas: plot.history(gas, "loss"), "name must be"),
        (lambda gas: plot.graph(ng.NeuralGas()), "not fitted"),
    ],
)
def test_what_cannot_be_drawn_is_named(draw, message):
    with pytest.raises(ValueError, match=message):
        draw(ng.NeuralGas(5).fit(blobs()))


def test_matplotlib_is_imported_only_on_use():
    program = "import sys, neuralgas as ng; assert 'matplotlib' not in sys.modules; ng.plot.graph"
    subprocess.run([sys.executable, "-c", program], check=True)
