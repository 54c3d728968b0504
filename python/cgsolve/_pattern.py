"""Puts new values, from a matrix or a bare array, in the order in which a handle got its first ones."""

from functools import partial
from typing import Any

import numpy as np

from ._arrays import REAL, by_parts, number_array, space_of
from ._layouts import PADDING, Layout, own_layout
from ._library import InputError
from ._matrices import Description, any_layout, checked_matrix, is_sparse
from ._value_order import ValueOrder

REMEDY = "pass the sparse matrix itself to set_values, which matches entries by position"


class Match:
    """For each value of another layout, its slot among the first values. The search runs on the host."""

    def __init__(self, first: Layout, other: Layout) -> None:
        known, wanted = first.positions(), other.positions()
        self.layout = other.copy()
        self._count = len(known)
        self._slots = None
        if np.array_equal(known, wanted):
            return
        order = np.argsort(known, kind="stable")
        # One slot more takes what has no place.
        known, order = np.append(known[order], np.iinfo(np.int64).max), np.append(order, self._count)
        nearest = np.searchsorted(known, wanted)
        found = known[nearest] == wanted
        strays = np.flatnonzero(~found & (wanted != PADDING))
        self._stray_positions = wanted[strays]
        self._strays = other.space.dense(strays)
        self._slots = other.space.dense(np.where(found, order[nearest], self._count))

    def place(self, values: Any) -> Any:
        if self._slots is None:
            return values
        space = space_of(values)
        with space.selected():
            if len(self._strays):
                self._refuse_nonzeros(space.to_host(values[space.take_over(self._strays)]))
            summed = partial(space.sum_into, space.take_over(self._slots), length=self._count + 1)
            return (by_parts(summed, space, values) if space.holds_complex(values) else summed(values))[:-1]

    def _refuse_nonzeros(self, stray_values: Any) -> None:
        outside = np.unique(self._stray_positions[stray_values != 0])
        if len(outside):
            row, column = divmod(int(outside[0]), self.layout.shape[1])
            others = f" (and {len(outside) - 1:,} more)" if len(outside) > 1 else ""
            raise InputError(
                f"the entry at row {row}, column {column}{others} is outside the first matrix's pattern: "
                "set up anew, from a matrix that stores every place that will be needed"
            )


class Pattern:
    """The places of a handle's entries. It is made once the library has accepted `matrix`, which describes `a`."""

    def __init__(self, a: Any, matrix: Description) -> None:
        self._dtype = matrix.dtype
        own = own_layout(a)
        if own and own[0].format == "dia":
            self._layout = layout = matrix.layout.copy()
            with layout.space.selected():
                count = int((matrix.values != 0).sum())
            nonzeros = layout._replace(values_shape=(count,), indices=tuple(each[:count] for each in layout.indices))
            self._orders = [ValueOrder(a, own[0].copy(), converted=False), ValueOrder(a, nonzeros, converted=True)]
        else:
            self._layout = (own[0] if own else matrix.layout).copy()
            self._orders = [ValueOrder(a, self._layout, converted=not own)]
        self._last_match: Match | None = None

    def arrange(self, given: Any) -> Any:
        """Contiguous values in the first type and order, where `given` has its values."""
        if is_sparse(given):
            return self._from_matrix(given)
        array = number_array(space_of(given), "values", given)
        shape = tuple(array.shape)
        orders = [order for order in self._orders if shape in order.shapes]
        if not orders and shape == self._layout.shape:
            return self._from_matrix(array)
        if orders and all(order.still_holds() for order in orders):
            return self._from_array(array, orders)
        first = self._orders[0].matrix()
        if is_sparse(first) and given is getattr(first, "data", None):
            return self._from_matrix(first)
        if orders:
            raise InputError(
                "the first matrix has been rearranged in place (SciPy sorts one during abs(A) or A.sum()), "
                f"so the order of an array of values is in doubt: {REMEDY}"
            )
        raise InputError(f"values has shape {shape}, but must have {self._orders[0].layout.values_shape}; or {REMEDY}")

    def _from_array(self, array: Any, orders: list[ValueOrder]) -> Any:
        readings = [self._place(order.layout, array) for order in orders]
        doubt = False
        if tuple(array.shape) == self._layout.shape:
            try:
                readings.append(self._from_matrix(array))
            except InputError:
                doubt = True
        if doubt or not all(space_of(array).equal(readings[0], other) for other in readings[1:]):
            raise InputError(f"for this matrix, values of shape {tuple(array.shape)} have two meanings: {REMEDY}")
        return readings[0]

    def _from_matrix(self, a: Any) -> Any:
        layout, values = any_layout(checked_matrix(a))
        if layout.shape != self._layout.shape:
            raise InputError(f"the matrix has shape {layout.shape}, but the first one had {self._layout.shape}")
        return self._place(layout, number_array(layout.space, "A", values))

    def _place(self, layout: Layout, values: Any) -> Any:
        space = space_of(values)
        if self._dtype == REAL and space.holds_complex(values):
            raise TypeError("new values must be real numbers, as the first ones were: set up with dtype=complex")
        values = space.packed(values, self._dtype).reshape(-1)
        match = self._last_match
        if layout.equals(self._layout):
            return values
        if not match or not layout.equals(match.layout):
            self._last_match = match = Match(self._layout, layout)
        return match.place(values)
