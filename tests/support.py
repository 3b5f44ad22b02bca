"""What several test files share."""

import pickle
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st
from reference.lattices import grid, hyperbolic
from scipy.spatial.distance import pdist

import neuralgas as ng
from neuralgas import _core
from neuralgas._models.access import prototypes_of

MODELS = {
    "gng": partial(ng.GrowingNeuralGas, max_nodes=20, n_epochs=4, random_state=0),
    "vq": partial(ng.VectorQuantizer, n_prototypes=20, n_epochs=4, random_state=0),
    "ng": partial(ng.NeuralGas, n_prototypes=20, n_epochs=4, random_state=0),
    "online ng": partial(ng.NeuralGas, n_prototypes=20, mode="online", n_epochs=4, random_state=0),
    "som": partial(
        ng.SelfOrganizingMap, lattice=ng.HexagonalLattice(4, 5), n_epochs=4, random_state=0
    ),
    "online som": partial(
        ng.SelfOrganizingMap, lattice=(4, 5), mode="online", n_epochs=4, random_state=0
    ),
}

SEQUENCE_MODELS = {
    kind.__name__: partial(kind, random_state=0, **size)
    for size, kinds in [
        ({"n_prototypes": 20}, [ng.MergeNeuralGas]),
        ({"max_nodes": 20}, [ng.MergeGrowingNeuralGas]),
        ({"lattice": (4, 5)}, [ng.MergeSOM, ng.TemporalKohonenMap, ng.RecurrentSOM]),
        ({"lattice": (4, 5)}, [ng.RecursiveSOM, ng.FeedbackSOM, ng.StructuredSOM]),
    ]
    for kind in kinds
}

seeds = st.integers(0, 2**32)
widths = st.sampled_from([1, 2, 3, 5, 8, 9, 16, 17, 40])
metrics = st.sampled_from(["euclidean", "euclidean", "cosine", "manhattan"])
searches = st.fixed_dictionaries(
    {
        "simd": st.sampled_from(_core.simd_levels()),
        "strategy": st.sampled_from(["scan", "pruned"]),
    }
)
sides = st.integers(1, 7)
lattices = st.one_of(
    st.builds(ng.RectangularLattice, sides, sides, st.booleans()),
    st.builds(ng.HexagonalLattice, sides, sides),
    st.builds(ng.HexagonalLattice, st.sampled_from([2, 4, 6]), sides, st.just(True)),
    st.builds(ng.HyperbolicLattice, st.integers(1, 2), st.sampled_from([7, 8])),
    st.just(ng.HyperbolicLattice(3)),
)


def reference_lattice(lattice):
    if isinstance(lattice, ng.HyperbolicLattice):
        return hyperbolic(lattice.rings, lattice.degree)
    return grid(*lattice.shape, isinstance(lattice, ng.HexagonalLattice), lattice.toroidal)


@contextmanager
def forced(search):
    """Models that start within this context search in the given way."""
    _core.force_search(**search)
    try:
        yield
    finally:
        _core.force_search()


def blobs(n_rows=600, n_features=4, seed=0, dtype=np.float64):
    random = np.random.default_rng(seed)
    centers = 4 * random.normal(size=(5, n_features))
    X = centers[random.integers(5, size=n_rows)] + random.normal(size=(n_rows, n_features))
    return X.astype(dtype)


def with_gaps(X, share=0.2, seed=0):
    """A copy with NaN in that share of the cells, but something observed in every row."""
    random = np.random.default_rng(seed)
    gaps = random.random(X.shape) < share
    gaps[np.arange(len(X)), random.integers(X.shape[1], size=len(X))] = False
    return np.where(gaps, np.nan, X)


def state_arrays(model):
    prototypes = prototypes_of(model)
    own = {name: v for name, v in vars(prototypes).items() if isinstance(v, np.ndarray)}
    return getattr(prototypes, "arrays", own)


def assert_same_state(first, second):
    """Bit for bit, including all that only later training would show."""
    states = [state_arrays(model) for model in (first, second)]
    np.testing.assert_equal(*states)
    assert len({tuple(array.dtype for array in state.values()) for state in states}) == 1


def assume_no_twins(epochs):
    """Prototypes with proportional shares get one mean, and rounding then decides their order."""
    assume(all(pdist(prototypes).min(initial=1) > 1e-7 for prototypes in epochs))


def extra_megabytes(model, X, work):
    """How far ``work`` raises the peak memory of a fresh process that holds the model and X."""
    program = f"""
import pickle, sys, numpy as np
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
model, random = pickle.load(sys.stdin.buffer), np.random.default_rng(0)
X = {X}
before = peak()
{work}
print(peak() - before)
"""
    command = [sys.executable, "-c", program]
    return float(subprocess.check_output(command, input=pickle.dumps(model)))


def random_tree(values, n_slots, random):
    """Each vertex, in a random order, takes a free slot of those before it."""
    children, free = np.full((len(values), n_slots), -1), []
    for vertex in random.permutation(len(values)):
        if free:
            children[free.pop(random.integers(len(free)))] = vertex
        free += [(vertex, slot) for slot in range(n_slots)]
    return ng.Tree(values, children)
