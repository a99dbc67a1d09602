"""The gateway as a program: what `vibdiag run` and the Pi bundle's main.py call."""

import argparse
import contextlib
import json
import os
import signal
from pathlib import Path
from typing import Any

import vibdiag_edge
import vibdiag_firmware
from vibdiag_edge.model import Model
from vibdiag_firmware.linux.gpio import OutputLine


def serve(settings: dict[str, Any], model: Model | None, folder: Path, problem: str | None = None) -> None:
    """Print the local console's path, and diagnose until Ctrl-C or SIGTERM."""
    gateway = vibdiag_firmware.start(settings, model, str(folder), problem)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        print(gateway.platform.local.path, flush=True)
        gateway.run()


def main(bundle: Path) -> None:
    parser = argparse.ArgumentParser(description="The vibdiag gateway.")
    parser.add_argument("--state", type=Path, default=os.environ.get("STATE_DIRECTORY", "vibdiag-data"))
    parser.add_argument("--check", action="store_true", help="only run the model's self-test")
    parser.add_argument("--drop-pin", action="store_true", help="only de-energise the alarm pin")
    arguments = parser.parse_args()
    settings = json.loads((bundle / "settings.json").read_text("utf-8"))
    if arguments.drop_pin:
        # A Pi's pin keeps its level when the process that held it is killed.
        if settings["alarm"]["pin"] is not None:
            OutputLine(settings["alarm"]["chip"], settings["alarm"]["pin"]).close()
        return
    model, problem = _load(bundle / "model.vib")
    if not arguments.check:
        serve(settings, model, arguments.state, problem)
    elif problem:
        raise SystemExit(f"model.vib: {problem}")


def _load(path: Path) -> tuple[Model | None, str | None]:
    try:
        return vibdiag_edge.load(path) if path.exists() else None, None
    except (vibdiag_edge.ModelError, OSError) as error:
        return None, str(error)
