"""TPL images, the envelope in which the device serialises every structure."""

import struct
from typing import Any

from hsbox.errors import InputError


class BlobError(InputError):
    """Bytes or settings that are not a valid NIRscan config or scan."""

    def __init__(self, cause: str, remedy: str = "Use a whole, unchanged .dat file from a NIRscan Nano.") -> None:
        super().__init__(cause, remedy)


class Image:
    """One kind of image: a fixed preamble that describes the fields, then the fields, packed."""

    def __init__(self, description: str, array_lengths: tuple[int, ...], body_size: int) -> None:
        tail = description.encode() + b"\0" + struct.pack(f"<{len(array_lengths)}I", *array_lengths)
        self.size = 8 + len(tail) + body_size
        self.preamble = b"tpl\0" + struct.pack("<I", self.size) + tail

    def starts(self, data: bytes, offset: int = 0) -> bool:
        return data.startswith(self.preamble, offset)

    def body_at(self, data: bytes, offset: int = 0) -> int:
        """Where the fields of the image at `offset` begin."""
        if not self.starts(data, offset):
            raise BlobError(f"The data is cut short or damaged at byte {offset}.")
        return offset + len(self.preamble)


def unpack(fields: struct.Struct, data: bytes, offset: int) -> tuple[Any, ...]:
    if len(data) < offset + fields.size:
        raise BlobError(f"The data is cut short after {len(data)} bytes.")
    return fields.unpack_from(data, offset)


def c_string(field: bytes) -> str:
    """A fixed-size text field. Real ones hold junk after the NUL, or no NUL at all."""
    return "".join(chr(byte) for byte in field.partition(b"\0")[0] if byte < 128)
