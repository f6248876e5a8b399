"""assay sweep --backend triton_gemm.py; without a GPU, set TRITON_INTERPRET=1."""

import os

import torch
import triton
import triton.language as tl

import assay

DEVICE = "cpu" if os.environ.get("TRITON_INTERPRET") == "1" else "cuda"


@triton.jit
def tile(a, b, c, m, n, k, a_m, a_k, b_k, b_n, c_m, c_n, BLOCK: tl.constexpr):
    steps = tl.arange(0, BLOCK).to(tl.int64)
    rows = (tl.program_id(0) * BLOCK + steps)[:, None]
    columns = (tl.program_id(1) * BLOCK + steps)[None, :]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, k, BLOCK):
        across, down = (start + steps)[None, :], (start + steps)[:, None]
        left = tl.load(a + rows * a_m + across * a_k, (rows < m) & (across < k), 0.0)
        right = tl.load(b + down * b_k + columns * b_n, (down < k) & (columns < n), 0.0)
        total += tl.dot(left, right, input_precision="ieee")
    tl.store(c + rows * c_m + columns * c_n, total, (rows < m) & (columns < n))


@assay.kernel(
    op="gemm", dtype="f32", framework="torch", device=DEVICE, contract={"reentrant": False}
)
def gemm(src: torch.Tensor, wei: torch.Tensor, dst: torch.Tensor, m: int, n: int, k: int) -> None:
    strides = *src.stride()[1:], *wei.stride()[1:], *dst.stride()[1:]
    tile[triton.cdiv(m, 32), triton.cdiv(n, 32)](src, wei, dst, m, n, k, *strides, BLOCK=32)
