"""One picture of the tasks, on data that is made up or that scikit-learn ships."""

import sys

import clusters
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

import neuralgas as ng


def draw_digits(picture_ax, map_ax):
    X = load_digits().data
    clustering = ng.PrototypeClustering(random_state=0).fit(X)
    embedding = ng.PrototypeEmbedding(clustering, random_state=0).fit(X)
    ng.plot.embedding(embedding, X, ax=picture_ax).set(title="Draw: handwritten digits, clustered")
    som = ng.SelfOrganizingMap((7, 9)).fit(X)
    ng.plot.prototypes(som, shape=(8, 8), cmap="gray_r", ax=map_ax).set(
        title="Map: the same digits"
    )
    return clustering.n_clusters_


def draw_alarms(axes, n_frames, random):
    waves = np.sin(np.arange(4 * n_frames)[:, None] / [6, 11])
    normal, new = np.split(waves + random.normal(0, 0.1, waves.shape), [4 * n_frames - 1200])
    new[700:760, 1] = 0
    detector = ng.SequenceDetector(false_alarm_rate=0.001, random_state=0).fit(normal)
    ng.plot.alarms(detector, new, ax=axes)[0].set(title="Monitor: a sensor sticks")
    return len(detector.events(new))


def draw_regression(ax, n_rows, random):
    x, grid = random.uniform(0, 10, (n_rows, 1)), np.linspace(0, 10, 200)
    y = np.sin(x[:, 0]) + random.normal(0, 0.05 + 0.05 * x[:, 0])
    regressor = ng.PrototypeRegressor(ng.NeuralGas(100), random_state=0).fit(x, y)
    low, middle, high = regressor.predict_quantiles(grid[:, None], [0.05, 0.5, 0.95]).T
    ax.plot(x, y, ".", color="silver", markersize=1, zorder=0)
    ax.fill_between(grid, low, high, alpha=0.3)
    ax.plot(grid, middle)
    ax.set(title="Predict: a number, with its 90% interval")


def draw_evidence(ax, random):
    names, ramp = np.resize(["rise", "fall"], 81), np.linspace(0, 3, 30)
    series = random.normal(0, 0.3, (len(names), 150, 1))
    for one, name, start in zip(series, names, random.integers(20, 100, len(names)), strict=True):
        one[start : start + 30, 0] += ramp if name == "rise" else ramp[::-1]
    classifier = ng.SequenceClassifier(random_state=0).fit(series[1:], names[1:])
    ng.plot.evidence(classifier, series[0], ax=ax).set(
        title="Classify: where a series shows its class"
    )


def main(picture="demo.png", n_rows=5000):
    layout = ["abc", "abc", "def", "gef"]
    figure, axes = plt.subplot_mosaic("\n".join(layout), figsize=(15, 8), layout="constrained")
    random, spirals = np.random.default_rng(0), clusters.shapes(n_rows)["Spirals"]
    print("Clusters of the spirals:", clusters.draw(axes["a"], "Cluster: any shape", spirals))
    print("Clusters of the digits:", draw_digits(axes["b"], axes["c"]))
    print("Events of the sensors:", draw_alarms([axes["d"], axes["g"]], n_rows, random))
    draw_regression(axes["e"], n_rows, random)
    draw_evidence(axes["f"], random)
    figure.savefig(picture, dpi=80)
    print(f"Wrote {picture}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
