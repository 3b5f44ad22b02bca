"""A gas or a map as the user describes it, and the defaults for what was left open."""

import math
from typing import NamedTuple, Self

from neuralgas._settings.lattices import Lattice, RectangularLattice
from neuralgas._settings.neighborhoods import LatticeKernel, Neighborhood, Ranks

STREAM_SIZE = 100

# The map jobs of ``make bench`` set these: they match the errors of fastersom and numbasom.
BATCH_START_RADIUS = 1 / 6.5
ONLINE_START_RADIUS = 1 / 10
"""A map that starts in order begins at ``radius = this * diameter``."""

END_RADII = (0.3, 0.5)
"""A batch map ends between these. On galaxies and weather fields the lower fits closely, and the
higher keeps the topographic error below 0.15. A wider one would undo the gain of more units."""

SMALL_SIDE, LARGE_SIDE = 3.5, 15.5
"""A map ends at the higher radius if its side is at most ``SMALL_SIDE`` or at least ``LARGE_SIDE``.
A small map is read as a table of types, so it must be in order. A large map has units to spare."""


WINNER_ALONE = 1 / math.log(1e4)
"""Below this radius, the weight of a gas's second rank is cut off."""


def size_for(n_rows: int) -> int:
    """The default number of prototypes in ``fit``."""
    return max(2, min(round(math.sqrt(2 * n_rows)), n_rows // 10, 2000))


class Gas(NamedTuple):
    n_prototypes: int | None
    starts: tuple[str, ...] = ("k-means++", "sample")
    """The names that ``init`` accepts. The first is the default of ``fit``."""

    def holding(self, given: tuple[int, ...]) -> Self:
        """The gas for prototypes that are given in an array of this shape, less the features."""
        return self._replace(n_prototypes=self.n_prototypes or math.prod(given))

    def continuing(self, present: Neighborhood) -> Self:
        return self.holding((present.n_prototypes,))

    def neighborhood(self, n_rows: int | None) -> Ranks:
        """None stands for a stream."""
        return Ranks(self.n_prototypes or (STREAM_SIZE if n_rows is None else size_for(n_rows)))

    def radius(self, n_rows: int | None, start: str, *, is_online: bool) -> tuple[float, float]:
        """A wide radius would only undo the spread that k-means++ has found."""
        if start == "k-means++":
            return 1, 0.05
        return self.neighborhood(n_rows).n_prototypes / 2, 0.01


class Map(NamedTuple):
    lattice: Lattice | tuple[int, ...] | None
    kernel: str
    winner: str = "kohonen"
    normalize_kernel: bool | None = None
    starts: tuple[str, ...] = ("pca", "sample")
    small_side: float = SMALL_SIDE
    """0 for dissimilarities, where a wider radius would draw a few medoids onto the same items."""

    def holding(self, given: tuple[int, ...]) -> Self:
        if self.lattice is None and len(given) != 2:
            raise ValueError("Pass the lattice that the prototypes in init belong to.")
        holding = self._replace(lattice=self.lattice or given)
        if len(given) == 2 and given != (wanted := holding.neighborhood(None).lattice.shape):
            raise ValueError(f"init is laid out as {given}, but the lattice as {wanted}.")
        return holding

    def continuing(self, present: Neighborhood) -> Self:
        return self._replace(lattice=self.lattice or present.lattice)

    def neighborhood(self, n_rows: int | None) -> LatticeKernel:
        side = 10 if n_rows is None else max(2, round(math.sqrt(5 * math.sqrt(n_rows))))
        lattice = self.lattice or (side, side)
        if not isinstance(lattice, Lattice):
            lattice = RectangularLattice(lattice[0], lattice[1])
        normalize = self.normalize_kernel
        is_normalized = self.winner == "heskes" if normalize is None else normalize
        return LatticeKernel(lattice, self.kernel, self.winner, is_normalized)

    def radius(self, n_rows: int | None, start: str, *, is_online: bool) -> tuple[float, float]:
        lattice = self.neighborhood(n_rows).lattice
        diameter = lattice.diameter
        side, (lowest, highest) = min(math.sqrt(lattice.n_units), diameter) or 1, END_RADII
        last = max(highest * min(max(self.small_side / side, side / LARGE_SIDE), 1), lowest)
        last = (0.5 if n_rows is None else 0.25) if is_online else last
        # A bubble spreads as widely as a Gaussian of half its radius.
        scale, first = 1 if self.kernel == "gaussian" else 2, diameter / 2
        # A flat map on the principal plane is in order already. Any other has yet to unfold.
        if start == "pca" and lattice._is_flat:
            first = scale * (ONLINE_START_RADIUS if is_online else BATCH_START_RADIUS) * diameter
        return max(first, 2 * scale * last), scale * last
