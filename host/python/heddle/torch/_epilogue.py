"""activation(product + bias + residual): in the product's kernel if it can be, else by PyTorch."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .._core import Error
from ._operator import Call, autocast

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "relu6": functional.relu6,
    "gelu": functional.gelu,
    "gelu_tanh": lambda x: functional.gelu(x, approximate="tanh"),
    "silu": functional.silu,
}

# heddle adds a residual after its own activation, and only a functor comes later still.
FUNCTORS = {
    name: f"""struct Functor {{
  template <class Real>
  HEDDLE_DEVICE Real operator()(Real value, heddle::Position) const {{
    return heddle::activate<heddle::Activation::{name}>(value);
  }}
}};"""
    for name in ACTIVATIONS
}


def stages(residual: Tensor | None, activation: str | None) -> tuple[Any, str | None]:
    """heddle's activation and functor."""
    return (
        (activation, None) if residual is None or not activation else (None, FUNCTORS[activation])
    )


def require_none(needed: Sequence[bool], activation: str | None) -> None:
    """Only a direct call of torch.ops.heddle, or a graph traced without grad, asks for this."""
    if needed[3] or activation is not None:
        raise NotImplementedError("an operator with a residual or an activation has no gradient")


def by_torch(y: Tensor, residual: Any, activation: str | None) -> Tensor:
    if activation is not None and activation not in ACTIVATIONS:
        raise Error(f"activation is {activation!r}, not one of {', '.join(ACTIVATIONS)}")
    y = y if residual is None else y + residual
    return y if activation is None else ACTIVATIONS[activation](y)


def with_epilogue(
    operator: Call,
    result_shape: Callable[..., Sequence[int]],
    x: Tensor,
    w: Tensor,
    bias: Tensor | None,
    residual: Any,
    activation: str | None,
    *settings: Any,
) -> Tensor:
    x, w, bias = autocast(x, w, bias)
    if residual is None and activation is None:
        return operator(x, w, bias, None, None, *settings)
    fuses = activation is None or activation in ACTIVATIONS
    if fuses and residual is not None:
        alike = isinstance(residual, Tensor) and residual.dtype is x.dtype
        fuses = alike and residual.shape == result_shape(x, w, *settings)
    if fuses and torch.is_grad_enabled():
        hidden = torch._C._are_functorch_transforms_active()  # vmap hides what requires grad
        fuses = not hidden and not any(
            t is not None and t.requires_grad for t in (x, w, bias, residual)
        )
    if fuses:
        return operator(x, w, bias, residual, activation, *settings)
    return by_torch(operator(x, w, bias, None, None, *settings), residual, activation)
