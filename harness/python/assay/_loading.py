"""Imports a file of kernels in the worker, and finds a kernel's file from the user's process."""

import importlib.util
import os
import re
import sys
import sysconfig
import tempfile
import time
from importlib.machinery import SourceFileLoader, SourcelessFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from ._errors import InputError, Unavailable, suggestion
from ._kernels import Kernel, definitions

# While the worker imports a file: its module, and the name of the kernel that is wanted, or "".
_loading: tuple[ModuleType, str] | None = None


class _FarEnough(BaseException):
    """Ends the import of a script at the line that would test the wanted kernel again."""


def is_loading() -> bool:
    """In a worker, a script's own calls of `check` and the like must not start more workers."""
    if _loading is not None and isinstance(getattr(_loading[0], _loading[1], None), Kernel):
        raise _FarEnough
    return _loading is not None


def load(backend: str) -> tuple[Path, list[Kernel[..., Any]]]:
    """The kernels of FILE.py, in order, or the one of FILE.py:NAME."""
    parts = re.fullmatch(r"(.*\.py)(?::([^/]*))?", backend, re.DOTALL)
    assert parts is not None
    path, wanted = Path(parts[1]), parts[2] or ""
    found = {
        name: value for name, value in vars(_run(path, wanted)).items() if isinstance(value, Kernel)
    }
    if not found:
        raise InputError(f'{path} has no kernel; put @assay.kernel(op="gemm") before a function')
    if wanted and wanted not in found:
        raise InputError(
            f"{path} has no kernel '{wanted}'; it has {', '.join(found)}{suggestion(wanted, found)}"
        )
    return path, [found[wanted]] if wanted else list(dict.fromkeys(found.values()))


def watch_sources() -> list[str]:
    """A list that gains each module's file as it is run, whether or not it enters `sys.modules`."""
    files: list[str] = []

    def watch(loader: Any) -> None:
        get_code = loader.get_code

        def noting(self: Any, fullname: str) -> Any:
            files.append(self.path)
            return get_code(self, fullname)

        loader.get_code = noting

    watch(SourceFileLoader)
    watch(SourcelessFileLoader)
    return files


def own_modules(sources: list[str], started: float) -> list[str]:
    """Those of the files that are neither Python's nor installed."""
    folders = [sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib")]
    others = [Path(folder).resolve() for folder in folders] + [Path(__file__).resolve().parent]
    temporary = Path(tempfile.gettempdir()).resolve()
    files = []
    for file in filter(os.path.isfile, sources):
        real = Path(file).resolve()
        installed = {"site-packages", "dist-packages"} & set(real.parts)
        # PyTorch writes a module as it is imported, and removes it at exit.
        generated = real.is_relative_to(temporary) and started < real.stat().st_mtime <= time.time()
        if not (installed or generated or any(map(real.is_relative_to, others))):
            files.append(os.path.abspath(file))
    return files


def _run(path: Path, wanted: str) -> ModuleType:
    global _loading
    root, packages = path.parent, list[str]()
    while (root / "__init__.py").exists() and root.name.isidentifier():
        root, packages = root.parent, [root.name, *packages]

    # A file such as torch.py must not take the place of the module that it is named for.
    name = ".".join([*packages, path.stem.replace(".", "_")])
    other = None if packages or name in sys.modules else importlib.util.find_spec(name)
    if name in sys.modules or (other and other.origin and not path.samefile(other.origin)):
        name += "_kernels"
        sys.path.append(str(root))
    elif name in ("numpy", "torch", "torch-gpu"):  # The last lies beside a torch.py.
        name += "_kernels"
    else:
        sys.path.insert(0, str(root))

    module = sys.modules[name] = ModuleType(name)
    module.__file__, module.__package__ = str(path), ".".join(packages)
    sys.argv = [str(path)]
    _loading = module, wanted
    try:
        # Not by import: its cache misses an edit that keeps the size, within the same second.
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except _FarEnough:
        pass
    finally:
        _loading = None
    return module


def backend_of(kernel: Kernel[..., Any]) -> tuple[str, Path | None]:
    """What --backend takes for the kernel, and the temporary folder that holds it, if any."""
    module = sys.modules.get(kernel.function.__module__)
    file = getattr(module, "__file__", None) or ""
    unique = definitions.count((kernel.file, kernel.name)) == 1
    if unique and file.endswith(".py") and getattr(module, kernel.name, None) is kernel:
        return f"{Path(file).absolute()}:{kernel.name}", None

    try:
        cloudpickle = importlib.import_module("cloudpickle")
    except ImportError:
        raise Unavailable(
            f"a worker cannot import {kernel.name}; define it once at the top level of a file, "
            "or install the package cloudpickle, which can send it from a notebook or a function"
        ) from None
    try:
        pickled = cloudpickle.dumps(kernel)
    except Exception as error:
        raise InputError(
            f"{kernel.name} cannot be sent to a worker ({error}); define it once at the top level "
            "of a file"
        ) from error
    path = Path(tempfile.mkdtemp(prefix="assay-")) / (re.sub(r"\W", "", kernel.name) + ".py")
    path.write_text(
        f"import sys\nsys.path += {sys.path!r}\n"
        f"import pickle\nkernel = pickle.loads({pickled!r})\n",
        encoding="utf-8",
    )
    return str(path), path.parent
