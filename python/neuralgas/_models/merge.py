"""The Merge models: the context is a blend of the last winner's prototype and its context."""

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
    """Neural Gas for sequences and trees, in which a frame's winner also depends on what came
    before.

    A frame holds the values of all channels at one time. Each prototype has a *context*, which
    is the past that it expects. Its squared distance is ``input_weight * |frame - prototype|^2
    + (1 - input_weight) * |past - context|^2``. The past is
    ``merge_weight * prototype + (1 - merge_weight) * context`` of the last frame's winner.

    Parameters
    ----------
    radius : float or (start, end)
        How far learning spreads, in ranks. By default it falls from 1 to 0.05 after a k-means++
        start, and from half the number of prototypes to 0.01 after any other.
    init : {"k-means++", "sample"} or array-like of shape (n_prototypes, n_features)
        The first prototypes. Their contexts start at ``first_context``. Unless this is an
        array, ``partial_fit`` starts from the first frames that differ in value or in context.

    See Also
    --------
    SequenceDetector : Alarms for a time series.
    SequenceClassifier : Classes of whole time series.
    MergeSOM : The same on a lattice.

    References
    ----------
    - Strickert, M. and Hammer, B. (2005). Merge SOM for temporal data.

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
    """A self-organizing map for sequences and trees, which measures as ``MergeNeuralGas`` does.

    Each unit has a prototype for the frame, and a *context* for the past that it expects. The
    past is a blend of the prototype and the context of the last frame's winner. A hyperbolic
    lattice has room for the many pasts that one symbol can have.

    See Also
    --------
    MergeNeuralGas : The same without a lattice, and the formula of the distance.

    References
    ----------
    - Strickert, M. and Hammer, B. (2005). Merge SOM for temporal data.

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
    """A growing net for sequences and trees, which measures as ``MergeNeuralGas`` does.

    Each node has a prototype for the frame, and a *context* for the past that it expects. A new
    node is inserted beside the one that wins most often. With a ``winner_rate``,
    ``partial_fit`` never stops adapting, which suits a stream that drifts.

    Parameters
    ----------
    n_epochs : int
        The number of passes over the sequences in ``fit``. By default training takes about 400
        steps for each node, rounded up to whole epochs, and small sets get more.
    max_edge_age : int
        An edge is deleted once its ends have won so many frames without renewing it. It is at
        least 1, and the default is 200.
    init : array-like of shape (n_nodes, n_features) or Graph
        The first nodes. By default the net starts from the first two frames that differ.
    split_decay : float
        The share of their wins that two nodes keep when a new node is inserted between them.
        The new node gets the rest.
    error_decay : float
        The factor on all counts of wins after each frame. By default they fade over
        ``20 * max_nodes`` frames.
    schedule_rows : int
        The number of frames over which ``partial_fit`` changes ``input_weight``. By default it
        is 200 for each node.

    See Also
    --------
    MergeNeuralGas : A fixed number of prototypes, and the formula of the distance.
    GrowingNeuralGas : The same for rows.

    References
    ----------
    - Andreakis, A., von Hoyningen-Huene, N. and Beetz, M. (2009). Incremental unsupervised time
      series analysis using merge growing neural gas.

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
        "errors",
        "ndarray of shape (n_nodes,): Each node's fading count of the frames that it has won.",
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
