"""From rows to a fitted ``Codebook``: check the input, plan, drive, and finish."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neuralgas._common.types import Arrays
from neuralgas._input.classes import Supervision
from neuralgas._input.rows import Rows
from neuralgas._input.summaries import (
    empty_columns,
    moments,
    with_relative_weights,
)
from neuralgas._input.vectors import check_first_rows
from neuralgas._prototypes.codebook import Codebook
from neuralgas._settings.contexts import FixedWeights, FrameSurvey, Recurrence
from neuralgas._settings.space import Space
from neuralgas._settings.training import Annealing, Coverage, Settings, Start, Summarizing
from neuralgas._training.drivers import VectorBatches, train_in_batches, train_online
from neuralgas._training.edges import linked
from neuralgas._training.fixed_size import STEPS_PER_PROTOTYPE, FixedSize
from neuralgas._training.growing import Growing
from neuralgas._training.monitor import Monitor
from neuralgas._training.plan import Fit, Plan
from neuralgas._training.starts import Starter
from neuralgas._training.waste import Tallied, without_waste


class Recipe(NamedTuple):
    """A model of vectors or of sequences, as the values that it is composed of."""

    method: FixedSize | Growing
    shuffle: bool
    metric: str = "euclidean"
    recurrence: Callable[[Settings, FrameSurvey], Recurrence] | None = None
    """For sequences: makes the context rule, whose defaults follow the other settings."""
    can_summarize: bool = True
    """Whether a summary of past rows stays valid. It does not if they depend on the model."""
    stretches: list[float] | None = None
    stretched_names: tuple[str, ...] | None = None
    """The names that came with ``feature_weights``, if any did."""

    @property
    def summarizes(self) -> bool:
        return self.can_summarize and self.method.has_default_rule


def fit_codebook(
    rows: Rows,
    recipe: Recipe,
    random: np.random.Generator,
    monitor: Monitor,
    supervision: Supervision | None,
) -> Fit:
    space = _space(rows, recipe)
    check_first_rows(rows, space)
    if rows.reader.allows_missing:
        rows = replace(rows, reader=rows.reader._replace(ignored=empty_columns(rows)))
    labeled = rows if supervision is None else replace(rows, classes=supervision.by_row(rows))

    plan = recipe.method.plan_fit(_starter(labeled, space, random, supervision))
    settings = _settings(plan, rows, recipe, is_stream=False)
    settings = replace(settings, n_fitted_rows=rows.n_weighted if plan.n_epochs else 0)
    start = _with_blank_labels(plan.start, settings, supervision)
    codebook = Codebook.new(settings, start, rows.reader)

    if plan.batch_tol is None:
        learned = with_relative_weights(labeled) if plan.has_default_rates else labeled
        train_online(codebook, learned, plan.n_epochs, random if recipe.shuffle else None, monitor)
    else:
        assert isinstance(plan.training, Annealing)
        trainer = VectorBatches(codebook, start, labeled, plan.batch_tol)
        train_in_batches(trainer, plan.training.radius, plan.n_epochs, monitor, plan.n_annealed)
        codebook = trainer.prototypes()

    labels = None if supervision is None else codebook.array("labels").clip(0)
    has_learned_edges = plan.batch_tol is None and plan.n_epochs > 0
    winners = None
    if not (has_learned_edges or settings.grows or codebook.lattice) and len(codebook) > 1:
        codebook, winners = linked(codebook, labeled)
    if supervision is not None:
        arrays = {name: a for name, a in codebook.arrays.items() if not name.startswith("label")}
        codebook = Codebook.restore(settings, arrays, rows.reader)
    tally = Tallied.of(codebook, rows, winners)
    if plan.wastes_none and not (supervision or monitor.is_stopped):
        tally = without_waste(tally, rows, plan, random)
    if plan.n_epochs == 0:
        masses = np.full(len(codebook), float(STEPS_PER_PROTOTYPE))
        coverage = Coverage(masses, 0.0)
    else:
        masses = tally.hits.astype(np.float64)
        coverage = Coverage(masses, monitor.history["squared_error"][-1])
    return Fit(replace(tally.codebook, coverage=coverage), rows.nested(tally.winners), labels)


def begin_stream(rows: Rows, recipe: Recipe, random: np.random.Generator) -> Codebook:
    """A codebook whose settings do not depend on how many rows the first call has."""
    space = _space(rows, recipe)
    if rows.layout is not None and len(rows) == 0:
        raise ValueError("X holds nothing but NaN. A stream must begin with a value.")
    check_first_rows(rows, space)
    plan = recipe.method.plan_stream(Starter(rows, space, random), summarizes=recipe.summarizes)
    return Codebook.new(_settings(plan, rows, recipe, is_stream=True), plan.start, rows.reader)


def continue_stream(codebook: Codebook, recipe: Recipe) -> Codebook:
    """The same state, with the settings that the present parameters give a stream."""
    old = codebook.settings
    n_steps = (old.is_stream and recipe.method.schedule_rows) or old.n_steps
    summarizes = recipe.summarizes and old.may_summarize
    training = recipe.method.continuing(codebook, n_steps, summarizes=summarizes)
    space = Space(old.space.n_features, recipe.metric, recipe.stretches)
    new = _completed(replace(old, space=space, training=training, n_steps=n_steps), recipe)
    for (name, wanted), had in zip(_fixed(new).items(), _fixed(old).values(), strict=True):
        if wanted != had:
            raise ValueError(
                f"{name} is {wanted!r}, but the model was trained with {had!r}. "
                "Call fit to start over."
            )
    arrays = codebook.arrays
    if isinstance(training, Summarizing):
        arrays |= _past(codebook, training)
    return Codebook.restore(new, arrays, codebook.reader)


def _past(codebook: Codebook, training: Summarizing) -> Arrays:
    """What each prototype of a ``fit`` stands for when a summary begins."""
    if (coverage := codebook.coverage) is None:
        return {}
    masses, n_rows = coverage.masses, codebook.settings.n_fitted_rows
    if training.memory:
        # A net that follows drift treats the fit as a mere start, with one row for each node.
        masses = masses * (len(codebook) / n_rows if n_rows else 1 / STEPS_PER_PROTOTYPE)
    return {"masses": masses, "scatters": masses * coverage.squared_error}


def _fixed(settings: Settings) -> dict[str, object]:
    """What cannot change in the course of a stream."""
    neighborhood = None if settings.grows else settings.training.neighborhood
    return {
        "metric": settings.space.metric,
        "feature_weights": settings.space.stretches,
        "lattice": neighborhood and neighborhood.lattice,
        "n_prototypes": neighborhood and neighborhood.n_prototypes,
        "max_children": settings.recurrence and settings.recurrence.max_children,
    }


def _space(rows: Rows, recipe: Recipe) -> Space:
    names = rows.reader.features and rows.reader.features.names
    if names and recipe.stretched_names not in (None, names):
        raise ValueError("The names of feature_weights differ from X's. Pass weights[X.columns].")
    space = Space(rows.width, recipe.metric, recipe.stretches)
    if rows.errors is not None:
        space.check_errors()
    return space


def _settings(plan: Plan, rows: Rows, recipe: Recipe, *, is_stream: bool) -> Settings:
    frames = None
    if rows.layout is not None and is_stream:
        first = 0 if rows.weights is None else rows.weights.nonzero()[0][0]
        frames = FrameSurvey(np.nan_to_num(rows.values[first]).tolist(), None, rows.layout.n_slots)
    elif rows.layout is not None:
        center, variances = moments(rows)
        frames = FrameSurvey(center.tolist(), float(variances.sum()) or 1.0, rows.layout.n_slots)
    space = _space(rows, recipe)
    settings = Settings(
        space, plan.training, plan.n_steps, is_stream, None, frames, rows.reader.ignored
    )
    typical_errors = None if is_stream else rows.reader.typical_errors
    return _completed(replace(settings, typical_errors=typical_errors), recipe)


def _completed(settings: Settings, recipe: Recipe) -> Settings:
    settings.space.check_size(settings.training.neighborhood.n_prototypes)
    if recipe.recurrence is None or settings.frames is None:
        return settings
    return replace(settings, recurrence=recipe.recurrence(settings, settings.frames))


def _starter(
    rows: Rows, space: Space, random: np.random.Generator, supervision: Supervision | None
) -> Starter:
    if supervision is None or rows.layout is not None:
        return Starter(rows, space, random)
    height = supervision.height(2 * moments(rows, space.prepared)[1].sum()) or 1.0
    return Starter(rows, space, random, supervision.n_classes, height)


def _with_blank_labels(start: Start, settings: Settings, supervision: Supervision | None) -> Start:
    """One frame says little of its sequence's class, so units start with equal shares of all."""
    if supervision is None or settings.recurrence is None or settings.frames is None:
        return start
    weighting, n_classes = settings.recurrence.weighting, supervision.n_classes
    scale = weighting.input if isinstance(weighting, FixedWeights) else 1
    height = supervision.height(2 * (settings.frames.variance or 1) * scale)
    labels = np.full((len(start.prototypes), n_classes), 1 / n_classes)
    return start._replace(labels=labels, label_height=height)
