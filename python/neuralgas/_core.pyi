from collections.abc import Callable
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from neuralgas._common.types import Arrays, Doubles, Floats, Indices
from neuralgas._input.dissimilarities import Block
from neuralgas._input.rows import Rows
from neuralgas._settings.neighborhoods import Neighborhood
from neuralgas._settings.schedule import Schedule
from neuralgas._settings.space import Space
from neuralgas._settings.training import DissimilarityTraining, Settings, Start

MAX_PROTOTYPES: int
MAX_VALUES: int
MAX_EDGE_AGE: int
MAX_CHILDREN: int

def are_linked(nodes: int, edges: Indices, pairs: Indices) -> NDArray[np.bool_]: ...
def check_scale(space: Space, largest: float, is_single: bool) -> None: ...
def distinct_edges(nodes: int, pairs: Indices) -> Indices: ...
def force_search(simd: str | None = None, strategy: str = "auto") -> None: ...
def k_means_plus_plus(space: Space, rows: Rows, count: int, seed: int) -> list[int]: ...
def kernel_matrix(neighborhood: Neighborhood, radius: float) -> Doubles | None: ...
def relocated(space: Space, start: Start, rows: Rows) -> Floats | None: ...
def wait_for_turns() -> None: ...
def metrics() -> dict[str, Metric]: ...
def scheduled(schedule: Schedule, step: int) -> float: ...
def survey(space: Space, rows: Rows, is_single: bool) -> float: ...
def simd_levels() -> list[str]: ...

@final
class Metric:
    has_unit_length: bool
    is_centered: bool
    is_euclidean: bool

@final
class Tally:
    weight: float
    distance: float
    squared: float
    def __add__(self, other: Tally) -> Tally: ...

@final
class Epoch:
    tally: Tally
    cost: float
    """Both are of the prototypes before they moved."""
    squared_move: float
    """For vectors: the mean over the prototypes."""
    dual_cost: float | None
    """For relational models: the cost after the move."""
    fingerprint: int
    """For dissimilarities: equal for equal assignments."""

@final
class Nearest:
    indices: Indices
    distances: Floats
    def __new__(cls, indices: Indices | None, distances: Floats | None) -> Nearest: ...

@final
class Model:
    is_single: bool
    def __new__(cls, settings: Settings, start: Start) -> Model: ...
    @staticmethod
    def restore(settings: Settings, state: Arrays) -> Model: ...
    def state(self, only: str | None = None) -> Arrays: ...
    def __len__(self) -> int: ...
    def snapshot(self) -> Model: ...
    def check(self, rows: Rows) -> None: ...
    def learn(
        self, rows: Rows, seed: int | None = None, progress: Callable[[int], object] | None = None
    ) -> Tally: ...
    def edge_lengths(self, edges: Indices) -> Floats: ...
    def nearest(self, rows: Rows, count: int, indices: bool, distances: bool) -> Nearest: ...
    def distances(self, rows: Rows) -> Floats: ...
    def reset_context(self) -> None: ...

@final
class Forest:
    def __new__(
        cls,
        bounds: Indices,
        children: Indices | None,
        *,
        resumes: bool = False,
        stays_open: bool = False,
    ) -> Forest: ...

@final
class BatchTrainer:
    def __new__(cls, space: Space, neighborhood: Neighborhood, start: Start) -> BatchTrainer: ...
    def prototypes(self) -> Floats: ...
    def labels(self) -> Doubles | None: ...
    def cost(self, rows: Rows, radius: float) -> float: ...
    def take_guesses(self) -> tuple[NDArray[np.uint32], int, float]: ...
    def give_guesses(
        self, winners: NDArray[np.uint32], rest: int, declined_share: float
    ) -> None: ...
    def accumulate(self, rows: Rows, first_row: int, radius: float) -> Floats: ...
    def update(self, flat: Floats, has_gaps: bool, radius: float, threads: int | None) -> Epoch: ...
    def epoch(self, rows: Rows, radius: float) -> Epoch: ...

@final
class Merges:
    pairs: Indices
    levels: Doubles
    n_clear: int

@final
class Landscape:
    masses: Doubles
    spacings: Doubles
    densities: Doubles
    n_cramped: int
    def __new__(
        cls, nearest: Indices, squares: Doubles, weights: Doubles, support: Doubles, fineness: float
    ) -> Landscape: ...
    def contacts(self) -> Indices: ...
    def merges(self, bridges: list[list[int]]) -> Merges: ...

@final
class Lattice:
    @staticmethod
    def grid(rows: int, cols: int, hexagonal: bool, toroidal: bool) -> Lattice: ...
    @staticmethod
    def hyperbolic(rings: int, degree: int) -> Lattice: ...
    def __len__(self) -> int: ...
    def positions(self) -> Floats: ...
    def edges(self, with_diagonals: bool) -> Indices: ...
    def squared_distances(self, unit: int) -> Floats: ...

@final
class MatrixSurvey:
    mean_square: float
    is_symmetric: bool

def row_hashes(rows: Floats, n_threads: int | None) -> NDArray[np.uint64]: ...
def lay_out(
    anchors: Doubles,
    masses: Doubles,
    edges: Indices,
    affinities: Doubles,
    n_steps: int,
    n_threads: int | None,
) -> Doubles: ...
def check_dissimilarities(block: Block, is_square: bool) -> MatrixSurvey: ...
def mixed_dissimilarities(block: Block, coefficients: Floats) -> Floats: ...
def assignment_cost(
    neighborhood: Neighborhood,
    distances: Floats,
    weights: Floats,
    radius: float,
    threads: int | None,
) -> float: ...

@final
class Predictor:
    def __new__(
        cls,
        mixing: Floats,
        columns: list[int],
        offsets: Floats,
        needs_double: bool,
        threads: int | None,
    ) -> Predictor: ...
    def nearest(self, block: Block, count: int, indices: bool, distances: bool) -> Nearest: ...
    def distances(self, block: Block) -> Floats: ...
    def squares(self, block: Block) -> Floats: ...

@final
class DissimilarityTrainer:
    def __new__(
        cls,
        settings: DissimilarityTraining,
        block: Block,
        start: Floats,
        weights: list[float],
        classes: list[int],
    ) -> DissimilarityTrainer: ...
    def epoch(self, block: Block, radius: float) -> Epoch: ...
    def polish(self, block: Block) -> None: ...
    def coefficients(self, threads: int | None) -> Floats: ...
    def distances(self) -> Floats: ...
    def supervised_distances(self) -> Floats: ...
    def variances(self) -> Floats: ...
    def labels(self) -> Doubles | None: ...

@final
class RowScorer:
    def __new__(cls, geometries: list[Any]) -> RowScorer: ...
    def oddness(self, rows: Floats, threads: int | None) -> Floats: ...

@final
class FrameScorer:
    def __new__(
        cls, scales: Indices, channels: Doubles, normals: Floats, prototypes: Floats
    ) -> FrameScorer: ...
    @property
    def history(self) -> int: ...
    def oddness(
        self,
        frames: Floats,
        stretches: list[tuple[int, int, int, int, int]],
        is_causal: bool,
        is_by_channel: bool,
        threads: int | None,
    ) -> Floats: ...

@final
class NormalWindows:
    normals: Floats
    prototypes: Floats
    oddness: Floats

def learn_normal_windows(
    frames: Floats,
    recordings: list[list[int]],
    scales: Indices,
    channels: Doubles,
    draws: list[float],
    is_causal: bool,
    threads: int | None,
) -> NormalWindows: ...

@final
class Discriminant:
    def __new__(cls, given: Any) -> Discriminant: ...
    def weights(self, rows: Floats, threads: int | None) -> Doubles: ...
    def classes(self, rows: Floats, threads: int | None) -> Indices: ...

def separated(
    rows: Floats,
    classes: Indices,
    start: Floats,
    labels: Indices,
    batches: Indices,
    threads: int | None,
) -> Floats: ...

@final
class Vocabulary:
    def __new__(cls, channels: Doubles, lenses: list[Any]) -> Vocabulary: ...
    @staticmethod
    def learn(
        channels: Doubles,
        lenses: list[Any],
        frames: Floats,
        sequences: list[list[int]],
        threads: int | None,
    ) -> list[tuple[list[float], list[Floats]]]: ...
    @property
    def n_features(self) -> int: ...
    def describe(
        self, frames: Floats, sequences: list[list[int]], threads: int | None
    ) -> Floats: ...
    def attribute(self, frames: Floats, amounts: Floats) -> Doubles: ...
