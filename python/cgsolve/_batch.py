"""Many small systems with one pattern."""

from __future__ import annotations

from ctypes import byref, c_void_p
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _structs
from ._arrays import NUMPY, Space, memory_of, real_array, space_of
from ._callbacks import first_gpu
from ._hints import lend_hints
from ._library import WORDS, InputError, Owner, call, library
from ._matrices import Description, is_complex
from ._monitor import Watch
from ._options import SetupOptions, SolveOptions, apply_options, make_options
from ._vectors import Kind

if TYPE_CHECKING:
    from typing_extensions import Unpack

OUTCOMES = {"reason": "int32", "method": "int32", "iterations": "int64", "residual": "float64", "b_norm": "float64"}


@dataclass(eq=False)
class BatchResult:
    """All but x are NumPy arrays, with an entry for each system."""

    x: Any = field(repr=False)  # float64, of the same kind and shape as B
    converged: NDArray[np.bool_]
    reason: NDArray[np.object_] = field(repr=False)
    method: NDArray[np.object_] = field(repr=False)  # the last one used
    iterations: NDArray[np.int64]
    residual: NDArray[np.float64] = field(repr=False)  # |b - Ax|, recomputed; NaN for a system that wasn't solved
    relative_residual: NDArray[np.float64]


def read_outcomes(x: Any, outcomes: dict[str, Any]) -> BatchResult:
    reason, method = (np.array(WORDS[name], object)[outcomes[name]] for name in ("reason", "method"))
    converged, residual = outcomes["reason"] == WORDS["reason"].index("converged"), outcomes["residual"]
    with np.errstate(all="ignore"):
        relative = np.where(residual == 0, 0.0, residual / outcomes["b_norm"])
    return BatchResult(x, converged, reason, method, outcomes["iterations"], residual, relative)


def refuse_complex(name: str, given: Any) -> None:
    if is_complex(given):
        raise TypeError(f"{name} is complex, but a batch takes only real numbers yet: use a Solver and set_values")


def system_rows(space: Space, name: str, given: Any, length: int, count: int | None = None) -> Any:
    """A row for each system, from any space."""
    refuse_complex(name, given)
    array = space.take_over(real_array(space_of(given), name, given))
    if array.ndim != 2 or array.shape[1] != length or count not in (None, array.shape[0]):
        systems = "systems" if count is None else count
        raise InputError(f"{name} has shape {tuple(array.shape)}, but must have ({systems}, {length})")
    return space.packed(array, "float64")


class Batch(Owner):
    """Sets a pattern up once, for many batches. A's values don't matter, but for a dense array's zeros."""

    def __init__(self, A: Any, *, like: Any = None, **options: Unpack[SetupOptions]) -> None:
        if getattr(A, "format", None) == "dia":
            raise InputError("a DIA matrix stores more values than it has entries: pass A.tocsr() as the pattern")
        refuse_complex("A", A)
        pattern = Description(A)
        self.shape: tuple[int, int] = (pattern.sparse.rows, pattern.sparse.columns)
        self.nnz: int = pattern.sparse.nnz
        self._monitor = options.get("monitor")
        self._watch = Watch(self.shape[0])
        self._options = make_options(options, SetupOptions, first_gpu(space_of(like).gpu, pattern.space.gpu))
        self._options.monitor, self._options.setup_monitor = self._watch.address, self._watch.setup_address
        pattern.join(self._options)
        self._hints = lend_hints(self._options, options, pattern.space, self.shape[0])
        super().__init__(
            library.cgsolve_batch_destroy, library.cgsolve_batch_create, byref(pattern.sparse), byref(self._options)
        )

    def _usable(self) -> c_void_p:
        if self._watch.running:
            raise InputError("a monitor can't use the Batch that called it, nor a signal handler one that is busy")
        return super()._usable()

    def _configure(self, space: Space, overrides: SolveOptions) -> None:
        options = _structs.Options.from_buffer_copy(self._options)
        options.stream = space.stream()
        apply_options(options, overrides, SolveOptions)
        call(library.cgsolve_batch_configure, self._usable(), byref(options))

    def solve(self, values: Any, B: Any, x0: Any = None, **options: Unpack[SolveOptions]) -> BatchResult:
        """As `solve_batch`. The options hold for this batch only."""
        kind = Kind(B)
        space, systems = kind.space, _structs.Systems()
        systems.memory = memory_of(space, self._options.gpu_index)
        b = system_rows(space, "B", B, self.shape[0])
        systems.count = count = len(b)
        arrays = {"b": b, "values": system_rows(space, "values", values, self.nnz, count)}
        arrays["x"] = space.empty(tuple(b.shape), "float64")
        if x0 is not None:
            arrays["x0"] = system_rows(space, "x0", x0, self.shape[0], count)
        for name, array in arrays.items():
            setattr(systems, name, space.address(array))
        outcomes = {name: np.empty(count, dtype) for name, dtype in OUTCOMES.items()}
        for name, array in outcomes.items():
            setattr(systems, name, NUMPY.address(array))
        with self._lock:
            self._configure(space, options)
            monitor = options.get("monitor", self._monitor)
            self._watch.run(call, library.cgsolve_batch_solve, self._handle, byref(systems), monitor=monitor)
        return read_outcomes(kind.give(arrays["x"]), outcomes)


def solve_batch(A: Any, values: Any, B: Any, x0: Any = None, **options: Unpack[SetupOptions]) -> BatchResult:
    """Solves a system for each row of B. Its matrix has A's pattern and that row of `values`, in A's stored order.

    Not converging raises nothing: look at `BatchResult.converged`.
    """
    with Batch(A, like=B, **options) as batch:
        return batch.solve(values, B, x0)
