"""Arrays of other libraries than NumPy, CuPy and PyTorch, which come through DLPack or the CUDA array interface."""

import functools
import importlib
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

DLPACK_ON_GPU = (2, 13)  # kDLCUDA and kDLCUDAManaged


def is_instance(array: Any, module: str, kind: str) -> bool:
    return isinstance(array, getattr(sys.modules.get(module), kind, ()))


def is_foreign(array: Any) -> bool:
    if isinstance(array, np.ndarray) or is_instance(array, "cupy", "ndarray") or is_instance(array, "torch", "Tensor"):
        return False
    # A JAX tracer has `__dlpack__` but no device. Left to NumPy, it explains its own refusal.
    return hasattr(array, "__dlpack_device__") or hasattr(array, "__cuda_array_interface__")


def is_immutable(array: Any) -> bool:
    if is_instance(array, "jax", "Array"):
        return True
    return hasattr(array, "__cuda_array_interface__") and bool(array.__cuda_array_interface__["data"][1])


def is_on_gpu(array: Any) -> bool:
    return not hasattr(array, "__dlpack__") or array.__dlpack_device__()[0] in DLPACK_ON_GPU


@functools.cache
def gpu_library() -> Any:
    """CuPy or PyTorch, to hold and convert arrays on a GPU. None without either."""
    for name in sorted(("cupy", "torch"), key=lambda name: name not in sys.modules):
        try:
            module = importlib.import_module(name)
        except ImportError:
            continue
        if module.cuda.is_available():
            return module
    return None


def cupy_view(cupy: Any, array: Any) -> Any:
    if not hasattr(array, "__dlpack__"):
        return cupy.asarray(array)
    with cupy.cuda.Device(array.__dlpack_device__()[1]):
        return cupy.from_dlpack(array)


def torch_view(torch: Any, array: Any) -> Any:
    if hasattr(array, "__dlpack__"):
        return torch.from_dlpack(array)
    # PyTorch ignores the interface's stream, and refuses its read-only flag.
    interface = array.__cuda_array_interface__
    tensor = torch.as_tensor(CudaMemory({**interface, "data": (interface["data"][0], False)}, array))
    if interface.get("stream") is not None:
        torch.cuda.synchronize(tensor.device)
    return tensor


class CudaMemory:
    """Describes memory on a GPU, and keeps its owner alive."""

    def __init__(self, interface: dict[str, Any], owner: object = None) -> None:
        self.__cuda_array_interface__ = interface
        self._owner = owner


def native(array: Any) -> Any:
    """A foreign array as one of NumPy, CuPy or PyTorch, on the same memory where that is possible."""
    on_gpu = is_on_gpu(array)
    if on_gpu and (module := gpu_library()):
        return (cupy_view if module.__name__ == "cupy" else torch_view)(module, array)
    if hasattr(array, "__array__"):
        return np.asarray(array)
    if on_gpu:
        raise TypeError(f"a {type(array).__name__} on a GPU needs CuPy or PyTorch to be installed")
    return np.from_dlpack(array)


def jax_doubles() -> AbstractContextManager[Any]:
    """Outside this, JAX may round doubles to floats."""
    jax = sys.modules["jax"]
    owner = jax if hasattr(jax, "enable_x64") else importlib.import_module("jax.experimental")
    context: AbstractContextManager[Any] = owner.enable_x64(True)
    return context


def to_jax(device: Any, array: Any) -> Any:
    jax = sys.modules["jax"]
    with jax_doubles():
        return jax.device_put(array, device) if isinstance(array, np.ndarray) else jax.numpy.from_dlpack(array)


def column_of(array: Any, column: int) -> Any:
    with jax_doubles() if is_instance(array, "jax", "Array") else nullcontext():
        return array[:, column]


def maker_of(example: Any) -> Callable[[Any], Any] | None:
    """What turns a contiguous native array into one of the example's library, if that has a way."""
    if is_instance(example, "jax", "Array"):
        return functools.partial(to_jax, next(iter(example.devices())))
    if hasattr(example, "__array_namespace__"):
        return getattr(example.__array_namespace__(), "from_dlpack", None)
    return None
