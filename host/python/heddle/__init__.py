"""Matrix products, convolutions, contractions and permutes on NumPy, PyTorch and DLPack arrays."""

from ._core import (
    Error,
    QuantisedWeights,
    SparseMatrix,
    compress,
    conv,
    conv_backward_data,
    conv_backward_weight,
    conv_transpose,
    convert_layout,
    einsum,
    grouped_matmul,
    matmul,
    pack_awq,
    pack_gptq,
    permute,
    version,
)
from ._nibbles import U4
from ._observers import Candidate, Record, Tuned, recording, tuning

__version__ = version

__all__ = [
    "U4",
    "Candidate",
    "Error",
    "QuantisedWeights",
    "Record",
    "SparseMatrix",
    "Tuned",
    "compress",
    "conv",
    "conv_backward_data",
    "conv_backward_weight",
    "conv_transpose",
    "convert_layout",
    "einsum",
    "grouped_matmul",
    "matmul",
    "pack_awq",
    "pack_gptq",
    "permute",
    "recording",
    "tuning",
]
