"""CSR5 products by themselves."""

from __future__ import annotations

from ctypes import byref
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Space, input_vector, memory_of, output_vector, space_of
from ._library import InputError, Owner, call, library
from ._matrices import Description
from ._options import OperatorOptions, make_options
from ._pattern import Pattern

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Operator(Owner):
    """A copy of a matrix of any shape, ready for products. SciPy accepts it as a linear operator."""

    def __init__(self, A: Any, **options: Unpack[OperatorOptions]) -> None:
        matrix = Description(A, every_stored_value=True)
        self.shape: tuple[int, int] = (matrix.sparse.rows, matrix.sparse.columns)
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

    def _call(self, space: Space, function: Any, *arguments: object) -> None:
        memory, stream = memory_of(space, self._options.gpu_index), space.stream()
        with self._lock:
            handle = self._usable()
            if space.gpu is not None:
                call(library.cgsolve_operator_set_stream, handle, stream)
            call(function, handle, *arguments, memory)

    def multiply(self, x: Any, *, alpha: float = 1.0, beta: float = 0.0, out: Any = None) -> Any:
        """Returns alpha A x + beta out, in `out` if given. On a GPU it is queued on the current stream."""
        if beta != 0 and out is None:
            raise InputError("beta needs an `out` to multiply")
        space = space_of(x)
        x = input_vector(space, "x", x, self.shape[1], self._type_name)
        y = output_vector(space, out, (self.shape[0], *x.shape[1:]), self._type_name)
        self._call(space, library.cgsolve_operator_multiply, alpha, space.address(x), beta, space.address(y))
        return y

    def matvec(self, x: Any) -> Any:
        return self.multiply(x)

    __matmul__ = matvec

    def set_values(self, values: Any) -> None:
        """As Solver.set_values."""
        values = self._pattern.arrange(values)
        space = space_of(values)
        self._call(space, library.cgsolve_operator_set_values, space.address(values))
