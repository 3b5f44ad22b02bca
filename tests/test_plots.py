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
from sklearn.datasets import make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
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
    bridges, edges, nodes = plot.embedding(model, edges=True).collections
    assert len(plot.embedding(model, X).collections[0].get_offsets()) == 600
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


@pytest.fixture(scope="module")
def study():
    """A frame of three blobs, their classes, and a clustering of a map."""
    X, y = make_blobs(600, 4, centers=3, random_state=3)
    frame = pd.DataFrame(X, columns=["a", "$b$", "c", "_d"])
    som = ng.SelfOrganizingMap((5, 6))
    return frame, y, ng.PrototypeClustering(som, n_clusters=3, random_state=0).fit(frame)


def mapped(ax):
    """The topmost artist that maps values to colors."""
    artists = [one for one in [*ax.collections, *ax.images] if one.get_array() is not None]
    return artists[-1]


def legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize(
    "draw",
    [
        lambda model, X, **how: plot.u_matrix(model, **how),
        lambda model, X, **how: plot.hits(model, X, **how),
        lambda model, X, **how: plot.units(model, model.model_.hit_counts(X), **how),
        lambda model, X, **how: plot.component_plane(model, "c", **how),
        lambda model, X, **how: plot.component_planes(model, ["c"], **how)[0],
        lambda model, X, **how: plot.graph(model, X, color=np.arange(30), **how),
        lambda model, X, **how: plot.graph(model, color=np.arange(30), features=[0, 1, 2], **how),
        lambda model, X, **how: plot.embedding(model, X, color="c", **how),
        lambda model, X, **how: plot.heatmap(model, X, **how),
        lambda model, X, **how: plot.prototypes(model, shape=(2, 2), **how),
        lambda model, X, **how: plot.transitions(model, X, **how),
    ],
)
def test_a_color_scale_takes_options_and_stays_live(draw, study):
    X, _, clustering = study
    artist = mapped(draw(clustering, X, cmap="magma", vmin=-1, vmax=7, label="$ unit"))
    assert (artist.get_cmap().name, artist.get_clim()) == ("magma", (-1, 7))
    assert artist.colorbar.ax.get_ylabel() == "$ unit"
    artist.set(cmap="gray", clim=(-100, -99))
    artist.figure.savefig(io.BytesIO())
    assert artist.colorbar.ax.get_ylim() == (-100, -99)
    assert_array_equal(artist.to_rgba(artist.get_array().compressed()), 1)


def test_the_embedding_shows_rows_and_names_clusters_in_place(study):
    X, y, clustering = study
    embedding = ng.PrototypeEmbedding(clustering).fit(X)
    ax = plot.embedding(embedding, X)
    [dots], places = ax.collections, embedding.transform(X)
    drawn, order = np.argsort(dots.get_offsets()[:, 0]), np.argsort(places[:, 0])
    assert_array_equal(dots.get_offsets()[drawn], places[order])
    assert_array_equal(dots.get_array()[drawn], clustering.labels_[order])
    assert len(ax.texts) == 3
    for text in ax.texts:
        assert text.get_position() in places[clustering.labels_ == int(text.get_text())]
    assert legend_texts(plot.embedding(embedding, X, color=y)) == ["0", "1", "2"]
    assert len(plot.embedding(embedding, X, edges=True).collections) == 3


def test_a_sample_of_many_rows_keeps_a_rare_class():
    X, y = blobs(300_000, 2), np.where(np.arange(300_000) < 50, "rare", "usual")
    embedding = ng.PrototypeEmbedding(ng.VectorQuantizer(50, n_epochs=1)).fit(X)
    codes = mapped(plot.embedding(embedding, X, color=y)).get_array()
    assert np.count_nonzero(codes == 0) == 50
    assert len(codes) < 110_000


@pytest.mark.parametrize("own_axes", [False, True])
def test_a_legend_names_every_class_within_the_figure(own_axes, study):
    X, _, clustering = study
    names = [f"class {row % 70:02}" for row in range(len(X))]
    ax = plot.embedding(clustering, X, color=names, ax=plt.subplots()[1] if own_axes else None)
    ax.figure.savefig(io.BytesIO())
    assert legend_texts(ax) == sorted(set(names))
    assert len({tuple(patch.get_facecolor()) for patch in ax.get_legend().get_patches()}) == 70
    assert all(ax.figure.bbox.contains(*at) for at in ax.get_legend().get_window_extent().corners())


def test_a_map_is_the_same_way_up_in_every_picture(study):
    X, _, clustering = study
    ax = plot.graph(clustering, X)
    assert_array_equal(mapped(ax).get_offsets(), clustering.model_.lattice_.positions)
    assert ax.yaxis_inverted()
    assert plot.units(clustering).yaxis_inverted()


def test_a_pipeline_prepares_the_rows(study):
    X, y, _ = study
    pipeline = make_pipeline(StandardScaler(), ng.SelfOrganizingMap((3, 3))).fit(X)
    counts = np.bincount(pipeline.predict(X), minlength=9)
    assert_array_equal(mapped(plot.hits(pipeline, X)).get_array().filled(0), counts)
    assert_array_equal(
        np.sort(mapped(plot.embedding(pipeline, X, color="c")).get_array()), np.sort(X["c"])
    )
    assert legend_texts(plot.class_map(pipeline, X, y)) == ["0", "1", "2"]


def test_the_spanning_tree_has_stars_or_pies(study):
    X, y, clustering = study
    ax = plot.spanning_tree(clustering, X)
    assert len(ax.collections[0].get_segments()) == 29
    assert legend_texts(ax) == list(X.columns)
    n_slices = len(set(zip(clustering.model_.labels_, y, strict=True)))
    assert len(mapped(plot.spanning_tree(clustering, X, y)).get_paths()) == n_slices


def test_the_heatmap_and_the_dendrogram_show_the_clustering(study):
    X, _, clustering = study
    ax = plot.heatmap(clustering, X, features=["c", "a"], scaled=False)
    assert_allclose(mapped(ax).get_array(), X.groupby(clustering.labels_).median()[["c", "a"]])
    [lines] = (ax := plot.dendrogram(clustering, n_leaves=8)).collections
    levels = np.unique([segment[-1, 1] for segment in lines.get_segments()])
    assert_array_equal(levels, clustering.linkage_[-7:, 2])
    assert {"0", "1", "2", "3 clusters"} <= {text.get_text() for text in ax.texts}


def test_prototypes_are_images_fields_or_curves(study):
    _, _, clustering = study
    vectors, mask = clustering.model_.prototypes_, np.array([[1, 0, 1], [1, 1, 0]], bool)
    mosaic = mapped(plot.prototypes(clustering, shape=mask)).get_array()
    assert_array_equal(mosaic[3:5, 8:11][mask], vectors[1 * 6 + 2])
    assert mosaic.count() == vectors.size
    ax = plot.prototypes(clustering, grouped=True)
    assert (
        len(mapped(ax).get_segments())
        == np.bincount(clustering.prototype_labels_).clip(0, 12).sum()
    )


def test_transitions_count_the_steps():
    model = ng.SelfOrganizingMap.from_prototypes([[0.0], [1.0], [2.0]], (1, 3))
    arrows = mapped(plot.transitions(model, np.c_[[0, 1, 1, 0, 1, 2, 0, 1]]))
    assert_array_equal(arrows.get_array(), [1, 1, 1, 3])
    assert arrows.U[-1] > 0
