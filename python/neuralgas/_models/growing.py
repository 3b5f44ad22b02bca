"""Growing Neural Gas."""

from dataclasses import KW_ONLY
from typing import Any

from numpy.typing import ArrayLike

from neuralgas._common.graph import Graph, to_networkx
from neuralgas._common.registry import estimator
from neuralgas._models import members
from neuralgas._models.vectors import VectorModel
from neuralgas._training.codebooks import Recipe
from neuralgas._training.growing import Growing


@estimator
class GrowingNeuralGas(VectorModel):
    """A graph of prototypes that grows until it has the shape of the data.

    A prototype is a point that stands for the rows nearest to it. Here each is a node of a
    graph. In each step, one row pulls its nearest node and that node's neighbors towards
    itself, and renews the edge between its two nearest nodes. Edges that are not renewed
    expire. Every so often, a new node is inserted where the error is largest.

    The defaults need no tuning. ``fit`` grows the net in the first half of its steps, lets it
    settle in the second, and then moves badly placed nodes. After ``partial_fit``, the nodes
    stand for all rows of the stream. Giving a rate, a period or an option of the error selects
    the published rule alone.

    Parameters
    ----------
    n_epochs : int
        The number of passes over the data in ``fit``. By default training takes about 400 steps
        for each node, rounded up to whole epochs, and a small table gets about a dozen epochs.
    max_edge_age : int
        An edge is deleted once it has aged for so many steps, and so is a node that this leaves
        without edges. The default is 200, or ``20 * max_nodes`` if all edges age.
    edge_aging : {"winner", "all"}
        Which edges age in a step: those of the nearest node, or all. With "all", a stream
        follows drift and forgets old rows.
    error : {"distance", "squared"}
        What a row adds to the error of its nearest node. Squares draw more nodes to outliers.
        The default is "distance", or "squared" with a ``utility_ratio``.
    split_decay : float
        The factor on the errors of the two nodes between which a new node is inserted.
    error_decay : float
        The factor on all errors after each row. By default errors fade over ``20 * max_nodes``
        rows, or over ``5 * max_nodes`` with a ``utility_ratio``.
    utility_ratio : float
        Turns on the variant GNG-U, for data that drifts; 10 is a good value. Before each
        insertion, the least useful node is removed if the largest error is more than this many
        times its utility.
    init : array-like of shape (n_nodes, n_features) or Graph
        The first nodes. A node that has no edge is linked to its nearest. By default the net
        starts from the first two distinct rows.

    See Also
    --------
    NeuralGas : A fixed number of prototypes, trained on all cores.
    PrototypeClustering : Clusters, and their number.

    References
    ----------
    - Fritzke, B. (1995). A growing neural gas network learns topologies.
    - Fritzke, B. (1997). A self-organizing network that can follow non-stationary
      distributions.

    Examples
    --------
    >>> import neuralgas as ng
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(5000, noise=0.03, random_state=0)
    >>> gas = ng.GrowingNeuralGas(random_state=0).fit(X)
    >>> gas.prototypes_.shape
    (100, 2)
    >>> len(set(gas.connected_components()))
    2
    """

    max_nodes: int | None = None
    _: KW_ONLY
    n_epochs: int | None = None
    insertion_period: int | None = None
    winner_rate: float | None = None
    neighbor_rate: float | None = None
    max_edge_age: int | None = None
    edge_aging: str = "winner"
    error: str | None = None
    split_decay: float = 0.5
    error_decay: float | None = None
    utility_ratio: float | None = None
    init: ArrayLike | Graph | None = None

    node_ids_ = members.node_ids_
    last_wins_ = members.last_wins_
    edge_ages_ = members.edge_ages_
    n_steps_ = members.n_steps_
    errors_ = members.faded(
        "errors",
        "ndarray of shape (n_nodes,): Each node's error. The next node goes beside the largest.",
    )
    utilities_ = members.faded(
        "utilities",
        "ndarray of shape (n_nodes,): With ``utility_ratio``, the error that each node saves.",
    )

    def to_networkx(self) -> Any:
        """Export the nodes and their edges as a graph of NetworkX.

        Returns
        -------
        networkx.Graph
            Each node has a ``prototype``, an ``id``, an ``error`` and a ``last_win``, and each
            edge has an ``age``.
        """
        codebook = self._snapshot()
        arrays = codebook.arrays
        errors = arrays["errors"] * arrays["error_scale"]
        nodes = {"id": arrays["node_ids"], "error": errors, "last_win": arrays["last_wins"]}
        nodes |= codebook.node_attributes()
        return to_networkx(len(codebook), arrays["edges"], nodes, {"age": arrays["edge_ages"]})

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
            edge_aging=self.edge_aging,
            error=self.error,
            utility_ratio=self.utility_ratio,
        )
        return self._recipe_of(method)
