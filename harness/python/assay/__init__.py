"""Checks and times deep-learning kernels that are written in Python. See docs/python.md."""

from ._arrays import judge, reference
from ._capture import Capture, capture
from ._commands import bench, check, sweep
from ._errors import Declined, Error, InputError, Unavailable
from ._kernels import Kernel, Step, kernel, require
from ._results import Result, Results

__all__ = [
    "Capture",
    "Declined",
    "Error",
    "InputError",
    "Kernel",
    "Result",
    "Results",
    "Step",
    "Unavailable",
    "bench",
    "capture",
    "check",
    "judge",
    "kernel",
    "reference",
    "require",
    "sweep",
]
