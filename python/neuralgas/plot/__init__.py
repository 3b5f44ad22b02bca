"""Pictures of models. They need matplotlib: install the ``plot`` extra.

Each function draws on the axes ``ax``, or on new ones, and returns them. In place of a model it
takes a ``PrototypeClustering`` or ``PrototypeClassifier`` too, whose labels then give the colors.
"""

from neuralgas.plot._clusters import dendrogram
from neuralgas.plot._graphs import embedding, graph, voronoi
from neuralgas.plot._maps import (
    class_map,
    component_plane,
    component_planes,
    hits,
    outlines,
    u_matrix,
    units,
)
from neuralgas.plot._training import animation, history

__all__ = [
    "animation",
    "class_map",
    "component_plane",
    "component_planes",
    "dendrogram",
    "embedding",
    "graph",
    "history",
    "hits",
    "outlines",
    "u_matrix",
    "units",
    "voronoi",
]
