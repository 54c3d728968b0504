"""Stand-ins for scipy.sparse.linalg's cg, bicgstab, gmres and minres."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import number_array, space_of
from ._callbacks import ArrayCallback, rows_of
from ._files import CsrMatrix
from ._library import InputError
from ._matrices import Description, Triplets, common_type, is_operator, is_sparse
from ._monitor import Progress
from ._operator import Operator
from ._results import Result
from ._solver import solve
from ._vectors import Kind, input_vector

BREAKDOWN = -10  # as SciPy's bicgstab reports one
GMRES_RESTART = 20
SYMMETRY_TOLERANCE = np.finfo(float).eps ** (1 / 3)


def host_diagonal(a: Any) -> Any:
    diagonal = a.diagonal()
    return space_of(diagonal).to_host(diagonal)


def inverts_diagonal(m: Any, a: Any) -> bool:
    if not hasattr(m, "tocsr") or is_operator(a):
        return False
    if isinstance(a, CsrMatrix):
        a = a.to_scipy()
    elif not is_sparse(a):
        a = number_array(space_of(a), "A", a)
    elif not hasattr(a, "tocsr"):
        return False
    if m.shape != a.shape:
        return False
    m = m.tocsr()
    return bool(m.count_nonzero() == m.shape[0] and (abs(host_diagonal(m) * host_diagonal(a) - 1) < 1e-6).all())


def preconditioning(m: Any, a: Any) -> dict[str, Any]:
    if m is None:
        return {"precond": "none"}
    if isinstance(m, str):
        return {"precond": m}
    return {"precond": "jacobi"} if inverts_diagonal(m, a) else {"M": m}


class System:
    """A call's arguments, as SciPy reads them."""

    def __init__(self, a: Any, b: Any, x0: Any, m: Any) -> None:
        self.a, self.m, self.kind = a, m, Kind(b)
        space = self.kind.space
        b = number_array(space, "b", b)
        self.dtype = common_type(a, b, x0, m)
        self.rows = len(b)
        self.b = input_vector(space, "b", b, self.rows, self.dtype).reshape(-1)
        self.x0 = self._first_guess(x0) if isinstance(x0, str) else x0

    def _first_guess(self, word: str) -> Any:
        if word != "Mb":
            raise InputError(f"x0 is {word!r}, but must be a vector or 'Mb'")
        if isinstance(self.m, str):
            raise NotImplementedError(f"x0='Mb' needs an M that is an operator or a matrix, not {self.m!r}")
        return self.b if self.m is None else self.product_with("M", self.m)(self.b)

    def product_with(self, name: str, given: Any) -> Callable[[Any], Any]:
        given = given if is_operator(given) else Operator(given)
        return ArrayCallback(name, given, rows_of(name, given, self.rows), self.kind, self.dtype).product

    def shift(self, amount: float) -> None:
        """Makes A - amount I of A."""
        if is_operator(self.a):
            product, space = self.product_with("A", self.a), self.kind.space
            self.a = lambda x: product(space.dense(x)) - amount * space.dense(x)
            return
        a = Description(self.a).triplets()
        diagonal = np.arange(min(a.shape))
        added = (np.full(len(diagonal), -amount), diagonal, diagonal)
        data, row, column = map(np.concatenate, zip(a[:3], added, strict=True))
        self.a = Triplets(data, row, column, a.shape)

    def check_symmetry(self, name: str, given: Any) -> None:
        """For Hermitian A, (Av)*(Av) = v*A(Av)."""
        product = self.product_with(name, given)
        v = self.kind.space.dense(np.random.default_rng(0).standard_normal(self.rows))
        w = product(v)
        one_way, other_way = abs(complex((w.conj() * w).sum())), complex((v * product(w)).sum())
        if abs(one_way - other_way) > one_way * SYMMETRY_TOLERANCE:
            raise InputError(f"non-symmetric {'matrix' if name == 'A' else 'preconditioner'}")

    def iterate(self, progress: Progress) -> Any:
        return self.kind.give(self.kind.space.dense(progress.x))

    def solve(self, each_iteration: Callable[[Progress], object] | None, **options: Any) -> Result:
        def monitor(progress: Progress) -> None:
            if each_iteration and progress.iteration > 0:
                each_iteration(progress)

        if each_iteration:
            options.update(monitor=monitor, monitor_x=True)
        return solve(self.a, self.kind.give(self.b), self.x0, **options, **preconditioning(self.m, self.a))

    def solve_with_iterates(self, callback: Callable[[Any], object] | None, **options: Any) -> Result:
        return self.solve(None if callback is None else lambda progress: callback(self.iterate(progress)), **options)


def x_and_info(result: Result) -> tuple[Any, int]:
    return result.x, 0 if result.converged else max(result.iterations, 1)


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callable[[Any], object] | None = None,
) -> tuple[Any, int]:
    """Conjugate gradients. Returns (x, info), where info is 0 only if b - Ax meets the tolerance.

    A and M may be matrices or operators. M may also be the name of a cgsolve preconditioner.
    """
    system = System(A, b, x0, M)
    maxiter = 10 * system.rows if maxiter is None else maxiter
    return x_and_info(system.solve_with_iterates(callback, method="cg", tol=rtol, atol=atol, maxiter=maxiter))


def bicgstab(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callable[[Any], object] | None = None,
) -> tuple[Any, int]:
    """BiCGSTAB, as `cg`. After a breakdown, info is negative."""
    system = System(A, b, x0, M)
    maxiter = 10 * system.rows if maxiter is None else maxiter
    result = system.solve_with_iterates(callback, method="bicgstab", tol=rtol, atol=atol, maxiter=maxiter)
    return (result.x, BREAKDOWN) if result.reason == "breakdown" else x_and_info(result)


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callable[[Any], object] | None = None,
    callback_type: str | None = None,
) -> tuple[Any, int]:
    """Restarted GMRES, as `cg`. `maxiter` counts restart cycles, and is the info of a failure.

    A callback of type "x" gets x after each cycle, and one of type "pr_norm" the relative residual after each
    iteration. The default, "legacy", is as "pr_norm", but makes `maxiter` count iterations.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise InputError(f"unknown callback_type {callback_type!r}: choose from x, pr_norm, legacy")
    if restart is not None and restart < 1:
        raise InputError(f"restart={restart} is out of range")
    system = System(A, b, x0, M)
    cycle = min(restart or GMRES_RESTART, system.rows)
    maxiter = 10 * system.rows if maxiter is None else maxiter
    counts_iterations = callback is not None and callback_type in (None, "legacy")

    def report(progress: Progress) -> None:
        if callback is not None and callback_type != "x":
            callback(progress.relative_residual)
        elif callback is not None and progress.iteration % cycle == 0:
            callback(system.iterate(progress))

    limit = maxiter if counts_iterations else min(maxiter * cycle, sys.maxsize)
    each_iteration = None if callback is None else report
    result = system.solve(each_iteration, method="gmres", tol=rtol, atol=atol, restart=cycle, maxiter=limit)
    if callback is not None and callback_type == "x" and result.iterations % cycle:
        callback(result.x)
    return result.x, 0 if result.converged else max(maxiter, 1)


def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callable[[Any], object] | None = None,
    show: bool = False,
    check: bool = False,
) -> tuple[Any, int]:
    """MINRES for (A - shift I) x = b, as `cg`. `check` tries A and M for symmetry, and `show` prints the outcome."""
    system = System(A, b, x0, M)
    if check:
        system.check_symmetry("A", A)
    if check and M is not None and not isinstance(M, str):
        system.check_symmetry("M", M)
    if shift:
        system.shift(float(shift))
    maxiter = 5 * system.rows if maxiter is None else maxiter
    result = system.solve_with_iterates(callback, method="minres", tol=rtol, maxiter=maxiter)
    if show:
        print(f"minres: {result.reason} in {result.iterations} iterations, |b - Ax| = {result.residual:.4e}")
    return x_and_info(result)
