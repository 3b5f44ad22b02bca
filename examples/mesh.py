"""Writes the mesh of a point cloud as a PLY file, and reads it back. It needs trimesh.

Pass the path of an ``.npz`` file whose array ``X`` holds the points, such as those of the Stanford
bunny. Without one, it meshes a torus.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import trimesh

import neuralgas as ng


def torus(n_points):
    around, across = np.random.default_rng(0).uniform(0, 2 * np.pi, (2, n_points))
    radii = 3 + np.cos(across)
    return np.column_stack([radii * np.cos(around), radii * np.sin(around), np.sin(across)])


def main(path=None, n_points=100_000, picture="mesh.png"):
    X = torus(n_points) if path is None else np.load(path)["X"]
    net = ng.GrowingNeuralGas(min(len(X) // 30, 1500), random_state=0).fit(X)
    trimesh.Trimesh(net.prototypes_, net.faces(), process=False).export("mesh.ply")

    mesh = trimesh.load("mesh.ply", process=False)
    print(f"mesh.ply has {len(mesh.vertices)} vertices and {len(mesh.faces)} faces")
    ax = plt.figure(layout="constrained").add_subplot(projection="3d")
    ax.plot_trisurf(*mesh.vertices.T, triangles=mesh.faces, color="w", edgecolor="C0", lw=0.3)
    ax.set_aspect("equal")
    ax.set_axis_off()
    ax.figure.savefig(picture)


if __name__ == "__main__":
    main(*sys.argv[1:2])
