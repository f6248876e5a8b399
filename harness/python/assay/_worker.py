"""The interpreter as a worker: it lends the harness's library the callbacks of backend.cpp."""

import ctypes
import json
import os
import platform
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._declaration import Declaration
from ._errors import Declined, Error, InputError
from ._frameworks import FRAMEWORKS, Framework, WrongResult
from ._loading import load, own_modules, watch_sources
from ._plan import Plan

_OK, _DECLINED, _FAILED = 0, 1, 2
_LONGEST_SUMMARY = 250  # A message has 511 bytes, and the traceback needs some of them.
_PACKAGE = str(Path(__file__).parent)


def _empty(**arguments: Any) -> None:
    pass


class _Worker:
    def __init__(self, library: ctypes.CDLL) -> None:
        self.library = library
        self.kernels: list[tuple[Declaration, Framework]] = []
        self.plans: dict[int, Plan] = {}
        self.stand_in: Callable[..., None] | None = None
        self.printed: set[str] = set()
        self.sources, self.started = watch_sources(), time.time()

    def reply(self, status: int, text: str) -> int:
        self.library.assay_reply(text.encode(errors="backslashreplace"))
        return status

    def load(self, backend: bytes, isa: bytes, keys: bytes) -> int:
        os.environ["ASSAY_ISA"] = isa.decode()
        try:
            return self.reply(_OK, self._load(os.fsdecode(backend), json.loads(keys)))
        except Error as error:
            return self.reply(_FAILED, str(error))
        except SyntaxError as error:
            return self.reply(
                _FAILED, f"{error.filename}:{error.lineno}: {type(error).__name__}: {error.msg}"
            )
        except ModuleNotFoundError as error:
            return self.reply(
                _FAILED,
                f"{sys.executable} cannot import {error.name}; install it there, or set "
                "ASSAY_PYTHON to an interpreter that has it",
            )
        except BaseException as error:
            return self.reply(_FAILED, self._traced(error))

    def _load(self, backend: str, keys: dict[str, list[str]]) -> str:
        path, kernels = load(backend)
        declarations = [Declaration(kernel, keys) for kernel in kernels]
        device = kernels[0].device
        if any(kernel.device != device for kernel in kernels):
            raise InputError(
                f"{path} has kernels for the CPU and for a GPU; put them in two files, or choose "
                f"one as in {path.name}:{kernels[0].name}"
            )
        used = {name: FRAMEWORKS[name](device) for name in sorted({k.framework for k in kernels})}
        self.kernels = [(each, used[each.kernel.framework]) for each in declarations]
        versions = [each.version for each in used.values() if each.version]
        return json.dumps(
            {
                "name": path.stem,
                "version": ", ".join([*versions, f"Python {platform.python_version()}"]),
                "device": device,
                "hip": next(filter(None, (each.hip_runtime() for each in used.values())), None),
                "kernels": [each.for_harness() for each in declarations],
            },
            default=str,
        )

    def create(self, plan: int, kernel: int, problem: bytes, threads: int) -> int:
        try:
            self.plans[plan] = Plan(*self.kernels[kernel], json.loads(problem), threads)
        except Declined as declined:
            return self.reply(_DECLINED, str(declined))
        except BaseException as error:
            return self.reply(_FAILED, self._traced(error))
        return _OK

    def run(self, plan: int, tensors: int, stream: int | None) -> int:
        try:
            self.plans[plan].run(tensors, stream, self.stand_in)
        except Declined as declined:
            return self.reply(_DECLINED, str(declined))
        except WrongResult as wrong:
            return self.reply(_FAILED, f"{self.plans[plan].name} {wrong}")
        except BaseException as error:
            return self.reply(_FAILED, self._traced(error))
        return _OK

    def destroy(self, plan: int) -> None:
        del self.plans[plan]

    def skip_kernels(self, on: int) -> None:
        self.stand_in = _empty if on else None

    def new_modules(self) -> int:
        files = own_modules(self.sources, self.started) if self.sources else []
        self.sources.clear()
        # As bytes, since a path need not be UTF-8.
        return self.reply(_OK, json.dumps([list(os.fsencode(file)) for file in files]))

    def _traced(self, error: BaseException) -> str:
        """One line. What that has no room for goes to standard error, once for each place."""
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if not frame.filename.startswith(_PACKAGE)] or frames
        places = " > ".join(
            f"{Path(frame.filename).name}:{frame.lineno} in {frame.name}"
            + (f" `{frame.line[:60]}`" if frame.line and index in (0, len(own) - 1) else "")
            for index, frame in enumerate(own)
        )
        summary = " ".join(f"{type(error).__name__}: {error}".split())
        if len(summary) + len(places) > 2 * _LONGEST_SUMMARY - 20:
            if places not in self.printed:
                self.printed.add(places)
                traceback.print_exception(error)
            summary = summary[:_LONGEST_SUMMARY]
        return f"{summary}. Traceback: {places}"


def serve(library_path: str, supervisor: str) -> int:
    """Serves the supervisor until it goes away, and returns the exit code."""
    try:
        library = ctypes.CDLL(library_path)
    except OSError as error:
        sys.exit(f"{sys.executable} cannot load Assay's library: {error}")
    sys.stdout = sys.stderr  # Which is never held back, so that what is printed outlives a crash.

    # OpenBLAS's idle threads would spin for a tenth of a second, on cores that judging needs.
    # Calls that follow each other, as timed ones do, still find them awake.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")  # Cycles, as a power of two.

    # Infinities and NaNs are in the inputs on purpose.
    warnings.filterwarnings("ignore", r".* encountered in ", RuntimeWarning)

    worker = _Worker(library)
    function, status = ctypes.CFUNCTYPE, ctypes.c_int
    text, handle, address = ctypes.c_char_p, ctypes.c_uint64, ctypes.c_void_p
    callbacks = (
        function(status, text, text, text)(worker.load),
        function(status, handle, ctypes.c_int, text, ctypes.c_int)(worker.create),
        function(status, handle, address, address)(worker.run),
        function(None, handle)(worker.destroy),
        function(None, ctypes.c_int)(worker.skip_kernels),
        function(status)(worker.new_modules),
    )
    table = (address * len(callbacks))(*(ctypes.cast(each, address) for each in callbacks))
    return int(library.assay_serve(supervisor.encode(), table))
