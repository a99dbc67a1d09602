"""The gateway's one window of samples."""

import struct

from vibdiag_edge.backend import np

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vibdiag_edge.backend import Array


class Window:
    """Allocated once: large arrays made for each capture would fragment a board's heap."""

    def __init__(self, length: int, count: int = 0) -> None:
        """With a `count` of channels, `rows` is a view of them all, with a row for each moment.

        Channels that are allocated later lie apart, since a used heap may have no room for them in one piece.
        """
        self.length = length
        self.channels: list[Array] = []
        self.rows: Array = None
        if count:
            block = np.zeros((count, length))
            self.channels, self.rows = list(block), block.T

    def allocate(self, count: int) -> None:
        if not self.channels:
            self.channels = [np.zeros(self.length) for _ in range(count)]

    def pack(self, channel: int, first: int, count: int) -> bytes:
        """Some samples, as little-endian float32."""
        samples = self.channels[channel][first : first + count]
        return struct.pack("<%df" % len(samples), *samples)

    def unpack(self, channel: int, first: int, packed: bytes) -> None:
        count = len(packed) // 4
        self.channels[channel][first : first + count] = np.array(struct.unpack("<%df" % count, packed))
