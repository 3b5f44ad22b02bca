"""The dissimilarities that one run of epochs works on: all of them, or those to landmarks."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from neuralgas import _core
from neuralgas._common import blas
from neuralgas._common.types import Floats, Indices
from neuralgas._input.dissimilarities import Block, Source


class Problem(NamedTuple):
    block: Block
    items: Indices
    weights: Floats
    mean_square: float
    landmarks: Indices | None = None


def whole_problem(source: Source, weights: Floats) -> Problem:
    block = source.whole()
    survey = _core.check_dissimilarities(block, True)
    if survey.is_symmetric and not block.is_condensed and block.values.flags.c_contiguous:
        # Prediction reads a matrix by columns, so it is faster on the same values transposed.
        block = block._replace(values=block.values.T)
    return Problem(block, np.arange(len(source)), weights, survey.mean_square)


def landmark_problem(
    source: Source, weights: Floats, n_landmarks: int, random: np.random.Generator
) -> Problem:
    candidates = np.flatnonzero(weights)
    sample = random.choice(candidates, min(3 * n_landmarks, len(candidates)), replace=False)
    landmarks = np.sort(sample[:n_landmarks])
    columns, among = source.between(None, landmarks), source.among(sample)
    mean_square = _core.check_dissimilarities(columns, False).mean_square
    _core.check_dissimilarities(among, True)
    block = columns._replace(link=_link_matrix(columns.of_rows(sample), among))
    return Problem(block, np.arange(len(source)), weights, mean_square, landmarks)


def _link_matrix(columns: Block, among: Block) -> Floats:
    """The ``U`` for which ``C @ U @ C.T`` is closest to the squares among a sample of items.

    Were the sample just the landmarks, this would be Nystrom's pseudo-inverse. That explodes on
    data that is not Euclidean, where eigenvalues pass through zero. A larger sample keeps it tame,
    and gives the same result wherever the landmarks span the data.
    """
    # Below the cut, singular values are the rounding noise of the dissimilarities.
    cut = 1e-6 if columns.values.dtype == np.float32 else 1e-10
    with blas.single_threaded():
        inverse = np.linalg.pinv(columns.squares(), cut)
        link: Floats = inverse @ among.squares() @ inverse.T
    return (link + link.T) / 2


def least_euclidean_spread(problem: Problem) -> float:
    """The largest eigenvalue of the doubly centered matrix, which is 0 for Euclidean data."""
    n_items = len(problem.items)
    if n_items < 3 or problem.mean_square == 0:
        return 0.0

    # The shift keeps the eigenvalue away from 0, among the rounding noise of Euclidean data.
    def shifted(vector: Floats) -> Floats:
        product = problem.block.times(vector.ravel() - vector.mean()) / problem.mean_square
        centered: Floats = product - product.mean()
        return centered + vector.ravel()

    start = np.random.default_rng(0).normal(size=n_items)
    operator = LinearOperator((n_items, n_items), shifted, dtype=float)
    with blas.single_threaded():
        [largest] = eigsh(operator, k=1, which="LA", v0=start, tol=1e-3, return_eigenvectors=False)
    return max(float(largest) - 1, 0.0) * problem.mean_square
