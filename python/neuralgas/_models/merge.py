"""The Merge models: the context is a blend of the last winner's prototype and its context."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import ClassVar

from numpy.typing import ArrayLike

from neuralgas._common.graph import Graph
from neuralgas._common.parameters import Rule
from neuralgas._common.registry import estimator
from neuralgas._common.types import Annealed
from neuralgas._models import members, merge_members
from neuralgas._models.members import GAS_RULES, MAP_RULES
from neuralgas._models.merge_members import Merge
from neuralgas._models.sequences import SequenceModel
from neuralgas._settings.lattices import Lattice
from neuralgas._training.codebooks import Recipe
from neuralgas._training.fixed_size import FixedSize
from neuralgas._training.growing import Growing
from neuralgas._training.shapes import Gas, Map


@estimator
class MergeNeuralGas(SequenceModel):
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

    n_prototypes: int | None = None
    _: KW_ONLY
    input_weight: Annealed | str | None = None
    merge_weight: float = 0.5
    first_context: ArrayLike | None = None
    max_children: int | None = None
    radius: Annealed | None = None
    learning_rate: Annealed | None = None
    max_edge_age: Annealed | None = None
    init: ArrayLike | str | None = None

    _own_rules: ClassVar[dict[str, Rule]] = GAS_RULES | merge_members.RULES
    _takes_trees = True

    contexts_ = property(merge_members.contexts)
    input_weight_ = property(merge_members.input_weight)
    backtrack = merge_members.backtrack
    edge_ages_ = members.edge_ages_

    def _recipe(self) -> Recipe:
        method = FixedSize(
            shape=Gas(self.n_prototypes, starts=("sample", "k-means++")),
            init=self.init,
            n_epochs=self.n_epochs,
            radius=self.radius,
            learning_rate=self.learning_rate,
            schedule_rows=self.schedule_rows,
            max_edge_age=self.max_edge_age,
        )
        merge = Merge(self.input_weight, self.merge_weight, self.first_context, self.max_children)
        return Recipe(
            method, self.shuffle, recurrence=merge.recurrence, can_summarize=merge.is_steady
        )


@estimator
class MergeSOM(SequenceModel):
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

    lattice: Lattice | tuple[int, int] | None = None
    _: KW_ONLY
    input_weight: Annealed | str | None = None
    merge_weight: float = 0.5
    first_context: ArrayLike | None = None
    max_children: int | None = None
    radius: Annealed | None = None
    kernel: str = "gaussian"
    learning_rate: Annealed | None = None
    init: ArrayLike | str | None = None

    _own_rules: ClassVar[dict[str, Rule]] = MAP_RULES | merge_members.RULES
    _takes_trees = True

    contexts_ = property(merge_members.contexts)
    input_weight_ = property(merge_members.input_weight)
    backtrack = merge_members.backtrack
    lattice_ = members.lattice_
    winner_cells = members.winner_cells

    def _recipe(self) -> Recipe:
        method = FixedSize(
            shape=Map(self.lattice, self.kernel),
            init=self.init,
            n_epochs=self.n_epochs,
            radius=self.radius,
            learning_rate=self.learning_rate,
            schedule_rows=self.schedule_rows,
        )
        merge = Merge(self.input_weight, self.merge_weight, self.first_context, self.max_children)
        return Recipe(
            method, self.shuffle, recurrence=merge.recurrence, can_summarize=merge.is_steady
        )


@estimator
class MergeGrowingNeuralGas(SequenceModel):
    """A net for sequences and trees that grows (Andreakis, von Hoyningen-Huene and Beetz 2009).

    It measures as ``MergeNeuralGas`` does. A new node goes beside the one that wins most often.
    With a ``winner_rate``, ``partial_fit`` never stops adapting, which suits a stream that drifts.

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

    max_nodes: int | None = None
    _: KW_ONLY
    input_weight: Annealed | str | None = None
    merge_weight: float = 0.5
    first_context: ArrayLike | None = None
    max_children: int | None = None
    insertion_period: int | None = None
    winner_rate: float | None = None
    neighbor_rate: float | None = None
    max_edge_age: int | None = None
    split_decay: float = 0.5
    error_decay: float | None = None
    init: ArrayLike | Graph | None = None

    _own_rules: ClassVar[dict[str, Rule]] = merge_members.RULES
    _takes_trees = True

    contexts_ = property(merge_members.contexts)
    input_weight_ = property(merge_members.input_weight)
    backtrack = merge_members.backtrack
    node_ids_ = members.node_ids_
    last_wins_ = members.last_wins_
    edge_ages_ = members.edge_ages_
    n_steps_ = members.n_steps_
    wins_ = members.faded(
        "errors", "Each node's fading count of wins. The next node goes beside the largest."
    )

    def _recipe(self) -> Recipe:
        method = Growing(
            max_nodes=self.max_nodes,
            init=self.init,
            n_epochs=self.n_epochs,
            insertion_period=self.insertion_period,
            winner_rate=self.winner_rate,
            neighbor_rate=self.neighbor_rate,
            max_edge_age=self.max_edge_age,
            split_decay=self.split_decay,
            error_decay=self.error_decay,
            schedule_rows=self.schedule_rows,
        )
        merge = Merge(self.input_weight, self.merge_weight, self.first_context, self.max_children)
        return Recipe(
            method, self.shuffle, recurrence=merge.recurrence, can_summarize=merge.is_steady
        )
