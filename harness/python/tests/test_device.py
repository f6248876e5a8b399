"""Kernels on a GPU, as far as stand_in_driver.c can show without one."""

import os

import pytest

import assay

ON_DEVICE = """
    driver = ctypes.CDLL("libcuda.so.1")

    def on_host(view):
        assert driver.stand_in_owns(ctypes.c_void_p(view.address))
        assert view.__dlpack_device__() == (2, 0)
        floats = (ctypes.c_float * 1).from_address(view.address)
        strides = [4 * stride for stride in view.strides]
        return np.lib.stride_tricks.as_strided(np.frombuffer(floats, "f4"), view.shape, strides)

    @assay.kernel(op="gemm", dtype="f32", framework="dlpack", device="cuda")
    def matmul(src, wei, dst, stream, k):
        assert driver.stand_in_is_stream(ctypes.c_void_p(stream))
        on_host(dst)[...] = on_host(src) @ on_host(wei)
        if k == 1:
            ctypes.memset(dst.address - 4, 1, 4)
"""


@pytest.fixture(autouse=True)
def stand_in(monkeypatch):
    if "ASSAY_STAND_IN_DRIVER" not in os.environ:
        pytest.skip("CTest names the folder of the stand-in driver")
    monkeypatch.setenv("LD_LIBRARY_PATH", os.environ["ASSAY_STAND_IN_DRIVER"])


def test_a_kernel_gets_device_memory_and_the_stream(kernels, gemm):
    right, stray = assay.check(kernels(ON_DEVICE), gemm(ldc=7), gemm(k=1))
    assert (right.status, right["isa"], stray.status) == ("pass", "sm_86", "fail")
    assert assay.bench(kernels(ON_DEVICE), gemm(), seconds=0.02).assert_passed()[0].median_s > 0


def test_so_it_does_through_a_frameworks_hip_runtime(kernels, gemm):
    runtime = "lambda self: {'library': 'libcuda.so.1', 'isa': 'gfx942'}"
    path = kernels(f"{ON_DEVICE}\n    assay._frameworks.DLPack.hip_runtime = {runtime}")
    assert assay.check(path, gemm()).assert_passed()[0]["isa"] == "gfx942"


def test_a_missing_device_is_named(kernels, gemm, monkeypatch):
    monkeypatch.setenv("STAND_IN_HAS_NO_DEVICE", "1")
    with pytest.raises(assay.Unavailable, match="no usable GPU was found: no device"):
        assay.check(kernels(ON_DEVICE), gemm())
