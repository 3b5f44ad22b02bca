"""Lattices as positions and a matrix of distances."""

import numpy as np


def grid(rows, cols, hexagonal, toroidal):
    spacing = np.sqrt(3) / 2 if hexagonal else 1
    positions = np.array(
        [
            (col + (row % 2) / 2 * hexagonal, row * spacing)
            for row in range(rows)
            for col in range(cols)
        ]
    )
    offsets = np.abs(positions[:, None] - positions)
    if toroidal:
        offsets = np.minimum(offsets, [cols, rows * spacing] - offsets)
    return positions, np.sqrt((offsets**2).sum(axis=2))


def moebius(z, a):
    return (z - a) / (1 - np.conj(a) * z)


def hyperbolic(rings, degree):
    angle = 2 * np.pi / degree
    edge = np.arccosh(np.cos(angle) / (1 - np.cos(angle)))
    ring = [(np.tanh(edge / 2) * np.exp(1j * k * angle), 0) for k in range(degree)]
    points = [0] + [z for z, _ in ring]
    for _ in range(rings - 1):
        last, ring = ring, []
        for z, parent in last:
            for k in range(1, degree):
                new = moebius(np.exp(1j * k * angle) * moebius(parent, z), -z)
                if (2 * np.arctanh(np.abs(moebius(np.array(points), new))) > edge / 2).all():
                    points.append(new)
                    ring.append((new, z))
    z = np.array(points)
    return np.column_stack([z.real, z.imag]), 2 * np.arctanh(np.abs(moebius(z[:, None], z))) / edge


def edges(distances, reach=1):
    return np.argwhere(np.triu(distances <= reach + 1e-6, k=1))


def kernel(distances, name, radius):
    if radius == 0:
        return np.eye(len(distances))
    if name == "bubble":
        return (distances <= radius + 1e-9).astype(float)
    return np.exp(-(distances**2) / (2 * radius**2))
