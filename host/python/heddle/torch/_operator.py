"""Registers custom operators, and calls them by the cheapest route that PyTorch would not notice.

The dispatcher's way into Python costs more than a small kernel takes, so a call passes through it
only if something may be looking: a compiler, a tracer, a mode or a subclass of Tensor.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
PLAIN = (Tensor, torch.nn.Parameter)


def require_differentiable(first: Tensor) -> None:
    if first.dtype not in FLOATS:
        raise TypeError(
            f"heddle.torch takes float16, bfloat16, float32 and float64, not {first.dtype}"
        )
    # A custom operator would drop the tangents without a word.
    if forward_ad._current_level >= 0:
        raise NotImplementedError("heddle.torch has no forward-mode derivatives")


def is_watched(tensors: Sequence[Tensor | None]) -> bool:
    if (
        torch.compiler.is_compiling()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._are_functorch_transforms_active()
        or torch._C._is_tracing()
        or torch.overrides.has_torch_function(tensors)
    ):
        return True
    for tensor in tensors:  # noqa: SIM110, as a generator takes twice the time
        if tensor is not None and (type(tensor) not in PLAIN or tensor.is_meta):
            return True
    return False


def needs_grad(tensors: Sequence[Tensor | None]) -> bool:
    return bool(torch.is_grad_enabled()) and any(
        tensor is not None and tensor.requires_grad for tensor in tensors
    )


def autocast(*tensors: Tensor | None) -> Sequence[Any]:
    """What torch.autocast does to the operands of PyTorch's own products."""
    device = "cuda" if getattr(tensors[0], "is_cuda", False) else "cpu"
    if not torch.is_autocast_enabled(device):
        return tensors
    dtype = torch.get_autocast_dtype(device)
    return [t.to(dtype) if t is not None and t.dtype in FLOATS[:3] else t for t in tensors]


def register(
    name: str,
    schema: str,
    kernel: Callable[..., Tensor],
    fake: Callable[..., Tensor],
    save: Callable[..., None],
    backward: Callable[..., Any],
) -> Any:
    operator = torch.library.custom_op(f"heddle::{name}", kernel, mutates_args=(), schema=schema)
    operator.register_fake(fake)
    operator.register_autograd(backward, setup_context=save)
    return operator


def bilinear(
    name: str,
    schema: str,
    kernel: Callable[..., Tensor],
    fake: Callable[..., Tensor],
    gradients: Callable[..., tuple[Tensor | None, ...]],
    tensor_count: int = 2,
) -> Callable[..., Tensor]:
    """An operator whose arguments are two factors, other tensors or None, and then settings.

    `gradients` is given which arguments need one, the result's gradient, the factors and the
    settings, and returns those of the leading arguments.
    """

    def save(ctx: Any, inputs: Sequence[Any], output: Tensor | None) -> None:
        ctx.save_for_backward(*inputs[:2])
        ctx.settings = inputs[tensor_count:]

    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        found = gradients(ctx.needs_input_grad, grad, *ctx.saved_tensors, *ctx.settings)
        return found + (None,) * (len(ctx.needs_input_grad) - len(found))

    def forward(ctx: Any, *arguments: Any) -> Tensor:
        save(ctx, arguments, None)
        return kernel(*arguments)

    operator = register(name, schema, kernel, fake, save, backward)
    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    function: Any = type(f"heddle_{name}", (torch.autograd.Function,), methods)

    def call(*arguments: Any) -> Tensor:
        require_differentiable(arguments[0])
        tensors = arguments[:tensor_count]
        if is_watched(tensors):
            return operator(*arguments)
        return function.apply(*arguments) if needs_grad(tensors) else kernel(*arguments)

    return call
