"""Cluster, map and monitor data with prototypes."""

from importlib import import_module
from importlib.metadata import version

from neuralgas import sequences
from neuralgas._common.graph import Graph
from neuralgas._help.docstrings import complete as _complete
from neuralgas._input.measured import Measured
from neuralgas._input.trees import Tree
from neuralgas._models.gas import NeuralGas, VectorQuantizer
from neuralgas._models.growing import GrowingNeuralGas
from neuralgas._models.median import MedianNeuralGas, MedianSOM
from neuralgas._models.merge import MergeGrowingNeuralGas, MergeNeuralGas, MergeSOM
from neuralgas._models.recursive_maps import (
    FeedbackSOM,
    RecurrentSOM,
    RecursiveSOM,
    StructuredSOM,
    TemporalKohonenMap,
)
from neuralgas._models.relational import RelationalNeuralGas, RelationalSOM
from neuralgas._models.som import SelfOrganizingMap
from neuralgas._preprocessing.scaler import SequenceScaler
from neuralgas._preprocessing.symbols import SymbolEncoder
from neuralgas._settings.lattices import HexagonalLattice, HyperbolicLattice, RectangularLattice
from neuralgas._storage import version_1 as _version_1
from neuralgas._storage.files import load
from neuralgas._tasks.classification.estimator import PrototypeClassifier
from neuralgas._tasks.clustering.estimator import PrototypeClustering
from neuralgas._tasks.detection.rows import PrototypeDetector
from neuralgas._tasks.detection.series import SequenceDetector
from neuralgas._tasks.embedding.estimator import PrototypeEmbedding
from neuralgas._tasks.regression.estimator import PrototypeRegressor
from neuralgas._tasks.reservoir import ReservoirClassifier
from neuralgas._tasks.series.classifier import SequenceClassifier
from neuralgas._tasks.series.features import SequenceFeatures

_version_1.provide_modules()

__version__ = version("neuralgas")
__all__ = [
    "FeedbackSOM",
    "Graph",
    "GrowingNeuralGas",
    "HexagonalLattice",
    "HyperbolicLattice",
    "Measured",
    "MedianNeuralGas",
    "MedianSOM",
    "MergeGrowingNeuralGas",
    "MergeNeuralGas",
    "MergeSOM",
    "NeuralGas",
    "PrototypeClassifier",
    "PrototypeClustering",
    "PrototypeDetector",
    "PrototypeEmbedding",
    "PrototypeRegressor",
    "RectangularLattice",
    "RecurrentSOM",
    "RecursiveSOM",
    "RelationalNeuralGas",
    "RelationalSOM",
    "ReservoirClassifier",
    "SelfOrganizingMap",
    "SequenceClassifier",
    "SequenceDetector",
    "SequenceFeatures",
    "SequenceScaler",
    "StructuredSOM",
    "SymbolEncoder",
    "TemporalKohonenMap",
    "Tree",
    "VectorQuantizer",
    "load",
    "sequences",
]
_complete(map(globals().get, __all__))


def __getattr__(name: str) -> object:
    """``neuralgas.plot`` is imported on first use, since matplotlib is an extra."""
    if name != "plot":
        raise AttributeError(f"module 'neuralgas' has no attribute {name!r}")
    return import_module("neuralgas.plot")
