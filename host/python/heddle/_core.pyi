from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, Literal, Protocol, TypedDict, TypeVar, overload

from typing_extensions import Unpack

from ._nibbles import U4

class _Array(Protocol):
    @property
    def __dlpack__(self) -> Callable[..., Any]: ...

_Kind = TypeVar("_Kind", bound=_Array)

_Activation = Literal["relu", "relu6", "gelu", "gelu_tanh", "silu"]
_Layout = Literal["nchw", "nhwc", "nchw4", "nchw8", "nchw16", "nchw32"]

class _Keywords(TypedDict, total=False):
    alpha: float
    beta: float
    bias: _Array | None
    activation: _Activation | None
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
def einsum(
    expression: str,
    *operands: _Kind,
    out: _Kind | None = None,
    out_dtype: object = None,
    alpha: float = 1,
    beta: float = 0,
    activation: _Activation | None = None,
    scale: _Array | None = None,
    bias: _Array | None = None,
    residual: _Array | None = None,
) -> _Kind: ...
def permute(
    x: _Kind,
    order: Sequence[int],
    *,
    out: _Kind | None = None,
    out_dtype: object = None,
    scale: float = 1,
) -> _Kind: ...
def convert_layout(
    x: _Kind,
    source: _Layout,
    target: _Layout,
    *,
    channels: int | None = None,
    out: _Kind | None = None,
    out_dtype: object = None,
) -> _Kind: ...

class _ConvKeywords(TypedDict, total=False):
    bias: _Array | None
    stride: int | Sequence[int]
    padding: int | Sequence[int | Sequence[int]] | Literal["same", "valid"]
    dilation: int | Sequence[int]
    groups: int
    out: _Array | None
    out_dtype: object
    alpha: float
    beta: float
    scale: _Array | None
    activation: _Activation | None
    residual: _Array | None
    functor: str | None
    interleaved: bool
    channels_last: bool | None
    tf32: bool

def conv(x: _Kind, w: _Array, **keywords: Unpack[_ConvKeywords]) -> _Kind: ...
def conv_transpose(
    x: _Kind,
    w: _Array,
    *,
    output_padding: int | Sequence[int] = 0,
    **keywords: Unpack[_ConvKeywords],
) -> _Kind: ...
def conv_backward_data(
    dy: _Kind, w: _Array, shape: Sequence[int], **keywords: Unpack[_ConvKeywords]
) -> _Kind: ...
def conv_backward_weight(
    x: _Kind, dy: _Array, shape: Sequence[int], **keywords: Unpack[_ConvKeywords]
) -> _Kind: ...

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
