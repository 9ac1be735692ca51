"""The operators heddle::matmul and heddle::linear."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _core
from ._epilogue import require_none, stages, with_epilogue
from ._operator import Gradients, allows_tf32, bilinear

SCHEMA = "(Tensor a, Tensor b, Tensor? bias, Tensor? residual, str? activation) -> Tensor"


def matmul_kernel(
    a: Tensor, b: Tensor, bias: Tensor | None, residual: Tensor | None, activation: str | None
) -> Tensor:
    first, last = stages(residual, activation)
    tf32 = allows_tf32(a, "matmul")
    return _core.matmul(
        a, b, bias=bias, activation=first, residual=residual, functor=last, tf32=tf32
    )


def linear_kernel(x: Tensor, w: Tensor, *epilogue: Any) -> Tensor:
    return matmul_kernel(x, w.t(), *epilogue)


def matmul_shape(a: Tensor, b: Tensor) -> Sequence[int]:
    columns = b.shape[-1:] if b.dim() > 1 else ()
    if b.dim() <= 2:
        return (*a.shape[:-1], *columns)
    return (*torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]), *a.shape[-2:-1], *columns)


def linear_shape(x: Tensor, w: Tensor) -> Sequence[int]:
    return (*x.shape[:-1], w.shape[0])


def matmul_fake(a: Tensor, b: Tensor, *_: object) -> Tensor:
    return a.new_empty(matmul_shape(a, b))


def linear_fake(x: Tensor, w: Tensor, *_: object) -> Tensor:
    return x.new_empty(linear_shape(x, w))


def product(a: Tensor, b: Tensor) -> Tensor:
    return matmul_operator(a, b, None, None, None)


def rows(tensor: Tensor) -> Tensor:
    """A batch as more rows, so that one product sums over it."""
    return tensor.flatten(0, -2) if tensor.dim() > 1 else tensor[None]


def linear_gradients(
    needed: Sequence[bool], dy: Tensor, x: Tensor, w: Tensor, activation: str | None
) -> Gradients:
    require_none(needed, activation)
    dy_rows = rows(dy)
    return (
        product(dy, w) if needed[0] else None,
        product(dy_rows.t(), rows(x)) if needed[1] else None,
        dy_rows.sum(0) if needed[2] else None,
    )


def matmul_gradients(
    needed: Sequence[bool], dy: Tensor, a: Tensor, b: Tensor, activation: str | None
) -> Gradients:
    require_none(needed, activation)
    if b.dim() == 1:
        da, db, dbias = matmul_gradients(needed, dy[..., None], a, b[:, None], None)
        return da, None if db is None else db[:, 0], dbias
    dy_rows = rows(dy)
    if b.dim() == 2:
        da = product(dy, b.t()) if needed[0] else None
        db = product(rows(a).t(), dy_rows) if needed[1] else None
    else:
        left, dy = (a, dy) if a.dim() > 1 else (a[None], dy.unsqueeze(-2))
        da = product(dy, b.mT).sum_to_size(a.shape) if needed[0] else None
        db = product(left.mT, dy).sum_to_size(b.shape) if needed[1] else None
    return da, db, dy_rows.sum(0) if needed[2] else None


matmul_operator = bilinear("matmul", SCHEMA, matmul_kernel, matmul_fake, matmul_gradients, 4)
linear_operator = bilinear("linear", SCHEMA, linear_kernel, linear_fake, linear_gradients, 4)


def matmul(
    a: Tensor,
    b: Tensor,
    bias: Tensor | None = None,
    *,
    residual: Tensor | None = None,
    activation: str | None = None,
) -> Tensor:
    """activation(torch.matmul(a, b) + bias + residual), with a bias for each column."""
    return with_epilogue(matmul_operator, matmul_shape, a, b, bias, residual, activation)


def linear(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    residual: Tensor | None = None,
    activation: str | None = None,
) -> Tensor:
    """activation(torch.nn.functional.linear(input, weight, bias) + residual)."""
    if weight.dim() != 2:
        raise _core.Error(f"weight must be a matrix, but has {weight.dim()} dimensions")
    return with_epilogue(linear_operator, linear_shape, input, weight, bias, residual, activation)
