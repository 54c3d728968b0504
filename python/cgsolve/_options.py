"""Keyword arguments, checked and written into a cgsolve_options."""

import ctypes
import difflib
import operator
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, Literal, TypedDict

from . import _structs
from ._hints import HINTS
from ._library import WORDS, InputError, call, library
from ._monitor import Progress


class SolveOptions(TypedDict, total=False):
    """What may change between solves."""

    tol: float
    atol: float
    maxiter: int | None
    true_every: int
    monitor: Callable[[Progress], object] | None
    monitor_x: bool


class OperatorOptions(TypedDict, total=False):
    device: str
    threads: int
    spmv: Literal["csr5", "cusparse"]
    precision: Literal["double", "single", "mixed"]
    sigma: int


class SetupOptions(SolveOptions, OperatorOptions, total=False):
    """What a Solver and a Batch have in common."""

    method: Literal["auto", "cg", "bicgstab", "gmres", "minres", "fgmres", "cocg"]
    precond: Literal["auto", "jacobi", "none", "block-jacobi", "ilu", "amg", "schur"]
    blas: Literal["fused", "cublas"]
    resident: Literal["auto", "off"]
    reorder: Literal["auto", "off"]
    storage: Literal["auto", "full"]
    restart: int
    block_size: int
    ilu_effort: int
    profile: bool
    keep_precond: bool
    coordinates: Any
    near_null: Any
    constraints: Any


class SolverOptions(SetupOptions, total=False):
    comm: Any
    transport: Literal["auto", "nccl", "mpi"]
    M: Any
    symmetric: bool
    like: Any
    dtype: Any


def suggestion(wrong: object, known: Collection[str]) -> str:
    close = difflib.get_close_matches(str(wrong).lower(), known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"


def set_count(options: _structs.Options, member: str, name: str, value: Any) -> None:
    count = operator.index(value)
    setattr(options, member, count)
    if count < 0 or getattr(options, member) != count:  # ctypes would wrap it around
        raise InputError(f"{name}={count} is out of range")


def set_option(options: _structs.Options, name: str, value: Any) -> None:
    if name == "device" and (numbered := re.fullmatch(r"gpu:(\d+)", str(value))):
        set_count(options, "gpu_index", "the GPU's number", int(numbered[1]))
        value = "gpu"
    if name in WORDS:
        if value not in WORDS[name]:
            raise InputError(f"unknown {name} {value!r}: {suggestion(value, WORDS[name])}")
        setattr(options, name, WORDS[name].index(value))
    elif name in ("tol", "atol"):
        setattr(options, name, float(value))
    elif name in ("profile", "monitor_x", "keep_precond"):
        setattr(options, name, bool(value))
    elif name == "maxiter" and value is None:
        options.max_iterations = -1
    elif name not in ("monitor", "comm", "M", "symmetric", "like", "dtype", *HINTS):
        set_count(options, "max_iterations" if name == "maxiter" else name, name, value)


def apply_options(options: _structs.Options, given: Mapping[str, Any], allowed: type) -> None:
    """`allowed` is one of the classes above. Callbacks, the communicator and the hints are left to the solver."""
    for name, value in given.items():
        if name not in allowed.__annotations__:
            raise TypeError(f"unexpected option {name!r}: {suggestion(name, allowed.__annotations__)}")
        set_option(options, name, value)


def make_options(given: Mapping[str, Any], allowed: type, data_gpu: int | None) -> _structs.Options:
    """`data_gpu` holds the caller's arrays, if any GPU does."""
    options = _structs.Options()
    library.cgsolve_options_init_sized(ctypes.byref(options), ctypes.sizeof(options))
    apply_options(options, given, allowed)
    if data_gpu is not None and given.get("device", "auto") in ("auto", "gpu"):
        set_option(options, "device", f"gpu:{data_gpu}")
    return options


def probe(options: _structs.Options) -> _structs.DeviceInfo:
    raw = _structs.DeviceInfo()
    call(library.cgsolve_device_probe, ctypes.byref(options), ctypes.byref(raw))
    return raw


def gpu_of(options: _structs.Options) -> int | None:
    """The GPU of a handle with these options, if it has one."""
    device = WORDS["device"][options.device]
    if device == "auto":
        device = WORDS["device"][probe(options).device]
    return int(options.gpu_index) if device == "gpu" else None
