"""Growing Neural Gas, with every error decayed and every age raised in every step."""

from dataclasses import dataclass, field

import numpy as np

from reference.vectors import lengths, moved, prepared


@dataclass(eq=False)
class Node:
    id: int
    position: np.ndarray
    error: float = 0.0
    utility: float = 0.0
    last_win: int = 0


@dataclass
class Gas:
    max_nodes: int
    insertion_period: int
    winner_rate: float
    neighbor_rate: float
    max_edge_age: int
    edge_aging: str
    error: str
    split_decay: float
    error_decay: float
    utility_ratio: float | None
    metric: str = "euclidean"

    nodes: list = field(default_factory=list)
    ages: dict = field(default_factory=dict)
    steps: int = 0
    created: int = 0

    def start(self, prototypes, edges=()):
        for position in prototypes:
            self.add(position)
        for a, b in edges:
            self.link(self.nodes[a], self.nodes[b])
        for node in [node for node in self.nodes if not self.neighbors(node)]:
            others = [other for other in self.ranked(node.position) if other is not node]
            if others:
                self.link(node, others[0])
        return self

    def add(self, position, **fields):
        self.nodes.append(Node(self.created, prepared(position, self.metric), **fields))
        self.created += 1
        return self.nodes[-1]

    def link(self, a, b):
        self.ages[frozenset((a, b))] = 0

    def neighbors(self, node):
        return [other for other in self.nodes if frozenset((node, other)) in self.ages]

    def length(self, x, node):
        return lengths(x, [node.position], self.metric)[0]

    def ranked(self, x):
        order = lengths(x, [node.position for node in self.nodes], self.metric)
        return [self.nodes[index] for index in np.argsort(order, kind="stable")]

    def remove(self, doomed):
        """From the highest index down, each time moving the last node into the gap."""
        self.ages = {edge: age for edge, age in self.ages.items() if not edge & set(doomed)}
        for index in sorted(map(self.nodes.index, doomed), reverse=True):
            self.nodes[index] = self.nodes[-1]
            self.nodes.pop()

    def learn(self, x, weight=1.0):
        x = prepared(x, self.metric)
        if weight == 0:
            return
        if len(self.nodes) >= 2:
            self.step(x, weight)
        elif not self.nodes:
            self.add(x)
        elif self.length(x, self.nodes[0]) > 0:
            self.link(self.nodes[0], self.add(x))

    def step(self, x, weight):
        self.steps += 1
        winner, runner_up = self.ranked(x)[:2]
        power = 2 if self.error == "squared" else 1
        near, far = (self.length(x, node) ** power for node in (winner, runner_up))
        winner.error += weight * near
        winner.last_win = self.steps
        if self.utility_ratio is not None:
            winner.utility += weight * (far - near)

        winner.position = moved(winner.position, x, self.winner_rate, weight, self.metric)
        for node in self.neighbors(winner):
            node.position = moved(node.position, x, self.neighbor_rate, weight, self.metric)

        for edge in self.ages:
            if self.edge_aging == "all" or winner in edge:
                self.ages[edge] += 1
        self.link(winner, runner_up)
        self.ages = {edge: age for edge, age in self.ages.items() if age <= self.max_edge_age}
        self.remove([node for node in self.nodes if not self.neighbors(node)])

        if self.steps % self.insertion_period == 0:
            if self.utility_ratio is not None:
                self.remove_useless()
            if len(self.nodes) < self.max_nodes:
                self.insert()
        for node in self.nodes:
            node.error *= self.error_decay
            node.utility *= self.error_decay

    def remove_useless(self):
        useless = min(self.nodes, key=lambda node: node.utility)
        doomed = [useless] + [node for node in self.nodes if self.neighbors(node) == [useless]]
        largest_error = max(node.error for node in self.nodes)
        if (
            largest_error > self.utility_ratio * useless.utility
            and len(self.nodes) - len(doomed) >= 2
        ):
            self.remove(doomed)

    def insert(self):
        worst = max(self.nodes, key=lambda node: node.error)
        partner = max(self.neighbors(worst), key=lambda node: node.error)
        worst.error *= self.split_decay
        partner.error *= self.split_decay
        new = self.add(
            (worst.position + partner.position) / 2,
            error=(worst.error + partner.error) / 2,
            utility=(worst.utility + partner.utility) / 2,
        )
        del self.ages[frozenset((worst, partner))]
        self.link(worst, new)
        self.link(new, partner)

    def edges(self):
        """Sorted rows of lower index, higher index and age."""
        rows = [(*sorted(map(self.nodes.index, edge)), age) for edge, age in self.ages.items()]
        return np.array(sorted(rows), dtype=int).reshape(-1, 3)
