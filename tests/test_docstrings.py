"""Every public docstring stands alone where ``help()`` shows it."""

import inspect
import re
import subprocess
import sys

import everyone
import numpy as np
import pytest
from sklearn.base import BaseEstimator
from support import blobs

import neuralgas as ng

PUBLIC = [
    getattr(module, name) for module in (ng, ng.plot, ng.sequences) for name in module.__all__
]
CLASSES = [one for one in PUBLIC if inspect.isclass(one)]
METHODS = {
    getattr(method, "__func__", method)
    for kind in CLASSES
    for name, method in inspect.getmembers(kind, inspect.isroutine)
    if name[0] != "_" and (getattr(method, "__module__", None) or "").startswith("neuralgas")
}
FUNCTIONS = sorted([*filter(inspect.isfunction, PUBLIC), *METHODS], key=lambda f: f.__qualname__)


def named(objects):
    return pytest.mark.parametrize("one", objects, ids=lambda one: one.__qualname__)


def section(one, heading):
    found = re.search(rf"^{heading}\n-+\n(.*?)(?:\n\n|\Z)", inspect.getdoc(one), re.M | re.S)
    return found[1] if found else ""


def entries(one, heading):
    """Each name's type. Only entries with a text that ends in a full stop count."""
    return dict(re.findall(r"^\**(\w+) : (.*)(?:\n    .*)+\.$", section(one, heading), re.M))


@named(CLASSES + FUNCTIONS)
def test_each_parameter_is_described_in_order_with_its_default(one):
    parameters = inspect.signature(one).parameters
    parameters = {name: p for name, p in parameters.items() if name not in ("self", "cls")}
    described = entries(one, "Parameters")
    assert list(described) == list(parameters)
    for name, parameter in parameters.items():
        if parameter.default is not parameter.empty:
            assert described[name].endswith(f", default={parameter.default!r}")
    assert "As for" not in inspect.getdoc(one)
    assert len(str(inspect.signature(one))) < 450


@named(FUNCTIONS)
def test_a_function_says_what_it_returns(one):
    assert section(one, "Returns") or one.__annotations__["return"] is None


@named(CLASSES)
def test_a_class_points_elsewhere_and_has_an_example(one):
    assert section(one, "See Also")
    assert ">>>" in section(one, "Examples")
    assert section(one, "References") or not issubclass(one, BaseEstimator)


@pytest.mark.parametrize("name", everyone.ESTIMATORS)
def test_each_fitted_attribute_is_described_and_an_array_has_its_shape(name):
    fitted = everyone.fit(everyone.ESTIMATORS[name](), blobs(60))
    described = entries(type(fitted), "Attributes")
    for attribute in dir(fitted):
        if re.fullmatch(r"[a-z]\w*_", attribute) and hasattr(fitted, attribute):
            is_array = isinstance(getattr(fitted, attribute), np.ndarray)
            assert ("of shape (" in described[attribute]) == is_array, attribute


def test_the_package_works_without_docstrings():
    subprocess.run([sys.executable, "-OO", "-c", "import neuralgas.plot"], check=True)
