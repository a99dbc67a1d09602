"""Binary frames, each with a sequence number and a CRC."""

import binascii
import struct

from vibdiag_edge.limits import MAX_CHANNELS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

SYNC = b"\xb5V"
HEADER = "<2sBBBHHf"  # sync, sample type, flags, channels, sequence, samples per channel, rate
HEADER_SIZE = struct.calcsize(HEADER)
MAX_PAYLOAD = 1024
FIRST = 1
SIZES = {"h": 2, "H": 2, "f": 4}


def encode(
    sequence: int, values: "Sequence[Any]", channels: int, rate: float, code: str = "f", first: bool = False
) -> bytes:
    """One frame of interleaved `values`. `first` says that it does not continue the frame before."""
    count = len(values) // channels
    frame = struct.pack(HEADER, SYNC, ord(code), FIRST * first, channels, sequence & 0xFFFF, count, rate)
    frame += struct.pack("<%d%s" % (len(values), code), *values)
    return frame + struct.pack("<I", binascii.crc32(frame))


class Parser:
    def __init__(self) -> None:
        self._pending = b""

    def feed(self, chunk: bytes) -> "Iterator[tuple[int, bool, int, float, str, bytes]]":
        """Yield each sound frame as (sequence, first, channels, rate, code, payload), and skip all else."""
        data, start = self._pending + chunk, 0
        while 0 <= (start := data.find(SYNC, start)) <= len(data) - HEADER_SIZE:
            _, kind, flags, channels, sequence, count, rate = struct.unpack_from(HEADER, data, start)
            size = SIZES.get(chr(kind), 0) * channels * count
            end = start + HEADER_SIZE + size
            if 0 < size <= MAX_PAYLOAD and channels <= MAX_CHANNELS and (rate == 0 or 1 <= rate < 1e9):
                if len(data) < end + 4:
                    break
                if binascii.crc32(memoryview(data)[start:end]) == struct.unpack_from("<I", data, end)[0]:
                    yield sequence, bool(flags & FIRST), channels, rate, chr(kind), data[end - size : end]
                    start = end + 4
                    continue
            start += 1
        # With no sync in sight, the last byte may still be the start of one.
        self._pending = data[start:]
