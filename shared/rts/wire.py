"""One binary format for messages and stored parts: msgpack, with arrays as raw little-endian bytes."""

import struct
from typing import Any, TypeVar

import msgspec
import numpy as np

T = TypeVar("T")

_ARRAY = 1
_HEADER = struct.Struct("<3sB")  # NumPy's type code and the number of dimensions; their sizes follow.


def _encode_array(value: Any) -> msgspec.msgpack.Ext:
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "buif":
        raise NotImplementedError(f"cannot encode {type(value)}")
    value = value.astype(value.dtype.newbyteorder("<"), copy=False)
    header = _HEADER.pack(value.dtype.str.encode(), value.ndim) + struct.pack(f"<{value.ndim}Q", *value.shape)
    return msgspec.msgpack.Ext(_ARRAY, b"".join([header, np.ascontiguousarray(value).data]))


def _decode_array(code: int, data: memoryview) -> Any:
    try:
        kind, dimensions = _HEADER.unpack_from(data)
        shape = struct.unpack_from(f"<{dimensions}Q", data, _HEADER.size)
        array = np.frombuffer(data, kind.decode(), offset=_HEADER.size + 8 * dimensions).reshape(shape)
    except (struct.error, TypeError, ValueError, SyntaxError) as error:
        raise msgspec.DecodeError(f"extension {code} is not an array: {error}") from None
    # NumPy would copy an unaligned array on every use.
    return array if array.flags.aligned else array.copy()


def encode(value: Any) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_encode_array)


def decode(data: bytes | memoryview, kind: type[T]) -> T:
    """Raises msgspec.DecodeError for anything but a `kind`. Arrays may be read-only views of `data`."""
    return msgspec.msgpack.decode(data, type=kind, ext_hook=_decode_array)
