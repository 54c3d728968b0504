"""Describes any library's matrix as a cgsolve_sparse, without copying where its arrays will do."""

from typing import Any, NamedTuple

import numpy as np

from . import _structs
from ._arrays import COMPLEX, REAL, Space, TorchSpace, double_type, memory_of, number_array, space_of
from ._foreign import is_instance
from ._layouts import PADDING, Layout, make_layout, own_layout
from ._library import InputError

CSR, COO = 0, 1
VALUE_TYPES = {REAL: 0, COMPLEX: 2}


class Triplets(NamedTuple):
    """A COO matrix under SciPy's names, in any library's arrays."""

    data: Any
    row: Any
    col: Any
    shape: tuple[int, ...]
    format: str = "coo"


def is_sparse(a: Any) -> bool:
    if isinstance(getattr(a, "format", None), str):
        return True
    return is_instance(a, "torch", "Tensor") and a.layout != TorchSpace(a.device).torch.strided


def is_operator(a: Any) -> bool:
    """Whether it gives only products."""
    return not is_sparse(a) and (hasattr(a, "matvec") or callable(a))


def is_complex(given: Any) -> bool:
    """For an array, a matrix or an operator. One that doesn't tell is taken for real."""
    if hasattr(given, "dtype"):
        return given.dtype.kind == "c" if isinstance(given.dtype, np.dtype) else "complex" in str(given.dtype)
    if given is None or is_operator(given):
        return False
    given = getattr(given, "data", None) if is_sparse(given) else given
    space = space_of(given)
    return space.holds_complex(space.dense(given))


def common_type(*given: Any, dtype: Any = None) -> str:
    """In which these are multiplied or solved. `dtype` is the caller's wish."""
    if dtype is not None and (
        dtype.is_complex if is_instance(dtype, "torch", "dtype") else np.dtype(dtype).kind == "c"
    ):
        return COMPLEX
    found = any(map(is_complex, given))
    if found and dtype is not None:
        raise TypeError(f"dtype is {dtype}, but the values are complex")
    return COMPLEX if found else REAL


def checked_matrix(a: Any) -> Any:
    if is_operator(a):
        raise TypeError(f"this needs the entries of A, which a {type(a).__name__} doesn't give")
    if not is_sparse(a):
        a = number_array(space_of(a), "A", a)
    if len(a.shape) != 2:
        raise InputError(f"A has shape {tuple(a.shape)}, but must have two dimensions")
    return a


def coo_layout(a: Any) -> tuple[Layout, Any]:
    """Converts a. From CSC and BSR, this keeps the order of the values."""
    space = space_of(a)
    if not is_sparse(a):
        a = space.dense(a)
        row, column = space.nonzero(a)
        with space.selected():
            return make_layout("coo", a.shape, a[row, column], row, column)
    if not isinstance(space, TorchSpace):
        return any_layout(a.tocoo())
    if a.layout == space.torch.sparse_csc:
        column = space.torch.repeat_interleave(a.ccol_indices().diff())
        return make_layout("coo", a.shape, a.values(), a.row_indices(), column)
    return any_layout(a.to_sparse())


def any_layout(a: Any) -> tuple[Layout, Any]:
    return own_layout(a) or coo_layout(a)


def coo_layout_with_zeros(a: Any) -> tuple[Layout, Any]:
    """Converting a DIA matrix drops the zeros on its diagonals. This puts them after the other values."""
    (diagonals, data), (nonzeros, values) = any_layout(a), coo_layout(a)
    space, positions = diagonals.space, diagonals.positions()
    zeros = positions[(space.to_host(data).ravel() == 0) & (positions != PADDING)]
    added = (np.zeros(len(zeros)), *np.divmod(zeros, a.shape[1]))
    pairs = zip((values, *nonzeros.indices), added, strict=True)
    return make_layout("coo", a.shape, *(space.dense(np.concatenate([space.to_host(old), new])) for old, new in pairs))


def index_array(space: Space, array: Any) -> tuple[Any, bool]:
    """The array, and whether it has 64 bits."""
    wide = str(array.dtype) not in ("int32", "torch.int32")
    return space.packed(array, "int64" if wide else "int32"), wide


class Description:
    """A cgsolve_sparse, and the arrays that it points to. With `every_stored_value`, zeros too get a place.

    The values are complex if they or `dtype` are.
    """

    def __init__(self, a: Any, *, every_stored_value: bool = False, dtype: str = REAL) -> None:
        a = checked_matrix(a)
        layout, values = any_layout(a)
        if layout.format == "dia" and every_stored_value:
            layout, values = coo_layout_with_zeros(a)
        elif layout.format not in ("csr", "coo"):
            layout, values = coo_layout(a)
        self.layout = layout
        self.space = space = layout.space
        self.sparse = sparse = _structs.Sparse()
        sparse.rows, sparse.columns = layout.shape
        sparse.format = CSR if layout.format == "csr" else COO
        values = number_array(space, "A", values)
        self.dtype = double_type(space, values) if dtype == REAL else dtype
        sparse.value_type = VALUE_TYPES[self.dtype]
        # Always doubles, so that values that replace these are never rounded.
        self.values = values = space.packed(values, self.dtype)
        row, sparse.row_type = index_array(space, layout.indices[0])
        column, sparse.column_type = index_array(space, layout.indices[1])
        self.arrays = (row, column, values)
        sparse.nnz = len(values)
        shapes = [tuple(array.shape) for array in self.arrays]
        wanted = [(sparse.rows + 1 if sparse.format == CSR else sparse.nnz,), (sparse.nnz,), (sparse.nnz,)]
        if shapes != wanted:
            raise InputError(f"the row, column and values arrays of A have shapes {shapes}, not {wanted}")
        sparse.row, sparse.column, sparse.values = map(space.address, self.arrays)

    def triplets(self) -> Triplets:
        """The entries in the same order, on the host."""
        row, column = np.divmod(self.layout.positions(), max(self.sparse.columns, 1))
        return Triplets(self.space.to_host(self.values), row, column, self.layout.shape)

    def join(self, options: _structs.Options) -> None:
        """Makes the description and a new handle's options agree on the GPU and the stream."""
        self.sparse.memory = memory_of(self.space, options.gpu_index)
        options.stream = self.space.stream()
