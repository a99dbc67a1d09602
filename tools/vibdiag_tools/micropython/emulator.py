"""A MicroPython board behind a pseudo-terminal."""

import os
import subprocess
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from vibdiag.errors import CheckFailed
from vibdiag_tools.micropython import node

STAND_INS = Path(__file__).parent / "standin"


@contextmanager
def powered_board(state: Path, signal: Path | None = None) -> Iterator[str]:
    """Boot a board whose flash is the folder `state`, and give its port. Leaving cuts the power."""
    program = node.command("board.mjs")
    state.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        board_end, host_end = os.openpty()
        # While the host's end is held open, programs can come and go without hanging up the line.
        stack.callback(os.close, host_end)
        tty.setraw(host_end)
        os.set_blocking(board_end, False)
        port = os.ttyname(host_end)
        arguments = [board_end, state.resolve(), STAND_INS, *([signal] if signal else [])]
        try:
            process = subprocess.Popen(
                [*program, *map(str, arguments)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=(board_end, host_end),
            )
        finally:
            os.close(board_end)
        stack.enter_context(process)
        stack.callback(process.kill)
        if not (process.stdout and process.stdout.readline()):
            raise CheckFailed("the MicroPython emulator did not start. It needs Node 20 or later.")
        yield port
