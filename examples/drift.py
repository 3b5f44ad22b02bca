"""Follows a stream that drifts, and flags the rows that are new to it."""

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
        yield ring + np.array([0.03, 0.01]) * number, is_stranger


def gas():
    return ng.GrowingNeuralGas(60, edge_aging="all")


def draw(ax, n_batches):
    batches, model = stream(n_batches), gas()
    for _ in range(10):
        model.partial_fit(next(batches)[0])
    novelty, strangers = [], []
    for rows, is_stranger in batches:
        # Score first, or the model would have seen the rows already.
        novelty.append(-model.score_samples(rows))
        strangers.append(is_stranger)
        model.partial_fit(rows)
    novelty, strangers = np.concatenate(novelty), np.concatenate(strangers)
    flagged = novelty > 8 * np.median(novelty)
    ax.plot(novelty, ".", color="#0072B2", markersize=1)
    ax.plot(np.flatnonzero(flagged), novelty[flagged], "o", color="#D55E00", markersize=4)
    ax.set(title="Novelty on a drifting stream", xlabel="Row", ylabel="Distance to the net")
    caught = (flagged & strangers).sum()
    return f"{flagged.sum()} flagged, of which {caught} of {strangers.sum()} strangers"


def main(n_batches=90, picture="drift.png", film="drift.gif"):
    figure, ax = plt.subplots(layout="constrained")
    print(draw(ax, n_batches))
    figure.savefig(picture)
    ng.plot.animation(gas(), (rows for rows, _ in stream(n_batches))).save(film, writer="pillow")


if __name__ == "__main__":
    main()
