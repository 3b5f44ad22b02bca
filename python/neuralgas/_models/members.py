"""Public members that only some models have. A class takes each by assigning it in its body."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuralgas import _core
from neuralgas._common.graph import Graph
from neuralgas._common.parameters import NONE, NOT_NEGATIVE, annealed, integer
from neuralgas._common.types import Floats
from neuralgas._input.arrays import aligned, unmasked
from neuralgas._input.lazy import looked_up
from neuralgas._input.rows import Rows
from neuralgas._models.base import PrototypeModel
from neuralgas._prototypes.codebook import Codebook
from neuralgas._settings.lattices import LATTICE, Lattice
from neuralgas._settings.neighborhoods import LatticeKernel, Neighborhood
from neuralgas._settings.training import Growth, Start

GAS_RULES = {"max_edge_age": annealed(integer(0, _core.MAX_EDGE_AGE)) | NONE}
MAP_RULES = {"lattice": LATTICE | NONE}


def array(name: str, doc: str) -> property:
    """A copy of one of the core's arrays."""
    return property(lambda model: model._fitted().array(name), doc=doc)


def faded(name: str, doc: str) -> property:
    """A copy of an array that the core keeps in units of a fading scale, in plain units."""

    def read(model: PrototypeModel[Codebook]) -> Any:
        arrays = model._fitted().arrays
        return arrays[name] * arrays["error_scale"]

    return property(read, doc=doc)


def _prototypes(model: PrototypeModel[Codebook]) -> Floats:
    """ndarray of shape (n_prototypes, n_features): The prototypes. A feature of which training has
    seen no value is NaN.
    """
    codebook = model._fitted()
    return codebook.with_gaps(codebook.vectors)


prototypes_ = property(_prototypes)
edge_ages_ = array(
    "edge_ages", "ndarray of shape (n_edges,): The age of each of ``edges_``, in steps."
)
node_ids_ = array(
    "node_ids",
    "ndarray of shape (n_nodes,): Each node's serial number, which is never changed or reused.",
)
last_wins_ = array(
    "last_wins", "ndarray of shape (n_nodes,): The step at which each node last won, or else 0."
)
n_steps_ = property(
    lambda model: int(model._fitted().array("steps")),
    doc="int: The number of rows learned, without those that it took to find the first two nodes.",
)
lattice_ = property(
    lambda model: model._fitted().lattice,
    doc="Lattice: The lattice in use. Its ``positions`` say where to draw each unit.",
)


def winner_cells(self: PrototypeModel[Any], X: Any) -> Any:
    """Find the place on the lattice of each row's winner.

    A hyperbolic lattice has no rows and columns. For one of those, use
    ``lattice_.positions[predict(X)]``.

    Returns
    -------
    ndarray of shape (n_rows, 2)
        The row and the column of each winner.
    """
    lattice: Lattice = self._fitted().lattice
    if len(lattice.shape) != 2:
        raise ValueError("This lattice has no rows. Use lattice_.positions[predict(X)].")
    cells = np.indices(lattice.shape).reshape(2, -1).T
    return looked_up(np.vstack([cells, [-1, -1]]), self.predict(X))


def impute(self: PrototypeModel[Codebook], X: Any) -> Any:
    """Fill in missing values from each row's nearest prototype.

    Returns
    -------
    array or sequences of the same shape as X
        A copy of the input without NaN.
    """
    codebook = self._snapshot()
    return codebook.imputed(codebook.read(X))


def graph(self: PrototypeModel[Codebook]) -> Graph:
    """Copy the prototypes and the edges.

    Returns
    -------
    Graph
        A plain value, from which ``GrowingNeuralGas`` can start.
    """
    codebook = self._snapshot()
    return Graph(codebook.with_gaps(codebook.vectors), codebook.edges)


def from_prototypes(cls: Any, prototypes: ArrayLike, *size: Any, **parameters: Any) -> Any:
    """Make a fitted model with the given prototypes, such as a codebook from another program.

    ``partial_fit`` goes on from it as it would after ``fit``.

    Parameters
    ----------
    prototypes : array-like of shape (n_prototypes, n_features)
        The prototypes. For a map they may also have the shape (rows, cols, n_features).
    *size : int or Lattice
        The constructor's first argument. A map needs its lattice, unless the shape of the
        prototypes gives it.
    **parameters : options
        The constructor's other arguments.

    Returns
    -------
    fitted model
        A model of this class.
    """
    model = cls(*size, **parameters)
    own = model.init, model.n_epochs
    model.init, model.n_epochs = prototypes, 0
    model.fit(np.concatenate(unmasked(prototypes)) if np.ndim(prototypes) == 3 else prototypes)
    model.init, model.n_epochs = own
    del model.labels_
    return model


def cost(
    self: PrototypeModel[Codebook],
    X: ArrayLike,
    sample_weight: ArrayLike | None = None,
    radius: float | None = None,
) -> float:
    """Compute the sum that training lowers.

    At the radius 0 it is the sum of squared distances to the winners, which scikit-learn calls
    inertia. Neural Gas adds the squared distances to the other prototypes, by the weights of
    their ranks. A map has Heskes' cost: for each row, the lowest kernel-weighted sum around any
    unit.

    Parameters
    ----------
    radius : float
        The radius of the neighborhood. By default it is the one at which training ends.

    Returns
    -------
    float
        The cost, summed over the rows.
    """
    codebook = self._fitted()
    space, training = codebook.settings.space, codebook.settings.training
    assert not isinstance(training, Growth)
    neighborhood, radius = cost_rule(training.neighborhood, radius, training.radius.end)
    rows = codebook.read(X, sample_weight)
    vectors = codebook.stored.astype(codebook.distance_dtype(rows))
    return float(rows.total(partial(_cost, space, neighborhood, vectors, radius)))


def cost_rule(
    neighborhood: Neighborhood, radius: float | None, final: float
) -> tuple[Neighborhood, float]:
    """A map's cost is Heskes', whatever its winner."""
    radius = final if radius is None else radius
    NOT_NEGATIVE.check("radius", radius)
    if isinstance(neighborhood, LatticeKernel):
        return replace(neighborhood, winner="heskes"), radius
    return neighborhood, radius


def _cost(space: Any, neighborhood: Any, vectors: Floats, radius: float, chunk: Rows) -> float:
    return _core.BatchTrainer(space, neighborhood, Start(aligned(vectors))).cost(chunk, radius)
