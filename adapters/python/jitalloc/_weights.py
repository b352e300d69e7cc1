"""PyTorch tensors whose data lives in a tracked object, and is fetched for each operation."""

from __future__ import annotations

from typing import Any

import torch
from torch.utils import _pytree

from . import _core
from ._objects import HOST, Mode, Object, prepare


class Weight(torch.Tensor):  # type: ignore[misc]
    """It has a tensor's shape and device, but no memory. Nor has a view of it."""

    _bytes: Object

    @staticmethod
    def __new__(cls, data: Object, like: torch.Tensor, device: torch.device) -> Weight:
        weight: Weight = torch.Tensor._make_wrapper_subclass(
            cls,
            like.shape,
            strides=like.stride(),
            storage_offset=like.storage_offset(),
            dtype=like.dtype,
            device=device,
        )
        weight._bytes = data
        return weight

    def _over(self, raw: torch.Tensor) -> torch.Tensor:
        return raw.view(self.dtype).as_strided(self.shape, self.stride(), self.storage_offset())

    def __repr__(self, *, tensor_contents: object = None) -> str:
        return f"Weight({tuple(self.shape)}, {self.dtype}, {self.device})"

    def __reduce_ex__(self, protocol: object) -> Any:
        return self.to("cpu", copy=True).__reduce_ex__(protocol)

    __torch_function__ = torch._C._disabled_torch_function_impl

    @classmethod
    def __torch_dispatch__(
        cls, func: Any, types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func.is_view and isinstance(args[0], Weight):
            return _view_lazily(func, args, kwargs or {})
        return _run_on_data(func, args, kwargs or {})


def _view_lazily(func: Any, args: Any, kwargs: Any) -> Any:
    weight = args[0]
    outline = weight._over(torch.empty(weight._bytes.shape, dtype=torch.uint8, device="meta"))
    views = func(outline, *args[1:], **kwargs)
    # A view of an ordinary tensor must be ordinary too, even in inference mode.
    with torch.inference_mode(weight.is_inference()):
        return _pytree.tree_map_only(
            torch.Tensor, lambda view: Weight(weight._bytes, view, weight.device), views
        )


def _written_by(func: Any, args: Any, kwargs: Any) -> list[Any]:
    given = dict(zip((argument.name for argument in func._schema.arguments), args, strict=False))
    given |= kwargs
    return [
        leaf
        for argument in func._schema.arguments
        if argument.alias_info is not None and argument.alias_info.is_write
        for leaf in _pytree.tree_leaves(given.get(argument.name))
    ]


def _side_of(device: torch.device) -> dict[str, int]:
    if device.type == "cpu":
        return {"device": _core.cpu_device()}
    return {"device": device.index, "stream": torch.cuda.current_stream(device).cuda_stream}


def _run_on_data(func: Any, args: Any, kwargs: Any) -> Any:
    leaves, structure = _pytree.tree_flatten((args, kwargs))
    weights = [leaf for leaf in leaves if isinstance(leaf, Weight)]
    modes: dict[Object, Mode] = {weight._bytes: "read" for weight in weights}
    if func._schema.is_mutable:
        written = _written_by(func, args, kwargs)
        modes |= {leaf._bytes: "write" for leaf in written if isinstance(leaf, Weight)}

    def run(raw: dict[Object, torch.Tensor]) -> Any:
        real = [
            leaf._over(raw[leaf._bytes]) if isinstance(leaf, Weight) else leaf for leaf in leaves
        ]
        real_args, real_kwargs = _pytree.tree_unflatten(real, structure)
        results = func(*real_args, **real_kwargs)
        # An operation in place returns its argument, which must not keep the data pinned.
        given = {id(tensor): leaf for tensor, leaf in zip(real, leaves, strict=True)}
        return _pytree.tree_map_only(torch.Tensor, lambda one: given.get(id(one), one), results)

    with prepare(*modes.items(), **_side_of(weights[0].device)) as views:
        return run(dict(zip(modes, map(torch.from_dlpack, views), strict=True)))


def _to_weight(parameter: torch.Tensor, device: torch.device) -> torch.nn.Parameter:
    outline = torch.empty_like(parameter, device="meta")
    weight = Weight(Object(parameter.nbytes, "uint8"), outline, device)
    with weight._bytes.view("overwrite", device=HOST) as view:
        weight._over(torch.from_dlpack(view)).copy_(parameter.detach())
    return torch.nn.Parameter(weight, requires_grad=False)


def move_into_objects(module: torch.nn.Module, device: str | torch.device | None) -> None:
    first = next(module.parameters(), torch.empty(0))
    target = torch.empty(0, device=device or first.device).device
    del first
    if target.type not in ("cpu", "cuda"):
        raise _core.InvalidArgument(f"weights run on the CPU or a CUDA device, not on {target}")
    # Tied parameters stay tied, and each original goes as soon as it has been copied.
    places: dict[int, list[tuple[torch.nn.Module, str]]] = {}
    for owner in module.modules():
        for name, parameter in owner.named_parameters(recurse=False, remove_duplicate=False):
            if parameter.numel() != 0 and not isinstance(parameter, Weight):
                places.setdefault(id(parameter), []).append((owner, name))
        for name, buffer in owner.named_buffers(recurse=False, remove_duplicate=False):
            setattr(owner, name, buffer.to(target))
    for tied in places.values():
        weight = _to_weight(getattr(*tied[0]), target)
        for owner, name in tied:
            setattr(owner, name, weight)
