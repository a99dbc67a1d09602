"""The board's clock. The WebAssembly build's own counts whole milliseconds, and sleeps by spinning."""

from _host import microseconds as _host_microseconds
from _host import sleep as sleep_ms

TICKS_PERIOD = 1 << 30
READING_MICROSECONDS = 4

_lag = _last = 0.0
_held: "float | None" = None


def microseconds() -> float:
    global _held, _last
    if _held is None:
        _last = _host_microseconds() - _lag
        return _last
    _held += READING_MICROSECONDS
    return _held


def hold() -> bool:
    """Advance only when read, so that a busy host cannot make a paced loop late. False if already so."""
    global _held
    if _held is not None:
        return False
    _held = _last
    return True


def release() -> None:
    """Follow the host again, with no jump."""
    global _held, _lag
    if _held is not None:
        now, _held = _held, None
        sleep_us(now - microseconds())
        _lag = _host_microseconds() - now


def ticks_us() -> int:
    return int(microseconds() % TICKS_PERIOD)


def ticks_ms() -> int:
    return int(microseconds() / 1000 % TICKS_PERIOD)


def sleep(seconds: float) -> None:
    sleep_ms(seconds * 1000)


def sleep_us(duration: float) -> None:
    global _held
    if _held is None:
        sleep_ms(duration / 1000)
    else:
        _held += duration
