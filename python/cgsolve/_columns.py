"""What a solve of several columns reports."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from ctypes import addressof, c_void_p, sizeof
from typing import Any, overload

import numpy as np

from . import _structs
from ._foreign import column_of
from ._library import message
from ._results import Layout, Record, Recorder, Result, make_result, read_layout

FIGURES = [(name, kind) for name, kind in _structs.Result._fields_ if name != "advice"]
RESULT = np.dtype(
    {
        "names": [name for name, _ in FIGURES],
        "formats": [np.dtype(kind) for _, kind in FIGURES],
        "offsets": [getattr(_structs.Result, name).offset for name, _ in FIGURES],
        "itemsize": sizeof(_structs.Result),
    }
)


class Columns(Sequence[Result]):
    """A Result for each column, made when it is asked for."""

    def __init__(self, raw: bytes, records: list[Record], layout: Layout, x: Any) -> None:
        self._raw, self._records, self._layout, self._x = raw, records, layout, x

    def __len__(self) -> int:
        return len(self._records)

    def with_x(self, column: int, x: Any) -> Result:
        raw = _structs.Result.from_buffer_copy(self._raw, column * RESULT.itemsize)
        return make_result(raw, self._records[column], self._layout, x)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | list[Result]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[column] for column in chosen]
        return self.with_x(chosen, column_of(self._x, chosen))


class Collector:
    """Copies each column's record while the solver still has it."""

    def __init__(self, solver: c_void_p, count: int, *, profiled: bool) -> None:
        self._solver = solver
        self._raw = (_structs.Result * count)(_structs.Result())
        self.results_address = addressof(self._raw)
        self._records: list[Any] = [None] * count
        self._record = Recorder(solver, profiled=profiled).record

    def solved(self, column: int) -> None:
        self._records[column] = self._record()

    def result(self, x: Any, indexable_x: Any) -> Result:
        """The hardest column's result, with the largest figures of any, and the times of all."""
        raw = bytes(self._raw)
        table = np.frombuffer(raw, RESULT)
        columns = Columns(raw, self._records, read_layout(self._solver), indexable_x)
        failed = np.flatnonzero(table["reason"])
        hardest = int(failed[0] if len(failed) else table["iterations"].argmax())
        warnings = dict.fromkeys(warning for record in self._records for warning in record[2])
        return dataclasses.replace(
            columns.with_x(hardest, x),
            iterations=int(table["iterations"].max()),
            residual=float(table["residual"].max()),
            relative_residual=float(table["relative_residual"].max()),
            rest_relative_residual=float(table["rest_relative_residual"].max()),
            solve_seconds=float(table["solve_seconds"].sum()),
            warnings=tuple(map(message, warnings)),
            _columns=columns,
        )
