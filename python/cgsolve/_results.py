"""What a solve reports, copied out of the solver so that it outlives the next solve."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import byref, c_void_p
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _structs
from ._foreign import column_of
from ._library import WORDS, library, message, text

PARTS = ("spmv", "dot", "update", "precond", "wait")
PARTS_ON_RANKS = (*PARTS, "halo", "allreduce")


class Attempt(NamedTuple):
    method: str
    precond: str
    precision: str
    engine: str
    reason: str
    restart: int
    ilu_effort: int
    restarts: int
    iterations: int
    relative_residual: float
    setup_seconds: float
    solve_seconds: float
    precond_description: str


class History:
    """Read-only NumPy arrays. Entry i is iteration i, counted over all attempts."""

    def __init__(self, arrays: Sequence[bytes], b_norm: float) -> None:
        self._b_norm = b_norm
        self._doubles, self._marks = arrays[:3], arrays[3:]

    def __len__(self) -> int:
        return len(self._marks[0])

    @property
    def residual(self) -> NDArray[np.float64]:
        """The method's own 2-norm."""
        return np.frombuffer(self._doubles[0])

    @property
    def true_residual(self) -> NDArray[np.float64]:
        """|b - Ax|, or NaN where it wasn't computed."""
        return np.frombuffer(self._doubles[1])

    @property
    def relative_residual(self) -> NDArray[np.float64]:
        return self.residual / (self._b_norm or 1.0)

    @property
    def true_relative_residual(self) -> NDArray[np.float64]:
        return self.true_residual / (self._b_norm or 1.0)

    @property
    def seconds(self) -> NDArray[np.float64]:
        """Since the solve began."""
        return np.frombuffer(self._doubles[2])

    @property
    def attempt(self) -> NDArray[np.uint8]:
        """From 1."""
        return np.frombuffer(self._marks[0], np.uint8)

    @property
    def restarted(self) -> NDArray[np.bool_]:
        """Whether the residual was replaced after this iteration."""
        return np.frombuffer(self._marks[1], np.bool_)


class Part(NamedTuple):
    seconds: float
    calls: int
    bytes: float


class Profile(NamedTuple):
    parts: dict[str, Part]  # spmv, dot, update, precond and wait; on several ranks, halo and allreduce too
    overhead_seconds: float
    fusion: str


class Spread(NamedTuple):
    """Of a part's seconds, between the ranks."""

    least: float
    most: float


class Spectrum(NamedTuple):
    smallest: float
    largest: float
    condition: float


class Layout(NamedTuple):
    """How the matrix is held for products."""

    omega: int  # these two are 0 for cuSPARSE
    sigma: int
    node_size: int
    one_triangle: bool
    renumbered: bool
    description: str  # on several ranks, the fields up to here are this rank's
    ranks: int
    transport: str  # "auto" for one rank
    repartitioned: bool
    fewest_rows: int  # of a rank
    most_rows: int
    halo_rows: int  # received for one product, by all ranks
    most_halo_rows: int  # by one
    most_neighbours: int


class DeviceInfo(NamedTuple):
    device: str  # "gpu" or "cpu"
    name: str
    threads: int
    why_not_gpu: str
    memory_bytes: int
    peak_bandwidth: float


@dataclass(eq=False)
class Result:
    """With several columns, it describes the first that failed, or else the slowest, and `columns` has each.

    The iterations and residuals are then the largest of any column, and `solve_seconds` is their sum.
    """

    x: Any = field(repr=False)  # float64 or complex128, of the same kind and shape as b
    converged: bool
    reason: str
    iterations: int
    relative_residual: float  # |b - Ax| / |b|, recomputed for this x
    residual: float = field(repr=False)
    convert_seconds: float = field(repr=False)
    setup_seconds: float = field(repr=False)
    solve_seconds: float = field(repr=False)
    device_bytes: int = field(repr=False)
    attempts: tuple[Attempt, ...] = field(repr=False)
    history: History = field(repr=False)
    profile: Profile | None = field(repr=False)  # with profile=True
    advice: str
    warnings: tuple[str, ...]
    settled_rows: int = field(default=0, repr=False)  # boundary rows that were settled first
    rest_relative_residual: float = field(default=0.0, repr=False)  # of the other rows, on their own
    overtaken: tuple[bool, ...] = field(default=(), repr=False)  # for each attempt: left for a faster plan
    startup_seconds: float = field(default=0.0, repr=False)  # making the solver, less conversion and set-up
    layout: Layout | None = field(default=None, repr=False)
    spread: dict[str, Spread] | None = field(default=None, repr=False)  # of the profile's parts, on several ranks
    widths: tuple[int, ...] = field(default=(), repr=False)  # for each attempt: the columns that could run at once
    _columns: Sequence[Result] | None = field(default=None, repr=False)

    @property
    def columns(self) -> Sequence[Result]:
        """A result for each column of b, with that column of x."""
        if self._columns is not None:
            return self._columns
        return (replace(self, x=column_of(self.x, 0)) if getattr(self.x, "ndim", 1) == 2 else self,)


def read_device_info(raw: _structs.DeviceInfo) -> DeviceInfo:
    return DeviceInfo(
        WORDS["device"][raw.device],
        text(raw.name),
        raw.threads,
        text(raw.why_not_gpu),
        raw.memory_bytes,
        raw.peak_bandwidth,
    )


def read_attempt(raw: _structs.Attempt, description: bytes) -> Attempt:
    """`description` stands for the one that `raw` points to, since the solver may have moved on."""
    return Attempt(
        WORDS["method"][raw.method],
        text(library.cgsolve_precond_name(raw.precond)),
        WORDS["precision"][raw.precision],
        WORDS["engine"][raw.engine],
        WORDS["reason"][raw.reason],
        raw.restart,
        raw.ilu_effort,
        raw.restarts,
        raw.iterations,
        raw.relative_residual,
        raw.setup_seconds,
        raw.solve_seconds,
        text(description),
    )


def read_profile(raw: _structs.Profile | None, ranks: int) -> tuple[Profile | None, dict[str, Spread] | None]:
    if raw is None:
        return None, None
    names = PARTS_ON_RANKS if ranks > 1 else PARTS
    parts = {name: Part(raw.seconds[i], raw.calls[i], raw.bytes[i]) for i, name in enumerate(names)}
    spread = {name: Spread(raw.least_seconds[i], raw.most_seconds[i]) for i, name in enumerate(names)}
    return Profile(parts, raw.overhead_seconds, text(raw.fusion)), spread if ranks > 1 else None


def read_layout(solver: c_void_p) -> Layout:
    raw = _structs.Layout()
    library.cgsolve_solver_layout(solver, byref(raw))
    return Layout(
        raw.omega,
        raw.sigma,
        raw.node_size,
        bool(raw.one_triangle),
        bool(raw.renumbered),
        text(raw.description),
        raw.ranks,
        WORDS["transport"][raw.transport],
        bool(raw.repartitioned),
        raw.fewest_rows,
        raw.most_rows,
        raw.halo_rows,
        raw.most_halo_rows,
        raw.most_neighbours,
    )


# What the solver holds of its last solve: attempts with their descriptions, history, warnings and profile.
Record = tuple[list[tuple[bytes, bytes]], tuple[bytes, ...], list[bytes], _structs.Profile | None]


class Recorder:
    """Copies bytes and decodes nothing, since it runs for every column, and most callers never look."""

    def __init__(self, solver: c_void_p, *, profiled: bool) -> None:
        self._solver, self._profiled = solver, profiled
        self._attempt, self._history = _structs.Attempt(), _structs.History()

    def record(self) -> Record:
        solver, attempt, history = self._solver, self._attempt, self._history
        attempts: list[tuple[bytes, bytes]] = []
        while library.cgsolve_solver_attempt(solver, len(attempts), byref(attempt)):
            attempts.append((bytes(attempt), attempt.precond_description or b""))
        library.cgsolve_solver_history(solver, byref(history))
        count = history.count
        arrays = (
            history.residual[: 8 * count],
            history.true_residual[: 8 * count],
            history.seconds[: 8 * count],
            history.attempt[:count],
            history.restarted[:count],
        )
        warnings: list[bytes] = []
        while warning := library.cgsolve_solver_warning(solver, len(warnings)):
            warnings.append(warning)
        profile = _structs.Profile() if self._profiled else None
        if profile is not None:
            library.cgsolve_solver_profile(solver, byref(profile))
        return attempts, arrays, warnings, profile


def make_result(raw: _structs.Result, record: Record, layout: Layout, x: Any) -> Result:
    attempt_bytes, history, warnings, raw_profile = record
    attempts = [(_structs.Attempt.from_buffer_copy(each), description) for each, description in attempt_bytes]
    reason = WORDS["reason"][raw.reason]
    profile, spread = read_profile(raw_profile, layout.ranks)
    return Result(
        x=x,
        converged=reason == "converged",
        reason=reason,
        iterations=raw.iterations,
        relative_residual=raw.relative_residual,
        residual=raw.residual,
        convert_seconds=raw.convert_seconds,
        setup_seconds=raw.setup_seconds,
        solve_seconds=raw.solve_seconds,
        device_bytes=raw.device_bytes,
        attempts=tuple([read_attempt(*attempt) for attempt in attempts]),
        history=History(history, raw.rest_b_norm),
        profile=profile,
        advice=message(raw.advice),
        warnings=tuple(map(message, warnings)),
        settled_rows=raw.settled_rows,
        rest_relative_residual=raw.rest_relative_residual,
        overtaken=tuple(bool(attempt.overtaken) for attempt, _ in attempts),
        startup_seconds=raw.startup_seconds,
        layout=layout,
        spread=spread,
        widths=tuple(attempt.width for attempt, _ in attempts),
    )
