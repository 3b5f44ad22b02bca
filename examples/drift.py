"""Monitors a stream that drifts, and flags the rows that are new to it."""

import matplotlib.pyplot as plt
import numpy as np

import neuralgas as ng

BATCH = 500


def stream(n_batches):
    """A ring that wanders off. In the last third, a few rows of each batch come from its middle."""
    random = np.random.default_rng(0)
    for number in range(n_batches):
        angle = random.uniform(0, 2 * np.pi, BATCH)
        radius = random.normal(1, 0.05, BATCH)
        is_stranger = (np.arange(BATCH) < 2) & (number >= n_batches * 2 / 3) & (number % 5 == 0)
        ring = (radius * ~is_stranger)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
        yield ring + np.array([0.009, 0.003]) * number, is_stranger


def draw(ax, n_batches):
    batches = stream(n_batches)
    detector = ng.PrototypeDetector(false_alarm_rate=0.001, random_state=0)
    for _ in range(10):
        detector.partial_fit(next(batches)[0])
    decisions, strangers = [], []
    for rows, is_stranger in batches:
        # Score first, or the detector would have seen the rows already.
        decisions.append(detector.decision_function(rows))
        strangers.append(is_stranger)
        detector.partial_fit(rows)
    decisions, strangers = np.concatenate(decisions), np.concatenate(strangers)
    flagged = decisions < 0
    ax.plot(decisions, ".", color="#0072B2", markersize=1)
    ax.plot(np.flatnonzero(flagged), decisions[flagged], "o", color="#D55E00", markersize=3)
    ax.set(title="Alarms on a drifting stream", xlabel="Row", ylabel="Score above the threshold")
    caught = (flagged & strangers).sum()
    return f"{flagged.sum()} flagged, of which {caught} of {strangers.sum()} strangers"


def main(n_batches=90, picture="drift.png", film="drift.gif"):
    figure, ax = plt.subplots(layout="constrained")
    print(draw(ax, n_batches))
    figure.savefig(picture)
    gas = ng.GrowingNeuralGas(60, edge_aging="all")
    ng.plot.animation(gas, (rows for rows, _ in stream(n_batches))).save(film, writer="pillow")


if __name__ == "__main__":
    main()
