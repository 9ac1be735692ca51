"""Matrix products on NumPy, PyTorch, CuPy and other DLPack arrays."""

from ._core import Error, grouped_matmul, matmul, version
from ._observers import Candidate, Record, Tuned, recording, tuning

__version__ = version

__all__ = [
    "Candidate",
    "Error",
    "Record",
    "Tuned",
    "grouped_matmul",
    "matmul",
    "recording",
    "tuning",
]
