"""Maps a table of wines with a fifth of its values missing, fills them in, and clusters the map."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_wine

import neuralgas as ng


def fit():
    wines = load_wine(as_frame=True)
    complete = (wines.data - wines.data.mean()) / wines.data.std()
    table = complete.mask(np.random.default_rng(0).random(complete.shape) < 0.2)
    som = ng.SelfOrganizingMap(ng.HexagonalLattice(8, 10), radius=(3, 0.8), missing="ignore")
    clustering = ng.PrototypeClustering(som, n_clusters=3, random_state=0).fit(table)
    return clustering, table, complete, wines.target_names[wines.target]


def draw_map(ax, clustering):
    ng.plot.outlines(clustering, ax=ng.plot.u_matrix(clustering, ax=ax))
    ax.set_title("A map of a table with gaps")


def main(picture="table.png"):
    clustering, table, complete, cultivars = fit()
    errors = (clustering.model_.impute(table) - complete)[table.isna()]
    print(f"Filled values are {errors.abs().mean(axis=None):.2f} standard deviations off")
    figure, axes = plt.subplots(2, 3, figsize=(13, 6), layout="constrained")
    draw_map(axes[0, 0], clustering)
    ng.plot.hits(clustering, table, ax=axes[0, 1])
    ng.plot.class_map(clustering, table, cultivars, ax=axes[0, 2])
    ng.plot.component_planes(clustering, ["alcohol", "flavanoids", "color_intensity"], ax=axes[1])
    figure.savefig(picture)


if __name__ == "__main__":
    main()
