"""Sparse linear systems on NVIDIA GPUs and on the CPU.

    result = cgsolve.solve(A, b, tol=1e-8)
    result.x, result.converged, result.iterations

A and b may come from SciPy and NumPy, CuPy or PyTorch. Arrays that are on a GPU stay there.
"""

from ._files import CsrMatrix, read_matrix, read_vectors, write_vectors
from ._library import DeviceError, Error, InputError, OutOfMemoryError, OutputError, version
from ._monitor import Progress
from ._operator import Operator
from ._results import Attempt, DeviceInfo, History, Layout, Part, Profile, Result, Spectrum, Spread
from ._scipy import bicgstab, cg
from ._solver import Solver, device_info, solve

__version__ = version()

__all__ = [
    "Attempt",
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
    "read_matrix",
    "read_vectors",
    "solve",
    "write_vectors",
]
