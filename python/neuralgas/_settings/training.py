"""How a model trains, with every default filled in, and what it starts from."""

from typing import NamedTuple

from neuralgas._common.graph import NO_EDGES
from neuralgas._common.registry import record
from neuralgas._common.types import Doubles, Floats, Indices
from neuralgas._settings.contexts import FrameSurvey, Recurrence
from neuralgas._settings.neighborhoods import Neighborhood, Ranks
from neuralgas._settings.schedule import Schedule
from neuralgas._settings.space import Space


@record
class Annealing:
    """A fixed number of prototypes, whose neighborhood shrinks on a schedule."""

    neighborhood: Neighborhood
    radius: Schedule
    learning_rate: Schedule
    max_edge_age: Schedule

    @property
    def n_prototypes(self) -> int:
        return self.neighborhood.n_prototypes


@record
class Growth:
    """A net that grows. ``GrowingNeuralGas`` describes the fields."""

    max_nodes: int
    insertion_period: int
    winner_rate: Schedule
    neighbor_rate: Schedule
    max_edge_age: int
    edge_aging: str
    error: str
    split_decay: float
    error_decay: float
    utility_ratio: float | None

    @property
    def neighborhood(self) -> Neighborhood:
        return Ranks(self.max_nodes)


@record
class Summarizing:
    """The default way to learn a stream: the prototypes are refitted to a summary of all rows."""

    neighborhood: Neighborhood
    is_net: bool
    """Whether prototypes are added as their rows come, and each keeps an edge."""
    radius: Schedule
    """A map's radius over the epochs of one refit."""
    max_edge_age: int
    memory: int | None = None
    """A part of the summary is dropped once it has taken no row for so many ticks."""
    ticks_per_jump: int = 1
    """A row takes one tick in scan order, and this many while the rows jump about."""

    @property
    def size(self) -> int:
        return self.neighborhood.n_prototypes


type Training = Annealing | Growth | Summarizing


@record
class Coverage:
    """What the prototypes of a ``fit`` stand for, so that a stream can go on from there."""

    masses: Doubles
    """The weight of the rows that each prototype wins."""
    squared_error: float
    """The mean over the rows."""


@record
class Settings:
    """All that defines a model of vectors or of sequences, apart from what it has learned."""

    space: Space
    training: Training
    n_steps: int
    """The length of the schedules."""
    is_stream: bool
    """Whether ``partial_fit`` began the schedules. ``fit`` uses them up."""
    recurrence: Recurrence | None = None
    frames: FrameSurvey | None = None
    ignored: list[int] | None = None
    """The columns that had no value in ``fit``. The core holds zeros there."""
    n_fitted_rows: int = 0
    """How many rows ``fit`` has learned from."""
    may_summarize: bool = True
    """False for a model from a file of version 0.1, which trains on as it did."""
    n_errors_seen: list[int] | None = None
    """While a stream is still learning its typical errors, how many of each feature it has seen."""
    typical_errors: list[float] | None = None
    """Each feature's typical standard error in the measured rows with which training began."""

    @property
    def grows(self) -> bool:
        training = self.training
        return (
            training.is_net if isinstance(training, Summarizing) else isinstance(training, Growth)
        )


class Start(NamedTuple):
    """What training starts from. Without prototypes, the first distinct rows supply them."""

    prototypes: Floats
    edges: Indices = NO_EDGES
    labels: Doubles | None = None
    """For supervised training, each prototype's share of each class."""
    label_height: float = 0.0
    """Multiplies the labels before their distance is added to that of the features."""


class DissimilarityTraining(NamedTuple):
    neighborhood: Neighborhood
    is_median: bool
    spread: float
    label_height: float
