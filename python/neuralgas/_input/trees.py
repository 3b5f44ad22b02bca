"""Ordered trees as input."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from neuralgas import _core
from neuralgas._common.registry import public
from neuralgas._common.types import Indices


@public
class Tree:
    """An ordered tree with a vector at each vertex. Models take a list of them.

    Parameters
    ----------
    values : array-like of shape (n_vertices, n_features)
        The vector at each vertex.
    children : list of lists of int, or array of shape (n_vertices, n_slots)
        Each vertex's children, as indices into ``values``, from left to right. -1 leaves a
        place empty, so ``[-1, 4]`` is a lone right child. A vertex has at most 64 children.

    See Also
    --------
    StructuredSOM : A map of trees.

    Examples
    --------
    >>> import neuralgas as ng
    >>> ng.Tree([[0.0], [1.0], [2.0]], [[1, 2], [], []])
    <Tree of 3 vertices with root 0>
    """

    def __init__(self, values: Any, children: Sequence[Sequence[int]] | Indices) -> None:
        self.values = values if hasattr(values, "shape") else np.asarray(values)
        self.children = _as_slots(children)
        if self.values.shape[:1] != (len(self.children),) or len(self.values.shape) != 2:
            raise ValueError(
                f"values must have one row for each of the {len(self.children)} vertices, "
                f"but has the shape {self.values.shape}."
            )
        _core.Forest(np.array([0, len(self.children)]), self.children)

    @classmethod
    def from_parents(cls, values: Any, parents: ArrayLike) -> Self:
        """Make a tree from each vertex's parent. Children are ordered by their index.

        Parameters
        ----------
        values : array-like of shape (n_vertices, n_features)
            The vector at each vertex.
        parents : array-like of shape (n_vertices,)
            The index of each vertex's parent, or -1 for the root.

        Returns
        -------
        Tree
            The tree.
        """
        parents = np.asarray(parents)
        children: list[list[int]] = [[] for _ in parents]
        for vertex, parent in enumerate(parents.tolist()):
            if not isinstance(parent, int) or not -1 <= parent < len(children):
                raise ValueError(f"Vertex {vertex} has the parent {parent!r}, which is no vertex.")
            if parent >= 0:
                children[parent].append(vertex)
        return cls(values, children)

    @property
    def root(self) -> int:
        """The vertex that is no child. Its winner stands for the whole tree."""
        count = len(self.children)
        return int(count * (count - 1) // 2 - self.children[self.children >= 0].sum())

    def __repr__(self) -> str:
        return f"<Tree of {len(self.children)} vertices with root {self.root}>"


def _as_slots(children: Sequence[Sequence[int]] | Indices) -> Indices:
    if len(children) == 0:
        raise ValueError("A tree needs a vertex.")
    if not (isinstance(children, np.ndarray) and children.ndim == 2):
        most = max(map(len, children))
        if most > _core.MAX_CHILDREN:
            raise ValueError(f"A vertex has {most} children; the limit is {_core.MAX_CHILDREN}.")
        children = np.array([[*own, *[-1] * (max(most, 1) - len(own))] for own in children])
    if children.dtype.kind not in "iu":
        raise ValueError("children must be the indices of vertices, with -1 for an empty slot.")
    return children.astype(np.int64)
