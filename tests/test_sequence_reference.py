"""The models of sequences and trees against their references, and the fixtures of the papers."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference import annealed, recursive
from support import (
    forced,
    lattices,
    random_tree,
    reference_lattice,
    searches,
    seeds,
    widths,
    with_gaps,
)

import neuralgas as ng
from neuralgas._input.classes import Supervision
from neuralgas._models.access import fit_supervised

shares = st.floats(0.05, 0.95)
radii = st.sampled_from([0, 0.15, 1.0, (3.0, 0.05)])
RATE = (0.4, 0.05)


def draw_items(seed, width, n_slots, has_gaps=False):
    """Sequences, or with slots trees: as the product takes them, as the reference does, weights."""
    random = np.random.default_rng(seed)
    values = [random.normal(size=(length, width)) for length in random.integers(1, 15, 6)]
    if has_gaps:
        values[1:] = [with_gaps(part, seed=seed) for part in values[1:]]
    weights = np.append(1.0, random.choice([0, 0.3, 1, 2.5], 5))
    if n_slots is None:
        return values, [recursive.chain(part) for part in values], weights
    trees = [random_tree(part, n_slots, random) for part in values]
    return trees, [(tree.values, tree.children) for tree in trees], weights


def assert_trains_alike(model, rule, neighborhood, weighting, data):
    X, items, weights = data
    model.set_params(n_epochs=2, shuffle=False, learning_rate=RATE, init=rule.W.copy())
    model.set_params(missing="ignore").fit(X, sample_weight=weights)
    n_steps = 2 * sum(len(item[0]) for item, weight in zip(items, weights, strict=True) if weight)
    schedules = (annealed.schedule(value, n_steps) for value in (RATE, model.radius))
    trainer = recursive.Annealed(rule, neighborhood, *schedules, weighting(n_steps))
    for item, weight in 2 * list(zip(items, weights, strict=True)):
        trainer.learn(*item, weight)
    assert_allclose(model.prototypes_, rule.W, atol=1e-9)
    assert_answers_alike(model, rule, X, items, trainer.weighting(n_steps - 1))


def assert_answers_alike(model, rule, X, items, weights, order=slice(None)):
    tables = [np.sqrt(recursive.all_distances(rule, *item, *weights))[:, order] for item in items]
    table = np.concatenate(tables)
    assert_array_equal(np.concatenate(model.predict(X)), table.argmin(axis=1))
    assert_allclose(np.concatenate(model.score_samples(X)), -table.min(axis=1), atol=1e-9)
    assert_allclose(model.transform(X), [part.min(axis=0) for part in tables], atol=1e-9)
    distances, units = map(np.concatenate, model.nearest_prototypes(X, min(3, table.shape[1])))
    assert_allclose(distances, np.sort(table)[:, :3], atol=1e-9)
    assert_allclose(distances, np.take_along_axis(table, units, axis=1), atol=1e-9)


def start(seed, size, width):
    return np.random.default_rng([seed, 1]).normal(size=(size, width))


def linear(ends):
    def weighting(n_steps):
        alphas = np.linspace(*ends, n_steps)
        return lambda step: (alphas[step], 1 - alphas[step])

    return weighting


def fixed(*weights):
    return lambda n_steps: lambda step: weights


slots = st.sampled_from([None, None, 1, 2, 3])


@given(seeds, widths, st.integers(1, 40), radii, shares, shares, slots, st.booleans(), searches)
def test_merge_neural_gas(seed, width, size, radius, alpha, gamma, n_slots, has_gaps, search):
    model = ng.MergeNeuralGas(
        size, input_weight=(0.99, alpha), merge_weight=gamma, first_context=0.3, radius=radius
    )
    rule = recursive.Merge(start(seed, size, width), gamma, 0.3, n_slots or 1)
    data = draw_items(seed, width, n_slots, has_gaps)
    with forced(search):
        assert_trains_alike(model, rule, annealed.Ranks(), linear((0.99, alpha)), data)
    assert_allclose(model.contexts_.reshape(rule.C.shape), rule.C, atol=1e-9)


@given(seeds, widths, lattices, radii, shares, shares, slots, searches)
def test_merge_som(seed, width, lattice, radius, alpha, gamma, n_slots, search):
    model = ng.MergeSOM(lattice, input_weight=alpha, merge_weight=gamma, radius=radius)
    X, items, weights = draw_items(seed, width, n_slots)
    frame_weights = weights.repeat([len(values) for values, _ in items])
    mean = np.average(np.concatenate([values for values, _ in items]), 0, frame_weights)
    rule = recursive.Merge(start(seed, lattice.n_units, width), gamma, mean, n_slots or 1)
    neighborhood = annealed.Map(reference_lattice(lattice)[1])
    with forced(search):
        assert_trains_alike(model, rule, neighborhood, linear((alpha, alpha)), (X, items, weights))
    assert_allclose(model.contexts_.reshape(rule.C.shape), rule.C, atol=1e-9)


@pytest.mark.parametrize("name", ["Temporal", "Recurrent", "Recursive", "Feedback"])
@given(seeds, widths, lattices, radii, shares, st.booleans(), searches)
def test_maps_of_sequences(name, seed, width, lattice, radius, leak, has_gaps, search):
    W, weights = start(seed, lattice.n_units, width), (0.7 / width, 0.3 / lattice.n_units)
    weighted = {"input_weight": weights[0], "context_weight": weights[1]}
    model, rule = {
        "Temporal": (ng.TemporalKohonenMap(leak=leak), recursive.Temporal(W, leak)),
        "Recurrent": (ng.RecurrentSOM(leak=leak), recursive.Recurrent(W, leak)),
        "Recursive": (ng.RecursiveSOM(**weighted), recursive.Recursive(W)),
        "Feedback": (ng.FeedbackSOM(leak=leak, **weighted), recursive.Feedback(W, leak)),
    }[name]
    model.set_params(lattice=lattice, radius=radius)
    neighborhood = annealed.Map(reference_lattice(lattice)[1])
    data = draw_items(seed, width, None, has_gaps)
    with forced(search):
        assert_trains_alike(model, rule, neighborhood, fixed(*weights), data)
    if name in ("Recursive", "Feedback"):
        assert_allclose(model.contexts_, rule.C[:, 0], atol=1e-9)
    if name == "Recursive":
        assert 0 <= model.contexts_.min() <= model.contexts_.max() <= 1


def has_antipodes(lattice):
    """From unit 0, both ways round to such a unit are equally short, and rounding picks one."""
    is_hexagonal = isinstance(lattice, ng.HexagonalLattice)
    is_torus = getattr(lattice, "toroidal", False)
    return is_torus and (is_hexagonal or lattice.rows % 2 == 0 or lattice.cols % 2 == 0)


@given(seeds, widths, lattices.filter(lambda lattice: not has_antipodes(lattice)), radii, slots)
def test_structured_som(seed, width, lattice, radius, n_slots):
    model = ng.StructuredSOM(lattice, input_weight=0.5, context_weight=3, radius=radius)
    positions, distances = reference_lattice(lattice)
    periods = None
    if not isinstance(lattice, ng.HyperbolicLattice):
        periods = np.array(lattice.shape[::-1]) if lattice.toroidal else np.full(2, 1e9)
    W = start(seed, lattice.n_units, width)
    rule = recursive.Structured(W, positions, distances, periods, n_slots or 1)
    data = draw_items(seed, width, n_slots)
    assert_trains_alike(model, rule, annealed.Map(distances), fixed(0.5, 3), data)
    places = model.contexts_.reshape(*rule.C.shape[:2], 2)
    gaps = places - rule.C[..., :2]
    assert_allclose(gaps if periods is None else rule.offsets(np.zeros(2), gaps), 0, atol=1e-9)
    assert_allclose(model.vacancies_.reshape(rule.C.shape[:2]), rule.C[..., 2], atol=1e-9)


def test_structured_som_measures_round_a_hexagonal_torus():
    lattice, X = ng.HexagonalLattice(4, 6, toroidal=True), start(0, 300, 2)
    model = ng.StructuredSOM(lattice, input_weight=1, context_weight=3, random_state=0).fit(X)
    periods = np.array([6, 4 * np.sqrt(0.75)])
    rule = recursive.Structured(model.prototypes_, *reference_lattice(lattice), periods)
    rule.C = np.column_stack([model.contexts_, model.vacancies_])[:, None]
    assert_answers_alike(model, rule, [X], [recursive.chain(X)], (1, 3))
    assert (model.contexts_ < periods).all()


@settings(max_examples=5)
@given(seeds)
def test_entropy_control(seed):
    X = list(np.random.default_rng(seed).normal(size=(40, 100, 2)).cumsum(axis=1))
    model = ng.MergeNeuralGas(6, input_weight="entropy", first_context=0, radius=(3, 0.01))
    rule, control = recursive.Merge(start(seed, 6, 2), 0.5, 0), recursive.EntropyControl(6)
    data = (X, [recursive.chain(part) for part in X], np.ones(40))
    assert_trains_alike(model, rule, annealed.Ranks(), lambda n_steps: control, data)
    assert model.input_weight_ == pytest.approx(control.alpha, abs=1e-12)


def test_entropy_control_turns_to_the_context_when_few_units_win():
    random = np.random.default_rng(0)
    X = np.concatenate([random.integers(n, size=(1000, 1)) for n in range(12, 1, -1)])
    model = ng.MergeNeuralGas(input_weight="entropy", init=np.arange(12)[:, None], learning_rate=0)
    ten_falls = 0.02 * (1 - 0.9 ** np.arange(1, 11)).sum()
    assert model.partial_fit(X).input_weight_ == pytest.approx(0.999 - ten_falls)


@given(seeds, widths, shares, st.integers(1, 9), st.integers(1, 6), shares, slots, searches)
def test_merge_growing_neural_gas(seed, width, alpha, period, max_age, delta, n_slots, search):
    X, items, weights = draw_items(seed, width, n_slots)
    rule = recursive.Merge(start(seed, 2, width), 0.25, 0, n_slots or 1)
    model = ng.MergeGrowingNeuralGas(
        20,
        input_weight=alpha,
        merge_weight=0.25,
        first_context=0,
        insertion_period=period,
        winner_rate=0.2,
        neighbor_rate=0.01,
        max_edge_age=max_age,
        split_decay=1 - delta,
        error_decay=0.987,
        init=rule.W.copy(),
    )
    net = recursive.Growing(rule, alpha, 20, period, (0.2, 0.01), max_age, delta, 0.987)
    for _ in range(3):
        with forced(search):
            model.partial_fit(X, sample_weight=weights)
        for item, weight in zip(items, weights, strict=True):
            net.learn(*item, weight)
    ids = model.node_ids_
    order = [net.ids.index(node) for node in ids]
    assert len(ids) == len(net.ids)
    assert_allclose(model.prototypes_, rule.W[order], atol=1e-9)
    assert_allclose(model.contexts_.reshape(rule.C.shape), rule.C[order], atol=1e-9)
    assert_allclose(model.wins_, net.wins[order])
    assert dict(zip(map(frozenset, ids[model.edges_]), model.edge_ages_, strict=True)) == net.ages
    assert_answers_alike(model, rule, X, items, (alpha, 1 - alpha), order)


@given(seeds, widths, st.sampled_from(["vote", "root", 0]), st.sampled_from([2, 11]), slots)
def test_labels_are_one_more_term(seed, width, readout, n_classes, n_slots):
    X, items, _ = draw_items(seed, width, n_slots)
    y, frames = np.array([0, 1, 1, 0, n_classes - 1, 0]), np.concatenate([v for v, _ in items])
    rule = recursive.Merge(start(seed, 7, width), 0.5, 0, n_slots or 1)
    model = ng.MergeNeuralGas(
        input_weight=0.7, first_context=0, n_epochs=1, radius=1, learning_rate=0.3, shuffle=False
    )
    supervision = Supervision(y, 0.4, readout)
    labels = fit_supervised(model.set_params(init=rule.W.copy()), X, None, supervision)
    schedules, weight = np.outer([0.3, 1], np.ones(len(frames))), 0.8 * frames.var(axis=0).sum()
    trainer = recursive.Annealed(
        rule, annealed.Ranks(), *schedules, lambda step: (0.7, 0.3), (n_classes, weight)
    )
    for item, (values, children), label in zip(X, items, y, strict=True):
        classes = np.full(len(values), label if readout == "vote" else -1)
        classes[getattr(item, "root", -1) if readout == "root" else 0] = label
        trainer.learn(values, children, classes=classes)
    assert_allclose(model.prototypes_, rule.W, atol=1e-9)
    assert_allclose(labels, trainer.Y, atol=1e-9)
    assert_answers_alike(model, rule, X, items, (0.7, 0.3))


@given(seeds, widths, st.sampled_from(["vote", 0, -1]))
def test_reservoir_states(seed, width, readout):
    X = draw_items(seed, width, None)[0]
    model = ng.ReservoirClassifier(9, readout=readout, random_state=seed).fit(X, [0, 1] * 3)
    frames, weights = np.concatenate(X), (model.input_weights_, model.context_weights_)
    X_scaled = [(part - frames.mean(axis=0)) / frames.std(axis=0) for part in X]
    states = [recursive.reservoir_states(part, *weights, model.biases_) for part in X_scaled]
    read = [part.mean(axis=0) if readout == "vote" else part[readout] for part in states]
    assert_allclose(model.states(X), read, atol=1e-9)


def test_contexts_settle_at_the_fixed_point():
    values = np.array([[1.0], [5], [2], [8]])
    options = {"input_weight": 0.99, "first_context": 0, "radius": 0, "learning_rate": 0.3}
    model = ng.MergeNeuralGas(init=values + 0.1, n_epochs=200, **options).fit([values])
    assert_allclose(model.prototypes_, values)
    assert_allclose(model.contexts_.ravel(), [0, 0.5, 2.75, 2.375], atol=1e-12)
    assert model.backtrack(3).tolist() == [0, 1, 2, 3]
    assert model.backtrack(3, max_length=2).tolist() == [2, 3]


@pytest.mark.parametrize(("unit", "past"), [((42, 50), 46), ((33, 45), 39), ((33, 38), 35.5)])
def test_a_winner_leaves_the_blend_of_its_prototype_and_context(unit, past):
    model = ng.MergeNeuralGas.from_prototypes([[unit[0]]], first_context=unit[1], input_weight=0)
    assert model.score_samples([[0.0], [0.0]]).tolist() == [0, -abs(past - unit[1])]


@pytest.mark.parametrize(
    "model",
    [
        ng.MergeSOM(input_weight=1),
        ng.TemporalKohonenMap(leak=0),
        ng.RecurrentSOM(leak=0),
        ng.RecursiveSOM(input_weight=1, context_weight=0),
        ng.FeedbackSOM(input_weight=1, context_weight=0),
        ng.StructuredSOM(input_weight=1, context_weight=0),
        ng.MergeNeuralGas(input_weight=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_without_context_it_is_the_plain_model(model):
    X, is_map = start(0, 500, 3), hasattr(model, "lattice")
    options = {"init": X[:12], "n_epochs": 2, "radius": (2, 0.1), "shuffle": False}
    plain = ng.SelfOrganizingMap((3, 4)) if is_map else ng.NeuralGas()
    plain.set_params(mode="online", **options).fit(X)
    model.set_params(**options, **({"lattice": (3, 4)} if is_map else {})).fit(X)
    assert_allclose(model.prototypes_, plain.prototypes_, atol=1e-12)
    assert_array_equal(model.labels_, plain.labels_)
    assert_array_equal(model.edges_, plain.edges_)


def test_the_leaky_maps_agree_and_share_a_blind_spot():
    W, X = np.linspace(-1, 3, 40)[:, None], list(start(0, 60, 1).reshape(3, 20, 1))
    kinds = (ng.TemporalKohonenMap, ng.RecurrentSOM)
    temporal, recurrent = (kind.from_prototypes(W, (1, 40)) for kind in kinds)
    assert_array_equal(temporal.predict(X), recurrent.predict(X))
    first, second = temporal.predict([[[0.0], [1.0]], [[2.0], [0.0]]])
    assert first[-1] == second[-1]


@pytest.mark.parametrize("kind", [ng.MergeNeuralGas, ng.MergeGrowingNeuralGas, ng.StructuredSOM])
def test_a_chain_of_100_000_vertices_is_a_sequence(kind):
    values, children = recursive.chain(start(0, 100_000, 2))
    assert len(values) > sys.getrecursionlimit()
    size = (3, 3) if kind is ng.StructuredSOM else 9
    as_tree = kind(size, random_state=0).fit([ng.Tree(values, children)])
    as_sequence = kind(size, random_state=0).fit([values])
    assert_array_equal(as_tree.contexts_, as_sequence.contexts_)
    assert_array_equal(as_tree.labels_, as_sequence.labels_)
