"""Cluster, map and monitor data with prototypes."""

from importlib.metadata import version

from neuralgas._gas import NeuralGas, VectorQuantizer
from neuralgas._graph import Graph
from neuralgas._growing import GrowingNeuralGas
from neuralgas._lattices import HexagonalLattice, HyperbolicLattice, RectangularLattice
from neuralgas._som import SelfOrganizingMap
from neuralgas._storage import load

__version__ = version("neuralgas")
__all__ = [
    "Graph",
    "GrowingNeuralGas",
    "HexagonalLattice",
    "HyperbolicLattice",
    "NeuralGas",
    "RectangularLattice",
    "SelfOrganizingMap",
    "VectorQuantizer",
    "load",
]
