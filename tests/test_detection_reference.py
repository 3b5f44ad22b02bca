"""The detectors against their literal references."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from reference import detection as reference

import neuralgas as ng

seeds = st.integers(0, 2**32 - 1)


@settings(max_examples=25)
@given(seeds, st.sampled_from([1, 3, 17, 70]), st.integers(3, 300))
def test_the_oddness_of_rows(seed, width, count):
    random = np.random.default_rng(seed)
    X = random.standard_t(4, (count + 20, width)) @ random.normal(size=(width, width)) + 5
    detector = ng.PrototypeDetector(random_state=seed).fit(X[20:])
    expected = [reference.row_oddness(detector._state.normal.geometries, row) for row in X[:20]]
    assert_allclose(-detector.score_samples(X[:20]), expected, rtol=1e-3)
    assert_allclose(detector.explain(X[:20]).sum(axis=1), expected, rtol=1e-3)


def test_the_second_geometry_whitens_the_usual_rows():
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 5)) @ (np.eye(5) + 0.4)
    one = ng.PrototypeDetector(random_state=0).fit(X)._state.normal.geometries[1]
    points = (one.units.standard(X) - one.offsets) * one.gains @ one.axes.T * one.stretches[:-1]
    assert_allclose(np.corrcoef(points.T), np.eye(5), atol=0.02)
    assert_allclose(points.std(axis=0), 1, atol=0.1)


@settings(max_examples=12)
@given(seeds, st.sampled_from([{5: 5}, {16: 16, 39: 13}]), st.booleans(), st.sampled_from([0, 0.1]))
def test_the_oddness_of_frames_and_the_threshold(seed, shapes, is_causal, missing):
    random = np.random.default_rng(seed)
    X = np.sin(np.arange(560)[:, None] / [3, 8]) + random.normal(0, 0.3, (560, 2))
    X[random.random(X.shape) < missing] = np.nan
    X = np.column_stack([X, np.full(560, 7.0)])
    X[450:470, 0], X[500, 1], X[520:523, 2] = np.nan, 5, [7.5, 3, 7]
    detector = ng.SequenceDetector(window_sizes=[*shapes], causal=is_causal, random_state=seed)
    detector.fit(training := X[:360])
    drawn = np.random.default_rng(seed)
    drawn.integers(2**62)  # the seed of the memory
    held_out, expected = reference.frame_oddness(
        training, X[360:], [*shapes.items()], drawn.random(256), is_causal
    )
    assert_allclose(-detector.score_samples(X[360:]), expected, rtol=1e-3, atol=1e-3)
    assert_allclose(detector.explain(X[360:]).sum(axis=1), expected, rtol=1e-3, atol=1e-3)
    n_tail = round(16 * max(np.mean([*shapes]) / (5 if is_causal else 2.5), 1))
    assert_allclose(-detector.offset_, reference.threshold(held_out, 0.01, n_tail), rtol=2e-3)
