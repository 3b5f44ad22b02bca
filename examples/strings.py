"""Groups misspelled words by edit distance, and names each group by its most central spelling."""

import numpy as np

import neuralgas as ng

WORDS = ["astronomy", "cytometry", "prototype", "sensor", "weather", "lattice"]


def edit_distance(a, b):
    above = list(range(len(b) + 1))
    for row, x in enumerate(a, start=1):
        current = [row]
        for column, y in enumerate(b):
            current.append(min(above[column] + (x != y), above[column + 1] + 1, current[-1] + 1))
        above = current
    return above[-1]


def misspell(word, random):
    for _ in range(random.integers(3)):
        place = random.integers(len(word))
        word = word[:place] + random.choice(["", *"aeiost"]) + word[place + 1 :]
    return word


def main():
    random = np.random.default_rng(0)
    spellings = [misspell(word, random) for word in WORDS * 30]
    gas = ng.MedianNeuralGas(len(WORDS), metric=edit_distance, random_state=0).fit(spellings)
    names = [spellings[index] for index in gas.medoid_indices_]
    for group, name in enumerate(names):
        members = sorted(
            {word for word, label in zip(spellings, gas.labels_, strict=True) if label == group}
        )
        print(f"{name}: {', '.join(members[:6])}, ...")
    print("'wether' is read as", names[gas.predict(["wether"])[0]])


if __name__ == "__main__":
    main()
