"""Where dissimilarity models start: a row of coefficients on the items for each prototype."""

from typing import Any

import numpy as np

from neuralgas._common.types import Floats, Indices

MOST_COEFFICIENTS = 2**29
"""Prototypes times items. Training holds a few tables of this size, 4 GB each."""


def _one_hot(items: Indices, n_items: int) -> Floats:
    start = np.zeros((len(items), n_items))
    start[np.arange(len(items)), items] = 1
    return start


def _check_size(count: int, n_items: int) -> None:
    if count * max(count, n_items) > MOST_COEFFICIENTS:
        raise ValueError(
            f"{count:,} prototypes on {n_items:,} items need more than {MOST_COEFFICIENTS:,} "
            "coefficients, the limit. Take fewer prototypes, or pass patch_size."
        )


def sampled_start(
    weights: Floats, count: int, is_median: bool, random: np.random.Generator
) -> Floats:
    """Different items, as far as there are any. Heavier ones are likelier."""
    candidates = np.flatnonzero(weights)
    if is_median and count > len(candidates):
        raise ValueError(
            f"Each of {count} median prototypes needs an item of its own, but "
            f"n_samples = {len(candidates)}. Take fewer prototypes."
        )
    _check_size(count, len(weights))
    order = np.argsort(random.exponential(size=len(candidates)) / weights[candidates])
    return _one_hot(np.resize(candidates[order], count), len(weights))


def given_start(init: Any, n_items: int, count: int, is_median: bool) -> Floats:
    _check_size(count, n_items)
    start = np.asarray(init)
    if start.shape == (count,) and start.dtype.kind in "iu":
        if len(np.unique(start)) == count and 0 <= start.min() <= start.max() < n_items:
            return _one_hot(start, n_items)
    elif start.shape == (count, n_items) and start.dtype.kind in "biuf" and not is_median:
        totals = start.sum(axis=1, keepdims=True, dtype=np.float64)
        if start.min() >= 0 and (totals > 0).all() and np.isfinite(totals).all():
            normalized: Floats = start / totals
            return normalized
    coefficients = "" if is_median else f", or a {count} x {n_items} matrix of weights on items"
    raise ValueError(
        f"init must be 'sample', or {count} different indices below {n_items}{coefficients}."
    )
