"""How a model trains, with every default filled in, and what it starts from."""

from typing import NamedTuple

from neuralgas._common.graph import NO_EDGES
from neuralgas._common.registry import record
from neuralgas._common.types import Doubles, Floats, Indices
from neuralgas._settings.contexts import FrameSurvey, Recurrence
from neuralgas._settings.neighborhoods import Neighborhood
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


@record
class Settings:
    """All that defines a model of vectors or of sequences, apart from what it has learned."""

    space: Space
    training: Annealing | Growth
    n_steps: int
    """The length of the schedules."""
    is_stream: bool
    """Whether ``partial_fit`` began the schedules. ``fit`` uses them up."""
    recurrence: Recurrence | None = None
    frames: FrameSurvey | None = None


class Start(NamedTuple):
    """Without prototypes, the first distinct rows supply them."""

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
