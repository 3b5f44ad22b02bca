"""Class labels, of any hashable type."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import assert_all_finite, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from neuralgas._common.types import Indices
from neuralgas._input.arrays import as_weights, is_missing
from neuralgas._input.rows import Rows


class Supervision(NamedTuple):
    classes: Indices
    """Each item's class, from 0 up. Every class has an item."""

    odds: float = 0.0
    """``label_weight / (1 - label_weight)``: the labels' part beside dissimilarities of mean 1."""

    readout: int | str = "vote"
    """Which frames of a sequence have its class."""

    @property
    def n_classes(self) -> int:
        return int(self.classes.max()) + 1

    def height(self, mean_square: float) -> float:
        """What multiplies the labels, beside items whose mean squared distance is this."""
        return math.sqrt(self.odds * mean_square)

    def by_row(self, rows: Rows) -> Indices:
        """Each row's class. A frame that is not read out has -1."""
        layout = rows.layout
        if len(self.classes) != (n_items := len(layout or rows)):
            raise ValueError(f"y has {len(self.classes)} labels, but there are {n_items} items.")
        if layout is None or self.readout == "vote":
            return self.classes.repeat(layout.lengths) if layout else self.classes
        classes = np.full(len(rows), -1)
        classes[layout.frames_at(self.readout)] = self.classes
        return classes


def _as_labels(y: Any) -> NDArray[Any]:
    if np.ma.is_masked(y) or (isinstance(y, list) and any(label is np.ma.masked for label in y)):
        raise ValueError("y has masked labels, but every item needs a class. Drop those items.")
    # NumPy would turn tuples into rows, and numbers among strings into strings.
    if isinstance(y, list) and (
        any(isinstance(label, tuple) for label in y)
        or len({isinstance(label, str) for label in y}) > 1
    ):
        return np.fromiter(y, dtype=object)
    labels: NDArray[Any] = column_or_1d(y, warn=True)
    return labels


def encode(y: Any) -> tuple[NDArray[Any], Indices]:
    """The classes, sorted if they can be, and each label's index among them."""
    labels = _as_labels(y)
    if len(labels) == 0:
        raise ValueError("y is empty, but there must be at least one item.")
    if labels.dtype != object:
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        return np.unique(labels, return_inverse=True)
    names = list(dict.fromkeys(labels))
    for name in names:
        if not isinstance(name, tuple) and is_missing(name):
            raise ValueError(f"y holds {name!r}, but every item needs a class. Drop those items.")
    with suppress(TypeError):
        names = sorted(names)
    indices = {name: index for index, name in enumerate(names)}
    return np.fromiter(names, dtype=object), np.array([indices[label] for label in labels])


def accuracy(predicted: NDArray[Any], y: Any, sample_weight: ArrayLike | None) -> float:
    labels = _as_labels(y)
    check_consistent_length(predicted, labels)
    wanted, given = (
        {isinstance(label, str) for label in set(a.tolist())} for a in (predicted, labels)
    )
    if wanted.isdisjoint(given):
        raise ValueError(
            f"y holds labels such as {labels.tolist()[0]!r}, but the classes are such as "
            f"{predicted.tolist()[0]!r}. Pass labels of the type that fit got."
        )
    if labels.dtype.kind in "fO" and is_missing(labels).any():
        raise ValueError("y has missing labels, but every item needs a class. Drop those items.")
    return float(np.average(predicted == labels, weights=as_weights(sample_weight, len(labels))))


def encode_groups(by: Any) -> tuple[NDArray[Any], Indices]:
    """Like ``encode``, for groups that are not classes: any numbers and dates will do."""
    groups = np.asarray(by) if hasattr(by, "__array__") else _as_labels(list(by))
    if groups.ndim != 1:
        raise ValueError(f"by must have one entry for each row, not the shape {groups.shape}.")
    try:
        names, codes = encode(groups) if groups.dtype == object else np.unique(groups, False, True)
    except ValueError:
        names = np.array([None])
    if is_missing(names).any():
        raise ValueError("by has missing entries, but every row needs a group. Drop those rows.")
    return names, codes
