"""DLPack's exchange of tensors, through ctypes: https://dmlc.github.io/dlpack/latest/."""

import ctypes
from dataclasses import dataclass
from typing import Any

from ._tensors import Tensor
from ._types import TYPES

CPU, CUDA, ROCM = 1, 2, 10


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class _Managed(ctypes.Structure):
    _fields_ = (("tensor", _Tensor), ("context", ctypes.c_void_p), ("deleter", ctypes.c_void_p))


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


_libc = ctypes.CDLL(None)
_calloc = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t)(("calloc", _libc))
_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
_open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

# A capsule keeps the pointer to its name, not a copy.
_NAME, _VERSIONED_NAME = b"dltensor", b"dltensor_versioned"


@dataclass(frozen=True)
class View:
    """The harness's memory, for any `from_dlpack`. The fields also serve a call through ctypes."""

    address: int
    dtype: str  # Assay's name for it.
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In elements.
    device_type: int

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device_type, 0

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("the harness's tensors are never copied")
        versioned = max_version is not None and max_version[0] >= 1
        header = _Versioned if versioned else _Managed

        # One block holds all, so that the consumer's deleter is free(), and needs no interpreter.
        rank, start = len(self.shape), ctypes.sizeof(header)
        block = _calloc(1, start + 16 * rank)
        sizes = (ctypes.c_int64 * (2 * rank)).from_address(block + start)
        sizes[:] = [*self.shape, *self.strides]
        managed = header.from_address(block)
        managed.deleter = ctypes.cast(_libc.free, ctypes.c_void_p)
        if versioned:
            managed.version[:] = (1, 1)
        type, pointer = TYPES[self.dtype], ctypes.POINTER(ctypes.c_int64)
        managed.tensor = _Tensor(
            data=self.address,
            device_type=self.device_type,
            rank=rank,
            code=type.dlpack_code,
            bits=type.bits,
            lanes=1,
            shape=ctypes.cast(block + start, pointer),
            strides=ctypes.cast(block + start + 8 * rank, pointer),
        )
        return _new_capsule(block, _VERSIONED_NAME if versioned else _NAME, None)


def read(capsule: Any, name: str) -> tuple[int, Tensor]:
    """The address and layout of a tensor on the host, which last as long as the capsule."""
    found = _Managed.from_address(_open_capsule(capsule, _NAME)).tensor
    if found.device_type != CPU:
        raise TypeError(f"the {name} that the kernel returned is not on the CPU")
    types = {(type.dlpack_code, type.bits): key for key, type in TYPES.items()}
    shape = tuple(found.shape[: found.rank])
    dense = [1] * len(shape)
    for axis in reversed(range(len(shape) - 1)):
        dense[axis] = dense[axis + 1] * shape[axis + 1]
    strides = tuple(found.strides[: found.rank] if found.strides else dense)
    span = 1 + sum((extent - 1) * stride for extent, stride in zip(shape, strides, strict=True))
    type = types.get((found.code, found.bits), f"a type of {found.bits} bits")
    size = 0 if 0 in shape else span * found.bits // 8
    return (found.data or 0) + found.byte_offset, Tensor(name, type, shape, strides, size)
