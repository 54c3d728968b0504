"""CSR5 products by themselves."""

from __future__ import annotations

from ctypes import byref
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import COMPLEX, REAL, Space, by_parts, memory_of, number_array, space_of
from ._library import GPU, InputError, Owner, call, library
from ._matrices import Description, common_type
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
    has_own_kernel = True  # so that `_queue` works
    __array_ufunc__ = None  # so that NumPy leaves `x @ operator` to us
    _options: Any

    def _queue(self, alpha: float, x: int, beta: float, y: int, memory: int, stream: int | None) -> None:
        """One product, on addresses."""
        raise NotImplementedError

    def transpose(self) -> Products:
        raise NotImplementedError

    def multiply(self, x: Any, *, alpha: complex = 1.0, beta: complex = 0.0, out: Any = None) -> Any:
        """Returns alpha A x + beta out, in `out` if given. On a GPU it is queued on the current stream."""
        if beta != 0 and out is None:
            raise InputError("beta needs an `out` to multiply")
        kind = Kind(x)
        space, (rows, columns), dtype = kind.space, self.shape, self.dtype
        x, alpha, beta = number_array(space, "x", x), complex(alpha), complex(beta)
        if alpha.imag or beta.imag or not self.has_own_kernel or (dtype.kind != "c" and space.holds_complex(x)):
            return self._combine(kind, self._complex_product(space, x), alpha, beta, out)
        memory, stream = memory_of(space, self._options.gpu_index), space.stream()
        x = input_columns(space, "x", x, columns, self._type_name)
        output = Output(kind, out, (rows, *x.shape[1:]), self._type_name)
        with output as y:
            if column_count(x) > 1:
                x = space.apart_from(y, x)
            x_at, y_at = space.address(x), space.address(y)
            for step in range(0, column_count(x) * dtype.itemsize, dtype.itemsize):
                self._queue(alpha.real, x_at + step * columns, beta.real, y_at + step * rows, memory, stream)
        return output.result()

    def _complex_product(self, space: Space, x: Any) -> Any:
        if self.dtype.kind != "c" and space.holds_complex(x):
            return by_parts(self.multiply, space, x)
        return self.multiply(x)

    @staticmethod
    def _combine(kind: Kind, product: Any, alpha: complex, beta: complex, out: Any) -> Any:
        space = kind.space
        output = Output(kind, out, tuple(product.shape), COMPLEX)
        with output as y, space.selected():
            space.assign(y, alpha * product + beta * y if beta else alpha * product)
        return output.result()

    def conjugate(self) -> Products:
        return Conjugate(self) if self.dtype.kind == "c" else self

    def matvec(self, x: Any) -> Any:
        return self.multiply(x)

    def rmatvec(self, x: Any) -> Any:
        """The product with the conjugate transpose."""
        return self.H.multiply(x)

    def __rmatmul__(self, x: Any) -> Any:
        kind = Kind(x)
        x = kind.space.dense(x)
        return kind.give(self.T.multiply(x.T).T if x.ndim == 2 else self.T.multiply(x))

    matmat = dot = __matmul__ = __call__ = matvec
    rmatmat = rmatvec

    @property
    def T(self) -> Products:
        """The transpose, which follows new values. Its first product makes a transposed copy."""
        return self.transpose()

    @property
    def H(self) -> Products:
        """The conjugate transpose, which shares that copy."""
        return self.transpose().conjugate()


class Operator(Owner, Products):
    """A copy of a matrix of any shape, ready for products. SciPy accepts it as a linear operator."""

    def __init__(self, A: Any, *, dtype: Any = None, **options: Unpack[OperatorOptions]) -> None:
        matrix = Description(A, every_stored_value=True, dtype=common_type(A, dtype=dtype))
        self.shape = (matrix.sparse.rows, matrix.sparse.columns)
        self._type_name = "float32" if options.get("precision") == "single" and matrix.dtype == REAL else matrix.dtype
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


class Conjugate(Products):
    has_own_kernel = False

    def __init__(self, products: Products) -> None:
        self._products, self._options, self._type_name = products, products._options, products._type_name
        self.shape, self.dtype = products.shape, products.dtype

    def _complex_product(self, space: Space, x: Any) -> Any:
        with space.selected():
            return self._products.multiply(x.conj() if space.holds_complex(x) else x).conj()

    def conjugate(self) -> Products:
        return self._products

    def transpose(self) -> Products:
        return Conjugate(self._products.transpose())
