"""The operator heddle::conv and its two gradients. The gradients of each are the other two."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _core
from ._epilogue import by_torch, require_none, stages, with_epilogue
from ._operator import Call, Gradients, allows_tf32, bilinear, is_bare

Sizes = int | Sequence[int]

# An operator's last arguments are its geometry: for each axis the stride, the padding before and
# after and the dilation, then the groups.
GEOMETRY = "int[] stride, int[] before, int[] after, int[] dilation, int groups"
CONV = (
    f"(Tensor x, Tensor w, Tensor? bias, Tensor? residual, str? activation, {GEOMETRY}) -> Tensor"
)
GRADIENT = (
    f"(Tensor first, Tensor second, SymInt[] shape, bool channels_last, {GEOMETRY}) -> Tensor"
)


def convolve(
    function: Call,
    operands: Sequence[Any],
    channels_last: bool,
    geometry: Sequence[Any],
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    activation: str | None = None,
) -> Tensor:
    stride, before, after, dilation, groups = geometry
    first, last = stages(residual, activation)
    return function(
        *operands,
        bias=bias,
        stride=stride,
        padding=before if before == after else list(zip(before, after, strict=True)),
        dilation=dilation,
        groups=groups,
        activation=first,
        residual=residual,
        functor=last,
        channels_last=channels_last,
        tf32=allows_tf32(operands[0], "conv"),
    )


def has_channels_last(tensor: Tensor) -> bool:
    """As PyTorch sees it, since a model may `view` the result: not with one axis, nor with the
    other dimensions out of order."""
    s = tensor.stride()
    return len(s) > 3 and bool(0 < s[1] < s[2] and s[1] <= s[-1] <= s[3] <= s[2] <= s[0])


def empty(like: Tensor, shape: Sequence[int], channels_last: bool) -> Tensor:
    if not channels_last:
        return like.new_empty(shape)
    order = [0, *range(2, len(shape)), 1]
    return torch.empty_permuted(shape, order, dtype=like.dtype, device=like.device)


def result_shape(x: Tensor, w: Tensor, *geometry: Any) -> Sequence[int]:
    (images, _, *extents), (filters, _, *taps) = x.shape, w.shape
    places = [
        (extent + before + after - dilation * (count - 1) - 1) // stride + 1
        for extent, count, stride, before, after, dilation in zip(
            extents, taps, *geometry[:4], strict=True
        )
    ]
    return (images, filters, *places)


def conv_kernel(x: Tensor, w: Tensor, *rest: Any) -> Tensor:
    last = has_channels_last(x) or has_channels_last(w)
    return convolve(_core.conv, (x, w), last, rest[3:], *rest[:3])


def conv_fake(x: Tensor, w: Tensor, *rest: Any) -> Tensor:
    return empty(x, result_shape(x, w, *rest[3:]), has_channels_last(x) or has_channels_last(w))


def data_kernel(dy: Tensor, w: Tensor, shape: Sequence[int], last: bool, *geometry: Any) -> Tensor:
    return convolve(_core.conv_backward_data, (dy, w, shape), last, geometry)


def weight_kernel(
    x: Tensor, dy: Tensor, shape: Sequence[int], last: bool, *geometry: Any
) -> Tensor:
    return convolve(_core.conv_backward_weight, (x, dy, shape), last, geometry)


def gradient_fake(first: Tensor, _: Tensor, shape: Sequence[int], last: bool, *__: Any) -> Tensor:
    return empty(first, shape, last)


def y_of(x: Tensor, w: Tensor, geometry: Sequence[Any]) -> Tensor:
    return conv_operator(x, w, None, None, None, *geometry)


def dx_of(dy: Tensor, w: Tensor, x: Tensor, geometry: Sequence[Any]) -> Tensor:
    return data_operator(dy, w, x.shape, has_channels_last(x), *geometry)


def dw_of(x: Tensor, dy: Tensor, w: Tensor, geometry: Sequence[Any]) -> Tensor:
    return weight_operator(x, dy, w.shape, has_channels_last(w), *geometry)


def conv_gradients(
    needed: Sequence[bool], dy: Tensor, x: Tensor, w: Tensor, activation: str | None, *geometry: Any
) -> Gradients:
    require_none(needed, activation)
    return (
        dx_of(dy, w, x, geometry) if needed[0] else None,
        dw_of(x, dy, w, geometry) if needed[1] else None,
        dy.sum([0, *range(2, dy.dim())]) if needed[2] else None,
    )


def data_gradients(
    needed: Sequence[bool], x: Tensor, dy: Tensor, w: Tensor, *settings: Any
) -> Gradients:
    return (
        y_of(x, w, settings[2:]) if needed[0] else None,
        dw_of(x, dy, w, settings[2:]) if needed[1] else None,
    )


def weight_gradients(
    needed: Sequence[bool], w: Tensor, x: Tensor, dy: Tensor, *settings: Any
) -> Gradients:
    return (
        dx_of(dy, w, x, settings[2:]) if needed[0] else None,
        y_of(x, w, settings[2:]) if needed[1] else None,
    )


conv_operator = bilinear("conv", CONV, conv_kernel, conv_fake, conv_gradients, tensor_count=4)
data_operator = bilinear("conv_backward_data", GRADIENT, data_kernel, gradient_fake, data_gradients)
weight_operator = bilinear(
    "conv_backward_weight", GRADIENT, weight_kernel, gradient_fake, weight_gradients
)


def for_each_axis(name: str, sizes: Sizes, axes: int) -> Sequence[int]:
    if isinstance(sizes, int):
        return (sizes,) * axes
    if len(sizes) == axes:
        return sizes
    if len(sizes) != 1:
        raise _core.Error(f"{name} has {len(sizes)} values for {axes} axes")
    return (sizes[0],) * axes


def geometry_of(w: Tensor, stride: Sizes, padding: Sizes | str, dilation: Sizes) -> tuple[Any, ...]:
    axes = w.dim() - 2
    stride, dilation = (
        for_each_axis("stride", stride, axes),
        for_each_axis("dilation", dilation, axes),
    )
    if not isinstance(padding, str):
        before = after = for_each_axis("padding", padding, axes)
    elif padding == "valid":
        before = after = (0,) * axes
    elif padding == "same" and max(stride) == 1:
        totals = [(int(taps) - 1) * step for taps, step in zip(w.shape[2:], dilation, strict=True)]
        before, after = [t // 2 for t in totals], [t - t // 2 for t in totals]
    else:
        raise _core.Error(f'padding is "{padding}", not "valid", or "same" with a stride of 1')
    return stride, before, after, dilation


def conv(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    *,
    residual: Tensor | None = None,
    activation: str | None = None,
) -> Tensor:
    """activation(torch.nn.functional.conv2d(...) + residual), or conv1d or conv3d by the weight."""
    missing = weight.dim() - input.dim()
    plain = residual is None and activation is None and missing == 0
    if plain and not isinstance(padding, str) and is_bare(input, weight, bias):
        # A small model's layers wait for the host, so the commonest call skips what follows.
        return _core.conv(
            input,
            weight,
            bias=bias,
            stride=stride,
            padding=padding,
            dilation=dilation,
            groups=groups,
            channels_last=has_channels_last(input) or has_channels_last(weight),
            tf32=allows_tf32(input, "conv"),
        )
    geometry = (*geometry_of(weight, stride, padding, dilation), groups)
    if missing == 1:  # an image with no batch
        y = conv(input[None], weight, bias, stride, padding, dilation, groups)[0]
        return by_torch(y, residual, activation)
    if missing != 0:
        raise _core.Error(f"input has {input.dim()} dimensions, but weight has {weight.dim()}")
    return with_epilogue(
        conv_operator, result_shape, input, weight, bias, residual, activation, *geometry
    )


conv2d = conv
