"""CSR5 products by themselves."""

from __future__ import annotations

from ctypes import byref
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import memory_of, space_of
from ._library import GPU, InputError, Owner, call, library
from ._matrices import Description
from ._options import OperatorOptions, make_options
from ._pattern import Pattern
from ._vectors import Kind, Output, column_count, input_columns

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Products:
    """What an Operator and its transpose have in common: the methods of SciPy's LinearOperator."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    _type_name: str  # dtype.name is slow
    ndim = 2
    __array_ufunc__ = None  # so that NumPy leaves `x @ operator` to us
    _options: Any

    def _queue(self, alpha: float, x: int, beta: float, y: int, memory: int, stream: int | None) -> None:
        """One product, on addresses."""
        raise NotImplementedError

    def transpose(self) -> Products:
        raise NotImplementedError

    def multiply(self, x: Any, *, alpha: float = 1.0, beta: float = 0.0, out: Any = None) -> Any:
        """Returns alpha A x + beta out, in `out` if given. On a GPU it is queued on the current stream."""
        if beta != 0 and out is None:
            raise InputError("beta needs an `out` to multiply")
        kind = Kind(x)
        space, (rows, columns), dtype = kind.space, self.shape, self.dtype
        memory, stream = memory_of(space, self._options.gpu_index), space.stream()
        x = input_columns(space, "x", x, columns, self._type_name)
        output = Output(kind, out, (rows, *x.shape[1:]), self._type_name)
        with output as y:
            if column_count(x) > 1:
                x = space.apart_from(y, x)
            x_at, y_at = space.address(x), space.address(y)
            for step in range(0, column_count(x) * dtype.itemsize, dtype.itemsize):
                self._queue(alpha, x_at + step * columns, beta, y_at + step * rows, memory, stream)
        return output.result()

    def matvec(self, x: Any) -> Any:
        return self.multiply(x)

    def rmatvec(self, x: Any) -> Any:
        """The product with the transpose."""
        return self.transpose().multiply(x)

    def __rmatmul__(self, x: Any) -> Any:
        kind = Kind(x)
        x = kind.space.dense(x)
        return kind.give(self.rmatvec(x.T).T if x.ndim == 2 else self.rmatvec(x))

    matmat = dot = __matmul__ = __call__ = matvec
    rmatmat = rmatvec

    @property
    def T(self) -> Products:
        """The transpose, which follows new values. Its first product makes a transposed copy."""
        return self.transpose()

    H = T


class Operator(Owner, Products):
    """A copy of a matrix of any shape, ready for products. SciPy accepts it as a linear operator."""

    def __init__(self, A: Any, **options: Unpack[OperatorOptions]) -> None:
        matrix = Description(A, every_stored_value=True)
        self.shape = (matrix.sparse.rows, matrix.sparse.columns)
        self._type_name = "float32" if options.get("precision") == "single" else "float64"
        self.dtype = np.dtype(self._type_name)
        self._options = make_options(options, OperatorOptions, matrix.space.gpu)
        matrix.join(self._options)
        super().__init__(
            library.cgsolve_operator_destroy,
            library.cgsolve_operator_create,
            byref(matrix.sparse),
            byref(self._options),
        )
        self._pattern = Pattern(A, matrix)

    def _call(self, function: Any, *arguments: object, memory: int, stream: int | None) -> None:
        with self._lock:
            handle = self._usable()
            if memory == GPU:
                call(library.cgsolve_operator_set_stream, handle, stream)
            call(function, handle, *arguments, memory)

    def _queue(self, alpha: float, x: int, beta: float, y: int, memory: int, stream: int | None) -> None:
        self._call(library.cgsolve_operator_multiply, alpha, x, beta, y, memory=memory, stream=stream)

    def transpose(self) -> Products:
        return Transpose(self)

    def set_values(self, values: Any) -> None:
        """As Solver.set_values."""
        values = self._pattern.arrange(values)
        space = space_of(values)
        memory = memory_of(space, self._options.gpu_index)
        self._call(library.cgsolve_operator_set_values, space.address(values), memory=memory, stream=space.stream())


class Transpose(Products):
    def __init__(self, operator: Operator) -> None:
        self._operator, self._options, self._type_name = operator, operator._options, operator._type_name
        self.shape, self.dtype = (operator.shape[1], operator.shape[0]), operator.dtype

    def _queue(self, alpha: float, x: int, beta: float, y: int, memory: int, stream: int | None) -> None:
        function = library.cgsolve_operator_multiply_transposed
        self._operator._call(function, alpha, x, beta, y, memory=memory, stream=stream)

    def transpose(self) -> Products:
        return self._operator
