"""The recursive models, one vertex at a time. A sequence is a chain of only children."""

from collections import Counter

import numpy as np

from reference.lattices import moebius
from reference.vectors import lengths, moved


def squares(x, prototypes):
    return lengths(x, prototypes) ** 2


def weighted(rate, weight):
    return rate if weight == 1 else 1 - (1 - rate) ** weight


class Rule:
    """Holds the prototypes W, and contexts C of shape (unit, slot, ...) if the rule has any."""

    def __init__(self, W, n_slots=1):
        self.W = np.array(W, dtype=np.float64)
        self.C = np.array([[self.blank()] * n_slots] * len(W), dtype=np.float64)

    def distances(self, x, pasts, A, B):
        contexts = sum(self.context_squares(past, self.C[:, k]) for k, past in enumerate(pasts))
        return A * squares(x, self.W) + B * contexts / len(pasts)

    def context_squares(self, past, contexts):
        return ((past - contexts) ** 2).sum(axis=1)

    def move(self, unit, x, pasts, rate):
        self.W[unit] = moved(self.W[unit], x, rate)
        for k, past in enumerate(pasts):
            self.C[unit, k] = self.moved_context(self.C[unit, k], past, rate)

    def moved_context(self, context, past, rate):
        return context + rate * (past - context)

    def before_move(self, x, pasts, distances, A):
        """Rules whose past comes from the distances note it here."""

    def represent(self, winner):
        return self.next


class Merge(Rule):
    def __init__(self, W, gamma, first, n_slots=1):
        self.gamma, self.first = gamma, first
        super().__init__(W, n_slots)

    def blank(self):
        return np.broadcast_to(self.first, self.W.shape[1])

    def represent(self, winner):
        return self.gamma * self.W[winner] + (1 - self.gamma) * self.C[winner].mean(axis=0)


class Recursive(Rule):
    def blank(self):
        return np.zeros(len(self.W))

    def before_move(self, x, pasts, distances, A):
        self.next = np.exp(-distances)


class Leaky(Recursive):
    def __init__(self, W, leak):
        self.leak = leak
        super().__init__(W)


class Feedback(Leaky):
    def before_move(self, x, pasts, distances, A):
        self.next = A * squares(x, self.W) + self.leak * pasts[0]


class Temporal(Leaky):
    def distances(self, x, pasts, A, B):
        self.next = squares(x, self.W) + self.leak * pasts[0]
        return self.next

    def before_move(self, x, pasts, distances, A):
        pass


class Recurrent(Temporal):
    def blank(self):
        return np.zeros_like(self.W)

    def distances(self, x, pasts, A, B):
        self.next = (1 - self.leak) * np.nan_to_num(x - self.W) + self.leak * pasts[0]
        return (self.next**2).sum(axis=1) / np.mean(~np.isnan(x))

    def move(self, unit, x, pasts, rate):
        self.W[unit] += rate * self.next[unit]


class Structured(Rule):
    """A context is (x, y, vacancy). ``periods`` is None in the hyperbolic plane."""

    def __init__(self, W, positions, distances, periods, n_slots=1):
        self.positions, self.periods = positions, periods
        self.diameter = max(distances.max(), 1)
        if periods is None:
            self.edge = 2 * np.arctanh(np.hypot(*positions[1]))
        super().__init__(W, n_slots)

    def blank(self):
        return np.array([0.0, 0.0, 1.0])

    def represent(self, winner):
        return np.array([*self.positions[winner], 0.0])

    def offsets(self, past, contexts):
        gaps = past[:2] - contexts[..., :2]
        return gaps - self.periods * np.round(gaps / self.periods)

    def context_squares(self, past, contexts):
        if self.periods is None:
            seen = moebius(contexts[:, :2] @ [1, 1j], past[:2] @ [1, 1j])
            apart = (2 * np.arctanh(np.abs(seen)) / self.edge) ** 2
        else:
            apart = (self.offsets(past, contexts) ** 2).sum(axis=1)
        return (1 - past[2]) * apart / self.diameter**2 + (past[2] - contexts[:, 2]) ** 2

    def moved_context(self, context, past, rate):
        place = context[:2]
        if past[2] == 0 and self.periods is not None:
            place = place + rate * self.offsets(past, context)
        elif past[2] == 0 and (u := moebius(past[:2] @ [1, 1j], c := place @ [1, 1j])):
            z = moebius(np.tanh(rate * np.arctanh(abs(u))) * u / abs(u), -c)
            place = [z.real, z.imag]
        return [*place, context[2] + rate * (past[2] - context[2])]


def chain(values):
    return values, np.arange(-1, len(values) - 1)[:, None]


def walk(rule, values, children, visit):
    """Calls ``visit(vertex, x, pasts)``, children first, and remembers what it returns."""
    n_slots = rule.C.shape[1]

    def descend(vertex):
        own = [*children[vertex], *[-1] * n_slots][:n_slots]
        pasts = [descend(child) if child >= 0 else rule.blank() for child in own]
        return visit(vertex, values[vertex], pasts)

    [root] = set(range(len(values))) - set(np.ravel(children))
    descend(root)


def all_distances(rule, values, children, A, B):
    """With frozen units: the squared distances of each vertex."""
    table = np.empty((len(values), len(rule.W)))

    def visit(vertex, x, pasts):
        table[vertex] = rule.distances(x, pasts, A, B)
        rule.before_move(x, pasts, table[vertex], A)
        return rule.represent(table[vertex].argmin())

    walk(rule, values, children, visit)
    return table


class EntropyControl:
    """Gives (A, B) for each step, as the other weightings do, but needs to hear the winners."""

    def __init__(self, size):
        self.window, self.winners = max(10 * size, 1000), []
        self.alpha, self.velocity, self.entropy = 0.999, 0.0, None

    def __call__(self, step):
        return self.alpha, 1 - self.alpha

    def hear(self, winner):
        self.winners.append(winner)
        if len(self.winners) == self.window:
            shares = np.sort(list(Counter(self.winners).values())) / self.window
            entropy = -(shares * np.log(shares)).sum()
            if self.entropy is not None:
                self.velocity = 0.9 * self.velocity + 0.1 * np.sign(entropy - self.entropy)
                self.alpha = np.clip(self.alpha + 0.02 * self.velocity, 0.4, 0.999)
            self.entropy, self.winners = entropy, []


class Annealed:
    """Online training under a neighborhood of ``reference.annealed``."""

    def __init__(self, rule, neighborhood, rates, radii, weighting, labels=None):
        self.rule, self.neighborhood, self.weighting = rule, neighborhood, weighting
        self.rates, self.radii, self.step = rates, radii, 0
        if labels is not None:
            n_classes, self.label_weight = labels
            self.Y = np.full((len(rule.W), n_classes), 1 / n_classes)

    def learn(self, values, children, weight=1.0, classes=None):
        def visit(vertex, x, pasts):
            A, B = self.weighting(self.step)
            distances = self.rule.distances(x, pasts, A, B)
            self.rule.before_move(x, pasts, distances, A)
            if is_labeled := classes is not None and classes[vertex] >= 0:
                y = np.eye(self.Y.shape[1])[classes[vertex]]
                distances = distances + self.label_weight * ((y - self.Y) ** 2).sum(axis=1)
            shares = self.neighborhood.shares(distances, self.radii[self.step], online=True)
            for unit in np.flatnonzero(shares):
                rate = weighted(self.rates[self.step] * shares[unit], weight)
                self.rule.move(unit, x, pasts, rate)
                if is_labeled:
                    self.Y[unit] += rate * (y - self.Y[unit])
            if isinstance(self.weighting, EntropyControl):
                self.weighting.hear(distances.argmin())
            self.step += 1
            return self.rule.represent(distances.argmin())

        if weight > 0:
            walk(self.rule, values, children, visit)


class Growing:
    """Merge GNG from two nodes. Edges are keyed by node ids, which ``ids`` holds in order."""

    def __init__(self, rule, alpha, max_nodes, period, rates, max_age, delta, decay):
        self.rule, self.alpha, self.max_nodes, self.period = rule, alpha, max_nodes, period
        self.rates, self.max_age, self.delta, self.decay = rates, max_age, delta, decay
        self.ids, self.next_id, self.wins, self.ages, self.step = [0, 1], 2, np.zeros(2), {}, 0

    def neighbors(self, node):
        own = self.ids[node]
        return [self.ids.index(min(edge - {own})) for edge in self.ages if own in edge]

    def edge(self, *nodes):
        return frozenset(self.ids[node] for node in nodes)

    def learn(self, values, children, weight=1.0):
        if weight > 0:
            walk(self.rule, values, children, lambda _, x, pasts: self.visit(x, pasts, weight))

    def visit(self, x, pasts, weight):
        rule = self.rule
        self.step += 1
        r, s = np.argsort(rule.distances(x, pasts, self.alpha, 1 - self.alpha), kind="stable")[:2]
        following = rule.represent(r)
        self.ages[self.edge(r, s)] = 0
        self.wins[r] += weight
        rule.move(r, x, pasts, weighted(self.rates[0], weight))
        for node in self.neighbors(r):
            rule.move(node, x, pasts, weighted(self.rates[1], weight))
        self.ages = {edge: age + (self.ids[r] in edge) for edge, age in self.ages.items()}
        self.ages = {edge: age for edge, age in self.ages.items() if age <= self.max_age}
        kept = [node for node in range(len(self.ids)) if self.neighbors(node)]
        rule.W, rule.C, self.wins = rule.W[kept], rule.C[kept], self.wins[kept]
        self.ids = [self.ids[node] for node in kept]
        if self.step % self.period == 0 and len(self.ids) < self.max_nodes:
            self.insert()
        self.wins *= self.decay
        return following

    def insert(self):
        rule, q = self.rule, self.wins.argmax()
        f = max(self.neighbors(q), key=lambda node: self.wins[node])
        rule.W = np.vstack([rule.W, [(rule.W[q] + rule.W[f]) / 2]])
        rule.C = np.vstack([rule.C, [(rule.C[q] + rule.C[f]) / 2]])
        self.wins = np.append(self.wins, self.delta * (self.wins[q] + self.wins[f]))
        self.wins[[q, f]] *= 1 - self.delta
        self.ids.append(self.next_id)
        self.next_id += 1
        del self.ages[self.edge(q, f)]
        self.ages[self.edge(q, -1)] = self.ages[self.edge(f, -1)] = 0


def reservoir_states(frames, input_weights, context_weights, biases):
    state, states = np.zeros(len(biases)), []
    for frame in frames:
        state = 1 / (1 + np.exp(-(frame @ input_weights + state @ context_weights + biases)))
        states.append(state)
    return np.array(states)
