"""A batch of small systems, beside PyTorch's dense solver."""

import functools
import importlib
import importlib.util
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse

import cgsolve

from .measuring import Figures, SkippedError, median_seconds

SIDE, TOLERANCE = 16, 1e-8


def diffusion_grids(count: int) -> tuple[Any, Any]:
    """The five-point pattern, and values for each system, whose conductivities are random between 1 and 10."""
    step = scipy.sparse.eye(SIDE + 1, SIDE) - scipy.sparse.eye(SIDE + 1, SIDE, -1)
    across = scipy.sparse.eye(SIDE)
    gradient = scipy.sparse.vstack([scipy.sparse.kron(step, across), scipy.sparse.kron(across, step)]).tocsc()
    pattern = (gradient.T @ gradient).tocsr()
    pattern.eliminate_zeros()
    pattern.sort_indices()
    places = pattern.tocoo()
    shares = gradient[:, places.row].multiply(gradient[:, places.col])  # of each edge in each entry
    conductivities = np.random.default_rng(1).uniform(1, 10, (count, gradient.shape[0]))
    return pattern, np.ascontiguousarray(conductivities @ shares)


def check_solutions(who: str, dense: Any, x: Any, b: Any) -> None:
    worst = float(((b - (dense @ x[..., None])[..., 0]).norm(dim=1) / b.norm(dim=1)).max())
    if not worst <= 1.001 * TOLERANCE:
        raise RuntimeError(f"{who} left a relative residual of {worst:.3g}")


def dense_seconds(torch: Any, dense: Any, b: Any) -> Iterator[float]:
    """With each of PyTorch's libraries, and with the matrices by rows and by columns."""

    def solve(matrices: Any) -> Any:
        x = torch.linalg.solve(matrices, b)
        if x.is_cuda:
            torch.cuda.synchronize()
        return x

    libraries = ["cusolver", *(["magma"] if torch.cuda.has_magma else [])] if b.is_cuda else []
    for library in [*libraries, "default"]:
        torch.backends.cuda.preferred_linalg_library(library)
        for matrices in (dense, dense.mT.contiguous().mT):
            seconds, x = median_seconds(functools.partial(solve, matrices), 3)
            check_solutions("PyTorch", dense, x, b)
            yield seconds


def compare_batches(tiny: bool) -> Figures:
    torch: Any = importlib.util.find_spec("torch") and importlib.import_module("torch")
    on_gpu = torch and torch.cuda.is_available() and cgsolve.device_info().device == "gpu"
    if not (on_gpu or (torch and tiny)):
        raise SkippedError("it needs PyTorch and a GPU")
    count, device = 20 if tiny else 10_000, "cuda" if on_gpu else "cpu"
    pattern, host_values = diffusion_grids(count)
    places, host_b = pattern.tocoo(), np.random.default_rng(2).random((count, SIDE**2))
    values, b, row, column = (
        torch.tensor(each, device=device) for each in (host_values, host_b, places.row, places.col)
    )
    dense = values.new_zeros((count, *pattern.shape))
    dense[:, row.long(), column.long()] = values
    ours, result = median_seconds(lambda: cgsolve.solve_batch(pattern, values, b, tol=TOLERANCE), 11)
    if not result.converged.all():
        raise RuntimeError(f"{(~result.converged).sum()} of our systems didn't converge")
    check_solutions("cgsolve", dense, result.x, b)
    theirs = min(dense_seconds(torch, dense, b))
    del dense
    torch.cuda.empty_cache()  # later sections run other processes on the card
    return Figures(ours * 1e3, theirs * 1e3, "ms")
