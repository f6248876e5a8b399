"""How each framework sees the harness's memory, and hands a result back."""

import contextlib
import ctypes
import importlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from . import _dlpack
from ._errors import Declined, Unavailable
from ._tensors import Tensor, as_bytes
from ._types import TYPES, type_name

_WRITABLE = 0x200
_memory_at = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)


class WrongResult(Exception):
    """What a kernel returned cannot be its output."""


def imported(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise Unavailable(
            f"{sys.executable} cannot import {name} ({error}); install it there, or set "
            "ASSAY_PYTHON to an interpreter that has it"
        ) from None


def _expect(tensor: Tensor, type: object, shape: Sequence[int]) -> None:
    if type != tensor.type or tuple(shape) != tensor.shape:
        raise WrongResult(
            f"returned the wrong {'type' if type != tensor.type else 'shape'}: {type} "
            f"{list(shape)}, where {tensor.name} is {tensor.type} {list(tensor.shape)}"
        )


class Framework(ABC):
    version = ""
    noun: str  # For one of its arrays.

    def held(self, tensor: Tensor) -> Tensor:
        """The tensor as this framework holds it. Raises Declined where it cannot."""
        return tensor

    @abstractmethod
    def view(self, tensor: Tensor, address: int) -> Any: ...

    def alias(self, view: Any) -> Any:
        """Another view of the same memory, so that what one call does to its shape is forgotten."""
        return view

    @abstractmethod
    def is_array(self, value: object) -> bool: ...

    @abstractmethod
    def store(self, result: Any, tensor: Tensor, address: int, view: Any) -> None:
        """Copies a returned array into the output, unless it is that already."""

    def use_threads(self, threads: int) -> None:  # noqa: B027
        pass

    def on_stream(self, stream: int) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def hip_runtime(self) -> dict[str, str] | None:
        """On an AMD GPU: a library that links the framework's runtime, and the architecture."""
        return None


class NumPy(Framework):
    noun = "a NumPy array"

    def __init__(self, device: str = "cpu") -> None:
        self.numpy = imported("numpy")
        self.version = f"NumPy {self.numpy.__version__}"
        more = None
        with contextlib.suppress(ImportError):
            more = importlib.import_module("ml_dtypes")
        self.dtypes = {
            name: self.numpy.dtype(found)
            for name, type in TYPES.items()
            if (found := getattr(self.numpy, type.common_name, getattr(more, type.common_name, 0)))
        }

    def held(self, tensor: Tensor) -> Tensor:
        tensor = as_bytes(tensor)
        if tensor.type not in self.dtypes:
            raise Declined(f"NumPy has no {tensor.type} without the package ml_dtypes")
        return tensor

    def view(self, tensor: Tensor, address: int) -> Any:
        dtype = self.dtypes[tensor.type]
        if tensor.size == 0:
            return self.numpy.empty(tensor.shape, dtype)
        strides = [stride * dtype.itemsize for stride in tensor.strides]
        memory = _memory_at(address, tensor.size, _WRITABLE)
        return self.numpy.ndarray(tensor.shape, dtype, memory, 0, strides)

    def alias(self, view: Any) -> Any:
        return view.view()

    def is_array(self, value: object) -> bool:
        return isinstance(value, self.numpy.ndarray)

    def store(self, result: Any, tensor: Tensor, address: int, view: Any) -> None:
        if result.shape != tensor.shape or result.dtype != view.dtype:
            if result.ctypes.data == address:
                return
            _expect(tensor, type_name(result.dtype) or result.dtype, result.shape)
        view[...] = result


class Torch(Framework):
    noun = "a PyTorch tensor"

    def __init__(self, device: str = "cpu") -> None:
        self.torch = torch = imported("torch")
        self.version = f"PyTorch {torch.__version__}"
        self.device = device
        if device == "cuda" and not torch.cuda.is_available():
            raise Unavailable(f"{self.version} in {sys.executable} finds no GPU")
        gpu = _dlpack.ROCM if torch.version.hip else _dlpack.CUDA
        self.device_type = gpu if device == "cuda" else _dlpack.CPU
        self.dtypes = {
            name: found
            for name, type in TYPES.items()
            if (found := getattr(torch, type.common_name, None))
        }

    def held(self, tensor: Tensor) -> Tensor:
        tensor = as_bytes(tensor)
        if tensor.type not in self.dtypes:
            raise Declined(f"{self.version} has no {tensor.type}")
        return tensor

    def view(self, tensor: Tensor, address: int) -> Any:
        dtype = self.dtypes[tensor.type]
        if tensor.size == 0:
            return self.torch.empty(tensor.shape, dtype=dtype, device=self.device)
        # As bytes, since PyTorch had its 8-bit floats before DLPack did.
        memory = _dlpack.View(address, "u8", (tensor.size,), (1,), self.device_type)
        flat = self.torch.from_dlpack(memory.__dlpack__())
        return flat.view(dtype).as_strided(tensor.shape, tensor.strides)

    def alias(self, view: Any) -> Any:
        return view.detach()

    def is_array(self, value: object) -> bool:
        return isinstance(value, self.torch.Tensor)

    def store(self, result: Any, tensor: Tensor, address: int, view: Any) -> None:
        if result.data_ptr() == address:
            return
        if result.shape != tensor.shape or result.dtype != view.dtype:
            _expect(tensor, type_name(result.dtype) or result.dtype, result.shape)
        view.copy_(result.detach())

    def use_threads(self, threads: int) -> None:
        if threads != self.torch.get_num_threads():
            self.torch.set_num_threads(threads)

    def on_stream(self, stream: int) -> contextlib.AbstractContextManager[Any]:
        context: contextlib.AbstractContextManager[Any]
        context = self.torch.cuda.stream(self.torch.cuda.ExternalStream(stream))
        return context

    def hip_runtime(self) -> dict[str, str] | None:
        if self.device_type != _dlpack.ROCM:
            return None
        isa = self.torch.cuda.get_device_properties(0).gcnArchName.partition(":")[0]
        return {"library": self.torch._C.__file__, "isa": isa}


class DLPack(Framework):
    noun = "an array with __dlpack__"

    def __init__(self, device: str = "cpu") -> None:
        self.device_type = _dlpack.CUDA if device == "cuda" else _dlpack.CPU
        self.copier: NumPy | None = None

    def view(self, tensor: Tensor, address: int) -> Any:
        return _dlpack.View(address, tensor.type, tensor.shape, tensor.strides, self.device_type)

    def is_array(self, value: object) -> bool:
        return hasattr(value, "__dlpack__")

    def store(self, result: Any, tensor: Tensor, address: int, view: Any) -> None:
        if self.device_type != _dlpack.CPU:
            raise WrongResult(f"returned an array; on a GPU, name {tensor.name} and write to it")
        capsule = result.__dlpack__()
        source, found = _dlpack.read(capsule, tensor.name)
        if source == address:
            return
        _expect(tensor, found.type, found.shape)
        self.copier = self.copier or NumPy()
        same_size = {8: "u8", 16: "f16", 32: "s32"}[TYPES[tensor.type].bits]
        target = self.copier.view(replace(tensor, type=same_size), address)
        target[...] = self.copier.view(replace(found, type=same_size), source)


FRAMEWORKS: dict[str, type[NumPy | Torch | DLPack]] = {
    "numpy": NumPy,
    "torch": Torch,
    "dlpack": DLPack,
}
