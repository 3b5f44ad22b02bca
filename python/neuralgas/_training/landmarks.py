"""Keeps a fit with landmarks in linear memory, however many items and prototypes there are.

Ranking all prototypes for all items takes tables of items by prototypes. Where those would be
large, the radius is annealed on a sample, and epochs that need only winners follow on all items.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from neuralgas import _core
from neuralgas._common import blas
from neuralgas._common.types import Floats, Indices
from neuralgas._input.dissimilarities import Block
from neuralgas._input.rows import VALUES_PER_CHUNK
from neuralgas._prototypes.mixtures import Membership, Mixtures
from neuralgas._training.problems import Problem

MOST_COEFFICIENTS = 2**23
LEAST_ITEMS_PER_PROTOTYPE = 4
EPOCHS_ON_ALL = 5


def subproblem(
    problem: Problem, count: int, init: Any, random: np.random.Generator
) -> tuple[Problem, Any]:
    """The problem or a sample of it, and ``init`` in terms of the items of that."""
    size = max(MOST_COEFFICIENTS // count, LEAST_ITEMS_PER_PROTOTYPE * count)
    candidates = np.flatnonzero(problem.weights)
    if len(problem.items) <= size:
        return problem, init
    items = np.sort(random.choice(candidates, min(size, len(candidates)), replace=False))
    if (given := np.asarray(init)).dtype.kind in "iu" and np.isin(given, problem.items).all():
        items = np.union1d(items, given)
        init = np.searchsorted(items, given)
    block = problem.block.of_rows(items)
    return problem._replace(block=block, items=items, weights=problem.weights[items]), init


def refined(mixtures: Mixtures, problem: Problem) -> Mixtures:
    """The prototypes after batch epochs on all items, at the final radius."""
    count, block, link = len(mixtures), problem.block, np.asarray(problem.block.link)
    kernel = _core.kernel_matrix(mixtures.neighborhood, mixtures.final_radius)
    kernel = np.eye(count) if kernel is None else kernel.T
    for _ in range(EPOCHS_ON_ALL):
        nearest = mixtures.predictor(of_all_items=False).nearest(block, 1, True, True)
        winners, weights = nearest.indices[:, 0], problem.weights
        masses = np.bincount(winners, weights, count)
        with blas.single_threaded():
            if not (totals := kernel @ masses).all():
                break  # a prototype that no item reaches has no mean
            table = kernel / totals[:, None]
            means = table @ _cell_sums(block, winners, weights, count)
            mixing = means @ link
            # The spread adds to the squared dissimilarity of each pair of different items.
            products = mixing @ means.T
            if mixtures.spread:
                overlaps = table * np.bincount(winners, weights**2, count) @ table.T
                products += mixtures.spread * (1 - overlaps)
        variances = products.diagonal() / 2
        between = (products + products.T) / 2 - variances - variances[:, None]
        order = np.lexsort((np.where(weights > 0, nearest.distances[:, 0], np.inf), winners))
        cells, firsts = np.unique(winners[order], return_index=True)
        exemplars = mixtures.exemplars.copy()
        exemplars[cells] = order[firsts]
        mixtures = replace(
            mixtures,
            mixing=mixing,
            offsets=variances - mixtures.spread,
            between=between,
            exemplars=exemplars,
            landmark_coefficients=Membership(winners, weights, table),
            predictors={},
        )
    return mixtures


def _cell_sums(block: Block, winners: Indices, weights: Floats, count: int) -> Floats:
    """For each prototype, the weighted sum of its items' squares to the landmarks."""
    sums = np.zeros((count, block.values.shape[1]))
    for items in np.array_split(np.arange(len(winners)), 1 + block.values.size // VALUES_PER_CHUNK):
        cells = sparse.csc_array(
            (weights[items], winners[items], np.arange(len(items) + 1)), shape=(count, len(items))
        )
        sums += cells @ block.of_rows(items).squares()
    return sums
