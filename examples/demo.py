"""The best of the examples, in one picture."""

import sys

import clusters
import drift
import matplotlib.pyplot as plt
import point_cloud
import table


def main(picture="demo.png", n_rows=5000):
    figure = plt.figure(figsize=(13, 7), layout="constrained")
    for place, (name, X) in enumerate(clusters.shapes(n_rows).items(), start=1):
        print(f"{name}: {clusters.draw(figure.add_subplot(2, 3, place), name, X)} clusters")
    gas, turn, _ = point_cloud.fit(20 * n_rows)
    point_cloud.draw_mesh(figure.add_subplot(2, 3, 4, projection="3d"), gas, turn)
    table.draw_map(figure.add_subplot(2, 3, 5), table.fit()[0])
    print("Drifting stream:", drift.draw(figure.add_subplot(2, 3, 6), n_batches=90))
    figure.savefig(picture, dpi=100)
    print(f"Wrote {picture}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
