"""A solve that PyTorch can differentiate.

For x = inv(A) b and a gradient g of x, one solve gives y = inv(A') g. That is the gradient of b, and -y[i] x[j] is
that of A[i, j]. For complex values, A' is the conjugate transpose, and x[j] is conjugated too.
"""

# mypy: allow-subclassing-any

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import torch

from ._arrays import COMPLEX, TorchSpace, double_type
from ._callbacks import ArrayCallback
from ._library import Error, InputError
from ._matrices import Description, Triplets, common_type, is_operator
from ._operator import Products
from ._options import SolverOptions
from ._results import Result
from ._solver import SingleUseSolver
from ._team import ALONE
from ._vectors import Kind

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["ConvergenceError", "solve"]

ROUNDING = 4 * torch.finfo(torch.float64).eps  # mirror entries that were summed in another order differ by this


class ConvergenceError(Error, RuntimeError):
    """The solve, or the transposed one for its gradient, didn't converge. `result` tells more."""

    result: Result


def failure(result: Result, *, transposed: bool) -> ConvergenceError:
    """Made here, since a frame that both holds and raises it would keep the solvers in a cycle."""
    error = ConvergenceError(
        f"the {'transposed solve for the gradient' if transposed else 'solve'} ended as {result.reason}, "
        f"with a relative residual of {result.relative_residual:.3g}: {result.advice}"
    )
    error.result = result
    return error


def transpose(a: Triplets) -> Triplets:
    return a._replace(row=a.col, col=a.row)


def transpose_preconditioner(m: Any, b: torch.Tensor) -> Any:
    """M itself if it gives no transposed product."""
    if not is_operator(m):
        return transpose(entries_of(m, None, b.device))
    if isinstance(m, Products):
        return m.T
    if not hasattr(m, "rmatvec"):
        return m
    transposed = m.T if hasattr(m, "T") else (lambda x: m.rmatvec(x.conj()).conj()) if b.is_complex() else m.rmatvec
    kind = Kind(b)
    try:  # every LinearOperator has the method, so only a call tells
        ArrayCallback("M", transposed, len(b), kind, double_type(kind.space, b)).product(b.new_ones(len(b)))
    except NotImplementedError:
        return m
    return transposed


class System:
    """A and its transpose, each set up when first needed."""

    def __init__(self, a: Triplets, options: SolverOptions) -> None:
        self.a, self._options = a, options
        self._solvers: dict[bool, SingleUseSolver] = {}

    @functools.cached_property
    def is_symmetric(self) -> bool:
        return self._mirrors(self.a.data)

    @functools.cached_property
    def is_hermitian(self) -> bool:
        return self._mirrors(self.a.data.conj()) if self.a.data.is_complex() else self.is_symmetric

    def _mirrors(self, images: torch.Tensor) -> bool:
        values, row, column, (rows, _), _ = self.a
        places, order = (row * rows + column).sort(stable=True)
        mirror_places, mirror_order = (column * rows + row).sort(stable=True)
        return bool(
            torch.equal(places, mirror_places)
            and torch.allclose(values[order], images[mirror_order], rtol=ROUNDING, atol=0)
        )

    def solve(self, b: torch.Tensor, x0: Any, *, transposed: bool) -> torch.Tensor:
        """`transposed` takes the conjugate transpose, as the plain one between two conjugations."""
        conjugated = transposed and not self.is_hermitian
        flipped = conjugated and not self.is_symmetric
        if flipped not in self._solvers:
            options = self._options.copy()
            if flipped and options.get("M") is not None:
                options["M"] = transpose_preconditioner(options["M"], b)
            self._solvers[flipped] = SingleUseSolver(ALONE, transpose(self.a) if flipped else self.a, b, options)
        result = self._solvers[flipped].solve(b.conj() if conjugated else b, x0)
        if not result.converged:
            raise failure(result, transposed=transposed)
        # Autograd forbids changing a view in place, and several columns come as one.
        return (result.x.conj_physical() if conjugated else result.x).detach()


class Solve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: torch.Tensor, b: torch.Tensor, x0: Any, system: System, transposed: bool) -> Any:
        x = system.solve(b, x0, transposed=transposed)
        ctx.save_for_backward(values, x, system.a.row, system.a.col)  # so that changes in place are noticed
        ctx.system, ctx.transposed = system, transposed
        return x

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> Any:
        values, x, row, column = ctx.saved_tensors
        try:  # a gradient that PyTorch knows to be zero has no memory until it is cloned
            y = Solve.apply(values, gradient.clone(), None, ctx.system, not ctx.transposed)
        except InputError as error:
            error.args = (f"in the transposed solve, whose b is the gradient of x: {error}",)
            raise
        of_values = None
        if ctx.needs_input_grad[0]:
            left, right = (x, y) if ctx.transposed else (y, x)
            products = left.to(values.device)[row] * right.to(values.device)[column].conj()
            products = products if values.is_complex() else products.real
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
        # Another library's values have become doubles on the way.
        values_type = getattr(torch, str(getattr(A, "dtype", None)), values.dtype)
    elif values.shape == a.data.shape:
        values_type = values.dtype
    else:
        raise InputError(f"values has shape {tuple(values.shape)}, but must have {tuple(a.data.shape)}")
    dtype = torch.promote_types(values_type, b.dtype)
    if common_type(values, b, x0, options.get("M"), options.get("like"), dtype=options.get("dtype")) == COMPLEX:
        dtype = torch.promote_types(dtype, torch.complex64)
    values = values.to(a.row.device, torch.complex128 if values.is_complex() else torch.float64)
    if isinstance(x0, torch.Tensor):
        x0 = x0.detach()  # or the backward pass would go on into the solve that it came from
    # A copy, since A's transpose is set up later, and autograd doesn't see a change through NumPy or `.data`.
    system = System(a._replace(data=values.detach().clone()), options)
    x = Solve.apply(values, b.to(torch.complex128 if dtype.is_complex else torch.float64), x0, system, False)
    return x.to(dtype) if dtype.is_floating_point or dtype.is_complex else x
