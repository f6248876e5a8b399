"""Records the convolutions and matrix products that PyTorch runs, as a suite."""

import contextlib
import json
import os
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ._errors import InputError
from ._frameworks import imported
from ._types import type_name

Problem = dict[str, Any]

# Parts of the names of operators that hold products which no problem describes.
_FUSED = ("attention", "rnn", "lstm", "gru", "transformer", "trilinear", "conv", "_mm", "linear")


class Capture:
    """What has been recorded. `skipped` counts the calls that could not be, by their reason."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()

    @property
    def problems(self) -> list[Problem]:
        """Each distinct problem, in the order first seen, with its `count`. `check` takes these."""
        return [
            {"name": f"{problem['op']}{index}", **problem, "count": count}
            for index, (line, count) in enumerate(self._counts.items(), 1)
            if (problem := json.loads(line))
        ]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a suite file."""
        if not self._counts:
            raise InputError("no convolution or matrix product was recorded; nothing was written")
        lines = [f"# Left out, {count} times: {why}" for why, count in self.skipped.items()]
        lines += ["version: 1", "problems:"]
        for problem in self.problems:
            fields = ", ".join(f"{key}: {json.dumps(value)}" for key, value in problem.items())
            lines.append(f"  - {{{fields}}}")
        Path(path).write_text("\n".join(lines) + "\n", encoding="utf-8")

    def _record(self, name: str, arguments: dict[str, Any], result: Any) -> None:
        try:
            if name in ("convolution", "_convolution", "convolution_backward"):
                self._counts.update(map(json.dumps, list(_convolutions(arguments))))
            elif name in _PRODUCTS:
                self._counts[json.dumps(_product(name, arguments, result))] += 1
            elif any(part in name for part in _FUSED) and "upsample" not in name:
                raise _Skipped(f"{name} has no problem of its own")
        except _Skipped as why:
            self.skipped[str(why)] += 1


@contextlib.contextmanager
def capture(path: str | os.PathLike[str] | None = None) -> Iterator[Capture]:
    """Records what runs in the `with` block, forward and backward. With a path, saves it there."""
    dispatch = imported("torch.utils._python_dispatch")
    captured = Capture()

    def record(mode: Any, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        # In inference mode, `linear` and the like arrive whole.
        with mode:
            result = operator.decompose(*args, **kwargs)
        if result is NotImplemented:
            result = operator(*args, **kwargs)
            names = (argument.name for argument in operator._schema.arguments)
            name = operator.overloadpacket.__name__.removesuffix("_")
            captured._record(name, {**dict(zip(names, args, strict=False)), **kwargs}, result)
        return result

    with type("Recorder", (dispatch.TorchDispatchMode,), {"__torch_dispatch__": record})():
        yield captured
    for why, count in captured.skipped.items():
        warnings.warn(f"assay.capture left out {count} calls: {why}", stacklevel=3)
    if path is not None:
        captured.save(path)


class _Skipped(Exception):
    pass


def _type(tensor: Any) -> str:
    if found := type_name(tensor.dtype):
        return found
    raise _Skipped(f"Assay has no {tensor.dtype}")


def _layout(tensor: Any) -> str:
    last = not tensor.is_contiguous() and tensor.movedim(1, -1).is_contiguous()
    return "channels_last" if last else "channels_first"


def _convolutions(call: dict[str, Any]) -> Iterator[Problem]:
    src, wei, groups = call["input"], call["weight"], call["groups"]

    def axes(sizes: Sequence[int]) -> list[int]:
        return list(sizes) * (src.ndim - 2) if len(sizes) == 1 else list(sizes)

    problem = {
        "op": "deconv" if call["transposed"] else "conv",
        "dtype": _type(src),
        "batch": src.shape[0],
        "groups": groups,
        "ic": src.shape[1],
        "oc": wei.shape[1] * groups if call["transposed"] else wei.shape[0],
        "input": list(src.shape[2:]),
        "kernel": list(wei.shape[2:]),
        "stride": axes(call["stride"]),
        "pad": axes(call["padding"]),
        "dilation": axes(call["dilation"]),
        "layout": _layout(src),
        "wei_layout": _layout(wei),
    }
    if call["transposed"]:
        problem["output_padding"] = axes(call["output_padding"])
    with_bias = {**problem, "bias": _type(src)}
    if "output_mask" not in call:
        yield problem if call["bias"] is None else with_bias
        return
    of_src, of_wei, of_bias = call["output_mask"]
    if of_src:
        yield {**problem, "dir": "bwd_data"}
    if of_wei:
        yield {**(with_bias if of_bias else problem), "dir": "bwd_weights"}


# The names of each operator's two factors. Where neither is `self`, that is added to the product.
_PRODUCTS = {
    **dict.fromkeys(("mm", "bmm", "_int_mm", "_scaled_mm"), ("self", "mat2")),
    **dict.fromkeys(("addmm", "_addmm_activation"), ("mat1", "mat2")),
    **dict.fromkeys(("baddbmm", "addbmm"), ("batch1", "batch2")),
    "mv": ("self", "vec"),
    "addmv": ("mat", "vec"),
    "dot": ("self", "tensor"),
}


def _product(name: str, call: dict[str, Any], result: Any) -> Problem:
    a, b = (call[key] for key in _PRODUCTS[name])
    if a.layout != b.layout or "strided" not in str(a.layout):
        raise _Skipped("Assay has no sparse products")
    a, b = a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b
    types = _type(a), _type(b), _type(result)
    problem: Problem = {
        "op": "gemm",
        "dtype": types[0] if len(set(types)) == 1 else ":".join(types),
        "m": a.shape[-2],
        "n": b.shape[-1],
        "k": a.shape[-1],
    }
    if a.ndim == 3:
        problem["batch"] = a.shape[0]
    problem |= _storage("a", a) | _storage("b", b)
    if name == "addbmm":
        problem["stride_c"] = 0
    if name == "_scaled_mm":
        scales = {"src": (call["scale_a"], {"m": 1}), "wei": (call["scale_b"], {"n": 1})}
        problem["scales"] = {
            role: "tensor" if scale.numel() == 1 else {"per": per}
            for role, (scale, per) in scales.items()
        }
    if call.get("alpha", 1) != 1:
        problem["alpha"] = call["alpha"]
    added = call.get("bias") if "self" in _PRODUCTS[name] else call["self"]
    if added is not None and (beta := call.get("beta", 1)) != 0:
        is_row = added.ndim == 1 and added.numel() == problem["n"] and name != "addmv"
        problem |= {"bias": _type(added)} if is_row and beta == 1 else {"beta": beta}
    if name == "_addmm_activation":
        problem["post_ops"] = ["gelu_tanh" if call.get("use_gelu") else "relu"]
    return problem


def _storage(letter: str, matrix: Any) -> Problem:
    """PyTorch copies a matrix that BLAS cannot take as it lies, so that one is dense."""
    (rows, columns), (down, along) = matrix.shape[-2:], matrix.stride()[-2:]
    by_rows = along == 1 and (down >= columns or rows == 1)
    if not by_rows and not (down == 1 and along >= rows):
        return {}
    lines, length, leading = (rows, columns, down) if by_rows else (columns, rows, along)
    fields: Problem = {} if by_rows else {f"trans_{letter}": True}
    if lines > 1 and leading > length:
        fields[f"ld{letter}"] = leading
    dense = lines * fields.get(f"ld{letter}", length)
    if matrix.ndim == 3 and len(matrix) > 1 and matrix.stride(0) != dense:
        fields[f"stride_{letter}"] = matrix.stride(0)
    return fields
