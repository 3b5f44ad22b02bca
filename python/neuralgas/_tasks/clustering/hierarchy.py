"""The default method: a hierarchy of the cells, and what in it is noise."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from neuralgas import _core
from neuralgas._common.graph import connected_components
from neuralgas._common.registry import record
from neuralgas._common.statistics import summarize
from neuralgas._common.types import Doubles, Indices
from neuralgas._prototypes.paths import bridges, nearest_among
from neuralgas._prototypes.protocol import Prototypes

THIN = 6
"""A cell is noise if it is this many times less dense than the median of its cluster."""

SMALL = 0.05
"""So is a cluster with less than this share of the rows, if it is that much thinner twice over."""

FAR = 3
"""A row is noise if it is this many times further from its winner than the cell's spacing."""


_MOST_CUTS = 5


class Cut(NamedTuple):
    """A number of clusters, and how long the branches are that the dendrogram has at that count."""

    n_clusters: int
    strength: float


@record
class Hierarchy:
    masses: Doubles
    spacings: Doubles
    densities: Doubles
    merges: Indices
    """Pairs of cells, in the order in which they are joined."""
    levels: Doubles
    """The height of each merge in the dendrogram. They are positive, and rise strictly."""
    n_clusters: int
    """How many have clear borders."""

    @classmethod
    def of(cls, prototypes: Prototypes, cells: _core.Landscape) -> Self:
        masses, spacings = cells.masses, cells.spacings ** (1 / prototypes.distance_power)
        merges = cells.merges(bridges(prototypes, cells.contacts(), masses > 0).tolist())
        levels = merges.levels - merges.levels[:1] + 1e-9 * (1 + np.arange(len(merges.levels)))
        return cls(masses, spacings, cells.densities, merges.pairs, levels, merges.n_clear + 1)

    @classmethod
    def _restore(cls, **fields: Any) -> Self:
        self = cls(**fields)
        merges, n_cells = self.merges, np.count_nonzero(self.masses)
        by_cell = np.array([self.masses, self.spacings, self.densities])
        if not (
            merges.dtype == np.int64
            and merges.shape == (n_cells - 1, 2)
            and (by_cell.ndim, self.levels.shape) == (2, (n_cells - 1,))
            and np.isfinite(by_cell).all()
            and np.isin(merges, np.flatnonzero(self.masses > 0)).all()
            and 1 <= self.n_clusters <= n_cells
            and connected_components(len(self.masses), merges).max() == len(self.masses) - n_cells
        ):
            raise ValueError("The hierarchy of its clusters is damaged.")
        return self

    def linkage(self, prototypes: Prototypes) -> Doubles:
        """In SciPy's format. A prototype that wins no row joins the nearest that does at 0."""
        count, is_used = len(self.masses), self.masses > 0
        unused = np.column_stack([np.arange(count), nearest_among(prototypes, is_used)])[~is_used]
        sets, nodes = DisjointSet(range(count)), list(range(count))
        lines: list[tuple[float, ...]] = []
        levels = np.concatenate([np.zeros(len(unused)), self.levels])
        for (a, b), level in zip(np.vstack([unused, self.merges]).tolist(), levels, strict=True):
            children = sorted((nodes[sets[a]], nodes[sets[b]]))
            sets.merge(a, b)
            nodes[sets[a]] = count + len(lines)
            lines.append((*children, level, sets.subset_size(a)))
        return np.array(lines, np.float64).reshape(-1, 4)

    def cuts(self, n_clusters: int) -> list[Cut]:
        """The counts besides this one at which the dendrogram has its longest branches."""
        # Further down, the long branches are those of single stray cells.
        most = max(2 * self.n_clusters, math.isqrt(len(self.levels)), _MOST_CUTS)
        gaps = -np.diff(self.levels[::-1][:most])
        cuts = [
            Cut(int(place) + 2, float(gaps[place])) for place in np.argsort(-gaps, kind="stable")
        ]
        return [cut for cut in cuts if cut.n_clusters != n_clusters][:_MOST_CUTS]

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


@record
class Cells:
    """What a clustering knows of its prototypes, so that it can cut again without the rows."""

    hierarchy: Hierarchy | None
    """None if neither the default method nor ``mark_noise`` was asked for."""
    hits: NDArray[Any]
    winners: Any
    """The training rows' winners, nested like the rows. -1 stands for a row that is too far."""
    seed: int
    has_lost_clusterer: bool = False

    @property
    def tree(self) -> Hierarchy:
        if self.hierarchy is None:
            raise ValueError("clusterer or mark_noise has changed since fit. Fit again.")
        return self.hierarchy
