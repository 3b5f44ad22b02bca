"""How a model of sequences represents the past, and how much that counts beside the input."""

from neuralgas._common.registry import record
from neuralgas._settings.schedule import Schedule


@record
class MergeContext:
    """A blend of the last winner's prototype, by ``weight``, and its context."""

    weight: float
    first_context: list[float]


@record
class LeakyDistances:
    """Each unit's leaky sum of squared distances."""

    leak: float


@record
class LeakyGaps:
    """Each unit's leaky mean of the gaps between the frames and its prototype."""

    leak: float


@record
class ActivityContext:
    """Every unit's last activity."""


@record
class FeedbackContext:
    """The leaky sums of every unit's distance from the frames."""

    leak: float


@record
class PlaceContext:
    """The last winner's place on the lattice, in multiples of ``diameter``."""

    diameter: float


@record
class FixedWeights:
    input: float
    context: float


@record
class StandardizedInput:
    """The input's weight is 1 over the total variance of the frames so far."""

    context: float


@record
class InputShare:
    """The input has this share, which changes linearly, and the context has the rest."""

    share: Schedule


@record
class EntropyControl:
    """The input's share falls while the entropy of the winners does, and rises otherwise."""


type Context = (
    MergeContext | LeakyDistances | LeakyGaps | ActivityContext | FeedbackContext | PlaceContext
)
type Weighting = FixedWeights | StandardizedInput | InputShare | EntropyControl


@record
class FrameSurvey:
    """What the first frames showed. Defaults are made from it."""

    center: list[float]
    variance: float | None
    """The total over the channels. A stream has None, since its cuts must not matter."""
    max_children: int


@record
class Recurrence:
    context: Context
    weighting: Weighting
    max_children: int = 1
    skips_rare_starts: bool = False
    """Whether a query begins with the winner's own context, if training saw hardly any starts."""
