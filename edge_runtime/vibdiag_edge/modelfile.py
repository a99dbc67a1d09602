"""Reading the model file. docs/model-file.md gives the format."""

import json
import struct
from binascii import crc32

from vibdiag_edge import ModelError
from vibdiag_edge.compat import table
from vibdiag_edge.limits import MAX_MODEL_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAGIC = b"VIBD"
VERSION = 1
HEADER = "<4sIII"  # magic, version, bytes of tables, bytes of description
HEADER_BYTES = 16
TABLE_TYPES = ("b", "B", "h", "H", "f")


def read(stream: "Any") -> "tuple[dict[str, Any], int, int]":
    """Give a model file's description, its size and its checksum."""
    header = stream.read(HEADER_BYTES)
    if not header or not MAGIC.startswith(header[:4]):
        raise ModelError("not a vibdiag model file; `vibdiag train` makes one")
    if len(header) < HEADER_BYTES:
        raise _damaged("cut short")
    _, version, table_bytes, text_bytes = struct.unpack(HEADER, header)
    if version > VERSION:
        raise ModelError(
            "model format %d is newer than this vibdiag reads (%d); upgrade it" % (version, VERSION)
        )
    size, actual = HEADER_BYTES + table_bytes + text_bytes + 4, stream.seek(0, 2)
    if actual != size:
        raise _damaged("%s: %d bytes of %d" % ("cut short" if actual < size else "too long", actual, size))
    if size > MAX_MODEL_BYTES:
        raise ModelError("the model file is larger than the limit of %d bytes" % MAX_MODEL_BYTES)
    stream.seek(HEADER_BYTES)
    tables, text = stream.read(table_bytes), stream.read(text_bytes)
    checksum = crc32(text, crc32(tables, crc32(header)))
    if stream.read(4) != struct.pack("<I", checksum):
        raise _damaged("corrupt: its checksum is wrong")
    return _with_tables(json.loads(text), memoryview(tables)), size, checksum


def _damaged(how: str) -> ModelError:
    return ModelError("the model file is %s; copy or train it again" % how)


def _with_tables(node: "Any", tables: memoryview) -> "Any":
    """Replace each {"table": [type, offset, *shape]} by its array."""
    if isinstance(node, list):
        return [_with_tables(item, tables) for item in node]
    if not isinstance(node, dict):
        return node
    if "table" not in node:
        return {key: _with_tables(value, tables) for key, value in node.items()}
    code, offset, shape = node["table"][0], node["table"][1], tuple(node["table"][2:])
    length = struct.calcsize(TABLE_TYPES[TABLE_TYPES.index(code)])
    for extent in shape:
        length *= int(extent)
    if offset % 4 or not 0 <= offset < offset + length <= len(tables):
        raise ValueError("a table lies outside the file")
    return table(tables[offset : offset + length], code).reshape(shape)
