"""Untidy input gives the result of clean input, and bad input an error that names the cause."""

import copy

import numpy as np
import pandas as pd
import polars as pl
import pytest
from forms import FORMS, NAMES
from numpy.testing import assert_array_equal
from support import assert_same_state, blobs


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_untidy_input_gives_the_clean_result(make, form, method):
    X = np.round(3 * blobs())
    X[:, 0] = X[:, 0] > 0
    clean, untidy = getattr(make(), method)(X), getattr(make(), method)(FORMS[form](X))
    assert_same_state(untidy, clean)
    assert_array_equal(untidy.predict(FORMS[form](X)), clean.predict(X))


@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_float32_stays_float32(make, dtype):
    assert make().fit(blobs().astype(dtype)).prototypes_.dtype == np.float32


def test_feature_names_are_kept_and_checked(make):
    frame = pd.DataFrame(blobs(), columns=NAMES)
    model = make().fit(frame)
    assert list(model.feature_names_in_) == NAMES
    for call in (model.predict, model.partial_fit):
        with pytest.raises(ValueError, match="same order"):
            call(frame[NAMES[::-1]])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("column", [["1", "tall"], np.array(["2020-01-01"] * 2, "datetime64[ns]")])
def test_a_column_of_text_or_dates_is_named(make, frame, column):
    with pytest.raises(ValueError, match="Column 'odd' holds"):
        make().fit(frame({"fine": [1.0, 2.0], "odd": column}))


@pytest.mark.parametrize(
    "form",
    [
        np.ma.masked_invalid,
        lambda X: np.ma.array(np.nan_to_num(X), mask=np.isnan(X)),
        lambda X: pd.DataFrame(X).convert_dtypes(),
        lambda X: pd.DataFrame(X).convert_dtypes().astype(object),
        lambda X: pl.DataFrame(X).fill_nan(None),
    ],
)
def test_every_spelling_of_a_missing_value_is_nan(make, form):
    X = blobs()
    X[70, 2] = np.nan
    with pytest.raises(ValueError, match="NaN at row 70, column 2"):
        make().fit(form(X))
    assert_same_state(make(missing="ignore").fit(form(X)), make(missing="ignore").fit(X))


@pytest.mark.parametrize("width", [4, 20])
@pytest.mark.parametrize("method", ["fit", "partial_fit", "predict", "transform"])
@pytest.mark.parametrize(
    ("value", "message"), [(np.nan, "NaN"), (-np.inf, "-inf"), (1e20, r"\de20")]
)
def test_a_bad_value_is_located_and_changes_nothing(make, width, method, value, message):
    model = make().fit(blobs(n_features=width, dtype=np.float32))
    before = copy.deepcopy(model)
    X = blobs(100_000, width, dtype=np.float32)
    X[[87_654, 99_000], 3] = value
    with pytest.raises(ValueError, match=f"{message} at row 87654, column 3"):
        getattr(model, method)(X)
    assert_same_state(model, before)
    assert_array_equal(model.labels_, before.labels_)


@pytest.mark.parametrize("scale", [1e-20, 1e20])
def test_extreme_scales_work_in_float64_and_are_refused_in_float32(make, scale):
    X = blobs()
    assert_array_equal(make().fit(X * scale).labels_, make().fit(X).labels_)
    with pytest.raises(ValueError, match="Rescale the data"):
        make().fit((X * scale).astype(np.float32))


def test_one_tiny_row_in_a_stream_is_no_reason_to_refuse(make):
    model = make().partial_fit(blobs(dtype=np.float32))
    model.partial_fit(np.full((1, 4), 1e-30, np.float32))
    assert np.isfinite(model.prototypes_).all()


def test_a_refused_first_call_leaves_the_model_unfitted(make):
    model = make()
    for call in (model.fit, model.partial_fit):
        with pytest.raises(ValueError, match="NaN"):
            call([[1.0, np.nan]] * 50)
        assert not [name for name in vars(model) if name.endswith("_")]
        assert not hasattr(model, "prototypes_")


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1] * 599, r"shape \(599,\), but there are 600 rows"),
        ([1] * 599 + [-1], "-1.0 at row 599"),
        ([np.nan] * 600, "nan at row 0"),
        (0, "Every sample_weight is zero"),
    ],
)
def test_bad_weights_are_refused(make, weights, message):
    with pytest.raises(ValueError, match=message):
        make().fit(blobs(), sample_weight=weights)


@pytest.mark.parametrize("value", [-1, np.nan, "many", 10**30, [1, 2, 3]])
def test_every_parameter_refuses_nonsense_by_name(make, value):
    accepts_large_numbers = {"random_state", "utility_ratio", "radius", "tol"}
    for name in make().get_params(deep=False).keys() - accepts_large_numbers:
        with pytest.raises(ValueError, match=name):
            make(**{name: value}).fit(blobs())


def test_a_size_beyond_the_limit_is_refused(make):
    size = next(iter(make.keywords))
    with pytest.raises(ValueError, match="1,000,000"):
        make(**{size: (10**6, 10**6) if size == "lattice" else 10**12}).fit(blobs())


@pytest.mark.parametrize("n_distinct", [1, 3])
def test_fewer_distinct_rows_than_prototypes(make, n_distinct):
    X = np.repeat(blobs(n_distinct), 300, axis=0)
    model = make().fit(X)
    assert np.isfinite(model.prototypes_).all()
    assert len(set(model.labels_)) == n_distinct
