"""What the caller knows beyond A: coordinates, near-null vectors and constraints."""

from collections.abc import Mapping
from typing import Any

from . import _structs
from ._arrays import Space, memory_of, real_array, space_of
from ._library import InputError
from ._vectors import input_vector

HINTS = ("coordinates", "near_null", "constraints")


def array_in(space: Space, name: str, given: Any) -> Any:
    return space.take_over(real_array(space_of(given), name, given))


def coordinate_columns(space: Space, given: Any) -> Any:
    array = array_in(space, "coordinates", given)
    if array.ndim != 2:
        raise InputError(f"coordinates has shape {tuple(array.shape)}, but must have (nodes, 2) or (nodes, 3)")
    return space.packed(array.T, "float64")


def near_null_columns(space: Space, given: Any, rows: int) -> Any:
    array = array_in(space, "near_null", given)
    if array.ndim not in (1, 2) or array.shape[0] != rows:
        remedy = "; transpose it" if array.ndim == 2 and array.shape[1] == rows else ""
        raise InputError(f"near_null has shape {tuple(array.shape)}, but must have ({rows}, vectors){remedy}")
    return space.packed(array.reshape(1, rows) if array.ndim == 1 else array.T, "float64")


def constraint_marks(space: Space, given: Any, rows: int) -> Any:
    marks = input_vector(space, "constraints", array_in(space, "constraints", given), rows)
    with space.selected():
        if not space.equal(marks == 1, marks != 0):
            raise InputError("constraints must mark each constraint with 1 or True, and other rows with 0")
    return space.packed(marks, "uint8")


def lend_hints(options: _structs.Options, given: Mapping[str, Any], space: Space, rows: int) -> list[Any]:
    """Points the options at arrays in `space`, and returns those: keep them until the solver is made."""
    arrays: dict[str, Any] = {}
    if given.get("coordinates") is not None:
        arrays["coordinates"] = coordinate_columns(space, given["coordinates"])
        options.dimensions, options.nodes = arrays["coordinates"].shape
    if given.get("near_null") is not None:
        arrays["near_null"] = near_null_columns(space, given["near_null"], rows)
        options.near_null_count = len(arrays["near_null"])
    if given.get("constraints") is not None:
        arrays["constraints"] = constraint_marks(space, given["constraints"], rows)
    for name, array in arrays.items():
        setattr(options, name, space.address(array))
    options.hint_memory = memory_of(space, options.gpu_index)
    return list(arrays.values())
