"""The experiments on classes and numbers. Every third set was held back while they were tuned."""

import numpy as np
from cluster_experiments import SEEDS, labeled_sets
from detection_experiments import files, least_seconds
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from tables import table

import neuralgas as ng


def splits(folder):
    for X, y in labeled_sets(folder / "labelled", 0).values():
        yield train_test_split(X[y >= 0], y[y >= 0], test_size=0.3, random_state=0)


def judged(classifier, X, new, y, truth):
    """The accuracy, and the expected calibration error over ten bins."""
    found = classifier.fit(X, y).predict_proba(new)
    confidence, is_right = found.max(axis=1), classifier.classes_[found.argmax(axis=1)] == truth
    gaps = np.bincount((10 * confidence).astype(int).clip(0, 9), is_right - confidence)
    return is_right.mean(), abs(gaps).sum() / len(truth)


def table_classes(folder):
    row = table("Classifier", "Accuracy", "Held back", "Calibration error", "Its worst")
    for name, make in {
        "`PrototypeClassifier()`": lambda seed: ng.PrototypeClassifier(random_state=seed),
        "The same on a `VectorQuantizer`": lambda seed: ng.PrototypeClassifier(
            ng.VectorQuantizer(), random_state=seed
        ),
        "5 neighbors": lambda _: KNeighborsClassifier(),
    }.items():
        runs = [[judged(make(seed), *split) for seed in SEEDS] for split in splits(folder)]
        right, error = np.mean(runs, axis=1).T
        row(
            name,
            *(f"{x:.3f}" for x in (right.mean(), right[2::3].mean(), error.mean(), error.max())),
        )


def series_split(file):
    X, new = (
        np.split(file[f"X_{part}"], file[f"lengths_{part}"].cumsum()[:-1])
        for part in ("train", "test")
    )
    return X, new, file["y_train"], file["y_test"]


def series_classes(folder):
    def merge(seed):
        return make_pipeline(
            ng.SequenceScaler(), ng.PrototypeClassifier(ng.MergeNeuralGas(), random_state=seed)
        )

    row = table(
        "Classifier",
        "30 sets",
        "Held back",
        "Calibration error",
        "Japanese Vowels",
        "PLAID",
        "PickupGesture",
    )
    sets = [
        *files(folder / "sequences"),
        np.load(folder / "japanese_vowels.npz"),
        *files(folder / "ragged"),
    ]
    for name, make in {
        "`SequenceClassifier`": lambda seed: ng.SequenceClassifier(random_state=seed),
        "Votes of `MergeNeuralGas`": merge,
    }.items():
        runs = [[judged(make(seed), *series_split(file)) for seed in SEEDS] for file in sets]
        right, error = np.mean(runs, axis=1).T
        row(
            name,
            *(
                f"{x:.3f}"
                for x in (right[:30].mean(), right[2:30:3].mean(), error[:30].mean(), *right[30:])
            ),
        )


def galaxies(folder, part):
    """The five colors with their errors, and the redshifts. 99 stands for a missing magnitude."""
    file = np.load(folder / "fields" / f"dc2_{part}.npz")
    magnitudes, errors = np.where(file["X"] == 99, np.nan, file["X"]), file["X_err"]
    return ng.Measured(-np.diff(magnitudes), np.hypot(errors[:, 1:], errors[:, :-1])), file["y"]


def redshifts(folder):
    (X, z), (new, truth) = galaxies(folder, "training"), galaxies(folder, "validation")

    def scatter(predicted):
        errors = (predicted - truth) / (1 + truth)
        return f"{1.4826 * np.median(abs(errors - np.median(errors))):.4f}"

    row = table("Regressor", "Scatter", "Within one spread")
    for name, model, known, asked in [
        ("The default, on `Measured`", None, X, new),
        ("The default, on the values alone", None, X.values, new.values),
        ("A 64 x 64 map, on `Measured`", ng.SelfOrganizingMap((64, 64)), X, new),
        ("A 22 x 22 map, on `Measured`", ng.SelfOrganizingMap((22, 22)), X, new),
    ]:
        means, spreads = (
            ng.PrototypeRegressor(model, random_state=0)
            .fit(known, z)
            .predict(asked, return_std=True)
        )
        row(name, scatter(means), f"{np.mean(abs(means - truth) < spreads):.3f}")
    filled = [
        np.where(np.isnan(part.values), np.nanmean(X.values, axis=0), part.values)
        for part in (X, new)
    ]
    row(
        "10 neighbors, with means in the gaps",
        scatter(KNeighborsRegressor(10).fit(filled[0], z).predict(filled[1])),
        "",
    )


def classifier_speed(folder):
    """It needs aeon, whose MiniRocket takes no series of fewer than nine frames."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    def seconds(classifier, X, new, y):
        return least_seconds(lambda: classifier.fit(X, y).predict(new))

    row, tables, series = table("Job", "Ratio", "Lowest"), [], []
    for X, new, y, _ in splits(folder):
        if len(X) + len(new) >= 5000:
            both = (KNeighborsClassifier(), ng.PrototypeClassifier())
            tables.append(np.divide(*(least_seconds(one.fit(X, y).predict, new) for one in both)))
    for X, new, y, _ in map(series_split, files(folder / "sequences")):
        if len(X[0]) >= 9:
            turned = (np.swapaxes(part, 1, 2).copy() for part in (X, new))
            series.append(
                seconds(MiniRocketClassifier(n_jobs=-1), *turned, y)
                / seconds(ng.SequenceClassifier(), X, new, y)
            )
    for name, ratios in [("Predicting classes", tables), ("Series, fit included", series)]:
        row(name, f"{np.exp(np.log(ratios).mean()):.1f}", f"{min(ratios):.1f}")


EXPERIMENTS = {
    "table-classes": table_classes,
    "series-classes": series_classes,
    "redshifts": redshifts,
    "classifier-speed": classifier_speed,
}
