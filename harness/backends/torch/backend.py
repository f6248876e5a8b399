"""Backends `torch` and `torch-gpu`: PyTorch's own operators, called as a model would call them."""

import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import assay

DEVICE: Any = os.environ.get("ASSAY_TORCH_DEVICE", "cpu")


def cap_instructions(isa: str) -> None:
    """PyTorch's three libraries each read a variable as they load. SSE4 is two of them's lowest."""
    level = 0 if isa == "portable" else 1 if isa.startswith("avx2") else 2
    os.environ["ATEN_CPU_CAPABILITY"] = ("default", "avx2", "avx512")[level]
    os.environ["ONEDNN_MAX_CPU_ISA"] = isa.upper() if level else "SSE41"
    os.environ["MKL_ENABLE_INSTRUCTIONS"] = {
        "portable": "SSE4_2",
        "avx2": "AVX2",
        "avx2_vnni": "AVX2_E1",
        "avx2_vnni_2": "AVX2_E1",
        "avx512_core": "AVX512",
        "avx512_core_vnni": "AVX512_E1",
        "avx512_core_bf16": "AVX512_E2",
        "avx512_core_fp16": "AVX512_E3",
        "avx512_core_amx": "AVX512_E4",
    }.get(isa, "AVX512_E5")


if DEVICE == "cpu" and os.uname().machine == "x86_64":
    cap_instructions(os.environ["ASSAY_ISA"])

import torch  # noqa: E402
from torch import Tensor  # noqa: E402
from torch.nn import functional  # noqa: E402

warnings.filterwarnings("ignore", ".*deprecated")

Axes = tuple[int, ...]
Steps = Sequence[assay.Step]
FLOATS = ["f32", "bf16", "f16"]
CONVOLUTIONS = ["conv", "deconv"]

# A bias of another type, or a post-op, is a later operator, which sees the rounded sum.
UNFUSED = {"rounds_before_epilogue": True}

STEPS: dict[str, Callable[[Tensor, assay.Step], Tensor]] = {
    "relu": lambda x, _: x.relu(),
    "abs": lambda x, _: x.abs(),
    "tanh": lambda x, _: x.tanh(),
    "sigmoid": lambda x, _: x.sigmoid(),
    "swish": lambda x, _: functional.silu(x),
    "hardswish": lambda x, _: functional.hardswish(x),
    "gelu_erf": lambda x, _: functional.gelu(x),
    "gelu_tanh": lambda x, _: functional.gelu(x, approximate="tanh"),
    "leaky_relu": lambda x, step: functional.leaky_relu(x, step.a),
    "elu": lambda x, step: functional.elu(x, step.a),
    "clip": lambda x, step: x.clamp(step.a, step.b),
    "linear": lambda x, step: x * step.a + step.b,
    "sum": lambda x, step: x.add(step.operand, alpha=step.a),
    "add": lambda x, step: x + step.operand,
    "sub": lambda x, step: x - step.operand,
    "mul": lambda x, step: x * step.operand,
    "max": lambda x, step: x.maximum(step.operand),
    "min": lambda x, step: x.minimum(step.operand),
    "div": lambda x, step: x / step.operand,
    "exp": lambda x, _: x.exp(),
    "log": lambda x, _: x.log(),
    "sqrt": lambda x, _: x.sqrt(),
    "square": lambda x, _: x.square(),
    "round": lambda x, _: x.round(),
    "mish": lambda x, _: functional.mish(x),
}


def kernel(**keywords: Any) -> Callable[[Callable[..., None]], assay.Kernel[..., None]]:
    return assay.kernel(framework="torch", device=DEVICE, **keywords)


def permit(compute: str, deterministic: bool) -> None:
    """By default, PyTorch lets cuDNN and cuBLAS round more than a problem allows."""
    if DEVICE == "cuda":
        matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
        matmul.allow_tf32 = cudnn.allow_tf32 = compute == "tf32"
        matmul.allow_bf16_reduced_precision_reduction = False
        matmul.allow_fp16_reduced_precision_reduction = False
        cudnn.deterministic = deterministic


def fuses(bias: Tensor | None, result: Tensor, post_ops: Steps) -> bool:
    """Whether the operator can take the bias itself, and so finish the result."""
    return not post_ops and (bias is None or bias.dtype == result.dtype)


def finish(sums: Tensor, out: Tensor, bias: Tensor | None, post_ops: Steps, axis: int = 1) -> None:
    """The rest is done in f32, as torch.compile would. `axis` is the channels'."""

    def beside(tensor: Tensor) -> Tensor:
        trailing = (1,) * (out.ndim - 1 - axis)
        return (tensor.view(len(tensor), *trailing) if tensor.ndim == 1 else tensor).float()

    if bias is not None:
        sums = sums.float() + beside(bias)
    for step in post_ops:
        assay.require(step.kind in STEPS, "PyTorch has no operator for a post-op")
        operand = out if step.kind == "sum" else step.operand
        given = step if operand is None else step._replace(operand=beside(operand))
        sums = STEPS[step.kind](sums.float(), given)
    out.copy_(sums)


class Window:
    """A convolution's arguments. Uneven padding is `pad` first, as for padding="same"."""

    def __init__(
        self, op: str, wei: Tensor, dst: Tensor, begin: Axes, end: Axes, extra: Axes | None
    ) -> None:
        assay.require(wei.numel() > 0, "PyTorch needs channels on both sides")
        assay.require(0 not in dst.shape[2:], "PyTorch needs an output position on each axis")
        assay.require(op == "conv" or begin == end, "PyTorch crops a deconvolution evenly")
        self.transposed = op == "deconv"
        self.padding = list(map(min, begin, end))
        self.output_padding = extra or (0,) * len(begin)
        self.uneven = [
            side[axis] - self.padding[axis]
            for axis in reversed(range(len(begin)))
            for side in (begin, end)
        ]

    def padded(self, src: Tensor) -> Tensor:
        return functional.pad(src, self.uneven) if any(self.uneven) else src

    def cropped(self, src: Tensor) -> Tensor:
        return functional.pad(src, [-pad for pad in self.uneven]) if any(self.uneven) else src

    def arguments(self, stride: Axes, dilation: Axes, groups: int) -> tuple[Any, ...]:
        limits = map(max, stride, dilation)
        assay.require(
            all(extra < limit for extra, limit in zip(self.output_padding, limits, strict=True)),
            "PyTorch needs output_padding below the stride or the dilation",
        )
        return stride, self.padding, dilation, self.transposed, self.output_padding, groups


@kernel(op=CONVOLUTIONS, dtype=FLOATS, contract=UNFUSED)
def convolution(
    op: str,
    src: Tensor,
    wei: Tensor,
    dst: Tensor,
    bias: Tensor | None,
    post_ops: Steps,
    stride: Axes,
    dilation: Axes,
    groups: int,
    pad_begin: Axes,
    pad_end: Axes,
    output_padding: Axes | None,
    compute: str,
    deterministic: bool,
) -> None:
    permit(compute, deterministic)
    window = Window(op, wei, dst, pad_begin, pad_end, output_padding)
    inside, after = (bias, None) if fuses(bias, dst, post_ops) else (None, bias)
    arguments = window.arguments(stride, dilation, groups)
    finish(torch.convolution(window.padded(src), wei, inside, *arguments), dst, after, post_ops)


@kernel(op=CONVOLUTIONS, dir=["bwd_data", "bwd_weights"], dtype=FLOATS, contract=UNFUSED)
def convolution_backward(
    op: str,
    diff_dst: Tensor,
    src: Tensor | None,
    wei: Tensor | None,
    diff_src: Any,
    diff_wei: Any,
    diff_bias: Tensor | None,
    bias: Tensor | None,
    post_ops: Steps,
    stride: Axes,
    dilation: Axes,
    groups: int,
    pad_begin: Axes,
    pad_end: Axes,
    output_padding: Axes | None,
    compute: str,
    deterministic: bool,
) -> None:
    permit(compute, deterministic)
    # Of the tensor whose gradient is wanted, only the shape and the layout are read.
    activations, weights = diff_src if src is None else src, diff_wei if wei is None else wei
    window = Window(op, weights, diff_dst, pad_begin, pad_end, output_padding)
    own_bias = diff_bias is not None and diff_bias.dtype == diff_dst.dtype
    of_src, of_wei, of_bias = torch.ops.aten.convolution_backward(
        diff_dst,
        window.padded(activations),
        weights,
        [diff_dst.shape[1]],
        *window.arguments(stride, dilation, groups),
        [src is None, wei is None, own_bias],
    )
    if src is None:
        finish(window.cropped(of_src), diff_src, bias, post_ops)
    else:
        finish(of_wei, diff_wei, None, post_ops)
    if diff_bias is not None:
        others = [0, *range(2, diff_dst.ndim)]
        store_bias(diff_bias, of_bias if own_bias else diff_dst.sum(others, dtype=torch.float32))


def store_bias(diff_bias: Tensor, sums: Tensor) -> None:
    floats = torch.float32, torch.bfloat16, torch.float16
    assay.require(diff_bias.dtype in floats, "PyTorch's gradients are f32, bf16 or f16")
    diff_bias.copy_(sums)


@kernel(op="ip", dtype=FLOATS, contract=UNFUSED)
def linear(
    src: Tensor, wei: Tensor, dst: Tensor, bias: Tensor | None, post_ops: Steps, compute: str
) -> None:
    permit(compute, True)
    inside, after = (bias, None) if fuses(bias, dst, post_ops) else (None, bias)
    finish(functional.linear(src.flatten(1), wei.flatten(1), inside), dst, after, post_ops)


@kernel(op="ip", dir=["bwd_data", "bwd_weights"], dtype=FLOATS, contract=UNFUSED)
def linear_backward(
    diff_dst: Tensor,
    src: Any,
    wei: Tensor | None,
    diff_src: Any,
    diff_wei: Any,
    diff_bias: Tensor | None,
    bias: Tensor | None,
    post_ops: Steps,
    compute: str,
) -> None:
    permit(compute, True)
    if wei is not None:
        finish(diff_dst.mm(wei.flatten(1)).view(diff_src.shape), diff_src, bias, post_ops)
    else:
        finish(diff_dst.t().mm(src.flatten(1)).view(diff_wei.shape), diff_wei, None, post_ops)
    if diff_bias is not None:
        store_bias(diff_bias, diff_dst.sum(0, dtype=torch.float32))


@kernel(op="gemm", dtype=FLOATS, contract=UNFUSED)
def matmul(
    src: Tensor,
    wei: Tensor,
    dst: Tensor,
    bias: Tensor | None,
    post_ops: Steps,
    batch: int,
    stride_c: int,
    alpha: float,
    beta: float,
    compute: str,
) -> None:
    permit(compute, True)
    src, wei = src.expand(batch, -1, -1), wei.expand(batch, -1, -1)
    fused = fuses(bias, dst, post_ops) and (bias is None or beta == 0)
    added, factor = (bias, 1.0) if fused and bias is not None else (None, beta)
    if batch == 1:
        operator, out, src, wei = torch.addmm, dst[0], src[0], wei[0]
    else:
        operator, out = (torch.addbmm, dst[0]) if stride_c == 0 else (torch.baddbmm, dst)
    given = out if added is None else added
    sums = operator(given, src, wei, alpha=alpha, beta=factor, out=out if fused else None)
    if not fused:
        finish(sums, dst, bias, post_ops, axis=2)


def require_gpu_sizes(multiple: int, wei: Tensor) -> None:
    whole = all(size > 0 and size % multiple == 0 for size in wei.shape[1:])
    assay.require(DEVICE == "cpu" or whole, f"on a GPU, n and k are multiples of {multiple}")


@kernel(op="gemm", dtype="s8:s8:s32")
def int_mm(src: Tensor, wei: Tensor, dst: Tensor) -> None:
    require_gpu_sizes(8, wei)
    assay.require(DEVICE == "cpu" or src.shape[1] > 16, "on a GPU, m is over 16")
    dst[0] = torch._int_mm(src[0], wei[0])


F8 = ["f8_e4m3", "f8_e5m2"] if not torch.version.hip else ["f8_e4m3_fnuz", "f8_e5m2_fnuz"]


@kernel(op="gemm", dtype=[f"{a}:{b}:{c}" for a in F8 for b in F8 for c in FLOATS], contract=UNFUSED)
def scaled_mm(
    src: Tensor,
    wei: Tensor,
    dst: Tensor,
    bias: Tensor | None,
    post_ops: Steps,
    src_scale: Tensor | None,
    wei_scale: Tensor | None,
) -> None:
    require_gpu_sizes(16, wei)
    if DEVICE == "cuda":
        assay.require(src.stride(2) == 1 == wei.stride(1), "on a GPU, k is innermost in both")
        assay.require("e4m3" in f"{src.dtype}{wei.dtype}", "on a GPU, one factor is e4m3")
    scales = [torch.ones(1, device=DEVICE) if s is None else s for s in (src_scale, wei_scale)]
    assay.require(all(scale.numel() == 1 for scale in scales), "only one scale for each factor")
    sums = torch._scaled_mm(src[0], wei[0], scales[0], scales[1], out_dtype=dst.dtype)
    finish(sums, dst, bias, post_ops, axis=2)


if DEVICE == "cpu":

    @kernel(op="qlinearconv", dtype="u8:s8:u8")
    def quantized_convolution(
        src: Tensor,
        wei: Tensor,
        dst: Tensor,
        bias: Tensor | None,
        src_scale: Tensor,
        wei_scale: Tensor,
        dst_scale: Tensor,
        src_zero_point: Tensor,
        wei_zero_point: Tensor,
        dst_zero_point: Tensor,
        stride: Axes,
        dilation: Axes,
        groups: int,
        pad_begin: Axes,
        pad_end: Axes,
    ) -> None:
        """A module would pack its weights once; here that is part of each call."""
        assay.require(pad_begin == pad_end, "PyTorch pads a quantised convolution evenly")
        Window("conv", wei, dst, pad_begin, pad_end, None)
        channels, name = len(wei), f"conv{len(stride)}d"
        scales = wei_scale.double().expand(channels).contiguous()
        zero_points = wei_zero_point.long().expand(channels).contiguous()
        weights = torch._make_per_channel_quantized_tensor(wei, scales, zero_points, 0)
        real_bias = None if bias is None else (bias * scales * src_scale).float()
        packed = getattr(torch.ops.quantized, f"{name}_prepack")(
            weights, real_bias, stride, pad_begin, dilation, groups
        )
        image = torch._make_per_tensor_quantized_tensor(src, float(src_scale), int(src_zero_point))
        result = getattr(torch.ops.quantized, name)(
            image, packed, float(dst_scale), int(dst_zero_point)
        )
        dst.copy_(result.int_repr())
