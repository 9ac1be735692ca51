"""Matrix products, contractions and permutes on NumPy, PyTorch, CuPy and other DLPack arrays."""

from ._core import (
    Error,
    QuantisedWeights,
    SparseMatrix,
    compress,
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
