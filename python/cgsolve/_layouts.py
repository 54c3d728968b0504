"""Where each of a matrix's stored values lies, in any library's format."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import NUMPY, Space, TorchSpace, space_of
from ._foreign import is_instance
from ._library import InputError

PADDING = -1  # the position of a DIA value that lies beyond the matrix's edge
INDEX_NAMES = {
    "csr": ("indptr", "indices"),
    "csc": ("indptr", "indices"),
    "bsr": ("indptr", "indices"),
    "coo": ("row", "col"),
    "dia": ("offsets",),
}


class Layout(NamedTuple):
    format: str  # one of INDEX_NAMES
    shape: tuple[int, ...]
    values_shape: tuple[int, ...]
    space: Space
    indices: tuple[Any, ...]

    @property
    def value_count(self) -> int:
        return math.prod(self.values_shape)

    def copy(self) -> Layout:
        """The indices must be known to be in range, since they may be narrowed."""
        dtype = "int32" if max(self.value_count, *self.shape) < 2**31 else "int64"
        return self._replace(indices=tuple(self.space.copy(array, dtype) for array in self.indices))

    def _outline(self) -> tuple[object, ...]:
        lengths = [array.shape for array in self.indices]
        return self.format, self.shape, self.values_shape, type(self.space), self.space.gpu, lengths

    def equals(self, other: Layout, step: int = 1) -> bool:
        """Compares every `step`th index."""
        return self is other or (
            self._outline() == other._outline()
            and all(self.space.equal(a[::step], b[::step]) for a, b in zip(self.indices, other.indices, strict=True))
        )

    def shares_arrays_with(self, other: Layout) -> bool:
        address = self.space.address
        pairs = zip(self.indices, other.indices, strict=True)
        return self.shape == other.shape and all(
            a is b or (a.shape, address(a)) == (b.shape, address(b)) for a, b in pairs
        )

    def is_sorted(self) -> bool:
        if self.format == "dia":
            return True
        major, minor = self.indices
        with self.space.selected():
            falls = minor[1:] < minor[:-1]
            if self.format == "coo":
                return not ((major[1:] < major[:-1]) | (falls & (major[1:] == major[:-1]))).any()
            falls_at = self.space.empty((len(minor) + 1,), "bool")
            falls_at[1:-1] = falls
            falls_at[self.space.packed(major, "int64")] = False
            return not falls_at.any()

    def positions(self) -> NDArray[np.int64]:
        """row * columns + column for each value, on the host. Checks the indices."""
        rows, columns = self.shape
        indices = [NUMPY.packed(self.space.to_host(array), "int64") for array in self.indices]
        if self.format == "dia":
            require(self.values_shape[:-1] == indices[0].shape, "it needs an offset for each row of its data")
            column = np.arange(self.values_shape[1])
            row = column - indices[0][:, None]
            return np.where((row >= 0) & (row < rows) & (column < columns), row * columns + column, PADDING).ravel()

        major, minor = indices
        height, width = self.values_shape[1:] if self.format == "bsr" else (1, 1)
        require(minor.shape == (self.value_count // (height * width),), "it needs an index for each value")
        if self.format != "coo":
            major = expand_offsets(major, columns if self.format == "csc" else rows // height, len(minor))
        require(major.shape == minor.shape, "it needs an index for each value")
        row, column = (minor, major) if self.format == "csc" else (major, minor)
        for name, index, limit in (("row", row, rows // height), ("column", column, columns // width)):
            require(not len(index) or 0 <= index.min() <= index.max() < limit, f"a {name} index is out of range")
        corners = row * (height * columns) + column * width
        within_block = columns * np.arange(height)[:, None] + np.arange(width)
        return np.ravel(np.add.outer(corners, within_block))


def require(holds: object, fault: str) -> None:
    if not holds:
        raise InputError(f"the matrix is malformed: {fault}")


def expand_offsets(offsets: NDArray[np.int64], lines: int, entries: int) -> NDArray[np.int64]:
    require(offsets.shape == (lines + 1,), f"it needs {lines + 1} offsets")
    lengths = np.diff(offsets)
    require(
        offsets[0] == 0 and offsets[-1] == entries and (lengths >= 0).all(), f"offsets must rise from 0 to {entries}"
    )
    return np.repeat(np.arange(lines), lengths)


def make_layout(form: str, shape: tuple[int, ...], values: Any, *indices: Any) -> tuple[Layout, Any]:
    space = space_of(values)
    values = space.dense(values)
    arrays = tuple(map(space.indices, indices))
    return Layout(form, tuple(shape), tuple(values.shape), space, arrays), values


def own_layout(a: Any) -> tuple[Layout, Any] | None:
    """The layout and the values, in a's own arrays. None if its format has no index arrays."""
    if names := INDEX_NAMES.get(getattr(a, "format", "")):
        return make_layout(a.format, a.shape, a.data, *[getattr(a, name) for name in names])
    if is_instance(a, "torch", "Tensor"):
        space = TorchSpace(a.device)
        if a.layout == space.torch.sparse_csr:
            return make_layout("csr", a.shape, a.values(), a.crow_indices(), a.col_indices())
        if a.layout == space.torch.sparse_csc:
            return make_layout("csc", a.shape, a.values(), a.ccol_indices(), a.row_indices())
        if a.layout == space.torch.sparse_coo:
            # indices() and values() would insist on a coalesced tensor.
            values = a._values().requires_grad_(a.requires_grad)
            return make_layout("coo", a.shape, values, a._indices()[0], a._indices()[-1])
    return None
