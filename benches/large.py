"""Time and memory for rows on disk and on Dask. The folder needs room for 3.2 GB."""

import argparse
import statistics
import threading
import time
from multiprocessing import get_context
from pathlib import Path

import dask.array as da
import datasets
import numpy as np
from dask.distributed import Client, LocalCluster, wait
from tables import table

import neuralgas as ng


def write(path, n_rows, n_features):
    """Copies of a million rows, each with noise of its own."""
    rows = np.lib.format.open_memmap(path, "w+", np.float32, (n_rows, n_features))
    block, random = datasets.mixture(1_000_000, n_features), np.random.default_rng(0)
    for start in range(0, n_rows, len(block)):
        rows[start : start + len(block)] = block + random.random(block.shape, np.float32) / 10
    rows.flush()


def timed_fit(X, **options):
    start = time.perf_counter()
    model = ng.SelfOrganizingMap((10, 10), n_epochs=10, tol=0, random_state=0, **options).fit(X)
    if hasattr(model.labels_, "persist"):
        wait(model.labels_.persist())
    return time.perf_counter() - start


def measured_fit(path, mmap_mode):
    """The seconds, and the peak in GB of the memory that no file backs. Linux only."""
    X, peaks, is_done = np.load(path, mmap_mode=mmap_mode), [], threading.Event()

    def watch():
        while not is_done.wait(0.005):
            status = Path("/proc/self/status").read_text()
            peaks.append(int(status.split("RssAnon:")[1].split()[0]) / 1e6)

    threading.Thread(target=watch).start()
    seconds = timed_fit(X)
    is_done.set()
    return seconds, max(peaks)


def on_disk(path):
    row = table("Rows", "From disk", "Peak", "In memory", "Ratio")
    for n_rows in (1_000_000, 10_000_000, 100_000_000):
        write(path, n_rows, 8)
        with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            (mapped, peak), (loaded, _) = (pool.apply(measured_fit, (path, m)) for m in ("r", None))
        cells = (f"{mapped:.2f} s", f"{peak:.2f} GB", f"{loaded:.2f} s", f"{mapped / loaded:.2f}")
        row(f"{n_rows:,}", *cells)


def read_chunk(path, start, length):
    return np.array(np.load(path, mmap_mode="r")[start : start + length])


def on_dask(path, n_workers, n_rows=20_000_000, chunk=500_000):
    write(path, n_rows, 32)
    starts = da.arange(0, n_rows, chunk, chunks=1)
    X = starts.map_blocks(
        lambda start: read_chunk(path, start[0], chunk),
        chunks=(chunk, 32),
        new_axis=1,
        meta=np.empty((0, 0), np.float32),
    )
    options = {"threads_per_worker": 1, "dashboard_address": None, "memory_limit": None}
    with LocalCluster(n_workers=n_workers, **options) as cluster, Client(cluster):
        wait(X := X.persist())
        workers = statistics.median(timed_fit(X) for _ in range(3))
    rows = np.load(path)
    threads = statistics.median(timed_fit(rows, n_threads=n_workers) for _ in range(3))
    row = table("Cores", "Dask workers", "Threads", "Ratio")
    row(n_workers, f"{workers:.2f} s", f"{threads:.2f} s", f"{workers / threads:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", nargs="?", choices=["disk", "dask"], help="both by default")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    path = options.folder / "neuralgas-benchmark.npy"
    try:
        if options.part != "dask":
            on_disk(path)
        if options.part != "disk":
            on_dask(path, options.workers)
    finally:
        path.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
