"""The model file: a zip of ``.npy`` arrays and a JSON header. Loading one runs no code."""

import json
import os
import secrets
import shutil
import tokenize
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from neuralgas._storage.encoding import Decoder, Encoder, header, version_of
from neuralgas._storage.names import HEADER


def write(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Write the file beside its target and then move it there, so that a failure loses nothing."""
    encoder = Encoder(is_pickle=False)
    text = json.dumps(header(encoder.encode(estimator, "model")), indent=1)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr(HEADER, text)
                for name, array in encoder.arrays.items():
                    with archive.open(name, "w", force_zip64=True) as member:
                        np.save(member, array, allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def load(path: str | os.PathLike[str], *, metric: Callable[[Any, Any], float] | None = None) -> Any:
    """Read a model that ``save`` wrote. It predicts and trains on exactly as the original would.

    A file holds no code, so a model whose ``metric`` was a function needs it passed again.

    Raises
    ------
    ValueError
        If the file is damaged, is not a model, or comes from a newer release.
    """
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                found = json.loads(archive.read(HEADER))
                decoder = Decoder(version_of(found), partial(_read_array, archive), metric)
                model = decoder.decode(found["model"])
                model._check_fitted()
                return model
        except _SIGNS_OF_DAMAGE as error:
            raise ValueError(f"Cannot load {os.fspath(path)!r} as a model: {error}") from error


_SIGNS_OF_DAMAGE = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    SyntaxError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def _read_array(archive: zipfile.ZipFile, name: str) -> Any:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        # The checksum is only compared once the member has been read to its end.
        if member.read(1):
            raise ValueError(f"{name} is longer than it says")
    return array.astype(array.dtype.newbyteorder("="), copy=False)
