"""Watches training: the history, the progress bar and the user's callback."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from tqdm import tqdm

from neuralgas._core import Tally

type Progress = Callable[[int], object] | None


@dataclass
class Monitor:
    title: str | None = None
    """The title of the progress bar, if one is wanted."""
    on_epoch: Callable[[Any, Monitor], bool] | None = None
    """Gets the prototypes after each epoch. True stops training."""
    history: dict[str, list[float]] = field(default_factory=dict)
    n_epochs: int = 0
    is_stopped: bool = False
    """Whether the user's callback has ended training."""

    @contextmanager
    def run(self, n_rows: int) -> Iterator[Progress]:
        """Begin a history, and give the function that counts rows as they are learned."""
        self.history, self.n_epochs = {}, 0
        if self.title is None:
            yield None
            return
        with tqdm(desc=self.title, total=n_rows, unit=" rows", unit_scale=True) as bar:
            yield bar.update

    @contextmanager
    def step(self, n_rows: int) -> Iterator[None]:
        """For work that reports nothing until it has done all of these rows."""
        with self.run(n_rows) as progress:
            yield
            if progress:
                progress(n_rows)

    def should_stop(self, tally: Tally, current: Callable[[], Any], **figures: float) -> bool:
        """Record an epoch. ``current`` makes the prototypes, if anyone looks at them."""
        # An epoch that only found the first prototypes has met no error.
        figures["quantization_error"] = tally.distance / (tally.weight or 1)
        figures["squared_error"] = tally.squared / (tally.weight or 1)
        for name, value in figures.items():
            self.history.setdefault(name, []).append(value)
        self.n_epochs += 1
        self.is_stopped = self.on_epoch is not None and self.on_epoch(current(), self)
        return self.is_stopped
