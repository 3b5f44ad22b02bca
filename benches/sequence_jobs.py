"""The timed jobs of the models of sequences. The rows are one stream."""

from functools import partial

import numpy as np
from contests import Contest, Job, describe_codebook

import neuralgas as ng

RATE = (0.5, 0.005)


def merge_gas(X, size, n_epochs=10):
    import sequence_yardsticks as loops

    radius, share = (size / 2, 0.01), (0.99, 0.63)
    model = ng.MergeNeuralGas(
        size,
        input_weight=share,
        first_context=0,
        n_epochs=n_epochs,
        learning_rate=RATE,
        radius=radius,
        init=X[:size],
    )
    schedules = [np.geomspace(*ends, n_epochs) for ends in (RATE, radius)]
    loop = partial(loops.merge_neural_gas, X, size, *schedules, np.linspace(*share, n_epochs))
    return Contest(
        lambda: (model.fit(X).prototypes_, model.contexts_),
        {"Numba loop": loop},
        n_epochs * len(X) / 1e6,
        lambda units: f"{loops.merge_error(X, *units, share[1]):.4g}",
    )


def recursive_map(X, name, side, n_epochs=10):
    import sequence_yardsticks as loops

    size, scale = side * side, 1 / X.var(axis=0).sum()
    rule, weights = {
        "MergeSOM": (loops.MERGE, (0.8, 0.2)),
        "TemporalKohonenMap": (loops.TEMPORAL, (1, 0)),
        "RecurrentSOM": (loops.RECURRENT, (1, 0)),
        "RecursiveSOM": (loops.RECURSIVE, (scale, 8 / size)),
        "FeedbackSOM": (loops.FEEDBACK, (scale, 0.05 / size)),
        "StructuredSOM": (loops.STRUCTURED, (scale, 2)),
    }[name]
    radius, options = (side / 2, 0.5), {"input_weight": 0.8} if name == "MergeSOM" else {}
    model = getattr(ng, name)(
        (side, side), n_epochs=n_epochs, learning_rate=RATE, radius=radius, init=X[:size], **options
    )
    schedules = [np.geomspace(*ends, n_epochs) for ends in (RATE, radius)]
    loop = partial(loops.recursive_map, rule, X, side, *schedules, *map(X.dtype.type, weights))
    return lambda: model.fit(X).prototypes_, loop, n_epochs * len(X)


def merge_net(X, size):
    import sequence_yardsticks as loops

    model = partial(
        ng.MergeGrowingNeuralGas, size, input_weight=0.8, max_edge_age=100, error_decay=0.9995
    )
    loop = partial(loops.merge_growing_neural_gas, X, size, 50, 0.8)
    return lambda: model(insertion_period=50).partial_fit(X).prototypes_, loop, len(X)


def reservoir(X, size, length=100):
    import sequence_yardsticks as loops

    X = (X - X.mean(axis=0)) / X.std(axis=0).clip(1e-9)
    items = X[: len(X) // length * length].reshape(-1, length, X.shape[1])
    model = ng.ReservoirClassifier(size, random_state=0).fit(items, np.arange(len(items)) % 2)
    weights = (model.input_weights_, model.context_weights_, model.biases_)
    loop = partial(loops.reservoir_states, items, *(part.astype(X.dtype) for part in weights))
    return Contest(
        partial(model.states, items),
        {"Numba loop": loop},
        len(items) * length / 1e6,
        lambda states: f"{states.mean():.4f}",
    )


def other_model(X, size):
    """``size`` is the estimator's name and its number of units."""
    name, units = size.split()
    if name == "ReservoirClassifier":
        return reservoir(X, int(units))
    if name == "MergeGrowingNeuralGas":
        ours, loop, steps = merge_net(X, int(units))
    else:
        ours, loop, steps = recursive_map(X, name, round(int(units) ** 0.5))
    return Contest(ours, {"Numba loop": loop}, steps / 1e6, partial(describe_codebook, X))


MAPS = ("MergeSOM", "TemporalKohonenMap", "RecurrentSOM", "StructuredSOM")
JOBS = {
    "merge-ng": Job(
        "Merge Neural Gas, 10 epochs",
        "µs a frame",
        merge_gas,
        [(20_000, 12, 150), (10_000, 3, 512), (10_000, 32, 500)],
        200,
    ),
    "sequences": Job(
        "The other models of sequences",
        "µs a frame",
        other_model,
        [
            *((10_000, 3, f"{name} 100") for name in (*MAPS, "RecursiveSOM", "FeedbackSOM")),
            *((5000, 20, f"{name} 400") for name in MAPS),
            *((1000, 20, f"{name} 400") for name in ("RecursiveSOM", "FeedbackSOM")),
            (200_000, 3, "MergeGrowingNeuralGas 100"),
            (100_000, 20, "MergeGrowingNeuralGas 400"),
            (5000, 3, "ReservoirClassifier 100"),
            (20_000, 20, "ReservoirClassifier 400"),
        ],
        "MergeSOM 225",
    ),
}
