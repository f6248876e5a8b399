"""Validates what a kernel's decorator and parameters say, and knows what each name stands for."""

import inspect
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ._errors import InputError, suggestion
from ._frameworks import FRAMEWORKS
from ._kernels import Kernel
from ._types import type_name

_MAIN = ["src", "wei", "dst", "diff_src", "diff_wei", "diff_dst"]
_QUANTITIES = [f"{role}_{kind}" for role in _MAIN[:3] for kind in ("scale", "zero_point")]
_TENSORS = [*_MAIN, "bias", "diff_bias", *_QUANTITIES, "row_offsets", "post0"]
_NAMES = [
    *_TENSORS,
    *(f"{tensor}_{part}" for tensor in _TENSORS for part in ("type", "blocks")),
    *(f"{factor}_pre_ops" for factor in ("src", "wei", "diff_dst")),
    *("post0_broadcast", "post0_dtype", "post0_zero_point", "rank", "threads", "stream"),
]

# Keys that a kernel receives under other names.
_RECEIVED_AS = {
    "pad": "pad_begin and pad_end",
    "auto_pad": "pad_begin and pad_end",
    "scales": "src_scale, wei_scale and dst_scale",
    "zero_points": "src_zero_point, wei_zero_point and dst_zero_point",
    "pre_ops": "src_pre_ops and wei_pre_ops",
    "row_groups": "row_offsets",
    "preset": "dtype and the scales",
}
_OTHER_WORDS = {
    **dict.fromkeys(("a", "x", "lhs"), "src"),
    **dict.fromkeys(("b", "w", "rhs", "weight", "weights"), "wei"),
    **dict.fromkeys(("c", "y", "out", "output"), "dst"),
    "padding": "pad_begin",
}

# The attributes that a keyword settles, and those that come with a parameter.
_SETTLED_BY_KEYWORD = {
    "pad": r"pad_begin|pad_end",
    "auto_pad": r"pad_begin|pad_end",
    "dtype": r"(diff_)?(src|wei|dst)_type",
    "bias": r"bias_\w+",
    "scales": r"\w+_scale\w*",
    "zero_points": r"(src|wei|dst)_zero_point\w*",
    "post_ops": r"post\d+\w*|accumulates",
    "preset": r"(src|wei)_(type|scale\w*|zero_point\w*)",
    "pre_ops": r"\w+_pre(_ops|\d+\w*)",
}
_SETTLED_BY_PARAMETER = {
    "dtype": _SETTLED_BY_KEYWORD["dtype"],
    "post_ops": r"post\d+(_kind|_broadcast|_type)?|accumulates",
    "row_offsets": r"row_groups",
    **{f"{name}_pre_ops": rf"{name}_pre\d+(_kind)?" for name in ("src", "wei", "diff_dst")},
}


class Declaration:
    """`keys` has each operator's problem keys. Raises InputError, naming the kernel's line."""

    def __init__(self, kernel: Kernel[..., Any], keys: Mapping[str, Sequence[str]]) -> None:
        self.kernel = kernel
        self.choices = {key: _choices(key, value) for key, value in kernel.keywords.items()}
        self.parameters = {
            name: parameter
            for name, parameter in inspect.signature(kernel.function).parameters.items()
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        }
        self._validate_options()
        ops = [str(op).lower() for op in self.choices.get("op", keys)]
        own_keys = {key for op in ops for key in keys.get(op, ())}
        if all(op in keys for op in ops):  # The harness words the error for any other.
            self._validate_keywords(own_keys, ops)
            self._validate_parameters(own_keys, ops)

        # Which factors a function names shows its direction, and each call brings its own scales.
        settled = ["dir", "constant_quantisation", *self.choices, *self.parameters]
        settled += [_SETTLED_BY_KEYWORD.get(key, key) for key in self.choices]
        settled += [_SETTLED_BY_PARAMETER.get(name, name) for name in self.parameters]
        if not {"layout", "wei_layout"} & {*self.choices, *self.parameters}:
            settled.append("strides")  # It can only be going by its views.
        self.settles = re.compile("|".join(settled)).fullmatch

    def for_harness(self) -> dict[str, Any]:
        keys = sorted(self.choices.keys() - {"rank"}, key=lambda key: (key != "op", key))
        return {
            "name": self.kernel.name,
            "file": self.kernel.file,
            "line": self.kernel.line,
            "keywords": [(key, self.choices[key]) for key in keys],
            "contract": self.kernel.contract,
        }

    def _error(self, message: str) -> InputError:
        return InputError(f"{self.kernel.file}:{self.kernel.line}: {self.kernel.name} {message}")

    def _validate_options(self) -> None:
        kernel = self.kernel
        for option, value, known in (
            ("framework", kernel.framework, list(FRAMEWORKS)),
            ("device", kernel.device, ["cpu", "cuda"]),
        ):
            if value not in known:
                raise self._error(
                    f"has the {option} {value!r}; choose from {', '.join(known)}"
                    + suggestion(str(value), known)
                )
        if kernel.device == "cuda" and kernel.framework == "numpy":
            raise self._error('runs on a GPU, so it needs framework="torch" or "dlpack"')

    def _validate_keywords(self, keys: set[str], ops: list[str]) -> None:
        known = [*keys, "rank", "framework", "device", "contract"]
        for key, choices in self.choices.items():
            if not choices:
                raise self._error(f"accepts no {key}; give one, or leave the keyword out for all")
            if key not in known:
                raise self._error(
                    f"has the keyword '{key}', which is no key of {' or '.join(ops)}"
                    + suggestion(key, known)
                )
        if any(rank not in range(4) for rank in self.choices.get("rank", ())):
            raise self._error("has a rank that is not 0, 1, 2 or 3, the number of spatial axes")
        if "op" not in self.choices and "op" not in self.parameters:
            raise self._error('does not say what it computes; add a keyword such as op="gemm"')

    def _validate_parameters(self, keys: set[str], ops: list[str]) -> None:
        known = [*_NAMES, *(keys - _RECEIVED_AS.keys())]
        for name, parameter in self.parameters.items():
            if parameter.kind is parameter.POSITIONAL_ONLY:
                raise self._error(f"takes '{name}' by position only; remove the / after it")
            if re.sub(r"^post\d+", "post0", name) in known:
                continue
            if name in _RECEIVED_AS:
                raise self._error(f"has the parameter '{name}'; name {_RECEIVED_AS[name]} instead")
            # One with a default may be the function's own, such as a block size.
            required = parameter.default is parameter.empty
            if required:
                hint = suggestion(_OTHER_WORDS.get(name.lower(), name), known)
            else:
                hint = suggestion(name, known, 0.75) if name.islower() else ""
            if required or hint:
                raise self._error(
                    f"has the parameter '{name}', which is no tensor or attribute of "
                    f"{' or '.join(ops)}{hint}"
                )
        if not self.parameters.keys() & _MAIN:
            raise self._error("names no tensor; give it parameters such as (src, wei, dst)")


def _choices(key: str, value: Any) -> list[Any]:
    """A list holds choices. So does a tuple, but for the keys whose values are sequences."""
    if key == "post_ops":
        chains = value if isinstance(value, list) and value else [value]
        return [chain if isinstance(chain, list | tuple) else [chain] for chain in chains]
    per_axis = re.fullmatch(r"input|kernel|stride|dilation|pad\w*|output_padding|row_groups", key)
    several = isinstance(value, list | set | range) or (isinstance(value, tuple) and not per_axis)
    choices = list(value) if several else [value]
    if key == "dtype":  # A framework's own types will do.
        return [type_name(getattr(choice, "__name__", choice)) or choice for choice in choices]
    return choices
