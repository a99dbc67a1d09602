"""The simulated sensor. It plays the signal round and round, in the form that the gateway's settings expect."""

import json
import struct

import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FRAME_VALUES = 240
MID_SCALE = 32768


class Signal:
    """A line of JSON, then the recordings one after another as interleaved float32."""

    def __init__(self, path: str) -> None:
        self._file = open(path, "rb")  # noqa: SIM115
        header = self._file.readline()
        self._start = len(header)
        described = json.loads(header)
        self.rate, self.channels, self._ends = described["rate"], described["channels"], described["ends"]

    def read(self, position: int, count: int) -> "tuple[tuple[float, ...], bool]":
        """Up to `count` samples of each channel from one recording, and whether they are its first."""
        position %= self._ends[-1]
        count = min(count, min([end for end in self._ends if end > position]) - position) * self.channels
        self._file.seek(self._start + 4 * self.channels * position)
        return struct.unpack("<%df" % count, self._file.read(4 * count)), position == 0 or position in self._ends


class Sensor:
    def __init__(self) -> None:
        self.settings: Any = None
        try:
            self._signal: Any = Signal("/signal")
        except OSError:
            self._signal = None
        self._position = self._sequence = 0
        self._unsent = b""
        self._due = 0.0

    def convert(self, pin: "Any") -> int:
        """What an ADC reads now."""
        if not (self._signal and self.settings and pin in self.settings["pins"]):
            return MID_SCALE
        signal, channel = self._signal, self.settings["pins"].index(pin)
        if clock.hold():
            self._due = clock.microseconds()
        if channel == 0:
            periods = round((clock.microseconds() - self._due) * signal.rate / 1e6)
            self._position += periods
            self._due += periods * 1e6 / signal.rate
        if channel >= signal.channels:
            return MID_SCALE
        return min(65535, max(0, round(self._raw(signal.read(self._position, 1)[0])[channel])))

    def transmit(self, room: int) -> bytes:
        """The next bytes that a sensor node has put on its serial line by now."""
        if not (self._signal and self.settings):
            return b""
        now = clock.microseconds()
        if now - self._due > 1e6:
            self._due = now
        while len(self._unsent) < room and self._due <= now:
            self._unsent += self._next_message()
        sent, self._unsent = self._unsent[:room], self._unsent[room:]
        return sent

    def _next_message(self) -> bytes:
        from vibdiag_firmware import frames

        signal, form = self._signal, self.settings["format"]
        count = {"frames": FRAME_VALUES // signal.channels, "lines": 1, "windows": self.settings["window"]}[form]
        values, first = signal.read(self._position, count)
        taken = len(values) // signal.channels
        self._position += taken
        self._due += taken * 1e6 / signal.rate
        self._sequence = (self._sequence + 1) % 65536
        if form == "frames":
            return frames.encode(self._sequence, self._raw(values), signal.channels, signal.rate, "f", first)
        line = ",".join(["%.7g" % value for value in self._raw(values)])
        return line.encode() + b"\r\n" if taken == count else b""

    def _raw(self, values: "tuple[float, ...]") -> "list[float]":
        """Undo the scale and offset that the gateway will apply."""
        scales, offsets = self.settings["scale"], self.settings["offset"]
        return [(x - offsets[i % len(offsets)]) / scales[i % len(scales)] for i, x in enumerate(values)]
