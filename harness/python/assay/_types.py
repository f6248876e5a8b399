"""Assay's data types, as the frameworks, DLPack and safetensors files spell them."""

from typing import NamedTuple


class Type(NamedTuple):
    bits: int
    dlpack_code: int
    file_tag: str
    common_name: str  # In NumPy, ml_dtypes and PyTorch alike.


TYPES = {
    "f32": Type(32, 2, "F32", "float32"),
    "bf16": Type(16, 4, "BF16", "bfloat16"),
    "f16": Type(16, 2, "F16", "float16"),
    "f8_e4m3": Type(8, 10, "F8_E4M3", "float8_e4m3fn"),
    "f8_e5m2": Type(8, 12, "F8_E5M2", "float8_e5m2"),
    "f8_e4m3_fnuz": Type(8, 11, "F8_E4M3FNUZ", "float8_e4m3fnuz"),
    "f8_e5m2_fnuz": Type(8, 13, "F8_E5M2FNUZ", "float8_e5m2fnuz"),
    "e8m0": Type(8, 14, "F8_E8M0", "float8_e8m0fnu"),
    "s8": Type(8, 0, "I8", "int8"),
    "u8": Type(8, 1, "U8", "uint8"),
    "s32": Type(32, 0, "I32", "int32"),
    "s4": Type(4, 0, "", "int4"),
    "u4": Type(4, 1, "", "uint4"),
    "f4_e2m1": Type(4, 17, "", "float4_e2m1fn"),
}

_BY_COMMON_NAME = {type.common_name: name for name, type in TYPES.items()}


def type_name(dtype: object) -> str | None:
    """Assay's name for a NumPy or PyTorch type, where it has one."""
    return _BY_COMMON_NAME.get(str(dtype).removeprefix("torch."))
