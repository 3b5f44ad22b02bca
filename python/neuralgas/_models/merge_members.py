"""What the three Merge models share: their context rule, and the members that show it."""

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
    """ndarray of shape (n_prototypes, n_features): The past that each prototype expects. For trees
    with several children to a vertex, the shape is (n_prototypes, n_slots, n_features).
    """
    return by_slot(self._fitted().contexts())


def input_weight(self: SequenceModel) -> float:
    """float: The frame's present share of the distance, which queries use."""
    return float(self._fitted().array("weights")[0])


def backtrack(self: SequenceModel, unit: int, max_length: int = 50) -> Indices:
    """Find the chain of prototypes that leads up to a given one, which is the sequence that it
    stands for.

    Each link is the prototype that leaves the past nearest to the next one's context. The chain
    ends where the start of a sequence is nearer than any prototype, or before a prototype would
    come a second time.

    Parameters
    ----------
    unit : int
        The index of the chain's last prototype.
    max_length : int
        The most prototypes in the chain.

    Returns
    -------
    ndarray of shape (length,)
        The indices of the prototypes, oldest first.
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
