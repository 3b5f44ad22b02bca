"""The experiments on sequences. Their settings were chosen on the training splits alone."""

from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.pipeline import make_pipeline
from tables import table

import neuralgas as ng
from neuralgas import sequences

SEEDS = range(10)


def splits(path):
    data = np.load(path)
    for split in ("train", "test"):
        bounds = np.cumsum(data[f"lengths_{split}"])[:-1]
        yield np.split(data[f"X_{split}"], bounds), data[f"y_{split}"]


def error(classifiers, train, test):
    errors = [100 * (1 - classifier.fit(*train).score(*test)) for classifier in classifiers]
    return f"{np.mean(errors):.2f} ± {np.std(errors):.2f}"


def vowels(folder):
    train, test = splits(folder / "japanese_vowels.npz")
    published = {"input_weight": (0.99, 0.63), "learning_rate": (0.3, 0.005)}
    runs = {
        "Published settings, no scaler": (None, 0, published),
        "Published settings": (ng.SequenceScaler(), 0, published),
        "Defaults": (ng.SequenceScaler(), 0, {}),
        "Best": (ng.SequenceScaler(), 0.3, {"input_weight": (0.99, 0.9)}),
        "Best, but without context": (ng.SequenceScaler(), 0.3, {"input_weight": 1}),
    }
    row = table("Settings", "150 units", "1,000 units")
    for name, (scaler, label_weight, options) in runs.items():
        cells = []
        for size in (150, 1000):
            models = (ng.MergeNeuralGas(size, random_state=seed, **options) for seed in SEEDS)
            classifiers = (ng.PrototypeClassifier(m, label_weight=label_weight) for m in models)
            cells.append(error((make_pipeline(scaler, c) for c in classifiers), train, test))
        row(name, *cells)
    reservoirs = ([ng.ReservoirClassifier(n, random_state=s) for s in SEEDS] for n in (150, 1000))
    row("`ReservoirClassifier`", *(error(classifiers, train, test) for classifiers in reservoirs))


def donors(folder):
    train, test = splits(folder / "celegans_donor_rebuilt.npz")
    options = {"input_weight": (0.99, 0.5), "merge_weight": 0.35}
    row = table("`readout`", "Test error in %")
    for readout in (28, -1, "vote"):
        models = (ng.MergeNeuralGas(512, random_state=seed, **options) for seed in SEEDS)
        row(
            readout,
            error((ng.PrototypeClassifier(m, readout=readout) for m in models), train, test),
        )


def continuations(triples):
    """For each pair of symbols, the shares of those that follow it."""
    counts = defaultdict(Counter)
    for before, symbol, after, count in triples:
        counts[before, symbol][after] += count
    return {pair: {s: n / c.total() for s, n in c.items()} for pair, c in counts.items()}


def reber_deviation(lattice, seed):
    """The largest gap between the frequencies that counting winners gives and the grammar's."""
    words, encoder = sequences.reber_words(15_000, random_state=seed), ng.SymbolEncoder("BTPSXVE")
    X = encoder.fit_transform(words)
    model = ng.MergeSOM(lattice, random_state=seed).fit(X[:5000])
    # The model says what a unit stands for: its prototype the symbol, its context the one before.
    symbols = encoder.inverse_transform(model.prototypes_)
    earlier = encoder.inverse_transform(model.contexts_)
    earlier[symbols == "B"] = "^"
    steps = sequences.transition_counts(model, X[5000:]).todok().items()
    found = continuations((earlier[i], symbols[i], symbols[j], count) for (i, j), count in steps)
    legal = continuations(
        (before, *pair, 1)
        for word in words
        for before, pair in zip("^" + word, pairwise(word), strict=False)
    )
    return max(
        abs(found.get(pair, {}).get(after, 0) - (after in options) / len(options))
        for pair, options in legal.items()
        for after in encoder.alphabet_
    )


def reber(_):
    row = table("Lattice", "Largest deviation, mean", "Worst seed")
    for lattice in (ng.RectangularLattice(15, 15), ng.HyperbolicLattice(4)):
        deviations = [reber_deviation(lattice, seed) for seed in SEEDS]
        row(
            f"`{type(lattice).__name__}`, {lattice.n_units} units",
            f"{np.mean(deviations):.3f}",
            f"{max(deviations):.3f}",
        )


def mackey_glass(_):
    """Writes its picture to the docs."""
    maps = [ng.SelfOrganizingMap, ng.TemporalKohonenMap, ng.RecurrentSOM, ng.StructuredSOM]
    maps += [ng.RecursiveSOM, ng.FeedbackSOM, ng.MergeSOM]
    sizes = dict.fromkeys(maps, (10, 10)) | {ng.MergeNeuralGas: 100, ng.MergeGrowingNeuralGas: 100}
    series = [sequences.mackey_glass(40_000, random_state=seed) for seed in SEEDS]
    colors = ["#000000", "#E69F00", "#D55E00", "#999999", "#009E73", "#CC79A7", "#0072B2"]
    styles = [(color, "-") for color in colors] + [("#0072B2", "--"), ("#56B4E9", ":")]
    styles[2] = (colors[2], "--")
    figure, axes = plt.subplots(figsize=(8.5, 4), layout="constrained")
    row = table("Model", "Mean over lags 0 to 30")
    for (kind, size), (color, dashes) in zip(sizes.items(), styles, strict=True):
        models = (kind(size, random_state=seed).fit(series[seed][:20_000]) for seed in SEEDS)
        pairs = zip(models, series, strict=True)
        errors = [sequences.temporal_quantization_error(m, x[20_000:]) for m, x in pairs]
        axes.plot(np.mean(errors, axis=0), dashes, color=color, label=kind.__name__)
        row(f"`{kind.__name__}`", f"{np.mean(errors):.3f}")
    axes.set(xlabel="Lag in frames", ylabel="Temporal quantization error", xlim=(0, 30), ylim=0)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs" / "images" / "mackey-glass.png", dpi=100)


EXPERIMENTS = {"vowels": vowels, "donors": donors, "reber": reber, "mackey-glass": mackey_glass}
