"""Growing Neural Gas."""

from __future__ import annotations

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
    """A graph of prototypes that grows until it has the shape of the data (Fritzke 1995).

    Each row is one step. It pulls the nearest node and that node's neighbors towards itself, and
    renews the edge between its two nearest nodes. Edges that are not renewed expire. Every so
    often a new node goes where the error is largest.

    The defaults need no tuning. ``fit`` grows the net in the first half of its steps and lets it
    settle in the second. It then moves badly placed nodes. ``partial_fit`` stands for all rows that
    it has seen. Giving a rate, a period or an option of the error selects the published rule alone.

    Parameters
    ----------
    max_nodes : int, optional
        The size to which the net grows. By default ``fit`` takes ``sqrt(2 * n_rows)``, but at most
        a tenth of the rows and at most 2,000; ``partial_fit`` takes 100.
    n_epochs : int, optional
        Passes over the data in ``fit``. By default enough to fill the net and settle it.
    insertion_period : int, optional
        Rows between two insertions. By default ``fit`` spreads them over half of its steps, and
        ``partial_fit`` takes 50.
    winner_rate : float, optional
        The share of the way to a row that the nearest node moves. By default 0.4 falling to 0.01
        in ``fit``, where only the ratios of sample weights then matter, and 0.05 in
        ``partial_fit``.
    neighbor_rate : float, optional
        The same for the winner's neighbors. By default 1.2% of ``winner_rate``, and less as the
        net settles.
    max_edge_age : int, optional
        Older edges are deleted, and so are the nodes that this leaves alone. By default 200, or
        ``20 * max_nodes`` if all edges age.
    edge_aging : {"winner", "all"}
        Which edges age in a step. With "all", a stream follows drift and forgets.
    error : {"distance", "squared"}, optional
        What a win adds to a node's error. Squares draw more nodes to outliers. By default
        "distance", or "squared" with a ``utility_ratio``.
    split_decay : float
        Multiplies the errors of the two nodes between which a new one goes.
    error_decay : float, optional
        Multiplies all errors after each row. By default they fade over ``20 * max_nodes`` rows,
        or ``5 * max_nodes`` with a ``utility_ratio``.
    utility_ratio : float, optional
        Turns on GNG-U, for data that drifts; 10 is a good value. Before each insertion, the least
        useful node is removed if the largest error is more than this many times its utility.
    init : array-like of shape (n_nodes, n_features) or Graph, optional
        Where to start. A node that has no edge is linked to its nearest. By default the first two
        distinct rows.
    metric : {"euclidean", "cosine", "correlation", "manhattan"}
    feature_weights : array-like of shape (n_features,), optional
        Each multiplies its feature's term of the distance. A feature of weight 0 decides no winner,
        but the prototypes still learn it. Prototypes stay in the units of the data.
    missing : {"raise", "ignore"}
        With "ignore", NaN marks a missing value.
    shuffle : bool
        Whether each epoch of ``fit`` takes the rows in a new random order.
    random_state : int or NumPy generator, optional
    n_threads : int, optional
        For checking rows and answering queries; the steps follow one another. By default all
        cores, or ``OMP_NUM_THREADS``.
    verbose : bool
        Whether to draw a progress bar.
    callback : callable, optional
        Called with the model after each epoch and each ``partial_fit``. True stops ``fit``.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        The winners of the rows given to ``fit``. ``partial_fit`` drops it.
    n_epochs_ : int
        The epochs that ``fit`` ran.
    history_ : dict of lists
        For each epoch: ``"n_nodes"`` at its end, and the mean ``"quantization_error"`` and
        ``"squared_error"`` that its rows met.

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
        "errors", "Each node's accumulated error. The next node goes beside the largest."
    )
    utilities_ = members.faded(
        "utilities", "How much more error there would be without each node, with ``utility_ratio``."
    )

    def to_networkx(self) -> Any:
        """A ``networkx.Graph`` on the nodes' indices.

        Nodes have a ``prototype``, an ``id``, an ``error`` and a ``last_win``; edges an ``age``.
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
