"""judge and reference: for arrays in hand, named as in a data file."""

import ctypes
import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _loading, _program, _safetensors
from ._errors import InputError, suggestion
from ._frameworks import NumPy, Torch
from ._results import Results
from ._safetensors import Stored


def judge(
    problem: Mapping[str, Any] | str, /, *, contract: Mapping[str, Any] | None = None, **arrays: Any
) -> Results:
    """Judges outputs that were computed from these inputs. There is no tolerance to choose.

    A dict without `dtype` or `bias` takes them from the arrays.
    """
    if _loading.is_loading():
        return Results((), 0, "")
    with tempfile.TemporaryDirectory(prefix="assay-") as folder:
        data, suite = Path(folder) / "arrays.safetensors", Path(folder) / "arrays.yaml"
        line, _ = _write_arrays(problem, arrays, data, with_outputs=True)
        rules = [{"backend": "file", **(contract or {})}]
        suite.write_text(
            f"defaults: {{data: {data.name}}}\nproblems:\n  - {line}\n"
            + (f"contracts: {_program.flow(rules)}\n" if contract else ""),
            encoding="utf-8",
        )
        results = _program.run(["check", str(suite), "--backend=file", "--threads=1"], None, False)
    # The command would name files that are gone.
    lines = [line for line in results.report.splitlines(True) if folder not in line]
    return Results(results.results, results.exit_code, "".join(lines))


def reference(problem: Mapping[str, Any] | str, /, **arrays: Any) -> Any:
    """The exact result, rounded once, as the inputs' kind of array. It is slow.

    With a bias in `bwd_weights`, it is the pair (diff_wei, diff_bias).
    """
    framework = Torch() if any(map(_safetensors.is_torch, arrays.values())) else NumPy()
    with tempfile.TemporaryDirectory(prefix="assay-") as folder:
        data = Path(folder) / "arrays.safetensors"
        line, outputs = _write_arrays(problem, arrays, data, with_outputs=False)
        _ask("assay_compute", line, str(data))
        results = [_safetensors.read(data, name, framework) for name in outputs]
    if _lacks_batch(arrays) and results[0].ndim == 3 and len(results[0]) == 1:
        results[0] = results[0][0]
    return results[0] if len(results) == 1 else tuple(results)


def _lacks_batch(arrays: Mapping[str, Any]) -> bool:
    return all(getattr(arrays.get(name), "ndim", 0) == 2 for name in ("src", "wei"))


def _ask(entry: str, *texts: str) -> str:
    library = ctypes.CDLL(str(_program.plugin_folder(_program.program()) / "python/libassay.so"))
    function, answer = library[entry], ctypes.c_char_p()
    function.restype = ctypes.c_bool
    succeeded = function(ctypes.byref(answer), *map(os.fsencode, texts))
    text = (answer.value or b"").decode(errors="replace")
    if not succeeded:
        raise InputError(text.removeprefix("-p: ").removeprefix(f"{texts[-1]}: "))
    return text


def _completed(problem: Mapping[str, Any], tensors: Mapping[str, Stored]) -> dict[str, Any]:
    types = {
        name.removeprefix("diff_").removesuffix("_in"): tensor.original_type
        for name, tensor in tensors.items()
    }
    inferred = {"bias": types["bias"]} if "bias" in types else {}
    if given := [types[role] for role in ("src", "wei", "dst") if role in types]:
        sums = given[0][0] in "su" and problem.get("op") != "qlinearconv"
        usual = "s32" if sums else given[0]
        inferred["dtype"] = ":".join(types.get(role, usual) for role in ("src", "wei", "dst"))
    return {**inferred, **problem}


def _write_arrays(
    problem: Mapping[str, Any] | str, arrays: Mapping[str, Any], path: Path, with_outputs: bool
) -> tuple[str, list[str]]:
    """Returns the problem's line, and its outputs' names."""
    tensors = {
        name: _safetensors.stored(name, array)
        for name, array in arrays.items()
        if array is not None
    }
    line = _program.flow(problem if isinstance(problem, str) else _completed(problem, tensors))
    described = json.loads(_ask("assay_describe", line))
    wanted = {}
    for tensor in described["tensors"]:
        name, attribute = tensor["name"], described["attributes"].get(tensor["name"])
        if isinstance(attribute, dict) and attribute["text"] == "number":
            continue
        if tensor["reads"]:
            wanted[name + "_in" if tensor["writes"] else name] = tensor
        if tensor["writes"] and with_outputs:
            wanted[name] = tensor
    for name in tensors.keys() - wanted:
        raise InputError(
            f"the problem has no array '{name}'; it takes {', '.join(wanted)}"
            + suggestion(name, wanted.keys() - tensors)
        )
    for name, tensor in wanted.items():
        shape, given = tuple(tensor["file_shape"]), tensors.get(name)
        needs = f"the problem needs {name} as {tensor['type']} {list(shape)}"
        if given is None:
            raise InputError(f"{needs}, which was not given")
        # One matrix needs no axis for its batch, and one number none at all.
        if shape not in (given.shape, (1, *given.shape)):
            raise InputError(f"{needs}, but its shape is {list(given.shape)}")
        if given.type != _safetensors.type_in_file(tensor["type"]):
            raise InputError(f"{needs}, but its type is {given.original_type}")
        tensors[name] = given._replace(shape=shape)
    _safetensors.write(path, tensors)
    outputs = [tensor["name"] for tensor in described["tensors"] if tensor["writes"]]
    return " ".join(line.splitlines()), outputs
