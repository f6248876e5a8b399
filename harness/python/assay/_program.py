"""Finds the program `assay`, and runs it."""

import functools
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ._errors import Error, InputError, Unavailable
from ._results import Result, Results


def program() -> str:
    """ASSAY_PROGRAM; or else the one that this package came with; or else the one on PATH."""
    if named := os.environ.get("ASSAY_PROGRAM"):
        candidates = [named]
    else:
        # In a build folder, under a prefix, and in a checkout.
        here = Path(__file__).absolute()
        places = ("assay", "bin/assay", "build/release/assay")
        candidates = [str(up / place) for up in list(here.parents)[2:7] for place in places]
        candidates.append("assay")
    for candidate in candidates:
        if found := shutil.which(candidate):
            return found
    raise Unavailable(
        f"the program {named or 'assay'} was not found; build Assay, and put it on PATH or name "
        "it in ASSAY_PROGRAM"
    )


@functools.cache
def plugin_folder(program: str) -> Path:
    printed = subprocess.run([program, "info", "--backend", "file"], capture_output=True).stdout
    found = re.search(r"^Plug-ins: +(.*)$", os.fsdecode(printed), re.MULTILINE)
    if found is None:
        raise Unavailable(f"{program} does not say where its plug-ins are; is it Assay?")
    return Path(found[1])


def flow(value: Any) -> str:
    """The value as YAML on one line. Text is taken to be that already."""
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    # NumPy's numbers, PyTorch's sizes and types, and paths.
    return json.dumps(value, default=_plain, ensure_ascii=False)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value).removeprefix("torch.")


def options_as_words(options: Mapping[str, Any]) -> list[str]:
    """`require_support=True` is --require-support, and a list repeats its option."""
    words = []
    for key, value in options.items():
        option = "--" + key.replace("_", "-")
        if value is None or value is False:
            continue
        if value is True:
            words.append(option)
        elif isinstance(value, Mapping):
            words += [f"{option}={name}={flow(item)}" for name, item in value.items()]
        else:
            items = value if isinstance(value, list | tuple) else [value]
            words += [f"{option}={flow(item)}" for item in items]
    return words


def run(words: Sequence[str], out: str | os.PathLike[str] | None, in_python: bool) -> Results:
    """With `in_python`, the workers are this interpreter, and can import what it can."""
    environment = dict(os.environ)
    if in_python:
        environment["ASSAY_PYTHON"] = sys.executable
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    with tempfile.TemporaryDirectory(prefix="assay-") as folder:
        path = Path(out or Path(folder) / "results.jsonl")
        before = path.stat().st_mtime_ns if path.exists() else None
        done = subprocess.run(
            [program(), *words, f"--out={path}"],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment,
        )
        complaint = done.stderr.strip()
        if done.returncode == 128 + signal.SIGINT:
            raise KeyboardInterrupt
        if done.returncode == 2:
            raise InputError(complaint)
        if done.returncode not in (0, 1, 3):
            raise Error(f"assay ended with code {done.returncode}: {complaint}")
        written = path.exists() and (done.returncode != 3 or path.stat().st_mtime_ns != before)
        if not written and not done.stdout:
            raise Unavailable(complaint)
        records = [json.loads(line) for line in path.read_bytes().splitlines()] if written else []
    sys.stderr.write(done.stderr)  # What the kernel printed.
    results = tuple(Result.of(record) for record in records if record["type"] == "result")
    return Results(results, done.returncode, done.stdout or complaint)
