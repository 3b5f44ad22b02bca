"""How Growing Neural Gas chooses the parameters that were left at None."""

import math

from neuralgas._types import Settings


def epochs_for(n_rows: int, n_features: int, max_nodes: int, insertion_period: int | None) -> int:
    """Enough for 400 steps a node. Small sets get more, as far as that costs next to nothing."""
    # Nodes beyond one for each row have nothing to learn, so they earn no more steps.
    n_nodes = min(max_nodes, n_rows)
    n_steps = max(400 * n_nodes, min(100_000, 500 * n_rows, 10**8 // n_features))
    # A period beyond the whole plan says that the net is not meant to grow.
    if insertion_period is not None and insertion_period < n_steps:
        n_steps = max(n_steps, 2 * insertion_period * n_nodes)
    return math.ceil(n_steps / n_rows)


def settings(given: Settings, max_nodes: int, n_steps: int | None = None) -> Settings:
    """Fill in the given settings for a fit of ``n_steps``, or for an endless stream."""
    growing_steps = None if n_steps is None else n_steps // 2
    defaults = {
        "max_nodes": max_nodes,
        "insertion_period": 50 if growing_steps is None else max(1, growing_steps // max_nodes),
        # When all edges age, only about max_edge_age of them can exist at once.
        "max_edge_age": 20 * max_nodes if given["edge_aging"] == "all" else 200,
        "error": "distance" if given["utility_ratio"] is None else "squared",
        # A node is only removed once its past utility has faded, so GNG-U must forget sooner.
        "error_decay": 1 - 1 / ((20 if given["utility_ratio"] is None else 5) * max_nodes),
    }
    chosen = given | {name: value for name, value in defaults.items() if given[name] is None}

    # High rates let a node that was inserted between two clusters reach one of them.
    if given["winner_rate"] is None and n_steps is not None:
        winner, neighbor, settling = (0.4, 0.01), (0.005, 1e-5), (growing_steps, n_steps * 9 // 10)
    else:
        rate = 0.05 if given["winner_rate"] is None else given["winner_rate"]
        winner, neighbor, settling = (rate, rate), (0.012 * rate, 0.012 * rate), (0, 0)
    if given["neighbor_rate"] is not None:
        neighbor = (given["neighbor_rate"], given["neighbor_rate"])
    return chosen | {"winner_rate": (*winner, *settling), "neighbor_rate": (*neighbor, *settling)}
