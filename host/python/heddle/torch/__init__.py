"""heddle as PyTorch operators with gradients, and as the layers of a model."""

from ._conv import conv, conv2d
from ._einsum import einsum
from ._fusion import fuse
from ._layers import Conv1d, Conv2d, Conv3d, Linear, convert
from ._matmul import linear, matmul

__all__ = [
    "Conv1d",
    "Conv2d",
    "Conv3d",
    "Linear",
    "conv",
    "conv2d",
    "convert",
    "einsum",
    "fuse",
    "linear",
    "matmul",
]
