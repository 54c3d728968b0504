"""Solving Ax = b."""

from __future__ import annotations

from ctypes import byref, c_void_p
from typing import TYPE_CHECKING, Any

from . import _structs
from ._arrays import Space, input_vector, memory_of, output_vector, space_of
from ._hints import lend_hints
from ._library import InputError, Owner, call, library
from ._matrices import Description
from ._monitor import Watch
from ._options import SolveOptions, SolverOptions, apply_options, make_options
from ._pattern import Pattern
from ._results import DeviceInfo, Layout, Result, Spectrum, read_device_info, read_layout, read_result

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Solver(Owner):
    """Sets a matrix up once, for many solves. It copies A, so later changes to A don't reach it."""

    def __init__(self, A: Any, **options: Unpack[SolverOptions]) -> None:
        matrix = Description(A, every_stored_value=True)
        self._create(matrix, options)
        self._pattern = Pattern(A, matrix)

    def _create(self, matrix: Description, options: SolverOptions) -> None:
        self.shape: tuple[int, int] = (matrix.sparse.rows, matrix.sparse.columns)
        self._monitor = options.get("monitor")
        self._watch = Watch(self.shape[0])
        self._options = make_options(options, SolverOptions, matrix.space.gpu)
        self._options.monitor, self._options.setup_monitor = self._watch.address, self._watch.setup_address
        self._overridden = False
        matrix.join(self._options)
        hints = lend_hints(self._options, options, matrix.space, self.shape[0])
        arguments = ("solver", library.cgsolve_solver_create, byref(matrix.sparse), byref(self._options))
        try:
            self._watch.run(super().__init__, *arguments)
        except BaseException:
            # A cancelled set-up still makes a handle, which a kept traceback would hold on to.
            if hasattr(self, "_destroy"):
                self._destroy()
            raise
        del hints  # the library has its own copies now

    def _usable(self) -> c_void_p:
        if self._watch.running:
            raise InputError("a monitor can't use the Solver that called it, nor a signal handler one that is busy")
        return super()._usable()

    def _configure(self, space: Space, overrides: SolveOptions) -> None:
        stream = space.stream()
        if not overrides and not self._overridden and stream == self._options.stream:
            return
        self._overridden = True
        self._options.stream = stream
        options = _structs.Options.from_buffer_copy(self._options)
        apply_options(options, overrides, SolveOptions)
        call(library.cgsolve_solver_configure, self._handle, byref(options))
        self._overridden = bool(overrides)

    def solve(self, b: Any, x0: Any = None, *, out: Any = None, **options: Unpack[SolveOptions]) -> Result:
        """Solves from x0, or from zero. x goes into `out` if given, which may be x0.

        The options hold for this solve only. Not converging raises nothing: look at `Result.converged`.
        """
        space = space_of(b)
        memory = memory_of(space, self._options.gpu_index)
        b = input_vector(space, "b", b, self.shape[0])
        x0 = None if x0 is None else input_vector(space, "x0", x0, self.shape[0])
        x = output_vector(space, out, b.shape)
        vectors = (space.address(b), None if x0 is None else space.address(x0), space.address(x))
        raw = _structs.Result()
        with self._lock:
            handle = self._usable()
            self._configure(space, options)
            monitor = options.get("monitor", self._monitor)
            self._watch.run(call, library.cgsolve_solve, handle, *vectors, memory, byref(raw), monitor=monitor)
            return read_result(handle, raw, x)

    def set_values(self, values: Any) -> None:
        """Replaces the values and keeps the pattern.

        `values` is a matrix in any format, matched by position, or an array in the order of the first A's `data`.
        """
        values = self._pattern.arrange(values)
        space = space_of(values)
        memory = memory_of(space, self._options.gpu_index)
        with self._lock:
            handle = self._usable()
            self._configure(space, {})
            self._watch.run(call, library.cgsolve_solver_set_values, handle, space.address(values), memory)

    def spectrum(self) -> Spectrum | None:
        """After CG, the extreme eigenvalues of the preconditioned matrix. Otherwise None."""
        raw = _structs.Spectrum()
        with self._lock:
            found = library.cgsolve_solver_spectrum(self._usable(), byref(raw))
        return Spectrum(raw.smallest, raw.largest, raw.condition) if found else None

    @property
    def layout(self) -> Layout:
        with self._lock:
            return read_layout(self._usable())

    @property
    def device(self) -> DeviceInfo:
        raw = _structs.DeviceInfo()
        with self._lock:
            library.cgsolve_solver_device(self._usable(), byref(raw))
        return read_device_info(raw)


class SingleUseSolver(Solver):
    """Takes no new values, and so spares the copy of A's pattern."""

    def __init__(self, A: Any, options: SolverOptions) -> None:
        self._create(Description(A), options)


def solve(A: Any, b: Any, x0: Any = None, **options: Unpack[SolverOptions]) -> Result:
    """Solves Ax = b once. Not converging raises nothing: look at `Result.converged`."""
    gpu = space_of(b).gpu
    if gpu is not None and options.get("device", "auto") in ("auto", "gpu"):
        options["device"] = f"gpu:{gpu}"
    with SingleUseSolver(A, options) as solver:
        return solver.solve(b, x0)


def device_info(device: str = "auto") -> DeviceInfo:
    """Describes the device that a solve would use."""
    raw = _structs.DeviceInfo()
    call(library.cgsolve_device_probe, byref(make_options({"device": device}, SolverOptions, None)), byref(raw))
    return read_device_info(raw)
