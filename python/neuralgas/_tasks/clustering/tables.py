"""The tables that a study reports: the size of each cluster in each sample, and its profile."""

from typing import Any

import numpy as np

from neuralgas._common.statistics import summarize
from neuralgas._common.types import Indices
from neuralgas._input.arrays import as_values
from neuralgas._input.classes import encode_groups
from neuralgas._input.frames import column_names, labeled_table, maker_of
from neuralgas._input.rows import Rows


def counts(labels: Any, n_clusters: int, rows: Rows, X: Any, by: Any) -> Any:
    if by is None:
        return np.asarray(np.bincount(labels + 1, minlength=n_clusters + 1))[1:]
    names, groups = encode_groups(by)
    if rows.layout is not None and len(groups) == len(rows.layout):
        groups = groups.repeat(rows.layout.lengths)
    if len(groups) != len(rows):
        raise ValueError(f"by has {len(groups)} entries, but there are {len(rows)} rows.")
    places = groups * (n_clusters + 1) + np.asarray(labels) + 1
    counts = np.bincount(places, minlength=len(names) * (n_clusters + 1))
    table = counts.reshape(len(names), -1)[:, 1:]
    if (maker := maker_of(by, X)) is None:
        return table
    [title] = column_names(by) or [None]
    return labeled_table(table, maker, range(n_clusters), (title or "group", names.tolist()))


def statistics(
    labels: Indices, n_clusters: int, rows: Rows, X: Any, values: Any, statistic: str
) -> Any:
    if values is not None:
        columns = as_values(rows.layout.flat(values) if rows.layout else values, len(labels))
    elif rows.is_table or isinstance(rows.values, np.ndarray):
        values, columns = X, np.asarray(rows.dense(slice(0, len(rows))))
    else:
        raise ValueError("These items have no features. Pass values.")
    # Noise is the first group, and is dropped.
    table = summarize(labels + 1, n_clusters + 1, columns, None, statistic)[1:]
    maker, names = maker_of(values), column_names(values)
    if maker is None or names is None or table.ndim == 1:
        return table
    return labeled_table(table, maker, names, ("cluster", range(n_clusters)))
