"""What a kernel's author uses. The decorator only takes notes: the worker validates them."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, Generic, Literal, NamedTuple, ParamSpec, TypeVar

from ._errors import Declined, InputError

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


class Step(NamedTuple):
    """One post-op, or one step on an input: its numbers are `a` and `b`, in order."""

    kind: str
    a: float
    b: float
    operand: Any  # The tensor of a step that has one, or None.


class Kernel(Generic[Parameters, Returned]):
    """A function, with the problems that it accepts. Calling it calls the function."""

    def __init__(
        self,
        function: Callable[Parameters, Returned],
        keywords: Mapping[str, Any],
        framework: str,
        device: str,
        contract: Mapping[str, Any],
    ) -> None:
        code = getattr(inspect.unwrap(function), "__code__", None)
        if code is None or isinstance(function, Kernel):
            raise InputError(f"assay.kernel takes a plain function, not {function!r}")
        functools.update_wrapper(self, function)
        self.function = function
        self.name: str = function.__name__
        self.file: str = code.co_filename
        self.line: int = code.co_firstlineno
        self.keywords = dict(keywords)
        self.framework = framework
        self.device = device
        self.contract = contract

    def __call__(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Returned:
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<assay kernel {self.name} at {self.file}:{self.line}>"


# The file and name of each kernel so far. One that is here twice cannot be found by its name.
definitions: list[tuple[str, str]] = []


def kernel(
    function: None = None,
    /,
    *,
    framework: Literal["numpy", "torch", "dlpack"] = "numpy",
    device: Literal["cpu", "cuda"] = "cpu",
    contract: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> Callable[[Callable[Parameters, Returned]], Kernel[Parameters, Returned]]:
    """Marks a function as a kernel. Its parameters are matched by name to tensors and attributes.

    Each keyword is a problem's key or `rank`, with a value or a list of those accepted. A tuple
    is one value with an item for each axis, or one chain of post-ops.
    """
    if function is not None:
        raise InputError('say which problems the kernel takes, as in @assay.kernel(op="gemm")')

    def mark(function: Callable[Parameters, Returned]) -> Kernel[Parameters, Returned]:
        marked = Kernel(function, keywords, framework, device, contract or {})
        definitions.append((marked.file, function.__qualname__))
        return marked

    return mark


def require(condition: object, reason: str) -> None:
    """Declines the problem unless the condition holds. Sweeps group these by their reason."""
    if not condition:
        raise Declined(reason)
