"""Loads libcgsolve, and turns its failures into exceptions."""

from __future__ import annotations

import ctypes
import itertools
import os
import threading
import weakref
from collections.abc import Callable
from ctypes import c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _structs
from ._wording import in_python_terms

if TYPE_CHECKING:
    from typing_extensions import Self

HOST, GPU = 0, 1
OMP_PAUSE_SOFT = 1


class Error(Exception):
    """A call failed. A solve that merely doesn't converge raises nothing."""


class InputError(Error, ValueError):
    """An option, a matrix, a vector or a file can't be used."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the GPU has too little memory."""


class DeviceError(Error, RuntimeError):
    """The GPU is missing, or failed."""


class OutputError(Error, OSError):
    """A file couldn't be written."""


EXCEPTIONS: dict[int, type[Error]] = {1: InputError, 2: InputError, 3: OutOfMemoryError, 4: DeviceError, 5: OutputError}

CHOICES = (
    "method",
    "precond",
    "device",
    "blas",
    "spmv",
    "precision",
    "resident",
    "reorder",
    "storage",
    "transport",
    "engine",
    "reason",
)

# The result, then the arguments.
P = c_void_p
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    **{f"{choice}_name": (c_char_p, c_int) for choice in CHOICES},
    "version": (c_char_p,),
    "options_init_sized": (None, P, c_size_t),
    "device_probe": (c_int, P, P, P),
    "ranks_destroy": (None, P),
    "solver_create": (c_int, P, P, P, P),
    "solver_create_matrix_free": (c_int, P, P, P, P),
    "solver_destroy": (None, P),
    "solver_configure": (c_int, P, P, P),
    "solver_set_values": (c_int, P, P, c_int, P),
    "solve": (c_int, P, P, P, P, c_int, P, P),
    "solve_columns": (c_int, P, P, P),
    "solver_attempt": (c_int, P, c_int, P),
    "solver_history": (c_int, P, P),
    "solver_profile": (c_int, P, P),
    "solver_spectrum": (c_int, P, P),
    "solver_device": (c_int, P, P),
    "solver_layout": (c_int, P, P),
    "solver_warning": (c_char_p, P, c_int),
    "batch_create": (c_int, P, P, P, P),
    "batch_destroy": (None, P),
    "batch_configure": (c_int, P, P, P),
    "batch_solve": (c_int, P, P, P),
    "operator_create": (c_int, P, P, P, P),
    "operator_destroy": (None, P),
    "operator_set_stream": (c_int, P, P, P),
    "operator_set_values": (c_int, P, P, c_int, P),
    "operator_multiply": (c_int, P, c_double, P, c_double, P, c_int, P),
    "operator_multiply_transposed": (c_int, P, c_double, P, c_double, P, c_int, P),
    "matrix_read": (c_int, c_char_p, P, P, P),
    "matrix_destroy": (None, P),
    "matrix_view": (None, P, P),
    "matrix_rhs": (P, P),
    "matrix_warning": (c_char_p, P, c_int),
    "vectors_read": (c_int, c_char_p, c_int64, P, P, P),
    "vectors_destroy": (None, P),
    "vectors_columns": (c_int64, P),
    "vectors_are_complex": (c_int, P),
    "vectors_values": (P, P),
    "vectors_warning": (c_char_p, P, c_int),
    "vectors_write_with": (c_int, c_char_p, P, c_int64, c_int64, P, P),
    "file_format_name": (c_char_p, c_int),
}


def find_library() -> str:
    """CGSOLVE_LIBRARY, else the wheel's own, else a checkout's, else the system's."""
    package = Path(__file__).resolve().parent
    places = (package / "libcgsolve.so", package.parent.parent / "build" / "libcgsolve.so")
    found = next((str(place) for place in places if place.exists()), "libcgsolve.so.0")
    return os.environ.get("CGSOLVE_LIBRARY") or found


def load_library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(find_library())
    except OSError as error:
        raise ImportError(f"can't load libcgsolve ({error}): run make, or set CGSOLVE_LIBRARY") from error
    for name, (result, *arguments) in PROTOTYPES.items():
        function = getattr(loaded, f"cgsolve_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


library = load_library()

# A forked child would wait for ever on its parent's OpenMP threads. Once ended, they start again when needed.
if hasattr(library, "omp_pause_resource_all"):
    os.register_at_fork(before=lambda: library.omp_pause_resource_all(OMP_PAUSE_SOFT))


def text(raw: bytes | None) -> str:
    return raw.decode(errors="replace") if raw else ""


def text_list(function: Callable[..., bytes | None], *arguments: object) -> tuple[str, ...]:
    """What function(*arguments, index) gives until it gives NULL."""
    return tuple(map(text, itertools.takewhile(bool, (function(*arguments, i) for i in itertools.count()))))


WORDS = {choice: text_list(getattr(library, f"cgsolve_{choice}_name")) for choice in CHOICES}
WORDS["format"] = text_list(library.cgsolve_file_format_name)


def message(raw: bytes | str) -> str:
    """Advice, a warning or an error's message."""
    return in_python_terms(raw if isinstance(raw, str) else text(raw), WORDS)


def version() -> str:
    return text(library.cgsolve_version())


def call(function: Callable[..., int], *arguments: object) -> None:
    """Calls a function whose last parameter is a cgsolve_error."""
    error = _structs.Error()
    if function(*arguments, ctypes.byref(error)):
        raise EXCEPTIONS.get(error.status, Error)(message(error.message))


class Owner:
    """Holds one of the library's handles until it is closed or collected. Threads take turns on it."""

    def __init__(self, destroy: Callable[[c_void_p], None], create: Callable[..., int], *arguments: object) -> None:
        self._handle = c_void_p()
        self._lock = threading.RLock()
        self._destroy = weakref.finalize(self, destroy, self._handle)
        self._destroy.atexit = False  # a daemon thread may still be using it
        call(create, *arguments, ctypes.byref(self._handle))

    def _usable(self) -> c_void_p:
        if not self._destroy.alive:
            raise InputError(f"this {type(self).__name__} is closed")
        return self._handle

    def close(self) -> None:
        """Frees the memory now, without waiting for the garbage collector."""
        with self._lock:
            if self._destroy.alive:
                self._usable()
                self._destroy()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
