"""The recursive maps other than Merge SOM. Each is a context rule on an online map."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuralgas._lattices import HexagonalLattice, HyperbolicLattice, Lattice
from neuralgas._sequences.base import SequenceModel
from neuralgas._types import Annealed, Floats, Seed, Settings
from neuralgas._vectors.som import Map


class SequenceMap(SequenceModel, Map):
    winner, normalize_kernel = "kohonen", False


class _LeakyMap(SequenceMap):
    leak: float

    _context: str

    def __init__(
        self,
        lattice: Lattice | tuple[int, int] | None = None,
        *,
        leak: float = 0.5,
        n_epochs: int | None = None,
        radius: Annealed | None = None,
        kernel: str = "gaussian",
        learning_rate: Annealed | None = None,
        schedule_rows: int | None = None,
        init: ArrayLike | str | None = None,
        missing: str = "raise",
        shuffle: bool = True,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
        callback: Callable[[Any], object] | None = None,
    ) -> None:
        self._keep(locals())

    def _context_settings(self, settings: Settings) -> Settings:
        return {"context": self._context, "leak": self.leak, "weights": (1, 0)}


class TemporalKohonenMap(_LeakyMap):
    """A map whose units add up their squared distances over time (Chappell and Taylor 1993).

    A unit's squared distance is ``|frame - prototype|^2 + leak * its last``, and prototypes move
    towards the frame. The winner is nearest to a leaky mean of the frames, so this smooths noise
    but confuses sequences that have the same mean.

    Parameters
    ----------
    lattice : Lattice or (rows, cols), optional
    leak : float
        From 0 to below 1: the share of the past that each step keeps. 0 gives a plain map.
    n_epochs, radius, kernel, learning_rate, schedule_rows, init
    missing, shuffle, random_state, n_threads, verbose, callback
        As for ``MergeSOM``.

    Examples
    --------
    >>> import neuralgas as ng
    >>> series = ng.sequences.mackey_glass(1000)
    >>> ng.TemporalKohonenMap((5, 5), random_state=0).fit(series).labels_.shape
    (1000,)
    """

    _context = "temporal"


class RecurrentSOM(_LeakyMap):
    """A map whose units average their gaps over time (Koskela, Varsta and Heikkonen 1998).

    A unit's gap is ``(1 - leak) * (frame - prototype) + leak * its last``. The shortest wins, and
    prototypes move along their gaps. It picks winners as ``TemporalKohonenMap`` does, but its
    prototypes learn the leaky means that they are compared with.

    Parameters
    ----------
    lattice : Lattice or (rows, cols), optional
    leak : float
        From 0 to below 1: the share of the past that each step keeps. 0 gives a plain map.
    n_epochs, radius, kernel, learning_rate, schedule_rows, init
    missing, shuffle, random_state, n_threads, verbose, callback
        As for ``MergeSOM``.

    Examples
    --------
    >>> import neuralgas as ng
    >>> series = ng.sequences.mackey_glass(1000)
    >>> ng.RecurrentSOM((5, 5), random_state=0).fit(series).labels_.shape
    (1000,)
    """

    _context = "recurrent"


class _WeightedMap(SequenceMap):
    """The input and the context are in different units, so each has a weight of its own."""

    input_weight: float | None
    context_weight: float | None

    @abstractmethod
    def _rule(self, settings: Settings) -> tuple[Settings, float]:
        """The rule's settings, and the default ``context_weight``."""

    @property
    def contexts_(self) -> Floats:
        """The past that each unit expects, with a value for every unit: (n_units, n_units)."""
        return self._read("contexts_0")

    def _input_scale(self, settings: Settings) -> Any:
        """In a stream the default is None, which has the core follow the variance."""
        variance = settings["variance"]
        return variance and 1 / variance if self.input_weight is None else self.input_weight

    def _context_settings(self, settings: Settings) -> Settings:
        rule, default = self._rule(settings)
        weight = default if self.context_weight is None else self.context_weight
        return rule | {"weights": (self._input_scale(settings), weight)}


class RecursiveSOM(_WeightedMap):
    """A map whose context is its own last activity (Voegtlin 2002).

    A unit's squared distance is ``input_weight * |frame - prototype|^2 + context_weight * |past -
    context|^2``, where the past holds ``exp(-squared distance)`` of every unit at the last frame.
    Time and memory grow with the square of the units, of which there can be 11,585.

    Parameters
    ----------
    lattice : Lattice or (rows, cols), optional
    input_weight : float, optional
        By default 1 over the total variance of the frames; in a stream, of those so far.
    context_weight : float, optional
        By default 8 over the number of units. Too much makes the map unstable.
    n_epochs, radius, kernel, learning_rate, schedule_rows, init
    missing, shuffle, random_state, n_threads, verbose, callback
        As for ``MergeSOM``.

    Examples
    --------
    >>> import neuralgas as ng
    >>> series = ng.sequences.mackey_glass(1000)
    >>> ng.RecursiveSOM((5, 5), random_state=0).fit(series).contexts_.shape
    (25, 25)
    """

    def __init__(
        self,
        lattice: Lattice | tuple[int, int] | None = None,
        *,
        input_weight: float | None = None,
        context_weight: float | None = None,
        n_epochs: int | None = None,
        radius: Annealed | None = None,
        kernel: str = "gaussian",
        learning_rate: Annealed | None = None,
        schedule_rows: int | None = None,
        init: ArrayLike | str | None = None,
        missing: str = "raise",
        shuffle: bool = True,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
        callback: Callable[[Any], object] | None = None,
    ) -> None:
        self._keep(locals())

    def _rule(self, settings: Settings) -> tuple[Settings, float]:
        return {"context": "recursive"}, 8 / settings["n_prototypes"]


class FeedbackSOM(_WeightedMap):
    """A map whose context is a leaky sum of its responses (Horio and Yamakawa 2001).

    It measures as ``RecursiveSOM`` does, and has the same limit. The past holds, for every unit,
    ``input_weight * |last frame - prototype|^2 + leak * the past before``.

    Parameters
    ----------
    lattice : Lattice or (rows, cols), optional
    input_weight : float, optional
        As for ``RecursiveSOM``.
    context_weight : float, optional
        By default ``0.2 * (1 - leak)^2`` over the number of units.
    leak : float
        From 0 to below 1: the share of the past that each step keeps.
    n_epochs, radius, kernel, learning_rate, schedule_rows, init
    missing, shuffle, random_state, n_threads, verbose, callback
        As for ``MergeSOM``.

    Examples
    --------
    >>> import neuralgas as ng
    >>> series = ng.sequences.mackey_glass(1000)
    >>> ng.FeedbackSOM((5, 5), random_state=0).fit(series).contexts_.shape
    (25, 25)
    """

    leak: float

    def __init__(
        self,
        lattice: Lattice | tuple[int, int] | None = None,
        *,
        input_weight: float | None = None,
        context_weight: float | None = None,
        leak: float = 0.5,
        n_epochs: int | None = None,
        radius: Annealed | None = None,
        kernel: str = "gaussian",
        learning_rate: Annealed | None = None,
        schedule_rows: int | None = None,
        init: ArrayLike | str | None = None,
        missing: str = "raise",
        shuffle: bool = True,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
        callback: Callable[[Any], object] | None = None,
    ) -> None:
        self._keep(locals())

    def _rule(self, settings: Settings) -> tuple[Settings, float]:
        weight = 0.2 * (1 - self.leak) ** 2 / settings["n_prototypes"]
        return {"context": "feedback", "leak": self.leak}, weight


class StructuredSOM(_WeightedMap):
    """A map whose context is the last winner's place (Hagenbuchner, Sperduti and Tsoi 2003).

    It takes sequences and trees. A unit's squared distance is ``input_weight * |frame -
    prototype|^2`` plus ``context_weight`` times the mean, over the slots, of the squared lattice
    distance from the child's winner to the unit's context. That is measured in diameters, along
    the torus or the hyperbolic plane if need be. An absent child is one diameter off the lattice.

    Parameters
    ----------
    lattice : Lattice or (rows, cols), optional
    input_weight : float, optional
        As for ``RecursiveSOM``.
    context_weight : float, optional
        By default 2.
    max_children : int, optional
        As for ``MergeNeuralGas``.
    n_epochs, radius, kernel, learning_rate, schedule_rows, init
    missing, shuffle, random_state, n_threads, verbose, callback
        As for ``MergeSOM``.

    Examples
    --------
    >>> import neuralgas as ng
    >>> series = ng.sequences.mackey_glass(1000)
    >>> ng.StructuredSOM((5, 5), random_state=0).fit(series).contexts_.shape
    (25, 2)
    """

    _takes_trees = True

    def __init__(
        self,
        lattice: Lattice | tuple[int, int] | None = None,
        *,
        input_weight: float | None = None,
        context_weight: float | None = None,
        max_children: int | None = None,
        n_epochs: int | None = None,
        radius: Annealed | None = None,
        kernel: str = "gaussian",
        learning_rate: Annealed | None = None,
        schedule_rows: int | None = None,
        init: ArrayLike | str | None = None,
        missing: str = "raise",
        shuffle: bool = True,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
        callback: Callable[[Any], object] | None = None,
    ) -> None:
        self._keep(locals())

    @property
    def contexts_(self) -> Floats:
        """Where each unit expects the last winner, in the frame of ``lattice_.positions``.

        The shape is (n_units, 2), or (n_units, n_slots, 2) with several children to a vertex.
        """
        places, lattice = self._read("places")[:, :2].transpose(0, 2, 1), self.lattice_
        if not isinstance(lattice, HyperbolicLattice) and lattice.toroidal:  # type: ignore[attr-defined]
            places = places % lattice.shape[::-1]
        row_spacing = np.sqrt(0.75) if isinstance(lattice, HexagonalLattice) else 1
        return self._by_slot(places * (1, row_spacing))

    @property
    def vacancies_(self) -> Floats:
        """From 0 to 1, how firmly each unit expects no child, or no frame before its own."""
        return self._by_slot(self._read("places")[:, 2])

    def _rule(self, settings: Settings) -> tuple[Settings, float]:
        return {"context": "structured", "diameter": max(settings["lattice"].diameter, 1)}, 2
