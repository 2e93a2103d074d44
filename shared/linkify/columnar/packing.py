"""The binary container of tensors, uploads and results: a safetensors file, so never a pickle.

Each file holds named one-dimensional arrays, and one more, `meta`, whose bytes are a UTF-8 JSON object.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, Any, TypeVar

import numpy as np
import orjson
import safetensors
import safetensors.numpy
from numpy.typing import DTypeLike, NDArray

from linkify import limits
from linkify.columnar.arrays import Columns, Ints
from linkify.errors import InputError

MEDIA_TYPE = "application/vnd.linkify.safetensors"
FORMAT_VERSION = 1
_HEADER_BYTES = 2**20

ColumnsT = TypeVar("ColumnsT", bound=Columns)


def pack(kind: str, meta: Mapping[str, Any], **parts: NDArray[Any] | Columns) -> bytes:
    """Pack arrays under their names, and each column of a table as `name.column`."""
    header = orjson.dumps({"format": f"linkify.{kind}", "format_version": FORMAT_VERSION, **meta})
    arrays: dict[str, NDArray[Any]] = {"meta": np.frombuffer(header, np.uint8)}
    for name, part in parts.items():
        if isinstance(part, Columns):
            arrays |= {f"{name}.{column}": _narrow(array) for column, array in part.columns().items()}
        else:
            arrays[name] = _narrow(part)
    return safetensors.numpy.save(arrays)


def is_packed(head: bytes) -> bool:
    """Whether a file that starts with these (nine or more) bytes is such a container."""
    return head[4:9] == b"\0\0\0\0{"


def containers(file: IO[bytes]) -> Iterator[bytes]:
    """Yield each of the consecutive containers in a file. A broken one is yielded too, for `unpacking` to refuse."""
    while data := file.read(8):
        with suppress(AttributeError, LookupError, OverflowError, TypeError, ValueError):
            data += file.read(min(int.from_bytes(data, "little"), _HEADER_BYTES))
            arrays = (entry for name, entry in orjson.loads(data[8:]).items() if name != "__metadata__")
            data += file.read(min(max(entry["data_offsets"][-1] for entry in arrays), limits.FILE_BYTES))
        yield data


class Package:
    """An opened container. Every accessor checks what it returns, since the bytes are untrusted."""

    def __init__(self, arrays: dict[str, NDArray[Any]]) -> None:
        self._arrays = arrays
        self.meta: dict[str, Any] = orjson.loads(arrays["meta"].tobytes())

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def array(self, name: str, dtype: DTypeLike) -> NDArray[Any]:
        array = self._arrays[name]
        if array.ndim != 1 or not np.can_cast(array.dtype, dtype, "same_kind"):
            raise ValueError(f"`{name}` must be a one-dimensional array of {np.dtype(dtype)}")
        return array.astype(dtype, copy=False)

    def positions(self, name: str, count: int) -> Ints:
        """An array of positions in a list of `count` things."""
        array = self._arrays[name]
        if array.size and not 0 <= array.min() <= array.max() < count:
            raise ValueError(f"`{name}` must hold positions from 0 to {count - 1}")
        return self.array(name, np.int32)

    def fractions(self, name: str, dtype: DTypeLike) -> NDArray[Any]:
        """An array of numbers from 0 to 1, or NaN."""
        array = self.array(name, dtype)
        if ((array < 0) | (array > 1)).any():
            raise ValueError(f"`{name}` must hold numbers from 0 to 1")
        return array

    def names(self, name: str) -> list[str]:
        names = self.meta[name]
        if not isinstance(names, list) or set(map(type, names)) - {str}:
            raise ValueError(f"`{name}` must be a list of strings")
        return names

    @staticmethod
    def aligned(table: ColumnsT) -> ColumnsT:
        if len({len(column) for column in table.columns().values()}) > 1:
            raise ValueError(f"the columns of {type(table).__name__.lower()} differ in length")
        return table


@contextmanager
def unpacking(kind: str, data: bytes, source: str | None = None) -> Iterator[Package]:
    """Open a container; whatever is found wrong with it inside the block becomes an `InputError`."""
    try:
        package = Package(safetensors.numpy.load(data))
        found = (package.meta["format"], package.meta["format_version"])
        if found != (f"linkify.{kind}", FORMAT_VERSION):
            raise ValueError(f"it is {found[0]} version {found[1]}; expected version {FORMAT_VERSION}")
        yield package
    except KeyError as error:
        raise InputError(f"not a Linkify {kind} file: {error} is missing", source) from error
    except (safetensors.SafetensorError, OverflowError, ValueError, TypeError) as error:
        raise InputError(f"not a Linkify {kind} file: {error}", source) from error


def _narrow(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind == "i" and array.min(initial=0) >= 0:
        return np.ascontiguousarray(array, np.min_scalar_type(array.max(initial=0)))
    return np.ascontiguousarray(array)
