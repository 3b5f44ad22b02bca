"""Whatever users pass: a sound answer or a clear exception, never a panic or a hang."""

import io
import json
import re
import traceback
from contextlib import contextmanager, nullcontext, suppress
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from everyone import ESTIMATORS, answers, fit
from files import members, npy, write
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from sklearn.utils import get_tags
from support import blobs

import neuralgas as ng

# A warning that a library gives on the way to a refusal is no fault.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NOT_FOR_THIS_MODEL = (
    "needs at least two prototypes|count must be an integer from 1 to 1,|lattice has no rows|"
    "has learned trees|only 1 prototypes win|n_clusters must be None"
)

plain_values = st.sampled_from(
    [
        None,
        True,
        False,
        -1,
        0,
        1,
        2,
        3,
        7,
        0.0,
        1e-300,
        0.3,
        1.0,
        2.5,
        1e300,
        np.nan,
        np.inf,
        "",
        [1],
    ]
)
names = "online heskes bubble cosine manhattan ignore all squared entropy auto sample pca root"
values = st.one_of(
    plain_values,
    st.sampled_from([*names.split(), "k-means++", "precomputed", "components", 10**30]),
    st.tuples(plain_values, plain_values),
    st.sampled_from([ng.HyperbolicLattice(1), ng.HexagonalLattice(2, 1, True), np.eye(3)]),
)
tables = arrays.arrays(
    st.sampled_from(["f4", "f8", "f2", "i1", "u8", "?", "c8", "U2", "M8[s]"]),
    arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=9),
) | arrays.arrays(
    st.sampled_from(["f4", "f8"]),
    st.tuples(st.integers(1, 14), st.just(3)),
    elements=st.sampled_from([0.0, -0.0, 1.0, -2.0, 2.0**-140, 2.0**-30, 2.0**49, np.nan]),
)
QUERIES = (
    "transform score quantization_error topographic_error hit_counts nearest_prototypes impute "
    "cost project winner_cells"
)
VIEWS = "u_matrix prototype_distances embedding connected_components graph to_networkx"


@pytest.fixture(params=ESTIMATORS)
def make(request):
    return ESTIMATORS[request.param]


@contextmanager
def refusal_allowed():
    """Only an error that was raised on purpose passes: by us, the core or scikit-learn's checks."""
    try:
        yield
    except (ValueError, TypeError) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        is_ours = "neuralgas" in Path(frame.filename).parts
        is_from_the_core = re.search(r"core\.|\bjob\(|predictor\.|self\.build", frame.line)
        frames = traceback.extract_tb(error.__traceback__)
        is_from_validation = any(each.filename.endswith("utils/validation.py") for each in frames)
        if not (
            is_from_validation or (is_ours and (frame.line.startswith("raise") or is_from_the_core))
        ):
            raise


def succeeds(call, *arguments, **options):
    with refusal_allowed():
        call(*arguments, **options)
        return True
    return False


def use(estimator, X, *, is_good):
    """After a good fit, good rows must get every answer that the model has."""
    with nullcontext() if is_good else refusal_allowed():
        found = answers(estimator, X).astype(float)
        # A frame of padding has the winner -1 and no score.
        assert not np.isnan(found[found[:, 0] != -1]).any()
    calls = [
        (name, X) for name in QUERIES.split() if not get_tags(estimator).target_tags.required
    ] + [(name,) for name in VIEWS.split()]
    for name, *arguments in [*calls, ("backtrack", 0), ("recut", 2), ("partial_fit", X)]:
        try:
            with nullcontext() if is_good else refusal_allowed():
                getattr(estimator, name, lambda *_: None)(*arguments)
        except ValueError as error:
            if not re.search(NOT_FOR_THIS_MODEL, str(error)):
                raise
    gaps = np.isnan(getattr(estimator, "prototypes_", [[0]]))
    assert not gaps.any() or (estimator.missing == "ignore" and (gaps == gaps[0]).all())


@settings(max_examples=60)
@given(data=st.data())
def test_any_parameters(make, data):
    estimator = make()
    known = st.sampled_from(sorted(estimator.get_params().keys() - {"verbose", "model__verbose"}))
    changes = data.draw(st.dictionaries(known, values, min_size=1, max_size=2))
    if "model" in changes:
        changes = {"model": changes["model"]}
    X = blobs(14, 3, dtype=data.draw(st.sampled_from(["f4", "f8"])))
    if succeeds(fit, estimator.set_params(**changes), X):
        use(estimator, X, is_good=True)


@settings(max_examples=50)
@given(
    X=tables, other=tables, weight=st.sampled_from([None, None, 1e-300, 1e15]), gaps=st.booleans()
)
def test_any_arrays(make, X, other, weight, gaps):
    estimator = make()
    if gaps and "missing" in estimator.get_params():
        estimator.set_params(missing="ignore")
    if succeeds(fit, estimator, X, sample_weight=weight):
        use(deepcopy(estimator), X, is_good=True)
    else:
        fit(estimator, blobs(14, 3, dtype="f4"))
    use(estimator, other, is_good=False)


def places(node):
    """Every (container, key) in a JSON value."""
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from places(child)


DAMAGE = [
    lambda array: array[:0],
    lambda array: array[1:],
    lambda array: array[..., :1],
    lambda array: array.T,
    lambda array: -array,
    lambda array: array + 1,
    lambda array: array * 10**6,
    lambda array: np.zeros_like(array),
    lambda array: array.astype("f4"),
    lambda array: array.astype("i8"),
]


@settings(max_examples=60)
@given(data=st.data())
def test_any_damage_to_a_file(make, tmp_path, data):
    X, path = blobs(14, 3), tmp_path / "model"
    fit(make(), X).save(path)
    contents = members(path)
    if data.draw(st.booleans()):
        header = json.loads(contents["header.json"])
        container, key = data.draw(st.sampled_from(list(places(header))))
        if data.draw(st.integers(0, 4)):
            container[key] = data.draw(plain_values)
        else:
            del container[key]
        contents["header.json"] = json.dumps(header)
    else:
        name = data.draw(st.sampled_from(sorted(contents.keys() - {"header.json"})))
        with suppress(IndexError, TypeError), np.errstate(all="ignore"):
            contents[name] = npy(
                data.draw(st.sampled_from(DAMAGE))(np.load(io.BytesIO(contents[name])))
            )
    write(path, contents)
    try:
        loaded = ng.load(path)
    except ValueError:
        return
    use(loaded, X, is_good=False)
