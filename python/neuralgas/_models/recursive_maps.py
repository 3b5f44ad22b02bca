"""The recursive maps other than Merge SOM. Each is a context rule on an online map."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from neuralgas._common.parameters import Rule
from neuralgas._common.registry import estimator
from neuralgas._common.types import Annealed, Floats
from neuralgas._models import members
from neuralgas._models.members import MAP_RULES
from neuralgas._models.sequences import SequenceModel
from neuralgas._prototypes.codebook import by_slot
from neuralgas._settings.contexts import (
    ActivityContext,
    FeedbackContext,
    FixedWeights,
    FrameSurvey,
    LeakyDistances,
    LeakyGaps,
    PlaceContext,
    Recurrence,
    StandardizedInput,
    Weighting,
)
from neuralgas._settings.lattices import HexagonalLattice, Lattice
from neuralgas._settings.training import Annealing, Settings
from neuralgas._training.codebooks import Recipe
from neuralgas._training.fixed_size import FixedSize
from neuralgas._training.shapes import Map

_unit_contexts = members.array(
    "contexts_0",
    "The past that each unit expects, with a value for every unit: (n_units, n_units).",
)


def _online_map(self: Any) -> Recipe:
    method = FixedSize(
        shape=Map(self.lattice, self.kernel),
        init=self.init,
        n_epochs=self.n_epochs,
        radius=self.radius,
        learning_rate=self.learning_rate,
        schedule_rows=self.schedule_rows,
    )
    return Recipe(method, self.shuffle, recurrence=self._recurrence, can_summarize=False)


def _weights(
    input: float | None, context: float | None, default: float, frames: FrameSurvey
) -> Weighting:
    """The input's default is 1 over the frames' variance, which in a stream the core follows."""
    context = default if context is None else context
    if input is not None:
        return FixedWeights(input, context)
    return (
        FixedWeights(1 / frames.variance, context)
        if frames.variance
        else StandardizedInput(context)
    )


def _lattice(settings: Settings) -> Lattice:
    training = settings.training
    assert isinstance(training, Annealing)
    assert training.neighborhood.lattice is not None
    return training.neighborhood.lattice


@estimator
class TemporalKohonenMap(SequenceModel):
    """A map whose units add up their squared distances over time (Chappell and Taylor 1993).

    A unit's squared distance is ``|frame - prototype|^2 + leak * its last``, and prototypes move
    towards the frame. The winner is nearest to a leaky mean of the frames, so this smooths noise
    but confuses sequences that have the same mean.

    Parameters
    ----------
    lattice : Lattice or (rows, cols), optional
    leak : float
        From 0 to below 1: the share of the past that each step keeps. 0 gives a plain map.
    n_epochs, radius, kernel, learning_rate, schedule_rows, init
    missing, shuffle, random_state, n_threads, verbose, callback
        As for ``MergeSOM``.

    Examples
    --------
    >>> import neuralgas as ng
    >>> series = ng.sequences.mackey_glass(1000)
    >>> ng.TemporalKohonenMap((5, 5), random_state=0).fit(series).labels_.shape
    (1000,)
    """

    lattice: Lattice | tuple[int, int] | None = None
    _: KW_ONLY
    leak: float = 0.5
    radius: Annealed | None = None
    kernel: str = "gaussian"
    learning_rate: Annealed | None = None
    init: ArrayLike | str | None = None

    _own_rules: ClassVar[dict[str, Rule]] = MAP_RULES

    lattice_ = members.lattice_
    winner_cells = members.winner_cells
    _recipe = _online_map

    def _recurrence(self, settings: Settings, frames: FrameSurvey) -> Recurrence:
        return Recurrence(LeakyDistances(self.leak), FixedWeights(1, 0))


@estimator
class RecurrentSOM(SequenceModel):
    """A map whose units average their gaps over time (Koskela, Varsta and Heikkonen 1998).

    A unit's gap is ``(1 - leak) * (frame - prototype) + leak * its last``. The shortest wins, and
    prototypes move along their gaps. It picks winners as ``TemporalKohonenMap`` does, but its
    prototypes learn the leaky means that they are compared with.

    Parameters
    ----------
    lattice : Lattice or (rows, cols), optional
    leak : float
        From 0 to below 1: the share of the past that each step keeps. 0 gives a plain map.
    n_epochs, radius, kernel, learning_rate, schedule_rows, init
    missing, shuffle, random_state, n_threads, verbose, callback
        As for ``MergeSOM``.

    Examples
    --------
    >>> import neuralgas as ng
    >>> series = ng.sequences.mackey_glass(1000)
    >>> ng.RecurrentSOM((5, 5), random_state=0).fit(series).labels_.shape
    (1000,)
    """

    lattice: Lattice | tuple[int, int] | None = None
    _: KW_ONLY
    leak: float = 0.5
    radius: Annealed | None = None
    kernel: str = "gaussian"
    learning_rate: Annealed | None = None
    init: ArrayLike | str | None = None

    _own_rules: ClassVar[dict[str, Rule]] = MAP_RULES

    lattice_ = members.lattice_
    winner_cells = members.winner_cells
    _recipe = _online_map

    def _recurrence(self, settings: Settings, frames: FrameSurvey) -> Recurrence:
        return Recurrence(LeakyGaps(self.leak), FixedWeights(1, 0))


@estimator
class RecursiveSOM(SequenceModel):
    """A map whose context is its own last activity (Voegtlin 2002).

    A unit's squared distance is ``input_weight * |frame - prototype|^2 + context_weight * |past -
    context|^2``, where the past holds ``exp(-squared distance)`` of every unit at the last frame.
    Time and memory grow with the square of the units, of which there can be 11,585.

    Parameters
    ----------
    lattice : Lattice or (rows, cols), optional
    input_weight : float, optional
        By default 1 over the total variance of the frames; in a stream, of those so far.
    context_weight : float, optional
        By default 8 over the number of units. Too much makes the map unstable.
    n_epochs, radius, kernel, learning_rate, schedule_rows, init
    missing, shuffle, random_state, n_threads, verbose, callback
        As for ``MergeSOM``.

    Examples
    --------
    >>> import neuralgas as ng
    >>> series = ng.sequences.mackey_glass(1000)
    >>> ng.RecursiveSOM((5, 5), random_state=0).fit(series).contexts_.shape
    (25, 25)
    """

    lattice: Lattice | tuple[int, int] | None = None
    _: KW_ONLY
    input_weight: float | None = None
    context_weight: float | None = None
    radius: Annealed | None = None
    kernel: str = "gaussian"
    learning_rate: Annealed | None = None
    init: ArrayLike | str | None = None

    _own_rules: ClassVar[dict[str, Rule]] = MAP_RULES

    lattice_ = members.lattice_
    winner_cells = members.winner_cells
    _recipe = _online_map
    contexts_ = _unit_contexts

    def _recurrence(self, settings: Settings, frames: FrameSurvey) -> Recurrence:
        default = 8 / _lattice(settings).n_units
        weights = _weights(self.input_weight, self.context_weight, default, frames)
        return Recurrence(ActivityContext(), weights)


@estimator
class FeedbackSOM(SequenceModel):
    """A map whose context is a leaky sum of its responses (Horio and Yamakawa 2001).

    It measures as ``RecursiveSOM`` does, and has the same limit. The past holds, for every unit,
    ``input_weight * |last frame - prototype|^2 + leak * the past before``.

    Parameters
    ----------
    lattice : Lattice or (rows, cols), optional
    input_weight : float, optional
        As for ``RecursiveSOM``.
    context_weight : float, optional
        By default ``0.2 * (1 - leak)^2`` over the number of units.
    leak : float
        From 0 to below 1: the share of the past that each step keeps.
    n_epochs, radius, kernel, learning_rate, schedule_rows, init
    missing, shuffle, random_state, n_threads, verbose, callback
        As for ``MergeSOM``.

    Examples
    --------
    >>> import neuralgas as ng
    >>> series = ng.sequences.mackey_glass(1000)
    >>> ng.FeedbackSOM((5, 5), random_state=0).fit(series).contexts_.shape
    (25, 25)
    """

    lattice: Lattice | tuple[int, int] | None = None
    _: KW_ONLY
    input_weight: float | None = None
    context_weight: float | None = None
    leak: float = 0.5
    radius: Annealed | None = None
    kernel: str = "gaussian"
    learning_rate: Annealed | None = None
    init: ArrayLike | str | None = None

    _own_rules: ClassVar[dict[str, Rule]] = MAP_RULES

    lattice_ = members.lattice_
    winner_cells = members.winner_cells
    _recipe = _online_map
    contexts_ = _unit_contexts

    def _recurrence(self, settings: Settings, frames: FrameSurvey) -> Recurrence:
        default = 0.2 * (1 - self.leak) ** 2 / _lattice(settings).n_units
        weights = _weights(self.input_weight, self.context_weight, default, frames)
        return Recurrence(FeedbackContext(self.leak), weights)


@estimator
class StructuredSOM(SequenceModel):
    """A map whose context is the last winner's place (Hagenbuchner, Sperduti and Tsoi 2003).

    It takes sequences and trees. A unit's squared distance is ``input_weight * |frame -
    prototype|^2`` plus ``context_weight`` times the mean, over the slots, of the squared lattice
    distance from the child's winner to the unit's context. That is measured in diameters, along
    the torus or the hyperbolic plane if need be. An absent child is one diameter off the lattice.

    Parameters
    ----------
    lattice : Lattice or (rows, cols), optional
    input_weight : float, optional
        As for ``RecursiveSOM``.
    context_weight : float, optional
        By default 2.
    max_children : int, optional
        As for ``MergeNeuralGas``.
    n_epochs, radius, kernel, learning_rate, schedule_rows, init
    missing, shuffle, random_state, n_threads, verbose, callback
        As for ``MergeSOM``.

    Examples
    --------
    >>> import neuralgas as ng
    >>> series = ng.sequences.mackey_glass(1000)
    >>> ng.StructuredSOM((5, 5), random_state=0).fit(series).contexts_.shape
    (25, 2)
    """

    lattice: Lattice | tuple[int, int] | None = None
    _: KW_ONLY
    input_weight: float | None = None
    context_weight: float | None = None
    max_children: int | None = None
    radius: Annealed | None = None
    kernel: str = "gaussian"
    learning_rate: Annealed | None = None
    init: ArrayLike | str | None = None

    _own_rules: ClassVar[dict[str, Rule]] = MAP_RULES

    lattice_ = members.lattice_
    winner_cells = members.winner_cells
    _recipe = _online_map
    _takes_trees = True

    @property
    def contexts_(self) -> Floats:
        """Where each unit expects the last winner, in the frame of ``lattice_.positions``.

        The shape is (n_units, 2), or (n_units, n_slots, 2) with several children to a vertex.
        """
        places, lattice = self._fitted().array("places")[:, :2].transpose(0, 2, 1), self.lattice_
        if getattr(lattice, "toroidal", False):
            places = places % lattice.shape[::-1]
        row_spacing = np.sqrt(0.75) if isinstance(lattice, HexagonalLattice) else 1
        return by_slot(places * (1, row_spacing))

    @property
    def vacancies_(self) -> Floats:
        """From 0 to 1, how firmly each unit expects no child, or no frame before its own."""
        return by_slot(self._fitted().array("places")[:, 2])

    def _recurrence(self, settings: Settings, frames: FrameSurvey) -> Recurrence:
        context = PlaceContext(max(_lattice(settings).diameter, 1))
        weights = _weights(self.input_weight, self.context_weight, 2, frames)
        return Recurrence(context, weights, self.max_children or frames.max_children)
