"""The package, as used from pytest, a script or a notebook."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import assay

RANDOM = np.random.default_rng(1)


@assay.kernel(op="gemm", dtype="f32")
def matmul(src, wei, dst):
    np.matmul(src, wei, out=dst)


@assay.kernel(op="gemm", dtype="f32")
def short(src, wei):
    return src[..., :4] @ wei[:, :4]


def normal(*shape):
    return RANDOM.standard_normal(shape, dtype=np.float32)


def test_a_kernel_is_still_a_function():
    assert short(np.ones((1, 1, 9)), np.ones((1, 9, 1))) == 4


def test_only_the_given_kernel_is_tested(gemm):
    right = assay.check(matmul, gemm(), "{op: gemm, m: 1, n: 2, k: 3}", threads=[1, 2], seed=3)
    assert right.assert_passed().counts == {"pass": 4}

    wrong = assay.check(short, gemm(k=4), gemm(k=5))
    assert [failure.problem["k"] for failure in wrong.failures] == [5]
    with pytest.raises(AssertionError, match=r"(?s)1 pass, 1 fail: .*dst\[.*test_package.py:short"):
        wrong.assert_passed()


def test_nothing_checked_is_no_pass(conv):
    with pytest.raises(AssertionError, match="1 unsupported: too little was checked"):
        assay.check(matmul, conv()).assert_passed()


def test_sweep_and_bench(gemm):
    swept = assay.sweep(matmul, cases=20, seed=1, threads=1, set={"tier": "small"}).assert_passed()
    assert {result.problem["op"] for result in swept} == {"gemm"}
    timed = assay.bench(matmul, gemm(), against=short, seconds=0.02, threads=1).assert_passed()
    assert [(result.peer, result.status) for result in timed] == [(False, "pass"), (True, "fail")]


def test_bad_input_raises(gemm):
    with pytest.raises(assay.InputError, match="kk"):
        assay.check(matmul, gemm(kk=1))
    with pytest.raises(assay.InputError, match="--sede"):
        assay.check(matmul, gemm(), sede=1)
    with pytest.raises(assay.InputError, match="is no kernel"):
        assay.check(normal, gemm())


def test_a_closure_is_sent_with_its_values(gemm):
    pytest.importorskip("cloudpickle")
    for factor in (1, 2):

        @assay.kernel(op="gemm")
        def scaled(src, wei):
            return factor * (src @ wei)  # noqa: B023

        assert assay.check(scaled, gemm()).passed == (factor == 1)


def test_a_script_can_test_itself_as_it_goes(kernels):
    script = kernels("""
        PROBLEM = {"op": "gemm", "m": 2, "n": 2, "k": 2}
        @assay.kernel(op="gemm")
        def first(src, wei): return src @ wei
        assay.check(first, PROBLEM).assert_passed()
        @assay.kernel(op="gemm")
        def second(src, wei): return -(src @ wei)
        print(assay.check(second, PROBLEM).counts["fail"], "failed")
    """)
    environment = {**os.environ, "PYTHONPATH": str(Path(assay.__file__).parent.parent)}
    assert subprocess.check_output([sys.executable, script], env=environment) == b"1 failed\n"


def test_judge_needs_no_tolerance():
    problem = {"op": "gemm", "m": 16, "n": 12, "k": 512}
    a, b, bias = normal(16, 512), normal(12, 512).T, normal(12)
    assay.judge(problem, src=a, wei=b, dst=a @ b).assert_passed()
    assay.judge(problem, src=a, wei=b, bias=bias, dst=(a @ b + bias).astype("f2")).assert_passed()
    with pytest.raises(AssertionError, match=r"dst\["):
        assay.judge(problem, src=a, wei=b, dst=a[:, 1:] @ b[1:]).assert_passed()


def test_judge_takes_a_contract():
    problem = {"op": "gemm", "m": 8, "n": 8, "k": 64}
    a, b, bias = normal(8, 64), normal(64, 8), normal(8)
    arrays = {"src": a, "wei": b, "bias": bias, "dst": ((a @ b).astype("f2") + bias).astype("f2")}
    assert not assay.judge(problem, **arrays)
    assay.judge(problem, contract={"rounds_before_epilogue": True}, **arrays).assert_passed()


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"dst": normal(4, 3)}, r"needs dst as f32 \[1, 3, 4\], but its shape is \[4, 3\]"),
        ({"dst": np.zeros((3, 4))}, "dst is float64"),
        ({"dst": None}, "needs dst .* not given"),
        ({"wei": None, "wie": normal(5, 4)}, "did you mean 'wei'"),
    ],
)
def test_judge_names_a_bad_array(gemm, change, complaint):
    arrays = {"src": normal(3, 5), "wei": normal(5, 4), "dst": normal(3, 4), **change}
    with pytest.raises(assay.InputError, match=complaint):
        assay.judge(gemm(), **arrays)


def test_reference_gives_exact_results(gemm, conv):
    a, b = (RANDOM.integers(-128, 128, shape, dtype=np.int8) for shape in ((3, 5), (5, 4)))
    sums = assay.reference(gemm(order="col", zero_points={"src": 3}), src=a, wei=b)
    assert sums.dtype == np.int32
    assert np.array_equal(sums, (a.astype(int) - 3) @ b)

    x, dy = normal(1, 4, 5, 4).round(), normal(1, 6, 5, 4).round()
    of_wei, of_bias = assay.reference(conv(dir="bwd_weights", bias=True), src=x, diff_dst=dy)
    assert np.array_equal(of_wei[:, :, 0, 0], np.einsum("nchw,nohw->oc", x, dy))
    assert np.array_equal(of_bias, dy.sum((0, 2, 3)))
