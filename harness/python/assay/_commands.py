"""check, sweep and bench, from pytest or a notebook, with the program's own workers behind them.

A backend is a kernel, or what --backend takes. A problem is a suite's name or path, a one-line
problem, a dict, or a list of those. Any other keyword is the command's option of that name:
`seed=3`, `threads=[1, 2]`, `set={"batch": 4}`, `require_support=True`.
"""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _loading, _program
from ._errors import InputError
from ._kernels import Kernel
from ._results import Results

Backend = Kernel[..., Any] | str | os.PathLike[str]
Problem = Mapping[str, Any] | str | os.PathLike[str]


def check(
    backend: Backend | Sequence[Backend], *problems: Problem | Sequence[Problem], **options: Any
) -> Results:
    """Judges each problem's result against the reference."""
    return _run("check", backend, problems, options)


def sweep(
    backend: Backend | Sequence[Backend], *suites: str | os.PathLike[str], **options: Any
) -> Results:
    """Generates problems, checks them and shrinks the failures. Give `cases` or `seconds`."""
    if isinstance(backend, Kernel) and not suites:
        ops = backend.keywords.get("op")
        options.setdefault("op", sorted(ops) if isinstance(ops, set) else ops)
    return _run("sweep", backend, suites, options)


def bench(
    backend: Backend | Sequence[Backend], *problems: Problem | Sequence[Problem], **options: Any
) -> Results:
    """Checks, then times. `against` names peers, which may be kernels too."""
    return _run("bench", backend, problems, options)


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _run(command: str, backend: Any, problems: Sequence[Any], options: dict[str, Any]) -> Results:
    if _loading.is_loading():
        return Results((), 0, "")
    folders: list[Path | None] = []  # One for each kernel.

    def named(backend: Any) -> str:
        if isinstance(backend, Kernel):
            name, folder = _loading.backend_of(backend)
            folders.append(folder)
            return name
        if not isinstance(backend, str | os.PathLike):
            raise InputError(f'{backend!r} is no kernel; put @assay.kernel(op="gemm") before it')
        return os.fsdecode(backend)

    words, results = [command], None
    for problem in (each for some in problems for each in _listed(some)):
        text = _program.flow(dict(problem) if isinstance(problem, Mapping) else problem)
        words += ["-p", text] if text.lstrip().startswith("{") else [text]
    try:
        options["backend"] = backend
        for key in {"backend", "against", "baseline"} & options.keys():
            options[key] = [named(each) for each in _listed(options[key])]
        out = options.pop("out", None)
        files = any(".py" in name for name in options["backend"])
        in_python = bool(folders) or (files and "ASSAY_PYTHON" not in os.environ)
        results = _program.run(words + _program.options_as_words(options), out, in_python)
        return results
    finally:
        if results is None or not results.failures:  # A replay command needs them.
            for folder in filter(None, folders):
                shutil.rmtree(folder)
