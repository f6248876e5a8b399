"""assay sweep --backend numpy_gemm.py"""

import numpy as np

import assay


@assay.kernel(op="gemm", dtype="f32")
def gemm(src: np.ndarray, wei: np.ndarray, dst: np.ndarray, bias: np.ndarray | None) -> None:
    dst[...] = 0 if bias is None else bias
    for k in range(0, src.shape[2], 32):
        dst += src[:, :, k : k + 32] @ wei[:, k : k + 32]
