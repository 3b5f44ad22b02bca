"""Time series as the tasks read them: missing frames keep their place, and X may be 1-D."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from neuralgas._input.arrays import unmasked
from neuralgas._input.frames import series_as_frame
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._input.sequences import read_sequences

_LARGEST = {"float32": 1e30, "float64": 1e150}


def read_series(reader: Reader, X: Any, dtype: Any = None) -> Rows:
    """The frames of one series or of several. They must suit ``dtype``, by default their own."""
    if isinstance(X, list | tuple) and len(X) > 0 and hasattr(X[0], "__len__"):
        # Nested lists of numbers are one 2-D array if they are equally long, as in scikit-learn.
        is_nested = isinstance(X[0], list | tuple) and np.ndim(X[0][:1]) == 1
        X = X if is_nested and len({*map(np.size, X)}) == 1 else [*map(_with_channels, X)]
    else:
        X = _with_channels(X)
    rows = read_sequences(reader, X)
    limit, values = _LARGEST[np.dtype(dtype or rows.dtype).name], rows.values
    if float(max(np.fmax.reduce(values, axis=None), -np.fmin.reduce(values, axis=None))) > limit:
        assert rows.layout is not None
        row, column = np.argwhere(abs(values) > np.float64(limit))[0]
        number = np.searchsorted(rows.layout.bounds, row, "right") - 1
        raise ValueError(
            rows.reader.explained(
                f"{values[row, column]} at frame {row - rows.layout.bounds[number]} of sequence "
                f"{number}, column {column} is beyond {limit:g}. Rescale the data, or make it NaN."
            )
        )
    return rows


def _with_channels(series: Any) -> Any:
    series = series_as_frame(series)
    is_flat = (
        np.ndim(series) == 1
        if isinstance(series, list | tuple)
        else len(getattr(series, "shape", ())) == 1
    )
    if is_flat and not getattr(getattr(series, "dtype", None), "names", None):
        values = np.asarray(unmasked(series))
        if not (values.dtype == object and len(values) and np.ndim(values[0])):
            return values[:, None]
        return [*map(_with_channels, values)]
    return series


def with_series_tags(tags: Tags) -> Tags:
    tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
    return tags
