"""What goes into a driver, and what comes out."""

from typing import Any, NamedTuple

from neuralgas._common.types import Doubles
from neuralgas._settings.training import Start, Training


class Plan(NamedTuple):
    """A run of training, with every default filled in."""

    training: Training
    start: Start
    n_steps: int
    """The length of the online schedules."""
    n_epochs: int = 1
    batch_tol: float | None = None
    """None for online training."""
    n_annealed: int | None = None
    """The batch epochs over which the radius shrinks, unless those are all."""
    has_default_rates: bool = False
    """Whether the rates are the defaults, which suit rows whose weights have a mean of 1."""
    wastes_none: bool = False
    """Whether prototypes that end up winning no row are moved to where they do."""


class Fit(NamedTuple):
    prototypes: Any
    winners: Any
    """The winners of the training rows, in the form of the input."""
    labels: Doubles | None
    """After supervised training, each prototype's share of each class."""
