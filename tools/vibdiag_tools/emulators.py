"""Either gateway on this computer, behind a pseudo-terminal."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from vibdiag.errors import InputError


@contextmanager
def emulated(
    target: str,
    model: Path | None = None,
    state: Path | None = None,
    signal: Path | None = None,
    config: Path | None = None,
    rate: float | None = None,
    channels: str | None = None,
) -> Iterator[str]:
    """Run the `pi` or `micropython` gateway and give its serial port.

    `state` is a folder that outlasts the run. `signal` is played into a simulated sensor, and is read
    with `rate` and `channels`. A MicroPython board is flashed if there is a model or a config.
    """
    if os.name != "posix":
        raise InputError("the emulators need pseudo-terminals, which Windows lacks: run them under WSL.")
    if target == "pi":
        from vibdiag_tools.pi.emulator import emulated_pi

        with emulated_pi(model, state, signal, config, rate, channels) as port:
            yield port
        return
    from vibdiag_tools.board.bundle import Bundle
    from vibdiag_tools.board.flash import flash
    from vibdiag_tools.micropython.emulator import powered_board

    bundle = Bundle(model, config)
    with TemporaryDirectory(prefix="vibdiag-") as scratch:
        played = Path(scratch, "signal") if signal else None
        if signal and played:
            from vibdiag.data import read_recordings, recordings_for
            from vibdiag_tools.micropython.playback import write_signal

            source = (signal, rate, channels)
            write_signal(played, recordings_for(bundle.model, *source) if model else read_recordings(*source))
        with powered_board(state or Path(scratch, "flash"), played) as port:
            if model or config:
                flash(port, bundle)
            yield port
