"""PyTorch's views, and capture."""

import pytest

import assay

torch = pytest.importorskip("torch")


def test_views_are_of_the_guarded_memory_in_every_type(kernels, gemm):
    path = kernels("""
        import torch

        @assay.kernel(op="gemm", framework="torch")
        def matmul(src, wei, dst, k, threads):
            assert torch.get_num_threads() == threads
            torch.mm(src.squeeze_(0).float(), wei[0].float(), out=dst[0])
            if k == 1:
                ctypes.memset(dst.data_ptr() + 4 * dst.numel(), 1, 4)
    """)
    types = ["f32", "bf16", "f16", "f8_e4m3", "f8_e5m2", "f8_e4m3_fnuz", "f8_e5m2_fnuz", "s8", "u8"]
    problems = [gemm(dtype=f"{type}:{type}:f32", trans_b=True, lda=7) for type in types]
    *typed, stray = assay.check(path, problems, gemm(m=0), gemm(k=1), threads=1)
    assert {result.status for result in typed} == {"pass"}
    assert "past the end of dst" in stray.message


def test_the_example(examples, conv):
    problems = conv(kernel=3, pad=1, stride=2, groups=2), conv(pad_begin=1)
    even, uneven = assay.check(examples / "torch_conv.py", problems)
    assert (even.status, uneven.status) == ("pass", "unsupported")


def test_judge_and_reference_take_tensors(gemm):
    a, b = torch.randn(3, 5).bfloat16().requires_grad_(), torch.randn(4, 5).bfloat16().t()
    exact = assay.reference(gemm(), src=a, wei=b)
    assert (exact.dtype, exact.shape) == (torch.bfloat16, (3, 4))
    assay.judge(gemm(), src=a, wei=b, dst=exact).assert_passed()
    assert not assay.judge(gemm(), src=a, wei=b, dst=exact + 1)


def test_capture_records_both_passes_as_a_suite(tmp_path):
    model = torch.nn.Sequential(
        torch.nn.Conv2d(3, 4, 3, stride=2, padding=1),
        torch.nn.ConvTranspose2d(4, 2, 2, stride=2, groups=2, bias=False),
        torch.nn.Flatten(),
        torch.nn.Linear(128, 5),
    )
    with assay.capture(tmp_path / "model.yaml") as captured:
        for _ in range(2):
            model(torch.randn(6, 3, 8, 8)).sum().backward()

    problems = captured.problems
    assert [(each["op"], each.get("dir", "fwd")) for each in problems] == [
        *[("conv", "fwd"), ("deconv", "fwd"), ("gemm", "fwd"), ("gemm", "fwd"), ("gemm", "fwd")],
        *[("deconv", "bwd_data"), ("deconv", "bwd_weights"), ("conv", "bwd_weights")],
    ]
    assert {each["count"] for each in problems} == {2}
    assert problems[1].items() >= {"ic": 4, "oc": 2, "groups": 2, "input": [4, 4]}.items()
    assert problems[2].items() >= {"m": 6, "n": 5, "k": 128, "trans_b": True, "bias": "f32"}.items()
    assert assay.check("torch", tmp_path / "model.yaml", threads=1).counts == {"pass": 8}


def test_capture_sees_inference_and_says_what_it_left_out():
    x = torch.randn(2, 3, 8)
    with pytest.warns(match="float64"), torch.inference_mode(), assay.capture() as captured:
        torch.nn.functional.conv1d(x, torch.randn(4, 3, 2))
        x[:, :, :5] @ torch.randn(2, 5, 7)
        x[0].double() @ x[0].double().t()
    convolution, product = captured.problems
    assert convolution["kernel"] == [2]
    assert product.items() >= {"batch": 2, "m": 3, "n": 7, "k": 5, "lda": 8}.items()
