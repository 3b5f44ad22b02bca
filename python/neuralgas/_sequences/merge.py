"""The Merge models: the context is a blend of the last winner's prototype and its context."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from neuralgas._graph import Graph
from neuralgas._lattices import Lattice
from neuralgas._parameters import NONE, SHARE, Rule, annealed, as_pair, integer, one_of
from neuralgas._sequences.base import SequenceModel
from neuralgas._sequences.maps import SequenceMap
from neuralgas._types import Annealed, Floats, Indices, Seed, Settings
from neuralgas._vectors.gas import Gas
from neuralgas._vectors.growing import GrowingModel

DEFAULT_INPUT_WEIGHT = (0.99, 0.8)
_RULES = {"input_weight": annealed(SHARE) | one_of("entropy") | NONE}


class MergeModel(SequenceModel):
    input_weight: Annealed | str | None
    merge_weight: float
    first_context: ArrayLike | None

    _takes_trees = True

    @property
    def contexts_(self) -> Floats:
        """The past that each unit expects, of shape (n_prototypes, n_features).

        With several children to a vertex, the shape is (n_prototypes, n_slots, n_features).
        """
        self._fitted()
        slots = range(self._settings["max_children"])
        return self._by_slot([self._read(f"contexts_{slot}") for slot in slots])

    @property
    def input_weight_(self) -> float:
        """The input's present share of the distance, which queries use."""
        return float(self._read("weights")[0])

    def backtrack(self, unit: int, max_length: int = 50) -> Indices:
        """The units that lead up to this one, oldest first and ending with itself.

        Their ``prototypes_`` are the sequence that the unit stands for. Each is the unit that
        leaves the context nearest to the next one's. The chain ends where the start of a sequence
        is nearer than any unit, before a unit comes a second time, or at ``max_length``.
        After ``fit``, units that won no frame are passed over, since their contexts mean nothing.
        """
        integer(0, len(self._fitted()) - 1).check("unit", unit)
        integer(1).check("max_length", max_length)
        contexts, weight = self.contexts_, self._settings["merge_weight"]
        if contexts.ndim > 2:
            raise ValueError("backtrack follows sequences, but this model has learned trees.")
        left = weight * self.prototypes_ + (1 - weight) * contexts
        pasts, chain = np.vstack([self._settings["first_context"], left]), [unit]
        if hasattr(self, "labels_"):
            winners = np.concatenate(self.labels_) if self.labels_[0].ndim else self.labels_
            pasts[1:][np.bincount(winners, minlength=len(left)) == 0] = np.inf
        while len(chain) < max_length:
            before = int(np.square(pasts - contexts[chain[-1]]).sum(axis=1).argmin()) - 1
            if before < 0 or before in chain:
                break
            chain.append(before)
        return np.array(chain[::-1], dtype=np.int64)

    def _context_settings(self, settings: Settings) -> Settings:
        weight = DEFAULT_INPUT_WEIGHT if self.input_weight is None else self.input_weight
        last = max(settings["schedule_rows"] - 1, 0)
        return {
            "context": "merge",
            "merge_weight": self.merge_weight,
            "first_context": self._first_context(settings),
            "input_weight": weight if isinstance(weight, str) else (*as_pair(weight), 0, last),
        }

    def _first_context(self, settings: Settings) -> list[float]:
        given = settings["center"] if self.first_context is None else self.first_context
        try:
            return list(map(float, np.broadcast_to(given, self.n_features_in_)))
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"first_context must be a number, or one for each of the {self.n_features_in_} "
                f"features, not {given!r}."
            ) from error

    def _points(self) -> Floats:
        contexts, share = self.contexts_, self.input_weight_
        context_share = (1 - share) / self._settings["max_children"]
        flat = contexts.reshape(len(contexts), -1)
        return np.hstack([share**0.5 * self.prototypes_, context_share**0.5 * flat])

    def _node_attributes(self) -> dict[str, Any]:
        return super()._node_attributes() | {"context": self.contexts_}


class MergeNeuralGas(MergeModel, Gas):
    """Neural Gas for sequences and trees (Strickert and Hammer 2005).

    Each unit has a prototype for the frame and a context for what came before it. Its squared
    distance is ``input_weight * |frame - prototype|^2 + (1 - input_weight) * |past - context|^2``,
    where ``past = merge_weight * prototype + (1 - merge_weight) * context`` of the last winner.

    Parameters
    ----------
    n_prototypes : int, optional
        By default ``sqrt(2 * n_frames)``, as for ``NeuralGas``.
    input_weight : float, (start, end) or "entropy", optional
        From 0 to 1; 1 switches the context off. A pair changes linearly, and should start near 1,
        since contexts mean nothing until the prototypes have settled. "entropy" lowers it while
        fewer and fewer units win, and raises it otherwise. By default 0.99 falling to 0.8.
    merge_weight : float
        From 0 to 1. The lower it is, the further back and the more blurred the memory.
    first_context : float or array-like of shape (n_features,), optional
        The past of a sequence's first frame. By default the mean frame in ``fit``, and the first
        frame ever in ``partial_fit``.
    max_children : int, optional
        For trees: the most children that a vertex may have. By default as many as in the first
        call. Each slot has a context, and they share the weight that the input leaves.
    n_epochs : int, optional
        By default enough for 200 frames a prototype.
    radius, learning_rate, schedule_rows, max_edge_age
        As for ``NeuralGas`` in online mode, with frames for rows.
    init : {"k-means++", "sample"} or array-like of shape (n_prototypes, n_features), optional
        Contexts start at ``first_context``. Without ``init``, ``partial_fit`` takes the first
        frames that differ in value or context.
    shuffle : bool
        Whether each epoch of ``fit`` takes the sequences in a new order. Frames keep theirs.
    missing, random_state, n_threads, verbose, callback
        As for ``GrowingNeuralGas``.

    Attributes
    ----------
    labels_ : nested like X
        The winners of the frames given to ``fit``. ``partial_fit`` drops it.
    n_epochs_, history_
        As for ``NeuralGas``.

    Examples
    --------
    >>> import neuralgas as ng
    >>> stream = [[0.0], [1.0], [0.0], [-1.0]] * 200
    >>> gas = ng.MergeNeuralGas(8, random_state=0).fit(stream)
    >>> len(set(gas.labels_[-4:]))  # the two zeros differ in what came before
    4
    """

    _own_rules: ClassVar[dict[str, Rule]] = Gas._own_rules | _RULES
    _start_methods = ("sample", "k-means++")

    def __init__(
        self,
        n_prototypes: int | None = None,
        *,
        input_weight: Annealed | str | None = None,
        merge_weight: float = 0.5,
        first_context: ArrayLike | None = None,
        max_children: int | None = None,
        n_epochs: int | None = None,
        radius: Annealed | None = None,
        learning_rate: Annealed | None = None,
        schedule_rows: int | None = None,
        max_edge_age: Annealed | None = None,
        init: ArrayLike | str | None = None,
        missing: str = "raise",
        shuffle: bool = True,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
        callback: Callable[[Any], object] | None = None,
    ) -> None:
        self._keep(locals())


class MergeSOM(MergeModel, SequenceMap):
    """A map for sequences and trees: ``MergeNeuralGas`` on a lattice (Strickert and Hammer 2005).

    Parameters
    ----------
    lattice : Lattice or (rows, cols), optional
        As for ``SelfOrganizingMap``. A hyperbolic one has room for the many pasts of a symbol.
    input_weight, merge_weight, first_context, max_children
        As for ``MergeNeuralGas``.
    n_epochs, radius, kernel, learning_rate, schedule_rows, init
        As for ``SelfOrganizingMap`` in online mode, with frames for rows.
    missing, shuffle, random_state, n_threads, verbose, callback
        As for ``MergeNeuralGas``.

    Examples
    --------
    >>> import neuralgas as ng
    >>> words = ng.SymbolEncoder().fit_transform(ng.sequences.reber_words(200, random_state=0))
    >>> ng.MergeSOM(ng.HyperbolicLattice(3), random_state=0).fit(words).contexts_.shape
    (85, 7)
    """

    _own_rules: ClassVar[dict[str, Rule]] = SequenceMap._own_rules | _RULES

    def __init__(
        self,
        lattice: Lattice | tuple[int, int] | None = None,
        *,
        input_weight: Annealed | str | None = None,
        merge_weight: float = 0.5,
        first_context: ArrayLike | None = None,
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


class MergeGrowingNeuralGas(MergeModel, GrowingModel):
    """A net for sequences and trees that grows (Andreakis, von Hoyningen-Huene and Beetz 2009).

    It measures as ``MergeNeuralGas`` does. A new node goes beside the one that wins most often.
    With ``partial_fit`` it never stops adapting, so it suits a stream that drifts.

    Parameters
    ----------
    max_nodes, n_epochs, insertion_period, winner_rate, neighbor_rate, max_edge_age, init
        As for ``GrowingNeuralGas``, with frames for rows. ``max_edge_age`` is at least 1.
    input_weight, merge_weight, first_context, max_children
        As for ``MergeNeuralGas``.
    split_decay : float
        The share of their wins that two nodes keep when a new one goes between them and takes
        the rest.
    error_decay : float, optional
        Multiplies all wins after each frame. By default they fade over ``20 * max_nodes`` frames.
    schedule_rows : int, optional
        The frames over which ``partial_fit`` changes ``input_weight``. By default 200 a node.
    missing, shuffle, random_state, n_threads, verbose, callback
        As for ``MergeNeuralGas``.

    Examples
    --------
    >>> import neuralgas as ng
    >>> series = ng.sequences.mackey_glass(5000)
    >>> len(ng.MergeGrowingNeuralGas(50).partial_fit(series).node_ids_)
    50
    """

    schedule_rows: int | None
    edge_aging, error, utility_ratio = "winner", None, None

    _own_rules: ClassVar[dict[str, Rule]] = _RULES

    def __init__(
        self,
        max_nodes: int | None = None,
        *,
        input_weight: Annealed | str | None = None,
        merge_weight: float = 0.5,
        first_context: ArrayLike | None = None,
        max_children: int | None = None,
        n_epochs: int | None = None,
        insertion_period: int | None = None,
        winner_rate: float | None = None,
        neighbor_rate: float | None = None,
        max_edge_age: int | None = None,
        split_decay: float = 0.5,
        error_decay: float | None = None,
        schedule_rows: int | None = None,
        init: ArrayLike | Graph | None = None,
        missing: str = "raise",
        shuffle: bool = True,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
        callback: Callable[[Any], object] | None = None,
    ) -> None:
        self._keep(locals())

    @property
    def wins_(self) -> Floats:
        """Each node's fading count of wins. The next node goes beside the largest."""
        return self._decayed("errors")

    def _completed(self, settings: Settings) -> Settings:
        stream_length = self.schedule_rows or 200 * settings["max_nodes"]
        return super()._completed({"schedule_rows": stream_length} | settings)

    def _stream_settings(self) -> Settings:
        n_steps = self._schedule_rows(self.schedule_rows)
        return super()._stream_settings() | {"schedule_rows": n_steps}
