"""The default rule for streams, and relocation, as ``docs/streams.md`` describes them."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist


def squares(points, prototypes):
    return cdist(np.array(points), np.array(prototypes), "sqeuclidean")


def k_means_epoch(prototypes, points, masses):
    winners, moved = squares(points, prototypes).argmin(axis=1), np.array(prototypes)
    for winner in set(winners):
        moved[winner] = np.average(points[winners == winner], 0, masses[winners == winner])
    return moved, np.bincount(winners, masses, len(moved))


@dataclass(eq=False)
class Mean:
    at: np.ndarray
    mass: float
    scatter: float = 0.0
    tick: int = 0
    cell: int = 0

    def ward_cost(self, other):
        total = self.mass + other.mass
        return total and self.mass * other.mass / total * np.sum((self.at - other.at) ** 2)

    def absorb(self, other):
        self.scatter += other.scatter + self.ward_cost(other)
        self.mass += other.mass
        self.at = self.at + (other.at - self.at) * (other.mass and other.mass / self.mass)
        self.tick = max(self.tick, other.tick)


def merge_cheapest(means, pairs, wanted):
    """Carries out those of the cheapest merges that do not clash. Returns the means that went."""
    offers = [sorted(pair, key=lambda i: (-means[i].mass, i)) for pair in pairs]
    offers.sort(key=lambda offer: (means[offer[0]].ward_cost(means[offer[1]]), -offer[1]))
    keepers, gone = set(), set()
    for kept, going in offers[:wanted]:
        if kept not in gone and going not in gone | keepers:
            means[kept].absorb(means[going])
            keepers.add(kept)
            gone.add(going)
    return gone


def merged(prototypes, masses, count):
    means, alive = list(map(Mean, prototypes, masses, strict=True)), list(range(len(masses)))
    while len(alive) > count:
        places = [means[i].at for i in alive]
        nearest = (squares(places, places) + np.diag([np.inf] * len(alive))).argmin(axis=1)
        pairs = [(i, alive[other]) for i, other in zip(alive, nearest, strict=True)]
        gone = merge_cheapest(means, pairs, len(alive) - count)
        alive = [i for i in alive if i not in gone]
    newcomers = (i for i in alive if i >= count)
    return np.array([means[i if i in alive else next(newcomers)].at for i in range(count)])


def relocated(prototypes, points, masses, floor=0.0):
    def settled(start):
        moved, _ = k_means_epoch(start, points, masses)
        table = squares(points, moved)
        return moved, masses * table.min(axis=1), len(set(table.argmin(axis=1)))

    best, errors, n_busy = settled(prototypes)
    for _ in range(10):
        if errors.sum() < 1e-20:
            break
        parts = np.floor(np.cumsum([0, *errors]) / errors.sum() * len(best) + 0.5)
        doubled = np.vstack([best, points[np.diff(parts) > 0]])
        trial = settled(merged(*k_means_epoch(doubled, points, masses), len(best)))
        gain = (errors.sum() - trial[1].sum()) / (errors.sum() + floor)
        if gain > 0.03 or (gain > 0 and trial[2] > n_busy):
            best, errors, n_busy = trial
        if gain < 0.09:
            break
    return best


class Stream:
    """A gas that starts from its first rows, which must differ."""

    def __init__(self, size, memory=None, ticks_per_jump=1):
        self.size, self.memory, self.ticks_per_jump = size, memory, ticks_per_jump
        self.prototypes, self.masses, self.means, self.debts = [], [], [], np.zeros(size)
        self.settled, self.recent = np.zeros(3), np.zeros(3)  # weight, distances, squares
        self.clock, self.last_refit, self.jumps, self.last_pair = 0, 0, 0, [0, 0]

    def learn(self, x, weight=1.0):
        if len(self.prototypes) < self.size:
            self.means.append(Mean(x, weight, cell=len(self.prototypes)))
            self.prototypes.append(x)
            self.masses.append(weight)
            self.settled[0] += weight
            return
        [table] = squares([x], self.prototypes)
        pair = np.argsort(table, kind="stable")[:2].tolist()
        self.jumps = 0 if pair[0] in self.last_pair else self.jumps + 1
        self.clock += self.ticks_per_jump if self.jumps >= 5 else 1
        winner, self.last_pair = pair[0], pair
        self.recent += weight * table[winner] ** np.array([0, 0.5, 1])
        self.debts[winner] += weight * table[winner]

        row = Mean(x, weight, tick=self.clock, cell=winner)
        own = [mean for mean in self.means if mean.cell == winner]
        if not own or self.debts[winner] > self.settled[2] / (9 * self.size):
            self.means.append(row)
            self.debts[winner] = 0
        else:
            min(own, key=lambda mean: np.sum((mean.at - x) ** 2)).absorb(row)

        self.masses[winner] += weight
        gap = x - self.prototypes[winner]
        self.prototypes[winner] = self.prototypes[winner] + weight / self.masses[winner] * gap
        is_stale = self.memory and self.clock - self.last_refit > self.memory // 8
        if is_stale or (self.recent > self.settled / 3).any():
            self.refit()

    def drop(self, gone):
        for index in sorted(gone, reverse=True):
            self.means[index] = self.means[-1]
            self.means.pop()

    def forget(self):
        self.drop(i for i, mean in enumerate(self.means) if mean.tick <= self.clock - self.memory)
        remembered = self.recent[0] / (self.clock - self.last_refit) * self.memory
        factor = min(remembered / sum(mean.mass for mean in self.means), 1)
        for mean in self.means:
            mean.mass, mean.scatter = factor * mean.mass, factor * mean.scatter

    def refit(self):
        if self.memory:
            self.forget()
        points, masses, scatters = (
            np.array([getattr(mean, name) for mean in self.means])
            for name in ("at", "mass", "scatter")
        )
        self.prototypes = list(relocated(self.prototypes, points, masses, scatters.sum()))
        table = squares(points, self.prototypes)
        errors = table.min(axis=1) + scatters / masses
        self.settled = np.array([masses.sum(), masses @ np.sqrt(errors), masses @ errors])
        self.recent, self.last_refit = np.zeros(3), self.clock
        for mean, winner in zip(self.means, table.argmin(axis=1), strict=True):
            mean.cell = winner
        self.masses = np.bincount(table.argmin(axis=1), masses, self.size)
        while len(self.means) > 4 * self.size:
            pairs = []
            for i, mean in enumerate(self.means):
                own = [
                    j for j, other in enumerate(self.means) if j != i and other.cell == mean.cell
                ]
                if own:
                    pairs.append((i, min(own, key=lambda j, a=mean: a.ward_cost(self.means[j]))))
            self.drop(merge_cheapest(self.means, pairs, len(self.means) - 4 * self.size))
