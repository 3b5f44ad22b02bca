"""What every model of sequences shares. Frames take the place of rows."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist
from sklearn.utils import Tags

from neuralgas import _core
from neuralgas._parameters import FLAG, integer
from neuralgas._sequences.input import Layout, as_frames
from neuralgas._sequences.trees import Tree
from neuralgas._tables import moments
from neuralgas._types import Floats, Indices, Settings, Supervision, Table
from neuralgas._vectors.training import TrainableModel

Sequences: TypeAlias = ArrayLike | Tree | Sequence[ArrayLike | Tree]


class SequenceModel(TrainableModel):
    """A subclass adds a context rule to a gas, a map or a growing net."""

    metric = "euclidean"
    max_children: int | None = 1

    _model: _core.RecursiveModel
    _model_type = _core.RecursiveModel
    _noted: ClassVar[tuple[str, ...]] = ("schedule_rows", "center", "variance")
    _takes_trees: ClassVar[bool] = False

    @abstractmethod
    def _context_settings(self, settings: Settings) -> Settings:
        """The rule and its weights, given the other settings and what ``_survey`` has noted."""

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train from the start. The context starts afresh with each sequence.

        If the call fails or is interrupted, the model is as it was before.

        Parameters
        ----------
        X : sequences or trees
            A list of (time, channel) arrays or frames, a (sequence, time, channel) array, one 2-D
            array for a single stream, or a list of ``Tree``.
        y : ignored
        sample_weight : array-like of shape (n_sequences,), optional
        """
        return super().fit(X, y, sample_weight)

    def partial_fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train on these frames, once each and in their order, from where training left off.

        A 2-D array is the next piece of one stream: the context carries over, until
        ``reset_context``. Anything else holds whole sequences or trees. The model is the same
        however the data is cut into calls.
        """
        return super().partial_fit(X, y, sample_weight)

    def reset_context(self) -> Self:
        """Let the next frame of a stream start a new sequence."""
        if self.__sklearn_is_fitted__():
            self._model.reset_context()
        return self

    def predict(self, X: Sequences, *, continue_context: bool = False) -> Any:
        """The index of each frame's winner, nested like X.

        With ``continue_context``, X is the next piece of a stream. It follows the last piece that
        was learned or, if there has been one since, the last that was passed in this way.
        Training never sees the pieces that were only asked about.
        """
        table = self._query(X, continue_context)
        return table.layout.nested(self._winners(table))

    def score_samples(self, X: Sequences, *, continue_context: bool = False) -> Any:
        """Minus each frame's distance to its winner, nested like X.

        Low means an unusual value, or a usual one after an unusual past. ``continue_context`` is
        as in ``predict``.
        """
        table = self._query(X, continue_context)
        return table.layout.nested(-self._model.nearest(table, 1, False, True)[1].ravel())

    def nearest_prototypes(
        self, X: Sequences, count: int = 2, *, continue_context: bool = False
    ) -> tuple[Any, Any]:
        """The distances and indices of each frame's nearest units, both nested like X."""
        integer(1, len(self._fitted())).check("count", count)
        table = self._query(X, continue_context)
        indices, distances = self._model.nearest(table, count, True, True)
        return table.layout.nested(distances), table.layout.nested(indices)

    def transform(self, X: Sequences) -> Floats:
        """How close each sequence comes to each unit, of shape (n_sequences, n_prototypes)."""
        table = self._query(X, False)
        return self._model.distances(table)

    def impute(self, X: Sequences) -> Any:
        """A copy of the frames, nested like X, in which each NaN has the value of the winner."""
        table = self._query(X, False)
        return table.layout.nested(self._imputed(table))

    def _query(self, X: Sequences, continue_context: bool) -> Table:
        self._fitted()
        FLAG.check("continue_context", continue_context)
        table = self._piece(X, None, reset=False) if continue_context else self._table(X)
        if continue_context and not table.layout.is_stream:
            raise ValueError("continue_context needs one 2-D array: the next piece of the stream.")
        return table

    def _table(
        self, X: Any, sample_weight: ArrayLike | None = None, *, reset: bool = False
    ) -> Table:
        frames, layout = as_frames(self, X, reset=reset)
        if not self._takes_trees:
            layout.refuse_trees(type(self).__name__)
        weights = None if sample_weight is None else layout.frame_weights(sample_weight)
        return self._table_of(frames, weights, layout)

    def _piece(self, X: Any, sample_weight: ArrayLike | None, *, reset: bool) -> Table:
        table = self._table(X, sample_weight, reset=reset)
        table.layout.resumes = table.layout.is_stream
        return table

    def _by_row(self, X: Any, sample_weight: ArrayLike | None) -> ArrayLike | None:
        return None if sample_weight is None else self._table(X, sample_weight).weights

    def _like_input(self, X: Any, by_row: NDArray[Any]) -> Any:
        return self._table(X).layout.nested(by_row)

    def _row_values(self, X: Any, values: Any) -> ArrayLike:
        """From values that are nested like X, or from one for each sequence."""
        layout = self._table(X).layout
        if layout.form == "single" or len(values) != len(layout):
            return np.asarray(values)
        parts = [np.asarray(part) for part in values]
        if all(part.ndim == 0 for part in parts):
            return np.repeat(parts, layout.lengths)
        if [part.shape[:1] for part in parts] != [(length,) for length in layout.lengths]:
            raise ValueError("values needs one number for each sequence, or one entry a frame.")
        return np.concatenate(parts)

    def _survey(self, table: Table, *, is_stream: bool) -> None:
        """A stream's settings must not depend on its cuts, so only its first frame counts."""
        if is_stream:
            first = 0 if table.weights is None else table.weights.nonzero()[0][0]
            center, variance = np.nan_to_num(table.rows[first]), None
        else:
            center, variances = moments(table)
            variance = float(variances.sum()) or 1.0
        self._settings = {
            "center": center.tolist(),
            "variance": variance,
            "max_children": table.layout.n_slots,
        }

    def _completed(self, settings: Settings) -> Settings:
        surveyed = {name: self._settings[name] for name in ("center", "variance", "max_children")}
        settings = super()._completed(settings | surveyed)
        settings["max_children"] = self.max_children or surveyed["max_children"]
        return settings | self._context_settings(settings)

    def _fit_table(self, table: Table) -> None:
        super()._fit_table(table)
        self.labels_ = table.layout.nested(self.labels_)

    def _fit_supervised(self, X: Any, sample_weight: Any, supervision: Supervision) -> Floats:
        """The labels are one more term of the distance, at the frames that are read out."""
        with self._starting_over():
            table = self._first_table(self._table(X, sample_weight, reset=True))
            layout, (classes, odds, readout) = table.layout, supervision
            supervision.check_length(len(layout))
            frame_classes = classes.repeat(layout.lengths)
            if readout != "vote":
                frame_classes[:] = -1
                frame_classes[layout.frames_at(readout)] = classes
            # The mean squared distance between frames is twice the total variance.
            self._survey(table, is_stream=False)
            weight = odds * 2 * self._settings["variance"] * self._input_scale(self._settings)
            labels = (frame_classes, int(classes.max()) + 1, weight)
            self._fit_table(table._replace(layout=replace(layout, labels=labels)))
            state = self._model.state()
            self._restore(self._settings, state)
        return state.get("labels", np.zeros((len(self._model), 1)))

    def _input_scale(self, settings: Settings) -> float:
        """About what the squared distance between a frame and a prototype is multiplied by."""
        return 1.0

    def _distances_from(self, prototypes: Indices) -> Floats:
        points = self._points()
        distances: Floats = cdist(points[prototypes], points).astype(points.dtype)
        return distances

    def _edge_lengths(self, edges: Indices) -> Floats:
        lengths: Floats = np.linalg.norm(np.subtract(*self._points()[edges.T]), axis=1)
        return lengths

    def _by_slot(self, contexts: Sequence[Floats] | Floats) -> Floats:
        return contexts[0] if len(contexts) == 1 else np.stack(list(contexts), axis=1)

    def _contents(self) -> dict[str, Any]:
        """A list of labels is saved end to end, not as a file for each sequence."""
        contents = super()._contents()
        if (labels := contents.get("attributes", {}).get("labels_")) is not None:
            is_single = isinstance(labels, np.ndarray) and labels.ndim == 1
            form = "list" if isinstance(labels, list) else "single" if is_single else "array"
            parts = [labels] if is_single else labels
            contents["attributes"]["labels_"] = np.concatenate(parts)
            contents["layout"] = (np.cumsum([0, *map(len, parts)]), form)
        return contents

    @classmethod
    def _from_contents(cls, parameters: Settings, **fitted: Any) -> Self:
        model = super()._from_contents(parameters, **fitted)
        if "layout" in fitted:
            model.labels_ = Layout(*fitted["layout"]).nested(model.labels_)
        return model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array, tags.input_tags.sparse = True, False
        return tags
