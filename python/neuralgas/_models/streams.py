"""``partial_fit``, for the models of vectors and of sequences alike."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuralgas._common.parameters import as_generator, check_parameters
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._input.vectors import check_values
from neuralgas._models.base import PrototypeModel
from neuralgas._prototypes.codebook import Codebook
from neuralgas._training.codebooks import Recipe, begin_stream, continue_stream
from neuralgas._training.drivers import learn_once
from neuralgas._training.monitor import Monitor

_FIRST_ERRORS = 256
"""A stream takes each feature's typical error from so many of its first measured rows."""


def partial_fit(
    model: PrototypeModel[Codebook],
    recipe: Callable[[], Recipe],
    read: Callable[[Reader, Any, ArrayLike | None], Rows],
    X: Any,
    sample_weight: ArrayLike | None,
) -> None:
    if "_state" not in model.__dict__:
        with model._starting_over():
            rows = read(model._reader()._replace(stretches=recipe().stretches), X, sample_weight)
            model._adopt(begin_stream(rows, recipe(), as_generator(model.random_state)))
            model._state = replace(model._state, is_streaming=True)
            _learn(model, rows)
        return
    # A context manager would take longer than learning one row.
    model._claim()
    try:
        codebook = model._state
        if not codebook.is_streaming:
            check_parameters(model)
        rows = read(codebook.reader, X, sample_weight)
        if rows.layout is not None and len(rows) == 0:
            return
        if rows.errors is not None:
            codebook.settings.space.check_errors()
        if rows.is_dense:
            codebook.core.check(rows)
        else:
            check_values(rows, codebook.settings.space, is_single=codebook.core.is_single)
        if not codebook.is_streaming:
            model._state = replace(continue_stream(codebook, recipe()), is_streaming=True)
            model.__dict__.pop("labels_", None)
        _learn(model, rows)
    finally:
        model._release()


def _learn(model: PrototypeModel[Codebook], rows: Rows) -> None:
    if rows.errors is not None:
        rows = _after_first_errors(model, rows)
    if len(rows) == 0:
        pass
    elif rows.is_dense and not model.verbose:
        model._state.core.learn(rows)
    else:
        with Monitor(type(model).__name__ if model.verbose else None).run(len(rows)) as progress:
            learn_once(model._state, rows, None, progress)
    if model.callback is not None:
        model.callback(model)


def _after_first_errors(model: PrototypeModel[Codebook], rows: Rows) -> Rows:
    """Learns the rows that set the typical errors, and returns the others.

    Each of those rows counts relative to the rows up to it, so no cut of the stream matters.
    """
    while len(rows) and ((old := model._state.settings).n_errors_seen or not old.typical_errors):
        first, rows = rows.picked(slice(1)), rows.picked(slice(1, None))
        is_seen, counts = ~np.isnan(first.values[0]), np.array(old.n_errors_seen or 0)
        counts, means = counts + is_seen, np.array(old.typical_errors or 1.0) ** -2
        precisions = np.where(is_seen, np.asarray(first.errors, float)[0], 1) ** -2
        shares = is_seen / counts.clip(1)
        new = replace(
            old,
            typical_errors=(
                ((1 - shares) * means + shares * precisions).clip(1e-300) ** -0.5
            ).tolist(),
            n_errors_seen=counts.tolist() if counts.max() < _FIRST_ERRORS else None,
        )
        reader = model._state.reader._replace(typical_errors=new.typical_errors)
        rows.reader = first.reader = rows.reader._replace(typical_errors=new.typical_errors)
        model._state.core.learn(first)
        model._state = replace(model._state, settings=new, reader=reader)
    return rows
