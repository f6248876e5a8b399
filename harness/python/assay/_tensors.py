"""Where a problem's tensors lie in memory, with the axes that a Python kernel sees."""

from dataclasses import dataclass, replace
from typing import Any

from ._errors import Declined
from ._types import TYPES


@dataclass(frozen=True)
class Tensor:
    name: str
    type: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In elements.
    size: int  # In bytes, from the first element to the end of the last.


def group_axis(name: str) -> int:
    """In a convolution's tensor of that name, as a plug-in sees it."""
    return 0 if "wei" in name else 1


def tensor_of(described: dict[str, Any]) -> Tensor:
    """Folds a convolution's group axis into its channels, as data files and PyTorch have them."""
    name, wanted = described["name"], tuple(described["file_shape"])
    shape, strides = list(described["shape"]), list(described["strides"])
    if len(shape) > len(wanted):
        axis = group_axis(name)
        groups, between = shape.pop(axis), strides.pop(axis)
        if shape[axis] == 1:
            strides[axis] = between
        elif groups > 1 and described["size"] > 0 and between != shape[axis] * strides[axis]:
            raise Declined("the groups lie apart in memory, so no view has one axis of channels")
        shape[axis] *= groups
    if tuple(shape) != wanted:
        raise Declined(f"no view of {name} has the shape that it has in a data file")
    return Tensor(name, described["type"], wanted, tuple(strides), described["size"])


def as_bytes(tensor: Tensor) -> Tensor:
    """A 4-bit tensor as u8: two elements to a byte, along the axis whose stride is 1."""
    if TYPES[tensor.type].bits >= 8:
        return tensor
    long_axes = [axis for axis, extent in enumerate(tensor.shape) if extent > 1]
    inner = next((axis for axis in long_axes if tensor.strides[axis] == 1), None)
    if inner is None or any(
        (tensor.shape if axis == inner else tensor.strides)[axis] % 2 for axis in long_axes
    ):
        raise Declined(f"the rows of {tensor.name} are not whole bytes")
    shape, strides = list(tensor.shape), [stride // 2 for stride in tensor.strides]
    shape[inner], strides[inner] = shape[inner] // 2, 1
    return replace(tensor, type="u8", shape=tuple(shape), strides=tuple(strides))
