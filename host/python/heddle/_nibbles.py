"""Matrices of 4-bit integers, which no array library has a type for."""

import operator
from typing import Any

from ._core import Error
from ._frameworks import adapter_for


class U4:
    """Unsigned 4-bit integers, two to a byte along the last dimension, the first in the low half.

    packed: a uint8 array [..., rows, (length + 1) // 2].
    zero_points: a number from 0 to 15, or a uint8 vector of them with one for each row of a or each
        column of b. A product takes them from the values.
    length: of a row, if it is odd.
    """

    def __init__(
        self,
        packed: Any,
        zero_points: Any = None,
        length: int | None = None,
        transposed: bool = False,
    ) -> None:
        if len(getattr(packed, "shape", ())) < 2:
            raise TypeError("U4 takes a uint8 array of two dimensions or more")
        if zero_points is not None and not hasattr(zero_points, "__dlpack__"):
            value = operator.index(zero_points)
            if not 0 <= value <= 15:
                raise Error(f"a zero point is from 0 to 15, not {value}")
            zero_points = adapter_for(type(packed)).empty(packed, (1,), "uint8")
            zero_points[0] = value
        self.packed = packed
        self.zero_points = zero_points
        self.length = 2 * packed.shape[-1] if length is None else operator.index(length)
        self.transposed = transposed

    @property
    def T(self) -> "U4":
        """The same memory with the last two dimensions exchanged."""
        return U4(self.packed, self.zero_points, self.length, not self.transposed)
