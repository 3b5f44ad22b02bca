"""Fits Growing Neural Gas with its defaults, prints times and errors, and draws the graphs."""

import argparse
import time

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import LineCollection
from sklearn import datasets
from sklearn.cluster import KMeans

import neuralgas as ng

COLORS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]


def spirals(n_rows, random):
    angle = 3 * np.pi * np.sqrt(random.uniform(0.03, 1, n_rows))
    arm = random.choice([-1, 1], n_rows)
    curve = (arm * angle)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return curve + random.normal(scale=0.25, size=(n_rows, 2))


def fit_and_report(name, X):
    start = time.perf_counter()
    gas = ng.GrowingNeuralGas(random_state=0).fit(X)
    seconds = time.perf_counter() - start
    kmeans = KMeans(len(gas.prototypes_), n_init=1, random_state=0).fit(X)
    print(
        f"{name:<14}{X.shape[0]:>7} x {X.shape[1]:<3}{len(gas.prototypes_):>6}{seconds:>9.3f}"
        f"{gas.quantization_error(X):>10.4g}{kmeans.transform(X).min(axis=1).mean():>16.4g}"
    )
    return gas


def draw(ax, name, X, gas):
    nodes, edges = gas.prototypes_, gas.edges_
    colors = np.take(COLORS, gas.connected_components(), mode="wrap")
    ax.scatter(*X.T, s=1, color="0.85", linewidths=0)
    ax.add_collection(LineCollection(nodes[edges], colors=colors[edges[:, 0]], linewidths=0.8))
    ax.scatter(*nodes.T, s=9, color=colors, zorder=3)
    ax.set(title=name, aspect="equal", adjustable="datalim")
    ax.set_axis_off()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", default="demo.png")
    picture = parser.parse_args().picture

    shapes = {
        "moons": datasets.make_moons(20_000, noise=0.05, random_state=0)[0],
        "rings": datasets.make_circles(20_000, noise=0.04, factor=0.5, random_state=0)[0],
        "spirals": spirals(20_000, np.random.default_rng(0)),
    }
    tables = {
        "iris": datasets.load_iris().data,
        "breast cancer": datasets.load_breast_cancer().data,
        "digits": datasets.load_digits().data,
    }
    print(f"{'':<14}{'rows':>7}{'':6}{'nodes':>6}{'seconds':>9}{'error':>10}{'k-means error':>16}")
    for name, X in tables.items():
        fit_and_report(name, X)
    figure, axes = plt.subplots(1, len(shapes), figsize=(12, 4), layout="constrained")
    for ax, (name, X) in zip(axes, shapes.items(), strict=True):
        draw(ax, name, X, fit_and_report(name, X))
    figure.savefig(picture, dpi=100)
    plt.close(figure)
    print(f"Wrote {picture}: one color for each connected component.")


if __name__ == "__main__":
    main()
