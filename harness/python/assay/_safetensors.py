"""Arrays to and from a data file, in types that the safetensors package cannot give to NumPy."""

import ctypes
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ._errors import InputError, Unavailable
from ._frameworks import NumPy, Torch, imported
from ._types import TYPES, type_name


class Stored(NamedTuple):
    type: str
    shape: tuple[int, ...]
    data: bytes  # Dense.
    original_type: str


def type_in_file(type: str) -> str:
    """A data file has a byte or more for each 4-bit element."""
    return {"s4": "s8", "u4": "u8", "f4_e2m1": "f32"}.get(type, type)


def is_torch(array: object) -> bool:
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


def stored(name: str, array: Any) -> Stored:
    """Takes a PyTorch tensor on any device, a number, or whatever NumPy can make an array of."""
    if isinstance(array, int):
        return Stored("s32", (), bytes(ctypes.c_int32(array)), "s32")
    if isinstance(array, float):
        return Stored("f32", (), bytes(ctypes.c_float(array)), "f32")
    if not is_torch(array):
        array = imported("numpy").asarray(array)
    found = type_name(array.dtype)
    if found is None:
        raise InputError(f"{name} is {array.dtype}, which Assay does not have; convert it first")
    if is_torch(array):
        dense = array.detach().cpu().resolve_neg().contiguous()
        data = ctypes.string_at(dense.data_ptr(), dense.numel() * dense.element_size())
        return Stored(found, tuple(array.shape), data, found)
    type = type_in_file(found)
    return Stored(type, array.shape, array.astype(TYPES[type].common_name).tobytes(), found)


def write(path: Path, tensors: Mapping[str, Stored]) -> None:
    header, end = {}, 0
    for name, tensor in tensors.items():
        offsets = end, (end := end + len(tensor.data))
        tag = TYPES[tensor.type].file_tag
        header[name] = {"dtype": tag, "shape": tensor.shape, "data_offsets": offsets}
    text = json.dumps(header).encode()
    with path.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        file.writelines(tensor.data for tensor in tensors.values())


def read(path: Path, name: str, framework: NumPy | Torch) -> Any:
    content = memoryview(path.read_bytes())
    start = 8 + int.from_bytes(content[:8], "little")
    entry = json.loads(bytes(content[8:start]))[name]
    data = bytearray(content[start:][slice(*entry["data_offsets"])])
    type = next(key for key, type in TYPES.items() if type.file_tag == entry["dtype"])
    if type not in framework.dtypes:
        raise Unavailable(f"{name} is {type}, which {framework.version} lacks; see ml_dtypes")
    library = framework.torch if isinstance(framework, Torch) else framework.numpy
    if not data:
        return library.empty(entry["shape"], dtype=framework.dtypes[type])
    return library.frombuffer(data, dtype=framework.dtypes[type]).reshape(entry["shape"])
