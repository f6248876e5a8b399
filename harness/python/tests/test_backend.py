"""A Python file as a backend: what it is given, what it declines, and how it fails."""

import json
import subprocess

import pytest

import assay

MATMUL = """
    @assay.kernel(op="gemm")
    def matmul(src, wei):
        return src @ wei
"""


def statuses(results):
    return [result.status for result in results]


def test_the_example_passes_a_sweep_and_a_tail_bug_in_it_shrinks(examples, tmp_path):
    source = examples / "numpy_gemm.py"
    options = {"set": {"tier": "small"}, "cases": 40, "seed": 1, "threads": 1}
    right = assay.sweep(source, **options)
    assert right.assert_passed().counts["pass"] >= 10

    planted = tmp_path / "planted.py"
    planted.write_text(source.read_text().replace("src.shape[2], 32", "src.shape[2] - 1, 32"))
    wrong = assay.sweep(planted, fail_fast=True, **options)
    smallest = wrong.failures[0]
    assert [smallest.problem[key] for key in "mnk"] == [1, 1, 1]
    replayed = subprocess.run(smallest.replay, shell=True, env={}, cwd="/", capture_output=True)
    assert replayed.returncode == 1


def test_each_misdeed_costs_one_case(kernels, gemm):
    path = kernels("""
        @assay.kernel(op="gemm")
        def unruly(src, wei, dst, k):
            dst[...] = src @ wei
            if k == 1: ctypes.memset(dst.ctypes.data + dst.nbytes, 1, 4)
            if k == 2: ctypes.string_at(8, 1)
            if k == 3: src[...] = 7
            if k == 4: divide(k)
            if k == 5: raise SystemExit(0)
            if k == 6: os._exit(0)

        def divide(number):
            return number // 0
    """)
    results = assay.check(path, [gemm(k=k) for bad in range(1, 7) for k in (bad, 9)])
    assert statuses(results)[1::2] == ["pass"] * 6
    assert statuses(results)[::2] == ["crash", "crash", "fail", "fail", "fail", "crash"]
    assert "past the end of dst" in results[0].message
    assert "ZeroDivisionError" in results[6].message
    assert "kernels.py:8 in unruly" in results[6].message
    assert "kernels.py:13 in divide `return number // 0`" in results[6].message


def test_a_hang_costs_one_case(kernels, gemm):
    path = kernels("""
        @assay.kernel(op="gemm")
        def stuck(src, wei, k):
            if k == 1: __import__("time").sleep(1000)
            return src @ wei
    """)
    assert statuses(assay.check(path, gemm(k=1), gemm(k=2), timeout=3)) == ["timeout", "pass"]


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("return (src @ wei)[0]", "wrong shape: f32 [3, 4], where dst is f32 [1, 3, 4]"),
        ("return (src @ wei).astype(float)", "wrong type: float64"),
        ("return (src @ wei).tolist()", "returned a list; return dst as a NumPy array"),
        ("src @ wei", "returned None"),
        ("return src, wei", "returned 2 values"),
    ],
)
def test_a_result_that_cannot_be_the_output_fails(kernels, gemm, body, complaint):
    (result,) = assay.check(kernels(MATMUL.replace("return src @ wei", body)), gemm())
    assert result.status == "fail"
    assert complaint in result.message


def test_it_declines_what_it_does_not_name(kernels, gemm, conv):
    unnamed = {
        "bias": {"bias": True},
        "alpha": {"alpha": 2},
        "dst": {"beta": 1},
        "batch": {"batch": 2},
        "post_ops": {"post_ops": ["relu"]},
        "wei_scale": {"scales": {"wei": 2}},
        "rounding": {"dtype": "f16", "rounding": "stochastic"},
    }
    laid_out = gemm(order="col", trans_a=True, ldc=9)
    *declined, other, strided = assay.check(
        kernels(MATMUL), [gemm(**keys) for keys in unnamed.values()], conv(), laid_out
    )
    for name, result in zip(unnamed, declined, strict=True):
        assert result.status == "unsupported"
        assert f"matmul does not name {name}" in result.message
    assert "no kernel has op: conv" in other.message
    assert strided.status == "pass"


def test_keywords_choose_among_kernels_in_any_spelling(kernels, conv):
    path = kernels("""
        @assay.kernel(op="conv", kernel=1, stride=[1, (2, 1)], layout="nchw", dtype=np.float32)
        def pointwise(src, wei, stride):
            return np.einsum("nchw,oc->nohw", src[:, :, :: stride[0]], wei[:, :, 0, 0])

        @assay.kernel(op="conv", rank=2, kernel=1, bias=[False, True])
        def gradient(src, diff_dst, groups, diff_bias):
            assay.require(groups == 1, "one group only")
            if diff_bias is not None:
                diff_bias[...] = diff_dst.sum((0, 2, 3))
            return np.einsum("nchw,nohw->oc", src, diff_dst)[:, :, None, None]
    """)
    results = assay.check(
        path,
        conv(layout="channels_first", stride=[2, 1]),
        conv(dir="bwd_weights", bias=True),
        conv(dir="bwd_weights"),
        conv(dir="bwd_weights", groups=2),
        conv(dir="bwd_weights", input=[5]),
        conv(layout="channels_first", stride=2),
    )
    assert statuses(results) == ["pass"] * 3 + ["unsupported"] * 3
    assert [result["impl"] for result in results.results[:2]] == ["pointwise", "gradient"]
    assert "one group only" in results[3].message
    assert "gradient takes only rank=[2]" in results[4].message
    alone = assay.check(f"{path}:pointwise", conv(layout="channels_first", stride=2))
    assert "pointwise takes only stride=[1,[2,1]]" in alone[0].message


def test_groups_are_folded_into_the_channels(kernels, conv):
    path = kernels("""
        @assay.kernel(op="conv", kernel=1, rank=2)
        def grouped(src, wei, dst, groups):
            n, c = dst.shape[1] // groups, wei.shape[1]
            for g in range(groups):
                taps, part = wei[g * n : g * n + n, :, 0, 0], src[:, g * c : g * c + c]
                dst[:, g * n : g * n + n] = np.einsum("nchw,oc->nohw", part, taps)
    """)
    layouts = ["channels_last", "channels_first", "groups_first"]
    problems = [conv(batch=2, groups=2, layout=layout) for layout in layouts]
    results = assay.check(path, problems, conv(groups=4, oc=4, layout="groups_first"))
    assert statuses(results) == ["pass", "pass", "unsupported", "pass"]


def test_post_ops_come_as_steps_and_the_prior_output_as_dst(kernels, gemm):
    path = kernels("""
        @assay.kernel(op="gemm")
        def fused(src, wei, dst, post_ops, BLOCK=8):
            x = src @ wei
            for kind, a, b, operand in post_ops:
                x = x * a + b if kind == "linear" else x + (a * dst if kind == "sum" else operand)
            return x
    """)
    chain = [{"linear": [2, 3]}, {"add": "channel"}, {"sum": 0.5}, {"add": "full"}]
    retyped = gemm(post_ops=[{"sum": {"scale": 1, "dtype": "s32"}}])
    results = assay.check(path, gemm(post_ops=chain), gemm(), retyped)
    assert statuses(results) == ["pass", "pass", "unsupported"]


def test_a_contract_is_honoured(kernels, gemm):
    text = """
        @assay.kernel(op="gemm", contract={"alignment": 64})
        def aligned(src, wei):
            assert src.ctypes.data % 64 == 0
            return src @ wei
    """
    assay.check(kernels(text), gemm()).assert_passed()
    assert not assay.check(kernels(text.replace('"alignment": 64', "")), gemm())


def test_numpy_gets_every_type_with_ml_dtypes(kernels, gemm):
    pytest.importorskip("ml_dtypes")
    path = kernels(MATMUL.replace("src @ wei", "src.astype('f4') @ wei.astype('f4')"))
    floats = ["bf16", "f16", "f8_e4m3", "f8_e5m2", "f8_e4m3_fnuz", "f8_e5m2_fnuz"]
    problems = [gemm(dtype=f"{type}:{type}:f32") for type in [*floats, "s8", "u8"]]
    assay.check(path, problems, require_support=True).assert_passed()


def test_any_dlpack_consumer_reads_the_views_and_may_return_its_own(kernels, gemm):
    path = kernels("""
        @assay.kernel(op="gemm", framework="dlpack")
        def exchanged(src, wei):
            a, b = np.from_dlpack(src), np.from_dlpack(wei)
            assert a.size == 0 or a.ctypes.data == src.address
            return np.asfortranarray(a @ b)
    """)
    problems = gemm(), gemm(trans_a=True, lda=7, order="col"), gemm(k=0), gemm(m=0)
    assay.check(path, problems, require_support=True).assert_passed()


def test_bench_gives_the_cost_of_an_empty_call(kernels, gemm):
    results = assay.bench(kernels(MATMUL), gemm(), seconds=0.02, threads=1).assert_passed()
    assert results[0].median_s > 0
    assert "an empty Python call takes" in results.report


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("wei):", "wei)", "kernels.py:3: SyntaxError"),
        ('@assay.kernel(op="gemm")', "", "has no kernel"),
        ('(op="gemm")', "", "say which problems the kernel takes"),
        ('op="gemm"', "", "does not say what it computes"),
        ("wei):", "wie):", "kernels.py:2: matmul has the parameter 'wie'.*did you mean 'wei'"),
        ("wei):", "wei, out):", "did you mean 'dst'"),
        ("wei):", "wei, bais=None):", "did you mean 'bias'"),
        ("wei):", "wei, stride):", "no tensor or attribute of gemm"),
        ('"gemm"', '"gem"', "kernels.py:2: .*gemm"),
        ('"gemm"', '"gemm", dtyp="f32"', "did you mean 'dtype'"),
        ('"gemm"', '"gemm", dtype="f33"', "kernels.py:2: .*f33"),
        ('"gemm"', '"gemm", framework="pytorch"', "did you mean 'torch'"),
        ('"gemm"', '"gemm", device="cuda"', "needs framework="),
        ('"gemm"', '"gemm", contract={"alignmnet": 8}', "kernels.py:2: .*alignment"),
        ("@assay", "import absent_module; 0\n    @assay", "cannot import absent_module"),
        ("@assay", "[][1]\n    @assay", "IndexError.*kernels.py:2"),
    ],
)
def test_a_bad_file_gets_a_clear_error(kernels, gemm, old, new, complaint):
    with pytest.raises(assay.Error, match=complaint):
        assay.check(kernels(MATMUL.replace(old, new)), gemm())


def test_what_is_missing_is_named(kernels, gemm, tmp_path, monkeypatch):
    path = kernels(MATMUL)
    with pytest.raises(assay.Unavailable, match="did you mean 'matmul'"):
        assay.check(f"{path}:matmull", gemm())
    path.write_text(path.read_text().replace(", numpy as np", ""))
    (tmp_path / "numpy.py").write_text("raise ImportError('not installed')")
    with pytest.raises(assay.Unavailable, match="cannot import numpy"):
        assay.check(path, gemm())
    monkeypatch.setenv("ASSAY_PYTHON", "absent-python")
    with pytest.raises(assay.Unavailable, match="no Python interpreter 'absent-python'"):
        assay.check(path, gemm())


def test_a_file_as_users_save_it(kernels, gemm, tmp_path):
    for name in ("my kernels.v2.py", "numpy.py", "assay.py", "test.py", "ядро.py"):
        path = kernels(MATMUL + "    # é\n", name)
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
        assay.check(path, gemm()).assert_passed()
        path.unlink()

    (tmp_path / "package").mkdir()
    (tmp_path / "package/__init__.py").write_text("from operator import matmul as product")
    text = "    from . import product" + MATMUL.replace("src @ wei", "product(src, wei)")
    assay.check(kernels(text, "package/kernels.py"), gemm()).assert_passed()


def test_an_imported_module_is_part_of_the_build(kernels, gemm, tmp_path):
    helper, out = tmp_path / "helper.py", tmp_path / "results.jsonl"
    helper.write_text("OFF = 0\n")
    path = kernels("    import helper, wave" + MATMUL.replace("@ wei", "@ wei + helper.OFF"))
    for _ in range(2):
        assay.check(path, gemm(), out=out, resume=True).assert_passed()
    (backend,) = json.loads(out.read_text().splitlines()[0])["backends"].values()
    assert [name for name in backend["depends_on"] if name.endswith(".py")] == ["helper.py"]

    helper.write_text("OFF = 10\n")
    with pytest.raises(assay.InputError, match=r"helper\.py, which has changed"):
        assay.check(path, gemm(), out=out, resume=True)
    with pytest.raises(assay.InputError, match="is an input"):
        assay.check(path, gemm(), out=helper)
    assert helper.read_text() == "OFF = 10\n"


@pytest.mark.parametrize("module", ["__import__('helper')", "by_path()"])
def test_a_module_that_a_call_imports_is_part_of_the_build(kernels, gemm, tmp_path, module):
    helper, out = tmp_path / "helper.py", tmp_path / "results.jsonl"
    helper.write_text("OFF = 0\n")
    by_path = f"""
    def by_path():
        from importlib import util
        spec = util.spec_from_file_location("helper", {str(helper)!r})
        spec.loader.exec_module(module := util.module_from_spec(spec))
        return module
"""
    path = kernels(by_path + MATMUL.replace("@ wei", f"@ wei + {module}.OFF"))
    for _ in range(2):
        assay.check(path, gemm(), out=out, resume=True).assert_passed()

    helper.write_text("OFF = 10\n")
    with pytest.raises(assay.InputError, match=r"helper\.py, which has changed"):
        assay.check(path, gemm(), out=out, resume=True)
