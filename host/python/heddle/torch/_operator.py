"""Registers custom operators, and calls them by the cheapest route that PyTorch would not notice.

The dispatcher's way into Python costs more than a small kernel takes, so a call passes through it
only if something may be looking: a compiler, a tracer, a mode or a subclass of Tensor.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch._C import _are_functorch_transforms_active, _is_tracing, _len_torch_dispatch_stack
from torch.autograd import forward_ad
from torch.compiler import is_compiling
from torch.overrides import has_torch_function

if torch.__version__ < "2.10":
    raise ImportError(f"heddle.torch needs PyTorch 2.10 or later, not {torch.__version__}")

FLOATS = frozenset((torch.float16, torch.bfloat16, torch.float32, torch.float64))
PLAIN = (Tensor, torch.nn.Parameter)

Call = Callable[..., Tensor]
Gradients = tuple[Tensor | None, ...]
Way = TypeVar("Way")


def route(tensors: Sequence[Any], operator: Way, recorded: Way, kernel: Way) -> Way:
    """The last of the three that will do: the dispatcher's, autograd's, or the bare kernel."""
    if tensors[0].dtype not in FLOATS:
        raise TypeError(f"heddle.torch takes floats of 16 to 64 bits, not {tensors[0].dtype}")
    if forward_ad._current_level >= 0:  # a custom operator would drop the tangents without a word
        raise NotImplementedError("heddle.torch has no forward-mode derivatives")
    if (
        is_compiling()
        or _len_torch_dispatch_stack()
        or _are_functorch_transforms_active()
        or _is_tracing()
        or has_torch_function(tensors)
        or tensors[0].is_meta
    ):
        return operator
    found = kernel
    for tensor in tensors:
        if tensor is not None:
            if type(tensor) not in PLAIN or tensor.is_neg():  # the dispatcher resolves a lazy sign
                return operator
            if tensor.requires_grad:
                found = recorded
    return found if torch.is_grad_enabled() else kernel


def is_bare(*tensors: Any) -> bool:
    """Whether a call may go straight to its kernel, with the tensors as they are."""
    device = "cuda" if tensors[0].is_cuda else "cpu"
    return route(tensors, False, False, True) and not torch.is_autocast_enabled(device)


def autocast(*tensors: Any) -> Sequence[Any]:
    """What torch.autocast does to the operands of PyTorch's own products."""
    device = "cuda" if tensors[0].is_cuda else "cpu"
    if not torch.is_autocast_enabled(device):
        return tensors
    dtype = torch.get_autocast_dtype(device)
    others = [each for each in FLOATS if each is not dtype and each is not torch.float64]
    return [t.to(dtype=dtype) if t is not None and t.dtype in others else t for t in tensors]


def allows_tf32(first: Tensor, operation: str) -> bool:
    """The setting of torch.backends.cuda.matmul or of torch.backends.cudnn.conv."""
    if first.dtype is not torch.float32 or not first.is_cuda:
        return False
    return bool(torch._C._get_fp32_precision_getter("cuda", operation) == "tf32")


def register(
    name: str,
    schema: str,
    kernel: Call,
    fake: Call,
    save: Callable[..., None],
    backward: Callable[..., Any],
) -> Any:
    """torch.library.custom_op would do the same, with more Python around each call."""
    qualified = f"heddle::{name}"
    torch.library.define(
        qualified, schema, tags=(torch.Tag.pt2_compliant_tag, torch.Tag.needs_exact_strides)
    )
    torch.library.impl(qualified, ("cpu", "cuda"), kernel)
    torch.library.register_fake(qualified, fake)
    torch.library.register_autograd(qualified, backward, setup_context=save)
    return getattr(torch.ops.heddle, name).default


def layout_of(tensor: Tensor) -> Tensor:
    return torch.empty_strided(tensor.shape, tensor.stride(), device="meta")


def bilinear(
    name: str,
    schema: str,
    kernel: Call,
    fake: Call,
    gradients: Callable[..., Gradients],
    tensor_count: int = 2,
) -> Call:
    """An operator whose arguments are two factors, other tensors or None, and then settings.

    `gradients` is given which arguments need one, the result's gradient, the factors and the
    settings, and returns those of the leading arguments.
    """

    def save(ctx: Any, inputs: Sequence[Any], output: Tensor | None) -> None:
        # Only the other factor's gradient reads a factor's values. So the input of a frozen layer
        # may be freed, or changed in place.
        a, b, needed = inputs[0], inputs[1], ctx.needs_input_grad
        ctx.save_for_backward(a if needed[1] else None, b if needed[0] else None)
        ctx.layouts = (None if needed[1] else layout_of(a), None if needed[0] else layout_of(b))
        ctx.settings = inputs[tensor_count:]

    def backward(ctx: Any, grad: Tensor) -> Gradients:
        needed = ctx.needs_input_grad
        (a, b), (like_a, like_b) = ctx.saved_tensors, ctx.layouts
        factors = like_a if a is None else a, like_b if b is None else b
        found = gradients(needed, grad, *factors, *ctx.settings)
        return found + (None,) * (len(needed) - len(found))

    def forward(ctx: Any, *arguments: Any) -> Tensor:
        save(ctx, arguments, None)
        return kernel(*arguments)

    operator = register(name, schema, kernel, fake, save, backward)
    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    function: Any = type(f"heddle_{name}", (torch.autograd.Function,), methods)
    # Function.apply adds to its base's only what torch.func needs, which takes the other route.
    recorded = super(torch.autograd.Function, function).apply

    def call(*arguments: Any) -> Tensor:
        return route(arguments[:tensor_count], operator, recorded, kernel)(*arguments)

    return call
