"""What each parameter accepts. A name means the same on every estimator, so it has one rule,
unless an estimator's ``_own_rules`` says otherwise.
"""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from typing import Any

import numpy as np

from neuralgas._common.metrics import resolved
from neuralgas._common.types import Seed
from neuralgas._core import MAX_CHILDREN, MAX_EDGE_AGE, MAX_PROTOTYPES, metrics

MAX_THREADS = 1024
MAX_COUNT = 2**62


@dataclass(frozen=True)
class Rule:
    wanted: str
    accepts: Callable[[Any], bool]

    def __or__(self, other: Rule) -> Rule:
        return Rule(
            f"{self.wanted} or {other.wanted}",
            lambda value: self.accepts(value) or other.accepts(value),
        )

    def check(self, name: str, value: Any) -> None:
        if not self.accepts(value):
            raise ValueError(f"{name} must be {self.wanted}, not {value!r}.")


def _is(kind: type, value: Any) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def integer(lowest: int, highest: int = MAX_COUNT) -> Rule:
    limits = f"of at least {lowest}" if highest == MAX_COUNT else f"from {lowest} to {highest:,}"
    return Rule(f"an integer {limits}", lambda v: _is(Integral, v) and lowest <= v <= highest)


def one_of(*options: str) -> Rule:
    return Rule(" or ".join(map(repr, options)), lambda v: isinstance(v, str) and v in options)


def annealed(rule: Rule) -> Rule:
    def accepts(value: Any) -> bool:
        return isinstance(value, tuple | list) and len(value) == 2 and all(map(rule.accepts, value))

    return rule | Rule("a (start, end) pair of such", accepts)


def _are_weights(value: Any) -> bool:
    is_list = hasattr(value, "__len__") and np.asarray(value, object).ndim == 1
    weights = np.asarray(value if is_list else [])
    is_numeric = weights.dtype.kind in "biuf" and weights.size > 0
    return bool(is_numeric and weights.min() >= 0 and 1e-12 <= weights.max() <= 1e12)


NONE = Rule("None", lambda value: value is None)
FLAG = Rule("True or False", lambda value: isinstance(value, bool | np.bool_))
SHARE = Rule("a number from 0 to 1", lambda value: _is(Real, value) and 0 <= value <= 1)
POSITIVE = Rule("a positive number", lambda value: _is(Real, value) and 0 < value < math.inf)
GENERATOR = Rule(
    "a NumPy generator", lambda v: isinstance(v, np.random.Generator | np.random.RandomState)
)

NOT_NEGATIVE = Rule("a number of at least 0", lambda v: _is(Real, v) and 0 <= v < math.inf)
BELOW_ONE = Rule("a number from 0 to below 1", lambda v: _is(Real, v) and 0 <= v < 1)
WEIGHT = Rule("a number from 0 to 1e30", lambda v: _is(Real, v) and 0 <= v <= 1e30)

_METRIC = one_of(*metrics())

RULES = {
    "already_squared": FLAG,
    "context_weight": WEIGHT | NONE,
    "callback": Rule("a function", callable) | NONE,
    "edge_aging": one_of("winner", "all"),
    "error": one_of("distance", "squared") | NONE,
    "error_decay": SHARE | NONE,
    "feature_weights": Rule(
        "numbers from 0 to 1e12, one for each feature and not all 0", _are_weights
    )
    | NONE,
    "input_weight": WEIGHT | NONE,
    "insertion_period": integer(1) | NONE,
    "kernel": one_of("gaussian", "bubble"),
    "label_weight": BELOW_ONE,
    "leak": BELOW_ONE,
    "learning_rate": annealed(SHARE) | NONE,
    "max_children": integer(1, MAX_CHILDREN) | NONE,
    "max_edge_age": integer(0, MAX_EDGE_AGE) | NONE,
    "max_nodes": integer(2, MAX_PROTOTYPES) | NONE,
    "merge_weight": SHARE,
    "metric": Rule(_METRIC.wanted, lambda value: _METRIC.accepts(resolved(value))),
    "missing": one_of("raise", "ignore"),
    "mode": one_of("batch", "online"),
    "n_epochs": integer(0) | NONE,
    "n_exemplars": integer(1),
    "n_landmarks": integer(2) | NONE,
    "n_prototypes": integer(1, MAX_PROTOTYPES) | NONE,
    "n_threads": integer(1, MAX_THREADS) | NONE,
    "neighbor_rate": SHARE | NONE,
    "normalize_kernel": FLAG | NONE,
    "patch_size": integer(1) | NONE,
    "polish": FLAG | NONE,
    "radius": annealed(NOT_NEGATIVE) | NONE,
    "random_state": Rule("an integer of at least 0", lambda v: _is(Integral, v) and v >= 0)
    | GENERATOR
    | NONE,
    "readout": one_of("vote", "root") | Rule("a frame's position", lambda v: _is(Integral, v)),
    "schedule_rows": integer(1) | NONE,
    "shuffle": FLAG,
    "split_decay": SHARE,
    "spread": NOT_NEGATIVE | one_of("auto"),
    "tol": NOT_NEGATIVE,
    "utility_ratio": POSITIVE | NONE,
    "verbose": FLAG | integer(0),
    "winner": one_of("kohonen", "heskes"),
    "winner_rate": SHARE | NONE,
}


@cache
def parameter_names(kind: type) -> tuple[str, ...]:
    parameters = inspect.signature(kind).parameters.values()
    return tuple(sorted(one.name for one in parameters if one.kind is not one.VAR_KEYWORD))


def given_parameters(estimator: Any) -> dict[str, Any]:
    """As ``get_params(deep=False)``, which reads the signature anew each time."""
    return {name: getattr(estimator, name) for name in parameter_names(estimator.__class__)}


def check_parameters(estimator: Any) -> None:
    """Check those that have a rule. Only the data can judge ``init`` and ``first_context``."""
    rules = RULES | estimator._own_rules
    for name, value in given_parameters(estimator).items():
        if name in rules:
            rules[name].check(name, value)


def as_generator(random_state: Seed) -> np.random.Generator:
    """Unlike scikit-learn's, this never falls back on NumPy's global generator."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    return np.random.default_rng(random_state)
