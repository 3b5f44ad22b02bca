"""Saving and loading."""

import io
import json
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from files import members, npy, write
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support import MODELS, SEQUENCE_MODELS, assert_same_state, blobs

import neuralgas as ng
from neuralgas._models.access import prototypes_of


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.ng"


def test_a_loaded_model_is_whole(make, path):
    X = pd.DataFrame(blobs(dtype=np.float32), columns=["a", "$b$", "<c>", 'd"é'])
    model = make(n_threads=np.int64(2)).fit(X)
    model.save(path)
    loaded = ng.load(path)
    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params()
    assert_array_equal(loaded.labels_, model.labels_)
    assert_array_equal(loaded.feature_names_in_, model.feature_names_in_)
    assert_same_state(loaded.partial_fit(X), model.partial_fit(X))


def test_a_starting_graph_is_saved_but_no_code(path):
    graph = ng.Graph(np.eye(4), np.array([[0, 1]]))
    options = {"callback": lambda _: None, "random_state": np.random.default_rng(0)}
    ng.GrowingNeuralGas(init=graph, **options).partial_fit(blobs()).save(path)
    loaded = ng.load(path)
    assert (loaded.init, loaded.callback, loaded.random_state) == (graph, None, None)


def test_a_failed_save_leaves_the_old_file_whole(make, path, monkeypatch):
    def full_disk(*_, **__):
        raise OSError("No space left on device")

    make().fit(blobs()).save(path)
    before = path.read_bytes()
    monkeypatch.setattr(np, "save", full_disk)
    with pytest.raises(OSError, match="No space"):
        make().fit(blobs(seed=1)).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_truncated_or_foreign_file_is_refused(make, path):
    make().fit(blobs()).save(path)
    for content in (b"", path.read_bytes()[:-30], npy(np.eye(3))):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="Cannot load"):
            ng.load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "version 3.*Upgrade"),
        ({"format": "other"}, "format is 'other'"),
        ({"model": {"load": {"path": "x"}}}, "Cannot load"),
        ({"model": 3}, "Cannot load"),
    ],
)
def test_a_header_that_is_not_ours_is_refused(make, path, change, message):
    make().fit(blobs()).save(path)
    contents = members(path)
    write(
        path, contents | {"header.json": json.dumps(json.loads(contents["header.json"]) | change)}
    )
    with pytest.raises(ValueError, match=message):
        ng.load(path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda array: np.full_like(array, -7 if array.dtype.kind == "i" else np.nan),
        lambda array: array[None],
        lambda array: array.astype(object),
        lambda array: array.astype("U8"),
    ],
)
def test_damage_to_any_array_is_noticed(make, path, damage):
    make().fit(blobs(dtype=np.float32)).save(path)
    contents = members(path)
    for name in contents.keys() - {"header.json"}:
        array = np.load(io.BytesIO(contents[name]))
        if array.size:
            write(path, contents | {name: npy(damage(array))})
            with pytest.raises(ValueError, match="Cannot load"):
                ng.load(path)


@given(st.data())
def test_a_flipped_byte_is_noticed_or_harmless(make, path, data):
    model = make().fit(blobs(50))
    model.save(path)
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    try:
        loaded = ng.load(path)
    except ValueError:
        return
    assert_same_state(loaded, model)


def test_saving_again_keeps_a_private_file_private(make, path):
    path.touch(0o600)
    before = path.stat().st_mode
    make().fit(blobs()).save(path)
    assert path.stat().st_mode == before


def test_items_that_json_would_change_are_refused(path):
    model = ng.MedianNeuralGas(1, metric=lambda a, b: abs(a[0] - b[0])).fit([{0: 1}, {0: 2}])
    with pytest.raises(TypeError, match="Cannot save"):
        model.save(path)


def test_a_model_goes_into_any_open_file(tmp_path):
    model = MODELS["vq"]().fit(blobs())
    model.save(buffer := io.BytesIO())
    assert_same_state(ng.load(buffer), model)
    with tempfile.NamedTemporaryFile(dir=tmp_path) as file:
        model.save(file.name)
        assert_same_state(ng.load(file), model)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs pipes and links")
def test_a_pipe_and_a_linked_file_stay_what_they_are(tmp_path):
    model, (pipe, first, second) = MODELS["vq"]().fit(blobs()), (tmp_path / name for name in "abc")
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as pool:
        loaded = pool.submit(ng.load, pipe)
        model.save(pipe)
        assert_same_state(loaded.result(60), model)
    assert pipe.is_fifo()
    first.write_text("old")
    second.hardlink_to(first)
    model.save(first)
    assert_same_state(ng.load(second), model)


def test_a_read_only_file_is_treated_as_open_would(path):
    path.write_text("precious")
    path.chmod(0o444)
    may_write = os.access(path, os.W_OK)
    with nullcontext() if may_write else pytest.raises(PermissionError):
        MODELS["vq"]().fit(blobs()).save(path)
    assert (path.read_bytes() == b"precious") != may_write


def test_an_error_names_the_users_path(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"model\.ng"):
        MODELS["vq"]().fit(blobs()).save(tmp_path / "nowhere" / "model.ng")


def size_gap(a, b):
    return abs(np.size(list(a)) - np.size(list(b)))


@pytest.mark.parametrize(
    "kind", [set, frozenset, tuple, bytes, np.array, lambda n: [*np.float32(n)]]
)
def test_items_come_back_as_what_they_were(kind, path):
    model = ng.MedianNeuralGas(2, metric=size_gap).fit([kind(range(n)) for n in (1, 2, 8, 9)])
    model.save(path)
    assert repr(prototypes_of(ng.load(path, metric=size_gap)).items) == repr(
        prototypes_of(model).items
    )


@pytest.mark.parametrize("kind", [Counter, pd.Series, np.ma.array])
def test_items_that_would_not_are_refused(kind, path):
    model = ng.MedianNeuralGas(2, metric=size_gap).fit([kind(range(n)) for n in (1, 2, 8, 9)])
    with pytest.raises(TypeError, match="Use pickle"):
        model.save(path)
    assert not path.exists()


@pytest.mark.parametrize("writer", ["graphml", "gexf", "gml"])
@pytest.mark.parametrize("make", [MODELS["gng"], MODELS["som"], SEQUENCE_MODELS["MergeNeuralGas"]])
def test_a_graph_can_be_written(make, writer, path):
    import networkx as nx

    model = make().fit(blobs(dtype="f4"))
    graph = model.to_networkx()
    assert_array_equal(graph.nodes[3]["prototype"], model.prototypes_[3])
    getattr(nx, f"write_{writer}")(graph, path)
    assert getattr(nx, f"read_{writer}")(path).nodes["3"]["prototype_1"] == model.prototypes_[3, 1]
