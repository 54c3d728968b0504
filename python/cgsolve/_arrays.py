"""One interface to the arrays of NumPy, CuPy and PyTorch. The last two are never imported here."""

import ctypes
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np

from ._foreign import CudaMemory, gpu_library, is_foreign, is_instance, is_on_gpu, native
from ._library import GPU, HOST, InputError

REAL, COMPLEX = "float64", "complex128"


class Space:
    """Where an array lives: its library, and its GPU or the host. This class itself is NumPy's."""

    gpu: int | None = None

    def dense(self, array: Any) -> Any:
        """`array`, or a copy of it in this space."""
        return np.asarray(native(array) if is_foreign(array) and not hasattr(array, "__array__") else array)

    def type_name(self, array: Any) -> str:
        return "float64" if array.dtype == np.float64 else str(array.dtype)

    def constant(self, array: Any) -> Any:
        """The array, without its history of gradients."""
        return array

    def holds_reals(self, array: Any) -> bool:
        return array.dtype.kind in "biuf" or np.can_cast(array.dtype, np.float64)  # such as JAX's bfloat16

    def holds_complex(self, array: Any) -> bool:
        return bool(array.dtype.kind == "c")

    def holds_integers(self, array: Any) -> bool:
        return array.dtype.kind in "iu"

    def packed(self, array: Any, dtype: str) -> Any:
        """The array itself if it is contiguous and of that type, or else such a copy."""
        array = np.ascontiguousarray(array, dtype)
        return array if array.flags.aligned else array.copy()

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return np.empty(shape, dtype)

    def writable(self, array: Any) -> bool:
        return bool(array.flags.writeable)

    def nonzero(self, array: Any) -> Any:
        return array.nonzero()

    def address(self, array: Any) -> int:
        return int(array.ctypes.data)

    def at_address(self, address: int, length: int, dtype: str) -> Any:
        """Memory that someone else owns."""
        memory = (ctypes.c_char * (length * np.dtype(dtype).itemsize)).from_address(address)
        return np.frombuffer(memoryview(memory), dtype)

    def apart_from(self, written: Any, read: Any) -> Any:
        """`read`, or a copy if it overlaps `written`. Both hold several columns, one after the other."""
        spans = [
            (self.address(each), math.prod(each.shape) * np.dtype(self.type_name(each)).itemsize)
            for each in (written, read)
        ]
        (first, size), (second, _) = sorted(spans)
        return self.copy(read.T, self.type_name(read)).T if second < first + size else read

    def assign(self, target: Any, source: Any) -> None:
        with self.selected():
            target[...] = source

    def stream(self) -> int | None:
        """The caller's current cudaStream_t. None is the default one."""
        return None

    def on_stream(self, stream: int | None) -> AbstractContextManager[Any]:
        """Within this, that cudaStream_t is the current one."""
        return nullcontext()

    def synchronize(self) -> None:
        """Waits for the current stream."""

    def gpu_count(self) -> int:
        return 0

    def selected(self) -> AbstractContextManager[Any]:
        """Within this, operators work on the space's arrays."""
        return nullcontext()

    def indices(self, given: Any) -> Any:
        array = self.dense(given)
        if not self.holds_integers(array):
            raise TypeError(f"the indices of A must be integers, not {array.dtype}")
        return array

    def to_host(self, array: Any) -> Any:
        return array

    def take_over(self, array: Any) -> Any:
        """As dense(), from any space."""
        source = space_of(array)
        return array if type(source) is type(self) and source.gpu == self.gpu else self.dense(source.to_host(array))

    def copy(self, array: Any, dtype: str) -> Any:
        with self.selected():
            return array.astype(dtype)

    def equal(self, a: Any, b: Any) -> bool:
        """For arrays of one shape."""
        return not np.count_nonzero(a != b)

    def sum_into(self, slots: Any, values: Any, length: int) -> Any:
        """Doubles, each the sum of the values that have its slot."""
        return np.bincount(slots, values, length).astype("float64", copy=False)


class ForeignStream:
    """A cudaStream_t, by the CUDA stream protocol."""

    def __init__(self, stream: int | None) -> None:
        self._stream = stream or 0

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self._stream


class CupySpace(Space):
    def __init__(self, device: Any) -> None:
        self.cupy = sys.modules["cupy"]
        self.device = device
        self.gpu = device.id

    def dense(self, array: Any) -> Any:
        if isinstance(array, self.cupy.ndarray) and array.device.id == self.gpu:
            return array
        if is_instance(array, "torch", "Tensor"):  # its memory doesn't show a pending conjugation
            array = array.resolve_conj().resolve_neg()
        with self.device:
            return self.cupy.asarray(native(array) if is_foreign(array) else array)

    def packed(self, array: Any, dtype: str) -> Any:
        if array.dtype == dtype and array.flags.c_contiguous and array.data.ptr % array.itemsize == 0:
            return array
        with self.device:
            return array.astype(dtype, order="C")

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        with self.device:
            return self.cupy.empty(shape, dtype)

    def writable(self, array: Any) -> bool:
        return True

    def nonzero(self, array: Any) -> Any:
        with self.device:
            return array.nonzero()

    def address(self, array: Any) -> int:
        return int(array.data.ptr)

    def stream(self) -> int | None:
        with self.device:
            return self.cupy.cuda.get_current_stream().ptr or None

    def at_address(self, address: int, length: int, dtype: str) -> Any:
        cuda = self.cupy.cuda
        memory = cuda.UnownedMemory(address, length * np.dtype(dtype).itemsize, None, self.gpu)
        return self.cupy.ndarray((length,), dtype, cuda.MemoryPointer(memory, 0))

    @contextmanager
    def on_stream(self, stream: int | None) -> Iterator[None]:
        cuda = self.cupy.cuda
        with self.selected():
            adopt = getattr(cuda.Stream, "from_external", None)  # CuPy 14 deprecates ExternalStream
            with adopt(ForeignStream(stream)) if adopt else cuda.ExternalStream(stream, self.gpu):
                yield

    def synchronize(self) -> None:
        with self.device:
            self.cupy.cuda.get_current_stream().synchronize()

    def gpu_count(self) -> int:
        return int(self.cupy.cuda.runtime.getDeviceCount())

    def selected(self) -> Any:
        return self.cupy.cuda.Device(self.gpu)

    def to_host(self, array: Any) -> Any:
        with self.device:
            return array.get()

    def equal(self, a: Any, b: Any) -> bool:
        with self.device:
            return bool((a == b).all())

    def sum_into(self, slots: Any, values: Any, length: int) -> Any:
        with self.device:
            return self.cupy.bincount(slots, values, length) if len(slots) else self.cupy.zeros(length)


class TorchSpace(Space):
    def __init__(self, device: Any) -> None:
        if device.type not in ("cpu", "cuda"):
            raise InputError(f"a tensor is on {device}, but must be on the CPU or a CUDA device")
        self.torch = sys.modules["torch"]
        self.device = device
        self.gpu = device.index if device.type == "cuda" else None

    def dense(self, array: Any) -> Any:
        if not isinstance(array, self.torch.Tensor):
            # PyTorch would round a list to its default type.
            array = native(array) if is_foreign(array) else space_of(array).dense(array)
            if isinstance(array, np.ndarray) and not array.flags.writeable:  # PyTorch would warn
                array = array.copy()
            array = self.torch.as_tensor(array, device=self.device)
        if array.layout != self.torch.strided:
            raise TypeError("a sparse tensor stands where a dense one is needed")
        return array.to(self.device)

    def type_name(self, array: Any) -> str:
        return str(array.dtype).removeprefix("torch.")

    def constant(self, array: Any) -> Any:
        return array.detach()

    def holds_reals(self, array: Any) -> bool:
        return not array.is_complex()

    def holds_complex(self, array: Any) -> bool:
        return bool(array.is_complex())

    def holds_integers(self, array: Any) -> bool:
        return "int" in str(array.dtype)

    def packed(self, array: Any, dtype: str) -> Any:
        if array.requires_grad:
            if self.torch.is_grad_enabled():
                raise InputError("this call computes no gradients: use cgsolve.torch.solve, or pass tensor.detach()")
            array = array.detach()
        array = array.to(getattr(self.torch, dtype)).resolve_conj().resolve_neg().contiguous()
        return array.clone() if array.data_ptr() % array.element_size() else array

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return self.torch.empty(shape, dtype=getattr(self.torch, dtype), device=self.device)

    def writable(self, array: Any) -> bool:
        return True

    def nonzero(self, array: Any) -> Any:
        return array.nonzero(as_tuple=True)

    def address(self, array: Any) -> int:
        return int(array.data_ptr())

    def stream(self) -> int | None:
        return None if self.gpu is None else self.torch.cuda.current_stream(self.device).cuda_stream or None

    def at_address(self, address: int, length: int, dtype: str) -> Any:
        if self.gpu is None:
            return self.torch.from_numpy(super().at_address(address, length, dtype))
        memory = CudaMemory(
            {"shape": (length,), "typestr": np.dtype(dtype).str, "data": (address, False), "version": 2}
        )
        return self.torch.as_tensor(memory, device=self.device)

    def assign(self, target: Any, source: Any) -> None:
        target.detach().copy_(source)

    def on_stream(self, stream: int | None) -> Any:
        cuda = self.torch.cuda
        return nullcontext() if self.gpu is None else cuda.stream(cuda.ExternalStream(stream, self.device))

    def synchronize(self) -> None:
        if self.gpu is not None:
            self.torch.cuda.current_stream(self.device).synchronize()

    def gpu_count(self) -> int:
        return int(self.torch.cuda.device_count())

    def indices(self, given: Any) -> Any:
        return super().indices(given).detach()  # a view would keep its sparse tensor alive

    def to_host(self, array: Any) -> Any:
        return array.cpu().resolve_conj().resolve_neg().numpy()

    def copy(self, array: Any, dtype: str) -> Any:
        return array.to(getattr(self.torch, dtype), copy=True)

    def equal(self, a: Any, b: Any) -> bool:
        return bool((a == b).all())  # torch.equal may insist on one type

    def sum_into(self, slots: Any, values: Any, length: int) -> Any:
        return values.new_zeros(length).index_add_(0, slots, values)


NUMPY = Space()


def space_of(array: Any) -> Space:
    if type(array) is np.ndarray:
        return NUMPY
    if is_instance(array, "cupy", "ndarray"):
        return CupySpace(array.device)
    if is_instance(array, "torch", "Tensor"):
        return TorchSpace(array.device)
    if is_foreign(array) and is_on_gpu(array) and gpu_library():
        return space_of(native(array))
    return NUMPY


def memory_of(space: Space, handle_gpu: int | None) -> int:
    """The cgsolve_memory of arrays in `space`, for a handle on that GPU. None leaves the check to the library."""
    if space.gpu is None:
        return HOST
    if handle_gpu not in (None, space.gpu):
        raise InputError(f"an array is on GPU {space.gpu}, but the matrix was set up on GPU {handle_gpu}")
    return GPU


def real_array(space: Space, name: str, given: Any) -> Any:
    array = space.dense(given)
    if not space.holds_reals(array):
        raise TypeError(f"{name} must be an array of real numbers, not {type(given).__name__} of {array.dtype}")
    return array


def number_array(space: Space, name: str, given: Any) -> Any:
    array = space.dense(given)
    if not (space.holds_reals(array) or space.holds_complex(array)):
        kind = type(given).__name__
        raise TypeError(f"{name} must be an array of real numbers or complex ones, not {kind} of {array.dtype}")
    return array


def array_for(dtype: str, space: Space, name: str, given: Any) -> Any:
    """An array that loses no imaginary part on its way to that type."""
    return (number_array if dtype == COMPLEX else real_array)(space, name, given)


def double_type(space: Space, array: Any) -> str:
    return COMPLEX if space.holds_complex(array) else REAL


def by_parts(function: Callable[[Any], Any], space: Space, array: Any) -> Any:
    """Extends a linear function of real arrays to a complex one."""
    with space.selected():
        return function(array.real) + 1j * function(array.imag)
