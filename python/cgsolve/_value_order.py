"""The order of a bare array of values, which holds only until the first matrix is rearranged in place."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._layouts import Layout, own_layout
from ._matrices import any_layout, coo_layout, is_sparse

SAMPLED_INDICES = 512


@dataclass
class Sighting:
    """The matrix's own index arrays, not copies. While they are held, no others can take their addresses."""

    layout: Layout | None


def last_look(a: Any, sighting: Sighting, was_sorted: bool) -> Callable[[object], None]:
    """What to call once `a` is collected: it keeps only index arrays that have changed, or still may."""
    twin = None
    if sighting.layout is not None and hasattr(a, "format") and hasattr(a, "__dict__"):
        # SciPy replaces arrays too. A twin with the same attributes shows that, and lets `a` itself go.
        twin = object.__new__(type(a))
        twin.__dict__ = a.__dict__

    def look(_: object) -> None:
        first, last = sighting.layout, own_layout(twin)
        if first and last and not (was_sorted and last[0].shares_arrays_with(first)):
            sighting.layout = last[0]
        else:
            sighting.layout = None

    return look


class ValueOrder:
    """`layout` is a private copy of a's first one: its own, or if `converted`, that of its COO form."""

    def __init__(self, a: Any, layout: Layout, *, converted: bool) -> None:
        self.layout = layout
        self.shapes = {layout.values_shape, (layout.value_count,), (layout.value_count, 1)}
        self._read = coo_layout if converted else any_layout
        self._sorted = layout.is_sorted()
        self._sorting_keeps_count: bool | None = None
        self._sighting = Sighting(None if converted else any_layout(a)[0])
        try:
            self.matrix: Callable[[], Any] = weakref.ref(a, last_look(a, self._sighting, self._sorted))
        except TypeError:  # such as a list
            self.matrix = lambda: None

    def still_holds(self) -> bool:
        """False if an array of the first length may as well be in another order that the matrix has had."""
        a, seen = self.matrix(), self._sighting.layout
        if a is not None and not is_sparse(a) and self._nonzeros_remain(a):
            return True
        now = seen if a is None else self._read(a)[0]
        if now is None:
            return True
        if now.value_count != self.layout.value_count:
            return not self._may_have_been_sorted()
        if self._sorted and a is not None and seen and now.shares_arrays_with(seen):
            # No library moves sorted entries within their arrays. A sample catches a caller who renumbers them.
            step = len(now.indices[-1]) // SAMPLED_INDICES | 1
            return now.space.gpu is not None or now.equals(self.layout, step)
        return now.equals(self.layout)

    def _nonzeros_remain(self, dense: Any) -> bool:
        """If so, any other set of nonzeros is longer. That spares a search of the whole array."""
        space = self.layout.space
        dense = space.dense(dense)
        with space.selected():
            return tuple(dense.shape) == self.layout.shape and bool((dense[self.layout.indices] != 0).all())

    def _may_have_been_sorted(self) -> bool:
        """Before its number of values changed. COO's duplicates are summed in the same step as it is sorted."""
        if self._sorting_keeps_count is None:
            self._sorting_keeps_count = not self._sorted and (
                self.layout.format != "coo" or len(np.unique(self.layout.positions())) == self.layout.value_count
            )
        return self._sorting_keeps_count
