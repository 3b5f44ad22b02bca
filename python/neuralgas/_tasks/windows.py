"""What the core's windows need to know of a series' channels."""

import numpy as np

from neuralgas._common.types import Doubles, Floats

_CONSTANT_RESOLUTION = 0.15
"""A channel that never moved and then does is better evidence than a flag that was set before."""


def channels_of(frames: Floats) -> Doubles:
    """A row for each channel, with the fields of the core's ``Channel``. NaN is left out."""
    step = max(2**17 // len(frames), 1)  # so many channels at a time keep the copies small
    return np.vstack(
        [_channels(frames[:, at : at + step]) for at in range(0, frames.shape[1], step)]
    )


def _channels(frames: Floats) -> Doubles:
    values = np.ascontiguousarray(frames.T, np.float64)
    ordered = np.sort(values, axis=1)
    gaps = np.diff(ordered, axis=1, append=np.nan)
    resolutions = np.fmin.reduce(np.where(gaps > 0, gaps, np.inf), axis=1)
    is_constant = np.isinf(resolutions)
    centers = np.where(is_constant, np.nan_to_num(ordered[:, 0]), _means(values))
    units = np.where(is_constant, 0, np.sqrt(_means(np.square(values - centers[:, None]))))
    # A channel that is never seen in two frames in a row may change by a whole unit in one.
    steps = np.sqrt(_means(np.square(np.diff(values, axis=1)), np.square(units)))
    divisors = np.where(units > 0, units, 1)
    resolutions = np.where(is_constant, _CONSTANT_RESOLUTION, resolutions)
    return np.column_stack([centers, units, steps / divisors, resolutions / divisors])


def _means(values: Doubles, otherwise: Doubles | float = 0.0) -> Doubles:
    """The mean of the values in each row that are not NaN."""
    is_number = values == values
    counts = np.count_nonzero(is_number, axis=1)
    sums = np.where(is_number, values, 0).sum(axis=1)
    return np.where(counts > 0, sums / counts.clip(1), otherwise)
