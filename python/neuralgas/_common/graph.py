"""Prototypes and the edges between them, as a plain value."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from neuralgas._common.registry import public
from neuralgas._common.types import Floats, Indices

NO_EDGES: Indices = np.zeros((0, 2), np.int64)


@public
@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A copy of a model's prototypes and edges. ``GrowingNeuralGas(init=graph)`` starts from it.

    Attributes
    ----------
    prototypes : ndarray of shape (n_prototypes, n_features)
    edges : ndarray of shape (n_edges, 2)
        Pairs of indices into ``prototypes``.
    """

    prototypes: Floats
    edges: Indices

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Graph)
            and np.array_equal(self.prototypes, other.prototypes)
            and np.array_equal(self.edges, other.edges)
        )

    def __repr__(self) -> str:
        return f"<Graph of {len(self.prototypes)} prototypes and {len(self.edges)} edges>"


def adjacency_matrix(n_nodes: int, edges: Indices) -> sparse.csr_array:
    # Much of scikit-learn refuses sparse matrices with 64-bit indices.
    starts, ends = np.concatenate([edges, edges[:, ::-1]]).astype(np.int32).T
    return sparse.csr_array((np.ones(len(starts)), (starts, ends)), shape=(n_nodes, n_nodes))


def connected_components(n_nodes: int, edges: Indices) -> Indices:
    _, components = csgraph.connected_components(adjacency_matrix(n_nodes, edges), directed=False)
    return np.asarray(components, dtype=np.int64)


def to_networkx(
    n_nodes: int, edges: Indices, node_attributes: dict[str, Any], edge_attributes: dict[str, Any]
) -> Any:
    try:
        import networkx as nx
    except ImportError as error:
        raise ImportError("to_networkx needs networkx: install the 'graph' extra.") from error

    exported = nx.Graph()
    exported.add_nodes_from(enumerate(_entries(node_attributes, n_nodes)))
    exported.add_edges_from(
        zip(*edges.T.tolist(), _entries(edge_attributes, len(edges)), strict=True)
    )
    return exported


def _entries(attributes: dict[str, Any], count: int) -> list[dict[str, Any]]:
    """Plain numbers where possible, which networkx's writers need."""
    entries: list[dict[str, Any]] = [{} for _ in range(count)]
    for name, values in attributes.items():
        for entry, value in zip(
            entries, values if values.ndim > 1 else values.tolist(), strict=True
        ):
            entry[name] = value
    return entries
