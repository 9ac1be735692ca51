"""activation(product + bias + residual): in the product's kernel if it can be, else by PyTorch."""

from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor
from torch.nn import functional

from .._core import Error
from ._operator import autocast, needs_grad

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


def keywords(residual: Tensor | None, activation: str | None) -> dict[str, Any]:
    if residual is None:
        return {"activation": activation}
    return {"residual": residual, "functor": FUNCTORS[activation] if activation else None}


def require_none(needed: Sequence[bool], activation: str | None) -> None:
    """Only a direct call of torch.ops.heddle can ask for this."""
    if needed[3] or activation is not None:
        raise NotImplementedError("an operator with a residual or an activation has no gradient")


def by_torch(y: Tensor, residual: Any, activation: str | None) -> Tensor:
    if activation is not None and activation not in ACTIVATIONS:
        raise Error(f"activation is {activation!r}, not one of {', '.join(ACTIVATIONS)}")
    y = y if residual is None else y + residual
    return y if activation is None else ACTIVATIONS[activation](y)


def with_epilogue(
    operator: Callable[..., Tensor],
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
    fits = residual is None or (
        isinstance(residual, Tensor)
        and residual.dtype == x.dtype
        and residual.shape == result_shape(x, w, *settings)
    )
    known = activation is None or activation in ACTIVATIONS
    if fits and known and not needs_grad((x, w, bias, residual)):
        return operator(x, w, bias, residual, activation, *settings)
    return by_torch(operator(x, w, bias, None, None, *settings), residual, activation)
