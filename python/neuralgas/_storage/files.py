"""The model file: a zip of ``.npy`` arrays and a JSON header. Loading one runs no code."""

import io
import json
import os
import secrets
import shutil
import stat
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from neuralgas._storage.encoding import Decoder, Encoder, header, version_of
from neuralgas._storage.names import HEADER

type File = str | os.PathLike[str] | IO[bytes]


def write(estimator: Any, file: File) -> None:
    encoder = Encoder(is_pickle=False)
    text = json.dumps(header(encoder.encode(estimator, "model")), indent=1)
    with _opened_to_write(file) as opened, zipfile.ZipFile(opened, "w") as archive:
        archive.writestr(HEADER, text)
        for name, array in encoder.arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


@contextmanager
def _opened_to_write(file: File) -> Iterator[IO[bytes]]:
    """Behaves as ``open(file, "wb")``, except that a failure leaves a plain file as it was."""
    if not isinstance(file, str | bytes | os.PathLike):
        yield file
        return
    target = Path(os.path.realpath(os.fsdecode(file)))
    if not _can_be_replaced(file, target.parent):
        with open(file, "wb") as opened:
            yield opened
        return
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as opened:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield opened
            opened.flush()
            os.fsync(opened.fileno())
        draft.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror or str(error), os.fspath(file)) from None
    finally:
        draft.unlink(missing_ok=True)


def _can_be_replaced(path: Any, folder: Path) -> bool:
    """Not if others see the same file through a link or, as with a new temporary one, a handle."""
    if not os.access(folder, os.W_OK):
        return False
    if not os.path.exists(path):
        return True
    status = os.stat(path)
    is_plain = stat.S_ISREG(status.st_mode) and status.st_nlink == 1 and status.st_size > 0
    return is_plain and os.access(path, os.W_OK)


def load(path: File, *, metric: Callable[[Any, Any], float] | None = None) -> Any:
    """Read an estimator that ``save`` wrote. It predicts, and trains on, exactly as the original
    would.

    Parameters
    ----------
    metric : callable
        A file holds no code, so a model whose ``metric`` was a function needs that function
        again.

    Returns
    -------
    fitted estimator
        An estimator of the class that was saved.

    Raises
    ------
    ValueError
        If the file is damaged, holds no estimator, or comes from a newer release.

    Examples
    --------
    >>> import io
    >>> import neuralgas as ng
    >>> file = io.BytesIO()
    >>> ng.VectorQuantizer.from_prototypes([[0.0], [1.0]]).save(file)
    >>> ng.load(io.BytesIO(file.getvalue())).n_prototypes_
    2
    """
    with (
        open(path, "rb")
        if isinstance(path, str | bytes | os.PathLike)
        else nullcontext(path) as file
    ):
        try:
            with zipfile.ZipFile(file if file.seekable() else io.BytesIO(file.read())) as archive:
                found = json.loads(archive.read(HEADER))
                decoder = Decoder(version_of(found), partial(_read_array, archive), metric)
                model = decoder.decode(found["model"])
                model._check_fitted()
                return model
        except _SIGNS_OF_DAMAGE as error:
            raise ValueError(
                f"Cannot load {getattr(file, 'name', 'the file')!r} as a model: {error}"
            ) from error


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
