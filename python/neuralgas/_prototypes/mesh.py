"""The triangles of a graph of prototypes."""

import numpy as np
from scipy import sparse

from neuralgas._common.graph import adjacency_matrix
from neuralgas._common.statistics import summarize
from neuralgas._common.types import Indices
from neuralgas._prototypes.protocol import Prototypes

_GAP = 2.5
"""An edge spans a gap if it is this many times as long as the median edge at either of its ends."""


def faces(prototypes: Prototypes) -> Indices:
    count, edges = len(prototypes), np.sort(prototypes.edges, axis=1)
    lengths = prototypes.edge_lengths(edges)
    medians = summarize(edges.ravel(), count, lengths.repeat(2), None, "median")
    edges = edges[lengths <= _GAP * medians[edges].min(axis=1, initial=np.inf)]
    higher = sparse.csr_array(sparse.triu(adjacency_matrix(count, edges)))
    sides, tips = (higher[edges[:, 0]] * higher[edges[:, 1]]).nonzero()
    return np.unique(np.column_stack([edges[sides], tips]), axis=0)
