"""Answers that may be Dask arrays."""

from typing import Any

import numpy as np


def is_lazy(array: Any) -> bool:
    """An xarray has the method too, but no graph unless it wraps a Dask array."""
    return hasattr(array, "__dask_graph__") and array.__dask_graph__() is not None


def looked_up(values: Any, indices: Any) -> Any:
    """``values[indices]``, also for a list of arrays, and lazily for a Dask array."""
    if isinstance(indices, list):
        return [values[part] for part in indices]
    if not is_lazy(indices):
        return values[indices]
    more = values.shape[1:]
    return indices.map_blocks(
        values.__getitem__,
        chunks=(*indices.chunks, *more),
        new_axis=list(range(indices.ndim, indices.ndim + len(more))) or None,
        meta=values[np.zeros((0,) * indices.ndim, np.int64)],
    )
