"""One kernel bound to one problem: each parameter gets a tensor or an attribute, by its name."""

import ctypes
import re
from collections.abc import Callable, Mapping
from typing import Any

from ._declaration import Declaration
from ._errors import Declined
from ._frameworks import Framework, WrongResult
from ._kernels import Step
from ._tensors import Tensor, group_axis, tensor_of

_MOST_VIEWS = 1024


class _Views(dict[int | None, Any]):
    """A tensor's views, by address: making one costs more than a small kernel."""

    def __init__(self, framework: Framework, tensor: Tensor, index: int) -> None:
        self.framework, self.tensor, self.index = framework, tensor, index

    def __missing__(self, address: int | None) -> Any:
        if len(self) >= _MOST_VIEWS:
            self.clear()
        view = self[address] = self.framework.view(self.tensor, address or 0)
        return view


class Plan:
    """`problem` is the harness's description. Raises Declined."""

    def __init__(
        self, declared: Declaration, framework: Framework, problem: dict[str, Any], threads: int
    ) -> None:
        self.name = declared.kernel.name
        self.function: Callable[..., Any] = declared.kernel.function
        self.framework = framework
        attributes, names = problem["attributes"], declared.parameters
        rank = len(attributes.get("input") or ())
        if problem["op"] != "gemm" and rank not in declared.choices.get("rank", [rank]):
            raise Declined(f"{self.name} takes only rank={declared.choices['rank']}")
        self._decline_unnamed(declared, problem)

        tensors = {
            each["name"]: _Views(framework, framework.held(tensor_of(each)), index)
            for index, each in enumerate(problem["tensors"])
        }
        self.address_list = ctypes.c_void_p * len(tensors)
        self.named = [(name, views) for name, views in tensors.items() if name in names]
        self.outputs = [tensors[each["name"]] for each in problem["tensors"] if each["writes"]]
        self.returned = [views for views in self.outputs if views.tensor.name not in names]
        self.chains = {
            name: _chain(name, attributes, tensors) for name in names if name.endswith("_ops")
        }
        self.takes_stream = "stream" in names
        given = {"op": problem["op"], "rank": rank, "threads": threads}
        self.constants = {
            name: given.get(name, _attribute(name, attributes)) for name in names.keys() - tensors
        }
        for name, value in list(self.constants.items()):
            if value is None and names[name].default is not names[name].empty:
                del self.constants[name]
        self.threads = threads
        framework.use_threads(threads)

    def _decline_unnamed(self, declared: Declaration, problem: dict[str, Any]) -> None:
        for tensor in problem["tensors"]:
            name = tensor["name"]
            in_a_step = name.startswith("post") and "post_ops" in declared.parameters
            if tensor["reads"] and name not in declared.parameters and not in_a_step:
                wanted = "post_ops" if name.startswith("post") else name
                why = ", whose prior contents count" if tensor["writes"] else ""
                raise Declined(f"{self.name} does not name {wanted}{why}")
            if name == "diff_bias" and not declared.settles("bias") and not declared.settles(name):
                raise Declined(f"{self.name} does not name diff_bias")
        for name in problem["asks"]:
            if not declared.settles(name):
                raise Declined(f"{self.name} does not name {name}")

    def run(self, tensors: int, stream: int | None, stand_in: Callable[..., None] | None) -> None:
        self.framework.use_threads(self.threads)  # OpenMP and MKL keep a count for each caller.
        addresses = self.address_list.from_address(tensors)
        alias = self.framework.alias
        arguments = self.constants.copy()
        for name, views in self.named:
            arguments[name] = alias(views[addresses[views.index]])
        for name, chain in self.chains.items():
            arguments[name] = [
                Step(kind, a, b, None if views is None else alias(views[addresses[views.index]]))
                for kind, a, b, views in chain
            ]
        if self.takes_stream:
            arguments["stream"] = stream
        if stand_in is not None:
            stand_in(**arguments)
        elif stream is None:
            self._store(self.function(**arguments), addresses)
        else:
            with self.framework.on_stream(stream):
                self._store(self.function(**arguments), addresses)

    def _store(self, result: Any, addresses: Any) -> None:
        results = result if isinstance(result, tuple) else (result,)
        if not self.returned and not (results and self.framework.is_array(results[0])):
            return  # It wrote its outputs, and what it returns is its own affair.
        outputs = self.returned if len(results) == len(self.returned) else self.outputs
        if not self.returned:
            outputs = outputs[: len(results)]
        if len(results) < len(outputs) or (self.returned and len(results) > len(outputs)):
            wanted = " and ".join(views.tensor.name for views in self.returned)
            raise WrongResult(f"returned {len(results)} values, and must return {wanted}")
        for each, views in zip(results, outputs, strict=False):
            if not self.framework.is_array(each):
                raise WrongResult(
                    f"returned {'None' if each is None else 'a ' + type(each).__name__}; return "
                    f"{views.tensor.name} as {self.framework.noun}, or name it and write to it"
                )
            address = addresses[views.index]
            self.framework.store(each, views.tensor, address, views[address])


def _chain(
    name: str, attributes: Mapping[str, Any], tensors: Mapping[str, _Views]
) -> list[tuple[str, float, float, _Views | None]]:
    """The steps of `post_ops` are the attributes post0, post1..., and so for `src_pre_ops`."""
    stem = name.removesuffix("_ops")
    return [
        (step["text"], step["reals"][0], step["reals"][1], tensors.get(key))
        for index in range(len(attributes))
        if (step := attributes.get(key := f"{stem}{index}"))
    ]


def _attribute(name: str, attributes: Mapping[str, Any]) -> Any:
    """None where the problem has no such thing, as for an optional tensor."""
    value = attributes.get(name)
    if re.fullmatch(r"bias|post\d+|(src|wei|dst)_(scale|zero_point)", name):
        return None  # These names are the tensors'.
    if not isinstance(value, dict):
        return tuple(value) if isinstance(value, list) else value
    if not name.endswith("_blocks"):
        return value["integers"][0] if name.endswith("_zero_point") else value["text"]
    blocks = list(value["integers"])
    if attributes.get("groups", 1) > 1:
        raise Declined("blocks in a grouped convolution have no form in Python")
    if "groups" in attributes:
        del blocks[group_axis(name)]
    return tuple(blocks)
