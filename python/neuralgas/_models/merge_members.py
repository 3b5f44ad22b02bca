"""What the three Merge models share: their context rule, and the members that show it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neuralgas._common.parameters import NONE, SHARE, annealed, integer, one_of
from neuralgas._common.types import Annealed, Floats, Indices
from neuralgas._input.layout import flattened
from neuralgas._models.sequences import SequenceModel
from neuralgas._prototypes.codebook import by_slot
from neuralgas._settings.contexts import (
    EntropyControl,
    FrameSurvey,
    InputShare,
    MergeContext,
    Recurrence,
)
from neuralgas._settings.schedule import Schedule
from neuralgas._settings.training import Settings, Summarizing

DEFAULT_INPUT_WEIGHT = (0.99, 0.8)
RULES = {"input_weight": annealed(SHARE) | one_of("entropy") | NONE}


class Merge(NamedTuple):
    """The user's parameters of the context. None asks for the default."""

    input_weight: Annealed | str | None
    merge_weight: float
    first_context: ArrayLike | None
    max_children: int | None

    @property
    def is_steady(self) -> bool:
        """Whether the distance stays the same throughout a stream, as a summary needs."""
        return not isinstance(self.input_weight, str | tuple | list)

    def recurrence(self, settings: Settings, frames: FrameSurvey) -> Recurrence:
        given = frames.center if self.first_context is None else self.first_context
        try:
            first_context = list(map(float, np.broadcast_to(given, len(frames.center))))
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"first_context must be a number, or one for each of the {len(frames.center)} "
                f"features, not {given!r}."
            ) from error
        share = DEFAULT_INPUT_WEIGHT if self.input_weight is None else self.input_weight
        if self.input_weight is None and isinstance(settings.training, Summarizing):
            share = DEFAULT_INPUT_WEIGHT[1]
        return Recurrence(
            MergeContext(self.merge_weight, first_context),
            EntropyControl()
            if isinstance(share, str)
            else InputShare(Schedule.over(settings.n_steps, share)),
            self.max_children or frames.max_children,
            skips_rare_starts=self.first_context is None and settings.may_summarize,
        )


def contexts(self: SequenceModel) -> Floats:
    """The past that each unit expects, of shape (n_prototypes, n_features).

    With several children to a vertex, the shape is (n_prototypes, n_slots, n_features).
    """
    return by_slot(self._fitted().contexts())


def input_weight(self: SequenceModel) -> float:
    """The input's present share of the distance, which queries use."""
    return float(self._fitted().array("weights")[0])


def backtrack(self: SequenceModel, unit: int, max_length: int = 50) -> Indices:
    """The units that lead up to this one, oldest first and ending with itself.

    Their ``prototypes_`` are the sequence that the unit stands for. Each is the unit that
    leaves the context nearest to the next one's. The chain ends where the start of a sequence
    is nearer than any unit, before a unit comes a second time, or at ``max_length``.
    After ``fit``, units that won no frame are passed over, since their contexts mean nothing.
    """
    codebook = self._snapshot()
    integer(0, len(codebook) - 1).check("unit", unit)
    integer(1).check("max_length", max_length)
    contexts, *more = codebook.contexts()
    if more:
        raise ValueError("backtrack follows sequences, but this model has learned trees.")
    pasts, chain = np.roll(codebook.merged_pasts(), 1, axis=0), [unit]
    if hasattr(self, "labels_"):
        pasts[1:][~np.isin(np.arange(len(codebook)), flattened(self.labels_))] = np.inf
    while len(chain) < max_length:
        before = int(np.square(pasts - contexts[chain[-1]]).sum(axis=1).argmin()) - 1
        if before < 0 or before in chain:
            break
        chain.append(before)
    return np.array(chain[::-1], dtype=np.int64)
