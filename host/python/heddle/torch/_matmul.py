"""The operator heddle::matmul, which also serves linear."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .. import _core
from . import _epilogue
from ._operator import bilinear


def kernel(
    a: Tensor, b: Tensor, bias: Tensor | None, residual: Tensor | None, activation: str | None
) -> Tensor:
    tf32 = a.dtype is torch.float32 and torch.backends.cuda.matmul.fp32_precision == "tf32"
    epilogue = _epilogue.keywords(residual, activation)
    return _core.matmul(a, b, bias=bias, tf32=tf32 and a.is_cuda, **epilogue)


def result_shape(a: Tensor, b: Tensor) -> Sequence[int]:
    columns = b.shape[-1:] if b.dim() > 1 else ()
    if b.dim() <= 2:
        return (*a.shape[:-1], *columns)
    return (*torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]), *a.shape[-2:-1], *columns)


def fake(a: Tensor, b: Tensor, *_: object) -> Tensor:
    return a.new_empty(result_shape(a, b))


def product_like(like: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """A weight's gradient is laid out as the weight is, or autograd would copy it."""
    if like.stride(-2) < like.stride(-1):
        product = operator(right.mT, left.mT, None, None, None).mT
    else:
        product = operator(left, right, None, None, None)
    return product if product.shape == like.shape else product.sum_to_size(like.shape)


def gradients(
    needed: Sequence[bool], dy: Tensor, a: Tensor, b: Tensor, activation: str | None
) -> tuple[Tensor | None, ...]:
    _epilogue.require_none(needed, activation)
    a_shape, b_shape = a.shape, b.shape
    if b.dim() == 1:
        b, dy = b.unsqueeze(-1), dy.unsqueeze(-1)
    if a.dim() == 1:
        a, dy = a.unsqueeze(0), dy.unsqueeze(-2)
    if b.dim() == 2:  # the batch is more rows, so that one product sums over it
        a, dy = a.flatten(0, -2), dy.flatten(0, -2)
    return (
        product_like(a, dy, b.mT).reshape(a_shape) if needed[0] else None,
        product_like(b, a.mT, dy).reshape(b_shape) if needed[1] else None,
        dy.flatten(0, -2).sum(0) if needed[2] else None,
    )


SCHEMA = "(Tensor a, Tensor b, Tensor? bias, Tensor? residual, str? activation) -> Tensor"
operator = bilinear("matmul", SCHEMA, kernel, fake, gradients, tensor_count=4)


def matmul(
    a: Tensor,
    b: Tensor,
    bias: Tensor | None = None,
    *,
    residual: Tensor | None = None,
    activation: str | None = None,
) -> Tensor:
    """activation(torch.matmul(a, b) + bias + residual), with a bias for each column."""
    return _epilogue.with_epilogue(operator, result_shape, a, b, bias, residual, activation)


def linear(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    residual: Tensor | None = None,
    activation: str | None = None,
) -> Tensor:
    """activation(torch.nn.functional.linear(input, weight, bias) + residual)."""
    return matmul(input, weight.t(), bias, residual=residual, activation=activation)
