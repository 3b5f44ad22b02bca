"""From items to fitted ``Mixtures``: on all items at once, or patch by patch."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from neuralgas import _core
from neuralgas._common import blas
from neuralgas._common.types import Annealed, Floats
from neuralgas._input.arrays import refuse_all_zero, weights_or_ones
from neuralgas._input.classes import Supervision
from neuralgas._input.dissimilarities import Block, Computed, Measure, Source
from neuralgas._input.rows import Rows
from neuralgas._prototypes.mixtures import Membership, Mixtures
from neuralgas._settings.schedule import Schedule
from neuralgas._settings.training import DissimilarityTraining
from neuralgas._training import landmarks
from neuralgas._training.drivers import train_in_batches
from neuralgas._training.item_starts import given_start, sampled_start
from neuralgas._training.monitor import Monitor
from neuralgas._training.patches import exemplar_mixtures
from neuralgas._training.plan import Fit
from neuralgas._training.problems import (
    Problem,
    landmark_problem,
    least_euclidean_spread,
    whole_problem,
)
from neuralgas._training.shapes import WINNER_ALONE, Gas, Map, size_for
from neuralgas._training.waste import MOST_ROUNDS, ROUNDS_WITH_EPOCHS, warn_of_idle

_RADIUS_BEFORE_SWAPS, _EPOCHS_BEFORE_SWAPS = 2, 5
"""Swaps undo a bad start, so before them a wider radius doubles the time and gains nothing."""


@dataclass(frozen=True, kw_only=True)
class Method:
    """The parts in which the dissimilarity models differ."""

    shape: Gas | Map
    is_median: bool
    default_epochs: int
    spread: float | str = 0.0
    n_landmarks: int | None = None
    polish: bool | None = False


@dataclass(frozen=True, kw_only=True)
class ItemRecipe:
    """The user's parameters. None asks for the default."""

    method: Method
    init: Any
    n_epochs: int | None
    tol: float
    radius: Annealed | None
    patch_size: int | None
    n_exemplars: int
    shuffle: bool


def fit_mixtures(
    items: Rows,
    measure: Measure,
    recipe: ItemRecipe,
    random: np.random.Generator,
    monitor: Monitor,
    supervision: Supervision | None,
) -> Fit:
    if recipe.method.n_landmarks is not None and recipe.patch_size is not None:
        raise ValueError("n_landmarks and patch_size are two ways to save memory. Choose one.")
    source, weights = measure.source(items), weights_or_ones(items.weights, len(items))
    refuse_all_zero(weights)
    run = _Run.of(items, source, recipe, supervision)
    if recipe.patch_size is not None:
        return _fit_by_patches(run, weights, recipe.patch_size, random, monitor)
    if n_landmarks := recipe.method.n_landmarks:
        problem = landmark_problem(source, weights, n_landmarks, random)
    else:
        problem = whole_problem(source, weights)
    part = problem
    if problem.landmarks is not None and np.ndim(recipe.init) < 2:
        part, init = landmarks.subproblem(
            problem, run.training.neighborhood.n_prototypes, recipe.init, random
        )
        run = replace(run, recipe=replace(recipe, init=init))
    trainer = run.scaled_for(part).train(part, random, monitor)
    mixtures = trainer.prototypes()
    if part is not problem and recipe.n_epochs != 0 and not (supervision or monitor.is_stopped):
        mixtures = landmarks.refined(mixtures, problem)
    predictor = mixtures.predictor(of_all_items=problem.landmarks is None)
    return _linked(mixtures, predictor, [problem.block], weights, trainer)


def _fit_by_patches(
    run: _Run, weights: Floats, size: int, random: np.random.Generator, monitor: Monitor
) -> Fit:
    """Patch Neural Gas (Hammer and Hasenfuss 2010): weighted exemplars sum up earlier patches."""
    count, recipe = run.training.neighborhood.n_prototypes, run.recipe
    if not isinstance(recipe.init, str):
        raise ValueError("Patches start from samples of their own, so init cannot be given.")
    if size < count:
        raise ValueError(f"patch_size is {size}, but must be at least the {count} prototypes.")
    order = random.permutation(np.flatnonzero(weights)) if recipe.shuffle else weights.nonzero()[0]
    carried, carried_weights = order[:0], weights[:0]
    for new in np.split(order, range(size, len(order), size)):
        items = np.concatenate([carried, new])
        block, item_weights = run.source.among(items), np.r_[carried_weights, weights[new]]
        mean_square = _core.check_dissimilarities(block, True).mean_square
        problem = Problem(block, items, item_weights, mean_square)
        run = run if len(carried) else run.scaled_for(problem)
        trainer = run.train(problem, random, monitor)
        core = trainer.core
        winners = core.supervised_distances().argmin(axis=1)
        means = exemplar_mixtures(winners, core.distances(), block, recipe.n_exemplars)
        shares = np.einsum("i,ij->j", np.bincount(winners, item_weights, count), means)
        kept = np.union1d(means.nonzero()[1], core.coefficients(block.n_threads).argmax(axis=1))
        # Weightless ones are kept too, so that the next patch has an item for each prototype.
        carried, carried_weights = items[kept], np.maximum(shares[kept], 1e-12 * shares.max())
        if monitor.is_stopped:
            break

    final = trainer if recipe.method.is_median else _Trainer(run, problem, means, is_final=True)
    mixtures = final.prototypes()
    chunks = mixtures.chunks(len(weights))
    blocks = (run.source.between(chunk, mixtures.support).checked() for chunk in chunks)
    return _linked(mixtures, mixtures.predictor(of_all_items=False), blocks, weights, trainer)


def _linked(
    mixtures: Mixtures,
    predictor: _core.Predictor,
    blocks: Iterable[Block],
    weights: Floats,
    trainer: _Trainer,
) -> Fit:
    """Predict the training items as any others, and link each one's two nearest prototypes."""
    count = min(2, len(mixtures))
    pairs = np.concatenate([predictor.nearest(b, count, True, False).indices for b in blocks])
    if count == 2:
        mixtures = replace(mixtures, links=_core.distinct_edges(len(mixtures), pairs[weights > 0]))
    if trainer.run.wastes_none:
        warn_of_idle(np.bincount(pairs[:, 0], weights, len(mixtures)))
    return Fit(mixtures, pairs[:, 0].copy(), trainer.core.labels())


@dataclass(frozen=True)
class _Run:
    """What stays the same from one patch to the next."""

    items: Rows
    source: Source
    recipe: ItemRecipe
    supervision: Supervision | None
    training: DissimilarityTraining
    radius: Schedule

    @classmethod
    def of(
        cls, items: Rows, source: Source, recipe: ItemRecipe, labels: Supervision | None
    ) -> Self:
        shape, n_items, init = recipe.method.shape, items.n_weighted, recipe.init
        if isinstance(shape, Gas):
            is_given = not isinstance(init, str) and np.size(init)
            size = len(np.atleast_1d(init)) if is_given else min(size_for(n_items), n_items)
            shape = shape.holding((size,))
        shape = shape._replace(small_side=0) if isinstance(shape, Map) else shape
        default = shape.radius(n_items, "sample", is_online=False)
        swaps = recipe.method.polish is not False and labels is None
        if swaps and recipe.radius is None and recipe.n_epochs is None:
            default = (min(default[0], _RADIUS_BEFORE_SWAPS), default[1])
            recipe = replace(
                recipe, method=replace(recipe.method, default_epochs=_EPOCHS_BEFORE_SWAPS)
            )
        radius = Schedule.over(0, default if recipe.radius is None else recipe.radius)
        training = DissimilarityTraining(shape.neighborhood(n_items), recipe.method.is_median, 0, 0)
        labeled = items if labels is None else replace(items, classes=labels.by_row(items))
        return cls(labeled, source, recipe, labels, training, radius)

    @property
    def wastes_none(self) -> bool:
        """Whether prototypes that end up winning no item are moved to where they do."""
        recipe = self.recipe
        is_literal = recipe.n_epochs == 0 or not (
            isinstance(recipe.init, str) or recipe.n_epochs is None
        )
        is_gas = isinstance(recipe.method.shape, Gas) and self.radius.end < WINNER_ALONE
        return is_gas and not (is_literal or self.supervision)

    def scaled_for(self, problem: Problem) -> Self:
        """With the spread and the labels' height that suit these dissimilarities."""
        given = self.recipe.method.spread
        spread = least_euclidean_spread(problem) if isinstance(given, str) else float(given)
        height = self.supervision.height(problem.mean_square + spread) if self.supervision else 0
        return replace(self, training=self.training._replace(spread=spread, label_height=height))

    def train(self, problem: Problem, random: np.random.Generator, monitor: Monitor) -> _Trainer:
        recipe, method = self.recipe, self.recipe.method
        count = self.training.neighborhood.n_prototypes
        if isinstance(recipe.init, str) and recipe.init == "sample":
            start = sampled_start(problem.weights, count, method.is_median, random)
        else:
            start = given_start(recipe.init, len(problem.items), count, method.is_median)
        trainer = _Trainer(self, problem, start)
        n_epochs = method.default_epochs if recipe.n_epochs is None else recipe.n_epochs
        train_in_batches(trainer, self.radius, n_epochs, monitor)
        suits_swaps = self.radius.start > self.radius.end < WINNER_ALONE and not self.supervision
        if n_epochs and (suits_swaps if method.polish is None else method.polish):
            trainer.core.polish(problem.block)
        for number in range(MOST_ROUNDS if self.wastes_none and not monitor.is_stopped else 0):
            if (refilled := trainer.refilled()) is None:
                break
            trainer = _Trainer(self, problem, refilled)
            if number < ROUNDS_WITH_EPOCHS:
                train_in_batches(trainer, Schedule(0, 0), n_epochs, Monitor())
        return trainer


class _Trainer:
    """Moves mixtures of items, or medoids. A final one only measures the mixtures that it gets."""

    def __init__(self, run: _Run, problem: Problem, start: Floats, is_final: bool = False) -> None:
        self.run, self.problem, self.n_rows = run, problem, len(problem.items)
        weights = np.ones(self.n_rows) if is_final else problem.weights
        # The core's sums stay in range with weights up to 1. A power of two changes no bit.
        self.weight_unit = float(2.0 ** np.ceil(np.log2(weights.max())))
        classes = [] if run.items.classes is None else run.items.classes[problem.items].tolist()
        self.core = _core.DissimilarityTrainer(
            run.training, problem.block, start, (weights / self.weight_unit).tolist(), classes
        )

    def epoch(self, radius: float) -> _core.Epoch:
        return self.core.epoch(self.problem.block, radius)

    def has_converged(self, epochs: list[_core.Epoch]) -> bool:
        if len(epochs) < 2:
            return False
        (*earlier, before, last), tol = epochs, self.run.recipe.tol
        if (last.fingerprint, last.cost) == (before.fingerprint, before.cost):
            return True
        is_cycle = any(last.fingerprint == other.fingerprint for other in earlier)
        return tol > 0 and (is_cycle or abs(last.cost - before.cost) <= tol * abs(last.cost))

    def refilled(self) -> Floats | None:
        """A start in which idle prototypes are on the worst served items, if there are both."""
        squares, weights = self.core.distances(), self.problem.weights
        winners = squares.argmin(axis=1)
        idle = np.flatnonzero(np.bincount(winners, weights, squares.shape[1]) == 0)
        if len(idle) == 0:
            return None
        errors, noise = squares[np.arange(self.n_rows), winners], 1e-6 * self.problem.mean_square
        candidates = np.flatnonzero((errors > noise) & (weights > 0))
        chosen = candidates[np.unique(-errors[candidates], return_index=True)[1][: len(idle)]]
        start, moved = self.core.coefficients(self.run.source.n_threads), idle[: len(chosen)]
        start[moved] = 0
        start[moved, chosen] = 1
        return start if len(chosen) else None

    def prototypes(self) -> Mixtures:
        problem, source, training = self.problem, self.run.source, self.run.training
        coefficients, variances = self.core.coefficients(source.n_threads), self.core.variances()
        distances = self.core.distances()
        to_items = Block(distances.T, False, source.n_threads)
        between = _core.mixed_dissimilarities(to_items, coefficients) - variances
        between = (between + between.T) / 2
        np.fill_diagonal(between, 0)
        distances[problem.weights == 0] = np.inf
        exemplars = coefficients.argmax(axis=1) if training.is_median else distances.argmin(axis=0)
        members = None
        if (support := problem.landmarks) is None:
            needed = np.flatnonzero(coefficients.any(axis=0))
            support, mixing = problem.items[needed], coefficients[:, needed]
        else:
            block = problem.block
            columns = block._replace(values=block.values.T.astype(float, copy=False))
            with blas.single_threaded():
                mixing = _core.mixed_dissimilarities(columns, coefficients).T @ np.asarray(
                    block.link
                )
            groups, weights = np.zeros(len(source), np.int64), np.zeros(len(source))
            groups[problem.items], weights[problem.items] = np.arange(self.n_rows), 1
            members = Membership(groups, weights, coefficients)
        return Mixtures(
            measure=source.measure,
            neighborhood=training.neighborhood,
            final_radius=self.run.radius.end,
            spread=training.spread,
            n_items=len(source),
            support=support,
            items=source.take(support) if isinstance(source, Computed) else None,
            mixing=mixing,
            offsets=variances - training.spread,
            between=between,
            exemplars=problem.items[exemplars],
            landmark_coefficients=members,
            reader=self.run.items.reader,
        )
