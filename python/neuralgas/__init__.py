"""Cluster, map and monitor data with prototypes."""

from importlib import import_module
from importlib.metadata import version

from neuralgas import sequences
from neuralgas._classifier import PrototypeClassifier
from neuralgas._clustering.estimator import PrototypeClustering
from neuralgas._dissimilarities.median import MedianNeuralGas, MedianSOM
from neuralgas._dissimilarities.relational import RelationalNeuralGas, RelationalSOM
from neuralgas._graph import Graph
from neuralgas._lattices import HexagonalLattice, HyperbolicLattice, RectangularLattice
from neuralgas._sequences.maps import (
    FeedbackSOM,
    RecurrentSOM,
    RecursiveSOM,
    StructuredSOM,
    TemporalKohonenMap,
)
from neuralgas._sequences.merge import MergeGrowingNeuralGas, MergeNeuralGas, MergeSOM
from neuralgas._sequences.reservoir import ReservoirClassifier
from neuralgas._sequences.scaler import SequenceScaler
from neuralgas._sequences.symbols import SymbolEncoder
from neuralgas._sequences.trees import Tree
from neuralgas._storage import load
from neuralgas._vectors.gas import NeuralGas, VectorQuantizer
from neuralgas._vectors.growing import GrowingNeuralGas
from neuralgas._vectors.som import SelfOrganizingMap

__version__ = version("neuralgas")
__all__ = [
    "FeedbackSOM",
    "Graph",
    "GrowingNeuralGas",
    "HexagonalLattice",
    "HyperbolicLattice",
    "MedianNeuralGas",
    "MedianSOM",
    "MergeGrowingNeuralGas",
    "MergeNeuralGas",
    "MergeSOM",
    "NeuralGas",
    "PrototypeClassifier",
    "PrototypeClustering",
    "RectangularLattice",
    "RecurrentSOM",
    "RecursiveSOM",
    "RelationalNeuralGas",
    "RelationalSOM",
    "ReservoirClassifier",
    "SelfOrganizingMap",
    "SequenceScaler",
    "StructuredSOM",
    "SymbolEncoder",
    "TemporalKohonenMap",
    "Tree",
    "VectorQuantizer",
    "load",
    "sequences",
]


def __getattr__(name: str) -> object:
    """``neuralgas.plot`` is imported on first use, since matplotlib is an extra."""
    if name != "plot":
        raise AttributeError(f"module 'neuralgas' has no attribute {name!r}")
    return import_module("neuralgas.plot")
