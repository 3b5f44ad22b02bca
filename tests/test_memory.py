"""Memory follows the input and the model, and running out of it is an exception."""

import os
import subprocess
import sys
from functools import partial

import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from support import MODELS, blobs

import neuralgas as ng
from neuralgas._training import landmarks, starts

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space")
WIDE = "sparse.random_array((20_000, 2**18), density=1e-4, dtype=np.float32, random_state=r)"


def outcome(statement, megabytes):
    """What a fresh process prints that may grow by so much."""
    program = f"""
import resource, numpy as np, neuralgas as ng
from scipy import sparse
r = np.random.default_rng(0)
ng.SelfOrganizingMap(n_threads=2).fit(r.random((9000, 9)))
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + ({megabytes} << 20),) * 2)
try:
    {statement}
    print("fitted")
except MemoryError:
    print("refused")
"""
    environment = os.environ | {"OMP_NUM_THREADS": "2", "MALLOC_ARENA_MAX": "2"}
    return subprocess.check_output(
        [sys.executable, "-c", program], env=environment, text=True
    ).strip()


@linux_only
@pytest.mark.parametrize(
    "statement",
    [
        "ng.RelationalNeuralGas(metric='l1', n_landmarks=30, n_epochs=2)"
        ".fit(r.random((300_000, 4)))",
        f"ng.SelfOrganizingMap((3, 3), n_epochs=1).fit({WIDE})",
        f"ng.VectorQuantizer(9, n_epochs=1).fit({WIDE})",
        "ng.PrototypeClassifier(ng.VectorQuantizer(200, n_epochs=2), label_weight=0.5)"
        ".fit(r.random((100_000, 8)), r.integers(10_000, size=100_000))",
        "ng.VectorQuantizer.from_prototypes(r.random((50_000, 3)))",
    ],
    ids=["landmarks", "sparse map", "sparse gas", "classes", "codebook"],
)
def test_a_large_job_fits_in_a_gigabyte(statement):
    assert outcome(statement, 1000) == "fitted"


@linux_only
@pytest.mark.parametrize("megabytes", [30, 100, 300])
@pytest.mark.parametrize(
    "statement",
    [
        "ng.RelationalNeuralGas(2000, metric='l1', n_epochs=1).fit(r.random((6000, 2)))",
        "ng.RecursiveSOM((100, 100), n_epochs=1).fit(r.random((9, 2)))",
        "ng.SelfOrganizingMap((200, 200), n_epochs=1, init='sample').fit(r.random((9, 600)))",
        "ng.NeuralGas(50_000).partial_fit(r.random((2, 2000)))",
        "ng.NeuralGas(3000, n_epochs=0).fit(X := r.random((90_000, 2))).transform(X)",
    ],
    ids=["relational", "recursive", "map", "stream", "transform"],
)
def test_too_little_memory_raises(statement, megabytes):
    assert outcome(statement, megabytes) == "refused"


@pytest.mark.parametrize("spread", [0, 3.0])
@pytest.mark.parametrize(
    "make", [partial(ng.RelationalNeuralGas, 12), partial(ng.RelationalSOM, (3, 4))]
)
def test_landmarks_on_a_sample_end_at_mixtures_of_all_items(make, spread, monkeypatch):
    X = blobs(1500)
    model = make(metric="euclidean", n_landmarks=12, spread=spread, random_state=0)
    whole = model.fit(X).quantization_error(X)
    monkeypatch.setattr(landmarks, "MOST_COEFFICIENTS", 12 * 300)
    coefficients = model.fit(X).coefficients_
    assert coefficients.any(axis=0).all()
    shift = spread * (1 + (coefficients**2).sum(axis=1)) / 2
    assert_allclose(model.transform(X) ** 2, cdist(X, coefficients @ X) ** 2 + shift, atol=1e-6)
    assert model.quantization_error(X) < 1.05 * whole


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("make", [MODELS["som"], MODELS["vq"]])
def test_a_start_from_a_sketch_of_sparse_rows_is_as_good(make, metric, monkeypatch):
    X = sparse.csr_array(blobs(500, 600).clip(3) - 3)
    exact = make(metric=metric, n_epochs=0).fit(X).quantization_error(X)
    monkeypatch.setattr(starts, "_MOST_DENSE_VALUES", 1000)
    assert make(metric=metric, n_epochs=0).fit(X).quantization_error(X) == pytest.approx(
        exact, 0.05
    )
