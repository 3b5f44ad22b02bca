"""Lays a mesh over a rolled-up point cloud, and unrolls it along the mesh."""

import matplotlib.pyplot as plt
from sklearn.datasets import make_swiss_roll

import neuralgas as ng


def fit(n_points):
    X, turn = make_swiss_roll(n_points, noise=0.05, hole=True, random_state=0)
    gas = ng.GrowingNeuralGas(min(n_points // 10, 800), random_state=0).fit(X)
    return gas, gas.prototype_statistic(X, turn), X


def draw_mesh(ax, gas, turn):
    ng.plot.graph(gas, color=turn, ax=ax).set(title="A mesh on a point cloud")
    ax.view_init(12, -75)
    ax.set_axis_off()


def main(n_points=100_000, picture="point_cloud.png"):
    gas, turn, X = fit(n_points)
    figure = plt.figure(figsize=(12, 4), layout="constrained")
    draw_mesh(figure.add_subplot(1, 3, 1, projection="3d"), gas, turn)
    flat = figure.add_subplot(1, 3, (2, 3))
    ng.plot.embedding(gas, color=turn, edges=True, ax=flat).set_title("Unrolled")
    print(f"{len(gas.edges_)} edges, {gas.quantization_error(X):.2f} from a point to its node")
    figure.savefig(picture)


if __name__ == "__main__":
    main()
