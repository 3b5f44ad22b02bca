"""Pictures of models. They need matplotlib: install the ``plot`` extra.

Each function draws on the axes ``ax``, or on new ones, and returns them. In place of a model it
takes a ``PrototypeClustering`` or ``PrototypeClassifier`` too, whose labels then give the colors,
or a pipeline that ends in any of them. A function that colors takes ``cmap``, ``norm``, ``vmin``,
``vmax`` and ``label``, and leaves an artist on which ``set_cmap`` and ``set_clim`` work.
"""

from neuralgas._help.docstrings import complete as _complete
from neuralgas.plot._alarms import alarms
from neuralgas.plot._clusters import dendrogram, heatmap
from neuralgas.plot._embedding import embedding
from neuralgas.plot._evidence import evidence
from neuralgas.plot._gallery import prototypes
from neuralgas.plot._graphs import graph, voronoi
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
from neuralgas.plot._transitions import transitions
from neuralgas.plot._tree import spanning_tree

__all__ = [
    "alarms",
    "animation",
    "class_map",
    "component_plane",
    "component_planes",
    "dendrogram",
    "embedding",
    "evidence",
    "graph",
    "heatmap",
    "history",
    "hits",
    "outlines",
    "prototypes",
    "spanning_tree",
    "transitions",
    "u_matrix",
    "units",
    "voronoi",
]
_complete(map(globals().get, __all__), "plot")
