from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Literal, Protocol, TypedDict, TypeVar, overload

from typing_extensions import Unpack

from ._nibbles import U4

class _Array(Protocol):
    @property
    def __dlpack__(self) -> Callable[..., Any]: ...

_Kind = TypeVar("_Kind", bound=_Array)

class _Keywords(TypedDict, total=False):
    alpha: float
    beta: float
    bias: _Array | None
    activation: Literal["relu", "relu6", "gelu", "gelu_tanh", "silu"] | None
    row_bias: _Array | None
    residual: _Array | None
    scale: _Array | None
    row_scale: _Array | None
    out_dtype: object
    functor: str | None
    f16_sums: bool
    flush_subnormals: bool
    tf32: bool
    fast_fp8_sums: bool
    a_block_scales: _Array | None
    b_block_scales: _Array | None

class Error(ValueError, RuntimeError): ...

class ObservedCall:
    def record(self) -> tuple[str, str, int]: ...
    def is_tuned(self) -> bool: ...
    def tune(
        self, limit: int, progress: Callable[[str, int, int], object] | None
    ) -> tuple[str, list[tuple[str, float, float | None, str]]]: ...

class _Packed:
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def nbytes(self) -> int: ...

class QuantisedWeights(_Packed): ...
class SparseMatrix(_Packed): ...

def pack_gptq(
    qweight: _Array,
    qzeros: _Array,
    scales: _Array,
    g_idx: _Array | None = None,
    *,
    checkpoint_format: Literal["gptq", "gptq_v2"],
    group_size: int = 0,
    dtype: object = None,
) -> QuantisedWeights: ...
def pack_awq(
    qweight: _Array, qzeros: _Array, scales: _Array, *, group_size: int, dtype: object = None
) -> QuantisedWeights: ...
def compress(a: _Array) -> SparseMatrix: ...

version: str
observer: ContextVar[Callable[[ObservedCall], None]]

@overload
def matmul(
    a: _Kind, b: _Array | QuantisedWeights, *, out: None = None, **keywords: Unpack[_Keywords]
) -> _Kind: ...
@overload
def matmul(
    a: SparseMatrix, b: _Kind, *, out: None = None, **keywords: Unpack[_Keywords]
) -> _Kind: ...
@overload
def matmul(a: U4, b: U4, *, out: None = None, **keywords: Unpack[_Keywords]) -> Any: ...
@overload
def matmul(
    a: _Array | U4 | SparseMatrix,
    b: _Array | U4 | QuantisedWeights,
    *,
    out: _Kind,
    **keywords: Unpack[_Keywords],
) -> _Kind: ...
@overload
def grouped_matmul(
    a: _Kind, b: _Array, group_sizes: _Array, *, out: None = None, **keywords: Unpack[_Keywords]
) -> _Kind: ...
@overload
def grouped_matmul(
    a: U4, b: U4, group_sizes: _Array, *, out: None = None, **keywords: Unpack[_Keywords]
) -> Any: ...
@overload
def grouped_matmul(
    a: _Array | U4,
    b: _Array | U4,
    group_sizes: _Array,
    *,
    out: _Kind,
    **keywords: Unpack[_Keywords],
) -> _Kind: ...
