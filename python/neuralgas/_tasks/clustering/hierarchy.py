"""The default method: a hierarchy of the cells, and what in it is noise."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from neuralgas import _core
from neuralgas._common.graph import connected_components
from neuralgas._common.registry import record
from neuralgas._common.statistics import summarize
from neuralgas._common.types import Doubles, Indices
from neuralgas._input.rows import Rows
from neuralgas._prototypes.paths import bridges
from neuralgas._prototypes.protocol import Prototypes

NEAREST_PROTOTYPES = 16
MOST_ROWS_PER_CELL = 15
"""Beyond this, rows count for less. Otherwise enough of them would make any ripple a border."""

THIN = 6
"""A cell is noise if it is this many times less dense than the median of its cluster."""

SMALL = 0.05
"""So is a cluster with less than this share of the rows, if it is that much thinner twice over."""

FAR = 3
"""A row is noise if it is this many times further from its winner than the cell's spacing."""


@record
class Hierarchy:
    masses: Doubles
    spacings: Doubles
    densities: Doubles
    merges: Indices
    """Pairs of cells, in the order in which they are joined."""

    n_clusters: int
    """How many have clear borders."""

    @classmethod
    def of(cls, prototypes: Prototypes, rows: Rows) -> Self:
        count, power = len(prototypes), prototypes.distance_power
        nearest = prototypes.nearest(rows, min(NEAREST_PROTOTYPES, count))
        squares = np.power(nearest.distances, power, dtype=np.float64)
        weights = np.ones(len(squares)) if rows.weights is None else rows.weights
        weights = weights / weights.sum() * min(rows.n_weighted, MOST_ROWS_PER_CELL * count)
        cells = _core.Landscape(count, nearest.indices, squares, weights)
        masses, spacings, densities = np.array([cells.masses, cells.spacings, cells.densities])
        merges = cells.merges(bridges(prototypes, cells.contacts(), masses > 0).tolist())
        return cls(masses, spacings ** (1 / power), densities, merges.pairs, merges.n_clear + 1)

    def cut(self, n_clusters: int | None) -> Indices:
        """Each cell's cluster. One that wins no row is alone."""
        n_cells, wanted = len(self.merges) + 1, n_clusters or self.n_clusters
        if wanted > n_cells:
            raise ValueError(
                f"n_clusters is {wanted}, but only {n_cells} prototypes win a row. There may be "
                "too few distinct rows; otherwise pass a model with more prototypes."
            )
        return connected_components(len(self.masses), self.merges[: n_cells - wanted])

    def is_noise(self, labels: Indices, *, spares_clusters: bool) -> NDArray[np.bool_]:
        """Thin cells; and unless they are spared, whole clusters that are small and very thin."""

        def medians(groups: Indices) -> Doubles:
            by_group = summarize(groups, len(groups), self.densities, self.masses, "median")
            return by_group[groups]

        clusters = np.unique(labels, return_inverse=True)[1]
        levels = medians(clusters)
        is_noise: NDArray[np.bool_] = (self.densities < levels - np.log(THIN)) | (self.masses == 0)
        if not spares_clusters:
            is_small = np.bincount(clusters, self.masses)[clusters] < SMALL * self.masses.sum()
            is_noise |= is_small & (levels < medians(0 * clusters) - 2 * np.log(THIN))
        return is_noise
