"""The experiments on the detectors. Every third set was held back while they were tuned."""

import time

import numpy as np
from cluster_experiments import SEEDS
from scipy.signal import argrelmax, correlate, lfilter
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler
from tables import table

import neuralgas as ng


def files(folder):
    return [np.load(path) for path in sorted(folder.glob("*.npz"))]


def least_seconds(work, *arguments):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def areas(file, score, seed):
    """The ROC AUC after training on half of the clean rows, and after training on all rows."""
    picked = np.random.default_rng(0).permutation(len(file["y"]))[:20_000]
    X, y = file["X"][picked].astype(np.float32), file["y"][picked]
    is_clean = (np.arange(len(X)) % 2 == 0) & (y == 0)
    for known, new in [(is_clean, ~is_clean), (slice(None), slice(None))]:
        scaled = StandardScaler().fit(X[known]).transform(X)
        yield roc_auc_score(y[new], -score(scaled[known], scaled[new], seed))


def outliers(folder):
    methods = {
        "`PrototypeDetector`": lambda X, new, seed: (
            ng.PrototypeDetector(random_state=seed).fit(X).score_samples(new)
        ),
        "Distance to the 6th neighbor": lambda X, new, _: (
            -NearestNeighbors(n_neighbors=6).fit(X).kneighbors(new)[0][:, -1]
        ),
        "Isolation Forest": lambda X, new, seed: (
            IsolationForest(random_state=seed).fit(X).score_samples(new)
        ),
    }
    row, sets = (
        table("Method", "Clean", "Contaminated", "Held back: clean", "Contaminated"),
        files(folder / "outliers"),
    )
    for name, score in methods.items():
        means = np.mean([[[*areas(file, score, seed)] for seed in SEEDS] for file in sets], axis=1)
        row(name, *(f"{mean:.3f}" for mean in [*means.mean(axis=0), *means[2::3].mean(axis=0)]))


def period(values):
    """The highest peak of the autocorrelation, or 125. The TSB-AD benchmark scores with it."""
    values = values[:20_000] - values[:20_000].mean(dtype=float)
    correlations = correlate(values, values, method="fft")[len(values) - 1 :][3:401]
    [peaks] = argrelmax(correlations)
    best = peaks[correlations[peaks].argmax()] if len(peaks) else 0
    return int(best) + 3 if 3 <= best <= 300 else 125


def runs(mask):
    return np.flatnonzero(np.diff(np.r_[0, mask, 0])).reshape(-1, 2)


def vus_pr(is_anomaly, oddness, tolerance):
    """Average precision that forgives near misses (Paparrizos et al. 2022)."""
    n, order = len(oddness), np.argsort(-oddness, kind="stable")
    place, ranked, precisions = np.argsort(order), -oddness[order], []
    n_alarms = np.searchsorted(ranked, ranked[np.linspace(0, n - 1, 250).astype(int)], "right")
    for width in range(tolerance + 1):
        credit, is_near = is_anomaly.astype(float), np.zeros(n, bool)
        for start, stop in runs(is_anomaly):
            near = np.arange(max(start - width // 2, 0), min(stop + width // 2, n))
            steps = np.maximum(start - near, near - stop + 1).clip(0)
            credit[near] += np.sqrt(1 - steps / max(width, 1))
            is_near[near] = True
        credit = np.minimum(credit, 1)
        found, in_margins = (
            np.cumsum(part[order])[n_alarms - 1] for part in (credit, credit - is_anomaly)
        )
        firsts = np.sort([place[start:stop].min() for start, stop in runs(is_near)])
        recall = np.minimum(found / (is_anomaly.sum() + in_margins / 2), 1)
        recall *= np.searchsorted(firsts, n_alarms) / len(firsts)
        precisions.append(np.diff(recall, prepend=0) @ (found / n_alarms))
    return np.mean(precisions)


def series(folder):
    row = table("Detector", "One channel", "Several", "Held back: one", "Several")
    sets = [(f["X"].astype(np.float32), f["y"] > 0, f["n_train"]) for f in files(folder / "series")]
    is_single, is_held = (
        np.array([X.shape[1] == 1 for X, *_ in sets]),
        np.arange(len(sets)) % 3 == 2,
    )
    for causal in (False, True):
        scores = np.zeros(len(sets))
        for number, (X, y, count) in enumerate(sets):
            for seed in SEEDS:
                detector = ng.SequenceDetector(causal=causal, random_state=seed).fit(X[:count])
                scores[number] += vus_pr(y, -detector.score_samples(X), period(X[:, 0])) / len(
                    SEEDS
                )
        parts = [is_single, ~is_single, is_single & is_held, ~is_single & is_held]
        row(f"`causal={causal}`", *(f"{scores[part].mean():.3f}" for part in parts))


def false_alarms(_):
    """The rate over the 1% asked for: its mean, and its quartiles over 40 training sets."""
    processes = {
        "Rows: Gaussian, 20 features": lambda random, n: random.normal(size=(n, 20)),
        "Rows: Student's t, 4 features": lambda random, n: random.standard_t(3, (n, 4)),
        "Series: white noise": lambda random, n: random.normal(size=n),
        "Series: Student's t": lambda random, n: random.standard_t(3, n),
        "Series: autoregressive, 0.9": lambda random, n: lfilter(
            [1], [1, -0.9], random.normal(size=n)
        ),
        "Series: a noisy sine": lambda random, n: (
            np.sin(np.arange(n) / 8.1) + random.normal(0, 0.1, n)
        ),
    }
    sizes = (500, 3000, 30_000)
    row = table("Normal data", *(f"{size:,} to learn from" for size in sizes))
    for name, draw in processes.items():
        kind, cells = ng.PrototypeDetector if name.startswith("Rows") else ng.SequenceDetector, []
        for size in sizes:
            rates = []
            for seed in range(40):
                X = draw(np.random.default_rng(seed), size + 100_000)
                rates.append(
                    100 * np.mean(kind(random_state=seed).fit(X[:size]).predict(X[size:]) < 0)
                )
            low, high = np.quantile(rates, [0.25, 0.75])
            cells.append(f"{np.mean(rates):.2f} ({low:.2f} to {high:.2f})")
        row(name, *cells)


def detector_speed(folder):
    """It needs stumpy."""
    import stumpy

    def ratio(known, X):
        ends, width = (
            (X[:, 0].astype(float), known[:, 0].astype(float)),
            min(period(known[:, 0]), len(known) // 4),
        )
        theirs = least_seconds(stumpy.stump, ends[0], width, ends[1], False)
        return theirs / least_seconds(lambda: ng.SequenceDetector().fit(known).score_samples(X))

    row = table("Job", "Ratio", "Lowest")
    ratios = [ratio(f["X"][: f["n_train"]], f["X"]) for f in files(folder / "series")]
    row("Series, fit included", f"{np.exp(np.log(ratios).mean()):.1f}", f"{min(ratios):.1f}")
    X = np.sin(np.arange(100_000)[:, None] / 8.1) + np.random.default_rng(0).normal(
        0, 0.1, (100_000, 1)
    )
    row("100,000 frames, fit included", f"{ratio(X[:25_000], X):.0f}", "")
    ratios = []
    for X in (StandardScaler().fit_transform(f["X"][:20_000]) for f in files(folder / "outliers")):
        if len(X) >= 5000:
            theirs = least_seconds(NearestNeighbors().fit(X[::2]).kneighbors, X[1::2])
            ratios.append(
                theirs / least_seconds(ng.PrototypeDetector().fit(X[::2]).score_samples, X[1::2])
            )
    row("Scoring rows", f"{np.exp(np.log(ratios).mean()):.0f}", f"{min(ratios):.0f}")


EXPERIMENTS = {
    "outliers": outliers,
    "series": series,
    "false-alarms": false_alarms,
    "detector-speed": detector_speed,
}
