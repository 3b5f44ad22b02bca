"""Cluster, map and monitor data with prototypes."""

from importlib.metadata import version

from neuralgas._classifier import PrototypeClassifier
from neuralgas._dissimilarities.median import MedianNeuralGas, MedianSOM
from neuralgas._dissimilarities.relational import RelationalNeuralGas, RelationalSOM
from neuralgas._graph import Graph
from neuralgas._lattices import HexagonalLattice, HyperbolicLattice, RectangularLattice
from neuralgas._storage import load
from neuralgas._vectors.gas import NeuralGas, VectorQuantizer
from neuralgas._vectors.growing import GrowingNeuralGas
from neuralgas._vectors.som import SelfOrganizingMap

__version__ = version("neuralgas")
__all__ = [
    "Graph",
    "GrowingNeuralGas",
    "HexagonalLattice",
    "HyperbolicLattice",
    "MedianNeuralGas",
    "MedianSOM",
    "NeuralGas",
    "PrototypeClassifier",
    "RectangularLattice",
    "RelationalNeuralGas",
    "RelationalSOM",
    "SelfOrganizingMap",
    "VectorQuantizer",
    "load",
]
