"""The layer of GPT-2, apart so that only its users import transformers."""

from typing import Any

from torch import Tensor
from transformers import pytorch_utils

from ._layers import Layer
from ._matmul import matmul


class Conv1D(Layer, pytorch_utils.Conv1D):
    """A linear layer whose weight is [in, out]."""

    def fused(self, x: Tensor, residual: Any, activation: str | None) -> Tensor:
        return matmul(x, self.weight, self.bias, residual=residual, activation=activation)
