"""A solve that PyTorch can differentiate.

For x = inv(A) b and a gradient g of x, one solve gives y = inv(A') g. That is the gradient of b, and -y[i] x[j] is
that of A[i, j].
"""

# mypy: allow-subclassing-any

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import torch

from ._arrays import TorchSpace
from ._library import Error, InputError
from ._matrices import Description, Triplets
from ._options import SolverOptions
from ._results import Result
from ._solver import SingleUseSolver
from ._team import ALONE

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["ConvergenceError", "solve"]

ROUNDING = 4 * torch.finfo(torch.float64).eps  # mirror entries that were summed in another order differ by this


class ConvergenceError(Error, RuntimeError):
    """The solve, or the transposed one for its gradient, didn't converge. `result` tells more."""

    result: Result


class System:
    """A and its transpose, each set up when first needed."""

    def __init__(self, a: Triplets, options: SolverOptions) -> None:
        self.a, self._options = a, options
        self._solvers: dict[bool, SingleUseSolver] = {}

    @functools.cached_property
    def is_symmetric(self) -> bool:
        values, row, column, (rows, _), _ = self.a
        places, order = (row * rows + column).sort(stable=True)
        mirror_places, mirror_order = (column * rows + row).sort(stable=True)
        return bool(
            torch.equal(places, mirror_places)
            and torch.allclose(values[order], values[mirror_order], rtol=ROUNDING, atol=0)
        )

    def solve(self, b: torch.Tensor, x0: Any, *, transposed: bool) -> torch.Tensor:
        flipped = transposed and not self.is_symmetric
        if flipped not in self._solvers:
            a = self.a._replace(row=self.a.col, col=self.a.row) if flipped else self.a
            self._solvers[flipped] = SingleUseSolver(ALONE, a, b, self._options)
        result = self._solvers[flipped].solve(b, x0)
        if not result.converged:
            error = ConvergenceError(
                f"the {'transposed solve for the gradient' if transposed else 'solve'} ended as {result.reason}, "
                f"with a relative residual of {result.relative_residual:.3g}: {result.advice}"
            )
            error.result = result
            raise error
        # Autograd forbids changing a view in place, and several columns come as one.
        return result.x.detach()


class Solve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: torch.Tensor, b: torch.Tensor, x0: Any, system: System, transposed: bool) -> Any:
        x = system.solve(b, x0, transposed=transposed)
        ctx.save_for_backward(values, x)
        ctx.system, ctx.transposed = system, transposed
        return x

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> Any:
        values, x = ctx.saved_tensors
        y = Solve.apply(values, gradient, None, ctx.system, not ctx.transposed)
        of_values = None
        if ctx.needs_input_grad[0]:
            left, right = (x, y) if ctx.transposed else (y, x)
            products = left.to(values.device)[ctx.system.a.row] * right.to(values.device)[ctx.system.a.col]
            of_values = -(products.sum(1) if products.ndim == 2 else products)
        return of_values, y, None, None, None


def expand(offsets: torch.Tensor) -> torch.Tensor:
    return torch.repeat_interleave(offsets.long().diff())


def entries_of(a: Any, values: torch.Tensor | None, device: torch.device) -> Triplets:
    """As tensors, through which gradients reach `values` if given, and otherwise `a`."""
    if not isinstance(a, torch.Tensor):
        entries = Description(a).triplets()
        data, row, column = (TorchSpace(device).dense(each) for each in entries[:3])
        return Triplets(data, row, column, entries.shape)
    if a.ndim != 2:
        raise InputError(f"A has shape {tuple(a.shape)}, but must have two dimensions")
    if a.layout == torch.sparse_csr:
        data, row, column = a.values(), expand(a.crow_indices()), a.col_indices()
    elif a.layout == torch.sparse_csc:
        data, row, column = a.values(), a.row_indices(), expand(a.ccol_indices())
    elif a.layout == torch.sparse_coo and values is not None:
        data, (row, column) = a._values(), a._indices()
    elif a.layout == torch.sparse_coo:
        a = a.coalesce()
        data, (row, column) = a.values(), a.indices()
    elif a.layout == torch.strided:  # zeros have gradients too
        row, column = (torch.ones_like(a) if a.requires_grad and values is None else a).nonzero(as_tuple=True)
        data = a[row, column]
    else:
        raise TypeError(f"A must be a CSR, CSC, COO or dense tensor, not {a.layout}")
    return Triplets(data, row.long(), column.long(), tuple(a.shape))


def solve(
    A: Any, b: torch.Tensor, x0: Any = None, *, values: torch.Tensor | None = None, **options: Unpack[SolverOptions]
) -> torch.Tensor:
    """Returns x with Ax = b, differentiable in b and in A's values. b has shape (n,) or (n, columns).

    With `values`, which are in the order of A's stored ones, A gives only the pattern. The options are those of
    `cgsolve.solve`, and hold for the transposed solve too. Raises ConvergenceError if either solve fails.
    """
    if not isinstance(b, torch.Tensor) or not isinstance(values, torch.Tensor | None):
        raise TypeError("b, and any values, must be tensors")
    if options.get("comm") is not None:
        raise InputError("gradients can't be shared out among ranks; use one process")
    a = entries_of(A, values, b.device)
    if values is None:
        values = a.data
    elif values.shape != a.data.shape:
        raise InputError(f"values has shape {tuple(values.shape)}, but must have {tuple(a.data.shape)}")
    dtype = torch.promote_types(values.dtype, b.dtype)
    if dtype.is_complex:
        raise TypeError(f"A and b must hold real numbers, not {dtype}")
    values = values.to(a.row.device, torch.float64)
    x = Solve.apply(values, b.double(), x0, System(a._replace(data=values.detach()), options), False)
    return x.to(dtype) if dtype.is_floating_point else x
