"""Finds clusters of odd shapes, with no parameter set, and draws them."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_blobs, make_moons

import neuralgas as ng


def shapes(n_rows):
    random = np.random.default_rng(0)
    angle = 3 * np.pi * np.sqrt(random.uniform(0.03, 1, n_rows))
    arms = (random.choice([-1, 1], n_rows) * angle)[:, None]
    spirals = arms * np.column_stack([np.cos(angle), np.sin(angle)])
    centers = [(0, 0), (4.5, 0), (2, 4.2)]
    moons = make_moons(n_rows, noise=0.06, random_state=0)[0]
    return {
        "Spirals": spirals + random.normal(0, 0.3, spirals.shape),
        "Touching blobs": make_blobs(n_rows, centers=centers, random_state=0)[0],
        "Moons among outliers": np.vstack([moons, random.uniform(-1.4, 2.2, (n_rows // 40, 2))]),
    }


def draw(ax, name, X):
    clustering = ng.PrototypeClustering(mark_noise="outliers" in name, random_state=0).fit(X)
    ng.plot.graph(clustering, X, ax=ax).set(title=name)
    ax.set_axis_off()
    return clustering.n_clusters_


def main(n_rows=5000, picture="clusters.png"):
    figure, axes = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
    for ax, (name, X) in zip(axes, shapes(n_rows).items(), strict=True):
        print(f"{name}: {draw(ax, name, X)} clusters")
    figure.savefig(picture)


if __name__ == "__main__":
    main()
