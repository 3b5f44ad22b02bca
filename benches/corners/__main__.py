"""Looks for slow corners: each method and option beside a plain NumPy version, on uniform noise.

Sizes are awkward on purpose. It prints the calls that are slower than NumPy, those that grow faster
than the data and than NumPy does, and any public method that was left out.
"""

import argparse
import inspect
import os
import re
import time
import timeit
from itertools import product

for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)

import cases  # noqa: E402
import numpy as np  # noqa: E402
from sklearn.base import BaseEstimator  # noqa: E402

import neuralgas as ng  # noqa: E402

TINY, USUAL, LARGE = 150, 10_000, 100_000
PAUSE = 0.1  # seconds for the spinning threads of OpenBLAS to go to sleep


def seconds(call):
    once = timeit.timeit(call, number=1)
    repeats = 0 if once > 0.1 else 2 + min(int(0.005 / once), 30)
    return min([once, *timeit.repeat(call, number=1, repeat=repeats)])


def rested(call):
    time.sleep(PAUSE)
    return seconds(call)


def measure(n_features, pattern):
    """Our time and NumPy's for each name, precision and number of rows."""
    times = {}
    for n_rows, dtype in product((TINY, USUAL, LARGE), ("float32", "float64")):
        X = np.random.default_rng(0).random((n_rows, n_features)).astype(dtype)
        for family in cases.FAMILIES:
            chosen = [case for case in family(X) if re.search(pattern, case.name)]
            time.sleep(PAUSE)
            for case, ours in [(case, seconds(case.ours)) for case in chosen]:
                plain = seconds(case.plain)
                if ours > max(case.scale * plain, 2e-4):
                    # Threads of an earlier call may have been in the way, so both run again.
                    ours, plain = min(ours, rested(case.ours)), min(plain, rested(case.plain))
                times[case.name, dtype, n_rows] = ours, case.scale * plain
    return times


def public_methods():
    for kind in (getattr(ng, name) for name in ng.__all__):
        if isinstance(kind, type) and issubclass(kind, BaseEstimator):
            for name, member in inspect.getmembers(kind, inspect.isroutine):
                if name[0] != "_" and (member.__module__ or "").startswith("neuralgas"):
                    yield f"{kind.__name__}.{name}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the calls that match it")
    parser.add_argument("--features", type=int, default=7)
    options = parser.parse_args()
    times = measure(options.features, options.pattern)
    ratios = {case: plain / ours for case, (ours, plain) in times.items()}
    print("| Call | Precision | Rows | Ours in ms | Ratio |\n|---|---|--:|--:|--:|")
    for case in sorted((case for case in ratios if ratios[case] < 1), key=ratios.get):
        print(
            "|",
            *(f"{cell} |" for cell in case),
            f"{1e3 * times[case][0]:.3f} | {ratios[case]:.2f} |",
        )
    for n_rows in (TINY, USUAL, LARGE):
        own = np.array([ratio for case, ratio in ratios.items() if case[2] == n_rows])
        losses = [np.subtract(*pair) for case, pair in times.items() if case[2] == n_rows]
        print(
            f"{n_rows} rows: median {np.median(own):.1f}x; {sum(own < 1)} of {len(own)} slower, "
            f"{sum(loss > 1e-3 for loss in losses)} of them by over 1 ms"
        )
    for name, dtype, _ in (case for case in times if case[2] == LARGE):
        ours, plain = np.divide(times[name, dtype, LARGE], times[name, dtype, USUAL])
        if ours > max(15, plain):
            print(
                f"{name} in {dtype} grows {ours:.0f} times for 10 times the data; NumPy {plain:.0f}"
            )
    timed = {re.sub(r"\(.*?\)", "", name) for name, *_ in times}
    if not options.pattern:
        print("Left out:", *sorted(set(public_methods()) - timed) or ["nothing"])


if __name__ == "__main__":
    main()
