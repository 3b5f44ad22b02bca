"""Neural Gas, and vector quantization, which is Neural Gas at radius 0."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import ClassVar

from numpy.typing import ArrayLike

from neuralgas._common.parameters import Rule
from neuralgas._common.registry import estimator
from neuralgas._common.types import Annealed
from neuralgas._models import members
from neuralgas._models.members import GAS_RULES
from neuralgas._models.vectors import VectorModel
from neuralgas._training.codebooks import Recipe
from neuralgas._training.fixed_size import FixedSize
from neuralgas._training.shapes import Gas


@estimator
class NeuralGas(VectorModel):
    """Prototypes that all learn from each row, by their rank (Martinetz and Schulten 1991).

    The prototype of rank ``k`` has the weight ``exp(-k / radius)``. The radius shrinks until only
    the winner learns. From a wide radius, the result hardly depends on the start.
    ``edges_`` joins prototypes that are some row's two nearest.

    Parameters
    ----------
    n_prototypes : int, optional
        By default as many as ``GrowingNeuralGas`` would grow.
    mode : {"batch", "online"}
        How ``fit`` trains. Batch epochs run on all cores, and do not depend on the rows' order.
    n_epochs : int, optional
        The radius shrinks over all of them. By default batch mode has 100, and online mode enough
        for 200 rows a prototype. With the default ``init`` and ``radius`` too, a batch fit shrinks
        the radius within 6 epochs, and then stops as soon as ``tol`` allows.
    tol : float
        Once the radius is final, batch training stops when the prototypes' mean squared move is at
        most this share of the rows' mean squared error. 0 stops only at an exact fixed point.
    radius : float or (start, end), optional
        In ranks. By default 1 falling to 0.05 after a k-means++ start. After any other, half the
        number of prototypes falling to 0.01.
    learning_rate : float or (start, end), optional
        Online only. By default 0.5 falling to 0.005, and in ``fit`` only the ratios of sample
        weights then matter.
    schedule_rows : int, optional
        If this, ``radius`` or ``learning_rate`` is given, ``partial_fit`` follows the published
        online rule, and goes from the start values to the end values over so many rows (by default
        200 for each prototype). Otherwise the stream stands for all rows that it has seen.
    max_edge_age : int or (start, end), optional
        Online only: older edges are deleted. By default 20 rising to 200.
    init : {"k-means++", "sample"} or array-like of shape (n_prototypes, n_features), optional
        By default "k-means++". Unless it is an array, ``partial_fit`` takes the first distinct
        rows.
    metric, feature_weights, missing, shuffle, random_state, n_threads, verbose, callback
        As for ``GrowingNeuralGas``.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        The winners of the rows given to ``fit``. ``partial_fit`` drops it.
    n_epochs_ : int
        The epochs that ``fit`` ran.
    history_ : dict of lists
        For each epoch, the mean ``"quantization_error"`` and ``"squared_error"`` that its rows met.
        Batch epochs also have their ``"radius"`` and ``"cost"``.

    Examples
    --------
    >>> import neuralgas as ng
    >>> from sklearn.datasets import load_digits
    >>> gas = ng.NeuralGas(30, random_state=0).fit(load_digits().data)
    >>> gas.prototypes_.shape
    (30, 64)
    """

    n_prototypes: int | None = None
    _: KW_ONLY
    mode: str = "batch"
    n_epochs: int | None = None
    tol: float = 0.0001
    radius: Annealed | None = None
    learning_rate: Annealed | None = None
    schedule_rows: int | None = None
    max_edge_age: Annealed | None = None
    init: ArrayLike | str | None = None

    _own_rules: ClassVar[dict[str, Rule]] = GAS_RULES

    edge_ages_ = members.edge_ages_
    cost = members.cost

    def _recipe(self) -> Recipe:
        method = FixedSize(
            shape=Gas(self.n_prototypes),
            init=self.init,
            n_epochs=self.n_epochs,
            radius=self.radius,
            learning_rate=self.learning_rate,
            schedule_rows=self.schedule_rows,
            max_edge_age=self.max_edge_age,
            batch_epochs=100 if self.mode == "batch" else None,
            tol=self.tol,
        )
        return self._recipe_of(method)


@estimator
class VectorQuantizer(VectorModel):
    """Prototypes of which only the winner learns. In batch mode this is k-means.

    ``edges_`` joins prototypes that are some row's two nearest.

    Parameters
    ----------
    n_prototypes : int, optional
        By default as many as ``GrowingNeuralGas`` would grow.
    mode : {"batch", "online"}
        How ``fit`` trains. Batch epochs run on all cores, and do not depend on the rows' order.
    n_epochs : int, optional
        By default at most 300 in batch mode, and online enough for 200 rows a prototype.
    tol : float
        Batch training stops when the prototypes' mean squared move is at most this share of the
        rows' mean squared error. 0 stops only at an exact fixed point.
    learning_rate : float or (start, end), optional
        Online only. By default 0.5 falling to 0.005, and in ``fit`` only the ratios of sample
        weights then matter.
    schedule_rows : int, optional
        If this, ``radius`` or ``learning_rate`` is given, ``partial_fit`` follows the published
        online rule, and goes from the start values to the end values over so many rows (by default
        200 for each prototype). Otherwise the stream stands for all rows that it has seen.
    max_edge_age : int or (start, end), optional
        Online only: older edges are deleted. By default 20 rising to 200.
    init : {"k-means++", "sample"} or array-like of shape (n_prototypes, n_features), optional
        By default "k-means++". Unless it is an array, ``partial_fit`` takes the first distinct
        rows.
    metric, feature_weights, missing, shuffle, random_state, n_threads, verbose, callback
        As for ``GrowingNeuralGas``.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        The winners of the rows given to ``fit``. ``partial_fit`` drops it.
    n_epochs_ : int
        The epochs that ``fit`` ran.
    history_ : dict of lists
        For each epoch, the mean ``"quantization_error"`` and ``"squared_error"`` that its rows met.
        Batch epochs also have their ``"radius"`` and ``"cost"``.

    Examples
    --------
    >>> import neuralgas as ng
    >>> X = [[0.0], [1.0], [10.0], [11.0]]
    >>> sorted(ng.VectorQuantizer(2, random_state=0).fit(X).prototypes_.ravel().tolist())
    [0.5, 10.5]
    """

    n_prototypes: int | None = None
    _: KW_ONLY
    mode: str = "batch"
    n_epochs: int | None = None
    tol: float = 0.0001
    learning_rate: Annealed | None = None
    schedule_rows: int | None = None
    max_edge_age: Annealed | None = None
    init: ArrayLike | str | None = None

    _own_rules: ClassVar[dict[str, Rule]] = GAS_RULES

    edge_ages_ = members.edge_ages_
    cost = members.cost

    def _recipe(self) -> Recipe:
        method = FixedSize(
            shape=Gas(self.n_prototypes),
            init=self.init,
            n_epochs=self.n_epochs,
            radius=0,
            learning_rate=self.learning_rate,
            schedule_rows=self.schedule_rows,
            max_edge_age=self.max_edge_age,
            batch_epochs=300 if self.mode == "batch" else None,
            tol=self.tol,
        )
        return self._recipe_of(method)
