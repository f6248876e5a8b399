"""assay sweep --backend torch_conv.py"""

import torch

import assay

Axes = tuple[int, ...]


@assay.kernel(op="conv", rank=2, dtype="f32", framework="torch")
def conv(
    src: torch.Tensor,
    wei: torch.Tensor,
    stride: Axes,
    groups: int,
    pad_begin: Axes,
    pad_end: Axes,
) -> torch.Tensor:
    assay.require(pad_begin == pad_end, "only even padding")
    assay.require(wei.numel() > 0, "only with channels")
    padded = [size + 2 * pad for size, pad in zip(src.shape[2:], pad_begin, strict=True)]
    assay.require(padded[0] >= wei.shape[2] and padded[1] >= wei.shape[3], "only with an output")
    return torch.nn.functional.conv2d(src, wei, None, stride, pad_begin, 1, groups)
