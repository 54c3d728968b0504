"""A caller's vectors on their way to the library and back. Several are the columns of a 2-D array."""

from typing import Any

from ._arrays import Space, array_for, space_of
from ._foreign import is_foreign, is_immutable, maker_of
from ._library import InputError


class Kind:
    """The library and the device of an example array, which it doesn't keep."""

    def __init__(self, example: Any) -> None:
        self.space = space_of(example)
        self._foreign = is_foreign(example)
        self._make = maker_of(example) if self._foreign else None

    def give(self, array: Any) -> Any:
        """An array of the space, as one of this kind."""
        if not self._foreign:
            return array
        if self._make:
            array = self.space.packed(array, self.space.type_name(array))
        self.space.synchronize()  # the other library knows nothing of our stream
        return self._make(array) if self._make else array


def column_count(array: Any) -> int:
    return 1 if array.ndim == 1 else int(array.shape[1])


def by_columns(space: Space, array: Any, dtype: str) -> Any:
    """The array's own memory if it holds column after column of that type, or else such a copy."""
    return space.packed(array, dtype) if column_count(array) == 1 else space.packed(array.T, dtype).T


def input_vector(space: Space, name: str, given: Any, length: int, dtype: str = "float64") -> Any:
    array = array_for(dtype, space, name, given)
    if array.shape != (length,) and array.shape != (length, 1):
        raise InputError(f"{name} has shape {tuple(array.shape)}, but must have ({length},) or ({length}, 1)")
    return space.packed(array, dtype)


def input_columns(space: Space, name: str, given: Any, length: int, dtype: str = "float64") -> Any:
    array = array_for(dtype, space, name, given)
    if array.ndim not in (1, 2) or array.shape[0] != length:
        remedy = "; transpose it" if array.ndim == 2 and array.shape[1] == length else ""
        raise InputError(
            f"{name} has shape {tuple(array.shape)}, but must have ({length},) or ({length}, columns){remedy}"
        )
    return by_columns(space, array, dtype)


def input_shaped(space: Space, name: str, given: Any, shape: tuple[int, ...], dtype: str = "float64") -> Any:
    """One vector may have either of its shapes."""
    if shape[1:] in ((), (1,)):
        return input_vector(space, name, given, shape[0], dtype)
    array = array_for(dtype, space, name, given)
    if array.shape != shape:
        raise InputError(f"{name} has shape {tuple(array.shape)}, but must have {shape}")
    return by_columns(space, array, dtype)


class Output:
    """The library writes `columns`. At the end of the `with` block, the caller's `out` has them, if there is one."""

    def __init__(self, kind: Kind, out: Any, shape: tuple[int, ...], dtype: str = "float64") -> None:
        space = kind.space
        self._kind, self._out = kind, out
        self._copy_to = None
        if out is None:
            self.columns = space.empty(shape, dtype) if len(shape) == 1 else space.empty(shape[::-1], dtype).T
            return
        view = array_for(dtype, space, "out", out)
        self.columns = input_shaped(space, "out", view, shape, dtype)
        if view is not out and is_foreign(out):  # a second copy would lie elsewhere
            own = not is_immutable(out) and space.address(space.dense(out)) == space.address(view)
        else:
            own = view is out
        in_place = space.address(self.columns) == space.address(view)
        if not (
            own and space.writable(view) and space.type_name(view) == dtype and (in_place or column_count(view) > 1)
        ):
            raise InputError(f"out must be a writable, contiguous {dtype} array of the same kind as the input")
        self._view = view
        self._copy_to = None if in_place else view

    def __enter__(self) -> Any:
        return self.columns

    def __exit__(self, *exception: object) -> None:
        if self._copy_to is not None:
            self._kind.space.assign(self._copy_to, self.columns)

    def result(self) -> Any:
        if self._out is None:
            return self._kind.give(self.columns)
        if self._view is not self._out:
            self._kind.space.synchronize()
        return self._out
