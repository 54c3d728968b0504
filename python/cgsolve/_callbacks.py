"""The caller's operator or preconditioner, as a cgsolve_callback."""

import sys
from collections.abc import Callable
from typing import Any

from . import _structs
from ._arrays import COMPLEX, NUMPY, REAL, CupySpace, by_parts, number_array, space_of
from ._foreign import is_foreign, is_instance
from ._library import GPU, HOST, InputError
from ._matrices import Description, is_complex, is_operator
from ._monitor import Application
from ._operator import Operator, Products
from ._options import SolverOptions, gpu_of
from ._vectors import Kind, input_vector


class Callback:
    """A square operator that the solver applies to its own memory."""

    rows: int
    gpu: int | None  # that holds the vectors, if any does

    def apply(self, application: Application) -> None:
        raise NotImplementedError

    def get_ready(self) -> None:
        """Called before a solve."""

    def describe(self, address: int | None, solver_gpu: int, *, symmetric: bool) -> _structs.Callback:
        if self.gpu not in (None, solver_gpu):
            raise InputError(f"an operator works on GPU {self.gpu}, but the solver on GPU {solver_gpu}")
        raw = _structs.Callback()
        raw.rows, raw.apply, raw.symmetric = self.rows, address, symmetric
        raw.memory = HOST if self.gpu is None else GPU
        return raw


class OwnCallback(Callback):
    """Our Operator needs no arrays, and so no copies."""

    def __init__(self, operator: Products, rows: int, device: str) -> None:
        self._operator, self.rows = operator, rows
        self.gpu = None if device == "cpu" else gpu_of(operator._options)

    def apply(self, application: Application) -> None:
        memory = HOST if self.gpu is None else GPU
        self._operator._queue(1.0, application.x, 0.0, application.y, memory, application.stream)


class ArrayCallback(Callback):
    """Gives the caller's function a copy, which it may keep or change.

    An operator that calls itself real gets the two parts of a complex vector one after the other.
    """

    def __init__(self, name: str, operator: Any, rows: int, kind: Kind, dtype: str) -> None:
        self._dtype = dtype
        self._takes = REAL if getattr(operator, "dtype", None) is not None and not is_complex(operator) else dtype
        self._name, self.rows = f"the result of {name}", rows
        self._function: Callable[[Any], Any] = getattr(operator, "matvec", operator)
        self._kind = kind_taken_by(operator, kind)
        self.gpu = self._kind.space.gpu

    def get_ready(self) -> None:
        self._kind.space.synchronize()  # the function's own data, which it will read on another stream

    def product(self, x: Any) -> Any:
        """For an array of any space, and into that space."""
        own = self._kind.space
        return space_of(x).take_over(self._applied(own.take_over(x)))

    def _applied(self, x: Any) -> Any:
        space = self._kind.space
        if self._takes == self._dtype or not space.holds_complex(x):
            return self._checked(x)
        # The function may return one buffer every time.
        return by_parts(lambda part: space.copy(space.take_over(self._checked(part)), COMPLEX), space, x)

    def _checked(self, x: Any) -> Any:
        given = self._function(self._kind.give(self._kind.space.copy(x, self._takes)))
        space = space_of(given)
        y = space.constant(number_array(space, self._name, given))
        if self._dtype == REAL and space.holds_complex(y):
            raise TypeError(f"{self._name} must be an array of real numbers; for complex ones, pass dtype=complex")
        if self._takes == COMPLEX and not space.holds_complex(y):
            raise TypeError(f"{self._name} is real for a complex vector, so it has lost the imaginary part")
        y = input_vector(space, self._name, y, self.rows, self._dtype)
        if is_foreign(given):  # its library could reuse the memory before our stream has read it
            y = space.copy(y, self._dtype)
            space.synchronize()
        return y.reshape(-1)

    def apply(self, application: Application) -> None:
        space = self._kind.space
        with space.on_stream(application.stream):
            y = self._applied(space.at_address(application.x, self.rows, self._dtype))
            space.assign(space.at_address(application.y, self.rows, self._dtype), space.take_over(y))


def kind_taken_by(operator: Any, default: Kind) -> Kind:
    if is_instance(operator, "scipy.sparse.linalg", "LinearOperator"):
        return Kind(NUMPY.empty((0,), "float64"))
    if is_instance(operator, "cupyx.scipy.sparse.linalg", "LinearOperator"):
        return Kind(CupySpace(sys.modules["cupy"].cuda.Device(default.space.gpu)).empty((1,), "float64"))
    return default


def rows_of(name: str, operator: Any, default: int | None) -> int:
    if not hasattr(operator, "shape"):
        if default is None:
            raise TypeError(f"a function has no shape: pass the entries of {name}, a LinearOperator, or like=b")
        return default
    shape = tuple(map(int, operator.shape))
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"{name} has shape {shape}, but must be square; scipy.sparse.linalg.lsqr takes any shape")
    return shape[0]


def callback_for(
    name: str, given: Any, rows: int | None, kind: Kind, dtype: str, device: str, threads: int = 0
) -> Callback:
    """`rows` and `kind` serve an operator that doesn't tell its own. A matrix is set up on `device`."""
    if not is_operator(given):
        try:
            given = Operator(given, dtype=dtype, device=device, threads=threads)
        except (TypeError, InputError) as error:
            raise type(error)(f"{name} is no operator, and as a matrix A it is refused: {error}") from None
    rows = rows_of(name, given, rows)
    if isinstance(given, Products) and given.has_own_kernel and given.dtype == dtype:
        return OwnCallback(given, rows, device)
    return ArrayCallback(name, given, rows, kind, dtype)


def first_gpu(*gpus: int | None) -> int | None:
    return next((gpu for gpu in gpus if gpu is not None), None)


def find_callbacks(
    A: Any, matrix: Description | None, options: SolverOptions, like: Any, dtype: str
) -> dict[str, Callback]:
    """Those that stand for "A" and for "M". A function takes arrays like `like`, or else like A's."""
    callbacks: dict[str, Callback] = {}
    if matrix and options.get("M") is None:
        return callbacks
    kind = Kind(matrix.values if matrix and like is None else like)
    device, gpus = options.get("device", "auto"), [kind.space.gpu]
    if matrix:
        rows, gpus = matrix.sparse.rows, [*gpus, matrix.space.gpu]
    else:
        length = None if like is None else len(kind.space.dense(like))
        callbacks["A"] = a = callback_for("A", A, length, kind, dtype, device)
        rows, gpus = a.rows, [*gpus, a.gpu]
    if (m := options.get("M")) is not None:
        if isinstance(m, str):
            raise TypeError(f"M is an operator or a matrix: name one of our preconditioners with precond={m!r}")
        if device in ("auto", "gpu") and (gpu := first_gpu(*gpus)) is not None:
            device = f"gpu:{gpu}"
        elif device == "auto" and not matrix and not is_operator(m) and Description(m).space.gpu is None:
            device = "cpu"  # beside an operator on the host
        callbacks["M"] = callback_for("M", m, rows, kind, dtype, device, options.get("threads", 0))
    return callbacks
