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

    Parameters
    ----------
    prototypes : ndarray of shape (n_prototypes, n_features)
        The place of each node.
    edges : ndarray of shape (n_edges, 2)
        Pairs of indices into ``prototypes``.

    See Also
    --------
    GrowingNeuralGas : Grows a graph.

    Examples
    --------
    >>> import neuralgas as ng
    >>> graph = ng.VectorQuantizer.from_prototypes([[0.0], [1.0]]).graph()
    >>> graph.edges.tolist()
    [[0, 1]]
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
    exported.node_attr_dict_factory = _Attributes
    exported.add_nodes_from(range(n_nodes))
    for name, values in node_attributes.items():
        for node, value in enumerate(values):
            exported.nodes[node].put(name, value)
    del exported.node_attr_dict_factory
    exported.add_edges_from(edges.tolist())
    for name, values in edge_attributes.items():
        by_edge = dict(zip(map(tuple, edges.tolist()), values.tolist(), strict=True))
        nx.set_edge_attributes(exported, by_edge, name)
    return exported


class _Attributes(dict[str, Any]):
    """Graph formats hold only scalars, so a vector is stored as ``name_0``, ``name_1`` and so on.

    Looking up ``name`` itself gives the whole array.
    """

    def put(self, name: str, value: Any) -> None:
        if value.ndim == 0:
            self[name] = value.item()
        else:
            vars(self)[name] = value
            self.update({f"{name}_{place}": x for place, x in enumerate(value.ravel().tolist())})

    def __missing__(self, name: str) -> Any:
        return vars(self)[name]

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or name in vars(self)

    def get(self, name: str, default: Any = None, /) -> Any:
        return self[name] if name in self else default  # noqa: SIM401
