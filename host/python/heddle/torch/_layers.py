"""PyTorch's layers on heddle's operators. They add no state, so a layer can change its class."""

import sys
from typing import Any, TypeVar

from torch import Tensor, nn
from torch.nn import functional

from ._conv import conv
from ._matmul import linear
from ._operator import FLOATS, PLAIN

Model = TypeVar("Model", bound=nn.Module)


class Layer:
    def forward(self, input: Tensor) -> Tensor:
        return self.fused(input, None, None)

    def fused(self, x: Tensor, residual: Any, activation: str | None) -> Tensor:
        """activation(the layer's result + residual)"""
        raise NotImplementedError


class Linear(Layer, nn.Linear):
    def fused(self, x: Tensor, residual: Any, activation: str | None) -> Tensor:
        return linear(x, self.weight, self.bias, residual=residual, activation=activation)


class Conv(Layer):
    def fused(self: Any, x: Tensor, residual: Any, activation: str | None) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            x = functional.pad(x, self._reversed_padding_repeated_twice, self.padding_mode)
            padding = 0
        geometry = self.stride, padding, self.dilation, self.groups
        return conv(x, self.weight, self.bias, *geometry, residual=residual, activation=activation)


class Conv1d(Conv, nn.Conv1d):
    pass


class Conv2d(Conv, nn.Conv2d):
    pass


class Conv3d(Conv, nn.Conv3d):
    pass


def convert(model: Model) -> Model:
    """Makes the model's linear and convolution layers run on heddle, in place, and returns it.

    Parameters, hooks and the keys of state_dict stay as they are. A subclass of such a layer may
    compute anything, so it is left alone, as is a layer whose weight is no ordinary real tensor.
    """
    classes = {nn.Linear: Linear, nn.Conv1d: Conv1d, nn.Conv2d: Conv2d, nn.Conv3d: Conv3d}
    if transformers := sys.modules.get("transformers.pytorch_utils"):
        from ._transformers import Conv1D

        classes[transformers.Conv1D] = Conv1D
    for layer in model.modules():
        if type(layer) in classes and type(layer.weight) in PLAIN and layer.weight.dtype in FLOATS:
            layer.__class__ = classes[type(layer)]
            for each in layer.parameters():
                if each.data_ptr() % each.element_size():  # as a mapped file may have it
                    each.data = each.data.clone()
    return model
