"""What every model can do, whatever its items are: fit all or nothing, and answer queries."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, get_tags

from neuralgas import _core
from neuralgas._common import graph, statistics
from neuralgas._common.parameters import (
    SHARE,
    as_generator,
    check_parameters,
    integer,
    one_of,
    parameter_names,
)
from neuralgas._common.types import Callback, Doubles, Floats, Indices, Seed
from neuralgas._input.arrays import aligned, as_values, refuse_all_zero
from neuralgas._input.classes import Supervision
from neuralgas._input.layout import flattened
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._prototypes import mesh, unfolding
from neuralgas._prototypes.paths import u_matrix
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._storage.estimator import Estimator
from neuralgas._training.monitor import Monitor
from neuralgas._training.plan import Fit


@dataclass(eq=False, repr=False, kw_only=True)
class PrototypeModel[P: Prototypes](
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator, ABC
):
    """A subclass for each kind of input turns that into fitted prototypes."""

    shuffle: bool = True
    random_state: Seed = None
    n_threads: int | None = None
    verbose: bool = False
    callback: Callback = None

    if TYPE_CHECKING:
        _state: P = field(init=False)
    _takes_trees: ClassVar[bool] = False

    @abstractmethod
    def _train(
        self,
        X: Any,
        sample_weight: ArrayLike | None,
        random: np.random.Generator,
        monitor: Monitor,
        supervision: Supervision | None,
    ) -> Fit: ...

    @property
    def n_prototypes_(self) -> int:
        """int: The number of prototypes."""
        return len(self._fitted())

    @property
    def edges_(self) -> Indices:
        """ndarray of shape (n_edges, 2): The sorted pairs of linked prototypes. Those of a map are
        the neighbors on its lattice.
        """
        return self._fitted().edges

    def predict(self, X: ArrayLike) -> Any:
        """Find each row's nearest prototype, which is called its winner. Ties go to the lowest
        index.

        Returns
        -------
        ndarray of shape (n_rows,)
            The index of each row's winner.
        """
        prototypes = self._fitted()
        return prototypes.winners(prototypes.read(X))

    def fit_predict(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Any:
        """Fit the model, and find the nearest prototype of each training row.

        Returns
        -------
        ndarray of shape (n_rows,)
            The attribute ``labels_``.
        """
        return self.fit(X, sample_weight=sample_weight).labels_

    def transform(self, X: Any) -> Floats:
        """Measure the distance from each row to every prototype.

        Returns
        -------
        ndarray of shape (n_rows, n_prototypes)
            The distances, in the model's metric.
        """
        prototypes = self._fitted()
        return prototypes.distances(prototypes.read(X))

    def score_samples(self, X: ArrayLike) -> Any:
        """Score each row, so that a low score is a novel row. For alarms, use
        ``PrototypeDetector``.

        Returns
        -------
        ndarray of shape (n_rows,)
            Minus each row's distance to its nearest prototype.
        """
        return self._scores(self._fitted().read(X))

    def score(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> float:
        """Score the model on rows, so that a higher score is better.

        Returns
        -------
        float
            Minus the quantization error, which is the mean of ``score_samples``.
        """
        return -_mean(self._fitted(), X, sample_weight, _winner_distances)

    def quantization_error(self, X: Any, sample_weight: ArrayLike | None = None) -> float:
        """Measure how closely the prototypes fit the rows.

        Returns
        -------
        float
            The mean distance from a row to its nearest prototype.
        """
        return _mean(self._fitted(), X, sample_weight, _winner_distances)

    def topographic_error(self, X: Any, sample_weight: ArrayLike | None = None) -> float:
        """Measure how well the edges follow the data.

        Edges that were learned from some rows suit those rows, so measure on others.

        Returns
        -------
        float
            The share of rows whose two nearest prototypes are not adjacent.
        """
        if len(prototypes := self._snapshot()) < 2:
            raise ValueError("The topographic error needs at least two prototypes.")
        return _mean(
            prototypes, X, sample_weight, partial(_are_unlinked, prototypes.adjacent_pairs)
        )

    def nearest_prototypes(self, X: ArrayLike, count: int = 2) -> tuple[Any, Any]:
        """Find the few nearest prototypes of each row, nearest first.

        Returns
        -------
        distances : ndarray of shape (n_rows, count)
            The distances from the rows to those prototypes.
        indices : ndarray of shape (n_rows, count)
            The indices of those prototypes.
        """
        return self._nearest(self._fitted().read(X), count)

    def hit_counts(self, X: Any, sample_weight: ArrayLike | None = None) -> NDArray[Any]:
        """Count the rows to which each prototype is the nearest.

        Returns
        -------
        ndarray of shape (n_prototypes,)
            The number of rows of each prototype, or their total weight.
        """
        prototypes = self._snapshot()
        return prototypes.hit_counts(prototypes.read(X, sample_weight))

    def prototype_statistic(
        self,
        X: Any,
        values: Any,
        statistic: str | float = "mean",
        sample_weight: ArrayLike | None = None,
    ) -> Doubles:
        """Summarize outside values over the rows that each prototype wins.

        Parameters
        ----------
        values : array-like of shape (n_rows,) or (n_rows, n_columns)
            The values to summarize. NaN is left out.
        statistic : {"mean", "median", "sum", "std", "var", "min", "max"} or float
            The summary. A number from 0 to 1 asks for that quantile: the lowest value at which
            so much of the weight is reached, or where it is reached exactly, the mean of that
            value and the next.

        Returns
        -------
        ndarray of shape (n_prototypes,) or (n_prototypes, n_columns)
            The statistic for each prototype, or NaN for one that has no values.
        """
        (one_of(*statistics.STATISTICS) | SHARE).check("statistic", statistic)
        prototypes = self._snapshot()
        rows = prototypes.read(X, sample_weight)
        winners = np.asarray(prototypes.winners(rows))
        columns = as_values(rows.layout.flat(values) if rows.layout else values, len(winners))
        return statistics.summarize(winners, len(prototypes), columns, rows.weights, statistic)

    def prototype_distances(self) -> Floats:
        """Measure the distances between all prototypes.

        Returns
        -------
        ndarray of shape (n_prototypes, n_prototypes)
            The distances, in the model's metric.
        """
        prototypes = self._snapshot()
        distances = prototypes.distances_from(np.arange(len(prototypes)))
        if prototypes.distance_power == 1:
            # Scaling a prototype to unit length once more can change its last bit.
            distances = np.minimum(distances, distances.T)
            np.fill_diagonal(distances, 0)
        return distances

    def u_matrix(self) -> Doubles:
        """Measure each prototype's mean distance to its neighbors along ``edges_``.

        Large values mark the borders between clusters.

        Returns
        -------
        ndarray of shape (n_prototypes,), or of the lattice's shape for a map
            The mean distances. A prototype without neighbors has NaN.
        """
        return u_matrix(self._snapshot())

    def embedding(self) -> Floats:
        """Unfold the prototypes into a plane.

        This is classical multidimensional scaling of the distances along ``edges_``, so it
        flattens a curved sheet. Separate components are joined by their shortest links. Beyond
        1,000 prototypes, the distances to 250 of them stand in for all.

        Returns
        -------
        ndarray of shape (n_prototypes, 2)
            The place of each prototype.
        """
        return unfolding.embedding(self._snapshot())[0]

    def project(self, X: Any) -> Any:
        """Place rows in the plane of ``embedding``, each between its winner and the winner's
        neighbors.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The place of each row.
        """
        prototypes = self._snapshot()
        rows, (points, _) = prototypes.read(X), unfolding.embedding(prototypes)
        return rows.nested(unfolding.projection(prototypes, rows, points))

    def adjacency_matrix(self) -> sparse.csr_array:
        """Get the edges as a symmetric sparse matrix.

        Returns
        -------
        sparse array of shape (n_prototypes, n_prototypes)
            It has 1 for each pair of linked prototypes.
        """
        prototypes = self._snapshot()
        return graph.adjacency_matrix(len(prototypes), prototypes.edges)

    def faces(self) -> Indices:
        """Find the triangles that ``edges_`` forms, for a mesh.

        A triangle is left out if one of its edges spans a gap, which means that it is more than
        2.5 times as long as the median edge at one of its ends. A rectangular lattice has no
        triangles.

        Returns
        -------
        ndarray of shape (n_faces, 3)
            The sorted indices of each triangle's corners.
        """
        return mesh.faces(self._snapshot())

    def connected_components(self) -> Indices:
        """Find the groups of prototypes that edges connect.

        Returns
        -------
        ndarray of shape (n_prototypes,)
            The component of each prototype. Index it with ``predict(X)`` to get those of rows.
        """
        prototypes = self._snapshot()
        return graph.connected_components(len(prototypes), prototypes.edges)

    def to_networkx(self) -> Any:
        """Export the prototypes and their edges as a graph of NetworkX.

        A vector is stored as ``prototype_0``, ``prototype_1`` and so on, which every file
        format can hold. ``graph.nodes[0]["prototype"]`` gives it whole.

        Returns
        -------
        networkx.Graph
            Its nodes are the prototypes' indices, and their attributes say what they stand for.
        """
        prototypes = self._snapshot()
        return graph.to_networkx(
            len(prototypes), prototypes.edges, prototypes.node_attributes(), {}
        )

    def _fitted(self) -> P:
        # check_is_fitted would take longer than a small query.
        if "_state" not in self.__dict__:
            self._check_fitted()
        return self._state

    def _snapshot(self) -> P:
        """For an answer that looks more than once, while another thread may be training."""
        return self._fitted().snapshot()

    def _scores(self, rows: Rows) -> Any:
        distances = self._state.nearest(rows, 1, False, True).distances[:, 0]
        distances *= -1
        return rows.nested(distances)

    def _nearest(self, rows: Rows, count: int) -> tuple[Any, Any]:
        integer(1, len(self._state)).check("count", count)
        nearest = self._state.nearest(rows, count)
        return rows.nested(nearest.distances), rows.nested(nearest.indices)

    def _fit(
        self, X: Any, sample_weight: ArrayLike | None, supervision: Supervision | None = None
    ) -> Fit:
        with self._starting_over():
            title = type(self).__name__ if self.verbose else None
            monitor = Monitor(title, None if self.callback is None else self._after_epoch)
            fit = self._train(
                X, sample_weight, as_generator(self.random_state), monitor, supervision
            )
            self._adopt(fit.prototypes, monitor)
            self.labels_ = fit.winners
        return fit

    def _after_epoch(self, prototypes: P, monitor: Monitor) -> bool:
        self._adopt(prototypes, monitor)
        verdict = self.callback and self.callback(self)
        return verdict is True or verdict is np.True_

    def _adopt(self, prototypes: P, monitor: Monitor | None = None) -> None:
        """Make these the model's prototypes."""
        self.__dict__.update(prototypes.reader.attributes())
        self._state = prototypes.with_reader(self._reader())
        if monitor is not None:
            self.n_epochs_, self.history_ = monitor.n_epochs, monitor.history

    def _reader(self) -> Reader:
        return Reader.of(self, takes_trees=self._takes_trees)

    @contextmanager
    def _starting_over(self) -> Iterator[None]:
        """Forget what was fitted, and bring it back if anything goes wrong."""
        self._claim()
        before = dict(vars(self))
        try:
            check_parameters(self)
            self._set_fitted()
            yield
        except BaseException:
            self.__dict__ = before
            raise
        finally:
            self._release()

    def _complete_loading(self) -> None:
        self._state = self._state.with_reader(self._reader())
        nested, vectors = vars(self).get("labels_", np.zeros(1, np.int64)), self._state.vectors
        labels = flattened(nested) if get_tags(self).input_tags.three_d_array else nested
        if not (
            (labels.dtype, labels.ndim) == (np.int64, 1)
            and -1 <= labels.min() <= labels.max() < len(self._state)
            and (vectors is None or vectors.shape[1] == self.n_features_in_)
        ):
            raise ValueError("The model's attributes do not match its prototypes.")

    def __setattr__(self, name: str, value: Any) -> None:
        """A new parameter reaches the fitted state here, so that no query need look for one."""
        super().__setattr__(name, value)
        if "_state" in self.__dict__ and name in parameter_names(type(self)):
            self._state = self._state.with_reader(self._reader())

    @property
    def _n_features_out(self) -> int:
        return self.n_prototypes_

    def __sklearn_is_fitted__(self) -> bool:
        return "_state" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _mean(
    prototypes: Prototypes, X: Any, sample_weight: ArrayLike | None, measure: Callable[..., Any]
) -> float:
    rows = prototypes.read(X, sample_weight)
    total, weight = sums = rows.total(prototypes.job(rows, _sums, measure))
    refuse_all_zero(sums[1:])
    return float(total / weight)


def _sums(measure: Callable[..., Any], prototypes: Prototypes, chunk: Rows) -> Floats:
    """The weighted sum of a measure over the rows, and their weight."""
    values, weights = measure(prototypes, chunk), chunk.weights
    if weights is None:
        return np.array([values.sum(dtype=np.float64), len(values)])
    return np.array([(values * weights).sum(), weights.sum()])


def _winner_distances(prototypes: Prototypes, chunk: Rows) -> Floats:
    return prototypes.nearest(chunk, 1, indices=False).distances[:, 0]


def _are_unlinked(edges: Indices, prototypes: Prototypes, chunk: Rows) -> NDArray[np.bool_]:
    pairs = prototypes.nearest(chunk, 2, distances=False).indices
    return ~_core.are_linked(len(prototypes), aligned(edges), pairs)
