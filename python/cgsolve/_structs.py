"""The structs of cgsolve.h, member for member."""

import ctypes
from collections.abc import Sequence
from ctypes import c_char, c_char_p, c_double, c_int, c_int32, c_int64, c_size_t, c_void_p
from typing import Any, ClassVar


def members(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Error(ctypes.Structure):
    _fields_ = (("status", c_int), ("message", c_char * 1024))


class Sized(ctypes.Structure):
    _fields_: ClassVar[Sequence[tuple[str, Any]]] = (("size", c_size_t),)

    def __init__(self) -> None:
        self.size = ctypes.sizeof(self)


class Progress(Sized):
    _fields_ = (
        ("iteration", c_int64),
        *members(c_double, "relative_residual relative_goal"),
        ("attempt", c_int32),
        ("x", c_void_p),
        ("column", c_int64),
    )


class Callback(Sized):
    _fields_ = (("rows", c_int64), *members(c_void_p, "apply data"), *members(c_int64, "memory symmetric varies"))


class Options(Sized):
    _fields_ = (
        *members(c_int32, "device gpu_index threads method precond blas spmv precision resident"),
        *members(c_int32, "restart block_size ilu_effort sigma profile"),
        *members(c_double, "tol atol"),
        *members(c_int64, "max_iterations true_every"),
        *members(c_void_p, "monitor monitor_data"),
        ("monitor_x", c_int64),
        *members(c_void_p, "stream setup_monitor"),
        ("keep_precond", c_int64),
        ("coordinates", c_void_p),
        *members(c_int64, "nodes dimensions"),
        ("near_null", c_void_p),
        ("near_null_count", c_int64),
        ("constraints", c_void_p),
        ("hint_memory", c_int64),
        *members(c_int32, "reorder storage"),
        *members(c_void_p, "context ranks"),
        ("transport", c_int64),
        ("preconditioner", c_void_p),
        ("complex_vectors", c_int64),
    )


class DeviceInfo(Sized):
    _fields_ = (
        *members(c_int32, "device threads"),
        ("name", c_char * 256),
        ("why_not_gpu", c_char * 512),
        ("memory_bytes", c_int64),
        ("peak_bandwidth", c_double),
    )


class Sparse(Sized):
    _fields_ = (
        *members(c_int64, "rows columns nnz"),
        *members(c_void_p, "row column values"),
        *members(c_int32, "format row_type column_type value_type index_base memory"),
    )


class Result(Sized):
    _fields_ = (
        *members(c_int32, "reason attempts"),
        ("iterations", c_int64),
        *members(c_double, "residual relative_residual b_norm convert_seconds setup_seconds solve_seconds"),
        ("device_bytes", c_int64),
        ("advice", c_char * 512),
        ("new_setup_seconds", c_double),
        ("settled_rows", c_int64),
        *members(c_double, "rest_b_norm rest_relative_residual startup_seconds"),
    )


class Columns(Sized):
    _fields_ = (
        ("count", c_int64),
        *members(c_void_p, "b x0 x"),
        ("memory", c_int64),
        *members(c_void_p, "results solved data"),
        ("width", c_int64),
    )


class Systems(Sized):
    _fields_ = (
        ("count", c_int64),
        *members(c_void_p, "values b x0 x"),
        ("memory", c_int64),
        *members(c_void_p, "reason method iterations residual b_norm"),
    )


class Attempt(Sized):
    _fields_ = (
        *members(c_int32, "method precond precision engine reason restart ilu_effort restarts"),
        ("iterations", c_int64),
        *members(c_double, "relative_residual setup_seconds solve_seconds"),
        ("precond_description", c_char_p),
        *members(c_int64, "overtaken width"),
    )


class History(Sized):
    # Slicing these copies bytes.
    _fields_ = (
        ("count", c_int64),
        *members(ctypes.POINTER(c_char), "residual true_residual seconds attempt restarted"),
    )


class Profile(Sized):
    _fields_ = (
        ("seconds", c_double * 8),
        ("calls", c_int64 * 8),
        ("bytes", c_double * 8),
        ("overhead_seconds", c_double),
        ("fusion", c_char * 256),
        *members(c_double * 8, "least_seconds most_seconds"),
    )


class Spectrum(Sized):
    _fields_ = (*members(c_double, "smallest largest condition"),)


class Layout(Sized):
    _fields_ = (
        *members(c_int32, "omega sigma node_size one_triangle renumbered"),
        ("description", c_char * 164),
        *members(c_int64, "ranks transport repartitioned fewest_rows most_rows"),
        *members(c_int64, "halo_rows most_halo_rows most_neighbours"),
    )


class ReadOptions(Sized):
    _fields_ = (
        ("threads", c_int64),
        *members(c_void_p, "progress progress_data"),
        ("format", c_int64),
        ("ranks", c_void_p),
        ("allow_complex", c_int64),
    )


class WriteOptions(Sized):
    _fields_ = (("threads", c_int64), *members(c_void_p, "progress progress_data ranks"), ("is_complex", c_int64))
