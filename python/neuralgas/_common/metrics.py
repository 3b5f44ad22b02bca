"""Resolves the spellings of a metric's name, so that the rest of the package meets only one."""

from typing import Any

_ALIASES = {
    "euclidean": "e eu euclid l2",
    "manhattan": "c cb cblock cityblock l1",
    "cosine": "cos",
    "correlation": "co",
    "mahalanobis": "mah mahal",
    "seuclidean": "s se",
    "sqeuclidean": "sqe sqeuclid",
}
"""SciPy's and scikit-learn's names for the metrics that get special treatment here."""
_NAMES = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}


def resolved(metric: Any) -> Any:
    """The one name of a metric. Anything but a string passes as it is."""
    return _NAMES.get(metric.lower(), metric.lower()) if isinstance(metric, str) else metric


def scipy_name(name: Any) -> Any:
    return "cityblock" if name == "manhattan" else name
