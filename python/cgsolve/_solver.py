"""Solving Ax = b."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import addressof, byref, c_void_p
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _structs
from ._arrays import COMPLEX, NUMPY, REAL, Space, memory_of, number_array, space_of
from ._callbacks import find_callbacks, first_gpu
from ._columns import Collector
from ._hints import lend_hints
from ._library import InputError, Owner, call, library
from ._matrices import Description, common_type, is_operator
from ._monitor import Watch
from ._options import SolveOptions, SolverOptions, apply_options, make_options, probe
from ._pattern import Pattern
from ._results import DeviceInfo, Layout, Recorder, Result, Spectrum, make_result, read_device_info, read_layout
from ._team import ALONE, Team, team_of
from ._vectors import Kind, Output, column_count, input_columns, input_shaped

if TYPE_CHECKING:
    from typing_extensions import Unpack

Addresses = tuple[int, int | None, int]  # of b, x0 and x


class Solver(Owner):
    """Sets a matrix up once, for many solves. It copies A, so later changes to A don't reach it.

    A may also be an operator, and M an operator or a matrix that approximates A's inverse. Operators aren't copied.
    With `comm`, A is this rank's rows, and all ranks make the same calls.
    The system is complex if A, M, `like` or `dtype` is.
    """

    def __init__(self, A: Any, **options: Unpack[SolverOptions]) -> None:
        with self._creation(team_of(options.get("comm"))):
            self._choose_type(A, options)
            matrix = None if is_operator(A) else Description(A, every_stored_value=True, dtype=self._dtype)
            self._create(A, matrix, options, options.get("like"))
            self._pattern = Pattern(A, matrix) if matrix else None

    @contextmanager
    def _creation(self, team: Team) -> Iterator[None]:
        self._team = team
        try:
            with team.together():
                yield
        except BaseException:
            # A cancelled set-up still makes a handle, which a kept traceback would hold on to.
            if hasattr(self, "_destroy"):
                self._destroy()
            raise
        team.count_open(1)

    def _choose_type(self, A: Any, options: SolverOptions, *vectors: Any) -> None:
        own = common_type(A, options.get("M"), options.get("like"), *vectors, dtype=options.get("dtype"))
        self._dtype = COMPLEX if self._team.on_any_rank(own == COMPLEX) else REAL

    def _create(self, A: Any, matrix: Description | None, options: SolverOptions, like: Any) -> None:
        """If `like`, the matrix or an operator is on a GPU, so is the solver."""
        team = self._team
        self._callbacks = callbacks = find_callbacks(A, matrix, options, like, self._dtype)
        rows = matrix.sparse.rows if matrix else callbacks["A"].rows
        self.shape: tuple[int, int] = (rows, matrix.sparse.columns if matrix else rows)
        self._monitor = options.get("monitor")
        self._watch = Watch(rows, team.interrupted, self._dtype)
        self._solved: int | None = None
        space, home = matrix.space if matrix else NUMPY, space_of(like)
        home = space if home.gpu is None else home
        gpu = first_gpu(home.gpu, *(each.gpu for each in callbacks.values()))
        self._options = make_options(options, SolverOptions, gpu)
        self._options.monitor, self._options.setup_monitor = self._watch.address, self._watch.setup_address
        self._options.ranks = team.handle
        self._options.complex_vectors = self._dtype == COMPLEX
        self._overridden = False
        if matrix:
            matrix.join(self._options)
        hints = lend_hints(self._options, options, space, rows)
        self._gpu: int | None = self._options.gpu_index if team is ALONE else None
        if team.place and home.gpu == self._options.gpu_index:  # the library adds the place
            self._options.gpu_index = (self._options.gpu_index - team.place) % home.gpu_count()
        self._open(matrix, options)
        del hints  # the library has its own copies now

    def _open(self, matrix: Description | None, given: SolverOptions) -> None:
        options, symmetric = _structs.Options.from_buffer_copy(self._options), bool(given.get("symmetric"))
        raw = {
            name: callback.describe(self._watch.apply_callback(name), options.gpu_index, symmetric=symmetric)
            for name, callback in self._callbacks.items()
        }
        if "M" in raw:
            raw["M"].varies = given.get("method") == "fgmres"
            options.preconditioner = addressof(raw["M"])
        create = library.cgsolve_solver_create if matrix else library.cgsolve_solver_create_matrix_free
        a = matrix.sparse if matrix else raw["A"]
        with self._team.in_library():
            self._watch.run(super().__init__, self._team.destroy_solver, create, byref(a), byref(options))

    def _usable(self) -> c_void_p:
        if self._watch.running:
            raise InputError(
                "an operator or a monitor can't use the Solver that called it, nor a signal handler a busy one"
            )
        return super()._usable()

    def close(self) -> None:
        with self._lock:
            was_open = self._destroy.alive
            super().close()
            self._callbacks = {}
            if was_open:
                self._team.count_open(-1)

    def _changed_options(self, space: Space, overrides: SolveOptions) -> _structs.Options | None:
        """None where the library has them already. Ranks can't tell that of each other, so they always send theirs."""
        stream = space.stream()
        if not overrides and not self._overridden and stream == self._options.stream and self._team is ALONE:
            return None
        self._overridden = True
        self._options.stream = stream
        options = _structs.Options.from_buffer_copy(self._options)
        apply_options(options, overrides, SolveOptions)
        return options

    @contextmanager
    def _configured(self, space: Space, overrides: SolveOptions) -> Iterator[c_void_p]:
        handle = self._usable()
        options = self._changed_options(space, overrides)
        with self._team.in_library():
            if options is not None:
                call(library.cgsolve_solver_configure, handle, byref(options))
                self._overridden = bool(overrides)
            yield handle

    def solve(self, b: Any, x0: Any = None, *, out: Any = None, **options: Unpack[SolveOptions]) -> Result:
        """Solves for each column of b, from x0 or from zero. x goes into `out` if given, which may be x0.

        The options hold for this solve only. Not converging raises nothing: look at `Result.converged`.
        """
        with self._lock, self._team.together():
            kind = Kind(b)
            space = kind.space
            memory = memory_of(space, self._gpu)
            b = input_columns(space, "b", self._fitting(space, "b", b), self.shape[0], self._dtype)
            shape, count = tuple(b.shape), column_count(b)
            if count == 0:
                raise InputError(f"b has shape {shape}, but must have a column")
            x0 = None if x0 is None else input_shaped(space, "x0", self._fitting(space, "x0", x0), shape, self._dtype)
            output = Output(kind, out, shape, self._dtype)
            x = output.columns
            if count > 1 and out is not None:
                b = space.apart_from(x, b)
                x0 = x0 if x0 is None or space.address(x0) == space.address(x) else space.apart_from(x, x0)
            vectors = (space.address(b), None if x0 is None else space.address(x0), space.address(x))
            return (self._solve_one if count == 1 else self._solve_several)(space, vectors, memory, output, options)

    def _fitting(self, space: Space, name: str, given: Any) -> Any:
        array = number_array(space, name, given)
        if self._dtype == REAL and space.holds_complex(array):
            raise TypeError(f"{name} is complex, but this Solver was made for real numbers: make it with dtype=complex")
        return array

    def _run(self, options: SolveOptions, *arguments: object, **handlers: Callable[[Any], object]) -> None:
        for name, callback in self._callbacks.items():
            callback.get_ready()
            handlers[name] = callback.apply
        self._watch.run(call, *arguments, monitor=options.get("monitor", self._monitor), handlers=handlers)

    def _solve_one(
        self, space: Space, vectors: Addresses, memory: int, output: Output, options: SolveOptions
    ) -> Result:
        raw = _structs.Result()
        with self._configured(space, options) as handle:
            self._run(options, library.cgsolve_solve, handle, *vectors, memory, byref(raw))
        record = Recorder(handle, profiled=self._options.profile).record()
        return make_result(raw, record, read_layout(handle), output.result())

    def _solve_several(
        self, space: Space, vectors: Addresses, memory: int, output: Output, options: SolveOptions
    ) -> Result:
        columns = _structs.Columns()
        columns.count, columns.memory = column_count(output.columns), memory
        columns.b, columns.x0, columns.x = vectors
        columns.solved = self._solved = self._solved or self._watch.column_callback("solved")
        collector = Collector(self._handle, columns.count, profiled=self._options.profile)
        columns.results = collector.results_address
        with output, self._configured(space, options) as handle:
            self._run(options, library.cgsolve_solve_columns, handle, byref(columns), solved=collector.solved)
        x = output.result()
        return collector.result(x, x if hasattr(x, "__getitem__") else output.columns)

    def set_values(self, values: Any) -> None:
        """Replaces the values and keeps the pattern.

        `values` is a matrix in any format, matched by position, or an array in the order of the first A's `data`.
        """
        with self._lock, self._team.together():
            if self._pattern is None:
                raise InputError("an operator has no values to set: change what it computes")
            values = self._pattern.arrange(values)
            space = space_of(values)
            memory = memory_of(space, self._gpu)
            with self._configured(space, {}) as handle:
                self._watch.run(call, library.cgsolve_solver_set_values, handle, space.address(values), memory)

    def spectrum(self) -> Spectrum | None:
        """After CG, the extreme eigenvalues of the preconditioned matrix. Otherwise None."""
        raw = _structs.Spectrum()
        with self._lock:
            found = library.cgsolve_solver_spectrum(self._usable(), byref(raw))
        return Spectrum(raw.smallest, raw.largest, raw.condition) if found else None

    @property
    def dtype(self) -> np.dtype[Any]:
        """Of x."""
        return np.dtype(self._dtype)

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

    def __init__(self, team: Team, A: Any, b: Any, options: SolverOptions, x0: Any = None) -> None:
        with self._creation(team):
            self._choose_type(A, options, b, x0)
            # Ranks need values of one type. A process on its own leaves real ones to the library.
            matrix = None if is_operator(A) else Description(A, dtype=REAL if team is ALONE else self._dtype)
            self._create(A, matrix, options, options.get("like", b))


def solve(A: Any, b: Any, x0: Any = None, **options: Unpack[SolverOptions]) -> Result:
    """Solves Ax = b once, for each column of b. Not converging raises nothing: look at `Result.converged`.

    With `comm`, an mpi4py communicator, A has this rank's rows and all the columns, and b and x the same rows.
    """
    team = team_of(options.get("comm"))
    with team.together(), SingleUseSolver(team, A, b, options, x0) as solver:
        return solver.solve(b, x0)


def device_info(device: str = "auto") -> DeviceInfo:
    """Describes the device that a solve would use."""
    return read_device_info(probe(make_options({"device": device}, SolverOptions, None)))
