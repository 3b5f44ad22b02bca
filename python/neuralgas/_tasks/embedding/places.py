"""Where the prototypes go, and where each row goes among them."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from neuralgas import _core
from neuralgas._common.statistics import summarize
from neuralgas._common.types import Doubles, Floats
from neuralgas._input.arrays import weights_or_ones
from neuralgas._input.rows import Rows
from neuralgas._prototypes.paths import nearest_among
from neuralgas._prototypes.protocol import Prototypes, Shares
from neuralgas._prototypes.unfolding import scaled
from neuralgas._tasks.codebook import NEAREST, Digest

_N_STEPS = 200
_N_LANDMARKS = 100
_PLACING_RANKS = 10
"""A row is placed among so many prototypes."""
_REACH = 3
"""A prototype pulls a row little if it lies more than so many typical edges from the winner."""
_MOST_LEAD = 1.5
"""The winner counts as at most so many times closer than the second nearest."""


def laid_out(digest: Digest, n_components: int, n_threads: int | None) -> tuple[Doubles, float]:
    """A point for each prototype, and the typical length of an edge between them."""
    prototypes, sample, nearest, stands_for = digest
    count = len(prototypes)
    counts = stands_for * (weights_or_ones(sample.weights, len(sample)) > 0)
    shares = Shares.tapering(nearest, _n_ranks(count, NEAREST), count)
    winners, others = shares.indices[:, :1], shares.indices[:, 1:]
    gifts = shares.closeness[:, 1:]
    gifts = gifts * (counts / gifts.sum(axis=1).clip(1e-300))[:, None]
    places = (np.broadcast_to(winners, others.shape).ravel(), others.ravel())
    given = sparse.csr_array((gifts.ravel(), places), shape=(count, count))
    links = sparse.triu(given + given.T, format="coo")
    edges, affinities = np.column_stack([links.row, links.col]).astype(np.int64), links.data

    masses = np.bincount(winners[:, 0], counts, count) + 1e-3 * counts.sum() / count
    masses /= masses.sum()
    landmarks = np.arange(0, count, -(-count // _N_LANDMARKS))
    squares = np.square(prototypes.distances_from(landmarks), dtype=np.float64)
    anchors = scaled(squares, landmarks, n_components).astype(np.float64)
    anchors -= np.average(anchors, axis=0, weights=masses)
    anchors /= np.sqrt(np.average(np.sum(anchors**2, axis=1), weights=masses)) or 1
    if len(edges) == 0:
        return anchors, 1.0
    affinities /= 2 * affinities.sum()
    points = _core.lay_out(anchors, masses, edges, affinities, _N_STEPS, n_threads)
    points = points[nearest_among(prototypes, np.bincount(edges.ravel(), minlength=count) > 0)]
    lengths = np.linalg.norm(np.subtract(*points[edges.T]), axis=1)
    [median] = summarize(np.zeros(len(edges), np.int64), 1, lengths, affinities, "median")
    return points, float(median) or 1.0


def _n_ranks(n_prototypes: int, most: int) -> int:
    """In a small model, the usual number of nearest prototypes would reach into other clusters."""
    return min(most, max(n_prototypes // 4, 4), n_prototypes)


def placed(prototypes: Prototypes, rows: Rows, points: Doubles, edge_length: float) -> Any:
    """Each row's place among the points of its nearest prototypes."""
    dtype = prototypes.distance_dtype(rows) if rows.is_table else np.float64
    job = prototypes.job(rows, _in_blocks, points.astype(dtype), _REACH * edge_length)
    return rows.by_row(job, points.shape[1], dtype)


def _in_blocks(points: Floats, reach: float, prototypes: Prototypes, chunk: Rows) -> Floats:
    place = partial(_among_nearest, points.T.copy(), reach, prototypes)
    return np.asarray(chunk.by_blocks(lambda block: place(block).astype(points.dtype)))


def _among_nearest(axes: Floats, reach: float, prototypes: Prototypes, rows: Rows) -> Floats:
    """The mean of the points by the row's shares, without those that lie far from its winner's.

    The plain mean of two distant points would put the row on a line between two clusters.
    """
    count = len(prototypes)
    n_ranks = _n_ranks(count, _PLACING_RANKS)
    shares = Shares.tapering(prototypes.nearest(rows, n_ranks), n_ranks, count)
    corners = axes[:, shares.indices]
    squares = np.sum((corners - corners[..., :1]) ** 2, axis=0)
    # A prototype lies very near to the few rows that made it. They must not all land on it.
    second = shares.closeness[:, :2].min(axis=1, keepdims=True)
    closeness = np.minimum(shares.closeness, _MOST_LEAD * second)
    pulls = (closeness / (1 + squares / reach**2)) ** 2
    return np.asarray((np.einsum("aij,ij->ai", corners, pulls) / pulls.sum(axis=1)).T)
