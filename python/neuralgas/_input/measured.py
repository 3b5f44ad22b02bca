"""Rows with a standard error for each value."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuralgas._common.types import Floats
from neuralgas._input.arrays import as_matrix, unmasked

_SMALLEST_ERROR = 1e-15


class Measured:
    """A table whose values each have a standard error. It goes wherever a table ``X`` does.

    A row's distance to a prototype is then the root of the chi-square, in which each gap is
    divided by the value's error. In training, a value counts by its inverse variance. A value is
    missing if it is NaN, or if its error is NaN or infinite, and the other values make up for
    it.

    Parameters
    ----------
    values : array-like or data frame of shape (n_rows, n_features)
        The measurements.
    errors : array-like or data frame
        The standard errors, in the units of the values. They are positive, and have the same
        shape or one that broadcasts to it, such as one error for each feature. The columns of a
        data frame count by their order.

    See Also
    --------
    PrototypeRegressor : Predicts numbers from such rows.

    Examples
    --------
    >>> import neuralgas as ng
    >>> model = ng.VectorQuantizer.from_prototypes([[0.0, 0.0], [1.0, 3.0]])
    >>> model.predict([[1.0, 0.0]]).tolist()
    [0]
    >>> model.predict(ng.Measured([[1.0, 0.0]], [[0.1, 5.0]])).tolist()
    [1]
    """

    def __init__(self, values: ArrayLike, errors: ArrayLike) -> None:
        matrix, self.features = as_matrix(values)
        given = (
            as_matrix(errors)[0] if np.ndim(errors) == 2 else np.asarray(unmasked(errors), float)
        )
        try:
            self.errors: Floats = np.broadcast_to(given, matrix.shape)
        except ValueError:
            raise ValueError(
                f"errors has the shape {given.shape}, but values has {matrix.shape}."
            ) from None
        is_absent = np.isnan(matrix)
        if (is_bad := (self.errors < _SMALLEST_ERROR) & ~is_absent).any():
            row, column = np.argwhere(is_bad)[0]
            raise ValueError(
                f"The error at row {row}, column {column} is {self.errors[row, column]}. It must "
                f"be at least {_SMALLEST_ERROR:g}; use infinity for a value that is missing."
            )
        is_unknown = ~(np.isfinite(self.errors) | is_absent)
        self.values: Floats = np.where(is_unknown, np.nan, matrix) if is_unknown.any() else matrix

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of rows and of features."""
        return tuple(self.values.shape)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Measured:
        """Some of the rows, as scikit-learn's cross-validation takes them."""
        rows = rows[0] if isinstance(rows, tuple) and rows[1:] == (...,) else rows
        if isinstance(rows, tuple) or not (isinstance(rows, slice) or np.ndim(rows) == 1):
            raise TypeError("Index Measured by a slice, a list of rows or a mask of rows.")
        part = Measured(self.values[rows], self.errors[rows])
        part.features = self.features
        return part

    def __array__(self, *_: Any, **__: Any) -> Floats:
        raise TypeError(
            "This step would lose the errors of Measured. Only the models of vectors and the tasks "
            "on them take it; pass its values to anything else."
        )

    def __repr__(self) -> str:
        return f"Measured(<{self.shape[0]} rows of {self.shape[1]} features>)"

    def typical_errors(self) -> list[float]:
        """Find a typical error of each feature: the one whose inverse variance is the mean of all.

        Returns
        -------
        list of float
            One error for each feature.
        """
        some = slice(None, None, 1 + self.values.size // 2**20)
        is_seen = ~np.isnan(self.values[some])
        precisions = np.where(is_seen, self.errors[some], np.inf).astype(np.float64) ** -2
        means = precisions.sum(axis=0) / is_seen.sum(axis=0).clip(1)
        return [*map(float, np.where(means > 0, means, 1) ** -0.5)]
