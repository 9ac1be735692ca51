"""What the extension asks of each array library."""

import functools
import sys
from typing import Any

HOST = 1  # DLPack's device type
BITS = {"bfloat16": "uint16"} | {
    f"float8_{kind}": "uint8" for kind in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz")
}


def dtype_name(dtype: object) -> str:
    """The name of a string, a scalar type or any library's dtype, as in "float16"."""
    return str(getattr(dtype, "__name__", dtype)).rpartition(".")[2]


def capsule_of(array: Any, **keywords: int) -> object:
    try:
        return array.__dlpack__(max_version=(1, 0), **keywords)
    except TypeError:  # a producer from before DLPack 1.0
        return array.__dlpack__(**keywords)


def exportable(array: Any) -> Any:
    """NumPy's and CuPy's narrow floats, which are those of ml_dtypes, have no DLPack type."""
    return array.view(BITS[name]) if (name := array.dtype.type.__name__) in BITS else array


class Adapter:
    """Any DLPack producer. Its streams are unknown, so it is asked to make its data ready on the
    default stream, and the call waits for the result."""

    shares_stream = False

    def export(self, array: Any) -> object:
        return capsule_of(array)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str | None) -> Any:
        if hasattr(like, "__array_namespace__"):
            library = like.__array_namespace__()
            kind = getattr(library, dtype) if dtype else like.dtype
            return library.empty(shape, dtype=kind, device=like.device)
        if like.__dlpack_device__()[0] != HOST:
            raise TypeError(f"heddle cannot make a new {type(like).__name__}: pass out")
        import numpy

        return numpy.empty(shape, dtype or numpy.from_dlpack(like).dtype)

    def empty_channels_last(self, like: Any, shape: tuple[int, ...], dtype: str | None) -> Any:
        return self.empty(like, shape, dtype)

    def current_stream(self, device: int) -> int:
        return 0

    def note_write(self, array: Any) -> None:
        """Told of each `out` that was written."""

    def scalar(self, array: Any) -> Any:
        """What the library's own matmul would return for this array of no dimensions."""
        return array


class Library(Adapter):
    shares_stream = True

    def __init__(self, module: Any) -> None:
        self.module = module

    def empty_channels_last(self, like: Any, shape: tuple[int, ...], dtype: str | None) -> Any:
        stored = self.empty(like, (shape[0], *shape[2:], shape[1]), dtype)
        return self.module.moveaxis(stored, -1, 1)


class NumPy(Library):
    def export(self, array: Any) -> object:
        if isinstance(array, self.module.ma.MaskedArray):
            raise BufferError("its mask would be ignored")
        return capsule_of(exportable(array))

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str | None) -> Any:
        return self.module.empty(shape, dtype or like.dtype)

    def scalar(self, array: Any) -> Any:
        return array[()]


class CuPy(Library):
    def export(self, array: Any) -> object:
        return capsule_of(exportable(array), stream=-1)  # no event: heddle uses CuPy's stream

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str | None) -> Any:
        with like.device:
            return self.module.empty(shape, dtype or like.dtype)

    def current_stream(self, device: int) -> int:
        return int(self.module.cuda.get_current_stream(device).ptr)


class Torch(Library):
    """torch_framework.cpp takes quicker ways where PyTorch offers them."""

    def export(self, array: Any) -> object:
        return self.module.to_dlpack(array)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str | None) -> Any:
        return like.new_empty(shape, dtype=getattr(self.module, dtype) if dtype else like.dtype)

    def current_stream(self, device: int) -> int:
        return int(self.module.cuda.current_stream(device).cuda_stream)

    def note_write(self, array: Any) -> None:
        """Autograd may have saved the old values."""
        self.module.autograd.graph.increment_version(array)


LIBRARIES = {"numpy": ("ndarray", NumPy), "cupy": ("ndarray", CuPy), "torch": ("Tensor", Torch)}


@functools.cache
def adapter_of_library(name: str) -> Adapter:
    """One object for each library, by which the extension tells libraries apart."""
    return LIBRARIES[name][1](sys.modules[name]) if name in LIBRARIES else Adapter()


def adapter_for(array_type: type) -> Adapter:
    for name, (type_name, _) in LIBRARIES.items():
        if issubclass(array_type, getattr(sys.modules.get(name), type_name, ())):
            return adapter_of_library(name)
    return adapter_of_library("")
