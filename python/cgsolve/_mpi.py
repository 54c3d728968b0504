"""Loads libcgsolve_mpi, which only a call with a communicator needs. mpi4py is never imported here."""

import ctypes
import functools
import sys
from ctypes import byref, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

from ._foreign import is_instance
from ._library import InputError, find_library, text

LONGEST_VERSION = 1 << 16  # MPI_MAX_LIBRARY_VERSION_STRING is 8192 in MPICH, and less in Open MPI
REMEDY = "install cgsolve again where mpi4py's own mpicc is on the PATH, or is named by MPICC"


def mpi4py() -> Any:
    """mpi4py.MPI, once the caller has imported it."""
    return sys.modules.get("mpi4py.MPI")


def check_communicator(comm: Any) -> None:
    if not is_instance(comm, "mpi4py.MPI", "Comm"):
        raise TypeError(f"comm must be a communicator of mpi4py, not {type(comm).__name__}")
    check_running()
    if not comm or comm.Is_inter():
        raise InputError("comm is MPI.COMM_NULL or an intercommunicator")


def check_running() -> None:
    if not mpi4py().Is_initialized() or mpi4py().Is_finalized():
        raise InputError("MPI isn't running: it was never initialised, or has been finalised")


def find_mpi_library() -> str:
    beside = Path(find_library())
    return str(beside.with_name("libcgsolve_mpi.so")) if beside.parent != Path() else "libcgsolve_mpi.so.0"


def first_words(version: str) -> str:
    return " ".join(version.strip("\0").partition("\n")[0].partition(",")[0].split())


def check_same_mpi(loaded: ctypes.CDLL) -> None:
    """One MPI would crash on another's handles. A second copy of the same one hasn't been initialised."""
    version, started = ctypes.create_string_buffer(LONGEST_VERSION), c_int()
    loaded.MPI_Get_library_version(version, byref(c_int()))
    loaded.MPI_Initialized(byref(started))
    ours, theirs = first_words(text(version.value)), first_words(mpi4py().Get_library_version())
    if ours != theirs or not started:
        other = "another copy of it" if ours == theirs else theirs
        raise ImportError(f"cgsolve was built with {ours}, but mpi4py uses {other}: {REMEDY}")


@functools.cache
def mpi_library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(find_mpi_library())
    except OSError as error:
        raise ImportError(f"can't load libcgsolve_mpi, which comm= needs ({error}): {REMEDY}") from error
    check_same_mpi(loaded)
    loaded.cgsolve_mpi_ranks_create_f.argtypes = (c_int64, c_void_p, c_void_p)
    return loaded
