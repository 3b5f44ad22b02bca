"""The base of the models of sequences and trees. Frames take the place of rows."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from neuralgas._common.parameters import FLAG
from neuralgas._common.types import Floats
from neuralgas._input.arrays import as_frame
from neuralgas._input.classes import Supervision
from neuralgas._input.rows import Rows
from neuralgas._input.sequences import Sequences, read_piece, read_sequences
from neuralgas._models import members, streams
from neuralgas._models.base import PrototypeModel
from neuralgas._prototypes.codebook import Codebook
from neuralgas._training.codebooks import Recipe, fit_codebook
from neuralgas._training.monitor import Monitor
from neuralgas._training.plan import Fit


@dataclass(eq=False, repr=False, kw_only=True)
class SequenceModel(PrototypeModel[Codebook], auto_wrap_output_keys=None):  # type: ignore[call-arg]
    n_epochs: int | None = None
    schedule_rows: int | None = None
    missing: str = "raise"

    prototypes_ = members.prototypes_
    from_prototypes = classmethod(members.from_prototypes)
    impute = members.impute
    graph = members.graph

    @abstractmethod
    def _recipe(self) -> Recipe:
        """The values that the model is composed of."""

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train the model from the start. The context starts afresh with each sequence.

        If the call fails or is interrupted, the model stays as it was.
        """
        self._fit(X, sample_weight)
        return self

    def partial_fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train on these frames, once each and in their order, from where training left off.

        A 2-D array is the next piece of one stream: the context carries over, until
        ``reset_context``. Anything else holds whole sequences or trees. The model is the same
        however the data is cut into calls.
        """
        streams.partial_fit(self, self._recipe, read_piece, X, sample_weight)
        return self

    def reset_context(self) -> Self:
        """Let the next frame of a stream start a new sequence."""
        if self.__sklearn_is_fitted__():
            self._state.core.reset_context()
        return self

    def predict(self, X: Sequences, *, continue_context: bool = False) -> Any:
        """Find each frame's winner, which is the prototype nearest to the frame and its past.

        Returns
        -------
        ndarray of shape (n_frames,), or one for each sequence
            The index of each frame's winner.
        """
        rows = self._frames(X, continue_context)
        return rows.nested(self._state.winners(rows))

    def score_samples(self, X: Sequences, *, continue_context: bool = False) -> Any:
        """Score each frame. A low score means an unusual value, or a usual one after an unusual
        past.

        Returns
        -------
        ndarray of shape (n_frames,), or one for each sequence
            Minus each frame's distance to its winner.
        """
        return self._scores(self._frames(X, continue_context))

    def nearest_prototypes(
        self, X: Sequences, count: int = 2, *, continue_context: bool = False
    ) -> tuple[Any, Any]:
        """Find the few nearest prototypes of each frame, with its context, nearest first.

        Returns
        -------
        distances : ndarray of shape (n_frames, count), or one for each sequence
            The distances from the frames to those prototypes.
        indices : ndarray of shape (n_frames, count), or one for each sequence
            The indices of those prototypes.
        """
        return self._nearest(self._frames(X, continue_context), count)

    def transform(self, X: Any) -> Floats:
        """Measure how close each sequence or tree comes to each prototype.

        Returns
        -------
        ndarray of shape (n_sequences, n_prototypes)
            The least distance of any of its frames.
        """
        # scikit-learn would give the one row of a single data frame the index of all its frames.
        return super().transform(X if as_frame(X) is None else [X])

    def fit_transform(self, X: Any, y: None = None, **options: Any) -> Floats:
        """Fit the model, and transform the same sequences.

        Parameters
        ----------
        **options : options
            They are passed on to ``fit``.

        Returns
        -------
        ndarray of shape (n_sequences, n_prototypes)
            How close each sequence comes to each prototype.
        """
        return self.fit(X, **options).transform(X)

    def _frames(self, X: Sequences, continue_context: bool) -> Rows:
        FLAG.check("continue_context", continue_context)
        rows = (read_piece if continue_context else read_sequences)(self._fitted().reader, X, None)
        if continue_context and not (rows.layout and rows.layout.resumes):
            raise ValueError("continue_context needs one 2-D array: the next piece of the stream.")
        return rows

    def _train(
        self,
        X: Any,
        sample_weight: ArrayLike | None,
        random: np.random.Generator,
        monitor: Monitor,
        supervision: Supervision | None,
    ) -> Fit:
        rows = read_sequences(self._reader(), X, sample_weight)
        return fit_codebook(rows, self._recipe(), random, monitor, supervision)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._reader().allows_missing
        tags.input_tags.three_d_array = True
        return tags
