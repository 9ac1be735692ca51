from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Literal, Protocol, TypedDict, TypeVar, overload

from typing_extensions import Unpack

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

class Error(ValueError, RuntimeError): ...

class ObservedCall:
    def record(self) -> tuple[str, str, int]: ...
    def is_tuned(self) -> bool: ...
    def tune(
        self, limit: int, progress: Callable[[str, int, int], object] | None
    ) -> tuple[str, list[tuple[str, float, float | None, str]]]: ...

version: str
observer: ContextVar[Callable[[ObservedCall], None]]

@overload
def matmul(a: _Kind, b: _Array, *, out: None = None, **keywords: Unpack[_Keywords]) -> _Kind: ...
@overload
def matmul(a: _Array, b: _Array, *, out: _Kind, **keywords: Unpack[_Keywords]) -> _Kind: ...
@overload
def grouped_matmul(
    a: _Kind, b: _Array, group_sizes: _Array, *, out: None = None, **keywords: Unpack[_Keywords]
) -> _Kind: ...
@overload
def grouped_matmul(
    a: _Array, b: _Array, group_sizes: _Array, *, out: _Kind, **keywords: Unpack[_Keywords]
) -> _Kind: ...
