"""``fit``, as every dissimilarity model runs it: on all items at once, or patch by patch."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from neuralgas import _core
from neuralgas._dissimilarities.base import DissimilarityQueries
from neuralgas._dissimilarities.patches import exemplar_mixtures
from neuralgas._dissimilarities.prototypes import Prototypes
from neuralgas._dissimilarities.sources import Block, Measured, Source
from neuralgas._dissimilarities.starts import given_start, sampled_start
from neuralgas._fitting import Progress, Record
from neuralgas._input import refuse_all_zero, weights_or_ones
from neuralgas._parameters import Rule, as_generator, as_pair
from neuralgas._types import Annealed, Floats, Indices, Settings, Sums, Supervision

METRIC = Rule("a name or a function", lambda value: isinstance(value, str) or callable(value))


class Problem(NamedTuple):
    """What one run of epochs works on."""

    block: Block
    items: Indices
    weights: Floats
    mean_square: float
    landmarks: Indices | None = None


class DissimilarityModel(DissimilarityQueries):
    n_epochs: int | None
    tol: float
    radius: Annealed | None
    init: Any
    patch_size: int | None
    n_exemplars: int

    _own_rules: ClassVar[dict[str, Rule]] = {"metric": METRIC}
    _is_median: ClassVar[bool]
    _default_epochs: ClassVar[int]

    @abstractmethod
    def _shape(self, n_items: int) -> Settings:
        """``n_prototypes``, the default ``radius``, and a map's lattice."""

    def _check_combinations(self) -> None:
        """Refuse parameters that exclude each other."""

    def _spread_for(self, problem: Problem) -> float:
        return 0.0

    def _polishes(self, settings: Settings) -> bool:
        return False

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train from the start. If the call fails or is interrupted, the model is as it was before.

        Parameters
        ----------
        X : array-like
            With ``metric="precomputed"``, a square matrix or SciPy's condensed form of one. It is
            read where it lies if it is float32 or float64. Otherwise the items.
        y : ignored
        sample_weight : array-like of shape (n_items,), optional
            An item of weight 2 counts as two, and one of weight 0 as none.
        """
        self._fit_supervised(X, sample_weight, None)
        return self

    def _fit_supervised(
        self, X: Any, sample_weight: Any, supervision: Supervision | None
    ) -> Floats:
        with self._starting_over():
            self._check_combinations()
            source, settings = self._source(X)
            weights = weights_or_ones(sample_weight, len(source))
            refuse_all_zero(weights)
            if supervision is not None:
                supervision.check_length(len(source))
            settings |= self._shape(int(np.count_nonzero(weights)))
            radius = settings["radius"] if self.radius is None else self.radius
            settings["radius"] = as_pair(radius)
            self._settings = settings | {"is_median": self._is_median}
            random = as_generator(self.random_state)
            if self.patch_size is None:
                problem = self._whole_problem(source, weights, random)
                start = self._start_for(problem, random)
                trainer = self._train(source, problem, start, supervision)
                self._publish(source, problem, trainer)
            else:
                problem, trainer = self._train_by_patches(source, weights, supervision, random)
            self._label_and_link(source, problem, weights)
        return trainer.labels()

    def _whole_problem(
        self, source: Source, weights: Floats, random: np.random.Generator
    ) -> Problem:
        block = source.whole()
        mean_square, is_symmetric = _core.check_dissimilarities(block, True)
        if is_symmetric and not block.is_condensed and block.values.flags.c_contiguous:
            # Prediction reads a matrix by columns, so it is faster on the same values transposed.
            block = block._replace(values=block.values.T)
        return Problem(block, np.arange(len(source)), weights, mean_square)

    def _start_for(self, problem: Problem, random: np.random.Generator) -> Floats:
        count = self._settings["n_prototypes"]
        if isinstance(self.init, str) and self.init == "sample":
            return sampled_start(problem.weights, count, self._is_median, random)
        return given_start(self.init, len(problem.items), count, self._is_median)

    def _train(
        self, source: Source, problem: Problem, start: Floats, supervision: Supervision | None
    ) -> _core.DissimilarityTrainer:
        settings = self._settings
        # The first patch sets the scales for all.
        if "spread" not in settings:
            settings["spread"] = self._spread_for(problem)
            odds = 0.0 if supervision is None else supervision.odds
            settings["label_factor"] = odds * (problem.mean_square + settings["spread"])
        classes = [] if supervision is None else supervision.classes[problem.items].tolist()
        # The core's sums stay in range with weights up to 1. A power of two changes no bit.
        scale = 2.0 ** np.ceil(np.log2(problem.weights.max()))
        trainer = _core.DissimilarityTrainer(
            settings, problem.block, start, problem.weights / scale, classes
        )
        n_epochs = self._default_epochs if self.n_epochs is None else self.n_epochs
        first, last = settings["radius"]
        at_last_radius: list[tuple[int, float]] = []

        def epoch(progress: Progress) -> tuple[Sums, Record, bool]:
            radius = _core.scheduled((first, last, 0, n_epochs - 1), self.n_epochs_)
            sums, cost, dual_cost, fingerprint = trainer.epoch(problem.block, radius)
            progress(len(problem.items))
            if self.callback is not None:
                self._publish(source, problem, trainer)
            record = {"radius": radius, "cost": float(cost * scale)}
            if not self._is_median:
                record["dual_cost"] = float(dual_cost * scale)
            if radius == last:
                at_last_radius.append((fingerprint, cost))
            return sums, record, _has_ended(at_last_radius, self.tol)

        self._run_epochs(len(problem.items), n_epochs, epoch)
        if n_epochs and self._polishes(settings):
            trainer.polish(problem.block)
        return trainer

    def _train_by_patches(
        self,
        source: Source,
        weights: Floats,
        supervision: Supervision | None,
        random: np.random.Generator,
    ) -> tuple[Problem, _core.DissimilarityTrainer]:
        count, size = self._settings["n_prototypes"], self.patch_size or 0
        if not isinstance(self.init, str):
            raise ValueError("Patches start from samples of their own, so init cannot be given.")
        if size < count:
            raise ValueError(f"patch_size is {size}, but must be at least the {count} prototypes.")
        order = np.flatnonzero(weights)
        order = random.permutation(order) if self.shuffle else order
        carried, carried_weights = order[:0], weights[:0]
        for new in np.split(order, range(size, len(order), size)):
            items = np.concatenate([carried, new])
            block = source.among(items)
            mean_square, _ = _core.check_dissimilarities(block, True)
            problem = Problem(
                block, items, np.concatenate([carried_weights, weights[new]]), mean_square
            )
            trainer = self._train(source, problem, self._start_for(problem, random), supervision)
            winners = trainer.supervised_distances().argmin(axis=1)
            mixtures = exemplar_mixtures(winners, trainer.distances(), block, self.n_exemplars)
            masses = np.bincount(winners, problem.weights, count)
            shares = np.einsum("i,ij->j", masses, mixtures)
            kept = np.union1d(
                mixtures.nonzero()[1], trainer.coefficients(self._threads()).argmax(axis=1)
            )
            # Weightless ones are kept too, so that the next patch has an item for each prototype.
            carried, carried_weights = items[kept], np.maximum(shares[kept], 1e-12 * shares.max())

        final = trainer
        if not self._is_median:
            final = _core.DissimilarityTrainer(
                self._settings, block, mixtures, np.ones(len(items)), []
            )
        self._publish(source, problem, final)
        return problem, trainer

    def _publish(
        self, source: Source, problem: Problem, trainer: _core.DissimilarityTrainer
    ) -> None:
        """Make the trainer's prototypes the model's."""
        coefficients, variances = trainer.coefficients(self._threads()), trainer.variances()
        distances = trainer.distances()
        to_items = self._block({"is_plain": False}, distances.T)
        between = _core.mixed_dissimilarities(to_items, coefficients) - variances
        between = (between + between.T) / 2
        np.fill_diagonal(between, 0)
        distances[problem.weights == 0] = np.inf
        exemplars = coefficients.argmax(axis=1) if self._is_median else distances.argmin(axis=0)
        common = (variances - self._settings["spread"], between, problem.items[exemplars])
        if problem.landmarks is None:
            needed = np.flatnonzero(coefficients.any(axis=0))
            self._model = Prototypes(problem.items[needed], coefficients[:, needed], *common)
        else:
            columns = problem.block._replace(
                values=problem.block.values.T.astype(float, copy=False)
            )
            mixing = _core.mixed_dissimilarities(columns, coefficients).T @ np.asarray(columns.link)
            self._model = Prototypes(
                problem.landmarks, mixing, *common, landmark_coefficients=coefficients
            )
        if isinstance(source, Measured):
            self._settings["items"] = source.take(self._model.support)

    def _label_and_link(self, source: Source, problem: Problem, weights: Floats) -> None:
        """Predict the training items as any others, and link each one's two nearest prototypes."""
        model = self._model
        blocks: Iterable[Block] = [problem.block]
        if self.patch_size is not None:
            chunks = self._chunks(len(source))
            blocks = (source.between(rows, model.support).checked() for rows in chunks)
        is_whole = self.patch_size is None and problem.landmarks is None
        predictor = model.predictor(self._threads(), of_all_items=is_whole)
        count = min(2, len(model))
        pairs = np.concatenate([predictor.nearest(part, count, True, False)[0] for part in blocks])
        self.labels_ = pairs[:, 0].copy()
        if len(model) > 1:
            model.edges = _core.distinct_edges(len(model), pairs[weights > 0])


def _has_ended(epochs: list[tuple[int, float]], tol: float) -> bool:
    """From the fingerprint and the cost of each epoch at the final radius."""
    if len(epochs) < 2:
        return False
    *earlier, (fingerprint, cost) = epochs
    if (fingerprint, cost) == earlier[-1]:
        return True
    is_cycle = any(fingerprint == other for other, _ in earlier[:-1])
    return tol > 0 and (is_cycle or abs(cost - earlier[-1][1]) <= tol * abs(cost))
