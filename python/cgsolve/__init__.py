"""Sparse linear systems on NVIDIA GPUs and on the CPU.

    result = cgsolve.solve(A, b, tol=1e-8)
    result.x, result.converged, result.iterations

A and b may come from SciPy and NumPy, CuPy, PyTorch or JAX. Arrays that are on a GPU stay there.
"""

import importlib
from types import ModuleType

from ._batch import Batch, BatchResult, solve_batch
from ._files import CsrMatrix, read_matrix, read_vectors, write_vectors
from ._library import DeviceError, Error, InputError, OutOfMemoryError, OutputError, version
from ._monitor import Progress
from ._operator import Operator
from ._results import Attempt, DeviceInfo, History, Layout, Part, Profile, Result, Spectrum, Spread
from ._scipy import bicgstab, cg, gmres, minres
from ._solver import Solver, device_info, solve

__version__ = version()

__all__ = [
    "Attempt",
    "Batch",
    "BatchResult",
    "CsrMatrix",
    "DeviceError",
    "DeviceInfo",
    "Error",
    "History",
    "InputError",
    "Layout",
    "Operator",
    "OutOfMemoryError",
    "OutputError",
    "Part",
    "Profile",
    "Progress",
    "Result",
    "Solver",
    "Spectrum",
    "Spread",
    "bicgstab",
    "cg",
    "device_info",
    "gmres",
    "minres",
    "read_matrix",
    "read_vectors",
    "solve",
    "solve_batch",
    "write_vectors",
]


def __getattr__(name: str) -> ModuleType:
    """Imports `cgsolve.torch`, and with it PyTorch, only once it is used."""
    if name == "torch":
        return importlib.import_module(".torch", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
