"""The library's readers and its writer, on NumPy arrays."""

import ctypes
import importlib
import os
import threading
import warnings
from collections.abc import Callable
from ctypes import byref, c_void_p
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _structs
from ._arrays import COMPLEX, NUMPY, double_type, number_array
from ._library import WORDS, InputError, Owner, call, library, message, text_list
from ._matrices import VALUE_TYPES

FilePath = str | bytes | os.PathLike[str]
FORMATS = WORDS["format"]
PROGRESS = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int64, ctypes.c_int64, c_void_p)


@dataclass(eq=False)
class CsrMatrix:
    """Compressed sparse rows under SciPy's names, for use without SciPy."""

    data: Any
    indices: Any
    indptr: Any
    shape: tuple[int, int]
    rhs: NDArray[Any] | None = None  # the right-hand sides that the file stored, as from read_vectors
    format: ClassVar[str] = "csr"

    def to_scipy(self) -> Any:
        csr_array = importlib.import_module("scipy.sparse").csr_array
        return csr_array((self.data, self.indices, self.indptr), shape=self.shape)


def encode_path(path: FilePath) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise InputError(f"the path {path!r} has a null character")
    return encoded


def run_interruptibly(work: Callable[[], object], options: Any, *, clean_up_seconds: float) -> None:
    """Does the work on another thread, so that Ctrl-C is raised at once even in a step that reports no progress.

    The work then stops at its next report through `options`. It is given some time to do so.
    """
    cancelled, finished = threading.Event(), threading.Event()
    raised: list[BaseException] = []

    def run() -> None:
        callback = PROGRESS(lambda *_: cancelled.is_set())
        options.progress = ctypes.cast(callback, c_void_p)
        try:
            work()
        except BaseException as exception:
            raised.append(exception)
        finished.set()

    try:
        try:
            threading.Thread(target=run, daemon=True).start()
        except RuntimeError:  # a limit leaves no room for a thread
            run()
        while not finished.wait(0.1):  # a signal that lands on another thread doesn't end a wait
            pass
    except BaseException:
        cancelled.set()
        finished.wait(clean_up_seconds)
        raise
    if raised:
        raise raised.pop()


class Contents(Owner):
    """A cgsolve_matrix or cgsolve_vectors, kept alive by the arrays that look into it."""

    def __init__(self, kind: str, path: FilePath, threads: int, format: str, *arguments: object) -> None:
        if format not in FORMATS:
            raise InputError(f"unknown format {format!r}; the choices are {', '.join(FORMATS)}")
        options = _structs.ReadOptions()
        options.threads, options.format, options.allow_complex = threads, FORMATS.index(format), True
        read = getattr(library, f"cgsolve_{kind}_read")
        create = partial(
            super().__init__,
            getattr(library, f"cgsolve_{kind}_destroy"),
            read,
            encode_path(path),
            *arguments,
            byref(options),
        )
        run_interruptibly(create, options, clean_up_seconds=0.2)
        self.handle = self._usable()
        for warning in text_list(getattr(library, f"cgsolve_{kind}_warning"), self.handle):
            warnings.warn(message(warning), stacklevel=3)

    def array(self, address: int | None, count: int, dtype: type) -> NDArray[Any]:
        memory: Any = (ctypes.c_char * (count * np.dtype(dtype).itemsize)).from_address(address or 0)
        memory.owner = self
        return np.frombuffer(memory, dtype) if count else np.empty(0, dtype)

    def columns(self, vectors: c_void_p | int, rows: int) -> NDArray[Any]:
        count = library.cgsolve_vectors_columns(vectors)
        dtype = np.complex128 if library.cgsolve_vectors_are_complex(vectors) else np.float64
        values = self.array(library.cgsolve_vectors_values(vectors), rows * count, dtype)
        return values if count == 1 else values.reshape(count, rows).T


def read_matrix(path: FilePath, *, threads: int = 0, format: str = "auto") -> CsrMatrix:
    """Reads a file in any format that the command does, or generates "gen:KIND:SIZE"."""
    contents, view = Contents("matrix", path, threads, format), _structs.Sparse()
    library.cgsolve_matrix_view(contents.handle, byref(view))
    rhs = library.cgsolve_matrix_rhs(contents.handle)
    return CsrMatrix(
        contents.array(view.values, view.nnz, np.complex128 if view.value_type == VALUE_TYPES[COMPLEX] else np.float64),
        contents.array(view.column, view.nnz, np.int32),
        contents.array(view.row, view.rows + 1, np.int64),
        (view.rows, view.columns),
        contents.columns(rhs, view.rows) if rhs else None,
    )


def read_vectors(path: FilePath, rows: int, *, threads: int = 0, format: str = "auto") -> NDArray[Any]:
    """Reads one column as shape (rows,), or several as (rows, columns)."""
    contents = Contents("vectors", path, threads, format, rows)
    return contents.columns(contents.handle, rows)


def write_vectors(path: FilePath, values: ArrayLike, *, threads: int = 0) -> None:
    """Writes a Matrix Market array, or .npy, .txt, .csv or .tsv by the suffix."""
    array = number_array(NUMPY, "values", values)
    if array.ndim not in (1, 2):
        raise InputError(f"values has shape {array.shape}, but must have one or two dimensions")
    columns = NUMPY.packed(np.atleast_2d(array.T), double_type(NUMPY, array))
    count, rows = columns.shape
    options, encoded = _structs.WriteOptions(), encode_path(path)
    options.threads, options.is_complex = threads, NUMPY.holds_complex(array)

    def write() -> None:
        call(library.cgsolve_vectors_write_with, encoded, NUMPY.address(columns), rows, count, byref(options))

    run_interruptibly(write, options, clean_up_seconds=10)  # until the temporary file is gone
