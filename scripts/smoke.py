"""Opens the saved model of every estimator, compares its answers, and fits it anew.

It needs nothing but the package. The argument, if any, is the instruction set to expect.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.base import clone, is_classifier

import neuralgas as ng

if sys.argv[1:]:
    assert ng._core.simd_levels()[0] == sys.argv[1], ng._core.simd_levels()
files = Path(__file__).parents[1] / "tests" / "format_1"
recorded = np.load(files / "answers.npz")
for path in sorted(files.glob("*.ng")):
    model, X = ng.load(path), recorded["X"]
    X = np.split(X, 2) if isinstance(model, ng.ReservoirClassifier) else X
    assert np.array_equal(model.predict(X), recorded[path.stem][:, 0]), path.stem
    clone(model).fit(X, np.arange(len(X)) % 2 if is_classifier(model) else None).predict(X)
rows = np.random.default_rng(0).random((2000, 40), np.float32)
codebook = ng.VectorQuantizer(300, n_epochs=3, random_state=0).fit(rows)
assert np.array_equal(codebook.labels_, codebook.transform(rows).argmin(axis=1))
print(f"neuralgas {ng.__version__} works with {ng._core.simd_levels()[0]} on {sys.version[:6]}")
