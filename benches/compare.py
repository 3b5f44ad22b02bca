"""Times the installed package beside the yardsticks, and prints the ratios.

Both sides get the same data and the same number of passes, and may use every core. They take
turns, after one run each to warm up, and each side's median time counts.
"""

import argparse
import statistics
import time

import instruction_sets

PAUSE = 0.15  # seconds for the spinning threads of OpenMP and OpenBLAS to go to sleep


def workloads(job, options):
    import datasets

    if options.real and not job.generate:
        for name, X in datasets.real(options.real):
            yield f"{name} / {job.real_size}", X, job.real_size
    else:
        generate = job.generate or (datasets.noise if options.noise else datasets.mixture)
        for n_rows, n_features, size in job.workloads:
            yield f"{n_rows} x {n_features} / {size}", generate(n_rows, n_features), size


def race(contest, repeats):
    """For ours and each yardstick, the median time and the last result."""
    runs = {"ours": contest.ours, **contest.yardsticks}
    times, results = {name: [] for name in runs}, {}
    for _ in range(repeats + 1):
        for name, run in runs.items():
            time.sleep(PAUSE)
            start = time.perf_counter()
            results[name] = run()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}, results


def report(job, options):
    print(f"\n### {job.title}\n")
    print("| Workload | Yardstick | Its time | Ours | Ratio | Its quality | Ours |")
    print("|---|---|--:|--:|--:|--:|--:|")
    ratios = []
    for label, X, size in workloads(job, options):
        try:
            contest = job.contest(X.astype(options.dtype), size)
        except ModuleNotFoundError as error:
            print(f"| {label} | Skipped, since {error.name} is not installed | | | | | |")
            continue
        times, results = race(contest, options.repeats)
        best = min(contest.yardsticks, key=times.get)
        ratios.append(times[best] / times["ours"])
        cells = [
            label,
            best,
            *(f"{times[side] / contest.units:.3g} {job.unit}" for side in (best, "ours")),
            f"{ratios[-1]:.1f}x",
            *(contest.quality(results[side]) for side in (best, "ours")),
        ]
        print("|", " | ".join(cells), "|", flush=True)
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"\nGeometric mean {mean:.1f}x, worst {min(ratios):.1f}x.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help="the jobs to run; all by default")
    parser.add_argument("--simd", choices=["avx2", "avx512"], help="by default the CPU's best")
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float32")
    parser.add_argument("--noise", action="store_true", help="uniform noise in place of clusters")
    parser.add_argument("--real", metavar="FOLDER", help="the real sets in this folder")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print(f"Instruction set: {instruction_sets.hold_to(options.simd)}")
    # The peers choose their kernels when they are imported, so the jobs come only now.
    import jobs
    import sequence_jobs
    import task_jobs

    known = jobs.JOBS | sequence_jobs.JOBS | task_jobs.JOBS
    if unknown := {*options.jobs} - {*known}:
        parser.error(f"there is no job {min(unknown)}. Choose from {', '.join(known)}")
    for name in options.jobs or known:
        report(known[name], options)
    print(f"\nThe peers used: {instruction_sets.in_effect()}")


if __name__ == "__main__":
    main()
