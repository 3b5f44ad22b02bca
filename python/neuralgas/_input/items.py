"""Reads what users pass to a dissimilarity model."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_array

from neuralgas._input.arrays import PRECISIONS, as_frame, as_matrix, as_weights, unmasked
from neuralgas._input.dissimilarities import Metric, n_items_in
from neuralgas._input.reader import Features, Reader
from neuralgas._input.rows import Rows
from neuralgas._input.vectors import check_first_rows, check_values
from neuralgas._settings.space import Space


class Items(Rows):
    """The values are rows of dissimilarities, rows of features, or any list for a function."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_table(self) -> bool:
        return False


class CondensedItems(Items):
    """The values are the pairs of SciPy's ``pdist``. Only ``fit`` takes them."""

    def __len__(self) -> int:
        return n_items_in(self.values)


def read_items(
    reader: Reader, X: Any, sample_weight: ArrayLike | None, metric: Metric, *, is_training: bool
) -> Items:
    items: Items
    if metric == "precomputed" and sparse.issparse(X):
        raise ValueError(
            "X is sparse, but every dissimilarity must be known, and toarray() would make the "
            "unknown ones 0. Pass the items with their metric and n_landmarks or patch_size, or "
            "complete the matrix with scipy.sparse.csgraph.shortest_path."
        )
    if callable(metric):
        values = unmasked(X) if np.ma.isMaskedArray(X) else X
        if (frame := as_frame(X)) is not None:
            values = frame.to_numpy()
            reader = reader.expecting(Features.of(len(frame.columns), frame.columns))
        if not (isinstance(values, np.ndarray) and values.dtype != object):
            values = [] if isinstance(values, str | bytes) else list(values)
        if len(values) == 0:
            raise ValueError("X must be a list of at least one item.")
        items = Items(values, reader)
    elif metric == "precomputed" and is_training and _is_condensed(X):
        pairs = check_array(unmasked(X), dtype=PRECISIONS, ensure_2d=False, ensure_all_finite=False)
        reader = reader.expecting(Features(n_items_in(pairs)))
        items = CondensedItems(np.require(pairs, requirements=["C", "ALIGNED"]), reader)
    else:
        values, features = as_matrix(X)
        if reader.features and reader.features.width != features.width:
            check_array(values)  # like scikit-learn, name a bad value before a wrong width
        items = Items(values, reader.expecting(features))
        if metric != "precomputed" and is_training:
            check_first_rows(items, Space(features.width))
        elif metric != "precomputed":
            check_values(items, Space(features.width), is_single=values.dtype == np.float32)
    items.weights = as_weights(sample_weight, len(items))
    return items


def _is_condensed(X: Any) -> bool:
    """A list's first entry tells, so a nested one is not converted twice."""
    if isinstance(X, list | tuple):
        return np.ndim(X[:1]) == 1
    return isinstance(X, np.ndarray) and X.ndim == 1
