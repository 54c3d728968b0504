"""Solving Ax = b."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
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
from ._team import ALONE, Team, team_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Solver(Owner):
    """Sets a matrix up once, for many solves. It copies A, so later changes to A don't reach it.

    With `comm`, A is this rank's rows, and all ranks make the same calls.
    """

    def __init__(self, A: Any, **options: Unpack[SolverOptions]) -> None:
        with self._creation(team_of(options.get("comm"))):
            matrix = Description(A, every_stored_value=True)
            self._create(matrix, options, matrix.space)
            self._pattern = Pattern(A, matrix)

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

    def _create(self, matrix: Description, options: SolverOptions, home: Space) -> None:
        """If `home` is on a GPU, so is the solver."""
        team = self._team
        self.shape: tuple[int, int] = (matrix.sparse.rows, matrix.sparse.columns)
        self._monitor = options.get("monitor")
        self._watch = Watch(self.shape[0], team.interrupted)
        self._options = make_options(options, SolverOptions, home.gpu)
        self._options.monitor, self._options.setup_monitor = self._watch.address, self._watch.setup_address
        self._options.ranks = team.handle
        self._overridden = False
        matrix.join(self._options)
        hints = lend_hints(self._options, options, matrix.space, self.shape[0])
        self._gpu: int | None = self._options.gpu_index if team is ALONE else None
        if team.place and home.gpu == self._options.gpu_index:  # the library adds the place
            self._options.gpu_index = (self._options.gpu_index - team.place) % home.gpu_count()
        arguments = (team.destroy_solver, library.cgsolve_solver_create, byref(matrix.sparse), byref(self._options))
        with team.in_library():
            self._watch.run(super().__init__, *arguments)
        del hints  # the library has its own copies now

    def _usable(self) -> c_void_p:
        if self._watch.running:
            raise InputError("a monitor can't use the Solver that called it, nor a signal handler one that is busy")
        return super()._usable()

    def close(self) -> None:
        with self._lock:
            was_open = self._destroy.alive
            super().close()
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
        """Solves from x0, or from zero. x goes into `out` if given, which may be x0.

        The options hold for this solve only. Not converging raises nothing: look at `Result.converged`.
        """
        with self._lock, self._team.together():
            space = space_of(b)
            memory = memory_of(space, self._gpu)
            b = input_vector(space, "b", b, self.shape[0])
            x0 = None if x0 is None else input_vector(space, "x0", x0, self.shape[0])
            x = output_vector(space, out, b.shape)
            vectors = (space.address(b), None if x0 is None else space.address(x0), space.address(x))
            raw = _structs.Result()
            monitor = options.get("monitor", self._monitor)
            with self._configured(space, options) as handle:
                self._watch.run(call, library.cgsolve_solve, handle, *vectors, memory, byref(raw), monitor=monitor)
            return read_result(handle, raw, x)

    def set_values(self, values: Any) -> None:
        """Replaces the values and keeps the pattern.

        `values` is a matrix in any format, matched by position, or an array in the order of the first A's `data`.
        """
        with self._lock, self._team.together():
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

    def __init__(self, team: Team, A: Any, b: Any, options: SolverOptions) -> None:
        with self._creation(team):
            matrix, of_b = Description(A), space_of(b)
            self._create(matrix, options, matrix.space if of_b.gpu is None else of_b)


def solve(A: Any, b: Any, x0: Any = None, **options: Unpack[SolverOptions]) -> Result:
    """Solves Ax = b once. Not converging raises nothing: look at `Result.converged`.

    With `comm`, an mpi4py communicator, A has this rank's rows and all the columns, and b and x the same rows.
    """
    team = team_of(options.get("comm"))
    with team.together(), SingleUseSolver(team, A, b, options) as solver:
        return solver.solve(b, x0)


def device_info(device: str = "auto") -> DeviceInfo:
    """Describes the device that a solve would use."""
    raw = _structs.DeviceInfo()
    call(library.cgsolve_device_probe, byref(make_options({"device": device}, SolverOptions, None)), byref(raw))
    return read_device_info(raw)
