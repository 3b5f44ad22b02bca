"""The recursive maps other than Merge SOM. Each is a context rule on an online map."""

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
    "ndarray of shape (n_units, n_units): The past that each unit expects.",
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
    """A map for sequences whose units add up their squared distances over time.

    A unit's squared distance is ``|frame - prototype|^2`` plus ``leak`` times its last squared
    distance. Prototypes move towards the frame. The winner is the unit nearest to a fading mean
    of the frames, so the map smooths noise, but confuses sequences that have the same mean.

    See Also
    --------
    RecurrentSOM : A map that also learns the fading means.

    References
    ----------
    - Chappell, G. and Taylor, J. (1993). The temporal Kohonen map.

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
    """A map for sequences whose units average their gaps to the frames over time.

    A unit's gap is ``(1 - leak) * (frame - prototype)`` plus ``leak`` times its last gap. The
    unit with the shortest gap wins, and prototypes move along their gaps. It picks winners as
    ``TemporalKohonenMap`` does, but its prototypes learn the fading means with which they are
    compared.

    See Also
    --------
    TemporalKohonenMap : A map whose prototypes learn single frames.

    References
    ----------
    - Koskela, T., Varsta, M., Heikkonen, J. and Kaski, K. (1998). Temporal sequence processing
      using recurrent SOM.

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
    """A map for sequences whose past is its own activity at the last frame.

    A unit's squared distance is ``input_weight * |frame - prototype|^2 + context_weight * |past
    - context|^2``. The past holds ``exp(-squared distance)`` of every unit at the last frame,
    and the unit's *context* is the past that it expects. Time and memory grow with the square
    of the number of units, which is at most 11,585.

    Parameters
    ----------
    input_weight : float
        The factor on the frame's term. By default it is 1 over the total variance of the
        frames, or in a stream of the frames so far.
    context_weight : float
        The factor on the context's term. By default it is 8 over the number of units. Too large
        a value makes the map unstable.

    See Also
    --------
    FeedbackSOM : A similar map whose memory you can set.
    MergeSOM : A map whose time grows only linearly with the units.

    References
    ----------
    - Voegtlin, T. (2002). Recursive self-organizing maps.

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
    """A map for sequences whose past is a fading sum of its distances to the earlier frames.

    A unit's squared distance is ``input_weight * |frame - prototype|^2 + context_weight * |past
    - context|^2``. For every unit, the past holds ``input_weight * |last frame - prototype|^2``
    plus ``leak`` times the past before. Time and memory grow with the square of the number of
    units, which is at most 11,585.

    Parameters
    ----------
    input_weight : float
        The factor on the frame's term. By default it is 1 over the total variance of the
        frames, or in a stream of the frames so far.
    context_weight : float
        The factor on the context's term. By default it is ``0.2 * (1 - leak)^2`` over the
        number of units.

    See Also
    --------
    RecursiveSOM : A similar map whose past is its last activity.

    References
    ----------
    - Horio, K. and Yamakawa, T. (2001). Feedback self-organizing map and its application to
      spatio-temporal pattern classification.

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
    """A map for sequences and trees whose past is the place of the last winner on the lattice.

    A unit's squared distance is ``input_weight * |frame - prototype|^2`` plus
    ``context_weight`` times a mean over the places for children. Each term of that mean is the
    squared lattice distance from the child's winner to the place that the unit expects. It is
    measured in diameters of the lattice, and an absent child is one diameter away from the
    lattice.

    Parameters
    ----------
    input_weight : float
        The factor on the frame's term. By default it is 1 over the total variance of the
        frames, or in a stream of the frames so far.
    context_weight : float
        The factor on the context's term. The default is 2.

    See Also
    --------
    MergeSOM : A map for trees that does not keep the order of grandchildren.
    Tree : The input for trees.

    References
    ----------
    - Hagenbuchner, M., Sperduti, A. and Tsoi, A. C. (2003). A self-organizing map for adaptive
      processing of structured data.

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
        """ndarray of shape (n_units, 2): Where each unit expects the last winner, in the
        coordinates of ``lattice_.positions``. For trees with several children to a vertex, the
        shape is (n_units, n_slots, 2).
        """
        places, lattice = self._fitted().array("places")[:, :2].transpose(0, 2, 1), self.lattice_
        if getattr(lattice, "toroidal", False):
            places = places % lattice.shape[::-1]
        row_spacing = np.sqrt(0.75) if isinstance(lattice, HexagonalLattice) else 1
        return by_slot(places * (1, row_spacing))

    @property
    def vacancies_(self) -> Floats:
        """ndarray of shape (n_units,) or (n_units, n_slots): How firmly each unit expects no child,
        or no earlier frame, from 0 to 1.
        """
        return by_slot(self._fitted().array("places")[:, 2])

    def _recurrence(self, settings: Settings, frames: FrameSurvey) -> Recurrence:
        context = PlaceContext(max(_lattice(settings).diameter, 1))
        weights = _weights(self.input_weight, self.context_weight, 2, frames)
        return Recurrence(context, weights, self.max_children or frames.max_children)
