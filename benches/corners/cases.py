"""Each estimator's calls, with each option that changes the code path, beside their plain twins."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import plain
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

import neuralgas as ng
from neuralgas._models.access import prototypes_of

SIZE, LATTICE, EPOCHS, LENGTH = 101, (9, 11), 3, 37
STEPS = 150
"""A NumPy loop over rows is timed on so many, and scaled up."""

ON_ROWS = ("predict", "transform", "score_samples", "score", "quantization_error", "cost")
ON_ROWS += ("topographic_error", "hit_counts", "winner_cells", "project")
WITHOUT_ROWS = ("prototype_distances", "u_matrix", "embedding", "adjacency_matrix", "graph")
WITHOUT_ROWS += ("connected_components", "to_networkx")
NUMBERS = itertools.count()


class Case(NamedTuple):
    name: str
    ours: Callable
    plain: Callable
    scale: float = 1.0


def files(label, estimator, arrays):
    path = Path(plain.FOLDER.name, f"{next(NUMBERS)}.ng")
    if hasattr(estimator, "labels_"):
        labels = estimator.labels_
        arrays = arrays | {"labels": np.concatenate(labels) if type(labels) is list else labels}
    estimator.save(path)
    yield Case(f"{label}.save", partial(estimator.save, path), partial(plain.save, arrays))
    yield Case(f"{label}.load", partial(ng.load, path), plain.load)


def queries(label, model, X, twin, *, of_all_kinds):
    """Most options change only the search, so most queries run on just the default model."""
    for name in ON_ROWS if of_all_kinds else ("predict", "transform", "cost", "topographic_error"):
        if hasattr(model, name):
            yield Case(f"{label}.{name}", partial(getattr(model, name), X), getattr(twin, name))
    if not of_all_kinds:
        return
    values = np.random.default_rng(0).random((len(twin.predict()), 3))
    for name, choice, arguments in [
        ("nearest_prototypes", "", (5,)),
        ("prototype_statistic", "", (values[:, 0].copy(),)),
        *(
            ("prototype_statistic", f"({name})", (values, name))
            for name in ("median", "std", "max")
        ),
    ]:
        calls = partial(getattr(model, name), X), getattr(twin, name)
        yield Case(f"{label}.{name}{choice}", *(partial(call, *arguments) for call in calls))
    for name in WITHOUT_ROWS:
        if hasattr(model, name):
            yield Case(f"{label}.{name}", getattr(model, name), getattr(twin, name))
    yield from files(label, model, twin.state)


def fits(label, model, X, version, scale=1.0, weights=None):
    yield Case(f"{label}.fit", partial(clone(model).fit, X, None, weights), version, scale)
    if label.endswith("()"):
        for name in ("fit_predict", "fit_transform"):
            yield Case(f"{label}.{name}", partial(getattr(clone(model), name), X), version, scale)


def sharing(model, *, is_cost=False):
    if hasattr(model, "lattice_"):
        return partial(
            plain.on_lattice, model.lattice_.positions, is_cost or model.winner == "heskes"
        )
    is_gas = "radius" in model.get_params() and not is_cost
    return plain.by_rank if is_gas else plain.to_winner


def twin_of(model, table, metric="euclidean"):
    state = getattr(prototypes_of(model), "arrays", None) or vars(prototypes_of(model))
    if "between" in state:
        between = partial(np.sqrt, np.abs(state["between"]))
    else:
        between = partial(
            cdist, *[prototypes_of(model).points] * 2, metric.replace("manhattan", "cityblock")
        )
    return plain.Model(table, between, model.edges_, state, sharing(model, is_cost=True))


def steps_of(rows, W, share):
    if share is plain.to_winner:
        return partial(plain.winner_steps, rows[:STEPS], W.copy())
    return partial(plain.online_steps, rows[:STEPS], W, share)


def streams(label, model, X, steps, n_rows):
    stream, scale = clone(model).fit(X), max(n_rows / STEPS, 1)
    yield Case(f"{label}.partial_fit", partial(stream.partial_fit, X), steps, scale)
    if label.endswith("()"):
        W, size = model.prototypes_, [LATTICE] if hasattr(model, "lattice") else []
        adopt = partial(type(model).from_prototypes, W, *size)
        yield Case(f"{label}.from_prototypes", adopt, partial(plain.nearest_links, W))


def with_gaps(X):
    return np.where(np.eye(7, X.shape[1])[np.arange(len(X)) % 7] > 0, np.nan, X)


def vectors(X):
    np.save(path := Path(plain.FOLDER.name, "X.npy"), X)
    forms = {"gaps": with_gaps(X), "frame": pd.DataFrame(X).add_prefix("x")}
    forms |= {"column-major": np.asfortranarray(X), "sparse": sparse.csr_array(X * (X > 0.7))}
    forms["on disk"] = np.load(path, mmap_mode="r")
    common = {"": {}, "gaps": {"missing": "ignore"}, "weights": {}}
    common |= {metric: {"metric": metric} for metric in ("cosine", "manhattan")}
    annealed = common | {"online": {"mode": "online"}, "sample": {"init": "sample"}}
    of_maps = {"hexagonal torus": {"lattice": ng.HexagonalLattice(10, 10, True)}}
    of_maps |= {"hyperbolic": {"lattice": ng.HyperbolicLattice(3)}}
    of_maps |= {"heskes": {"winner": "heskes"}, "bubble": {"kernel": "bubble"}}
    of_nets = {"all edges age": {"edge_aging": "all"}, "utility": {"utility_ratio": 10}}
    for kind, size, choices in [
        (ng.VectorQuantizer, SIZE, annealed),
        (ng.NeuralGas, SIZE, annealed),
        (ng.SelfOrganizingMap, LATTICE, {form: {} for form in forms} | annealed | of_maps),
        (ng.GrowingNeuralGas, SIZE, common | of_nets),
    ]:
        for choice, options in choices.items():
            rows, label = forms.get(choice, X), f"{kind.__name__}({choice})"
            model = kind(size, n_epochs=EPOCHS, random_state=0).set_params(**options).fit(rows)
            W, share = model.prototypes_, sharing(model)
            metric = "gaps" if choice == "gaps" else model.metric
            twin = twin_of(model, partial(plain.squares, rows, W, metric), model.metric)
            yield from queries(label, model, rows, twin, of_all_kinds=not choice)
            if choice in ("", "gaps", "cosine"):
                yield Case(
                    f"{label}.impute", partial(model.impute, rows), partial(twin.impute, rows)
                )
            version, scale = steps_of(X, W, share), len(X) / STEPS * EPOCHS
            yield from streams(label, model, rows, version, len(X))
            if getattr(model, "mode", None) == "batch":
                start = plain.principal_plane if size == LATTICE else plain.k_means_plus_plus
                start = plain.sample if choice == "sample" else start
                version, scale = partial(plain.batch_fit, rows, W, metric, start, share, EPOCHS), 1
            weights = np.linspace(0.5, 2, len(X)) if choice == "weights" else None
            yield from fits(label, model, rows, version, scale, weights)


def on_matrix(version, matrix, *arguments):
    return version(matrix(), *arguments)


def dissimilarities(X):
    """On the root of the rows, so that the matrix grows as the rows do elsewhere."""
    X = X[: max(10 * round(len(X) ** 0.5), 110)]
    D = squareform(condensed := pdist(X).astype(X.dtype))
    forms = {"condensed": (condensed, D), "column-major": (D.T, D.T), "metric": (X, X)}
    matrices = {"condensed": partial(squareform, condensed), "metric": partial(cdist, X, X)}
    common = {"": {}, "condensed": {}, "column-major": {}, "metric": {"metric": "euclidean"}}
    common |= {"patches": {"patch_size": 503}}
    relational = common | {"landmarks": {"n_landmarks": 23}, "spread": {"spread": "auto"}}
    for kind, size, choices in [
        (ng.RelationalNeuralGas, SIZE, relational),
        (ng.RelationalSOM, LATTICE, relational | {"heskes": {"winner": "heskes"}}),
        (partial(ng.MedianNeuralGas, polish=False), SIZE, common),
        (ng.MedianSOM, LATTICE, common),
    ]:
        for choice, options in choices.items():
            given, asked = forms.get(choice, (D, D))
            model = kind(size, n_epochs=EPOCHS, random_state=0, **options).fit(given)
            label = f"{type(model).__name__}({choice})"
            is_median = hasattr(model, "medoid_indices_")
            matrix = matrices.get(choice, partial(np.asarray, given))
            rest = len(model.exemplars_), sharing(model), EPOCHS, is_median
            fit = {"patches": plain.patch_fit, "spread": plain.spread_fit}.get(choice)
            rest = (options["patch_size"], *rest) if choice == "patches" else rest
            version = partial(on_matrix, fit or plain.dissimilarity_fit, matrix, *rest)
            yield from fits(label, model, given, version)
            if is_median and choice == "metric":
                table = partial(cdist, X, X[model.medoid_indices_], "sqeuclidean")
            elif is_median:
                table = partial(plain.medoid_squares, asked, model.medoid_indices_)
            else:
                parts = (
                    model.coefficients_.astype(X.dtype),
                    prototypes_of(model).offsets.astype(X.dtype),
                )
                matrix = matrix if choice == "metric" else partial(np.asarray, asked)
                table = partial(on_matrix, plain.relational_squares, matrix, *parts)
            yield from queries(label, model, asked, twin_of(model, table), of_all_kinds=not choice)


def as_sequences(X):
    return X[: len(X) // LENGTH * LENGTH].reshape(-1, LENGTH, X.shape[1])


def sequences(X):
    block = as_sequences(X)
    frames, parents = np.concatenate(block), (np.arange(LENGTH) - 1) // 2
    forms = {"3-D": block, "gaps": list(as_sequences(with_gaps(X)))}
    forms["trees"] = [ng.Tree.from_parents(values, parents) for values in block]
    merging = {"3-D": {}, "trees": {}, "gaps": {"missing": "ignore"}}
    merging["entropy"] = {"input_weight": "entropy"}
    hyperbolic = {"hyperbolic": {"lattice": ng.HyperbolicLattice(3)}}
    for kind, size, rule, choices in [
        (ng.MergeNeuralGas, SIZE, "merge", merging),
        (ng.MergeGrowingNeuralGas, SIZE, "merge", {}),
        (ng.MergeSOM, LATTICE, "merge", hyperbolic),
        (ng.TemporalKohonenMap, LATTICE, None, {}),
        (ng.RecurrentSOM, LATTICE, None, {}),
        (ng.StructuredSOM, LATTICE, "merge", {"trees": {}} | hyperbolic),
        (ng.RecursiveSOM, LATTICE, "recursive", {}),
        (ng.FeedbackSOM, LATTICE, "recursive", {}),
    ]:
        for choice, options in ({"": {}} | choices).items():
            given, label = forms.get(choice, list(block)), f"{kind.__name__}({choice})"
            model = kind(size, n_epochs=1, random_state=0).set_params(**options).fit(given)
            W = model.prototypes_
            C = model.contexts_ if rule == "recursive" else W
            is_curved = (kind, choice) == (ng.StructuredSOM, "hyperbolic")
            table = partial(
                plain.sequence_squares, list(block), W, C, choice if is_curved else rule
            )
            if kind is ng.RecurrentSOM:
                table = partial(plain.recurrent_squares, list(block), W)
            twin = twin_of(model, table)
            yield from queries(label, model, given, twin, of_all_kinds=not choice)
            steps = steps_of(frames, W, sharing(model))
            yield from streams(label, model, given, steps, len(frames))
            yield from fits(label, model, given, steps, len(frames) / len(frames[:STEPS]))
            if choice:
                continue
            yield Case(
                f"{label}.impute", partial(model.impute, given), partial(twin.impute, frames)
            )
            yield Case(f"{label}.reset_context", model.reset_context, partial(np.zeros_like, C[0]))
            if hasattr(model, "backtrack"):
                yield Case(f"{label}.backtrack", *(partial(m.backtrack, 5) for m in (model, twin)))


def wrappers(X):
    y, gas = np.arange(len(X)) % 3, ng.NeuralGas(SIZE, n_epochs=EPOCHS, random_state=0).fit(X)
    W = gas.prototypes_
    twin, shares = twin_of(gas, partial(plain.squares, X, W)), np.eye(3)[y[:SIZE]]
    fit = partial(plain.batch_fit, X, W, "", plain.k_means_plus_plus, plain.by_rank, EPOCHS)
    for weight in (0.5, 0):
        classifier = ng.PrototypeClassifier(gas, label_weight=weight).fit(X, y)
        yield Case(f"PrototypeClassifier({weight}).fit", partial(clone(classifier).fit, X, y), fit)
    for name, arguments, version in [
        ("predict", (X,), lambda: y[twin.predict()]),
        ("predict_proba", (X,), lambda: shares[twin.predict()]),
        ("score", (X, y), lambda: np.mean(y[twin.predict()] == y)),
    ]:
        ours = partial(getattr(classifier, name), *arguments)
        yield Case(f"PrototypeClassifier.{name}", ours, version)
    yield from files("PrototypeClassifier", classifier, twin.state | {"y": gas.labels_})

    tree = hierarchy.linkage(W)
    clustering = ng.PrototypeClustering(FrozenEstimator(gas), mark_noise=True).fit(X)
    yield Case(
        "PrototypeClustering.predict", partial(clustering.predict, X), lambda: y[twin.predict()]
    )
    ours, cut = partial(clustering.recut, 5), partial(hierarchy.fcluster, tree, 5, "maxclust")
    yield Case("PrototypeClustering.recut", ours, lambda: cut()[gas.labels_])
    yield from files("PrototypeClustering", clustering, twin.state | {"y": gas.labels_})
    whole = ng.PrototypeClustering(random_state=0).fit(X)
    steps = partial(plain.winner_steps, X[:STEPS], whole.model_.prototypes_)
    yield Case(
        "PrototypeClustering.fit", partial(whole.fit, X), steps, whole.model_.n_steps_ / STEPS
    )


def other_wrappers(X):
    gas, parts = (
        ng.VectorQuantizer(SIZE, n_epochs=EPOCHS, random_state=0).fit(X),
        list(as_sequences(X)),
    )
    W, twin = gas.prototypes_, twin_of(gas, partial(plain.squares, X, gas.prototypes_))
    for choice, clusterer, version in [
        ("components", "components", twin.connected_components),
        ("agglomerative", AgglomerativeClustering(5), partial(AgglomerativeClustering(5).fit, W)),
    ]:
        clustering = ng.PrototypeClustering(FrozenEstimator(gas), clusterer=clusterer)
        both = partial(plain.in_turn, twin.hit_counts, version)
        yield Case(f"PrototypeClustering({choice}).fit", partial(clustering.fit, X), both)

    y, frames = np.arange(len(parts)) % 2, np.concatenate(parts)
    votes = twin_of(gas, partial(plain.sequence_squares, parts, W, W, "merge")).nearest_prototypes
    for choice, options in {
        "vote": {},
        "position": {"readout": 9},
        "labels": {"label_weight": 0.3},
    }.items():
        classifier = ng.PrototypeClassifier(ng.MergeNeuralGas(SIZE, n_epochs=1), **options)
        label, steps = f"PrototypeClassifier({choice})", steps_of(frames, W, plain.by_rank)
        yield Case(
            f"{label}.fit",
            partial(clone(classifier).fit, parts, y),
            steps,
            max(len(frames) / STEPS, 1),
        )
        yield Case(
            f"{label}.predict", partial(classifier.fit(parts, y).predict, parts), partial(votes, 16)
        )


def functions(X):
    """A metric in Python, whose calls are most of the work."""
    items = X[: max(3 * round(len(X) ** 0.5), 110)].tolist()
    model = ng.RelationalNeuralGas(SIZE, n_epochs=EPOCHS, metric=math.dist, random_state=0).fit(
        items
    )
    matrix = partial(plain.called, math.dist, items)
    fit = partial(on_matrix, plain.dissimilarity_fit, matrix, SIZE, plain.by_rank, EPOCHS, False)
    yield from fits("RelationalNeuralGas(function)", model, items, fit)
    table = partial(
        on_matrix,
        plain.relational_squares,
        matrix,
        model.coefficients_,
        prototypes_of(model).offsets,
    )
    yield Case(
        "RelationalNeuralGas(function).predict",
        partial(model.predict, items),
        twin_of(model, table).predict,
    )


def sequence_tools(X):
    parts = list(as_sequences(X))
    y = np.arange(len(parts)) % 2
    reservoir = ng.ReservoirClassifier(SIZE, random_state=0).fit(parts, y)
    weights = reservoir.input_weights_, reservoir.context_weights_
    states = partial(plain.reservoir_states, parts, *weights)

    def regress():
        np.linalg.eigvals(weights[1])
        LogisticRegression(max_iter=10_000).fit(((S := states()) - S.mean(0)) / S.std(0), y)

    yield Case("ReservoirClassifier.fit", partial(clone(reservoir).fit, parts, y), regress)
    for name in ("states", "predict", "predict_proba", "score"):
        ours = partial(getattr(reservoir, name), parts, *([y] if name == "score" else []))
        yield Case(f"ReservoirClassifier.{name}", ours, states)
    arrays = {name: value for name, value in vars(reservoir).items() if name[-1] == "_"}
    yield from files("ReservoirClassifier", reservoir, arrays)

    scaler, (mean, scale, matrix) = ng.SequenceScaler().fit(parts), plain.whitening(parts)
    yield Case(
        "SequenceScaler.fit", partial(clone(scaler).fit, parts), partial(plain.whitening, parts)
    )
    for name in ("transform", "inverse_transform"):
        ours = partial(getattr(scaler, name), parts)
        yield Case(
            f"SequenceScaler.{name}", ours, lambda: [(X - mean) / scale @ matrix for X in parts]
        )

    words = ["".join(np.array(list("abcdefg"))[(7 * part[:, 0]).astype(int)]) for part in parts]
    encoder, places = ng.SymbolEncoder().fit(words), {s: i for i, s in enumerate("abcdefg")}
    codes, encoded = encoder.codes_, encoder.transform(words)
    for name, given, version in [
        ("fit", words, lambda: np.array(sorted(set("".join(words))))),
        ("transform", words, lambda: [codes[[places[s] for s in word]] for word in words]),
        (
            "inverse_transform",
            encoded,
            lambda: [encoder.alphabet_[(e @ codes.T).argmax(1)] for e in encoded],
        ),
    ]:
        yield Case(f"SymbolEncoder.{name}", partial(getattr(encoder, name), given), version)


FAMILIES = vectors, dissimilarities, functions, sequences, wrappers, other_wrappers, sequence_tools
